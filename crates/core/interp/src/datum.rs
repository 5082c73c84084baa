//! What an SSA value holds while a program runs.

use std::rc::Rc;

use xopt_ir::prelude::*;

use crate::{Lifetime, MemRef, Memory, Stop, Tensor};

/// The most lanes that a value may have, unless all are equal.
pub(crate) const MAX_LANES: usize = 1 << 20;

/// What an SSA value holds while a program runs. Its type is that of the value.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Datum {
    /// A number; a vector that has it in every lane; or poison of any type.
    Scalar(Scalar),
    /// The lanes of a vector, in row-major order.
    Lanes(Rc<[Scalar]>),
    /// A tensor.
    Tensor(Rc<Tensor>),
    /// The parts of a complex number or of a struct.
    Aggregate(Rc<[Datum]>),
    /// A view of a buffer.
    MemRef(Rc<MemRef>),
    /// Any other constant, such as the symbol of a function.
    Attr(Attr),
    /// A number that is not known, or a vector that has it in every lane.
    Symbol(Symbol),
    /// The lanes of a vector, of which some are symbols.
    Symbols(Rc<[Datum]>),
}

/// The name that an [`Algebra`](crate::Algebra) has given a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol(pub u32);

/// For a type whose values are addresses or aggregates, so that they can be shown and made up.
pub trait Structure {
    /// Whether a value is an [address](crate::Memory::address), held as an integer of 64 bits.
    fn is_pointer(&self) -> bool {
        false
    }

    /// The type of a part of a value, if it has that many.
    fn part(&self, _index: usize) -> Option<Type> {
        None
    }
}

/// A list of data, with no allocation while it is short.
pub type Data = SmallVec<[Datum; 2]>;

impl Datum {
    /// Poison, of any type.
    pub const POISON: Datum = Datum::Scalar(Scalar::Poison);

    /// A value of type `index`.
    #[inline]
    pub fn index(value: i64) -> Datum {
        Int::new(64, value).into()
    }

    /// One lane of a vector or tensor. A scalar is the same in all.
    #[inline]
    pub fn lane(&self, index: usize) -> Result<Scalar, Stop> {
        match self {
            Datum::Scalar(scalar) => Ok(scalar.clone()),
            Datum::Lanes(lanes) => Ok(lanes[index].clone()),
            Datum::Tensor(tensor) => tensor.get(index).lane(0),
            Datum::Aggregate(_) => Err(Stop::unsupported("arithmetic on an aggregate")),
            Datum::MemRef(_) => Err(Stop::unsupported("arithmetic on a memref")),
            Datum::Attr(_) => Err(Stop::unsupported("arithmetic on this kind of constant")),
            Datum::Symbols(lanes) => lanes[index].lane(0),
            Datum::Symbol(_) => {
                Err(Stop::unsupported("it needs to know a number that depends on the input"))
            }
        }
    }

    /// The same, for an op that only moves the lane, which may then be a symbol.
    #[inline]
    pub fn element(&self, index: usize) -> Result<Datum, Stop> {
        match self {
            Datum::Symbol(_) => Ok(self.clone()),
            Datum::Symbols(lanes) => Ok(lanes[index].clone()),
            Datum::Tensor(tensor) => tensor.get(index).element(0),
            _ => self.lane(index).map(Datum::Scalar),
        }
    }

    /// The vector of these [elements](Datum::element).
    pub fn vector(mut lanes: impl Iterator<Item = Result<Datum, Stop>>) -> Result<Datum, Stop> {
        let mut numbers = Vec::with_capacity(lanes.size_hint().0);
        while let Some(lane) = lanes.next() {
            match lane?.element(0)? {
                Datum::Scalar(number) => numbers.push(number),
                symbol => {
                    let so_far = numbers.into_iter().map(Datum::Scalar).chain([symbol]).map(Ok);
                    let rest = lanes.map(|lane| lane?.element(0));
                    return so_far.chain(rest).collect::<Result<_, _>>().map(Datum::Symbols);
                }
            }
        }
        Ok(Datum::Lanes(numbers.into()))
    }

