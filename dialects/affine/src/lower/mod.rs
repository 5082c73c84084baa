//! `--lower-affine`.

mod index;

use xopt_ir::prelude::*;
use xopt_pass::prelude::*;
use {xopt_memref as memref, xopt_scf as scf, xopt_vector as vector};

use crate::dma::Transfer;
use crate::{
    Apply, DelinearizeIndex, DmaStart, DmaWait, For, If, LinearizeIndex, Load, Max, Min, Parallel,
    Prefetch, Store, VectorLoad, VectorStore, Yield,
};

/// Replaces affine ops by those of arith, memref, scf and vector.
#[pass(name = "lower-affine", title = "LowerAffinePass", per_scope)]
fn lower_affine(root: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    let is_due = |&op: &Op| ir.name(op).as_str().starts_with("affine.") && !ir.is::<Yield>(op);
    let ops: Vec<Op> = ir.walk(root).skip_isolated().filter(is_due).collect();
    ops.into_iter().try_for_each(|op| {
        ir.focus(op);
        let new = lower(ir, op)?;
        // In a graph region, an op may stand for nothing but its own result.
        ensure!(
            ir,
            op,
            new.iter().all(|&it| ir.defining_op(it) != Some(op)),
            "depends on its own result"
        );
        ir.replace_op(op, new);
        Ok(())
    })
}

/// Builds what an op becomes, and gives the values for its results.
fn lower(ir: &mut Ir, op: Op) -> Result<Values> {
    Ok(if let Some(op) = ir.cast::<Load>(op) {
        let indices = op.value_map(ir).expand(ir);
        memref::Load::build(ir, op.memref(ir), &indices).into_values(ir)
    } else if let Some(op) = ir.cast::<Store>(op) {
        let indices = op.value_map(ir).expand(ir);
        memref::Store::build(ir, op.value(ir), op.memref(ir), &indices).into_values(ir)
    } else if let Some(op) = ir.cast::<For>(op) {
        lower_for(ir, op).into_values(ir)
    } else if let Some(op) = ir.cast::<Apply>(op) {
        op.value_map(ir).expand(ir)
    } else if let Some(op) = ir.cast::<Min>(op) {
        smallvec![op.value_map(ir).expand_min(ir)]
    } else if let Some(op) = ir.cast::<Max>(op) {
        smallvec![op.value_map(ir).expand_max(ir)]
    } else if let Some(op) = ir.cast::<If>(op) {
        lower_if(ir, op).into_values(ir)
    } else if let Some(op) = ir.cast::<Parallel>(op) {
        lower_parallel(ir, op)?
    } else if let Some(op) = ir.cast::<VectorLoad>(op) {
        let indices = op.value_map(ir).expand(ir);
        vector::Load::build(ir, op.memref(ir), &indices, ir.ty(op.result(ir))).into_values(ir)
    } else if let Some(op) = ir.cast::<VectorStore>(op) {
        let indices = op.value_map(ir).expand(ir);
        vector::Store::build(ir, op.value(ir), op.memref(ir), &indices).into_values(ir)
    } else if let Some(op) = ir.cast::<Prefetch>(op) {
        let (indices, is_write) = (op.value_map(ir).expand(ir), op.is_write(ir));
        let (locality, is_data) = (op.locality_hint(ir), op.is_data_cache(ir));
        memref::Prefetch::build(ir, op.memref(ir), &indices, is_write, locality, is_data)
            .into_values(ir)
    } else if let Some(op) = ir.cast::<DelinearizeIndex>(op) {
        index::delinearize(ir, op)
    } else if let Some(op) = ir.cast::<LinearizeIndex>(op) {
        smallvec![index::linearize(ir, op)]
    } else if ir.is::<DmaStart>(op) || ir.is::<DmaWait>(op) {
        lower_transfer(ir, op)?.into_values(ir)
    } else {
        return Err(ir.error(op, "cannot be lowered"));
    })
}

/// Moves the ops of a block to the cursor, with `args` for its arguments. Gives what it yielded.
fn adopt(ir: &mut Ir, block: Block, args: &[Value]) -> Values {
    let end = ir.last_op(block);
    ir.inline_block(block, ir.cursor(), args);
    let yielded = end.map(|end| ir.operands(end).collect());
    end.map(|end| ir.erase_op(end));
    yielded.unwrap_or_default()
}

fn lower_for(ir: &mut Ir, op: For) -> scf::For {
    let (lower, upper) = (op.lower_bound(ir).expand_max(ir), op.upper_bound(ir).expand_min(ir));
    let step = index::constant(ir, op.step(ir));
    scf::For::build(ir, lower, upper, step, &op.inits(ir), |ir, counter, carried| {
        adopt(ir, op.body(ir), &[&[counter], carried].concat())
    })
}

fn lower_if(ir: &mut Ir, op: If) -> scf::If {
    let holds = index::condition(ir, &op.value_map(ir), op.condition(ir).equalities());
    let new =
        scf::If::build(ir, holds, &ir.result_types(op), |ir| adopt(ir, op.then_body(ir), &[]));
    op.else_body(ir).map_or(new, |body| new.otherwise(ir, |ir| adopt(ir, body, &[])))
}

fn lower_parallel(ir: &mut Ir, op: Parallel) -> Result<Values> {
    let (kinds, mut inits) = (op.reductions(ir), Values::new());
    let lower: Values = op.lower_bounds(ir).iter().map(|bound| bound.expand_max(ir)).collect();
    let upper: Values = op.upper_bounds(ir).iter().map(|bound| bound.expand_min(ir)).collect();
    let steps: Values = op.steps(ir).into_iter().map(|step| index::constant(ir, step)).collect();
    for (kind, ty) in kinds.iter().zip(ir.result_types(op)) {
        let init = kind.identity(ty).and_then(|it| xopt_arith::materialize(ir, it, ty));
        let fault =
            || format!("has a reduction '{}' of '{ty}', which arith cannot do", kind.keyword());
        inits.push(init.ok_or_else(|| ir.error(op, fault()))?);
    }
    // A box of no dimensions has one point, but `scf.parallel` needs a dimension.
    if steps.is_empty() {
        return Ok(adopt(ir, op.body(ir), &[]));
    }
    let new = scf::Parallel::build(ir, &lower, &upper, &steps, &inits, |ir, counters| {
        let yielded = adopt(ir, op.body(ir), counters);
        scf::Reduce::build(ir, &yielded, |ir, index, lhs, rhs| {
            kinds[index].combine(ir, lhs, rhs).expect("a reduction with an identity combines")
        });
    });
    Ok(new.into_values(ir))
}

fn lower_transfer(ir: &mut Ir, op: Op) -> Result<Op> {
    let Transfer { places, counts } = Transfer::of(ir, op)?;
    let place = |(memref, subscripts): &(Value, crate::ValueMap)| {
        [&[*memref], &subscripts.expand(ir)[..]].concat()
    };
    let places: Vec<Vec<Value>> = places.iter().map(place).collect();
    Ok(match &places[..] {
        [tag] => memref::DmaWait::build(ir, tag[0], &tag[1..], counts[0]).into(),
        _ => {
            let operands =
                [&places[0], &places[1], &counts[..1], &places[2], &counts[1..]].concat();
            memref::DmaStart::build(ir, &operands).into()
        }
    })
}
