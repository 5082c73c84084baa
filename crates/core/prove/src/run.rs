//! Runs one version of a function on symbols, and notes all that can be seen of it from outside.

use std::collections::BTreeMap;
use std::rc::Rc;

use xopt_check::Claim;
use xopt_interp::{
    Choices, Data, Datum, Foreign, Host, Limits, Machine, MemRef, Memory, Stop, signature,
};
use xopt_ir::points;
use xopt_ir::prelude::*;

use crate::inputs::{Argument, MAX_ELEMENTS, Name, Origin, Source, bytes_of, lane_of, lanes_of};
use crate::numbers::Number;
use crate::outcome::{End, Outcome, is_meaningful};
use crate::state::{Effect, Label, Session, State};

/// What a run starts from, in either version.
pub(crate) struct Start<'a> {
    pub(crate) claim: &'a Claim<'a>,
    pub(crate) session: &'a Rc<Session>,
    pub(crate) arguments: &'a [Argument],
    /// The globals that either function may reach, in each version that has them.
    pub(crate) globals: &'a [[Option<Op>; 2]],
    pub(crate) keeps_order: bool,
}

/// The address at which the buffer of a view starts, unless that was freed.
fn buffer_of(memref: &MemRef, memory: &Memory) -> Option<i64> {
    memory.address(memref).map(|address| address.wrapping_sub(memref.base))
}

impl Source for State {
    fn lane(&self, name: Name) -> Datum {
        let Session { numbers, variables, .. } = &*self.session;
        numbers.datum(variables.get(numbers, name))
    }

    fn fill(&self, origin: Origin, buffer: &MemRef, memory: &mut Memory) -> Result<(), Stop> {
        self.adopt(buffer_of(buffer, memory).expect("it is new"), origin);
        Ok(())
    }
}

struct World<'a> {
    claim: &'a Claim<'a>,
    state: &'a State,
    calls: usize,
}

impl Host for World<'_> {
    fn print(&mut self, text: &[u8]) -> Result<(), Stop> {
        self.state.serve(|| self.state.record(Label::Output(text.into()), Vec::new()))
    }

    fn foreign(&mut self, memory: &mut Memory, call: Foreign<'_>) -> Option<Result<Data, Stop>> {
        if !(self.claim.is_foreign)(call.name) {
            return None;
        }
        self.calls += 1;
        Some(self.state.serve(|| {
            let seen = look_at_all(self.state, call.inputs, call.args, memory)?;
            self.state.record(Label::Call(call.name.into()), Vec::new())?;
            self.state.effects.borrow_mut().extend(seen);
            self.state.build_answer(self.calls - 1, &call, memory)
        }))
    }
}

/// The shape and the lanes of each value, and for each memref also what it is a view of.
fn look_at_all(
    state: &State,
    types: &[Type],
    data: &[Datum],
    memory: &Memory,
) -> Result<Vec<Effect>, Stop> {
    let mut seen = Vec::new();
    for (index, (ty, datum)) in types.iter().zip(data).enumerate() {
        seen.push(look(state, ty.repr(), datum, memory)?);
        if ty.is_memref() {
            let label = view(state, datum, &data[..index], memory).unwrap_or(Label::Poison);
            seen.push(Effect { label, numbers: Vec::new() });
        }
    }
    Ok(seen)
}

/// A buffer of the function's own is told by its lifetime, and by the `earlier` value that shares it.
fn view(state: &State, datum: &Datum, earlier: &[Datum], memory: &Memory) -> Option<Label> {
    let Datum::MemRef(memref) = datum else { return None };
    let buffer = buffer_of(memref, memory)?;
    let origin = state.origin(buffer);
    let layout = |it: &MemRef| {
        let start = it.base.wrapping_add(it.offset.wrapping_mul(bytes_of(it.element) as i64));
        let strides = it.strides.iter().zip(&it.sizes).filter(|it| *it.1 > 1).map(|it| *it.0);
        Vec::from_iter([start].into_iter().chain(strides))
    };
    let mut place = vec![memory.bytes_at(buffer).ok()?.1 as i64];
    for (index, other) in earlier.iter().enumerate() {
        if let Datum::MemRef(other) = other
            && other.shares_buffer(memref)
        {
            place.extend([vec![index as i64], layout(other), layout(memref)].concat());
        }
    }
    if origin.is_some() {
        place.extend(layout(memref));
    }
    Some(Label::View(origin, place))
}

