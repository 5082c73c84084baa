//! `--inline`

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use xopt_ir::prelude::*;
use xopt_ir::{Call, Function, Jump, Loop, limits};

use crate::erase_dead_symbols;
use crate::prelude::*;
use crate::{Pipeline, StackSlot};

/// Inlining may copy this many ops, and `COPIES_PER_OP` for each that there was.
const BASE_COPIES: usize = 1 << 20;
const COPIES_PER_OP: usize = 10;

/// Inlined stack buffers last until the caller returns. So it takes in no more bytes of them than
/// this, or than the second number if it is recursive.
const MAX_STACK_BYTES: usize = 64 << 10;
const MAX_RECURSIVE_STACK_BYTES: usize = 256;

/// Puts the bodies of functions in the place of their calls, callees first, and erases the private
/// functions that are left unused.
///
/// Calls that close a cycle stay, and so do calls in loops to functions with stack buffers.
#[pass(name = "inline", title = "Inliner")]
fn inline(
    root: Op,
    ir: &mut Ir,
    cx: &mut PassCx,
    /// The passes that simplify each function, before and after inlining into it.
    #[default("canonicalize".into())]
    default_pipeline: String,
    /// Other passes for some kinds of function, as in func.func(cse).
    op_pipelines: String,
    /// How often to look again for calls that simplifying has made direct.
    #[default(4)]
    max_iterations: u32,
    /// The greatest size of a callee, as a percentage of its caller's.
    #[default(u32::MAX)]
    inlining_threshold: u32,
) -> Result {
    ensure!(
        ir,
        root,
        ir.has_trait(root, Trait::SymbolTable),
        "was scheduled to run under the inliner, but does not define a symbol table"
    );
    let pipelines = (
        default_pipeline.parse::<Pipeline>()?,
        format!("any({op_pipelines})").parse::<Pipeline>()?,
    );
    let simplify = |ir: &mut Ir, functions: &[Op]| {
        let run = |ir: &mut Ir, _| {
            pipelines.1.nested_for(ir.name(ir.root())).as_ref().unwrap_or(&pipelines.0).run(ir)
        };
        Diagnostic::collect(ir.for_each_isolated(functions, run))
    };
    simplify(ir, &functions(ir, root))?;
    let budget = BASE_COPIES + COPIES_PER_OP * ir.walk(root).count();
    let mut inliner = Inliner {
        summaries: FxHashMap::default(),
        stack_taken: FxHashMap::default(),
        declined: FxHashMap::default(),
        budget,
        threshold: inlining_threshold,
        inlined: 0,
    };
    let erase_unused = |ir: &mut Ir| {
        erase_dead_symbols(ir, root, |ir, op| {
            ir.name(op).implements::<dyn Function>() && ir.function_body(op).is_some()
        });
    };
    // A function with one call is first taken in by its caller, along with all that it calls.
    // Filling it beforehand would copy a long chain of them once for each link.
    let mut postponed =
        if inlining_threshold == u32::MAX { called_once(ir, root) } else { FxHashSet::default() };
    for _ in 0..max_iterations.max(1).saturating_add(u32::from(!postponed.is_empty())) {
        let before = inliner.inlined;
        let (levels, cyclic) = call_levels(ir, root);
        for mut level in levels {
            level.retain(|it| !postponed.contains(it) && inliner.inline_into(ir, *it, &cyclic));
            simplify(ir, &level)?;
        }
        if !postponed.is_empty() {
            postponed.clear();
            inliner.summaries.clear();
            erase_unused(ir);
        } else if inliner.inlined == before {
            break;
        }
    }
    cx.count("num-inlined", inliner.inlined);
    erase_unused(ir);
    if cx.wants_remarks() {
        explain(ir, root, &inliner.declined, cx);
    }
    Ok(())
}

/// Says why each call that is left was not inlined.
fn explain(ir: &mut Ir, root: Op, declined: &FxHashMap<Op, Reason>, cx: &PassCx) {
    for call in Vec::from_iter(ir.walk(root).filter(|&op| ir.name(op).implements::<dyn Call>())) {
        let why = match declined.get(&call) {
            Some(why) => why,
            None if ir.called_function(call).is_none() => "the callee is not known",
            None if ir.enclosing_function(call).is_none() => "it is in no function",
            None => "max-iterations was reached",
        };
        cx.remark(ir, ir.loc(call), format_args!("not inlined: {why}"));
    }
}

