//! Drives the passes that wait for one idiom each, such as a tiled loop or a producer with its consumer,
//! through the checker on seeded variations of that idiom.

use fastrand::Rng;
use xopt::interp::{CheckOptions, Checker};
use xopt::pass::RunOptions;
use xopt::prelude::*;

use super::kit::Generator;
use super::setting;

type Idiom = fn(&mut Generator<()>);

/// Each idiom, and the pipelines that are run on it. Each of those must fire.
pub(super) const IDIOMS: &[(Idiom, &[&str])] = &[
    (
        producers,
        &[
            "affine-loop-fusion",
            "affine-loop-fusion{maximal}",
            "flatten-memref",
            "normalize-memrefs",
        ],
    ),
    (
        tiled_loops,
        &[
            "scf-for-loop-canonicalization",
            "scf-for-loop-peeling",
            "scf-for-loop-peeling{skip-partial=false}",
            "scf-for-loop-peeling{peel-front}",
            "scf-for-loop-specialization",
            "scf-for-to-while",
            "affine-loop-coalescing",
        ],
    ),
    (
        parallel_loops,
        &[
            "scf-parallel-loop-fusion",
            "scf-parallel-loop-tiling{parallel-loop-tile-sizes=2,3}",
            "scf-parallel-loop-tiling{parallel-loop-tile-sizes=3 no-min-max-bounds}",
            "scf-parallel-loop-specialization",
            "scf-parallel-for-to-nested-fors",
            "scf-forall-to-for",
            "scf-forall-to-parallel",
            "flatten-memref",
        ],
    ),
    (growing_buffers, &["expand-realloc"]),
    (
        |it| integers(it, "i32", "i64"),
        &[
            "arith-emulate-wide-int",
            "arith-int-range-narrowing{int-bitwidths-supported=8,16,32,40}",
        ],
    ),
    (
        |it| integers(it, "i4", "i8"),
        &[
            "arith-emulate-wide-int{widest-int-supported=4}",
            "arith-int-range-narrowing{int-bitwidths-supported=1,4,5,6}",
            "arith-unsigned-when-equivalent",
        ],
    ),
    (small_floats, &["arith-emulate-unsupported-floats{source-types=bf16,f16,f8E5M2}"]),
];

const GRID: &str = "memref<6x6xi32>";

/// Nests that pass values on through temporaries.
fn producers(it: &mut Generator<()>) {
    let tiled = "memref<6x6xi32, affine_map<(i, j) -> (i floordiv 4, j, i mod 4)>>";
    let buffers = [("%a", GRID), ("%t", GRID), ("%u", it.pick(&[GRID, GRID, tiled])), ("%b", GRID)];
    it.line(format!("func.func @f(%a: {GRID} {{llvm.noalias}}, %b: {GRID}, %x: i32) {{"));
    for (name, ty) in &buffers[1..3] {
        it.line(format!("{name} = memref.alloc() : {ty}"));
        if it.rng.bool() {
            it.line(format!("affine.for %i = 0 to 6 {{ affine.for %j = 0 to 6 {{ affine.store %x, {name}[%i, %j] : {ty} }} }}"));
        }
    }
    let repeats = it.rng.u32(..4) == 0;
    it.line(if repeats { "affine.for %round = 0 to 2 {" } else { "" });
    for stage in 1..buffers.len() {
        let usual = "%i, %j";
        let whole = ("0 to 6", "0 to 6");
        let (rows, columns) =
            it.pick(&[whole, whole, whole, ("1 to 6", "0 to 6"), ("0 to 2", "0 to 3")]);
        let mut places =
            vec![usual, usual, usual, usual, "%j, %i", "%i, 0", "5 - %i, %j", "2, %j mod 2"];
        places.extend(match rows {
            "1 to 6" => &["%i - 1, %j"; 3],
            "0 to 2" => &["%i * 3 + %j, 0", "%i + 1, %j + 2", "%i + %j, %j"],
            _ => &["%i, %j"; 3],
        });
        it.line(format!("affine.for %i = {rows} {{ affine.for %j = {columns} {{"));
        let mut value = it.define("arith.index_cast %j : index to i32".into());
        for count in 0..it.pick(&[1, 1, 2]) {
            let (name, ty) = if count == 0 { buffers[stage - 1] } else { it.pick(&buffers) };
            let place = it.pick(&places);
            let loaded = it.define(format!("affine.load {name}[{place}] : {ty}"));
            value = it.define(format!("arith.subi {loaded}, {value} : i32"));
        }
        let (name, ty) = buffers[stage];
        let place = it.pick(&places);
        it.line(format!("affine.store {value}, {name}[{place}] : {ty} }} }}"));
        if it.rng.u32(..6) == 0 {
            let (name, ty) = it.pick(&buffers);
            it.line(format!("affine.store %x, {name}[1, 1] : {ty}"));
        }
    }
    it.line(if repeats { "}" } else { "" });
    if it.rng.bool() {
        it.line(format!("memref.dealloc %t : {GRID}"));
    }
    it.line("return }");
}

