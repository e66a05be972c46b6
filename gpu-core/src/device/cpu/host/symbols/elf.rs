//! The symbols of an ELF library.

use elf::ElfBytes;
use elf::abi::{SHF_WRITE, SHN_UNDEF, STT_FUNC, STT_GNU_IFUNC, STT_OBJECT, STT_TLS};
use elf::endian::NativeEndian;
use elf::file::Class;

use super::{Kind, Symbol};

/// Returns `None` if the image is no 64-bit ELF library.
pub(in super::super) fn read(image: &[u8]) -> Option<Vec<Symbol>> {
    let file = ElfBytes::<NativeEndian>::minimal_parse(image).ok();
    let file = file.filter(|file| file.ehdr.class == Class::ELF64)?;
    let Some((symbols, names)) = file.symbol_table().ok()? else { return Some(Vec::new()) };
    let (sections, section_names) = file.section_headers_with_strtab().ok()?;
    let (sections, section_names) = sections.zip(section_names)?;
    let describe = |symbol: elf::symbol::Symbol| {
        let kind = match symbol.st_symtype() {
            _ if symbol.st_shndx == SHN_UNDEF => return None,
            STT_FUNC | STT_GNU_IFUNC => Kind::Code,
            STT_TLS => Kind::ThreadLocal,
            STT_OBJECT => Kind::Data,
            _ => return None,
        };
        let section = sections.get(symbol.st_shndx.into()).ok()?;
        // The loader fills in the addresses among constants, and then protects them.
        let is_writable = kind == Kind::Data
            && section.sh_flags & u64::from(SHF_WRITE) != 0
            && !section_names.get(section.sh_name as usize).ok()?.contains(".rel.ro");
        let name = names.get(symbol.st_name as usize).ok()?.into();
        Some(Symbol {
            name,
            kind,
            offset: symbol.st_value,
            size: symbol.st_size as usize,
            is_writable,
        })
    };
    Some(symbols.iter().filter_map(describe).collect())
}
