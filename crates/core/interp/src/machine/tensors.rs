//! Tensors, as an op sees them.

use std::rc::Rc;

use xopt_ir::points;
use xopt_ir::prelude::*;

use super::Machine;
use crate::code::{Instruction, Lane};
use crate::{Datum, Stop, Tensor};

/// An op in the terminator of a parallel loop, which writes one iteration's part of a result.
pub trait Combine {
    /// The argument of the loop's body that stands for the result.
    fn destination(&self, ir: &Ir) -> Value;

    /// Writes its part.
    fn combine(&self, ir: &Ir, m: &mut Machine, result: &mut Tensor) -> Result<(), Stop>;
}

impl Machine<'_> {
    /// A tensor. If it is poison, its type must give its shape.
    pub fn tensor(&self, value: Value) -> Result<Rc<Tensor>, Stop> {
        let ty = self.program.ir().ty(value);
        match (self.get(value), ty.static_shape()) {
            (Datum::Tensor(tensor), _) => Ok(tensor.clone()),
            (Datum::Scalar(lane), Some(shape)) => {
                Tensor::splat(ty.element(), shape, lane.clone().into())
            }
            (Datum::Symbol(_), _) => Err(Stop::unsupported("a symbol in place of a tensor")),
            (Datum::Scalar(_), None) => Err(Stop::poison()),
            _ => Err(Stop::unsupported("a constant whose elements are not known")),
        }
    }

    /// A tensor that is all poison. It counts a step for each element.
    pub fn new_tensor(&mut self, element: Type, sizes: &[i64]) -> Result<Tensor, Stop> {
        let tensor = self.memory.new_tensor(element, sizes)?;
        self.charge(tensor.len() as u64).map(|()| tensor)
    }

    /// An operand of `op`, to change. It is copied unless nothing else needs it, so read it no more.
    pub fn take_tensor(&mut self, op: impl Into<Op>, value: Value) -> Result<Tensor, Stop> {
        let shared = self.tensor(value)?;
        if self.code.last_users.get(&value) == Some(&op.into()) {
            self.set(value, Datum::POISON)?;
        }
        let shared = match Rc::try_unwrap(shared) {
            Ok(own) if !own.is_splat() => return Ok(own),
            Ok(own) => Rc::new(own),
            Err(shared) => shared,
        };
        let lease = self.memory.lease(Tensor::bytes(shared.element(), shared.sizes())?)?;
        self.charge(shared.len() as u64)?;
        shared.copy(lease)
    }

    /// Gives a result a tensor. It is undefined if that does not suit the result's type.
    pub fn set_tensor(&mut self, result: Value, tensor: impl Into<Rc<Tensor>>) -> Result<(), Stop> {
        let tensor = tensor.into();
        let ty = self.program.ir().ty(result);
        if !tensor.suits(ty) {
            let sizes = tensor.sizes();
            return Err(Stop::undefined(format_args!(
                "a tensor of the sizes {sizes:?} is no '{ty}'"
            )));
        }
        self.set(result, Datum::Tensor(tensor))
    }

    /// Gives a result a tensor of these sizes, with what `element` gives for each point.
    pub fn build_tensor(
        &mut self,
        result: Value,
        sizes: &[i64],
        mut element: impl FnMut(&mut Self, &[i64]) -> Result<Datum, Stop>,
    ) -> Result<(), Stop> {
        let mut tensor = self.new_tensor(self.program.ir().ty(result).element().repr(), sizes)?;
        for (position, point) in points(sizes).enumerate() {
            tensor.set(position, &element(self, &point)?)?;
        }
        self.set_tensor(result, tensor)
    }

    /// Drops the tensors that an op was the last to need, so that their next owner may change them.
    #[inline]
    pub(super) fn release(&mut self, instruction: &Instruction) {
        for &slot in &instruction.last_needs {
            self.frame[slot] = Datum::POISON;
        }
    }

    /// An op that computes lane by lane, on `operands` of which one has this shape.
    pub(super) fn evaluate_tensors(
        &mut self,
        instruction: &Instruction,
        how: Lane,
        operands: &[Datum],
        first: &Tensor,
    ) -> Result<(), Stop> {
        let ir = self.program.ir();
        let op = instruction.op;
        let sizes = first.sizes();
        for other in operands.iter().filter_map(Datum::as_tensor).map(|it| it.sizes()) {
            if other != sizes {
                return Err(Stop::undefined(format_args!(
                    "its operands have the sizes {sizes:?} and {other:?}"
                )));
            }
        }
        let element = |result| ir.ty(result).element().repr();
        if !first.is_empty() && operands.iter().all(|it| it.stored_lanes().is_none()) {
            for (result, lane) in ir.results(op).zip(self.evaluate_lane(op, how, operands, 0)?) {
                self.set_tensor(result, Tensor::splat(element(result), sizes, lane)?)?;
            }
            return Ok(());
        }
        let results = ir.results(op).map(|result| self.new_tensor(element(result), sizes));
        let mut results = results.collect::<Result<SmallVec<[Tensor; 1]>, Stop>>()?;
        for position in 0..first.len() {
            for (result, lane) in
                results.iter_mut().zip(self.evaluate_lane(op, how, operands, position)?)
            {
                result.set(position, &lane)?;
            }
        }
        ir.results(op).zip(results).try_for_each(|(result, tensor)| self.set_tensor(result, tensor))
    }
}
