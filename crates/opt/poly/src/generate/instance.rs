//! Copies a statement under its new loops, for one iteration or for several in the lanes of vectors.
//!
//! An op whose operands are the same in all lanes is copied once. Any other is widened if it can be,
//! and else scalarized: copied for each lane.

use rustc_hash::{FxHashMap, FxHashSet};
use xopt_arith::{Builder, Constant};
use xopt_ir::prelude::*;
use xopt_loops::{Attempt, used_values};
use xopt_presburger::Linear;
use xopt_vector::Broadcast;

use super::Scope;
use super::access::WidenedAccess;
use super::memory::{AccessedElements, Memory};
use crate::lanes::{extract, from_elements, shuffle};
use crate::statement::{Access, Statement, Stride, is_vectorizable, only_computes};
use crate::target::CACHE_LINE_BYTES;

/// Steps from lane to lane are clamped to this. Building such a subscript declines.
const MAX_STEP: i64 = 1 << 20;

/// A value of the statement, in all lanes.
#[derive(Clone)]
enum Lanes {
    Uniform(Value),
    Vector(Value),
    Scalarized(Values),
}

pub(super) struct Instance<'a> {
    scope: &'a Scope<'a>,
    statement: &'a Statement,
    /// Variables that are not in scope, each with its value in the first lane.
    fixed: Vec<(usize, Linear)>,
    /// The variable that goes up by one from lane to lane, if there are several.
    moving: usize,
    lanes: usize,
    /// The lanes that are on, if not all.
    mask: Option<Value>,
    values: FxHashMap<Value, Lanes>,
}

impl<'a> Instance<'a> {
    pub(super) fn new(scope: &'a Scope, statement: usize) -> Instance<'a> {
        let statement = &scope.statements[statement];
        let values = FxHashMap::default();
        Instance { scope, statement, fixed: Vec::new(), moving: 0, lanes: 1, mask: None, values }
    }

    pub(super) fn at(mut self, var: usize, value: Linear) -> Self {
        self.fixed.push((var, value));
        self
    }

    pub(super) fn across(self, var: usize, lanes: usize) -> Self {
        Instance { moving: var, lanes, ..self }
    }

    /// With a mask, the statement must be one that [`Statement::can_mask`] accepts, and the first lane must be on.
    pub(super) fn masked(self, mask: Option<Value>) -> Self {
        Instance { mask, ..self }
    }

    /// By how many lanes a load is shifted from a column of its window.
    pub(super) fn shift(&self, load: Op) -> i64 {
        self.scope.windows.iter().find_map(|it| it.tap(load)).map_or(0, |it| it.shift)
    }

    fn first_lane(&self, expr: &Linear) -> Linear {
        let mut expr = expr.clone();
        self.fixed.iter().for_each(|(var, value)| expr.substitute(*var, value));
        expr
    }

    fn step(&self, expr: &Linear) -> i64 {
        let step = expr.coefficient(self.moving).to_i64().unwrap_or(MAX_STEP);
        if self.lanes > 1 { step.clamp(-MAX_STEP, MAX_STEP) } else { 0 }
    }

    pub(super) fn elements(&self, access: &Access) -> AccessedElements {
        let subscripts = access.subscripts.iter().map(|it| self.first_lane(it)).collect();
        let steps = access.subscripts.iter().map(|it| self.step(it)).collect();
        let lanes = if access.has(self.moving) { self.lanes } else { 1 };
        let is_in_bounds = !self.scope.model.untested.contains(&access.buffer);
        AccessedElements { buffer: access.buffer, subscripts, steps, lanes, is_in_bounds }
    }

    pub(super) fn widen(&self, ir: &Ir, access: &Access) -> WidenedAccess {
        let stride =
            if self.lanes > 1 { access.stride(ir, self.moving) } else { Stride::Invariant };
        WidenedAccess { elements: self.elements(access), stride, mask: self.mask }
    }

    fn vector_type(&self, lane: Type) -> Type {
        Type::vector(&[self.lanes as i64], lane)
    }

    /// The old induction variables are worked out from the new ones when they are first needed.
    fn get(&mut self, ir: &mut Ir, value: Value) -> Attempt<Lanes> {
        if !self.values.contains_key(&value)
            && let Some((_, expr)) = self.statement.ivs.iter().find(|it| it.0 == value)
        {
            let first = self.scope.values.linear(ir, &self.first_lane(expr))?;
            let step = self.step(expr);
            self.values.insert(value, Lanes::Uniform(first));
            if step != 0 {
                let first = self.vector(ir, value)?;
                let offsets = (0..self.lanes as i64).map(|lane| Int::new(64, lane * step).into());
                let offsets =
                    Constant::build(ir, Dense::new(ir.ty(first), offsets).into()).result(ir);
                self.values.insert(value, Lanes::Vector(Builder::new(ir).add(first, offsets)));
            }
        }
        Ok(self.values.get(&value).cloned().unwrap_or(Lanes::Uniform(value)))
    }

    pub(super) fn vector(&mut self, ir: &mut Ir, value: Value) -> Attempt<Value> {
        Ok(match self.get(ir, value)? {
            Lanes::Uniform(same) => {
                Broadcast::build(ir, same, self.vector_type(ir.ty(same))).result(ir)
            }
            Lanes::Vector(all) => all,
            Lanes::Scalarized(lanes) => from_elements(ir, &lanes),
        })
    }

    fn lane(&mut self, ir: &mut Ir, value: Value, lane: usize) -> Attempt<Value> {
        Ok(match self.get(ir, value)? {
            Lanes::Uniform(same) => same,
            Lanes::Vector(all) => extract(ir, all, lane),
            Lanes::Scalarized(lanes) => lanes[lane],
        })
    }

    /// The access that an op is, or the load of its packed result.
    fn access(&self, op: Op) -> Option<&'a Access> {
        self.scope.packed.get(&op).or_else(|| self.statement.access(op))
    }

