//! Tensors: a shape and its elements, row after row.

use std::cell::Cell;
use std::rc::Rc;

use xopt_ir::Indices;
use xopt_ir::prelude::*;

use crate::cells::{Cells, complex_part, element_bytes};
use crate::{Datum, MemRef, Memory, Stop};

/// The value of a tensor. Only one that is not shared can change: see
/// [`Machine::new_tensor`](crate::Machine::new_tensor) and [`take_tensor`](crate::Machine::take_tensor).
#[derive(Debug)]
pub struct Tensor {
    element: Type,
    sizes: Indices,
    elements: Elements,
}

#[derive(Debug)]
enum Elements {
    Splat(Datum),
    /// A constant of the program has no lease.
    Packed {
        cells: Cells,
        _lease: Option<Lease>,
    },
}

/// Bytes that count against the limit on memory for as long as this lives.
#[derive(Debug)]
pub(crate) struct Lease {
    used: Rc<Cell<u64>>,
    bytes: u64,
}

impl Lease {
    pub(crate) fn new(used: &Rc<Cell<u64>>, bytes: u64) -> Lease {
        used.set(used.get() + bytes);
        Lease { used: used.clone(), bytes }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.used.set(self.used.get() - self.bytes);
    }
}

impl Tensor {
    /// One whose elements are all the same, which costs nothing at any size.
    pub fn splat(element: Type, sizes: &[i64], datum: Datum) -> Result<Rc<Tensor>, Stop> {
        Tensor::bytes(element, sizes)?;
        Ok(Rc::new(Tensor { element, sizes: sizes.into(), elements: Elements::Splat(datum) }))
    }

    /// What the elements take, or `u64::MAX` if that does not fit.
    pub(crate) fn bytes(element: Type, sizes: &[i64]) -> Result<u64, Stop> {
        if let Some(size) = sizes.iter().find(|&&size| size < 0) {
            return Err(Stop::undefined(format_args!("a tensor has the size {size}")));
        }
        Ok(sizes
            .iter()
            .fold(element_bytes(element) as u64, |all, &size| all.saturating_mul(size as u64)))
    }

    /// One that is all poison, with as many bytes as `lease` has.
    pub(crate) fn blank(element: Type, sizes: &[i64], lease: Lease) -> Tensor {
        let cells = Cells::new(lease.bytes as usize);
        Tensor {
            element,
            sizes: sizes.into(),
            elements: Elements::Packed { cells, _lease: Some(lease) },
        }
    }

    pub(crate) fn of_dense(dense: &Dense) -> Tensor {
        let element = dense.ty().element();
        let number = complex_part(element).unwrap_or(element);
        let stored = number.width().map_or(1, |width| width.div_ceil(8).max(1) as usize);
        let padded = element_bytes(number);
        let mut cells = Cells::new(dense.bytes().len() / stored * padded);
        for (index, bytes) in dense.bytes().chunks(stored).enumerate() {
            cells.copy_in(index * padded, bytes);
        }
        let elements = if dense.is_splat() {
            Elements::Splat(cells.load(element, 0))
        } else {
            Elements::Packed { cells, _lease: None }
        };
        Tensor { element, sizes: dense.ty().dims().into(), elements }
    }

    /// A copy that can be changed.
    pub(crate) fn copy(&self, lease: Lease) -> Result<Tensor, Stop> {
        let Elements::Packed { cells, .. } = &self.elements else {
            let mut copy = Tensor::blank(self.element, &self.sizes, lease);
            let value = self.get(0);
            (0..self.len()).try_for_each(|position| copy.set(position, &value))?;
            return Ok(copy);
        };
        let elements = Elements::Packed { cells: cells.clone(), _lease: Some(lease) };
        Ok(Tensor { element: self.element, sizes: self.sizes.clone(), elements })
    }

    pub(crate) fn is_splat(&self) -> bool {
        matches!(self.elements, Elements::Splat(_))
    }

    /// The type of an element.
    pub fn element(&self) -> Type {
        self.element
    }

    /// The size of each dimension.
    pub fn sizes(&self) -> &[i64] {
        &self.sizes
    }

    /// How many elements it has, or `usize::MAX` if that does not fit.
    pub fn len(&self) -> usize {
        self.sizes.iter().fold(1, |count, &size| count.saturating_mul(size as usize))
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.sizes.contains(&0)
    }

    /// Whether it has the rank and the sizes that a type fixes.
    pub fn suits(&self, ty: Type) -> bool {
        let agrees = |(&fixed, &size): (&i64, &i64)| fixed == DYNAMIC || fixed == size;
        ty.shape().is_none_or(|shape| {
            shape.len() == self.sizes.len() && shape.iter().zip(&self.sizes).all(agrees)
        })
    }

    /// The row-major position of an element. It is undefined if a subscript is out of bounds.
    #[inline]
    pub fn position(&self, indices: &[i64]) -> Result<usize, Stop> {
        let mut position = 0usize;
        for (&index, &size) in indices.iter().zip(&self.sizes) {
            if !(0..size).contains(&index) {
                let sizes = &self.sizes;
                return Err(Stop::undefined(format_args!(
                    "{indices:?} is out of bounds for the sizes {sizes:?}"
                )));
            }
            position = position.wrapping_mul(size as usize).wrapping_add(index as usize);
        }
        Ok(position)
    }

    /// The element at a [position](Tensor::position).
    #[inline]
    pub fn get(&self, position: usize) -> Datum {
        match &self.elements {
            Elements::Splat(datum) => datum.clone(),
            Elements::Packed { cells, .. } => {
                cells.load(self.element, position * element_bytes(self.element))
            }
        }
    }

    /// The element with these subscripts.
    #[inline]
    pub fn at(&self, indices: &[i64]) -> Result<Datum, Stop> {
        Ok(self.get(self.position(indices)?))
    }

    /// Changes the element at a [position](Tensor::position).
    #[inline]
    pub fn set(&mut self, position: usize, datum: &Datum) -> Result<(), Stop> {
        match &mut self.elements {
            Elements::Packed { cells, .. } => {
                cells.store(self.element, position * element_bytes(self.element), datum)
            }
            Elements::Splat(_) => Err(Stop::unsupported("a change to a splat that was not taken")),
        }
    }

    /// Changes the element with these subscripts.
    #[inline]
    pub fn set_at(&mut self, indices: &[i64], datum: &Datum) -> Result<(), Stop> {
        self.set(self.position(indices)?, datum)
    }

    /// Stores each element in a view of the same sizes.
    pub fn write_to(&self, memory: &mut Memory, memref: &MemRef) -> Result<(), Stop> {
        if self.sizes != memref.sizes {
            return Err(Stop::undefined(format_args!(
                "the sizes {:?} and {:?} differ",
                self.sizes, memref.sizes
            )));
        }
        let mut points = xopt_ir::points(&self.sizes).enumerate();
        points.try_for_each(|(position, point)| {
            memory.store(memref, memref.unchecked_position(&point), &self.get(position))
        })
    }

    /// The same elements in another shape, which must have as many.
    pub fn reshaped(self, sizes: &[i64]) -> Result<Tensor, Stop> {
        if Tensor::bytes(self.element, sizes)? != Tensor::bytes(self.element, &self.sizes)? {
            let old = &self.sizes;
            return Err(Stop::undefined(format_args!(
                "the sizes {sizes:?} do not hold the elements of {old:?}"
            )));
        }
        Ok(Tensor { sizes: sizes.into(), ..self })
    }

    /// The same bits as elements of another type of the same width.
    pub fn bitcast(self, element: Type) -> Tensor {
        Tensor { element, ..self }
    }
}
