//! The results of approximate ops, which another math library may round the other way.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use xopt_ir::prelude::*;

use super::Machine;
use crate::code::Instruction;
use crate::{Datum, Stop};

/// A kind of op, and one lane of each operand.
type Question = (OpName, SmallVec<[Scalar; 2]>);

/// Notes what approximate ops are asked, and moves the answers of some by a unit in the last place.
#[derive(Debug, Default)]
pub struct Estimates {
    /// Each kind of op and lane of operands that came up, and the last op that had it.
    pub asked: IndexMap<Question, Op, FxBuildHasher>,
    /// The units to add to the results of some ops.
    pub nudges: FxHashMap<Op, i8>,
}

fn nudged(lane: &Scalar, by: i8) -> Scalar {
    match *lane {
        Scalar::Float(float) if float.is_finite() && !float.is_zero() => {
            Float::from_bits(float.format(), float.to_bits().wrapping_add_signed(by.into())).into()
        }
        _ => lane.clone(),
    }
}

impl Machine<'_> {
    /// Follows the evaluation of an approximate op.
    pub(super) fn note_estimate(&mut self, instruction: &Instruction) -> Result<(), Stop> {
        let Some(estimates) = &mut self.record.estimates else { return Ok(()) };
        let name = self.program.ir().name(instruction.op);
        let results = &instruction.results;
        let count = self.frame[results[0]].stored_lanes().unwrap_or(1);
        for lane in 0..count {
            let operands = instruction.operands.iter().map(|&slot| self.frame[slot].lane(lane));
            estimates.asked.insert((name, operands.collect::<Result<_, _>>()?), instruction.op);
        }
        let Some(&by) = estimates.nudges.get(&instruction.op) else { return Ok(()) };
        for &slot in results {
            match &mut self.frame[slot] {
                Datum::Scalar(lane) => *lane = nudged(lane, by),
                Datum::Lanes(lanes) => *lanes = lanes.iter().map(|it| nudged(it, by)).collect(),
                Datum::Tensor(old) => {
                    let mut new = self.memory.new_tensor(old.element(), old.sizes())?;
                    for position in 0..old.len() {
                        new.set(position, &nudged(&old.get(position).lane(0)?, by).into())?;
                    }
                    *old = new.into();
                }
                _ => {}
            }
        }
        Ok(())
    }
}
