//! What the ops do when they run.

use xopt_interp::{Combine, Datum, Execute, Machine, Stop, Tensor};
use xopt_ir::prelude::*;
use xopt_ir::{Indices, Mixed, points};
use xopt_shapes::{Slice, groups_of};

use crate::gather::gathered_sizes;
use crate::{
    Bitcast, Cast, CollapseShape, Concat, Dim, Empty, ExpandShape, Extract, ExtractSlice,
    FromElements, Gather, Generate, Insert, InsertSlice, Pad, ParallelInsertSlice, Rank, Reshape,
    Scatter, Splat,
};

macro_rules! meanings {
    ($($op:ident => |$this:ident, $ir:ident, $m:ident| $body:expr;)*) => {$(
        #[interface]
        impl Execute for $op {
            fn execute(&self, $ir: &Ir, $m: &mut Machine) -> Result<(), Stop> {
                let $this = *self;
                $body
            }
        }
    )*};
}

fn evaluate(m: &Machine, list: &[Mixed]) -> Result<Indices, Stop> {
    let (constants, values) = Mixed::split(list);
    m.mixed_indices(&constants, &values)
}

fn run_body(m: &mut Machine, body: Block, point: &[i64]) -> Result<Datum, Stop> {
    Ok(m.run(body, point.iter().copied().map(Datum::index))?.remove(0))
}

/// The numbers in a tensor of integers, none of which may be poison.
fn integers(tensor: &Tensor) -> Result<Vec<i64>, Stop> {
    let integer = |position| {
        tensor
            .get(position)
            .int(0)?
            .to_i64()
            .ok_or_else(|| Stop::undefined("an index has over 64 bits"))
    };
    (0..tensor.len()).map(integer).collect()
}

/// The offsets, sizes and strides of an op, which lie within a tensor.
struct Window([Indices; 3]);

impl Window {
    fn new(ir: &Ir, m: &Machine, op: Op, whole: &[i64]) -> Result<Window, Stop> {
        let slice = Slice::of(ir, op);
        let [offsets, sizes, strides] = [
            evaluate(m, &slice.offsets)?,
            evaluate(m, &slice.sizes)?,
            evaluate(m, &slice.strides)?,
        ];
        let fits = |dim: usize| {
            let last =
                i128::from(offsets[dim]) + i128::from(sizes[dim] - 1) * i128::from(strides[dim]);
            [offsets[dim].into(), last].iter().all(|index| (0..whole[dim].into()).contains(index))
        };
        if sizes.iter().any(|&size| size < 0) || !sizes.contains(&0) && !(0..whole.len()).all(fits)
        {
            return Err(Stop::undefined(format_args!(
                "the slice {offsets:?} {sizes:?} {strides:?} is out of bounds for the sizes {whole:?}"
            )));
        }
        Ok(Window([offsets, sizes, strides]))
    }

    fn kept_sizes(&self, kept: &[usize]) -> Indices {
        kept.iter().map(|&dim| self.0[1][dim]).collect()
    }

    /// The subscripts of each element in the whole tensor, row after row.
    fn points(&self) -> impl Iterator<Item = Indices> {
        let [offsets, sizes, strides] = &self.0;
        points(sizes).map(|point| {
            (0..point.len()).map(|dim| offsets[dim] + point[dim] * strides[dim]).collect()
        })
    }
}

fn insert_slice(
    ir: &Ir,
    m: &mut Machine,
    op: Op,
    kept: &[usize],
    whole: &mut Tensor,
) -> Result<(), Stop> {
    let part = m.tensor(ir.operand(op, 0))?;
    let slice = Window::new(ir, m, op, whole.sizes())?;
    let wanted = slice.kept_sizes(kept);
    if part.sizes() != &wanted[..] {
        return Err(Stop::undefined(format_args!(
            "a tensor of the sizes {:?} is put in a slice of {wanted:?}",
            part.sizes()
        )));
    }
    m.charge(part.len() as u64)?;
    slice
        .points()
        .enumerate()
        .try_for_each(|(position, point)| whole.set_at(&point, &part.get(position)))
}

#[interface]
impl Combine for ParallelInsertSlice {
    fn destination(&self, ir: &Ir) -> Value {
        self.dest(ir)
    }

    fn combine(&self, ir: &Ir, m: &mut Machine, result: &mut Tensor) -> Result<(), Stop> {
        insert_slice(ir, m, (*self).into(), &self.kept_dims(ir), result)
    }
}

