//! Values as they look from outside a program: to print, and to compare between runs.

use std::fmt;

use xopt_ir::prelude::*;

use crate::{Datum, Indices, Memory, points};

/// A copy of a value, and of the memory that it refers to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Seen {
    /// A number of this type.
    Lane(Type, Scalar),
    /// Any other constant, such as the symbol of a function.
    Attr(Attr),
    /// A shape, and its first elements. A view ends at the first that is outside its buffer.
    Array(Indices, Vec<Seen>),
}

impl Seen {
    /// How many numbers of one value are looked at.
    pub const MOST_NUMBERS: usize = 1 << 20;

    /// The integer, read as signed, if this is one that fits.
    pub fn to_i64(&self) -> Option<i64> {
        if let Seen::Lane(_, Scalar::Int(int)) = self { int.to_i64() } else { None }
    }

    /// The float, if this is one.
    pub fn to_f64(&self) -> Option<f64> {
        if let Seen::Lane(_, Scalar::Float(float)) = self { Some(float.to_f64()) } else { None }
    }

    /// Whether it is an array with all the elements that were to be looked at.
    pub fn is_whole(&self) -> bool {
        let Seen::Array(shape, items) = self else { return false };
        let count = shape.iter().fold(1usize, |all, &size| all.saturating_mul(size as usize));
        let lanes =
            |item: &Seen| if let Seen::Array(_, inner) = item { inner.len() + 1 } else { 1 };
        items.len() == count || items.iter().map(lanes).sum::<usize>() + 1 >= Seen::MOST_NUMBERS
    }

    pub(crate) fn new(ty: Type, datum: &Datum, memory: &Memory) -> Seen {
        Seen::within(ty, datum, memory, &mut { Seen::MOST_NUMBERS })
    }

    /// Looks at no more than `room` items, and takes those that it did from `room`.
    pub(crate) fn within(ty: Type, datum: &Datum, memory: &Memory, room: &mut usize) -> Seen {
        *room = room.saturating_sub(1);
        match (datum, ty.shape()) {
            (Datum::Attr(attr), _) => Seen::Attr(*attr),
            (Datum::MemRef(memref), _) if memory.address(memref).is_some() => {
                let mut is_in_buffer = true;
                let elements = points(&memref.sizes).map_while(|point| {
                    if !is_in_buffer || *room == 0 {
                        return None;
                    }
                    let element = memory.load(memref, memref.unchecked_position(&point));
                    is_in_buffer = element.is_ok();
                    Some(Seen::within(
                        memref.element,
                        &element.unwrap_or(Datum::POISON),
                        memory,
                        room,
                    ))
                });
                Seen::Array(memref.sizes.clone(), elements.collect())
            }
            (_, Some(shape)) if !ty.is_memref() && ty.has_static_shape() => {
                let count = ty.lane_count().min(*room);
                *room -= count;
                let lane =
                    |index| Seen::Lane(ty.lane(), datum.lane(index).unwrap_or(Scalar::Poison));
                Seen::Array(shape.into(), (0..count).map(lane).collect())
            }
            _ => Seen::Lane(ty.lane(), datum.lane(0).unwrap_or(Scalar::Poison)),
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

impl fmt::Display for Seen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (shape, items) = match self {
            Seen::Lane(ty, lane) => return write_lane(f, *ty, lane),
            Seen::Attr(attr) => return write!(f, "{attr}"),
            Seen::Array(shape, items) => (shape, items),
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
