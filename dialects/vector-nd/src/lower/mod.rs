//! The passes that lower these ops.
//!
//! Each op's rule takes a mask, so that the rule of `vector.mask` only has to hand its own on.

mod lanes;
mod masks;
mod reductions;
mod sums;
mod transfers;

use xopt_ir::prelude::*;
use xopt_pass::OptionValue;
use xopt_pass::prelude::*;
use xopt_vector::support::is_masked;

pub(crate) use self::masks::into_operand as mask_into_operand;
use self::transfers::Unrolling;
use crate::shapes::has_at_most;
use crate::{Mask, MultiReduction, TransferRead, TransferWrite};

/// What a rule builds, or why it declines.
type Lowered<T = Value> = Result<T, String>;

/// Ops are spelled out lane by lane or row by row, so this bounds the code that one becomes.
const MAX_LANES: usize = 1 << 16;

/// Declines an op whose lanes cannot be listed.
fn require_fixed(ir: &Ir, op: impl Into<Op>) -> Lowered<()> {
    let op = op.into();
    let mut types = ir.operand_types(op).into_iter().chain(ir.result_types(op));
    match types.find(|&ty| ty.is_vector() && !has_at_most(ty, MAX_LANES)) {
        Some(ty) => Err(format!("'{ty}' is scalable, or has over {MAX_LANES} lanes")),
        None => Ok(()),
    }
}

/// One that leaves each op in a mask to the rule of the mask.
fn conversion<'a>(illegal: &[&'a str]) -> Conversion<'a> {
    Conversion::of(illegal).legal_if(is_masked)
}

/// Converts, and then folds what is left, as MLIR's passes do.
fn convert_and_fold(conversion: Conversion, root: Op, ir: &mut Ir, cx: &PassCx) -> Result {
    conversion.partial(ir, cx)?;
    let scopes = ir.walk(root).filter(|&op| op == root || ir.has_trait(op, Trait::Isolated));
    for scope in Vec::from_iter(scopes) {
        if ir.contains(scope) {
            Rewrite::new(&[]).run(ir, scope)?;
        }
    }
    Ok(())
}

/// Lowers vector ops to those that back ends take: loads, stores, shuffles and arithmetic.
#[pass(
    name = "lower-vector-ops",
    consumes(
        "vector.bitcast",
        "vector.compressstore",
        "vector.contract",
        "vector.deinterleave",
        "vector.expandload",
        "vector.extract_strided_slice",
        "vector.insert_strided_slice",
        "vector.interleave",
        "vector.mask",
        "vector.multi_reduction",
        "vector.outerproduct",
        "vector.scan",
        "vector.to_elements",
        "vector.transfer_read",
        "vector.transfer_write",
        "vector.transpose",
        "vector.yield"
    ),
    produces("arith", "memref", "scf", "ub", "vector"),
    preference = 1
)]
fn lower_vector_ops(_: Op, ir: &mut Ir, cx: &mut PassCx) -> Result {
    let unrolling = Unrolling { target_rank: 0, is_full: true, tensors: false, scalable: true };
    let conversion = conversion(&["vector.mask", "vector.transfer_read", "vector.transfer_write"])
        .rule(|op, ir, _| mask_into_operand(op, ir))
        .rule(masks::into_arithmetic);
    let conversion = transfers::add_rules(conversion, unrolling);
    lanes::add_rules(sums::add_rules(conversion)).partial(ir, cx)
}

/// Turns the masks around transfers and gathers into their operands.
#[pass(
    name = "lower-vector-mask",
    consumes("vector.mask", "vector.yield"),
    produces("arith", "vector")
)]
fn lower_vector_mask(root: Op, ir: &mut Ir, cx: &mut PassCx) -> Result {
    let conversion = conversion(&["vector.mask"]).rule(|op, ir, _| mask_into_operand(op, ir));
    convert_and_fold(conversion, root, ir, cx)
}

/// How a `vector.multi_reduction` is lowered.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Strategy {
    /// To arithmetic on whole rows.
    #[default]
    InnerParallel,
    /// To a `vector.reduction` for each lane of the result.
    InnerReduction,
}

impl OptionValue for Strategy {
    fn from_text(text: &str) -> Result<Strategy, String> {
        let all = [Strategy::InnerParallel, Strategy::InnerReduction];
        let found = all.into_iter().find(|it| it.to_text() == text);
        found.ok_or_else(|| "expected inner-parallel or inner-reduction".into())
    }

    fn to_text(&self) -> String {
        match self {
            Strategy::InnerParallel => "inner-parallel".into(),
            Strategy::InnerReduction => "inner-reduction".into(),
        }
    }
}

/// Lowers vector.multi_reduction to arithmetic on rows, or to reductions of them.
#[pass(
    name = "lower-vector-multi-reduction",
    consumes("vector.multi_reduction"),
    produces("arith", "vector")
)]
fn lower_vector_multi_reduction(
    root: Op,
    ir: &mut Ir,
    cx: &mut PassCx,
    /// inner-parallel, for arithmetic on rows, or inner-reduction.
    lowering_strategy: Strategy,
) -> Result {
    let conversion = conversion(&["vector.multi_reduction"])
        .rule(|op: MultiReduction, ir, _| reductions::lower(ir, op, None, lowering_strategy))
        .rule(|op: Mask, ir, _| {
            let inner = op.masked_op(ir).and_then(|inner| ir.cast(inner));
            let inner = inner.ok_or("it masks no multi_reduction")?;
            reductions::lower(ir, inner, Some(op.mask(ir)), lowering_strategy)
        });
    convert_and_fold(conversion, root, ir, cx)
}

/// Lowers transfers of several dimensions to loops over transfers of rows.
#[pass(
    name = "convert-vector-to-scf",
    consumes("vector.transfer_read", "vector.transfer_write"),
    produces("arith", "memref", "scf", "ub", "vector")
)]
fn convert_vector_to_scf(
    root: Op,
    ir: &mut Ir,
    cx: &mut PassCx,
    /// Whether to repeat the code for each row, with no loop and no buffer.
    full_unroll: bool,
    /// The most dimensions that a transfer keeps.
    #[default(1)]
    target_rank: usize,
    /// Whether transfers on tensors are lowered too.
    lower_tensors: bool,
    /// Whether a scalable row with gaps becomes a loop over its lanes.
    lower_scalable: bool,
) -> Result {
    let unrolling = Unrolling {
        target_rank: target_rank.max(1),
        is_full: full_unroll,
        tensors: lower_tensors,
        scalable: lower_scalable,
    };
    let conversion = conversion(&[]).rule(|op: Mask, ir, _| {
        let is_transfer = |op| ir.is::<TransferRead>(op) || ir.is::<TransferWrite>(op);
        if !op.masked_op(ir).is_some_and(is_transfer) {
            return Err("it masks no transfer".into());
        }
        mask_into_operand(op, ir)
    });
    convert_and_fold(transfers::add_rules(conversion, unrolling), root, ir, cx)
}
