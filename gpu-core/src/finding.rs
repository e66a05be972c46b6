//! What a CPU device has found wrong in a launch, as data.

/// One fault of a kernel. [`Error::findings`](crate::Error::findings) lists those of a launch.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// Its class.
    pub kind: FindingKind,
    /// What happened, without where.
    pub message: String,
    /// The thread at fault, and then any that it clashes with.
    pub parties: Vec<Party>,
    /// The address of the memory that it concerns.
    pub address: Option<u64>,
}

/// A thread that has a part in a [`Finding`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Party {
    /// Its `threadIdx`, if that is known.
    pub thread: Option<[u32; 3]>,
    /// Its `blockIdx`.
    pub block: [u32; 3],
    /// The file and number of the user's line, and then those of the calls that led there.
    pub lines: Vec<(String, usize)>,
}

/// The class of a [`Finding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FindingKind {
    /// Two accesses that nothing orders.
    Race,
    /// A read of memory that nothing has written.
    Uninitialised,
    /// An access to the target of a copy that has not been waited for.
    AsynchronousCopy,
    /// Threads of a block wait at different barriers.
    DivergentBarriers,
    /// An access outside its array.
    OutOfBounds,
    /// An access at an address that its type does not allow.
    Misaligned,
    /// A write to an input or a constant.
    ReadOnly,
    /// A warp operation with the wrong mask or width.
    WarpOperation,
    /// A misuse of the kernel's own `malloc` and `free`.
    Heap,
    /// A wait that nothing will end.
    EndlessWait,
    /// A failed assertion, a trap, a crash or a division by zero.
    Other,
}

impl FindingKind {
    /// Each with its name, and the ways in which its messages begin.
    const ALL: [(Self, &str, &[&str]); 10] = [
        (Self::Race, "race", &["race"]),
        (Self::Uninitialised, "uninitialised", &["uninitialised"]),
        (Self::AsynchronousCopy, "asynchronous_copy", &["asynchronous copy"]),
        (Self::DivergentBarriers, "divergent_barriers", &["divergent barriers"]),
        (Self::OutOfBounds, "out_of_bounds", &["out of bounds"]),
        (Self::Misaligned, "misaligned", &["misaligned"]),
        (Self::ReadOnly, "read_only", &["write to read-only"]),
        (Self::WarpOperation, "warp_operation", &["wrong warp mask", "wrong shuffle"]),
        (Self::Heap, "heap", &["use after free", "bad free"]),
        (Self::EndlessWait, "endless_wait", &["endless wait", "a barrier of the grid"]),
    ];

    pub(crate) fn of(message: &str) -> Self {
        let found = Self::ALL.iter().find(|it| it.2.iter().any(|start| message.starts_with(start)));
        found.map_or(Self::Other, |it| it.0)
    }

    /// Its name in `// kernelsmith: allow(…)` and in JSON, such as `out_of_bounds`.
    pub fn name(self) -> &'static str {
        Self::ALL.iter().find(|it| it.0 == self).map_or("other", |it| it.1)
    }
}
