//! Copies a statement under its new loops, for one iteration or for several in the lanes of vectors.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use xopt_arith::AddI;
use xopt_ir::prelude::*;
use xopt_presburger::Linear;
use {xopt_memref as memref, xopt_vector as vector};

use super::Scope;
use crate::Attempt;
use crate::model::{Access, Model, Statement};
use crate::schedule::Stride;

const CACHE_LINE_BYTES: usize = 64;

/// Whether an op on numbers does the same to each lane when it is given vectors.
pub(crate) fn has_vector_form(ir: &Ir, op: Op) -> bool {
    let is_number = |value: Value| ir.ty(value).width().is_some();
    ir.has_trait(op, Trait::Elementwise)
        && ir.has_no_effects(op)
        && ir.regions(op).is_empty()
        && ir.operands(op).chain(ir.results(op)).all(is_number)
}

/// A value of the statement, in all lanes.
#[derive(Clone)]
enum Lanes {
    /// The same in each.
    Uniform(Value),
    Vector(Value),
    Apart(Values),
}

/// The elements of a buffer that an access reaches.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Cells {
    pub(super) buffer: Value,
    /// Those of the first.
    pub(super) subscripts: Vec<Linear>,
    /// What each further lane adds to them. All zero if there is one element.
    steps: Vec<i64>,
    lanes: usize,
}

impl Cells {
    /// Those that the next value of a variable leads to.
    pub(super) fn next(&self, var: usize) -> Cells {
        let subscripts =
            self.subscripts.iter().map(|form| form.clone() + form.coefficient(var).clone());
        Cells { subscripts: subscripts.collect(), ..self.clone() }
    }

    /// Whether two in one buffer are a constant distance apart, and share no element.
    pub(super) fn misses(&self, ir: &Ir, other: &Cells) -> bool {
        if ir.ty(self.buffer).layout().is_some() {
            return false;
        }
        let gap = |(a, b): (&Linear, &Linear)| {
            Some(a.clone() - b).filter(Linear::is_constant)?.constant().to_i64()
        };
        let gaps = Vec::from_iter(self.subscripts.iter().zip(&other.subscripts).map(gap));
        let differ = |mine: i64, theirs: i64| {
            let steps = gaps.iter().zip(self.steps.iter().zip(&other.steps));
            { steps }.any(|(gap, (a, b))| {
                gap.is_some_and(|gap| i128::from(gap) + i128::from(mine * a - theirs * b) != 0)
            })
        };
        (0..self.lanes as i64)
            .all(|mine| (0..other.lanes as i64).all(|theirs| differ(mine, theirs)))
    }
}

/// What straight-line code knows of memory.
#[derive(Default)]
pub(super) struct Memory {
    pub(super) known: IndexMap<Cells, Value, FxBuildHasher>,
    /// Cells that live in registers. Nothing else touches them.
    pub(super) held: IndexMap<Cells, Value, FxBuildHasher>,
}

impl Memory {
    pub(super) fn get(&self, cells: &Cells) -> Option<Value> {
        self.held.get(cells).or_else(|| self.known.get(cells)).copied()
    }
}

pub(super) struct Instance<'a> {
    model: &'a Model,
    statement: &'a Statement,
    scope: &'a Scope,
    /// Variables that are not in scope, each with its value in the first lane.
    fixed: Vec<(usize, Linear)>,
    /// The variable that goes up by one from lane to lane.
    moving: usize,
    lanes: usize,
    values: FxHashMap<Value, Lanes>,
}

