//! Simplification, composition and lowering keep the values of random expressions.

use std::collections::HashMap;

use fastrand::Rng;
use xopt_affine::{Apply, DelinearizeIndex, For, LinearizeIndex, Max, Min, simplify};
use xopt_ir::Mixed;
use xopt_ir::prelude::*;
use xopt_pass::Pipeline;

/// Expressions of two dimensions and two symbols.
fn expression(rng: &mut Rng, depth: u32, symbolic: bool) -> AffineExpr {
    if depth == 0 || rng.u8(..8) == 0 {
        return match rng.u8(..5) {
            0 => rng.i64(-9..10).into(),
            1 | 2 => AffineExpr::symbol(rng.usize(..2)),
            _ if symbolic => AffineExpr::symbol(rng.usize(..2)),
            _ => AffineExpr::dim(rng.usize(..2)),
        };
    }
    use AffineOp::*;
    let op = [Add, Add, Add, Mul, Mul, FloorDiv, CeilDiv, Mod][rng.usize(..8)];
    let rhs = match (op, rng.u8(..6)) {
        (Add, _) => expression(rng, depth - 1, symbolic),
        (_, 0) => expression(rng, depth.min(2) - 1, true),
        (Mul, _) | (_, 1) => rng.i64(-8..9).into(),
        _ => rng.i64(1..9).into(),
    };
    AffineExpr::binary(op, expression(rng, depth - 1, symbolic), rhs)
}

#[test]
fn simplifying_keeps_the_value_and_settles() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..4000 {
        let old = expression(&mut rng, 4, false);
        let forms: Vec<_> =
            std::iter::successors(Some(old), |&it| Some(simplify(it))).take(9).collect();
        assert_eq!(forms[7], forms[8], "{old} does not settle");
        for _ in 0..8 {
            let [a, b, c, d] = [(); 4].map(|()| rng.i64(-20..21));
            let Some(value) = old.evaluate(&[a, b], &[c, d]) else { continue };
            for new in [forms[1], forms[8]] {
                assert_eq!(new.evaluate(&[a, b], &[c, d]), Some(value), "{old} became {new}");
            }
        }
    }
}

#[test]
fn an_overflowing_coefficient_is_left_alone() {
    let expr = (AffineExpr::dim(0) * (1i64 << 62) + 1) * 4;
    assert_eq!(simplify(expr), expr);
}

/// The values found so far. `None` is an undefined one.
type Known = HashMap<Value, Option<i64>>;

fn evaluate(ir: &Ir, value: Value, known: &mut Known) -> Option<i64> {
    let found = known.get(&value).copied();
    let result = found.unwrap_or_else(|| ir.const_i64(value).or_else(|| compute(ir, value, known)));
    known.insert(value, result);
    result
}

fn compute(ir: &Ir, value: Value, known: &mut Known) -> Option<i64> {
    let op = ir.defining_op(value)?;
    let operands: Vec<i64> =
        ir.operands(op).map(|it| evaluate(ir, it, known)).collect::<Option<_>>()?;
    let radices =
        |basis: Vec<Option<Mixed>>| basis.into_iter().skip(1).flatten().map(Mixed::or_dynamic);
    if let Some(map) = ir.attr(op, "map").and_then(AffineMap::from_attr) {
        let results = map.evaluate(&operands)?.into_iter();
        if ir.is::<Min>(op) { results.min() } else { results.max() }
    } else if let Some(join) = ir.cast::<LinearizeIndex>(op) {
        let digits = operands[1..].iter().zip(radices(join.basis(ir)));
        Some(digits.fold(operands[0], |outer, (digit, radix)| outer * radix + digit))
    } else if let Some(split) = ir.cast::<DelinearizeIndex>(op) {
        let place = ir.results(op).position(|it| it == value)?;
        let radices: Vec<i64> = radices(split.basis(ir)).collect();
        let shifted = operands[0].div_euclid(radices[place..].iter().product());
        Some(if place == 0 { shifted } else { shifted.rem_euclid(radices[place - 1]) })
    } else {
        let lane = |(it, value): (Value, i64)| Some(Int::new(ir.ty(it).int_width()?, value).into());
        let lanes: Vec<Scalar> = ir.operands(op).zip(operands).map(lane).collect::<Option<_>>()?;
        ir.evaluate(op, &lanes)?.ok()?[0].clone().into_int()?.to_i64()
    }
}

fn opaque(ir: &mut Ir, operands: &[Value], results: &[Type]) -> Op {
    ir.build(OpState::new(OpName::new("test.op")).operands(operands).results(results))
}

