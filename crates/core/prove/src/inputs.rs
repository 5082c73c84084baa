//! The inputs of a function. Each of their numbers has a name, by which it is a variable in a proof
//! and a constant in the replay of a counterexample, so both build them with the same code.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use xopt_check::Witness;
use xopt_interp::{Data, Datum, Foreign, Lifetime, MemRef, Memory, Stop};
use xopt_ir::prelude::*;
use xopt_ir::{Indices, Strides, points};
use xopt_smt::Model;

use crate::numbers::{Number, Numbers, Sort};
use crate::paths::Paths;

/// The most elements of one value that are made or looked at.
pub(crate) const MAX_ELEMENTS: u64 = 1 << 20;

/// A value or a buffer that comes from outside.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Origin {
    /// With the buffers that lie in the same allocation as this argument's.
    Argument(usize),
    Global(usize),
    /// The number of a call to the outside, and that of its result.
    Answer(usize, usize),
    /// The same for a buffer among its operands.
    Overwritten(usize, usize),
}

/// One lane of an input.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Name {
    pub(crate) origin: Origin,
    pub(crate) byte: usize,
    pub(crate) sort: Sort,
    /// For a buffer that others may overlap in any way, how many effects came before it was read.
    pub(crate) epoch: Option<usize>,
}

pub(crate) struct Variables {
    may_be_poison: bool,
    numbers: RefCell<FxHashMap<Name, Number>>,
}

impl Variables {
    pub(crate) fn new(may_be_poison: bool) -> Variables {
        Variables { may_be_poison, numbers: RefCell::default() }
    }

    pub(crate) fn get(&self, numbers: &Numbers, name: Name) -> Number {
        *self.numbers.borrow_mut().entry(name).or_insert_with(|| {
            let t = &numbers.terms;
            let mut number = numbers.exact(name.sort, t.variable(name.sort.width()));
            if self.may_be_poison || name.epoch.is_some() {
                number.poison = t.variable(1);
            }
            number
        })
    }
}

/// The type of each lane of an element, and the byte at which it starts.
pub(crate) fn lanes_of(element: Type) -> Result<SmallVec<[(Sort, usize); 2]>, Stop> {
    let element = element.repr();
    if let TypeKind::Complex(part) = *element.kind() {
        let sort = Sort::of(part)?;
        return Ok(smallvec![(sort, 0), (sort, bytes_of(part))]);
    }
    if !element.is_vector() {
        return Ok(smallvec![(Sort::of(element)?, 0)]);
    }
    if element.is_scalable() || element.lane_count() as u64 > MAX_ELEMENTS {
        return Err(Stop::unsupported(format_args!("an unknown value of type '{element}'")));
    }
    let sort = Sort::of(element.lane())?;
    Ok((0..element.lane_count()).map(|lane| (sort, element.lane_offset(lane))).collect())
}

pub(crate) fn bytes_of(element: Type) -> usize {
    match *element.kind() {
        TypeKind::Complex(part) => 2 * bytes_of(part),
        _ => element.element_bytes().unwrap_or(0),
    }
}

/// One of the [lanes](lanes_of) of an element.
pub(crate) fn lane_of(element: Type, datum: &Datum, index: usize) -> Result<Datum, Stop> {
    if let TypeKind::Complex(_) = element.kind() { datum.part(index) } else { datum.element(index) }
}

/// The element whose lanes are what `lane` gives for their sorts and first bytes.
pub(crate) fn element_from(
    element: Type,
    mut lane: impl FnMut(Sort, usize) -> Result<Datum, Stop>,
) -> Result<Datum, Stop> {
    let mut lanes = lanes_of(element)?.into_iter().map(|(sort, byte)| lane(sort, byte));
    match element.repr().kind() {
        TypeKind::Complex(_) => lanes.collect::<Result<_, _>>().map(Datum::Aggregate),
        _ if element.repr().is_vector() => Datum::vector(lanes),
        _ => lanes.next().expect("a scalar has a lane"),
    }
}

/// How one argument is laid out on a path.
#[derive(Clone)]
pub(crate) struct Argument {
    pub(crate) ty: Type,
    sizes: Indices,
    /// For a memref, its view and how many elements that spans.
    pub(crate) view: Option<(MemRef, u64)>,
    /// The first argument in the same allocation, and how many elements into that its own lie.
    pub(crate) host: usize,
    pub(crate) shift: u64,
}

impl Argument {
    /// Picks whatever the type leaves open.
    pub(crate) fn new(index: usize, ty: Type, paths: &mut Paths) -> Result<Argument, Stop> {
        let mut sizes = Indices::new();
        if ty.is_memref() || ty.is_tensor() {
            let shape =
                ty.shape().map_or_else(|| vec![DYNAMIC; paths.pick_size() as usize], Vec::from);
            sizes.extend(
                shape
                    .into_iter()
                    .map(|size| if size == DYNAMIC { paths.pick_size() } else { size }),
            );
        }
        let mut view = None;
        if ty.is_memref() {
            let mut layout = ty.strides().unwrap_or_else(|| Strides::row_major(&sizes));
            if layout.offset == DYNAMIC {
                layout.offset = paths.pick_size();
            }
            if ty.layout().is_some() && layout.strides.contains(&DYNAMIC) {
                // The others are packed.
                paths.is_cut = true;
                if let Some(last @ &mut DYNAMIC) = layout.strides.last_mut() {
                    *last = 1 + paths.pick(2) as i64;
                }
            }
            view = Some(MemRef::lay_out(ty.element(), &sizes, &layout)?);
        }
        Ok(Argument { ty, sizes, view, host: index, shift: 0 })
    }
}

