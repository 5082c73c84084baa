//! The ops that work across the lanes of vectors.

use xopt_interp::{Datum, Machine, Stop};
use xopt_ir::Computation;
use xopt_ir::prelude::*;

use super::bytes::{self, lanes};
use crate::{DataLayout, ShuffleVector};

/// The operator of a reduction or an `atomicrmw`.
pub(super) fn operator_named(name: &str) -> Result<Operator, Stop> {
    Ok(match name {
        "add" => Operator::Add,
        "sub" => Operator::Sub,
        "mul" => Operator::Mul,
        "and" => Operator::And,
        "or" => Operator::Or,
        "xor" => Operator::Xor,
        "smax" => Operator::Max(Sign::Signed),
        "smin" => Operator::Min(Sign::Signed),
        "umax" => Operator::Max(Sign::Unsigned),
        "umin" => Operator::Min(Sign::Unsigned),
        "fadd" => Operator::FAdd,
        "fsub" => Operator::FSub,
        "fmul" => Operator::FMul,
        "fmax" => Operator::MaxNum,
        "fmin" => Operator::MinNum,
        "fmaximum" => Operator::Maximum,
        "fminimum" => Operator::Minimum,
        _ => return Err(Stop::unsupported(format_args!("the operation '{name}'"))),
    })
}

/// The one result of the op whose name, after `llvm.`, is `name`.
pub(super) fn compute(op: Op, ir: &Ir, name: &str, operands: &[Datum]) -> Result<Datum, Stop> {
    let ty = ir.ty(ir.result(op, 0));
    let count = |operand: usize| ir.ty(ir.operand(op, operand)).lane_count();
    let chosen = |operand: usize| {
        Ok::<_, Stop>(
            operands[operand].int(0)?.to_u64().map(|it| it as usize).filter(|&it| it < count(0)),
        )
    };
    match name {
        "extractelement" => {
            chosen(1)?.map_or(Ok(Datum::POISON), |at| operands[0].lane(at).map(Datum::from))
        }
        "insertelement" => {
            match chosen(2)? {
                Some(at) => lanes(ty, |index| {
                    if index == at { operands[1].lane(0) } else { operands[0].lane(index) }
                }),
                None => Ok(Datum::POISON),
            }
        }
        "shufflevector" => lanes(ty, |index| {
            match usize::try_from(ShuffleVector::from_op_unchecked(op).mask(ir)[index]) {
                Ok(from) if from < 2 * count(0) => operands[from / count(0)].lane(from % count(0)),
                _ => Ok(Scalar::Poison),
            }
        }),
        "intr.stepvector" => {
            lanes(ty, |index| Ok(Int::new(ty.element().width().unwrap_or(64), index as i64).into()))
        }
        _ if let Some(kind) = name.strip_prefix("intr.vector.reduce.") => {
            let computation = Computation::from(operator_named(kind)?);
            // The first value, if there is one, is an operand of one lane.
            let mut all = operands
                .iter()
                .enumerate()
                .flat_map(|(at, it)| (0..count(at)).map(|index| it.lane(index)));
            let first = all.next().expect("a vector has a lane")?;
            all.try_fold(first, |total, lane| {
                Ok(computation.evaluate(&[total, lane?], ty)?.remove(0))
            })
            .map(Datum::from)
        }
        _ => Err(Stop::unsupported("nothing defines what it does")),
    }
}

/// A masked load, store, gather or scatter.
pub(super) fn masked_access(
    op: Op,
    ir: &Ir,
    layout: &DataLayout,
    operands: &[Datum],
    m: &mut Machine,
) -> Result<Option<Datum>, Stop> {
    let result = ir.results(op).next();
    let ty = ir.ty(result.unwrap_or(ir.operand(op, 0)));
    let pointer = usize::from(result.is_none());
    let step = if ir.ty(ir.operand(op, pointer)).is_vector() {
        0
    } else {
        bytes::size_of(layout, ty.element())? as i64
    };
    m.charge_lanes(ty)?;
    let loaded = lanes(ty, |index| {
        if operands[pointer + 1].int(index)?.is_zero() {
            return operands.get(pointer + 2).map_or(Ok(Scalar::Poison), |it| it.lane(index));
        }
        let address = bytes::address(&operands[pointer].lane(index)?.into())?
            .wrapping_add(step * index as i64);
        if result.is_none() {
            bytes::store(
                m.memory_mut(),
                layout,
                address,
                ty.element(),
                &operands[0].lane(index)?.into(),
            )?;
        }
        bytes::load(m.memory(), layout, address, ty.element())?.lane(0)
    })?;
    Ok(result.map(|_| loaded))
}