/// The private functions that are called from one place, and make calls themselves.
fn called_once(ir: &Ir, root: Op) -> FxHashSet<Op> {
    let mut counts = FxHashMap::<Op, usize>::default();
    for (_, callee) in functions(ir, root).into_iter().flat_map(|it| calls(ir, it)) {
        *counts.entry(callee).or_default() += 1;
    }
    let is_private = |function| ir.visibility(function) == xopt_ir::Visibility::Private;
    counts.retain(|&it, &mut count| count == 1 && is_private(it) && !calls(ir, it).is_empty());
    counts.into_keys().collect()
}

/// The outermost functions that have a body.
fn functions(ir: &Ir, root: Op) -> Vec<Op> {
    let mut found = Vec::new();
    let mut walk = ir.walk(root);
    while let Some(op) = walk.next() {
        if ir.name(op).implements::<dyn Function>() && ir.has_trait(op, Trait::Isolated) {
            found.extend(ir.function_body(op).map(|_| op));
            walk.skip_contents();
        }
    }
    found
}

/// Each direct call in a function, with its callee.
fn calls(ir: &Ir, function: Op) -> Vec<(Op, Op)> {
    ir.walk(function).skip_isolated().filter_map(|op| Some((op, ir.called_function(op)?))).collect()
}

/// The functions in groups that call only earlier groups, apart from calls to the second answer:
/// at least one function of every cycle.
fn call_levels(ir: &Ir, root: Op) -> (Vec<Vec<Op>>, FxHashSet<Op>) {
    let graph: IndexMap<Op, _, FxBuildHasher> =
        functions(ir, root).into_iter().map(|it| (it, calls(ir, it))).collect();
    let mut levels = Vec::<Vec<Op>>::new();
    let mut cyclic = FxHashSet::default();
    // `None` while a function is on the path of the search.
    let mut level_of = FxHashMap::<Op, Option<usize>>::default();
    let mut pending: Vec<(Op, bool)> =
        graph.keys().rev().map(|&function| (function, false)).collect();
    while let Some((function, is_finished)) = pending.pop() {
        let Some(calls) = graph.get(&function) else { continue };
        if is_finished {
            let level = calls
                .iter()
                .filter_map(|call| *level_of.get(&call.1)?)
                .max()
                .map_or(0, |below| below + 1);
            level_of.insert(function, Some(level));
            levels.resize_with(levels.len().max(level + 1), Vec::new);
            levels[level].push(function);
        } else if let Some(level) = level_of.get(&function) {
            cyclic.extend(level.is_none().then_some(function));
        } else {
            level_of.insert(function, None);
            pending.push((function, true));
            pending.extend(calls.iter().map(|call| (call.1, false)));
        }
    }
    (levels, cyclic)
}

#[derive(Clone, Copy)]
struct Summary {
    ops: usize,
    depth: usize,
    has_unknown_ops: bool,
    stack_bytes: usize,
}

fn summarize(ir: &Ir, function: Op) -> Summary {
    let mut summary = Summary { ops: 0, depth: 0, has_unknown_ops: false, stack_bytes: 0 };
    for op in ir.walk(function).skip(1) {
        summary.ops += 1;
        summary.has_unknown_ops |= !ir.name(op).is_registered();
        if let Some(slot) = ir.interface::<dyn StackSlot>(op) {
            let bytes = slot.bytes(ir).map_or(usize::MAX, |it| it.max(1));
            summary.stack_bytes = summary.stack_bytes.saturating_add(bytes);
        }
        if !ir.regions(op).is_empty() {
            summary.depth = summary.depth.max(ir.ancestors(op).count());
        }
    }
    summary
}

/// Completes "not inlined: ...".
type Reason = &'static str;

struct Inliner {
    summaries: FxHashMap<Op, Summary>,
    /// The bytes of stack buffers that each function has taken in.
    stack_taken: FxHashMap<Op, usize>,
    /// Why each call that stays was last declined.
    declined: FxHashMap<Op, Reason>,
    budget: usize,
    threshold: u32,
    inlined: usize,
}

impl Inliner {
    fn summary(&mut self, ir: &Ir, function: Op) -> Summary {
        *self.summaries.entry(function).or_insert_with(|| summarize(ir, function))
    }

