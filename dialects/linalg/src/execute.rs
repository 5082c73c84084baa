//! What the ops do when they run.

use std::rc::Rc;

use xopt_interp::{Data, Datum, Execute, Machine, MemRef, Stop, Tensor};
use xopt_ir::prelude::*;
use xopt_ir::{Indices, MathFunction, Mixed, points};

use crate::generic::IndexOp;
use crate::relayout::{Pack, Tiles, Unpack};
use crate::softmax::Softmax;
use crate::structured::{AnyStructured, Structured, as_dim, positions_of};

/// An operand, while an op works on it.
enum Array {
    Scalar(Datum),
    Input(Rc<Tensor>),
    Init(Tensor),
    Buffer(Rc<MemRef>),
}

impl Array {
    fn new(ir: &Ir, m: &mut Machine, op: Op, value: Value, is_init: bool) -> Result<Array, Stop> {
        Ok(match ir.ty(value) {
            ty if ty.is_memref() => Array::Buffer(m.memref(value)?),
            ty if !ty.is_tensor() => Array::Scalar(m.get(value).clone()),
            _ if is_init => Array::Init(m.take_tensor(op, value)?),
            _ => Array::Input(m.tensor(value)?),
        })
    }

    fn sizes(&self) -> &[i64] {
        match self {
            Array::Scalar(_) => &[],
            Array::Input(tensor) => tensor.sizes(),
            Array::Init(tensor) => tensor.sizes(),
            Array::Buffer(memref) => &memref.sizes,
        }
    }

    fn get(&self, m: &Machine, at: &[i64]) -> Result<Datum, Stop> {
        match self {
            Array::Scalar(datum) => Ok(datum.clone()),
            Array::Input(tensor) => tensor.at(at),
            Array::Init(tensor) => tensor.at(at),
            Array::Buffer(memref) => m.memory().load(memref, memref.position(at)?),
        }
    }

    fn set(&mut self, m: &mut Machine, at: &[i64], datum: &Datum) -> Result<(), Stop> {
        match self {
            Array::Init(tensor) => tensor.set_at(at, datum),
            Array::Buffer(memref) => m.memory_mut().store(memref, memref.position(at)?, datum),
            Array::Scalar(_) | Array::Input(_) => {
                Err(Stop::unsupported("an init that is no tensor or memref"))
            }
        }
    }
}

fn set_results(
    m: &mut Machine,
    op: Op,
    arrays: impl IntoIterator<Item = Array>,
) -> Result<(), Stop> {
    m.set_results(
        op,
        arrays
            .into_iter()
            .filter_map(|it| if let Array::Init(tensor) = it { Some(tensor.into()) } else { None }),
    )
}

#[interface(implementing = dyn Structured)]
impl Execute for AnyStructured {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let op = self.view(ir);
        let array = |(index, &value)| Array::new(ir, m, op.op, value, index >= op.input_count);
        let mut arrays =
            op.operands.iter().enumerate().map(array).collect::<Result<Vec<_>, _>>()?;
        let mut sizes = Indices::new();
        for dim in 0..op.iterators.len() {
            let mut all =
                positions_of(&op.maps, dim).map(|(operand, dim)| arrays[operand].sizes()[dim]);
            let first = all.next().unwrap_or(0);
            if let Some(other) = all.find(|&it| it != first) {
                return Err(Stop::undefined(format_args!(
                    "its operands give loop {dim} the sizes {first} and {other}"
                )));
            }
            sizes.push(first);
        }
        let is_read = Vec::from_iter((0..arrays.len()).map(|operand| op.reads(ir, operand)));
        let indices =
            Vec::from_iter(op.index_ops(ir).into_iter().map(|(op, dim)| (ir.result(op, 0), dim)));
        let mut step = |m: &mut Machine, point: &[i64]| {
            let subscripts = |operand: usize| -> Result<Indices, Stop> {
                let index = |&expr: &AffineExpr| {
                    as_dim(expr).map(|dim| point[dim]).or_else(|| expr.evaluate(point, &[]))
                };
                op.maps[operand]
                    .results()
                    .iter()
                    .map(index)
                    .collect::<Option<_>>()
                    .ok_or_else(|| Stop::undefined("a subscript has no value"))
            };
            indices
                .iter()
                .try_for_each(|&(result, dim)| m.set(result, Datum::index(point[dim])))?;
            let element = |operand: usize| {
                if is_read[operand] {
                    arrays[operand].get(m, &subscripts(operand)?)
                } else {
                    Ok(Datum::POISON)
                }
            };
            let elements = (0..arrays.len()).map(element).collect::<Result<Data, _>>()?;
            let yielded = m.run(op.body, elements)?;
            (op.input_count..)
                .zip(&yielded)
                .try_for_each(|(init, datum)| arrays[init].set(m, &subscripts(init)?, datum))
        };
        if op.is_parallel()
            && !(op.is_on_tensors(ir)
                && op.has_pure_body(ir)
                && op.maps[op.input_count..].iter().all(|it| it.as_permutation().is_some()))
        {
            let (zeros, ones) = (vec![0; sizes.len()], vec![1; sizes.len()]);
            let index = |datum: &Datum| datum.int(0).ok().and_then(|it| it.to_i64()).unwrap_or(0);
            m.parallel_loop([&zeros, &sizes, &ones], |m, point| {
                step(m, &Indices::from_iter(point.iter().map(index)))
            })?;
        } else {
            points(&sizes).try_for_each(|point| step(m, &point))?;
        }
        set_results(m, op.op, arrays)
    }
}

