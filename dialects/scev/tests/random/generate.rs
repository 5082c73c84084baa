//! Random loops over integers of 1 to 8 bits.

use std::fmt::Write;

use fastrand::Rng;

const PREDICATES: [&str; 10] = ["slt", "ult", "ne", "sle", "sgt", "ugt", "ule", "sge", "uge", "eq"];

pub(crate) struct Generator {
    rng: Rng,
    text: String,
    names: usize,
    width: u32,
    /// The type of counters, and of what the loops accumulate.
    ty: String,
    wide: String,
    invariants: Vec<String>,
    counters: Vec<String>,
    stores: bool,
}

/// A function of three integers and a buffer. If it `stores`, its loops write to the buffer.
pub(crate) fn program(seed: u64, stores: bool) -> String {
    let mut rng = Rng::with_seed(seed);
    let width = if rng.u8(..8) == 0 { rng.u32(1..=8) } else { rng.u32(4..=8) };
    let wide = rng.choice([width, width, width, 5, 16, 64]).unwrap();
    let (ty, wide) = (format!("i{width}"), format!("i{wide}"));
    let text = format!(
        "func.func @f(%a: {ty}, %b: {ty}, %c: {ty}, %m: memref<700x{ty}>) -> ({wide}, {wide}, {ty}) {{\n"
    );
    let invariants = ["%a", "%b", "%c"].map(String::from).into();
    let mut it = Generator {
        rng,
        text,
        names: 0,
        width,
        ty,
        wide,
        invariants,
        counters: Vec::new(),
        stores,
    };
    if it.rng.bool() {
        let may_be_poison = it.narrow("addi %a, %c overflow<nsw>");
        it.invariants.push(may_be_poison);
    }
    let inits = [it.invariant(), it.invariant()].map(|init| it.widen(&init));
    let next = |it: &mut Generator, inits| {
        if it.rng.u8(..4) == 0 { it.blocks(inits) } else { it.any_loop(inits) }
    };
    let first = next(&mut it, &inits);
    it.invariants.push(first.1.clone());
    let (sums, counter) = if it.rng.u8(..4) == 0 { next(&mut it, &first.0) } else { first.clone() };
    format!(
        "{}return {}, {}, {counter} : {w}, {w}, {}\n}}\n",
        it.text,
        sums[0],
        sums[1],
        it.ty,
        w = it.wide
    )
}

type Sums = [String; 2];

impl Generator {
    fn name(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    fn line(&mut self, line: String) {
        writeln!(self.text, "{line}").unwrap();
    }

    fn arith(&mut self, rest: String) -> String {
        let name = self.name();
        self.line(format!("{name} = arith.{rest}"));
        name
    }

    fn narrow(&mut self, rest: &str) -> String {
        self.arith(format!("{rest} : {}", self.ty))
    }

    fn broad(&mut self, rest: &str) -> String {
        self.arith(format!("{rest} : {}", self.wide))
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.rng.usize(..choices.len())]
    }

    fn number(&mut self, choices: &[i64]) -> String {
        let value = choices[self.rng.usize(..choices.len())].rem_euclid(1 << self.width);
        self.narrow(&format!("constant {value}"))
    }

