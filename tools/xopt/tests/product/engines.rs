//! The JIT agrees with the interpreter on every op on numbers, at many types, with each back end.
#![cfg(feature = "jit")]
#![allow(unsafe_code)]

use fastrand::Rng;
use xopt::interp::{Environment, Limits, RunValue, parse_arguments};
use xopt::ir::Cpu;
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
            let shapes = [if from == "i8" { "16" } else { "4" }, "3", "2x1", "28"];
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

/// Where the interpreter has poison, any number will do. The C library may differ in the last bits.
fn agree(case: &Case, expected: &str, found: &RunValue) -> bool {
    let numbers = |text: &str| Vec::from_iter(text.split(['[', ']', ',', ' ']).map(String::from));
    let is_approximate = ["exp", "sincos", "powf", "atan2"].iter().any(|it| case.op.contains(it));
    let tolerance = if case.from.contains("f64") { 5e-16 } else { 3e-7 };
    let is_close = |a: &str, b: &str| match (a.parse::<f64>(), b.parse::<f64>()) {
        (Ok(a), Ok(b)) => is_approximate && (a - b).abs() <= tolerance * a.abs(),
        _ => false,
    };
    numbers(expected)
        .iter()
        .zip(numbers(&found.to_string()))
        .all(|(a, b)| a == "poison" || *a == b || is_close(a, &b))
}

fn check(cases: Vec<Case>) {
    // From any other thread, each call would wait for a worker.
    xopt::ir::Workers::enter(|| compare(&cases));
}

/// The module for each processor that this one can stand for. The first has only Cranelift.
fn compile_for_each(text: &str) -> Vec<Jit> {
    let levels = Cpu::ALL.into_iter().filter(|cpu| cpu.runs_here() && cpu.level() == *cpu);
    let compile = |cpu| {
        let mut environment = Environment::default();
        environment.cpu = cpu;
        // SAFETY: it names no library.
        unsafe { Jit::with_environment(text.parse().unwrap(), &environment) }.unwrap()
    };
    levels.map(compile).collect()
}

/// One in five takes vectors as they are, which only Cranelift can. The others have them in memory.
fn function((number, case): (usize, &Case)) -> String {
    let held = |ty: &str| match ty.strip_prefix("vector") {
        Some(rest) if number % 5 > 0 => (
            format!("memref{rest}"),
            vec!["%zero"; ty.parse::<Type>().unwrap().dims().len()].join(", "),
        ),
        _ => (ty.into(), String::new()),
    };
    let mut body = String::from("%zero = arith.constant 0 : index\n");
    let mut args = Vec::new();
    let (memref, start) = held(&case.from);
    for name in &["%a", "%b", "%c"][..case.operands] {
        args.push(format!("{name}{}: {memref}", if start.is_empty() { "" } else { "_in" }));
        if !start.is_empty() {
            body += &format!("{name} = vector.load {name}_in[{start}] : {memref}, {}\n", case.from);
        }
    }
    let names = &["%x", "%y"][..case.to.len()];
    body += &format!(
        "{} = {}\n",
        if case.op.contains("%y") { "%x".into() } else { names.join(", ") },
        case.op
    );
    let (mut results, mut types) = (Vec::new(), Vec::new());
    for (name, ty) in names.iter().zip(&case.to) {
        let (memref, start) = held(ty);
        results.push(format!("{name}{}", if start.is_empty() { "" } else { "_out" }));
        if !start.is_empty() {
            body += &format!(
                "{name}_out = memref.alloc() : {memref}\nvector.store {name}, {name}_out[{start}] : {memref}, {ty}\n"
            );
        }
        types.push(memref);
    }
    let [args, results, types] = [args, results, types].map(|it| it.join(", "));
    format!("func.func @f{number}({args}) -> ({types}) {{\n{body}return {results} : {types}\n}}\n")
}

fn compare(cases: &[Case]) {
    let texts = Vec::from_iter(cases.iter().enumerate().map(function));
    let jits = compile_for_each(&texts.concat());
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
            for (level, jit) in jits.iter().enumerate() {
                let passed = values.iter().copied().map(Arg::from);
                // SAFETY: the function touches no memory.
                let found = unsafe { jit.call(&name, passed, &mut Vec::new()) };
                match (&expected, &found) {
                    (Ok(expected), Ok(found))
                        if expected
                            .iter()
                            .zip(found)
                            .all(|(a, b)| agree(case, &a.to_string(), b)) =>
                    {
                        compared += 1
                    }
                    (Err(_), Err(_)) => {}
                    (Err(_), Ok(_)) if case.op.contains("ipowi") => {}
                    _ => panic!(
                        "{} on {args:?} at level {level}: expected {expected:?}, found {:?}",
                        case.op,
                        found.map(|it| Vec::from_iter(it.iter().map(RunValue::to_string)))
                    ),
                }
            }
        }
    }
    assert!(
        compared > jits.len() * cases.len() * INPUTS / 12,
        "only {compared} results were compared"
    );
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
fn intrinsics_agree() {
    let mut cases = Vec::new();
    let ints = same(&["i7", "i16", "i32", "i64"]);
    let binary = "sadd.sat ssub.sat uadd.sat usub.sat sshl.sat ushl.sat";
    each(&mut cases, binary, "llvm.intr.@(%a, %b) : (T, T) -> T", ints.clone());
    each(&mut cases, "fshl fshr", "llvm.intr.@(%a, %b, %c) : (T, T, T) -> T", ints.clone());
    each(&mut cases, "bswap bitreverse", "llvm.intr.@(%a) : (T) -> T", ints[1..].to_vec());
    cases.retain(|case| !case.from.contains("2x1"));
    for (lane, kinds) in
        [("i8", "add mul and or xor smax smin umax umin"), ("f32", "fmax fmin fmaximum fminimum")]
    {
        for (kind, lanes) in kinds.split(' ').zip([6, 16, 5].into_iter().cycle()) {
            let from = format!("vector<{lanes}x{lane}>");
            let op = format!("\"llvm.intr.vector.reduce.{kind}\"(%a) : ({from}) -> {lane}");
            cases.push(Case { op, operands: 1, from, to: vec![lane.into()] });
        }
    }
    check(cases);
}

