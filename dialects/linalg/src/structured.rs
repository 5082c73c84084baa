//! The interface of structured ops, and all else that follows from it.

use std::ops::Range;

use xopt_affine::folded_apply;
use xopt_ir::prelude::*;
use xopt_ir::{AsOp, Effect, EffectKind, Effects, MemoryEffects, Mixed, MixedList, Speculation};
use xopt_tensor::{DestinationStyle, ResultSizes};

/// What may be done with a loop.
#[attribute(name = "linalg.iterator_type")]
pub enum IteratorType {
    /// Its iterations may run in any order.
    Parallel,
    /// They run in order, and build on one another.
    Reduction,
}

/// An op that is a nest of loops.
///
/// Its operands are inputs and then inits, and it has a result for each init that is a tensor. Its first
/// region is a block with an argument for an element of each operand, which ends in a
/// [`Yield`](crate::Yield) of an element for each init. It should have the trait `RecursiveEffects`, and
/// [`verify_structured`](crate::verify_structured) for its verifier.
pub trait Structured {
    /// For each operand, the map from the loops to its subscripts.
    fn indexing_maps(&self, ir: &Ir) -> Vec<AffineMap>;

    /// The loops, outermost first. Each runs over the first dimension that it indexes alone.
    fn iterator_types(&self, ir: &Ir) -> Vec<IteratorType>;

    /// How many of the operands are inputs.
    fn input_count(&self, ir: &Ir) -> usize;
}

/// What a [`Structured`] op was when this was made.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct StructuredOp {
    pub op: Op,
    pub operands: Values,
    pub input_count: usize,
    pub maps: Vec<AffineMap>,
    pub iterators: Vec<IteratorType>,
    pub body: Block,
}

pub(crate) fn as_dim(expr: AffineExpr) -> Option<usize> {
    if let AffineKind::Dim(dim) = expr.kind() { Some(dim as usize) } else { None }
}

/// The loop of each result, if those are loops and all different.
pub(crate) fn projected_dims(map: AffineMap) -> Option<Vec<usize>> {
    let dims: Vec<usize> = map.results().iter().map(|&it| as_dim(it)).collect::<Option<_>>()?;
    (0..dims.len()).all(|index| !dims[..index].contains(&dims[index])).then_some(dims)
}

pub(crate) fn map_of(loops: usize, dims: impl IntoIterator<Item = usize>) -> AffineMap {
    AffineMap::new(loops, 0, &Vec::from_iter(dims.into_iter().map(AffineExpr::dim)))
}

/// A vector is one element, as a number is.
pub(crate) fn is_array(ty: Type) -> bool {
    ty.is_tensor() || ty.is_memref()
}

pub(crate) fn element_of(ty: Type) -> Type {
    if is_array(ty) { ty.element() } else { ty }
}

pub(crate) fn shape_of(ty: Type) -> &'static [i64] {
    if is_array(ty) { ty.dims() } else { &[] }
}

/// A size of a tensor or a memref, which may be built at the cursor.
pub(crate) fn size(ir: &mut Ir, array: Value, dim: usize) -> Mixed {
    if ir.ty(array).is_memref() {
        xopt_memref::size(ir, array, dim)
    } else {
        xopt_tensor::size(ir, array, dim)
    }
}

pub(crate) fn sizes(ir: &mut Ir, array: Value) -> MixedList {
    (0..shape_of(ir.ty(array)).len()).map(|dim| size(ir, array, dim)).collect()
}

/// Each operand and dimension of it that a loop indexes alone.
pub(crate) fn positions_of(maps: &[AffineMap], dim: usize) -> impl Iterator<Item = (usize, usize)> {
    maps.iter().enumerate().flat_map(move |(operand, map)| {
        (0..map.results().len())
            .filter(move |&it| as_dim(map.results()[it]) == Some(dim))
            .map(move |it| (operand, it))
    })
}

impl StructuredOp {
    /// `None` unless the op is structured, and has a body.
    pub fn of(ir: &Ir, op: impl Into<Op>) -> Option<StructuredOp> {
        let op = op.into();
        let view = ir.interface::<dyn Structured>(op)?;
        Some(StructuredOp {
            op,
            operands: ir.operands(op).collect(),
            input_count: view.input_count(ir),
            maps: view.indexing_maps(ir),
            iterators: view.iterator_types(ir),
            body: ir.entry_block(*ir.regions(op).first()?)?,
        })
    }

    /// The operands that are only read.
    pub fn inputs(&self) -> &[Value] {
        &self.operands[..self.input_count]
    }

    /// The others.
    pub fn inits(&self) -> &[Value] {
        &self.operands[self.input_count..]
    }