fn reshape(ir: &Ir, m: &mut Machine, op: Op, sizes: &[i64]) -> Result<(), Stop> {
    let tensor = m.take_tensor(op, ir.operand(op, 0))?.reshaped(sizes)?;
    m.set_tensor(ir.result(op, 0), tensor)
}

fn merged_sizes(ir: &Ir, op: Op, split: &[i64]) -> Indices {
    groups_of(ir, op)
        .into_iter()
        .map(|group| split[group].iter().fold(1i64, |all, &it| all.saturating_mul(it)))
        .collect()
}

/// For each element of the slices of a gather or a scatter, its subscripts in the whole tensor.
fn gathered_points(
    whole: &[i64],
    indices: &Tensor,
    dims: &[i64],
) -> Result<impl Iterator<Item = Indices>, Stop> {
    let coordinates = integers(indices)?;
    let slice = gathered_sizes(whole, &[0], dims, false);
    let tuples = Vec::from_iter(coordinates.chunks(dims.len()).map(Indices::from_slice));
    Ok(tuples.into_iter().flat_map(move |tuple| {
        let place = move |mut point: Indices| {
            dims.iter().zip(&tuple).for_each(|(&dim, &index)| point[dim as usize] = index);
            point
        };
        Vec::from_iter(points(&slice).map(place))
    }))
}

#[interface]
impl Execute for Extract {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        m.set(self.result(ir), m.tensor(self.tensor(ir))?.at(&m.indices(&self.indices(ir))?)?)
    }

    fn subscripts(&self, ir: &Ir) -> Option<(Value, Values)> {
        Some((self.tensor(ir), self.indices(ir)))
    }
}

#[interface]
impl Execute for Insert {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let mut tensor = m.take_tensor(*self, self.tensor(ir))?;
        tensor.set_at(&m.indices(&self.indices(ir))?, m.get(self.scalar(ir)))?;
        m.set_tensor(self.result(ir), tensor)
    }

    fn subscripts(&self, ir: &Ir) -> Option<(Value, Values)> {
        Some((self.tensor(ir), self.indices(ir)))
    }
}

