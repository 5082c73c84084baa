//! Kernels of the kinds that `-O3` rewrites: products, stencils and recurrences, with some of their
//! bounds, subscripts and conditions chosen at random. Sizes go from 0 to 15.

use fastrand::Rng;
use xopt::prelude::*;

use super::kit::Generator;

const MATRIX: &str = "memref<34x34xT>";

struct Kernel {
    /// Numbers that are in scope.
    values: Vec<String>,
    is_float: bool,
    /// The constant length of the next loop.
    window: Option<u8>,
}

impl Generator<Kernel> {
    fn iv(&mut self) -> String {
        self.pick(&self.ivs.clone())
    }

    /// A subscript that follows one induction variable, and now and then does something else.
    fn along(&mut self, iv: &str) -> String {
        let (other, shift) = (self.iv(), self.rng.u8(..3));
        match self.rng.u8(..24) {
            0 => format!("symbol(%n) - {iv} + 16"),
            1 => format!("{iv} + {other}"),
            2 => format!("{iv} * 2"),
            3 => format!("{other} + {shift}"),
            4 => format!("{iv} mod 3"),
            5..=8 => format!("{iv} + {shift}"),
            _ => format!("{iv} + 1"),
        }
    }

    fn element(&mut self, buffer: &str, [row, column]: [&str; 2]) -> String {
        format!("{buffer}[{}, {}] : {MATRIX}", self.along(row), self.along(column))
    }