impl<'a> Instance<'a> {
    pub(super) fn new(
        model: &'a Model,
        statement: &'a Statement,
        scope: &'a Scope,
    ) -> Instance<'a> {
        Instance {
            model,
            statement,
            scope,
            fixed: Vec::new(),
            moving: usize::MAX,
            lanes: 1,
            values: FxHashMap::default(),
        }
    }

    pub(super) fn at(mut self, var: usize, value: Linear) -> Self {
        self.fixed.push((var, value));
        self
    }

    pub(super) fn across(self, var: usize, lanes: usize) -> Self {
        if lanes > 1 { Instance { moving: var, lanes, ..self } } else { self }
    }

    fn first_lane(&self, form: &Linear) -> Linear {
        let mut form = form.clone();
        self.fixed.iter().for_each(|(var, value)| form.substitute(*var, value));
        form
    }

    fn step(&self, form: &Linear) -> i64 {
        // `linear` declines a coefficient that is large.
        if self.lanes > 1 {
            form.coefficient(self.moving).to_i64().map_or(1 << 20, |it| it.clamp(-1 << 20, 1 << 20))
        } else {
            0
        }
    }

    pub(super) fn cells(&self, access: &Access) -> Cells {
        let steps = Vec::from_iter(access.subscripts.iter().map(|form| self.step(form)));
        let lanes = if steps.iter().all(|&step| step == 0) { 1 } else { self.lanes };
        Cells {
            buffer: access.buffer,
            subscripts: access.subscripts.iter().map(|it| self.first_lane(it)).collect(),
            steps,
            lanes,
        }
    }

    pub(super) fn indices(&self, ir: &mut Ir, cells: &Cells, lane: usize) -> Attempt<Values> {
        let index = |(form, step): (&Linear, &i64)| {
            self.scope.linear(ir, &(form.clone() + step * lane as i64))
        };
        cells.subscripts.iter().zip(&cells.steps).map(index).collect()
    }

    fn vector_type(&self, lane: Type) -> Type {
        Type::vector(&[self.lanes as i64], lane)
    }

    fn reversed(&self, ir: &mut Ir, value: Value) -> Value {
        let order = Vec::from_iter((0..self.lanes as i64).rev());
        vector::Shuffle::build(ir, value, value, &order, ir.ty(value)).result(ir)
    }

    /// A vector, unless all lanes read one element.
    pub(super) fn load(&self, ir: &mut Ir, access: &Access, cells: &Cells) -> Attempt<Value> {
        let ty = self.vector_type(ir.ty(cells.buffer).element());
        let one = |ir: &mut Ir, lane: usize| {
            let indices = self.indices(ir, cells, lane)?;
            Ok(memref::Load::build(ir, cells.buffer, &indices).result(ir))
        };
        let run = |ir: &mut Ir, lane: usize| {
            let indices = self.indices(ir, cells, lane)?;
            Ok(vector::Load::build(ir, cells.buffer, &indices, ty).result(ir))
        };
        match if cells.lanes == 1 { Stride::Still } else { access.stride(ir, self.moving) } {
            Stride::Still => one(ir, 0),
            Stride::Forward => run(ir, 0),
            Stride::Backward => run(ir, self.lanes - 1).map(|it| self.reversed(ir, it)),
            // Two loads that overlap by one reach the last element, and no further.
            Stride::Alternate => {
                let mut ahead = cells.clone();
                let lanes = self.lanes as i64;
                ahead
                    .subscripts
                    .last_mut()
                    .into_iter()
                    .for_each(|last| *last = last.clone() + (lanes - 1));
                let low = run(ir, 0)?;
                let indices = self.indices(ir, &ahead, 0)?;
                let high = vector::Load::build(ir, cells.buffer, &indices, ty);
                let picks =
                    Vec::from_iter((0..lanes).map(|lane| 2 * lane + i64::from(2 * lane >= lanes)));
                Ok(vector::Shuffle::build(ir, low, high, &picks, ty).result(ir))
            }
            Stride::Other => {
                let lanes =
                    (0..self.lanes).map(|lane| one(ir, lane)).collect::<Attempt<Values>>()?;
                Ok(vector::FromElements::build(ir, &lanes, ty).result(ir))
            }
        }
    }

    pub(super) fn store(
        &self,
        ir: &mut Ir,
        access: &Access,
        cells: &Cells,
        value: Value,
    ) -> Attempt {
        let stride = if cells.lanes == 1 { Stride::Still } else { access.stride(ir, self.moving) };
        if let Stride::Forward | Stride::Backward = stride {
            let (value, lane) = if stride == Stride::Forward {
                (value, 0)
            } else {
                (self.reversed(ir, value), self.lanes - 1)
            };
            let indices = self.indices(ir, cells, lane)?;
            vector::Store::build(ir, value, cells.buffer, &indices);
            return Ok(());
        }
        for lane in 0..cells.lanes {
            let element = if stride == Stride::Still { value } else { extract(ir, value, lane) };
            let indices = self.indices(ir, cells, lane)?;
            memref::Store::build(ir, element, cells.buffer, &indices);
        }
        Ok(())
    }

    /// The cells need not be in bounds.
    pub(super) fn prefetch(&self, ir: &mut Ir, cells: &Cells) -> Attempt {
        let indices = self.indices(ir, cells, cells.lanes - 1)?;
        memref::Prefetch::build(ir, cells.buffer, &indices, false, 3, true);
        Ok(())
    }

    /// Counters are worked out from the new ones when they are first needed.
    fn get(&mut self, ir: &mut Ir, value: Value) -> Attempt<Lanes> {
        if let Some(known) = self.values.get(&value) {
            return Ok(known.clone());
        }
        let Some((_, form)) = self.statement.counters.iter().find(|it| it.0 == value) else {
            return Ok(Lanes::Uniform(value));
        };
        let first = self.scope.linear(ir, &self.first_lane(form))?;
        let step = self.step(form);
        let mut lanes = Lanes::Uniform(first);
        if step != 0 {
            let ty = self.vector_type(Type::INDEX);
            let steps =
                Dense::new(ty, (0..self.lanes as i64).map(|lane| Int::new(64, lane * step).into()));
            let first = vector::Broadcast::build(ir, first, ty);
            let steps = xopt_arith::Constant::build(ir, steps.into());
            lanes = Lanes::Vector(AddI::build(ir, first, steps).result(ir));
        }
        self.values.insert(value, lanes.clone());
        Ok(lanes)
    }

    pub(super) fn vector(&mut self, ir: &mut Ir, value: Value) -> Attempt<Value> {
        let ty = self.vector_type(ir.ty(value));
        Ok(match self.get(ir, value)? {
            Lanes::Uniform(same) => vector::Broadcast::build(ir, same, ty).result(ir),
            Lanes::Vector(all) => all,
            Lanes::Apart(lanes) => vector::FromElements::build(ir, &lanes, ty).result(ir),
        })
    }

    fn lane(&mut self, ir: &mut Ir, value: Value, lane: usize) -> Attempt<Value> {
        Ok(match self.get(ir, value)? {
            Lanes::Uniform(same) => same,
            Lanes::Vector(all) => extract(ir, all, lane),
            Lanes::Apart(lanes) => lanes[lane],
        })
    }

    /// The values from outside an op that it, or an op in it, needs.
    fn inputs(&self, ir: &Ir, op: Op) -> Values {
        match self.statement.access(op) {
            _ if ir.results(op).any(|it| self.scope.packed.contains_key(&it)) => Values::new(),
            Some(access) => ir.operands(op).take(usize::from(access.is_write)).collect(),
            None => ir
                .walk(op)
                .flat_map(|it| ir.operands(it))
                .filter(|&it| !ir.is_defined_inside(it, op))
                .collect(),
        }
    }

    pub(super) fn run(&mut self, ir: &mut Ir, memory: &mut Memory) -> Attempt {
        self.run_for(ir, None, memory)
    }

    /// Runs only what `wanted` needs, if that is given.
    pub(super) fn run_for(
        &mut self,
        ir: &mut Ir,
        wanted: Option<&[Value]>,
        memory: &mut Memory,
    ) -> Attempt {
        let mut needed = FxHashSet::from_iter(wanted.unwrap_or_default().iter().copied());
        let mut ops = Vec::new();
        for &op in self.statement.ops.iter().rev() {
            let only_computes = self.statement.access(op).map_or_else(
                || ir.has_no_effects(op) && ir.regions(op).is_empty(),
                |it| !it.is_write,
            );
            if wanted.is_none() && !only_computes || ir.results(op).any(|it| needed.contains(&it)) {
                needed.extend(self.inputs(ir, op));
                ops.push(op);
            }
        }
        let loc = ir.cursor_loc();
        for op in ops.into_iter().rev() {
            ir.set_cursor_loc(ir.loc(op));
            self.op(ir, op, memory)?;
        }
        ir.set_cursor_loc(loc);
        Ok(())
    }

    fn op(&mut self, ir: &mut Ir, op: Op, memory: &mut Memory) -> Attempt {
        if let Some(packed) = ir.results(op).next().and_then(|it| self.scope.packed.get(&it)) {
            return self.access(ir, &packed.access(op), memory);
        }
        if let Some(access) = self.statement.access(op) {
            return self.access(ir, access, memory);
        }
        let inputs = self.inputs(ir, op);
        let results = Values::from_iter(ir.results(op));
        let mut is_uniform = self.lanes == 1 || ir.has_no_effects(op);
        for &input in &inputs {
            is_uniform &= matches!(self.get(ir, input)?, Lanes::Uniform(_));
        }
        if !ir.has_no_effects(op) {
            memory.known.clear();
        }
        if !is_uniform && has_vector_form(ir, op) {
            let mut mapping = inputs
                .iter()
                .map(|&it| Ok((it, self.vector(ir, it)?)))
                .collect::<Attempt<Mapping>>()?;
            ir.clone_op(op, &mut mapping);
            for result in results {
                ir.set_type(mapping.value(result), self.vector_type(ir.ty(result)));
                self.values.insert(result, Lanes::Vector(mapping.value(result)));
            }
            return Ok(());
        }
        let mut copies = Vec::new();
        for lane in 0..if is_uniform { 1 } else { self.lanes } {
            let mut mapping = inputs
                .iter()
                .map(|&it| Ok((it, self.lane(ir, it, lane)?)))
                .collect::<Attempt<Mapping>>()?;
            copies.push(ir.clone_op(op, &mut mapping));
        }
        for (index, result) in results.into_iter().enumerate() {
            let lanes: Values = copies.iter().map(|&copy| ir.result(copy, index)).collect();
            self.values.insert(
                result,
                if is_uniform { Lanes::Uniform(lanes[0]) } else { Lanes::Apart(lanes) },
            );
        }
        Ok(())
    }

    fn read(&self, ir: &mut Ir, access: &Access, memory: &mut Memory) -> Attempt<Value> {
        let cells = self.cells(access);
        match memory.get(&cells) {
            Some(known) => Ok(known),
            None => self.load(ir, access, &cells).inspect(|&it| _ = memory.known.insert(cells, it)),
        }
    }

    /// The loads furthest to the left and to the right of this one, and how far each is, if they cover
    /// it. Only for vectors as long as a cache line, of which nearly every load straddles two.
    fn neighbours(
        &self,
        ir: &Ir,
        access: &Access,
        cells: &Cells,
    ) -> Option<[(&'a Access, i64); 2]> {
        let bytes = cells.lanes * ir.ty(cells.buffer).element().number_bytes()?;
        let (last, outer) = access.subscripts.split_last()?;
        if bytes < CACHE_LINE_BYTES || access.stride(ir, self.moving) != Stride::Forward {
            return None;
        }
        let offset = |other: &'a Access| {
            let is_beside = !other.is_write
                && other.buffer == access.buffer
                && other.subscripts.starts_with(outer);
            let gap = other.subscripts.last().filter(|_| is_beside)?.clone() - last;
            Some((other, gap.constant().to_i64().filter(|_| gap.is_constant())?))
        };
        let row = || self.statement.accesses.iter().filter_map(offset);
        let (left, least) = row().min_by_key(|it| it.1)?;
        let (right, most) = row().max_by_key(|it| it.1)?;
        (least < 0 && most > 0 && most.abs_diff(least) <= self.lanes as u64)
            .then(|| [(left, -least), (right, most)])
    }

    fn access(&mut self, ir: &mut Ir, access: &Access, memory: &mut Memory) -> Attempt {
        let cells = self.cells(access);
        if !access.is_write {
            let value = match self.neighbours(ir, access, &cells) {
                Some([(left, before), (right, after)]) if memory.get(&cells).is_none() => {
                    let left = self.read(ir, left, memory)?;
                    let right = self.read(ir, right, memory)?;
                    let lanes = self.lanes as i64;
                    let pick = |lane| {
                        if lane + before < lanes { lane + before } else { lanes + lane - after }
                    };
                    let picks = Vec::from_iter((0..lanes).map(pick));
                    vector::Shuffle::build(ir, left, right, &picks, ir.ty(left)).result(ir)
                }
                _ => self.read(ir, access, memory)?,
            };
            self.values.insert(
                ir.result(access.op, 0),
                if cells.lanes == 1 { Lanes::Uniform(value) } else { Lanes::Vector(value) },
            );
            return Ok(());
        }
        let stored = ir.operand(access.op, 0);
        let value = if cells.lanes == 1 {
            self.lane(ir, stored, self.lanes - 1)?
        } else {
            self.vector(ir, stored)?
        };
        if let Some(held) = memory.held.get_mut(&cells) {
            *held = value;
            return Ok(());
        }
        self.store(ir, access, &cells, value)?;
        memory.known.retain(|it, _| {
            if it.buffer == cells.buffer {
                it.misses(ir, &cells)
            } else {
                !self.model.may_overlap(ir, it.buffer, cells.buffer)
            }
        });
        memory.known.insert(cells, value);
        Ok(())
    }
}

fn extract(ir: &mut Ir, vector: Value, lane: usize) -> Value {
    vector::Extract::build(ir, vector, &[], &[lane as i64], ir.ty(vector).element()).result(ir)
}
