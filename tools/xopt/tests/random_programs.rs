//! Drives every registered pass through the checker, on seeded random programs.
//!
//! `XOPT_RANDOM_PROGRAMS` says how many, and `XOPT_RANDOM_SEED` which is the first.

#[path = "random_programs/boxes.rs"]
mod boxes;
#[path = "random_programs/engines.rs"]
mod engines;
#[path = "random_programs/idioms.rs"]
mod idioms;
#[path = "random_programs/kernels.rs"]
mod kernels;
#[path = "random_programs/kit.rs"]
mod kit;
#[path = "random_programs/nests.rs"]
mod nests;
#[path = "random_programs/schedules.rs"]
mod schedules;
#[path = "random_programs/tensors.rs"]
mod tensors;
#[path = "random_programs/vectors.rs"]
mod vectors;

use std::collections::BTreeSet;

use fastrand::Rng;
use kit::Generator;
use xopt::interp::{CheckOptions, Checker};
use xopt::pass::{Pass, RunOptions};
use xopt::prelude::*;

const INTS: [&str; 4] = ["i8", "i32", "i64", "index"];
const TYPES: [&str; 6] = ["i1", "i8", "i32", "i64", "index", "f32"];
const BUFFER: &str = "memref<16xi32>";
const MAX_DEPTH: usize = 3;
/// The passes that do nothing, only print, or work on ops which these programs lack.
const IDLE: &[&str] = &[
    "O0",
    "affine-print-dependences",
    "approximate-math",
    "convert-complex-to-llvm",
    "convert-complex-to-standard",
    "convert-stmt-to-scf",
    "convert-ub-to-llvm",
    "lower-complex",
    "reconcile-unrealized-casts",
    "scev-expand",
    "scev-print",
    "sroa",
    "stmt-simplify",
    "stmt-unify-lets",
];

/// Writes a function a line at a time. Most inputs leave it defined.
struct Scope {
    /// The values in scope, and their types.
    values: Vec<(String, &'static str)>,
    depth: usize,
    may_call: bool,
}

impl Generator<Scope> {
    fn typed(&mut self, ty: &'static str, op: String) -> String {
        let name = self.define(op);
        self.state.values.push((name.clone(), ty));
        name
    }

    fn number(&mut self, ty: &'static str, value: impl std::fmt::Display) -> String {
        self.typed(ty, format!("arith.constant {value} : {ty}"))
    }

    /// A value in scope, most often a recent one, or now and then a new constant.
    fn value(&mut self, ty: &'static str) -> String {
        let known: Vec<&String> =
            self.state.values.iter().filter(|it| it.1 == ty).map(|it| &it.0).collect();
        if ty == BUFFER || !known.is_empty() && self.rng.u32(..5) > 0 {
            return known[self.rng.usize(..known.len()).max(self.rng.usize(..known.len()))].clone();
        }
        let literal = match ty {
            "i1" => self.pick(&["0", "1"]),
            "f32" => self.pick(&["0.0", "-0.0", "1.0", "-1.0", "2.0", "0.1", "0x7F800000"]),
            _ => self.pick(&["0", "0", "1", "1", "-1", "2", "3", "4", "7", "-8", "127", "-128"]),
        };
        self.number(ty, literal)
    }

    fn masked(&mut self, ty: &'static str, mask: u32) -> String {
        let (value, mask) = (self.value(ty), self.number(ty, mask));
        self.typed(ty, format!("arith.andi {value}, {mask} : {ty}"))
    }

    fn integer_op(&mut self) {
        let ty = self.pick(&INTS);
        let (a, mut b) = (self.value(ty), self.value(ty));
        let op = self.pick(&[
            "addi",
            "addi",
            "subi",
            "subi",
            "muli",
            "andi",
            "ori",
            "xori",
            "minsi",
            "maxsi",
            "minui",
            "maxui",
            "shli",
            "shrsi",
            "shrui",
            "divsi",
            "divui",
            "remsi",
            "remui",
            "ceildivsi",
            "ceildivui",
            "floordivsi",
        ]);
        if op.starts_with("sh") {
            b = self.masked(ty, 7);
        } else if (op.contains("div") || op.contains("rem")) && self.rng.u32(..8) > 0 {
            let bit = self.pick(&[1, 2, 4]);
            let bit = self.number(ty, bit);
            b = self.typed(ty, format!("arith.ori {b}, {bit} : {ty}"));
        }
        let has_flags = matches!(op, "addi" | "subi" | "muli" | "shli") && self.rng.u32(..6) == 0;
        let flags = if has_flags { self.pick(&[" overflow<nsw>", " overflow<nuw>"]) } else { "" };
        self.typed(ty, format!("arith.{op} {a}, {b}{flags} : {ty}"));
    }

