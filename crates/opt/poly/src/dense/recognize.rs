//! Reads a chain of loops as a [`DenseNest`], by running it once on symbols.
//!
//! A loop whose variable is in the subscripts of the stores is an outer axis, and any other is an inner one. What
//! the inner loops carry, in values or in the elements that they store, is a sum.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use xopt_affine::{For, ValueMap};
use xopt_arith::Builder;
use xopt_ir::Mixed::{self, Constant};
use xopt_ir::prelude::*;
use xopt_loops::{Attempt, address, require, stored_value};
use xopt_memref::{self as memref, ExtractStridedMetadata, ReinterpretCast};

use super::nest::{Access, Bases, DenseNest, Id, MAX_AXES, Node, Position, Sum};
use crate::statement::{fills_bytes, is_vectorizable};

const MAX_OPS: usize = 600;
/// What a size that is not known is taken to be, unless a buffer has room for only so much.
const ASSUMED_SIZE: f64 = 200.0;

/// A buffer as one row.
struct Flat {
    row: Value,
    offset: Mixed,
    strides: Vec<Mixed>,
}

/// An element that is stored, with its subscripts, and its value so far.
struct Cell {
    subscripts: ValueMap,
    access: Access,
    value: Id,
}

pub(super) struct Recognized {
    pub(super) nest: DenseNest,
    /// Each buffer, and whether it is written. The nest is right only if those that are overlap no other.
    pub(super) buffers: Vec<(Value, bool)>,
}

struct Reader {
    loops: Vec<For>,
    /// The first value of each loop's variable.
    starts: Vec<i64>,
    nest: DenseNest,
    nodes: FxHashMap<Value, Id>,
    flats: IndexMap<Value, Flat, FxBuildHasher>,
    cells: IndexMap<Value, Cell, FxBuildHasher>,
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
        nest: DenseNest::default(),
        nodes: FxHashMap::default(),
        flats: IndexMap::default(),
        cells: IndexMap::default(),
        bases: Bases::default(),
    };
    reader.read_bounds(ir)?;
    reader.read_stores(ir)?;
    reader.read_loop(ir, 0)?;
    reader.guess_sizes(ir);
    let Reader { mut nest, flats, cells, .. } = reader;
    let buffers = flats.keys().map(|&buffer| (buffer, cells.contains_key(&buffer))).collect();
    nest.stores = cells.into_values().map(|cell| (cell.access, cell.value)).collect();
    Ok(Recognized { nest, buffers })
}

fn is_native(ty: Type) -> bool {
    ty == Type::F32 || ty == Type::F64 || matches!(ty.int_width(), Some(1 | 8 | 16 | 32 | 64))
}

impl Reader {
    fn read_bounds(&mut self, ir: &mut Ir) -> Attempt {
        for each in self.loops.clone() {
            let start = each
                .constant_lower_bound(ir)
                .filter(|it| (0..1 << 31).contains(it) && each.step(ir) == 1);
            let start = start.ok_or("a loop does not count up by one from a constant")?;
            self.starts.push(start);
            let bound = each.upper_bound(ir);
            let &[end] = bound.map.results() else {
                return Err("a loop has several bounds".into());
            };
            let mut size = Position { offset: -start, ..Position::ZERO };
            let is_fixed =
                bound.operands.iter().all(|&it| !ir.is_defined_inside(it, self.loops[0]));
            require!(is_fixed, "its loops do not make a box");
            self.add_term(ir, &mut size, &bound, end, Constant(1))?;
            require!(
                size.base.is_some() || (1..1 << 40).contains(&size.offset),
                "a loop never runs, or never ends"
            );
            self.nest.sizes.push(if size.base.is_some() {
                size.value(ir).into()
            } else {
                Constant(size.offset)
            });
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
                Constant(self.starts[axis])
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
            self.flats.insert(buffer, flatten(ir, buffer).ok_or("a buffer has an unusual type")?);
        }
        let Flat { row, offset, ref strides } = self.flats[&buffer];
        let mut at = Position::ZERO;
        for (&expr, stride) in subscripts.map.results().iter().zip(strides.clone()) {
            self.add_term(ir, &mut at, subscripts, expr, stride)?;
        }
        at.add_product(ir, &mut self.bases, offset, Constant(1));
        Ok(Access { buffer: row, element: ir.ty(buffer).element(), at, is_panel: false })
    }

