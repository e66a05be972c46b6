//! Reads the symbol table of a 64-bit little-endian ELF or Mach-O library.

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

/// Returns `None` if the image is of another format, or cut short.
pub(super) fn read(image: &[u8]) -> Option<Vec<Symbol>> {
    match image.get(..6)? {
        [0x7f, b'E', b'L', b'F', 2, 1] => Image(image).elf(),
        [0xcf, 0xfa, 0xed, 0xfe, ..] => Image(image).mach_o(),
        _ => None,
    }
}

struct Image<'a>(&'a [u8]);

impl Image<'_> {
    fn number(&self, at: usize, bytes: usize) -> Option<usize> {
        let bytes = self.0.get(at..)?.get(..bytes)?;
        Some(bytes.iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte)))
    }

    fn text(&self, at: usize) -> Option<&str> {
        std::ffi::CStr::from_bytes_until_nul(self.0.get(at..)?).ok()?.to_str().ok()
    }

    fn elf(&self) -> Option<Vec<Symbol>> {
        const SYMBOL_TABLE: usize = 2;
        let sections = self.number(0x28, 8)?;
        let section = |index: usize| sections + 64 * index;
        let section_names = self.number(section(self.number(0x3e, 2)?) + 24, 8)?;
        // The loader fills in the addresses among constants, and then protects them.
        let is_writable = |section: usize| {
            let name = self.text(section_names + self.number(section, 4)?)?;
            Some(self.number(section + 8, 8)? & 1 == 1 && !name.contains(".rel.ro"))
        };
        let mut symbols = Vec::new();
        for table in (0..self.number(0x3c, 2)?).map(section) {
            if self.number(table + 4, 4)? != SYMBOL_TABLE {
                continue;
            }
            let names = self.number(section(self.number(table + 40, 4)?) + 24, 8)?;
            let start = self.number(table + 24, 8)?;
            for entry in (start..start + self.number(table + 32, 8)?).step_by(24) {
                let kind = match self.number(entry + 4, 1)? & 15 {
                    1 => Kind::Data,
                    2 => Kind::Code,
                    6 => Kind::ThreadLocal,
                    _ => continue,
                };
                symbols.push(Symbol {
                    name: self.text(names + self.number(entry, 4)?)?.into(),
                    kind,
                    offset: self.number(entry + 8, 8)? as u64,
                    size: self.number(entry + 16, 8)?,
                    is_writable: is_writable(section(self.number(entry + 6, 2)?)) == Some(true),
                });
            }
        }
        Some(symbols)
    }

    /// Mach-O records no sizes, so a symbol reaches to the next one or the end of its section.
    fn mach_o(&self) -> Option<Vec<Symbol>> {
        const SYMBOL_TABLE: usize = 2;
        const SEGMENT: usize = 0x19;
        const IN_SECTION: usize = 0xe;
        let (mut sections, mut table, mut command) = (Vec::new(), None, 32);
        for _ in 0..self.number(16, 4)? {
            match self.number(command, 4)? {
                SYMBOL_TABLE => table = Some(command),
                SEGMENT => sections
                    .extend((0..self.number(command + 64, 4)?).map(|at| command + 72 + 80 * at)),
                _ => {}
            }
            command += self.number(command + 4, 4)?;
        }
        let (start, names) = (self.number(table? + 8, 4)?, self.number(table? + 16, 4)?);
        let mut symbols = Vec::new();
        for entry in (0..self.number(table? + 12, 4)?).map(|index| start + 16 * index) {
            if self.number(entry + 4, 1)? & 0xee != IN_SECTION {
                continue;
            }
            let section = *sections.get(self.number(entry + 5, 1)?.checked_sub(1)?)?;
            let flags = self.number(section + 64, 4)?;
            let kind = match flags & 0xff {
                0x11 | 0x12 => Kind::ThreadLocal,
                0x13 => continue,
                _ if flags >> 31 == 1 => Kind::Code,
                _ => Kind::Data,
            };
            let name = self.text(names + self.number(entry, 4)?)?;
            let offset = self.number(entry + 8, 8)?;
            let end = self.number(section + 32, 8)? + self.number(section + 40, 8)?;
            symbols.push(Symbol {
                name: name.strip_prefix('_').unwrap_or(name).trim_end_matches("$tlv$init").into(),
                kind,
                offset: offset as u64,
                size: end.saturating_sub(offset),
                is_writable: self.text(section + 16) == Some("__DATA"),
            });
        }
        symbols.sort_by_key(|symbol| symbol.offset);
        for at in 1..symbols.len() {
            let gap = (symbols[at].offset - symbols[at - 1].offset) as usize;
            symbols[at - 1].size = symbols[at - 1].size.min(gap);
        }
        Some(symbols)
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
