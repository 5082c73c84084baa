//! Which op stands for each operator. Those of `arith`, `math` and `vector` serve where they can.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use xopt_arith as arith;
use xopt_facts::{Class, Number, TermKind};
use xopt_ir::prelude::*;
use {xopt_math as math, xopt_vector as vector};

use crate::*;

/// The numbers that tell the families of [`TermKind::Apply`] apart.
pub(crate) const INTRINSIC: u8 = 0;
pub(crate) const STRING: u8 = 1;
pub(crate) const ADDRESS: u8 = 2;
pub(crate) const REINTERPRET: u8 = 3;
pub(crate) const UNDEF: u8 = 4;

pub(crate) const REDUCTIONS: [(Reduction, &TermKind); 6] = [
    (Reduction::Add, &TermKind::Add),
    (Reduction::Mul, &TermKind::Mul),
    (Reduction::Min, &TermKind::Min),
    (Reduction::Max, &TermKind::Max),
    (Reduction::And, &TermKind::And),
    (Reduction::Or, &TermKind::Or),
];

pub(crate) fn nameless(family: u8) -> TermKind {
    TermKind::Apply(family, Ident::new(""))
}

/// The op of an operator that has no attribute.
fn plain_op(kind: TermKind, lane: Type) -> Option<OpName> {
    Some(match (kind, lane.is_float()) {
        (TermKind::Add, true) => arith::AddF::name(),
        (TermKind::Sub, true) => arith::SubF::name(),
        (TermKind::Mul, true) => arith::MulF::name(),
        (TermKind::Div, true) => arith::DivF::name(),
        (TermKind::Min, true) => arith::MinimumF::name(),
        (TermKind::Max, true) => arith::MaximumF::name(),
        (TermKind::Add, _) => Add::name(),
        (TermKind::Sub, _) => Sub::name(),
        (TermKind::Mul, _) => Mul::name(),
        (TermKind::Div, _) => Div::name(),
        (TermKind::Min, _) => Min::name(),
        (TermKind::Max, _) => Max::name(),
        (TermKind::Mod, _) => Mod::name(),
        (TermKind::Eq, _) => Eq::name(),
        (TermKind::Ne, _) => Ne::name(),
        (TermKind::Lt, _) => Lt::name(),
        (TermKind::Le, _) => Le::name(),
        (TermKind::And, _) => arith::AndI::name(),
        (TermKind::Or, _) => arith::OrI::name(),
        (TermKind::Not, _) => Not::name(),
        (TermKind::Select, _) => arith::Select::name(),
        (TermKind::Cast, _) => Cast::name(),
        (TermKind::Ramp, _) => Ramp::name(),
        (TermKind::Broadcast, _) => Broadcast::name(),
        (TermKind::Apply(REINTERPRET, _), _) => Reinterpret::name(),
        (TermKind::Apply(UNDEF, _), _) => Undef::name(),
        _ => return None,
    })
}

static PLAIN: LazyLock<FxHashMap<OpName, TermKind>> = LazyLock::new(|| {
    use TermKind::*;
    let kinds = [Add, Sub, Mul, Div, Mod, Min, Max, Eq, Ne, Lt, Le, And, Or, Not, Select, Cast];
    let kinds = kinds.into_iter().chain([Ramp, Broadcast, nameless(REINTERPRET), nameless(UNDEF)]);
    let both = |kind| [Type::I32, Type::F32].map(|lane| Some((plain_op(kind, lane)?, kind)));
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
pub(crate) fn describe(ir: &Ir, op: Op) -> Option<TermKind> {
    describe_typed(ir, op).map(|it| it.0)
}

/// The same, and the type of its result.
#[inline]
pub(crate) fn describe_typed(ir: &Ir, op: Op) -> Option<(TermKind, Type)> {
    let name = ir.name(op);
    let ty = ir.ty(ir.results(op).next()?);
    let kind = match PLAIN.get(&name) {
        _ if ty != Type::I32 && !Data::admits(ty) => return None,
        Some(TermKind::And | TermKind::Or) if ty.lane() != Type::I1 => return None,
        Some(TermKind::Broadcast) if !Numbers::admits(ir.ty(ir.operand(op, 0))) => return None,
        Some(&kind) => kind,
        None => with_attributes(ir, op, ty)?,
    };
    Some((kind, ty))
}

/// The operator of an op that is not told by its name alone.
fn with_attributes(ir: &Ir, op: Op, ty: Type) -> Option<TermKind> {
    let name = ir.name(op);
    if name.has_trait(Trait::ConstantLike) {
        let lane = ir.constant(ir.result(op, 0))?.as_splat()?;
        return (Class::of(ty) != Class::Other).then_some(Number::of(&lane, ty)?.kind());
    }
    Some(match name {
        _ if !name.has_trait(Trait::NoMemoryEffect) => return None,
        _ if let Some(it) = ir.cast::<Intrinsic>(op) => TermKind::Apply(INTRINSIC, it.callee(ir)),
        _ if let Some(it) = ir.cast::<Likely>(op) => {
            TermKind::Likely { innermost: it.innermost(ir) }
        }
        _ if let Some(it) = ir.cast::<Text>(op) => TermKind::Apply(STRING, it.text(ir)),
        _ if let Some(it) = ir.cast::<Address>(op) => TermKind::Apply(ADDRESS, it.function(ir)),
        _ if let Some(it) = ir.cast::<Shuffle>(op) => TermKind::Shuffle(it.indices(ir)),
        _ if let Some(it) = ir.cast::<Reduce>(op) => TermKind::Reduce(it.reduction(ir).kind()),
        _ => {
            let stem = MATH.iter().find(|it| it.2 == name)?.0;
            TermKind::Apply(INTRINSIC, Ident::new(format!("{stem}_f{}", ty.lane().width()?)))
        }
    })
}

impl Reduction {
    pub(crate) fn kind(self) -> &'static TermKind {
        REDUCTIONS[self as usize].1
    }

    pub(crate) fn of(kind: &TermKind) -> Reduction {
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
pub(crate) fn build(ir: &mut Ir, kind: TermKind, ty: Type, args: &[Value]) -> Value {
    if let Some(number) = kind.number() {
        return materialize(ir, Attr::splat(ty, number.to_scalar(ty)), ty).expect("it is a number");
    }
    let name = match kind {
        TermKind::Likely { innermost } => {
            return Likely::build(ir, args[0]).set_innermost(ir, innermost).result(ir);
        }
        TermKind::Shuffle(indices) => return Shuffle::build(ir, args, indices, ty).result(ir),
        TermKind::Reduce(by) => {
            return Reduce::build(ir, args[0], Reduction::of(by), ty).result(ir);
        }
        TermKind::Apply(STRING, text) => return Text::build(ir, text, ty).result(ir),
        TermKind::Apply(ADDRESS, function) => return Address::build(ir, function, ty).result(ir),
        TermKind::Apply(INTRINSIC, callee) => match math_op(ir, callee, ty, args) {
            Some(name) => name,
            None => return Intrinsic::build(ir, callee, args, ty).result(ir),
        },
        TermKind::Broadcast if ty.lane_count() > 1 && !ir.ty(args[0]).is_vector() => {
            vector::Broadcast::name()
        }
        _ => plain_op(kind, ty.lane()).expect("a leaf has a value already"),
    };
    let op = ir.build(OpState::new(name).operands(args).results(&[ty]));
    ir.result(op, 0)
}
