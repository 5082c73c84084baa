//! `--stmt-unify-lets`

use xopt_facts::TermKind;
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;

use crate::scoped_map::ScopedMap;
use crate::vocabulary::describe_typed;

/// Replaces each expression by an equal one that is in scope.
///
/// Calls with effects and reads of memory are never merged, so neither is what is made of them.
#[pass(name = "stmt-unify-lets", title = "StmtUnifyLets", per_scope)]
fn unify_lets(root: Op, ir: &mut Ir, cx: &mut PassCx) -> Result {
    let is_halide = ir.attr(root, crate::LINKAGE).is_some();
    cx.count("unified", if is_halide { unify(ir, root, &mut ScopedMap::default()) } else { 0 });
    Ok(())
}

/// Value numbering, scoped by dominance. Returns how many ops have gone.
fn unify(ir: &mut Ir, owner: Op, known: &mut ScopedMap<(TermKind, Type, Values), Op>) -> usize {
    let mut merged = 0;
    for block in Vec::from_iter(ir.regions(owner).iter().flat_map(|&it| ir.blocks(it))) {
        let scope = known.scope();
        for op in Vec::from_iter(ir.ops(block)) {
            match describe_typed(ir, op).map(|(kind, ty)| (kind, ty, ir.operands(op).collect())) {
                Some(key) if let Some(&first) = known.get(&key) => {
                    ir.replace_op(op, first);
                    merged += 1;
                }
                Some(key) => known.insert(key, op),
                None if ir.name(op).dialect_name() == "stmt" => merged += unify(ir, op, known),
                None => {}
            }
        }
        known.leave(scope);
    }
    merged
}
