//! The compiled variants of one kernel. Finding one takes no lock and hashes nothing.

use std::sync::atomic::AtomicBool;

use once_cell::sync::OnceCell;

use super::Instance;
use crate::device::{Device, Function};
use crate::kernel::call::hardware;
use crate::kernel::walk::{Hardware, Variant};

/// Every variant of a kernel that has been compiled, in a list that only grows.
pub struct CodeStore {
    first: OnceCell<Box<Node>>,
    /// Whether the snippets use `i`.
    pub(crate) counts: OnceCell<bool>,
    /// Whether they use `coordinate`.
    pub(crate) locates: OnceCell<bool>,
    /// The parameters whose old values they never read.
    pub(crate) assigned: OnceCell<Vec<&'static str>>,
    /// A bit for each parameter that a fold's `finish` uses.
    pub(crate) seen_by_finish: OnceCell<u32>,
}

/// A loaded kernel.
pub(crate) struct Compiled {
    pub function: Box<dyn Function>,
    /// The size of a reduction's or a scan's state.
    pub state_bytes: usize,
    /// The device as a reduction finds it: its registers may limit the threads that run at once.
    pub hardware: Hardware,
}

impl Compiled {
    /// Code that has no state, and whose registers need no allowance.
    pub fn new(function: Box<dyn Function>, device: &Device) -> Self {
        Self { function, state_bytes: 0, hardware: hardware(device) }
    }
}

/// The place of one variant.
#[derive(Default)]
pub(crate) struct Slot {
    pub compiled: OnceCell<Compiled>,
    /// Whether it was sought in vain, in the bundles and of a compiler.
    pub is_lacking: AtomicBool,
}

struct Node {
    instance: &'static Instance,
    device: Device,
    variant: Variant,
    slot: Slot,
    next: OnceCell<Box<Node>>,
}

impl CodeStore {
    /// An empty set.
    #[allow(clippy::new_without_default)]
    pub const fn new() -> Self {
        Self {
            first: OnceCell::new(),
            counts: OnceCell::new(),
            locates: OnceCell::new(),
            assigned: OnceCell::new(),
            seen_by_finish: OnceCell::new(),
        }
    }

    /// Finds the place of a variant, or makes one.
    pub(crate) fn slot(
        &self,
        instance: &'static Instance,
        device: &Device,
        variant: &Variant,
    ) -> &Slot {
        let mut link = &self.first;
        loop {
            let node = link.get_or_init(|| {
                let (slot, next) = Default::default();
                Box::new(Node { instance, device: device.clone(), variant: *variant, slot, next })
            });
            // One instance can have an address in each crate that uses it.
            let same_types = || std::ptr::eq(node.instance, instance) || node.instance == instance;
            if node.device == *device && node.variant == *variant && same_types() {
                return &node.slot;
            }
            link = &node.next;
        }
    }
}
