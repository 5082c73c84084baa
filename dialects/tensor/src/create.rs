//! Ops that make a tensor from no other.

use xopt_ir::prelude::*;
use xopt_ir::{Mixed, Speculation};

use crate::cast::{Cast, replace_through_cast, sharpened};
use crate::interfaces::ResultSizes;
use crate::types::{RankedTensor, verify_dynamic_sizes, with_constant_sizes};

constraint! {
    StaticTensor = "statically shaped tensor of any type values", |ty| ty.is_tensor() && ty.has_static_shape();
}

/// A tensor of which only the shape counts. Its elements are poison: `%t = tensor.empty(%n) : tensor<?x4xf32>`.
#[op(
    name = "tensor.empty",
    traits(NoMemoryEffect, TypeAgnostic),
    format = "`(` $dynamicSizes `)` attr-dict `:` type($result)",
    verify = |op: Empty, ir| verify_dynamic_sizes(ir, op.into(), op.dynamic_sizes(ir).len())
)]
pub struct Empty {
    #[name = "dynamicSizes"]
    dynamic_sizes: Operands<Index>,
    result: Output<RankedTensor>,
}

impl Empty {
    /// One of these sizes.
    pub fn of_sizes(ir: &mut Ir, sizes: &[Mixed], element: Type) -> Empty {
        let (shape, values) = Mixed::split(sizes);
        Empty::build(ir, &values, Type::tensor(&shape, element))
    }
}

/// A tensor with one value throughout: `%t = tensor.splat %x[%n] : tensor<?xf32>`.
#[op(
    name = "tensor.splat",
    traits(NoMemoryEffect),
    format = "$input (`[` $dynamicSizes^ `]`)? attr-dict `:` type($aggregate)",
    verify = |op: Splat, ir| verify_dynamic_sizes(ir, op.into(), op.dynamic_sizes(ir).len()),
    result_name = |_: Splat, _, _| Some("splat".into())
)]
pub struct Splat {
    #[ty(Type::element(result), "operand type matches element type of result")]
    input: Operand<AnyType>,
    #[name = "dynamicSizes"]
    dynamic_sizes: Operands<Index>,
    #[name = "aggregate"]
    result: Output<RankedTensor>,
}

/// A tensor whose body gives the element at each point.
///
/// ```mlir
/// %t = tensor.generate %n { ^bb0(%i: index): tensor.yield %i : index } : tensor<?xindex>
/// ```
#[op(
    name = "tensor.generate",
    traits(RecursiveEffects),
    terminator = Yield,
    format = "$dynamicExtents $body attr-dict `:` type($result)",
    verify = verify_generate,
    result_name = |_: Generate, _, _| Some("generated".into())
)]
pub struct Generate {
    #[name = "dynamicExtents"]
    dynamic_sizes: Operands<Index>,
    result: Output<RankedTensor>,
    body: Body,
}

/// Ends the body of a [`Generate`] or a [`Pad`](crate::Pad) with an element.
#[op(
    name = "tensor.yield",
    traits(Pure, ReturnLike),
    format = "$value attr-dict `:` type($value)",
    verify = verify_yield
)]
pub struct Yield {
    value: Operand<AnyType>,
}

fn verify_yield(op: Yield, ir: &Ir) -> Result {
    let has_parent =
        ir.parent_op(op).is_some_and(|it| ir.name(it).def().terminator == Some(Yield::NAME));
    ensure!(ir, op, has_parent, "expects parent op to be one of 'tensor.generate, tensor.pad'");
    Ok(())
}

/// What a body that ends in a [`Yield`] gives.
pub(crate) fn yielded(ir: &Ir, body: Block) -> Option<Value> {
    Some(ir.cast::<Yield>(ir.last_op(body)?)?.value(ir))
}

