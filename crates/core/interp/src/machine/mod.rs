//! The state of a run, as an op sees it.

mod compute;
mod dispatch;
mod estimates;
mod symbols;
mod tensors;

use std::rc::Rc;

use rustc_hash::FxHashSet;
use xopt_ir::prelude::*;
use xopt_ir::{Indices, points};

pub use estimates::Estimates;
pub use tensors::Combine;

use crate::code::{Code, Program};
use crate::datum::MAX_LANES;
use crate::stop::Cause;
use crate::{Data, Datum, Limits, MemRef, Memory, Parallel, Stop};

/// A nest that stands for an empty parallel loop still runs its other loops. Past this many
/// iterations, the checker could take it for one that never ends.
const MAX_IDLE_ITERATIONS: i64 = 256;

/// What an op does when it runs. It takes precedence over the op's `eval` and other interfaces.
pub trait Execute {
    /// Reads the operands from the machine, and [sets](Machine::set) each result.
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop>;

    /// A memref or a tensor, and subscripts of it, if the op is undefined when one is out of bounds.
    /// A proof can then cover all their values at once.
    fn subscripts(&self, _ir: &Ir) -> Option<(Value, Values)> {
        None
    }
}

/// An op, or a call of a declared function, that only the [`Host`] can give a meaning.
#[derive(Debug)]
#[non_exhaustive]
pub struct Foreign<'a> {
    /// The name of the op, or that of the function after an `@`.
    pub name: &'a str,
    /// The types of `args`.
    pub inputs: &'a [Type],
    /// Its operands.
    pub args: &'a [Datum],
    /// The types of its results.
    pub results: &'a [Type],
}

/// What a run has met that bears on which other outcomes would be right too.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Record {
    /// The steps that were [charged](Machine::charge).
    pub steps: u64,
    /// Whether a [parallel loop](Machine::parallel_loop) ran.
    pub ran_parallel_loop: bool,
    /// The first reason given to [`Machine::unspecified`].
    pub unspecified: Option<&'static str>,
    /// The first reason given to [`Machine::assumed_away`].
    pub assumed_away: Option<&'static str>,
    /// The functions that have run.
    pub entered: FxHashSet<Op>,
    /// What approximate ops were asked, if the [`Choices`] had them noted.
    pub estimates: Option<Estimates>,
}

/// Which of its right outcomes a run is to have.
#[derive(Debug, Default)]
pub struct Choices {
    /// Whether parallel loops run from last to first.
    pub reverses_parallel_loops: bool,
    /// If given, approximate ops are noted, and perhaps rounded another way.
    pub estimates: Option<Estimates>,
}

/// The world outside the program.
pub trait Host {
    /// Takes what the program prints.
    fn print(&mut self, text: &[u8]) -> Result<(), Stop>;

    /// The results of something foreign. `None` if it has no meaning here either.
    fn foreign(&mut self, _: &mut Memory, _: Foreign<'_>) -> Option<Result<Data, Stop>> {
        None
    }
}

/// A program that is running: the values of the current call, and memory.
pub struct Machine<'a> {
    program: &'a Program<'a>,
    host: &'a mut dyn Host,
    limits: Limits,
    code: Rc<Code>,
    frame: Vec<Datum>,
    depth: u64,
    /// Where the interpreter's own stack began.
    native_stack: usize,
    /// The successor that the last branch chose.
    taken: usize,
    /// `false` and `true`.
    bools: [Attr; 2],
    memory: Memory,
    reverses_parallel_loops: bool,
    record: Record,
}

impl std::fmt::Debug for Machine<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Machine")
            .field("steps", &self.record.steps)
            .field("depth", &self.depth)
            .field("memory", &self.memory)
            .finish_non_exhaustive()
    }
}

fn native_stack_position() -> usize {
    let marker = 0u8;
    std::ptr::from_ref(std::hint::black_box(&marker)).addr()
}

impl<'a> Machine<'a> {
    /// A run that has made no call yet. It keeps to the limits that `memory` was made with.
    pub fn new(
        program: &'a Program<'a>,
        host: &'a mut dyn Host,
        memory: Memory,
        choices: Choices,
    ) -> Self {
        Machine {
            program,
            host,
            limits: memory.limits,
            code: Rc::default(),
            frame: Vec::new(),
            depth: 0,
            native_stack: native_stack_position(),
            taken: 0,
            bools: [false, true].map(|bit| Attr::int(Type::I1, &bit.into())),
            memory,
            reverses_parallel_loops: choices.reverses_parallel_loops,
            record: Record { estimates: choices.estimates, ..Record::default() },
        }
    }

