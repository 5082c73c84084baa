//! `linalg.map` and `linalg.reduce`. A body of one op may be written as the name of that op.

use xopt_ir::prelude::*;
use xopt_tensor::AnyTensor;

use crate::generic::{Yield, argument_name, build_body};
use crate::structured::{IteratorType, Structured, map_of};
use crate::syntax::{
    Array, Operands as Listed, parse_list, print_list, print_operands, result_types,
};
use crate::verify::verify_structured;

/// Computes each element from those of the inputs at its place:
/// `%c = linalg.map { arith.addf } ins(%a, %b : tensor<4xf32>, tensor<4xf32>) outs(%e : tensor<4xf32>)`.
#[op(
    name = "linalg.map",
    traits(RecursiveEffects),
    terminator = Yield,
    parse = |p, op| parse(p, op, Form::Map),
    print = |op: Map, ir, p| print(op.into(), ir, p, Form::Map),
    verify = verify_map,
    result_name = |_: Map, _, _| Some("mapped".into()),
    argument_name = |op: Map, ir, arg| argument_name(ir, arg, op.inputs(ir).len(), "init"),
    custom_build
)]
pub struct Map {
    inputs: Operands<Array>,
    init: Operand<Array>,
    result: Outputs<AnyTensor>,
    mapper: Body,
}

impl Map {
    /// `body` is given an element of each input and of the init.
    pub fn build(
        ir: &mut Ir,
        inputs: &[Value],
        init: Value,
        body: impl FnOnce(&mut Ir, &[Value]) -> Value,
    ) -> Map {
        let op = Map::build_bare(ir, inputs, init, &result_types(ir, &[init]));
        build_body(ir, op.into(), |ir, args| smallvec![body(ir, args)]);
        op
    }
}

/// Combines the elements along some dimensions, in order:
/// `%s = linalg.reduce { arith.addf } ins(%a : tensor<4x8xf32>) outs(%z : tensor<4xf32>) dimensions = [1]`.
#[op(
    name = "linalg.reduce",
    traits(RecursiveEffects),
    terminator = Yield,
    equal_operand_groups,
    parse = |p, op| parse(p, op, Form::Reduce),
    print = |op: Reduce, ir, p| print(op.into(), ir, p, Form::Reduce),
    verify = verify_reduce,
    result_name = |_: Reduce, _, index| (index == 0).then(|| "reduced".into()),
    argument_name = |op: Reduce, ir, arg| argument_name(ir, arg, op.inputs(ir).len(), "init")
)]
pub struct Reduce {
    inputs: Operands<Array>,
    inits: Operands<Array>,
    dimensions: I64Array,
    results: Outputs<AnyTensor>,
    combiner: Body,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Map,
    Reduce,
}

impl Form {
    /// The operands of the op that a body is written as.
    fn operands(self, args: &[Value]) -> Values {
        let Some((init, inputs)) = args.split_last() else { return Values::new() };
        if self == Form::Map { inputs.into() } else { [&[*init], inputs].concat().into() }
    }
}

fn parse(p: &mut Parser, op: &mut OpState, form: Form) -> Result {
    let mut payload = None;
    if p.eat("{") {
        let loc = p.loc();
        let name = p.keyword()?;
        let known = p
            .ir()
            .dialects()
            .op(name)
            .filter(|it| !it.def().segmented && it.def().regions.is_empty());
        let name = known.ok_or_else(|| {
            p.error_at(loc, format_args!("'{name}' is no op that could be a body"))
        })?;
        p.attr_dict(payload.insert(OpState::new(name)))?;
        p.expect("}")?;
    }
    p.attr_dict(op)?;
    let operands = Listed::parse(p)?;
    operands.add_to(p, op.results(&operands.results()))?;
    if form == Form::Reduce {
        parse_list(p, op, "dimensions")?;
    }
    p.attr_dict(op)?;
    let Some(mut payload) = payload else {
        let args = if p.at("(") { p.list("(", ")", Parser::argument)? } else { SmallVec::new() };
        return p.region(op, &args);
    };
    p.implied_region(op, &operands.elements(), |ir, args| {
        let ty = ir.ty(*args.last().ok_or("needs an init")?);
        let inner = ir.build(payload.operands(&form.operands(args)).results(&[ty]));
        Yield::build(ir, &[ir.result(inner, 0)]);
        Ok(())
    })
}

/// The op that a body can be written as.
fn payload(ir: &Ir, body: Block, form: Form) -> Option<Op> {
    let [op, end] = Vec::from_iter(ir.ops(body).take(3))[..] else { return None };
    let is_direct = ir.operands(op).len() > 0
        && ir.operands(op).eq(form.operands(ir.args(body)))
        && ir.results(op).len() == 1;
    let is_plain = ir.regions(op).is_empty()
        && ir.name(op).is_registered()
        && ir.attr_values(end).next().is_none();
    (is_direct && is_plain && ir.operands(end).eq(ir.results(op))).then_some(op)
}

