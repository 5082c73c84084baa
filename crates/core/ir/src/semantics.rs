//! What a pure op computes, written once for one lane.

use std::sync::LazyLock;

use smallvec::{SmallVec, smallvec};
use xopt_num::{Float, Int};

use crate::{
    Attr, AttrKind, Dense, Dialects, Ir, Op, OpKind, Operator, Trait, Type, Types, limits,
};

/// The value of one lane.
///
/// An op that [computes](crate::Operator) no known operator can have an `eval`. That is a function on [`Int`], [`Float`] or [`Scalar`] references. It may take the
/// typed op and the [`Ir`] first, to read attributes and result types:
///
/// ```text
/// eval = |x: &Int| x.wrapping_add(x)
/// eval = |op: Scale, ir: &Ir, x: &Int| x.shl(op.bits(ir))
/// ```
///
/// It returns a value, a `bool`, or a pair of them. An `Option` of one is poison when it is `None`;
/// a `Result` may be [`Undefined`]. A poison operand makes every result poison, unless the function
/// takes that operand as a `Scalar`. Vectors and tensors are handled lane by lane.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    /// An integer or an `index`.
    Int(Int),
    /// A float.
    Float(Float),
    /// The result of an operation that went wrong, harmless until something depends on it.
    Poison,
}

/// An operation that has no meaning, and why: "division by zero". Folding leaves it alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Undefined(pub &'static str);

/// One lane of each of an op's results.
pub type Scalars = SmallVec<[Scalar; 2]>;

impl Scalar {
    /// The integer, if this is one.
    #[inline]
    pub fn into_int(self) -> Option<Int> {
        if let Scalar::Int(int) = self { Some(int) } else { None }
    }

    /// The float, if this is one.
    #[inline]
    pub fn into_float(self) -> Option<Float> {
        if let Scalar::Float(float) = self { Some(float) } else { None }
    }
}

impl From<Int> for Scalar {
    #[inline]
    fn from(int: Int) -> Scalar {
        Scalar::Int(int)
    }
}

impl From<bool> for Scalar {
    #[inline]
    fn from(bit: bool) -> Scalar {
        Scalar::Int(bit.into())
    }
}

impl From<Float> for Scalar {
    #[inline]
    fn from(float: Float) -> Scalar {
        Scalar::Float(float)
    }
}

pub trait Input {
    fn of(scalar: &Scalar) -> Option<&Self>;
}

impl Input for Int {
    fn of(scalar: &Scalar) -> Option<&Int> {
        if let Scalar::Int(int) = scalar { Some(int) } else { None }
    }
}

impl Input for Float {
    fn of(scalar: &Scalar) -> Option<&Float> {
        if let Scalar::Float(float) = scalar { Some(float) } else { None }
    }
}

impl Input for Scalar {
    fn of(scalar: &Scalar) -> Option<&Scalar> {
        Some(scalar)
    }
}

pub trait Outcome {
    const RESULTS: usize = 1;

    fn into_scalars(self) -> Result<Scalars, Undefined>;

    fn poison() -> Result<Scalars, Undefined> {
        Ok(smallvec![Scalar::Poison; Self::RESULTS])
    }
}

macro_rules! single_outcomes {
    ($($ty:ty),*) => {$(
        impl Outcome for $ty {
            fn into_scalars(self) -> Result<Scalars, Undefined> {
                Ok(smallvec![self.into()])
            }
        }
    )*};
}

single_outcomes!(Int, Float, bool, Scalar);

impl<A: Into<Scalar>, B: Into<Scalar>> Outcome for (A, B) {
    const RESULTS: usize = 2;

    fn into_scalars(self) -> Result<Scalars, Undefined> {
        Ok(smallvec![self.0.into(), self.1.into()])
    }
}

impl<T: Outcome> Outcome for Option<T> {
    const RESULTS: usize = T::RESULTS;

    fn into_scalars(self) -> Result<Scalars, Undefined> {
        self.map_or_else(T::poison, T::into_scalars)
    }
}

impl<T: Outcome> Outcome for Result<T, Undefined> {
    const RESULTS: usize = T::RESULTS;

    fn into_scalars(self) -> Result<Scalars, Undefined> {
        self?.into_scalars()
    }
}

/// A function that may be an op's `eval`. `Shape` only tells the implementations apart.
pub trait LaneFn<O, Shape> {
    /// Runs it on one lane.
    fn call(self, op: O, ir: &Ir, operands: &[Scalar]) -> Result<Scalars, Undefined>;
}

macro_rules! lane_fns {
    ($(($($input:ident $index:tt),*))*) => {$(
        impl<O: OpKind, R: Outcome, $($input: Input,)* F> LaneFn<O, fn($($input),*) -> R> for F
        where
            F: Fn($(&$input),*) -> R,
        {
            #[inline]
            fn call(self, _: O, _: &Ir, _operands: &[Scalar]) -> Result<Scalars, Undefined> {
                let outcome = || Some(self($($input::of(&_operands[$index])?),*));
                outcome().into_scalars()
            }
        }

        impl<O: OpKind, R: Outcome, $($input: Input,)* F> LaneFn<O, (O, fn($($input),*) -> R)> for F
        where
            F: Fn(O, &Ir, $(&$input),*) -> R,
        {
            #[inline]
            fn call(self, op: O, ir: &Ir, _operands: &[Scalar]) -> Result<Scalars, Undefined> {
                let outcome = || Some(self(op, ir, $($input::of(&_operands[$index])?),*));
                outcome().into_scalars()
            }
        }
    )*};
}

lane_fns! { () (A 0) (A 0, B 1) (A 0, B 1, C 2) }

