//! LLVM's notation for expressions.

use Sign::{Signed, Unsigned};
use xopt_ir::prelude::*;

use super::ExprKind::*;
use super::{BitOp, Expr, Exprs, LoopId, MinMax};

/// The size above which an expression is cut short: sharing can make its text exponential.
const MAX_SHOWN_SIZE: u32 = 2000;

impl Exprs {
    /// An expression in LLVM's notation, such as `{0,+,(4 * %n)}<nsw><%for>`.
    pub fn to_text(
        &self,
        expr: Expr,
        value_name: &dyn Fn(Value) -> String,
        loop_name: &dyn Fn(LoopId) -> String,
    ) -> String {
        if self.size(expr) > MAX_SHOWN_SIZE {
            return format!("<{} nodes>", self.post_order(expr).len());
        }
        let operands = self.operands(expr);
        let texts: Vec<String> =
            operands.iter().map(|&it| self.to_text(it, value_name, loop_name)).collect();
        let letter = |sign| if sign == Signed { 's' } else { 'u' };
        let infix = |operator: &str| format!("({})", texts.join(&format!(" {operator} ")));
        let cast = |name| {
            format!("({name} i{} {} to i{})", self.width(operands[0]), texts[0], self.width(expr))
        };
        let no_wrap = self.no_wrap(expr);
        let flags = match (no_wrap.holds(Unsigned), no_wrap.holds(Signed)) {
            (true, true) => "<nuw><nsw>",
            (true, false) => "<nuw>",
            (false, true) => "<nsw>",
            (false, false) => ["", "<nw>"][usize::from(no_wrap.no_self_wrap())],
        };
        match *self.kind(expr) {
            Constant(ref value) if value.width() == 1 => value.is_one().to_string(),
            Constant(ref value) => value.to_string(),
            IndexWidth => "sizeof(index)".into(),
            Truncate => cast("trunc"),
            Extend(Signed) => cast("sext"),
            Extend(Unsigned) => cast("zext"),
            Add => infix("+") + flags,
            Mul => infix("*") + flags,
            Div(Unsigned) => infix("/u"),
            Div(Signed) => infix("floordiv"),
            Rem(Unsigned) => infix("%u"),
            Rem(Signed) => infix("mod"),
            Recurrence(id) => format!("{{{}}}{flags}<{}>", texts.join(",+,"), loop_name(id)),
            MinMax(MinMax::Min(sign)) => infix(&format!("{}min", letter(sign))),
            MinMax(MinMax::Max(sign)) => infix(&format!("{}max", letter(sign))),
            Compare(predicate) => infix(predicate.keyword()),
            Select => format!("({} ? {} : {})", texts[0], texts[1], texts[2]),
            Bits(BitOp::And) => infix("&"),
            Bits(BitOp::Or) => infix("|"),
            Bits(BitOp::Xor) => infix("^"),
            Bits(BitOp::Shl) => infix("<<"),
            Bits(BitOp::Shr(sign)) => infix(&format!(">>{}", letter(sign))),
            Choose(k) => format!("({} choose {k})", texts[0]),
            Series => format!("series({})", texts.join(", ")),
            Parameter(number) => format!("s{number}"),
            Unknown(value) => value_name(value),
            CouldNotCompute => "***COULDNOTCOMPUTE***".into(),
        }
    }
}