fn print(op: Op, ir: &Ir, p: &mut Printer, form: Form) {
    let region = ir.region(op, 0);
    let body = ir.entry_block(region);
    let payload = body.and_then(|body| payload(ir, body, form));
    if let Some(payload) = payload {
        let is_plain = ir.arith_flags(payload).is_empty();
        p.text(" { ")
            .text(ir.name(payload).as_str())
            .attr_dict(payload, if is_plain { &["fastmath"] } else { &[] })
            .text(" }");
    }
    let [inputs, inits] = [0, 1].map(|group| ir.operand_slice(op, ir.operand_group(op, group)));
    print_operands(p, &inputs, &inits);
    match ir.cast::<Reduce>(op) {
        Some(reduce) => print_list(p, op, "dimensions", reduce.dimensions(ir)),
        None => _ = p.attr_dict(op, &[]),
    }
    if let (Some(body), None) = (body, payload) {
        p.indented(|p| {
            p.newline()
                .text("(")
                .separated(ir.args(body), |p, &arg| _ = p.argument(arg))
                .text(") ");
            p.region(region, Show::BodyAndTerminator);
        });
    }
}

#[interface]
impl Structured for Map {
    fn indexing_maps(&self, ir: &Ir) -> Vec<AffineMap> {
        vec![AffineMap::identity(ir.ty(self.init(ir)).dims().len()); ir.operands(*self).len()]
    }

    fn iterator_types(&self, ir: &Ir) -> Vec<IteratorType> {
        vec![IteratorType::Parallel; ir.ty(self.init(ir)).dims().len()]
    }

    fn input_count(&self, ir: &Ir) -> usize {
        ir.operands(*self).len() - 1
    }
}

#[interface]
impl Structured for Reduce {
    fn indexing_maps(&self, ir: &Ir) -> Vec<AffineMap> {
        let iterators = self.iterator_types(ir);
        let kept = map_of(
            iterators.len(),
            (0..iterators.len()).filter(|&dim| iterators[dim] == IteratorType::Parallel),
        );
        [AffineMap::identity(iterators.len()), kept]
            .into_iter()
            .flat_map(|map| vec![map; self.input_count(ir)])
            .collect()
    }

    fn iterator_types(&self, ir: &Ir) -> Vec<IteratorType> {
        let rank = ir.operands(*self).next().map_or(0, |input| ir.ty(input).dims().len() as i64);
        (0..rank)
            .map(|dim| {
                if self.dimensions(ir).contains(&dim) {
                    IteratorType::Reduction
                } else {
                    IteratorType::Parallel
                }
            })
            .collect()
    }

    fn input_count(&self, ir: &Ir) -> usize {
        ir.operands(*self).len() / 2
    }
}

fn verify_map(op: Map, ir: &Ir) -> Result {
    let (operands, args) = (ir.operands(op).len(), ir.args(op.mapper(ir)).len());
    ensure!(
        ir,
        op,
        operands == args,
        "expects number of operands to match the arity of mapper, but got: {operands} and {args}"
    );
    let shape = ir.ty(op.init(ir)).dims();
    for input in ir.types_of(&op.inputs(ir)).iter().map(|ty| ty.dims()) {
        ensure!(
            ir,
            op,
            input == shape,
            "expected shape of input ({input:?}) to match shape of output ({shape:?})"
        );
    }
    verify_structured(op.into(), ir)
}

fn verify_reduce(op: Reduce, ir: &Ir) -> Result {
    let dims = op.dimensions(ir);
    ensure!(
        ir,
        op,
        dims.is_sorted_by(|a, b| a < b),
        "attribute 'dimensions' failed to satisfy constraint: i64 dense array attribute should be in increasing order"
    );
    let [inputs, inits] = [op.inputs(ir), op.inits(ir)]
        .map(|list| Vec::from_iter(list.iter().map(|&it| ir.ty(it).dims())));
    ensure!(ir, op, !inputs.is_empty(), "expects at least one input");
    for (what, shapes) in [("inputs", &inputs), ("outputs", &inits)] {
        ensure!(
            ir,
            op,
            shapes.iter().all(|it| *it == shapes[0]),
            "expects all {what} to have the same shapes."
        );
    }
    let rank = inputs[0].len() as i64;
    ensure!(
        ir,
        op,
        dims.iter().all(|dim| (0..rank).contains(dim)),
        "dimensions for reduction should be in the range [0, {}].",
        rank - 1
    );
    let left =
        Vec::from_iter((0..).zip(inputs[0]).filter(|it| !dims.contains(&it.0)).map(|it| *it.1));
    ensure!(
        ir,
        op,
        left.len() == inits[0].len(),
        "number of dimensions after reduction {} doesn't match the init rank {}",
        left.len(),
        inits[0].len()
    );
    ensure!(
        ir,
        op,
        left == inits[0],
        "init dimensions {:?} doesn't match input dimensions after reduction {left:?}",
        inits[0]
    );
    verify_structured(op.into(), ir)
}
