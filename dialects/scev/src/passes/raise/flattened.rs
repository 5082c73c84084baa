//! Subscripts like `i * n + j`, as two subscripts of a view with rows of length `n`.

use xopt_arith::{CeilDivUI, MaxSI, constant};
use xopt_ir::prelude::*;
use xopt_memref::{Dim, ReinterpretCast};

use super::forms::Draft;
use super::{Raiser, Subject};
use crate::expr::{Expr, Kind, List};
use crate::prove::{Atom, Linear, Prover};

/// A row and a length within this cannot overflow their product.
const SMALL: i128 = 1 << 31;

impl Raiser {
    /// A local expression as `row * length + column`, where only the length is fixed.
    fn split(&mut self, local: Expr) -> Option<[Expr; 3]> {
        let terms = self.scev.exprs.parts(local, &Kind::Add);
        let length = terms.iter().find_map(|&term| {
            let mut factors = self.scev.exprs.parts(term, &Kind::Mul);
            factors.retain(|it| self.scev.exprs.as_constant(*it).is_none());
            let [a, b] = <[Expr; 2]>::try_from(&factors[..]).ok()?;
            let [a_moves, b_moves] = [a, b].map(|it| {
                let evolution = self.scev.resolve(it);
                self.scev.exprs.has_recurrence(evolution)
            });
            (a_moves != b_moves).then_some(if a_moves { b } else { a })
        })?;
        let exprs = &mut self.scev.exprs;
        let mut rows = List::new();
        for term in terms {
            let mut factors = exprs.parts(term, &Kind::Mul);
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
    ) -> Option<()> {
        let (&[(variable, 1)], 0..=1) = (&row.terms[..], row.constant) else { return None };
        let Atom::Iteration(rows) = *prover.atom(variable) else { return None };
        let is_plain = |&(it, _): &(usize, i128)| {
            it != variable && !matches!(prover.atom(it), Atom::Quotient(..))
        };
        column.terms.iter().all(is_plain).then_some(())?;
        self.steady_loops(ir, op).contains(&rows).then_some(())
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
        (is_flat && ir.block_owner(home) == self.root).then_some(())?;
        let local = self.scev.local(ir, index, subject.place);
        let [row, length, column] = self.split(local)?;

        let mut drafter = self.drafter(&subject.facts);
        let prover = &mut drafter.prover;
        let mut lift = |it| prover.lift(it, Sign::Signed);
        let (rows, room, columns) = (lift(row)?, lift(length)?, lift(column)?);
        let is_in_row =
            prover.is_at_least(&columns, 0) && prover.is_at_least(&room.plus(-1, &columns)?, 1);
        let is_small = prover.is_within(&rows, -SMALL, SMALL) && prover.is_within(&room, 0, SMALL);
        (is_in_row
            && (is_small
                || self.takes_every_row(ir, prover, [&rows, &columns], subject.op).is_some()))
        .then_some(())?;
        [row, column].into_iter().try_for_each(|it| drafter.value(it, Sign::Signed, 0))?;
        let draft = drafter.draft;

        let known = self.views.get(&(buffer, length)).copied();
        let view = known.filter(|&it| ir.value_block(it) == ir.parent_block(subject.top)).or_else(
            || {
                self.scev.is_expandable(ir, length, subject.top.into()).then_some(())?;
                let size = self.scev.build(ir, length, Type::INDEX, subject.top);
                ir.focus(subject.top);
                let view = view_by_rows(ir, buffer, size);
                self.scev.keep(ir);
                self.views.insert((buffer, length), view);
                Some(view)
            },
        )?;
        Some((view, draft))
    }
}

/// The last row may be cut short by the end of the buffer.
fn view_by_rows(ir: &mut Ir, buffer: Value, length: Value) -> Value {
    let [zero, one] = [0, 1].map(|it| constant(ir, Type::INDEX, it));
    let length = MaxSI::build(ir, length, one).result(ir);
    let size = Dim::build(ir, buffer, zero);
    let rows = CeilDivUI::build(ir, size, length).result(ir);
    let ty = Type::memref(&[DYNAMIC; 2], ir.ty(buffer).element());
    ReinterpretCast::build(
        ir,
        buffer,
        &[],
        &[rows, length],
        &[length],
        &[0],
        &[DYNAMIC; 2],
        &[DYNAMIC, 1],
        ty,
    )
    .result(ir)
}
