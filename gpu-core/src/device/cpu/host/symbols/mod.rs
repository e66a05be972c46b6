//! The symbols of a compiled library, and the source's names for them.

#[cfg_attr(target_vendor = "apple", path = "mach_o.rs")]
#[cfg_attr(not(target_vendor = "apple"), path = "elf.rs")]
mod format;

pub(super) use format::read;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Code,
    Data,
    ThreadLocal,
}

/// A function or a variable that a library defines.
#[derive(Clone, Debug)]
pub(crate) struct Symbol {
    pub(super) name: String,
    pub(super) kind: Kind,
    /// From the library's base or, for a thread-local variable, the start of the thread's copy.
    pub offset: u64,
    pub size: usize,
    /// Whether its memory can be written once the library is loaded.
    pub is_writable: bool,
}

impl Symbol {
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether the shim or the compiler made it, and not the kernel's author.
    pub fn is_internal(&self) -> bool {
        self.size == 0
            || self.name.contains("ks_cpu")
            || ["_ZGV", "__tls_guard", "_DYNAMIC", "_GLOBAL_", "_dyld_"]
                .iter()
                .any(|prefix| self.name.starts_with(prefix))
    }

    /// Whether it is in the namespace of the library's generated code.
    pub fn is_generated(&self) -> bool {
        self.name.starts_with("_ZN2ks")
    }

    /// Whether this is `symbol`, or a `const` variable that would otherwise have that symbol.
    pub fn is_named(&self, symbol: &str) -> bool {
        let name = self.source_name();
        let component = format!("{}{name}", name.len());
        let external = self.name.replace(&format!("L{component}"), &component);
        external == symbol || (name == symbol && external == format!("_Z{component}"))
    }

    /// The name as the source spells it, without namespaces or the enclosing function.
    pub fn source_name(&self) -> &str {
        let Some(mangled) = self.name.strip_prefix("_Z") else { return &self.name };
        // The last component is its length and its letters, then `E` or a number among namesakes.
        let ends_name = |rest: &str| {
            let number = rest.strip_prefix('_').unwrap_or("x");
            matches!(rest, "" | "E")
                || number.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'_'))
        };
        let component = |at: usize| {
            let rest = mangled.get(at..)?;
            let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
            let (name, after) = rest[digits..].split_at_checked(rest[..digits].parse().ok()?)?;
            (!name.is_empty() && ends_name(after)).then_some(name)
        };
        (0..mangled.len()).rev().find_map(component).unwrap_or(&self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mangled_names_give_back_the_source_name() {
        for (name, expected) in [
            ("table", "table"),
            ("_ZL5table", "table"),
            ("_ZN2ks6scale2E", "scale2"),
            ("_ZZ6kernelPfE4tile", "tile"),
            ("_ZZ4blurIfLi16EEvPT_E5tile1_0", "tile1"),
        ] {
            let symbol = Symbol {
                name: name.into(),
                kind: Kind::Data,
                offset: 0,
                size: 4,
                is_writable: true,
            };
            assert_eq!(symbol.source_name(), expected);
        }
    }
}
