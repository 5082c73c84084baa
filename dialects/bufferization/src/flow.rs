//! Where buffers go: through views, branches, regions and calls, and out of sight.

use rustc_hash::{FxHashMap, FxHashSet};
use xopt_ir::prelude::*;
use xopt_ir::{Branch, Call, Callee, EffectKind, Function, RegionFlow};
use xopt_memref::{ExtractAlignedPointerAsIndex, View};
use xopt_pass::{Base, Origin, Provenance};

/// How many calls are followed to where a buffer is made.
const MAX_CALL_DEPTH: usize = 32;

/// On an op that allocates, or on a result of a function: the program sees to freeing this buffer.
pub const MANUAL_DEALLOCATION: &str = "bufferization.manual_deallocation";

pub(crate) fn memrefs<I: IntoIterator<Item = Value>>(
    ir: &Ir,
    values: I,
) -> impl Iterator<Item = Value> {
    values.into_iter().filter(|&it| ir.ty(it).is_memref())
}

pub(crate) fn is_manual_result(ir: &Ir, function: Op, index: usize) -> bool {
    let all = ir.attr(function, "res_attrs").and_then(Attr::as_array);
    all.and_then(|all| all.get(index)?.get(MANUAL_DEALLOCATION)).is_some()
}

fn has_effect(ir: &Ir, op: Op, kind: EffectKind, on: Value) -> bool {
    ir.own_effects(op).is_some_and(|all| all.iter().any(|it| it.kind == kind && it.on == Some(on)))
}

/// A graph of the memrefs under an op, with an edge from each to those that it may become.
#[derive(Default)]
pub(crate) struct BufferFlow {
    onward: FxHashMap<Value, Values>,
    /// The edges reversed, and one from each argument of a function to what it is called with.
    back: FxHashMap<Value, Values>,
    /// What each view is of, past all others.
    bases: FxHashMap<Value, Value>,
    /// What stands for all that each memref is connected with, and the converse.
    classes: FxHashMap<Value, Value>,
    members: FxHashMap<Value, Vec<Value>>,
    /// Those that may be stored or otherwise lost track of, and those that may be freed.
    lost: FxHashSet<Value>,
    freed: FxHashSet<Value>,
    /// The results of ops that allocate.
    allocations: FxHashSet<Value>,
    functions: FxHashSet<Op>,
    returns_new: FxHashMap<Op, bool>,
}

#[derive(Default)]
struct Sinks {
    lost: Vec<Value>,
    freed: Vec<Value>,
    forwarded: Vec<Value>,
    shifted: Vec<Value>,
}

impl BufferFlow {
    /// `returns_own` tells the functions that keep the convention: their results overlap none of their
    /// arguments, and unless they are seen to, they neither free nor keep those.
    pub(crate) fn new(ir: &Ir, root: Op, returns_own: impl Fn(Option<Op>) -> bool) -> BufferFlow {
        let functions =
            ir.walk(root).filter(|&op| ir.name(op).implements::<dyn Function>()).collect();
        let mut flow = BufferFlow { functions, ..BufferFlow::default() };
        let mut sinks = Sinks::default();
        for op in ir.walk(root).filter(|&op| op != root) {
            if memrefs(ir, ir.operands(op).chain(ir.results(op))).next().is_some() {
                flow.add(ir, op, &returns_own, &mut sinks);
            }
        }
        // Such a view has an address of its own, so a test at run time would not know its buffer.
        let forwarded = reach(&flow.back, sinks.forwarded);
        sinks.lost.extend(sinks.shifted.into_iter().filter(|it| forwarded.contains(it)));
        flow.lost = reach(&flow.back, sinks.lost);
        flow.freed = reach(&flow.back, sinks.freed);
        flow
    }

    fn connect(&mut self, from: Value, to: Value) {
        self.onward.entry(from).or_default().push(to);
        self.back.entry(to).or_default().push(from);
        let (a, b) = (self.class(from), self.class(to));
        let size = |class| self.members.get(&class).map_or(0, Vec::len);
        let (small, large) = if size(a) < size(b) { (a, b) } else { (b, a) };
        if small != large {
            let mut moved = self.members.remove(&small).unwrap_or_default();
            moved.push(small);
            self.classes.extend(moved.iter().map(|&it| (it, large)));
            self.members.entry(large).or_default().extend(moved);
        }
    }

