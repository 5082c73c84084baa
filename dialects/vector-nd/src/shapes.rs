//! The shapes of vectors, and the lanes in them.

use xopt_ir::Indices;
use xopt_ir::prelude::*;

/// One dimension of a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Extent {
    pub(crate) size: i64,
    /// Whether the size is multiplied by `vscale`.
    pub(crate) is_scalable: bool,
}

impl Extent {
    pub(crate) const UNIT: Extent = Extent::fixed(1);

    pub(crate) const fn fixed(size: i64) -> Extent {
        Extent { size, is_scalable: false }
    }
}

pub(crate) type Extents = SmallVec<[Extent; 4]>;

/// The dimensions of a vector. Any other type has none.
pub(crate) fn extents(ty: Type) -> Extents {
    let pairs = ty.dims().iter().zip(ty.scalable_dims());
    pairs.map(|(&size, &is_scalable)| Extent { size, is_scalable }).collect()
}

pub(crate) fn vector_of(extents: &[Extent], element: Type) -> Type {
    let shape = Indices::from_iter(extents.iter().map(|it| it.size));
    let scalable = Vec::from_iter(extents.iter().map(|it| it.is_scalable));
    Type::new(TypeKind::Vector { shape: &shape, scalable: &scalable, element })
}

/// The items at some positions of a list.
pub(crate) fn picked<T: Copy>(items: &[T], positions: &[usize]) -> SmallVec<[T; 4]> {
    positions.iter().map(|&position| items[position]).collect()
}

/// The row-major number of the lane at `point`.
pub(crate) fn lane_at(shape: &[i64], point: &[i64]) -> usize {
    point.iter().zip(shape).fold(0, |lane, (&index, &size)| lane * size as usize + index as usize)
}

/// The converse of [`lane_at`].
pub(crate) fn point_of(shape: &[i64], mut lane: usize) -> Indices {
    let mut point = Indices::from_slice(shape);
    for index in point.iter_mut().rev() {
        let size = *index as usize;
        *index = (lane % size) as i64;
        lane /= size;
    }
    point
}

/// Whether a type is of fixed length, and has at most this many lanes.
pub(crate) fn has_at_most(ty: Type, lanes: usize) -> bool {
    !ty.is_scalable() && ty.lane_count() <= lanes
}

/// The dimension that each result of a map is, if it is one.
pub(crate) fn result_dims(map: AffineMap) -> SmallVec<[Option<usize>; 4]> {
    let dim = |expr: &AffineExpr| match expr.kind() {
        AffineKind::Dim(dim) => Some(dim as usize),
        _ => None,
    };
    map.results().iter().map(dim).collect()
}

pub(crate) fn has_repeats<T: Ord>(items: impl IntoIterator<Item = T>) -> bool {
    let mut sorted = Vec::from_iter(items);
    sorted.sort_unstable();
    sorted.windows(2).any(|pair| pair[0] == pair[1])
}
