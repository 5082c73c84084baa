//! `linalg.generic`, and the ops in the body of any structured op.

use xopt_ir::prelude::*;
use xopt_tensor::RankedTensor;

use crate::structured::{IteratorType, LoopIndex, Structured, StructuredOp, element_of};
use crate::syntax::{
    AnyShaped, Operands as Listed, parse_results, print_operands, print_results, result_types,
};
use crate::verify::verify_structured;

/// A structured op that spells out its loops, its maps and its body.
///
/// ```mlir
/// %sums = linalg.generic {indexing_maps = [#grid, #row], iterator_types = ["parallel", "reduction"]}
///     ins(%a : tensor<4x8xf32>) outs(%zeros : tensor<4xf32>) {
/// ^bb0(%x: f32, %sum: f32):
///   %more = arith.addf %sum, %x : f32
///   linalg.yield %more : f32
/// } -> tensor<4xf32>
/// ```
#[op(
    name = "linalg.generic",
    traits(RecursiveEffects),
    terminator = Yield,
    parse = parse,
    print = print,
    verify = verify_structured,
    argument_name = |op: Generic, ir, arg| argument_name(ir, arg, op.inputs(ir).len(), "out"),
    custom_build
)]
pub struct Generic {
    inputs: Operands<AnyType>,
    outputs: Operands<AnyShaped>,
    indexing_maps: Vec<AffineMap>,
    iterator_types: Vec<IteratorType>,
    doc: Option<Ident>,
    library_call: Option<Ident>,
    result_tensors: Outputs<RankedTensor>,
    region: Region,
}

pub(crate) fn argument_name(ir: &Ir, arg: Value, inputs: usize, init_name: &str) -> Option<String> {
    let Definition::Argument(_, index) = ir.definition(arg) else { return None };
    Some(if index < inputs { "in" } else { init_name }.into())
}

impl Generic {
    /// `body` is given an element of each operand, and returns the new one of each init.
    pub fn build(
        ir: &mut Ir,
        inputs: &[Value],
        inits: &[Value],
        maps: &[AffineMap],
        iterators: &[IteratorType],
        body: impl FnOnce(&mut Ir, &[Value]) -> Values,
    ) -> Generic {
        let op = Generic::build_bare(
            ir,
            inputs,
            inits,
            maps.to_vec(),
            iterators.to_vec(),
            &result_types(ir, inits),
        );
        build_body(ir, op.into(), body);
        op
    }

    /// One with only parallel loops, which each of its operands that has a shape follows in order.
    pub fn elementwise(
        ir: &mut Ir,
        inputs: &[Value],
        inits: &[Value],
        body: impl FnOnce(&mut Ir, &[Value]) -> Values,
    ) -> Generic {
        let rank = |&operand: &Value| crate::structured::shape_of(ir.ty(operand)).len();
        let loops = inputs.iter().chain(inits).map(rank).max().unwrap_or(0);
        let maps = Vec::from_iter(
            inputs.iter().chain(inits).map(|it| crate::structured::map_of(loops, 0..rank(it))),
        );
        Generic::build(ir, inputs, inits, &maps, &vec![IteratorType::Parallel; loops], body)
    }
}

/// Gives a structured op its body.
pub(crate) fn build_body(ir: &mut Ir, op: Op, body: impl FnOnce(&mut Ir, &[Value]) -> Values) {
    let elements = Types::from_iter(ir.operand_types(op).into_iter().map(element_of));
    ir.build_block(ir.region(op, 0), &elements, |ir, args| {
        let yielded = body(ir, args);
        Yield::build(ir, &yielded);
    });
}

#[interface]
impl Structured for Generic {
    fn indexing_maps(&self, ir: &Ir) -> Vec<AffineMap> {
        Generic::indexing_maps(*self, ir)
    }

    fn iterator_types(&self, ir: &Ir) -> Vec<IteratorType> {
        Generic::iterator_types(*self, ir)
    }

    fn input_count(&self, ir: &Ir) -> usize {
        ir.operand_group(*self, 0).len()
    }
}

/// The attributes that are written before the operands.
const TRAITS: [&str; 4] = ["doc", "indexing_maps", "iterator_types", "library_call"];

/// In the custom form an iterator type is a string.
fn iterator_of(attr: Attr) -> Option<Attr> {
    let keyword = attr.as_string()?;
    [IteratorType::Parallel, IteratorType::Reduction]
        .into_iter()
        .find(|it| keyword == it.keyword())
        .map(IteratorType::to_attr)
}

