//! The symbols of a Mach-O library.

use object::{Object, ObjectSection, ObjectSymbol, SectionKind, SymbolKind};

use super::{Kind, Symbol};

/// Returns `None` if the image is no 64-bit Mach-O library.
pub(in super::super) fn read(image: &[u8]) -> Option<Vec<Symbol>> {
    let file = object::File::parse(image).ok().filter(Object::is_64)?;
    let describe = |symbol: object::Symbol<'_, '_>| {
        let section = file.section_by_index(symbol.section_index()?).ok()?;
        let kind = match (symbol.kind(), section.kind()) {
            (_, SectionKind::TlsVariables) => return None,
            (SymbolKind::Text, _) => Kind::Code,
            (SymbolKind::Tls, _) => Kind::ThreadLocal,
            (SymbolKind::Data | SymbolKind::Unknown, _) => Kind::Data,
            _ => return None,
        };
        let name = symbol.name().ok()?;
        let name = name.strip_prefix('_').unwrap_or(name).trim_end_matches("$tlv$init").into();
        let size = (section.address() + section.size()).saturating_sub(symbol.address()) as usize;
        let is_writable = section.kind() == SectionKind::Data || section.kind().is_bss();
        Some(Symbol { name, kind, offset: symbol.address(), size, is_writable })
    };
    let mut symbols: Vec<_> = file.symbols().filter_map(describe).collect();
    // Mach-O records no sizes, so a symbol reaches to the next one or the end of its section.
    symbols.sort_by_key(|symbol| symbol.offset);
    for at in 1..symbols.len() {
        let gap = (symbols[at].offset - symbols[at - 1].offset) as usize;
        symbols[at - 1].size = symbols[at - 1].size.min(gap);
    }
    Some(symbols)
}
