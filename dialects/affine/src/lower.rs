//! `--lower-affine`.

use xopt_arith::Builder;
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;
use {xopt_memref as memref, xopt_scf as scf};

use crate::dma::Transfer;
use crate::{
    Apply, DelinearizeIndex, DmaStart, DmaWait, For, If, LinearizeIndex, Load, Max, Min, Parallel,
    Prefetch, Store, ValueMap,
};

/// Replaces affine ops by those of arith, memref, scf and vector.
#[pass(
    name = "lower-affine",
    title = "LowerAffinePass",
    consumes("affine"),
    produces("arith", "memref", "scf")
)]
fn lower_affine(_: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    lowering().full(ir)
}

/// The conversion behind `--lower-affine`.
pub fn lowering() -> Conversion<'static> {
    Conversion::of(&["affine"])
        .rule(|op: Apply, ir, _| Ok(expand(op.value_map(ir), ir)))
        .rule(|op: Min, ir, _| Ok(expand_min(op.value_map(ir), ir)))
        .rule(|op: Max, ir, _| Ok(expand_max(op.value_map(ir), ir)))
        .rule(|op: DelinearizeIndex, ir, _| Ok(delinearize(ir, op)))
        .rule(|op: LinearizeIndex, ir, _| Ok(linearize(ir, op)))
        .rule(|op: Load, ir, _| {
            let indices = expand(op.value_map(ir), ir);
            Ok(memref::Load::build(ir, op.memref(ir), &indices))
        })
        .rule(|op: Store, ir, _| {
            let indices = expand(op.value_map(ir), ir);
            Ok(memref::Store::build(ir, op.value(ir), op.memref(ir), &indices))
        })
        .rule(|op: Prefetch, ir, _| {
            let indices = expand(op.value_map(ir), ir);
            let [is_write, is_data] = [op.is_write(ir), op.is_data_cache(ir)];
            let locality = op.locality_hint(ir);
            Ok(memref::Prefetch::build(ir, op.memref(ir), &indices, is_write, locality, is_data))
        })
        .rule(lower_for)
        .rule(lower_if)
        .rule(lower_parallel)
        .rule_for(&[DmaStart::name(), DmaWait::name()], lower_transfer)
        .named("lower-affine")
}

fn expand(inputs: ValueMap, ir: &mut Ir) -> Values {
    Builder::new(ir).expand(&inputs)
}

fn expand_min(inputs: ValueMap, ir: &mut Ir) -> Value {
    Builder::new(ir).expand_min(&inputs)
}

fn expand_max(inputs: ValueMap, ir: &mut Ir) -> Value {
    Builder::new(ir).expand_max(&inputs)
}

fn delinearize(ir: &mut Ir, op: DelinearizeIndex) -> Values {
    let mut rest = op.linear_index(ir);
    let basis = op.basis(ir);
    let count = ir.results(op).len();
    let b = Builder::new(ir);
    let mut digits = Values::new();
    for radix in basis.into_iter().skip(1).flatten().rev() {
        let radix = b.value(radix, Type::INDEX);
        digits.push(b.affine(AffineOp::Mod, rest, radix));
        rest = b.affine(AffineOp::FloorDiv, rest, radix);
    }
    digits.push(rest);
    digits.into_iter().rev().take(count).collect()
}

fn linearize(ir: &mut Ir, op: LinearizeIndex) -> Value {
    let mut digits = op.multi_index(ir).into_iter();
    let radices = op.basis(ir).into_iter().skip(1).flatten();
    let b = Builder::new(ir);
    let first = digits.next().unwrap_or_else(|| b.index(0));
    digits.zip(radices).fold(first, |outer, (digit, radix)| b.add(b.mul(outer, radix), digit))
}

fn lower_for(op: For, ir: &mut Ir, cx: &mut Converter) -> Result<scf::For, String> {
    let lower = expand_max(op.lower_bound(ir), ir);
    let upper = expand_min(op.upper_bound(ir), ir);
    let step = xopt_arith::index(ir, op.step(ir));
    Ok(scf::For::build(ir, lower, upper, step, &op.inits(ir), |ir, iv, carried| {
        cx.inline(ir, op.body(ir), &[&[iv], carried].concat())
    }))
}

fn lower_if(op: If, ir: &mut Ir, cx: &mut Converter) -> Result<scf::If, String> {
    let set = op.condition(ir);
    let point = op.operands(ir);
    let holds = Builder::new(ir).is_in_set(set, &point);
    let new =
        scf::If::build(ir, holds, &ir.result_types(op), |ir| cx.inline(ir, op.then_body(ir), &[]));
    Ok(op.else_body(ir).map_or(new, |body| new.otherwise(ir, |ir| cx.inline(ir, body, &[]))))
}

fn lower_parallel(op: Parallel, ir: &mut Ir, cx: &mut Converter) -> Result<Values, String> {
    let kinds = op.reductions(ir);
    let mut identities = Vec::new();
    for (kind, ty) in kinds.iter().zip(ir.result_types(op)) {
        let fault =
            || format!("it has a reduction '{}' of '{ty}', which arith cannot do", kind.keyword());
        identities.push(kind.identity(ty).ok_or_else(fault)?);
    }
    let lower: Values = op.lower_bounds(ir).into_iter().map(|it| expand_max(it, ir)).collect();
    let upper: Values = op.upper_bounds(ir).into_iter().map(|it| expand_min(it, ir)).collect();
    let steps: Values = op.steps(ir).into_iter().map(|step| xopt_arith::index(ir, step)).collect();
    let constant = |value| xopt_arith::Constant::build(ir, value).result(ir);
    let inits: Values = identities.into_iter().map(constant).collect();
    // A box of no dimensions has one point, but `scf.parallel` needs a dimension.
    if steps.is_empty() {
        return Ok(cx.inline(ir, op.body(ir), &[]));
    }
    let new = scf::Parallel::build(ir, &lower, &upper, &steps, &inits, |ir, ivs| {
        let yielded = cx.inline(ir, op.body(ir), ivs);
        scf::Reduce::build(ir, &yielded, |ir, index, lhs, rhs| {
            kinds[index].combine(ir, lhs, rhs).expect("a reduction with an identity combines")
        });
    });
    Ok(new.into_values(ir))
}

fn lower_transfer(op: Op, ir: &mut Ir, _: &mut Converter) -> Result<Op, String> {
    let Transfer { accesses, counts } = Transfer::of(ir, op).map_err(|_| "it is malformed")?;
    let access = |(memref, subscripts)| [&[memref], &expand(subscripts, ir)[..]].concat();
    let accesses: Vec<Vec<Value>> = accesses.into_iter().map(access).collect();
    Ok(match &accesses[..] {
        [tag] => memref::DmaWait::build(ir, tag[0], &tag[1..], counts[0]).into(),
        _ => {
            let operands =
                [&accesses[0], &accesses[1], &counts[..1], &accesses[2], &counts[1..]].concat();
            memref::DmaStart::build(ir, &operands).into()
        }
    })
}
