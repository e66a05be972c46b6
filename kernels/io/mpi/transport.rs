//! Moves slices of any element type between ranks, in messages that MPI's counts can describe.

use ::mpi::collective::{CommunicatorCollectives, Root};
use ::mpi::topology::Communicator;

use super::World;
use crate::{Element, Error, ErrorKind, Result};

/// MPI counts with an `int`, and a message needs a staging buffer of its size.
const MESSAGE_BYTES: usize = 1 << 26;
/// Room for the description of a call on eight axes.
const CALL_BYTES: usize = 512;

/// Only MPI may be given the result, as a struct's padding in it may be uninitialised.
fn bytes<T: Element>(values: &[T]) -> &[u8] {
    // SAFETY: the bytes are those of `values`, and no Rust code reads them.
    unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) }
}

/// # Safety
/// Only the bytes of values of `T` may be written.
unsafe fn bytes_mut<T: Element>(values: &mut [T]) -> &mut [u8] {
    // SAFETY: as in `bytes`, and the caller keeps the values valid.
    unsafe { std::slice::from_raw_parts_mut(values.as_mut_ptr().cast(), size_of_val(values)) }
}

/// Proof that every rank is making the same call, on slices of `T` of one length, and that this
/// thread may call MPI.
pub(super) struct Agreed<'a, T> {
    world: &'a World,
    element: std::marker::PhantomData<T>,
}

impl<'a, T: Element> Agreed<'a, T> {
    /// Compares this rank's call with those of the others.
    pub fn on(world: &'a World, call: &str, shape: &[usize]) -> Result<Self> {
        world.check_thread(call)?;
        let mut own = format!("{call} of {shape:?} × {}", std::any::type_name::<T>()).into_bytes();
        own.resize(CALL_BYTES, b' ');
        let mut all = vec![0u8; CALL_BYTES * world.size()];
        world.all.all_gather_into(&own[..], &mut all[..]);
        let calls: Vec<_> = all.chunks(CALL_BYTES).map(String::from_utf8_lossy).collect();
        let Some(other) = calls.iter().position(|call| *call != calls[0]) else {
            return Ok(Self { world, element: std::marker::PhantomData });
        };
        let (first, second) = (calls[0].trim_end(), calls[other].trim_end());
        let message = format!("rank 0 calls {first}, but rank {other} calls {second}");
        Err(Error::new(ErrorKind::Argument, message))
    }

    /// The most elements that one rank puts in a message.
    pub fn piece(&self) -> usize {
        (MESSAGE_BYTES / self.world.size() / size_of::<T>().max(1)).max(1)
    }

    pub fn broadcast(&self, values: &mut [T], root: usize) {
        for piece in values.chunks_mut(self.piece()) {
            // SAFETY: the root sends values of `T`.
            let piece = unsafe { bytes_mut(piece) };
            self.world.all.process_at_rank(root as i32).broadcast_into(piece);
        }
    }

    /// On the root, the values of one rank after another.
    pub fn gather(&self, values: &[T], root: usize) -> Option<Vec<T>> {
        let (ranks, process) = (self.world.size(), self.world.all.process_at_rank(root as i32));
        if self.world.rank() != root {
            values.chunks(self.piece()).for_each(|piece| process.gather_into(bytes(piece)));
            return None;
        }
        let mut all = values.repeat(ranks);
        for (number, piece) in values.chunks(self.piece()).enumerate() {
            let mut received = piece.repeat(ranks);
            // SAFETY: every rank sends values of `T`.
            process.gather_into_root(bytes(piece), unsafe { bytes_mut(&mut received) });
            for (own, part) in all.chunks_mut(values.len()).zip(received.chunks(piece.len())) {
                own[number * self.piece()..][..part.len()].copy_from_slice(part);
            }
        }
        Some(all)
    }

    /// Sends part `k` of `parts` to rank `k`, and returns what each rank sent to this one.
    pub fn trade(&self, parts: &[T]) -> Vec<T> {
        let mut received = parts.to_vec();
        // SAFETY: every rank sends values of `T`.
        self.world.all.all_to_all_into(bytes(parts), unsafe { bytes_mut(&mut received) });
        received
    }

    /// The `part` of one rank after another.
    pub fn join(&self, part: &[T]) -> Vec<T> {
        let mut received = part.repeat(self.world.size());
        // SAFETY: every rank sends values of `T`.
        self.world.all.all_gather_into(bytes(part), unsafe { bytes_mut(&mut received) });
        received
    }
}
