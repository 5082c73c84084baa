//! Coalescing of `scf.for` loops whose bounds are constants. An `affine.delinearize_index` takes the
//! new induction variable apart again.

use xopt_affine::{Apply, DelinearizeIndex};
use xopt_scf as scf;

use super::prelude::*;
use super::walk::ordinary_ops;
use crate::analysis::{MAX_CONSTANT, is_small};

/// A loop over `start + k * step`, for each `k` below `count`.
struct Counted {
    op: scf::For,
    start: i64,
    step: i64,
    count: i64,
}

impl Counted {
    fn of(ir: &Ir, op: Op) -> Option<Counted> {
        let op = ir.cast::<scf::For>(op)?;
        let start = ir.const_i64(op.lower_bound(ir))?;
        let step = ir.const_i64(op.step(ir))?;
        let end = ir.const_i64(op.upper_bound(ir))?;
        let count = op.trip_count(ir)?.try_into().ok()?;
        let is_plain = ir.ty(op.step(ir)) == Type::INDEX && !op.is_unsigned(ir);
        (is_plain && count > 0 && [start, step, end].into_iter().all(is_small)).then_some(Counted {
            op,
            start,
            step,
            count,
        })
    }

    /// The loop that is all of this one's body, if the carried values just pass through it.
    fn child(&self, ir: &Ir) -> Option<Counted> {
        let body = self.op.body(ir);
        let inner = Counted::of(ir, ir.first_op(body)?)?;
        let passes_through = ir.next_op(inner.op) == ir.last_op(body)
            && inner.op.inits(ir)[..] == *self.op.iter_args(ir)
            && self.op.yielded(ir) == inner.op.results(ir)
            && self.op.iter_args(ir).iter().all(|&it| ir.has_one_use(it));
        passes_through.then_some(inner)
    }
}

/// Makes one loop of each perfect nest in `root`, and returns of how many.
pub(super) fn coalesce_counted(ir: &mut Ir, root: Op) -> usize {
    let mut count = 0;
    for op in ordinary_ops(ir, root) {
        if !ir.contains(op) {
            continue;
        }
        let mut total = 1i64;
        let nest = std::iter::successors(Counted::of(ir, op), |it| it.child(ir));
        let band = Vec::from_iter(nest.take_while(|it| {
            total = total.saturating_mul(it.count);
            total <= MAX_CONSTANT
        }));
        if band.len() > 1 {
            coalesce(ir, &band);
            count += 1;
        }
    }
    count
}

fn coalesce(ir: &mut Ir, band: &[Counted]) {
    let outer = band[0].op;
    let counts = Vec::from_iter(band.iter().map(|it| it.count));
    ir.focus(outer);
    let [zero, total, one] = [0, counts.iter().product(), 1].map(|it| xopt_arith::index(ir, it));
    let flat = scf::For::build(ir, zero, total, one, &outer.inits(ir), |ir, iv, carried| {
        let types = vec![Type::INDEX; band.len()];
        let mut ivs = DelinearizeIndex::build(ir, iv, &[], &counts, &types).multi_index(ir);
        for (it, iv) in band.iter().zip(&mut ivs).rev() {
            if (it.start, it.step) != (0, 1) {
                let map = AffineMap::new(1, 0, &[AffineExpr::dim(0) * it.step + it.start]);
                *iv = Apply::build(ir, map, &[*iv]).result(ir);
            }
            ir.replace_all_uses(it.op.induction_var(ir), *iv);
        }
        let last = band.len() - 1;
        ir.inline_body(band[last].op.body(ir), ir.cursor(), &[&ivs[last..], carried].concat())
    });
    ir.replace_op(outer, flat.results(ir));
}
