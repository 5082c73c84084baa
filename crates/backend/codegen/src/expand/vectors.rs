//! Reductions, predicated ops and other intrinsics on whole vectors.

use xopt_arith::{Builder, IntPredicate};
use xopt_ir::prelude::*;
use xopt_llvm_dialect::{self as llvm, ShuffleVector};
use xopt_x86::{Level, has_vector_instruction};

use super::{by_lanes, lane};
use Operator::*;
use Sign::{Signed, Unsigned};

/// What each is called after `vp.` or `reduce.`.
#[rustfmt::skip]
const OPERATORS: &[(&str, Operator)] = &[
    ("add", Add), ("sub", Sub), ("mul", Mul), ("and", And), ("or", Or), ("xor", Xor), ("shl", Shl),
    ("ashr", Shr(Signed)), ("lshr", Shr(Unsigned)), ("srem", Rem(Signed)), ("urem", Rem(Unsigned)),
    ("sdiv", Div(Signed, Quotient::Truncated)), ("udiv", Div(Unsigned, Quotient::Truncated)),
    ("smax", Max(Signed)), ("smin", Min(Signed)), ("umax", Max(Unsigned)), ("umin", Min(Unsigned)),
    ("fadd", FAdd), ("fsub", FSub), ("fmul", FMul), ("fdiv", FDiv), ("frem", FRem), ("fneg", FNeg),
    ("fma", Fma), ("fmuladd", Fma), ("fmax", MaxNum), ("fmin", MinNum), ("fmaximum", Maximum), ("fminimum", Minimum),
    ("sext", Resize(Signed)), ("zext", Resize(Unsigned)), ("trunc", Resize(Unsigned)),
    ("fpext", Convert(None)), ("fptrunc", Convert(None)), ("sitofp", IntToFloat(Signed)),
    ("uitofp", IntToFloat(Unsigned)), ("fptosi", FloatToInt(Signed)), ("fptoui", FloatToInt(Unsigned)),
];

fn operator_named(name: &str) -> Option<Operator> {
    OPERATORS.iter().find(|it| it.0 == name).map(|it| it.1)
}

fn shuffle(ir: &mut Ir, [a, b]: [Value; 2], mask: impl Iterator<Item = usize>) -> Value {
    let mask = Vec::from_iter(mask.map(|it| it as i64));
    let ty = Type::vector(&[mask.len() as i64], ir.ty(a).element());
    let mut state = OpState::new(ShuffleVector::name());
    state.operands(&[a]).operands(&[b]).results(&[ty]);
    ir.build(state.attr("mask", Attr::dense_array(Type::I32, &mask))).into_value(ir)
}

/// The same vector, if it is written as numbers of another type, or as a resource.
pub(super) fn plain_constant(ir: &mut Ir, op: llvm::Constant) -> Option<Value> {
    let ty = ir.ty(op.result(ir));
    if !ty.is_vector() || ir.constant(op.result(ir)).is_some() {
        return None;
    }
    let lane = |index| llvm::constant_member(ir, op.value(ir), ty, index)?.as_splat();
    let lanes = (0..ty.lane_count()).map(lane).collect::<Option<Vec<_>>>()?;
    let numbers = ir.dense_attr(Dense::new(ty, lanes));
    Some(llvm::Constant::build(ir, numbers, ty).result(ir))
}

/// The number of each lane.
fn steps(ir: &mut Ir, ty: Type) -> Value {
    let width = ty.element().width().unwrap_or(64);
    let numbers =
        ir.dense_attr(Dense::new(ty, (0..ty.dims()[0]).map(|lane| Int::new(width, lane).into())));
    llvm::Constant::build(ir, numbers, ty).result(ir)
}

fn splat(ir: &mut Ir, number: Value, count: usize) -> Value {
    let ty = Type::vector(&[1], ir.ty(number));
    let one = by_lanes(ir, &[], ty, |_, _| number);
    shuffle(ir, [one; 2], std::iter::repeat_n(0, count))
}

/// The lanes below an unsigned length.
fn below(ir: &mut Ir, length: Value, count: usize) -> Value {
    let limit = splat(ir, length, count);
    let steps = steps(ir, ir.ty(limit));
    Builder::new(ir).cmp(IntPredicate::Ult, steps, limit)
}

/// The lanes that a mask and a length leave on.
pub(super) fn enabled(ir: &mut Ir, mask: Value, length: Value) -> Value {
    let below = below(ir, length, ir.ty(mask).lane_count());
    Builder::new(ir).and(mask, below)
}