    pub(super) fn run(&mut self, ir: &mut Ir, memory: &mut Memory) -> Attempt {
        let has_effects =
            |&op: &Op| self.access(op).map_or(!only_computes(ir, op), |it| it.is_write);
        let roots = Vec::from_iter(self.statement.ops.iter().copied().filter(has_effects));
        self.run_slice(ir, &roots, memory)
    }

    /// Runs some ops, and those that they need.
    pub(super) fn run_slice(&mut self, ir: &mut Ir, roots: &[Op], memory: &mut Memory) -> Attempt {
        let mut needed = FxHashSet::from_iter(roots.iter().copied());
        for &op in self.statement.ops.iter().rev() {
            // Subscripts come from the model, so an access needs only what it stores.
            let count = self.access(op).map_or(usize::MAX, |it| usize::from(it.is_write));
            if needed.contains(&op) {
                needed.extend(used_values(ir, op).take(count).filter_map(|it| ir.defining_op(it)));
            }
        }
        let loc = ir.cursor_loc();
        for &op in self.statement.ops.iter().filter(|op| needed.contains(op)) {
            ir.set_cursor_loc(ir.loc(op));
            match self.access(op) {
                Some(access) if access.is_write => self.store(ir, access, memory)?,
                Some(access) => self.load(ir, access, memory)?,
                None => self.compute(ir, op, memory)?,
            }
        }
        ir.set_cursor_loc(loc);
        Ok(())
    }

    fn compute(&mut self, ir: &mut Ir, op: Op, memory: &mut Memory) -> Attempt {
        let inputs = Values::from_iter(used_values(ir, op));
        let results = Values::from_iter(ir.results(op));
        let mut is_uniform = self.lanes == 1 || ir.has_no_effects(op);
        for &input in &inputs {
            is_uniform &= matches!(self.get(ir, input)?, Lanes::Uniform(_));
        }
        if !ir.has_no_effects(op) {
            memory.known.clear();
        }
        if !is_uniform && is_vectorizable(ir, op) {
            let vectors = inputs.iter().map(|&it| Ok((it, self.vector(ir, it)?)));
            let mut mapping: Mapping = vectors.collect::<Attempt<_>>()?;
            ir.clone_op(op, &mut mapping);
            for result in results {
                ir.set_type(mapping.value(result), self.vector_type(ir.ty(result)));
                self.values.insert(result, Lanes::Vector(mapping.value(result)));
            }
            return Ok(());
        }
        let mut copies = Vec::new();
        for lane in 0..if is_uniform { 1 } else { self.lanes } {
            let scalars = inputs.iter().map(|&it| Ok((it, self.lane(ir, it, lane)?)));
            let mut mapping: Mapping = scalars.collect::<Attempt<_>>()?;
            copies.push(ir.clone_op(op, &mut mapping));
        }
        for (index, result) in results.into_iter().enumerate() {
            let each: Values = copies.iter().map(|&copy| ir.result(copy, index)).collect();
            let lanes = if is_uniform { Lanes::Uniform(each[0]) } else { Lanes::Scalarized(each) };
            self.values.insert(result, lanes);
        }
        Ok(())
    }

