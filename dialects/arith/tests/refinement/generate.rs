//! Random expressions, with the repeated operands and extreme constants that rewrites look for.

use std::fmt::Write;

use fastrand::Rng;
use xopt_ir::prelude::*;

pub(crate) const COMMON: &[&str] = &["addi", "subi", "subi", "muli", "andi", "ori", "xori"];
pub(crate) const RARE: &[&str] = &[
    "divsi",
    "divui",
    "ceildivsi",
    "ceildivui",
    "floordivsi",
    "remsi",
    "remui",
    "shli",
    "shrsi",
    "shrui",
    "minsi",
    "maxsi",
    "minui",
    "maxui",
];
// `maxnumf` and `minnumf` may give either zero, so they have no one result to compare with.
const FLOAT: &[&str] = &["addf", "subf", "mulf", "divf", "remf", "minimumf", "maximumf"];
pub(crate) const INT_PREDICATES: &[&str] =
    &["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];
const FLOAT_PREDICATES: &[&str] = &["oeq", "one", "olt", "oge", "ueq", "une", "ule", "ugt", "uno"];

fn parse_type(name: &str) -> Type {
    match FloatFormat::ALL.iter().find(|format| format.name() == name) {
        Some(&format) => Type::float(format),
        None => name[1..].parse().map_or(Type::INDEX, Type::int),
    }
}

pub(crate) fn random_scalar(rng: &mut Rng, ty: Type) -> Scalar {
    let width = ty.width().unwrap();
    let Some(format) = ty.float_format() else {
        return match rng.u8(..40) {
            0 => Scalar::Poison,
            1..5 => Int::min_value(width, Sign::Signed).into(),
            5..9 => Int::max_value(width, Sign::Signed).into(),
            9..30 => Int::new(width, rng.i64(-2..=3)).into(),
            _ => Int::new(width, rng.i64(..)).into(),
        };
    };
    let special = [0.0, 1.0, 2.5, 127.0, 1e-7, 1e30, f64::INFINITY, f64::NAN];
    let value =
        rng.choice(special).filter(|_| rng.u8(..4) > 0).unwrap_or_else(|| rng.f64() * 300.0);
    Float::from_f64(format, value).with_sign(rng.bool()).into()
}

pub(crate) struct Generator<'a> {
    rng: Rng,
    types: &'a [&'static str],
    values: Vec<Type>,
    args: Vec<String>,
    body: String,
}

impl<'a> Generator<'a> {
    pub(crate) fn new(rng: Rng, types: &'a [&'static str]) -> Self {
        Generator { rng, types, values: Vec::new(), args: Vec::new(), body: String::new() }
    }

    pub(crate) fn function(mut self) -> String {
        let ty = self.any_type();
        let depth = self.rng.u32(2..=3);
        let result = self.computed(ty, depth);
        let args = self.args.join(", ");
        let body = self.body;
        format!("func.func @f({args}) -> {ty} {{\n{body}return {result} : {ty}\n}}")
    }

    fn pick(&mut self, words: &[&'static str]) -> &'static str {
        words[self.rng.usize(..words.len())]
    }

    fn any_type(&mut self) -> Type {
        parse_type(self.pick(self.types))
    }

    fn name(&mut self, ty: Type) -> String {
        self.values.push(ty);
        format!("%v{}", self.values.len() - 1)
    }

    fn define(&mut self, ty: Type, text: &str) -> String {
        let name = self.name(ty);
        writeln!(self.body, "{name} = {text}").unwrap();
        name
    }

    fn value(&mut self, ty: Type, depth: u32) -> String {
        let known: Vec<usize> =
            (0..self.values.len()).filter(|&it| self.values[it] == ty).collect();
        match (self.rng.u8(..10), self.rng.choice(known)) {
            (0..2, Some(known)) => format!("%v{known}"),
            (0..5, _) => match random_scalar(&mut self.rng, ty) {
                Scalar::Poison => self.define(ty, &format!("ub.poison : {ty}")),
                value => self.define(ty, &format!("arith.constant {}", Attr::splat(ty, value))),
            },
            _ if depth > 0 => self.computed(ty, depth),
            _ => {
                let name = self.name(ty);
                self.args.push(format!("{name}: {ty}"));
                name
            }
        }
    }

    fn pair(&mut self, ty: Type, depth: u32) -> String {
        format!("{}, {}", self.value(ty, depth), self.value(ty, depth))
    }

    fn flags(&mut self, op: &str) -> &'static str {
        self.pick(match op {
            "addi" | "subi" | "muli" | "shli" | "trunci" => {
                &["", "overflow<nsw>", "overflow<nuw>", "overflow<nsw, nuw>"]
            }
            "divsi" | "divui" | "shrsi" | "shrui" => &["", "exact"],
            _ if FLOAT.contains(&op) => &["", "", "fastmath<nnan>", "fastmath<ninf>"],
            _ => &[""],
        })
    }

    fn computed(&mut self, ty: Type, depth: u32) -> String {
        let depth = depth - 1;
        let from = self.any_type();
        let text = match self.rng.u8(..20) {
            0..2 => {
                format!(
                    "arith.select {}, {} : {ty}",
                    self.value(Type::I1, depth),
                    self.pair(ty, depth)
                )
            }
            2..7 if let Some(op) = self.cast(from, ty) => {
                format!(
                    "arith.{op} {} {} : {from} to {ty}",
                    self.value(from, depth),
                    self.flags(op)
                )
            }
            7..13 if ty == Type::I1 => {
                let (op, predicates) = if from.is_float() {
                    ("cmpf", FLOAT_PREDICATES)
                } else {
                    ("cmpi", INT_PREDICATES)
                };
                format!("arith.{op} {}, {} : {from}", self.pick(predicates), self.pair(from, depth))
            }
            7..11 if ty.is_float() => format!("arith.negf {} : {ty}", self.value(ty, depth)),
            13 if !ty.is_float() => return self.extended(ty, depth),
            roll => {
                let op = self.pick(if ty.is_float() {
                    FLOAT
                } else if roll > 15 {
                    RARE
                } else {
                    COMMON
                });
                format!("arith.{op} {} {} : {ty}", self.pair(ty, depth), self.flags(op))
            }
        };
        self.define(ty, &text)
    }

    fn extended(&mut self, ty: Type, depth: u32) -> String {
        let operands = self.pair(ty, depth);
        let op = self.pick(&["mulsi", "mului", "addui"]);
        let (second, suffix) = if op == "addui" { (Type::I1, ", i1") } else { (ty, "") };
        let (low, high) = (self.name(ty), self.name(second));
        writeln!(self.body, "{low}, {high} = arith.{op}_extended {operands} : {ty}{suffix}")
            .unwrap();
        if second == ty && self.rng.bool() { high } else { low }
    }

    fn cast(&mut self, from: Type, to: Type) -> Option<&'static str> {
        let has_index = from == Type::INDEX || to == Type::INDEX;
        let widens = from.width() < to.width();
        Some(self.pick(match (from.is_float(), to.is_float()) {
            _ if from == to => return None,
            (false, false) if has_index => &["index_cast", "index_castui"],
            _ if has_index => return None,
            (false, false) if widens => &["extsi", "extui"],
            (false, false) => &["trunci"],
            (true, true) if widens => &["extf"],
            (true, true) => &["truncf"],
            (false, true) => &["sitofp", "uitofp"],
            (true, false) => &["fptosi", "fptoui"],
        }))
    }
}