    /// Returns whether any call was replaced.
    fn inline_into(&mut self, ir: &mut Ir, caller: Op, cyclic: &FxHashSet<Op>) -> bool {
        let before = self.inlined;
        // From last to first, so that splitting a block never moves the same op twice.
        let mut pending = calls(ir, caller);
        let is_recursive =
            cyclic.contains(&caller) || pending.iter().any(|it| cyclic.contains(&it.1));
        let limit = if is_recursive { MAX_RECURSIVE_STACK_BYTES } else { MAX_STACK_BYTES };
        let mut stack_left = limit.saturating_sub(*self.stack_taken.get(&caller).unwrap_or(&0));
        while let Some((call, callee)) = pending.pop() {
            let outcome = if cyclic.contains(&callee) || callee == caller {
                Err("the callee is recursive")
            } else if self.summary(ir, callee).stack_bytes > stack_left {
                Err("the callee's stack buffers are too large, or of unknown size")
            } else {
                self.objection(ir, caller, call, callee)
                    .map_or_else(|| replace_call(ir, call, callee), Err)
            };
            match outcome {
                Ok(copies) => {
                    self.budget -= self.summary(ir, callee).ops;
                    self.inlined += 1;
                    stack_left -= self.summary(ir, callee).stack_bytes;
                    self.stack_taken.insert(caller, limit - stack_left);
                    pending.extend(copies.into_iter().flat_map(|copy| calls(ir, copy)));
                }
                Err(why) => _ = self.declined.insert(call, why),
            }
        }
        self.summaries.remove(&caller);
        self.inlined > before
    }

    fn objection(&mut self, ir: &Ir, caller: Op, call: Op, callee: Op) -> Option<Reason> {
        let summary = self.summary(ir, callee);
        let outward =
            || std::iter::once(call).chain(ir.ancestors(call)).take_while(|&op| op != caller);
        let may_repeat = |op: Op| {
            ir.name(op).implements::<dyn Loop>()
                || ir.parent_block(op).is_some_and(|block| !ir.is_entry(block))
        };
        let is_large = self.threshold != u32::MAX
            && summary.ops * 100 > self.threshold as usize * self.summary(ir, caller).ops;
        let objections = [
            (!ir.interface::<dyn Function>(callee)?.may_inline(ir), "the callee forbids it"),
            // An op that is not understood may care where it is.
            (summary.has_unknown_ops, "the callee has unregistered ops"),
            (outward().any(|op| !ir.name(op).is_registered()), "the call is in an unregistered op"),
            (summary.ops > self.budget, "the module has grown too much"),
            (
                summary.depth + outward().count() >= limits::NESTING as usize / 2,
                "the nesting would be too deep",
            ),
            // The names in the body must mean the same in their new place.
            (
                ir.symbol_table_of(call) != ir.symbol_table_of(callee),
                "the callee is in another symbol table",
            ),
            (
                summary.stack_bytes > 0 && outward().any(may_repeat),
                "the callee's stack buffers would pile up in a loop",
            ),
            (is_large, "the callee is past the inlining-threshold"),
        ];
        objections.into_iter().find(|it| it.0).map(|it| it.1)
    }
}

/// Returns the ops that have taken the call's place.
fn replace_call(ir: &mut Ir, call: Op, callee: Op) -> Result<Vec<Op>, Reason> {
    let site = ir
        .interface::<dyn Call>(call)
        .filter(|it| it.may_inline(ir))
        .ok_or("the call forbids it")?;
    let body = ir.function_body(callee).ok_or("the callee has no body")?;
    let parameters = Values::from(ir.entry_block(body).map_or(&[][..], |entry| ir.args(entry)));
    let exits: Vec<Op> =
        ir.region_exits(callee).filter(|&exit| ir.has_trait(exit, Trait::ReturnLike)).collect();
    let last_before = ir.prev_op(call);
    ir.focus(call);
    let arguments = ir.operand_slice(call, site.arguments(ir));
    let outcome =
        cast_all(ir, &*site, &arguments, &ir.types_of(&parameters)).and_then(|arguments| {
            let mut mapping = parameters.into_iter().zip(arguments).collect();
            match (ir.only_block(body), &exits[..]) {
                (Some(block), &[exit]) => splice_ops(ir, call, &*site, block, exit, &mut mapping),
                _ => splice_blocks(ir, call, &*site, body, &mut mapping),
            }
        });
    if outcome.is_err() {
        while let Some(built) = ir.prev_op(call).filter(|&it| Some(it) != last_before) {
            ir.erase_op(built);
        }
    }
    outcome
}

