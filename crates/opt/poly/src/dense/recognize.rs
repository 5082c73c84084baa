//! Reads a chain of loops as a [`DenseNest`], by running it once on symbols.
//!
//! A loop whose variable is in the subscripts of the stores is an outer axis, and any other is an inner one. What
//! the inner loops carry, in values or in the elements that they store, is a sum.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use xopt_affine::{For, If, ValueMap};
use xopt_arith::{Builder, IntPredicate};
use xopt_ir::Mixed::{self, Constant};
use xopt_ir::prelude::*;
use xopt_loops::{Attempt, address, require, stored_value};

use super::flat::{Flat, MAX_SIZE, is_native, may_repeat};
use super::nest::{Access, Bases, DenseNest, Formula, Id, MAX_AXES, Node, Position, Sum, set_of};
use crate::statement::is_vectorizable;

const MAX_OPS: usize = 600;
/// The greatest factor of a loop in a subscript.
const MAX_STEP: u64 = 1 << 18;
/// What a size that is not known is taken to be, unless a buffer has room for only so much.
const ASSUMED_SIZE: f64 = 200.0;

/// An element that is stored, with its subscripts, and its value so far.
struct Cell {
    buffer: Value,
    subscripts: ValueMap,
    access: Access,
    value: Id,
}

pub(super) struct Recognized {
    pub(super) nest: DenseNest,
    /// Each buffer, and whether it is written. The nest is right only if those that are overlap no other.
    pub(super) buffers: Vec<(Value, bool)>,
    /// What else must hold. Each may be poison if one before it fails.
    pub(super) conditions: Values,
}

struct Reader {
    loops: Vec<For>,
    /// The first value of each loop's variable.
    starts: Vec<Mixed>,
    conditions: Values,
    nest: DenseNest,
    nodes: FxHashMap<Value, Id>,
    flats: IndexMap<Value, Flat, FxBuildHasher>,
    cells: Vec<Cell>,
    bases: Bases,
}

/// Builds sizes, strides and views at the cursor, which is before the loop, even if it then declines.
pub(super) fn recognize(ir: &mut Ir, root: For) -> Attempt<Recognized> {
    require!(ir.walk(root).nth(MAX_OPS).is_none(), "it has over {MAX_OPS} ops");
    let loops = Vec::from_iter(ir.walk(root).of_kind::<For>());
    let is_chain = loops.windows(2).all(|it| ir.parent_op(it[1]) == Some(it[0].into()));
    require!(
        is_chain && loops.len() <= MAX_AXES,
        "its loops are not one chain of up to {MAX_AXES}"
    );
    require!(root.results(ir).is_empty(), "it has results");
    let mut reader = Reader {
        loops,
        starts: Vec::new(),
        conditions: Values::new(),
        nest: DenseNest::default(),
        nodes: FxHashMap::default(),
        flats: IndexMap::default(),
        cells: Vec::new(),
        bases: Bases::default(),
    };
    reader.read_bounds(ir)?;
    reader.read_stores(ir)?;
    reader.read_loop(ir, 0)?;
    reader.test_subscripts(ir)?;
    if reader.nest.guard.is_some() {
        // The rest of the box is read too.
        for (&buffer, flat) in &reader.flats {
            reader.conditions.extend(flat.lies_in_memory(ir, buffer)?);
        }
    }
    reader.guess_sizes(ir);
    let Reader { mut nest, flats, cells, conditions, .. } = reader;
    let buffers =
        flats.keys().map(|&buffer| (buffer, cells.iter().any(|it| it.buffer == buffer))).collect();
    nest.stores = cells.into_iter().map(|cell| (cell.access, cell.value)).collect();
    Ok(Recognized { nest, buffers, conditions })
}

