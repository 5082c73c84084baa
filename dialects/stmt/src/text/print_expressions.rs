//! Writes expressions.

use xopt_facts::{Number, TermKind};
use xopt_func::Call;
use xopt_ir::prelude::*;

use super::print::{Printer, foreign};
use super::{OVERLOAD, syntax};
use crate::vocabulary::{ADDRESS, REINTERPRET, STRING, UNDEF, describe};
use crate::*;

/// More than any float needs.
const MAX_DECIMALS: usize = 1100;

/// A type as it is stated before a name.
fn stated(ty: Type) -> String {
    if is_pointer(ty) { syntax(ty) } else { format!("({})", syntax(ty)) }
}

/// The same, or nothing for the type that is assumed.
fn prefix(ty: Type) -> String {
    if ty == Type::I32 { String::new() } else { stated(ty) }
}

/// Floats have six decimals, as in Halide, unless that would change them.
fn literal(number: Number, ty: Type) -> String {
    let Number::Real(real) = number else { return format!("{}{}", prefix(ty), number.to_int()) };
    let keeps = |text: &String| text.parse().is_ok_and(|it| Number::Real(it).fit(ty) == number);
    let digits = (6..MAX_DECIMALS).map(|decimals| format!("{real:.decimals$}")).find(keeps);
    let digits = digits.unwrap_or("nan".into());
    match ty.float_format() {
        Some(FloatFormat::F32) => digits + "f",
        Some(FloatFormat::F16) => digits + "h",
        Some(FloatFormat::F64) => digits,
        _ => stated(ty) + &digits + "h",
    }
}

