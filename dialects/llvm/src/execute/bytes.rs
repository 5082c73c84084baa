//! Values of any type as the bytes of memory.

use xopt_interp::{Datum, Lifetime, Machine, MemRef, Memory, Stop};
use xopt_ir::Strides;
use xopt_ir::prelude::*;

use crate::{DataLayout, StructType, flattened, is_pointer, member, member_count};

/// The most members that a struct or an array may have as a value.
pub(super) const MAX_MEMBERS: u64 = 1 << 20;

pub(super) fn address(pointer: &Datum) -> Result<i64, Stop> {
    Ok(pointer.int(0)?.to_i64().unwrap_or(0))
}

pub(super) fn size_of(layout: &DataLayout, ty: Type) -> Result<u64, Stop> {
    layout
        .size_of(ty)
        .ok_or_else(|| Stop::unsupported(format_args!("the size of '{ty}' is not known")))
}

pub(super) fn allocate(memory: &mut Memory, size: u64, lifetime: Lifetime) -> Result<i64, Stop> {
    let sizes = [size.try_into().unwrap_or(i64::MAX)];
    let buffer = memory.allocate(Type::I8, &sizes, &Strides::row_major(&sizes), lifetime)?;
    Ok(memory.address(&buffer).expect("it is new"))
}

/// How many numbers and pointers a value holds.
pub(super) fn weight(ty: Type) -> u64 {
    match (StructType::of(ty), flattened(ty)) {
        (Some(fields), _) => fields.fields().map(weight).fold(1, u64::saturating_add),
        (None, (element, _)) if element == ty => 1,
        (None, (element, count)) => weight(element).saturating_mul(count.max(1) as u64),
    }
}

/// A number or a vector, from each lane.
pub(super) fn lanes(
    ty: Type,
    mut lane: impl FnMut(usize) -> Result<Scalar, Stop>,
) -> Result<Datum, Stop> {
    if !ty.is_vector() {
        return lane(0).map(Datum::from);
    }
    if ty.is_scalable() || weight(ty) > MAX_MEMBERS {
        return Err(Stop::unsupported(format_args!("the lanes of '{ty}' are too many or unknown")));
    }
    (0..ty.lane_count()).map(lane).collect::<Result<_, _>>().map(Datum::Lanes)
}

/// The type that holds a number or a pointer.
pub(super) fn number_type(ty: Type) -> Type {
    if is_pointer(ty) { Type::I64 } else { ty }
}

/// The bits of a number or a vector, with the first lane lowest. `None` if any is poison.
pub(super) fn to_bits(datum: &Datum, ty: Type) -> Result<Option<Int>, Stop> {
    let width = number_type(ty.lane())
        .width()
        .ok_or_else(|| Stop::unsupported(format_args!("the bits of '{ty}'")))?;
    let total = total_width(ty, width)?;
    let mut all = Int::new(total, 0);
    for index in 0..ty.lane_count() {
        let bits = match datum.lane(index)? {
            Scalar::Int(int) => int,
            Scalar::Float(float) => Int::from_i128(width, float.to_bits() as i128),
            Scalar::Poison => return Ok(None),
        };
        all = all.or(&bits.resize(total, Sign::Unsigned).shl(index as u32 * width));
    }
    Ok(Some(all))
}

fn total_width(ty: Type, width: u32) -> Result<u32, Stop> {
    let total = (ty.lane_count() as u64).saturating_mul(width.into());
    if total > xopt_ir::limits::CONSTANT_WIDTH.into() {
        Err(Stop::unsupported(format_args!("all bits of '{ty}' at once")))
    } else {
        Ok(total as u32)
    }
}

/// The converse of [`to_bits`].
pub(super) fn from_bits(bits: Option<Int>, ty: Type) -> Datum {
    let lane = number_type(ty.lane());
    let Some((bits, width)) = bits.zip(lane.width()) else { return Datum::POISON };
    let at = |index: usize| {
        let part = bits.shr(index as u32 * width, Sign::Unsigned).resize(width, Sign::Unsigned);
        match lane.float_format() {
            Some(format) => Float::from_bits(
                format,
                part.resize(128, Sign::Unsigned).to_i128(Sign::Signed).unwrap_or(0) as u128,
            )
            .into(),
            None => Scalar::Int(part),
        }
    };
    if ty.is_vector() { Datum::Lanes((0..ty.lane_count()).map(at).collect()) } else { at(0).into() }
}

/// How a type lies in memory.
enum Shape {
    /// A number that memory can hold as it is.
    Number(Type),
    /// Lanes of such a type.
    Lanes(Type),
    /// This many bits, in as many bytes as they need.
    Bits(u32),
    /// The offset and the type of each.
    Members(Vec<(i64, Type)>),
}

