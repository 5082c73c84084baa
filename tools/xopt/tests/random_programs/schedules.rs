//! Nests that want one of the rarer schedules, on matrices that are large enough for it. Their subscripts are moved at
//! random, so that in many the schedule is not legal.

use std::collections::BTreeMap;

use fastrand::Rng;
use xopt::pass::RunOptions;
use xopt::prelude::*;

use super::engines::compare;
use super::kit::Generator;
use super::setting;

const SIDE: usize = 48;
const MATRIX: &str = "memref<48x48xT>";
/// What the remarks say of each mechanism.
const MECHANISMS: [&str; 10] = [
    "a wavefront of",
    "in wavefronts of tiles",
    "reversed",
    "with its sums reordered",
    "with masks for a condition",
    "with products in pairs",
    "with its updates reordered",
    "with no temporary",
    "tiled in time",
    "iterations at a time",
];

struct Numbers {
    is_float: bool,
}

impl Generator<Numbers> {
    /// Moves a subscript by up to `reach`, one time in `odds`.
    fn near(&mut self, subscript: &str, reach: i32, odds: u8) -> String {
        let shift = if self.rng.u8(..odds) == 0 { self.rng.i32(-reach..=reach) } else { 0 };
        format!("{subscript} + {}", 4 + shift)
    }

    fn cell(&mut self, buffer: &str, [row, column]: [&str; 2], odds: u8) -> String {
        format!("{buffer}[{}, {}] : {MATRIX}", self.near(row, 1, odds), self.near(column, 3, odds))
    }

    fn get(&mut self, buffer: &str, at: [&str; 2], odds: u8) -> String {
        let cell = self.cell(buffer, at, odds);
        self.define(format!("affine.load {cell}"))
    }

    fn put(&mut self, value: &str, buffer: &str, at: [&str; 2]) {
        let cell = self.cell(buffer, at, 16);
        self.line(format!("affine.store {value}, {cell}"));
    }

    fn op(&mut self, name: &str, a: &str, b: &str) -> String {
        let name = match (self.state.is_float, name) {
            (true, "maxs") => "maximumf".into(),
            (true, "xor") => "subf".into(),
            (true, _) => format!("{name}f"),
            (false, _) => format!("{name}i"),
        };
        self.define(format!("arith.{name} {a}, {b} : T"))
    }

    fn update(&mut self, name: &str, buffer: &str, at: [&str; 2], term: &str) {
        let old = self.get(buffer, at, 24);
        let new = if self.rng.u8(..8) == 0 {
            self.op(name, term, &old)
        } else {
            self.op(name, &old, term)
        };
        self.put(&new, buffer, at);
    }

    fn loops(&mut self, headers: &[&str], body: impl FnOnce(&mut Self)) {
        headers.iter().for_each(|header| self.line(format!("affine.for {header} {{")));
        body(self);
        self.line("}".repeat(headers.len()));
    }

    /// Differences of elements around one.
    fn stencil(&mut self, from: &str, to: &str, at: [&str; 2]) {
        let mut value = self.get("%C", at, 4);
        for _ in 0..self.rng.u8(1..5) {
            let tap = self.get(from, at, 1);
            value = self.op("sub", &tap, &value);
        }
        self.put(&value, to, at);
    }

    fn product(&mut self, [left, right]: [&str; 2], name: &str, to: &str) {
        let [a, b] =
            [(left, ["%i", "%k"]), (right, ["%k", "%j"])].map(|(buffer, [row, column])| {
                let at = if buffer != to && self.rng.u8(..3) == 0 {
                    [column, row]
                } else {
                    [row, column]
                };
                self.get(buffer, at, 12)
            });
        let term = self.op("mul", &a, &b);
        self.update(name, to, ["%i", "%j"], &term);
    }

