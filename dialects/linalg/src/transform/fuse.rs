//! Elementwise fusion: a consumer computes the elements that it needs of its producer's result.
//!
//! If the producer writes `p[P(j)]` and the consumer reads `p[C(i)]`, then `j = P⁻¹(C(i))`, and each operand
//! of the producer is read through its own map after that. An init that the producer reads becomes an input,
//! so that no element is updated twice.

use xopt_affine::Apply;
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;

use super::expand::{expansion_of_consumer, expansion_of_producer};
use super::operands::{needless_input, overwritten_init, uniform_input, unused_result};
use crate::generic::{Generic, IndexOp};
use crate::structured::{StructuredOp, as_dim, positions_of};

/// Past this many operands, or ops in a body, fusing more gains little and makes each further step slower.
const MAX_OPERANDS: usize = 32;
const MAX_BODY_OPS: usize = 256;

/// What the fused op has in place of one input of the consumer.
struct Fusion {
    producer: StructuredOp,
    result: usize,
    /// The loops of the producer, in terms of the consumer's.
    loops: Vec<AffineExpr>,
    /// The operands of the producer that are needed, with their new maps.
    operands: Vec<(usize, AffineMap)>,
}

fn plan(ir: &Ir, consumer: &StructuredOp, input: usize) -> Option<Fusion> {
    let tensor = consumer.operands[input];
    let op = ir
        .defining_op(tensor)
        .filter(|&it| ir.results(it).flat_map(|it| ir.users(it)).all(|it| it == consumer.op))?;
    let producer = StructuredOp::of(ir, op)
        .filter(|it| it.is_parallel() && it.has_pure_body(ir) && op != consumer.op)?;
    // In a loop, the work would be done again and again.
    let is_small = producer.operands.len() + consumer.operands.len() <= MAX_OPERANDS
        && ir.ops(producer.body).chain(ir.ops(consumer.body)).count() <= MAX_BODY_OPS;
    if !is_small
        || ir.parent_region(op) != ir.parent_region(consumer.op)
        || ir.is_graph(ir.parent_region(op)?) && ir.is_before(consumer.op, op)
    {
        return None;
    }
    let result = ir.results(op).position(|it| it == tensor)?;
    let written = producer.maps[producer.input_count + result].as_permutation()?;
    let mut loops = vec![AffineExpr::constant(0); written.len()];
    written
        .into_iter()
        .zip(consumer.maps[input].results())
        .for_each(|(dim, &expr)| loops[dim] = expr);
    let inits = producer.input_count..producer.operands.len();
    if inits
        .into_iter()
        .any(|it| producer.reads(ir, it) && producer.maps[it].as_permutation().is_none())
    {
        return None;
    }
    let composed = |operand: usize| {
        (
            operand,
            consumer.maps[input].with_results(
                producer.maps[operand].results().iter().map(|it| it.substitute(&loops, &[])),
            ),
        )
    };
    let mut operands = Vec::from_iter(
        (0..producer.operands.len())
            .filter(|&it| it < producer.input_count || producer.reads(ir, it))
            .map(composed),
    );
    let has_size = |dim: usize, operands: &[(usize, AffineMap)]| {
        positions_of(&consumer.maps, dim).any(|it| it.0 != input)
            || operands.iter().any(|it| it.1.results().iter().any(|&it| as_dim(it) == Some(dim)))
    };
    if !(0..consumer.iterators.len()).all(|dim| has_size(dim, &operands)) {
        operands.push(composed(producer.input_count + result));
    }
    // A loop that indexed an operand alone must not give its size to one that it only runs in.
    let is_exact = |&(operand, map): &(usize, AffineMap)| {
        map.results()
            .iter()
            .zip(producer.maps[operand].results())
            .all(|(&new, &old)| as_dim(new).is_none() || as_dim(old).is_some())
    };
    operands.iter().all(is_exact).then_some(Fusion { producer, result, loops, operands })
}

