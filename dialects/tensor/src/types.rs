//! Tensor types, and constants of them.

use xopt_ir::Mixed;
use xopt_ir::prelude::*;

constraint! {
    pub AnyTensor = "tensor of any type values", |ty| ty.is_tensor();
    pub RankedTensor = "ranked tensor of any type values", |ty| ty.is_tensor() && ty.rank().is_some();
}

pub(crate) fn encoding(ty: Type) -> Option<Attr> {
    if let TypeKind::Tensor { encoding, .. } = *ty.kind() { encoding } else { None }
}

/// A tensor type with the elements and the encoding of `like`.
pub fn with_shape(like: Type, shape: &[i64]) -> Type {
    Type::new(TypeKind::Tensor {
        shape: Some(shape),
        element: like.element(),
        encoding: encoding(like),
    })
}

/// Whether a tensor type says nothing that `from` does not, so that a cast to it cannot fail.
pub fn forgets_sizes(from: Type, to: Type) -> bool {
    let forgets = |(&from, &to): (&i64, &i64)| from == to || to == DYNAMIC;
    from.rank().is_some()
        && from.rank() == to.rank()
        && from.element() == to.element()
        && encoding(from) == encoding(to)
        && from.dims().iter().zip(to.dims()).all(forgets)
}

/// The type that says all that two do, unless they disagree.
pub(crate) fn joined(a: Type, b: Type) -> Option<Type> {
    if !a.has_compatible_shape(b) {
        return None;
    }
    let (Some(first), Some(second)) = (a.shape(), b.shape()) else {
        return Some(if a.rank().is_some() { a } else { b });
    };
    Some(with_shape(a, &Vec::from_iter(first.iter().zip(second).map(|(&a, &b)| a.max(b)))))
}

/// The type with those of its dynamic sizes that are valid constants, and the values that are left.
pub(crate) fn with_constant_sizes(ir: &Ir, ty: Type, dynamic: &[Value]) -> Option<(Type, Values)> {
    let (shape, values) =
        Mixed::split(&Mixed::resolve_all(ir, &Mixed::join(ty.dims(), dynamic), 0));
    (values.len() < dynamic.len()).then(|| (with_shape(ty, &shape), values))
}

pub(crate) fn verify_dynamic_sizes(ir: &Ir, op: Op, given: usize) -> Result {
    let wanted = Mixed::count_dynamic(ir.ty(ir.result(op, 0)).dims());
    ensure!(
        ir,
        op,
        given == wanted,
        "incorrect number of dynamic sizes, has {given}, expected {wanted}"
    );
    Ok(())
}

/// The elements of a constant as one of the static type `ty`, if it is a splat or has as many.
pub fn reshaped_constant(ir: &Ir, value: Attr, ty: Type) -> Option<Attr> {
    let dense = value.as_dense().filter(|dense| dense.ty().element() == ty.element())?;
    Some(ir.dense_attr(Dense::from_bytes(ty, dense.bytes().clone())?))
}

/// As [`reshaped_constant`], for a splat alone.
pub(crate) fn resized_splat(f: &Folder, source: Value, ty: Type) -> Option<Fold> {
    let value = f.constant(source).filter(|it| it.as_dense().is_some_and(|it| it.is_splat()))?;
    reshaped_constant(f, value, ty).map(Fold::from)
}

/// Whether an op stands where a value could be made from itself, so that following operands might not end.
pub(crate) fn may_be_cyclic(ir: &Ir, op: impl Into<Op>) -> bool {
    let op = op.into();
    let is_later = |it: Op| ir.parent_block(it) == ir.parent_block(op) && !ir.is_before(it, op);
    ir.operands(op).filter_map(|it| ir.defining_op(it)).any(is_later)
}

/// The op that gives a value, if it is a `T` and no part of a cycle.
pub fn producer<T: OpKind + Copy + Into<Op>>(ir: &Ir, value: Value) -> Option<T> {
    ir.defined_by::<T>(value).filter(|&op| !may_be_cyclic(ir, op))
}
