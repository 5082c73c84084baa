//! What a module says about itself: its target, its layout, its flags.

use xopt_ir::prelude::*;
use xopt_llvm_dialect::attrs::DependentLibraries;
use xopt_llvm_dialect::dlti::{Entry, FunctionPointerAlignment, Spec};
use xopt_llvm_dialect::{LinkerOptions, ModuleFlags, PointerType};

use crate::lines;
use crate::text::Text;

/// The part of LLVM's layout string for an entry, such as `i64:64`.
fn layout_part(entry: Entry) -> Option<String> {
    let joined = |numbers: Vec<u64>| Vec::from_iter(numbers.iter().map(u64::to_string)).join(":");
    let value = entry.value();
    if let Some(ty) = Type::from_attr(entry.key()) {
        let head = match PointerType::of(ty) {
            Some(pointer) => format!("p{}", pointer.address_space()),
            None => format!("{}{}", if ty.is_float() { "f" } else { "i" }, ty.width()?),
        };
        return Some(format!("{head}:{}", joined(entry.numbers()?)));
    }
    let numbered =
        |letter: char| value.as_i64().filter(|&it| it != 0).map(|it| format!("{letter}{it}"));
    match entry.key().as_string()?.as_bytes().strip_prefix(b"dlti.")? {
        b"endianness" => Some(if value == Attr::string("big") { "E" } else { "e" }.into()),
        b"mangling_mode" => Some(format!("m:{}", value.as_string()?)),
        b"program_memory_space" => numbered('P'),
        b"global_memory_space" => numbered('G'),
        b"alloca_memory_space" => numbered('A'),
        b"stack_alignment" => numbered('S'),
        b"legal_int_widths" => Some(format!(
            "n{}",
            joined(I32Array::from_attr(value)?.iter().map(|&it| it as u64).collect())
        )),
        b"function_pointer_alignment" => {
            let pointers = FunctionPointerAlignment::of(value).filter(|it| it.alignment() > 0)?;
            Some(format!(
                "F{}{}",
                if pointers.function_dependent() { "n" } else { "i" },
                pointers.alignment()
            ))
        }
        _ => None,
    }
}

pub(crate) fn write_header(ir: &Ir, text: &mut Text) {
    let attr = |name| ir.attr(ir.root(), name);
    let from_spec = || {
        let entries = Spec::of(attr("dlti.dl_spec")?)?.entries();
        Some(Ident::new(Vec::from_iter(entries.into_iter().filter_map(layout_part)).join("-")))
    };
    let layout = attr("llvm.data_layout").and_then(Attr::as_string).or_else(from_spec);
    let triple = attr("llvm.target_triple").and_then(Attr::as_string);
    for (key, value) in [("datalayout", layout), ("triple", triple)] {
        if let Some(value) = value.filter(|it| !it.as_bytes().is_empty()) {
            text.text("target ").text(key).text(" = ").string(value).text("\n");
        }
    }
    for line in attr("llvm.module_asm").and_then(Vec::<Ident>::from_attr).unwrap_or_default() {
        text.text("module asm ").string(line).text("\n");
    }
}

fn write_strings(
    text: &mut Text,
    name: &str,
    nodes: impl IntoIterator<Item = Vec<Ident>>,
    next: &mut usize,
) {
    for strings in nodes {
        write_entry(text, name, next)
            .separated(strings, |text, it| _ = text.text("!").string(it))
            .text("}\n");
    }
}

/// Adds a node to named metadata, and opens its definition. Such nodes are numbered downwards.
fn write_entry<'a>(text: &'a mut Text, name: &str, next: &mut usize) -> &'a mut Text {
    *next -= 1;
    text.text("!").text(name).text(" = !{!").number(*next).text("}\n!").number(*next).text(" = !{")
}

pub(crate) fn write_named_metadata(ir: &Ir, ops: &[Op], line_tables: bool, text: &mut Text) {
    let next = &mut (i32::MAX as usize);
    let flags = ops.iter().filter_map(|&op| ir.cast::<ModuleFlags>(op)).flat_map(|it| it.flags(ir));
    // Only line tables are written of debug information, and nothing of profiles.
    for flag in flags.filter(|it| {
        it.key() != "Debug Info Version" && it.key() != "debug-info-assignment-tracking"
    }) {
        let value = match (flag.value().as_i64(), flag.value().as_string()) {
            (Some(number), _) => format!("i32 {}", number as i32),
            (_, Some(string)) => format!("!{}", crate::syntax::string(string.as_bytes())),
            _ => continue,
        };
        write_entry(text, "llvm.module.flags", next).text("i32 ").number(flag.behavior().value());
        text.text(", !").string(flag.key()).text(", ").text(&value).text("}\n");
    }
    if line_tables {
        write_entry(text, "llvm.module.flags", next)
            .text("i32 2, !\"Debug Info Version\", i32 3}\n");
        lines::write_unit(ops.iter().map(|&op| ir.loc(op)), text);
    }
    for name in ["llvm.ident", "llvm.commandline"] {
        write_strings(
            text,
            name,
            ir.attr(ir.root(), name).and_then(Attr::as_string).map(|it| vec![it]),
            next,
        );
    }
    let options =
        ops.iter().filter_map(|&op| ir.cast::<LinkerOptions>(op)).map(|it| it.options(ir));
    write_strings(text, "llvm.linker.options", options, next);
    let libraries = ir.attr(ir.root(), "llvm.dependent_libraries").and_then(DependentLibraries::of);
    write_strings(
        text,
        "llvm.dependent-libraries",
        libraries.into_iter().flat_map(|it| it.libs()).map(|it| vec![it]),
        next,
    );
}
