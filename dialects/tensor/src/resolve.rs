//! The passes that compute sizes without the tensors that have them.

use xopt_ir::prelude::*;
use xopt_pass::Rewrite;
use xopt_pass::prelude::*;

use crate::interfaces::ResultSizes;
use crate::loops::size_of_carried;
use crate::sizes::Dim;
use crate::types::may_be_cyclic;

#[pattern]
fn size_from_operands(op: Dim, ir: &mut Ir) -> Option<Rewritten> {
    let source = op.source(ir);
    let maker = ir.defining_op(source).filter(|&it| !may_be_cyclic(ir, it))?;
    let result = ir.results(maker).position(|it| it == source)?;
    let dim = op.constant_index(ir)?;
    let size = ir.interface::<dyn ResultSizes>(maker)?.build_size(ir, result, dim)?;
    let size = xopt_arith::index_value(ir, size);
    Some(ir.replace_op(op, size))
}

/// Computes the sizes of results from the operands of the ops that give them.
#[pass(name = "resolve-shaped-type-result-dims", per_scope)]
fn resolve_sizes(root: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    Rewrite::new(&[size_from_operands, size_of_carried]).run(ir, root).map(drop)
}

/// Computes the sizes of ranked results from the operands of the ops that give them.
#[pass(name = "resolve-ranked-shaped-type-result-dims", per_scope)]
fn resolve_ranked_sizes(root: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    Rewrite::new(&[size_from_operands, size_of_carried]).run(ir, root).map(drop)
}
