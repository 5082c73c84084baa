//! Sparse forward dataflow: a fact for each value, found along the paths that can run.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};
use xopt_ir::prelude::*;
use xopt_ir::{Branch, Call, Function, RegionFlow, Visibility};

/// How often the fact at a meeting of paths may grow before it is given up, so that loops end.
const MAX_UPDATES: u8 = 8;

/// What a [`Dataflow`] analysis knows about values, and how ops change that.
pub trait Domain {
    /// What is known of one value.
    type Fact: Clone + PartialEq;

    /// The fact that holds for any value of a type.
    fn unknown(&self, ty: Type) -> Self::Fact;

    /// A fact that holds wherever either of two does.
    fn join(&self, a: &Self::Fact, b: &Self::Fact) -> Self::Fact;

    /// The facts of an op's results, from those of its operands. `None` knows nothing.
    fn transfer(
        &self,
        ir: &Ir,
        op: Op,
        operands: &[Self::Fact],
    ) -> Option<SmallVec<[Self::Fact; 1]>>;

    /// The fact of a region's argument that `op` makes itself, such as an induction variable.
    fn argument(
        &self,
        _ir: &Ir,
        _op: Op,
        _arg: Value,
        _operands: &[Self::Fact],
    ) -> Option<Self::Fact> {
        None
    }

    /// The constant that a fact pins a value of this type to. It rules out branches.
    fn constant(&self, _fact: &Self::Fact, _ty: Type) -> Option<Attr> {
        None
    }
}

/// The facts of a [`Domain`] for all values in an op, followed through branches, regions and calls.
pub struct Dataflow<D: Domain> {
    /// Each with the number of times that it has grown.
    facts: FxHashMap<Value, (D::Fact, u8)>,
    reached: FxHashSet<Block>,
}

impl<D: Domain> Dataflow<D> {
    /// Finds the facts for all that is in `root`.
    pub fn solve(domain: &D, ir: &Ir, root: Op) -> Dataflow<D> {
        let mut solver = Solver {
            domain,
            ir,
            root,
            known: Dataflow { facts: FxHashMap::default(), reached: FxHashSet::default() },
            pending: VecDeque::new(),
            is_pending: FxHashSet::default(),
            stalled: Vec::new(),
            escaping: escaping_symbols(ir, root),
            callers: FxHashMap::default(),
            returned: FxHashMap::default(),
        };
        solver.enter_blindly(root, &[]);
        solver.run();
        solver.known
    }

    /// What is known of a value. `None` if it is never computed.
    pub fn fact(&self, value: Value) -> Option<&D::Fact> {
        self.facts.get(&value).map(|entry| &entry.0)
    }

    /// Whether a block may run.
    pub fn is_reached(&self, block: Block) -> bool {
        self.reached.contains(&block)
    }
}

fn is_called_as_written(ir: &Ir, function: Op) -> bool {
    ir.interface::<dyn Function>(function).is_some_and(|it| it.is_called_as_written(ir))
}

/// The symbols that are referred to by something other than a direct call.
fn escaping_symbols(ir: &Ir, root: Op) -> FxHashSet<Op> {
    let mut escaping = FxHashSet::default();
    for user in ir.walk(root) {
        let mut callee = ir.called_function(user);
        ir.referenced_symbols(user, |symbol| {
            if callee.take_if(|callee| *callee == symbol).is_none() {
                escaping.insert(symbol);
            }
        });
    }
    escaping
}

struct Solver<'a, D: Domain> {
    domain: &'a D,
    ir: &'a Ir,
    root: Op,
    known: Dataflow<D>,
    pending: VecDeque<Op>,
    is_pending: FxHashSet<Op>,
    /// Ops that were met before one of their operands had a fact.
    stalled: Vec<Op>,
    escaping: FxHashSet<Op>,
    /// The calls that have been reached, by function.
    callers: FxHashMap<Op, indexmap::IndexSet<Op, rustc_hash::FxBuildHasher>>,
    /// What each function has been seen to return. Results past the end are unknown.
    returned: FxHashMap<Op, Vec<D::Fact>>,
}

