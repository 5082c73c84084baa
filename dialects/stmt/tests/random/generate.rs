//! Random programs in Halide's text, with few names and small numbers so that rules meet them.

use fastrand::Rng;

const CONSTANTS: [i32; 12] = [0, 1, 1, 2, 2, 3, 4, 5, 8, -1, -2, -4];
const NARROW: [&str; 4] = ["uint8", "int8", "uint16", "uint32"];

pub(crate) struct Generator {
    rng: Rng,
    names: Vec<String>,
    /// Earlier pieces in scope, which are repeated so that things cancel and merge.
    numbers: Vec<String>,
    conditions: Vec<String>,
    statements: Vec<String>,
    fresh: usize,
}

impl Generator {
    pub(crate) fn program(seed: u64) -> String {
        let mut it = Generator {
            rng: Rng::with_seed(seed),
            names: ["x", "y", "z"].map(String::from).into(),
            numbers: Vec::new(),
            conditions: Vec::new(),
            statements: Vec::new(),
            fresh: 0,
        };
        let body = match seed % 3 {
            0 => (0..6).map(|_| format!("emit({})\n", it.number(4))).collect(),
            _ => it.block(3),
        };
        // Small numbers meet more conditions, and large ones come close to overflow.
        let inputs = match seed % 2 {
            0 => "let x = int32((int8)a)/8\nlet y = int32((int8)b)\nlet z = int32((int16)c)",
            _ => "let x = a\nlet y = b\nlet z = c/2",
        };
        format!(
            "external func main (a, b, c) {{
             {inputs}
             show(x, y, z)\nallocate t[int32 * 8]\nt[ramp(0, 1, 8)] = ramp(x % 64, 3, 8)
             {body}show(t[0], t[1], t[2], t[3], t[4], t[5], t[6], t[7])\n}}"
        )
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())].clone()
    }

    fn constant(&mut self) -> i32 {
        self.pick(&CONSTANTS)
    }

    fn number(&mut self, depth: u32) -> String {
        let Some(less) = depth.checked_sub(1).filter(|_| self.rng.u8(..8) > 0) else {
            return match self.rng.u8(..8) {
                0 | 1 => self.constant().to_string(),
                2 | 3 if !self.numbers.is_empty() => self.pick(&self.numbers.clone()),
                _ => self.pick(&self.names.clone()),
            };
        };
        let (a, k) = (self.number(less), self.constant());
        let text = match self.rng.u8(..24) {
            0..=4 => format!("({a} {} {})", self.pick(&["+", "-"]), self.number(less)),
            5..=10 => format!("({a} {} {k})", self.pick(&["+", "*", "/", "/", "%", "*"])),
            11 => format!("({a} {} {})", self.pick(&["*", "/", "%"]), self.number(0)),
            12..=16 => format!("{}({a}, {})", self.pick(&["min", "max"]), self.number(less)),
            17 | 18 => format!("select({}, {a}, {})", self.condition(less), self.number(less)),
            19 => format!("t[{a} % 8]"),
            20 => {
                let ty = self.pick(&NARROW);
                format!("int32(int16({}))", self.narrow(ty, depth))
            }
            21 => format!("extract_element({}, {})", self.vector(less), self.rng.u8(..4)),
            22 => format!("vector_reduce_{}({})", self.pick(&["add", "min"]), self.vector(less)),
            _ => match self.rng.u8(..5) {
                0 => format!("likely({a})"),
                1 => format!("int32((uint32)abs({a}))"),
                2 => format!("{}({a}, {k})", self.pick(&["shift_right", "bitwise_and"])),
                3 => format!("if_then_else({}, {a}, t[{k} % 8])", self.condition(less)),
                _ => format!("int32((int8)probe({a}))"),
            },
        };
        self.numbers.extend((text.len() < 40).then(|| text.clone()));
        text
    }

    fn narrow(&mut self, ty: &str, depth: u32) -> String {
        let Some(less) = depth.checked_sub(1) else {
            let leaf = self.number(0);
            return format!("{ty}({leaf})");
        };
        let (a, b) = (self.narrow(ty, less), self.narrow(ty, 0));
        let b = if self.rng.bool() { b } else { format!("{ty}({})", self.constant()) };
        match self.pick(&["+", "-", "*", "/", "%", "min", "max", "<", "=="]) {
            name @ ("min" | "max") => format!("{name}({a}, {b})"),
            test @ ("<" | "==") => format!("select({a} {test} {b}, {b}, {})", self.narrow(ty, 0)),
            symbol => format!("({a} {symbol} {b})"),
        }
    }

    /// Four lanes.
    fn vector(&mut self, depth: u32) -> String {
        let (less, k) = (depth.saturating_sub(1), self.constant());
        match self.rng.u8(..if depth == 0 { 3 } else { 11 }) {
            0 => format!("x4({})", self.number(less)),
            1 | 2 => format!("ramp({}, {k}, 4)", self.number(depth)),
            3 | 4 => format!("({} {} x4({k}))", self.vector(less), self.pick(&["*", "/", "%"])),
            5 | 6 => {
                format!("({} {} {})", self.vector(less), self.pick(&["+", "-"]), self.vector(less))
            }
            7 => format!(
                "{}({}, {})",
                self.pick(&["min", "max"]),
                self.vector(less),
                self.vector(less)
            ),
            8 => format!("select({}, {}, x4({k}))", self.mask(less), self.vector(less)),
            9 => format!("(t[ramp({}, 1, 4)] if {})", self.rng.u8(..2) * 4, self.mask(less)),
            _ => {
                let join = self.pick(&["concat", "interleave"]);
                let (a, b, step) = (self.vector(less), self.vector(less), self.rng.u8(1..3));
                format!("slice_vectors({join}_vectors({a}, {b}), 1, {step}, 4)")
            }
        }
    }

    fn mask(&mut self, depth: u32) -> String {
        format!("({} {} {})", self.vector(depth), self.pick(&["<", "<=", "=="]), self.vector(0))
    }

    fn condition(&mut self, depth: u32) -> String {
        let less = depth.saturating_sub(1);
        let text = match self.rng.u8(..12) {
            0..=2 if !self.conditions.is_empty() => return self.pick(&self.conditions.clone()),
            3 | 4 if depth > 0 => {
                format!(
                    "({} {} {})",
                    self.condition(less),
                    self.pick(&["&&", "||"]),
                    self.condition(less)
                )
            }
            5 if depth > 0 => format!("!{}", self.condition(depth)),
            6 => format!("(({} % 4) == {})", self.number(less), self.rng.u8(..3)),
            _ => {
                let symbol = self.pick(&["<", "<", "<=", ">", ">=", "==", "!="]);
                format!("({} {symbol} {})", self.number(depth), self.number(less))
            }
        };
        self.conditions.push(text.clone());
        text
    }

    fn block(&mut self, depth: u32) -> String {
        let scope =
            (self.names.len(), self.numbers.len(), self.conditions.len(), self.statements.len());
        let count = self.rng.u32(depth / 3 * 3..=depth + 2);
        let text = (0..count).map(|_| self.statement(depth) + "\n").collect();
        if self.names.len() > scope.0 {
            self.forget(scope);
        }
        text
    }

    fn forget(&mut self, (names, numbers, conditions, statements): (usize, usize, usize, usize)) {
        self.names.truncate(names);
        self.numbers.truncate(numbers);
        self.conditions.truncate(conditions);
        self.statements.truncate(statements);
    }

    fn bind(&mut self) -> String {
        self.fresh += 1;
        self.names.push(format!("v{}", self.fresh));
        format!("v{}", self.fresh)
    }

    fn statement(&mut self, depth: u32) -> String {
        let less = depth.saturating_sub(1);
        let text = match self.rng.u8(..if depth == 0 { 12 } else { 24 }) {
            0..=2 if !self.statements.is_empty() => self.pick(&self.statements.clone()),
            0..=4 => format!("emit({})", self.number(3)),
            5 | 6 => format!("t[{} % 8] = {}", self.number(0), self.number(1)),
            7 => format!("predicate ({})\nt[ramp(4, 1, 4)] = {}", self.mask(0), self.vector(2)),
            8 | 9 => {
                let value = self.number(2);
                return format!("let {} = {value}", self.bind());
            }
            10 => format!("assert({}, fail({}))", self.condition(1), self.number(1)),
            11 => match self.rng.u8(..4) {
                0 => format!("if ({}) {{\nunreachable()\n}}", self.condition(0)),
                1 => format!("t[{}] = 1", self.number(1)),
                _ => format!("t[0] = t[{}]", self.rng.u8(..2)),
            },
            12..=15 => format!("if ({}) {{\n{}}}", self.condition(1), self.block(less)),
            16..=19 => {
                let condition = self.condition(1);
                format!(
                    "if ({condition}) {{\n{}}} else {{\n{}}}",
                    self.block(less),
                    self.block(less)
                )
            }
            20..=22 => {
                let (min, extent) =
                    (self.number(1), format!("min({}, {})", self.number(1), self.rng.u8(1..5)));
                let scope = (
                    self.names.len(),
                    self.numbers.len(),
                    self.conditions.len(),
                    self.statements.len(),
                );
                let text =
                    format!("for ({}, {min}, {extent}) {{\n{}}}", self.bind(), self.block(less));
                self.forget(scope);
                text
            }
            _ => format!(
                "{} {{\n{}}}",
                self.pick(&["produce f", "atomic (t)", "fork"]),
                self.block(less)
            ),
        };
        self.statements.extend((text.len() < 200).then(|| text.clone()));
        text
    }
}
