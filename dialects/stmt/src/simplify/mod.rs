//! `--stmt-simplify`: value numbering under the facts in scope, and rules on statements.
//!
//! One walk numbers the values of a function under the facts in scope, and plans which statements
//! stay, and in what order. Then the statements are moved there, and given the values that they need.
//! So `if (x < 4) { b[0] = min(x, 9) }` is planned as an `if` around a store of `x`, and no `min` is
//! built again. Invariant: the IR does not change during a walk.

mod branches;
mod calls;
mod commit;
mod loops;
mod memory;
mod numbering;
mod plan;

use rustc_hash::FxHashMap;
use xopt_facts::{Facts, Term};
use xopt_func::{Call, Func};
use xopt_ir::Severity;
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;

use self::memory::{Access, Versions};
use self::numbering::Numbering;
use self::plan::{Plan, Role, Stmt, Terms};
use crate::scoped_map::ScopedMap;
use crate::vocabulary::describe_typed;
use crate::*;

/// Statements that have moved may meet new neighbours, so a function gets this many walks at most.
const MAX_ROUNDS: usize = 4;

/// Simplifies Halide's statements and expressions, from bounds, alignment and the facts in scope.
#[pass(name = "stmt-simplify", title = "StmtSimplify", per_scope)]
fn simplify(root: Op, ir: &mut Ir, cx: &mut PassCx) -> Result {
    let func = ir.cast::<Func>(root).filter(|&it| ir.attr(it, LINKAGE).is_some());
    let Some(func) = func.filter(|it| it.signature(ir).1.is_empty()) else { return Ok(()) };
    let Some(entry) = ir.only_block(func.body(ir)) else { return Ok(()) };
    let fast_math = common_fast_math(ir, root);
    for round in 1..=MAX_ROUNDS {
        let mut walk = Walk::new(ir, entry);
        if fast_math.contains(ArithFlags::REASSOC) {
            walk.facts.allow_reassociation();
        }
        let mut plan = Plan { args: walk.leaves(ir.args(entry)), ..Plan::default() };
        walk.statements(entry, &mut plan);
        walk.sink_allocation(&mut plan);
        let Walk { facts, has_moved, failing, foreign, .. } = walk;
        if let Some(op) = foreign {
            cx.remark(ir, ir.loc(op), "the function is left alone, as this op has regions");
            break;
        }
        commit::commit(ir, &facts, fast_math, entry, plan);
        if !has_moved || round == MAX_ROUNDS {
            for loc in failing {
                ir.emit(Diagnostic::new(Severity::Warning, loc, "this assertion always fails"));
            }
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

struct Walk<'a> {
    ir: &'a Ir,
    facts: Facts,
    terms: Numbering,
    versions: Versions,
    /// The leaf for each read. Reads in different arms share one, so that the arms can be equal.
    reads: FxHashMap<Access, Term>,
    /// The reads that are in scope.
    available: ScopedMap<Term, ()>,
    /// The leaf for the induction variable of each loop, by its name and how many loops are around it.
    ivs: FxHashMap<(Ident, usize), Term>,
    loops: usize,
    /// The most elements that each allocation has.
    sizes: FxHashMap<Term, i128>,
    /// Conditionals that are being merged into one another.
    merges: usize,
    has_moved: bool,
    failing: Vec<Loc>,
    foreign: Option<Op>,
}

impl<'a> Walk<'a> {
    fn new(ir: &'a Ir, entry: Block) -> Walk<'a> {
        // The last op tends to be the newest, so its slot is a guess at how many there are.
        let ops = ir.last_op(entry).map_or(0, Op::slot);
        Walk {
            ir,
            facts: Facts::with_capacity(ops),
            terms: Numbering::with_capacity(ops),
            versions: Versions::default(),
            reads: FxHashMap::default(),
            available: ScopedMap::default(),
            ivs: FxHashMap::default(),
            loops: 0,
            sizes: FxHashMap::default(),
            merges: 0,
            has_moved: false,
            failing: Vec::new(),
            foreign: None,
        }
    }

    fn leaves(&mut self, values: &[Value]) -> Terms {
        let leaf = |&value: &Value| {
            let leaf = self.facts.leaf(self.ir.ty(value));
            self.terms.insert(value, leaf);
            leaf
        };
        values.iter().map(leaf).collect()
    }

    fn operands(&mut self, op: Op) -> Terms {
        let mut args = Terms::new();
        for value in self.ir.operands(op) {
            args.push(self.facts.current(self.terms.get(self.ir, value)));
        }
        args
    }

    /// Runs `work` in a scope of its own, in which a condition may be known.
    fn scoped<T>(&mut self, given: Option<(Term, bool)>, work: impl FnOnce(&mut Self) -> T) -> T {
        let scope = self.facts.scope();
        let reads = self.available.scope();
        if let Some((condition, value)) = given {
            self.facts.assume(condition, value);
        }
        let result = work(self);
        self.available.leave(reads);
        self.facts.leave(scope);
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
                self.statement(Stmt::new(Role::of(ir, op), Some(op), ir.loc(op), args), op, plan);
            }
        }
        None
    }

    fn statement(&mut self, mut stmt: Stmt, op: Op, plan: &mut Plan) {
        let ir = self.ir;
        let block = |index| ir.regions(op).get(index).and_then(|&it| ir.entry_block(it));
        match stmt.role {
            Role::If => return self.conditional(stmt, [block(0), block(1)], plan),
            Role::For => return self.for_loop(stmt, For::from_op_unchecked(op), plan),
            Role::Load | Role::Read | Role::Query => return self.read(stmt, op, plan),
            Role::Store | Role::Provide => return self.write(stmt, op, plan),
            Role::Assert => return self.assertion(stmt, block(0), plan),
            Role::Fork => return self.fork(stmt, op, plan),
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
        stmt.results = self.leaves(&Values::from_iter(ir.results(op)));
        if stmt.role == Role::Allocate {
            let size = self.facts.bounds(stmt.args[0]).max();
            self.sizes.insert(stmt.results[0], size);
        }
        if let Some(block) = block(0) {
            let args = self.leaves(ir.args(block));
            let body = Plan { args, ..self.body(Some(block), None) };
            match stmt.role {
                Role::Marker | Role::Atomic if body.is_idle() => return,
                Role::Atomic => self.versions.write(),
                _ => {}
            }
            if body.is_unreachable() && stmt.role != Role::Acquire {
                return plan.cut_short();
            }
            stmt.bodies.push(body);
        }
        self.keep(stmt, plan);
    }

    fn keep(&mut self, stmt: Stmt, plan: &mut Plan) {
        stmt.args.iter().for_each(|&arg| self.facts.mark_used(arg));
        stmt.bodies.iter().filter_map(|it| it.value).for_each(|it| self.facts.mark_used(it));
        plan.push(stmt);
    }

    /// Drops an assertion that holds, and notes one that fails. What follows knows its condition, and
    /// its message knows the opposite.
    fn assertion(&mut self, mut stmt: Stmt, message: Option<Block>, plan: &mut Plan) {
        let condition = self.facts.refine(stmt.args[0]);
        let value = self.facts.as_int(condition);
        let versions = self.versions;
        if value == Some(1) {
            return;
        }
        stmt.args[0] = condition;
        self.facts.mark_used(condition);
        stmt.bodies.push(self.body(message, Some((condition, false))));
        self.versions = versions;
        let is_meant =
            |stmt: &Stmt| self.callee(stmt.op) == Some("halide_error_specialize_fail".into());
        if value == Some(0) && !stmt.bodies[0].stmts.iter().any(is_meant) {
            self.failing.push(stmt.loc);
        }
        self.facts.assume(condition, true);
        self.keep(stmt, plan);
    }

    fn callee(&self, op: Option<Op>) -> Option<Ident> {
        Some(self.ir.cast::<Call>(op?)?.callee(self.ir))
    }

    /// Drops the idle arms of a fork, and unwraps a lone one. Each arm may see any write of the others.
    fn fork(&mut self, mut stmt: Stmt, op: Op, plan: &mut Plan) {
        for &region in self.ir.regions(op) {
            self.versions.clobber();
            let arm = self.body(self.ir.entry_block(region), None);
            if !arm.is_idle() {
                stmt.bodies.push(arm);
            }
        }
        self.versions.clobber();
        if stmt.bodies.len() > 1 {
            plan.push(Stmt { op: None, ..stmt });
        } else if let Some(arm) = stmt.bodies.pop() {
            self.unwrap(arm, stmt.loc, plan);
        }
    }
}
