//! Arrays across the processes of an MPI job. It needs the feature `mpi`.
//!
//! ```
//! use kernelsmith::mpi::{self, Combine};
//! use kernelsmith::prelude::*;
//!
//! mpi::run(|world| {
//!     let ones = Array::full(&world.device()?, [2], 1u32)?;
//!     let ranks = world.size() as u32;
//!     assert_eq!(world.all_reduce(&ones, Combine::Sum)?.to_vec()?, [ranks, ranks]);
//!     Ok(())
//! })?;
//! # Ok::<(), kernelsmith::Error>(())
//! ```

mod collectives;
mod transport;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::thread::{self, ThreadId};

use ::mpi::Threading;
use ::mpi::topology::{Communicator, SimpleCommunicator};

pub use self::collectives::Combine;
use crate::{Device, Error, ErrorKind, Result};

/// Starts MPI, runs `job` on this rank, and shuts MPI down. A process can do so once.
///
/// If `job` fails or panics on one of several ranks, the others would wait for it for ever. So that
/// rank prints its message and ends the whole job, with the status 1. A lone rank, as a program is
/// without `mpirun`, returns its error.
pub fn run<T>(job: impl FnOnce(&World) -> Result<T>) -> Result<T> {
    let Some((universe, _)) = ::mpi::initialize_with_threading(Threading::Funneled) else {
        let message = "mpi::run: MPI was started before, and a process can start it only once";
        return Err(Error::new(ErrorKind::Unavailable, message));
    };
    let all = universe.world();
    let local_rank = all.split_shared(all.rank()).rank() as usize;
    let (rank, size) = (all.rank() as usize, all.size() as usize);
    let world = World { all, rank, size, local_rank, starter: thread::current().id() };
    let message = match catch_unwind(AssertUnwindSafe(|| job(&world))) {
        Ok(Err(error)) if world.size() > 1 => error.to_string(),
        Ok(result) => return result,
        Err(_) if world.size() > 1 => "it panicked".to_owned(),
        Err(panic) => resume_unwind(panic),
    };
    // One write, so that the messages of several ranks do not mingle.
    let line = format!("error on rank {}: {message}\n", world.rank());
    eprint!("{line}");
    world.all.abort(1)
}

/// The ranks of a job, as [`run`] hands them to each.
///
/// Every rank must make the same collective calls in the same order, on arrays of one type and
/// shape; a mismatch is an `Err` on all of them. The arrays may be on any devices. They travel
/// through host memory, so MPI need not know of CUDA.
///
/// Only the thread that called [`run`] may make those calls. Where the MPI library lets a `World`
/// reach another thread, as MPICH does, they are an `Err` there.
pub struct World {
    all: SimpleCommunicator,
    rank: usize,
    size: usize,
    local_rank: usize,
    /// The one thread that may call MPI.
    starter: ThreadId,
}

impl World {
    /// The number of this process, from 0.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// The number of processes.
    pub fn size(&self) -> usize {
        self.size
    }

    fn check_thread(&self, call: &str) -> Result<()> {
        if thread::current().id() == self.starter {
            return Ok(());
        }
        let message = format!(
            "{call}: only the thread that called `mpi::run` may do this; hand the array to that thread"
        );
        Err(Error::new(ErrorKind::Argument, message))
    }

    /// The device for this rank: the ranks on one machine take its GPUs in turn.
    ///
    /// With no GPU, or if `KERNELSMITH_DEVICE` names one device, it is [`Device::auto`].
    pub fn device(&self) -> Result<Device> {
        let wanted = std::env::var("KERNELSMITH_DEVICE").unwrap_or_default();
        if !["", "auto", "cuda"].contains(&wanted.trim()) {
            return Device::auto();
        }
        // Opening a GPU takes memory on it, so a rank that has its own opens no other.
        Device::cuda(self.local_rank).or_else(|_| {
            let gpus: Vec<_> = (0..self.local_rank).map_while(|at| Device::cuda(at).ok()).collect();
            self.local_rank.checked_rem(gpus.len()).map_or_else(Device::auto, Device::cuda)
        })
    }
}

impl std::fmt::Debug for World {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "rank {} of {}", self.rank(), self.size())
    }
}