    fn flags(&mut self) -> &'static str {
        self.pick(&["", "", "", " overflow<nsw>", " overflow<nsw>", " overflow<nuw>"])
    }

    fn invariant(&mut self) -> String {
        match self.rng.u8(..3) {
            0 => self.number(&[0, 0, 0, 1, 1, 2, 5, 7, -1, -3, 100, 127, 128]),
            _ => self.invariants[self.rng.usize(..self.invariants.len())].clone(),
        }
    }

    fn counter(&mut self) -> String {
        let outer = self.rng.usize(..self.counters.len());
        self.counters[if self.rng.bool() { outer } else { self.counters.len() - 1 }].clone()
    }

    fn widen(&mut self, value: &str) -> String {
        let cast = match self.wide[1..].parse::<u32>().unwrap().cmp(&self.width) {
            std::cmp::Ordering::Equal => return value.into(),
            std::cmp::Ordering::Less => "trunci",
            std::cmp::Ordering::Greater => self.pick(&["extsi", "extui"]),
        };
        self.arith(format!("{cast} {value} : {} to {}", self.ty, self.wide))
    }

    fn term(&mut self, depth: u32) -> String {
        let kind = if depth == 0 { self.rng.u8(..4) } else { self.rng.u8(..12) };
        match kind {
            _ if self.counters.is_empty() => self.invariant(),
            0 => self.invariant(),
            1..=3 => self.counter(),
            4..=6 => {
                let (op, flags) = (self.pick(&["addi", "addi", "subi", "muli"]), self.flags());
                let (a, b) = (self.term(depth - 1), self.term(depth - 1));
                self.narrow(&format!("{op} {a}, {b}{flags}"))
            }
            7..=9 => {
                let op = self.pick(&[
                    "divui",
                    "remui",
                    "divsi",
                    "remsi",
                    "floordivsi",
                    "ceildivsi",
                    "ceildivui",
                    "andi",
                    "andi",
                    "shrui",
                    "shrsi",
                    "shli",
                    "ori",
                ]);
                let (a, b) = (self.term(depth - 1), self.number(&[1, 2, 2, 3, 3, 4, 7, 21]));
                self.narrow(&format!("{op} {a}, {b}"))
            }
            10 => {
                let op = self.pick(&["minsi", "maxsi", "minui", "maxui", "xori", "divui", "shli"]);
                let (a, b) = (self.term(depth - 1), self.term(0));
                self.narrow(&format!("{op} {a}, {b}"))
            }
            _ => {
                let (test, a, b) = (self.condition(), self.term(depth - 1), self.term(0));
                self.narrow(&format!("select {test}, {a}, {b}"))
            }
        }
    }

    fn condition(&mut self) -> String {
        let (predicate, a, b) = (self.pick(&PREDICATES), self.term(1), self.term(0));
        self.narrow(&format!("cmpi {predicate}, {a}, {b}"))
    }

    fn update(&mut self, own: &str, other: &str) -> String {
        let term = self.term(2);
        let (term, fixed) = (self.widen(&term), self.invariant());
        let (fixed, flags) = (self.widen(&fixed), self.flags());
        match self.rng.u8(..18) {
            0..=4 => self.broad(&format!("addi {own}, {term}{flags}")),
            5 | 16 => self.broad(&format!("subi {own}, {other}")),
            17 => {
                let factor = self.number(&[2, 3, 5, -1, 6]);
                let factor = self.widen(&factor);
                self.broad(&format!("muli {own}, {factor}"))
            }
            6 => term,
            7 => other.into(),
            8 => {
                let op = self.pick(&["minsi", "maxsi", "minui", "maxui"]);
                self.broad(&format!("{op} {own}, {term}"))
            }
            9 => {
                let op =
                    self.pick(&["muli", "shrui", "shrsi", "shli", "xori", "ori", "andi", "divui"]);
                self.broad(&format!("{op} {own}, {fixed}"))
            }
            10 => {
                let factor = self.number(&[2, 3, 4, -1, 6]);
                let factor = self.widen(&factor);
                let scaled = self.broad(&format!("muli {own}, {factor}"));
                self.broad(&format!("addi {scaled}, {fixed}"))
            }
            11..=13 => {
                let (test, new) = (self.condition(), self.update(own, other));
                self.broad(&format!("select {test}, {new}, {own}"))
            }
            _ => {
                let (test, name, wide) = (self.condition(), self.name(), self.wide.clone());
                self.line(format!("{name} = scf.if {test} -> {wide} {{"));
                let new = self.update(own, other);
                self.store();
                self.line(format!(
                    "scf.yield {new} : {wide}\n}} else {{ scf.yield {own} : {wide} }}"
                ));
                name
            }
        }
    }

    fn store(&mut self) {
        if self.stores {
            let (place, value, cast) =
                (self.term(2), self.term(1), self.pick(&["index_cast", "index_castui"]));
            let place = self.arith(format!("{cast} {place} : {} to index", self.ty));
            let margin = self.arith("constant 300 : index".into());
            let place = self.arith(format!("addi {place}, {margin} : index"));
            self.line(format!("memref.store {value}, %m[{place}] : memref<700x{}>", self.ty));
        }
    }

    fn body(&mut self, counter: &str, [x, y]: &Sums) -> Sums {
        self.counters.push(counter.into());
        self.store();
        let next = if self.counters.len() < 3 && self.rng.usize(..1 + 2 * self.counters.len()) == 0
        {
            self.any_loop(&[x.clone(), y.clone()]).0
        } else {
            [self.update(x, y), if self.rng.bool() { self.update(y, x) } else { y.clone() }]
        };
        self.counters.pop();
        next
    }

    fn stepped(&mut self, counter: &str) -> String {
        let step = if self.rng.u8(..8) == 0 {
            self.invariant()
        } else {
            self.number(&[1, 1, 1, 1, 1, -1, -1, 2, 3, 4, -6])
        };
        let (op, flags) = (self.pick(&["addi", "addi", "addi", "subi"]), self.flags());
        self.narrow(&format!("{op} {counter}, {step}{flags}"))
    }

    fn test(&mut self, counter: &str, bound: &str) -> String {
        let choices = self.rng.usize(3..=10);
        let predicate = self.pick(&PREDICATES[..choices]);
        let test = self.narrow(&format!("cmpi {predicate}, {counter}, {bound}"));
        if self.rng.u8(..6) > 0 {
            return test;
        }
        let (other, op) = (self.invariant(), self.pick(&["andi", "andi", "ori"]));
        let other = self.test(counter, &other);
        self.arith(format!("{op} {test}, {other} : i1"))
    }

    /// Gives the sums, and the last counter if there is one.
    fn any_loop(&mut self, inits: &Sums) -> (Sums, String) {
        let (from, to, ty, wide) = (self.term(0), self.term(1), self.ty.clone(), self.wide.clone());
        let [result, i, x, y] = [(); 4].map(|_| self.name());
        let (sums, results) = ([x.clone(), y.clone()], [0, 1].map(|it| format!("{result}#{it}")));
        let carried = format!("{x} = {}, {y} = {}", inits[0], inits[1]);
        if self.rng.u8(..5) < 3 {
            let step = if self.rng.u8(..8) == 0 {
                self.invariant()
            } else {
                self.number(&[1, 1, 1, 1, 2, 3, 7])
            };
            let sign = self.pick(&["", "", "unsigned "]);
            self.line(format!("{result}:2 = scf.for {sign}{i} = {from} to {to} step {step} iter_args({carried}) -> ({wide}, {wide}) : {ty} {{"));
            let [x, y] = self.body(&i, &sums);
            self.line(format!("scf.yield {x}, {y} : {wide}, {wide}\n}}"));
            return (results, from);
        }
        let ([j, k, l, bound, old_bound], types) =
            ([(); 5].map(|_| self.name()), format!("{wide}, {wide}, {ty}, {ty}"));
        self.line(format!("{result}:4 = scf.while ({carried}, {i} = {from}, {bound} = {to}) : ({types}) -> ({types}) {{"));
        let second =
            format!("}} do {{\n^bb0({k}: {wide}, {l}: {wide}, {j}: {ty}, {old_bound}: {ty}):");
        if self.rng.bool() {
            let test = self.test(&i, &bound);
            self.line(format!("scf.condition({test}) {x}, {y}, {i}, {bound} : {types}\n{second}"));
            let ([x, y], next) = (self.body(&j, &[k, l]), self.stepped(&j));
            let bound = if self.rng.u8(..5) == 0 { self.stepped(&old_bound) } else { old_bound };
            self.line(format!("scf.yield {x}, {y}, {next}, {bound} : {types}\n}}"));
        } else {
            let ([x, y], next) = (self.body(&i, &sums), self.stepped(&i));
            let tested = if self.rng.u8(..4) == 0 { &i } else { &next };
            let test = self.test(tested, &bound);
            self.line(format!(
                "scf.condition({test}) {x}, {y}, {next}, {bound} : {types}\n{second}"
            ));
            self.line(format!("scf.yield {k}, {l}, {j}, {old_bound} : {types}\n}}"));
        }
        (results, format!("{result}#2"))
    }

    /// A guarded loop of blocks with two exits.
    fn blocks(&mut self, [x, y]: &Sums) -> (Sums, String) {
        let start = self.text.len();
        let (from, to, stop) = (self.invariant(), self.invariant(), self.invariant());
        let (guard, types) =
            (self.test(&from, &to), format!("{w}, {w}, {}", self.ty, w = self.wide));
        let args = |names: [&str; 3]| {
            format!(
                "{}: {w}, {}: {w}, {}: {}",
                names[0],
                names[1],
                names[2],
                self.ty,
                w = self.wide
            )
        };
        let (head, done) = (args(["%x", "%y", "%i"]), args(["%r", "%s", "%t"]));
        self.line(format!("cf.cond_br {guard}, ^head({x}, {y}, {from} : {types}), ^done({y}, {x}, {to} : {types})\n^head({head}):"));
        let inside = self.test("%i", &to);
        self.line(format!("cf.cond_br {inside}, ^body, ^done(%x, %y, %i : {types})\n^body:"));
        let ([x, y], next) = (self.body("%i", &["%x".into(), "%y".into()]), self.stepped("%i"));
        let tested = if self.rng.bool() { "%i" } else { &next };
        let (test, passed) = (self.test(tested, &stop), format!("({x}, {y}, {next} : {types})"));
        let [yes, no] = if self.rng.bool() { ["head", "done"] } else { ["done", "head"] };
        self.line(format!("cf.cond_br {test}, ^{yes}{passed}, ^{no}{passed}\n^done({done}):"));
        // Its names are made its own, since a function may have two such loops.
        let mut own = self.text.split_off(start);
        for name in ["^head", "^body", "^done", "%x", "%y", "%i", "%r", "%s", "%t"] {
            own = own.replace(name, &format!("{}v{start}{}", &name[..1], &name[1..]));
        }
        self.text += &own;
        (["r", "s"].map(|it| format!("%v{start}{it}")), format!("%v{start}t"))
    }
}