/// An index from -4 to 11, which may be a constant.
fn bound(it: &mut Generator<()>, least: i32) -> String {
    if it.rng.u32(..3) == 0 {
        return it.pick(&["%n", "%m"]).into();
    }
    let number = it.rng.i32(least..least + 6);
    it.define(format!("arith.constant {number} : index"))
}

const INDICES: &str = "%zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %four = arith.constant 4 : index
  %mask = arith.constant 15 : index
  %low = arith.andi %p, %mask : index
  %high = arith.andi %q, %mask : index
  %n = arith.subi %low, %four : index
  %m = arith.subi %high, %four : index";

/// A loop over tiles around one over their points, whose result shows the order of all iterations.
fn tiled_loops(it: &mut Generator<()>) {
    it.line(format!("func.func @f(%p: index, %q: index) -> index {{ {INDICES}"));
    let lower = bound(it, -2);
    let upper = bound(it, 5);
    let size = it.rng.u32(1..5);
    it.line(format!(
        "%size = arith.constant {size} : index\n %dynamic = arith.addi %low, %one : index"
    ));
    let step = it.pick(&["%size", "%size", "%dynamic"]);
    it.line(format!(
        "%r = scf.for %i = {lower} to {upper} step {step} iter_args(%a = %p) -> index {{"
    ));
    let results = it.pick(&[
        "min affine_map<(i, n, s) -> (s, n - i)>",
        "min affine_map<(i, n, s) -> (2, n - i)>",
        "max affine_map<(i, n, s) -> (1, i - n + s + 1)>",
    ]);
    let end = if it.rng.u32(..3) == 0 {
        upper
    } else {
        it.define(format!("affine.{results}(%i, {upper}, {step})"))
    };
    it.line(format!("%s = scf.for %j = %zero to {end} step %size iter_args(%b = %a) -> index {{"));
    it.line(format!("%c = affine.apply affine_map<(b, i, j, e) -> ((b mod 1009) * 3 + i * 5 + j + e)>(%b, %i, %j, {end})"));
    it.line("scf.yield %c : index }\n scf.yield %s : index }\n return %r : index }");
}

