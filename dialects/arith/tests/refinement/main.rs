//! Passes may replace poison and undefined behaviour with anything, but must keep every other result.

mod generate;
mod ranges;
mod run;

use fastrand::Rng;
use xopt_ir::prelude::*;
use {xopt_arith as _, xopt_func as _};

use generate::{Generator, random_scalar};
use run::{Program, assert_refines};

/// Checks a pipeline on random programs of the given types, of which it has to change many.
fn check_random(pipeline: &str, types: &[&'static str], programs: u64) {
    let mut changed = 0;
    for seed in 0..programs {
        let mut rng = Rng::with_seed(seed);
        let before = Program::parse(&Generator::new(rng.fork(), types).function());
        let after = before.after(pipeline);
        changed += u64::from(before.to_string() != after.to_string());
        for _ in 0..16 {
            let inputs: Vec<Scalar> =
                before.inputs().map(|ty| random_scalar(&mut rng, ty)).collect();
            assert_refines(&before, &after, &inputs);
        }
    }
    assert!(changed > programs / 8, "only {changed} programs changed");
}

#[test]
fn canonicalizing_integers() {
    check_random("canonicalize,cse", &["i1", "i2", "i8", "i64", "index"], 1500);
}

#[test]
fn canonicalizing_narrow_integers() {
    check_random("canonicalize,cse", &["i1", "i2"], 1500);
}

#[test]
fn canonicalizing_floats() {
    check_random("canonicalize,cse", &["i1", "i8", "i16", "f16", "f32", "f64"], 1000);
}

#[test]
fn optimizing_by_ranges() {
    check_random("int-range-optimizations", &["i1", "i2", "i8", "i64", "i70"], 1000);
}

#[test]
fn expanding() {
    check_random("arith-expand", &["i1", "i2", "i64", "f32"], 1000);
}

/// Every value of a narrow type. For a wide one, values at and next to the rounding boundaries.
fn samples(ty: Type) -> Vec<Scalar> {
    let width = ty.width().unwrap();
    let Some(format) = ty.float_format() else {
        return (0..1 << width).map(|bits| Int::new(width, bits).into()).collect();
    };
    let spare = width.saturating_sub(13);
    let around = |high: u128| [0, 1, u128::MAX].map(|step| (high << spare).wrapping_add(step));
    let near_tie = |high: u128| [0x8000, 0x1_8000].map(|low| high << spare | low);
    let bits = (0..1 << (width - spare)).flat_map(|it| around(it).into_iter().chain(near_tie(it)));
    bits.map(|bits| Float::from_bits(format, bits).into()).collect()
}

#[test]
fn expanding_small_float_casts() {
    let casts = [
        ("bf16", "f32"),
        ("f8E8M0FNU", "f16"),
        ("f8E8M0FNU", "f32"),
        ("f8E8M0FNU", "f64"),
        ("f4E2M1FN", "f8E5M2"),
        ("f4E2M1FN", "f32"),
        ("f4E2M1FN", "f64"),
    ];
    for (narrow, wide) in casts {
        for (op, from, to) in [("extf", narrow, wide), ("truncf", wide, narrow)] {
            let before = Program::parse(&format!(
                "func.func @f(%x: {from}) -> {to} {{
                   %y = arith.{op} %x : {from} to {to}
                   return %y : {to}
                 }}"
            ));
            let after = before.after("arith-expand{include-bf16 include-f8e8m0 include-f4e2m1}");
            assert!(!after.to_string().contains(&format!("arith.{op} %arg0 : {from} to {to}")));
            // A format without NaN has no right answer for one.
            let has_answer = |x: &Scalar| {
                to != "f4E2M1FN" || !matches!(x, Scalar::Float(float) if float.is_nan())
            };
            for input in before.inputs().flat_map(samples).step_by(13).filter(has_answer) {
                assert_refines(&before, &after, &[input]);
            }
        }
    }
}

#[test]
fn comparing_converted_integers() {
    let predicates = ["oeq", "une", "olt", "ule", "ogt", "uge", "ord", "uno"];
    let bounds = ["-200.0", "-128.0", "-2.5", "-0.5", "-0.0", "0.5", "7.0", "8.0", "16.0", "128.0"];
    for cast in ["sitofp", "uitofp"] {
        for float in ["f32", "f8E5M2"] {
            for (predicate, bound) in predicates.iter().flat_map(|p| bounds.map(|b| (p, b))) {
                let before = Program::parse(&format!(
                    "func.func @f(%x: i8) -> i1 {{
                       %c = arith.constant {bound} : {float}
                       %y = arith.{cast} %x : i8 to {float}
                       %r = arith.cmpf {predicate}, %y, %c : {float}
                       return %r : i1
                     }}"
                ));
                let after = before.after("canonicalize");
                assert!(float != "f32" || !after.to_string().contains("cmpf"), "{after}");
                for input in samples(Type::I8) {
                    assert_refines(&before, &after, &[input]);
                }
            }
        }
    }
}
