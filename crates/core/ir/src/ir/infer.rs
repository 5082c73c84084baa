//! Result types that an op's `infer` hook works out.

use super::storage::Origin;
use super::{Ir, Op, OpState};
use crate::{Result, Type, ensure};

impl Ir {
    /// As [`Ir::build`]. It fails, and builds nothing, if the op's `infer` hook finds no result types.
    #[track_caller]
    pub fn try_build(&mut self, state: &mut OpState) -> Result<Op> {
        state.loc = self.loc;
        let op = self.insert_at(self.cursor(), state.with_declared_regions());
        if state.awaits_results() {
            self.add_inferred_results(op).inspect_err(|_| _ = self.erase_op(op))?;
        }
        Ok(op)
    }

    pub(crate) fn add_inferred_results(&mut self, op: Op) -> Result {
        let Some(infer) = self.name(op).def().infer else { return Ok(()) };
        crate::verify::verify_inputs(self, op)?;
        let types = infer(op, self)?;
        let unit = self.unit_mut(op.unit);
        let first_result = unit.values.len() as u32;
        for &ty in &types {
            unit.new_value(ty, Origin::Result(op.key));
        }
        let data = &mut unit.ops[op.key];
        (data.first_result, data.result_count) = (first_result, types.len() as u32);
        Ok(())
    }

    pub(crate) fn verify_inferred_results(&self, op: Op) -> Result {
        let Some(infer) = self.name(op).def().infer else { return Ok(()) };
        let inferred = infer(op, self)?;
        let found = self.result_types(op);
        let quoted =
            |types: &[Type]| Vec::from_iter(types.iter().map(|ty| format!("'{ty}'"))).join(", ");
        ensure!(
            self,
            op,
            inferred == found,
            "inferred type(s) {} are incompatible with return type(s) of operation {}",
            quoted(&inferred),
            quoted(&found)
        );
        Ok(())
    }
}