impl Printer<'_> {
    pub(super) fn value(&mut self, value: Value) -> Result<&mut Self> {
        let ir = self.ir;
        match self.scope.names.get(&value) {
            Some(name) if self.scope.arguments.contains(&value) => {
                self.out.extend([&prefix(ir.ty(value)), name].map(String::as_str));
            }
            Some(name) => self.out.push_str(name),
            None => self.operator(ir.defining_op(value).expect("arguments have names"))?,
        }
        Ok(self)
    }

    /// Writes a value, in parentheses if it has an infix operator.
    pub(super) fn operand(&mut self, value: Value) -> Result<&mut Self> {
        if self.scope.names.contains_key(&value) {
            return self.value(value);
        }
        let op = self.ir.defining_op(value).expect("arguments have names");
        let kind = describe(self.ir, op);
        let [open, close] =
            if kind.and_then(TermKind::infix).is_some() { ["(", ")"] } else { ["", ""] };
        self.text(open).described(op, kind)?;
        Ok(self.text(close))
    }

    pub(super) fn values(&mut self, values: &[Value]) -> Result<&mut Self> {
        for (index, &value) in values.iter().enumerate() {
            self.text(if index == 0 { "" } else { ", " }).value(value)?;
        }
        Ok(self)
    }

    pub(super) fn name(&mut self, user: Op, buffer: Value) -> Result<&mut Self> {
        self.out.push_str(self.scope.names.get(&buffer).ok_or_else(|| foreign(self.ir, user))?);
        Ok(self)
    }

    pub(super) fn access(&mut self, op: Op, buffer: Value, index: Value) -> Result<&mut Self> {
        self.name(op, buffer)?.text("[").value(index)?;
        if let Some(Alignment { modulus, remainder }) = alignment(self.ir, op) {
            self.text(format_args!(" aligned({modulus}, {remainder})"));
        }
        Ok(self.text("]"))
    }

    /// Writes a body that gives a value, as one expression.
    pub(super) fn lazy(&mut self, block: Block) -> Result<&mut Self> {
        let ir = self.ir;
        let mark = self.scope.mark();
        let mut roots = self.roots(block);
        let value = ir.operand(ir.last_op(block).expect("it ends in a yield"), 0);
        let last =
            roots.pop_if(|&mut it| ir.defining_op(value) == Some(it) && ir.has_one_use(value));
        for op in roots {
            match ir.cast::<Assert>(op) {
                Some(it) => {
                    self.text("let $ = require(").value(it.condition(ir))?.text(", 0, ");
                    self.lazy(it.message(ir))?.text(")");
                }
                None if ir.results(op).len() == 1 => self.binding(op)?,
                None => return Err(foreign(ir, op)),
            }
            self.text(" in ");
        }
        match last {
            Some(op) => self.operator(op)?,
            None => _ = self.value(value)?,
        }
        self.scope.leave(mark);
        Ok(self)
    }

    fn shuffle(&mut self, sources: &[Value], indices: &[i64]) -> Result<&mut Self> {
        let widths = Vec::from_iter(sources.iter().map(|&it| self.ir.ty(it).lane_count()));
        let count = sources.len();
        let total = widths.iter().sum::<usize>();
        let follows =
            |rule: &dyn Fn(usize) -> i64| (0..indices.len()).all(|it| indices[it] == rule(it));
        let step = indices.get(1).map_or(1, |second| second - indices[0]);
        let interleaved = |lane: usize| (lane % count * widths[0] + lane / count) as i64;
        let is_whole = indices.len() == total;
        if is_whole && follows(&|lane| lane as i64) {
            return self.text("concat_vectors(").values(sources);
        } else if is_whole && widths.iter().all(|&it| it == widths[0]) && follows(&interleaved) {
            return self.text("interleave_vectors(").values(sources);
        }
        let (name, numbers) = match indices {
            [_] => ("extract_element(", indices),
            _ if follows(&|lane| indices[0] + step * lane as i64) => {
                ("slice_vectors(", &[indices[0], step, indices.len() as i64][..])
            }
            _ => ("shuffle(", indices),
        };
        // Scalars could not be told from the numbers after them.
        if widths.contains(&1) {
            self.text(name).text("concat_vectors(").values(sources)?.text(")")
        } else {
            self.text(name).values(sources)?
        };
        numbers.iter().for_each(|number| _ = self.text(format_args!(", {number}")));
        Ok(self)
    }

    /// Writes what an op with one result computes.
    pub(super) fn operator(&mut self, op: Op) -> Result {
        self.described(op, describe(self.ir, op))
    }

    fn described(&mut self, op: Op, kind: Option<TermKind>) -> Result {
        let ir = self.ir;
        let ty = ir.ty(ir.result(op, 0));
        let args = Values::from_iter(ir.operands(op));
        let Some(kind) = kind else { return self.effect(op, ty, &args) };
        let copies = || ty.lane_count() / ir.ty(args[0]).lane_count();
        let callee = match kind {
            _ if let Some(number) = kind.number() => {
                let lane = literal(number, ty.lane());
                self.text(if ty.is_vector() {
                    format!("x{}({lane})", ty.lane_count())
                } else {
                    lane
                });
                return Ok(());
            }
            _ if let Some(symbol) = kind.infix() => {
                let space = if matches!(kind, TermKind::Mul | TermKind::Div) { "" } else { " " };
                self.operand(args[0])?.out.extend([space, symbol, space]);
                return self.operand(args[1]).map(drop);
            }
            TermKind::Not => return self.text("!").operand(args[0]).map(drop),
            // A buffer is its address.
            TermKind::Cast if ir.ty(args[0]).is_memref() && syntax(ty) == "(void *)" => {
                return self.value(args[0]).map(drop);
            }
            TermKind::Apply(STRING, text) => {
                self.text(format_args!("\"{text}\""));
                return Ok(());
            }
            TermKind::Apply(ADDRESS, name) => {
                self.text(stated(ty)).text("::").text(name);
                return Ok(());
            }
            TermKind::Shuffle(indices) => {
                return self.shuffle(&args, indices).map(|it| _ = it.text(")"));
            }
            TermKind::Ramp => {
                self.text("ramp(").values(&args)?.text(format_args!(", {})", copies()));
                return Ok(());
            }
            TermKind::Min => "min".into(),
            TermKind::Max => "max".into(),
            TermKind::Select => "select".into(),
            TermKind::Cast => syntax(ty),
            TermKind::Broadcast => format!("x{}", copies()),
            TermKind::Likely { innermost: true } => prefix(ty) + "likely_if_innermost",
            TermKind::Likely { .. } => prefix(ty) + "likely",
            TermKind::Reduce(by) => {
                format!("{}vector_reduce_{}", stated(ty), Reduction::of(by).keyword())
            }
            TermKind::Apply(REINTERPRET, _) => format!("reinterpret<{}>", syntax(ty)),
            TermKind::Apply(UNDEF, _) => prefix(ty) + "undef",
            TermKind::Apply(_, name) => format!("{}{name}", prefix(ty)),
            _ => return Err(foreign(ir, op)),
        };
        self.text(callee).text("(").values(&args)?.text(")");
        Ok(())
    }

    /// Writes an expression that reads memory or has effects.
    fn effect(&mut self, op: Op, ty: Type, args: &[Value]) -> Result {
        let ir = self.ir;
        if let Some(load) = ir.cast::<Load>(op) {
            let open = if load.mask(ir).is_some() { "(" } else { "" };
            self.text(open).text(stated(ty)).access(op, args[0], args[1])?;
            if let Some(mask) = load.mask(ir) {
                self.text(" if ").operand(mask)?.text(")");
            }
            return Ok(());
        } else if ir.is::<Read>(op) {
            self.text(stated(ty)).name(op, args[0])?.text("(").values(&args[1..])?;
        } else if let Some(it) = ir.cast::<If>(op) {
            self.text(prefix(ty)).text("if_then_else(").value(args[0])?;
            for arm in [it.then(ir)].into_iter().chain(it.otherwise(ir)) {
                self.text(", ").lazy(arm)?;
            }
        } else {
            let callee = match (ir.cast::<Call>(op), ir.cast::<Query>(op)) {
                (Some(call), _) if ir.results(op).len() == 1 => call.callee(ir).to_string(),
                (_, Some(query)) => query.callee(ir).to_string(),
                _ if ir.is::<Alloca>(op) => "alloca".into(),
                _ if ir.is::<Unreachable>(op) => "unreachable".into(),
                _ => return Err(foreign(ir, op)),
            };
            let name = callee.split(OVERLOAD).next().unwrap_or_default();
            self.text(prefix(ty)).text(name).text("(").values(args)?;
        }
        self.text(")");
        Ok(())
    }
}
