//! Folds and canonical forms. Arithmetic on constants needs none, as each op says what it computes.

use xopt_ir::prelude::*;
use xopt_ir::{Branch, IntPredicate, Mixed, MixedList};

use crate::attrs::{PoisonAttr, UndefAttr, ZeroAttr};
use crate::*;

/// How many insertions one fold looks through. In a graph region they can form a cycle.
const MAX_CHAIN_LENGTH: usize = 4096;

/// `x + 0`, `x * 1`, `x & 0` and the like.
#[fold(ops(Add, Sub, Mul, Shl, AShr, LShr, SDiv, UDiv, And, Or, Xor))]
fn neutral_or_absorbing(op: Op, f: &Folder) -> Option<Fold> {
    let operator = f.operator(op)?;
    let decide = |other: Value, constant: Value| {
        let number = f.const_int(constant)?;
        match operator {
            Operator::Mul | Operator::And if number.is_zero() => Some(constant),
            Operator::Or if number.is_all_ones() => Some(constant),
            Operator::Mul | Operator::Div(..) => number.is_one().then_some(other),
            Operator::And => number.is_all_ones().then_some(other),
            _ => number.is_zero().then_some(other),
        }
    };
    let [lhs, rhs] = [0, 1].map(|index| f.operand(op, index));
    let commutes = matches!(operator, Operator::And | Operator::Or | Operator::Xor);
    Some(decide(lhs, rhs).or_else(|| if commutes { decide(rhs, lhs) } else { None })?.into())
}

#[fold]
fn select_is_decided(op: Select, f: &Folder) -> Option<Fold> {
    let holds = op.if_true(f) == op.if_false(f) || f.const_int(op.condition(f))?.is_one();
    Some(if holds { op.if_true(f) } else { op.if_false(f) }.into())
}

#[fold]
fn freeze_constant(op: Freeze, f: &Folder) -> Option<Fold> {
    let constant = f.constant(op.value(f))?;
    let ty = f.ty(op.result(f));
    if UndefAttr::of(constant).is_some() || PoisonAttr::of(constant).is_some() {
        return ty.lane().is_int().then(|| Attr::from_i64(ty, 0).into());
    }
    constant.as_splat().map(|_| op.value(f).into())
}

#[fold]
fn compare_is_decided(op: ICmp, f: &Folder) -> Option<Fold> {
    let [lhs, rhs] = [op.lhs(f), op.rhs(f)];
    let predicate = op.predicate(f);
    let is_slot_and_null = |slot: Value, null: Value| {
        // In other address spaces, and in a function that says so, something may be at address zero.
        f.defined_by::<Alloca>(slot).is_some()
            && f.ty(slot) == ptr()
            && f.constant(null).and_then(ZeroAttr::of).is_some()
            && f.enclosing::<Func>(op)
                .is_none_or(|it| !it.passes_through(f, "null_pointer_is_valid"))
    };
    let holds = match predicate {
        _ if lhs == rhs => predicate.accepts(std::cmp::Ordering::Equal),
        IntPredicate::Eq | IntPredicate::Ne
            if is_slot_and_null(lhs, rhs) || is_slot_and_null(rhs, lhs) =>
        {
            predicate == IntPredicate::Ne
        }
        _ => return None,
    };
    Some(Attr::splat(f.ty(op.result(f)), holds).into())
}

/// A cast to the same type, or of the result of such a cast.
#[fold(ops(Bitcast, AddrSpaceCast))]
fn cast_of_cast(op: Op, f: &Folder) -> Option<Fold> {
    let arg = f.operand(op, 0);
    let ty = f.ty(f.result(op, 0));
    if f.ty(arg) == ty {
        return Some(arg.into());
    }
    let source = f.operand(f.defining_op(arg).filter(|&it| f.name(it) == f.name(op))?, 0);
    Some(if f.ty(source) == ty { source.into() } else { Update::new().operand(0, source).into() })
}

