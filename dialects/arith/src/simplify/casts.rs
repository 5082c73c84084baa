//! Casts of casts. A pair merges only if the first loses nothing that the second would show.

use xopt_ir::prelude::*;

use super::build_named;
use crate::{
    Bitcast, ExtF, ExtSI, ExtUI, IndexCast, IndexCastUI, SIToFP, ShRSI, ShRUI, TruncF, TruncI,
    UIToFP,
};

fn width(ir: &Ir, value: Value) -> u32 {
    ir.ty(value).element().width().unwrap_or_default()
}

fn format(ir: &Ir, value: Value) -> Option<FloatFormat> {
    ir.ty(value).lane().float_format()
}

/// The input of the `T` that defines a value.
fn input_of<T: OpKind>(ir: &Ir, value: Value) -> Option<Value> {
    ir.defined_by::<T>(value).map(|cast| ir.operand(cast, 0))
}

fn with_input(input: Value) -> Fold {
    Update::new().operand(0, input).into()
}

/// The kind and the input of the integer extension that defines a value.
pub(super) fn extended(ir: &Ir, value: Value) -> Option<(OpName, Value)> {
    let op = ir.defining_op(value).filter(|&op| ir.is::<ExtSI>(op) || ir.is::<ExtUI>(op))?;
    Some((ir.name(op), ir.operand(op, 0)))
}

/// The kind and the inputs of two extensions that are of one kind and from one type.
pub(super) fn extended_alike(ir: &Ir, [lhs, rhs]: [Value; 2]) -> Option<(OpName, [Value; 2])> {
    let (kind, a) = extended(ir, lhs)?;
    let (other_kind, b) = extended(ir, rhs)?;
    (kind == other_kind && ir.ty(a) == ir.ty(b)).then_some((kind, [a, b]))
}

#[fold(ops(ExtSI, ExtUI))]
fn extend_twice(op: Op, f: &Folder) -> Option<Fold> {
    let (kind, x) = extended(f, f.operand(op, 0))?;
    (kind == f.name(op)).then(|| with_input(x))
}

/// After a zero extension the sign bit is clear.
#[pattern(canonicalize)]
fn sign_extend_unsigned(op: ExtSI, ir: &mut Ir) -> Option<Rewritten> {
    let x = input_of::<ExtUI>(ir, op.input(ir))?;
    let wide = ExtUI::build(ir, x, ir.ty(op.result(ir)));
    Some(ir.replace_op(op, wide))
}

#[fold]
fn truncate(op: TruncI, f: &Folder) -> Option<Fold> {
    if let Some((_, x)) = extended(f, op.input(f)) {
        let is_wider = width(f, x) > width(f, op.result(f));
        return if is_wider { Some(with_input(x)) } else { same_type(f, x, op.result(f)) };
    }
    let inner = f.defined_by::<TruncI>(op.input(f))?;
    let x = inner.input(f);
    let flags = f.arith_flags(op) & f.arith_flags(inner);
    extended(f, x).is_none().then(|| Update::new().operand(0, x).arith_flags(flags).into())
}

fn same_type(ir: &Ir, x: Value, result: Value) -> Option<Fold> {
    (ir.ty(x) == ir.ty(result)).then(|| x.into())
}

/// A truncation that drops only some of the bits that were added is a shorter extension.
#[pattern(canonicalize)]
fn shorter_extension(op: TruncI, ir: &mut Ir) -> Option<Rewritten> {
    let result = op.result(ir);
    let (kind, x) = extended(ir, op.input(ir)).filter(|it| width(ir, it.1) < width(ir, result))?;
    let new = build_named(ir, kind, &[x], ir.ty(result));
    Some(ir.replace_op(op, new))
}

/// When a truncation drops just the bits that a shift brought in, their value does not matter.
#[pattern(canonicalize)]
fn high_part_is_unsigned(op: TruncI, ir: &mut Ir) -> Option<Rewritten> {
    let shift = ir.defined_by::<ShRSI>(op.input(ir))?;
    let dropped = width(ir, op.input(ir)) - width(ir, op.result(ir));
    ir.const_int(shift.rhs(ir))?.to_u64().filter(|&count| count == u64::from(dropped))?;
    let exact = shift.exact(ir);
    let unsigned = ShRUI::build(ir, shift.lhs(ir), shift.rhs(ir)).set_exact(ir, exact);
    let new = TruncI::build(ir, unsigned, ir.ty(op.result(ir)));
    Some(ir.replace_op(op, new))
}