    /// Ends the run.
    pub fn finish(self) -> (Memory, Record) {
        (self.memory, self.record)
    }

    /// What a value of the current function holds.
    #[inline]
    pub fn get(&self, value: Value) -> &Datum {
        &self.frame[self.code.slots[&value]]
    }

    /// What several values hold.
    pub fn get_all(&self, values: &[Value]) -> Data {
        values.iter().map(|&value| self.get(value).clone()).collect()
    }

    /// An integer, which must not be poison.
    #[inline]
    pub fn int(&self, value: Value) -> Result<Int, Stop> {
        self.decide(self.get(value))
    }

    /// An `index`, which must not be poison.
    #[inline]
    pub fn index(&self, value: Value) -> Result<i64, Stop> {
        self.int(value)?.to_i64().ok_or_else(|| Stop::unsupported("an index of over 64 bits"))
    }

    /// Several of type `index`, none of which may be poison.
    pub fn indices(&self, values: &[Value]) -> Result<Indices, Stop> {
        values.iter().map(|&value| self.index(value)).collect()
    }

    /// Each of `constants`, with the next of `values` in place of each `DYNAMIC`.
    pub fn mixed_indices(&self, constants: &[i64], values: &[Value]) -> Result<Indices, Stop> {
        let mut values = values.iter();
        let item = |&constant: &i64| match (constant == DYNAMIC).then(|| values.next()) {
            Some(Some(&value)) => self.index(value),
            _ => Ok(constant),
        };
        constants.iter().map(item).collect()
    }

    /// A memref, which must not be poison.
    #[inline]
    pub fn memref(&self, value: Value) -> Result<Rc<MemRef>, Stop> {
        match self.get(value) {
            Datum::MemRef(memref) => Ok(memref.clone()),
            Datum::Scalar(Scalar::Poison) => Err(Stop::poison()),
            _ => Err(Stop::unsupported("a constant in place of a memref")),
        }
    }

    /// Gives a result its value. It returns `Ok`, so that it can end [`Execute::execute`].
    #[inline]
    pub fn set(&mut self, result: Value, datum: impl Into<Datum>) -> Result<(), Stop> {
        self.frame[self.code.slots[&result]] = datum.into();
        Ok(())
    }

    /// Gives all of an op's results their values.
    pub fn set_results(
        &mut self,
        op: impl Into<Op>,
        data: impl IntoIterator<Item = Datum>,
    ) -> Result<(), Stop> {
        self.program
            .ir()
            .results(op)
            .zip(data)
            .try_for_each(|(result, datum)| self.set(result, datum))
    }

    /// Gives a result each of its lanes, by their row-major numbers. A scalar has one.
    pub fn set_lanes(
        &mut self,
        result: Value,
        mut lane: impl FnMut(&Self, usize) -> Result<Scalar, Stop>,
    ) -> Result<(), Stop> {
        self.set_elements(result, |m, index| lane(m, index).map(Datum::Scalar))
    }

    /// The same, from [elements](Datum::element).
    pub fn set_elements(
        &mut self,
        result: Value,
        mut lane: impl FnMut(&Self, usize) -> Result<Datum, Stop>,
    ) -> Result<(), Stop> {
        let ty = self.program.ir().ty(result);
        let datum = if let Some(sizes) = ty.static_shape().filter(|_| ty.is_tensor()) {
            let mut tensor = self.new_tensor(ty.element(), sizes)?;
            (0..tensor.len()).try_for_each(|index| tensor.set(index, &lane(self, index)?))?;
            tensor.into()
        } else if ty.is_shaped() {
            Datum::vector((0..self.charge_lanes(ty)?).map(|index| lane(self, index)))?
        } else {
            lane(self, 0)?
        };
        self.set(result, datum)
    }

    /// Reads a vector result from the elements that begin at `start`, or from one that is a vector.
    /// A row of it may run past the end of a row of the memref.
    pub fn load_lanes(
        &mut self,
        result: Value,
        memref: &MemRef,
        start: &[i64],
    ) -> Result<(), Stop> {
        let ty = self.program.ir().ty(result);
        if memref.element == ty {
            return self.set(result, self.memory.load(memref, memref.position(start)?)?);
        }
        let row_lanes = ty.shape().and_then(<[i64]>::last).map_or(1, |&size| size as usize);
        let mut runs_over = false;
        self.set_elements(result, |m, lane| match memref.lane_position(start, ty, lane) {
            Err(_) if lane % row_lanes > 0 && memref.strides.last() == Some(&1) => {
                runs_over = true;
                let first = memref.lane_position(start, ty, lane - lane % row_lanes)?;
                let beyond = m.memory.load(memref, first.wrapping_add((lane % row_lanes) as i64));
                beyond.map_or(Ok(Datum::POISON), |it| it.element(0))
            }
            position => m.memory.load(memref, position?)?.element(0),
        })?;
        if runs_over {
            self.unspecified("a vector is read from beyond the end of a row");
        }
        Ok(())
    }

