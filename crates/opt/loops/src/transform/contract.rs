//! Array contraction. Once fusion has brought `t[i][j] = ..` and `.. = t[i][j]` into one loop over `i`,
//! a row of `t` is dead before the next is written, so one row is all that `t` needs.
//!
//! Invariant: a dimension goes only if all accesses in one run of their innermost common block agree on
//! its subscript, and no run reads what an earlier one wrote.

use xopt_affine::{If, Load, Store, ValueMap, simplify};
use xopt_ir::Mixed;

use super::edit::{canonical, simplify_maps};
use super::prelude::*;
use super::temporary::{FastMemory, Temporary};
use crate::{DependenceKind, address};

/// Accesses are compared in pairs, so a buffer with more is left alone.
const MAX_ACCESSES: usize = 128;

/// Gives size 1 to each dimension of a temporary of which only one index is live at a time.
pub(super) fn contract(ir: &mut Ir, buffer: Value, fast: FastMemory) -> Attempt {
    let temporary = Temporary::of(ir, buffer).ok_or("it is not only loaded from and stored to")?;
    let accesses = Vec::from_iter(temporary.accesses());
    require!((1..=MAX_ACCESSES).contains(&accesses.len()), "it has no accesses, or too many");
    let (body, top) = common_loops(ir, temporary.allocation, &accesses)?;

    let mut inputs = MapInputs::new(accesses[0]);
    let subscripts = Vec::from_iter(accesses.iter().map(|&op| {
        let given = subscripts_of(ir, op);
        let composed = canonical(ir, op, &given).unwrap_or(given);
        Vec::from_iter(inputs.import(ir, &composed).into_iter().map(simplify))
    }));
    let is_fixed =
        |value: Value| value == body.induction_var(ir) || !ir.is_defined_inside(value, body);
    let old = ir.ty(buffer);
    let goes = Vec::from_iter((0..old.dims().len()).map(|dim| {
        let first = subscripts[0][dim];
        old.dims()[dim] != 1
            && subscripts.iter().all(|it| it[dim] == first)
            && inputs.map(&[first]).operands.into_iter().all(is_fixed)
    }));
    require!(goes.contains(&true), "all of it is live at once");

    let is_covered = |load: usize| {
        (temporary.loads.len()..accesses.len()).any(|store| {
            let region = ir.parent_region(accesses[store]).expect("it is in a loop");
            subscripts[store] == subscripts[load]
                && ir
                    .parent_block(accesses[store])
                    .is_some_and(|it| ir.only_block(region) == Some(it))
                && ir.encloses(body, accesses[store])
                && ir
                    .ancestor_in(region, accesses[load])
                    .is_some_and(|it| ir.is_before(accesses[store], it))
        })
    };
    if !(0..temporary.loads.len()).all(is_covered) {
        check_nothing_is_carried(ir, buffer, top, body)?;
    }

    for op in accesses {
        let ValueMap { map, .. } = subscripts_of(ir, op);
        let kept =
            map.results().iter().zip(&goes).map(|(&it, &goes)| if goes { 0.into() } else { it });
        let map = map.with_results(kept);
        if let Some(load) = ir.cast::<Load>(op) {
            load.set_map(ir, map);
        } else {
            Store::from_op_unchecked(op).set_map(ir, map);
        }
        simplify_maps(ir, op);
    }
    let given = ir.operand_slice(temporary.allocation, ir.operand_group(temporary.allocation, 0));
    let mut sizes = Mixed::join(old.dims(), &given);
    for dim in (0..goes.len()).filter(|&dim| goes[dim]) {
        sizes[dim] = Mixed::Constant(1);
    }
    let (shape, dynamic) = Mixed::split(&sizes);
    ir.set_operand_group(temporary.allocation, 0, &dynamic);
    ir.set_type(buffer, fast.buffer_type(old, &shape));
    Ok(())
}

fn subscripts_of(ir: &Ir, access: Op) -> ValueMap {
    address(ir, access).expect("it is a load or a store").1
}

/// The innermost loop around all accesses, and the op around that which is beside the allocation.
fn common_loops(ir: &Ir, allocation: Op, accesses: &[Op]) -> Attempt<(For, Op)> {
    let holds_all = |&op: &Op| ir.is::<For>(op) && accesses.iter().all(|&it| ir.encloses(op, it));
    let body = ir.ancestors(accesses[0]).find(holds_all).ok_or("no loop holds all its accesses")?;
    let mut top = body;
    while ir.parent_block(top) != ir.parent_block(allocation) {
        let parent = ir.parent_op(top).filter(|&op| ir.is::<For>(op) || ir.is::<If>(op));
        top = parent.ok_or("more than affine ops lie between it and its accesses")?;
    }
    Ok((For::from_op_unchecked(body), top))
}

/// Declines if an iteration of `body`, or of a loop around it in `top`, may read what an earlier one wrote.
fn check_nothing_is_carried(ir: &Ir, buffer: Value, top: Op, body: For) -> Attempt {
    let nest = Nest::new(ir, top)?;
    let all = nest.references();
    let mine = Vec::from_iter((0..all.len()).filter(|&it| all[it].buffer() == Some(buffer)));
    let accesses = ir.users(buffer).filter(|&it| ir.encloses(top, it)).count();
    require!(mine.len() == accesses, "an access is in an op whose effects are unknown");
    for &source in &mine {
        let depth = all[source].loops.iter().position(|&it| it == body.into());
        let levels = ..=depth.expect("the loop holds all accesses");
        for &sink in &mine {
            let found = nest.between(ir, source, sink, &levels)?;
            if let Some(flow) = found.iter().find(|it| it.kind == DependenceKind::Flow) {
                decline!("{}", nest.describe(ir, flow));
            }
        }
    }
    Ok(())
}