#[fold]
fn constant_indices(op: Gep, f: &Folder) -> Option<Fold> {
    let indices = op.indices(f);
    let resolved = |&index: &Mixed| match index {
        Mixed::Value(value) if !f.ty(value).is_vector() => {
            f.const_i64(value).filter(|&it| fits_index(it)).map_or(index, Mixed::Constant)
        }
        _ => index,
    };
    let known = MixedList::from_iter(indices.iter().map(resolved));
    if known.iter().all(|&it| it == Mixed::Constant(0)) && f.ty(op.base(f)) == f.ty(op.result(f)) {
        return Some(op.base(f).into());
    }
    if known == indices {
        return None;
    }
    let (values, raw) = split_indices(&known);
    Some(
        Update::new()
            .group("dynamic_indices", &values)
            .attr("rawConstantIndices", I32Array::to_attr(&raw))
            .into(),
    )
}

/// Looks through the insertions and extractions that the container comes from.
#[fold]
fn extract_from_source(op: ExtractValue, f: &Folder) -> Option<Fold> {
    let mut container = op.container(f);
    let mut position = op.position(f).to_vec();
    for _ in 0..MAX_CHAIN_LENGTH {
        if position.is_empty() {
            return Some(container.into());
        }
        if let Some(outer) = f.defined_by::<ExtractValue>(container) {
            position.splice(..0, outer.position(f).iter().copied());
            container = outer.container(f);
            continue;
        }
        let Some(insert) = f.defined_by::<InsertValue>(container) else {
            if let Some(member) = member_of_constant(f, container, &position) {
                return Some(member.into());
            }
            break;
        };
        let inserted = insert.position(f);
        if position.starts_with(inserted) {
            position.drain(..inserted.len());
            container = insert.value(f);
        } else if inserted.starts_with(&position) {
            break;
        } else {
            container = insert.container(f);
        }
    }
    let is_nearer =
        container != op.container(f) && !position.is_empty() && position.len() < MAX_CHAIN_LENGTH;
    is_nearer.then(|| {
        Update::new().operand(0, container).attr("position", I64Array::to_attr(&position)).into()
    })
}

fn member_of_constant(f: &Folder, container: Value, position: &[i64]) -> Option<Attr> {
    let mut ty = f.ty(container);
    let mut constant = f.constant(container)?;
    for &index in position {
        constant = constant_member(f, constant, ty, index as usize)?;
        ty = member(ty, index)?;
    }
    // The fields of a constant struct need not have the types that they are used at.
    (is_aggregate(ty) || constant.ty().is_none_or(|own| own == ty)).then_some(constant)
}

#[fold]
fn shuffle_is_an_operand(op: ShuffleVector, f: &Folder) -> Option<Fold> {
    let ty = f.ty(op.v1(f));
    if ty.is_scalable() {
        return None;
    }
    let lanes = ty.element_count()? as i64;
    let is_from = |first: i64| op.mask(f).iter().copied().eq(first..first + lanes);
    [(0, op.v1(f)), (lanes, op.v2(f))].into_iter().find(|it| is_from(it.0)).map(|it| it.1.into())
}

/// A branch on a constant needs no choice.
#[pattern(canonicalize, ops(CondBr, Switch))]
fn branch_on_constant(op: Op, ir: &mut Ir) -> Option<Rewritten> {
    let taken = ir.interface::<dyn Branch>(op)?.taken(ir, &|value| ir.constant(value))?;
    // A block whose address is taken must not become unreachable, and be erased.
    let is_tagged = |block| ir.first_op(block).is_some_and(|first| ir.is::<BlockTag>(first));
    if ir.blocks(ir.parent_region(op)?).any(is_tagged) {
        return None;
    }
    Br::build(ir, ir.successor(op, taken), &ir.successor_operands(op, taken)?);
    Some(ir.erase_op(op))
}

/// A call through the address of a function of the right type is a call of that function.
#[pattern(canonicalize)]
fn call_of_known_function(op: Call, ir: &mut Ir) -> Option<Rewritten> {
    if op.callee(ir).is_some() {
        return None;
    }
    let name = ir.defined_by::<AddressOf>(ir.operand(op, 0))?.global_name(ir);
    let ty = ir.cast::<Func>(ir.lookup_symbol(op, name)?)?.function_type(ir);
    let arguments = op.arguments(ir);
    let result = op.result(ir).map_or_else(void, |it| ir.ty(it));
    if ty
        != op
            .var_callee_type(ir)
            .unwrap_or_else(|| FuncType::new(result, ir.types_of(&arguments).to_vec(), false))
    {
        return None;
    }
    op.set_callee_operands(ir, &arguments).set_callee(ir, Some(name));
    Some(Rewritten)
}
