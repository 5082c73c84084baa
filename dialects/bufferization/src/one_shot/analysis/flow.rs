//! Tensors that flow through choices and loops.
//!
//! A loop claims the buffers of its inits, as if it wrote them all. Inside, each carried tensor is then
//! a buffer that nothing else refers to, and each iteration must hand on such buffers in turn.

use rustc_hash::FxHashMap;
use xopt_ir::Loop;
use xopt_ir::prelude::*;
use xopt_scf::Forall;
use xopt_shapes::Slice;
use xopt_tensor::{ExtractSlice, ParallelInsertSlice};

use super::{Analysis, Conflict, Move};
use crate::one_shot::places::{Place, Read};
use crate::one_shot::roles::{forwarded, region_inputs};

impl Analysis<'_> {
    /// The place of each tensor that `from` hands on, by position.
    fn handed_on(&self, owner: Op, from: Op) -> Vec<Option<Place>> {
        forwarded(self.ir, owner, from)
            .map(|index| self.homes.get(&self.ir.operand(from, index)).copied())
            .collect()
    }

    pub(super) fn visit_choice(&mut self, op: Op, _: &FxHashMap<usize, Place>) -> Result {
        let ir = self.ir;
        let entering = self.handed_on(op, op);
        for &region in ir.regions(op) {
            for (input, place) in region_inputs(ir, region).into_iter().zip(&entering) {
                if let Some(place) = *place {
                    self.define(input, place);
                }
            }
        }
        self.visit_regions(op)?;
        let exits = Vec::from_iter(ir.region_exits(op).map(|exit| self.handed_on(op, exit)));
        for (index, result) in ir.results(op).enumerate().filter(|it| ir.ty(it.1).is_tensor()) {
            let places = Vec::from_iter(exits.iter().filter_map(|places| *places.get(index)?));
            ensure!(ir, op, !places.is_empty(), "cannot be bufferized: no region gives its result");
            let place = self.places.any_of(&places);
            self.define(result, place);
        }
        Ok(())
    }

    pub(super) fn visit_loop(&mut self, op: Op, operands: &FxHashMap<usize, Place>) -> Result {
        let ir = self.ir;
        let inits =
            Vec::from_iter(forwarded(ir, op, op).map(|index| operands.get(&index).copied()));
        // An op inside that only writes an init reads nothing, so it has not kept the loop from claiming it.
        let until = self.order.span(op).end;
        for &place in inits.iter().flatten() {
            self.places.add_read(Read { place, except: None, until, user: op, scope: op });
        }
        for input in ir.regions(op).iter().flat_map(|&region| region_inputs(ir, region)) {
            if ir.ty(input).is_tensor() {
                let place = self.fresh(op);
                self.define(input, place);
            }
        }
        self.visit_regions(op)?;

        let mut stays = Vec::from_iter(inits.iter().map(Option::is_some));
        let (mut rotates, mut escapes) = (false, false);
        for exit in ir.region_exits(op) {
            let inputs =
                ir.parent_region(exit).map(|region| region_inputs(ir, region)).unwrap_or_default();
            let inputs = Vec::from_iter(inputs.iter().map(|input| self.homes.get(input).copied()));
            let handed = self.handed_on(op, exit);
            for (position, stays) in stays.iter_mut().enumerate() {
                *stays &= handed
                    .get(position)
                    .is_some_and(|it| it.is_some() && inputs.get(position) == Some(it));
            }
            rotates |= self.hand_on(op, exit, &inputs, &handed);
            escapes |= inputs.iter().flatten().any(|&it| self.places.set(it).escapes);
        }
        let moving =
            Vec::from_iter(inits.iter().zip(&stays).filter(|it| !it.1).filter_map(|it| *it.0));
        for (position, result) in ir.results(op).enumerate().filter(|it| ir.ty(it.1).is_tensor()) {
            let init = inits.get(position).copied().flatten();
            let mut places = if rotates { moving.clone() } else { Vec::from_iter(init) };
            places.push(self.fresh(op));
            let place = match init {
                Some(init) if stays[position] => init,
                _ => self.places.any_of(&places),
            };
            self.define(result, place);
            if escapes {
                self.pin(op, place);
            }
        }
        self.plan.stays.extend((0..stays.len()).filter(|&it| stays[it]).map(|it| (op, it)));
        Ok(())
    }

    /// Copies what an exit may not hand on. Returns whether a buffer may change its position.
    fn hand_on(
        &mut self,
        op: Op,
        exit: Op,
        inputs: &[Option<Place>],
        handed: &[Option<Place>],
    ) -> bool {
        let is_own = |position: usize| inputs.get(position) == handed.get(position);
        let mut taken =
            Vec::from_iter((0..handed.len()).filter(|&it| is_own(it)).filter_map(|it| handed[it]));
        let first = forwarded(self.ir, op, exit).start;
        let mut rotates = false;
        for (position, &place) in handed.iter().enumerate().filter(|it| !is_own(it.0)) {
            let Some(place) = place else { continue };
            let root = self.places.root(place);
            let is_owned = root.is_owned
                && root.born >= self.order.span(op).start
                && !self.places.set(place).escapes;
            if is_owned && !taken.iter().any(|&it| self.places.may_overlap(it, place)) {
                let mut others =
                    inputs.iter().enumerate().filter(|it| it.0 != position).filter_map(|it| *it.1);
                rotates |= others.any(|it| self.places.may_overlap(it, place));
                taken.push(place);
            } else {
                self.plan.moves.insert((exit, first + position), Move::Copy);
                self.plan.conflicts.push((exit, first + position, Conflict::NotOwned));
            }
        }
        rotates
    }

    /// An iteration may read the buffer that all write only if it keeps to the slices that it replaces.
    pub(super) fn forall_conflict(&self, op: Op, operand: usize) -> Option<Conflict> {
        let ir = self.ir;
        let forall = ir.cast::<Forall>(op)?;
        let shared = forall.shared_args(ir);
        let arg = shared[operand + shared.len() - ir.operands(op).len()];
        let is_insertion = |it: &Use| ir.is::<ParallelInsertSlice>(it.op) && it.index == 1;
        let written = Vec::from_iter(
            ir.uses(arg).filter(is_insertion).map(|it| Slice::of(ir, it.op).resolved(ir)),
        );
        let is_alone = forall.trip_count(ir).is_some_and(|count| count <= 1);
        let is_private = |slice: Slice| {
            written.contains(&slice)
                && (is_alone || slice.values().iter().any(|&it| ir.is_defined_inside(it, op)))
        };
        let is_harmless = |it: &Use| {
            is_insertion(it)
                || ir.is::<xopt_tensor::Dim>(it.op)
                || ir
                    .cast::<ExtractSlice>(it.op)
                    .is_some_and(|it| is_private(it.slice(ir).resolved(ir)))
        };
        ir.uses(arg).find(|it| !is_harmless(it)).map(|it| Conflict::ReadBy(it.op))
    }

    pub(super) fn visit_forall(&mut self, op: Op, operands: &FxHashMap<usize, Place>) -> Result {
        let ir = self.ir;
        let forall = Forall::from_op_unchecked(op);
        let shared = forall.shared_args(ir);
        let first = ir.operands(op).len() - shared.len();
        for (operand, &arg) in (first..).zip(shared) {
            let place = if self.forall_conflict(op, operand).is_none() {
                self.plan.stays.insert((op, operand));
                self.fresh(op)
            } else {
                let place = self.homes[&ir.operand(op, operand)];
                self.places.add_read(Read {
                    place,
                    except: None,
                    until: self.order.span(op).end,
                    user: op,
                    scope: op,
                });
                self.outside(false)
            };
            self.define(arg, place);
        }
        self.visit_regions(op)?;
        let targets = Vec::from_iter(
            shared.iter().map(|arg| self.homes[arg]).filter(|&it| self.places.root(it).is_writable),
        );
        for insertion in forall.combining_ops(ir) {
            let [source, dest] = [0, 1].map(|index| self.homes[&ir.operand(insertion, index)]);
            if targets.contains(&dest)
                && self.places.is_slice(source, dest, &Slice::of(ir, insertion).resolved(ir))
            {
                self.plan.settled.insert(insertion);
            } else if targets.iter().any(|&it| self.places.may_overlap(it, source)) {
                self.move_out(insertion, 0, Conflict::OwnOperand(1));
            }
        }
        for (operand, result) in (first..).zip(ir.results(op)) {
            self.define(result, operands[&operand]);
        }
        Ok(())
    }
}
