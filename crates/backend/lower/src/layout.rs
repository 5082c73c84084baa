//! What each type becomes, and the space that it takes in memory.

use xopt_ir::Function;
use xopt_ir::prelude::*;

use xopt_llvm_dialect::{self as llvm, ptr};

use crate::Bounds;
use crate::words::refusal;

/// Ops on vectors are written out lane by lane, so this bounds the code that one op becomes.
const MAX_LANES: usize = 4096;

/// Whether a type is a memref that one pointer can stand for.
pub(crate) fn is_bare(ty: Type) -> bool {
    ty.is_memref() && ty.has_static_shape() && ty.layout().is_none()
}

/// The descriptor of such a memref is on the stack, so it must not outlive its scope.
pub(crate) fn is_unranked(ty: Type) -> bool {
    ty.is_memref() && ty.rank().is_none()
}

pub(crate) fn row(lanes: usize, element: Type) -> Type {
    Type::vector(&[lanes as i64], element)
}

/// What a type becomes. Vectors become flat, and integers lose their sign.
///
/// A ranked memref is what to free, the address of position zero, the offset, the sizes and the
/// strides. An unranked one is its rank, and the address of those values.
pub fn descriptor_parts(ty: Type) -> Types {
    let signless =
        |lane: Type| if lane.is_int() { lane.width().map_or(lane, Type::int) } else { lane };
    match ty.rank() {
        Some(rank) if ty.is_memref() => {
            [vec![ptr(); 2], vec![Type::INDEX; 1 + 2 * rank]].concat().into()
        }
        None if ty.is_memref() => smallvec![Type::INDEX, ptr()],
        _ if ty.is_vector() => smallvec![row(ty.lane_count(), signless(ty.element()))],
        _ => smallvec![signless(ty)],
    }
}

/// The bytes of one lane in memory: a power of two.
pub fn lane_bytes(ty: Type) -> usize {
    ty.lane().number_bytes().unwrap_or(8)
}

/// The bytes from one element of a memref to the next.
pub fn byte_size(element: Type) -> usize {
    element.element_bytes().unwrap_or_else(|| 8 * descriptor_parts(element).len())
}

/// A number as it lies in memory.
pub fn storage_bytes(ty: Type, number: &Scalar) -> Vec<u8> {
    let mut bytes = Vec::new();
    match number {
        Scalar::Int(int) => {
            int.resize(8 * lane_bytes(ty) as u32, Sign::Unsigned).append_le_bytes(&mut bytes)
        }
        Scalar::Float(float) => bytes.extend(float.to_bits().to_le_bytes()),
        Scalar::Poison => {}
    }
    bytes.resize(lane_bytes(ty), 0);
    bytes
}

/// The type that is loaded and stored for this one, which LLVM has, and in which integers fill their bytes.
pub(crate) fn storage_type(ty: Type) -> Type {
    match ty.lane() {
        lane if lane.signature().is_some() => ptr(),
        lane if llvm::is_float(lane) || lane.width().is_none() => ty,
        _ => ty.with_element(Type::int(8 * lane_bytes(ty) as u32)),
    }
}

/// Why native code cannot hold a type.
fn fault(ty: Type) -> Option<String> {
    let reason = match *ty.kind() {
        TypeKind::Int { width: 0, .. } => "it has no bits".into(),
        TypeKind::Int { .. } | TypeKind::Index | TypeKind::Float(_) => return None,
        TypeKind::Function { inputs, results } => {
            if !results.iter().copied().any(is_unranked) {
                return inputs.iter().chain(results).find_map(|&it| fault(it));
            }
            "an unranked memref cannot be returned".into()
        }
        TypeKind::Vector { .. } if ty.is_scalable() => "it is scalable".into(),
        TypeKind::Vector { .. } if ty.element_count().is_none_or(|count| count > MAX_LANES) => {
            format!("it is past the limit of {MAX_LANES} lanes")
        }
        TypeKind::Vector { element, .. } if element.width() == Some(80) && element.is_float() => {
            "its lanes are padded".into()
        }
        TypeKind::MemRef { shape: Some(_), .. } if ty.strides().is_none() => {
            "its layout is not strided".into()
        }
        TypeKind::MemRef { element, .. } if llvm::is_aggregate(element) => {
            "its elements are not numbers".into()
        }
        TypeKind::MemRef { element, .. } if is_unranked(element) => {
            "an unranked memref cannot be stored".into()
        }
        TypeKind::Vector { element, .. } | TypeKind::MemRef { element, .. } => {
            return fault(element);
        }
        TypeKind::Dialect { .. } if llvm::is_compatible(ty) => return None,
        TypeKind::Dialect { .. } => "no lowering has replaced it".into(),
        _ => "only numbers, vectors, memrefs and functions can".into(),
    };
    Some(format!("uses the type '{ty}', which cannot be compiled: {reason}"))
}

/// Whether an op makes pointers out of what were not the same pointers before.
fn forges_pointers(ir: &Ir, op: Op) -> bool {
    let pointee =
        |ty: Type| Some(ty.element()).filter(|it| it.is_memref() || it.signature().is_some());
    let pointees = |types: Types| Vec::from_iter(types.into_iter().filter_map(pointee));
    (ir.is::<xopt_memref::View>(op) || ir.is::<xopt_ir::UnrealizedCast>(op))
        && pointees(ir.operand_types(op)) != pointees(ir.result_types(op))
}

pub(crate) fn check_types(ir: &Ir, bounds: Bounds) -> Result {
    let mut known = rustc_hash::FxHashSet::default();
    for op in ir.walk(ir.root()).skip(1) {
        if ir.name(op).dialect_name() == "llvm" {
            continue;
        }
        let is_module = ir.has_trait(op, Trait::SymbolTable);
        ensure!(ir, op, !is_module, "cannot be compiled inside another module");
        if bounds == Bounds::Checked && forges_pointers(ir, op) {
            return Err(refusal(ir, op, "the pointers that it makes cannot be checked"));
        }
        let blocks = ir.regions(op).iter().flat_map(|&region| ir.blocks(region));
        let values = ir.results(op).chain(blocks.flat_map(|block| ir.args(block)).copied());
        let signature = ir.interface::<dyn Function>(op).map(|it| it.function_type(ir));
        let buffer = ir.cast::<xopt_memref::Global>(op).map(|it| it.memref_type(ir));
        let types = values.map(|value| ir.ty(value)).chain(signature).chain(buffer);
        if let Some(text) = types.filter(|&ty| known.insert(ty)).find_map(fault) {
            return Err(ir.error(op, text));
        }
    }
    Ok(())
}
