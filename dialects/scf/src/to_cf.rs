//! `--convert-scf-to-cf`

use xopt_arith::{Builder, CmpI, IntPredicate};
use xopt_cf::{Br, Case, CondBr, Switch};
use xopt_ir::prelude::*;
use xopt_pass::StackSlot;
use xopt_pass::prelude::*;

use crate::{
    Condition, ExecuteRegion, For, Forall, If, IndexSwitch, Parallel, While, Yield, end_of,
};

/// Replaces structured loops and conditionals by blocks and branches.
///
/// An op stays if the region around it must keep to one block, or if it combines tensors.
#[pass(
    name = "convert-scf-to-cf",
    title = "SCFToControlFlowPass",
    consumes("scf"),
    produces("arith", "cf")
)]
fn convert_scf_to_cf(
    _: Op,
    ir: &mut Ir,
    cx: &mut PassCx,
    /// Whether a failed rule may be rolled back. None ever needs to be.
    #[default(true)]
    _allow_pattern_rollback: bool,
) -> Result {
    let branching =
        [For::name(), If::name(), While::name(), IndexSwitch::name(), ExecuteRegion::name()];
    Conversion::of(&["scf"])
        .rule_for(&branching, |op, ir, _| check_may_branch(ir, op).map(|()| to_branches(ir, op)))
        .rule(|op: Parallel, ir, _| check_may_branch(ir, op.into()).map(|()| op.lower_to_loops(ir)))
        .rule(|op: Forall, ir, _| {
            check_may_branch(ir, op.into())?;
            Ok(op.lower_to_parallel(ir).ok_or("it combines tensors, or has no dimension")?)
        })
        .backwards()
        .partial(ir, cx)
}

fn check_may_branch(ir: &Ir, op: Op) -> Result<(), String> {
    let may_branch = ir.parent_block(op).is_some_and(|block| {
        ir.allows_several_blocks(ir.block_region(block))
            && ir.terminator(block).is_some_and(|end| end != op)
    });
    if may_branch { Ok(()) } else { Err("the region around it must keep to one block".into()) }
}

impl Forall {
    /// Builds the same loop as an `scf.parallel` at the cursor, and moves the body there. Changes
    /// nothing if the loop combines tensors or has no dimension.
    pub fn lower_to_parallel(self, ir: &mut Ir) -> Option<Parallel> {
        if ir.results(self).len() > 0
            || self.static_steps(ir).is_empty()
            || !self.combines_nothing(ir)
        {
            return None;
        }
        let [lower, upper, steps] = self.mixed_bounds(ir).map(|list| {
            Values::from_iter(list.into_iter().map(|bound| xopt_arith::index_value(ir, bound)))
        });
        Some(Parallel::build(ir, &lower, &upper, &steps, &[], |ir, ivs| {
            ir.inline_body(self.body(ir), ir.cursor(), ivs);
            crate::Reduce::build(ir, &[], |_, _, total, _| total);
        }))
    }
}

impl Parallel {
    /// Builds a nest of `scf.for` loops at the cursor, moves the body there, and returns the
    /// outermost.
    pub fn lower_to_loops(self, ir: &mut Ir) -> For {
        ir.at(ir.cursor(), |ir| nest(ir, self))
    }
}

fn nest(ir: &mut Ir, op: Parallel) -> For {
    let lower = op.lower_bounds(ir);
    let upper = op.upper_bounds(ir);
    let steps = op.steps(ir);
    let mut ivs = Values::new();
    let mut carried = op.inits(ir);
    let mut loops = Vec::<For>::new();
    for ((lower, upper), step) in lower.into_iter().zip(upper).zip(steps) {
        let new = For::build(ir, lower, upper, step, &carried, |_, _, args| args.into());
        if let Some(outer) = loops.last() {
            ir.set_operands(end_of(ir, outer.body(ir)), &new.results(ir));
        }
        ivs.push(new.induction_var(ir));
        carried = new.iter_args(ir).into();
        ir.set_cursor(Point::Start(new.body(ir)));
        loops.push(new);
    }
    let innermost_end = end_of(ir, ir.point_block(ir.cursor()));
    let next = op.inline_iteration(ir, &ivs, &carried);
    ir.set_operands(innermost_end, &next);
    loops[0]
}