/// Builds `chain` inside two random loops, and checks that `passes` keep what it gives.
fn check(seed: u64, passes: &str, chain: impl Fn(&mut Ir, &mut Rng, [Value; 4]) -> Values) {
    let mut rng = Rng::with_seed(seed);
    let mut ir = Ir::new();
    let source = opaque(&mut ir, &[], &[Type::INDEX; 2]);
    let symbols = [0, 1].map(|index| ir.result(source, index));
    let loops = [(); 2].map(|()| (rng.i64(-3..4) * rng.i64(0..5), rng.i64(1..5), rng.i64(1..6)));
    let mut sink = None;
    let nest = |ir: &mut Ir, level: usize, body: &mut dyn FnMut(&mut Ir, Value)| {
        let (start, step, trip_count) = loops[level];
        For::build(ir, start, start + step * trip_count, step, &[], |ir, iv, _| {
            body(ir, iv);
            smallvec![]
        });
    };
    nest(&mut ir, 0, &mut |ir, i| {
        nest(ir, 1, &mut |ir, j| {
            let results = chain(ir, &mut rng, [i, j, symbols[0], symbols[1]]);
            sink = Some(opaque(ir, &[&[i, j], &results[..]].concat(), &[]));
        });
    });
    let mut point = || {
        let [i, j] = loops.map(|(start, step, trip_count)| start + step * rng.i64(0..trip_count));
        [i, j, rng.i64(-9..10), rng.i64(1..10)]
    };
    let sink = sink.unwrap();
    let points = [(); 8].map(|()| point());
    let run = |ir: &Ir| -> Vec<Option<i64>> {
        let inputs = [ir.operand(sink, 0), ir.operand(sink, 1), symbols[0], symbols[1]];
        let at = |point: &[i64; 4]| {
            let mut known: Known = inputs.into_iter().zip(point.map(Some)).collect();
            Vec::from_iter(ir.operands(sink).map(|it| evaluate(ir, it, &mut known)))
        };
        points.iter().flat_map(at).collect()
    };
    ir.verify().unwrap();
    let text = ir.to_string();
    let before = run(&ir);
    passes.parse::<Pipeline>().unwrap().run(&mut ir).unwrap();
    for (old, new) in before.into_iter().zip(run(&ir)) {
        assert!(old.is_none() || old == new, "{old:?} became {new:?}:\n{text}\n{ir}");
    }
}

fn map_chain(ir: &mut Ir, rng: &mut Rng, [i, j, m, n]: [Value; 4]) -> Values {
    let mut dims = vec![i, j, m];
    let mut results = Values::new();
    for _ in 0..3 {
        let [a, b] = [(); 2].map(|()| dims[rng.usize(..dims.len())]);
        let exprs = [(); 3].map(|()| expression(rng, 3, false));
        let map = AffineMap::new(2, 2, &exprs);
        let operands = [a, b, m, n];
        dims.push(Apply::build(ir, map.with_results([exprs[0]]), &operands).result(ir));
        results.push(Min::build(ir, map, &operands).result(ir));
        results.push(Max::build(ir, map, &operands).result(ir));
    }
    results.extend(dims);
    results
}

#[test]
fn canonicalizing_keeps_the_values_of_maps() {
    (0..500).for_each(|seed| check(seed, "builtin.module(canonicalize)", map_chain));
}

#[test]
fn ranges_hold_the_values_of_maps() {
    (0..200).for_each(|seed| check(seed, "builtin.module(int-range-optimizations)", map_chain));
}

#[test]
fn lowering_keeps_the_values_of_maps() {
    (0..60).for_each(|seed| check(seed, "builtin.module(lower-affine)", map_chain));
}

fn digit_chain(ir: &mut Ir, rng: &mut Rng, [i, j, m, _]: [Value; 4]) -> Values {
    let basis = |rng: &mut Rng, digits: usize| Vec::from_iter((1..digits).map(|_| rng.i64(1..5)));
    let (split, other) = (basis(rng, 4), basis(rng, 3));
    let digits =
        DelinearizeIndex::build(ir, [i, m][rng.usize(..2)], &[], &split, &[Type::INDEX; 4])
            .multi_index(ir);
    let first = rng.usize(..3);
    let last = rng.usize(3..5);
    let run = [&[j], &digits[first..last]].concat();
    let radices =
        [&[if first == 0 { 7 } else { split[first - 1] }], &split[first..last - 1]].concat();
    let skipped = rng.usize(..2);
    // Only the digits after the first are sure to be within their radices.
    let joined = LinearizeIndex::build(ir, &run[skipped..], &[], &radices[skipped..]);
    let joined = joined.set_disjoint(ir, first > 0 || skipped == 1).linear_index(ir);
    let again = DelinearizeIndex::build(ir, joined, &[], &other, &[Type::INDEX; 3]).multi_index(ir);
    let sum =
        (1..4).fold(AffineExpr::dim(0), |sum, dim| sum * split[dim - 1] + AffineExpr::dim(dim));
    let whole = Apply::build(ir, AffineMap::new(4, 0, &[sum * 3 + 1]), &digits).result(ir);
    [&digits[..], &again, &[joined, whole]].concat().into()
}

#[test]
fn rewriting_digits_keeps_their_values() {
    (0..500).for_each(|seed| check(seed, "builtin.module(canonicalize)", digit_chain));
    (0..30).for_each(|seed| check(seed, "builtin.module(lower-affine)", digit_chain));
}
