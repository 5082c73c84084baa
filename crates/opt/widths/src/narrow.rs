//! What the ranges of integers allow: a sum of two bytes in an `i16`, and `divui` for `divsi` where no
//! operand is negative.
//!
//! Invariant: a narrow op's operands and result keep their values, read with the sign that the op uses.

use rustc_hash::FxHashMap;
use xopt_arith::Builder;
use xopt_ir::IntPredicate;
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;
use xopt_pass::{Dataflow, IntRange, IntRanges};

/// An integer op of `arith`, with the ranges of its operands and then of its result.
struct Ranged {
    op: Op,
    operator: Operator,
    ranges: Vec<IntRange>,
}

fn ranged_ops(ir: &Ir, root: Op) -> Vec<Ranged> {
    let flow = Dataflow::solve(&IntRanges, ir, root);
    let ranged = |op: Op| {
        let operator = ir.operator(op)?;
        if ir.name(op).dialect_name() != "arith"
            || ir.results(op).len() != 1
            || ir.depends_on_index_width(op)
        {
            return None;
        }
        let ranges = ir.operands(op).chain(ir.results(op)).map(|it| flow.fact(it)?.clone());
        Some(Ranged { op, operator, ranges: ranges.collect::<Option<_>>()? })
    };
    ir.walk(root).filter_map(ranged).collect()
}

/// Replaces signed ops by unsigned ones where no operand can be negative.
#[pass(name = "arith-unsigned-when-equivalent", title = "ArithUnsignedWhenEquivalentPass")]
fn prefer_unsigned(root: Op, ir: &mut Ir, cx: &mut PassCx) -> Result {
    use Sign::{Signed, Unsigned};
    for Ranged { op, operator, ranges } in ranged_ops(ir, root) {
        let ty = ir.ty(ir.result(op, 0));
        let unsigned = match operator {
            Operator::Div(Signed, Quotient::Floor) => Operator::Div(Unsigned, Quotient::Truncated),
            Operator::Div(Signed, rounding) => Operator::Div(Unsigned, rounding),
            Operator::Rem(Signed) => Operator::Rem(Unsigned),
            Operator::Min(Signed) => Operator::Min(Unsigned),
            Operator::Max(Signed) => Operator::Max(Unsigned),
            Operator::Resize(Signed) if ir.is::<xopt_arith::ExtSI>(op) => {
                Operator::Resize(Unsigned)
            }
            Operator::Compare(predicate) if as_unsigned(predicate) != predicate => {
                Operator::Compare(as_unsigned(predicate))
            }
            _ => continue,
        };
        let operands = Values::from_iter(ir.operands(op));
        if ranges[..operands.len()].iter().all(|it| !it.min(Signed).is_negative()) {
            ir.focus(op);
            let new = Builder::new(ir).apply(unsigned, &operands, ty);
            ir.replace_op(op, new);
            cx.count("replaced", 1);
        }
    }
    Ok(())
}

/// The same comparison, of operands without a sign.
pub(crate) fn as_unsigned(predicate: IntPredicate) -> IntPredicate {
    match predicate {
        IntPredicate::Slt => IntPredicate::Ult,
        IntPredicate::Sle => IntPredicate::Ule,
        IntPredicate::Sgt => IntPredicate::Ugt,
        IntPredicate::Sge => IntPredicate::Uge,
        other => other,
    }
}

/// Computes each integer op in the narrowest of some types that its ranges fit in.
#[pass(name = "arith-int-range-narrowing", title = "ArithIntRangeNarrowing")]
fn narrow(
    root: Op,
    ir: &mut Ir,
    cx: &mut PassCx,
    /// The widths that may be used.
    int_bitwidths_supported: Vec<u32>,
) -> Result {
    let mut widths = int_bitwidths_supported;
    ensure!(ir, root, !widths.contains(&0), "needs widths above 0");
    widths.sort_unstable();
    // What a value was extended from, so that a chain of narrow ops needs no casts in between.
    let mut narrow_of = FxHashMap::default();
    for it in ranged_ops(ir, root) {
        let mut narrower = widths.iter().take_while(|&&width| width < it.ranges[0].width());
        let Some((width, sign)) = narrower.find_map(|&width| Some((width, it.sign_at(width)?)))
        else {
            continue;
        };
        let lane = Type::int(width);
        let ty = ir.ty(ir.result(it.op, 0));
        let old = Values::from_iter(ir.operands(it.op));
        ir.focus(it.op);
        let b = Builder::new(ir);
        let operands = Values::from_iter(old.iter().map(|&old| {
            narrow_of.get(&(old, width)).copied().unwrap_or_else(|| b.cast(old, lane, sign))
        }));
        let new = if let Operator::Compare(_) = it.operator {
            b.apply(it.operator, &operands, ty)
        } else {
            let result = b.apply(it.operator, &operands, ty.with_element(lane));
            let extended = b.cast(result, ty, sign);
            narrow_of.insert((extended, width), result);
            extended
        };
        ir.replace_op(it.op, new);
        cx.count("narrowed", 1);
    }
    Ok(())
}

impl Ranged {
    /// How the op's values must be read, if it can be done at a width.
    fn sign_at(&self, width: u32) -> Option<Sign> {
        use Operator::{Add, And, Compare, Div, Max, Min, Mul, Or, Rem, Sub, Xor};
        let signs: &[Sign] = match self.operator {
            Add | Sub | Mul | And | Or | Xor | Compare(IntPredicate::Eq | IntPredicate::Ne) => {
                &[Sign::Unsigned, Sign::Signed]
            }
            Div(sign, _) | Rem(sign) | Min(sign) | Max(sign) => &[sign],
            Compare(predicate) => &[predicate.sign()],
            _ => return None,
        };
        // The least integer by -1 is undefined, even where its remainder would fit.
        let least =
            Int::min_value(width, Sign::Signed).resize(self.ranges[0].width(), Sign::Signed);
        if matches!(self.operator, Div(Sign::Signed, _) | Rem(Sign::Signed))
            && self.ranges[0].contains(&least)
        {
            return None;
        }
        let ranges = if let Compare(_) = self.operator { &self.ranges[..2] } else { &self.ranges };
        let fits = |end: &Int, sign| end.resize(width, sign).resize(end.width(), sign) == *end;
        signs.iter().copied().find(|&sign| {
            ranges.iter().all(|it| fits(it.min(sign), sign) && fits(it.max(sign), sign))
        })
    }
}
