//! The compiled forms of one kernel. Finding one takes no lock and hashes nothing.

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;

use once_cell::sync::OnceCell;

use super::definition::Instance;
use super::plan::{Hardware, Variant};
use super::variables::Variable;
use crate::device::{Device, Function};
use crate::element::ElementType;

/// Every form of a kernel that has been compiled, in a list that only grows.
pub struct Variants {
    first: OnceCell<Box<Node>>,
    /// Whether the snippets use `i`.
    pub(super) counts: OnceCell<bool>,
    /// The variables that have been found to hold the types beside them, for writing or not.
    pub(super) variables: Mutex<Vec<(&'static Instance, &'static ElementType, bool, Variable)>>,
}

/// A loaded kernel.
pub(crate) struct Compiled {
    pub function: Box<dyn Function>,
    /// The size of a reduction's or a scan's state.
    pub state_bytes: usize,
    /// The device as a reduction finds it: its registers may limit the threads that run at once.
    pub hardware: Hardware,
}

/// The place of one form.
#[derive(Default)]
pub(super) struct Slot {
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

impl Variants {
    /// An empty set.
    #[allow(clippy::new_without_default)]
    pub const fn new() -> Self {
        Self { first: OnceCell::new(), counts: OnceCell::new(), variables: Mutex::new(Vec::new()) }
    }

    /// Finds the place of a form, or makes one.
    pub(super) fn slot(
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
