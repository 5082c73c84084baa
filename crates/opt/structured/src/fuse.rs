//! Fusion of parallel loops that have the same iterations. One that writes `t[i, j]` and one that reads
//! it become one loop; not so if the second reads `t[i + 1, j]`.
//!
//! Invariant: where the two bodies touch the same memory, and one writes, they are in the same iteration.

use xopt_ir::Loop;
use xopt_ir::prelude::*;
use xopt_memref::{Redirect, Viewed};
use xopt_pass::prelude::*;
use xopt_pass::{Base, SideEffect};
use xopt_scf::{Parallel, Reduce};

use crate::is_ordinary;
use crate::linear::{Atoms, Sum};

/// Accesses are compared in pairs, so a loop with more is left alone.
const MAX_ACCESSES: usize = 256;
/// The most ops that may lie between two loops.
const MAX_OPS_BETWEEN: usize = 256;

/// Fuses neighbouring scf.parallel loops that have the same bounds.
#[pass(name = "scf-parallel-loop-fusion", title = "SCFParallelLoopFusion", per_scope)]
fn fuse_loops(root: Op, ir: &mut Ir, cx: &mut PassCx) -> Result {
    for second in Vec::from_iter(ir.walk_post(root).skip_isolated().of_kind::<Parallel>()) {
        let Some(first) = previous_loop(ir, second) else { continue };
        match check(ir, first, second) {
            Ok(()) => {
                fuse(ir, first, second);
                cx.count("fused", 1);
            }
            Err(reason) => cx.remark(ir, ir.loc(second), format_args!("not fused: {reason}")),
        }
    }
    Ok(())
}

/// The loop before, if only ops without effects lie between.
fn previous_loop(ir: &Ir, second: Parallel) -> Option<Parallel> {
    let before = std::iter::successors(ir.prev_op(second), |&op| ir.prev_op(op));
    let is_passed = |op: Op| !ir.is::<Parallel>(op) && ir.has_no_effects(op) && ir.is_removable(op);
    ir.cast(before.take(MAX_OPS_BETWEEN).find(|&op| !is_passed(op))?)
}

fn check(ir: &Ir, first: Parallel, second: Parallel) -> Result<(), &'static str> {
    let bounds = |it: Parallel| [it.lower_bounds(ir), it.upper_bounds(ir), it.steps(ir)].concat();
    let [mine, theirs] = [first, second].map(bounds);
    let is_same = |(&a, &b): (&Value, &Value)| {
        a == b || ir.const_i64(a).is_some_and(|it| ir.const_i64(b) == Some(it))
    };
    if mine.len() != theirs.len() || !mine.iter().zip(&theirs).all(is_same) {
        return Err("its bounds are not those of the loop before it");
    }
    if !is_ordinary(ir, first)
        || [first, second].iter().any(|&it| ir.walk(it).of_kind::<Parallel>().nth(1).is_some())
    {
        return Err("one of the loops has another in it, or narrow indices");
    }
    let region = ir.parent_region(first).expect("a loop is in a region");
    let comes_too_soon = |user: Op| {
        let top = ir.ancestor_in(region, user).expect("a value is used in its region");
        ir.parent_block(top) == ir.parent_block(second) && !ir.is_before(second, top)
    };
    if ir.results(first).any(|result| ir.users(result).any(comes_too_soon)) {
        return Err("a result of the loop before it is needed by then");
    }

    let reductions = first.reduce_op(ir);
    let [mine, theirs] = [first, second].map(|it| touches(ir, it));
    let (Some(mine), Some(theirs)) = (mine, theirs) else {
        return Err("an op may do anything, or there are too many accesses");
    };
    for a in &mine {
        // The reductions of both loops come after both bodies.
        let is_delayed = ir.encloses(reductions, a.op);
        for b in &theirs {
            let conflicts = (a.writes || b.writes) && a.base.may_alias(b.base);
            if conflicts && is_delayed {
                return Err("it may touch what a reduction of the loop before it does");
            }
            if conflicts && !is_same_iteration(ir, [first, second], [a.op, b.op]) {
                return Err("it may touch what another iteration of the loop before it does");
            }
        }
    }
    Ok(())
}

struct Touch {
    op: Op,
    base: Base,
    writes: bool,
}

