//! Ownership-based deallocation.
//!
//! Each block owns the buffers that it allocates, and ends with a [`Dealloc`] of them that retains what it
//! hands on. With each such memref goes an `i1`, which says whether the receiver now owns its buffer.
//! A function does not own its arguments, and its caller owns its results. A public function returns a clone
//! where it has no buffer to give, and a private one adds the `i1` to its results.
//!
//! A buffer that the program frees, stores or takes the address of is left alone.
//!
//! Invariant: on each path, just one block owns each buffer at a time.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use xopt_ir::prelude::*;
use xopt_ir::{Branch, Call, Function, RegionFlow, Visibility};
use xopt_memref::{Alloc, ExtractAlignedPointerAsIndex};
use xopt_pass::prelude::*;

use super::{Dealloc, boolean};
use crate::CloneOp;
use crate::flow::{BufferFlow, MANUAL_DEALLOCATION, is_manual_result, memrefs};

/// A memref, and whether its buffer is owned: always, if there is no condition.
type Owned = Vec<(Value, Option<Value>)>;

struct Deallocator<'a> {
    /// The functions that add an `i1` for each memref that they return.
    dynamic: &'a FxHashSet<Op>,
    flow: &'a BufferFlow,
    /// The memrefs that may be of a buffer which this pass frees.
    tracked: FxHashSet<Value>,
    managed: &'a FxHashSet<Value>,
    /// What a block owns as it starts.
    inherited: FxHashMap<Block, Owned>,
    /// For each memref that this pass has put in another's place, the one that `flow` knows.
    originals: FxHashMap<Value, Value>,
}

/// Adds the ops that free each buffer, under conditions that are tested at run time.
#[pass(name = "ownership-based-buffer-deallocation")]
fn add_deallocations(
    root: Op,
    ir: &mut Ir,
    _: &mut PassCx,
    /// Has no effect: a private function that may return a buffer of its caller always says which it is.
    private_function_dynamic_ownership: bool,
) -> Result {
    _ = private_function_dynamic_ownership;
    call_private_twins(ir, root);
    let functions = defined_functions(ir, root);
    let dynamic = dynamic_functions(ir, root);
    let flow = BufferFlow::new(ir, root, |callee| callee.is_none_or(|it| !dynamic.contains(&it)));
    let managed = FxHashSet::from_iter(
        ir.walk(root).flat_map(|op| new_buffers(ir, op)).filter(|&it| !flow.escapes(it)),
    );
    let tracked = flow.reached_from(Vec::from_iter(
        ir.walk(root).flat_map(|op| ir.results(op)).filter(|it| managed.contains(it)),
    ));
    let mut deallocator = Deallocator {
        dynamic: &dynamic,
        flow: &flow,
        tracked,
        managed: &managed,
        inherited: FxHashMap::default(),
        originals: FxHashMap::default(),
    };
    for &function in &functions {
        deallocator.free_in_region(ir, ir.region(function, 0))?;
        if dynamic.contains(&function) {
            add_results(ir, function);
        }
    }
    Ok(())
}

fn signature(ir: &Ir, function: Op) -> (&'static [Type], &'static [Type]) {
    ir.interface::<dyn Function>(function)
        .and_then(|it| it.function_type(ir).signature())
        .unwrap_or_default()
}

/// The results of an op that are buffers for its block to free.
fn new_buffers(ir: &Ir, op: Op) -> Values {
    if ir.attr(op, MANUAL_DEALLOCATION).is_some() {
        return Values::new();
    }
    let is_new = |&(index, _): &(usize, Value)| {
        let is_manual =
            ir.called_function(op).is_some_and(|callee| is_manual_result(ir, callee, index));
        ir.is::<Alloc>(op)
            || ir.is::<CloneOp>(op)
            || ir.name(op).implements::<dyn Call>() && !is_manual
    };
    memrefs(ir, ir.results(op).enumerate().filter(is_new).map(|it| it.1)).collect()
}

fn defined_functions(ir: &Ir, root: Op) -> Vec<Op> {
    ir.walk(root)
        .filter(|&op| ir.name(op).implements::<dyn Function>() && ir.function_body(op).is_some())
        .collect()
}

/// The functions inside the root that may return what they have not allocated.
fn borrowers(ir: &Ir, root: Op) -> Vec<Op> {
    let flow = BufferFlow::new(ir, root, |_| false);
    let is_own = |value| {
        let base = flow.base(value);
        flow.is_allocation(base)
            && !flow.escapes(base)
            && ir.defining_op(base).is_some_and(|it| new_buffers(ir, it).contains(&base))
    };
    let may_borrow = |function: Op| {
        let borrows = |(index, value)| {
            ir.ty(value).is_memref() && !is_manual_result(ir, function, index) && !is_own(value)
        };
        ir.region_exits(function).any(|exit| ir.operands(exit).enumerate().any(borrows))
    };
    defined_functions(ir, root).into_iter().filter(|&it| it != root && may_borrow(it)).collect()
}

