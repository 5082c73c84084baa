//! `--emit=asm`: the bytes of a function, decoded again.

use std::collections::BTreeSet;
use std::fmt::Write;

use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter};
use xopt_ir::prelude::*;

use crate::compiled::Compiled;

fn place(ir: &Ir, op: Op) -> Option<String> {
    let (file, line, _) = ir.loc(op).position()?;
    Some(format!("{}:{line}", file.to_string().escape_debug()))
}

pub(crate) fn function(ir: &Ir, function: &Compiled) -> String {
    let mut text = format!("{}:\n", function.name.to_string().escape_debug());
    if let Some(op) = function.uncovered {
        let place = place(ir, op).map(|it| format!(" at {it}")).unwrap_or_default();
        _ = writeln!(text, "        ; compiled by Cranelift, because of '{}'{place}", ir.name(op));
    }
    let instructions = Vec::from_iter(Decoder::new(
        64,
        &function.bytes[..function.instruction_bytes],
        DecoderOptions::NONE,
    ));
    let targets = BTreeSet::from_iter(
        instructions.iter().filter(|it| !it.is_call_near()).map(|it| it.near_branch_target()),
    );
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_space_after_operand_separator(true);
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_branch_leading_zeros(false);
    options.set_show_branch_size(false);
    let mut relocations = function.relocations.iter().peekable();
    let mut last_place = None;
    for instruction in &instructions {
        let start = instruction.ip();
        if start > 0 && targets.contains(&start) {
            _ = writeln!(text, "0x{start:X}:");
        }
        let mut line = String::new();
        formatter.format(instruction, &mut line);
        let mut remarks = Vec::new();
        while let Some(relocation) = relocations.next_if(|it| it.offset < instruction.next_ip()) {
            let name = xopt_native::system_name(relocation.symbol).unwrap_or(relocation.symbol);
            remarks.push(name.to_string().escape_debug().to_string());
        }
        let place = function.op_at(start as usize).and_then(|op| place(ir, op));
        if place != last_place {
            remarks.extend(place.clone());
            last_place = place;
        }
        _ = if remarks.is_empty() {
            writeln!(text, "        {line}")
        } else {
            writeln!(text, "        {line:<48} ; {}", remarks.join(", "))
        };
    }
    text + "\n"
}
