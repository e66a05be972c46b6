//! The error type that every fallible call returns.

use crate::finding::Finding;

/// The result of a call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, in a form that a program can act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Shapes, axes, slices or strides do not fit the operation.
    Shape,
    /// An argument has a value or a type that the operation cannot take.
    Argument,
    /// The arrays of one call live on different devices.
    DeviceMismatch,
    /// The grid, the block or the shared memory is outside the device's limits.
    Launch,
    /// Host or device memory ran out.
    OutOfMemory,
    /// A driver, device, compiler, header or library is missing or too old.
    Unavailable,
    /// CUDA C did not compile.
    Compile,
    /// A kernel misbehaved while it ran.
    Fault,
    /// The CUDA driver refused a call.
    Driver,
    /// A file could not be read or written.
    Io,
    /// A file's contents are malformed or ambiguous.
    Format,
}

/// An error whose message says what was asked, what was found and what to do.
///
/// ```
/// # use kernelsmith_core::{Array, Device, ErrorKind};
/// let error = Array::<u8>::zeros(&Device::auto()?, 6)?.reshape([4, 2]).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Shape);
/// assert_eq!(error.to_string(), "reshape: [6] has 6 elements, and [4, 2] has 8");
/// # kernelsmith_core::Result::<()>::Ok(())
/// ```
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    findings: Vec<Finding>,
}

impl Error {
    /// Makes an error, for algorithms that are built on this library.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, message: message.into(), findings: Vec::new() }))
    }

    pub(crate) fn of_findings(message: String, findings: Vec<Finding>) -> Self {
        Self(Box::new(Details { kind: ErrorKind::Fault, message, findings }))
    }

    /// What a CPU device has found wrong in the launch. It is empty for any other error.
    pub fn findings(&self) -> &[Finding] {
        &self.0.findings
    }

    /// The class of the error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Puts the name of the failed operation before the message.
    #[cold]
    pub(crate) fn during(mut self, operation: &str) -> Self {
        self.0.message = format!("{operation}: {}", self.0.message);
        self
    }
}

impl std::error::Error for Error {}

impl std::fmt::Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0.message)
    }
}

// `main() -> Result` and `unwrap` print `Debug`, and a compiler's report must keep its lines there.
impl std::fmt::Debug for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0.message)
    }
}

/// Builds an [`Error`] from a kind and a format string.
macro_rules! make_error {
    ($kind:ident, $($message:tt)+) => {
        $crate::error::Error::new($crate::error::ErrorKind::$kind, format!($($message)+))
    };
}

/// Returns an [`Error`] built from a kind and a format string.
macro_rules! bail {
    ($($arguments:tt)+) => {
        return Err($crate::error::make_error!($($arguments)+))
    };
}

pub(crate) use {bail, make_error};

/// Tries the host's memory for work whose allocations would end the process if they failed.
pub(crate) fn ensure_room(bytes: usize, what: &str) -> Result<()> {
    /// Covers buffers, a compressor's tables and messages.
    const MARGIN_BYTES: usize = 1 << 20;
    let mut probe = Vec::<u8>::new();
    if probe.try_reserve_exact(bytes.saturating_add(MARGIN_BYTES)).is_err() {
        bail!(OutOfMemory, "out of memory on the host: {what} does not fit");
    }
    // An allocation that nothing uses may be optimised away.
    std::hint::black_box(&probe);
    Ok(())
}
