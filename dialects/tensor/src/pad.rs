//! `tensor.pad`.

use xopt_affine::folded_apply;
use xopt_ir::prelude::*;
use xopt_ir::{Mixed, MixedList, Speculation};
use xopt_shapes::sum;

use crate::cast::{Cast, more_static, replace_through_cast, sharpened};
use crate::create::{Yield, yielded};
use crate::interfaces::ResultSizes;
use crate::sizes::size;
use crate::types::{RankedTensor, joined, producer, with_shape};

/// A tensor with more elements before and after the source in each dimension, which the body gives.
///
/// ```mlir
/// %b = tensor.pad %a low[1] high[%n] { ^bb0(%i: index): tensor.yield %zero : f32 } : tensor<4xf32> to tensor<?xf32>
/// ```
#[op(
    name = "tensor.pad",
    traits(RecursiveEffects),
    terminator = Yield,
    format = "$source (`nofold` $nofold^)? `low` `` custom<DynamicIndexList>($low, $static_low)
        `high` `` custom<DynamicIndexList>($high, $static_high) $region attr-dict `:` type($source) `to` type($result)",
    verify = verify,
    result_name = |_: Pad, _, _| Some("padded".into())
)]
pub struct Pad {
    source: Operand<RankedTensor>,
    low: Operands<Index>,
    high: Operands<Index>,
    static_low: I64Array,
    static_high: I64Array,
    nofold: Flag,
    result: Output<RankedTensor>,
    #[name = "region"]
    body: Body,
}

fn padded_shape(source: &[i64], [low, high]: &[MixedList; 2]) -> Vec<i64> {
    let size = |dim: usize| sum(sum(source[dim], low[dim].or_dynamic()), high[dim].or_dynamic());
    (0..source.len()).map(size).collect()
}

impl Pad {
    /// One that pads with a value. Its type says all that follows from the rest.
    pub fn with_value(ir: &mut Ir, source: Value, amounts: &[MixedList; 2], value: Value) -> Pad {
        let shape = padded_shape(ir.ty(source).dims(), amounts);
        let pad = Pad::build(ir, source, &[], &[], &[], &[], with_shape(ir.ty(source), &shape));
        let body = ir.append_block(ir.region(pad, 0), &vec![Type::INDEX; shape.len()]);
        ir.at(Point::End(body), |ir| Yield::build(ir, value));
        pad.set_amounts(ir, amounts)
    }

    /// How many elements come before the source in each dimension, and how many after.
    pub fn amounts(self, ir: &Ir) -> [MixedList; 2] {
        [
            Mixed::join(self.static_low(ir), &self.low(ir)),
            Mixed::join(self.static_high(ir), &self.high(ir)),
        ]
    }

    /// Whether a constant amount is negative, so that running it is undefined.
    pub fn is_negative(self, ir: &Ir) -> bool {
        self.amounts(ir).iter().flatten().any(|it| matches!(it, Mixed::Constant(..0)))
    }

    fn set_amounts(self, ir: &mut Ir, amounts: &[MixedList; 2]) -> Pad {
        let [low, high] = amounts.each_ref().map(|list| Mixed::split(list));
        self.set_static_low(ir, &low.0)
            .set_low(ir, &low.1)
            .set_static_high(ir, &high.0)
            .set_high(ir, &high.1)
    }

    /// What it pads with, if that is the same everywhere: a value from outside, or a constant inside.
    pub fn uniform_value(self, ir: &Ir) -> Option<Value> {
        if !ir.has_no_effects(self) {
            return None;
        }
        yielded(ir, self.body(ir))
            .filter(|&it| !ir.is_defined_inside(it, self) || ir.constant(it).is_some())
    }
}

fn verify(op: Pad, ir: &Ir) -> Result {
    let (from, to) = (ir.ty(op.source(ir)), ir.ty(op.result(ir)));
    let rank = from.dims().len();
    let lists = [(op.static_low(ir), op.low(ir)), (op.static_high(ir), op.high(ir))];
    let is_complete = lists
        .iter()
        .all(|(all, values)| all.len() == rank && Mixed::count_dynamic(all) == values.len());
    ensure!(
        ir,
        op,
        is_complete,
        "failed to infer expectedType from sourceType '{from}', specified resultType is '{to}'"
    );
    let shape = padded_shape(from.dims(), &op.amounts(ir));
    let agrees = |(&inferred, &given): (&i64, &i64)| inferred == given || inferred == DYNAMIC;
    let fits = to.rank() == Some(rank) && shape.iter().zip(to.dims()).all(agrees);
    let shown = Vec::from_iter(shape.iter().map(|&size| if size < 0 { DYNAMIC } else { size }));
    ensure!(
        ir,
        op,
        fits,
        "specified type '{to}' does not match the inferred type '{}'",
        with_shape(from, &shown)
    );
    let args = ir.types_of(ir.args(op.body(ir)));
    ensure!(ir, op, args.len() == rank, "expected the block to have {rank} arguments");
    for (index, &ty) in args.iter().enumerate() {
        ensure!(ir, op, ty == Type::INDEX, "expected block argument {} to be an index", index + 1);
    }
    let is_element = yielded(ir, op.body(ir)).is_some_and(|it| ir.ty(it) == to.element());
    ensure!(ir, op, is_element, "expected yield type to match shape element type");
    Ok(())
}

