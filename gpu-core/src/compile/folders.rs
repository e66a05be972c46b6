//! Folders that the environment names.

use std::env;
use std::path::PathBuf;

/// The path in an environment variable. An empty variable counts as unset.
pub(crate) fn from_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// The platform's folder for this user's caches.
pub(crate) fn user_cache() -> Option<PathBuf> {
    if cfg!(windows) {
        from_variable("LOCALAPPDATA")
    } else if cfg!(target_os = "macos") {
        Some(env::home_dir()?.join("Library/Caches"))
    } else {
        let chosen = from_variable("XDG_CACHE_HOME").filter(|path| path.is_absolute());
        chosen.or_else(|| Some(env::home_dir()?.join(".cache")))
    }
}