/// A public function is about to return clones, but a caller here may rely on the result being its own buffer.
fn call_private_twins(ir: &mut Ir, root: Op) {
    let called = FxHashSet::from_iter(ir.walk(root).filter_map(|op| ir.called_function(op)));
    let mut twins = FxHashMap::default();
    for function in borrowers(ir, root) {
        let Some(name) = ir.symbol_name(function) else { continue };
        if called.contains(&function) && ir.visibility(function) != Visibility::Private {
            let twin = ir.add_symbol(function, name, |ir, name| {
                let twin = ir.clone_op(function, &mut Mapping::new());
                ir.set_attr(twin, "sym_name", Attr::string(name.as_bytes()));
                ir.set_attr(twin, "sym_visibility", Attr::string("private"));
                ir.remove_attr(twin, "llvm.emit_c_interface");
                twin
            });
            twins.extend(
                twin.and_then(|it| ir.symbol_name(it)).map(|twin| (function, (name, twin))),
            );
        }
    }
    for call in Vec::from_iter(ir.walk(root)) {
        if let Some(&(name, twin)) = ir.called_function(call).and_then(|it| twins.get(&it))
            && ir.attr(call, "callee") == Some(Attr::symbol(name))
        {
            ir.set_attr(call, "callee", Attr::symbol(twin));
        }
    }
}

/// The private functions that are only called, and may return what they have not allocated.
fn dynamic_functions(ir: &Ir, root: Op) -> FxHashSet<Op> {
    let mut dynamic = FxHashSet::from_iter(
        borrowers(ir, root).into_iter().filter(|&it| ir.visibility(it) == Visibility::Private),
    );
    for user in ir
        .walk(root)
        .filter(|&op| !ir.name(op).implements::<dyn Call>() || ir.enclosing_function(op).is_none())
    {
        ir.referenced_symbols(user, |symbol| _ = dynamic.remove(&symbol));
    }
    dynamic
}

fn add_results(ir: &mut Ir, function: Op) {
    let (inputs, outputs) = signature(ir, function);
    let flags = Vec::from_iter(outputs.iter().filter(|ty| ty.is_memref()).map(|_| Type::I1));
    ir.set_attr(function, "function_type", Type::function(inputs, &[outputs, &flags].concat()));
    if let Some(attrs) = ir.attr(function, "res_attrs").and_then(Attr::as_array) {
        ir.set_attr(
            function,
            "res_attrs",
            Attr::array(&[attrs, &vec![Attr::dictionary([]); flags.len()]].concat()),
        );
    }
}

fn append_operands(ir: &mut Ir, op: Op, values: &[Value]) {
    if let Some(group) =
        ir.name(op).def().operands.len().checked_sub(1).filter(|_| !values.is_empty())
    {
        let all = [&ir.operand_slice(op, ir.operand_group(op, group))[..], values].concat();
        ir.set_operand_group(op, group, &all);
    }
}

