//! Which op spells each operator. Those of `arith`, `math` and `vector` serve where they can.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use xopt_arith as arith;
use xopt_facts::{Class, Kind, Number};
use xopt_ir::prelude::*;
use {xopt_math as math, xopt_vector as vector};

use crate::*;

/// The numbers that tell the families of [`Kind::Apply`] apart.
pub(crate) const INTRINSIC: u8 = 0;
pub(crate) const STRING: u8 = 1;
pub(crate) const ADDRESS: u8 = 2;
pub(crate) const REINTERPRET: u8 = 3;
pub(crate) const UNDEF: u8 = 4;

pub(crate) const REDUCTIONS: [(Reduction, &Kind); 6] = [
    (Reduction::Add, &Kind::Add),
    (Reduction::Mul, &Kind::Mul),
    (Reduction::Min, &Kind::Min),
    (Reduction::Max, &Kind::Max),
    (Reduction::And, &Kind::And),
    (Reduction::Or, &Kind::Or),
];

pub(crate) fn nameless(family: u8) -> Kind {
    Kind::Apply(family, Ident::new(""))
}

/// The op of an operator that has no attribute.
fn plain_op(kind: Kind, is_real: bool) -> Option<OpName> {
    Some(match (kind, is_real) {
        (Kind::Add, true) => arith::AddF::name(),
        (Kind::Sub, true) => arith::SubF::name(),
        (Kind::Mul, true) => arith::MulF::name(),
        (Kind::Div, true) => arith::DivF::name(),
        (Kind::Min, true) => arith::MinimumF::name(),
        (Kind::Max, true) => arith::MaximumF::name(),
        (Kind::Add, _) => Add::name(),
        (Kind::Sub, _) => Sub::name(),
        (Kind::Mul, _) => Mul::name(),
        (Kind::Div, _) => Div::name(),
        (Kind::Min, _) => Min::name(),
        (Kind::Max, _) => Max::name(),
        (Kind::Mod, _) => Mod::name(),
        (Kind::Eq, _) => Eq::name(),
        (Kind::Ne, _) => Ne::name(),
        (Kind::Lt, _) => Lt::name(),
        (Kind::Le, _) => Le::name(),
        (Kind::And, _) => arith::AndI::name(),
        (Kind::Or, _) => arith::OrI::name(),
        (Kind::Not, _) => Not::name(),
        (Kind::Select, _) => arith::Select::name(),
        (Kind::Cast, _) => Cast::name(),
        (Kind::Ramp, _) => Ramp::name(),
        (Kind::Broadcast, _) => Broadcast::name(),
        (Kind::Apply(REINTERPRET, _), _) => Reinterpret::name(),
        (Kind::Apply(UNDEF, _), _) => Undef::name(),
        _ => return None,
    })
}

static PLAIN: LazyLock<FxHashMap<OpName, Kind>> = LazyLock::new(|| {
    use Kind::*;
    let kinds = [Add, Sub, Mul, Div, Mod, Min, Max, Eq, Ne, Lt, Le, And, Or, Not, Select, Cast];
    let kinds = kinds.into_iter().chain([Ramp, Broadcast, nameless(REINTERPRET), nameless(UNDEF)]);
    let both = |kind| [false, true].map(|is_real| Some((plain_op(kind, is_real)?, kind)));
    kinds.flat_map(both).flatten().chain([(vector::Broadcast::name(), Broadcast)]).collect()
});

/// Halide's functions such as `sqrt_f32`, without the suffix, and how many operands they take.
static MATH: LazyLock<[(&str, usize, OpName); 18]> = LazyLock::new(|| {
    [
        ("sqrt", 1, math::Sqrt::name()),
        ("floor", 1, math::Floor::name()),
        ("ceil", 1, math::Ceil::name()),
        ("trunc", 1, math::Trunc::name()),
        ("exp", 1, math::Exp::name()),
        ("log", 1, math::Log::name()),
        ("pow", 2, math::PowF::name()),
        ("sin", 1, math::Sin::name()),
        ("cos", 1, math::Cos::name()),
        ("tan", 1, math::Tan::name()),
        ("asin", 1, math::Asin::name()),
        ("acos", 1, math::Acos::name()),
        ("atan", 1, math::Atan::name()),
        ("atan2", 2, math::Atan2::name()),
        ("sinh", 1, math::Sinh::name()),
        ("cosh", 1, math::Cosh::name()),
        ("tanh", 1, math::Tanh::name()),
        ("asinh", 1, math::Asinh::name()),
    ]
});

fn math_op(ir: &Ir, name: Ident, ty: Type, args: &[Value]) -> Option<OpName> {
    let (stem, bits) = str::from_utf8(name.as_bytes()).ok()?.rsplit_once("_f")?;
    let &(.., op) = MATH.iter().find(|it| it.0 == stem && it.1 == args.len())?;
    let suits = ty.lane().is_float() && ty.lane().width() == bits.parse().ok();
    (suits && args.iter().all(|&it| ir.ty(it) == ty)).then_some(op)
}