impl Reader {
    fn read_bounds(&mut self, ir: &mut Ir) -> Attempt {
        for each in self.loops.clone() {
            require!(each.step(ir) == 1, "a loop does not count up by one");
            let start = self.read_bound(ir, &each.lower_bound(ir))?;
            let end = self.read_bound(ir, &each.upper_bound(ir))?;
            let b = Builder::new(ir);
            let size = b.sum(end, b.product(start, Constant(-1)));
            match (start, size) {
                (Constant(0..MAX_SIZE), _) => {}
                (_, Mixed::Value(_)) => {
                    self.conditions.push(b.cmp(IntPredicate::Slt, b.value(start, Type::INDEX), end))
                }
                (Constant(start), Constant(_)) => {
                    require!((-MAX_SIZE..0).contains(&start), "a loop starts too far out");
                }
                (Mixed::Value(_), Constant(_)) => {
                    unreachable!("a sum with a value in it is no constant")
                }
            }
            match size {
                Constant(size) => {
                    require!((1..MAX_SIZE).contains(&size), "a loop never runs, or never ends");
                }
                Mixed::Value(size) => {
                    self.conditions.push(b.cmp(IntPredicate::Ult, b.sub(size, 1), MAX_SIZE))
                }
            }
            self.starts.push(start);
            self.nest.sizes.push(size);
        }
        Ok(())
    }

    fn read_bound(&mut self, ir: &mut Ir, bound: &ValueMap) -> Attempt<Mixed> {
        let &[expr] = bound.map.results() else { return Err("a loop has several bounds".into()) };
        let is_fixed = bound.operands.iter().all(|&it| !ir.is_defined_inside(it, self.loops[0]));
        require!(is_fixed, "its loops do not make a box");
        let at = self.position(ir, bound, expr)?;
        Ok(if at.base.is_some() { at.value(ir).into() } else { Constant(at.offset) })
    }

    fn position(&mut self, ir: &mut Ir, map: &ValueMap, expr: AffineExpr) -> Attempt<Position> {
        let mut at = Position::ZERO;
        self.add_term(ir, &mut at, map, expr, Constant(1)).map(|()| at)
    }

    /// Reads a condition around all the stores. The rest of the box is computed too, and thrown away.
    fn read_guard(&mut self, ir: &mut Ir, choice: If, axis: usize) -> Attempt {
        let root = self.loops[0];
        let is_plain = ir.results(choice).len() == 0
            && ir.entry_block(ir.region(choice, 1)).is_none()
            && choice.condition(ir).equalities() == [false]
            && self.nest.guard.is_none()
            && self.loops.iter().all(|each| each.results(ir).is_empty())
            && ir.walk(root).all(|op| stored_value(ir, op).is_none() || ir.encloses(choice, op));
        require!(is_plain, "it has more than one simple condition");
        let test = choice.value_map(ir);
        let guard = self.position(ir, &test, test.map.results()[0])?;
        let is_diagonal = guard.steps.iter().all(|step| matches!(step, Constant(-1..=1)));
        require!(
            is_diagonal && guard.axes() & set_of(&self.nest.inner) == 0,
            "a condition cuts its sums short"
        );
        self.nest.guard = Some(guard);
        self.conditions.extend(self.nest.stores_any(ir));
        let body = ir.entry_block(ir.region(choice, 0)).expect("it has a first branch");
        self.read_block(ir, body, axis)
    }