    /// Whether it is a symbol, or a vector with one in it.
    #[inline]
    pub fn is_symbolic(&self) -> bool {
        matches!(self, Datum::Symbol(_) | Datum::Symbols(_))
    }

    /// The same, but a tensor goes into a new buffer on the heap if `ty` is a memref.
    pub fn held_as(&self, ty: Type, memory: &mut Memory) -> Result<Datum, Stop> {
        let Some(tensor) = self.as_tensor().filter(|_| ty.is_memref()) else {
            return Ok(self.clone());
        };
        let layout = ty.strides().unwrap_or_else(|| xopt_ir::Strides::row_major(tensor.sizes()));
        let memref = memory.allocate(ty.element(), tensor.sizes(), &layout, Lifetime::Heap)?;
        tensor.write_to(memory, &memref)?;
        Ok(memref.into())
    }

    /// An aggregate of two parts, such as a complex number.
    pub fn pair(first: impl Into<Datum>, second: impl Into<Datum>) -> Datum {
        Datum::Aggregate(Rc::new([first.into(), second.into()]))
    }

    /// One part of an aggregate. Those of poison are poison.
    pub fn part(&self, index: usize) -> Result<Datum, Stop> {
        match self {
            Datum::Aggregate(parts) => Ok(parts[index].clone()),
            Datum::Scalar(Scalar::Poison) => Ok(Datum::POISON),
            _ => Err(Stop::unsupported("this kind of constant in place of an aggregate")),
        }
    }

    /// The tensor, if it is one.
    pub fn as_tensor(&self) -> Option<&Rc<Tensor>> {
        if let Datum::Tensor(tensor) = self { Some(tensor) } else { None }
    }

    /// How many lanes it holds, unless one stands for all.
    pub(crate) fn stored_lanes(&self) -> Option<usize> {
        match self {
            Datum::Lanes(lanes) => Some(lanes.len()),
            Datum::Symbols(lanes) => Some(lanes.len()),
            Datum::Tensor(tensor) if tensor.is_empty() || !tensor.is_splat() => Some(tensor.len()),
            _ => None,
        }
    }

    /// A constant of `ir`, which may be one of its resources.
    pub fn of_constant(ir: &Ir, attr: Attr) -> Datum {
        Datum::with_elements(attr, ir.elements(attr))
    }

    fn with_elements(attr: Attr, elements: Option<Dense>) -> Datum {
        if let Some(dense) = &elements
            && dense.ty().is_tensor()
        {
            return Tensor::of_dense(dense).into();
        }
        if let Some(scalar) = attr.as_splat().or_else(|| elements.as_ref()?.splat()) {
            return scalar.into();
        }
        if attr.is_poison() {
            return Datum::POISON;
        }
        let lanes = |dense: Dense| (0..dense.ty().lane_count()).map(|at| dense.get(at)).collect();
        elements.and_then(lanes).map_or(Datum::Attr(attr), Datum::Lanes)
    }

    /// The integer in one lane, which must not be poison.
    #[inline]
    pub fn int(&self, lane: usize) -> Result<Int, Stop> {
        self.lane(lane)?.into_int().ok_or_else(Stop::poison)
    }
}

impl From<Scalar> for Datum {
    #[inline]
    fn from(scalar: Scalar) -> Datum {
        Datum::Scalar(scalar)
    }
}

impl From<Int> for Datum {
    #[inline]
    fn from(int: Int) -> Datum {
        Datum::Scalar(int.into())
    }
}

impl From<MemRef> for Datum {
    fn from(memref: MemRef) -> Datum {
        Datum::MemRef(Rc::new(memref))
    }
}

impl From<Tensor> for Datum {
    fn from(tensor: Tensor) -> Datum {
        Datum::Tensor(Rc::new(tensor))
    }
}

impl From<Attr> for Datum {
    fn from(attr: Attr) -> Datum {
        Datum::with_elements(attr, attr.as_dense())
    }
}