meanings! {
    Cast => |op, ir, m| m.set_tensor(op.dest(ir), m.tensor(op.source(ir))?);
    Bitcast => |op, ir, m| {
        let tensor = m.take_tensor(op, op.source(ir))?.bitcast(ir.ty(op.dest(ir)).element());
        m.set_tensor(op.dest(ir), tensor)
    };
    Rank => |op, ir, m| m.set(op.result(ir), Datum::index(m.tensor(op.tensor(ir))?.sizes().len() as i64));
    Dim => |op, ir, m| {
        let (tensor, dim) = (m.tensor(op.source(ir))?, m.index(op.index(ir))?);
        let size = usize::try_from(dim).ok().and_then(|dim| tensor.sizes().get(dim));
        let size = size.ok_or_else(|| Stop::undefined(format_args!("there is no dimension {dim}")))?;
        m.set(op.result(ir), Datum::index(*size))
    };
    Empty => |op, ir, m| {
        let ty = ir.ty(op.result(ir));
        let sizes = m.mixed_indices(ty.dims(), &op.dynamic_sizes(ir))?;
        m.set_tensor(op.result(ir), Tensor::splat(ty.element().repr(), &sizes, Datum::POISON)?)
    };
    Splat => |op, ir, m| {
        let ty = ir.ty(op.result(ir));
        let sizes = m.mixed_indices(ty.dims(), &op.dynamic_sizes(ir))?;
        m.set_tensor(op.result(ir), Tensor::splat(ty.element().repr(), &sizes, m.get(op.input(ir)).clone())?)
    };
    FromElements => |op, ir, m| {
        let mut elements = m.get_all(&op.elements(ir)).into_iter();
        m.build_tensor(op.result(ir), ir.ty(op.result(ir)).dims(), |_, _| Ok(elements.next().unwrap_or(Datum::POISON)))
    };
    Generate => |op, ir, m| {
        let sizes = m.mixed_indices(ir.ty(op.result(ir)).dims(), &op.dynamic_sizes(ir))?;
        m.build_tensor(op.result(ir), &sizes, |m, point| run_body(m, op.body(ir), point))
    };

    ExtractSlice => |op, ir, m| {
        let whole = m.tensor(op.source(ir))?;
        let slice = Window::new(ir, m, op.into(), whole.sizes())?;
        let mut points = slice.points();
        m.build_tensor(op.result(ir), &slice.kept_sizes(&op.kept_dims(ir)), |_, _| whole.at(&points.next().unwrap_or_default()))
    };
    InsertSlice => |op, ir, m| {
        let mut whole = m.take_tensor(op, op.dest(ir))?;
        insert_slice(ir, m, op.into(), &op.kept_dims(ir), &mut whole)?;
        m.set_tensor(op.result(ir), whole)
    };
    Reshape => |op, ir, m| reshape(ir, m, op.into(), &integers(&*m.tensor(op.shape(ir))?)?);
    CollapseShape => |op, ir, m| {
        let sizes = merged_sizes(ir, op.into(), m.tensor(op.src(ir))?.sizes());
        reshape(ir, m, op.into(), &sizes)
    };
    ExpandShape => |op, ir, m| {
        let sizes = evaluate(m, &op.sizes(ir))?;
        let old = Indices::from_slice(m.tensor(op.src(ir))?.sizes());
        if merged_sizes(ir, op.into(), &sizes) != old {
            return Err(Stop::undefined(format_args!("the sizes {old:?} cannot be split into {sizes:?}")));
        }
        reshape(ir, m, op.into(), &sizes)
    };
    Pad => |op, ir, m| {
        let source = m.tensor(op.source(ir))?;
        let [low, high] = op.amounts(ir);
        let (low, high) = (evaluate(m, &low)?, evaluate(m, &high)?);
        if low.iter().chain(&high).any(|&amount| amount < 0) {
            return Err(Stop::undefined("it pads by a negative amount"));
        }
        let dims = || 0..low.len();
        let sizes = Indices::from_iter(dims().map(|dim| source.sizes()[dim].saturating_add(low[dim]).saturating_add(high[dim])));
        m.build_tensor(op.result(ir), &sizes, |m, point| {
            let inner = Indices::from_iter(dims().map(|dim| point[dim] - low[dim]));
            let is_inside = dims().all(|dim| (0..source.sizes()[dim]).contains(&inner[dim]));
            if is_inside { source.at(&inner) } else { run_body(m, op.body(ir), point) }
        })
    };
    Concat => |op, ir, m| {
        let dim = op.dim(ir) as usize;
        let inputs = op.inputs(ir).iter().map(|&it| m.tensor(it)).collect::<Result<Vec<_>, _>>()?;
        let mut sizes = Indices::from_slice(inputs[0].sizes());
        for other in inputs[1..].iter().map(|it| it.sizes()) {
            if (0..sizes.len()).any(|it| it != dim && sizes[it] != other[it]) {
                return Err(Stop::undefined(format_args!("its inputs have the sizes {:?} and {other:?}", inputs[0].sizes())));
            }
            sizes[dim] = sizes[dim].saturating_add(other[dim]);
        }
        let mut whole = m.new_tensor(inputs[0].element(), &sizes)?;
        let mut start = 0;
        for input in &inputs {
            for (position, mut point) in points(input.sizes()).enumerate() {
                point[dim] += start;
                whole.set_at(&point, &input.get(position))?;
            }
            start += input.sizes()[dim];
        }
        m.set_tensor(op.result(ir), whole)
    };
    Gather => |op, ir, m| {
        let (whole, indices, dims) = (m.tensor(op.source(ir))?, m.tensor(op.indices(ir))?, op.gather_dims(ir));
        let mut sizes = gathered_sizes(whole.sizes(), indices.sizes(), dims, false);
        if ir.ty(op.result(ir)).rank() != Some(sizes.len()) {
            sizes = gathered_sizes(whole.sizes(), indices.sizes(), dims, true);
        }
        let mut points = gathered_points(whole.sizes(), &indices, dims)?;
        m.build_tensor(op.result(ir), &sizes, |_, _| whole.at(&points.next().unwrap_or_default()))
    };
    Scatter => |op, ir, m| {
        let (slices, indices, dims) = (m.tensor(op.source(ir))?, m.tensor(op.indices(ir))?, op.scatter_dims(ir));
        let mut whole = m.take_tensor(op, op.dest(ir))?;
        let sizes = Indices::from_slice(whole.sizes());
        if ![false, true].iter().any(|&it| gathered_sizes(&sizes, indices.sizes(), dims, it) == slices.sizes()) {
            return Err(Stop::undefined(format_args!("slices of the sizes {:?} do not suit {sizes:?}", slices.sizes())));
        }
        m.charge(slices.len() as u64)?;
        for (position, point) in gathered_points(&sizes, &indices, dims)?.enumerate() {
            whole.set_at(&point, &slices.get(position))?;
        }
        m.set_tensor(op.result(ir), whole)
    };
}