    /// Adds the conditions under which every subscript is in bounds throughout the box.
    fn test_subscripts(&mut self, ir: &mut Ir) -> Attempt {
        let mut tested = Vec::new();
        for (buffer, subscripts) in
            Vec::from_iter(ir.walk(self.loops[0]).filter_map(|op| address(ir, op)))
        {
            for (&expr, room) in
                subscripts.map.results().iter().zip(self.flats[&buffer].sizes.clone())
            {
                let at = self.position(ir, &subscripts, expr)?;
                let mut ends =
                    [(); 2].map(|()| Position { steps: Position::ZERO.steps, ..at.clone() });
                for (&step, &size) in at.steps.iter().zip(&self.nest.sizes) {
                    let step = match step {
                        Constant(step) if step.unsigned_abs() < MAX_STEP => step,
                        _ => return Err("a stride is too large".into()),
                    };
                    ends[usize::from(step > 0)].add_product(
                        ir,
                        &mut self.bases,
                        size,
                        Constant(step),
                    );
                    ends[usize::from(step > 0)].add_product(
                        ir,
                        &mut self.bases,
                        Constant(-1),
                        Constant(step),
                    );
                }
                for end in ends {
                    if let (None, Constant(room)) = (end.base, room) {
                        require!((0..room).contains(&end.offset), "a subscript is out of bounds");
                    } else if !tested.contains(&(end.base, end.offset, room)) {
                        tested.push((end.base, end.offset, room));
                        let end = end.value(ir);
                        self.conditions.push(Builder::new(ir).cmp(IntPredicate::Ult, end, room));
                    }
                }
            }
        }
        Ok(())
    }

    fn read_block(&mut self, ir: &mut Ir, block: Block, axis: usize) -> Attempt {
        for op in Vec::from_iter(ir.ops(block).filter(|&op| ir.next_op(op).is_some())) {
            self.read_op(ir, op, axis)?;
        }
        Ok(())
    }

    fn guess_sizes(&mut self, ir: &Ir) {
        let accesses = Vec::from_iter(ir.walk(self.loops[0]).filter_map(|op| address(ir, op)));
        for (axis, each) in self.loops.iter().enumerate() {
            let dims = accesses.iter().flat_map(|(buffer, at)| {
                at.map
                    .results()
                    .iter()
                    .zip(ir.ty(*buffer).dims())
                    .map(move |(&expr, &size)| (at.operand_of(expr), size))
            });
            let room = dims
                .filter(|&(value, size)| value == Some(each.induction_var(ir)) && size > 0)
                .map(|it| it.1)
                .min();
            self.nest.guesses[axis] = room.map_or(ASSUMED_SIZE, |it| it as f64);
        }
    }

    fn axis_of(&self, ir: &Ir, value: Value) -> Option<usize> {
        self.loops.iter().position(|each| each.induction_var(ir) == value)
    }

    /// Adds a multiple of an expression of a map.
    fn add_term(
        &mut self,
        ir: &mut Ir,
        to: &mut Position,
        map: &ValueMap,
        expr: AffineExpr,
        factor: Mixed,
    ) -> Attempt {
        if let Some((left, right)) = expr.as_binary(AffineOp::Add) {
            return [left, right]
                .into_iter()
                .try_for_each(|it| self.add_term(ir, to, map, it, factor));
        }
        if let Some((inner, constant)) = expr.with_constant(AffineOp::Mul) {
            let factor = Builder::new(ir).product(factor, Constant(constant));
            return self.add_term(ir, to, map, inner, factor);
        }
        let term = match (expr.as_constant(), map.operand_of(expr)) {
            (Some(constant), _) => Constant(constant),
            (_, Some(value)) if let Some(constant) = ir.const_i64(value) => Constant(constant),
            (_, Some(value)) if let Some(axis) = self.axis_of(ir, value) => {
                if self.nest.sizes[axis] != Constant(1) {
                    to.steps[axis] = Builder::new(ir).sum(to.steps[axis], factor);
                }
                self.starts[axis]
            }
            (_, Some(value)) if !ir.is_defined_inside(value, self.loops[0]) => value.into(),
            _ => return Err("a subscript or a bound is not linear".into()),
        };
        to.add_product(ir, &mut self.bases, term, factor);
        Ok(())
    }

    fn access(&mut self, ir: &mut Ir, buffer: Value, subscripts: &ValueMap) -> Attempt<Access> {
        if !self.flats.contains_key(&buffer) {
            require!(!ir.is_defined_inside(buffer, self.loops[0]), "a buffer is made in it");
            let flat = Flat::of(ir, buffer, &mut self.conditions);
            self.flats.insert(buffer, flat.ok_or("a buffer has an unusual type")?);
        }
        let Flat { row, offset, ref strides, .. } = self.flats[&buffer];
        let mut at = Position::ZERO;
        for (&expr, stride) in subscripts.map.results().iter().zip(strides.clone()) {
            self.add_term(ir, &mut at, subscripts, expr, stride)?;
        }
        at.add_product(ir, &mut self.bases, offset, Constant(1));
        Ok(Access { buffer: row, element: ir.ty(buffer).element(), at, is_panel: false })
    }

