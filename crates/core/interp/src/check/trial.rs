//! One run of a function on made-up inputs, and all that can be seen of it from outside.

use std::cell::Cell;

use rustc_hash::FxHashSet;
use xopt_ir::prelude::*;

use super::inputs::Inputs;
use crate::code::Program;
use crate::machine::{Estimates, Foreign, Host};
use crate::run::signature;
use crate::seen::Seen;
use crate::stop::Cause;
use crate::{Data, Datum, Limits, Machine, Memory, Stop};

/// Something that a program does to the world.
pub(super) enum Event {
    /// All that it printed since the last event of another kind.
    Output(Vec<u8>),
    Foreign(String, Vec<Seen>),
}

/// Stands in for declared functions and unregistered ops. Each looks at its operands, overwrites
/// the buffers among them, and answers with made-up values.
struct World<'a> {
    /// Those that it stands in for. Others cannot be run.
    known: &'a FxHashSet<String>,
    inputs: Inputs<'a>,
    seed: u64,
    events: Vec<Event>,
}

impl World<'_> {
    fn answer(&mut self, memory: &mut Memory, call: Foreign<'_>) -> Result<Data, Stop> {
        let mut room = self.inputs.room as usize;
        let look = |(&ty, arg)| Seen::within(ty, arg, memory, &mut room);
        let seen = call.inputs.iter().zip(call.args).map(look).collect();
        if room == 0 {
            return Err(Stop::new(Cause::OtherLimit, "passes too much to the outside"));
        }
        self.inputs.room = room as u64;
        self.events.push(Event::Foreign(call.name.into(), seen));
        self.inputs.reseed(self.seed.wrapping_add(self.events.len() as u64));
        for arg in call.args {
            if let Datum::MemRef(memref) = arg {
                self.inputs.scramble(memref, memory)?;
            }
        }
        call.results.iter().map(|&ty| self.inputs.value(ty, false, memory)).collect()
    }
}

impl Host for World<'_> {
    fn print(&mut self, text: &[u8]) -> Result<(), Stop> {
        // The sign of a NaN is up to the target.
        let text = String::from_utf8_lossy(text).replace("-nan", "nan");
        match self.events.last_mut() {
            Some(Event::Output(so_far)) => so_far.extend(text.bytes()),
            _ if text.is_empty() => {}
            _ => self.events.push(Event::Output(text.into())),
        }
        Ok(())
    }

    fn foreign(&mut self, memory: &mut Memory, call: Foreign<'_>) -> Option<Result<Data, Stop>> {
        self.known.contains(call.name).then(|| self.answer(memory, call))
    }
}

/// What decides the inputs of a run.
#[derive(Clone, Copy)]
pub(super) struct Trial<'a> {
    pub(super) seed: u64,
    pub(super) number: usize,
    pub(super) constants: &'a [Scalar],
    pub(super) foreign: &'a FxHashSet<String>,
    /// For each argument, whether it may overlap another.
    pub(super) may_alias: &'a [bool],
    /// How many numbers may be made up, or shown to the outside.
    pub(super) room: u64,
    /// Whether a second call may see what the first has left. Every other run then makes two.
    pub(super) has_state: bool,
}

/// How a run went.
pub(super) struct Outcome {
    pub(super) end: Result<Data, Stop>,
    pub(super) args: Data,
    pub(super) events: Vec<Event>,
    pub(super) memory: Memory,
    pub(super) steps: u64,
    /// The steps, and the numbers that were made up, set up or looked at.
    pub(super) cost: Cell<u64>,
    pub(super) ran_parallel_loop: bool,
    pub(super) unspecified: Option<&'static str>,
    pub(super) assumed_away: Option<&'static str>,
    pub(super) entered: FxHashSet<Op>,
    pub(super) estimates: Estimates,
}

/// Which of its right outcomes a run is to have.
#[derive(Default)]
pub(super) struct Choices {
    pub(super) reverses_parallel_loops: bool,
    pub(super) estimates: Option<Estimates>,
}

impl Outcome {
    /// A value as the run left it.
    pub(super) fn look(&self, ty: Type, datum: &Datum) -> Seen {
        let mut room = Seen::MOST_NUMBERS;
        let seen = Seen::within(ty, datum, &self.memory, &mut room);
        self.cost.update(|cost| cost.saturating_add((Seen::MOST_NUMBERS - room) as u64));
        seen
    }
}

impl<'a> Trial<'a> {
    fn arguments(&self, types: &[Type], memory: &mut Memory) -> (Inputs<'a>, Result<Data, Stop>) {
        let mut inputs = Inputs::new(self.seed, self.number, self.constants, self.room);
        let value = |(&ty, &may_alias)| inputs.value(ty, may_alias, memory);
        let args = types.iter().zip(self.may_alias).map(value).collect();
        (inputs, args)
    }

    pub(super) fn run(
        &self,
        program: &Program<'_>,
        function: Op,
        limits: Limits,
        choices: Choices,
    ) -> Outcome {
        let mut memory = Memory::new(limits);
        let (mut inputs, args) = self.arguments(signature(program.ir, function).0, &mut memory);
        let mut world =
            World { known: self.foreign, seed: inputs.next_seed(), inputs, events: Vec::new() };
        let mut machine = Machine::new(program, &mut world, limits);
        machine.memory = memory;
        machine.reverses_parallel_loops = choices.reverses_parallel_loops;
        machine.estimates = choices.estimates;
        let (args, end) = match args {
            Ok(args) if self.has_state && self.number % 2 == 1 => {
                let first = machine.call(function, args.clone());
                (args.clone(), first.and_then(|_| machine.call(function, args)))
            }
            Ok(args) => (args.clone(), machine.call(function, args)),
            Err(stop) => (Data::new(), Err(stop)),
        };
        let Machine {
            memory,
            steps,
            ran_parallel_loop,
            unspecified,
            assumed_away,
            entered,
            estimates,
            ..
        } = machine;
        let set_up =
            memory.globals.values().map(|it| it.element_count()).fold(steps, u64::saturating_add);
        let cost = Cell::new(set_up.saturating_add(self.room - world.inputs.room));
        Outcome {
            end,
            args,
            events: world.events,
            memory,
            steps,
            cost,
            ran_parallel_loop,
            unspecified,
            assumed_away,
            entered,
            estimates: estimates.unwrap_or_default(),
        }
    }

    /// A line about each argument.
    pub(super) fn describe(&self, types: &[Type], limits: Limits) -> Vec<String> {
        let mut memory = Memory::new(limits);
        let args = self.arguments(types, &mut memory).1.unwrap_or_default();
        let line = |(index, (&ty, arg)): (usize, (&Type, &Datum))| {
            let overlap =
                args[..index].iter().enumerate().find_map(|(other, it)| match (arg, it) {
                    (Datum::MemRef(this), Datum::MemRef(it)) if this.shares_buffer(it) => {
                        Some(format!(
                            ", which starts {} bytes into argument {other},",
                            this.base - it.base
                        ))
                    }
                    _ => None,
                });
            format!(
                "argument {index}{} is {}",
                overlap.unwrap_or_default(),
                Seen::new(ty, arg, &memory)
            )
        };
        types.iter().zip(&args).enumerate().map(line).collect()
    }
}

impl Event {
    pub(super) fn is_output(&self) -> bool {
        matches!(self, Event::Output(_))
    }
}
