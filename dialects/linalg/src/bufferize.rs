//! How these ops work on buffers, and the ops of the `tensor` dialect that become these.

use xopt_affine::folded_apply;
use xopt_arith::{Builder, index_value};
use xopt_bufferization::{Access, Bufferize, Buffers};
use xopt_ir::prelude::*;
use xopt_ir::{AsOp, IntPredicate, Mixed};
use xopt_memref::{self as memref, CopyOp, Load, Slice, Store};
use xopt_tensor::{Bitcast, Gather, Generate, Pad, ResultSizes, Scatter, Splat};

use crate::generic::{Generic, IndexOp};
use crate::map_reduce::Map;
use crate::relayout::{Pack, Unpack};
use crate::softmax::Softmax;
use crate::structured::{AnyStructured, Structured};

/// Replaces an op by its twin with no results, and gives the buffers that stand for them.
fn in_place(ir: &mut Ir, op: Op) -> Values {
    let count = ir.results(op).len();
    ir.rebuild(op, &[]);
    ir.operands(op).skip(ir.operands(op).len() - count).collect()
}

#[interface(implementing = dyn Structured)]
impl Bufferize for AnyStructured {
    fn access(&self, ir: &Ir, operand: usize) -> Access {
        let op = self.view(ir);
        let is_init = operand >= op.input_count;
        Access {
            reads: if is_init { !op.overwrites(ir, operand) } else { op.reads(ir, operand) },
            writes: is_init,
            escapes: false,
        }
    }

    fn is_elementwise(&self, ir: &Ir, read: usize, written: usize) -> bool {
        let maps = self.view(ir).maps;
        maps[read] == maps[written] && maps[read].as_permutation().is_some()
    }

    fn bufferize(&self, ir: &mut Ir, _: &mut Buffers) -> Result<Values, String> {
        Ok(in_place(ir, self.0))
    }
}

fn indices(ir: &mut Ir, count: usize) -> Values {
    (0..count).map(|dim| IndexOp::build(ir, dim as i64).result(ir)).collect()
}

/// Sets each element of a buffer to what `element` builds from its subscripts.
fn fill_with(
    ir: &mut Ir,
    buffer: Value,
    element: impl FnOnce(&mut Ir, &[Value]) -> Value,
) -> Value {
    Map::build(ir, &[], buffer, |ir, _| {
        let point = indices(ir, ir.ty(buffer).dims().len());
        element(ir, &point)
    });
    buffer
}

/// Moves the body of a `tensor` op to the cursor, and gives the element that it yields.
fn element_from(ir: &mut Ir, body: Block, point: &[Value]) -> Value {
    ir.inline_body(body, ir.cursor(), point)[0]
}

fn allocate_result(
    ir: &mut Ir,
    cx: &mut Buffers,
    op: Op,
    sizes: &dyn ResultSizes,
) -> Result<Value, String> {
    let ty = ir.ty(ir.result(op, 0));
    let sizes: Option<Vec<_>> = (0..ty.dims().len()).map(|dim| sizes.known_size(ir, dim)).collect();
    Ok(cx.allocate(ir, ty, &sizes.ok_or("has sizes that are not known")?))
}

/// For each op: what it does with its second operand, and what it becomes.
macro_rules! models {
    ($($op:ident: $access:ident => |$this:ident, $ir:ident, $cx:pat_param| $body:expr;)*) => {$(
        const _: () = {
            #[derive(Clone, Copy)]
            struct Model(Op);

            impl From<Op> for Model {
                fn from(op: Op) -> Model {
                    Model(op)
                }
            }

            impl AsOp for Model {
                fn as_op(&self) -> Op {
                    self.0
                }
            }

            #[interface(ops($op))]
            impl Bufferize for Model {
                fn access(&self, _: &Ir, operand: usize) -> Access {
                    if operand == 1 { Access::$access } else { Access::READ }
                }

                fn bufferize(&self, $ir: &mut Ir, $cx: &mut Buffers) -> Result<Values, String> {
                    let $this = $op::from_op_unchecked(self.0);
                    Ok($body.into_values($ir))
                }
            }
        };
    )*};
}

