//! `#[tune]`: finds the fastest of a raw kernel's candidates, once for each class of calls.

mod contest;
mod outputs;
mod variables;

use once_cell::sync::OnceCell;

use super::raw;
use crate::array::Argument;
use crate::compile::bundle::{self, picks::Question};
use crate::compile::cache::{self, Key};
use crate::device::{Class, Launch};
use crate::element::Kind;
use crate::error::{ErrorKind, Result};
use crate::kernel::call::Call;
use crate::kernel::definition::{Kernel, Role};
use crate::kernel::walk::Variant;
use contest::Contest;

/// What `#[tune]` says of a kernel.
pub struct Candidates<'a> {
    /// Such as `TILE = 16, ROWS = 2`, for each.
    pub labels: &'static [&'static str],
    /// The positions of the parameters whose contents may differ among them.
    pub ignored: &'static [usize],
    /// Gives the kernel with each number.
    pub kernel: fn(usize) -> Kernel,
    /// Gives its launch.
    pub launch: &'a dyn Fn(usize) -> Launch,
}

/// The winners so far, in a list that only grows. Finding one takes no lock.
pub struct Picks(OnceCell<Box<Pick>>);

struct Pick {
    class: u64,
    winner: OnceCell<usize>,
    next: Picks,
}

impl Picks {
    /// An empty list.
    #[allow(clippy::new_without_default)]
    pub const fn new() -> Self {
        Self(OnceCell::new())
    }

    fn slot(&self, class: u64) -> &OnceCell<usize> {
        let mut rest = self;
        loop {
            let pick = rest.0.get_or_init(|| {
                Box::new(Pick { class, winner: OnceCell::new(), next: Self::new() })
            });
            if pick.class == class {
                return &pick.winner;
            }
            rest = &pick.next;
        }
    }
}

/// Queues the winner, and finds it first if need be.
///
/// # Safety
/// As for [`raw`], for every candidate that can be launched.
pub unsafe fn tuned(
    picks: &Picks,
    candidates: &Candidates<'_>,
    arguments: &[Argument<'_>],
) -> Result<()> {
    let first = (candidates.kernel)(0);
    let device = match arguments.iter().find_map(Argument::buffer) {
        Some(buffer) => buffer.device().clone(),
        None => (candidates.launch)(0)
            .device()
            .map_or_else(|| Call::new(first, arguments).map(|it| it.device.clone()), Ok)?,
    };
    let mix =
        |sum: u64, part: u64| (sum ^ part).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(31);
    let places =
        [std::ptr::from_ref(first.instance).addr(), std::ptr::from_ref(device.properties()).addr()];
    let slot = picks.slot(
        places
            .map(|it| it as u64)
            .into_iter()
            .chain(class(first, arguments).map(u64::from))
            .fold(0, mix),
    );
    let contest = Contest { candidates, arguments, device: &device };
    // SAFETY: the caller's promise.
    unsafe {
        if slot.get().is_none()
            && device.properties().class == Class::Cpu
            && !bundle::is_being_made()
        {
            return contest.launch_first().map(|winner| _ = slot.set(winner));
        }
        let winner = *slot.get_or_try_init(|| choose(&contest))?;
        match raw((candidates.kernel)(winner), (candidates.launch)(winner), arguments) {
            // Not every size of the class need suit the winner.
            Err(error) if error.kind() == ErrorKind::Launch => contest.launch_first().map(drop),
            outcome => outcome,
        }
    }
}

/// What calls that share a winner have in common: the bit length of each array's size and of each
/// integer, and each array's alignment up to 16 bytes.
fn class(kernel: Kernel, arguments: &[Argument<'_>]) -> impl Iterator<Item = u16> {
    arguments.iter().zip(kernel.instance.parameters).zip(kernel.definition.parameters).map(
        |((argument, element), parameter)| {
            let length = |value: u64| (u64::BITS - value.leading_zeros()) as u16;
            match *argument {
                Argument::Array(array) => {
                    length(array.layout.count() as u64) << 8
                        | (array.address() | 16).trailing_zeros() as u16
                }
                Argument::Scalar(value, _)
                    if matches!(element.kind, Kind::Signed | Kind::Unsigned)
                        && parameter.role == Role::Value =>
                {
                    let mut bytes = [0; 8];
                    // SAFETY: the scalar is an integer of this size.
                    unsafe {
                        value.copy_to_nonoverlapping(bytes.as_mut_ptr(), element.size.min(8))
                    };
                    length(u64::from_le_bytes(bytes))
                }
                _ => 0,
            }
        },
    )
}

/// Asks the bundles, the disk cache and then the device.
///
/// # Safety
/// As for [`tuned`].
#[cold]
unsafe fn choose(contest: &Contest<'_>) -> Result<usize> {
    let Contest { candidates, arguments, device } = *contest;
    let kernels: Vec<_> = (0..candidates.labels.len()).map(candidates.kernel).collect();
    // A card that the bundle has no pick for tunes with the code in it.
    for kernel in &kernels {
        kernel.add_to_bundle().or_else(|error| {
            if error.kind() == ErrorKind::Compile { Ok(()) } else { Err(error) }
        })?;
    }
    let Some((major, minor)) = device.compute_capability() else {
        // SAFETY: the caller's promise.
        return unsafe { contest.compare() }.map(|able| able[0]);
    };
    let programs: Vec<_> =
        kernels.iter().map(|kernel| kernel.program(&Variant::default())).collect();
    let class: Vec<_> = class(kernels[0], arguments).flat_map(u16::to_le_bytes).collect();
    let (question, architecture) = (Question::new(&programs, &class), format!("sm_{major}{minor}"));
    if let Some(winner) = question.find(&architecture)?.filter(|&winner| winner < kernels.len()) {
        return Ok(winner);
    }
    let key = Key::new(&[b"tuned", &question.fingerprint, device.name().as_bytes()]);
    let kept = cache::get_or_build(&key, || {
        // SAFETY: the caller's promise.
        unsafe { contest.fastest() }.map(|winner| vec![winner as u8])
    })?;
    let winner = kept.first().map_or(0, |&winner| usize::from(winner) % kernels.len());
    question.answer(&architecture, winner).map(|()| winner)
}
