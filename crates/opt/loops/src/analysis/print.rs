//! `--affine-print-dependences`

use xopt_affine::{For, Parallel};
use xopt_ir::prelude::*;
use xopt_ir::{Function, Severity};
use xopt_pass::prelude::*;

use super::describe::{interval, reference};
use super::{Direction, Nest, footprint, trip_count_range};
use crate::declined::Result as Answer;

/// Reports each dependence in each affine loop nest, as a remark at its source.
#[pass(name = "affine-print-dependences", on = dyn Function)]
fn print_dependences(
    function: Op,
    ir: &mut Ir,
    _: &mut PassCx,
    /// Also report each access and dependence as a relation, in isl's notation.
    relations: bool,
    /// Also report each loop's trip count and footprint.
    sizes: bool,
) -> Result {
    let mut notes = Vec::new();
    let mut walk = ir.walk(function).skip_isolated();
    while let Some(op) = walk.next() {
        if ir.is::<For>(op) || ir.is::<Parallel>(op) {
            walk.skip_contents();
            if let Err(reason) = note_nest(ir, op, relations, &mut notes) {
                notes.push((op, format!("dependences unknown: {reason}")));
            } else if sizes {
                notes.extend(
                    ir.walk(op)
                        .skip_isolated()
                        .of_kind()
                        .map(|it: For| (it.into(), size_of(ir, it))),
                );
            }
        }
    }
    for (op, text) in notes {
        ir.emit(Diagnostic::new(Severity::Remark, ir.loc(op), text));
    }
    Ok(())
}

fn note_nest(ir: &Ir, root: Op, relations: bool, notes: &mut Vec<(Op, String)>) -> Answer {
    let nest = Nest::new(ir, root)?;
    for access in nest.references().iter().filter(|_| relations) {
        notes.extend(
            access.cells.iter().map(|cells| {
                (access.op, format!("{} touches {cells}", reference(ir, access, None)))
            }),
        );
    }
    nest.for_each_dependence(ir, .., |dependence| {
        let directions = Vec::from_iter(
            nest.distances(&dependence)?.iter().map(|it| Direction::of(it).to_string()),
        );
        let kind = format!("{:?}", dependence.kind).to_lowercase();
        let carrier = if dependence.level < directions.len() {
            format!("at depth {}", dependence.level + 1)
        } else {
            "within one turn".into()
        };
        let mut text = format!(
            "{kind} dependence {carrier}, direction ({}): {}",
            directions.join(", "),
            nest.describe(ir, &dependence)
        );
        if relations {
            text += &format!(": {}", dependence.pairs);
        }
        notes.push((nest.references()[dependence.source].op, text));
        Ok(())
    })
}

fn size_of(ir: &Ir, of: For) -> String {
    let bytes = footprint(ir, of).map_or("unknown".into(), |bytes| format!("{bytes} bytes"));
    format!("trip count {}, footprint {bytes}", interval(&trip_count_range(ir, of)))
}
