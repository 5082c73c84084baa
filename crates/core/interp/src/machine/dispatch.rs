//! Runs calls, blocks and the ops that need no [`Execute`](super::Execute).

use std::cell::Cell;
use std::mem::replace;

use xopt_ir::prelude::*;
use xopt_ir::{Callee, Function, RegionFlow};

use super::{Foreign, Machine, native_stack_position};
use crate::code::{Action, Instruction};
use crate::stop::Cause;
use crate::{Data, Datum, Stop};

/// How much of a worker's stack nested calls and regions may take.
const NATIVE_STACK_BYTES: usize = xopt_ir::Workers::STACK_BYTES / 4 * 3;

impl Machine<'_> {
    /// Calls a function of the program. It needs the deep stack of a [worker](xopt_ir::Workers).
    pub fn call(&mut self, function: Op, args: Data) -> Result<Data, Stop> {
        let ir = self.program.ir();
        let Some(entry) = ir.function_body(function).and_then(|body| ir.entry_block(body)) else {
            return self.call_declared(function, &args);
        };
        if self.depth >= self.limits.call_depth {
            return Err(Stop::limit(
                Cause::OtherLimit,
                self.depth,
                "nested calls",
                "max-call-depth",
            ));
        }
        self.record.entered.insert(function);
        let code = self.program.code(function);
        let held = (code.slots.len() * size_of::<Datum>()) as u64;
        let held = held.saturating_add(code.lane_bytes);
        self.memory.hold_values(held)?;
        let frame = replace(&mut self.frame, vec![Datum::POISON; code.slots.len()]);
        let code = replace(&mut self.code, code);
        self.depth += 1;
        let results = self.stack_scope(|m| m.run(entry, args));
        self.depth -= 1;
        self.memory.release_values(held);
        (self.frame, self.code) = (frame, code);
        results
    }

    fn call_declared(&mut self, function: Op, args: &[Datum]) -> Result<Data, Stop> {
        let ir = self.program.ir();
        let signature =
            ir.interface::<dyn Function>(function).and_then(|it| it.function_type(ir).signature());
        let (inputs, results) = signature.unwrap_or_default();
        let name = &ir.symbol_name(function).map_or_else(String::new, |name| format!("@{name}"));
        let answer = self.host.foreign(&mut self.memory, Foreign { name, inputs, args, results });
        answer.unwrap_or_else(|| Err(Stop::unsupported(format_args!("{name} has no body"))))
    }

    /// Runs a region of the current function from its entry block, and returns the operands of
    /// the terminator that leaves it.
    #[inline]
    pub fn run(
        &mut self,
        entry: Block,
        args: impl IntoIterator<Item = Datum>,
    ) -> Result<Data, Stop> {
        let number = self.code.block_numbers[&entry];
        for (&slot, arg) in self.code.blocks[number].args.iter().zip(args) {
            self.frame[slot] = arg;
        }
        let (exit, operands) = self.run_from(number)?;
        if !self.code.last_users.is_empty() {
            self.release_after(exit);
        }
        Ok(operands)
    }

    fn release_after(&mut self, exit: Option<Op>) {
        let Some(block) = exit.and_then(|exit| self.program.ir().parent_block(exit)) else {
            return;
        };
        let code = self.code.clone();
        if let Some(last) = code.blocks[code.block_numbers[&block]].instructions.last() {
            self.release(last);
        }
    }

    #[inline]
    fn run_from(&mut self, number: usize) -> Result<(Option<Op>, Data), Stop> {
        let kept = self.memory.stack.len();
        let exit = self.run_blocks(number);
        if self.memory.stack.len() > kept && self.code.blocks[number].releases_stack {
            self.memory.unwind(kept);
        }
        exit
    }

    fn run_blocks(&mut self, mut number: usize) -> Result<(Option<Op>, Data), Stop> {
        if self.native_stack.abs_diff(native_stack_position()) > NATIVE_STACK_BYTES {
            return Err(Stop::new(
                Cause::OtherLimit,
                "nests deeper than the interpreter's own stack allows",
            ));
        }
        let code = self.code.clone();
        loop {
            let instructions = &code.blocks[number].instructions;
            let Some(last) = instructions.last() else {
                return self.charge(1).map(|()| (None, Data::new()));
            };
            for instruction in instructions {
                self.step_or_recover(instruction)?;
                if !instruction.last_needs.is_empty() && instruction.op != last.op {
                    self.release(instruction);
                }
            }
            if last.successors.is_empty() {
                return Ok((Some(last.op), self.read(&last.operands)));
            }
            let (next, forwarded) = &last.successors[self.taken];
            let args = self.read(&last.operands[forwarded.clone()]);
            self.release(last);
            self.write(&code.blocks[*next].args, args);
            number = *next;
        }
    }

    #[inline]
    pub(super) fn read(&self, slots: &[usize]) -> Data {
        let mut data = Data::new();
        slots.iter().for_each(|&slot| data.push(self.frame[slot].clone()));
        data
    }

    #[inline]
    pub(super) fn write(&mut self, slots: &[usize], data: impl IntoIterator<Item = Datum>) {
        slots.iter().zip(data).for_each(|(&slot, datum)| self.frame[slot] = datum);
    }

    #[inline(always)]
    pub(super) fn step_or_recover(&mut self, instruction: &Instruction) -> Result<(), Stop> {
        self.step(instruction).or_else(|stop| self.recover(instruction, stop))
    }

    /// Lets poison flow through an op that only computes. Anything else ends the run.
    #[cold]
    fn recover(&mut self, instruction: &Instruction, stop: Stop) -> Result<(), Stop> {
        let ir = self.program.ir();
        let op = instruction.op;
        let only_computes = ir.has_trait(op, Trait::NoMemoryEffect)
            && ir.regions(op).is_empty()
            && instruction.successors.is_empty();
        if stop.cause() != Cause::Poison || !only_computes {
            return Err(stop.at(op));
        }
        self.write(&instruction.results, std::iter::repeat(Datum::POISON));
        Ok(())
    }

    #[inline(always)]
    fn step(&mut self, instruction: &Instruction) -> Result<(), Stop> {
        let ir = self.program.ir();
        let Instruction { op, operands, results, .. } = instruction;
        self.charge(1)?;
        if self.memory.algebra.is_some()
            && let Some((slot, cases)) = self.cases(instruction)
        {
            return self.split(instruction, slot, cases);
        }
        let data = match &instruction.action {
            Action::Evaluate(how) => return self.evaluate(instruction, *how),
            Action::Estimate(how) => return self.estimate(instruction, *how),
            Action::Select(how) => return self.select(instruction, *how),
            Action::PickNumber(how) => return self.pick_number(instruction, *how),
            Action::Execute(execute) => return execute.execute(ir, self),
            Action::Nothing => return Ok(()),
            Action::Constant(datum) => {
                self.frame[results[0]] = datum.clone();
                return Ok(());
            }
            Action::Branch(branch) => {
                let taken = self.with_constants(|constant| branch.taken(ir, constant))?;
                self.taken = taken.ok_or_else(|| self.undecided(*op))?;
                return Ok(());
            }
            Action::Flow(flow) => return self.follow(*op, &**flow),
            Action::Call(callee, args) => {
                let function = self.callee(*op, *callee)?;
                let args = self.read(&operands[args.clone()]);
                self.call(function, args).map_err(|stop| stop.through_call(*op))?
            }
            Action::Forward => self.read(operands),
            Action::Unknown => self.unknown(instruction)?,
        };
        self.write(results, data);
        Ok(())
    }

    /// Asks an interface for control flow, and decides the symbols that it wants to know.
    fn with_constants<T>(
        &self,
        ask: impl FnOnce(&dyn Fn(Value) -> Option<Attr>) -> T,
    ) -> Result<T, Stop> {
        let failure = Cell::new(None);
        let answer = ask(&|value| match self.get(value) {
            symbol @ Datum::Symbol(_) => {
                let int = self.decide(symbol).map_err(|stop| failure.set(Some(stop))).ok()?;
                Some(Attr::splat(self.program.ir().ty(value).repr(), int))
            }
            _ => self.constant(value),
        });
        match failure.take() {
            Some(stop) if stop.cause() == Cause::Poison => {
                Err(Stop::undefined("it branches on poison"))
            }
            Some(stop) => Err(stop),
            None => Ok(answer),
        }
    }

    /// A value as the interfaces for control flow take it.
    fn constant(&self, value: Value) -> Option<Attr> {
        let ty = self.program.ir().ty(value);
        match self.get(value) {
            Datum::Scalar(Scalar::Poison) => None,
            Datum::Scalar(Scalar::Int(bit)) if ty == Type::I1 => {
                Some(self.bools[usize::from(!bit.is_zero())])
            }
            Datum::Scalar(scalar) => Some(Attr::splat(ty.repr(), scalar.clone())),
            Datum::Attr(attr) => Some(*attr),
            _ => None,
        }
    }

    fn undecided(&self, op: Op) -> Stop {
        let is_poison = |value| matches!(self.get(value), Datum::Scalar(Scalar::Poison));
        if self.program.ir().operands(op).any(is_poison) {
            Stop::undefined("it branches on poison")
        } else {
            Stop::unsupported("its operands do not decide where control goes")
        }
    }

    fn follow(&mut self, op: Op, flow: &dyn RegionFlow) -> Result<(), Stop> {
        let ir = self.program.ir();
        let mut from = op;
        loop {
            let edges = self.with_constants(|constant| flow.edges(ir, from, constant))?;
            let [edge] = &edges[..] else { return Err(self.undecided(from).at(from)) };
            if edge.first_input > 0 {
                return Err(Stop::unsupported("it makes values itself, and has no `Execute`"));
            }
            let passed = self.get_all(&ir.operand_slice(from, edge.operands.clone()));
            edge.inputs(ir, op)
                .into_iter()
                .zip(passed)
                .try_for_each(|(input, it)| self.set(input, it))?;
            let Some(entry) = edge.to.and_then(|region| ir.entry_block(region)) else {
                return Ok(());
            };
            let exit = self.run_from(self.code.block_numbers[&entry])?.0;
            from = exit.ok_or_else(|| Stop::unsupported("a block has no terminator"))?;
        }
    }

    fn callee(&self, call: Op, callee: Callee) -> Result<Op, Stop> {
        let symbol = match callee {
            Callee::Symbol(symbol) => symbol,
            Callee::Value(value) => self.constant(value).ok_or_else(Stop::poison)?,
        };
        let function = self.program.ir().resolve_symbol(call, symbol);
        function.ok_or_else(|| Stop::unsupported("its callee is unknown"))
    }

    fn unknown(&mut self, instruction: &Instruction) -> Result<Data, Stop> {
        let ir = self.program.ir();
        let op = instruction.op;
        let is_plain =
            !ir.name(op).is_registered() && ir.regions(op).is_empty() && ir.next_op(op).is_some();
        let foreign = Foreign {
            name: ir.name(op).as_str(),
            inputs: &ir.operand_types(op),
            args: &self.read(&instruction.operands),
            results: &ir.result_types(op),
        };
        let answer = is_plain.then(|| self.host.foreign(&mut self.memory, foreign)).flatten();
        answer.unwrap_or_else(|| Err(Stop::unsupported("nothing defines what it does")))
    }
}
