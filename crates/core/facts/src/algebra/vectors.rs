//! Ramps, broadcasts, shuffles and reductions.

use xopt_ir::prelude::*;

use crate::TermKind::*;
use crate::term::Args;
use crate::term::Linear;
use crate::{Class, Facts, Term, TermKind};

/// Lanes in a shuffle that is looked into lane by lane.
const MAX_LANES: usize = 256;

impl Facts {
    fn broadcast(&mut self, part: Term, ty: Type) -> Term {
        self.apply(Broadcast, ty, &[part])
    }

    /// The scalar that is in all lanes.
    pub fn as_splat(&mut self, term: Term) -> Option<Term> {
        match self.kind(term) {
            Broadcast => Some(self.args(term)[0]).filter(|&it| !self.ty(it).is_vector()),
            kind => kind.number().map(|_| self.intern(kind, self.ty(term).lane(), &[])),
        }
    }

    /// The scalar base and stride of a ramp, or of a splat.
    pub fn as_ramp(&mut self, term: Term) -> Option<(Term, Term)> {
        match self.kind(term) {
            Ramp => Some(self.pair(term)).filter(|it| !self.ty(it.0).is_vector()),
            _ => self.as_splat(term).map(|base| (base, self.int(self.ty(base), 0))),
        }
    }

    pub(super) fn vector(&mut self, term: Term) -> Option<Term> {
        let kind = self.kind(term);
        let ty = self.ty(term);
        let first = self.args(term)[0];
        match kind {
            Shuffle(indices) => self.shuffle(term, indices),
            Broadcast | Ramp | Reduce(_) if self.ty(first) == ty => Some(first),
            Reduce(by) => self.reduce(by, first, ty),
            _ if !ty.is_vector() => None,
            Broadcast => match self.kind(first) {
                Broadcast => Some(self.broadcast(self.args(first)[0], ty)),
                inner => inner.number().map(|_| self.intern(inner, ty, &[])),
            },
            Ramp => {
                let stride = self.pair(term).1;
                (self.as_int(stride) == Some(0)).then(|| self.broadcast(first, ty))
            }
            Apply(..) => None,
            _ => (self.on_splats(term).or_else(|| self.on_ramps(term)))
                .or_else(|| self.gather_splats(term))
                .or_else(|| self.on_shuffles(term)),
        }
    }

    fn on_splats(&mut self, term: Term) -> Option<Term> {
        let kind = self.kind(term);
        let ty = self.ty(term);
        let mut args = self.node(term).args();
        for arg in &mut args {
            if self.ty(*arg).is_vector() {
                *arg = self.as_splat(*arg)?;
            }
        }
        let lane = self.apply(kind, ty.lane(), &args);
        Some(self.broadcast(lane, ty))
    }

    fn on_ramps(&mut self, term: Term) -> Option<Term> {
        let (kind, ty, &[a, b]) = (self.kind(term), self.ty(term), self.args(term)) else {
            return None;
        };
        if self.node(a).class == Class::Real && !self.reassociates {
            return None;
        }
        let (x, i) = self.as_ramp(a)?;
        let (y, j) = self.as_ramp(b)?;
        let (base, stride) = match kind {
            Add | Sub => (self.binary(kind, x, y), self.binary(kind, i, j)),
            Mul if self.kind(b) != Ramp => (self.binary(kind, x, y), self.binary(kind, i, y)),
            Mul if self.kind(a) != Ramp => (self.binary(kind, x, y), self.binary(kind, x, j)),
            _ if self.node(a).class != Class::Exact => return None,
            Div | Mod => {
                let stride = self.as_factor(i)?;
                let k = self.as_factor(b).filter(|&it| it != 0)?;
                let (min, step) = self.bounds(x).remainders(k);
                let last = stride.checked_mul(ty.lane_count() as i64 - 1)?.checked_add(min)?;
                let stride = match kind {
                    _ if stride % k == 0 => self.binary(kind, i, y),
                    _ if !(0..step).contains(&last) => return None,
                    Div => j,
                    _ => i,
                };
                (self.binary(kind, x, y), stride)
            }
            Lt | Le | Min | Max => {
                // The difference is linear in the lane, so the two ends decide.
                let last = ty.lane_count() - 1;
                let ends = [(x, y), (self.lane(a, last)?, self.lane(b, last)?)];
                if kind.is_comparison() {
                    let [first, last] = ends.map(|(x, y)| self.apply(kind, Type::I1, &[x, y]));
                    return (first == last).then(|| self.broadcast(first, ty));
                } else if ends.iter().all(|&(x, y)| self.wins(kind, x, y)) {
                    return Some(a);
                }
                return ends.iter().all(|&(x, y)| self.wins(kind, y, x)).then_some(b);
            }
            _ => return None,
        };
        Some(self.apply(Ramp, ty, &[base, stride]))
    }

    /// `min(min(v, x4(a)), x4(b))` is `min(v, x4(min(a, b)))`, and so for the like of `min`.
    fn gather_splats(&mut self, term: Term) -> Option<Term> {
        let kind = self.kind(term);
        if !matches!(kind, Min | Max | And | Or) {
            return None;
        }
        let mut split = |term| {
            let (a, b) = self.as_pair(term, kind)?;
            [(a, b), (b, a)].into_iter().find(|it| self.as_splat(it.0).is_some())
        };
        let (outer, nested) = split(term)?;
        let (inner, rest) = split(nested)?;
        let splat = self.binary(kind, outer, inner);
        Some(self.binary(kind, rest, splat))
    }

