//! Layouts, and the types made of them.

use xopt_ir::Strides;
use xopt_ir::prelude::*;

/// Whether a memref has the identity layout, however it is written.
pub(crate) fn is_plain(ty: Type) -> bool {
    matches!(
        ty.layout().map(Attr::kind),
        None | Some(AttrKind::Strided { offset: 0, strides: [1] })
    )
}

/// A memref with the element type and the memory space of `like`.
pub(crate) fn reshaped(like: Type, shape: &[i64], layout: Option<Attr>) -> Type {
    let (element, space) = (like.element(), like.memory_space());
    Type::new(TypeKind::MemRef { shape: Some(shape), element, layout, space })
}

pub(crate) fn strided(like: Type, shape: &[i64], strides: &Strides) -> Type {
    reshaped(like, shape, Some(strides.to_attr()))
}

/// Whether two ranked memrefs are strided, and `test` holds for their offsets and each stride.
pub(crate) fn layouts_agree(a: Type, b: Type, test: impl Fn(i64, i64) -> bool) -> bool {
    a.strides().zip(b.strides()).is_some_and(|(a, b)| {
        test(a.offset, b.offset) && a.strides.iter().zip(&b.strides).all(|(&a, &b)| test(a, b))
    })
}

pub(crate) fn has_constant_operand(ir: &Ir, op: impl Into<Op>) -> bool {
    ir.operands(op.into()).any(|value| ir.constant(value).is_some())
}
