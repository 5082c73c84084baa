//! The run-time tests that choose between the new loops and the original ones.

use xopt_arith::{
    AddI, AndI, CmpI, IndexCast, IntPredicate, MaxSI, MinSI, MulI, OrI, Select, SubI, constant,
    index,
};
use xopt_ir::prelude::*;
use xopt_memref::{Dim, ExtractAlignedPointerAsIndex, ExtractStridedMetadata, uncast};
use xopt_pass::Base;
use xopt_presburger::Linear;

use crate::{Attempt, generate};

/// With parameters of no more bits than this, no generated bound can overflow.
pub(crate) const PARAMETER_BITS: u32 = 40;

/// Something that must hold for the new loops to run.
#[derive(PartialEq)]
pub(crate) enum Test {
    /// The parameters are inside all walls of one of these lists.
    Inside(Vec<Vec<Linear>>),
    /// A parameter has at most [`PARAMETER_BITS`].
    Moderate(Value),
    Apart([Value; 2]),
}

impl Test {
    /// Builds it at the cursor, unless it is sure to hold.
    pub(crate) fn build(&self, ir: &mut Ir, params: &[Value]) -> Attempt<Option<Value>> {
        Ok(match self {
            Test::Inside(cases) => {
                let each =
                    cases.iter().map(|walls| generate::inside(ir, walls, &|var| params[var]));
                let each = each.collect::<Attempt<Option<Values>>>()?.unwrap_or_default();
                each.into_iter().reduce(|any, next| OrI::build(ir, any, next).result(ir))
            }
            Test::Moderate(param) => is_moderate(ir, *param),
            Test::Apart(buffers) => Some(are_apart(ir, *buffers)),
        })
    }
}

pub(crate) fn may_overlap(ir: &Ir, a: Value, b: Value) -> bool {
    a == b || Base::of(ir, a).may_alias(Base::of(ir, b))
}

fn element_bytes(buffer: Type) -> Option<i64> {
    buffer.element().number_bytes().map(|bytes| bytes as i64)
}

/// Whether [`Test::Apart`] can test two buffers just before `holder`.
pub(crate) fn can_tell_apart(ir: &Ir, holder: Op, buffers: [Value; 2]) -> bool {
    let [a, b] = buffers.map(|buffer| uncast(ir, buffer).unwrap_or(buffer));
    let is_measurable = |buffer: Value| {
        let ty = ir.ty(buffer);
        ty.strides().is_some() && ty.memory_space().is_none() && element_bytes(ty).is_some()
    };
    a != b && [a, b].into_iter().all(|it| is_measurable(it) && !ir.is_defined_inside(it, holder))
}

/// The address of a buffer's first byte, and of the one past its last.
fn byte_range(ir: &mut Ir, buffer: Value) -> [Value; 2] {
    let ty = ir.ty(buffer);
    let each = vec![Type::INDEX; ty.rank().unwrap_or(0)];
    let layout =
        ExtractStridedMetadata::build(ir, buffer, Type::memref(&[], ty.element()), &each, &each);
    let (zero, one) = (index(ir, 0), index(ir, 1));
    let mut first = layout.offset(ir);
    let mut end = AddI::build(ir, layout.offset(ir), one).result(ir);
    for (size, stride) in layout.sizes(ir).into_iter().zip(layout.strides(ir)) {
        let steps = SubI::build(ir, size, one);
        let reach = MulI::build(ir, steps, stride);
        let (back, forth) = (MinSI::build(ir, reach, zero), MaxSI::build(ir, reach, zero));
        (first, end) =
            (AddI::build(ir, first, back).result(ir), AddI::build(ir, end, forth).result(ir));
    }
    let base = ExtractAlignedPointerAsIndex::build(ir, buffer);
    let bytes = index(ir, element_bytes(ty).unwrap_or(1));
    [first, end].map(|position| {
        let distance = MulI::build(ir, position, bytes);
        AddI::build(ir, base, distance).result(ir)
    })
}

fn are_apart(ir: &mut Ir, buffers: [Value; 2]) -> Value {
    let [a, b] = buffers.map(|buffer| byte_range(ir, buffer));
    let [below, above] =
        [(a, b), (b, a)].map(|(low, high)| CmpI::build(ir, IntPredicate::Ule, low[1], high[0]));
    OrI::build(ir, below, above).result(ir)
}

/// `None` if the definition of the parameter shows it.
fn is_moderate(ir: &mut Ir, parameter: Value) -> Option<Value> {
    let narrow =
        ir.defined_by::<IndexCast>(parameter).and_then(|cast| ir.ty(cast.input(ir)).width());
    // A size may be anything in a buffer that has no elements.
    let is_length = ir.defined_by::<Dim>(parameter).is_some_and(|dim| {
        ir.ty(dim.source(ir)).rank() == Some(1) && ir.ty(dim.source(ir)).layout().is_none()
    });
    if narrow.is_some_and(|width| width <= PARAMETER_BITS) || is_length {
        return None;
    }
    let [half, whole] = [1 << (PARAMETER_BITS - 1), 1 << PARAMETER_BITS].map(|it| index(ir, it));
    let shifted = AddI::build(ir, parameter, half);
    Some(CmpI::build(ir, IntPredicate::Ult, shifted, whole).result(ir))
}

/// Whether all hold. Those after the first that fails may be poison.
pub(crate) fn in_turn(ir: &mut Ir, conditions: Values) -> Option<Value> {
    conditions.into_iter().reduce(|so_far, next| {
        let failed = constant(ir, Type::I1, 0);
        Select::build(ir, so_far, next, failed).result(ir)
    })
}

pub(crate) fn all(ir: &mut Ir, conditions: impl IntoIterator<Item = Value>) -> Option<Value> {
    conditions.into_iter().reduce(|all, next| AndI::build(ir, all, next).result(ir))
}
