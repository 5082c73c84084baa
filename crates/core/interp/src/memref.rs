//! Views of buffers, and the subscripts that reach into them.

use xopt_ir::Indices;
use xopt_ir::prelude::*;

use crate::Stop;
use crate::memory::BufferKey;

/// A view of a buffer.
#[derive(Clone, Debug)]
pub struct MemRef {
    pub(crate) buffer: BufferKey,
    /// The type of an element.
    pub element: Type,
    /// The byte of the buffer at which position zero lies.
    pub base: i64,
    /// The position of the first element.
    pub offset: i64,
    /// The size of each dimension.
    pub sizes: Indices,
    /// The positions from one element to the next, in each dimension.
    pub strides: Indices,
}

impl MemRef {
    /// The position of an element. It is undefined if a subscript is out of bounds.
    #[inline]
    pub fn position(&self, indices: &[i64]) -> Result<i64, Stop> {
        if !indices.iter().zip(&self.sizes).all(|(index, &size)| (0..size).contains(index)) {
            let sizes = &self.sizes;
            return Err(Stop::undefined(format_args!(
                "{indices:?} is out of bounds for the sizes {sizes:?}"
            )));
        }
        Ok(self.unchecked_position(indices))
    }

    /// The position of one lane of a vector that lies along the last dimensions, from `start`.
    pub fn lane_position(&self, start: &[i64], vector: Type, lane: usize) -> Result<i64, Stop> {
        let mut indices = Indices::from_slice(start);
        let mut rest = lane as i64;
        for (index, size) in
            indices.iter_mut().rev().zip(vector.shape().unwrap_or_default().iter().rev())
        {
            *index = index.saturating_add(rest % size);
            rest /= size;
        }
        if rest > 0 || self.element != vector.element() {
            return Err(Stop::unsupported(format_args!(
                "'{vector}' does not lie along this memref"
            )));
        }
        self.position(&indices)
    }

    /// The position that subscripts lead to, in bounds or not.
    #[inline]
    pub fn unchecked_position(&self, indices: &[i64]) -> i64 {
        let steps = indices.iter().zip(&self.strides);
        steps
            .fold(self.offset, |sum, (index, &stride)| sum.wrapping_add(index.wrapping_mul(stride)))
    }

    /// Another view of the same memory.
    pub fn with_layout(&self, offset: i64, sizes: Indices, strides: Indices) -> MemRef {
        MemRef { offset, sizes, strides, ..*self }
    }

    /// The same memory in another shape, row after row from the same offset.
    pub fn reshaped(&self, sizes: Indices) -> MemRef {
        let mut strides: Indices = smallvec![1; sizes.len()];
        for dim in (1..sizes.len()).rev() {
            strides[dim - 1] = strides[dim].wrapping_mul(sizes[dim]);
        }
        self.with_layout(self.offset, sizes, strides)
    }

    /// How many elements it has, or `u64::MAX` if that does not fit.
    pub fn element_count(&self) -> u64 {
        self.sizes.iter().fold(1, |count, &size| count.saturating_mul(size.max(0) as u64))
    }

    /// Whether two views are of one buffer.
    pub fn shares_buffer(&self, other: &MemRef) -> bool {
        self.buffer == other.buffer
    }

    /// Whether it has the sizes, strides and offset that a memref type fixes.
    pub fn suits(&self, ty: Type) -> bool {
        let Some(shape) = ty.shape() else { return true };
        let agree = |fixed: i64, actual: i64| fixed == DYNAMIC || fixed == actual;
        let mut dims = 0..shape.len();
        if shape.len() != self.sizes.len() || !dims.clone().all(|i| agree(shape[i], self.sizes[i]))
        {
            return false;
        }
        let (Some(layout), 1..) = (ty.strides(), self.element_count()) else { return true };
        let strides = match ty.layout() {
            Some(_) => layout.strides.into(),
            None => self.reshaped(self.sizes.clone()).strides,
        };
        agree(layout.offset, self.offset)
            && dims.all(|i| self.sizes[i] == 1 || agree(strides[i], self.strides[i]))
    }
}
