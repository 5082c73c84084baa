//! What each builtin type becomes.

use xopt_ir::prelude::*;
use xopt_llvm_dialect as llvm;

/// Ops on vectors are spelled out by rows or by lanes, so this bounds the code that one becomes.
const MAX_LANES: i64 = 1 << 20;

/// The counterpart of a type in LLVM, if it has one. `index` is what `index` becomes.
pub(crate) fn lowered(ty: Type, index: Type) -> Option<Type> {
    Some(match *ty.kind() {
        TypeKind::Index => index,
        TypeKind::Int { width, .. } => Type::int(width),
        TypeKind::Float(_) if llvm::is_float(ty) => ty,
        // LLVM cannot compute with these, but it can carry their bits.
        TypeKind::Float(format) => Type::int(format.width()),
        TypeKind::Complex(part) => llvm::structure(&[lowered(part, index)?; 2]),
        TypeKind::Function { .. } => llvm::ptr(),
        TypeKind::Vector { shape, scalable, element } => {
            let element = lowered(element, index)?;
            let Some((&lanes, outer)) = shape.split_last() else {
                return Some(Type::vector(&[1], element));
            };
            let count = outer.iter().fold(lanes, |count, &size| count.saturating_mul(size));
            if count > MAX_LANES || scalable.iter().take(outer.len()).any(|&it| it) {
                return None;
            }
            let scalable = &[ty.is_scalable()];
            nested(outer, Type::new(TypeKind::Vector { shape: &[lanes], scalable, element }))
        }
        TypeKind::MemRef { shape: None, .. } => {
            pointer_into(ty)?;
            llvm::structure(&[index, llvm::ptr()])
        }
        TypeKind::MemRef { shape: Some(shape), .. } => {
            ty.strides()?;
            let pointer = pointer_into(ty)?;
            let list = llvm::array(shape.len(), index);
            let fields = [pointer, pointer, index, list, list];
            llvm::structure(&fields[..if shape.is_empty() { 3 } else { 5 }])
        }
        _ => return None,
    })
}

/// Arrays in arrays, one for each size.
pub(crate) fn nested(sizes: &[i64], element: Type) -> Type {
    sizes.iter().rfold(element, |inner, &size| llvm::array(size as usize, inner))
}

/// The type of a pointer into a memref, if its memory space is a number.
pub(crate) fn pointer_into(memref: Type) -> Option<Type> {
    let Some(space) = memref.memory_space() else { return Some(llvm::ptr()) };
    Some(llvm::PointerType::new(space.as_i64()?.try_into().ok()?).into())
}

/// Whether the type of a memref says all but where it is, so that one pointer can stand for it.
pub(crate) fn is_fully_static(memref: Type) -> bool {
    let Some(layout) = memref.strides() else { return false };
    memref.has_static_shape() && layout.offset != DYNAMIC && !layout.strides.contains(&DYNAMIC)
}