    /// The new element of each init.
    pub fn yielded(&self, ir: &Ir) -> Values {
        ir.last_op(self.body).into_iter().flat_map(|end| ir.operands(end)).collect()
    }

    /// Whether no operand is a memref.
    pub fn is_on_tensors(&self, ir: &Ir) -> bool {
        self.operands.iter().all(|&it| !ir.ty(it).is_memref())
    }

    /// Whether no operand is a tensor.
    pub fn is_on_buffers(&self, ir: &Ir) -> bool {
        self.operands.iter().all(|&it| !ir.ty(it).is_tensor())
    }

    /// Whether no loop is a reduction.
    pub fn is_parallel(&self) -> bool {
        !self.iterators.contains(&IteratorType::Reduction)
    }

    /// Whether the body uses the elements of an operand.
    pub fn reads(&self, ir: &Ir, operand: usize) -> bool {
        ir.is_used(ir.args(self.body)[operand])
    }

    /// Whether every element of an init is written, and none is read.
    pub fn overwrites(&self, ir: &Ir, operand: usize) -> bool {
        let Some(dims) = projected_dims(self.maps[operand]) else { return false };
        let others_run = || {
            self.static_sizes(ir)
                .iter()
                .enumerate()
                .all(|(dim, &size)| size > 0 || dims.contains(&dim))
        };
        !self.reads(ir, operand) && (dims.len() == self.iterators.len() || others_run())
    }

    /// Whether the body only computes.
    pub fn has_pure_body(&self, ir: &Ir) -> bool {
        ir.ops(self.body).all(|op| ir.has_no_effects(op))
    }

    /// How often each loop runs, or [`DYNAMIC`] where no type says.
    pub fn static_sizes(&self, ir: &Ir) -> Vec<i64> {
        let size = |(operand, dim): (usize, usize)| ir.ty(self.operands[operand]).dims()[dim];
        (0..self.iterators.len())
            .map(|dim| positions_of(&self.maps, dim).map(size).max().unwrap_or(DYNAMIC))
            .collect()
    }

    /// How often one loop runs. It may be built at the cursor.
    pub fn loop_size(&self, ir: &mut Ir, dim: usize) -> Mixed {
        match (self.static_sizes(ir)[dim], positions_of(&self.maps, dim).next()) {
            (DYNAMIC, Some((operand, dim))) => size(ir, self.operands[operand], dim),
            (known, _) => Mixed::Constant(known),
        }
    }

    /// Each [`StructuredOp::loop_size`].
    pub fn loop_sizes(&self, ir: &mut Ir) -> MixedList {
        (0..self.iterators.len()).map(|dim| self.loop_size(ir, dim)).collect()
    }

    /// Each op that asks for the index of one of its loops, with that loop.
    pub(crate) fn index_ops(&self, ir: &Ir) -> Vec<(Op, usize)> {
        let asks = |op: Op| Some((op, ir.interface::<dyn LoopIndex>(op)?.dim(ir)));
        let is_own = |&(op, _): &(Op, usize)| {
            ir.ancestors(op).find(|&it| ir.name(it).implements::<dyn Structured>()) == Some(self.op)
        };
        ir.walk(self.op).filter_map(asks).filter(is_own).collect()
    }

    /// Copies the body to the cursor, for these elements and with `index` for each loop that it asks for.
    /// Returns what it yields.
    pub fn inline_copy(
        &self,
        ir: &mut Ir,
        elements: &[Value],
        mut index: impl FnMut(&mut Ir, usize) -> Value,
    ) -> Values {
        let mut mapping = Mapping::new();
        ir.args(self.body)
            .iter()
            .zip(elements)
            .for_each(|(&arg, &element)| mapping.map_value(arg, element));
        for op in Vec::from_iter(ir.ops(self.body).filter(|&it| ir.next_op(it).is_some())) {
            ir.clone_op(op, &mut mapping);
        }
        let mut yielded =
            Values::from_iter(self.yielded(ir).into_iter().map(|it| mapping.value(it)));
        for (op, dim) in self.index_ops(ir) {
            let old = mapping.value(ir.result(op, 0));
            let Some(copy) = ir.defining_op(old) else { continue };
            let new = ir.at(Point::Before(copy), |ir| index(ir, dim));
            yielded.iter_mut().filter(|it| **it == old).for_each(|it| *it = new);
            ir.replace_op(copy, new);
        }
        yielded
    }
}

/// Lets this file know `linalg.index` without importing it.
pub(crate) trait LoopIndex {
    fn dim(&self, ir: &Ir) -> usize;
}

