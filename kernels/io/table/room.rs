//! Takes host memory in ways that fail with an error, where a plain allocation ends the process.

use crate::{Error, ErrorKind, Result};

/// Left free after each growth, for the small allocations that cannot fail.
const MARGIN_BYTES: usize = 1 << 20;

#[cold]
pub fn exhausted() -> Error {
    Error::new(ErrorKind::OutOfMemory, "out of memory on the host: the table does not fit")
}

/// Checks that work which takes this many bytes, in many pieces, will get them.
pub fn ensure(bytes: usize) -> Result<()> {
    let mut probe = Vec::<u8>::new();
    probe.try_reserve_exact(bytes.saturating_add(MARGIN_BYTES)).map_err(|_| exhausted())?;
    // An allocation that nothing uses may be optimised away.
    std::hint::black_box(&probe);
    Ok(())
}

/// Makes room for `more` items.
#[inline]
pub fn reserve<T>(items: &mut Vec<T>, more: usize) -> Result<()> {
    if items.capacity() - items.len() >= more {
        return Ok(());
    }
    items.try_reserve(more).map_err(|_| exhausted())?;
    ensure(0)
}

/// Gathers items whose greatest number is known.
pub fn collect<T>(items: impl Iterator<Item = T>) -> Result<Vec<T>> {
    let (mut all, (least, most)) = (Vec::new(), items.size_hint());
    reserve(&mut all, most.unwrap_or(least))?;
    all.extend(items);
    Ok(all)
}