/// All that a loop reads and writes, unless that is not known.
fn touches(ir: &Ir, of: Parallel) -> Option<Vec<Touch>> {
    let mut all = Vec::new();
    let mut walk = ir.walk(of);
    while let Some(op) = walk.next() {
        for effect in SideEffect::all_of(ir, op) {
            match effect {
                SideEffect::Read(it) => {
                    all.push(Touch { op, base: Base::of(ir, it), writes: false })
                }
                SideEffect::Write(it) => {
                    all.push(Touch { op, base: Base::of(ir, it), writes: true })
                }
                SideEffect::Trap => {}
                _ => return None,
            }
        }
        if !SideEffect::runs_contents(ir, op) {
            walk.skip_contents();
        }
    }
    (all.len() <= MAX_ACCESSES).then_some(all)
}

/// Whether two accesses, one in each loop, can only meet where all induction variables are equal.
///
/// Where both have the same subscript, and it has one variable that is not yet known to be equal, that is too.
fn is_same_iteration(ir: &Ir, loops: [Parallel; 2], accesses: [Op; 2]) -> bool {
    let mut is_equal =
        Vec::from_iter(loops[0].bounds(ir).iter().map(|it| it.trip_count(ir) == Some(1)));
    let subscripts = common_subscripts(ir, loops, accesses).unwrap_or_default();
    for _ in 0..is_equal.len() {
        for subscript in &subscripts {
            let open = Vec::from_iter(
                (0..is_equal.len()).filter(|&iv| !is_equal[iv] && subscript.coefficient(iv) != 0),
            );
            if let [only] = open[..] {
                is_equal[only] = true;
            }
        }
    }
    !is_equal.contains(&false)
}

/// The subscripts that two accesses of one memref share. The first atoms are the induction variables.
fn common_subscripts(ir: &Ir, loops: [Parallel; 2], accesses: [Op; 2]) -> Option<Vec<Sum>> {
    let [first, second] = accesses.map(|op| ir.interface::<dyn Redirect>(op));
    let accesses = [first?, second?];
    let places = accesses.each_ref().map(|it| it.place(ir));
    let memref = places[0].0;
    // With a layout, two subscripts may name one element.
    if places[1].0 != memref || ir.ty(memref).layout().is_some() {
        return None;
    }
    let rank = ir.ty(memref).rank()?;
    let ivs = loops.map(|it| ir.args(it.body(ir)));
    let count = ivs[0].len();
    let mut atoms = Atoms::default();
    for &iv in ivs.iter().copied().flatten() {
        atoms.number(iv);
    }
    let mut common = Vec::new();
    for dim in 0..rank {
        // An access that could do without this dimension has one subscript in it.
        let dims = (0..rank).map(|it| (it != dim).then_some(it)).collect();
        let without = Viewed { memref, dims };
        let [a, b] = places.each_ref().map(|(_, it)| atoms.of_expr(ir, it, it.map.results()[dim]));
        let (Some(a), Some(mut b)) = (a, b) else { continue };
        for iv in 0..count {
            b = b.without(count + iv).plus(b.coefficient(count + iv), &Sum::atom(iv))?;
        }
        let is_fixed =
            |atom: usize| atom < count || !ir.is_defined_inside(atoms.value(atom), loops[0]);
        if a == b
            && a.atoms().all(is_fixed)
            && accesses.iter().all(|it| it.can_redirect(ir, &without))
        {
            common.push(a);
        }
    }
    Some(common)
}

fn fuse(ir: &mut Ir, first: Parallel, second: Parallel) {
    let inits = [first.inits(ir), second.inits(ir)].concat();
    let [lower, upper, steps] =
        [second.lower_bounds(ir), second.upper_bounds(ir), second.steps(ir)];
    let ends = [first, second].map(|it| it.reduce_op(ir));
    ir.focus(second);
    let fused = Parallel::build(ir, &lower, &upper, &steps, &inits, |ir, ivs| {
        for it in [first, second] {
            ir.inline_block(it.body(ir), ir.cursor(), ivs);
        }
        let values = ends.map(|it| it.values(ir)).concat();
        let reductions = Vec::from_iter(ends.iter().flat_map(|it| it.reductions(ir)));
        Reduce::build(ir, &values, |ir, index, a, b| {
            ir.inline_body(reductions[index], ir.cursor(), &[a, b])[0]
        });
        for end in ends {
            ir.erase_op(end);
        }
    });
    let results = fused.results(ir);
    let (mine, theirs) = results.split_at(ir.results(first).len());
    ir.replace_op(first, mine);
    ir.replace_op(second, theirs);
}
