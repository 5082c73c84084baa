//! Inlines the stages of a pipeline: where one nest fills a large temporary and others only load from it, each load
//! computes its element, and the temporary goes. A register tile of several rows then shares most of that work.
//!
//! Invariant: the producer fills all of the temporary, so it has computed whatever a consumer may load.

use xopt_affine::{Apply, For, Load, Store};
use xopt_ir::prelude::*;
use xopt_memref::{Alloc, Dealloc};
use xopt_pass::{Base, MemoryUse, PassCx, Rewrite};

use crate::statement::is_vectorizable;
use crate::target::TargetMachine;

/// The further ops for each element that cost no more than to write it to memory and read it back.
const MAX_EXTRA_OPS: f64 = 48.0;
/// The most ops between a producer and its last consumer.
const MAX_DISTANCE: usize = 32;

/// A perfect nest with a loop for each dimension of a buffer that it fills. It may fill others too.
struct Producer {
    root: For,
    store: Store,
    /// The ops that the store needs.
    body: Vec<Op>,
}

pub(crate) fn inline_all(
    ir: &mut Ir,
    function: Op,
    target: &TargetMachine,
    cx: &mut PassCx,
) -> Result {
    // The last stage goes first, so that each is judged by all the loads that it will have.
    for alloc in
        Vec::from_iter(ir.walk(function).skip_isolated().of_kind::<Alloc>()).into_iter().rev()
    {
        if !ir.contains(alloc) {
            continue;
        }
        let ty = ir.ty(alloc.memref(ir));
        let bytes = ty
            .element_count()
            .zip(ty.element().number_bytes())
            .map(|(count, each)| count.saturating_mul(each));
        if bytes.is_none_or(|bytes| bytes > target.l2_bytes)
            && let Some(producer) = Producer::of(ir, alloc)
            && let Some(loads) = producer.consumers(ir, alloc)
        {
            cx.remark(
                ir,
                ir.loc(producer.root),
                "computed where its results are used, with no temporary",
            );
            let region = ir.parent_region(alloc).expect("it is in the function");
            let mut tops = indexmap::IndexSet::<Op>::from_iter(
                loads.iter().filter_map(|&it| ir.ancestor_in(region, it)),
            );
            loads.into_iter().for_each(|load| producer.inline(ir, load));
            tops.insert(producer.root.into());
            Vec::from_iter(ir.users(alloc.memref(ir)))
                .into_iter()
                .for_each(|op| _ = ir.erase_op(op));
            ir.erase_op(alloc);
            if MemoryUse::of(ir, producer.root).writes().is_empty()
                && !MemoryUse::of(ir, producer.root).is_opaque()
            {
                ir.erase_op(producer.root);
            }
            // That puts the new subscripts into their loads, and merges what is done twice.
            tops.retain(|&top| ir.contains(top) && ir.is::<For>(top));
            tops.into_iter().try_for_each(|top| Rewrite::canonical().run(ir, top).map(drop))?;
        }
    }
    Ok(())
}

