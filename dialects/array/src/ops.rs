//! The dialect's types and ops. An array is a builtin tensor of `f64`.

use std::ops::Range;

use xopt::ir::Callee;
use xopt::prelude::*;

/// The type of a value whose shape has not been inferred yet.
#[typedef(name = "array.any")]
pub struct Any {}

/// One part of a [`Record`].
#[attribute(name = "array.member", format = "`` $name `:` $holds")]
pub struct Member {
    name: Ident,
    holds: Type,
}

/// Values by name: `!array.record<"mean" : tensor<f64>, "rest" : tensor<3xf64>>`.
#[typedef(name = "array.record")]
pub struct Record {
    members: Vec<Member>,
}

constraint! {
    pub Array = "statically shaped tensor of f64",
        |ty| ty.is_tensor() && ty.has_static_shape() && ty.element() == Type::F64;
}

/// `%x = array.constant dense<[1.0, 2.0]> : tensor<2xf64>`
#[op(name = "array.constant", traits(Pure, ConstantLike), format = "attr-dict $value")]
pub struct Constant {
    value: TypedAttr,
    #[ty(value)]
    result: Output<Array>,
}

/// What a [`Zip`] does with two numbers.
#[attribute(width = 32)]
#[allow(missing_docs)]
pub enum Arithmetic {
    Add,
    Sub,
    Mul,
    Div,
}

/// Combines two arrays, element by element. One of lower rank is repeated along the first axes.
#[op(
    name = "array.zip",
    traits(Pure),
    format = "$arithmetic operands attr-dict `:` functional-type(operands, results)"
)]
pub struct Zip {
    arithmetic: Arithmetic,
    lhs: Operand<AnyType>,
    rhs: Operand<AnyType>,
    result: Output<AnyType>,
}

const UNARY: &str = "$input attr-dict `:` type($input) `to` type($result)";

/// Adds along the first axis.
#[op(name = "array.sum", traits(Pure), format = UNARY)]
pub struct Sum {
    input: Operand<AnyType>,
    result: Output<AnyType>,
}

/// Reverses the order of the axes.
#[op(name = "array.flip", traits(Pure), format = UNARY)]
pub struct Flip {
    input: Operand<AnyType>,
    result: Output<AnyType>,
}

/// The same value, with more or less known of its shape.
#[op(name = "array.cast", traits(Pure), format = UNARY)]
pub struct Cast {
    input: Operand<AnyType>,
    result: Output<AnyType>,
}

/// Makes a record: `%r = array.pack ["x"] = %x : (tensor<f64>) -> !array.any`.
#[op(
    name = "array.pack",
    traits(Pure),
    format = "$names `=` $values attr-dict `:` functional-type($values, results)",
    verify = verify_pack
)]
pub struct Pack {
    names: Vec<Ident>,
    values: Operands<AnyType>,
    result: Output<AnyType>,
}

fn verify_pack(op: Pack, ir: &Ir) -> Result {
    ensure!(ir, op, op.names(ir).len() == op.values(ir).len(), "needs a name for each value");
    Ok(())
}

/// One member of a record: `%x = array.get %r["x"] : !array.any to !array.any`.
#[op(
    name = "array.get",
    traits(Pure),
    format = "$input `[` $member `]` attr-dict `:` type($input) `to` type($result)"
)]
pub struct Get {
    input: Operand<AnyType>,
    member: Ident,
    result: Output<AnyType>,
}

/// Prints the elements of an array, one on each line.
#[op(name = "array.show", format = "$input attr-dict `:` type($input)")]
pub struct ShowArray {
    input: Operand<AnyType>,
}

/// Calls a function with arguments of any shape.
#[op(
    name = "array.call",
    format = "$function `(` $inputs `)` attr-dict `:` functional-type($inputs, results)"
)]
pub struct Call {
    function: SymbolRef,
    inputs: Operands<AnyType>,
    result: Output<AnyType>,
}

#[interface]
impl xopt::ir::Call for Call {
    fn callee(&self, ir: &Ir) -> Callee {
        Callee::Symbol(Attr::symbol(self.function(ir)))
    }

    fn arguments(&self, ir: &Ir) -> Range<usize> {
        0..self.inputs(ir).len()
    }

    fn build_cast(&self, ir: &mut Ir, value: Value, to: Type) -> Option<Value> {
        Some(Cast::build(ir, value, to).result(ir))
    }
}
