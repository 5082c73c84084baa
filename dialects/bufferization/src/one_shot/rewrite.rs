//! Carries out a [`Plan`]: replaces each tensor by its buffer, from the first op to the last.

use rustc_hash::FxHashMap;
use xopt_ir::prelude::*;
use xopt_ir::{Branch, Function};
use xopt_memref::{CopyOp, Slice};
use xopt_scf::Forall;
use xopt_tensor::Subset;

use super::analysis::{Move, Plan};
use super::order::{blocks_in_order, own_regions};
use super::roles::{Role, forwarded, region_inputs};
use super::signature::Layout;
use crate::buffers::{Buffers, any_layout, cast_to, common_type, has_layout_of};
use crate::{ToBuffer, ToTensor};

pub(super) struct Rewriter<'a> {
    plan: &'a Plan,
    buffers: &'a mut Buffers,
    /// For the tensors of ops that are kept.
    unknown_layout: Layout,
    /// For each op that is kept, its tensor operands as they were.
    originals: FxHashMap<Op, Vec<(usize, Value, Type)>>,
    /// The buffer of each tensor that stays, and the tensor in each block for one that has gone.
    buffer_of: FxHashMap<Value, Value>,
    tensor_in: FxHashMap<(Block, Value), Value>,
    moved: FxHashMap<(Op, usize), Value>,
}

fn failure(ir: &Ir, op: Op, why: String) -> Diagnostic {
    ir.error(op, format_args!("cannot be bufferized: it {why}"))
}