/// Parallel loops in a row. No two iterations of one loop touch the same element, unless both read it.
fn parallel_loops(it: &mut Generator<()>) {
    it.line(format!("func.func @f(%a: {GRID} {{llvm.noalias}}, %b: {GRID} {{llvm.noalias}}, %p: index, %q: index) -> i32 {{ {INDICES}"));
    it.line("%end = affine.min affine_map<(n) -> (5, n)>(%n)\n %two = arith.constant 2 : index");
    let mut total = it.define("arith.constant 0 : i32".into());
    let ends = it.pick(&["%end, %end", "%four, %end", "%one, %four", "%one, %one"]);
    let steps = it.pick(&["%one, %one", "%one, %one", "%two, %one"]);
    for _ in 0..3 {
        let [from, to] = it.pick(&[["%a", "%b"], ["%b", "%a"]]);
        let kind = it.rng.u32(..6);
        let result = it.name();
        let head = format!("(%i, %j) = (%zero, %zero) to ({ends}) step ({steps})");
        it.line(match kind {
            0 => format!("scf.forall {head} {{"),
            1 => format!("{result} = scf.parallel {head} init ({total}) -> i32 {{"),
            _ => format!("scf.parallel {head} {{"),
        });
        it.line("%k = affine.apply affine_map<(i) -> (i + 1)>(%i)");
        let read = it.pick(&["%i, %j", "%i, %j", "%i, %j", "%j, %i", "%k, %j", "%i, %zero"]);
        let written = it.pick(&["%i, %j", "%i, %j", "%i, %j", "%j, %i", "%k, %j"]);
        it.line(format!("%x = memref.load {from}[{read}] : {GRID}\n %y = arith.muli %x, %x : i32"));
        it.line(format!("memref.store %y, {to}[{written}] : {GRID}"));
        if kind == 1 {
            it.line("scf.reduce(%x : i32) { ^bb0(%l: i32, %r: i32): %s = arith.addi %l, %r : i32\n scf.reduce.return %s : i32 }");
            total = result;
        }
        it.line("}");
    }
    it.line(format!("return {total} : i32 }}"));
}

fn growing_buffers(it: &mut Generator<()>) {
    it.line(format!("func.func @f(%x: i32, %p: index, %q: index) -> (i32, index) {{ {INDICES}"));
    it.line("%length = arith.addi %low, %one : index\n %b0 = memref.alloc() : memref<3xi32>");
    it.line("memref.store %x, %b0[%zero] : memref<3xi32>");
    let mut ty = "memref<3xi32>";
    for step in 0..3 {
        let (size, new) = it.pick(&[
            ("", "memref<2xi32>"),
            ("", "memref<9xi32>"),
            ("(%length)", "memref<?xi32>"),
        ]);
        it.line(format!("%b{} = memref.realloc %b{step}{size} : {ty} to {new}", step + 1));
        ty = new;
    }
    it.line(format!("%y = memref.load %b3[%zero] : {ty}\n %d = memref.dim %b3, %zero : {ty}"));
    it.line(format!("memref.dealloc %b3 : {ty}\n return %y, %d : i32, index }}"));
}

