//! Seeded values: the arguments of a function, and what the world outside it answers.

use fastrand::Rng;
use xopt_interp::{Cause, Datum, Lifetime, MemRef, Memory, Stop, Structure};
use xopt_ir::prelude::*;
use xopt_ir::{Indices, Strides, points};

/// Elements to spare in each buffer, so that another argument can overlap it at a distance.
const SLACK: u64 = 2;
/// The 64-bit words that a pointer leads to.
const POINTEE_WORDS: i64 = 32;
/// The widest integers that are made up.
const WIDEST: u32 = 4096;
/// The precisions of the common floats. Integers just off their ties show double rounding.
const PRECISIONS: [u32; 4] = [8, 11, 24, 53];

/// Which numbers an input is made of.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    /// Valid subscripts of the buffers.
    InBounds,
    /// Near zero, or near a constant of the function.
    Modest,
    Edges,
    /// Each number in a style of its own.
    Mixed,
}

pub(crate) struct Inputs<'a> {
    rng: Rng,
    style: Style,
    /// What most dynamic dimensions measure.
    size: i64,
    constants: &'a [Scalar],
    /// How many more numbers may be made.
    pub(crate) room: u64,
    /// The buffers that later arguments may overlap, and their lengths.
    shared: Vec<(MemRef, u64)>,
}

