//! Which statements stay, in what order, and with which values.

use xopt_facts::{Facts, Term};
use xopt_ir::prelude::*;

use crate::*;

pub(super) type Terms = SmallVec<[Term; 4]>;

/// What the rules need to know of a statement's op.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Acquire,
    Allocate,
    Assert,
    Atomic,
    /// It may do anything, and may not return.
    Call,
    For,
    Fork,
    Free,
    /// It may go if its results are not used.
    Harmless,
    If,
    Let,
    Load,
    /// `produce` or `consume`.
    Marker,
    Provide,
    Query,
    Read,
    /// Only its operands and its body change.
    Schedule,
    Store,
    Unreachable,
}

impl Role {
    pub(super) fn of(ir: &Ir, op: Op) -> Role {
        match ir.name(op).as_str().strip_prefix("stmt.").unwrap_or_default() {
            "acquire" => Role::Acquire,
            "allocate" if ir.operands(op).len() == 2 => Role::Allocate,
            "assert" => Role::Assert,
            "atomic" => Role::Atomic,
            "for" => Role::For,
            "fork" => Role::Fork,
            "free" => Role::Free,
            "if" => Role::If,
            "let" => Role::Let,
            "load" => Role::Load,
            "produce" | "consume" => Role::Marker,
            "provide" => Role::Provide,
            "query" => Role::Query,
            "read" => Role::Read,
            "realize" | "hoisted_storage" | "prefetch" => Role::Schedule,
            "store" => Role::Store,
            _ if ir.is::<Unreachable>(op) => Role::Unreachable,
            _ if ir.regions(op).is_empty() && ir.is_removable(op) => Role::Harmless,
            _ => Role::Call,
        }
    }

    /// Whether it only gives a value.
    pub(super) fn is_passive(self) -> bool {
        matches!(self, Role::Load | Role::Read | Role::Query | Role::Harmless)
    }
}

pub(super) struct Stmt {
    pub(super) role: Role,
    /// The op that is kept for it. An `if` or a `fork` may be new.
    pub(super) op: Option<Op>,
    pub(super) loc: Loc,
    pub(super) args: Terms,
    pub(super) results: Terms,
    pub(super) bodies: Vec<Plan>,
    /// What a load or a store is to claim, if that is new.
    pub(super) alignment: Option<Alignment>,
}

impl Stmt {
    pub(super) fn new(role: Role, op: Option<Op>, loc: Loc, args: Terms) -> Stmt {
        Stmt { role, op, loc, args, results: Terms::new(), bodies: Vec::new(), alignment: None }
    }

    /// Whether a run may end in it, or wait in it for ever.
    fn may_stop(&self) -> bool {
        matches!(self.role, Role::Assert | Role::Call | Role::Acquire)
            || self.bodies.iter().any(|it| it.may_stop)
    }

    /// Whether two statements are the same but for their bodies.
    pub(super) fn has_head_of(&self, other: &Stmt, ir: &Ir) -> bool {
        let signature = |stmt: &Stmt| stmt.op.map(|op| ir.fingerprint(op));
        (self.role, &self.args, self.alignment) == (other.role, &other.args, other.alignment)
            && (self.role == Role::If || signature(self) == signature(other))
    }

    /// Whether two statements do the same. Their results may differ only if neither is used.
    pub(super) fn equals(&self, other: &Stmt, ir: &Ir) -> bool {
        let is_unused =
            |stmt: &Stmt| stmt.op.is_some_and(|op| !ir.results(op).any(|it| ir.is_used(it)));
        let same_bodies = |(a, b): (&Plan, &Plan)| {
            (&a.args, a.value, a.is_cut_short, a.stmts.len())
                == (&b.args, b.value, b.is_cut_short, b.stmts.len())
                && a.stmts.iter().zip(&b.stmts).all(|(a, b)| a.equals(b, ir))
        };
        self.has_head_of(other, ir)
            && (self.results == other.results || is_unused(self) && is_unused(other))
            && self.bodies.len() == other.bodies.len()
            && self.bodies.iter().zip(&other.bodies).all(same_bodies)
    }

    pub(super) fn may_mention(&self, facts: &Facts, leaves: &[Term]) -> bool {
        self.args.iter().any(|&it| facts.may_mention(it, leaves))
            || self.bodies.iter().any(|it| it.may_mention(facts, leaves))
    }
}

/// The future of one block.
#[derive(Default)]
pub(super) struct Plan {
    pub(super) args: Terms,
    pub(super) stmts: Vec<Stmt>,
    pub(super) value: Option<Term>,
    /// The expressions that the program computes here. They stay here, and keep their names.
    pub(super) written: Vec<(Term, Loc)>,
    /// What follows the statements is never reached.
    pub(super) is_cut_short: bool,
    pub(super) may_stop: bool,
    /// It has a `let` that is found by its name, so no statement may join or leave its end.
    pub(super) binds_name: bool,
}

impl Plan {
    pub(super) fn of(stmt: Stmt) -> Plan {
        let mut plan = Plan::default();
        plan.push(stmt);
        plan
    }

    pub(super) fn push(&mut self, stmt: Stmt) {
        if !self.is_cut_short {
            self.may_stop |= stmt.may_stop();
            self.binds_name |= stmt.role == Role::Let;
            self.stmts.push(stmt);
        }
    }

    pub(super) fn append(&mut self, other: Plan) {
        self.written.extend(other.written);
        other.stmts.into_iter().for_each(|stmt| self.push(stmt));
        if other.is_cut_short {
            self.cut_short();
        }
    }

    /// Notes that the end is never reached. Nor then is anything after the last statement that may stop.
    pub(super) fn cut_short(&mut self) {
        while self.stmts.pop_if(|stmt| !stmt.may_stop()).is_some() {}
        self.is_cut_short = true;
        self.value = None;
    }

    pub(super) fn is_unreachable(&self) -> bool {
        self.is_cut_short && self.stmts.is_empty()
    }

    /// Whether it is a no-op.
    pub(super) fn is_idle(&self) -> bool {
        !self.is_cut_short
            && self.stmts.iter().rev().all(|it| it.role.is_passive() || it.role == Role::Let)
    }

    /// Its statement, if it is nothing but one of this role.
    pub(super) fn only(&self, role: Role) -> Option<&Stmt> {
        let [stmt] = &self.stmts[..] else { return None };
        (stmt.role == role && stmt.results.is_empty() && !self.is_cut_short).then_some(stmt)
    }

    pub(super) fn may_mention(&self, facts: &Facts, leaves: &[Term]) -> bool {
        self.value.is_some_and(|it| facts.may_mention(it, leaves))
            || self.stmts.iter().any(|it| it.may_mention(facts, leaves))
    }
}
