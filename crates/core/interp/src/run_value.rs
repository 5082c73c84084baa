//! Values as they look from outside a program: to print, and to compare between runs.

use std::fmt;

use xopt_ir::prelude::*;

use xopt_ir::{Indices, points};

use crate::cells::complex_part;
use crate::{Datum, Lifetime, Memory, Structure};

/// A copy of a value, and of the memory that it refers to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum RunValue {
    /// A number of this type.
    Lane(Type, Scalar),
    /// The text of any other constant, such as the symbol of a function.
    Attr(String),
    /// A shape, and its first elements. A view ends at the first that is outside its buffer.
    Array(Indices, Vec<RunValue>),
}

/// The subscripts of the element that has this place in row-major order.
pub fn point_at(sizes: &[i64], place: usize) -> Indices {
    let mut rest = place as i64;
    let mut point = Indices::from_slice(sizes);
    for size in point.iter_mut().rev() {
        (rest, *size) = (rest / *size, rest % *size);
    }
    point
}

macro_rules! numbers {
    ($($number:ty: $ty:ident, $convert:expr;)*) => {$(
        impl From<$number> for RunValue {
            fn from(number: $number) -> RunValue {
                RunValue::Lane(Type::$ty, $convert(number).into())
            }
        }
    )*};
}

numbers! {
    bool: I1, |it: bool| it;
    i32: I32, |it: i32| Int::new(32, it.into());
    i64: I64, |it: i64| Int::new(64, it);
    f32: F32, Float::from;
    f64: F64, Float::from;
}

impl RunValue {
    /// How many numbers of one value are looked at.
    pub const MAX_NUMBERS: usize = 1 << 20;

    /// The integer, read as signed, if this is one that fits.
    pub fn to_i64(&self) -> Option<i64> {
        if let RunValue::Lane(_, Scalar::Int(int)) = self { int.to_i64() } else { None }
    }

    /// The float, if this is one.
    pub fn to_f64(&self) -> Option<f64> {
        if let RunValue::Lane(_, Scalar::Float(float)) = self { Some(float.to_f64()) } else { None }
    }

    /// The elements of an array, in row-major order. Anything else has none.
    pub fn items(&self) -> &[RunValue] {
        if let RunValue::Array(_, items) = self { items } else { &[] }
    }

    /// As [`RunValue::items`], to change them.
    pub fn items_mut(&mut self) -> &mut [RunValue] {
        if let RunValue::Array(_, items) = self { items } else { &mut [] }
    }

    /// Whether it is an array with all the elements that were to be looked at.
    pub fn is_whole(&self) -> bool {
        let RunValue::Array(shape, items) = self else { return false };
        let count = shape.iter().fold(1usize, |all, &size| all.saturating_mul(size as usize));
        let lanes = |item: &RunValue| {
            if let RunValue::Array(_, inner) = item { inner.len() + 1 } else { 1 }
        };
        items.len() == count || items.iter().map(lanes).sum::<usize>() + 1 >= RunValue::MAX_NUMBERS
    }

    /// A copy of a value of this type.
    pub fn new(ty: Type, datum: &Datum, memory: &Memory) -> RunValue {
        RunValue::within(ty, datum, memory, &mut { RunValue::MAX_NUMBERS })
    }