impl Attr {
    /// The attribute that stands for poison, if a linked dialect defines one.
    pub fn poison() -> Option<Attr> {
        static POISON: LazyLock<Option<Attr>> = LazyLock::new(|| {
            let (_, kind) = Dialects::linked().kinds().into_iter().find(|it| it.1.def().poison)?;
            Some(Attr::new(AttrKind::Dialect { kind, params: &[] }))
        });
        *POISON
    }

    /// Whether this attribute stands for poison.
    pub fn is_poison(self) -> bool {
        matches!(self.kind(), AttrKind::Dialect { kind, .. } if kind.def().poison)
    }
}

impl Ir {
    /// One lane of an op's results, from one lane of its operands. `None` if it has neither an `eval`
    /// nor an [`Operator`].
    #[track_caller]
    pub fn evaluate(
        &self,
        op: impl Into<Op>,
        operands: &[Scalar],
    ) -> Option<Result<Scalars, Undefined>> {
        let op = op.into();
        let eval = |operands: &[Scalar]| match self.name(op).def().eval {
            Some(eval) => Some(eval(op, self, operands)),
            None => {
                let computation = self.computation(op)?;
                Some(computation.evaluate(operands, self.ty(self.result(op, 0)).repr().element()))
            }
        };
        if self.depends_on_index_width(op) {
            return self.evaluate_narrow(op, operands, eval);
        }
        eval(operands)
    }

    /// Whether an op's result comes from a math library, and so is right only to about the last bit.
    #[track_caller]
    pub fn is_approximate(&self, op: impl Into<Op>) -> bool {
        let op = op.into();
        self.has_trait(op, Trait::Approximate)
            || matches!(self.operator(op), Some(Operator::Math(_)))
    }
}

/// Whether every target can be expected to compute what [`Ir::evaluate`] does.
fn may_fold(op: Op, ir: &Ir, lane: &[Scalar]) -> bool {
    if let Some(allows) = ir.name(op).def().fold_if {
        return allows(op, ir, lane);
    }
    let floats = lane.iter().cloned().map(Scalar::into_float);
    match (ir.operator(op), lane) {
        (Some(Operator::Math(function)), _) => {
            floats.collect::<Option<Vec<_>>>().is_none_or(|floats| function.is_settled(&floats))
        }
        // Targets differ in how they round to the small formats, and in what they do on overflow.
        (Some(Operator::Convert(_)), [Scalar::Float(x)]) => {
            let format = ir.ty(ir.result(op, 0)).repr().lane().float_format();
            format.is_some_and(|format| x.convert_exactly(format).is_some())
        }
        (Some(Operator::Pow), [Scalar::Int(base), _]) => base.width() <= MAX_FOLDED_POWER_WIDTH,
        _ => true,
    }
}

/// A power takes a multiplication for each bit, which is too slow for folding past this width.
const MAX_FOLDED_POWER_WIDTH: u32 = 256;

/// The constant fold of every op that can be [evaluated](Ir::evaluate).
pub(crate) fn fold_lanes(op: Op, ir: &Ir, operands: &[Attr]) -> Option<SmallVec<[Attr; 1]>> {
    let types: Types = ir.results(op).map(|result| ir.ty(result).repr()).collect();
    let holds_constants = |ty: &Type| {
        let width = ty.lane().width().filter(|&width| width <= limits::CONSTANT_WIDTH);
        width.is_some() && (!ty.is_shaped() || ty.has_static_shape())
    };
    if !types.iter().all(holds_constants) {
        return None;
    }
    let evaluate =
        |lane: &[Scalar]| if may_fold(op, ir, lane) { ir.evaluate(op, lane)?.ok() } else { None };
    let uniform =
        |attr: &Attr| if attr.is_poison() { Some(Scalar::Poison) } else { attr.as_splat() };
    if let Some(lane) = operands.iter().map(uniform).collect::<Option<SmallVec<[Scalar; 3]>>>() {
        let results = evaluate(&lane)?;
        let constant = |(result, &ty)| match result {
            // Real programs lean on what hardware does with these, so only given poison spreads.
            Scalar::Poison if lane.contains(&Scalar::Poison) => Attr::poison(),
            Scalar::Poison => None,
            value => Some(Attr::splat(ty, value)),
        };
        return results.into_iter().zip(&types).map(constant).collect();
    }
    let count = types.first()?.element_count().filter(|&count| count <= limits::FOLDED_ELEMENTS)?;
    if types.iter().any(|ty| {
        ty.is_scalable()
            || count * ty.lane().width().unwrap_or(0) as usize > 128 * limits::FOLDED_ELEMENTS
    }) {
        return None;
    }
    let mut columns = vec![Vec::with_capacity(count); types.len()];
    let inputs = Vec::from_iter(operands.iter().map(|attr| (uniform(attr), attr.as_dense())));
    for index in 0..count {
        let lane =
            inputs.iter().map(|(same, each)| same.clone().or_else(|| each.as_ref()?.get(index)));
        let results = evaluate(&lane.collect::<Option<SmallVec<[Scalar; 3]>>>()?)?;
        columns.iter_mut().zip(results).for_each(|(column, result)| column.push(result));
    }
    let constant = |(column, &ty): (Vec<Scalar>, _)| match column
        .iter()
        .filter(|it| **it == Scalar::Poison)
        .count()
    {
        0 => Some(ir.dense_attr(Dense::new(ty, column))),
        all if all == count && operands.iter().any(|attr| attr.is_poison()) => Attr::poison(),
        _ => None,
    };
    columns.into_iter().zip(&types).map(constant).collect()
}
