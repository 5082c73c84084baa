//! `linalg.softmax` as four structured ops, which compute the same bits.

use xopt_arith::Builder;
use xopt_ir::Mixed;
use xopt_ir::prelude::*;
use xopt_tensor::{Empty, cast_to};

use crate::generic::Generic;
use crate::named::{Fill, Named};
use crate::softmax::Softmax;
use crate::structured::IteratorType::{Parallel, Reduction};
use crate::structured::{map_of, sizes};

type Combine = fn(&mut Ir, Value, Value) -> Value;

#[pattern]
pub(super) fn decompose_softmax(op: Softmax, ir: &mut Ir) -> Option<Rewritten> {
    let (input, dim) = (op.input(ir), op.dimension(ir) as usize);
    let (ty, result) = (ir.ty(input), ir.results(op).next()?);
    let rank = ty.rank().filter(|_| ty.is_tensor() && ty.element().is_float())?;
    let all = sizes(ir, input);
    let mut rows = all.clone();
    rows.remove(dim);
    let empty = |ir: &mut Ir, sizes: &[Mixed]| {
        let (shape, open) = Mixed::split(sizes);
        Empty::build(ir, &open, Type::tensor(&shape, ty.element())).result(ir)
    };
    let [whole, row] = [AffineMap::identity(rank), map_of(rank, (0..rank).filter(|&it| it != dim))];
    let reduce = |ir: &mut Ir, from: Value, start: f64, combine: Combine| {
        let (start, init) = (Builder::new(ir).value(start, ty.element()), empty(ir, &rows));
        let init = Fill::build_named(ir, &[start], init).expect("the types agree").into_value(ir);
        let iterators =
            Vec::from_iter((0..rank).map(|it| if it == dim { Reduction } else { Parallel }));
        Generic::build(ir, &[from], &[init], &[whole, row], &iterators, |ir, args| {
            smallvec![combine(ir, args[1], args[0])]
        })
        .into_value(ir)
    };
    let by_rows = |ir: &mut Ir, inputs: [Value; 2], combine: Combine| {
        let init = empty(ir, &all);
        Generic::build(
            ir,
            &inputs,
            &[init],
            &[whole, row, whole],
            &vec![Parallel; rank],
            |ir, args| smallvec![combine(ir, args[0], args[1])],
        )
        .into_value(ir)
    };
    let max = reduce(ir, input, f64::NEG_INFINITY, |ir, max, x| {
        Builder::new(ir).max(max, x, Sign::Signed)
    });
    let powers = by_rows(ir, [input, max], |ir, x, max| {
        let shifted = Builder::new(ir).sub(x, max);
        xopt_math::Exp::build(ir, shifted).into_value(ir)
    });
    let sum = reduce(ir, powers, 0.0, |ir, sum, power| Builder::new(ir).add(sum, power));
    let shares =
        by_rows(ir, [powers, sum], |ir, power, sum| Builder::new(ir).div(power, sum, Sign::Signed));
    let shares = cast_to(ir, shares, ir.ty(result));
    Some(ir.replace_op(op, shares))
}