/// The operator that an op applies to its operands, if Halide has it.
pub(crate) fn describe(ir: &Ir, op: Op) -> Option<Kind> {
    describe_typed(ir, op).map(|it| it.0)
}

/// The same, and the type of its result.
#[inline]
pub(crate) fn describe_typed(ir: &Ir, op: Op) -> Option<(Kind, Type)> {
    let name = ir.name(op);
    let ty = ir.ty(ir.results(op).next()?);
    let kind = match PLAIN.get(&name) {
        _ if ty != Type::I32 && !Data::admits(ty) => return None,
        Some(Kind::And | Kind::Or) if ty.lane() != Type::I1 => return None,
        Some(Kind::Broadcast) if !Numbers::admits(ir.ty(ir.operand(op, 0))) => return None,
        Some(&kind) => kind,
        None => with_attributes(ir, op, ty)?,
    };
    Some((kind, ty))
}

/// The operator of an op that is not told by its name alone.
fn with_attributes(ir: &Ir, op: Op, ty: Type) -> Option<Kind> {
    let name = ir.name(op);
    if name.has_trait(Trait::ConstantLike) {
        let lane = ir.constant(ir.result(op, 0))?.as_splat()?;
        return Number::of(&lane, ty).filter(|_| Class::of(ty) != Class::Other).map(Number::kind);
    }
    if !name.has_trait(Trait::NoMemoryEffect) {
        return None;
    }
    let likely = |it: Likely| Kind::Likely { innermost: it.innermost(ir) };
    let function = || {
        let stem = MATH.iter().find(|it| it.2 == name)?.0;
        Some(Kind::Apply(INTRINSIC, Ident::new(format!("{stem}_f{}", ty.lane().width()?))))
    };
    (ir.cast(op).map(|it: Intrinsic| Kind::Apply(INTRINSIC, it.callee(ir))))
        .or_else(|| ir.cast(op).map(likely))
        .or_else(|| ir.cast(op).map(|it: Text| Kind::Apply(STRING, it.text(ir))))
        .or_else(|| ir.cast(op).map(|it: Address| Kind::Apply(ADDRESS, it.function(ir))))
        .or_else(|| ir.cast(op).map(|it: Shuffle| Kind::Shuffle(it.indices(ir))))
        .or_else(|| ir.cast(op).map(|it: Reduce| Kind::Reduce(it.reduction(ir).kind())))
        .or_else(function)
}

impl Reduction {
    pub(crate) fn kind(self) -> &'static Kind {
        REDUCTIONS[self as usize].1
    }

    pub(crate) fn of(kind: &Kind) -> Reduction {
        REDUCTIONS.iter().find(|it| it.1 == kind).expect("only these reduce").0
    }
}

pub(crate) fn materialize(ir: &mut Ir, value: Attr, ty: Type) -> Option<Value> {
    if value.ty() != Some(ty) {
        return None;
    }
    if ty.lane().is_signless() || !Integers::admits(ty) {
        return arith::materialize(ir, value, ty);
    }
    Some(Constant::build(ir, value).result(ir))
}

/// Builds the op for an operator, with a result of type `ty`.
pub(crate) fn build(ir: &mut Ir, kind: Kind, ty: Type, args: &[Value]) -> Value {
    if let Some(number) = kind.number() {
        return materialize(ir, Attr::splat(ty, number.to_scalar(ty)), ty).expect("it is a number");
    }
    let name = match kind {
        Kind::Likely { innermost } => {
            return Likely::build(ir, args[0]).set_innermost(ir, innermost).result(ir);
        }
        Kind::Shuffle(indices) => return Shuffle::build(ir, args, indices, ty).result(ir),
        Kind::Reduce(by) => return Reduce::build(ir, args[0], Reduction::of(by), ty).result(ir),
        Kind::Apply(STRING, text) => return Text::build(ir, text, ty).result(ir),
        Kind::Apply(ADDRESS, function) => return Address::build(ir, function, ty).result(ir),
        Kind::Apply(INTRINSIC, callee) => match math_op(ir, callee, ty, args) {
            Some(name) => name,
            None => return Intrinsic::build(ir, callee, args, ty).result(ir),
        },
        Kind::Broadcast if ty.lane_count() > 1 && !ir.ty(args[0]).is_vector() => {
            vector::Broadcast::name()
        }
        _ => plain_op(kind, ty.lane().is_float()).expect("a leaf has a value already"),
    };
    let op = ir.build(OpState::new(name).operands(args).results(&[ty]));
    ir.result(op, 0)
}
