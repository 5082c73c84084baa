//! `--stmt-unify-lets`

use std::hash::Hash;

use rustc_hash::FxHashMap;
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;

use crate::vocabulary::describe;

/// Replaces each expression by an equal one that is in scope.
///
/// Calls with effects and reads of memory are never merged, so neither is what is made of them.
#[pass(name = "stmt-unify-lets", title = "StmtUnifyLets", per_scope)]
fn unify_lets(root: Op, ir: &mut Ir, cx: &mut PassCx) -> Result {
    let mut merged = 0;
    if ir.attr(root, crate::LINKAGE).is_some() {
        let key = |ir: &Ir, op| {
            let operands: Values = ir.operands(op).collect();
            Some((describe(ir, op)?, ir.ty(ir.result(op, 0)), operands))
        };
        unify(ir, root, &key, &mut FxHashMap::default(), &mut merged);
    }
    cx.count("unified", merged);
    Ok(())
}

fn unify<K: Clone + Eq + Hash>(
    ir: &mut Ir,
    owner: Op,
    key: &impl Fn(&Ir, Op) -> Option<K>,
    known: &mut FxHashMap<K, Op>,
    merged: &mut usize,
) {
    let blocks: Vec<Block> = ir.regions(owner).iter().flat_map(|&it| ir.blocks(it)).collect();
    for block in blocks {
        let mut next = ir.first_op(block);
        let mut added = Vec::new();
        while let Some(op) = next {
            next = ir.next_op(op);
            match key(ir, op) {
                Some(key) if let Some(&first) = known.get(&key) => {
                    ir.replace_op(op, first);
                    *merged += 1;
                }
                Some(key) => {
                    added.push(key.clone());
                    known.insert(key, op);
                }
                None if ir.name(op).dialect_name() == "stmt" => unify(ir, op, key, known, merged),
                None => {}
            }
        }
        added.iter().for_each(|key| _ = known.remove(key));
    }
}
