//! `lower-tensors`: the whole way from tensors to loops on buffers.

use xopt_bufferization::{Bufferize, MANUAL_DEALLOCATION};
use xopt_ir::prelude::*;
use xopt_ir::{Call, Function, Loop, Module, RegionFlow};
use xopt_pass::prelude::*;
use xopt_pass::{Pass, Pipeline};

use super::{chains, convert, fuse};
use crate::named::Fill;
use crate::structured::{Structured, StructuredOp};

/// Leaves the buffers that the program has already to the program.
fn mark_existing_buffers(ir: &mut Ir, root: Op) {
    for op in Vec::from_iter(ir.walk(root)) {
        let is_call = ir.name(op).implements::<dyn Call>() && ir.called_function(op).is_none();
        if ir.is::<xopt_memref::Alloc>(op)
            || ir.is::<xopt_bufferization::CloneOp>(op)
            || is_call && ir.result_types(op).iter().any(|ty| ty.is_memref())
        {
            ir.set_attr(op, MANUAL_DEALLOCATION, Attr::UNIT);
        }
        let Some((_, results)) =
            ir.interface::<dyn Function>(op).and_then(|it| it.function_type(ir).signature())
        else {
            continue;
        };
        if results.iter().any(|ty| ty.is_memref()) {
            edit_result_attrs(ir, op, results.len(), |index, attrs| {
                attrs.extend(
                    results[index]
                        .is_memref()
                        .then_some((Ident::new(MANUAL_DEALLOCATION), Attr::UNIT)),
                )
            });
        }
    }
}

fn edit_result_attrs(
    ir: &mut Ir,
    function: Op,
    count: usize,
    edit: impl Fn(usize, &mut Vec<(Ident, Attr)>),
) {
    let old = ir.attr(function, "res_attrs").and_then(Attr::as_array).unwrap_or_default();
    let edited = |index: usize| {
        let mut attrs =
            old.get(index).and_then(|it| it.as_dictionary()).unwrap_or_default().to_vec();
        edit(index, &mut attrs);
        attrs
    };
    let all = Vec::from_iter((0..count).map(edited));
    if all.iter().all(Vec::is_empty) {
        ir.remove_attr(function, "res_attrs");
    } else {
        ir.set_attr(
            function,
            "res_attrs",
            Attr::array(&Vec::from_iter(all.into_iter().map(Attr::dictionary))),
        );
    }
}

fn unmark(ir: &mut Ir, root: Op) {
    for op in Vec::from_iter(ir.walk(root)) {
        ir.remove_attr(op, MANUAL_DEALLOCATION);
        if let Some(all) = ir
            .attr(op, "res_attrs")
            .and_then(Attr::as_array)
            .filter(|_| ir.name(op).implements::<dyn Function>())
        {
            edit_result_attrs(ir, op, all.len(), |_, attrs| {
                attrs.retain(|it| it.0.as_bytes() != MANUAL_DEALLOCATION.as_bytes())
            });
        }
    }
}

fn has_tensors(ir: &Ir, op: Op) -> bool {
    let signature =
        ir.interface::<dyn Function>(op).and_then(|it| it.function_type(ir).signature());
    let declared =
        signature.into_iter().flat_map(|(inputs, results)| inputs.iter().chain(results)).copied();
    ir.results(op).map(|it| ir.ty(it)).chain(declared).any(|ty| ty.is_tensor())
}

/// The lowerings of the ops on tensors that bufferization knows nothing of.
fn own_lowerings(ir: &Ir, root: Op) -> Vec<&'static str> {
    let is_foreign = |&op: &Op| {
        let name = ir.name(op);
        let passes_on = name.implements::<dyn RegionFlow>()
            || name.implements::<dyn Loop>()
            || name.implements::<dyn Call>()
            || name.has_trait(Trait::Terminator);
        let is_known =
            passes_on || name.implements::<dyn Bufferize>() || name.has_trait(Trait::Elementwise);
        !is_known && ir.operands(op).chain(ir.results(op)).any(|it| ir.ty(it).is_tensor())
    };
    let mut names = Vec::from_iter(ir.walk(root).filter(is_foreign).map(|op| ir.name(op)));
    names.dedup();
    let takes_one = |pass: &&&Pass| {
        let takes = |name: &OpName| {
            pass.consumes.contains(&name.dialect_name()) || pass.consumes.contains(&name.as_str())
        };
        !pass.consumes.contains(&"tensor") && names.iter().any(takes)
    };
    Pass::all().iter().filter(takes_one).map(|pass| pass.name).collect()
}

/// Folds copies into the ops that read them, fuses elementwise ops, and puts each reduction just before its user.
#[pass(name = "linalg-fuse-for-loops", per_scope)]
fn fuse_for_loops(root: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    for op in Vec::from_iter(
        ir.walk(root)
            .skip_isolated()
            .filter(|&op| !ir.is::<Fill>(op) && !ir.is::<crate::Generic>(op)),
    ) {
        StructuredOp::of(ir, op).map(|op| convert::generalize(ir, &op));
    }
    fuse::fuse_for_speed(ir, root)?;
    chains::line_up(ir, root);
    Ok(())
}

/// Replaces all tensors by buffers, and all structured ops by loops. An op with a lowering of its own goes through that first.
///
/// A public function then takes and returns memrefs with no layout. It leaves its arguments as they were,
/// its caller frees its results, and it frees all else that it has allocated for tensors.
#[pass(
    name = "lower-tensors",
    consumes("tensor", "bufferization", "linalg"),
    produces("affine", "arith", "math", "memref", "scf"),
    preference = 2
)]
fn lower_tensors(
    root: Module,
    ir: &mut Ir,
    cx: &mut PassCx,
    /// Whether elementwise ops are fused first.
    fuse: bool,
    /// Whether the program fails where the sizes of an op's operands do not fit one another.
    check_sizes: bool,
) -> Result {
    let root = root.into();
    let run = |ir: &mut Ir, passes: &str| cx.run(&passes.parse::<Pipeline>()?, ir);
    if ir.walk(root).any(|op| has_tensors(ir, op)) {
        own_lowerings(ir, root).into_iter().try_for_each(|pass| run(ir, pass))?;
    }
    if ir.walk(root).any(|op| has_tensors(ir, op)) {
        mark_existing_buffers(ir, root);
        if check_sizes {
            super::checks::add_checks(ir, root);
        }
        run(ir, "convert-elementwise-to-linalg")?;
        if fuse {
            run(ir, "linalg-fuse-for-loops,eliminate-empty-tensors")?;
        }
        run(
            ir,
            "one-shot-bufferize{bufferize-function-boundaries read-only-arguments function-boundary-type-conversion=identity-layout-map}",
        )?;
        if fuse && !check_sizes {
            let functions = ir.isolated_children(root);
            ir.for_each_isolated(&functions, |ir, _| chains::lower_all(ir, ir.root()));
        }
        run(ir, &format!("convert-linalg-to-affine-loops{{check-sizes={check_sizes}}}"))?;
        run(
            ir,
            "buffer-deallocation-pipeline,convert-bufferization-to-memref,optimize-allocation-liveness",
        )?;
        unmark(ir, root);
    } else if ir.walk(root).any(|op| {
        ir.name(op).implements::<dyn Structured>() || ir.name(op).dialect_name() == "linalg"
    }) {
        run(ir, &format!("convert-linalg-to-affine-loops{{check-sizes={check_sizes}}}"))?;
    }
    Ok(())
}