fn shape(layout: &DataLayout, ty: Type) -> Result<Shape, Stop> {
    let lane = number_type(ty.lane());
    match (lane.width(), member_count(ty)) {
        _ if ty.is_scalable() => {}
        (Some(8 | 16 | 32 | 64), _) if !ty.is_vector() => return Ok(Shape::Number(lane)),
        (Some(8 | 16 | 32 | 64), _) => return Ok(Shape::Lanes(lane)),
        (Some(width), _) => return total_width(ty, width).map(Shape::Bits),
        (_, Some(_))
            if let Some(fields) = StructType::of(ty)
                && let Some(offsets) = layout.field_offsets(fields) =>
        {
            return Ok(Shape::Members(
                offsets.into_iter().map(|it| it as i64).zip(fields.fields()).collect(),
            ));
        }
        (_, Some(count)) if count as u64 <= MAX_MEMBERS => {
            let members =
                (0..count as i64).map(|index| layout.offset_of(ty, index).zip(member(ty, index)));
            if let Some(members) = members.collect() {
                return Ok(Shape::Members(members));
            }
        }
        _ => {}
    }
    Err(Stop::unsupported(format_args!("a value of type '{ty}' in memory")))
}

/// Memory from an address on, as elements of a type.
fn view(memory: &Memory, address: i64, element: Type) -> Result<MemRef, Stop> {
    let mut view = memory.bytes_at(address)?.0;
    view.element = element;
    Ok(view)
}

pub(super) fn load(
    memory: &Memory,
    layout: &DataLayout,
    address: i64,
    ty: Type,
) -> Result<Datum, Stop> {
    match shape(layout, ty)? {
        Shape::Number(ty) => memory.load(&view(memory, address, ty)?, 0),
        Shape::Lanes(lane) => {
            let lanes = view(memory, address, lane)?;
            (0..ty.lane_count() as i64)
                .map(|at| memory.load(&lanes, at)?.lane(0))
                .collect::<Result<_, _>>()
                .map(Datum::Lanes)
        }
        Shape::Bits(width) => {
            let bytes = Type::vector(&[width.div_ceil(8).into()], Type::I8);
            Ok(from_bits(to_bits(&load(memory, layout, address, bytes)?, bytes)?, ty))
        }
        Shape::Members(members) if members.is_empty() => Ok(Datum::POISON),
        Shape::Members(members) => {
            let each = members
                .into_iter()
                .map(|(offset, ty)| load(memory, layout, address.wrapping_add(offset), ty));
            each.collect::<Result<_, _>>().map(Datum::Aggregate)
        }
    }
}

pub(super) fn store(
    memory: &mut Memory,
    layout: &DataLayout,
    address: i64,
    ty: Type,
    datum: &Datum,
) -> Result<(), Stop> {
    match shape(layout, ty)? {
        Shape::Number(ty) => memory.store(&view(memory, address, ty)?, 0, datum),
        Shape::Lanes(lane) => {
            let lanes = view(memory, address, lane)?;
            (0..ty.lane_count())
                .try_for_each(|at| memory.store(&lanes, at as i64, &datum.lane(at)?.into()))
        }
        Shape::Bits(width) => {
            let bytes = Type::vector(&[width.div_ceil(8).into()], Type::I8);
            let bits =
                to_bits(datum, ty)?.map(|it| it.resize(width.next_multiple_of(8), Sign::Unsigned));
            store(memory, layout, address, bytes, &from_bits(bits, bytes))
        }
        Shape::Members(members) => {
            members.into_iter().enumerate().try_for_each(|(index, (offset, ty))| {
                store(memory, layout, address.wrapping_add(offset), ty, &datum.part(index)?)
            })
        }
    }
}

/// Copies bytes as they are, poison too.
pub(super) fn copy(m: &mut Machine, to: i64, from: i64, size: u64) -> Result<(), Stop> {
    if size == 0 {
        return Ok(());
    }
    let source = view(m.memory(), from, Type::I8)?;
    let dest = view(m.memory(), to, Type::I8)?;
    let size = size.min(source.sizes[0] as u64 + 1) as i64;
    m.charge(size as u64)?;
    (0..size).map(|at| if to <= from { at } else { size - 1 - at }).try_for_each(|at| {
        let byte = m.memory().load(&source, at)?;
        m.memory_mut().store(&dest, at, &byte)
    })
}

pub(super) fn fill(m: &mut Machine, to: i64, byte: &Datum, size: u64) -> Result<(), Stop> {
    if size == 0 {
        return Ok(());
    }
    let dest = view(m.memory(), to, Type::I8)?;
    let size = size.min(dest.sizes[0] as u64 + 1);
    m.charge(size)?;
    (0..size as i64).try_for_each(|at| m.memory_mut().store(&dest, at, byte))
}