impl Producer {
    fn of(ir: &Ir, alloc: Alloc) -> Option<Producer> {
        let buffer = alloc.memref(ir);
        let store = ir.users(buffer).find_map(|op| ir.cast::<Store>(op))?;
        let subscripts = store.value_map(ir);
        let loops: Vec<For> = subscripts
            .map
            .results()
            .iter()
            .map(|&it| For::of_induction_var(ir, subscripts.operand_of(it)?))
            .collect::<Option<_>>()?;
        let covers = |(dim, each): (usize, &For)| {
            let end = each
                .constant_upper_bound(ir)
                .map(xopt_ir::Mixed::Constant)
                .or(each.upper_bound(ir).as_value().map(Into::into));
            let is_whole = each.constant_lower_bound(ir) == Some(0)
                && each.step(ir) == 1
                && end.is_some()
                && end == xopt_memref::size_of(ir, buffer, dim);
            let only = loops.get(dim + 1).is_none_or(|&next| {
                ir.first_op(each.body(ir)) == Some(next.into())
                    && ir.ops(each.body(ir)).count() == 2
            });
            is_whole && only && each.results(ir).is_empty()
        };
        let innermost = loops.last()?.body(ir);
        let mut body = Vec::new();
        for op in Vec::from_iter(ir.ops(innermost)).into_iter().rev() {
            if !ir.regions(op).is_empty() {
                return None;
            }
            if ir
                .results(op)
                .flat_map(|it| ir.users(it))
                .any(|user| user == store.into() || body.contains(&user))
            {
                body.insert(0, op);
            }
            if body.len() > 4 * MAX_EXTRA_OPS as usize {
                return None;
            }
        }
        let is_cheap = |&op: &Op| {
            let is_slow = matches!(
                ir.operator(op),
                None | Some(Operator::Math(_) | Operator::FDiv | Operator::Sqrt)
            );
            ir.cast::<Load>(op).is_some_and(|it| it.memref(ir) != buffer)
                || ir.has_trait(op, Trait::ConstantLike)
                || is_vectorizable(ir, op) && ir.is_speculatable(op) && !is_slow
        };
        let suits = ir.parent_block(store) == Some(innermost)
            && ir.parent_block(loops[0]) == ir.parent_block(alloc)
            && ir.ty(buffer).layout().is_none()
            && loops.iter().enumerate().all(covers)
            && body.iter().all(is_cheap);
        suits.then_some(Producer { root: loops[0], store, body })
    }

    /// The loads of the temporary, if they can all do the work, and that pays.
    fn consumers(&self, ir: &Ir, alloc: Alloc) -> Option<Vec<Load>> {
        let others = ir
            .users(alloc.memref(ir))
            .filter(|&op| op != self.store.into() && !ir.is::<Dealloc>(op));
        let loads: Vec<Load> = others.map(|op| ir.cast(op)).collect::<Option<_>>()?;
        let region = ir.parent_region(self.root)?;
        let sources = Vec::from_iter(
            self.body.iter().filter_map(|&op| Some(Base::of(ir, ir.cast::<Load>(op)?.memref(ir)))),
        );
        let keeps_sources = |&op: &Op| {
            let used = MemoryUse::of(ir, op);
            !used.is_opaque() && !sources.iter().any(|&source| used.may_write(source))
        };
        let following = std::iter::successors(Some(self.root.into()), |&op| ir.next_op(op));
        let safe = Vec::from_iter(following.take(MAX_DISTANCE).take_while(keeps_sources));
        // How often each element is loaded. Loops of unknown length are taken to be as long as one another.
        let runs = |op: Op| {
            let loops = ir.ancestors(op).take_while(|&it| ir.ancestor_in(region, it).is_some());
            loops
                .map(|it| {
                    Some(ir.cast::<For>(it)?.trip_count(ir).map_or(1000.0, |count| count as f64))
                })
                .product::<Option<f64>>()
        };
        let mut uses = 0.0;
        for &load in &loads {
            ir.ancestor_in(region, load).filter(|top| safe.iter().skip(1).any(|it| it == top))?;
            uses += runs(load.into())? / runs(self.store.into())?;
        }
        let is_small = loads.len() * self.body.len() <= 4 * MAX_EXTRA_OPS as usize;
        (is_small && (uses - 1.0) * self.body.len() as f64 <= MAX_EXTRA_OPS).then_some(loads)
    }

    fn inline(&self, ir: &mut Ir, load: Load) {
        ir.focus(load);
        let [written, read] = [self.store.value_map(ir), load.value_map(ir)];
        let mut mapping = Mapping::new();
        for (&own, &wanted) in written.map.results().iter().zip(read.map.results()) {
            let subscript =
                Apply::build(ir, read.map.with_results([wanted]), &read.operands).result(ir);
            mapping.map_value(
                written.operand_of(own).expect("it is an induction variable"),
                subscript,
            );
        }
        self.body.iter().for_each(|&op| _ = ir.clone_op(op, &mut mapping));
        ir.replace_op(load, mapping.value(self.store.value(ir)));
    }
}