    fn float_op(&mut self) {
        let (a, b) = (self.value("f32"), self.value("f32"));
        let op = self.pick(&["addf", "subf", "mulf", "divf", "maximumf", "minimumf"]);
        self.typed("f32", format!("arith.{op} {a}, {b} : f32"));
    }

    /// An op of the `math`, `index` or `vector` dialect.
    fn other_op(&mut self) {
        let (ty, op) = self.pick(&[
            ("f32", "math.absf"),
            ("f32", "math.floor"),
            ("i32", "math.ctpop"),
            ("i8", "math.ctlz"),
            ("index", "index.add"),
            ("index", "index.mul"),
            ("index", "index.maxs"),
            ("i32", "vector"),
            ("i64", "vector"),
        ]);
        let [a, b] = [(); 2].map(|()| self.value(ty));
        let text = if op.starts_with("math") {
            format!("{op} {a} : {ty}")
        } else if op.starts_with("index") {
            format!("{op} {a}, {b}")
        } else {
            let row = format!("vector<2x{ty}>");
            let pair = self.define(format!("vector.from_elements {a}, {b} : {row}"));
            let copies = self.define(format!("vector.broadcast {b} : {ty} to {row}"));
            let product = self.define(format!("arith.muli {pair}, {copies} : {row}"));
            self.pick(&[
                format!("vector.reduction <add>, {product} : {row} into {ty}"),
                format!("vector.extract {product}[0] : {ty} from {row}"),
            ])
        };
        self.typed(ty, text);
    }

    fn comparison(&mut self) -> String {
        let ty = self.pick(&TYPES);
        let (a, b) = (self.value(ty), self.value(ty));
        let test = match ty {
            "f32" => self.pick(&["f oeq", "f olt", "f uge", "f une", "f ord"]),
            _ => self.pick(&["i eq", "i ne", "i slt", "i sle", "i sgt", "i ult", "i uge"]),
        };
        self.typed("i1", format!("arith.cmp{test}, {a}, {b} : {ty}"))
    }

    fn select(&mut self) {
        let ty = if self.rng.u32(..8) == 0 { BUFFER } else { self.pick(&TYPES) };
        let (condition, a, b) = (self.comparison(), self.value(ty), self.value(ty));
        self.typed(ty, format!("arith.select {condition}, {a}, {b} : {ty}"));
    }

    fn cast(&mut self) {
        let (op, from, to) = self.pick(&[
            ("extsi", "i8", "i32"),
            ("extui", "i8", "i32"),
            ("extui", "i1", "i8"),
            ("extsi", "i1", "i32"),
            ("extsi", "i32", "i64"),
            ("trunci", "i64", "i32"),
            ("trunci", "i32", "i8"),
            ("trunci", "i8", "i1"),
            ("index_cast", "index", "i32"),
            ("index_cast", "i32", "index"),
            ("index_castui", "i8", "index"),
            ("index_cast", "index", "i64"),
            ("sitofp", "i32", "f32"),
            ("uitofp", "i8", "f32"),
        ]);
        let input = self.value(from);
        self.typed(to, format!("arith.{op} {input} : {from} to {to}"));
    }

    /// An affine expression of the induction variables, from 0 to 15.
    fn subscript(&mut self) -> String {
        let shift = self.rng.u32(..4);
        let mut iv = || self.rng.choice(&self.ivs).cloned().unwrap_or("1".into());
        let (i, j) = (iv(), iv());
        match self.rng.u32(..8) {
            0 => format!("{i} + {j} + {shift}"),
            1 => format!("{i} * 2 + {shift}"),
            2 => format!("9 - {i}"),
            3 => format!("({i} + {shift}) {} 2", self.pick(&["mod", "floordiv", "ceildiv"])),
            4 => shift.to_string(),
            _ => format!("{i} + {shift}"),
        }
    }