/// Builds the branches that an op stands for, and returns the values for its results.
pub(crate) fn to_branches(ir: &mut Ir, op: Op) -> Values {
    let region = ir.block_region(ir.point_block(Point::Before(op)));
    let rest = ir.split_block(Point::After(op));
    ir.focus(op);
    let results = if let Some(op) = ir.cast(op) {
        lower_for(ir, op, rest)
    } else if let Some(op) = ir.cast(op) {
        lower_while(ir, op, rest)
    } else {
        lower_choice(ir, op, rest)
    };
    for index in 0..ir.regions(op).len() {
        // The default of a switch is its first region, and is written last.
        let index = (index + usize::from(ir.is::<IndexSwitch>(op))) % ir.regions(op).len();
        ir.move_blocks(ir.region(op, index), region, Some(rest));
    }
    results
}

/// Replaces a terminator by a branch.
fn redirect(ir: &mut Ir, end: Op, dest: Block, operands: &[Value]) -> Br {
    ir.focus(end);
    let branch = Br::build(ir, dest, operands);
    ir.erase_op(end);
    branch
}

/// LLVM's hints for a loop, such as `loop_annotation`, belong on the branch that closes it.
fn move_loop_hints(ir: &mut Ir, from: impl Into<Op>, latch: Br) {
    for &(name, value) in ir.discardable_attrs(from) {
        if matches!(value.kind(), AttrKind::Dialect { kind, .. } if kind.name().starts_with("llvm."))
        {
            ir.set_attr(latch, name, value);
        }
    }
}

fn lower_choice(ir: &mut Ir, op: Op, rest: Block) -> Values {
    let results: Values =
        ir.result_types(op).into_iter().map(|ty| ir.add_arg(rest, ty, ir.loc(op))).collect();
    let entries: Vec<Block> =
        ir.regions(op).iter().map(|&region| ir.entry_block(region).unwrap_or(rest)).collect();
    if let Some(choice) = ir.cast::<If>(op) {
        CondBr::build(ir, choice.condition(ir), entries[0], &[], entries[1], &[]);
    } else if let Some(choice) = ir.cast::<IndexSwitch>(op) {
        let flag = xopt_arith::IndexCast::build(ir, choice.arg(ir), Type::I64).result(ir);
        let case =
            |(&value, &dest)| Case { value: Int::new(64, value), dest, operands: Values::new() };
        let cases = Vec::from_iter(choice.cases(ir).iter().zip(&entries[1..]).map(case));
        Switch::build(ir, flag, entries[0], &[], &cases);
    } else {
        Br::build(ir, entries[0], &[]);
    }
    for end in ir.region_exits(op).filter_map(|end| ir.cast::<Yield>(end)).collect::<Vec<_>>() {
        redirect(ir, end.into(), rest, &end.values(ir));
    }
    results
}

fn lower_while(ir: &mut Ir, op: While, rest: Block) -> Values {
    let before = op.before(ir);
    let after = op.after(ir);
    let test: Condition = op.condition_op(ir);
    Br::build(ir, before, &op.inits(ir));
    let latch = redirect(ir, end_of(ir, after), before, &crate::yielded(ir, after));
    move_loop_hints(ir, op, latch);
    let passed = test.args(ir);
    ir.focus(test);
    CondBr::build(ir, test.condition(ir), after, &passed, rest, &[]);
    ir.erase_op(test);
    passed
}

/// A buffer up to this size may be made even where the program would not have reached it.
const SMALL_BUFFER_BYTES: usize = 4096;