    /// The number of the cell that an access reaches. Any other must have another constant for some subscript, as the
    /// channels of a pixel do.
    fn cell(&self, buffer: Value, subscripts: &ValueMap) -> Attempt<Option<usize>> {
        let is_apart = |cell: &Cell| {
            let mut pairs = cell.subscripts.map.results().iter().zip(subscripts.map.results());
            cell.buffer != buffer
                || pairs
                    .any(|(a, b)| a.as_constant().zip(b.as_constant()).is_some_and(|(a, b)| a != b))
        };
        let Some(number) = self.cells.iter().position(|it| !is_apart(it)) else { return Ok(None) };
        require!(
            self.cells[number].subscripts == *subscripts,
            "an iteration may use what another stores"
        );
        Ok(Some(number))
    }

    /// Finds the cells, and sorts the axes.
    fn read_stores(&mut self, ir: &mut Ir) -> Attempt {
        let mut stored_along = None;
        for op in
            Vec::from_iter(ir.walk(self.loops[0]).filter(|&op| stored_value(ir, op).is_some()))
        {
            let (buffer, subscripts) = address(ir, op).expect("it is a store");
            let access = self.access(ir, buffer, &subscripts)?;
            let mut axes = 0;
            for &expr in subscripts.map.results() {
                let subscript = self.position(ir, &subscripts, expr)?;
                require!(
                    subscript.axes().count_ones() <= 1,
                    "two iterations may store to one element"
                );
                axes |= subscript.axes();
            }
            require!(
                *stored_along.get_or_insert(axes) == axes,
                "its stores run along different loops"
            );
            require!(!may_repeat(ir.ty(buffer)), "two iterations may store to one element");
            if self.cell(buffer, &subscripts)?.is_none() {
                let value = self.nest.add(Node::Load(access.clone()), access.element);
                self.cells.push(Cell { buffer, subscripts, access, value });
            }
        }
        let axes = (0..self.loops.len()).filter(|&axis| self.nest.sizes[axis] != Constant(1));
        (self.nest.outer, self.nest.inner) =
            axes.partition(|axis| stored_along.unwrap_or(0) >> axis & 1 == 1);
        require!(!self.cells.is_empty(), "it stores nothing");
        Ok(())
    }

    fn node(&mut self, ir: &mut Ir, value: Value) -> Attempt<Id> {
        if let Some(&known) = self.nodes.get(&value) {
            return Ok(known);
        }
        require!(is_native(ir.ty(value)), "no machine has vectors of '{}'", ir.ty(value));
        let node = match self.axis_of(ir, value) {
            Some(axis) => {
                let mut at = Position::ZERO;
                at.add_product(ir, &mut self.bases, self.starts[axis], Constant(1));
                at.steps[axis] = Constant(1);
                Node::Index(at)
            }
            None => Node::Invariant(value),
        };
        let id = self.nest.add(node, ir.ty(value));
        self.nodes.insert(value, id);
        Ok(id)
    }

    fn nodes_of(&mut self, ir: &mut Ir, values: &[Value]) -> Attempt<Vec<Id>> {
        values.iter().map(|&value| self.node(ir, value)).collect()
    }

