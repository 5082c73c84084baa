//! Nests whose iterations make a box, and whose results are independent: products, convolutions, filters, sums along
//! rows, transpositions and elementwise work, in any layout.
//!
//! Any order of their parallel loops is legal, so they need no polyhedra, and every register tile can be priced. Each
//! sum keeps its order, unless that cannot show or the IR lets it change.

mod cost;
mod flat;
mod nest;
mod pairs;
mod panels;
mod prefetch;
mod recognize;
mod scan;
mod sums;
mod tile;

use xopt_affine::{self as affine, For};
use xopt_arith::{Builder, IntPredicate};
use xopt_ir::Mixed;
use xopt_ir::prelude::*;
use xopt_loops::{Attempt, Declined, require};
use xopt_pass::PassCx;
use xopt_scf as scf;

use crate::checks::{MAX_ALIAS_CHECKS, RuntimeCheck, all_of, can_check_alias, may_alias};
use crate::index::Variables;
use crate::target::TargetMachine;
use cost::{MAX_PANEL_ROWS, Planner, Tiling};
use nest::{DenseNest, Formula, Node};
use recognize::Recognized;

/// What becomes of a nest that is not taken.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Rival {
    None,
    /// It goes to the polyhedral scheduler.
    Scheduler,
    /// That may also fuse it with a neighbour.
    Fusion,
}

/// Takes the outermost nests of a function. One that reuses little and has a neighbour is left for fusion.
pub(crate) fn optimize_all(ir: &mut Ir, function: Op, target: &TargetMachine, cx: &mut PassCx) {
    let blocks = ir.regions(function).iter().flat_map(|&region| ir.blocks(region));
    let roots = blocks.flat_map(|block| ir.ops(block)).filter_map(|op| ir.cast::<For>(op));
    let has_neighbour =
        |root: For| ir.prev_op(root).into_iter().chain(ir.next_op(root)).any(|op| ir.is::<For>(op));
    for (root, rival) in Vec::from_iter(
        roots
            .map(|root| (root, if has_neighbour(root) { Rival::Fusion } else { Rival::Scheduler })),
    ) {
        optimize(ir, root, target, rival, cx);
    }
}

/// Returns whether it has replaced the loop. If not, the IR is as it was.
pub(crate) fn optimize(
    ir: &mut Ir,
    root: For,
    target: &TargetMachine,
    rival: Rival,
    cx: &mut PassCx,
) -> bool {
    let loc = ir.loc(root);
    ir.focus(root);
    let Ok(remark) = or_undo(ir, |ir| replace(ir, root, target, rival, &may_alias)) else {
        return false;
    };
    cx.count("optimized", 1);
    cx.remark(ir, loc, remark);
    true
}

/// Erases what some work has built at the cursor, if that declines.
pub(crate) fn or_undo<T>(ir: &mut Ir, work: impl FnOnce(&mut Ir) -> Attempt<T>) -> Attempt<T> {
    let marks = [(); 2].map(|()| xopt_arith::Constant::build(ir, i64::to_attr(0)));
    let outcome = ir.at(Point::before(marks[1]), work);
    while outcome.is_err()
        && let Some(built) = ir.prev_op(marks[1]).filter(|&op| op != marks[0].into())
    {
        ir.erase_op(built);
    }
    marks.into_iter().for_each(|mark| _ = ir.erase_op(mark));
    outcome
}

/// Whether two buffers may overlap.
type MayAlias<'a> = &'a dyn Fn(&Ir, Value, Value) -> bool;