/// A loop releases its stack buffers in each iteration, and blocks do not. So that they cannot pile
/// up, small ones are made once, at the start of the region, and others go to the heap.
pub(crate) fn unscope_stack_buffers(ir: &mut Ir, op: For) {
    let mut walk = ir.walk(op);
    let mut buffers = Vec::new();
    while let Some(inner) = walk.next() {
        buffers.extend(ir.interface::<dyn StackSlot>(inner).map(|slot| (inner, slot)));
        let is_open =
            ir.is::<If>(inner) || ir.is::<IndexSwitch>(inner) || ir.is::<ExecuteRegion>(inner);
        let is_plain = is_open
            && !ir.results(inner).any(|result| ir.ty(result).is_memref())
            && ir.regions(inner).iter().all(|&region| ir.blocks(region).nth(1).is_none());
        if inner != op.into() && !is_plain {
            walk.skip_contents();
        }
    }
    if buffers.is_empty() || !ir.releases_stack(op) {
        return;
    }
    let Some(entry) = ir.parent_region(op).and_then(|it| ir.entry_block(it)) else { return };
    for (buffer, slot) in buffers.into_iter().rev() {
        let ty = ir.ty(ir.result(buffer, 0));
        let bytes = ty.element_count().and_then(|it| it.checked_mul(ty.element().element_bytes()?));
        if ir.operands(buffer).len() == 0 && bytes.is_some_and(|it| it <= SMALL_BUFFER_BYTES) {
            ir.move_op(buffer, Point::Start(entry));
        } else if let Some(block) = ir.parent_block(buffer) {
            slot.move_to_heap(ir, Point::Before(end_of(ir, block)));
        }
    }
}

fn lower_for(ir: &mut Ir, op: For, rest: Block) -> Values {
    unscope_stack_buffers(ir, op);
    ir.focus(op);
    let header = op.body(ir);
    let iv = op.induction_var(ir);
    let carried = Values::from(op.iter_args(ir));
    Br::build(ir, header, &[&[op.lower_bound(ir)], &op.inits(ir)[..]].concat());
    let body = ir.split_block(Point::Start(header));
    ir.set_cursor(Point::End(header));
    let below = if op.is_unsigned(ir) { IntPredicate::Ult } else { IntPredicate::Slt };
    let goes_on = CmpI::build(ir, below, iv, op.upper_bound(ir));
    CondBr::build(ir, goes_on, body, &[], rest, &[]);

    let end = end_of(ir, body);
    ir.set_cursor(Point::Before(end));
    let next = [&[next_iv(ir, op, iv)], &crate::yielded(ir, body)[..]].concat();
    let latch = redirect(ir, end, header, &next);
    move_loop_hints(ir, op, latch);
    carried
}

/// The induction variable plus the step, or the upper bound where that sum could wrap around.
pub(crate) fn next_iv(ir: &mut Ir, op: For, iv: Value) -> Value {
    let upper = op.upper_bound(ir);
    let step = op.step(ir);
    let sign = op.sign(ir);
    let fits = |step: Int| {
        let overshoot = step.wrapping_sub(&Int::new(step.width(), 1));
        step.is_one()
            || ir.const_int(upper).is_some_and(|upper| {
                upper.checked_add(&overshoot, sign).is_some() && !ir.depends_on_index_width(op)
            })
    };
    let lands =
        |step: i64| crate::residue::are_whole_steps_apart(ir, op.lower_bound(ir), upper, step);
    let cannot_wrap = ir.const_int(step).is_some_and(fits)
        || ir.const_i64(step).is_some_and(lands) && !ir.depends_on_index_width(op);
    let b = Builder::new(ir);
    let sum = b.add(iv, step);
    if cannot_wrap {
        return sum;
    }
    b.select(b.cmp(IntPredicate::Ult, step, b.sub(upper, iv)), sum, upper)
}
