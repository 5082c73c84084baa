//! Runs the ops that only compute: those with an operator or an `eval`.

use std::mem::swap;

use xopt_ir::prelude::*;

use super::Machine;
use crate::code::{Instruction, Lane};
use crate::{Datum, Stop};

impl Machine<'_> {
    #[inline(always)]
    pub(super) fn evaluate(&mut self, instruction: &Instruction, how: Lane) -> Result<(), Stop> {
        let Instruction { op, operands, results, .. } = instruction;
        let ir = self.program.ir();
        let mut outcome = match **operands {
            [x] if let Datum::Scalar(x) = &self.frame[x] => {
                how.evaluate(ir, *op, std::slice::from_ref(x))
            }
            [a, b]
                if let (Datum::Scalar(a), Datum::Scalar(b)) = (&self.frame[a], &self.frame[b]) =>
            {
                how.evaluate(ir, *op, &[a.clone(), b.clone()])
            }
            _ => return self.evaluate_lanes(instruction, how),
        };
        // The results are large, so they are taken from where they lie.
        let scalars = outcome.as_mut().map_err(|undefined| *undefined)?;
        for (&slot, scalar) in results.iter().zip(scalars.as_mut_slice()) {
            match &mut self.frame[slot] {
                Datum::Scalar(old) => swap(old, scalar),
                other => *other = scalar.clone().into(),
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn evaluate_lanes(&mut self, instruction: &Instruction, how: Lane) -> Result<(), Stop> {
        let Instruction { op, operands, results, .. } = instruction;
        let operands = self.read(operands);
        if let Some(first) = operands.iter().find_map(Datum::as_tensor) {
            return self.evaluate_tensors(instruction, how, &operands, first);
        }
        let Some(count) = operands.iter().find_map(Datum::stored_lanes) else {
            self.write(results, self.evaluate_lane(*op, how, &operands, 0)?);
            return Ok(());
        };
        self.charge(count as u64)?;
        let mut columns = vec![Vec::with_capacity(count); results.len()];
        for index in 0..count {
            for (column, lane) in
                columns.iter_mut().zip(self.evaluate_lane(*op, how, &operands, index)?)
            {
                column.push(lane);
            }
        }
        for (&slot, column) in results.iter().zip(columns) {
            self.frame[slot] = Datum::vector(column.into_iter().map(Ok))?;
        }
        Ok(())
    }

    /// An approximate op.
    #[inline(never)]
    pub(super) fn estimate(&mut self, instruction: &Instruction, how: Lane) -> Result<(), Stop> {
        let ir = self.program.ir();
        let ty = ir.ty(ir.result(instruction.op, 0)).lane();
        if ty.width() > Some(64) {
            return Err(Stop::unsupported(format_args!("no math library here has '{ty}'")));
        }
        self.evaluate(instruction, how)?;
        self.note_estimate(instruction)
    }

    /// One condition may choose between values of any type.
    pub(super) fn select(&mut self, instruction: &Instruction, how: Lane) -> Result<(), Stop> {
        let ir = self.program.ir();
        let is_number = || {
            let ty = ir.ty(ir.result(instruction.op, 0)).repr();
            ty.is_vector() || ty.width().is_some()
        };
        let condition = &self.frame[instruction.operands[0]];
        let bit = match condition {
            Datum::Scalar(_) => condition.int(0)?,
            Datum::Symbol(_) if !is_number() => self.decide(condition)?,
            _ => return self.evaluate_lanes(instruction, how),
        };
        let chosen = if bit.is_zero() { 2 } else { 1 };
        self.frame[instruction.results[0]] = self.frame[instruction.operands[chosen]].clone();
        Ok(())
    }

    /// `MinNum` and `MaxNum` may give either of two zeros.
    pub(super) fn pick_number(&mut self, instruction: &Instruction, how: Lane) -> Result<(), Stop> {
        let operands = self.read(&instruction.operands);
        for lane in 0..operands.iter().filter_map(Datum::stored_lanes).min().unwrap_or(1) {
            if let (Datum::Scalar(Scalar::Float(a)), Datum::Scalar(Scalar::Float(b))) =
                (operands[0].element(lane)?, operands[1].element(lane)?)
                && a.is_zero()
                && b == a.negated()
            {
                self.unspecified("either of two zeros is right");
            }
        }
        self.evaluate(instruction, how)
    }
}
