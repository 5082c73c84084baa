//! The ops that only compute, which run in the initializers of globals too.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use xopt_interp::{Datum, Memory, Stop};
use xopt_ir::Computation;
use xopt_ir::prelude::*;

use super::bytes::{self, MAX_MEMBERS, lanes, number_type, weight};
use super::vectors;
use crate::attrs::{PoisonAttr, UndefAttr, ZeroAttr};
use crate::*;

/// Functions have addresses from here up, far from any buffer.
const FUNCTIONS: i64 = 1 << 62;

/// It goes by the name, so that it is the same after a pass.
pub(super) fn function_address(ir: &Ir, function: Op) -> i64 {
    FUNCTIONS
        + (FxBuildHasher.hash_one(ir.symbol_name(function).map(Ident::as_bytes)) >> 8 << 4) as i64
}

/// An aggregate, from the number and the type of each member.
fn aggregate(
    ty: Type,
    mut part: impl FnMut(usize, Type) -> Result<Datum, Stop>,
) -> Result<Datum, Stop> {
    if weight(ty) > MAX_MEMBERS {
        return Err(Stop::unsupported(format_args!("a value as large as '{ty}'")));
    }
    let types = (0..).map_while(|index| member(ty, index));
    types
        .enumerate()
        .map(|(index, ty)| part(index, ty))
        .collect::<Result<_, _>>()
        .map(Datum::Aggregate)
}

fn zero(ty: Type) -> Option<Scalar> {
    match ty.float_format() {
        Some(format) => Some(Float::from_bits(format, 0).into()),
        None => Some(Int::new(number_type(ty).int_width()?, 0).into()),
    }
}

pub(super) fn constant(ir: &Ir, value: Attr, ty: Type) -> Result<Datum, Stop> {
    let fault = || Stop::unsupported(format_args!("this kind of constant of type '{ty}'"));
    let member = |index| constant_member(ir, value, ty, index).ok_or_else(fault);
    if UndefAttr::of(value).is_some() || PoisonAttr::of(value).is_some() {
        Ok(Datum::POISON)
    } else if is_aggregate(ty) {
        aggregate(ty, |index, ty| constant(ir, member(index)?, ty))
    } else if ZeroAttr::of(value).is_some() {
        zero(ty.lane()).map(Datum::from).ok_or_else(fault)
    } else if value.as_splat().is_some() {
        number_as(value, ty.lane()).map(Datum::from).ok_or_else(fault)
    } else if ty.is_vector() {
        lanes(ty, |index| member(index)?.as_splat().ok_or_else(fault))
    } else {
        Err(fault())
    }
}

pub(super) fn frozen(datum: &Datum, ty: Type, was_poison: &mut bool) -> Result<Datum, Stop> {
    if is_aggregate(ty) {
        return aggregate(ty, |index, ty| frozen(&datum.part(index)?, ty, was_poison));
    }
    lanes(ty, |index| match datum.lane(index)? {
        Scalar::Poison => {
            *was_poison = true;
            Ok(zero(ty.lane()).unwrap_or(Scalar::Poison))
        }
        defined => Ok(defined),
    })
}

fn inserted(container: &Datum, ty: Type, position: &[i64], value: &Datum) -> Result<Datum, Stop> {
    let Some((&first, rest)) = position.split_first() else { return Ok(value.clone()) };
    aggregate(ty, |index, ty| {
        if index as i64 == first {
            inserted(&container.part(index)?, ty, rest, value)
        } else {
            container.part(index)
        }
    })
}

/// What an `atomicrmw` leaves in memory.
pub(super) fn combined(
    kind: AtomicBinOp,
    old: &Datum,
    given: &Datum,
    ty: Type,
) -> Result<Datum, Stop> {
    let operator = match kind {
        AtomicBinOp::Xchg => return Ok(given.clone()),
        AtomicBinOp::Nand => return Ok(old.int(0)?.and(&given.int(0)?).not().into()),
        AtomicBinOp::Max => Operator::Max(Sign::Signed),
        AtomicBinOp::Min => Operator::Min(Sign::Signed),
        other => vectors::operator_named(other.keyword().trim_start_matches('_'))?,
    };
    lanes(ty, |index| {
        Ok(Computation::from(operator)
            .evaluate(&[old.lane(index)?, given.lane(index)?], ty.lane())?
            .remove(0))
    })
}

fn address_of(op: AddressOf, ir: &Ir, memory: &mut Memory) -> Result<i64, Stop> {
    let symbol = ir
        .lookup_symbol(op, op.global_name(ir))
        .ok_or_else(|| Stop::unsupported("its symbol is unknown"))?;
    if ir.is::<Func>(symbol) {
        return Ok(function_address(ir, symbol));
    }
    let buffer = memory.global(ir, symbol)?;
    Ok(memory.address(&buffer).expect("a global is never freed"))
}

fn with_overflow(name: &str, a: &Int, b: &Int) -> (Int, bool) {
    let sign = if name.starts_with("intr.s") { Sign::Signed } else { Sign::Unsigned };
    match &name["intr.s".len()..][..3] {
        "add" => (a.wrapping_add(b), a.checked_add(b, sign).is_none()),
        "sub" => (a.wrapping_sub(b), a.checked_sub(b, sign).is_none()),
        _ => (a.wrapping_mul(b), a.checked_mul(b, sign).is_none()),
    }
}