/// Any structured op, for the interfaces that all have.
#[derive(Clone, Copy)]
pub(crate) struct AnyStructured(pub(crate) Op);

impl From<Op> for AnyStructured {
    fn from(op: Op) -> AnyStructured {
        AnyStructured(op)
    }
}

impl AsOp for AnyStructured {
    fn as_op(&self) -> Op {
        self.0
    }
}

impl AnyStructured {
    #[track_caller]
    pub(crate) fn view(self, ir: &Ir) -> StructuredOp {
        StructuredOp::of(ir, self.0).expect("a structured op has a body")
    }

    fn first_init(self, ir: &Ir) -> usize {
        ir.interface::<dyn Structured>(self.0).map_or(0, |it| it.input_count(ir))
    }
}

/// How static sizes show that the loops do not fit an operand, if they do.
pub(crate) fn misfit(maps: &[AffineMap], types: &[Type], loops: &[i64]) -> Option<String> {
    let last = Vec::from_iter(loops.iter().map(|&size| size.saturating_sub(1)));
    let zeros = vec![0; loops.len()];
    for (operand, (map, &ty)) in maps.iter().zip(types).enumerate() {
        for (dim, (&expr, &size)) in map.results().iter().zip(shape_of(ty)).enumerate() {
            let mut is_known = size != DYNAMIC && size != 0;
            expr.walk(&mut |part| is_known &= as_dim(part).is_none_or(|it| loops[it] != DYNAMIC));
            let Some((first, last)) =
                expr.evaluate(&zeros, &[]).zip(expr.evaluate(&last, &[])).filter(|_| is_known)
            else {
                continue;
            };
            let needed = first.max(last).saturating_add(1);
            let start = format!(
                "inferred input/output operand #{operand} has shape's dimension #{dim} to be"
            );
            if first.min(last) < 0 {
                return Some(format!(
                    "unexpected result less than 0 at expression #{dim} in {map}"
                ));
            } else if as_dim(expr).is_some() && needed != size {
                return Some(format!("{start} {needed}, but found {size}"));
            } else if needed > size {
                return Some(format!(
                    "{start} greater than or equal to {needed}, but found {size}"
                ));
            }
        }
    }
    None
}

#[interface(implementing = dyn Structured)]
impl DestinationStyle for AnyStructured {
    fn inits(&self, ir: &Ir) -> Range<usize> {
        self.first_init(ir)..ir.operands(self.0).len()
    }

    fn accepts(&self, ir: &Ir, operands: &[Type]) -> bool {
        let op = self.view(ir);
        let size = |dim| {
            positions_of(&op.maps, dim)
                .map(|(operand, dim)| operands[operand].dims()[dim])
                .max()
                .unwrap_or(DYNAMIC)
        };
        misfit(&op.maps, operands, &Vec::from_iter((0..op.iterators.len()).map(size))).is_none()
    }
}

#[interface(implementing = dyn Structured)]
impl MemoryEffects for AnyStructured {
    fn effects(&self, ir: &Ir) -> Effects {
        let args = ir.entry_block(ir.region(self.0, 0)).map_or(&[][..], |body| ir.args(body));
        let mut effects = Effects::new();
        for (index, buffer) in ir.operands(self.0).enumerate().filter(|it| ir.ty(it.1).is_memref())
        {
            if args.get(index).is_none_or(|&arg| ir.is_used(arg)) {
                effects.push(Effect::on(EffectKind::Read, buffer));
            }
            if index >= self.first_init(ir) {
                effects.push(Effect::on(EffectKind::Write, buffer));
            }
        }
        effects
    }
}

#[interface(implementing = dyn Structured)]
impl Speculation for AnyStructured {
    fn is_speculatable(&self, ir: &Ir) -> bool {
        let op = self.view(ir);
        let is_fixed = |&it: &Value| {
            !ir.ty(it).is_memref() && !shape_of(ir.ty(it)).iter().any(|&size| size <= 0)
        };
        let is_direct = op.maps.iter().all(|&map| projected_dims(map).is_some());
        op.operands.iter().all(is_fixed)
            && is_direct
            && ir.ops(op.body).all(|it| ir.is_speculatable(it))
    }
}

#[interface(implementing = dyn Structured)]
impl ResultSizes for AnyStructured {
    fn build_size(&self, ir: &mut Ir, result: usize, dim: usize) -> Option<Mixed> {
        let op = self.view(ir);
        let init = op.input_count + result;
        let size = match as_dim(*op.maps.get(init)?.results().get(dim)?) {
            Some(index) => op.loop_size(ir, index),
            None => size(ir, op.operands[init], dim),
        };
        Some(folded_apply(ir, AffineExpr::symbol(0), &[size]))
    }
}
