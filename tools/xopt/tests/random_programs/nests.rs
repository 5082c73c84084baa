//! Drives the affine loop passes, with their options, through the checker on seeded loop nests.

use fastrand::Rng;
use xopt::interp::{CheckOptions, Checker};
use xopt::pass::RunOptions;
use xopt::prelude::*;

use super::kit::Generator;
use super::setting;

pub(super) const PASSES: [(&str, &[&str]); 15] = [
    (
        "affine-loop-unroll",
        &[
            "",
            "unroll-factor=3 cleanup-unroll",
            "unroll-factor=2",
            "unroll-factor=-1 unroll-full-threshold=4",
        ],
    ),
    ("affine-loop-unroll-jam", &["", "unroll-jam-factor=2", "unroll-jam-factor=3"]),
    ("affine-loop-tile", &["", "tile-size=2", "tile-sizes=3,2,1", "tile-size=3 separate"]),
    ("affine-loop-fusion", &["", "maximal", "maximal mode=producer"]),
    ("affine-loop-invariant-code-motion", &[""]),
    ("affine-scalrep", &[""]),
    ("affine-parallelize", &["", "parallel-reductions", "max-nested=1"]),
    ("affine-loop-normalize", &["", "promote-single-iter"]),
    ("affine-loop-coalescing", &[""]),
    ("affine-simplify-structures", &[""]),
    ("affine-loop-interchange", &["", "permutation=1,0", "permutation=2,0,1"]),
    ("affine-loop-skew", &["", "factor=1", "factor=-2"]),
    ("affine-loop-distribute", &[""]),
    ("affine-loop-peel", &["", "first=2 last=1", "first=0 last=2"]),
    (
        "affine-data-copy-generate",
        &["", "fast-mem-space=0 skip-non-unit-stride-loops", "fast-mem-capacity=1"],
    ),
];

const GRID: &str = "memref<18x18xi32>";
const WINDOW: &str = "memref<17x17xi32, strided<[18, 1], offset: 19>>";
const MAX_DEPTH: usize = 3;

/// Induction variables stay from 0 to 7, and subscripts from 0 to 16, unless `%x` or `%y` is a bound.
struct Nest {
    /// The `i32` values in scope.
    values: Vec<String>,
    buffers: Vec<(&'static str, &'static str)>,
    /// Out of 8, how often a subscript is not just the induction variable of its dimension.
    wildness: u32,
}

impl Generator<Nest> {
    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    fn iv(&mut self) -> String {
        self.rng.choice(&self.ivs).cloned().unwrap_or("%n".into())
    }

    fn subscript(&mut self, dim: usize) -> String {
        let (i, j, shift) = (self.iv(), self.iv(), self.rng.u32(..3));
        let own = self.ivs.iter().rev().nth(1 - dim).cloned().unwrap_or("0".into());
        if self.rng.u32(..8) >= self.state.wildness {
            return format!("{own} + 1");
        }
        match self.rng.u32(..12) {
            0 => format!("{i} + {j} + {shift}"),
            1 => format!("{i} * 2 + {shift}"),
            2 => format!("{i} - {j} + 8"),
            3 => format!(
                "({i} + {shift}) {} {}",
                self.pick(&["mod", "floordiv", "ceildiv"]),
                self.rng.u32(2..4)
            ),
            4 => format!("symbol(%n) - {i} + 7"),
            5 | 6 => shift.to_string(),
            7 => format!("{i} + {shift}"),
            _ => format!("{own} + {shift}"),
        }
    }

    fn place(&mut self) -> String {
        let (buffer, ty) = self.pick(&self.state.buffers.clone());
        format!("{buffer}[{}, {}] : {ty}", self.subscript(0), self.subscript(1))
    }

    fn operand(&mut self) -> String {
        match self.rng.u32(..8) {
            0 => self.pick(&self.state.values.clone()),
            1 => {
                let iv = self.iv();
                self.define(format!("arith.index_cast {iv} : index to i32"))
            }
            _ => {
                let place = self.place();
                self.define(format!("affine.load {place}"))
            }
        }
    }

    /// A value that shows the order in which it was made.
    fn mixed(&mut self) -> String {
        let (a, b) = (self.operand(), self.operand());
        let scaled = self.define(format!("arith.muli {a}, %three : i32"));
        let op = if self.one_in(40) { "divui" } else { "addi" };
        let sum = self.define(format!("arith.{op} {scaled}, {b} : i32"));
        self.state.values.push(sum.clone());
        sum
    }

    fn assignment(&mut self) {
        let (value, place) = (self.mixed(), self.place());
        self.line(format!("affine.store {value}, {place}"));
    }

