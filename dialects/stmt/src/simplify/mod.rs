//! `--stmt-simplify`. The numbers in comments are those of the rules in `docs/stmt.md`.
//!
//! One walk numbers the values of a function under the facts in scope, and plans which statements
//! stay, and in what order. Then the statements are moved there, and given the values that they need.

mod branches;
mod calls;
mod commit;
mod loops;
mod memory;
mod numbering;
mod plan;

use rustc_hash::{FxHashMap, FxHashSet};
use xopt_facts::{Facts, Term};
use xopt_func::{Call, Func};
use xopt_ir::Severity;
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;

use self::memory::{Access, Versions};
use self::numbering::Numbering;
use self::plan::{Plan, Role, Step, Terms};
use crate::vocabulary::describe_typed;
use crate::*;

/// Statements that have moved may meet new neighbours, so a function gets this many walks at most.
const ROUNDS: usize = 4;

/// Simplifies Halide's statements and expressions, from bounds, alignment and the facts in scope.
#[pass(name = "stmt-simplify", title = "StmtSimplify", per_scope)]
fn simplify(root: Op, ir: &mut Ir, cx: &mut PassCx) -> Result {
    let func = ir.cast::<Func>(root).filter(|&it| ir.attr(it, LINKAGE).is_some());
    let Some(func) = func.filter(|it| it.signature(ir).1.is_empty()) else { return Ok(()) };
    let Some(entry) = ir.only_block(func.body(ir)) else { return Ok(()) };
    let fast_math = common_fast_math(ir, root);
    for round in 1..=ROUNDS {
        // The last op tends to be the newest, so its slot is a guess at how many there are.
        let ops = ir.last_op(entry).map_or(0, Op::slot);
        let (mut facts, terms) = (Facts::with_capacity(ops), Numbering::with_capacity(ops));
        if fast_math.contains(ArithFlags::REASSOC) {
            facts.allow_reassociation();
        }
        let mut walk = Walk { ir, state: State { facts, terms, ..State::default() } };
        let mut plan = Plan { args: walk.leaves(ir.args(entry)), ..Plan::default() };
        walk.statements(entry, &mut plan);
        walk.sink_allocation(&mut plan);
        let State { facts, has_moved, failing, foreign, .. } = walk.state;
        if let Some(op) = foreign {
            cx.remark(ir, ir.loc(op), "the function is left alone, as this op has regions");
            break;
        }
        commit::commit(ir, &facts, fast_math, entry, plan);
        if !has_moved || round == ROUNDS {
            let warning =
                |loc| Diagnostic::new(Severity::Warning, loc, "this assertion always fails");
            failing.into_iter().for_each(|loc| ir.emit(warning(loc)));
            break;
        }
    }
    Ok(())
}

/// The flags that all float ops of a function have. Terms cannot tell one such op from another.
fn common_fast_math(ir: &Ir, function: Op) -> ArithFlags {
    let takes_flags = |&op: &Op| ir.name(op).arith_flags().intersects(ArithFlags::FAST_MATH);
    let each = ir.walk(function).filter(takes_flags).map(|op| ir.arith_flags(op));
    each.reduce(|all, next| all & next).unwrap_or_default()
}

#[derive(Default)]
struct State {
    facts: Facts,
    terms: Numbering,
    versions: Versions,
    /// The leaf for each read. Reads in different arms share one, so that the arms can be equal.
    reads: FxHashMap<Access, Term>,
    /// The reads that are in scope, and the same in order.
    available: FxHashSet<Term>,
    order: Vec<Term>,
    /// The leaf for the counter of each loop, by its name and how many loops are around it.
    counters: FxHashMap<(Ident, usize), Term>,
    loops: usize,
    /// The most elements that each allocation has.
    sizes: FxHashMap<Term, i128>,
    /// Conditionals that are being merged into one another.
    merges: usize,
    has_moved: bool,
    failing: Vec<Loc>,
    foreign: Option<Op>,
}

struct Walk<'a> {
    ir: &'a Ir,
    state: State,
}

impl std::ops::Deref for Walk<'_> {
    type Target = State;

    fn deref(&self) -> &State {
        &self.state
    }
}

impl std::ops::DerefMut for Walk<'_> {
    fn deref_mut(&mut self) -> &mut State {
        &mut self.state
    }
}