/// The op around it has given it its value.
#[interface]
impl Execute for IndexOp {
    fn execute(&self, _: &Ir, _: &mut Machine) -> Result<(), Stop> {
        Ok(())
    }
}

#[interface]
impl Execute for Softmax {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let op = (*self).into();
        let (input, mut output) = (
            Array::new(ir, m, op, self.input(ir), false)?,
            Array::new(ir, m, op, self.output(ir), true)?,
        );
        let ty = ir.ty(self.input(ir)).element();
        let format = ty
            .float_format()
            .filter(|it| it.width() <= 64)
            .ok_or_else(|| Stop::unsupported(format_args!("a softmax of '{ty}'")))?;
        if input.sizes() != output.sizes() {
            return Err(Stop::undefined(format_args!(
                "its operands have the sizes {:?} and {:?}",
                input.sizes(),
                output.sizes()
            )));
        }
        let number = |value: f64| Datum::from(Scalar::from(Float::from_f64(format, value)));
        let dim = self.dimension(ir) as usize;
        let mut rows = Indices::from_slice(input.sizes());
        let len = std::mem::replace(&mut rows[dim], 1);
        for mut point in points(&rows) {
            m.charge(len as u64 + 1)?;
            let mut row = Vec::new();
            let mut max = number(f64::NEG_INFINITY);
            for index in 0..len {
                point[dim] = index;
                row.push(input.get(m, &point)?);
                max = m.compute(Operator::Maximum, &[max, row[index as usize].clone()], ty)?;
            }
            let mut sum = number(0.0);
            for element in &mut row {
                let shifted = m.compute(Operator::FSub, &[element.clone(), max.clone()], ty)?;
                *element = m.compute(Operator::Math(MathFunction::Exp), &[shifted], ty)?;
                sum = m.compute(Operator::FAdd, &[sum, element.clone()], ty)?;
            }
            for (index, element) in (0..).zip(row) {
                point[dim] = index;
                let share = m.compute(Operator::FDiv, &[element, sum.clone()], ty)?;
                output.set(m, &point, &share)?;
            }
        }
        set_results(m, op, [output])
    }
}

/// The size of each tile, if the tensors have the sizes that go with them.
fn tile_sizes(m: &Machine, tiles: &Tiles, plain: &[i64], packed: &[i64]) -> Result<Indices, Stop> {
    let (constants, values) = Mixed::split(&tiles.sizes);
    let sizes = m.mixed_indices(&constants, &values)?;
    if sizes.iter().any(|&size| size <= 0) || tiles.packed_shape(plain, &sizes) != packed {
        return Err(Stop::undefined(format_args!(
            "the sizes {plain:?} in tiles of {sizes:?} are not {packed:?}"
        )));
    }
    Ok(sizes)
}

#[interface]
impl Execute for Pack {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let (tiles, plain, packed) =
            (self.tiles(ir), m.tensor(self.source(ir))?, m.tensor(self.dest(ir))?);
        let sizes = tile_sizes(m, &tiles, plain.sizes(), packed.sizes())?;
        let padding = self.padding_value(ir).map(|it| m.get(it).clone());
        m.build_tensor(self.result(ir), packed.sizes(), |_, point| {
            let mut at: Indices = smallvec![0; tiles.order.len()];
            tiles.order.iter().zip(point).for_each(|(&dim, &index)| at[dim as usize] = index);
            for (tile, &dim) in tiles.dims.iter().enumerate() {
                at[dim as usize] = at[dim as usize] * sizes[tile] + point[at.len() + tile];
            }
            match &padding {
                Some(padding)
                    if at.iter().zip(plain.sizes()).any(|(index, size)| index >= size) =>
                {
                    Ok(padding.clone())
                }
                _ => plain.at(&at),
            }
        })
    }
}

#[interface]
impl Execute for Unpack {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let (tiles, packed, plain) =
            (self.tiles(ir), m.tensor(self.source(ir))?, m.tensor(self.dest(ir))?);
        let sizes = tile_sizes(m, &tiles, plain.sizes(), packed.sizes())?;
        m.build_tensor(self.result(ir), plain.sizes(), |_, point| {
            let outer = tiles.order.iter().map(|&dim| {
                point[dim as usize] / tiles.of_dim(dim as usize).map_or(1, |it| sizes[it])
            });
            let inner =
                tiles.dims.iter().zip(&sizes).map(|(&dim, size)| point[dim as usize] % size);
            packed.at(&Indices::from_iter(outer.chain(inner)))
        })
    }
}
