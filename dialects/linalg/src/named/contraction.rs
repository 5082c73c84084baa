//! The named ops whose maps an attribute gives.

use xopt_ir::prelude::*;
use xopt_tensor::RankedTensor;

use super::row::{Formula, Named, Row};
use super::text::{parse_rest, print_named};
use crate::generic::Yield;
use crate::scalar::{ElementwiseKind, TypeFn};
use crate::structured::{IteratorType, Structured, as_dim, projected_dims, shape_of};
use crate::syntax::AnyShaped;
use crate::verify::verify_structured;

/// Reads `indexing_maps = [...]`, if it is there.
fn parse_maps(p: &mut Parser, op: &mut OpState) -> Result<bool> {
    if !p.eat("indexing_maps") {
        return Ok(false);
    }
    p.expect("=")?;
    let loc = p.loc();
    let maps = Some(p.attr()?).filter(|&it| Vec::<AffineMap>::from_attr(it).is_some());
    op.attr(
        "indexing_maps",
        maps.ok_or_else(|| p.error_at(loc, "element of indexing_maps array is not an affine_map"))?,
    );
    Ok(true)
}

/// Writes the maps unless they are the `usual` ones, and then the rest.
fn print_with_maps(op: Op, ir: &Ir, p: &mut Printer, usual: &[AffineMap], formula: Formula) {
    let maps = ir
        .attr(op, "indexing_maps")
        .filter(|&it| Vec::<AffineMap>::from_attr(it).as_deref() != Some(usual));
    if let Some(maps) = maps {
        p.text(" indexing_maps = ").attr(maps);
    }
    print_named(op, ir, p, formula);
}

macro_rules! products {
    ($($(#[$doc:meta])* $op:ident = $name:literal, $loops:literal;)*) => {$(
        $(#[$doc])*
        /// Its `indexing_maps` may transpose and broadcast the inputs.
        #[op(
            name = $name,
            traits(RecursiveEffects),
            terminator = Yield,
            parse = |p, op| parse_maps(p, op).and_then(|_| parse_rest(p, op, Formula::MultiplyAdd, 3).map(drop)),
            print = |op: Op, ir, p| print_with_maps(op, ir, p, &$op::ROW.maps(&[], &[]), Formula::MultiplyAdd),
            verify = |op: $op, ir| verify_product(op.into(), ir, &op.indexing_maps(ir), &$op::ROW),
            custom_build
        )]
        pub struct $op {
            inputs: Operands<AnyType>,
            outputs: Operands<AnyShaped>,
            #[default($op::ROW.maps(&[], &[]))]
            indexing_maps: Defaulted<Vec<AffineMap>>,
            cast: Option<TypeFn>,
            result_tensors: Outputs<RankedTensor>,
            region: Region,
        }

        impl Named for $op {
            const ROW: Row = Row { name: $name, loops: $loops, formula: Formula::MultiplyAdd };
        }

        #[interface]
        impl Structured for $op {
            fn indexing_maps(&self, ir: &Ir) -> Vec<AffineMap> {
                $op::indexing_maps(*self, ir)
            }

            fn iterator_types(&self, _: &Ir) -> Vec<IteratorType> {
                $op::ROW.iterators(0)
            }

            fn input_count(&self, ir: &Ir) -> usize {
                ir.operand_group(*self, 0).len()
            }
        }
    )*};
}

products! {
    /// Adds the product of two matrices to a third.
    Matmul = "linalg.matmul", "mnk: mk, kn -> mn";
    /// A [`Matmul`] for each index of the first dimension.
    BatchMatmul = "linalg.batch_matmul", "bmnk: bmk, bkn -> bmn";
    /// Adds all the products of a [`BatchMatmul`] to one matrix.
    BatchReduceMatmul = "linalg.batch_reduce_matmul", "bmnk: bmk, bkn -> mn";
}

fn verify_product(op: Op, ir: &Ir, maps: &[AffineMap], row: &Row) -> Result {
    let usual = row.maps(&[], &[]);
    ensure!(
        ir,
        op,
        ir.operand_group(op, 0).len() == 2 && ir.operands(op).len() == 3,
        "expected op with 2 inputs and 1 output"
    );
    ensure!(ir, op, maps.len() == 3, "Indexing_map attribute must have 3 affine maps.");
    let sum = AffineExpr::dim(usual[0].dims() - 1);
    let is_batched = usual[0].dims() == 4;
    for (map, usual) in maps[..2].iter().zip(&usual) {
        let (results, usual) = (map.results(), usual.results());
        ensure!(
            ir,
            op,
            results.iter().all(|it| usual.contains(it)),
            "Unexpected result dim expression (outside the set of default result dims)."
        );
        ensure!(
            ir,
            op,
            results.len() <= usual.len(),
            "no. of result dim expressions exceeds {}.",
            usual.len()
        );
        let in_order = usual.iter().filter(|it| results.contains(it)).eq(results);
        let is_valid = results.len() == usual.len() || results.contains(&sum) && in_order;
        ensure!(
            ir,
            op,
            is_valid,
            "Invalid broadcast requested{}",
            if is_batched { "." } else { ", should be (d2)." }
        );
    }
    if is_batched {
        let (rank, given) = (usual[2].results().len(), maps[2].results().len());
        ensure!(ir, op, given == rank, "expects {rank} dims, but got ({given}).");
        ensure!(
            ir,
            op,
            maps[2].results() == usual[2].results(),
            "Invalid output map result dimension."
        );
    }
    verify_structured(op, ir)?;
    ensure!(
        ir,
        op,
        maps.iter().all(|&it| projected_dims(it).is_some()),
        "expected indexing maps to be projected permutations"
    );
    Ok(())
}

