//! Each op's range holds every result that it gives for operands in theirs.

use fastrand::Rng;
use xopt_ir::prelude::*;
use xopt_pass::{Domain, IntRange, IntRanges};

use crate::generate::{COMMON, INT_PREDICATES, RARE};

fn members(range: &IntRange) -> Vec<Int> {
    let all = (0..1 << range.width()).map(|bits| Int::new(range.width(), bits));
    all.filter(|value| range.contains(value)).collect()
}

/// The hull of one to three values, which often differs between the two readings.
fn random_range(rng: &mut Rng, width: u32) -> IntRange {
    let values = (0..rng.u8(1..=3)).map(|_| IntRange::constant(Int::new(width, rng.i64(..))));
    values.reduce(|a, b| a.union(&b)).unwrap()
}

/// Checks the op that `text` spells, whose operands are `%a` and `%b`.
fn check(text: &str, width: u32) {
    let source =
        format!("func.func @f(%a: i{width}, %b: i{width}) {{ %r = arith.{text} \n return }}");
    let ir: Ir = source.parse().unwrap();
    let op = ir.walk(ir.root()).find(|&op| ir.name(op).dialect_name() == "arith").unwrap();
    let arity = ir.operands(op).len();
    let mut rng = Rng::with_seed(width.into());
    for _ in 0..120 {
        let (a, b) = (random_range(&mut rng, width), random_range(&mut rng, width));
        let given = &[Some(a.clone()), Some(b.clone())][..arity];
        let range = IntRanges.transfer(&ir, op, given).unwrap().remove(0).unwrap();
        let is_lhs = IntRanges::equal_operand(&ir, op, given);
        let others = members(&b);
        for (x, y) in members(&a).iter().flat_map(|x| others.iter().map(move |y| (x, y))) {
            let results = ir.evaluate(op, &[x.clone().into(), y.clone().into()][..arity]).unwrap();
            let Ok([Scalar::Int(result)]) = results.as_deref() else { continue };
            assert!(range.contains(result), "{text} of {x} and {y} is {result}, not in {range:?}");
            assert!(is_lhs.is_none() || result == x, "{text} of {x} and {y} is {result}");
            let is_pinned = a.as_constant().is_some() && b.as_constant().is_some();
            assert!(
                !is_pinned || range.as_constant().is_some(),
                "{text} of {x} and {y}: {range:?}"
            );
        }
    }
}

#[test]
fn ranges_hold_every_result() {
    for width in 1..=4 {
        for op in COMMON.iter().chain(RARE) {
            check(&format!("{op} %a, %b : i{width}"), width);
        }
        for op in ["addi", "subi", "muli", "shli"] {
            for flags in ["nsw", "nuw", "nsw, nuw"] {
                check(&format!("{op} %a, %b overflow<{flags}> : i{width}"), width);
            }
        }
        for predicate in INT_PREDICATES {
            check(&format!("cmpi {predicate}, %a, %b : i{width}"), width);
        }
        for (op, to) in
            [("extsi", "i6"), ("extui", "i6"), ("index_cast", "index"), ("index_castui", "index")]
        {
            check(&format!("{op} %a : i{width} to {to}"), width);
        }
        for narrow in 1..width {
            check(&format!("trunci %a : i{width} to i{narrow}"), width);
        }
    }
}
