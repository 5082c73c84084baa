//! Folds and canonicalization patterns. Constant operands are folded by each op's `eval`.
//!
//! A rewrite may replace poison with any value, but must never bring poison in. So a new op keeps
//! a flag only where the old ones imply it.
//!
//! In a graph region, ops can form a cycle. A rewrite that looks through one op of a chain
//! therefore waits until that op is the head of the chain, which in a cycle is never.

mod bitwise;
mod casts;
mod compare;
mod float;
mod products;
mod select;
mod sums;

use xopt_ir::limits;
use xopt_ir::prelude::*;

use crate::*;

/// `value` as a constant of the type of `like`, if that type can have constants.
pub(crate) fn splat_like(ir: &Ir, like: Value, value: i64) -> Option<Attr> {
    let ty = ir.ty(like);
    let fits = ty.lane().int_width()? <= limits::CONSTANT_WIDTH;
    (fits && (!ty.is_shaped() || ty.has_static_shape())).then(|| Attr::from_i64(ty, value))
}

fn build_int(ir: &mut Ir, like: Value, value: Int) -> Value {
    Constant::build(ir, Attr::splat(ir.ty(like), value)).result(ir)
}

/// Builds an op of one result, without flags.
fn build_named(ir: &mut Ir, name: OpName, operands: &[Value], ty: Type) -> Op {
    ir.build(OpState::new(name).operands(operands).results(&[ty]))
}

pub(crate) fn operands(op: impl Into<Op>, ir: &Ir) -> [Value; 2] {
    let op = op.into();
    [ir.operand(op, 0), ir.operand(op, 1)]
}

/// The operands of the `T` that defines a value.
fn parts<T: OpKind>(ir: &Ir, value: Value) -> Option<[Value; 2]> {
    ir.defined_by::<T>(value).map(|op| operands(op, ir))
}

/// If `known` is one of a pair, the other.
fn other([a, b]: [Value; 2], known: Value) -> Option<Value> {
    if b == known { Some(a) } else { (a == known).then_some(b) }
}

/// What a value is the bitwise complement of.
fn complemented(ir: &Ir, value: Value) -> Option<Value> {
    let [x, mask] = parts::<XOrI>(ir, value)?;
    ir.const_int(mask)?.is_all_ones().then_some(x)
}

fn is_poison(f: &Folder, value: Value) -> bool {
    f.constant(value).is_some_and(Attr::is_poison)
}

/// One poison operand is enough, whatever the other is.
#[fold(ops(
    AddI,
    SubI,
    MulI,
    DivSI,
    DivUI,
    CeilDivSI,
    CeilDivUI,
    FloorDivSI,
    RemSI,
    RemUI,
    AndI,
    OrI,
    XOrI,
    ShLI,
    ShRSI,
    ShRUI,
    MinSI,
    MaxSI,
    MinUI,
    MaxUI,
    AddF,
    SubF,
    MulF,
    DivF,
    RemF,
    MinimumF,
    MaximumF,
    MinNumF,
    MaxNumF,
    CmpI,
    AddUIExtended,
    MulSIExtended,
    MulUIExtended
))]
fn poison_spreads(op: Op, f: &Folder) -> Option<Fold> {
    let poison = f.operands(op).filter_map(|it| f.constant(it)).find(|it| it.is_poison())?;
    Some(f.results(op).map(|_| poison).collect())
}

/// Constants that break the promise of a flag give poison, which may as well be what the op gives
/// without the flag.
#[fold(ops(
    AddI, SubI, MulI, ShLI, TruncI, DivSI, DivUI, ShRSI, ShRUI, AddF, SubF, MulF, DivF, RemF, NegF,
    MinimumF, MaximumF, MinNumF, MaxNumF, CmpF, ExtF, TruncF
))]
fn drop_broken_promise(op: Op, f: &Folder) -> Option<Fold> {
    let ir: &Ir = f;
    if ir.constant(ir.operand(op, 0)).is_none() || ir.arith_flags(op).is_empty() {
        return None;
    }
    let lane: SmallVec<[Scalar; 2]> =
        ir.operands(op).map(|it| ir.constant(it)?.as_splat()).collect::<Option<_>>()?;
    let is_broken = ir.evaluate(op, &lane)?.ok()?[0] == Scalar::Poison;
    is_broken.then(|| Update::new().arith_flags(ArithFlags::empty()).into())
}

/// The wrap flags that two ops share, in those signednesses for which `holds` is true.
fn shared_flags(ir: &Ir, ops: [Op; 2], holds: impl Fn(Sign) -> bool) -> ArithFlags {
    let signs = [Sign::Signed, Sign::Unsigned].into_iter().filter(|&sign| holds(sign));
    ir.arith_flags(ops[0]) & ir.arith_flags(ops[1]) & signs.map(ArithFlags::no_wrap).collect()
}
