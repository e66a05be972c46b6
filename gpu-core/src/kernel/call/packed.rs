//! A kernel's C parameters as a launch takes them, and the copy of them that a graph keeps.

use std::ffi::c_void;
use std::mem::MaybeUninit;

/// The parameters of one launch.
#[derive(Clone, Copy)]
pub(crate) struct Packed<'a> {
    pub pointers: &'a [*const c_void],
    /// How many bytes can be read at the pointer with this index. Only a recording asks.
    pub size: &'a dyn Fn(usize) -> usize,
}

/// A copy that outlives the call.
pub(crate) struct PackedCopy {
    pointers: Vec<*const c_void>,
    _lines: Vec<Line>,
}

/// As aligned as any parameter.
#[derive(Clone, Copy)]
#[repr(C, align(256))]
struct Line([MaybeUninit<u8>; 256]);

// SAFETY: the pointers lead to its own lines, which never change.
unsafe impl Send for PackedCopy {}
// SAFETY: as above.
unsafe impl Sync for PackedCopy {}

impl Packed<'_> {
    /// # Safety
    /// Each pointer must be valid for reading its size.
    pub unsafe fn keep(&self) -> PackedCopy {
        let mut used = 0usize;
        let place = |(index, pointer): (usize, &*const c_void)| {
            let align = 1 << (pointer.addr() | align_of::<Line>()).trailing_zeros();
            let start = used.next_multiple_of(align);
            used = start + (self.size)(index);
            start..used
        };
        let places: Vec<_> = self.pointers.iter().enumerate().map(place).collect();
        let mut lines = vec![Line([MaybeUninit::uninit(); 256]); used.div_ceil(size_of::<Line>())];
        let base = lines.as_mut_ptr().cast::<u8>();
        // SAFETY: the caller vouches for the sources, and the lines have room for every place.
        let copies = self.pointers.iter().zip(places).map(|(pointer, place)| unsafe {
            base.add(place.start).copy_from_nonoverlapping(pointer.cast(), place.len());
            base.add(place.start).cast_const().cast()
        });
        PackedCopy { pointers: copies.collect(), _lines: lines }
    }
}

impl PackedCopy {
    pub fn pointers(&self) -> &[*const c_void] {
        &self.pointers
    }
}
