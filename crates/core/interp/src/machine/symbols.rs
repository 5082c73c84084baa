//! Runs ops on [symbols](crate::Algebra).
//!
//! An op that branches on a symbol, or takes one as a subscript, runs once for each case with a
//! number in its place. The results are merged by selects, so that `if c { a } else { b }` gives
//! `select(c, a, b)` in one run of the function, where following each way would take two.

use std::rc::Rc;

use xopt_ir::Computation;
use xopt_ir::prelude::*;

use super::Machine;
use crate::code::{Action, Instruction, Lane};
use crate::{Algebra, Case, Cause, Data, Datum, Stop};

/// The longest dimension whose subscripts are tried one by one.
const MAX_CASES: i64 = 1024;

impl Machine<'_> {
    fn algebra(&self) -> &Rc<dyn Algebra> {
        self.memory.algebra.as_ref().expect("only an algebra makes symbols")
    }

    /// What an operator gives for one lane of each operand, which may be a symbol. `to` is the type
    /// of that result. An op that does its arithmetic in this way can be proved.
    pub fn compute(&self, operator: Operator, operands: &[Datum], to: Type) -> Result<Datum, Stop> {
        let computation = Computation::from(operator);
        if operands.iter().any(Datum::is_symbolic) {
            return Ok(self.algebra().compute(computation, operands, to)?.remove(0));
        }
        Ok(computation.evaluate(&numbers(operands)?, to)?.remove(0).into())
    }

    /// An integer, which must not be poison, and on which the rest of the run may depend.
    #[inline]
    pub fn decide(&self, datum: &Datum) -> Result<Int, Stop> {
        match *datum {
            Datum::Symbol(symbol) => {
                self.algebra().decide(symbol)?.into_int().ok_or_else(Stop::poison)
            }
            _ => datum.int(0),
        }
    }

    /// As [`Machine::int`], for an op that treats all integers but `cases` alike. Of those others
    /// it may give any.
    pub fn int_among(&self, value: Value, cases: impl Iterator<Item = Int>) -> Result<Int, Stop> {
        let datum = self.get(value);
        if !datum.is_symbolic() {
            return datum.int(0);
        }
        let cases = Vec::from_iter(cases);
        let equals = Operator::Compare(xopt_ir::IntPredicate::Eq);
        for case in &cases {
            let is_case = self.compute(equals, &[datum.clone(), case.clone().into()], Type::I1)?;
            if self.decide(&is_case)?.is_one() {
                return Ok(case.clone());
            }
        }
        let mut others = cases.iter().map(|case| case.wrapping_add(&Int::new(case.width(), 1)));
        others.find(|other| !cases.contains(other)).map_or_else(|| self.decide(datum), Ok)
    }

    /// One lane of each result of an op that only computes.
    pub(super) fn evaluate_lane(
        &self,
        op: Op,
        how: Lane,
        operands: &[Datum],
        index: usize,
    ) -> Result<Data, Stop> {
        let ir = self.program.ir();
        let lanes = operands.iter().map(|it| it.element(index));
        let lanes = lanes.collect::<Result<SmallVec<[Datum; 3]>, Stop>>()?;
        if !lanes.iter().any(Datum::is_symbolic) {
            return Ok(how
                .evaluate(ir, op, &numbers(&lanes)?)?
                .into_iter()
                .map(Datum::from)
                .collect());
        }
        match how {
            Lane::Compute(computation, ty) => self.algebra().compute(computation, &lanes, ty),
            Lane::Ask => self.algebra().evaluate(ir, op, &lanes),
        }
    }

    /// The slot of an operand that is a symbol with few cases, and those.
    pub(super) fn cases(&self, instruction: &Instruction) -> Option<(usize, Vec<Case>)> {
        let ir = self.program.ir();
        let op = instruction.op;
        let is_symbol = |slot: usize| matches!(self.frame[slot], Datum::Symbol(_));
        if !instruction.operands.iter().any(|&slot| is_symbol(slot)) || !self.algebra().merges() {
            return None;
        }
        let poison = Case::Is(Scalar::Poison);
        if let [condition] = *instruction.operands
            && ir.ty(ir.operand(op, 0)) == Type::I1
            && !ir.regions(op).is_empty()
            && instruction.successors.is_empty()
        {
            return Some((condition, vec![Case::Is(true.into()), Case::Is(false.into()), poison]));
        }
        let Action::Execute(execute) = &instruction.action else { return None };
        let (array, subscripts) = execute.subscripts(ir)?;
        let sizes = match self.get(array) {
            Datum::MemRef(memref) => &memref.sizes[..],
            Datum::Tensor(tensor) => tensor.sizes(),
            _ => return None,
        };
        let slots = subscripts.iter().map(|subscript| self.code.slots[subscript]);
        let (slot, &size) = slots.zip(sizes).find(|it| is_symbol(it.0) && *it.1 <= MAX_CASES)?;
        let inside = (0..size).map(|index| Case::Is(Int::new(64, index).into()));
        Some((slot, inside.chain([Case::Outside(size), poison]).collect()))
    }

    /// Runs an op once for each case of the symbol in a slot.
    pub(super) fn split(
        &mut self,
        instruction: &Instruction,
        slot: usize,
        cases: Vec<Case>,
    ) -> Result<(), Stop> {
        let Datum::Symbol(symbol) = self.frame[slot] else { unreachable!("it has cases") };
        let algebra = self.algebra().clone();
        // An op may take a tensor from its slot.
        let operands = self.read(&instruction.operands);
        let mut outcomes = Vec::new();
        for case in cases {
            let Some(condition) = algebra.suppose(symbol, &case)? else { continue };
            self.frame[slot] = match case {
                Case::Is(scalar) => scalar.into(),
                Case::Outside(size) => Datum::index(size),
            };
            let end = self.step_or_recover(instruction);
            self.write(&instruction.operands, operands.clone());
            algebra.conclude(end.is_err());
            match end {
                Ok(()) => outcomes.push((condition, self.read(&instruction.results))),
                Err(stop) => match stop.cause() {
                    Cause::Undefined | Cause::Poison => {}
                    Cause::Aborted => return Err(Stop::unsupported("it fails in some cases only")),
                    _ => return Err(stop),
                },
            }
        }
        let (_, mut merged) =
            outcomes.pop().ok_or_else(|| Stop::undefined("no case has a meaning"))?;
        let types = self.program.ir().result_types(instruction.op);
        for (condition, results) in outcomes.iter().rev() {
            for ((other, result), ty) in merged.iter_mut().zip(results).zip(&types) {
                *other = self.merge(condition, result, other, ty.repr())?;
            }
        }
        self.write(&instruction.results, merged);
        Ok(())
    }

    /// `yes` if a condition that is not poison holds, and otherwise `no`.
    fn merge(
        &mut self,
        condition: &Datum,
        yes: &Datum,
        no: &Datum,
        ty: Type,
    ) -> Result<Datum, Stop> {
        let choose = |m: &Self, index: usize| {
            let operands = [condition.clone(), yes.element(index)?, no.element(index)?];
            m.compute(Operator::Select, &operands, ty.element().repr())
        };
        match (yes, no) {
            (Datum::MemRef(a), Datum::MemRef(b)) if Rc::ptr_eq(a, b) => Ok(yes.clone()),
            (Datum::Tensor(a), Datum::Tensor(b)) if a.sizes() == b.sizes() => {
                let mut tensor = self.new_tensor(a.element(), a.sizes())?;
                for position in 0..tensor.len() {
                    tensor.set(position, &choose(self, position)?)?;
                }
                Ok(tensor.into())
            }
            _ if ty.is_vector() => {
                Datum::vector((0..self.charge_lanes(ty)?).map(|lane| choose(self, lane)))
            }
            _ if ty.width().is_some() => choose(self, 0),
            _ => Err(Stop::unsupported("its cases give values that cannot be merged")),
        }
    }
}

fn numbers(lanes: &[Datum]) -> Result<SmallVec<[Scalar; 3]>, Stop> {
    lanes.iter().map(|it| it.lane(0)).collect()
}