    /// What the analysis knows less about.
    fn oddity(&mut self) {
        let (value, (buffer, ty), i, j) =
            (self.operand(), self.pick(&self.state.buffers.clone()), self.iv(), self.iv());
        let (t, u) = (self.name(), self.name());
        let text = match self.rng.u32(..8) {
            0 => format!("vector.print {value} : i32"),
            1 => format!("{t} = arith.cmpi ne, {value}, %three : i32\n cf.assert {t}, \"three\""),
            2 => format!(
                "{t} = arith.index_cast {value} : i32 to index\n {u} = arith.andi {t}, %seven : index\n memref.store {value}, {buffer}[{i}, {u}] : {ty}"
            ),
            3 => format!(
                "{t} = affine.vector_load {buffer}[{i}, {j}] : {ty}, vector<2xi32>\n affine.vector_store {t}, {buffer}[{i}, {j} + 2] : {ty}, vector<2xi32>"
            ),
            4 => format!(
                "{t} = arith.cmpi slt, {value}, %three : i32\n scf.if {t} {{ affine.store {value}, {} }}",
                self.place()
            ),
            5 => format!(
                "scf.for {t} = {i} to %seven step %seven {{ memref.store {value}, {buffer}[{t}, {j}] : {ty} }}"
            ),
            6 => {
                let row = "memref<4xi32, strided<[1], offset: ?>>";
                format!(
                    "{t} = memref.subview %c[1, {j}] [1, 4] [1, 1] : {GRID} to {row}\n affine.store {value}, {t}[{i} mod 4] : {row}"
                )
            }
            _ => format!(
                "{t} = memref.alloca() : memref<i32>\n affine.store {value}, {t}[] : memref<i32>\n {u} = affine.load {t}[] : memref<i32>\n affine.store {u}, {}",
                self.place()
            ),
        };
        self.line(text);
    }

    fn bounds(&mut self) -> String {
        let map = |results: &str, i: &str| format!("affine_map<(i)[n] -> ({results})>({i})[%m]");
        let (i, j) = (self.iv(), self.iv());
        let lower = match self.rng.u32(..20) {
            0 => "%m".into(),
            1 | 2 => map("i", &i),
            3 => map("i floordiv 2 + 1", &i),
            4 => format!("max {}", map(self.pick(&["i - 2, 0", "n - i, 1", "n, 2"]), &i)),
            5 if self.one_in(2) => "%y".into(),
            _ => self.pick(&["0", "0", "0", "1", "2"]).into(),
        };
        let upper = match self.rng.u32(..20) {
            0 | 1 => map("i + 1", &j),
            2 => map("7 - i", &j),
            3 | 4 => {
                format!("min {}", map(self.pick(&["i + 3, n", "i * 2, 7", "n, 5", "n, i, 6"]), &j))
            }
            5 | 6 => "%x".into(),
            _ => self.pick(&["%n", "%n", "%m", "8", "7", "6", "4", "1"]).into(),
        };
        format!("{lower} to {upper} step {}", self.pick(&[1, 1, 1, 1, 1, 2, 3]))
    }

    /// One nest, or a few in a row whose outer loops are alike.
    fn loops(&mut self) {
        let mut bounds = self.bounds();
        for _ in 0..self.pick(&[1, 1, 2]) {
            self.affine_loop(&bounds);
            if self.one_in(6) {
                self.assignment();
            }
            if self.one_in(4) {
                bounds = bounds.replacen("0 to", "1 to", 1).replace("to 7", "to 8");
            }
        }
    }

    fn affine_loop(&mut self, bounds: &str) {
        let ([i, result, a, b], outer) = ([(); 4].map(|()| self.name()), self.state.values.len());
        let carries = self.one_in(6);
        let init = if carries { self.operand() } else { String::new() };
        self.line(match carries {
            true => format!("{result}:2 = affine.for {i} = {bounds} iter_args({a} = {init}, {b} = %three) -> (i32, i32) {{"),
            false => format!("affine.for {i} = {bounds} {{"),
        });
        self.ivs.push(i);
        if self.ivs.len() < MAX_DEPTH && self.rng.usize(..MAX_DEPTH + 1) > self.ivs.len() {
            let bounds = self.bounds();
            self.affine_loop(&bounds);
        } else {
            (0..self.rng.u32(1..3)).for_each(|_| self.statement());
        }
        if carries {
            let (part, op) = (self.mixed(), self.pick(&["addi", "muli", "ori", "subi"]));
            let (first, second) = (
                self.define(format!("arith.{op} {a}, {part} : i32")),
                self.define(format!("arith.addi {part}, {b} : i32")),
            );
            let yielded =
                if self.one_in(3) { format!("{b}, {first}") } else { format!("{first}, {second}") };
            self.line(format!("affine.yield {yielded} : i32, i32"));
        }
        self.ivs.pop();
        self.state.values.truncate(outer);
        self.line("}");
        if carries {
            let (sum, place) =
                (self.define(format!("arith.subi {result}#0, {result}#1 : i32")), self.place());
            self.line(format!("affine.store {sum}, {place}"));
        }
    }

