//! How MLIR's bytecode stores debug information and loop annotations.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use xopt_ir::define::NativeField::{
    self, Attr as Required, Attrs, Bool, OptionalAttr as Optional, String as Text,
};
use xopt_ir::define::{NativeAttribute, NativeEncoding, Numbering};
use xopt_ir::prelude::*;

use crate::properties::U64;
use crate::{EmissionKind, NameTableKind};

xopt_ir::register!(NativeEncoding { dialect: "llvm", attributes: ATTRIBUTES });

const fn stored(
    name: &'static str,
    fields: &'static [(&'static str, NativeField)],
) -> NativeAttribute {
    NativeAttribute { name, fields, finish: None }
}

#[rustfmt::skip]
const ATTRIBUTES: &[NativeAttribute] = &[
    stored("llvm.di_basic_type", &[
        ("tag", TAG), ("name", Text), ("sizeInBits", LONG), ("encoding", ENCODING),
    ]),
    stored("llvm.di_compile_unit", &[
        ("id", Required), ("sourceLanguage", LANGUAGE), ("file", Required), ("producer", Optional),
        ("isOptimized", Bool), ("emissionKind", EMISSION), ("nameTableKind", NAME_TABLE),
    ]),
    stored("llvm.di_composite_type", &[
        ("recId", Optional), ("isRecSelf", Bool), ("tag", TAG), ("name", Optional), ("file", Optional),
        ("line", WORD), ("scope", Optional), ("baseType", Optional), ("flags", WORD), ("sizeInBits", LONG),
        ("alignInBits", LONG), ("dataLocation", Optional), ("rank", Optional), ("allocated", Optional),
        ("associated", Optional), ("elements", Attrs),
    ]),
    stored("llvm.di_derived_type", &[
        ("tag", TAG), ("name", Optional), ("baseType", Optional), ("sizeInBits", LONG), ("alignInBits", WORD),
        ("offsetInBits", LONG), ("dwarfAddressSpace", OPTIONAL_WORD), ("extraData", Optional),
    ]),
    NativeAttribute { finish: Some(name_encoding), ..stored("llvm.di_expression_elem", &[
        ("opcode", OPERATION), ("arguments", ARGUMENTS),
    ]) },
    stored("llvm.di_expression", &[
        ("operations", Attrs),
    ]),
    stored("llvm.di_file", &[
        ("name", Text), ("directory", Text),
    ]),
    stored("llvm.di_global_variable", &[
        ("scope", Optional), ("name", Optional), ("linkageName", Optional), ("file", Required), ("line", WORD),
        ("type", Required), ("isLocalToUnit", Bool), ("isDefined", Bool), ("alignInBits", WORD),
    ]),
    stored("llvm.di_global_variable_expression", &[
        ("var", Required), ("expr", Optional),
    ]),
    stored("llvm.di_imported_entity", &[
        ("tag", TAG), ("scope", Required), ("entity", Required), ("file", Optional), ("line", WORD),
        ("name", Optional), ("elements", Attrs),
    ]),
    stored("llvm.di_label", &[
        ("scope", Required), ("name", Optional), ("file", Optional), ("line", WORD),
    ]),
    stored("llvm.di_lexical_block", &[
        ("scope", Required), ("file", Optional), ("line", WORD), ("column", WORD),
    ]),
    stored("llvm.di_lexical_block_file", &[
        ("scope", Required), ("file", Optional), ("discriminator", WORD),
    ]),
    stored("llvm.di_local_variable", &[
        ("scope", Required), ("name", Optional), ("file", Optional), ("line", WORD), ("arg", WORD),
        ("alignInBits", WORD), ("type", Optional), ("flags", WORD),
    ]),
    stored("llvm.di_namespace", &[
        ("name", Optional), ("scope", Optional), ("exportSymbols", Bool),
    ]),
    stored("llvm.di_subprogram", &[
        ("recId", Optional), ("isRecSelf", Bool), ("id", Optional), ("compileUnit", Optional), ("scope", Optional),
        ("name", Optional), ("linkageName", Optional), ("file", Optional), ("line", WORD), ("scopeLine", WORD),
        ("subprogramFlags", WORD), ("type", Optional), ("retainedNodes", Attrs), ("annotations", Attrs),
    ]),
    stored("llvm.di_subrange", &[
        ("count", Optional), ("lowerBound", Optional), ("upperBound", Optional), ("stride", Optional),
    ]),
    stored("llvm.di_subroutine_type", &[
        ("callingConvention", CONVENTION), ("types", Attrs),
    ]),
    stored("llvm.loop_annotation", &[
        ("disableNonforced", Optional), ("vectorize", Optional), ("interleave", Optional), ("unroll", Optional),
        ("unrollAndJam", Optional), ("licm", Optional), ("distribute", Optional), ("pipeline", Optional),
        ("peeled", Optional), ("unswitch", Optional), ("mustProgress", Optional), ("isVectorized", Optional),
        ("startLoc", Optional), ("endLoc", Optional), ("parallelAccesses", Attrs),
    ]),
];