fn verify_generate(op: Generate, ir: &Ir) -> Result {
    let ty = ir.ty(op.result(ir));
    let has_sizes = op.dynamic_sizes(ir).len() == Mixed::count_dynamic(ty.dims());
    ensure!(
        ir,
        op,
        has_sizes,
        "must have as many index operands as dynamic extents in the result type"
    );
    let args = ir.types_of(ir.args(op.body(ir)));
    ensure!(ir, op, args.iter().all(|&it| it == Type::INDEX), "all body arguments must be index");
    ensure!(
        ir,
        op,
        args.len() == ty.dims().len(),
        "must have one body argument per input dimension"
    );
    let is_element = yielded(ir, op.body(ir)).is_some_and(|it| ir.ty(it) == ty.element());
    ensure!(
        ir,
        op,
        is_element,
        "body must be terminated with a `yield` operation of the tensor element type"
    );
    Ok(())
}

#[interface(ops(Empty, Splat, Generate))]
impl ResultSizes for _ {
    fn known_size(&self, ir: &Ir, dim: usize) -> Option<Mixed> {
        Mixed::join(ir.ty(self.result(ir)).dims(), &self.dynamic_sizes(ir)).get(dim).copied()
    }
}

/// A size may be negative, or too large to allocate, unless it is that of another tensor.
#[interface(ops(Empty, Splat))]
impl Speculation for _ {
    fn is_speculatable(&self, ir: &Ir) -> bool {
        self.dynamic_sizes(ir).is_empty()
    }
}

/// A tensor of these elements, row after row: `%t = tensor.from_elements %a, %b : tensor<2xf32>`.
#[op(
    name = "tensor.from_elements",
    traits(Pure, TypeAgnostic),
    format = "$elements attr-dict `:` type($result)",
    verify = verify_elements,
    result_name = |_: FromElements, _, _| Some("from_elements".into())
)]
pub struct FromElements {
    #[ty(Type::element(result), "operand types match result element type")]
    elements: Operands<AnyType>,
    result: Output<StaticTensor>,
}

fn verify_elements(op: FromElements, ir: &Ir) -> Result {
    let is_complete = ir.ty(op.result(ir)).element_count() == Some(op.elements(ir).len());
    ensure!(ir, op, is_complete, "failed to verify that operand types match result element type");
    Ok(())
}

#[fold(ops(FromElements, Splat))]
fn constant_elements(op: Op, ir: &Ir, operands: &[Attr]) -> Option<[Attr; 1]> {
    let ty = ir.ty(ir.result(op, 0));
    ty.element().width().and(ty.static_shape())?;
    let number = |attr: &Attr| attr.as_splat().filter(|it| *it != Scalar::Poison);
    let numbers: Vec<Scalar> = operands.iter().map(number).collect::<Option<_>>()?;
    Some([ir.dense_attr(Dense::new(ty, numbers))])
}

/// Sizes that are constants belong in the type.
#[pattern(canonicalize, ops(Empty, Generate))]
fn constant_sizes(op: Op, ir: &mut Ir) -> Option<Rewritten> {
    let sizes = Values::from_iter(ir.operands(op));
    let (ty, sizes) = with_constant_sizes(ir, ir.ty(ir.result(op, 0)), &sizes)?;
    let new = ir.rebuild(op, &[ty]);
    ir.set_operands(new, &sizes);
    Some(replace_through_cast(ir, op, ir.result(new, 0)))
}

#[pattern(canonicalize)]
fn cast_of_empty(op: Cast, ir: &mut Ir) -> Option<Rewritten> {
    let empty: Empty = sharpened(ir, op)?;
    let ty = ir.ty(op.dest(ir));
    let sizes = Mixed::join(ir.ty(op.source(ir)).dims(), &empty.dynamic_sizes(ir));
    let open = Vec::from_iter(
        sizes.into_iter().zip(ty.dims()).filter(|it| *it.1 == DYNAMIC).map(|it| it.0),
    );
    let new = Empty::build(ir, &Mixed::split(&open).1, ty);
    Some(ir.replace_op(op, new))
}
