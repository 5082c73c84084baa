//! The JIT agrees with the interpreter on every op on numbers, at many types.
#![cfg(feature = "jit")]
#![allow(unsafe_code)]

use fastrand::Rng;
use xopt::interp::{Limits, RunValue, parse_arguments};
use xopt::jit::{Arg, Jit};
use xopt::prelude::*;

const INTS: &[&str] = &["i1", "i7", "i8", "i16", "i32", "i33", "i64", "index", "i100", "i128"];
const FLOATS: &[&str] = &["f32", "f64", "f16", "bf16", "f8E4M3FN"];
const INPUTS: usize = 24;

/// A function of one op, whose operands have type `from` and whose results have type `to`.
struct Case {
    op: String,
    operands: usize,
    from: String,
    to: Vec<String>,
}

/// `T` and `U` in `text` stand for the two types, and `B` for that of a condition.
fn case(text: &str, shape: &str, from: &str, to: &str) -> Case {
    let shaped =
        |lane: &str| if shape.is_empty() { lane.into() } else { format!("vector<{shape}x{lane}>") };
    let results = if text.contains("addui") {
        vec![to, "i1"]
    } else {
        vec![to; 1 + usize::from(text.contains("extended") || text.contains("sincos"))]
    };
    Case {
        op: text.replace('T', &shaped(from)).replace('U', &shaped(to)).replace('B', &shaped("i1")),
        operands: ["%a", "%b", "%c"].iter().filter(|name| text.contains(**name)).count(),
        from: shaped(from),
        to: results.into_iter().map(shaped).collect(),
    }
}

fn each(
    cases: &mut Vec<Case>,
    names: &str,
    text: &str,
    types: impl IntoIterator<Item = (&'static str, &'static str)> + Clone,
) {
    for (row, name) in names.split(' ').enumerate() {
        for (column, (from, to)) in types.clone().into_iter().enumerate() {
            cases.push(case(&text.replace('@', name), "", from, to));
            let shapes = [if from == "i8" { "16" } else { "4" }, "3", "2x1"];
            let shape = shapes.get((row + column) % 6);
            cases.extend(shape.map(|shape| case(&text.replace('@', name), shape, from, to)));
        }
    }
}

fn width(name: &str) -> u32 {
    name.parse::<Type>().unwrap().width().unwrap()
}