impl Deallocator<'_> {
    fn free_in_region(&mut self, ir: &mut Ir, region: Region) -> Result {
        ir.erase_unreachable_blocks(region);
        let blocks = Vec::from_iter(ir.blocks(region));
        if blocks.len() > 1 {
            for &block in &blocks {
                let end = ir.last_op(block).filter(|&it| {
                    ir.successors(it).len() > 0 && !ir.name(it).implements::<dyn Branch>()
                });
                if let Some(end) = end {
                    return Err(ir.error(
                        end,
                        "is an unknown kind of branch, so no buffer can be freed around it",
                    ));
                }
            }
            self.pass_live_buffers(ir, &blocks);
            for &block in &blocks[1..] {
                let args = Values::from_iter(memrefs(ir, ir.args(block).iter().copied()));
                self.add_flags(ir, block, &args);
            }
        }
        blocks.into_iter().try_for_each(|block| self.free_in_block(ir, block))
    }

    fn add_flags(&mut self, ir: &mut Ir, block: Block, args: &[Value]) {
        let flags = args
            .iter()
            .map(|&arg| (arg, Some(ir.add_arg(block, Type::I1, ir.value_loc(arg)))))
            .collect();
        self.inherited.insert(block, flags);
    }

    /// Makes each tracked memref that is live as a block starts an argument of it.
    fn pass_live_buffers(&mut self, ir: &mut Ir, blocks: &[Block]) {
        let region = ir.block_region(blocks[0]);
        let defined = |&block: &Block| {
            ir.args(block)
                .iter()
                .copied()
                .chain(ir.ops(block).flat_map(|op| ir.results(op)))
                .map(move |it| (block, it))
        };
        for (home, value) in Vec::from_iter(
            blocks.iter().flat_map(defined).filter(|it| self.tracked.contains(&it.1)),
        ) {
            let block_of =
                |ir: &Ir, user| ir.ancestor_in(region, user).and_then(|it| ir.parent_block(it));
            let mut live = IndexSet::<Block, FxBuildHasher>::from_iter(
                ir.users(value).filter_map(|it| block_of(ir, it)).filter(|&it| it != home),
            );
            let mut next = 0;
            while let Some(&block) = live.get_index(next) {
                live.extend(ir.predecessors(block).filter(|&it| it != home));
                next += 1;
            }
            let args = FxHashMap::from_iter(
                live.iter()
                    .map(|&block| (block, ir.add_arg(block, ir.ty(value), ir.value_loc(value)))),
            );
            for Use { op, index, .. } in Vec::from_iter(ir.uses(value)) {
                if let Some(&arg) = block_of(ir, op).and_then(|block| args.get(&block)) {
                    ir.set_operand(op, index, arg);
                }
            }
            for &block in &live {
                self.tracked.insert(args[&block]);
                self.originals.insert(args[&block], self.original(value));
                for edge in Vec::from_iter(ir.block_uses(block)) {
                    let given = ir
                        .parent_block(edge.op)
                        .and_then(|it| args.get(&it))
                        .copied()
                        .unwrap_or(value);
                    let operands = [
                        &ir.successor_operands(edge.op, edge.index).unwrap_or_default()[..],
                        &[given],
                    ]
                    .concat();
                    set_forwarded(ir, edge.op, edge.index, &operands);
                }
            }
        }
    }

    fn free_in_block(&mut self, ir: &mut Ir, block: Block) -> Result {
        let mut owned = self.inherited.remove(&block).unwrap_or_default();
        let mut last = None;
        for op in Vec::from_iter(ir.ops(block)) {
            last = Some(self.visit(ir, op, &mut owned)?);
        }
        let Some(end) = last.filter(|&it| ir.has_trait(it, Trait::Terminator)) else {
            ir.set_cursor(Point::End(block));
            self.free(ir, &owned, &[]);
            return Ok(());
        };
        ir.focus(end);
        let owner = ir.block_owner(block);
        if ir.successors(end).len() > 0 {
            self.branch(ir, end, &owned);
        } else if ir.name(owner).implements::<dyn Function>() {
            self.leave_function(ir, owner, end, &owned);
        } else {
            let handed = self.handed_on(ir, owner, end);
            let flags = self.free(ir, &owned, &handed);
            append_operands(ir, end, &flags);
        }
        Ok(())
    }

    /// The memrefs that go from an op, or from an exit of it, with a flag each.
    fn handed_on(&self, ir: &Ir, owner: Op, from: Op) -> Values {
        let Some(flow) =
            ir.interface::<dyn RegionFlow>(owner).filter(|_| self.carries_ownership(ir, owner))
        else {
            return Values::new();
        };
        let range = flow
            .edges(ir, from, &|_| None)
            .first()
            .map(|edge| edge.operands.clone())
            .unwrap_or_default();
        memrefs(ir, ir.operand_slice(from, range)).collect()
    }

    fn carries_ownership(&self, ir: &Ir, op: Op) -> bool {
        ir.name(op).implements::<dyn RegionFlow>()
            && ir
                .region_exits(op)
                .any(|exit| ir.operands(exit).any(|it| self.tracked.contains(&it)))
    }

    /// Adds what an op gives its block to own, and returns the op that takes its place.
    fn visit(&mut self, ir: &mut Ir, op: Op, owned: &mut Owned) -> Result<Op> {
        if ir.has_trait(op, Trait::Isolated) {
            return Ok(op);
        }
        let carries = self.carries_ownership(ir, op);
        if carries {
            ir.focus(op);
            let flags =
                Values::from_iter(self.handed_on(ir, op, op).iter().map(|_| boolean(ir, false)));
            for entry in
                Vec::from_iter(ir.regions(op).iter().filter_map(|&region| ir.entry_block(region)))
            {
                let args = Values::from_iter(memrefs(ir, ir.args(entry).iter().copied()));
                self.add_flags(ir, entry, &args);
            }
            append_operands(ir, op, &flags);
        }
        ir.regions(op)
            .to_vec()
            .into_iter()
            .try_for_each(|region| self.free_in_region(ir, region))?;
        let old = Values::from_iter(memrefs(ir, ir.results(op)));
        if !carries && !ir.called_function(op).is_some_and(|callee| self.dynamic.contains(&callee))
        {
            owned.extend(
                old.into_iter().filter(|it| self.managed.contains(it)).map(|it| (it, None)),
            );
            return Ok(op);
        }
        let count = ir.results(op).len();
        let new = ir.rebuild(op, &[&ir.result_types(op)[..], &vec![Type::I1; old.len()]].concat());
        let flags = ir.results(new).skip(count);
        for ((old, result), flag) in
            old.into_iter().zip(Values::from_iter(memrefs(ir, ir.results(new)))).zip(flags)
        {
            self.originals.insert(result, self.original(old));
            if self.tracked.contains(&old) {
                self.tracked.insert(result);
            }
            if carries || self.managed.contains(&old) {
                owned.push((result, Some(flag)));
            }
        }
        ir.replace_op(op, Values::from_iter(ir.results(new).take(count)));
        Ok(new)
    }

    /// Frees what is owned and not retained, and gives whether each retained memref is owned.
    fn free(&self, ir: &mut Ir, owned: &Owned, retained: &[Value]) -> Values {
        if owned.is_empty() {
            return retained.iter().map(|_| boolean(ir, false)).collect();
        }
        let always = boolean(ir, true);
        let (memrefs, conditions): (Values, Values) =
            owned.iter().map(|&(memref, flag)| (memref, flag.unwrap_or(always))).unzip();
        Dealloc::build(ir, &memrefs, &conditions, retained).updated_conditions(ir)
    }

    /// Each edge frees for itself, in a block of its own if there are several.
    fn branch(&self, ir: &mut Ir, op: Op, owned: &Owned) {
        let targets = Vec::from_iter(ir.successors(op));
        let home = ir.point_block(ir.cursor());
        for (index, &target) in targets.iter().enumerate() {
            let mut operands = ir.successor_operands(op, index).unwrap_or_default();
            let handed = Values::from_iter(memrefs(ir, operands.clone()));
            let edge =
                (targets.len() > 1 && !owned.is_empty()).then(|| ir.insert_block_after(home, &[]));
            ir.set_cursor(edge.map_or(Point::Before(op), Point::End));
            operands.extend(self.free(ir, owned, &handed));
            if let Some(edge) = edge {
                xopt_cf::Br::build(ir, target, &std::mem::take(&mut operands));
                ir.set_successor(op, index, edge);
            }
            set_forwarded(ir, op, index, &operands);
        }
    }

    fn original(&self, memref: Value) -> Value {
        self.originals.get(&memref).copied().unwrap_or(memref)
    }

    fn is_same_buffer(&self, a: Value, b: Value) -> Option<bool> {
        self.flow.is_same_buffer(self.original(a), self.original(b))
    }

    fn leave_function(&self, ir: &mut Ir, function: Op, exit: Op, owned: &Owned) {
        let returned =
            Vec::from_iter(ir.operands(exit).enumerate().filter(|it| ir.ty(it.1).is_memref()));
        let values = Values::from_iter(returned.iter().map(|it| it.1));
        let flags = self.free(ir, owned, &values);
        if self.dynamic.contains(&function) {
            return append_operands(ir, exit, &flags);
        }
        let is_public = ir.visibility(function) != Visibility::Private;
        for (number, (&(index, value), mut flag)) in returned.iter().zip(flags).enumerate() {
            if is_manual_result(ir, function, index) {
                continue;
            }
            // A caller outside frees each result.
            for &earlier in values[..number]
                .iter()
                .filter(|&&it| is_public && self.is_same_buffer(it, value) != Some(false))
            {
                let differs = match self.is_same_buffer(earlier, value) {
                    Some(_) => boolean(ir, false),
                    None => {
                        let [a, b] = [earlier, value]
                            .map(|it| ExtractAlignedPointerAsIndex::build(ir, it).into_value(ir));
                        xopt_arith::Builder::new(ir).cmp(xopt_ir::IntPredicate::Ne, a, b)
                    }
                };
                flag = xopt_arith::Builder::new(ir).and(flag, differs);
            }
            let ty = ir.ty(value);
            let choice = xopt_scf::If::build(ir, flag, &[ty], |_| smallvec![value]);
            choice.otherwise(ir, |ir| CloneOp::build(ir, value, ty).into_values(ir));
            ir.set_operand(exit, index, ir.result(choice, 0));
        }
    }
}

fn set_forwarded(ir: &mut Ir, op: Op, successor: usize, operands: &[Value]) {
    if let Some(branch) = ir.interface::<dyn Branch>(op) {
        branch.set_forwarded(ir, &[(successor, operands.into())]);
    }
}
