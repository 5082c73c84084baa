//! What vectors, tensors and memrefs have in common, and the layout of memrefs.

use crate::{AffineExpr, AffineKind, AffineOp, Attr, AttrKind, Type, TypeKind};

/// Stands for a size, stride or offset that is only known at run time: `?` in text.
pub const DYNAMIC: i64 = i64::MIN;

/// Subscripts, sizes or strides.
pub type Indices = smallvec::SmallVec<[i64; 4]>;

/// Every list of subscripts of a shape, in row-major order.
pub fn points(sizes: &[i64]) -> impl Iterator<Item = Indices> {
    let first = sizes.iter().all(|&size| size > 0).then(|| Indices::from_elem(0, sizes.len()));
    std::iter::successors(first, |point: &Indices| {
        let dim = (0..sizes.len()).rfind(|&dim| point[dim] + 1 < sizes[dim])?;
        let mut next = point.clone();
        next[dim] += 1;
        next[dim + 1..].fill(0);
        Some(next)
    })
}

/// Where a memref's elements are: element `i, j` is at `offset + i * strides[0] + j * strides[1]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Strides {
    /// The place of the first element, or [`DYNAMIC`].
    pub offset: i64,
    /// The step of each dimension, or [`DYNAMIC`].
    pub strides: Vec<i64>,
}

impl Strides {
    /// Rows one after another, with no gaps.
    pub fn row_major(shape: &[i64]) -> Strides {
        let mut strides = vec![1; shape.len()];
        for dim in (1..shape.len()).rev() {
            let size = if shape[dim] > 0 { shape[dim] } else { DYNAMIC };
            strides[dim - 1] = product(strides[dim], size);
        }
        Strides { offset: 0, strides }
    }

    /// The `strided<...>` layout attribute.
    pub fn to_attr(&self) -> Attr {
        Attr::new(AttrKind::Strided { offset: self.offset, strides: &self.strides })
    }

    /// Adds `expr * factor` to the layout, unless it is not linear in the dimensions.
    fn accumulate(&mut self, expr: AffineExpr, factor: i64) -> Option<()> {
        let value = |expr: AffineExpr| expr.as_constant().unwrap_or(DYNAMIC);
        match expr.kind() {
            AffineKind::Dim(dim) => {
                let stride = self.strides.get_mut(dim as usize)?;
                *stride = sum(*stride, factor);
            }
            AffineKind::Binary(AffineOp::Add, lhs, rhs) => {
                self.accumulate(lhs, factor)?;
                self.accumulate(rhs, factor)?;
            }
            _ if expr.is_symbolic() => self.offset = sum(self.offset, product(value(expr), factor)),
            AffineKind::Binary(AffineOp::Mul, lhs, rhs) if rhs.is_symbolic() => {
                self.accumulate(lhs, product(factor, value(rhs)))?;
            }
            _ => return None,
        }
        Some(())
    }
}

fn sum(a: i64, b: i64) -> i64 {
    if a == DYNAMIC || b == DYNAMIC { DYNAMIC } else { a.checked_add(b).unwrap_or(DYNAMIC) }
}

fn product(a: i64, b: i64) -> i64 {
    if a == DYNAMIC || b == DYNAMIC { DYNAMIC } else { a.checked_mul(b).unwrap_or(DYNAMIC) }
}

impl Type {
    /// A vector with no scalable dimension.
    pub fn vector(shape: &[i64], element: Type) -> Type {
        Type::new(TypeKind::Vector { shape, scalable: &vec![false; shape.len()], element })
    }

    /// A ranked tensor with no encoding.
    pub fn tensor(shape: &[i64], element: Type) -> Type {
        Type::new(TypeKind::Tensor { shape: Some(shape), element, encoding: None })
    }

    /// A ranked memref with the identity layout, in the default memory space.
    pub fn memref(shape: &[i64], element: Type) -> Type {
        Type::new(TypeKind::MemRef { shape: Some(shape), element, layout: None, space: None })
    }

    /// Whether this is a vector type.
    #[inline]
    pub fn is_vector(self) -> bool {
        matches!(self.kind(), TypeKind::Vector { .. })
    }

    /// Whether this is a tensor type, ranked or not.
    #[inline]
    pub fn is_tensor(self) -> bool {
        matches!(self.kind(), TypeKind::Tensor { .. })
    }

    /// Whether this is a memref type, ranked or not.
    #[inline]
    pub fn is_memref(self) -> bool {
        matches!(self.kind(), TypeKind::MemRef { .. })
    }

    /// Whether this is a vector, tensor or memref type.
    #[inline]
    pub fn is_shaped(self) -> bool {
        self.is_vector() || self.is_tensor() || self.is_memref()
    }

    /// The element type of a shaped type; any other type itself.
    #[inline]
    pub fn element(self) -> Type {
        match *self.kind() {
            TypeKind::Vector { element, .. }
            | TypeKind::Tensor { element, .. }
            | TypeKind::MemRef { element, .. } => element,
            _ => self,
        }
    }

    /// What an elementwise op works on: the element of a vector or tensor; any other type itself.
    #[inline]
    pub fn lane(self) -> Type {
        if self.is_memref() { self } else { self.element() }
    }