pub(super) fn intrinsic(ir: &mut Ir, op: Op, name: &str, x: &[Value]) -> Option<Value> {
    let ty = ir.ty(ir.result(op, 0));
    let count = ty.lane_count();
    let position = ir.attr(op, "pos").and_then(Attr::as_i64).unwrap_or(0) as usize;
    Some(match name {
        "stepvector" => steps(ir, ty),
        "get.active.lane.mask" => {
            let b = Builder::new(ir);
            let left = b.sub(b.max(x[1], x[0], Unsigned), x[0]);
            below(ir, left, count)
        }
        "vector.extract" if position.checked_add(count)? <= ir.ty(x[0]).lane_count() => {
            shuffle(ir, [x[0]; 2], position..position + count)
        }
        "vector.insert" => {
            let length = ir.ty(x[1]).lane_count();
            let part = shuffle(ir, [x[1]; 2], (0..count).map(|at| at % length));
            let pick = |at: usize| {
                if at.wrapping_sub(position) < length { count + at - position } else { at }
            };
            shuffle(ir, [x[0], part], (0..count).map(pick))
        }
        "vector.interleave2" => {
            shuffle(ir, [x[0], x[1]], (0..count).map(|at| at % 2 * count / 2 + at / 2))
        }
        "vector.deinterleave2" => {
            let length = ir.ty(x[0]).lane_count();
            let halves = [0, 1].map(|first| shuffle(ir, [x[0]; 2], (first..length).step_by(2)));
            super::structure(ir, ty, &halves)
        }
        "vp.select" => Builder::new(ir).select(x[0], x[1], x[2]),
        "vp.merge" => {
            let mask = enabled(ir, x[0], x[3]);
            Builder::new(ir).select(mask, x[1], x[2])
        }
        _ if let Some(kind) = name.strip_prefix("vector.reduce.") => {
            reduce(ir, op, operator_named(kind)?, x)
        }
        _ if let Some(kind) = name.strip_prefix("vp.reduce.") => {
            let operator = operator_named(kind)?;
            let mask = enabled(ir, x[2], x[3]);
            (0..ir.ty(mask).lane_count()).fold(x[0], |total, index| {
                let [is_on, next] = [mask, x[1]].map(|it| lane(ir, it, index));
                let b = Builder::new(ir);
                b.select(is_on, b.apply(operator, &[total, next], ty), total)
            })
        }
        // A lane that is off is poison, so it only must not divide by zero.
        _ => {
            let operator = operator_named(name.strip_prefix("vp.")?)?;
            let [operands @ .., mask, length] = x else { return None };
            let mut operands = Values::from_slice(operands);
            if operator.may_be_undefined() {
                let mask = enabled(ir, *mask, *length);
                operands[1] = Builder::new(ir).select(mask, operands[1], 1);
            }
            if !operator.admits(&ir.types_of(&operands), &[ty]) {
                return None;
            }
            match operands[..] {
                [a, b, c] => llvm::intrinsics::Fma::build(ir, a, b, c).result(ir),
                _ => Builder::new(ir).apply(operator, &operands, ty),
            }
        }
    })
}

/// `x` is any start, and the vector. Where the order does not show, its halves are combined.
fn reduce(ir: &mut Ir, op: Op, operator: Operator, x: &[Value]) -> Value {
    let ty = ir.ty(ir.result(op, 0));
    let mut vector = x[x.len() - 1];
    let is_ordered =
        matches!(operator, FAdd | FMul) && !ir.arith_flags(op).contains(ArithFlags::REASSOC);
    while !is_ordered && ir.ty(vector).lane_count().is_multiple_of(2) {
        let half = ir.ty(vector).lane_count() / 2;
        let halves = [0, half].map(|first| shuffle(ir, [vector; 2], first..first + half));
        let narrow = ir.ty(halves[0]);
        vector = Builder::like(ir, op).apply(operator, &halves, narrow);
    }
    let mut terms = Values::from_slice(&x[..x.len() - 1]);
    terms.extend((0..ir.ty(vector).lane_count()).map(|index| lane(ir, vector, index)));
    let b = Builder::like(ir, op);
    terms
        .into_iter()
        .reduce(|total, next| b.apply(operator, &[total, next], ty))
        .expect("a vector has a lane")
}

/// Longer vectors are left whole, for Cranelift.
const MAX_SCALARIZED_LANES: usize = 256;

/// Replaces an op on vectors that a level has no instruction for.
pub(super) fn for_level(ir: &mut Ir, op: Op, level: Level) -> Option<Values> {
    let operator = ir.operator(op)?;
    let x = Values::from_iter(ir.operands(op));
    let from = ir.ty(x[x.len() - 1]);
    let to = ir.ty(ir.result(op, 0));
    if !to.is_vector()
        || to.is_scalable()
        || to.lane_count() > MAX_SCALARIZED_LANES
        || has_vector_instruction(level, operator, from, to)
    {
        return None;
    }
    let b = Builder::new(ir);
    let result = match operator {
        IntToFloat(sign) if from.lane().width() < Some(32) => {
            b.cast(b.cast(x[0], Type::I32, sign), to.lane(), Signed)
        }
        FloatToInt(_) if to.lane().width() < Some(32) => {
            b.cast(b.cast(x[0], Type::I32, Signed), to.lane(), Signed)
        }
        Min(sign) | Max(sign) if from.lane() != Type::I1 => {
            let less = b.cmp(
                if sign == Signed { IntPredicate::Slt } else { IntPredicate::Ult },
                x[0],
                x[1],
            );
            if operator == Min(sign) {
                b.select(less, x[0], x[1])
            } else {
                b.select(less, x[1], x[0])
            }
        }
        Select if b.ty(x[0]) == to => b.or(b.and(x[0], x[1]), b.and(b.xor(x[0], 1), x[2])),
        _ => by_lanes(ir, &x, to, |ir, lanes| {
            let new = ir.rebuild(op, &[to.lane()]);
            (0..).zip(lanes).for_each(|(index, &lane)| ir.set_operand(new, index, lane));
            ir.result(new, 0)
        }),
    };
    Some(smallvec![result])
}