const WORDS: Numbering = Numbering {
    attr: |number| u32::try_from(number).ok().map(u32::to_attr),
    number: |attr| u32::from_attr(attr).map(u64::from),
};
const WORD: NativeField = NativeField::Number(WORDS);
const OPTIONAL_WORD: NativeField = NativeField::OptionalNumber(WORDS);
const LONG: NativeField = NativeField::Number(Numbering { attr: long, number: U64::from_attr });
const EMISSION: NativeField = case::<EmissionKind>();
const NAME_TABLE: NativeField = case::<NameTableKind>();
const TAG: NativeField = dwarf::<0>();
const ENCODING: NativeField = dwarf::<1>();
const LANGUAGE: NativeField = dwarf::<2>();
const CONVENTION: NativeField = dwarf::<3>();
const OPERATION: NativeField = dwarf::<4>();
const ARGUMENTS: NativeField = NativeField::Numbers(Numbering {
    attr: long,
    number: |attr| U64::from_attr(attr).or_else(|| dwarf_number::<1>(attr)),
});

fn long(number: u64) -> Option<Attr> {
    Some(U64::to_attr(number))
}

/// An enum that is held as an integer of 64 bits.
const fn case<T: Property>() -> NativeField {
    NativeField::Number(Numbering {
        attr: |number| long(number).filter(|&it| T::from_attr(it).is_some()),
        number: U64::from_attr,
    })
}

/// A [constant of DWARF](crate::properties::Dwarf). 0 stands for none.
const fn dwarf<const KIND: usize>() -> NativeField {
    NativeField::Number(Numbering {
        attr: |number| {
            if number == 0 {
                Some(Attr::ABSENT)
            } else {
                dwarf_name(KIND, number).map(Attr::string)
            }
        },
        number: dwarf_number::<KIND>,
    })
}

/// LLVM's own operations, which never reach an object file.
const FIRST_LLVM_OPERATION: u64 = 0x1000;
const LLVM_OPERATIONS: [&str; 8] = [
    "DW_OP_LLVM_fragment",
    "DW_OP_LLVM_convert",
    "DW_OP_LLVM_tag_offset",
    "DW_OP_LLVM_entry_value",
    "DW_OP_LLVM_implicit_pointer",
    "DW_OP_LLVM_arg",
    "DW_OP_LLVM_extract_bits_sext",
    "DW_OP_LLVM_extract_bits_zext",
];

fn dwarf_name(kind: usize, number: u64) -> Option<&'static str> {
    let byte = u8::try_from(number);
    match kind {
        0 => gimli::DwTag(number.try_into().ok()?).static_string(),
        1 => gimli::DwAte(byte.ok()?).static_string(),
        2 => gimli::DwLang(number.try_into().ok()?).static_string(),
        3 => gimli::DwCc(byte.ok()?).static_string(),
        _ if number >= FIRST_LLVM_OPERATION => {
            LLVM_OPERATIONS.get(usize::try_from(number - FIRST_LLVM_OPERATION).ok()?).copied()
        }
        _ => gimli::DwOp(byte.ok()?).static_string(),
    }
}

fn dwarf_number<const KIND: usize>(name: Attr) -> Option<u64> {
    static NUMBERS: LazyLock<FxHashMap<&[u8], (usize, u64)>> = LazyLock::new(|| {
        let all =
            (0..5).flat_map(|kind| (1..=u64::from(u16::MAX)).map(move |number| (kind, number)));
        all.filter_map(|it| Some((dwarf_name(it.0, it.1)?.as_bytes(), it))).collect()
    });
    let Some(name) = name.present() else { return Some(0) };
    let &(kind, number) = NUMBERS.get(name.as_string()?.as_bytes())?;
    (kind == KIND).then_some(number)
}

/// The second argument of a conversion is an encoding.
fn name_encoding(params: &mut [Attr]) {
    if params[0] == Attr::string("DW_OP_LLVM_convert")
        && let Some(&[width, encoding]) = params[1].as_array()
        && let Some(name) = U64::from_attr(encoding).and_then(|it| dwarf_name(1, it))
    {
        params[1] = Attr::array(&[width, Attr::string(name)]);
    }
}