/// There and back is no change, if the type in the middle is wide enough.
#[fold(ops(IndexCast, IndexCastUI))]
fn index_round_trip(op: Op, f: &Folder) -> Option<Fold> {
    let middle = f.operand(op, 0);
    let x = f.operand(f.defining_op(middle).filter(|&it| f.name(it) == f.name(op))?, 0);
    (f.ty(x) == f.ty(f.result(op, 0)) && width(f, middle) >= width(f, x)).then(|| x.into())
}

/// A cast to `index` extends by itself.
#[pattern(canonicalize, ops(IndexCast, IndexCastUI))]
fn index_of_extension(op: Op, ir: &mut Ir) -> Option<Rewritten> {
    let wanted = if ir.is::<IndexCast>(op) { ExtSI::name() } else { ExtUI::name() };
    let (_, x) = extended(ir, ir.operand(op, 0)).filter(|it| it.0 == wanted)?;
    let new = build_named(ir, ir.name(op), &[x], ir.ty(ir.result(op, 0)));
    Some(ir.replace_op(op, new))
}

#[fold]
fn bitcast(op: Bitcast, f: &Folder) -> Option<Fold> {
    same_type(f, op.input(f), op.result(f)).or_else(|| {
        let x = input_of::<Bitcast>(f, op.input(f))?;
        input_of::<Bitcast>(f, x).is_none().then(|| with_input(x))
    })
}

/// `contract` on both ops allows the rounding between them to be skipped.
#[fold]
fn extend_contracted(op: ExtF, f: &Folder) -> Option<Fold> {
    let inner = f.defined_by::<TruncF>(op.input(f))?;
    let contracts = (f.arith_flags(op) & f.arith_flags(inner)).contains(ArithFlags::CONTRACT);
    if contracts { same_type(f, inner.input(f), op.result(f)) } else { None }
}

#[fold]
fn round_extended(op: TruncF, f: &Folder) -> Option<Fold> {
    let x = input_of::<ExtF>(f, op.input(f))?;
    if !format(f, op.input(f))?.contains(format(f, x)?) {
        return None;
    }
    let is_wider = width(f, x) > width(f, op.result(f));
    if is_wider { Some(with_input(x)) } else { same_type(f, x, op.result(f)) }
}

/// An integer may go straight to the narrow float if the wide one held it exactly. Otherwise it is
/// rounded twice, which can give another result.
#[pattern(canonicalize)]
fn round_exact_integer(op: TruncF, ir: &mut Ir) -> Option<Rewritten> {
    let (x, sign, kind) = integer_source(ir, op.input(ir))?;
    let wide = format(ir, op.input(ir))?;
    let bits = width(ir, x);
    let is_exact =
        |limit: Int| Float::from_int(wide, &limit, sign).to_int(bits, sign) == Some(limit);
    let holds_all = wide.is_ieee_like()
        && bits <= wide.precision() + 1
        && is_exact(Int::min_value(bits, sign))
        && is_exact(Int::max_value(bits, sign));
    if !holds_all || op.rounding(ir).is_some() || !format(ir, op.result(ir))?.is_ieee_like() {
        return None;
    }
    let new = build_named(ir, kind, &[x], ir.ty(op.result(ir)));
    Some(ir.replace_op(op, new))
}

/// The integer that a float was converted from, how it was read, and by what kind of op.
pub(super) fn integer_source(ir: &Ir, float: Value) -> Option<(Value, Sign, OpName)> {
    let signed = input_of::<SIToFP>(ir, float).map(|x| (x, Sign::Signed, SIToFP::name()));
    signed.or_else(|| Some((input_of::<UIToFP>(ir, float)?, Sign::Unsigned, UIToFP::name())))
}
