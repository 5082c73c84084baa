//! Runs programs on each engine, before and after passes.

use fastrand::Rng;
use xopt::interp::{Limits, parse_arguments};
use xopt::prelude::*;

use super::{nests, setting};

/// The results of `@f` in the interpreter, unless it stops.
fn interpreted(ir: &Ir, args: &[String]) -> Option<Vec<String>> {
    let (values, mut limits) = (parse_arguments(ir, "f", args).unwrap(), Limits::default());
    limits.steps = 1 << 20;
    let results = xopt::interp::run(ir, "f", &values, limits, &mut Vec::new()).ok()?;
    Some(results.iter().map(ToString::to_string).collect())
}

/// The module for each processor that this one can stand for. The first has only Cranelift.
/// A short run takes just one of them for each module.
#[cfg(feature = "jit")]
#[allow(unsafe_code)]
fn compile_for_each(ir: &Ir) -> Vec<(&'static str, xopt::jit::Jit)> {
    let levels =
        xopt::ir::Cpu::ALL.into_iter().filter(|cpu| cpu.runs_here() && cpu.level() == *cpu);
    let compile = |cpu| {
        let mut environment = xopt::interp::Environment::default();
        environment.cpu = cpu;
        // SAFETY: it names no library.
        let jit = unsafe {
            xopt::jit::Jit::with_environment(ir.to_string().parse().unwrap(), &environment)
        };
        (cpu.name(), jit.unwrap_or_else(|fault| panic!("{fault}\n{ir}")))
    };
    let mut levels = Vec::from_iter(levels);
    if setting("XOPT_RANDOM_PROGRAMS", 0) == 0 {
        levels = vec![levels[ir.to_string().len() % levels.len()]];
    }
    levels.into_iter().map(compile).collect()
}

/// Checks each engine on each set of arguments, and returns how many the original was defined on.
pub(crate) fn compare(text: &str, passes: &str, inputs: &[Vec<String>]) -> usize {
    let context = format!("{passes}\n{text}");
    let parse = || text.parse::<Ir>().unwrap_or_else(|fault| panic!("{fault}\n{context}"));
    let (before, mut after) = (parse(), parse());
    let pipeline: Pipeline = passes.parse().unwrap();
    pipeline.run(&mut after).unwrap_or_else(|fault| panic!("{fault}\n{context}"));
    #[cfg(feature = "jit")]
    let mut jits = compile_for_each(&after);
    let mut compared = 0;
    for args in inputs {
        let Some(expected) = interpreted(&before, args) else { continue };
        let check = |engine: &str, found: Option<Vec<String>>| {
            let agree = |(a, b): (&String, &String)| a == "poison" || a == b;
            let is_right = found.as_ref().is_some_and(|it| expected.iter().zip(it).all(agree));
            assert!(is_right, "{engine} on {args:?}: {found:?} for {expected:?}\n{context}{after}");
        };
        check("the interpreter", interpreted(&after, args));
        #[cfg(feature = "jit")]
        for (cpu, jit) in &jits {
            let values = parse_arguments(&after, "f", args).unwrap().into_iter().map(Into::into);
            // SAFETY: the interpreter has just found that this run is defined.
            #[allow(unsafe_code)]
            let results = unsafe { jit.call("f", values, &mut Vec::new()) };
            check(cpu, results.ok().map(|all| all.iter().map(ToString::to_string).collect()));
        }
        // Globals last from call to call.
        #[cfg(feature = "jit")]
        if text.contains("memref.global") {
            jits = compile_for_each(&after);
        }
        compared += 1;
    }
    compared
}

