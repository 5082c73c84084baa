//! Writes a module of the `llvm` dialect as LLVM IR, op for op.
//!
//! Each symbol is written on its own, in parallel, into a [`Text`]. That notes the named structs and the
//! metadata that it needs, which are numbered and defined as the parts are joined.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use xopt_ir::prelude::*;
use xopt_ir::{Module, Workers};
use xopt_llvm_dialect::{Func, StructType};

use crate::constants::Tags;
use crate::metadata::Metadata;
use crate::text::Text;
use crate::{function, symbols, target};

/// Writes a module, which must verify and hold only the `llvm` dialect, as LLVM IR. With `line_tables`,
/// each instruction has the line and the column of its op.
pub fn translate(ir: &Ir, line_tables: bool) -> Result<String> {
    let module = ir.cast::<Module>(ir.root()).ok_or_else(|| ir.error(ir.root(), "is no module"))?;
    let ops = Vec::from_iter(ir.ops(module.body(ir)));
    let tags = Tags::default();
    let write = |(index, &op): (usize, &Op)| {
        let mut text = Text::default();
        match ir.cast::<Func>(op) {
            Some(func) => {
                function::write(ir, func, &tags, line_tables.then_some(index + 1), &mut text)?
            }
            None => symbols::write(ir, op, &tags, &mut text)?,
        }
        text.check(ir, op).map(|()| text)
    };
    Workers::enter(|| {
        let parts: Vec<Result<Text>> = ops.par_iter().enumerate().map(write).collect();
        let parts = parts.into_iter().collect::<Result<Vec<_>>>()?;
        let mut head = Text::default();
        target::write_header(ir, &mut head);
        define_structs(parts.iter().flat_map(|part| &part.structs).copied().collect(), &mut head);
        symbols::write_function_lists(ir, &ops, &mut head);
        target::write_named_metadata(ir, &ops, line_tables, &mut head);
        head.check(ir, ir.root())?;

        // The first numbers are those of the compile unit and of each function's subprogram.
        let mut metadata = Metadata::new(ops.len() + 1);
        let mut all = head.out;
        all.reserve(parts.iter().map(|part| part.out.len() + 8 * part.nodes.len()).sum());
        for part in &parts {
            metadata.fill(part, &mut all);
        }
        Ok(all + &metadata.into_text())
    })
}

fn define_structs(mut pending: Vec<StructType>, text: &mut Text) {
    let mut defined = FxHashMap::default();
    pending.reverse();
    while let Some(ty) = pending.pop() {
        match defined.insert(ty.stored_name(), ty) {
            None => text.struct_definition(ty),
            Some(other) if other != ty => {
                text.fail(format_args!("two types have the name of '{}'", Type::from(ty)))
            }
            Some(_) => {}
        }
        pending.append(&mut text.structs);
    }
}