#[pattern]
fn fuse_producer(op: Op, ir: &mut Ir) -> Option<Rewritten> {
    fuse_if(op, ir, |_, _, _, _| true)
}

/// A consumer that reads an element several times takes in only a producer that does nothing but move it.
#[pattern]
fn fuse_without_recomputing(op: Op, ir: &mut Ir) -> Option<Rewritten> {
    fuse_if(op, ir, |ir, consumer, input, producer| {
        let own = consumer.maps[input].results();
        let sizes = consumer.static_sizes(ir);
        let reads_once =
            (0..sizes.len()).all(|dim| sizes[dim] == 1 || own.contains(&AffineExpr::dim(dim)));
        reads_once || ir.ops(producer.body).count() == 1
    })
}

fn fuse_if(
    op: Op,
    ir: &mut Ir,
    pays: fn(&Ir, &StructuredOp, usize, &StructuredOp) -> bool,
) -> Option<Rewritten> {
    let consumer =
        StructuredOp::of(ir, op).filter(|it| ir.is::<Generic>(op) || it.is_parallel())?;
    let (input, fusion) = (0..consumer.input_count).find_map(|input| {
        Some((
            input,
            plan(ir, &consumer, input).filter(|it| pays(ir, &consumer, input, &it.producer))?,
        ))
    })?;
    let Fusion { producer, result, loops, operands } = fusion;
    let (mut inputs, mut maps) = (consumer.inputs().to_vec(), consumer.maps.clone());
    inputs.splice(input..=input, operands.iter().map(|it| producer.operands[it.0]));
    maps.splice(input..=input, operands.iter().map(|it| it.1));
    let count = consumer.iterators.len();
    let new =
        Generic::build(ir, &inputs, consumer.inits(), &maps, &consumer.iterators, |ir, args| {
            let mut elements = producer.operands.clone();
            operands
                .iter()
                .zip(&args[input..])
                .for_each(|(operand, &arg)| elements[operand.0] = arg);
            let own_index = |ir: &mut Ir, dim: usize| IndexOp::build(ir, dim as i64).result(ir);
            let index = |ir: &mut Ir, dim: usize| match as_dim(loops[dim]) {
                Some(same) => own_index(ir, same),
                None => {
                    let point = Values::from_iter((0..count).map(|dim| own_index(ir, dim)));
                    Apply::build(ir, AffineMap::new(count, 0, &[loops[dim]]), &point).result(ir)
                }
            };
            let element = producer.inline_copy(ir, &elements, index)[result];
            consumer.inline_copy(
                ir,
                &[&args[..input], &[element], &args[input + operands.len()..]].concat(),
                own_index,
            )
        });
    Some(ir.replace_op(op, new))
}

/// Merges each elementwise op on tensors into the one op that uses it, also across reshapes.
#[pass(name = "linalg-fuse-elementwise-ops", per_scope)]
fn fuse_elementwise(root: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    fuse_with(ir, root, &[fuse_producer])
}

/// As `linalg-fuse-elementwise-ops`, where that saves time. It also drops results that nothing uses.
pub(super) fn fuse_for_speed(ir: &mut Ir, root: Op) -> Result {
    // Weights are packed once every transposition has been folded into its user.
    fuse_with(
        ir,
        root,
        &[super::decompose::decompose_softmax, unused_result, fuse_without_recomputing],
    )?;
    fuse_with(ir, root, &[super::weights::constant_weights, fuse_without_recomputing])
}

fn fuse_with(ir: &mut Ir, root: Op, own: &[xopt_ir::Pattern]) -> Result {
    let first = [uniform_input, needless_input];
    let last = [
        overwritten_init,
        expansion_of_consumer,
        expansion_of_producer,
        super::unit_dims::reshaped_empty,
    ];
    Rewrite::canonical().with(&[&first, own, &last].concat()).run(ir, root).map(drop)
}