/// A nest whose variables all lie from `%lo` to below `%hi`. It returns a hash of what it visited.
fn extreme_nest(rng: &mut Rng) -> String {
    const VIEW: &str = "memref<12x12xi64, strided<[14, 1], offset: 15>>";
    let map = |results: &str, i: &str| {
        format!("affine_map<(i)[lo, hi, far, low] -> ({results})>({i})[%lo, %hi, %far, %low]")
    };
    let mut bounds = |i: &str| {
        let (lowers, uppers) = match i {
            "%lo" => (&["lo", "lo", "lo, low"][..], &["hi", "hi", "hi, far"][..]),
            _ => (&["lo", "i", "i + 1", "i, low"][..], &["hi", "i", "i + 1", "i + 1, far"][..]),
        };
        let (lower, upper) = (rng.choice(lowers).unwrap(), rng.choice(uppers).unwrap());
        let step = rng.choice([1, 1, 1, 2, 3]).unwrap();
        format!("max {} to min {} step {step}", map(lower, i), map(upper, i))
    };
    let (outer, inner, second) = (bounds("%lo"), bounds("%i"), bounds("%lo"));
    let second = if rng.bool() { &outer } else { &second };
    let cell = |j: &str| format!("%view[%i - symbol(%lo), {j} - symbol(%lo)] : {VIEW}");
    let (square, diagonal) = (cell("%j"), cell("%i"));
    format!(
        "func.func @f(%lo: index, %hi: index, %far: index, %low: index) -> i64 {{
          %one = arith.constant 1 : i64
          %odd = arith.constant 31 : i64
          %whole = memref.alloc() : memref<14x14xi64>
          %view = memref.subview %whole[1, 1] [12, 12] [1, 1] : memref<14x14xi64> to {VIEW}
          affine.for %i = 0 to 196 {{
            affine.store %one, %whole[%i floordiv 14, %i mod 14] : memref<14x14xi64>
          }}
          affine.for %i = {outer} {{
            affine.for %j = {inner} {{
              %old = affine.load {square}
              %at = arith.index_cast %j : index to i64
              %scaled = arith.muli %old, %odd : i64
              %new = arith.addi %scaled, %at : i64
              affine.store %new, {square}
            }}
          }}
          affine.for %i = {second} {{
            %corner = affine.load %whole[0, 0] : memref<14x14xi64>
            %old = affine.load {diagonal}
            %new = arith.addi %old, %corner : i64
            affine.store %new, {diagonal}
          }}
          %first = affine.load %whole[1, 1] : memref<14x14xi64>
          %hash = affine.for %i = 0 to 14 iter_args(%above = %first) -> i64 {{
            %row = affine.for %j = 0 to 14 iter_args(%left = %above) -> i64 {{
              %x = affine.load %whole[%i, %j] : memref<14x14xi64>
              %scaled = arith.muli %left, %odd : i64
              %next = arith.addi %scaled, %x : i64
              affine.yield %next : i64
            }}
            affine.yield %row : i64
          }}
          memref.dealloc %whole : memref<14x14xi64>
          return %hash : i64
        }}\n"
    )
}

/// Values for `%lo`, `%hi`, and two more bounds that are often never reached.
fn extreme_bounds(rng: &mut Rng) -> Vec<String> {
    let (min, max, length) = (i64::MIN, i64::MAX, rng.i64(0..12));
    let slack = rng.choice([0, 0, 1, 5]).unwrap();
    let lo = rng.choice([min + slack, max - length - slack, max - length, -3, 0]).unwrap();
    let hi = if rng.u8(..8) == 0 { min } else { lo + length };
    let far = rng.choice([max, max, lo + length / 2, min]).unwrap();
    let low = rng.choice([min, min, lo + length / 3, max]).unwrap();
    [lo, hi, far, low].map(|it| it.to_string()).into()
}

pub(crate) fn for_each_seed(mut test: impl FnMut(u64, &mut Rng) -> usize + Send) {
    let (first, count) = (setting("XOPT_RANDOM_SEED", 0), setting("XOPT_RANDOM_PROGRAMS", 10));
    let seeds = first..first + count;
    // From any other thread, each call would wait for a worker.
    let compared: usize =
        xopt::ir::Workers::enter(|| seeds.map(|seed| test(seed, &mut Rng::with_seed(seed))).sum());
    assert!(compared as u64 >= count, "only {compared} runs were compared");
}

#[test]
fn loop_passes_keep_nests_at_both_ends_of_index() {
    for_each_seed(|_, rng| {
        let (text, mut compared) = (extreme_nest(rng), 0);
        let inputs = Vec::from_iter((0..10).map(|_| extreme_bounds(rng)));
        let mut with_options = |index: usize| {
            let (name, options) = nests::PASSES[index % nests::PASSES.len()];
            format!("{name}{{{}}}", rng.choice(options).unwrap())
        };
        for index in 0..nests::PASSES.len() {
            let passes = format!("{},{}", with_options(index), with_options(index + text.len()));
            compared += compare(&text, &passes, &inputs);
        }
        for passes in [
            "O3{vector-bits=128}",
            "canonicalize",
            "lower-affine,O3",
            "lower-affine,convert-scf-to-cf,O3",
        ] {
            compared += compare(&text, passes, &inputs);
        }
        compared
    });
}

#[test]
fn the_engines_agree_on_optimized_programs() {
    for_each_seed(|seed, rng| {
        let mut input = |_| {
            let mut buffer = || {
                let elements = Vec::from_iter((0..16).map(|_| rng.i32(-9..99)));
                format!("dense<{elements:?}> : tensor<16xi32>")
            };
            let buffers = [buffer(), buffer(), rng.bool().to_string()];
            let integers = [(); 4].map(|()| rng.i8(..).to_string());
            [&buffers[..], &integers, &[format!("{:?}", rng.f32() * 8.0)]].concat()
        };
        let (text, inputs) = (super::program(seed), Vec::from_iter((0..8).map(&mut input)));
        compare(&text, "O0", &inputs) + compare(&text, "O3", &inputs)
    });
}