/// Wide arithmetic, on numbers or on vectors, in a function whose own types are narrow.
fn integers(it: &mut Generator<()>, half: &str, whole: &str) {
    let is_vector = it.rng.u32(..3) == 0;
    let of = |lane: &str| if is_vector { format!("vector<2x{lane}>") } else { lane.into() };
    let bits: u32 = half[1..].parse().unwrap();
    let constant = |it: &mut Generator<()>, number: u32| {
        let literal = if is_vector { format!("dense<{number}>") } else { number.to_string() };
        it.define(format!("arith.constant {literal} : {}", of(whole)))
    };
    let float = of(it.pick(&["f16", "f32", "f32", "f64"]));
    let [half, whole, index] = [half, whole, "index"].map(of);
    it.line(format!(
        "func.func @f(%a: {half}, %b: {half}, %c: {half}) -> ({half}, {half}, {float}) {{"
    ));
    let width = constant(it, bits);
    let mask = constant(it, 2 * bits - 1);
    let mut values = Vec::new();
    for name in ["%a", "%b", "%c"] {
        let cast = it.pick(&["extsi", "extui"]);
        values.push(it.define(format!("arith.{cast} {name} : {half} to {whole}")));
    }
    let high = it.define(format!("arith.shli {}, {width} : {whole}", values[0]));
    values.push(it.define(format!("arith.xori {high}, {} : {whole}", values[1])));
    for _ in 0..4 {
        let a = values[values.len() - 1].clone();
        let b = it.pick(&values);
        let sign = it.pick(&["si", "ui"]);
        let next = match it.rng.u32(..10) {
            0 | 1 => {
                let amount = it.define(format!("arith.andi {b}, {mask} : {whole}"));
                format!("arith.{} {a}, {amount} : {whole}", it.pick(&["shli", "shrui", "shrsi"]))
            }
            2 => {
                let predicate = it.pick(&["eq", "ne", "slt", "sle", "sgt", "ult", "uge"]);
                let test = it.define(format!("arith.cmpi {predicate}, {a}, {b} : {whole}"));
                format!("arith.select {test}, {a}, {high} : {}, {whole}", of("i1"))
            }
            3 => {
                let cast = it.pick(&["index_cast", "index_castui"]);
                let size = it.define(format!("arith.{cast} {a} : {whole} to {index}"));
                format!("arith.{cast} {size} : {index} to {whole}")
            }
            4 => {
                let real = it.define(format!("arith.{sign}tofp {a} : {whole} to {float}"));
                format!("arith.fpto{sign} {real} : {float} to {whole}")
            }
            5 | 6 => {
                let x = it.pick(&values[..3]);
                format!("arith.{}{sign} {x}, {b} : {whole}", it.pick(&["div", "rem", "min", "max"]))
            }
            _ => format!(
                "arith.{} {a}, {b} : {whole}",
                it.pick(&["addi", "subi", "muli", "andi", "ori"])
            ),
        };
        let next = it.define(next);
        values.push(next);
    }
    let last = &values[values.len() - 1];
    let sign = it.pick(&["si", "ui"]);
    it.line(format!("%top = arith.shrui {last}, {width} : {whole}\n %real = arith.{sign}tofp {last} : {whole} to {float}"));
    it.line(format!("%low = arith.trunci {last} : {whole} to {half}\n %high = arith.trunci %top : {whole} to {half}"));
    it.line(format!("return %low, %high, %real : {half}, {half}, {float} }}"));
}

fn small_floats(it: &mut Generator<()>) {
    let ty = it.pick(&["bf16", "f16", "f8E5M2"]);
    it.line(format!("func.func @f(%a: {ty}, %b: {ty}) -> ({ty}, i1) {{"));
    let mut value = "%a".to_string();
    for _ in 0..3 {
        let op = it.pick(&["addf", "subf", "mulf", "divf", "remf", "maximumf"]);
        value = it.define(format!("arith.{op} {value}, %b : {ty}"));
    }
    it.line(format!(
        "%less = arith.cmpf olt, {value}, %a : {ty}\n return {value}, %less : {ty}, i1 }}"
    ));
}

#[test]
fn no_pass_changes_what_its_idiom_does() {
    let first = setting("XOPT_RANDOM_SEED", 0);
    let count = 4 * setting("XOPT_RANDOM_PROGRAMS", 10);
    let mut options = CheckOptions::default();
    options.inputs = 16;
    let mut checker = Checker::new(options);
    for &(write, pipelines) in IDIOMS {
        for passes in pipelines {
            let pipeline: Pipeline = passes.parse().unwrap();
            let checked = checker.checked();
            for seed in first..first + count {
                let mut it = Generator::new(Rng::with_seed(seed), String::new(), ());
                write(&mut it);
                let text = it.text;
                let mut ir: Ir =
                    text.parse().unwrap_or_else(|fault| panic!("seed {seed}: {fault}\n{text}"));
                match checker.run_pipeline(&pipeline, &mut ir, RunOptions::default()) {
                    Ok(None) => {}
                    Ok(Some(it)) => panic!("seed {seed}: {}\n{text}\n{ir}", it.report),
                    Err(fault) => panic!("seed {seed}, {passes}: {fault}\n{text}"),
                }
            }
            println!("{passes}: {} changes checked", checker.checked() - checked);
            assert!(
                checker.checked() > checked,
                "{passes} never changed anything that could be checked"
            );
        }
    }
}