    fn add(&mut self, node: Node, ty: Type) -> Id {
        self.nest.nodes.push((node, ty));
        self.nest.nodes.len() - 1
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
                let mut subscript = Position::ZERO;
                self.add_term(ir, &mut subscript, &subscripts, expr, Constant(1))?;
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
            if !self.cells.contains_key(&buffer) {
                let value = self.add(Node::Load(access.clone()), access.element);
                self.cells.insert(buffer, Cell { subscripts, access, value });
            }
        }
        let axes = (0..self.loops.len()).filter(|&axis| self.nest.sizes[axis] != Constant(1));
        (self.nest.outer, self.nest.inner) =
            axes.partition(|axis| stored_along.unwrap_or(0) >> axis & 1 == 1);
        require!(!self.nest.outer.is_empty(), "none of its loops is parallel");
        Ok(())
    }

    fn node(&mut self, ir: &Ir, value: Value) -> Attempt<Id> {
        if let Some(&known) = self.nodes.get(&value) {
            return Ok(known);
        }
        require!(is_native(ir.ty(value)), "no machine has vectors of '{}'", ir.ty(value));
        let node = match self.axis_of(ir, value) {
            Some(axis) => {
                let mut at = Position { offset: self.starts[axis], ..Position::ZERO };
                at.steps[axis] = Constant(1);
                Node::Index(at)
            }
            None => Node::Invariant(value),
        };
        let id = self.add(node, ir.ty(value));
        self.nodes.insert(value, id);
        Ok(id)
    }

    fn nodes_of(&mut self, ir: &Ir, values: &[Value]) -> Attempt<Vec<Id>> {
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
        let is_stored = |&buffer: &Value| {
            ir.users(buffer).any(|op| stored_value(ir, op).is_some() && ir.encloses(each, op))
        };
        let cells =
            Vec::from_iter(self.cells.keys().copied().filter(|it| is_first && is_stored(it)));
        carried.extend(cells.iter().map(|buffer| self.cells[buffer].value));
        if is_first {
            for (number, start) in carried.iter_mut().enumerate() {
                self.nest.sums.push(Sum { start: *start, next: *start });
                *start = self.add(Node::Sum(number), self.nest.nodes[*start].1);
            }
        }
        self.nodes.extend(each.iter_args(ir).iter().copied().zip(carried.iter().copied()));
        cells.iter().zip(&carried[own..]).for_each(|(buffer, &sum)| self.cells[buffer].value = sum);

        for op in Vec::from_iter(ir.ops(each.body(ir)).filter(|&op| ir.next_op(op).is_some())) {
            self.read_op(ir, op, axis)?;
        }

        let mut results = self.nodes_of(ir, &each.yielded(ir))?;
        if self.is_between_inner_loops(axis) {
            let next = self.loops[axis + 1];
            let hands_on =
                next.inits(ir)[..] == *each.iter_args(ir) && next.results(ir) == each.yielded(ir);
            let is_private = each.iter_args(ir).iter().all(|&it| ir.has_one_use(it));
            require!(hands_on && is_private, "it computes with a sum between two of its loops");
        }
        if is_first {
            results.extend(cells.iter().map(|buffer| self.cells[buffer].value));
            self.nest.sums.iter_mut().zip(&results).for_each(|(sum, &next)| sum.next = next);
            cells
                .iter()
                .zip(&carried[own..])
                .for_each(|(buffer, &sum)| self.cells[buffer].value = sum);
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
        let node = if let Some((buffer, subscripts)) = address(ir, op) {
            let stored = stored_value(ir, op);
            let accessed = stored.or(ir.results(op).next()).map(|it| ir.ty(it));
            require!(accessed == Some(ir.ty(buffer).element()), "it has vectors already");
            if let Some(cell) = self.cells.get(&buffer) {
                require!(cell.subscripts == subscripts, "an iteration may use what another stores");
                require!(
                    !self.is_between_inner_loops(axis),
                    "it uses a sum between two of its loops"
                );
                match stored {
                    Some(value) => self.cells[&buffer].value = self.node(ir, value)?,
                    None => _ = self.nodes.insert(ir.result(op, 0), cell.value),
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
            Node::Compute(op, self.nodes_of(ir, &Values::from_iter(ir.operands(op)))?.into())
        };
        let result = ir.result(op, 0);
        require!(is_native(ir.ty(result)), "no machine has vectors of '{}'", ir.ty(result));
        let id = self.add(node, ir.ty(result));
        self.nodes.insert(result, id);
        Ok(())
    }
}

/// Whether two elements of a buffer that has passed [`flatten`] may be in one place.
fn may_repeat(ty: Type) -> bool {
    let Some(layout) = ty.strides().filter(|_| ty.layout().is_some()) else { return false };
    let mut dims = Vec::from_iter(
        layout.strides.iter().copied().zip(ty.dims().iter().copied()).filter(|it| it.1 != 1),
    );
    dims.sort_unstable();
    let is_clear = |it: &[(i64, i64)]| {
        it[0].1 != DYNAMIC && it[0].0.checked_mul(it[0].1).is_some_and(|end| end <= it[1].0)
    };
    !dims.windows(2).all(is_clear)
}

/// `None` unless its numbers are plain, and it has no layout or one with constant, positive strides.
fn flatten(ir: &mut Ir, buffer: Value) -> Option<Flat> {
    let ty = ir.ty(buffer);
    let layout = ty.strides()?;
    let is_forward = ty.layout().is_none()
        || layout.strides.iter().all(|&stride| stride > 0)
            && (layout.offset >= 0 || layout.offset == DYNAMIC);
    let element = ty.element();
    if !is_forward || !is_native(element) || !fills_bytes(element) || ty.memory_space().is_some() {
        return None;
    }
    let sizes = memref::sizes(ir, buffer);
    let offset = if layout.offset == DYNAMIC {
        let each = vec![Type::INDEX; sizes.len()];
        ExtractStridedMetadata::build(ir, buffer, Type::memref(&[], element), &each, &each)
            .offset(ir)
            .into()
    } else {
        Constant(layout.offset)
    };
    let b = Builder::new(ir);
    let mut strides = Vec::from_iter(layout.strides.iter().map(|&stride| Constant(stride)));
    let mut length = b.sum(offset, Constant(1));
    for dim in (0..sizes.len()).rev() {
        if ty.layout().is_none() {
            strides[dim] = length;
            length = b.product(length, sizes[dim]);
        } else {
            length = b.sum(length, b.product(b.sum(sizes[dim], Constant(-1)), strides[dim]));
        }
    }
    let (shape, open) = Mixed::split(&[length]);
    if open.is_empty() && shape[0] <= 0 {
        return None;
    }
    let row = ReinterpretCast::build(
        ir,
        buffer,
        &[],
        &open,
        &[],
        &[0],
        &shape,
        &[1],
        Type::memref(&shape, element),
    );
    Some(Flat { row: row.result(ir), offset, strides })
}
