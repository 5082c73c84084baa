//! An object file.

use object::write::{self, Object, SectionId, StandardSection, Symbol, SymbolId, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, RelocationFlags, SectionKind, SymbolFlags, SymbolKind,
    SymbolScope, elf,
};
use xopt_ir::prelude::*;
use xopt_llvm_dialect::{Global, Linkage, Visibility};
use xopt_native::{refusal, system_name};
use xopt_x86::Reference;

use crate::compiled::{Compiled, Relocation};
use crate::image::Image;
use crate::target::{is_local, linkage};
use crate::unwind;

struct Writer<'a> {
    ir: &'a Ir,
    object: Object<'a>,
}

pub(crate) fn write(ir: &Ir, functions: &[Compiled]) -> Result<Vec<u8>> {
    let mut it = Writer {
        ir,
        object: Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little),
    };
    let mut pending = Vec::new();
    let text = it.object.section_id(StandardSection::Text);
    let mut starts = Vec::new();
    for function in functions {
        let symbol = it.define(function.name, SymbolKind::Text)?;
        let start =
            it.object.add_symbol_data(symbol, text, &function.bytes, Compiled::ALIGNMENT as u64);
        pending.push((text, start, function.relocations.clone()));
        starts.push(start);
    }
    for global in ir.walk(ir.root()).skip_isolated().of_kind::<Global>() {
        let Some(image) = Image::of(ir, global)? else { continue };
        let section =
            it.object.section_id(match (global.constant(ir), image.addresses.is_empty()) {
                (false, true) if image.bytes.is_empty() => StandardSection::UninitializedData,
                (false, _) => StandardSection::Data,
                (true, true) => StandardSection::ReadOnlyData,
                (true, false) => StandardSection::ReadOnlyDataWithRel,
            });
        let symbol = it.define(global.sym_name(ir), SymbolKind::Data)?;
        if it.object.section(section).is_bss() {
            it.object.add_symbol_bss(symbol, section, image.size, image.alignment);
            continue;
        }
        if image.size > Image::MAX_BYTES {
            return Err(refusal(ir, global, "it is past the limit of 2 GiB"));
        }
        let mut bytes = image.bytes;
        bytes.resize(image.size as usize, 0);
        pending.push((
            section,
            it.object.add_symbol_data(symbol, section, &bytes, image.alignment),
            image.addresses,
        ));
    }
    let finish = move || -> Result<Vec<u8>, Box<dyn std::error::Error>> {
        for (section, start, relocations) in pending {
            relocations
                .into_iter()
                .try_for_each(|relocation| it.relocate(section, start, relocation))?;
        }
        it.add_unwind_tables(functions, &starts)?;
        // Without this, the linker would make the stack executable.
        it.object.add_section(Vec::new(), ".note.GNU-stack".into(), SectionKind::Other);
        Ok(it.object.write()?)
    };
    finish().map_err(|fault| refusal(ir, ir.root(), fault))
}

impl Writer<'_> {
    fn add(&mut self, name: Ident, kind: SymbolKind, scope: SymbolScope, weak: bool) -> SymbolId {
        let name = name.as_bytes().into();
        let (section, flags) = (SymbolSection::Undefined, SymbolFlags::None);
        self.object.add_symbol(Symbol {
            name,
            value: 0,
            size: 0,
            kind,
            scope,
            weak,
            section,
            flags,
        })
    }

    fn define(&mut self, name: Ident, kind: SymbolKind) -> Result<SymbolId> {
        let ir = self.ir;
        let Some(op) = ir.symbol_in(ir.root(), name) else {
            return Ok(self.add(name, kind, SymbolScope::Compilation, false));
        };
        if name.as_bytes().is_empty() || name.as_bytes().contains(&0) {
            return Err(refusal(ir, op, "ELF does not allow its name"));
        }
        if ir.attr(op, "section").is_some() || linkage(ir, op) == Linkage::Appending {
            return Err(refusal(ir, op, "it asks for a section of its own"));
        }
        let scope = match ir.attr(op, "visibility_").and_then(Visibility::from_attr) {
            _ if is_local(ir, op) => SymbolScope::Compilation,
            Some(Visibility::Hidden) => SymbolScope::Linkage,
            _ => SymbolScope::Dynamic,
        };
        Ok(self.add(name, kind, scope, !is_local(ir, op) && linkage(ir, op) != Linkage::External))
    }

    fn relocate(
        &mut self,
        section: SectionId,
        start: u64,
        relocation: Relocation,
    ) -> write::Result<()> {
        let name = system_name(relocation.symbol).unwrap_or(relocation.symbol);
        let symbol = self.object.symbol_id(name.as_bytes()).unwrap_or_else(|| {
            let declared = self.ir.symbol_in(self.ir.root(), name);
            let is_weak = declared.is_some_and(|op| linkage(self.ir, op) == Linkage::ExternWeak);
            self.add(name, SymbolKind::Text, SymbolScope::Dynamic, is_weak)
        });
        self.refer(
            section,
            start + relocation.offset,
            symbol,
            relocation.reference,
            relocation.addend,
        )
    }

    fn refer(
        &mut self,
        section: SectionId,
        offset: u64,
        symbol: SymbolId,
        reference: Reference,
        addend: i64,
    ) -> write::Result<()> {
        let r_type = match reference {
            Reference::Absolute => elf::R_X86_64_64,
            Reference::Relative => elf::R_X86_64_PC32,
            Reference::Got => elf::R_X86_64_GOTPCREL,
            Reference::Call => elf::R_X86_64_PLT32,
        };
        self.object.add_relocation(
            section,
            write::Relocation { offset, symbol, addend, flags: RelocationFlags::Elf { r_type } },
        )
    }

    fn add_unwind_tables(
        &mut self,
        functions: &[Compiled],
        starts: &[u64],
    ) -> Result<(), Box<dyn std::error::Error>> {
        let (bytes, places) =
            unwind::section(functions.iter().map(|it| (it.instruction_bytes, &it.frame[..])))?;
        let section =
            self.object.add_section(Vec::new(), ".eh_frame".into(), SectionKind::ReadOnlyData);
        self.object.set_section_data(section, bytes, 8);
        let text = self.object.section_id(StandardSection::Text);
        let text = self.object.section_symbol(text);
        for (offset, function) in places {
            self.refer(section, offset as u64, text, Reference::Relative, starts[function] as i64)?;
        }
        Ok(())
    }
}
