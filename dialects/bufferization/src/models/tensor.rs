//! The ops of the `tensor` dialect. Those that fill a tensor become `linalg` ops, and are in that crate.

use xopt_affine::folded_apply;
use xopt_ir::prelude::*;
use xopt_ir::{Mixed, points};
use xopt_memref::{self as memref, CopyOp, Slice};
use xopt_shapes::groups_of;
use xopt_tensor::*;

use crate::buffers::{Buffers, cast_to, memref_type};
use crate::interface::{Access, Bufferize, Source};

/// For each op: what it does with its first operand, where its result is, and what it becomes.
macro_rules! models {
    ($($op:ident: $access:ident, $source:expr => |$this:ident, $ir:ident, $cx:pat_param| $body:expr;)*) => {$(
        #[interface]
        impl Bufferize for $op {
            fn access(&self, _: &Ir, operand: usize) -> Access {
                if operand == 0 { Access::$access } else { Access::READ }
            }

            fn source(&self, _: &Ir, _: usize) -> Source {
                $source
            }

            fn bufferize(&self, $ir: &mut Ir, $cx: &mut Buffers) -> Result<Values, String> {
                let $this = *self;
                Ok($body.into_values($ir))
            }
        }
    )*};
}

models! {
    Dim: NONE, Source::Fresh => |op, ir, _| memref::Dim::build(ir, op.source(ir), op.index(ir));
    Rank: NONE, Source::Fresh => |op, ir, _| memref::Rank::build(ir, op.tensor(ir));
    Extract: READ, Source::Fresh => |op, ir, _| memref::Load::build(ir, op.tensor(ir), &op.indices(ir));
    Empty: NONE, Source::Undefined => |op, ir, cx| {
        let ty = ir.ty(op.result(ir));
        cx.allocate(ir, ty, &Mixed::join(ty.dims(), &op.dynamic_sizes(ir)))
    };
    FromElements: NONE, Source::Fresh => |op, ir, cx| from_elements(op, ir, cx);
    Concat: READ, Source::Fresh => |op, ir, cx| concat(op, ir, cx)?;
    ExtractSlice: NONE, Source::View(0) => |op, ir, _| {
        Buffers::subview(ir, op.source(ir), &op.slice(ir), ir.ty(op.result(ir)))?
    };
    ExpandShape: NONE, Source::View(0) => |op, ir, cx| {
        let shape = ir.ty(op.result(ir)).dims();
        let known = |(size, &fixed): (Mixed, &i64)| if fixed == DYNAMIC { size } else { Mixed::Constant(fixed) };
        let sizes = Vec::from_iter(op.sizes(ir).into_iter().zip(shape).map(known));
        let groups = groups_of(ir, op);
        view_or_copy(ir, cx, op.src(ir), |ir, source| memref::ExpandShape::of_groups(ir, source, &groups, &sizes, shape))?
    };
    CollapseShape: NONE, Source::View(0) => |op, ir, cx| {
        let groups = groups_of(ir, op);
        view_or_copy(ir, cx, op.src(ir), |ir, source| memref::CollapseShape::of_groups(ir, source, &groups))?
    };
    Reshape: NONE, Source::View(0) => |op, ir, cx| {
        let [source, shape] = [op.source(ir), op.shape(ir)];
        // An unranked buffer from outside must be packed, as `memref.reshape` requires.
        let source = memref::uncast(ir, source).unwrap_or(source);
        let is_packed = ir.ty(source).layout().is_none();
        let source = if is_packed { source } else { cx.copy_of(ir, source)? };
        let ty = memref_type(ir.ty(op.result(ir)), None, ir.ty(source).memory_space());
        memref::Reshape::build(ir, source, shape, ty)
    };
}

fn view_or_copy<T>(
    ir: &mut Ir,
    cx: &mut Buffers,
    source: Value,
    view: impl Fn(&mut Ir, Value) -> Option<T>,
) -> Result<T, String> {
    if let Some(view) = view(ir, source) {
        return Ok(view);
    }
    let copy = cx.copy_of(ir, source)?;
    view(ir, copy).ok_or_else(|| "has sizes that are too large".into())
}