/// Adds products of two inputs to an init, as any maps say. The loops that the init lacks are summed over.
#[op(
    name = "linalg.contract",
    traits(RecursiveEffects),
    terminator = Yield,
    parse = parse_contract,
    print = |op: Op, ir, p| print_with_maps(op, ir, p, &[], Formula::MultiplyAdd),
    verify = verify_contract,
    custom_build
)]
pub struct Contract {
    inputs: Operands<AnyType>,
    outputs: Operands<AnyShaped>,
    indexing_maps: Vec<AffineMap>,
    cast: Option<TypeFn>,
    result_tensors: Outputs<AnyShaped>,
    region: Region,
}

fn parse_contract(p: &mut Parser, op: &mut OpState) -> Result {
    if !parse_maps(p, op)? {
        return Err(p.error("expected 'indexing_maps' attribute"));
    }
    parse_rest(p, op, Formula::MultiplyAdd, 3).map(drop)
}

#[interface]
impl Structured for Contract {
    fn indexing_maps(&self, ir: &Ir) -> Vec<AffineMap> {
        Contract::indexing_maps(*self, ir)
    }

    fn iterator_types(&self, ir: &Ir) -> Vec<IteratorType> {
        let Some(init) = Contract::indexing_maps(*self, ir).pop() else { return Vec::new() };
        let is_kept = |dim| init.results().iter().any(|&it| as_dim(it) == Some(dim));
        (0..init.dims())
            .map(|dim| if is_kept(dim) { IteratorType::Parallel } else { IteratorType::Reduction })
            .collect()
    }

    fn input_count(&self, ir: &Ir) -> usize {
        ir.operand_group(*self, 0).len()
    }
}

fn verify_contract(op: Contract, ir: &Ir) -> Result {
    ensure!(
        ir,
        op,
        op.inputs(ir).len() == 2 && op.outputs(ir).len() == 1,
        "expected op with 2 inputs and 1 output"
    );
    verify_structured(op.into(), ir)?;
    let maps = op.indexing_maps(ir);
    let dims: Option<Vec<_>> = maps.iter().map(|&map| projected_dims(map)).collect();
    let Some(dims) = dims else {
        return Err(ir.error(op, "provided affine_map is not a projected permutation"));
    };
    let summed = Vec::from_iter((0..maps[0].dims()).filter(|dim| !dims[2].contains(dim)));
    for dim in &summed {
        let is_shared = dims[0].contains(dim) && dims[1].contains(dim);
        ensure!(
            ir,
            op,
            is_shared,
            "iteration space dim at index {dim} is neither a contracting dim nor of parallel iteration type"
        );
    }
    ensure!(ir, op, !summed.is_empty(), "'indexing_maps' do not specify a contracting dimension");
    Ok(())
}

/// Applies a function to the elements of its inputs, which its maps may transpose and broadcast:
/// `linalg.elementwise kind=#linalg.elementwise_kind<add> ins(...) outs(...)`.
#[op(
    name = "linalg.elementwise",
    traits(RecursiveEffects),
    terminator = Yield,
    parse = parse_elementwise,
    print = print_elementwise,
    verify = verify_structured,
    custom_build
)]
pub struct Elementwise {
    inputs: Operands<AnyType>,
    outputs: Operands<AnyShaped>,
    kind: ElementwiseKind,
    indexing_maps: Option<Vec<AffineMap>>,
    result_tensors: Outputs<RankedTensor>,
    region: Region,
}

fn identity_maps(operands: &[Type]) -> Vec<AffineMap> {
    vec![AffineMap::identity(operands.last().map_or(0, |&ty| shape_of(ty).len())); operands.len()]
}

fn parse_elementwise(p: &mut Parser, op: &mut OpState) -> Result {
    p.expect("kind")?;
    p.expect("=")?;
    let kind = ElementwiseKind::from_attr(p.attr()?)
        .ok_or_else(|| p.error("expected ElementwiseKind attribute"))?;
    op.attr("kind", ElementwiseKind::to_attr(kind));
    parse_maps(p, op)?;
    let operands = parse_rest(p, op, Formula::Apply(kind), kind.arity() + 1)?;
    if op.get("indexing_maps").is_none() {
        op.attr(
            "indexing_maps",
            Vec::<AffineMap>::to_attr(identity_maps(&operands.types.concat())),
        );
    }
    Ok(())
}

fn print_elementwise(op: Elementwise, ir: &Ir, p: &mut Printer) {
    p.text(" kind=").attr(ElementwiseKind::to_attr(op.kind(ir)));
    print_with_maps(
        op.into(),
        ir,
        p,
        &identity_maps(&ir.operand_types(op)),
        Formula::Apply(op.kind(ir)),
    );
}

#[interface]
impl Structured for Elementwise {
    fn indexing_maps(&self, ir: &Ir) -> Vec<AffineMap> {
        Elementwise::indexing_maps(*self, ir)
            .unwrap_or_else(|| identity_maps(&ir.operand_types(*self)))
    }

    fn iterator_types(&self, ir: &Ir) -> Vec<IteratorType> {
        vec![
            IteratorType::Parallel;
            self.outputs(ir).first().map_or(0, |&init| shape_of(ir.ty(init)).len())
        ]
    }

    fn input_count(&self, ir: &Ir) -> usize {
        ir.operand_group(*self, 0).len()
    }
}