    fn read_loop(&mut self, ir: &mut Ir, axis: usize) -> Attempt {
        let each = self.loops[axis];
        let mut carried = self.nodes_of(ir, &each.inits(ir))?;
        let own = carried.len();
        require!(
            own == 0 || self.nest.outer.iter().all(|&it| it < axis),
            "a parallel loop carries a value"
        );
        let is_first = self.nest.inner.first() == Some(&axis);
        let mut cells = Vec::new();
        for store in ir.walk(each).filter(|&op| is_first && stored_value(ir, op).is_some()) {
            let (buffer, subscripts) = address(ir, store).expect("it is a store");
            cells.extend(self.cell(buffer, &subscripts)?.filter(|it| !cells.contains(it)));
        }
        carried.extend(cells.iter().map(|&cell| self.cells[cell].value));
        if is_first {
            for (number, start) in carried.iter_mut().enumerate() {
                self.nest.sums.push(Sum { start: *start, next: *start });
                *start = self.nest.add(Node::Sum(number), self.nest.nodes[*start].1);
            }
        }
        self.nodes.extend(each.iter_args(ir).iter().copied().zip(carried.iter().copied()));
        cells.iter().zip(&carried[own..]).for_each(|(&cell, &sum)| self.cells[cell].value = sum);
        self.read_block(ir, each.body(ir), axis)?;
        let mut results = self.nodes_of(ir, &each.yielded(ir))?;
        if self.is_between_inner_loops(axis) {
            let next = self.loops[axis + 1];
            let hands_on =
                next.inits(ir)[..] == *each.iter_args(ir) && next.results(ir) == each.yielded(ir);
            let is_private = each.iter_args(ir).iter().all(|&it| ir.has_one_use(it));
            require!(hands_on && is_private, "it computes with a sum between two of its loops");
        }
        if is_first {
            results.extend(cells.iter().map(|&cell| self.cells[cell].value));
            self.nest.sums.iter_mut().zip(&results).for_each(|(sum, &next)| sum.next = next);
            cells
                .iter()
                .zip(&carried[own..])
                .for_each(|(&cell, &sum)| self.cells[cell].value = sum);
            results = carried;
        }
        self.nodes.extend(each.results(ir).into_iter().zip(results));
        Ok(())
    }

    /// Whether the body of a loop is within an inner axis, and is not the innermost.
    fn is_between_inner_loops(&self, axis: usize) -> bool {
        self.nest.inner.first().is_some_and(|&first| first <= axis) && axis + 1 < self.loops.len()
    }

    fn read_op(&mut self, ir: &mut Ir, op: Op, axis: usize) -> Attempt {
        if ir.is::<For>(op) {
            return self.read_loop(ir, axis + 1);
        }
        if let Some(choice) = ir.cast::<If>(op) {
            return self.read_guard(ir, choice, axis);
        }
        let node = if let Some((buffer, subscripts)) = address(ir, op) {
            let stored = stored_value(ir, op);
            let accessed = stored.or(ir.results(op).next()).map(|it| ir.ty(it));
            require!(accessed == Some(ir.ty(buffer).element()), "it has vectors already");
            if let Some(cell) = self.cell(buffer, &subscripts)? {
                require!(
                    !self.is_between_inner_loops(axis),
                    "it uses a sum between two of its loops"
                );
                match stored {
                    Some(value) => self.cells[cell].value = self.node(ir, value)?,
                    None => _ = self.nodes.insert(ir.result(op, 0), self.cells[cell].value),
                }
                return Ok(());
            }
            Node::Load(self.access(ir, buffer, &subscripts)?)
        } else {
            let is_plain = is_vectorizable(ir, op) && ir.is_speculatable(op)
                || ir.has_trait(op, Trait::ConstantLike);
            require!(
                is_plain && ir.results(op).len() == 1,
                "'{}' has no form for vectors",
                ir.name(op)
            );
            Node::Compute(
                Formula::Op(op),
                self.nodes_of(ir, &Values::from_iter(ir.operands(op)))?.into(),
            )
        };
        let result = ir.result(op, 0);
        require!(is_native(ir.ty(result)), "no machine has vectors of '{}'", ir.ty(result));
        let id = self.nest.add(node, ir.ty(result));
        self.nodes.insert(result, id);
        Ok(())
    }
}