    fn add(
        &mut self,
        ir: &Ir,
        op: Op,
        returns_own: &dyn Fn(Option<Op>) -> bool,
        sinks: &mut Sinks,
    ) {
        let operands = Values::from_iter(memrefs(ir, ir.operands(op)));
        let is_exit = ir.has_trait(op, Trait::Terminator);
        let owner = if is_exit { ir.parent_op(op).unwrap_or(op) } else { op };
        let mut pairs: Vec<(Value, Value)> = Vec::new();
        if ir.successors(op).len() > 0 && ir.name(op).implements::<dyn Branch>() {
            for (index, block) in ir.successors(op).enumerate() {
                pairs.extend(
                    ir.successor_operands(op, index)
                        .unwrap_or_default()
                        .into_iter()
                        .rev()
                        .zip(ir.args(block).iter().copied().rev()),
                );
            }
        } else if let Some(flow) = ir.interface::<dyn RegionFlow>(owner) {
            for edge in flow.edges(ir, op, &|_| None) {
                pairs.extend(
                    ir.operand_slice(op, edge.operands.clone())
                        .into_iter()
                        .zip(edge.inputs(ir, owner)),
                );
            }
        } else if is_exit && ir.name(owner).implements::<dyn Function>() {
            sinks.forwarded.extend(&operands);
            let is_manual = |&(index, _): &(usize, Value)| is_manual_result(ir, owner, index);
            sinks.lost.extend(ir.operands(op).enumerate().filter(is_manual).map(|it| it.1));
        } else if let Some(call) = ir.interface::<dyn Call>(op) {
            let callee = ir.called_function(op);
            let arguments = ir.operand_slice(op, call.arguments(ir));
            let seen = self.visible_callee(ir, op);
            let is_indirect = matches!(call.callee(ir), Callee::Value(_));
            let candidates = if is_indirect {
                Vec::from_iter(self.functions.iter().copied())
            } else {
                Vec::from_iter(seen)
            };
            for args in candidates
                .iter()
                .filter_map(|&it| Some(ir.args(ir.entry_block(ir.function_body(it)?)?)))
            {
                if ir.types_of(args) == ir.types_of(&arguments) {
                    args.iter()
                        .zip(&arguments)
                        .for_each(|(&arg, &given)| self.back.entry(arg).or_default().push(given));
                }
            }
            if seen.is_none() && !returns_own(callee) {
                sinks.lost.extend(&operands);
            }
            let results = Values::from_iter(memrefs(ir, ir.results(op)));
            let is_manual = callee.is_some_and(|it| {
                (0..ir.results(op).len()).any(|index| is_manual_result(ir, it, index))
            });
            if seen.is_some_and(|it| self.returns_new_buffers(ir, it, 0)) {
                return self.allocations.extend(results);
            } else if is_manual || !returns_own(callee) {
                pairs.extend(
                    operands.iter().flat_map(|&from| results.iter().map(move |&to| (from, to))),
                );
            } else if let [only] = results[..] {
                self.allocations.insert(only);
            }
            pairs.extend(results.windows(2).flat_map(|it| [(it[0], it[1]), (it[1], it[0])]));
        } else {
            self.add_plain(ir, op, &operands, sinks);
        }
        for (from, to) in pairs.into_iter().filter(|it| ir.ty(it.0).is_memref()) {
            sinks.forwarded.push(from);
            self.connect(from, to);
        }
    }

    /// What a call calls, if that is under the root. Another thread may be changing any other function.
    fn visible_callee(&self, ir: &Ir, call: Op) -> Option<Op> {
        ir.called_function(call).filter(|it| self.functions.contains(it))
    }

    /// Whether each memref that a function returns is of a buffer that it has made for that result alone.
    fn returns_new_buffers(&mut self, ir: &Ir, function: Op, depth: usize) -> bool {
        if let Some(&known) = self.returns_new.get(&function) {
            return known;
        }
        self.returns_new.insert(function, false);
        let mut is_new = |memref| match Base::of(ir, memref) {
            Base::Allocation(base) => Some(base),
            Base::Unknown(base) if depth < MAX_CALL_DEPTH => {
                let callee = self.visible_callee(ir, ir.defining_op(base)?)?;
                self.returns_new_buffers(ir, callee, depth + 1).then_some(base)
            }
            _ => None,
        };
        let mut are_new = |exit| {
            let bases: Option<Values> = memrefs(ir, ir.operands(exit)).map(&mut is_new).collect();
            bases.is_some_and(|all| FxHashSet::from_iter(&all).len() == all.len())
        };
        let answer =
            ir.function_body(function).is_some() && ir.region_exits(function).all(&mut are_new);
        self.returns_new.insert(function, answer);
        answer
    }