impl<'a> Rewriter<'a> {
    pub(super) fn new(
        ir: &Ir,
        plan: &'a Plan,
        buffers: &'a mut Buffers,
        unknown_layout: Layout,
    ) -> Rewriter<'a> {
        let tensors = |op: Op| {
            let all = ir.operands(op).enumerate().map(|(index, it)| (index, it, ir.ty(it)));
            (op, all.filter(|it| it.2.is_tensor()).collect())
        };
        let originals = plan
            .roles
            .iter()
            .filter(|it| matches!(it.1, Role::Kept))
            .map(|it| tensors(*it.0))
            .collect();
        let (buffer_of, tensor_in, moved) = Default::default();
        Rewriter { plan, buffers, unknown_layout, originals, buffer_of, tensor_in, moved }
    }

    pub(super) fn convert_region(&mut self, ir: &mut Ir, region: Region) -> Result {
        let blocks = blocks_in_order(ir, region);
        for &block in blocks.iter().skip(1) {
            if ir
                .predecessors(block)
                .all(|it| ir.last_op(it).is_some_and(|it| ir.name(it).implements::<dyn Branch>()))
            {
                for arg in Values::from_iter(
                    ir.args(block).iter().copied().filter(|&it| ir.ty(it).is_tensor()),
                ) {
                    ir.set_type(arg, any_layout(ir.ty(arg), self.buffers.space_for(ir.ty(arg))));
                }
            }
        }
        for block in blocks {
            Vec::from_iter(ir.ops(block)).into_iter().try_for_each(|op| self.convert(ir, op))?;
        }
        Ok(())
    }

    fn convert_regions(&mut self, ir: &mut Ir, op: Op) -> Result {
        own_regions(ir, op).into_iter().try_for_each(|region| self.convert_region(ir, region))?;
        ir.focus(op);
        Ok(())
    }

    fn convert(&mut self, ir: &mut Ir, op: Op) -> Result {
        let plan = self.plan;
        let Some(role) = plan.roles.get(&op) else {
            return if ir.regions(op).is_empty() { Ok(()) } else { self.convert_regions(ir, op) };
        };
        // The ops in the terminator of an `scf.forall` get what they need before that.
        let is_combining = matches!(role, Role::Exit) && !ir.has_trait(op, Trait::Terminator);
        let anchor = ir.parent_op(op).filter(|_| is_combining).unwrap_or(op);
        ir.focus(anchor);
        if let Role::Kept = role {
            self.keep(ir, op);
            return self.convert_regions(ir, op);
        }
        let unmoved = self.prepare_operands(ir, op).map_err(|why| failure(ir, op, why))?;
        let done = match role {
            Role::Loop => return self.convert_loop(ir, op),
            Role::Forall => {
                return self.convert_forall(ir, Forall::from_op_unchecked(op), &unmoved);
            }
            Role::Choice => return self.convert_choice(ir, op),
            Role::Modelled(_) if plan.settled.contains(&op) => {
                let whole = ir
                    .interface::<dyn Subset>(op)
                    .and_then(|it| it.part(ir))
                    .map_or(0, |part| part.whole);
                replace(ir, op, &[ir.operand(op, whole)]);
                Ok(())
            }
            Role::Modelled(model) => {
                self.convert_regions(ir, op)?;
                model.bufferize(ir, self.buffers).map(|results| replace(ir, op, &results))
            }
            Role::Call { callee, first, summary } => {
                let written = Vec::from_iter(summary.arguments.iter().map(|it| it.writes));
                let same = Vec::from_iter(summary.results.iter().map(|it| it.argument));
                self.convert_call(ir, op, *callee, *first, &written, &same)
            }
            Role::Branch => self.convert_branch(ir, op),
            Role::Exit | Role::Kept => Ok(()),
        };
        done.map_err(|why| failure(ir, op, why))
    }

    /// Gives an op tensors again.
    fn keep(&mut self, ir: &mut Ir, op: Op) {
        let block = ir.point_block(ir.cursor());
        for (index, original, ty) in self.originals.remove(&op).unwrap_or_default() {
            let buffer = ir.operand(op, index);
            if ir.ty(buffer).is_memref() {
                let tensor = *self
                    .tensor_in
                    .entry((block, original))
                    .or_insert_with(|| ToTensor::build(ir, buffer, ty).result(ir));
                ir.set_operand(op, index, tensor);
            }
        }
    }

    /// Gives an op a buffer for each tensor, and returns its operands before any was moved.
    fn prepare_operands(&mut self, ir: &mut Ir, op: Op) -> Result<Values, String> {
        let mut unmoved = Values::from_iter(ir.operands(op));
        let results = ir.result_types(op).into_iter().filter(|ty| ty.is_tensor());
        for ty in results.chain(ir.operand_types(op).into_iter().filter(|ty| ty.is_tensor())) {
            let element = ty.element();
            if element.width().is_none()
                && !element.is_vector()
                && !matches!(element.kind(), TypeKind::Complex(_) | TypeKind::Dialect { .. })
            {
                return Err(format!("has elements of type '{element}', which no memref holds"));
            }
        }
        for (index, operand) in unmoved.iter_mut().enumerate() {
            if ir.ty(*operand).is_tensor() {
                *operand = self.buffer_for(ir, *operand);
            }
            let buffer = match self.plan.moves.get(&(op, index)) {
                Some(&Move::Reuse(earlier, operand)) => self.moved[&(earlier, operand)],
                Some(&how) => self.buffers.duplicate(ir, *operand, how == Move::Copy)?,
                None => *operand,
            };
            if buffer != *operand {
                self.moved.insert((op, index), buffer);
            }
            if buffer != ir.operand(op, index) {
                ir.set_operand(op, index, buffer);
            }
        }
        Ok(unmoved)
    }

    /// The buffer of a tensor that stays one.
    fn buffer_for(&mut self, ir: &mut Ir, tensor: Value) -> Value {
        let ty = self.unknown_layout.type_for(ir.ty(tensor), self.buffers);
        let point = match ir.definition(tensor) {
            Definition::Result(op, _) => Point::after(op),
            Definition::Argument(block, _) => Point::Start(block),
        };
        *self
            .buffer_of
            .entry(tensor)
            .or_insert_with(|| ir.at(point, |ir| ToBuffer::build(ir, tensor, ty).buffer(ir)))
    }

    /// Makes an operand of `op` one of type `ty`.
    fn convert_operand(
        &mut self,
        ir: &mut Ir,
        op: Op,
        index: usize,
        ty: Type,
    ) -> Result<(), String> {
        let operand = ir.operand(op, index);
        if ir.ty(operand).is_memref() && ty.is_memref() {
            ir.focus(op);
            let converted = self.buffers.convert(ir, operand, ty)?;
            ir.set_operand(op, index, converted);
        }
        Ok(())
    }

    fn convert_branch(&mut self, ir: &mut Ir, op: Op) -> Result<(), String> {
        let branch = ir.interface::<dyn Branch>(op).ok_or("is no branch")?;
        for (number, block) in Vec::from_iter(ir.successors(op)).into_iter().enumerate() {
            for (index, ty) in branch
                .forwarded(ir, number)
                .rev()
                .zip(ir.types_of(ir.args(block)).into_iter().rev())
            {
                if ty.is_tensor() {
                    return Err("leads to a block that an unknown op leads to as well".into());
                }
                self.convert_operand(ir, op, index, ty)?;
            }
        }
        Ok(())
    }

    fn convert_call(
        &mut self,
        ir: &mut Ir,
        op: Op,
        callee: Op,
        first: usize,
        written: &[bool],
        same: &[Option<usize>],
    ) -> Result<(), String> {
        let function = ir.interface::<dyn Function>(callee).ok_or("calls no function")?;
        let (inputs, outputs) = function.function_type(ir).signature().unwrap_or_default();
        let given = ir.operand_slice(op, first..first + inputs.len());
        let is_copied = Vec::from_iter(
            given
                .iter()
                .zip(inputs)
                .map(|(&it, &ty)| ty.is_memref() && !has_layout_of(ir.ty(it), ty)),
        );
        for (index, &ty) in inputs.iter().enumerate() {
            self.convert_operand(ir, op, first + index, ty)?;
        }
        let tensors = ir.result_types(op);
        let call = ir.rebuild(op, outputs);
        // The analysis counts on what is written, or given back, being in the buffer that was passed.
        for index in (0..inputs.len()).filter(|&it| is_copied[it] && written[it]) {
            CopyOp::build(ir, ir.operand(call, first + index), given[index]);
        }
        let mut results = Values::from_iter(ir.results(call));
        for (index, result) in results.iter_mut().enumerate() {
            if let Some(argument) = same.get(index).copied().flatten().filter(|&it| is_copied[it]) {
                let passed = ir.ty(given[argument]);
                let layout = passed.layout().filter(|_| tensors[index].rank().is_some());
                *result = cast_to(
                    ir,
                    given[argument],
                    crate::buffers::memref_type(tensors[index], layout, passed.memory_space()),
                );
            }
        }
        replace(ir, op, &results);
        Ok(())
    }

    fn convert_choice(&mut self, ir: &mut Ir, op: Op) -> Result {
        let entering = ir.types_of(&ir.operand_slice(op, forwarded(ir, op, op)));
        for region in ir.regions(op).to_vec() {
            region_inputs(ir, region)
                .into_iter()
                .zip(&entering)
                .for_each(|(input, &ty)| ir.set_type(input, ty));
        }
        self.convert_regions(ir, op)?;
        let exits =
            Vec::from_iter(ir.region_exits(op).map(|exit| (exit, forwarded(ir, op, exit).start)));
        for (position, result) in ir.results(op).enumerate() {
            if !ir.ty(result).is_tensor() {
                continue;
            }
            let given = Values::from_iter(
                exits.iter().map(|&(exit, first)| ir.operand(exit, first + position)),
            );
            let ty = common_type(ir, &given).map_err(|why| failure(ir, op, why))?;
            for &(exit, first) in &exits {
                self.convert_operand(ir, exit, first + position, ty)
                    .map_err(|why| failure(ir, exit, why))?;
            }
            ir.set_type(result, ty);
        }
        Ok(())
    }

    fn convert_loop(&mut self, ir: &mut Ir, op: Op) -> Result {
        let entering = forwarded(ir, op, op);
        let inits = ir.types_of(&ir.operand_slice(op, entering.clone()));
        let inputs = Vec::from_iter(ir.regions(op).iter().map(|&region| region_inputs(ir, region)));
        let results = Values::from_iter(ir.results(op));
        for (position, value) in
            inputs.iter().chain([&results]).flat_map(|list| list.iter().copied().enumerate())
        {
            let tensor = ir.ty(value);
            if !tensor.is_tensor() {
                continue;
            }
            let init = inits
                .get(position)
                .copied()
                .filter(|it| it.is_memref() && it.element() == tensor.element());
            // A new buffer can take the place of the first only if that is packed.
            let ty = match init {
                Some(init)
                    if self.plan.stays.contains(&(op, position))
                        && init.rank() == tensor.rank() =>
                {
                    crate::buffers::memref_type(tensor, init.layout(), init.memory_space())
                }
                Some(init) if init.shape() == tensor.shape() && init.layout().is_none() => init,
                _ => any_layout(tensor, self.buffers.space_for(init.unwrap_or(tensor))),
            };
            ir.set_type(value, ty);
        }
        self.convert_regions(ir, op)?;
        let flow = ir.interface::<dyn xopt_ir::RegionFlow>(op);
        for from in Vec::from_iter(ir.region_exits(op).chain([op])) {
            let Some(edge) = flow.as_ref().and_then(|it| it.edges(ir, from, &|_| None).pop())
            else {
                continue;
            };
            for (position, (index, input)) in
                edge.operands.clone().zip(edge.inputs(ir, op)).enumerate()
            {
                if self.plan.stays.contains(&(op, position)) {
                    ir.focus(from);
                    let same = cast_to(ir, ir.operand(from, index), ir.ty(input));
                    ir.set_operand(from, index, same);
                }
                self.convert_operand(ir, from, index, ir.ty(input))
                    .map_err(|why| failure(ir, from, why))?;
            }
        }
        Ok(())
    }

    fn convert_forall(&mut self, ir: &mut Ir, op: Forall, unmoved: &[Value]) -> Result {
        let shared = Values::from_slice(op.shared_args(ir));
        let outputs = op.outputs(ir);
        let first = unmoved.len() - shared.len();
        let target = |insertion| {
            shared
                .iter()
                .position(|&arg| arg == ir.operand(insertion, 1))
                .map(|it| (insertion, outputs[it]))
        };
        let insertions = Vec::from_iter(op.combining_ops(ir).into_iter().filter_map(target));
        for (index, &arg) in shared.iter().enumerate() {
            let stays = self.plan.stays.contains(&(op.into(), first + index));
            ir.replace_all_uses(arg, if stays { outputs[index] } else { unmoved[first + index] });
        }
        self.convert_regions(ir, op.into())?;
        for (insertion, output) in insertions {
            if !self.plan.settled.contains(&insertion) {
                ir.focus(ir.parent_op(insertion).unwrap_or(insertion));
                let source = ir.operand(insertion, 0);
                let view = Buffers::subview(ir, output, &Slice::of(ir, insertion), ir.ty(source));
                CopyOp::build(ir, source, view.map_err(|why| failure(ir, insertion, why))?);
            }
            ir.erase_op(insertion);
        }
        let rank = op.static_steps(ir).len();
        ir.erase_args(op.body(ir), |index| index >= rank);
        op.set_outputs(ir, &[]);
        ir.rebuild(op, &[]);
        replace(ir, op.into(), &outputs);
        Ok(())
    }
}

/// As [`Ir::replace_op`], where types change.
fn replace(ir: &mut Ir, op: Op, results: &[Value]) {
    ir.results(op).zip(results).for_each(|(old, &new)| ir.replace_all_uses(old, new));
    ir.erase_op(op);
}