fn from_elements(op: FromElements, ir: &mut Ir, cx: &mut Buffers) -> Value {
    let ty = ir.ty(op.result(ir));
    let buffer = cx.allocate(ir, ty, &Mixed::join(ty.dims(), &[]));
    let count =
        if op.elements(ir).is_empty() { 0 } else { ty.dims().iter().copied().max().unwrap_or(0) };
    let indices = Vec::from_iter((0..count).map(|index| xopt_arith::index(ir, index)));
    for (element, point) in op.elements(ir).into_iter().zip(points(ty.dims())) {
        memref::Store::build(
            ir,
            element,
            buffer,
            &Values::from_iter(point.iter().map(|&it| indices[it as usize])),
        );
    }
    buffer
}

fn concat(op: Concat, ir: &mut Ir, cx: &mut Buffers) -> Result<Value, String> {
    let dim = op.dim(ir) as usize;
    let inputs = op.inputs(ir);
    let parts = Vec::from_iter(inputs.iter().map(|&input| memref::sizes(ir, input)));
    let sum = AffineExpr::symbol(0) + AffineExpr::symbol(1);
    let mut starts = vec![Mixed::Constant(0)];
    for part in &parts {
        starts.push(folded_apply(ir, sum, &[starts[starts.len() - 1], part[dim]]));
    }
    let mut sizes = parts[0].clone();
    sizes[dim] = starts[parts.len()];
    let buffer = cx.allocate(ir, ir.ty(op.result(ir)), &sizes);
    for ((&input, part), &start) in inputs.iter().zip(&parts).zip(&starts) {
        let mut slice = Slice::from_origin(part);
        slice.offsets[dim] = start;
        if !ir.ty(input).dims().contains(&0) {
            let view = Buffers::subview(ir, buffer, &slice, ir.ty(input))?;
            CopyOp::build(ir, input, view);
        }
    }
    Ok(buffer)
}

#[interface]
impl Bufferize for Cast {
    fn access(&self, _: &Ir, _: usize) -> Access {
        Access::NONE
    }

    fn source(&self, _: &Ir, _: usize) -> Source {
        Source::Same(0)
    }

    fn bufferize(&self, ir: &mut Ir, _: &mut Buffers) -> Result<Values, String> {
        let source = ir.operand(*self, 0);
        let (from, to) = (ir.ty(source), ir.ty(self.dest(ir)));
        let ty = match from.rank().and(to.rank()) {
            Some(_) => memref_type(to, from.layout(), from.memory_space()),
            None => crate::buffers::any_layout(to, from.memory_space()),
        };
        Ok(smallvec![cast_to(ir, source, ty)])
    }
}

#[interface]
impl Bufferize for Insert {
    fn bufferize(&self, ir: &mut Ir, _: &mut Buffers) -> Result<Values, String> {
        memref::Store::build(ir, self.scalar(ir), self.tensor(ir), &self.indices(ir));
        Ok(smallvec![self.tensor(ir)])
    }
}

#[interface]
impl Bufferize for InsertSlice {
    fn access(&self, ir: &Ir, operand: usize) -> Access {
        let slice = self.slice(ir).resolved(ir);
        let shape = ir.ty(self.dest(ir)).static_shape();
        match operand {
            0 => Access::READ,
            _ if slice.is_from_origin() && shape == Some(&slice.shape()) => Access::OVERWRITE,
            _ => Access::UPDATE,
        }
    }

    fn bufferize(&self, ir: &mut Ir, _: &mut Buffers) -> Result<Values, String> {
        let (source, dest) = (ir.operand(*self, 0), self.dest(ir));
        let view = Buffers::subview(ir, dest, &self.slice(ir), ir.ty(source))?;
        CopyOp::build(ir, source, view);
        Ok(smallvec![dest])
    }
}
