//! `--affine-print-dependences`

use xopt_affine::{For, Parallel};
use xopt_ir::prelude::*;
use xopt_ir::{Function, Severity};
use xopt_pass::prelude::*;

use super::describe::{interval, reference};
use super::{Dependence, Direction, Nest, footprint, trip_count_range};
use crate::Attempt;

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
    while let Some(root) = walk.next() {
        if !ir.is::<For>(root) && !ir.is::<Parallel>(root) {
            continue;
        }
        walk.skip_contents();
        let outcome = Nest::new(ir, root).and_then(|nest| {
            for access in nest.references() {
                if relations && let Some(relation) = &access.access_relation {
                    let text = format!("{} touches {relation}", reference(ir, access, None));
                    notes.push((access.op, text));
                }
            }
            nest.for_each_dependence(ir, .., |dependence| {
                let mut text = summary(ir, &nest, &dependence)?;
                if relations {
                    text += &format!(": {}", dependence.pairs);
                }
                notes.push((nest.references()[dependence.source].op, text));
                Ok(())
            })
        });
        if let Err(reason) = outcome {
            notes.push((root, format!("dependences unknown: {reason}")));
        } else if sizes {
            let loops = ir.walk(root).skip_isolated().of_kind::<For>();
            notes.extend(loops.map(|it| (it.into(), size_of(ir, it))));
        }
    }
    for (op, text) in notes {
        ir.emit(Diagnostic::new(Severity::Remark, ir.loc(op), text));
    }
    Ok(())
}

fn summary(ir: &Ir, nest: &Nest, dependence: &Dependence) -> Attempt<String> {
    let distances = nest.distances(dependence)?;
    let directions = Vec::from_iter(distances.iter().map(|it| Direction::of(it).to_string()));
    let kind = format!("{:?}", dependence.kind).to_lowercase();
    let carrier = if dependence.level < dependence.common_loops {
        format!("at depth {}", dependence.level + 1)
    } else {
        "within one iteration".into()
    };
    let words = nest.describe(ir, dependence);
    Ok(format!("{kind} dependence {carrier}, direction ({}): {words}", directions.join(", ")))
}

fn size_of(ir: &Ir, of: For) -> String {
    let bytes = footprint(ir, of).map_or("unknown".into(), |bytes| format!("{bytes} bytes"));
    format!("trip count {}, footprint {bytes}", interval(&trip_count_range(ir, of)))
}
