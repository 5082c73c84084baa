//! LLVM's notation for expressions.

use xopt_ir::prelude::*;

use super::{BitOp, Expr, Exprs, Extreme, Kind, LoopId};

/// The size above which an expression is cut short: sharing can make its text exponential.
const SHOWN_SIZE: u32 = 2000;

impl Exprs {
    /// An expression in LLVM's notation, such as `{0,+,(4 * %n)}<nsw><%for>`.
    pub fn to_text(
        &self,
        expr: Expr,
        value_name: &dyn Fn(Value) -> String,
        loop_name: &dyn Fn(LoopId) -> String,
    ) -> String {
        if self.size(expr) > SHOWN_SIZE {
            return format!("<{} nodes>", self.post_order(expr).len());
        }
        let operands = self.operands(expr);
        let texts: Vec<String> =
            operands.iter().map(|&it| self.to_text(it, value_name, loop_name)).collect();
        let letter = |sign| if sign == Sign::Signed { 's' } else { 'u' };
        let infix = |operator: &str| format!("({})", texts.join(&format!(" {operator} ")));
        let cast = |name| {
            format!("({name} i{} {} to i{})", self.width(operands[0]), texts[0], self.width(expr))
        };
        let no_wrap = self.no_wrap(expr);
        let flags = match (no_wrap.holds(Sign::Unsigned), no_wrap.holds(Sign::Signed)) {
            (true, true) => "<nuw><nsw>",
            (true, false) => "<nuw>",
            (false, true) => "<nsw>",
            (false, false) => ["", "<nw>"][usize::from(no_wrap.never_laps())],
        };
        match *self.kind(expr) {
            Kind::Constant(ref value) if value.width() == 1 => value.is_one().to_string(),
            Kind::Constant(ref value) => value.to_string(),
            Kind::IndexWidth => "sizeof(index)".into(),
            Kind::Truncate => cast("trunc"),
            Kind::Extend(Sign::Signed) => cast("sext"),
            Kind::Extend(Sign::Unsigned) => cast("zext"),
            Kind::Add => infix("+") + flags,
            Kind::Mul => infix("*") + flags,
            Kind::Div(Sign::Unsigned) => infix("/u"),
            Kind::Div(Sign::Signed) => infix("floordiv"),
            Kind::Rem(Sign::Unsigned) => infix("%u"),
            Kind::Rem(Sign::Signed) => infix("mod"),
            Kind::Recurrence(id) => format!("{{{}}}{flags}<{}>", texts.join(",+,"), loop_name(id)),
            Kind::Extreme(Extreme::Min(sign)) => infix(&format!("{}min", letter(sign))),
            Kind::Extreme(Extreme::Max(sign)) => infix(&format!("{}max", letter(sign))),
            Kind::Compare(predicate) => infix(predicate.keyword()),
            Kind::Select => format!("({} ? {} : {})", texts[0], texts[1], texts[2]),
            Kind::Bits(BitOp::And) => infix("&"),
            Kind::Bits(BitOp::Or) => infix("|"),
            Kind::Bits(BitOp::Xor) => infix("^"),
            Kind::Bits(BitOp::Shl) => infix("<<"),
            Kind::Bits(BitOp::Shr(sign)) => infix(&format!(">>{}", letter(sign))),
            Kind::Choose(k) => format!("({} choose {k})", texts[0]),
            Kind::Series => format!("series({})", texts.join(", ")),
            Kind::Parameter(number) => format!("s{number}"),
            Kind::Unknown(value) => value_name(value),
            Kind::CouldNotCompute => "***COULDNOTCOMPUTE***".into(),
        }
    }
}
