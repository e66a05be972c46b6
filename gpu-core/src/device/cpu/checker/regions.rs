//! The memory that a launch may touch, in the form that `state.h` reads.

use std::ffi::{CStr, CString, c_char, c_void};
use std::mem::MaybeUninit;
use std::ops::Range;

use super::heap;
use crate::device::backend::Operand;
use crate::device::cpu::host::Library;
use crate::device::cpu::profile::Counts;

#[repr(u32)]
#[derive(Clone, Copy)]
enum Kind {
    Parameter,
    Scratch,
    Variable,
    Shared,
    Elsewhere,
    Constants,
    SharedInternals,
}

/// Its pointers are held as numbers, since only C++ follows them.
#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Region {
    begin: u64,
    end: u64,
    element_bytes: usize,
    name: usize,
    written: u64,
    kind: Kind,
    is_writable: bool,
    can_race: bool,
}

impl Region {
    fn new(kind: Kind, begin: u64, bytes: u64) -> Self {
        Self {
            begin,
            end: begin.wrapping_add(bytes),
            element_bytes: 0,
            name: 0,
            written: 0,
            kind,
            is_writable: !matches!(kind, Kind::Constants),
            can_race: !matches!(kind, Kind::Constants | Kind::SharedInternals),
        }
    }

    pub fn named(self, name: &CStr) -> Self {
        let name: *const c_char = name.as_ptr();
        Self { name: name.expose_provenance(), ..self }
    }
}

fn c_name(name: &str) -> CString {
    CString::new(name).unwrap_or_default()
}

pub(super) fn of_operands(operands: &[Operand]) -> Vec<(Region, CString)> {
    let describe = |operand: &Operand| {
        let Range { start, end } = operand.bytes;
        let overlaps = |other: &Operand| other.bytes.start < end && start < other.bytes.end;
        let kind = if operand.position.is_some() { Kind::Parameter } else { Kind::Scratch };
        let region = Region {
            element_bytes: operand.element_size,
            written: heap::find(start).map_or(0, |allocation| allocation.flags_of(start)),
            is_writable: operand.writable,
            can_race: operands.iter().any(|other| other.writable && overlaps(other)),
            ..Region::new(kind, start, end - start)
        };
        (region, c_name(operand.name))
    };
    operands.iter().map(describe).collect()
}

/// The library's shared arrays and variables, and last its whole image, for constants.
pub(super) fn of_library(
    library: &Library,
    extent: &Range<u64>,
    constants: &[&str],
    is_translated: bool,
) -> Vec<(Region, CString)> {
    let origin =
        library.thread_locals().find(|symbol| symbol.source_name() == "ks_cpu_thread_index");
    let origin = origin.map_or(0, |symbol| symbol.offset);
    // A translation reports no access of its own to our thread-locals, so any is an overrun.
    let shared =
        library.thread_locals().filter(|it| !(is_translated && it.is_internal())).map(|symbol| {
            let kind = if symbol.is_internal() { Kind::SharedInternals } else { Kind::Shared };
            (kind, symbol.offset.wrapping_sub(origin), symbol)
        });
    let variables =
        library.variables().map(|symbol| (Kind::Variable, extent.start + symbol.offset, symbol));
    let named = shared.chain(variables).map(|(kind, begin, symbol)| {
        let region = Region::new(kind, begin, symbol.size as u64);
        // Every index that is out of range leads to one stand-in, and is reported by other means.
        let can_race = region.can_race && !symbol.is_generated();
        let is_writable =
            !(matches!(kind, Kind::Variable) && constants.contains(&symbol.source_name()));
        (
            Region { can_race: can_race && is_writable, is_writable, ..region },
            c_name(symbol.source_name()),
        )
    });
    let image = Region::new(Kind::Constants, extent.start, extent.end - extent.start);
    named.chain([(image, CString::default())]).collect()
}

/// The part of a survey that is the same in each launch.
#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Rules {
    pub sites: [u64; 2],
    pub is_strict: bool,
    pub trusts_volatile: bool,
    pub locate: unsafe extern "C" fn(*mut c_void),
}

#[repr(C)]
pub(super) struct Survey {
    regions: *const Region,
    count: usize,
    rules: Rules,
    counts: *mut Counts,
    find_allocation: extern "C" fn(u64, &mut MaybeUninit<Region>) -> bool,
    allocate: extern "C" fn(usize) -> u64,
    free: extern "C" fn(u64) -> bool,
}

impl Survey {
    pub fn new(regions: &[Region], rules: Rules, counts: &mut [Counts]) -> Self {
        Self {
            regions: regions.as_ptr(),
            count: regions.len(),
            rules,
            counts: counts.as_mut_ptr(),
            find_allocation,
            allocate,
            free,
        }
    }
}

extern "C" fn find_allocation(address: u64, found: &mut MaybeUninit<Region>) -> bool {
    let Some(allocation) = heap::find(address) else { return false };
    let region = Region::new(Kind::Elsewhere, allocation.address, allocation.bytes as u64);
    found.write(Region { written: allocation.flags_of(allocation.address), ..region });
    true
}

extern "C" fn allocate(bytes: usize) -> u64 {
    heap::allocate(bytes, heap::Owner::Kernel).unwrap_or(0)
}

extern "C" fn free(address: u64) -> bool {
    // SAFETY: the checker forgets the region, and so stops any later access to it.
    unsafe { heap::free(address, heap::Owner::Kernel) }
}