/// Shuffles, insertions and choices, with masks of every shape that has an instruction, and with random ones.
#[test]
fn lanes_move_alike() {
    let rng = &mut Rng::with_seed(3);
    let mut cases = Vec::new();
    for index in 0..360 {
        let lane = ["i1", "i8", "i16", "f32", "i32", "f64"][index % 6];
        let count = rng.choice([1, 2, 3, 4, 8, 8, 12, 16, 16, 32, 64]).unwrap();
        let length = if rng.bool() { count } else { rng.choice([1, 2, 4, 7, 8, 16, 32]).unwrap() };
        let (shift, run) = (rng.usize(..2 * count), 1 << rng.usize(..4));
        let starts = Vec::from_iter((0..length).map(|_| rng.usize(..2 * count) / run * run));
        let shape = rng.usize(..5);
        let pick = |at: usize| match shape {
            0 => at + shift,
            1 => at % 2 * count + (at - at % (2 * run)) + shift % 2 * run + at % (2 * run) / 2,
            2 => shift,
            3 => 2 * at + shift % 2,
            _ => starts[at / run] + at % run,
        } % (2 * count);
        let (from, to) = (format!("vector<{count}x{lane}>"), format!("vector<{length}x{lane}>"));
        let op = format!(
            "vector.shuffle %a, %b {:?} : {from}, {from}",
            Vec::from_iter((0..length).map(pick))
        );
        cases.push(Case { op, operands: 2, from: from.clone(), to: vec![to] });
        let [at, other] = [(); 2].map(|()| rng.usize(..count));
        let test = if lane.starts_with('f') { "cmpf ugt" } else { "cmpi ult" };
        let op = format!(
            "arith.{test}, %a, %b : {from}
            %one = vector.extract %a[{at}] : {lane} from {from}
            %bit = vector.extract %x[{other}] : i1 from vector<{count}xi1>
            %put = vector.insert %one, %b[{other}] : {lane} into {from}
            %all = vector.broadcast %one : {lane} to {from}
            %some = arith.select %x, %put, %all : vector<{count}xi1>, {from}
            %y = arith.select %bit, %some, %put : {from}"
        );
        if index % 3 == index / 6 % 3 {
            cases.push(Case {
                op,
                operands: 2,
                to: vec![format!("vector<{count}xi1>"), from.clone()],
                from,
            });
        }
    }
    #[cfg(target_arch = "x86_64")]
    for cpu in [Cpu::X86V3, Cpu::X86V4] {
        let text =
            String::from_iter(cases.iter().enumerate().filter(|it| it.0 % 5 == 1).map(function));
        let listing = xopt::codegen::assembly(text.parse().unwrap(), cpu).unwrap();
        assert_eq!(listing.lines().find(|line| line.contains("Cranelift")), None);
    }
    check(cases);
}

#[test]
fn a_closure_stands_for_a_function_in_both_engines() {
    let text = "func.func private @scale(memref<2xf32, strided<[2]>>, i32) -> i64
    func.func @f(%data: memref<4xf32>, %by: i32) -> (memref<4xf32>, i64) {
      %even = memref.subview %data[0] [2] [2] : memref<4xf32> to memref<2xf32, strided<[2]>>
      %count = call @scale(%even, %by) : (memref<2xf32, strided<[2]>>, i32) -> i64
      return %data, %count : memref<4xf32>, i64
    }";
    let mut environment = Environment::default();
    environment.define("scale", |args| {
        let by = args[1].to_i64().filter(|&it| it != 0).ok_or("not by zero")? as f64;
        for item in args[0].items_mut() {
            *item = (by * item.to_f64().ok_or("it is poison")?).into();
        }
        Ok(vec![(args[0].items().len() as i64).into()])
    });
    let ir: Ir = text.parse().unwrap();
    // SAFETY: it names no library.
    let jit = unsafe { Jit::with_environment(text.parse().unwrap(), &environment) }.unwrap();
    for (by, expected) in [("3", "[3.0, 2.0, 9.0, 4.0]; 2"), ("0", "not by zero")] {
        let args = parse_arguments(&ir, "f", &["[1.0, 2.0, 3.0, 4.0]", by]).unwrap();
        // SAFETY: the function stays inside its argument.
        let native = unsafe { jit.call("f", args.iter().copied().map(Arg::from), &mut Vec::new()) };
        for outcome in
            [native, xopt::interp::run_in(&ir, "f", &args, &environment, &mut Vec::new())]
        {
            let found = outcome
                .map_or_else(|fault| fault.to_string(), |all| format!("{}; {}", all[0], all[1]));
            assert!(found.contains(expected), "{found}");
        }
    }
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
