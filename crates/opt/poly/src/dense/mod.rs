//! Nests whose iterations make a box, and whose results are independent: products, convolutions, filters, sums along
//! rows, transpositions and elementwise work, in any layout.
//!
//! Any order of their parallel loops is legal, so they need no polyhedra, and every register tile can be priced. Each
//! sum keeps its order.

mod cost;
mod nest;
mod panels;
mod recognize;
mod scan;
mod tile;

use xopt_affine::{self as affine, For};
use xopt_arith::{Builder, IntPredicate};
use xopt_ir::Mixed;
use xopt_ir::prelude::*;
use xopt_loops::{Attempt, Declined, require};
use xopt_pass::PassCx;
use xopt_scf as scf;

use crate::checks::{RuntimeCheck, can_check_alias, may_alias};
use crate::index::Variables;
use crate::target::TargetMachine;
use cost::{MAX_PANEL_ROWS, Planner, Tiling};
use recognize::Recognized;

/// Longer loops than this, if their size is not known, stay as they are. No count of tiles can then overflow.
const MAX_SIZE: i64 = 1 << 40;
const MAX_ALIAS_CHECKS: usize = 64;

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
    let (before, loc) = (ir.prev_op(root), ir.loc(root));
    ir.focus(root);
    let Ok(remark) = replace(ir, root, target, rival) else {
        while let Some(built) = ir.prev_op(root).filter(|&op| Some(op) != before) {
            ir.erase_op(built);
        }
        return false;
    };
    cx.count("optimized", 1);
    cx.remark(ir, loc, remark);
    true
}

fn replace(ir: &mut Ir, root: For, target: &TargetMachine, rival: Rival) -> Attempt<String> {
    let Recognized { nest, buffers } = recognize::recognize(ir, root)?;
    require!(
        rival != Rival::Fusion || nest.outer.len() > 1 && !nest.inner.is_empty(),
        "it may gain more with its neighbours"
    );
    let sizes = nest.sizes.clone();
    let nest = nest.flattened(None);
    let planner = Planner { ir, target };
    let tiling = planner.best(&nest).ok_or("no axis suits vectors")?;
    let plain = planner.scalar_cycles(&nest);
    require!(tiling.cycles < plain, "nothing would be gained");

    let is_large = |rows: &Vec<usize>| {
        cost::points(&nest, rows) * (tiling.vectors * target.vector_bytes) as f64
            > target.l2_bytes as f64 / 8.0
    };
    let is_read_once = tiling.down.is_none()
        && tiling.layout.rows_of_panels(&nest, tiling.across).iter().any(is_large);
    require!(rival == Rival::None || !is_read_once, "its rows are better transposed in registers");

    let mut conditions = Values::new();
    let b = Builder::new(ir);
    let is_within = |size: Value, limit: i64| b.cmp(IntPredicate::Ult, b.sub(size, 1), limit);
    let open = |size: Mixed| if let Mixed::Value(size) = size { Some(size) } else { None };
    conditions.extend(sizes.into_iter().filter_map(open).map(|size| is_within(size, MAX_SIZE)));
    for rows in tiling.layout.rows_of_panels(&nest, tiling.across) {
        let mut count = Mixed::Constant(1);
        for axis in rows {
            count = b.product(count, nest.sizes[axis]);
            conditions.extend(open(count).map(|count| is_within(count, MAX_PANEL_ROWS)));
        }
    }
    conditions.extend(alias_checks(ir, root, &buffers)?);
    // Those after the first that fails may be poison, so a plain `and` would not do.
    match conditions.into_iter().reduce(|all, next| Builder::new(ir).select(all, next, 0)) {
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
    Ok(describe(&tiling, plain, scan::threaded_axis(&nest, &tiling, target).is_some()))
}

fn alias_checks(ir: &mut Ir, root: For, buffers: &[(Value, bool)]) -> Attempt<Values> {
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

fn describe(tiling: &Tiling, plain: f64, is_threaded: bool) -> String {
    let features = [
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