    fn schedule(&mut self) {
        const UP_TO_I: &str = "0 to affine_map<(i) -> (i)>(%i)";
        const AFTER_I: &str = "affine_map<(i) -> (i + 1)>(%i) to %m";
        let sum = self.pick(&["add", "add", "sub", "maxs", "xor"]);
        let steps = format!("%t = 0 to {}", self.rng.u8(1..6));
        let plane = ["%i = 0 to %n", "%j = 0 to %m"];
        match self.rng.u8(..12) {
            0 | 1 => self.loops(&plane, |it| it.stencil("%A", "%A", ["%i", "%j"])),
            2 => self.loops(&[&steps], |it| {
                let other = it.pick(&["%A", "%B"]);
                it.loops(&plane, |it| it.stencil("%A", other, ["%i", "%j"]));
                if other == "%B" {
                    it.loops(&plane, |it| it.stencil("%B", "%A", ["%i", "%j"]));
                }
            }),
            3 => self.loops(&[&steps, "%j = 0 to %m"], |it| {
                let column = it.pick(&["%j", "39 - %j"]);
                let from = it.pick(&["%A", "%B"]);
                it.stencil(from, "%A", ["%t", column]);
            }),
            4 => {
                let columns = format!("%j = {}", self.pick(&[UP_TO_I, AFTER_I]));
                self.loops(&["%i = 0 to %n", &columns, "%k = 0 to 7"], |it| {
                    it.product(["%A", "%B"], sum, "%C")
                });
            }
            5 => {
                let terms =
                    format!("%j = {}", self.pick(&[UP_TO_I, AFTER_I, "0 to %m", "0 to 37"]));
                let row = self.pick(&["%i", "0"]);
                self.loops(&["%i = 0 to %n", &terms], |it| {
                    let [a, b] = [it.get("%A", ["%i", "%j"], 4), it.get("%B", ["0", "%j"], 4)];
                    let term = it.op("mul", &a, &b);
                    it.update(sum, "%C", [row, "0"], &term);
                });
            }
            6 => self.loops(&["%i = 0 to 3", "%j = 1 to %m"], |it| {
                let (left, first) =
                    (it.get("%A", ["%i", "%j - 1"], 12), it.pick(&[sum, sum, sum, "add"]));
                it.update(first, "%A", ["%i", "%j"], &left);
                it.loops(&["%k = 0 to affine_map<(j) -> (j)>(%j)"], |it| {
                    it.product(["%A", "%B"], sum, "%A")
                });
            }),
            7 => self.loops(
                &[
                    "%i = 0 to %n",
                    "%j = 0 to %m",
                    "%k = 0 to min affine_map<(i, j) -> (i, j, 5)>(%i, %j)",
                ],
                |it| {
                    it.product(["%A", "%A"], "sub", "%A");
                },
            ),
            8 if !self.state.is_float => {
                let depth = format!("%k = 0 to {}", self.pick(&[6, 7, 12]));
                self.loops(&["%i = 0 to 9", "%j = 0 to %m", &depth], |it| {
                    let [a, b] = ["%i, %k", "%k + 9, %j"].map(|at| {
                        let (short, sign) = (it.pick(&["i8", "i16"]), it.pick(&["s", "s", "u"]));
                        let number = it
                            .define(format!("affine.load %{short}[{at}] : memref<48x48x{short}>"));
                        it.define(format!("arith.ext{sign}i {number} : {short} to T"))
                    });
                    let term = it.op("mul", &a, &b);
                    it.update("add", "%C", ["%i", "%j"], &term);
                });
            }
            9 => self.loops(&["%i = 0 to %n"], |it| {
                for channel in 0..it.rng.u8(1..4) {
                    let column = (channel * it.rng.u8(..2)).to_string();
                    let term = it.get("%A", ["0", "%i"], 2);
                    it.update(sum, "%C", ["%i", &column], &term);
                }
            }),
            // Each step reads a row and a column that it also writes.
            10 => self.loops(&["%k = 0 to %n", "%i = 0 to 3", "%j = 0 to %m"], |it| {
                it.product(["%A", "%A"], sum, "%A")
            }),
            _ => {
                self.line(format!(
                    "%D = memref.alloc() : {MATRIX}\n%E = memref.alloc() : {MATRIX}"
                ));
                self.loops(&["%i = 0 to 48", "%j = 0 to 48"], |it| {
                    for to in ["%D", "%E", "%B"].into_iter().take(it.rng.usize(2..4)) {
                        let from = it.pick(&["%A", "%B"]);
                        let number =
                            it.define(format!("affine.load {from}[%i, 47 - %j] : {MATRIX}"));
                        it.line(format!("affine.store {number}, {to}[%i, %j] : {MATRIX}"));
                    }
                });
                let plane = ["%i = 0 to 38", "%j = 0 to 39"];
                self.loops(&plane, |it| it.stencil("%D", "%C", ["%i", "%j"]));
                self.loops(&plane, |it| it.stencil("%E", "%A", ["%i", "%j"]));
            }
        }
    }
}