    /// An operator on two like slices is a slice of the operator.
    fn on_shuffles(&mut self, term: Term) -> Option<Term> {
        let (kind, &[a, b]) = (self.kind(term), self.args(term)) else { return None };
        let (Shuffle(_), &[x], &[y]) = (self.kind(a), self.args(a), self.args(b)) else {
            return None;
        };
        if self.kind(a) != self.kind(b) || self.ty(x) != self.ty(y) || kind.is_comparison() {
            return None;
        }
        let whole = self.binary(kind, x, y);
        let slice = self.apply(self.kind(a), self.ty(a), &[whole]);
        (self.excess(slice, term) < 0).then_some(slice)
    }

    /// A sum with its ramps and splats made one.
    pub(super) fn merge_lanes(&mut self, expr: &Linear, ty: Type) -> Option<Term> {
        let mut base = Linear::constant(expr.constant);
        let mut stride = Linear::constant(0);
        let mut rest = Linear::constant(0);
        let mut merged = usize::from(expr.constant != 0);
        for &(atom, times) in expr.terms() {
            if let Some((x, step)) = self.as_ramp(atom) {
                base.add_multiple(times, self.view(x))?;
                stride.add_multiple(times, self.view(step))?;
                merged += 1;
            } else {
                rest.add_multiple(times, &Linear::atom(atom))?;
            }
        }
        if merged < 2 {
            return None;
        }
        let args = [self.plain(&base, ty.lane())?, self.plain(&stride, ty.lane())?];
        let ramp = self.apply(Ramp, ty, &args);
        self.plain(&rest.plus(1, self.view(ramp))?, ty)
    }

    /// One lane of a scalar, a splat or a ramp of integers.
    fn lane(&mut self, term: Term, lane: usize) -> Option<Term> {
        if !self.ty(term).is_vector() {
            return Some(term);
        } else if self.node(term).class != Class::Exact {
            return self.as_splat(term);
        }
        let (base, stride) = self.as_ramp(term)?;
        self.plain(&self.view(base).plus(lane as i64, self.view(stride))?, self.ty(base))
    }

    /// The operand of a shuffle that has a lane, and where it has it.
    fn source(&self, shuffle: Term, mut index: usize) -> (Term, usize) {
        for &source in self.args(shuffle) {
            match index.checked_sub(self.ty(source).lane_count()) {
                Some(further) => index = further,
                None => return (source, index),
            }
        }
        unreachable!("a shuffle only picks lanes that exist")
    }

    fn shuffle(&mut self, term: Term, indices: &[i64]) -> Option<Term> {
        if indices.len() > MAX_LANES {
            return None;
        }
        let ty = self.ty(term);
        let mut sources = Args::new();
        let mut picks = Vec::from_iter(indices.iter().map(|&it| self.source(term, it as usize)));
        for (source, lane) in &mut picks {
            if let Shuffle(inner) = self.kind(*source) {
                (*source, *lane) = self.source(*source, inner[*lane] as usize);
            }
            if !sources.contains(source) {
                sources.push(*source);
            }
        }
        let start = |source: Term| -> usize {
            sources.iter().take_while(|&&it| it != source).map(|&it| self.ty(it).lane_count()).sum()
        };
        let indices =
            Vec::from_iter(picks.iter().map(|&(source, lane)| (start(source) + lane) as i64));
        if self.ty(sources[0]) == ty && indices.iter().copied().eq(0..indices.len() as i64) {
            return Some(sources[0]);
        }
        let indices = I64Array::from_attr(I64Array::to_attr(&indices))?;
        let flat = self.intern(Shuffle(indices), ty, &sources);
        let progression = self.progression(&picks, ty);
        let best = self.cheaper(flat, Some(term));
        Some(progression.map_or(best, |it| self.cheaper(it, Some(best))))
    }

    /// The ramp or the splat that some lanes make.
    fn progression(&mut self, picks: &[(Term, usize)], ty: Type) -> Option<Term> {
        let each = picks.iter().map(|&(source, lane)| self.lane(source, lane));
        let each = each.collect::<Option<Vec<Term>>>()?;
        if each.iter().all(|&it| it == each[0]) {
            return Some(self.broadcast(each[0], ty));
        }
        let step = |pair: &[Term]| self.view(pair[1]).minus(self.view(pair[0]));
        let stride = step(&each)?;
        let is_even = each.windows(2).all(|pair| step(pair).as_ref() == Some(&stride));
        if !is_even || Class::of(ty) != Class::Exact {
            return None;
        }
        let stride = self.plain(&stride, ty.lane())?;
        Some(self.apply(Ramp, ty, &[each[0], stride]))
    }

    /// Copies change nothing for a reduction that only chooses.
    fn reduce(&mut self, by: &'static TermKind, operand: Term, ty: Type) -> Option<Term> {
        if matches!(by, Add | Mul) {
            return None;
        } else if let Some(lane) = self.as_splat(operand) {
            return Some(self.broadcast(lane, ty));
        }
        let (Broadcast, &[part]) = (self.kind(operand), self.args(operand)) else {
            return None;
        };
        let run = self.ty(operand).lane_count() / ty.lane_count();
        run.is_multiple_of(self.ty(part).lane_count()).then(|| {
            let lane = self.apply(Reduce(by), ty.lane(), &[part]);
            self.broadcast(lane, ty)
        })
    }
}