fn pairs(
    from: &[&'static str],
    to: &[&'static str],
    suits: fn(u32, u32) -> bool,
) -> Vec<(&'static str, &'static str)> {
    let all = from.iter().flat_map(|&from| to.iter().map(move |&to| (from, to)));
    all.filter(|&(from, to)| ![from, to].contains(&"index") && suits(width(from), width(to)))
        .collect()
}

fn same(types: &[&'static str]) -> Vec<(&'static str, &'static str)> {
    types.iter().map(|&ty| (ty, ty)).collect()
}

fn tests(types: &[&'static str]) -> Vec<(&'static str, &'static str)> {
    types.iter().map(|&ty| (ty, "i1")).collect()
}

fn number(rng: &mut Rng, lane: Type) -> Scalar {
    let width = lane.width().unwrap();
    let Some(format) = lane.float_format() else {
        let edges =
            [0, 1, -1, 2, 1 << (width - 1), !(-1 << (width - 1)), rng.i128(..), rng.i128(-9..70)];
        return Int::from_i128(width, rng.choice(edges).unwrap()).into();
    };
    let values = [
        0.0,
        -0.0,
        1.0,
        0.5,
        -2.5,
        f64::INFINITY,
        f64::NAN,
        rng.f64() * 200.0 - 100.0,
        rng.f64() * 1e19,
    ];
    Float::from_f64(format, rng.choice(values).unwrap()).into()
}

fn argument(rng: &mut Rng, ty: Type) -> String {
    let Some(count) = ty.element_count() else {
        return Attr::splat(ty, number(rng, ty)).to_string();
    };
    Attr::from(Dense::new(ty, Vec::from_iter((0..count).map(|_| number(rng, ty.lane())))))
        .to_string()
}

/// Where the interpreter has poison, any number will do.
fn agree(expected: &str, found: &RunValue) -> bool {
    let numbers = |text: &str| Vec::from_iter(text.split(['[', ']', ',', ' ']).map(String::from));
    numbers(expected).iter().zip(numbers(&found.to_string())).all(|(a, b)| a == "poison" || *a == b)
}

fn check(cases: Vec<Case>) {
    // From any other thread, each call would wait for a worker.
    xopt::ir::Workers::enter(|| compare(&cases));
}

fn compare(cases: &[Case]) {
    let function = |(number, case): (usize, &Case)| {
        let args = Vec::from_iter(
            ["%a", "%b", "%c"][..case.operands].iter().map(|it| format!("{it}: {}", case.from)),
        );
        let (names, types) = (["%x", "%y"][..case.to.len()].join(", "), case.to.join(", "));
        format!(
            "func.func @f{number}({}) -> ({types}) {{\n{names} = {}\nreturn {names} : {types}\n}}\n",
            args.join(", "),
            case.op
        )
    };
    let texts = Vec::from_iter(cases.iter().enumerate().map(function));
    let jit = Jit::new(texts.concat().parse().unwrap()).unwrap();
    let (mut rng, mut compared) = (Rng::with_seed(7), 0);
    for (number, case) in cases.iter().enumerate() {
        let (name, ty) = (format!("f{number}"), case.from.parse().unwrap());
        // Each run of the interpreter looks through its whole module.
        let ir: Ir = texts[number].parse().unwrap();
        for _ in 0..if case.from.starts_with("vector") { INPUTS / 8 } else { INPUTS } {
            let args = Vec::from_iter((0..case.operands).map(|_| argument(&mut rng, ty)));
            let values = parse_arguments(&ir, &name, &args).unwrap();
            let expected =
                xopt::interp::run(&ir, &name, &values, Limits::default(), &mut Vec::new());
            let passed = values.into_iter().map(Arg::from);
            // SAFETY: the function touches no memory.
            let found = unsafe { jit.call(&name, passed, &mut Vec::new()) };
            match (&expected, &found) {
                (Ok(expected), Ok(found))
                    if expected.iter().zip(found).all(|(a, b)| agree(&a.to_string(), b)) =>
                {
                    compared += 1
                }
                (Err(_), Err(_)) => {}
                (Err(_), Ok(_)) if case.op.contains("ipowi") => {}
                _ => panic!(
                    "{} on {args:?}: expected {expected:?}, found {:?}",
                    case.op,
                    found.map(|it| Vec::from_iter(it.iter().map(RunValue::to_string)))
                ),
            }
        }
    }
    assert!(compared > cases.len() * INPUTS / 4, "only {compared} results were compared");
}

#[test]
fn integer_ops_agree() {
    let mut cases = Vec::new();
    let binary = "addi subi muli divsi divui remsi remui ceildivsi ceildivui floordivsi andi ori xori shli shrsi shrui minsi maxsi minui maxui";
    each(&mut cases, binary, "arith.@ %a, %b : T", same(INTS));
    each(
        &mut cases,
        "eq ne slt sle sgt sge ult ule ugt uge",
        "arith.cmpi @, %a, %b : T",
        tests(&["i7", "i64", "i100"]),
    );
    each(&mut cases, "mulsi mului", "arith.@_extended %a, %b : T", same(&INTS[..8]));
    each(&mut cases, "addui", "arith.@_extended %a, %b : T, B", same(INTS));
    each(&mut cases, "absi ctlz cttz ctpop", "math.@ %a : T", same(INTS));
    each(&mut cases, "ipowi", "math.@ %a, %b : T", same(&["i1", "i7", "i32"]));
    check(cases);
}

#[test]
fn float_ops_agree() {
    let mut cases = Vec::new();
    each(
        &mut cases,
        "addf subf mulf divf remf minimumf maximumf minnumf maxnumf",
        "arith.@ %a, %b : T",
        same(FLOATS),
    );
    let predicates = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true";
    each(&mut cases, predicates, "arith.cmpf @, %a, %b : T", tests(&FLOATS[..3]));
    let unary = "arith.negf math.absf math.ceil math.floor math.round math.roundeven math.trunc math.sqrt math.rsqrt math.exp math.sincos";
    each(&mut cases, unary, "@ %a : T", same(&FLOATS[..3]));
    each(&mut cases, "copysign powf atan2", "math.@ %a, %b : T", same(&FLOATS[..3]));
    each(&mut cases, "isnan isinf isfinite isnormal", "math.@ %a : T", tests(&FLOATS[..3]));
    each(&mut cases, "fma", "math.@ %a, %b, %c : T", same(FLOATS));
    each(&mut cases, "clampf", "math.@ %a to [%b, %c] : T", same(&FLOATS[..3]));
    check(cases);
}

#[test]
fn casts_agree() {
    let (mut cases, cast) = (Vec::new(), "arith.@ %a : T to U");
    each(&mut cases, "extsi extui", cast, pairs(INTS, INTS, |from, to| from < to));
    each(&mut cases, "trunci", cast, pairs(INTS, INTS, |from, to| from > to));
    each(&mut cases, "extf", cast, pairs(FLOATS, FLOATS, |from, to| from < to));
    each(&mut cases, "truncf", cast, pairs(FLOATS, FLOATS, |from, to| from > to));
    each(&mut cases, "upward", "arith.truncf %a @ : T to U", [("f64", "f32")]);
    each(&mut cases, "sitofp uitofp", cast, pairs(INTS, &FLOATS[..3], |_, _| true));
    each(&mut cases, "fptosi fptoui", cast, pairs(&FLOATS[..3], INTS, |_, _| true));
    each(&mut cases, "bitcast", cast, pairs(INTS, FLOATS, |from, to| from == to));
    each(
        &mut cases,
        "index_cast index_castui",
        cast,
        [("i7", "index"), ("index", "i33"), ("i100", "index"), ("index", "i128")],
    );
    check(cases);
}

#[test]
fn a_call_works_on_the_callers_slice() {
    let text = "func.func @scale(%data: memref<?x2xf64>, %factor: f64) -> index {
        %c0 = arith.constant 0 : index
        %rows = memref.dim %data, %c0 : memref<?x2xf64>
        affine.parallel (%i, %j) = (0, 0) to (symbol(%rows), 2) {
          %old = affine.load %data[%i, %j] : memref<?x2xf64>
          %new = arith.mulf %old, %factor : f64
          affine.store %new, %data[%i, %j] : memref<?x2xf64>
        }
        return %rows : index
    }";
    let jit = Jit::new(text.parse().unwrap()).unwrap();
    // SAFETY: the function stays inside its argument.
    let scale =
        |data: &mut [f64]| unsafe { jit.call("scale", [data.into(), 2.0.into()], &mut Vec::new()) };
    let mut data = Vec::from_iter((0..1000).map(f64::from));
    assert_eq!(scale(&mut data).unwrap()[0].to_i64(), Some(500));
    assert_eq!(data, Vec::from_iter((0..1000).map(|it| f64::from(2 * it))));
    let odd = scale(&mut data[..3]).err().unwrap().to_string();
    assert!(odd.contains("cannot take argument 0 as a 'memref<?x2xf64>'"), "{odd}");
}