impl<'a> Inputs<'a> {
    pub(crate) fn new(seed: u64, trial: usize, constants: &'a [Scalar], room: u64) -> Inputs<'a> {
        let mut rng = Rng::with_seed(seed ^ Rng::with_seed(trial as u64).u64(..));
        let style = [Style::InBounds, Style::Modest, Style::Edges, Style::Mixed][trial % 4];
        let size = if trial % 16 == 15 { rng.i64(0..2) } else { rng.i64(2..12) };
        Inputs { rng, style, size, constants, room, shared: Vec::new() }
    }

    /// Starts a sequence that does not depend on how much was drawn so far.
    pub(crate) fn reseed(&mut self, seed: u64) {
        self.rng.seed(seed);
    }

    pub(crate) fn next_seed(&mut self) -> u64 {
        self.rng.u64(..)
    }

    fn style(&mut self) -> Style {
        match self.style {
            Style::Mixed => [Style::InBounds, Style::Modest, Style::Edges][self.rng.usize(..3)],
            style => style,
        }
    }

    fn constant(&mut self) -> Option<Scalar> {
        self.rng.choice(self.constants).cloned()
    }

    fn int(&mut self, width: u32) -> Int {
        let small = |value: i64| Int::new(width, value);
        let nudge = small(self.rng.i64(-1..=1));
        if width <= 1 {
            return small(self.rng.i64(0..2));
        }
        match (self.style(), self.rng.u32(..8)) {
            (Style::InBounds, _) => small(self.rng.i64(0..self.size.max(1))),
            (_, 0 | 1) if let Some(Scalar::Int(known)) = self.constant() => {
                known.resize(width, Sign::Signed).wrapping_add(&nudge)
            }
            (Style::Modest, 2) => small(self.rng.i64(13..300)),
            (Style::Modest, _) => small(self.rng.i64(-6..=12)),
            (_, 0 | 2) => nudge,
            (_, 1 | 3) => Int::min_value(width, Sign::Signed).wrapping_add(&nudge),
            (_, 4) => small(1).shl(self.rng.u32(..width)).wrapping_add(&nudge),
            (_, 5 | 6) => {
                let top = width - 1 - self.rng.u32(..width.min(8));
                let tie = top.saturating_sub(PRECISIONS[self.rng.usize(..PRECISIONS.len())]);
                small(1).shl(top).or(&small(1).shl(tie)).or(&small(1))
            }
            _ => Int::from_i128(width, self.rng.i128(..)),
        }
    }

    fn float(&mut self, format: FloatFormat) -> Float {
        let near = |value: f64| Float::from_f64(format, value);
        let float = match (self.style(), self.rng.u32(..8)) {
            (Style::InBounds, _) => near(f64::from(self.rng.i32(1..64)) / 4.0),
            (_, 0) if let Some(Scalar::Float(known)) = self.constant() => {
                return near(known.to_f64());
            }
            (Style::Modest, _) => near(self.rng.f64() * 10.0),
            (_, 0 | 1) => near(0.0),
            (_, 2) => near(1.0),
            (_, 3) => near(f64::INFINITY),
            (_, 4) => return near(f64::NAN),
            (_, 5) if self.rng.bool() => Float::largest(format),
            (_, 5) => Float::from_bits(format, 1),
            // Going through `f64` makes any pattern of bits a proper number.
            _ => near(Float::from_bits(format, self.rng.u128(..)).to_f64()),
        };
        // The sign and payload of a NaN are up to the target, so only the usual one is given.
        if float.is_nan() {
            near(f64::NAN)
        } else {
            float.with_sign(self.style != Style::InBounds && self.rng.bool())
        }
    }

    fn take_room(&mut self, count: u64) -> Result<(), Stop> {
        let left = self.room.checked_sub(count);
        self.room = left.ok_or_else(|| Stop::new(Cause::Steps, "has inputs that are too large"))?;
        Ok(())
    }

    fn lane(&mut self, ty: Type) -> Option<Scalar> {
        match ty.float_format() {
            Some(format) => Some(self.float(format).into()),
            None => {
                ty.int_width().filter(|&width| width <= WIDEST).map(|width| self.int(width).into())
            }
        }
    }

    /// A value of any type. One that is not made of numbers is a token, only good for comparing.
    pub(crate) fn value(
        &mut self,
        ty: Type,
        may_alias: bool,
        memory: &mut Memory,
    ) -> Result<Datum, Stop> {
        if ty.is_memref() {
            return self.memref(ty, may_alias, memory).map(Datum::from);
        }
        if ty.is_tensor() {
            let sizes = self.sizes(ty);
            self.take_room(sizes.iter().fold(1, |count, &size| count.saturating_mul(size as u64)))?;
            let mut tensor = memory.new_tensor(ty.element().repr(), &sizes)?;
            self.room += tensor.len() as u64;
            for position in 0..tensor.len() {
                tensor.set(position, &self.value(tensor.element(), false, memory)?)?;
            }
            return Ok(tensor.into());
        }
        if let TypeKind::Complex(part) = *ty.kind() {
            return Ok(Datum::pair(
                self.value(part, false, memory)?,
                self.value(part, false, memory)?,
            ));
        }
        if let Some(structure) = ty.interface::<dyn Structure>() {
            if structure.is_pointer() {
                let words =
                    self.memref(Type::memref(&[POINTEE_WORDS], Type::I64), may_alias, memory)?;
                return Ok(Datum::index(memory.address(&words).unwrap_or(0)));
            }
            let parts = (0..).map_while(|index| structure.part(index)).map(|part| {
                self.take_room(1)?;
                self.value(part, may_alias, memory)
            });
            return parts.collect::<Result<_, _>>().map(Datum::Aggregate);
        }
        let count = if ty.has_static_shape() { ty.lane_count() } else { 1 };
        self.take_room(count as u64)?;
        let numbers = match count {
            1 => self.lane(ty.lane()).map(Datum::Scalar),
            _ => (0..count).map(|_| self.lane(ty.lane())).collect::<Option<_>>().map(Datum::Lanes),
        };
        Ok(numbers.unwrap_or_else(|| Datum::Attr(Attr::index(self.rng.i64(0..1024)))))
    }

    fn sizes(&mut self, ty: Type) -> Indices {
        let shape = ty.shape().unwrap_or(&[DYNAMIC; 3][..self.rng.usize(1..4)]);
        let mut size = |&size: &i64| match size {
            DYNAMIC if self.style == Style::Mixed => self.size + self.rng.i64(0..3),
            DYNAMIC => self.size,
            fixed => fixed,
        };
        shape.iter().map(&mut size).collect()
    }

    fn memref(&mut self, ty: Type, may_alias: bool, memory: &mut Memory) -> Result<MemRef, Stop> {
        let sizes = self.sizes(ty);
        let mut layout = ty.strides().unwrap_or_else(|| Strides::row_major(&sizes));
        if layout.offset == DYNAMIC {
            layout.offset = self.rng.i64(0..3);
        }
        if let Some(last @ &mut DYNAMIC) = layout.strides.last_mut() {
            *last = self.rng.i64(1..3);
        }
        let (view, span) = MemRef::lay_out(ty.element(), &sizes, &layout)?;
        let hosts: Vec<_> = self
            .shared
            .iter()
            .filter(|(it, len)| it.element == view.element && span <= *len)
            .collect();
        if let Some((host, len)) = self.rng.choice(hosts)
            && may_alias
            && self.rng.u32(..3) == 0
        {
            let shift = self.rng.u64(..=(len - span).min(SLACK)) as i64;
            return Ok(view.moved_to(host, shift));
        }
        let len = span.saturating_add(SLACK);
        self.take_room(len)?;
        let shape = [len as i64];
        let whole =
            memory.allocate(view.element, &shape, &Strides::row_major(&shape), Lifetime::Heap)?;
        let view = view.moved_to(&whole, 0);
        self.scramble(&whole, memory)?;
        if may_alias {
            self.shared.push((whole, len));
        }
        Ok(view)
    }

    /// Overwrites all elements of a view that can be written.
    pub(crate) fn scramble(&mut self, memref: &MemRef, memory: &mut Memory) -> Result<(), Stop> {
        points(&memref.sizes).try_for_each(|point| {
            let element = self.value(memref.element, false, memory)?;
            _ = memory.store(memref, memref.unchecked_position(&point), &element);
            Ok(())
        })
    }
}