fn program(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let element = rng.choice(["i32", "i32", "i32", "f32", "f64"]).unwrap();
    let mut it = Generator::new(rng, String::new(), Numbers { is_float: element != "i32" });
    it.line(format!("func.func @f(%n: index, %m: index) -> ({MATRIX}, {MATRIX}, {MATRIX}) {{"));
    let buffers =
        [("%A", element), ("%B", element), ("%C", element), ("%i8", "i8"), ("%i16", "i16")];
    for (buffer, element) in buffers {
        let convert = if element.starts_with('f') { "sitofp" } else { "trunci" };
        let factor = it.rng.u32(1000..);
        it.line(format!(
            "{buffer} = memref.alloc() : memref<48x48x{element}>
            affine.for %p = 0 to {} {{
              %mixed = affine.apply affine_map<(p) -> ((p * {factor}) mod 100003 - 50000)>(%p)
              %whole = arith.index_cast %mixed : index to i64
              %number = arith.{convert} %whole : i64 to {element}
              affine.store %number, {buffer}[%p floordiv {SIDE}, %p mod {SIDE}] : memref<48x48x{element}>
            }}",
            SIDE * SIDE
        ));
    }
    // That ends the region of the loops before it.
    it.line("vector.print %n : index");
    it.schedule();
    it.line(format!("return %A, %B, %C : {MATRIX}, {MATRIX}, {MATRIX}\n}}"));
    it.text.replace('T', element)
}

#[test]
fn rare_schedules_give_the_same_bits() {
    let (first, count) = (setting("XOPT_RANDOM_SEED", 0), setting("XOPT_RANDOM_PROGRAMS", 40));
    let mut reached = BTreeMap::<&str, u64>::new();
    xopt::ir::Workers::enter(|| {
        for seed in first..first + count {
            let (text, mut rng) = (program(seed), Rng::with_seed(!seed));
            let (bits, parallel) = (128 << rng.u8(..3), rng.u8(..3) == 0);
            let passes =
                format!("O3{{vector-bits={bits} l1-bytes=256 l2-bytes=4096 parallel={parallel}}}");
            let sizes = [[rng.u8(34..=39), rng.u8(34..=39)], [rng.u8(..40), rng.u8(..40)]];
            let inputs = sizes.map(|it| it.map(|size| size.to_string()).into());
            assert_eq!(compare(&text, &passes, &inputs), 2, "seed {seed}:\n{text}");

            let mut ir: Ir = text.parse().unwrap();
            let mut options = RunOptions::default();
            options.remarks = true;
            let (sender, remarks) = std::sync::mpsc::channel();
            ir.set_diagnostic_handler(move |it| sender.send(it.to_string()).unwrap());
            passes.parse::<Pipeline>().unwrap().run_with(&mut ir, options).unwrap();
            let remarks = String::from_iter(remarks.try_iter());
            for mechanism in MECHANISMS.into_iter().filter(|it| remarks.contains(it)) {
                *reached.entry(mechanism).or_default() += 1;
            }
        }
    });
    println!("of {count} nests: {reached:?}");
    let wanted = if count < 500 { MECHANISMS.len() / 2 } else { MECHANISMS.len() };
    assert!(reached.len() >= wanted, "too few mechanisms were reached: {reached:?}");
}