    fn buffer(&mut self, usual: &'static str) -> &'static str {
        if self.rng.u8(..5) == 0 { self.pick(&["%A", "%B", "%C"]) } else { usual }
    }

    /// Reads along two induction variables, in either order.
    fn read(&mut self, usual: &'static str, [a, b]: [&str; 2]) -> String {
        let (buffer, order) =
            (self.buffer(usual), if self.rng.u8(..4) == 0 { [b, a] } else { [a, b] });
        let element = self.element(buffer, order);
        self.define(format!("affine.load {element}"))
    }

    fn arith(&mut self, op: &str, a: &str, b: &str) -> String {
        self.define(format!(
            "arith.{op}{} {a}, {b} : T",
            if self.state.is_float { "f" } else { "i" }
        ))
    }

    /// Depends on the order in which it is applied.
    fn update(&mut self, old: &str, term: &str) -> String {
        let new = match self.rng.u8(..12) {
            0 => {
                let iv = self.iv();
                let whole = self.define(format!("arith.index_cast {iv} : index to i32"));
                let number = if self.state.is_float {
                    self.define(format!("arith.sitofp {whole} : i32 to T"))
                } else {
                    whole
                };
                self.arith("add", term, &number)
            }
            1 => {
                let less = if self.state.is_float { "cmpf olt" } else { "cmpi slt" };
                let is_less = self.define(format!("arith.{less}, {old}, {term} : T"));
                self.define(format!(
                    "scf.if {is_less} -> T {{ scf.yield {term} : T }} else {{ scf.yield %k : T }}"
                ))
            }
            2 => {
                let earlier = self.pick(&self.state.values.clone());
                self.arith("add", term, &earlier)
            }
            _ => term.into(),
        };
        self.arith("sub", &new, old)
    }

    fn bounds(&mut self) -> String {
        if let Some(length) = self.state.window.take() {
            return format!("0 to {length}");
        }
        let (size, outer) = (self.pick(&["%n", "%m", "%n", "13"]), self.ivs.last().cloned());
        match (self.rng.u8(..12), outer.map(|_| self.iv())) {
            (0, Some(outer)) => format!("0 to affine_map<(d) -> (d)>({outer})"),
            (1, Some(outer)) => format!("affine_map<(d) -> (d + 1)>({outer}) to {size}"),
            (2, Some(outer)) => format!("0 to min affine_map<(d)[s] -> (d + 5, s)>({outer})[%m]"),
            (3, _) => format!("1 to {size}"),
            (4, _) if self.rng.bool() => format!("0 to {size} step 2"),
            _ => format!("0 to {size}"),
        }
    }

    /// A loop, which carries a number if `start` is one. Returns the last.
    fn repeat(
        &mut self,
        start: Option<&str>,
        body: impl FnOnce(&mut Self, &str, &str) -> Option<String>,
    ) -> String {
        let (bounds, [iv, carried, last]) = (self.bounds(), [(); 3].map(|()| self.name()));
        self.line(match start {
            Some(start) => format!(
                "{last} = affine.for {iv} = {bounds} iter_args({carried} = {start}) -> T {{"
            ),
            None => format!("affine.for {iv} = {bounds} {{"),
        });
        let known = self.state.values.len();
        self.ivs.push(iv.clone());
        if let Some(next) = body(self, &iv, &carried) {
            self.line(format!("affine.yield {next} : T"));
        }
        self.ivs.pop();
        self.state.values.truncate(known);
        self.line("}");
        last
    }

    fn each(&mut self, body: impl FnOnce(&mut Self, &str)) {
        self.repeat(None, |it, iv, _| {
            body(it, iv);
            None
        });
    }

    /// Updates an element, perhaps under a condition.
    fn accumulate(
        &mut self,
        buffer: &'static str,
        at: [&str; 2],
        term: impl FnOnce(&mut Self) -> String,
    ) {
        let is_guarded = self.rng.u8(..8) == 0;
        if is_guarded {
            let (a, b) = (self.iv(), self.iv());
            let test = self.pick(&[
                "a - b >= 0",
                "a + b - 7 >= 0",
                "a - b - 1 == 0",
                "a mod 2 == 0",
                "a == 0",
            ]);
            self.line(format!("affine.if affine_set<(a, b) : ({test})>({a}, {b}) {{"));
        }
        let (term, element) = (term(self), self.element(buffer, at));
        let old = self.define(format!("affine.load {element}"));
        let new = self.update(&old, &term);
        self.line(format!("affine.store {new}, {element}"));
        if is_guarded { self.line("}") } else { self.state.values.push(new) }
    }

    fn product(&mut self, [i, j, k]: [&str; 3]) -> String {
        let (a, b) = (self.read("%A", [i, k]), self.read("%B", [k, j]));
        let a = if self.rng.bool() { self.arith("mul", &a, "%k") } else { a };
        self.arith("mul", &a, &b)
    }

    fn perhaps_touch(&mut self, at: [&str; 2]) {
        if self.rng.u8(..3) == 0 {
            self.accumulate("%C", at, |it| it.read("%C", [at[1], at[1]]));
        }
    }

    /// Sums over a loop, in a carried value or in a cell of the function.
    fn sum(&mut self, term: impl FnOnce(&mut Self, &str) -> String) -> String {
        if self.rng.bool() {
            return self.repeat(Some("%k"), |it, k, old| {
                let term = term(it, k);
                Some(it.update(old, &term))
            });
        }
        if self.rng.u8(..6) > 0 {
            self.line("affine.store %k, %cell[0] : memref<1xT>");
        }
        self.each(|it, k| {
            let (term, old) = (term(it, k), it.define("affine.load %cell[0] : memref<1xT>".into()));
            let new = it.update(&old, &term);
            it.line(format!("affine.store {new}, %cell[0] : memref<1xT>"));
        });
        self.define("affine.load %cell[0] : memref<1xT>".into())
    }

    fn stencil_step(&mut self, from: &'static str, to: &'static str) {
        self.each(|it, i| {
            it.each(|it, j| {
                it.accumulate(to, [i, j], |it| {
                    let (up, left) = (
                        it.define(format!("affine.load {from}[{i}, {j} + 1] : {MATRIX}")),
                        it.read(from, [i, j]),
                    );
                    let right =
                        it.define(format!("affine.load {from}[{i} + 1, {j} + 2] : {MATRIX}"));
                    let near = it.arith("add", &up, &left);
                    it.arith("sub", &near, &right)
                });
            });
        });
    }

    /// Sums of a matrix along its rows and down its columns, in one loop or in two.
    fn both_sums(&mut self, i: &str) {
        let along = |it: &mut Self, j: &str| {
            it.accumulate("%C", ["0", i], |it| it.read("%A", [i, j]));
        };
        let down = |it: &mut Self, j: &str| {
            let buffer = it.pick(&["%B", "%B", "%B", "%C"]);
            it.accumulate(buffer, ["0", j], |it| it.read("%A", [i, j]));
        };
        if self.rng.bool() {
            self.each(|it, j| {
                along(it, j);
                down(it, j);
            });
        } else {
            self.each(along);
            self.each(down);
        }
    }

    /// Each element of a row follows from a neighbour, forwards or backwards.
    fn scan(&mut self, i: &str, j: &str) {
        let column = if self.rng.bool() { j.into() } else { format!("symbol(%m) - {j} + 15") };
        let [near, far] = [(); 2].map(|()| self.rng.u8(..3));
        let (old, term) = (
            self.define(format!("affine.load %B[{i}, {column} + {near}] : {MATRIX}")),
            self.read("%A", [i, j]),
        );
        let new = self.update(&old, &term);
        self.line(format!("affine.store {new}, %B[{i}, {column} + 1] : {MATRIX}"));
        if self.rng.u8(..3) == 0 {
            let buffer = self.pick(&["%B", "%C"]);
            self.line(format!("affine.store {old}, {buffer}[{i}, {column} + {far}] : {MATRIX}"));
        }
    }

    fn nest(&mut self) {
        match self.rng.u8(..12) {
            8 => self.each(Self::both_sums),
            11 => self.each(|it, i| {
                it.each(|it, j| {
                    it.state.window = Some(it.pick(&[0, 1, 3]));
                    let sum = it.sum(|it, k| {
                        let buffer = it.buffer("%A");
                        it.define(format!("affine.load {buffer}[{i} + 1, {j} + {k}] : {MATRIX}"))
                    });
                    it.accumulate("%C", [i, j], |_| sum);
                });
            }),
            9 | 10 => self.each(|it, i| it.each(|it, j| it.scan(i, j))),
            0 | 1 => self.each(|it, i| {
                it.each(|it, j| {
                    it.perhaps_touch([i, j]);
                    it.each(|it, k| it.accumulate("%C", [i, j], |it| it.product([i, j, k])));
                    it.perhaps_touch([i, j]);
                });
            }),
            2 => self.each(|it, i| {
                it.each(|it, j| {
                    let sum = it.sum(|it, k| it.product([i, j, k]));
                    it.accumulate("%C", [i, j], |_| sum);
                });
            }),
            3 => self.each(|it, _| {
                let other = it.pick(&["%A", "%B"]);
                it.stencil_step("%A", other);
                if other == "%B" {
                    it.stencil_step("%B", "%A");
                }
            }),
            4 => self.each(|it, i| {
                let sum = it.sum(|it, j| {
                    it.perhaps_touch([i, j]);
                    it.product([i, "0", j])
                });
                it.each(|it, j| it.accumulate("%C", [i, j], |_| sum));
            }),
            5 => self.each(|it, k| {
                it.each(|it, i| {
                    it.each(|it, j| {
                        it.accumulate("%A", [i, j], |it| {
                            let (a, b) = (it.read("%A", [i, k]), it.read("%A", [k, j]));
                            it.arith("add", &a, &b)
                        });
                    })
                })
            }),
            6 => self.each(|it, x| {
                it.each(|it, r| {
                    it.each(|it, s| {
                        it.accumulate("%C", ["0", x], |it| {
                            let pixel =
                                it.define(format!("affine.load %A[{r}, {x} + {s}] : {MATRIX}"));
                            let weight = it.read("%B", [r, s]);
                            it.arith("mul", &pixel, &weight)
                        });
                    })
                })
            }),
            _ => {
                let from = self.pick(&["%A", "%B"]);
                self.stencil_step(from, "%B");
            }
        }
    }
}

pub(crate) fn program(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let (is_float, promise) =
        (rng.u8(..3) == 0, if rng.u8(..4) == 0 { "" } else { " {llvm.noalias}" });
    let state = Kernel { values: vec!["%k".into()], is_float, window: None };
    let mut it = Generator::new(rng, String::new(), state);
    it.line(format!("func.func @f(%A: {MATRIX}{promise}, %B: {MATRIX}{promise}, %C: {MATRIX}, %k: T, %x: i4, %y: i4) {{"));
    it.line("%n = arith.index_castui %x : i4 to index\n%m = arith.index_castui %y : i4 to index");
    it.line("%cell = memref.alloca() : memref<1xT>\naffine.store %k, %cell[0] : memref<1xT>");
    (0..it.rng.u8(1..3)).for_each(|_| it.nest());
    it.line("return\n}");
    it.text.replace('T', if is_float { "f32" } else { "i32" })
}

/// A kernel with constants in place of its last two arguments.
pub(crate) fn with_sizes(text: &str, sizes: [u8; 2]) -> Ir {
    let mut ir: Ir = text.parse().unwrap();
    let function = ir.isolated_children(ir.root())[0];
    let entry = ir.entry_block(ir.region(function, 0)).unwrap();
    ir.set_cursor(Point::Start(entry));
    for (index, size) in [4, 5].into_iter().zip(sizes) {
        let constant = xopt::arith::constant(&mut ir, Type::int(4), size.into());
        ir.replace_all_uses(ir.args(entry)[index], constant);
    }
    ir
}