    /// The converse of [`Machine::load_lanes`].
    pub fn store_lanes(
        &mut self,
        vector: Value,
        memref: &MemRef,
        start: &[i64],
    ) -> Result<(), Stop> {
        let ty = self.program.ir().ty(vector);
        let datum = self.get(vector).clone();
        if memref.element == ty {
            return self.memory.store(memref, memref.position(start)?, &datum);
        }
        (0..self.charge_lanes(ty)?).try_for_each(|lane| {
            self.memory.store(memref, memref.lane_position(start, ty, lane)?, &datum.element(lane)?)
        })
    }

    /// The buffers.
    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    /// The buffers, to change.
    pub fn memory_mut(&mut self) -> &mut Memory {
        &mut self.memory
    }

    /// Writes to the program's output.
    pub fn print(&mut self, text: &[u8]) -> Result<(), Stop> {
        self.host.print(text)
    }

    /// Chooses a successor of the running op, which passes operands to it as a `Branch`.
    pub fn branch(&mut self, successor: usize) {
        self.taken = successor;
    }

    /// Counts steps against the limit, for an op whose work grows with its input.
    #[inline]
    pub fn charge(&mut self, steps: u64) -> Result<(), Stop> {
        self.record.steps = self.record.steps.saturating_add(steps);
        if self.record.steps > self.limits.steps {
            return Err(Stop::limit(Cause::Steps, self.limits.steps, "steps", "max-steps"));
        }
        Ok(())
    }

    /// Counts a step for each lane of a type, and returns how many it has.
    pub fn charge_lanes(&mut self, ty: Type) -> Result<usize, Stop> {
        let count = ty.lane_count();
        if count > MAX_LANES || ty.is_tensor() && !ty.has_static_shape() {
            return Err(Stop::unsupported(format_args!(
                "the lanes of '{ty}' are too many or unknown"
            )));
        }
        self.charge(count as u64).map(|()| count)
    }

    /// Notes that what the program computes is now up to the implementation, for a reason such as
    /// "it takes an address". The run goes on, but the checker holds no pass to its outcome.
    pub fn unspecified(&mut self, why: &'static str) {
        self.record.unspecified.get_or_insert(why);
    }

    /// Notes something that MLIR's passes assume never happens. The checker still holds xopt's passes
    /// to the outcome, but not the output of another tool.
    pub fn assumed_away(&mut self, why: &'static str) {
        self.record.assumed_away.get_or_insert(why);
    }

    /// Runs `work`, and then frees the stack buffers that it made.
    pub fn stack_scope<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let kept = self.memory.stack.len();
        let result = work(self);
        self.memory.unwind(kept);
        result
    }

    /// Runs `body` on the induction variables of each point of a box, in an order that is not to matter.
    pub fn parallel_loop(
        &mut self,
        [lower, upper, steps]: [&[i64]; 3],
        mut body: impl FnMut(&mut Self, Data) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        if steps.iter().any(|&step| step <= 0) {
            return Err(Stop::undefined("a step is not positive"));
        }
        self.record.ran_parallel_loop = true;
        let count = |dim: usize| {
            if lower[dim] < upper[dim] {
                upper[dim].abs_diff(lower[dim]).div_ceil(steps[dim] as u64)
            } else {
                0
            }
        };
        let counts: Indices =
            (0..steps.len()).map(|dim| count(dim).try_into().unwrap_or(i64::MAX)).collect();
        let idle = counts.iter().fold(1i64, |all, &count| all.saturating_mul(count.max(1)));
        if counts.contains(&0) && idle > MAX_IDLE_ITERATIONS {
            self.unspecified("an empty parallel loop may take long to do nothing");
        }
        let is_reversed = self.reverses_parallel_loops;
        let algebra = self.memory.algebra.clone();
        let report = |progress| {
            if let Some(algebra) = &algebra {
                algebra.parallel(progress);
            }
        };
        report(Parallel::Begin);
        let end = points(&counts).try_for_each(|point| {
            report(Parallel::Iteration);
            let iv = |dim: usize| {
                let iteration = if is_reversed { counts[dim] - 1 - point[dim] } else { point[dim] };
                Datum::index(lower[dim].wrapping_add(iteration.wrapping_mul(steps[dim])))
            };
            body(self, (0..steps.len()).map(iv).collect())
        });
        report(Parallel::End);
        end
    }
}