/// Gives each name a value.
pub(crate) trait Source {
    fn lane(&self, name: Name) -> Datum;

    /// Gives a new buffer its contents.
    fn fill(&self, origin: Origin, buffer: &MemRef, memory: &mut Memory) -> Result<(), Stop> {
        self.overwrite(origin, buffer, memory)
    }

    fn element(&self, origin: Origin, element: Type, position: usize) -> Result<Datum, Stop> {
        let start = position * bytes_of(element);
        element_from(element, |sort, byte| {
            Ok(self.lane(Name { origin, byte: start + byte, sort, epoch: None }))
        })
    }

    fn overwrite(&self, origin: Origin, memref: &MemRef, memory: &mut Memory) -> Result<(), Stop> {
        for (position, point) in points(&memref.sizes).enumerate() {
            let element = self.element(origin, memref.element, position)?;
            match memory.store(memref, memref.unchecked_position(&point), &element) {
                // The outside leaves a constant alone.
                Err(stop) if stop.cause() != xopt_interp::Cause::Undefined => return Err(stop),
                _ => {}
            }
        }
        Ok(())
    }

    fn value(
        &self,
        origin: Origin,
        ty: Type,
        sizes: &[i64],
        memory: &mut Memory,
    ) -> Result<Datum, Stop> {
        if !ty.is_tensor() {
            return self.element(origin, ty, 0);
        }
        let mut tensor = memory.new_tensor(ty.element().repr(), sizes)?;
        if tensor.len() as u64 > MAX_ELEMENTS {
            return Err(Stop::unsupported("an input that is too large"));
        }
        for position in 0..tensor.len() {
            tensor.set(position, &self.element(origin, tensor.element(), position)?)?;
        }
        Ok(tensor.into())
    }

    fn build_arguments(&self, arguments: &[Argument], memory: &mut Memory) -> Result<Data, Stop> {
        let mut hosts = FxHashMap::default();
        let mut data = Data::new();
        for (index, argument) in arguments.iter().enumerate() {
            let origin = Origin::Argument(index);
            let Some((view, _)) = &argument.view else {
                data.push(self.value(origin, argument.ty, &argument.sizes, memory)?);
                continue;
            };
            if argument.host == index {
                let guests = arguments.iter().filter(|it| it.host == index);
                let end = guests
                    .filter_map(|it| Some(it.shift.saturating_add(it.view.as_ref()?.1)))
                    .max();
                let shape = [end.unwrap_or(0).try_into().unwrap_or(i64::MAX)];
                let whole = memory.allocate(
                    view.element,
                    &shape,
                    &Strides::row_major(&shape),
                    Lifetime::Heap,
                )?;
                self.fill(origin, &whole, memory)?;
                hosts.insert(index, whole);
            }
            data.push(view.moved_to(&hosts[&argument.host], argument.shift as i64).into());
        }
        Ok(data)
    }

    /// What the outside does at a call: it overwrites the buffers that it gets, and gives results.
    fn build_answer(
        &self,
        number: usize,
        call: &Foreign<'_>,
        memory: &mut Memory,
    ) -> Result<Data, Stop> {
        for (index, arg) in call.args.iter().enumerate() {
            if let Datum::MemRef(memref) = arg {
                self.overwrite(Origin::Overwritten(number, index), memref, memory)?;
            }
        }
        let result = |(index, ty): (usize, &Type)| {
            let ty = ty.repr();
            if ty.is_tensor() && !ty.has_static_shape() {
                return Err(Stop::unsupported(format_args!("an unknown value of type '{ty}'")));
            }
            self.value(Origin::Answer(number, index), ty, ty.dims(), memory)
        };
        call.results.iter().enumerate().map(result).collect()
    }
}

/// The input that a solver has found.
pub(crate) struct Counterexample<'a> {
    pub(crate) arguments: &'a [Argument],
    pub(crate) numbers: &'a Numbers,
    pub(crate) variables: &'a Variables,
    pub(crate) model: &'a Model,
}

impl Source for Counterexample<'_> {
    fn lane(&self, name: Name) -> Datum {
        let value = |term| self.model.value(&self.numbers.terms, term);
        let bits = match self.variables.numbers.borrow().get(&name) {
            Some(number) if value(number.poison).is_one() => return Datum::POISON,
            Some(number) => value(number.value),
            None => Int::new(name.sort.width(), 0),
        };
        match name.sort.scalar(bits) {
            // As in the checker's own inputs: what becomes of the bits of a NaN is up to the target.
            Scalar::Float(float) if float.is_nan() => {
                Scalar::from(Float::nan(float.format())).into()
            }
            scalar => scalar.into(),
        }
    }
}

impl Witness for Counterexample<'_> {
    fn arguments(&self, memory: &mut Memory) -> Result<Data, Stop> {
        self.build_arguments(self.arguments, memory)
    }

    fn answer(&self, number: usize, call: &Foreign<'_>, memory: &mut Memory) -> Result<Data, Stop> {
        self.build_answer(number, call, memory)
    }
}