    fn access(&mut self) {
        let (dialect, place) = match self.rng.u32(..6) {
            0 => ("memref", "%slot[] : memref<i32>".into()),
            1 => (
                "memref",
                format!("{}[{}] : {BUFFER}", self.value(BUFFER), self.masked("index", 15)),
            ),
            2 => (
                "affine",
                format!("%window[{}] : memref<16xi32, strided<[1], offset: 1>>", self.subscript()),
            ),
            _ => ("affine", format!("{}[{}] : {BUFFER}", self.value(BUFFER), self.subscript())),
        };
        if self.rng.bool() {
            self.typed("i32", format!("{dialect}.load {place}"));
        } else {
            let value = self.value("i32");
            self.line(format!("{dialect}.store {value}, {place}"));
        }
    }

    /// Statements in a scope of their own, which sees `args`. Returns a value of type `ty`.
    fn scope(&mut self, args: &[(&String, &'static str)], ty: &'static str) -> String {
        let outer = self.state.values.len();
        self.state.values.extend(args.iter().map(|&(name, ty)| (name.clone(), ty)));
        self.state.depth += 1;
        (0..self.rng.u32(..5)).for_each(|_| self.statement());
        let result = self.value(ty);
        self.state.depth -= 1;
        self.state.values.truncate(outer);
        result
    }

    fn conditional(&mut self) {
        let (ty, condition, result) = (self.pick(&TYPES), self.comparison(), self.name());
        self.line(format!("{result} = scf.if {condition} -> {ty} {{"));
        for end in ["} else {", "}"] {
            let value = self.scope(&[], ty);
            self.line(format!("  scf.yield {value} : {ty} {end}"));
        }
        self.state.values.push((result, ty));
    }

    fn counted_loop(&mut self) {
        let (ty, iv_ty) = (self.pick(&TYPES), self.pick(&INTS));
        let mut bound = |most: i32| match self.rng.i32(-3..most) {
            -3 | -2 => self.masked(iv_ty, 7),
            fixed => self.number(iv_ty, fixed),
        };
        let (lower, upper, step) = (bound(3), bound(7), self.rng.u32(1..4));
        let (step, init) = (self.number(iv_ty, step), self.value(ty));
        let [result, i, carried] = [(); 3].map(|()| self.name());
        self.line(format!(
            "{result} = scf.for {i} = {lower} to {upper} step {step} iter_args({carried} = {init}) -> {ty} : {iv_ty} {{"
        ));
        let next = self.scope(&[(&i, iv_ty), (&carried, ty)], ty);
        self.line(format!("  scf.yield {next} : {ty} }}"));
        self.state.values.push((result, ty));
    }

    fn while_loop(&mut self) {
        let (start, limit, step) =
            (self.masked("i32", 3), self.masked("i32", 7), self.rng.u32(1..3));
        let (step, ty) = (self.number("i32", step), self.pick(&TYPES));
        let init = self.value(ty);
        let [count, result, i, carried, test, stepped] = [(); 6].map(|()| self.name());
        self.line(format!("{count}, {result} = scf.while ({i} = {start}, {carried} = {init}) : (i32, {ty}) -> (i32, {ty}) {{"));
        let passed = self.scope(&[(&i, "i32"), (&carried, ty)], ty);
        self.line(format!("  {test} = arith.cmpi slt, {i}, {limit} : i32"));
        self.line(format!("  scf.condition({test}) {i}, {passed} : i32, {ty}"));
        self.line(format!("}} do {{ ^body({i}: i32, {carried}: {ty}):"));
        let next = self.scope(&[(&i, "i32"), (&carried, ty)], ty);
        self.line(format!("  {stepped} = arith.addi {i}, {step} : i32"));
        self.line(format!("  scf.yield {stepped}, {next} : i32, {ty} }}"));
        self.state.values.extend([(count, "i32"), (result, ty)]);
    }

    /// One or two in a row, with the same bounds.
    fn affine_loops(&mut self) {
        let (lower, upper) = (self.pick(&["0", "0", "1", "%n"]), self.pick(&["6", "4", "1", "%n"]));
        let step = self.pick(&[1, 1, 2]);
        for _ in 0..self.rng.u32(1..3) {
            let i = self.name();
            self.line(format!("affine.for {i} = {lower} to {upper} step {step} {{"));
            let outer = self.state.values.len();
            self.state.values.push((i.clone(), "index"));
            self.ivs.push(i);
            self.state.depth += 1;
            for _ in 0..self.rng.u32(1..5) {
                if self.rng.u32(..3) > 0 { self.access() } else { self.statement() }
            }
            self.state.depth -= 1;
            self.ivs.pop();
            self.state.values.truncate(outer);
            self.line("}");
        }
    }

    /// Two blocks that join again. Only the body of a function may have them.
    fn diamond(&mut self) {
        let (ty, condition, result) = (self.pick(&TYPES), self.comparison(), self.name());
        let id = &result[1..];
        self.line(format!("cf.cond_br {condition}, ^yes{id}, ^no{id}"));
        for side in ["yes", "no"] {
            self.line(format!("^{side}{id}:"));
            let value = self.scope(&[], ty);
            self.line(format!("cf.br ^join{id}({value} : {ty})"));
        }
        self.line(format!("^join{id}({result}: {ty}):"));
        self.state.values.push((result, ty));
    }

    fn statement(&mut self) {
        match self.rng.u32(..if self.state.depth < MAX_DEPTH { 22 } else { 16 }) {
            0 => self.float_op(),
            1 | 2 => self.select(),
            3 | 4 => self.cast(),
            5..9 => self.access(),
            9 if self.state.may_call => {
                let (buffer, x) = (self.value(BUFFER), self.value("i32"));
                self.typed(
                    "i32",
                    format!("func.call @callee({buffer}, {x}) : ({BUFFER}, i32) -> i32"),
                );
            }
            10 | 11 => self.other_op(),
            16 => self.conditional(),
            17 => self.counted_loop(),
            18 => self.while_loop(),
            19 | 20 => self.affine_loops(),
            21 if self.state.depth == 0 => self.diamond(),
            _ => self.integer_op(),
        }
    }

    fn function(
        &mut self,
        name: &str,
        inputs: &[&'static str],
        outputs: &[&'static str],
        size: u32,
    ) {
        self.state.values = inputs.iter().map(|&ty| (self.name(), ty)).collect();
        let args =
            Vec::from_iter(self.state.values.iter().map(|(name, ty)| format!("{name}: {ty}")))
                .join(", ");
        self.text += &format!("func.func {name}({args}) -> ({}) {{\n", outputs.join(", "));
        let (seed, start) = (self.masked("i32", 5), self.value("i32"));
        self.line(format!("%n = arith.index_cast {seed} : i32 to index"));
        self.line("%slot = memref.alloca() : memref<i32>");
        self.line(format!("memref.store {start}, %slot[] : memref<i32>"));
        self.line("%table = memref.get_global @table : memref<17xi32>");
        self.line("%window = memref.subview %table[1] [16] [1] : memref<17xi32> to memref<16xi32, strided<[1], offset: 1>>");
        self.typed(
            BUFFER,
            format!("memref.subview %table[0] [16] [1] : memref<17xi32> to {BUFFER}"),
        );
        // The arguments are the likelier choices if they come later.
        self.state.values.reverse();
        (0..size).for_each(|_| self.statement());
        let results = Vec::from_iter(outputs.iter().map(|ty| self.value(ty))).join(", ");
        self.text += &format!("  return {results} : {}\n}}\n", outputs.join(", "));
    }
}

fn program(seed: u64) -> String {
    let table = Vec::from_iter(100..117);
    let text = format!("memref.global @table : memref<17xi32> = dense<{table:?}>\n");
    let rng = Rng::with_seed(seed);
    let mut it = Generator::new(rng, text, Scope { values: Vec::new(), depth: 0, may_call: false });
    it.function("private @callee", &[BUFFER, "i32"], &["i32"], 2);
    it.state.may_call = true;
    it.function("@f", &[&[BUFFER, BUFFER], &TYPES[..]].concat(), &[&TYPES[..], &INTS].concat(), 12);
    it.text
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect("a number"))
}

#[test]
fn no_pass_changes_what_a_program_does() {
    let (first, count) = (setting("XOPT_RANDOM_SEED", 0), setting("XOPT_RANDOM_PROGRAMS", 10));
    let mut options = CheckOptions::default();
    options.inputs = 8;
    let mut checker = Checker::new(options);
    let mut fired = BTreeSet::new();
    for seed in first..first + count {
        let text = program(seed);
        let mut passes = Pass::all().to_vec();
        Rng::with_seed(seed).shuffle(&mut passes);
        // Each pass sees the program as written, and as another pass leaves it.
        for pair in passes.iter().zip(passes.iter().cycle().skip(1)) {
            let mut ir: Ir =
                text.parse().unwrap_or_else(|fault| panic!("seed {seed}: {fault}\n{text}"));
            for name in [pair.0.name, pair.1.name] {
                let mut pipeline = Pipeline::new();
                let revision = ir.revision();
                let options = if name == "lower-to" {
                    "arith,cf,func,index,llvm,math,memref,ub,vector"
                } else {
                    ""
                };
                pipeline.add(name, options).unwrap();
                match checker.run_pipeline(&pipeline, &mut ir, RunOptions::default()) {
                    Ok(None) => {}
                    Ok(Some(it)) => {
                        panic!("seed {seed}: {}\n{}", it.report, it.reproducer.unwrap_or_default())
                    }
                    Err(fault) => {
                        panic!("seed {seed}, {} then {}: {fault}\n{text}", pair.0.name, pair.1.name)
                    }
                }
                if ir.revision() != revision {
                    fired.insert(name);
                }
            }
        }
    }
    println!("{checker}");
    assert!(checker.checked() as u64 >= count, "too little was checked: {checker}");
    let is_tested = |name: &&str| {
        fired.contains(name)
            || IDLE.contains(name)
            || tensors::PIPELINES
                .iter()
                .any(|passes| passes.split([',', '{']).any(|pass| pass == *name))
            || idioms::IDIOMS
                .iter()
                .flat_map(|it| it.1)
                .any(|pass| pass.split('{').next() == Some(name))
            || boxes::PASSES.contains(name)
            || nests::PASSES.iter().any(|pass| pass.0 == *name)
            || vectors::PIPELINES.iter().any(|passes| passes.contains(name))
    };
    let idle = Vec::from_iter(Pass::all().iter().map(|pass| pass.name).filter(|it| !is_tested(it)));
    // Another choice of seeds may miss a rare one.
    assert!(idle.is_empty() || first != 0 || count < 10, "never changed anything: {idle:?}");
}

/// Each size is given in turn, so that none, one, and more than whole tiles are all tried.
#[test]
fn optimized_kernels_give_the_same_bits() {
    let (first, count) = (setting("XOPT_RANDOM_SEED", 0), setting("XOPT_RANDOM_PROGRAMS", 10) * 2);
    let mut rewritten = 0;
    for seed in first..first + count {
        let (text, mut rng) = (kernels::program(seed), Rng::with_seed(!seed));
        let (bits, parallel) = (64 << rng.u8(..3), rng.u8(..3) == 0);
        let tuning =
            format!("O3{{vector-bits={bits} l1-bytes=256 l2-bytes=1024 parallel={parallel}}}");
        let mut ir: Ir =
            text.parse().unwrap_or_else(|fault| panic!("seed {seed}: {fault}\n{text}"));
        let pipeline: Pipeline = tuning.parse().unwrap();
        pipeline.run(&mut ir).unwrap_or_else(|fault| panic!("seed {seed}: {fault}\n{text}"));
        rewritten += u64::from(ir.to_string().contains("scf.for"));
        for sizes in [[0, 5], [1, 1], [15, 13], [rng.u8(..16), rng.u8(..16)]] {
            let [before, after] =
                [text.clone(), ir.to_string()].map(|it| kernels::with_sizes(&it, sizes));
            let mut options = CheckOptions::default();
            (options.inputs, options.seed) = (2, seed);
            let mut checker = Checker::new(options);
            if let Some(difference) = checker.compare(&before, &after) {
                panic!("seed {seed}, {tuning}, sizes {sizes:?}: {}\n{text}", difference.report);
            }
            assert_eq!(checker.unchecked(), 0, "seed {seed}: {checker}\n{text}");
        }
    }
    println!("{rewritten} of {count} kernels were rewritten");
    assert!(2 * rewritten >= count);
}