    fn load(&mut self, ir: &mut Ir, access: &Access, memory: &mut Memory) -> Attempt {
        let widened = self.widen(ir, access);
        let is_known = memory.get(&widened.elements).is_some();
        let mut read = |ir: &mut Ir, access: WidenedAccess| match memory.get(&access.elements) {
            Some(known) => Ok(known),
            None => access
                .load(ir, &self.scope.values)
                .inspect(|&it| _ = memory.known.insert(access.elements, it)),
        };
        let lanes = widened.elements.lanes;
        let shift = self.shift(access.op);
        let value = if shift != 0 {
            let column =
                read(ir, WidenedAccess { elements: widened.elements.shifted(-shift), ..widened })?;
            let edge = widened.elements.lane(if shift < 0 { 0 } else { lanes - 1 });
            let edge =
                read(ir, WidenedAccess { elements: edge, stride: Stride::Invariant, mask: None })?;
            let edge = Broadcast::build(ir, edge, ir.ty(column)).result(ir);
            if shift < 0 {
                shuffle(ir, edge, column, |it| it + lanes - 1)
            } else {
                shuffle(ir, column, edge, |it| it + 1)
            }
        } else if !is_known
            && self.mask.is_none()
            && widened.stride == Stride::Unit
            && let Some([left, right]) = self.neighbours(ir, access)
        {
            let [low, high] =
                [read(ir, self.widen(ir, left.0))?, read(ir, self.widen(ir, right.0))?];
            shuffle(ir, low, high, |it| {
                if it + left.1 < lanes { it + left.1 } else { lanes + it - right.1 }
            })
        } else {
            read(ir, widened)?
        };
        let lanes = if lanes == 1 { Lanes::Uniform(value) } else { Lanes::Vector(value) };
        self.values.insert(ir.result(access.op, 0), lanes);
        Ok(())
    }

    /// The loads furthest to the left and to the right of this one, and how far each is, if they cover
    /// it. Only for vectors as long as a cache line, of which nearly every load straddles two.
    fn neighbours(&self, ir: &Ir, access: &Access) -> Option<[(&'a Access, usize); 2]> {
        if self.lanes * ir.ty(access.buffer).element().number_bytes()? < CACHE_LINE_BYTES {
            return None;
        }
        let (last, outer) = access.subscripts.split_last()?;
        let is_beside =
            |it: &&Access| it.buffer == access.buffer && it.subscripts.starts_with(outer);
        let offset = |it: &'a Access| Some((it, (it.subscripts.last()? - last).to_i64()?));
        let row = || self.statement.loads().filter(is_beside).filter_map(offset);
        let (left, min) = row().min_by_key(|it| it.1)?;
        let (right, max) = row().max_by_key(|it| it.1)?;
        let covers = min < 0 && max > 0 && max.abs_diff(min) <= self.lanes as u64;
        covers.then(|| [(left, -min as usize), (right, max as usize)])
    }

    fn store(&mut self, ir: &mut Ir, access: &Access, memory: &mut Memory) -> Attempt {
        let widened = self.widen(ir, access);
        let stored = ir.operand(access.op, 0);
        let value = match widened.stride {
            Stride::Invariant => self.lane(ir, stored, self.lanes - 1)?,
            _ => self.vector(ir, stored)?,
        };
        if let Some(register) = memory.promoted.get_mut(&widened.elements) {
            *register = value;
            return Ok(());
        }
        widened.store(ir, &self.scope.values, value)?;
        let may_alias = |buffer| self.scope.model.may_alias(ir, buffer, access.buffer);
        let misses =
            |it: &AccessedElements| it.buffer == access.buffer && it.misses(ir, &widened.elements);
        memory.known.retain(|it, _| misses(it) || !may_alias(it.buffer));
        memory.known.insert(widened.elements, value);
        Ok(())
    }
}
