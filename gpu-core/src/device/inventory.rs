//! Tells a person what the searches for compilers, headers and the cache find.

use super::cpu::host;
use crate::compile::{bundle, cache, nvrtc};

/// Lists the C++ compiler, each copy of NVRTC with its headers, any bundles, and the cache's folder.
///
/// The text is for people, as in a bug report, and its wording may change. Copies of NVRTC come in
/// the order in which they are tried, and each is loaded to learn its version.
///
/// ```
/// # use kernelsmith_core as kernelsmith;
/// println!("{}", kernelsmith::describe_tools());
/// ```
pub fn describe_tools() -> String {
    let mut lines =
        vec![format!("C++ compiler: {}", host::describe().as_deref().unwrap_or("none"))];
    let copies = nvrtc::describe();
    if copies.is_empty() {
        lines.push("NVRTC: none".into());
    }
    lines.extend(copies.iter().map(|copy| format!("NVRTC: {copy}")));
    lines.extend(bundle::describe().iter().map(|bundle| format!("Bundle: {bundle}")));
    lines.push(match cache::writable_folder() {
        Ok(folder) => format!("Cache: {}", folder.display()),
        Err(reason) => format!(
            "Cache: none, because {reason}. Every run compiles afresh; set KERNELSMITH_CACHE_DIR \
             to a folder that can be written."
        ),
    });
    lines.join("\n")
}
