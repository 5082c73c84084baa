//! One run of a function on made-up inputs, and all that can be seen of it from outside.

use std::cell::Cell;

use rustc_hash::FxHashMap;
use xopt_interp::{
    Cause, Choices, Data, Datum, Foreign, Host, Limits, Machine, Memory, Program, Record, RunValue,
    Stop, signature,
};
use xopt_ir::prelude::*;

use crate::inputs::Inputs;
use crate::proof::Witness;

/// Something that a program does to the world.
pub(crate) enum Event {
    /// All that it printed since the last event of another kind.
    Output(Vec<u8>),
    Foreign(String, Vec<RunValue>),
}

/// What the world stands in for, each function with its type in the first version. Others cannot be run.
pub(crate) type Known = FxHashMap<String, Option<Type>>;

/// Data that were made for the types of the first version, as they are held under those of this one.
fn held_as(data: &[Datum], types: &[Type], memory: &mut Memory) -> Result<Data, Stop> {
    data.iter().zip(types).map(|(datum, &ty)| datum.held_as(ty, memory)).collect()
}

/// Stands in for declared functions and unregistered ops. Each looks at its operands, overwrites
/// the buffers among them, and answers with made-up values.
struct World<'a> {
    known: &'a Known,
    inputs: Inputs<'a>,
    witness: Option<&'a dyn Witness>,
    seed: u64,
    events: Vec<Event>,
}

impl World<'_> {
    fn answer(&mut self, memory: &mut Memory, call: Foreign<'_>) -> Result<Data, Stop> {
        let mut room = self.inputs.room as usize;
        let look = |(&ty, arg)| RunValue::within(ty, arg, memory, &mut room);
        let seen = call.inputs.iter().zip(call.args).map(look).collect();
        if room == 0 {
            return Err(Stop::new(Cause::OtherLimit, "passes too much to the outside"));
        }
        self.inputs.room = room as u64;
        self.events.push(Event::Foreign(call.name.into(), seen));
        if let Some(witness) = self.witness {
            let calls = self.events.iter().filter(|it| !it.is_output()).count();
            return witness.answer(calls - 1, &call, memory);
        }
        self.inputs.reseed(self.seed.wrapping_add(self.events.len() as u64));
        let declared = self.known[call.name].and_then(Type::signature);
        let is_alike = |it: &(&[Type], &[Type])| {
            it.0.len() == call.inputs.len() && it.1.len() == call.results.len()
        };
        let (inputs, results) = declared.filter(is_alike).unwrap_or((call.inputs, call.results));
        for (arg, ty) in call.args.iter().zip(inputs) {
            if let Datum::MemRef(memref) = arg
                && !ty.is_tensor()
            {
                self.inputs.scramble(memref, memory)?;
            }
        }
        let made_up = |(&first, &own): (&Type, &Type)| {
            self.inputs.value(if first.is_tensor() { first } else { own }, false, memory)
        };
        let answers = results.iter().zip(call.results).map(made_up).collect::<Result<Data, _>>()?;
        held_as(&answers, call.results, memory)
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
        self.known.contains_key(call.name).then(|| self.answer(memory, call))
    }
}

/// What decides the inputs of a run.
#[derive(Clone, Copy)]
pub(crate) struct Trial<'a> {
    pub(crate) seed: u64,
    pub(crate) number: usize,
    pub(crate) constants: &'a [Scalar],
    pub(crate) foreign: &'a Known,
    /// The types of the arguments in the first version.
    pub(crate) types: &'a [Type],
    /// For each argument, whether it may overlap another.
    pub(crate) may_alias: &'a [bool],
    /// How many numbers may be made up, or shown to the outside.
    pub(crate) room: u64,
    /// Whether a second call may see what the first has left. Every other run then makes two.
    pub(crate) has_state: bool,
    /// The input, if it is not to be made up.
    pub(crate) witness: Option<&'a dyn Witness>,
}

/// How a run went.
pub(crate) struct Outcome {
    pub(crate) end: Result<Data, Stop>,
    pub(crate) args: Data,
    pub(crate) events: Vec<Event>,
    pub(crate) memory: Memory,
    pub(crate) record: Record,
    /// The steps, and the numbers that were made up, set up or looked at.
    pub(crate) cost: Cell<u64>,
}

impl Outcome {
    /// A value as the run left it.
    pub(crate) fn look(&self, ty: Type, datum: &Datum) -> RunValue {
        let mut room = RunValue::MAX_NUMBERS;
        let seen = RunValue::within(ty, datum, &self.memory, &mut room);
        self.cost.update(|cost| cost.saturating_add((RunValue::MAX_NUMBERS - room) as u64));
        seen
    }
}

impl<'a> Trial<'a> {
    fn arguments(&self, types: &[Type], memory: &mut Memory) -> (Inputs<'a>, Result<Data, Stop>) {
        let mut inputs = Inputs::new(self.seed, self.number, self.constants, self.room);
        if let Some(witness) = self.witness {
            return (inputs, witness.arguments(memory));
        }
        let value = |(&ty, &may_alias)| inputs.value(ty, may_alias, memory);
        let args = types.iter().zip(self.may_alias).map(value).collect();
        (inputs, args)
    }

    pub(crate) fn run(
        &self,
        program: &Program<'_>,
        function: Op,
        limits: Limits,
        choices: Choices,
    ) -> Outcome {
        let mut memory = Memory::new(limits);
        let (mut inputs, args) = self.arguments(self.types, &mut memory);
        let mut world = World {
            known: self.foreign,
            witness: self.witness,
            seed: inputs.next_seed(),
            inputs,
            events: Vec::new(),
        };
        let mut machine = Machine::new(program, &mut world, memory, choices);
        let mut call = |args: &[Datum]| {
            let held = held_as(args, signature(program.ir(), function).0, machine.memory_mut())?;
            machine.call(function, held)
        };
        let (args, end) = match args {
            Ok(args) if self.has_state && self.number % 2 == 1 => {
                (args.clone(), call(&args).and_then(|_| call(&args)))
            }
            Ok(args) => (args.clone(), call(&args)),
            Err(stop) => (Data::new(), Err(stop)),
        };
        let (memory, record) = machine.finish();
        let globals = memory.globals().values().map(|it| it.element_count());
        let set_up = globals.fold(record.steps, u64::saturating_add);
        let cost = Cell::new(set_up.saturating_add(self.room - world.inputs.room));
        Outcome { end, args, events: world.events, memory, record, cost }
    }

    /// A line about each argument.
    pub(crate) fn describe(&self, types: &[Type], limits: Limits) -> Vec<String> {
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
                RunValue::new(ty, arg, &memory)
            )
        };
        types.iter().zip(&args).enumerate().map(line).collect()
    }
}

impl Event {
    pub(crate) fn is_output(&self) -> bool {
        matches!(self, Event::Output(_))
    }
}