models! {
    Softmax: OVERWRITE => |op, ir, _| in_place(ir, op.into());
    Pack: OVERWRITE => |op, ir, _| pack(op, ir);
    Unpack: OVERWRITE => |op, ir, _| unpack(op, ir);
    Pad: READ => |op, ir, cx| pad(op, ir, cx)?;
    Gather: READ => |op, ir, cx| gather(op, ir, cx);
    Scatter: READ => |op, ir, cx| scatter(op, ir, cx)?;
    Generate: READ => |op, ir, cx| {
        let buffer = allocate_result(ir, cx, op.into(), &op)?;
        fill_with(ir, buffer, |ir, point| element_from(ir, op.body(ir), point))
    };
    Splat: READ => |op, ir, cx| {
        let buffer = allocate_result(ir, cx, op.into(), &op)?;
        Map::build(ir, &[], buffer, |ir, _| op.input(ir));
        buffer
    };
    Bitcast: READ => |op, ir, cx| {
        let (source, ty) = (ir.operand(op, 0), ir.ty(op.dest(ir)));
        if ir.ty(source).rank().is_none() || ty.rank().is_none() {
            return Err("has no rank".into());
        }
        let sizes = memref::sizes(ir, source);
        let buffer = cx.allocate(ir, ty, &sizes);
        Generic::elementwise(ir, &[source], &[buffer], |ir, args| smallvec![bitcast(ir, args[0], ty.element())]);
        buffer
    };
}

/// `arith` takes no integers with a sign.
fn bitcast(ir: &mut Ir, value: Value, to: Type) -> Value {
    let signless = |ty: Type| ty.int_width().map_or(ty, Type::int);
    let relabel = |ir: &mut Ir, value: Value, ty: Type| {
        if ir.ty(value) == ty {
            value
        } else {
            xopt_ir::UnrealizedCast::build(ir, &[value], &[ty]).into_values(ir)[0]
        }
    };
    let bits = relabel(ir, value, signless(ir.ty(value)));
    let bits = Builder::new(ir).bitcast(bits, signless(to));
    relabel(ir, bits, to)
}

fn pad(op: Pad, ir: &mut Ir, cx: &mut Buffers) -> Result<Value, String> {
    let source = ir.operand(op, 0);
    let ([low, high], inner) = (op.amounts(ir), memref::sizes(ir, source));
    let [a, b, c] = [0, 1, 2].map(AffineExpr::symbol);
    let sizes = Vec::from_iter(
        (0..inner.len()).map(|dim| folded_apply(ir, a + b + c, &[inner[dim], low[dim], high[dim]])),
    );
    let buffer = cx.allocate(ir, ir.ty(op.result(ir)), &sizes);
    let body = op.body(ir);
    let is_safe_anywhere = !op.is_negative(ir) && ir.ops(body).all(|it| ir.is_pure(it));
    fill_with(ir, buffer, |ir, point| {
        if is_safe_anywhere {
            return element_from(ir, body, point);
        }
        let b = Builder::new(ir);
        let at = Values::from_iter(point.iter().zip(&low).map(|(&index, &low)| b.sub(index, low)));
        load_or(ir, source, &at, &inner, |ir| element_from(ir, body, point))
    });
    if is_safe_anywhere && !ir.ty(source).dims().contains(&0) {
        let view = Buffers::subview(ir, buffer, &Slice::new(&low, &inner), ir.ty(source))?;
        CopyOp::build(ir, source, view);
    }
    Ok(buffer)
}

/// The element of a buffer with these sizes, or what `outside` builds where it has none.
fn load_or(
    ir: &mut Ir,
    buffer: Value,
    at: &[Value],
    sizes: &[Mixed],
    outside: impl FnOnce(&mut Ir) -> Value,
) -> Value {
    let b = Builder::new(ir);
    let Some(is_inside) =
        b.all(at.iter().zip(sizes).map(|(&index, &size)| b.cmp(IntPredicate::Ult, index, size)))
    else {
        return Load::build(ir, buffer, at).result(ir);
    };
    let choice = xopt_scf::If::build(ir, is_inside, &[ir.ty(buffer).element()], |ir| {
        Load::build(ir, buffer, at).into_values(ir)
    });
    choice.otherwise(ir, |ir| smallvec![outside(ir)]);
    ir.result(choice, 0)
}

