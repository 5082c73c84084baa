//! Carries out a plan.

use xopt_facts::{Facts, Term};
use xopt_ir::prelude::*;

use super::plan::{Plan, Role, Stmt};
use crate::{Fork, If, Unreachable, Yield, set_alignment, vocabulary};

/// Makes the entry block of a function hold what the plan says.
pub(super) fn commit(ir: &mut Ir, facts: &Facts, fast_math: ArithFlags, entry: Block, plan: Plan) {
    let end = ir.last_op(entry).expect("a function ends in a terminator");
    let loc = ir.loc(end);
    let old = vec![ir.split_block(Point::Start(entry))];
    let placements = vec![Placement::default(); facts.term_count()];
    let mut builder =
        Builder { ir, facts, fast_math, placements, levels: Vec::new(), old, passive: Vec::new() };
    builder.fill(entry, plan, loc, None);
    let Builder { old, mut passive, .. } = builder;
    ir.set_cursor(Point::End(entry));
    xopt_func::Return::build(ir, &[]);
    ir.erase_blocks(&old);
    while let Some(op) = passive.pop() {
        if ir.contains(op) && ir.regions(op).is_empty() && ir.is_dead(op) {
            passive.extend(ir.operands(op).filter_map(|it| ir.defining_op(it)));
            ir.erase_op(op);
        }
    }
}

#[derive(Clone, Copy)]
struct Built {
    value: Value,
    /// That of its block.
    level: usize,
}

/// Where a term is, and where it is to be built.
#[derive(Clone, Copy, Default)]
struct Placement {
    /// The value that is in scope.
    value: Option<Built>,
    /// The outermost level at which the program computed it, and the location that it had.
    home: Option<(usize, Loc)>,
}

/// A block that is being filled.
struct Level {
    /// Where a value goes that its current statement is to see.
    point: Point,
    /// What each term that has been given a value here had before.
    undo: Vec<(Term, Option<Built>)>,
}

struct Builder<'a> {
    ir: &'a mut Ir,
    facts: &'a Facts,
    fast_math: ArithFlags,
    placements: Vec<Placement>,
    levels: Vec<Level>,
    /// The blocks that hold all that is to go.
    old: Vec<Block>,
    /// The ops that go as well, unless they turn out to be used.
    passive: Vec<Op>,
}

impl Builder<'_> {
    fn level(&self) -> usize {
        self.levels.len() - 1
    }

    fn bind(&mut self, term: Term, value: Value, level: usize) {
        let placement = &mut self.placements[term.index()];
        self.levels[level].undo.push((term, placement.value.replace(Built { value, level })));
    }

    /// The value of a term, built where the program had it or else where it is needed.
    fn value(&mut self, term: Term, loc: Loc) -> Value {
        if let Some(Built { value, .. }) = self.placements[term.index()].value {
            return value;
        }
        let mut pending: SmallVec<[_; 16]> = smallvec![(term, self.level(), loc)];
        while let Some(&(term, wanted, loc)) = pending.last() {
            let placement = self.placements[term.index()];
            let args = self.facts.args(term);
            let (wanted, own) =
                placement.home.unwrap_or((if args.is_empty() { 0 } else { wanted }, loc));
            let known = |arg: &Term| self.placements[arg.index()].value;
            if placement.value.is_some() {
                pending.pop();
            } else if let Some(&missing) = args.iter().find(|it| known(it).is_none()) {
                pending.push((missing, wanted, loc));
            } else {
                let mut level = wanted;
                let mut values = Values::new();
                for Built { value, level: at } in args.iter().filter_map(known) {
                    level = level.max(at);
                    values.push(value);
                }
                self.ir.set_cursor(self.levels[level].point);
                self.ir.set_cursor_loc(own);
                let value =
                    vocabulary::build(self.ir, self.facts.kind(term), self.facts.ty(term), &values);
                if let Some(op) = self.ir.defining_op(value) {
                    self.ir.set_arith_flags(op, self.ir.arith_flags(op) | self.fast_math);
                }
                self.bind(term, value, level);
                pending.pop();
            }
        }
        self.placements[term.index()].value.expect("it has just been built").value
    }

    /// Fills a block, and returns the value that it is to yield, which has the type `yielded`.
    fn fill(&mut self, block: Block, plan: Plan, loc: Loc, yielded: Option<Type>) -> Option<Value> {
        self.levels.push(Level { point: Point::End(block), undo: Vec::new() });
        let level = self.level();
        for (index, &arg) in plan.args.iter().enumerate() {
            self.bind(arg, self.ir.args(block)[index], level);
        }
        let mut written = plan.written;
        written.retain(|&(term, loc)| {
            let home = &mut self.placements[term.index()].home;
            let is_new = home.is_none() && !self.facts.args(term).is_empty();
            *home = if is_new { Some((level, loc)) } else { *home };
            is_new
        });
        for stmt in plan.stmts {
            self.stmt(block, stmt);
        }
        let mut value = plan.value.map(|it| self.value(it, loc));
        self.ir.set_cursor(Point::End(block));
        self.ir.set_cursor_loc(loc);
        if plan.is_cut_short {
            let end = Unreachable::build(self.ir, yielded.unwrap_or(Type::I32));
            value = yielded.map(|_| end.result(self.ir));
        }
        for (term, before) in self.levels.pop().into_iter().flat_map(|it| it.undo).rev() {
            self.placements[term.index()].value = before;
        }
        written.iter().for_each(|it| self.placements[it.0.index()].home = None);
        value
    }

    fn stmt(&mut self, block: Block, stmt: Stmt) {
        let args: Values = stmt.args.iter().map(|&it| self.value(it, stmt.loc)).collect();
        let level = self.level();
        let ir = &mut *self.ir;
        ir.set_cursor(Point::End(block));
        ir.set_cursor_loc(stmt.loc);
        let op = match stmt.op {
            Some(op) => {
                ir.move_op(op, Point::End(block));
                ir.set_operands(op, &args);
                op
            }
            None if stmt.role == Role::Fork => Fork::build(ir, stmt.bodies.len()).into(),
            None => If::build(ir, args[0], None).into(),
        };
        set_alignment(ir, op, stmt.alignment);
        if stmt.role.is_passive() {
            self.passive.push(op);
        }
        let yielded = self.ir.result_types(op).first().copied();
        let yielded = yielded.or((stmt.role == Role::Assert).then_some(Type::I32));
        self.levels[level].point = Point::Before(op);
        for (index, body) in stmt.bodies.into_iter().enumerate() {
            let region = self.ir.region(op, index);
            let graveyard = self.ir.block_region(self.old[0]);
            if let Some(old) = self.ir.entry_block(region) {
                self.ir.move_block(old, graveyard, None);
                self.old.push(old);
            }
            if stmt.role != Role::If || index == 0 || yielded.is_some() || !body.is_idle() {
                let types = Types::from_iter(body.args.iter().map(|&it| self.facts.ty(it)));
                let inner = self.ir.append_block(region, &types);
                let value = self.fill(inner, body, stmt.loc, yielded);
                Yield::build(self.ir, value.as_slice());
            }
        }
        self.levels[level].point = Point::End(block);
        for (index, &result) in stmt.results.iter().enumerate() {
            self.bind(result, self.ir.result(op, index), level);
        }
    }
}