/// Builds tiles at the cursor, which is next to `root`, in its place. Returns a remark.
pub(crate) fn replace(
    ir: &mut Ir,
    root: For,
    target: &TargetMachine,
    rival: Rival,
    may_alias: MayAlias,
) -> Attempt<String> {
    let Recognized { nest, buffers, mut conditions } = recognize::recognize(ir, root)?;
    require!(
        rival != Rival::Fusion || nest.outer.len() > 1 && !nest.inner.is_empty(),
        "it may gain more with its neighbours"
    );
    let nest = nest.flattened(None);
    let planner = Planner { ir, target };
    let plain = planner.scalar_cycles(&nest);
    let forms = pairs::paired(ir, &nest).into_iter().chain([nest]);
    let plans = forms.filter_map(|nest| Some((planner.best(&nest)?, nest)));
    let (tiling, nest) =
        plans.min_by(|a, b| a.0.cycles.total_cmp(&b.0.cycles)).ok_or("no axis suits vectors")?;
    require!(tiling.cycles < plain, "nothing would be gained");

    let is_large = |rows: &Vec<usize>| {
        cost::points(&nest, rows) * (tiling.vectors * target.vector_bytes) as f64
            > target.l2_bytes as f64 / 8.0
    };
    let is_read_once = tiling.down.is_none()
        && tiling.layout.rows_of_panels(&nest, tiling.across).iter().any(is_large);
    require!(rival == Rival::None || !is_read_once, "its rows are better transposed in registers");

    require!(
        rival == Rival::None || !planner.walks_down_columns(&nest, &tiling),
        "its rows are better read in order"
    );

    let b = Builder::new(ir);
    for rows in tiling.layout.rows_of_panels(&nest, tiling.across) {
        let mut count = Mixed::Constant(1);
        for axis in rows {
            count = b.product(count, nest.sizes[axis]);
            if let Mixed::Value(count) = count {
                conditions.push(b.cmp(IntPredicate::Ule, count, MAX_PANEL_ROWS));
            }
        }
    }
    conditions.extend(alias_checks(ir, root, &buffers, may_alias)?);
    match all_of(ir, conditions) {
        Some(all) => {
            let choice = scf::If::build(ir, all, &[], |_| Values::new());
            ir.at(Point::Start(choice.then_block(ir)), |ir| {
                scan::build(ir, &nest, &tiling, target)
            })?;
            choice.otherwise(ir, |ir| {
                ir.move_op(root, ir.cursor());
                Values::new()
            });
            // As plain loops, the original is not optimized again.
            affine::lowering()
                .within(choice)
                .full(ir)
                .map_err(|fault| Declined::new(&fault.messages()[0].text))
                .expect("any affine loop can be lowered");
        }
        None => {
            scan::build(ir, &nest, &tiling, target)?;
            ir.erase_op(root);
        }
    }
    Ok(describe(&nest, &tiling, plain, scan::threaded_axis(&nest, &tiling, target).is_some()))
}

fn alias_checks(
    ir: &mut Ir,
    root: For,
    buffers: &[(Value, bool)],
    may_alias: MayAlias,
) -> Attempt<Values> {
    let mut conditions = Values::new();
    for (index, &(a, writes_a)) in buffers.iter().enumerate() {
        for &(b, writes_b) in &buffers[..index] {
            if (writes_a || writes_b) && may_alias(ir, a, b) {
                require!(
                    can_check_alias(ir, root.into(), [a, b]),
                    "two of its buffers may overlap"
                );
                conditions.extend(RuntimeCheck::NoAlias([a, b]).build(ir, &Variables::new(&[]))?);
            }
        }
    }
    require!(
        conditions.len() <= MAX_ALIAS_CHECKS,
        "over {MAX_ALIAS_CHECKS} pairs of buffers may overlap"
    );
    Ok(conditions)
}

fn describe(nest: &DenseNest, tiling: &Tiling, plain: f64, is_threaded: bool) -> String {
    let features = [
        (nest.inner.contains(&tiling.across), ", with its sums reordered"),
        (
            matches!(nest.nodes.last(), Some((Node::Compute(Formula::Dot, _), _))),
            ", with products in pairs",
        ),
        (nest.guard.is_some(), ", with masks for a condition"),
        (!tiling.layout.packed.is_empty(), ", with packed operands"),
        (tiling.layout.is_drained, ", with transposed results"),
        (is_threaded, ", in parallel"),
    ];
    let features = String::from_iter(features.iter().filter(|it| it.0).map(|it| it.1));
    let Tiling { rows, across, cycles, .. } = tiling;
    format!(
        "in register tiles of {rows}x{}, with loop {} in the lanes{features}: about {cycles:.0} cycles, against {plain:.0}",
        tiling.width(),
        across + 1
    )
}