fn parse(p: &mut Parser, op: &mut OpState) -> Result {
    let loc = p.loc();
    let traits = p.attr()?;
    let entries = traits
        .as_dictionary()
        .ok_or_else(|| p.error_at(loc, "invalid kind of attribute specified"))?;
    let iterators = traits.get("iterator_types").and_then(Attr::as_array);
    let iterators =
        iterators.ok_or_else(|| p.error_at(loc, "expected \"iterator_types\" array attribute"))?;
    let iterator = |&it: &Attr| {
        iterator_of(it)
            .ok_or_else(|| p.error_at(loc, format_args!("unexpected iterator_type ({it})")))
    };
    let iterators = Attr::array(&iterators.iter().map(iterator).collect::<Result<Vec<_>>>()?);
    for &(name, value) in entries {
        op.attr(name, if name.as_bytes() == b"iterator_types" { iterators } else { value });
    }
    p.attr_dict(op)?;
    Listed::parse(p)?.add_to(p, op)?;
    if p.eat("attrs") {
        p.expect("=")?;
        p.attr_dict(op)?;
    }
    p.region(op, &[])?;
    parse_results(p, op)
}

fn print(op: Generic, ir: &Ir, p: &mut Printer) {
    let iterators = Attr::array(&Vec::from_iter(
        op.iterator_types(ir).into_iter().map(|it| Attr::string(it.keyword())),
    ));
    let entry = |name: &str| {
        Some((
            Ident::new(name),
            if name == "iterator_types" { iterators } else { ir.attr(op, name)? },
        ))
    };
    p.text(" ").attr(Attr::dictionary(TRAITS.into_iter().filter_map(entry)));
    print_operands(p, &op.inputs(ir), &op.outputs(ir));
    if !ir.discardable_attrs(op).is_empty() {
        p.text(" attrs = ").attr_dict(op, &TRAITS);
    }
    p.text(" ").region(op.region(ir), Show::All);
    print_results(p, op);
}

/// Ends the body of a structured op with the new element of each init: `linalg.yield %x : f32`.
#[op(
    name = "linalg.yield",
    traits(Pure, ReturnLike),
    format = "($values^)? attr-dict (`:` type($values)^)?",
    verify = verify_yield
)]
pub struct Yield {
    values: Operands<AnyType>,
}

fn verify_yield(op: Yield, ir: &Ir) -> Result {
    let parent = ir
        .parent_op(op)
        .and_then(|it| Some((it, ir.interface::<dyn Structured>(it)?.input_count(ir))));
    let Some((parent, inputs)) = parent else {
        return Err(ir.error(op, "expected parent op with LinalgOp interface"));
    };
    let inits = Types::from_iter(ir.operand_types(parent).into_iter().skip(inputs).map(element_of));
    let types = ir.operand_types(op);
    ensure!(
        ir,
        op,
        types.len() == inits.len(),
        "expected number of yield values ({}) to match the number of inits / outs operands of the enclosing LinalgOp ({})",
        types.len(),
        inits.len()
    );
    for (number, (ty, init)) in (1..).zip(types.into_iter().zip(inits)) {
        ensure!(
            ir,
            op,
            ty == init,
            "type of yield operand {number} ('{ty}') doesn't match the element type of the enclosing linalg.generic op ('{init}')"
        );
    }
    Ok(())
}

/// Where one loop of the structured op around it is: `%i = linalg.index 0 : index`.
///
/// It is not speculatable, as it must not leave that op.
#[op(
    name = "linalg.index",
    traits(NoMemoryEffect, Positional),
    format = "$dim attr-dict `:` type($result)",
    verify = verify_index
)]
pub struct IndexOp {
    dim: i64,
    result: Output<Index>,
}

#[interface]
impl LoopIndex for IndexOp {
    fn dim(&self, ir: &Ir) -> usize {
        IndexOp::dim(*self, ir) as usize
    }
}

fn verify_index(op: IndexOp, ir: &Ir) -> Result {
    let dim = op.dim(ir);
    ensure!(
        ir,
        op,
        dim >= 0,
        "attribute 'dim' failed to satisfy constraint: 64-bit signless integer attribute whose minimum value is 0"
    );
    let parent = ir.parent_op(op).and_then(|it| ir.interface::<dyn Structured>(it));
    let Some(parent) = parent else {
        return Err(ir.error(op, "expected parent op with LinalgOp interface"));
    };
    let loops = parent.iterator_types(ir).len();
    ensure!(
        ir,
        op,
        dim < loops as i64,
        "expected dim ({dim}) to be lower than the number of loops ({loops}) of the enclosing LinalgOp"
    );
    Ok(())
}

#[fold]
fn index_of_unit_loop(op: IndexOp, f: &Folder) -> Option<Fold> {
    let sizes = StructuredOp::of(f, f.parent_op(op)?)?.static_sizes(f);
    (sizes.get(op.dim(f) as usize) == Some(&1)).then(|| Attr::index(0).into())
}