    fn add_plain(&mut self, ir: &Ir, op: Op, operands: &[Value], sinks: &mut Sinks) {
        let provenance = ir.interface::<dyn Provenance>(op);
        for (index, result) in ir.results(op).enumerate().filter(|it| ir.ty(it.1).is_memref()) {
            match provenance.as_ref().and_then(|it| it.origin(ir, index)) {
                Some(Origin::View(of)) => {
                    self.bases.insert(result, self.base(of));
                    self.connect(of, result);
                }
                _ if has_effect(ir, op, EffectKind::Allocate, result) => {
                    _ = self.allocations.insert(result)
                }
                _ => operands.iter().for_each(|&operand| self.connect(operand, result)),
            }
        }
        if ir.is::<View>(op) {
            sinks.shifted.extend(ir.results(op));
        }
        let Some(effects) = ir.own_effects(op).filter(|_| !ir.has_trait(op, Trait::Terminator))
        else {
            return sinks.lost.extend(operands);
        };
        let writes = effects.iter().any(|it| it.kind == EffectKind::Write);
        let is_address =
            ir.is::<ExtractAlignedPointerAsIndex>(op) || ir.is::<xopt_ir::UnrealizedCast>(op);
        let is_kept = ir.cast::<crate::ToTensor>(op).is_some_and(|it| it.restrict(ir));
        if let Some(dealloc) = ir.cast::<crate::Dealloc>(op) {
            return sinks.freed.extend(dealloc.memrefs(ir));
        }
        for &operand in operands {
            let is_stored = writes
                && effects
                    .iter()
                    .any(|it| it.on.is_some_and(|on| ir.ty(on).element() == ir.ty(operand)));
            if is_stored || is_address || is_kept {
                sinks.lost.push(operand);
            } else if effects.iter().any(|it| it.kind == EffectKind::Free && it.on == Some(operand))
            {
                sinks.freed.push(operand);
            }
        }
    }

    /// What a memref is a view of, or else itself.
    pub(crate) fn base(&self, memref: Value) -> Value {
        self.bases.get(&memref).copied().unwrap_or(memref)
    }

    /// What stands for all the memrefs that are connected with one.
    pub(crate) fn class(&self, memref: Value) -> Value {
        self.classes.get(&memref).copied().unwrap_or(memref)
    }

    /// All the memrefs of a [class](BufferFlow::class).
    pub(crate) fn members(&self, class: Value) -> impl Iterator<Item = Value> {
        self.members.get(&class).into_iter().flatten().copied().chain([class])
    }

    pub(crate) fn is_allocation(&self, memref: Value) -> bool {
        self.allocations.contains(&memref)
    }

    pub(crate) fn is_lost(&self, memref: Value) -> bool {
        self.lost.contains(&memref)
    }

    /// Whether it may be lost track of, or freed.
    pub(crate) fn escapes(&self, memref: Value) -> bool {
        self.is_lost(memref) || self.freed.contains(&memref)
    }

    /// All that these memrefs may become, themselves included.
    pub(crate) fn reached_from(&self, memrefs: Vec<Value>) -> FxHashSet<Value> {
        reach(&self.onward, memrefs)
    }

    /// Whether two memrefs are of one buffer, if that is known.
    pub(crate) fn is_same_buffer(&self, a: Value, b: Value) -> Option<bool> {
        let (a, b) = (self.base(a), self.base(b));
        let is_new = |it| self.allocations.contains(&it);
        let are_apart =
            is_new(a) && is_new(b) || (is_new(a) || is_new(b)) && self.class(a) != self.class(b);
        if a == b { Some(true) } else { are_apart.then_some(false) }
    }
}

fn reach(edges: &FxHashMap<Value, Values>, mut pending: Vec<Value>) -> FxHashSet<Value> {
    let mut seen = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if seen.insert(value) {
            pending.extend(edges.get(&value).into_iter().flatten());
        }
    }
    seen
}
