//! `optimize-allocation-liveness`.

use rustc_hash::FxHashMap;
use xopt_ir::prelude::*;
use xopt_memref::Dealloc;
use xopt_pass::prelude::*;

use crate::flow::BufferFlow;

/// Frees each buffer just after its last use, and no later.
#[pass(name = "optimize-allocation-liveness")]
fn shorten_lives(root: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    let flow = BufferFlow::new(ir, root, |_| false);
    let mut last_uses = FxHashMap::default();
    for free in Vec::<Dealloc>::from_iter(ir.walk(root).of_kind()) {
        let buffer = free.memref(ir);
        let Some((block, alloc)) = ir.parent_block(free).zip(ir.defining_op(buffer)) else {
            continue;
        };
        let region = ir.block_region(block);
        if ir.parent_block(alloc) != Some(block)
            || !flow.is_allocation(buffer)
            || flow.is_lost(buffer)
            || ir.is_graph(region)
        {
            continue;
        }
        let class = flow.class(buffer);
        let last = *last_uses.entry((class, block)).or_insert_with(|| {
            let users =
                flow.members(class).flat_map(|it| ir.users(it)).filter(|&it| !ir.is::<Dealloc>(it));
            let here = users
                .filter_map(|it| ir.ancestor_in(region, it))
                .filter(|&it| ir.parent_block(it) == Some(block));
            here.reduce(|a, b| if ir.is_before(a, b) { b } else { a })
        });
        let last = last.filter(|&it| ir.is_before(alloc, it)).unwrap_or(alloc);
        if ir.is_before(last, free) {
            ir.move_op(free, Point::after(last));
        }
    }
    Ok(())
}
