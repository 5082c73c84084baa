//! The types that operands and results may have.

use xopt_ir::prelude::*;

use crate::types::{self, is_float, is_pointer, is_vector};

/// A vector's element, or else the type itself.
fn lane(ty: Type) -> Type {
    if is_vector(ty) { ty.element() } else { ty }
}

constraint! {
    pub Compatible = "LLVM dialect-compatible type", |ty| types::is_compatible(ty);
    pub Loadable = "LLVM type with size", |ty| types::is_loadable(ty);
    pub Aggregate = "LLVM aggregate type", |ty| types::is_aggregate(ty);
    pub NonAggregate = "LLVM-compatible non-aggregate type", |ty| !types::is_aggregate(ty) && types::is_compatible(ty);
    pub Pointer = "LLVM pointer type", |ty| is_pointer(ty);
    pub Integer = "signless integer", |ty| ty.is_signless();
    pub Byte = "8-bit signless integer", |ty| ty == Type::I8;
    pub IntOrPointer = "signless integer or LLVM pointer type", |ty| ty.is_signless() || is_pointer(ty);
    pub Bools = "1-bit signless integer or LLVM dialect-compatible vector of 1-bit signless integer", |ty| lane(ty) == Type::I1;
    pub Ints = "signless integer or LLVM dialect-compatible vector of signless integer", |ty| lane(ty).is_signless();
    pub Floats = "floating point LLVM type or LLVM dialect-compatible vector of floating point LLVM type", |ty| is_float(lane(ty));
    pub Pointers = "LLVM pointer type or LLVM dialect-compatible vector of LLVM pointer type", |ty| is_pointer(lane(ty));
    pub Comparable = "signless integer or LLVM pointer type, or a vector of those", |ty| IntOrPointer::admits(lane(ty));
    pub Vector = "LLVM dialect-compatible vector type", |ty| is_vector(ty);
    pub Mask = "LLVM dialect-compatible vector of 1-bit signless integer", |ty| is_vector(ty) && ty.element() == Type::I1;
    pub IntVector = "LLVM dialect-compatible vector of signless integer", |ty| is_vector(ty) && ty.element().is_signless();
    pub FloatVector = "LLVM dialect-compatible vector of floating-point", |ty| is_vector(ty) && ty.element().is_float();
    pub PointerVector = "LLVM dialect-compatible vector of LLVM pointer type", |ty| is_vector(ty) && is_pointer(ty.element());
}

/// `!llvm.ptr`, which a format need not spell.
pub enum DefaultPointer {}

impl TypeConstraint for DefaultPointer {
    const SUMMARY: &'static str = "LLVM pointer in address space 0";
    const ONLY: Option<&'static (dyn Fn() -> Type + Sync)> = Some(&types::ptr);

    fn admits(ty: Type) -> bool {
        ty == types::ptr()
    }
}