    fn conditional(&mut self) {
        let set = self.pick(&[
            "i - j >= 0",
            "i mod 2 == 0",
            "i - 1 >= 0, n - j - 1 >= 0",
            "i + j - n == 0",
            "j >= 0",
            "i - 9 >= 0",
        ]);
        let (i, j, outer) = (self.iv(), self.iv(), self.state.values.len());
        self.line(format!("affine.if affine_set<(i, j)[n] : ({set})>({i}, {j})[%n] {{"));
        for end in if self.one_in(2) { &["}"][..] } else { &["} else {", "}"] } {
            self.assignment();
            self.state.values.truncate(outer);
            self.line(end);
        }
    }

    fn statement(&mut self) {
        match self.rng.u32(..16) {
            0 => self.oddity(),
            1 | 2 => self.conditional(),
            3..7 if self.ivs.len() < MAX_DEPTH => self.loops(),
            _ => self.assignment(),
        }
    }
}

fn program(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut buffers = vec![
        ("%a", GRID),
        ("%b", GRID),
        ("%c", GRID),
        ("%d", GRID),
        ("%e", GRID),
        ("%table", GRID),
        ("%window", WINDOW),
    ];
    rng.shuffle(&mut buffers);
    buffers.truncate(rng.usize(1..5));
    let text = format!(
        "memref.global @table : {GRID} = dense<5>
func.func @f(%a: {GRID}, %b: {GRID}, %c: {GRID} {{llvm.noalias}}, %d: {GRID} {{llvm.noalias}}, %e: {GRID} {{llvm.noalias}}, %p: index, %q: index, %x: index, %y: index) {{
  %three = arith.constant 3 : i32
  %seven = arith.constant 7 : index
  %n = arith.andi %p, %seven : index
  %m = arith.andi %q, %seven : index
  %table = memref.get_global @table : {GRID}
  %window = memref.subview %d[1, 1] [17, 17] [1, 1] : {GRID} to {WINDOW}\n"
    );
    let (wildness, values) = (rng.u32(..7), vec!["%three".into()]);
    let mut it = Generator::new(rng, text, Nest { values, buffers, wildness });
    it.loops();
    it.text + "  return\n}\n"
}

#[test]
fn no_loop_pass_changes_what_a_nest_does() {
    let (first, count) = (setting("XOPT_RANDOM_SEED", 0), 2 * setting("XOPT_RANDOM_PROGRAMS", 10));
    let mut options = CheckOptions::default();
    options.inputs = 8;
    let (mut checker, mut fired) = (Checker::new(options), [0; PASSES.len()]);
    for seed in first..first + 10 * count {
        // Few nests suit some of the passes.
        if seed >= first + count && !fired.contains(&0) {
            break;
        }
        let (text, mut rng) = (program(seed), Rng::with_seed(seed));
        // Each pass sees the program as written, and what it makes goes to others.
        for start in 0..PASSES.len() {
            let mut ir: Ir =
                text.parse().unwrap_or_else(|fault| panic!("seed {seed}: {fault}\n{text}"));
            for index in [start, rng.usize(..PASSES.len()), rng.usize(..PASSES.len())] {
                let ((name, options), before, mut pipeline) =
                    (PASSES[index], ir.to_string(), Pipeline::new());
                pipeline.add(name, rng.choice(options).unwrap()).unwrap();
                match checker.run_pipeline(&pipeline, &mut ir, RunOptions::default()) {
                    Ok(None) => {}
                    Ok(Some(it)) => {
                        panic!("seed {seed}: {}\n{}", it.report, it.reproducer.unwrap_or_default())
                    }
                    Err(fault) => panic!("seed {seed}, {pipeline}: {fault}\n{before}"),
                }
                if ir.to_string() == before {
                    break;
                }
                fired[index] += 1;
            }
        }
    }
    let tally = Vec::from_iter(PASSES.iter().map(|pass| pass.0).zip(fired));
    println!("{checker}{tally:?}");
    assert!(!fired.contains(&0), "a pass never changed anything: {tally:?}");
}
