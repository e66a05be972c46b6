//! Finds a function in a library that is loaded at run time.

use libloading::Library;

/// # Safety
/// `F` must be a pointer to a function of the symbol's type, and must not outlive the library.
pub(crate) unsafe fn function<F: Copy>(library: &Library, name: &str) -> Option<F> {
    /// Not generic: a copy of the lookup for each type would slow every build.
    fn address(library: &Library, name: &str) -> Option<*const u8> {
        // SAFETY: every symbol has an address.
        unsafe { library.get(name) }.ok().map(|symbol| *symbol)
    }
    const { assert!(size_of::<F>() == size_of::<*const u8>()) };
    // SAFETY: the sizes agree, and the caller vouches for the type.
    address(library, name).map(|address| unsafe { std::mem::transmute_copy(&address) })
}