fn pack(op: Pack, ir: &mut Ir) -> Value {
    let (tiles, source) = (op.tiles(ir), ir.operand(op, 0));
    let padding = op.padding_value(ir).filter(|_| tiles.are_full(ir.ty(source)) != Some(true));
    let sizes = if padding.is_some() { memref::sizes(ir, source) } else { SmallVec::new() };
    fill_with(ir, op.dest(ir), |ir, point| {
        let mut at = Values::from_slice(&point[..tiles.order.len()]);
        tiles.order.iter().zip(point).for_each(|(&dim, &index)| at[dim as usize] = index);
        let b = Builder::new(ir);
        for (tile, &dim) in tiles.dims.iter().enumerate() {
            at[dim as usize] =
                b.add(b.mul(at[dim as usize], tiles.sizes[tile]), point[at.len() + tile]);
        }
        load_or(ir, source, &at, &sizes, |_| padding.unwrap_or(source))
    })
}

fn unpack(op: Unpack, ir: &mut Ir) -> Value {
    let (tiles, source) = (op.tiles(ir), ir.operand(op, 0));
    fill_with(ir, op.dest(ir), |ir, point| {
        let b = Builder::new(ir);
        let outer = |&dim: &i64| {
            let index = point[dim as usize];
            tiles
                .of_dim(dim as usize)
                .map_or(index, |tile| b.div(index, tiles.sizes[tile], Sign::Unsigned))
        };
        let inner = tiles
            .dims
            .iter()
            .zip(&tiles.sizes)
            .map(|(&dim, &size)| b.rem(point[dim as usize], size, Sign::Unsigned));
        let at = Values::from_iter(tiles.order.iter().map(outer).chain(inner));
        Load::build(ir, source, &at).result(ir)
    })
}

/// The subscripts in the whole buffer of the element of a gather's slices that is at `point`.
fn gathered_point(
    ir: &mut Ir,
    whole: Value,
    coordinates: Value,
    dims: &[i64],
    point: &[Value],
) -> Values {
    let rank = ir.ty(whole).dims().len();
    let (tuple, within) = point.split_at(ir.ty(coordinates).dims().len() - 1);
    let mut within = within
        .iter()
        .copied()
        .enumerate()
        .filter(|it| within.len() < rank || !dims.contains(&(it.0 as i64)));
    let subscript = |dim: usize| {
        let Some(position) = dims.iter().position(|&it| it == dim as i64) else {
            return within.next().map(|it| it.1);
        };
        let position = index_value(ir, (position as i64).into());
        let index = Load::build(ir, coordinates, &[tuple, &[position]].concat()).result(ir);
        Some(Builder::new(ir).cast(index, Type::INDEX, Sign::Signed))
    };
    (0..rank).filter_map(subscript).collect()
}

fn gather(op: Gather, ir: &mut Ir, cx: &mut Buffers) -> Value {
    let (whole, coordinates, dims, ty) =
        (ir.operand(op, 0), op.indices(ir), op.gather_dims(ir), ir.ty(op.result(ir)));
    let mut sizes = memref::sizes(ir, coordinates);
    sizes.pop();
    let keeps_rank = ty.dims().len() == sizes.len() + ir.ty(whole).dims().len();
    for (dim, size) in (0..).zip(memref::sizes(ir, whole)) {
        if !dims.contains(&dim) {
            sizes.push(size);
        } else if keeps_rank {
            sizes.push(1.into());
        }
    }
    let buffer = cx.allocate(ir, ty, &sizes);
    fill_with(ir, buffer, |ir, point| {
        let at = gathered_point(ir, whole, coordinates, dims, point);
        Load::build(ir, whole, &at).result(ir)
    })
}

fn scatter(op: Scatter, ir: &mut Ir, cx: &mut Buffers) -> Result<Value, String> {
    let (slices, whole) = (ir.operand(op, 0), cx.copy_of(ir, op.dest(ir))?);
    Generic::elementwise(ir, &[slices], &[], |ir, args| {
        let point = indices(ir, ir.ty(slices).dims().len());
        let at = gathered_point(ir, whole, op.indices(ir), op.scatter_dims(ir), &point);
        Store::build(ir, args[0], whole, &at).into_values(ir)
    });
    Ok(whole)
}