/// The one result of an op that has no effects.
pub(super) fn compute(
    op: Op,
    ir: &Ir,
    layout: &DataLayout,
    operands: &[Datum],
    memory: &mut Memory,
) -> Result<Datum, Stop> {
    let name = ir.name(op).as_str().strip_prefix("llvm.").unwrap_or_default();
    let ty = ir.ty(ir.result(op, 0));
    let position = || ir.attr(op, "position").and_then(I64Array::from_attr).unwrap_or_default();
    // Works on the integers in each lane, and gives poison where one is poison.
    let on_integers = |ty: Type, function: &dyn Fn(&[Int]) -> Scalar| {
        lanes(ty, |index| {
            let inputs: SmallVec<[Scalar; 3]> =
                operands.iter().map(|it| it.lane(index)).collect::<Result<_, _>>()?;
            let inputs: Option<SmallVec<[Int; 3]>> =
                inputs.into_iter().map(Scalar::into_int).collect();
            Ok(inputs.map_or(Scalar::Poison, |inputs| function(&inputs)))
        })
    };
    let width = number_type(ty.lane()).int_width().unwrap_or(0);
    match name {
        "mlir.constant" => constant(ir, Constant::from_op_unchecked(op).value(ir), ty),
        "mlir.undef" | "mlir.poison" => Ok(Datum::POISON),
        "mlir.zero" => constant(ir, ZeroAttr::new().into(), ty),
        "mlir.addressof" => {
            address_of(AddressOf::from_op_unchecked(op), ir, memory).map(Datum::index)
        }
        "getelementptr" => {
            let offset = Gep::from_op_unchecked(op).offset(ir, layout);
            let (constant, terms) =
                offset.ok_or_else(|| Stop::unsupported("the size of its type is not known"))?;
            on_integers(ty, &|inputs| {
                let word = |int: &Int| int.resize(64, Sign::Signed).to_i64().unwrap_or(0);
                let steps = inputs[1..]
                    .iter()
                    .zip(&terms)
                    .map(|(index, term)| word(index).wrapping_mul(term.1));
                Int::new(64, steps.fold(word(&inputs[0]).wrapping_add(constant), i64::wrapping_add))
                    .into()
            })
        }
        "icmp" => {
            let predicate = ICmp::from_op_unchecked(op).predicate(ir);
            on_integers(ty, &|it| predicate.accepts(it[0].compare(&it[1], predicate.sign())).into())
        }
        "intr.scmp" | "intr.ucmp" => {
            let sign = if name == "intr.scmp" { Sign::Signed } else { Sign::Unsigned };
            on_integers(ty, &|it| Int::new(width, it[0].compare(&it[1], sign) as i64).into())
        }
        "ptrtoint" | "inttoptr" => {
            on_integers(ty, &|it| it[0].resize(width, Sign::Unsigned).into())
        }
        "addrspacecast" | "intr.ssa.copy" | "intr.threadlocal.address" => Ok(operands[0].clone()),
        "bitcast" if ir.operator(op).is_none() => {
            let source = ir.ty(ir.operand(op, 0));
            if layout.bits_of(source) != layout.bits_of(ty) {
                return Err(Stop::undefined("it changes the number of bits"));
            }
            Ok(bytes::from_bits(bytes::to_bits(&operands[0], source)?, ty))
        }
        "extractvalue" => position()
            .iter()
            .try_fold(operands[0].clone(), |whole, &index| whole.part(index as usize)),
        "insertvalue" => inserted(&operands[0], ty, position(), &operands[1]),
        _ if name.ends_with(".with.overflow") && member_count(ty) == Some(2) => {
            let input = ir.ty(ir.operand(op, 0));
            let value = on_integers(input, &|it| with_overflow(name, &it[0], &it[1]).0.into())?;
            Ok(Datum::pair(
                value,
                on_integers(input, &|it| with_overflow(name, &it[0], &it[1]).1.into())?,
            ))
        }
        _ if ir.computation(op).is_some() || ir.name(op).def().eval.is_some() => {
            lanes(ty, |index| {
                let inputs: SmallVec<[Scalar; 3]> =
                    operands.iter().map(|it| it.lane(index)).collect::<Result<_, _>>()?;
                Ok(ir.evaluate(op, &inputs).expect("it can be evaluated")?.remove(0))
            })
        }
        _ => vectors::compute(op, ir, name, operands),
    }
}

/// What the initializer of a global returns.
pub(super) fn initial_value(
    ir: &Ir,
    layout: &DataLayout,
    block: Block,
    memory: &mut Memory,
) -> Result<Datum, Stop> {
    let mut known = FxHashMap::<Value, Datum>::default();
    for op in ir.ops(block) {
        let operand =
            |it| if ir.has_one_use(it) { known.remove(&it) } else { known.get(&it).cloned() };
        let mut operands =
            Vec::from_iter(ir.operands(op).map(operand).map(|it| it.unwrap_or(Datum::POISON)));
        if ir.is::<Return>(op) {
            return Ok(operands.remove(0));
        }
        if ir.results(op).len() != 1 {
            break;
        }
        known.insert(ir.result(op, 0), compute(op, ir, layout, &operands, memory)?);
    }
    Err(Stop::unsupported("this kind of initializer"))
}
