//! What each type becomes, and the room that it takes in memory.

use xopt_ir::Function;
use xopt_ir::prelude::*;

use crate::ops::{Ptr, pointer};

/// Ops on vectors are spelled out lane by lane, so this bounds the code that one op becomes.
const MOST_LANES: usize = 4096;

/// The values that a memref is passed as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Descriptor {
    /// The address of the first element. For a static shape with the identity layout.
    Bare,
    /// The address to free, the address of position zero, the offset, the sizes and the strides.
    Ranked(usize),
    /// The rank, and the address of those values.
    Unranked,
}

impl Descriptor {
    /// That of a memref type.
    pub fn of(memref: Type) -> Descriptor {
        match memref.rank() {
            Some(_) if memref.has_static_shape() && memref.layout().is_none() => Descriptor::Bare,
            Some(rank) => Descriptor::Ranked(rank),
            None => Descriptor::Unranked,
        }
    }

    /// The type of each value.
    pub fn types(self) -> Types {
        match self {
            Descriptor::Bare => smallvec![pointer()],
            Descriptor::Ranked(rank) => [pointer(); 2]
                .into_iter()
                .chain(std::iter::repeat_n(Type::INDEX, 1 + 2 * rank))
                .collect(),
            Descriptor::Unranked => smallvec![Type::INDEX, pointer()],
        }
    }
}

/// The descriptor of such a memref is on the stack, so it must not outlive its scope.
pub(crate) fn is_unranked(ty: Type) -> bool {
    ty.is_memref() && ty.rank().is_none()
}

pub(crate) fn row(lanes: usize, element: Type) -> Type {
    Type::vector(&[lanes as i64], element)
}

/// The type mapping: memrefs become descriptors, vectors become flat and integers lose their sign.
pub(crate) fn parts(ty: Type) -> Option<Types> {
    let signless = |lane: Type| lane.int_width().filter(|_| lane.is_int()).map_or(lane, Type::int);
    Some(match ty {
        _ if ty.is_memref() => Descriptor::of(ty).types(),
        _ if ty.is_vector() => smallvec![row(ty.lane_count(), signless(ty.element()))],
        _ if ty.is_int() => smallvec![signless(ty)],
        _ => return None,
    })
}

/// The bytes of one lane in memory: a power of two.
pub fn lane_bytes(ty: Type) -> usize {
    ty.lane().number_bytes().unwrap_or(8)
}

/// The bytes from one element of a memref to the next.
pub fn byte_size(element: Type) -> usize {
    match element.is_memref() {
        true => 8 * Descriptor::of(element).types().len(),
        false => (lane_bytes(element) * element.lane_count()).next_power_of_two(),
    }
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

/// The type that is loaded and stored for this one, in which integers fill their bytes.
pub(crate) fn storage_type(ty: Type) -> Type {
    if ty.lane().is_int() { ty.with_element(Type::int(8 * lane_bytes(ty) as u32)) } else { ty }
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
        TypeKind::Vector { .. } if ty.element_count().is_none_or(|count| count > MOST_LANES) => {
            format!("it is past the limit of {MOST_LANES} lanes")
        }
        TypeKind::Vector { element, .. } if element.width() == Some(80) && element.is_float() => {
            "its lanes are padded".into()
        }
        TypeKind::MemRef { shape: Some(_), .. } if ty.strides().is_none() => {
            "its layout is not strided".into()
        }
        TypeKind::MemRef { element, .. } if is_unranked(element) => {
            "an unranked memref cannot be stored".into()
        }
        TypeKind::Vector { element, .. } | TypeKind::MemRef { element, .. } => {
            return fault(element);
        }
        TypeKind::Dialect { .. } if Ptr::of(ty).is_none() => "no lowering has replaced it".into(),
        _ => "only numbers, vectors, memrefs and functions can".into(),
    };
    Some(format!("uses the type '{ty}', which cannot be compiled: {reason}"))
}

pub(crate) fn check_types(ir: &Ir) -> Result {
    let mut known = rustc_hash::FxHashSet::default();
    for op in ir.walk(ir.root()).skip(1) {
        ensure!(
            ir,
            op,
            !ir.has_trait(op, Trait::SymbolTable),
            "cannot be compiled inside another module"
        );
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
