//! Ops that give the same elements under another type.

use xopt_ir::Speculation;
use xopt_ir::prelude::*;

use crate::interfaces::{DestinationStyle, tied_init};
use crate::types::{AnyTensor, encoding, forgets_sizes, joined, producer};

constraint! {
    OfNumbers = "tensor of signless integer or unsigned integer or signed integer or floating-point values",
        |ty| ty.is_tensor() && (ty.element().is_int() || ty.element().is_float());
}

/// Changes what a type says about sizes or rank: `%b = tensor.cast %a : tensor<4xf32> to tensor<?xf32>`.
#[op(
    name = "tensor.cast",
    traits(NoMemoryEffect, TypeAgnostic),
    format = "$source attr-dict `:` type($source) `to` type($dest)",
    verify = |op: Cast, ir| verify_cast(op.into(), ir, |from, to| from == to),
    result_name = |_: Cast, _, _| Some("cast".into())
)]
pub struct Cast {
    source: Operand<AnyTensor>,
    dest: Output<AnyTensor>,
}

/// Reads the bits of each element as another type: `%b = tensor.bitcast %a : tensor<4xi32> to tensor<4xf32>`.
#[op(
    name = "tensor.bitcast",
    traits(NoMemoryEffect),
    format = "$source attr-dict `:` type($source) `to` type($dest)",
    verify = |op: Bitcast, ir| verify_cast(op.into(), ir, |from, to| from.width() == to.width())
)]
pub struct Bitcast {
    source: Operand<OfNumbers>,
    dest: Output<OfNumbers>,
}

fn verify_cast(op: Op, ir: &Ir, elements_agree: fn(Type, Type) -> bool) -> Result {
    let (from, to) = (ir.ty(ir.operand(op, 0)), ir.ty(ir.result(op, 0)));
    let converts = elements_agree(from.element(), to.element()) && from.has_compatible_shape(to);
    ensure!(ir, op, converts, "operand type '{from}' and result type '{to}' are cast incompatible");
    Ok(())
}

#[interface(ops(Cast, Bitcast))]
impl Speculation for _ {
    fn is_speculatable(&self, ir: &Ir) -> bool {
        let (from, to) = (ir.ty(self.source(ir)), ir.ty(self.dest(ir)));
        to.rank().is_none() || forgets_sizes(from.with_element(to.element()), to)
    }
}

/// A tensor as one of type `ty`, through a cast at the cursor if that is another.
pub fn cast_to(ir: &mut Ir, tensor: Value, ty: Type) -> Value {
    if ir.ty(tensor) == ty { tensor } else { Cast::build(ir, tensor, ty).dest(ir) }
}

/// The source of a [`Cast`] that only forgets sizes.
pub fn more_static(ir: &Ir, tensor: Value) -> Option<Value> {
    let source = producer::<Cast>(ir, tensor)?.source(ir);
    forgets_sizes(ir.ty(source), ir.ty(tensor)).then_some(source)
}

/// The op that gives the source of a cast which only learns sizes, if nothing else uses it.
pub(crate) fn sharpened<T: OpKind + Copy + Into<Op>>(ir: &Ir, cast: Cast) -> Option<T> {
    let source = cast.source(ir);
    producer(ir, source).filter(|_| forgets_sizes(ir.ty(cast.dest(ir)), ir.ty(source)))
}

/// Replaces an op of one result by a tensor, cast to the op's type.
pub(crate) fn replace_through_cast(ir: &mut Ir, op: impl Into<Op>, new: Value) -> Rewritten {
    let op = op.into();
    let new = cast_to(ir, new, ir.ty(ir.result(op, 0)));
    ir.replace_op(op, new)
}

#[fold(ops(Cast, Bitcast))]
fn cast_to_own_type(op: Op, f: &Folder) -> Option<Fold> {
    let source = f.operand(op, 0);
    (f.ty(source) == f.ty(f.result(op, 0))).then(|| source.into())
}

/// The cast between two others is needless, unless it alone asserts a size.
#[fold]
fn cast_of_cast(op: Cast, f: &Folder) -> Option<Fold> {
    let first = producer::<Cast>(f, op.source(f))?.source(f);
    let [from, via, to] = [first, op.source(f), op.dest(f)].map(|it| f.ty(it));
    let asserted = joined(joined(from, via)?, to)?;
    let is_needless =
        joined(from, to)?.shape() == asserted.shape() && encoding(via) == encoding(from);
    is_needless.then(|| Update::new().operand(0, first).into())
}

#[fold]
fn bitcast_of_bitcast(op: Bitcast, f: &Folder) -> Option<Fold> {
    let first = producer::<Bitcast>(f, op.source(f))?.source(f);
    f.ty(first)
        .has_compatible_shape(f.ty(op.dest(f)))
        .then(|| Update::new().operand(0, first).into())
}

/// An op in destination style takes on what a cast of its operand forgot.
#[pattern(canonicalize)]
fn cast_into_consumer(op: Cast, ir: &mut Ir) -> Option<Rewritten> {
    let forgetful = op.dest(ir);
    let source = more_static(ir, forgetful)?;
    let precise = |value| if value == forgetful { source } else { value };
    let takes_it = |&user: &Op| {
        let types = || Types::from_iter(ir.operands(user).map(|it| ir.ty(precise(it))));
        ir.interface::<dyn DestinationStyle>(user).is_some_and(|it| it.accepts(ir, &types()))
    };
    let users = Vec::from_iter(ir.users(forgetful).filter(takes_it));
    for &user in &users {
        if !ir.contains(user) {
            continue;
        }
        ir.focus(user);
        let operands = Values::from_iter(ir.operands(user).map(precise));
        let old_types = ir.result_types(user);
        let new_type = |result| ir.ty(tied_init(ir, result).map_or(result, |init| operands[init]));
        let new = ir.rebuild(user, &Types::from_iter(ir.results(user).map(new_type)));
        ir.set_operands(new, &operands);
        let results =
            Values::from_iter(ir.results(new).zip(old_types).map(|(it, ty)| cast_to(ir, it, ty)));
        ir.replace_op(user, results);
    }
    (!users.is_empty()).then_some(Rewritten)
}