/// Values as the other side of a call has them.
fn cast_all(
    ir: &mut Ir,
    site: &dyn Call,
    values: &[Value],
    types: &[Type],
) -> Result<Values, Reason> {
    if values.len() != types.len() {
        return Err("the call and the callee differ in the number of values");
    }
    let cast = |(&value, &ty)| {
        let cast = if ir.ty(value) == ty { Some(value) } else { site.build_cast(ir, value, ty) };
        cast.ok_or("the call and the callee differ in a type, and the dialect has no cast for it")
    };
    values.iter().zip(types).map(cast).collect()
}

/// Marks copied ops as called from `call`, and checks that they are valid where they now are.
/// An affine op, for one, may not be.
fn adopt(ir: &mut Ir, call: Op, copies: &[Op]) -> Result<(), Reason> {
    let caller = ir.loc(call);
    let site = ir.interface::<dyn Call>(call).expect("it is a call");
    for op in copies.iter().flat_map(|&copy| ir.walk(copy)).collect::<Vec<_>>() {
        ir.set_loc(op, Loc::call_site(ir.loc(op), caller));
        site.adapt_inlined(ir, op);
    }
    let mut all = copies.iter().flat_map(|&copy| ir.walk(copy));
    all.try_for_each(|op| ir.verify_op(op)).map_err(|_| "an op of the callee would be invalid here")
}

fn splice_ops(
    ir: &mut Ir,
    call: Op,
    site: &dyn Call,
    block: Block,
    exit: Op,
    mapping: &mut Mapping,
) -> Result<Vec<Op>, Reason> {
    let originals: Vec<Op> = ir.ops(block).filter(|&op| op != exit).collect();
    let copies: Vec<Op> = originals.into_iter().map(|op| ir.clone_op(op, mapping)).collect();
    adopt(ir, call, &copies)?;
    let returned: Values = ir.operands(exit).map(|value| mapping.value(value)).collect();
    let results = cast_all(ir, site, &returned, &ir.result_types(call))?;
    ir.replace_op(call, results);
    Ok(copies)
}

fn splice_blocks(
    ir: &mut Ir,
    call: Op,
    site: &dyn Call,
    body: Region,
    mapping: &mut Mapping,
) -> Result<Vec<Op>, Reason> {
    let start = ir.point_block(Point::Before(call));
    let region = ir.block_region(start);
    let jump =
        ir.region_exits(ir.region_owner(body)).find_map(|exit| ir.interface::<dyn Jump>(exit));
    let jump = jump.ok_or("the callee has no return that can become a branch")?;
    if !ir.allows_several_blocks(region) || ir.terminator(start).is_none_or(|end| end == call) {
        return Err("the callee has several blocks, and the call's region can have only one");
    }
    ir.clone_region(body, region, mapping);
    let blocks: Vec<Block> = ir.blocks(body).map(|block| mapping.block(block)).collect();
    let (returns, others): (Vec<Op>, Vec<Op>) = blocks
        .iter()
        .flat_map(|&block| ir.ops(block))
        .partition(|&op| ir.has_trait(op, Trait::ReturnLike));
    let returned = adopt(ir, call, &others).and_then(|()| {
        let cast = |&exit: &Op| {
            ir.focus(exit);
            cast_all(ir, site, &Values::from_iter(ir.operands(exit)), &ir.result_types(call))
        };
        returns.iter().map(cast).collect::<Result<Vec<_>, _>>()
    });
    let returned = returned.inspect_err(|_| ir.erase_blocks(&blocks))?;
    let rest = ir.split_block(Point::After(call));
    blocks.iter().for_each(|&block| ir.move_block(block, region, Some(rest)));
    let results: Values =
        ir.result_types(call).into_iter().map(|ty| ir.add_arg(rest, ty, ir.loc(call))).collect();
    for (exit, values) in returns.into_iter().zip(returned) {
        ir.focus(exit);
        jump.build_jump(ir, rest, &values);
        ir.erase_op(exit);
    }
    ir.replace_op(call, results);
    ir.inline_block(blocks[0], Point::End(start), &[]);
    Ok(others)
}