impl<D: Domain> Solver<'_, D> {
    fn run(&mut self) {
        loop {
            while let Some(op) = self.pending.pop_front() {
                self.is_pending.remove(&op);
                self.visit(op);
            }
            // What is still awaited comes from a cycle in a graph, or from an op that never ends.
            let Some(op) = self.stalled.pop() else { return };
            let missing: Values =
                self.ir.operands(op).filter(|&it| self.known.fact(it).is_none()).collect();
            self.give_up(&missing);
        }
    }

    fn schedule(&mut self, op: Op) {
        let is_reached = self.ir.parent_block(op).is_some_and(|block| self.known.is_reached(block));
        if is_reached && self.is_pending.insert(op) {
            self.pending.push_back(op);
        }
    }

    fn reach(&mut self, block: Block) {
        if self.known.reached.insert(block) {
            self.ir.ops(block).for_each(|op| self.schedule(op));
        }
    }

    fn learn(&mut self, value: Value, fact: &D::Fact, paths_meet: bool) {
        let entry = match self.known.facts.get(&value) {
            None => (fact.clone(), 0),
            Some((old, updates)) => match self.domain.join(old, fact) {
                joined if joined == *old => return,
                _ if *updates >= MAX_UPDATES => (self.domain.unknown(self.ir.ty(value)), *updates),
                joined => (joined, updates + u8::from(paths_meet)),
            },
        };
        self.known.facts.insert(value, entry);
        self.ir.users(value).for_each(|user| self.schedule(user));
    }

    fn give_up(&mut self, values: &[Value]) {
        values
            .iter()
            .for_each(|&value| self.learn(value, &self.domain.unknown(self.ir.ty(value)), false));
    }

    fn pass_on(&mut self, facts: &[D::Fact], to: &[Value]) {
        facts.iter().zip(to).for_each(|(fact, &value)| self.learn(value, fact, true));
        self.give_up(to.get(facts.len()..).unwrap_or_default());
    }

    fn operand_facts(&self, op: Op) -> Option<SmallVec<[D::Fact; 3]>> {
        self.ir.operands(op).map(|operand| self.known.fact(operand).cloned()).collect()
    }

    fn constant(&self, value: Value) -> Option<Attr> {
        self.domain.constant(self.known.fact(value)?, self.ir.ty(value))
    }

    fn visit(&mut self, op: Op) {
        let ir = self.ir;
        let Some(operands) = self.operand_facts(op) else { return self.stalled.push(op) };
        if ir.successors(op).len() > 0 {
            self.branch(op, &operands);
        } else if ir.next_op(op).is_none() && ir.name(op).may_have_trait(Trait::Terminator) {
            self.leave_region(op, &operands);
        }
        if ir.name(op).implements::<dyn RegionFlow>() {
            self.follow_edges(op, op, &operands);
            // Where its terminators lead may depend on its operands too.
            return ir.region_exits(op).for_each(|exit| self.schedule(exit));
        }
        if let Some(callee) =
            ir.called_function(op).filter(|&it| ir.encloses(self.root, it) && it != self.root)
            && ir.function_body(callee).is_some()
            && is_called_as_written(ir, callee)
        {
            return self.call(op, callee, &operands);
        }
        if !ir.regions(op).is_empty() && !self.has_only_known_callers(op) {
            self.enter_blindly(op, &operands);
        }
        let results = op.into_values(ir);
        match (!results.is_empty()).then(|| self.domain.transfer(ir, op, &operands)).flatten() {
            Some(facts) => {
                facts.iter().zip(results).for_each(|(fact, result)| self.learn(result, fact, false))
            }
            None => self.give_up(&results),
        }
    }

    fn has_only_known_callers(&self, op: Op) -> bool {
        let ir = self.ir;
        ir.name(op).implements::<dyn Function>()
            && ir.visibility(op) == Visibility::Private
            && is_called_as_written(ir, op)
            && !self.escaping.contains(&op)
    }

    /// Enters every region of an op, with nothing passed in.
    fn enter_blindly(&mut self, op: Op, operands: &[D::Fact]) {
        let ir = self.ir;
        for entry in ir.regions(op).iter().filter_map(|&region| ir.entry_block(region)) {
            self.own_arguments(op, ir.args(entry), operands);
            self.reach(entry);
        }
    }

    fn own_arguments(&mut self, op: Op, args: &[Value], operands: &[D::Fact]) {
        let has_operands = operands.len() == self.ir.operands(op).len();
        for &arg in args {
            match has_operands.then(|| self.domain.argument(self.ir, op, arg, operands)).flatten() {
                Some(fact) => self.learn(arg, &fact, true),
                None => self.give_up(&[arg]),
            }
        }
    }

    fn branch(&mut self, op: Op, operands: &[D::Fact]) {
        let ir = self.ir;
        let branch = self.ir.interface::<dyn Branch>(op);
        let taken =
            branch.as_ref().and_then(|branch| branch.taken(ir, &|value| self.constant(value)));
        for (index, block) in
            ir.successors(op).enumerate().filter(|it| taken.is_none_or(|taken| taken == it.0))
        {
            let passed = branch.as_ref().map_or(0..0, |branch| branch.forwarded(ir, index));
            self.pass_on(&operands[passed], ir.args(block));
            self.reach(block);
        }
    }

    fn follow_edges(&mut self, owner: Op, from: Op, operands: &[D::Fact]) {
        let ir = self.ir;
        let Some(flow) = ir.interface::<dyn RegionFlow>(owner) else { return };
        for edge in flow.edges(ir, from, &|value| self.constant(value)) {
            self.pass_on(&operands[edge.operands.clone()], &edge.inputs(ir, owner));
            if let Some(entry) = edge.to.and_then(|region| ir.entry_block(region)) {
                let facts = self.operand_facts(owner).unwrap_or_default();
                self.own_arguments(owner, &ir.args(entry)[..edge.first_input], &facts);
                self.reach(entry);
            }
        }
    }

    fn leave_region(&mut self, op: Op, operands: &[D::Fact]) {
        let ir = self.ir;
        let Some(owner) = ir.parent_op(op).filter(|&owner| owner != self.root) else { return };
        let is_flow = ir.name(owner).implements::<dyn RegionFlow>();
        if is_flow && ir.name(op).is_registered() {
            return self.follow_edges(owner, op, operands);
        }
        if is_flow {
            self.enter_blindly(owner, &[]);
            return self.give_up(&owner.into_values(ir));
        }
        if ir.name(owner).implements::<dyn Function>() {
            self.leave_function(
                owner,
                if ir.has_trait(op, Trait::ReturnLike) { operands } else { &[] },
            );
        }
    }

    fn leave_function(&mut self, function: Op, facts: &[D::Fact]) {
        let before = self.returned.get(&function);
        let joined = before.map_or_else(
            || facts.to_vec(),
            |old| old.iter().zip(facts).map(|(a, b)| self.domain.join(a, b)).collect(),
        );
        if before != Some(&joined) {
            self.returned.insert(function, joined);
            let callers: Vec<Op> =
                self.callers.get(&function).into_iter().flatten().copied().collect();
            callers.into_iter().for_each(|call| self.schedule(call));
        }
    }

    fn call(&mut self, call: Op, callee: Op, operands: &[D::Fact]) {
        let ir = self.ir;
        let arguments = ir.interface::<dyn Call>(call).map_or(0..0, |call| call.arguments(ir));
        if let Some(entry) = ir.function_body(callee).and_then(|body| ir.entry_block(body)) {
            self.pass_on(&operands[arguments], ir.args(entry));
            self.reach(entry);
        }
        self.callers.entry(callee).or_default().insert(call);
        if let Some(facts) = self.returned.get(&callee).cloned() {
            self.pass_on(&facts, &call.into_values(ir));
        }
    }
}