fn look(state: &State, ty: Type, datum: &Datum, memory: &Memory) -> Result<Effect, Stop> {
    let is_array = ty.is_memref() || ty.is_tensor();
    let (element, sizes) = match datum {
        Datum::Tensor(tensor) => (tensor.element(), tensor.sizes()),
        Datum::MemRef(memref) if memory.address(memref).is_some() => {
            (memref.element, &memref.sizes[..])
        }
        Datum::MemRef(_) | Datum::Scalar(Scalar::Poison) if is_array => {
            return Ok(Effect { label: Label::Poison, numbers: Vec::new() });
        }
        _ => (ty, &[][..]),
    };
    let lanes = lanes_of(element)?;
    let mut numbers = Vec::new();
    for (position, point) in points(sizes).enumerate() {
        if numbers.len() as u64 > MAX_ELEMENTS {
            return Err(Stop::unsupported("a value that is too large"));
        }
        let item = match datum {
            Datum::Tensor(tensor) => tensor.get(position),
            Datum::MemRef(memref) => memory
                .load(memref, memref.unchecked_position(&point))
                .map_err(|_| Stop::unsupported("a view that cannot be read"))?,
            _ => datum.clone(),
        };
        for (index, &(sort, _)) in lanes.iter().enumerate() {
            numbers.push(state.session.numbers.number(&lane_of(element, &item, index)?, sort)?);
        }
    }
    Ok(Effect { label: Label::Shape(sizes.into()), numbers })
}

impl Start<'_> {
    pub(crate) fn run(&self, version: usize, reverses_parallel_loops: bool) -> Outcome {
        let t = &self.session.numbers.terms;
        let state = Rc::new(State::new(self.session.clone(), self.keeps_order));
        let mut limits = Limits::default();
        limits.steps = self.session.deadline.get().saturating_sub(t.work()).saturating_mul(2);
        let mut world = World { claim: self.claim, state: &state, calls: 0 };
        let memory = Memory::symbolic(limits, state.clone());
        let choices = Choices { reverses_parallel_loops, estimates: None };
        let mut machine = Machine::new(&self.claim.programs[version], &mut world, memory, choices);
        let mut end = self.call(version, &state, &mut machine);
        let (_, record) = machine.finish();
        t.charge(20 + record.steps / 2);
        let is_final = |stop: &Stop| !is_meaningful(stop);
        if state.has_refused.get() && !end.as_ref().is_err_and(is_final) {
            end = Err(Stop::unsupported("an op has gone on after it was refused a value"));
        }
        let race = state.has_race.get().then_some("the iterations of a parallel loop may conflict");
        Outcome {
            end,
            effects: state.effects.take(),
            requirements: state.requirements.take(),
            doubt: record.unspecified.or(race),
            ran_parallel_loop: record.ran_parallel_loop,
        }
    }

    fn call(&self, version: usize, state: &State, machine: &mut Machine<'_>) -> Result<End, Stop> {
        let function = self.claim.functions[version];
        let memory = machine.memory_mut();
        // Whatever goes wrong here is no fault of the function's.
        let (args, buffers) = self.set_up(version, state, memory).map_err(|stop| {
            if is_meaningful(&stop) { Stop::unsupported("its inputs cannot be made") } else { stop }
        })?;
        let results = machine.call(function, args)?;
        let memory = machine.memory();
        let types = signature(self.claim.programs[0].ir(), self.claim.functions[0]).1;
        let written =
            |(origin, memref): (Origin, MemRef)| -> (Origin, Option<BTreeMap<usize, Number>>) {
                (origin, buffer_of(&memref, memory).map(|buffer| state.written(buffer)))
            };
        let results = look_at_all(state, types, &results, memory)?;
        Ok(End { results, buffers: buffers.into_iter().map(written).collect() })
    }

    /// The arguments, and the buffers that outlive the call.
    fn set_up(
        &self,
        version: usize,
        state: &State,
        memory: &mut Memory,
    ) -> Result<(Data, Vec<(Origin, MemRef)>), Stop> {
        let ir = self.claim.programs[version].ir();
        let args = state.build_arguments(self.arguments, memory)?;
        let mut buffers = Vec::new();
        for (index, arg) in args.iter().enumerate() {
            if let Datum::MemRef(memref) = arg
                && self.arguments[index].host == index
            {
                buffers.push((Origin::Argument(index), MemRef::clone(memref)));
            }
        }
        // Each is made now, as it could not be made in only some cases of an op.
        for (index, ops) in self.globals.iter().enumerate() {
            let Some(op) = ops[version] else { continue };
            let memref = memory.global(ir, op)?;
            let is_constant =
                ir.interface::<dyn xopt_interp::Global>(op).is_some_and(|it| it.is_constant(ir));
            if !is_constant {
                state.fill(Origin::Global(index), &memref, memory)?;
                if !ops.contains(&None) {
                    buffers.push((Origin::Global(index), memref));
                }
            }
        }
        let types = signature(ir, self.claim.functions[version]).0;
        let held = args.iter().zip(types).map(|(arg, &ty)| arg.held_as(ty, memory));
        Ok((held.collect::<Result<_, _>>()?, buffers))
    }
}
