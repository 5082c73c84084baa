//! Contractions, reductions and scans, as arithmetic on flat vectors.
//!
//! All lanes of the result advance together, one step for each point of the reduced dimensions, so
//! each takes its terms in the interpreter's order. A product of a 2x3 and a 3x4 matrix is three
//! steps on 8 lanes: `c += shuffle(a) * shuffle(b)`.

use xopt_arith::Builder;
use xopt_ir::prelude::*;
use xopt_ir::{Indices, Mixed, points};
use xopt_pass::prelude::*;
use xopt_vector::{CombiningKind, Fma};

use super::{Lowered, MAX_LANES, require_fixed};
use crate::build::{
    arithmetic, combine, extract, flatten, insert, pick, reshape, select, transpose,
};
use crate::combination::Combination;
use crate::shapes::{lane_at, picked, vector_of};
use crate::{Contract, MultiReduction, OuterProduct, Scan};

pub(super) fn add_rules(conversion: Conversion<'_>) -> Conversion<'_> {
    let combinations = [Contract::name(), MultiReduction::name(), OuterProduct::name()];
    conversion.rule_for(&combinations, |op, ir, _| combination(ir, op, None)).rule(scan)
}

pub(super) fn combination(ir: &mut Ir, op: Op, mask: Option<Value>) -> Lowered {
    require_fixed(ir, op)?;
    let form = Combination::of(ir, op);
    let ty = ir.ty(form.result.value);
    let kind = arithmetic(form.kind, ty)?;
    let times = arithmetic(CombiningKind::Mul, ty)?;
    let promotion = form.promotion(ir)?;
    if vector_of(&form.space, ty.element()).lane_count() > 16 * MAX_LANES {
        return Err("it has too many terms".into());
    }

    let sizes = form.sizes();
    let kept = &form.result.along;
    let reduced = Vec::from_iter((0..sizes.len()).filter(|dim| !kept.contains(dim)));
    let mut factors = Values::from_iter(form.factors.iter().map(|it| flatten(ir, it.value)));
    if let Some(operator) = promotion {
        for factor in &mut factors {
            let wide = ir.ty(*factor).with_element(ty.element());
            *factor = Builder::new(ir).apply(operator, &[*factor], wide);
        }
    }
    let mask = mask.filter(|_| form.heeds_mask()).map(|mask| flatten(ir, mask));
    let mut total = form.acc.map(|acc| flatten(ir, acc));
    for step in points(&picked(&sizes, &reduced)) {
        let in_space = |lane: Indices| {
            let mut point = sizes.clone();
            for (&dim, &index) in reduced.iter().zip(&step).chain(kept.iter().zip(&lane)) {
                point[dim] = index;
            }
            point
        };
        let front = Vec::from_iter(points(&picked(&sizes, kept)).map(in_space));
        let terms = Values::from_iter(form.factors.iter().zip(&factors).map(|(factor, &flat)| {
            pick(ir, flat, front.iter().map(|point| form.lane(factor, point)))
        }));
        let next = match (total, &terms[..]) {
            (Some(sum), &[a, b]) if form.is_fused => Fma::build(ir, a, b, sum).result(ir),
            _ => {
                let product = terms.get(1).map_or(terms[0], |&b| combine(ir, times, terms[0], b));
                total.map_or(product, |total| combine(ir, kind, total, product))
            }
        };
        let on = mask.map(|mask| pick(ir, mask, front.iter().map(|point| lane_at(&sizes, point))));
        total = Some(total.map_or(next, |total| select(ir, on, next, total)));
    }
    Ok(reshape(ir, total.expect("no dimension is empty"), ty))
}

/// With the scanned dimension first, each row is the one before it combined with a row of the source.
fn scan(op: Scan, ir: &mut Ir, _: &mut Converter) -> Lowered<Values> {
    require_fixed(ir, op)?;
    let ty = ir.ty(op.source(ir));
    let kind = arithmetic(op.kind(ir), ty)?;
    let initial = op.initial_value(ir);
    if ir.ty(initial).element() != ty.element() {
        return Err("its initial value has other elements".into());
    }
    let dim = op.reduction_dim(ir) as usize;
    let rank = ty.dims().len();
    let order = Vec::from_iter([dim].into_iter().chain(0..dim).chain(dim + 1..rank));
    let source = transpose(ir, op.source(ir), &order);
    let first = extract(ir, source, Mixed::Constant(0));
    let mut total = if op.inclusive(ir) { first } else { reshape(ir, initial, ir.ty(first)) };
    let mut totals = insert(ir, total, source, Mixed::Constant(0));
    for row in 1..ty.dims()[dim] {
        let next = extract(ir, source, Mixed::Constant(row - i64::from(!op.inclusive(ir))));
        total = combine(ir, kind, total, next);
        totals = insert(ir, total, totals, Mixed::Constant(row));
    }
    let back = Vec::from_iter((1..=dim).chain([0]).chain(dim + 1..rank));
    Ok(smallvec![transpose(ir, totals, &back), reshape(ir, total, ir.ty(initial))])
}
