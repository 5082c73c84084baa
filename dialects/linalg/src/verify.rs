//! The rules of every structured op.

use xopt_ir::prelude::*;

use crate::structured::{Structured, element_of, is_array, misfit, positions_of, shape_of};

/// Checks an op that implements [`Structured`]: its maps, its sizes, its body and its results.
pub fn verify_structured(op: Op, ir: &Ir) -> Result {
    let Some(view) = ir.interface::<dyn Structured>(op) else {
        return Err(ir.error(op, "is not structured"));
    };
    let types = ir.operand_types(op);
    let inits = &types[view.input_count(ir).min(types.len())..];
    verify_results(op, ir, inits)?;
    let is_mixed = types.iter().any(|ty| ty.is_tensor()) && types.iter().any(|ty| ty.is_memref());
    ensure!(ir, op, !is_mixed, "expected to have pure tensor or buffer semantics");
    ensure!(
        ir,
        op,
        types.iter().all(|ty| !is_array(*ty) || ty.rank().is_some()),
        "expected each operand to be ranked"
    );
    let (maps, loops) = (view.indexing_maps(ir), view.iterator_types(ir).len());
    ensure!(
        ir,
        op,
        maps.len() == types.len(),
        "expected the number of indexing_map ({}) to be equal to the number of input/output operands ({})",
        maps.len(),
        types.len()
    );
    for (index, (map, &ty)) in maps.iter().zip(&types).enumerate() {
        let (rank, results) = (shape_of(ty).len(), map.results().len());
        ensure!(ir, op, map.symbols() == 0, "unexpected symbols in indexing_map #{index}");
        ensure!(
            ir,
            op,
            map.dims() == loops,
            "expected indexing_map #{index} to have {loops} dim(s) to match the number of loops"
        );
        ensure!(
            ir,
            op,
            rank == results,
            "expected operand #{index} rank ({rank}) to match the result rank of indexing_map ({results})"
        );
    }
    let size =
        |dim| positions_of(&maps, dim).next().map(|(operand, dim)| types[operand].dims()[dim]);
    let Some(sizes) = (0..loops).map(size).collect::<Option<Vec<_>>>() else {
        let all = AffineMap::new(
            loops,
            0,
            &Vec::from_iter(maps.iter().flat_map(|map| map.results()).copied()),
        );
        return Err(ir.error(op, format_args!("invalid indexing maps are non-invertible: ({all})")));
    };
    if let Some(why) = misfit(&maps, &types, &sizes).filter(|_| !sizes.contains(&DYNAMIC)) {
        return Err(ir.error(op, why));
    }
    let body = ir.regions(op).first().and_then(|&region| ir.only_block(region));
    let Some(body) = body else {
        return Err(ir.error(op, "expects to have 1 region with 1 block"));
    };
    let args = ir.types_of(ir.args(body));
    ensure!(
        ir,
        op,
        args.len() == types.len(),
        "expected as many non-induction variable region arguments as the number of input/output operands"
    );
    for (index, (&arg, element)) in
        args.iter().zip(types.iter().map(|&ty| element_of(ty))).enumerate()
    {
        ensure!(
            ir,
            op,
            arg == element,
            "expected type of bb argument #{index} ('{arg}') to match element or self type of the corresponding operand ('{element}')"
        );
    }
    Ok(())
}

/// Checks that an op has a result for each of its inits that is a tensor.
pub(crate) fn verify_results(op: Op, ir: &Ir, inits: &[Type]) -> Result {
    let first = ir.operands(op).len() - inits.len();
    for (index, &ty) in (first..).zip(inits) {
        ensure!(ir, op, is_array(ty), "expected that operand #{index} is a tensor or a memref");
    }
    let tensors = Vec::from_iter((first..).zip(inits).filter(|it| it.1.is_tensor()));
    let results = ir.result_types(op);
    ensure!(
        ir,
        op,
        results.len() == tensors.len(),
        "expected the number of tensor results ({}) to be equal to the number of output tensors ({})",
        results.len(),
        tensors.len()
    );
    for ((index, init), result) in tensors.into_iter().zip(results) {
        ensure!(
            ir,
            op,
            *init == result,
            "expected type of operand #{index} ('{init}') to match type of corresponding result ('{result}')"
        );
    }
    Ok(())
}
