//! Subscripts like `i * n + j`, as two subscripts of a view with rows of length `n`.

use xopt_arith::Builder;
use xopt_ir::prelude::*;
use xopt_memref::{Dim, ReinterpretCast};

use super::draft::Draft;
use super::{Raiser, Subject};
use crate::expr::{Expr, ExprKind, List};
use crate::prove::{Atom, Linear, Prover};

/// A row and a length within this cannot overflow their product.
const MAX_FACTOR: i128 = 1 << 31;

impl Raiser {
    /// A local expression as `row * length + column`, where only the length is fixed.
    fn split(&self, local: Expr) -> Option<[Expr; 3]> {
        let exprs = &self.scev.exprs;
        let terms = exprs.parts(local, &ExprKind::Add);
        let length = terms.iter().find_map(|&term| {
            let mut factors = exprs.parts(term, &ExprKind::Mul);
            factors.retain(|it| exprs.as_constant(*it).is_none());
            let [a, b] = factors[..] else { return None };
            let [a_moves, b_moves] = [a, b].map(|it| exprs.has_recurrence(self.scev.resolve(it)));
            (a_moves != b_moves).then_some(if a_moves { b } else { a })
        })?;
        let mut rows = List::new();
        for term in terms {
            let mut factors = exprs.parts(term, &ExprKind::Mul);
            if let Some(at) = factors.iter().position(|&it| it == length) {
                factors[at] = exprs.int(64, 1);
                rows.push(exprs.mul(&factors));
            }
        }
        let row = exprs.add(&rows);
        let skipped = exprs.mul(&[row, length]);
        Some([row, length, exprs.sub(local, skipped)].map(|it| self.scev.resolve(it)))
    }

    /// Whether the access is made in row 0 or 1 and then in each next row, at the same columns.
    /// Each of those was in bounds, so the next cannot be far enough out to wrap back in.
    fn takes_every_row(
        &self,
        ir: &Ir,
        prover: &Prover,
        [row, column]: [&Linear; 2],
        op: Op,
    ) -> bool {
        let (&[(variable, 1)], 0..=1) = (row.terms(), row.constant) else { return false };
        let Atom::Iteration(rows) = *prover.atom(variable) else { return false };
        column.coefficient(variable) == 0
            && !prover.has_quotient(column)
            && self.steady_loops(ir, op).contains(&rows)
    }

    /// A view of a flat buffer, and the subscripts of an access in that.
    pub(super) fn delinearize(
        &mut self,
        ir: &mut Ir,
        buffer: Value,
        index: Value,
        subject: &Subject,
    ) -> Option<(Value, Draft)> {
        let ty = ir.ty(buffer);
        let home = ir.value_block(buffer)?;
        let is_flat = ty.rank() == Some(1) && ty == Type::memref(ty.shape()?, ty.element());
        if !is_flat || ir.block_owner(home) != self.root {
            return None;
        }
        let [row, length, column] = self.split(self.scev.local(ir, index, subject.context))?;

        let mut drafter = self.drafter(&subject.facts);
        let prover = &mut drafter.prover;
        let [Some(rows), Some(size), Some(columns)] =
            [row, length, column].map(|it| prover.lift(it, Sign::Signed))
        else {
            return None;
        };
        let is_in_row =
            prover.is_at_least(&columns, 0) && prover.is_at_least(&size.minus(&columns)?, 1);
        let is_small = prover.is_within(&rows, -MAX_FACTOR, MAX_FACTOR)
            && prover.is_within(&size, 0, MAX_FACTOR);
        if !is_in_row
            || !is_small && !self.takes_every_row(ir, prover, [&rows, &columns], subject.op)
        {
            return None;
        }
        drafter.value(row, Sign::Signed, 0)?;
        drafter.value(column, Sign::Signed, 0)?;
        let draft = drafter.draft;

        if let Some(&known) = self.views.get(&(buffer, length))
            && ir.value_block(known) == ir.parent_block(subject.top)
        {
            return Some((known, draft));
        }
        let size = self.build_at_top(ir, length, subject)?;
        let view = view_by_rows(ir, buffer, size);
        self.scev.keep(ir);
        self.views.insert((buffer, length), view);
        Some((view, draft))
    }
}

/// The last row may be cut short by the end of the buffer.
fn view_by_rows(ir: &mut Ir, buffer: Value, length: Value) -> Value {
    let b = Builder::new(ir);
    let zero = b.value(0, Type::INDEX);
    let length = b.max(length, 1, Sign::Signed);
    let size = b.with_ir(|ir| Dim::build(ir, buffer, zero).result(ir));
    let sizes = [b.ceil_div(size, length, Sign::Unsigned), length];
    let shape = [DYNAMIC; 2];
    let ty = Type::memref(&shape, ir.ty(buffer).element());
    ReinterpretCast::build(ir, buffer, &[], &sizes, &[length], &[0], &shape, &[DYNAMIC, 1], ty)
        .result(ir)
}