    /// Looks at no more than `room` items, and takes those that it did from `room`.
    pub fn within(ty: Type, datum: &Datum, memory: &Memory, room: &mut usize) -> RunValue {
        *room = room.saturating_sub(1);
        match (datum, ty.shape()) {
            (Datum::Attr(attr), _) => RunValue::Attr(attr.to_string()),
            (Datum::Tensor(tensor), _) => {
                let element = |position| {
                    (*room > 0).then(|| {
                        RunValue::within(tensor.element(), &tensor.get(position), memory, room)
                    })
                };
                RunValue::Array(
                    tensor.sizes().into(),
                    (0..tensor.len()).map_while(element).collect(),
                )
            }
            (Datum::Aggregate(parts), _) => {
                let structure = ty.interface::<dyn Structure>();
                let part_type = |index| {
                    structure
                        .as_ref()
                        .and_then(|it| it.part(index))
                        .or(complex_part(ty))
                        .unwrap_or(ty)
                };
                let items = parts
                    .iter()
                    .enumerate()
                    .map(|(index, part)| RunValue::within(part_type(index), part, memory, room));
                RunValue::Array(smallvec![parts.len() as i64], items.collect())
            }
            // An address itself differs from run to run. What is on the stack may hold others.
            (Datum::Scalar(Scalar::Int(address)), _)
                if ty.interface::<dyn Structure>().is_some_and(|it| it.is_pointer()) =>
            {
                match memory.bytes_at(address.to_i64().unwrap_or(0)) {
                    Ok((bytes, Lifetime::Heap | Lifetime::Global)) => {
                        RunValue::within(Type::I8, &bytes.into(), memory, room)
                    }
                    _ => RunValue::Attr(if address.is_zero() { "null" } else { "pointer" }.into()),
                }
            }
            (Datum::MemRef(memref), _) if memory.address(memref).is_some() => {
                let mut is_in_buffer = true;
                let elements = points(&memref.sizes).map_while(|point| {
                    if !is_in_buffer || *room == 0 {
                        return None;
                    }
                    let element = memory.load(memref, memref.unchecked_position(&point));
                    is_in_buffer = element.is_ok();
                    Some(RunValue::within(
                        memref.element,
                        &element.unwrap_or(Datum::POISON),
                        memory,
                        room,
                    ))
                });
                RunValue::Array(memref.sizes.clone(), elements.collect())
            }
            (_, Some(shape)) if !ty.is_memref() && ty.has_static_shape() => {
                let count = ty.lane_count().min(*room);
                *room -= count;
                let lane =
                    |index| RunValue::Lane(ty.lane(), datum.lane(index).unwrap_or(Scalar::Poison));
                RunValue::Array(shape.into(), (0..count).map(lane).collect())
            }
            _ => RunValue::Lane(ty.lane(), datum.lane(0).unwrap_or(Scalar::Poison)),
        }
    }
}

fn write_lane(f: &mut fmt::Formatter<'_>, ty: Type, lane: &Scalar) -> fmt::Result {
    let is_unsigned = matches!(ty.kind(), TypeKind::Int { sign: Some(Sign::Unsigned), .. });
    match lane {
        Scalar::Poison => f.write_str("poison"),
        Scalar::Int(int) if ty == Type::I1 => write!(f, "{}", !int.is_zero()),
        Scalar::Int(int) if is_unsigned => write!(f, "{}", int.to_bigint(Sign::Unsigned)),
        Scalar::Int(int) => write!(f, "{int}"),
        Scalar::Float(float) if FloatFormat::F32.contains(float.format()) => {
            write!(f, "{:?}", float.to_f64() as f32)
        }
        Scalar::Float(float) if float.format() == FloatFormat::F64 => {
            write!(f, "{:?}", float.to_f64())
        }
        Scalar::Float(float) => write!(f, "{float:#}"),
    }
}

impl fmt::Display for RunValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (shape, items) = match self {
            RunValue::Lane(ty, lane) => return write_lane(f, *ty, lane),
            RunValue::Attr(attr) => return write!(f, "{attr}"),
            RunValue::Array(shape, items) => (shape, items),
        };
        if items.is_empty() {
            return f.write_str("[]");
        }
        let mut open = 0;
        for (number, (point, item)) in points(shape).zip(items).enumerate() {
            let opens = point.iter().rev().take_while(|&&index| index == 0).count();
            let closes = point
                .iter()
                .zip(shape)
                .rev()
                .take_while(|&(&index, &size)| index + 1 == size)
                .count();
            let comma = if number > 0 { ", " } else { "" };
            write!(f, "{comma}{}{item}{}", "[".repeat(opens), "]".repeat(closes))?;
            open = open + opens - closes;
        }
        if open > 0 { write!(f, ", ...{}", "]".repeat(open)) } else { Ok(()) }
    }
}