#[interface]
impl Speculation for Pad {
    fn is_speculatable(&self, ir: &Ir) -> bool {
        let is_plain = self.static_low(ir).iter().chain(self.static_high(ir)).all(|&it| it >= 0);
        is_plain
            && ir.ty(self.source(ir)).has_static_shape()
            && ir.ops(self.body(ir)).all(|op| ir.is_pure(op))
    }
}

#[interface]
impl ResultSizes for Pad {
    fn build_size(&self, ir: &mut Ir, _: usize, dim: usize) -> Option<Mixed> {
        let [low, high] = self.amounts(ir);
        let parts = [size(ir, self.source(ir), dim), low[dim], high[dim]];
        let [inside, before, after] = [0, 1, 2].map(AffineExpr::symbol);
        Some(folded_apply(ir, inside + before + after, &parts))
    }
}

#[pattern(canonicalize)]
fn no_padding(op: Pad, ir: &mut Ir) -> Option<Rewritten> {
    let source = op.source(ir);
    let (from, to) = (ir.ty(source), ir.ty(op.result(ir)));
    let is_zero =
        op.amounts(ir).iter().flatten().all(|it| it.resolved(ir, 0) == Mixed::Constant(0));
    let is_valid =
        op.static_low(ir).iter().chain(op.static_high(ir)).all(|&it| it >= 0 || it == DYNAMIC);
    let adds_nothing = is_zero || from == to && to.has_static_shape() && is_valid;
    let applies =
        adds_nothing && !op.nofold(ir) && source != op.result(ir) && from.element() == to.element();
    (applies && from.has_compatible_shape(to)).then(|| replace_through_cast(ir, op, source))
}

/// Constant amounts, and what a cast of the source forgot, make the type more precise.
#[pattern(canonicalize)]
fn more_static_padding(op: Pad, ir: &mut Ir) -> Option<Rewritten> {
    let source = more_static(ir, op.source(ir)).unwrap_or(op.source(ir));
    let amounts = op.amounts(ir).map(|list| Mixed::resolve_all(ir, &list, 0));
    if source == op.source(ir) && amounts == op.amounts(ir) {
        return None;
    }
    let old = ir.ty(op.result(ir));
    let shape = padded_shape(ir.ty(source).dims(), &amounts);
    if shape.iter().any(|&size| size < 0 && size != DYNAMIC) {
        return None;
    }
    let new = Pad::from_op_unchecked(ir.rebuild(op, &[joined(old, with_shape(old, &shape))?]));
    new.set_source(ir, source).set_amounts(ir, &amounts);
    Some(replace_through_cast(ir, op, new.result(ir)))
}

#[pattern(canonicalize)]
fn cast_of_padding(op: Cast, ir: &mut Ir) -> Option<Rewritten> {
    let pad = sharpened::<Pad>(ir, op)
        .filter(|&pad| ir.has_one_use(pad.result(ir)) && ir.has_no_effects(pad))?;
    let ty = ir.ty(op.dest(ir));
    let new = ir.rebuild(pad, &[ty]);
    ir.replace_op(op, new);
    Some(ir.erase_op(pad))
}

/// Padding twice with one value is padding once.
#[pattern(canonicalize)]
fn padding_of_padding(op: Pad, ir: &mut Ir) -> Option<Rewritten> {
    let inner = producer::<Pad>(ir, op.source(ir))?;
    let value = op.uniform_value(ir)?;

    if op.nofold(ir)
        || inner.nofold(ir)
        || inner.uniform_value(ir) != Some(value)
        || op.is_negative(ir)
        || inner.is_negative(ir)
    {
        return None;
    }
    let (first, second) = (inner.amounts(ir), op.amounts(ir));
    let total = AffineExpr::symbol(0) + AffineExpr::symbol(1);
    let amounts = [0, 1].map(|side| {
        second[side]
            .iter()
            .zip(&first[side])
            .map(|(&a, &b)| folded_apply(ir, total, &[a, b]))
            .collect()
    });
    let old = ir.ty(op.result(ir));
    let inferred = with_shape(old, &padded_shape(ir.ty(inner.source(ir)).dims(), &amounts));
    let new = Pad::from_op_unchecked(ir.rebuild(op, &[joined(old, inferred).unwrap_or(old)]));
    new.set_source(ir, inner.source(ir)).set_amounts(ir, &amounts);
    Some(replace_through_cast(ir, op, new.result(ir)))
}