impl Walk<'_> {
    fn leaves(&mut self, values: &[Value]) -> Terms {
        let leaf = |&value: &Value| {
            let leaf = self.state.facts.leaf(self.ir.ty(value));
            self.terms.insert(value, leaf);
            leaf
        };
        values.iter().map(leaf).collect()
    }

    fn operands(&mut self, op: Op) -> Terms {
        let State { facts, terms, .. } = &mut self.state;
        let mut args = Terms::new();
        for value in self.ir.operands(op) {
            args.push(facts.current(terms.get(self.ir, value)));
        }
        args
    }

    /// Runs `work` in a scope of its own, in which a condition may be known.
    fn scoped<T>(&mut self, given: Option<(Term, bool)>, work: impl FnOnce(&mut Self) -> T) -> T {
        let scope = self.facts.scope();
        let reads = self.order.len();
        given.into_iter().for_each(|(condition, value)| self.facts.assume(condition, value));
        let result = work(self);
        let State { facts, available, order, .. } = &mut self.state;
        order.drain(reads..).for_each(|read| _ = available.remove(&read));
        facts.leave(scope);
        result
    }

    fn body(&mut self, block: Option<Block>, given: Option<(Term, bool)>) -> Plan {
        let mut plan = Plan::default();
        if let Some(block) = block {
            self.scoped(given, |walk| plan.value = walk.statements(block, &mut plan));
            self.sink_allocation(&mut plan);
        }
        plan
    }

    /// Adds the ops of a block to a plan, and returns the value that it yields.
    fn statements(&mut self, block: Block, plan: &mut Plan) -> Option<Term> {
        let ir = self.ir;
        for op in ir.ops(block) {
            if plan.is_cut_short {
                break;
            }
            let args = self.operands(op);
            if let Some((kind, ty)) = describe_typed(ir, op) {
                let term = self.expression(kind, ty, &args);
                self.terms.insert_expression(op, term);
                if !args.is_empty() {
                    plan.written.push((term, ir.loc(op)));
                }
            } else if ir.has_trait(op, Trait::Terminator) {
                if !ir.is::<Yield>(op) && !ir.is::<xopt_func::Return>(op) {
                    self.foreign = Some(op);
                }
                return args.first().copied();
            } else {
                args.iter().for_each(|&arg| self.facts.assume_fits(arg));
                self.statement(Step::new(Role::of(ir, op), Some(op), ir.loc(op), args), op, plan);
            }
        }
        None
    }

    fn statement(&mut self, mut step: Step, op: Op, plan: &mut Plan) {
        let ir = self.ir;
        let block = |index| ir.regions(op).get(index).and_then(|&it| ir.entry_block(it));
        match step.role {
            Role::If => return self.conditional(step, [block(0), block(1)], plan),
            Role::For => return self.counted(step, For::from_op_unchecked(op), plan),
            Role::Load | Role::Read | Role::Query => return self.read(step, op, plan),
            Role::Store | Role::Provide => return self.write(step, op, plan),
            Role::Assert => return self.assertion(step, block(0), plan),
            Role::Fork => return self.fork(step, op, plan),
            Role::Unreachable => return plan.cut_short(),
            Role::Call if self.is_idle_init(op) => return,
            Role::Call if !ir.regions(op).is_empty() => {
                self.foreign = Some(op);
                return plan.cut_short();
            }
            Role::Call | Role::Acquire => self.versions.clobber(),
            Role::Atomic | Role::Free => self.versions.write(),
            _ => {}
        }
        step.results = self.leaves(&Values::from_iter(ir.results(op)));
        if step.role == Role::Allocate {
            let size = self.facts.bounds(step.args[0]).max();
            self.sizes.insert(step.results[0], size);
        }
        if let Some(block) = block(0) {
            let args = self.leaves(ir.args(block));
            let body = Plan { args, ..self.body(Some(block), None) };
            match step.role {
                Role::Marker | Role::Atomic if body.is_idle() => return, // 40
                Role::Atomic => self.versions.write(),
                _ => {}
            }
            if body.is_unreachable() && step.role != Role::Acquire {
                return plan.cut_short();
            }
            step.bodies.push(body);
        }
        self.keep(step, plan);
    }

    fn keep(&mut self, step: Step, plan: &mut Plan) {
        step.args.iter().for_each(|&arg| self.facts.mark_used(arg));
        step.bodies.iter().filter_map(|it| it.value).for_each(|it| self.facts.mark_used(it));
        plan.push(step);
    }

    /// Rules 20 to 22, and 41.
    fn assertion(&mut self, mut step: Step, message: Option<Block>, plan: &mut Plan) {
        let condition = self.facts.refine(step.args[0]);
        let value = self.facts.as_int(condition);
        let versions = self.versions;
        if value == Some(1) {
            return;
        }
        step.args[0] = condition;
        self.facts.mark_used(condition);
        step.bodies.push(self.body(message, Some((condition, false))));
        self.versions = versions;
        let is_meant =
            |step: &Step| self.callee(step.op) == Some("halide_error_specialize_fail".into());
        if value == Some(0) && !step.bodies[0].steps.iter().any(is_meant) {
            self.failing.push(step.loc);
        }
        self.facts.assume(condition, true);
        self.keep(step, plan);
    }

    fn callee(&self, op: Option<Op>) -> Option<Ident> {
        Some(self.ir.cast::<Call>(op?)?.callee(self.ir))
    }

    /// Rule 49. Each arm may see any write of the others.
    fn fork(&mut self, mut step: Step, op: Op, plan: &mut Plan) {
        for &region in self.ir.regions(op) {
            self.versions.clobber();
            let arm = self.body(self.ir.entry_block(region), None);
            step.bodies.extend((!arm.is_idle()).then_some(arm));
        }
        self.versions.clobber();
        match step.bodies.len() {
            0 | 1 => step.bodies.into_iter().for_each(|arm| self.unwrap(arm, step.loc, plan)),
            _ => plan.push(Step { op: None, ..step }),
        }
    }
}