    /// How many [lanes](Type::lane) a vector or tensor of static shape has, where `vscale` is one.
    /// Any other type has one.
    #[inline]
    pub fn lane_count(self) -> usize {
        let sizes = if self.is_memref() { &[] } else { self.shape().unwrap_or_default() };
        sizes.iter().fold(1, |count, &size| count.saturating_mul(size as usize))
    }

    /// The bytes that a number of this type takes in a buffer: a power of two.
    pub fn number_bytes(self) -> Option<usize> {
        self.width().map(|width| width.div_ceil(8).next_power_of_two() as usize)
    }

    /// The lanes in a row of a vector, and the bytes from one row to the next in a buffer. As in
    /// LLVM, a row is padded to a power of two, and that is its alignment too. A number is one row.
    pub fn row_layout(self) -> Option<(usize, usize)> {
        let lanes = self.shape().and_then(<[i64]>::last).map_or(1, |&size| size as usize);
        let bytes = self.lane().number_bytes()?.checked_mul(lanes)?;
        Some((lanes, bytes.checked_next_power_of_two()?))
    }

    /// The bytes that a number or a vector takes as the element of a buffer.
    pub fn element_bytes(self) -> Option<usize> {
        let (lanes, bytes) = self.row_layout()?;
        Some(bytes.saturating_mul(self.lane_count() / lanes.max(1)))
    }

    /// The byte at which a lane of such an element starts.
    pub fn lane_offset(self, lane: usize) -> usize {
        let (lanes, bytes) = self.row_layout().unwrap_or((1, 0));
        lane / lanes * bytes + lane % lanes * self.lane().number_bytes().unwrap_or(0)
    }

    /// The sizes of a ranked shaped type.
    #[inline]
    pub fn shape(self) -> Option<&'static [i64]> {
        match *self.kind() {
            TypeKind::Vector { shape, .. } => Some(shape),
            TypeKind::Tensor { shape, .. } | TypeKind::MemRef { shape, .. } => shape,
            _ => None,
        }
    }

    /// As [`Type::shape`], with no sizes for a type that has no shape or no rank.
    pub fn dims(self) -> &'static [i64] {
        self.shape().unwrap_or_default()
    }

    /// The number of dimensions of a ranked shaped type.
    pub fn rank(self) -> Option<usize> {
        self.shape().map(<[i64]>::len)
    }

    /// For each dimension of a vector, whether it is scalable. Empty for other types.
    pub fn scalable_dims(self) -> &'static [bool] {
        if let TypeKind::Vector { scalable, .. } = self.kind() { scalable } else { &[] }
    }

    /// Whether this is a vector with a scalable dimension.
    pub fn is_scalable(self) -> bool {
        self.scalable_dims().contains(&true)
    }

    /// Whether this is a ranked shaped type with no dynamic size.
    pub fn has_static_shape(self) -> bool {
        self.static_shape().is_some()
    }

    /// The sizes of a ranked shaped type, if none is dynamic.
    pub fn static_shape(self) -> Option<&'static [i64]> {
        self.shape().filter(|shape| !shape.contains(&DYNAMIC))
    }

    /// The product of the sizes of a static shape, if it fits. Scalable sizes count once.
    pub fn element_count(self) -> Option<usize> {
        let shape = self.static_shape()?;
        if shape.contains(&0) {
            return Some(0);
        }
        shape.iter().try_fold(1i64, |count, &size| count.checked_mul(size))?.try_into().ok()
    }

    /// This shaped type with another element type; for any other type, `element` itself.
    pub fn with_element(self, element: Type) -> Type {
        let mut kind = *self.kind();
        match &mut kind {
            TypeKind::Vector { element: old, .. }
            | TypeKind::Tensor { element: old, .. }
            | TypeKind::MemRef { element: old, .. } => *old = element,
            _ => return element,
        }
        Type::new(kind)
    }

    /// The layout of a memref, unless it is the identity.
    pub fn layout(self) -> Option<Attr> {
        if let TypeKind::MemRef { layout, .. } = self.kind() { *layout } else { None }
    }

    /// The memory space of a memref, unless it is the default.
    pub fn memory_space(self) -> Option<Attr> {
        if let TypeKind::MemRef { space, .. } = self.kind() { *space } else { None }
    }

    /// The strides and offset of a ranked memref, if its layout can be put that way.
    pub fn strides(self) -> Option<Strides> {
        let TypeKind::MemRef { shape: Some(shape), layout, .. } = *self.kind() else { return None };
        match layout.map(Attr::kind) {
            None => Some(Strides::row_major(shape)),
            Some(&AttrKind::Strided { offset, strides }) => {
                Some(Strides { offset, strides: strides.to_vec() })
            }
            Some(AttrKind::AffineMap(map)) => {
                let &[address] = map.results() else { return None };
                let mut found = Strides { offset: 0, strides: vec![0; shape.len()] };
                found.accumulate(address, 1).map(|()| found)
            }
            Some(_) => None,
        }
    }

    /// Whether two types could have the same shape at run time. Scalars match only scalars.
    pub fn has_compatible_shape(self, other: Type) -> bool {
        let agree = |(a, b): (&i64, &i64)| a == b || *a == DYNAMIC || *b == DYNAMIC;
        match (self.shape(), other.shape()) {
            (Some(a), Some(b)) => a.len() == b.len() && a.iter().zip(b).all(agree),
            _ => self.is_shaped() == other.is_shaped(),
        }
    }
}
