//! Turns affine expressions, bounds and conditions into constraints.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};
use xopt_affine::{Apply, For, If, Parallel, ValueMap};
use xopt_ir::prelude::*;
use xopt_presburger::{Conjunction, Linear};

/// How many ops deep a value's definition is followed.
const MAX_CHAIN_LENGTH: usize = 16;
/// How many operators one expression may take, with the `affine.apply` ops that feed it.
const FUEL: usize = 2048;
/// Beyond this many divisions or pieces, a constraint is left out.
const MAX_DIVISIONS: usize = 24;
const MAX_PIECES: usize = 16;
/// How many of the ops around a place say what holds there.
const CONTEXT_DEPTH: usize = 12;

/// Whether an expression multiplies only by constants, and divides only by positive ones.
pub(crate) fn is_linear(expr: AffineExpr) -> bool {
    let mut holds = true;
    expr.walk(&mut |part| match part.kind() {
        AffineKind::Binary(AffineOp::Add, ..) => {}
        AffineKind::Binary(AffineOp::Mul, _, factor) => holds &= factor.as_constant().is_some(),
        AffineKind::Binary(_, _, divisor) => {
            holds &= divisor.as_constant().is_some_and(|it| it > 0)
        }
        _ => {}
    });
    holds
}

/// A counter of an affine loop.
pub(super) struct Counter {
    pub(super) value: Value,
    lower: ValueMap,
    upper: ValueMap,
    step: i64,
}

impl Counter {
    pub(super) fn all_of(ir: &Ir, op: Op) -> Vec<Counter> {
        if let Some(it) = ir.cast::<For>(op) {
            let (lower, upper) = (it.lower_bound(ir), it.upper_bound(ir));
            return vec![Counter { value: it.induction_var(ir), lower, upper, step: it.step(ir) }];
        }
        let Some(it) = ir.cast::<Parallel>(op) else { return Vec::new() };
        let bounds = it.lower_bounds(ir).into_iter().zip(it.upper_bounds(ir));
        let counters = ir.args(it.body(ir)).iter().zip(bounds).zip(it.steps(ir));
        counters
            .map(|((&value, (lower, upper)), step)| Counter { value, lower, upper, step })
            .collect()
    }
}

/// Some points of the parameters and the counters.
#[derive(Clone)]
pub(super) struct Domain {
    pub(super) pieces: Vec<Conjunction>,
    /// The value of each dimension, if it has one.
    pub(super) counters: Vec<Option<Value>>,
    /// False once a constraint has been left out.
    pub(super) is_exact: bool,
}

/// The parameters of some ops: the values that are fixed while they run. All must be noted before
/// any constraint is made.
pub(super) struct Space<'a> {
    ir: &'a Ir,
    roots: SmallVec<[Op; 2]>,
    pub(super) params: IndexSet<Value, FxBuildHasher>,
    seen: FxHashSet<Value>,
}

impl<'a> Space<'a> {
    pub(super) fn new(ir: &'a Ir, roots: &[Op]) -> Space<'a> {
        Space { ir, roots: roots.into(), params: IndexSet::default(), seen: FxHashSet::default() }
    }

    pub(super) fn note(&mut self, values: &[Value]) {
        let mut open: SmallVec<[(Value, usize); 8]> =
            values.iter().rev().map(|&it| (it, 0)).collect();
        while let Some((value, depth)) = open.pop() {
            if !self.seen.insert(value) || self.ir.const_i64(value).is_some() {
                continue;
            }
            match self.definition(value).filter(|_| depth < MAX_CHAIN_LENGTH) {
                Some(map) => open.extend(map.operands.iter().rev().map(|&it| (it, depth + 1))),
                None if self.is_invariant(value) => _ = self.params.insert(value),
                None => {}
            }
        }
    }

    /// Notes what the bounds or the condition of an op mention.
    pub(super) fn note_control(&mut self, op: Op) {
        if let Some(choice) = self.ir.cast::<If>(op) {
            self.note(&choice.operands(self.ir));
        }
        for counter in Counter::all_of(self.ir, op) {
            self.note(&counter.lower.operands);
            self.note(&counter.upper.operands);
            self.note(&[counter.value]);
        }
    }

    /// Notes what [`Space::context`] will need.
    pub(super) fn note_context(&mut self, op: Op) {
        self.regions_around(op)
            .into_iter()
            .for_each(|it| self.note_control(self.ir.region_owner(it)));
    }

    /// Whether a value is the same whenever the roots compute it.
    pub(super) fn is_invariant(&self, value: Value) -> bool {
        let ir = self.ir;
        let mut open = SmallVec::<[Value; 8]>::from_slice(&[value]);
        for _ in 0..4 * MAX_CHAIN_LENGTH {
            let Some(value) = open.pop() else { return true };
            if self.roots.iter().any(|&root| ir.is_defined_inside(value, root)) {
                match ir
                    .defining_op(value)
                    .filter(|&op| ir.regions(op).is_empty() && ir.has_no_effects(op))
                {
                    Some(op) => open.extend(ir.operands(op)),
                    None => return false,
                }
            }
        }
        false
    }

    /// What the loops and conditions around `op` say about the parameters.
    pub(super) fn context(&self, op: Op) -> Domain {
        let pieces = vec![Conjunction::universe(self.params.len())];
        let mut domain = Domain { pieces, counters: Vec::new(), is_exact: true };
        self.regions_around(op).into_iter().for_each(|region| self.restrict(&mut domain, region));
        Domain { is_exact: true, ..domain }
    }

    /// Narrows a domain to where `region` runs.
    pub(super) fn restrict(&self, domain: &mut Domain, region: Region) {
        let owner = self.ir.region_owner(region);
        let counters = Counter::all_of(self.ir, owner);
        if let Some(choice) = self.ir.cast::<If>(owner) {
            let holds = self.ir.region_index(region) == 0;
            self.refine(domain, |piece, dims| self.branch(piece, dims, choice, holds));
        } else if counters.is_empty() {
            domain.is_exact = false;
        }
        for counter in &counters {
            for (bound, is_lower) in [(&counter.lower, true), (&counter.upper, false)] {
                for &expr in bound.map.results() {
                    self.refine(domain, |mut piece, dims| {
                        let above = self.value(&mut piece, dims, counter.value, &mut { FUEL })?
                            - self.lower(&mut piece, dims, bound, expr)?;
                        piece.add_inequality(if is_lower { above } else { -above - 1 });
                        Some(vec![piece])
                    });
                }
            }
            if counter.step > 1 {
                self.refine(domain, |piece, dims| self.strides(piece, dims, counter));
            }
        }
    }

    /// The value of one of a map's expressions, unless it is not affine in the parameters and `dims`.
    pub(super) fn lower(
        &self,
        piece: &mut Conjunction,
        dims: &[Option<Value>],
        inputs: &ValueMap,
        expr: AffineExpr,
    ) -> Option<Linear> {
        self.expr(piece, dims, inputs, expr, &mut { FUEL })
    }

    fn refine(
        &self,
        domain: &mut Domain,
        cases: impl Fn(Conjunction, &[Option<Value>]) -> Option<Vec<Conjunction>>,
    ) {
        let refined = domain.pieces.iter().map(|piece| cases(piece.clone(), &domain.counters));
        match refined.collect::<Option<Vec<_>>>() {
            Some(all) if all.iter().map(Vec::len).sum::<usize>() <= MAX_PIECES => {
                domain.pieces = all.into_iter().flatten().collect();
            }
            _ => domain.is_exact = false,
        }
    }

    fn branch(
        &self,
        mut piece: Conjunction,
        dims: &[Option<Value>],
        choice: If,
        holds: bool,
    ) -> Option<Vec<Conjunction>> {
        let inputs = choice.value_map(self.ir);
        let mut failing = Vec::new();
        for (expr, is_equality) in choice.condition(self.ir).constraints() {
            let side = self.lower(&mut piece, dims, &inputs, expr)?;
            for wall in [Some(side.clone()), is_equality.then(|| -side)].into_iter().flatten() {
                if !holds && failing.len() <= MAX_PIECES {
                    let mut beyond = piece.clone();
                    beyond.add_inequality(-wall.clone() - 1);
                    failing.push(beyond);
                }
                piece.add_inequality(wall);
            }
        }
        Some(if holds { vec![piece] } else { failing })
    }

    /// A case for each lower bound that the counter may start from.
    fn strides(
        &self,
        mut piece: Conjunction,
        dims: &[Option<Value>],
        counter: &Counter,
    ) -> Option<Vec<Conjunction>> {
        let value = self.value(&mut piece, dims, counter.value, &mut { FUEL })?;
        let exprs = Some(counter.lower.map.results()).filter(|all| all.len() <= MAX_PIECES)?;
        let starts = exprs.iter().map(|&expr| self.lower(&mut piece, dims, &counter.lower, expr));
        let starts: Vec<Linear> = starts.collect::<Option<_>>()?;
        let from = |(index, start): (usize, &Linear)| {
            let mut case = piece.clone();
            let run = value.clone() - start;
            for (other, rival) in starts.iter().enumerate().filter(|it| it.0 != index) {
                case.add_inequality(start.clone() - rival - i64::from(other < index));
            }
            let steps = case.floor_div(run.clone(), counter.step);
            case.add_equality(run - steps * counter.step);
            case
        };
        Some(starts.iter().enumerate().map(from).collect())
    }

    fn expr(
        &self,
        piece: &mut Conjunction,
        dims: &[Option<Value>],
        inputs: &ValueMap,
        expr: AffineExpr,
        fuel: &mut usize,
    ) -> Option<Linear> {
        *fuel = fuel.checked_sub(1)?;
        let (op, lhs, rhs) = match expr.kind() {
            AffineKind::Constant(constant) => return Some(constant.into()),
            AffineKind::Binary(op, lhs, rhs) => (op, lhs, rhs),
            _ => return self.value(piece, dims, inputs.operand_of(expr)?, fuel),
        };
        let lhs = self.expr(piece, dims, inputs, lhs, fuel)?;
        let rhs = self.expr(piece, dims, inputs, rhs, fuel)?;
        let constant = rhs.constant();
        match op {
            AffineOp::Add => Some(lhs + rhs),
            AffineOp::Mul if lhs.is_constant() => Some(rhs * lhs.constant()),
            _ if !rhs.is_constant() => None,
            AffineOp::Mul => Some(lhs * constant),
            _ if constant.signum() <= 0 || piece.divisions().len() >= MAX_DIVISIONS => None,
            AffineOp::FloorDiv => Some(piece.floor_div(lhs, constant)),
            AffineOp::CeilDiv => Some(-piece.floor_div(-lhs, constant)),
            AffineOp::Mod => Some(lhs.clone() - piece.floor_div(lhs, constant) * constant),
        }
    }

    fn value(
        &self,
        piece: &mut Conjunction,
        dims: &[Option<Value>],
        value: Value,
        fuel: &mut usize,
    ) -> Option<Linear> {
        let dim =
            || dims.iter().position(|&it| it == Some(value)).map(|dim| self.params.len() + dim);
        if let Some(var) = self.params.get_index_of(&value).or_else(dim) {
            return Some(Linear::var(var));
        }
        if let Some(constant) = self.ir.const_i64(value) {
            return Some(constant.into());
        }
        let applied = self.definition(value)?;
        // Each link of a chain takes stack, so it costs more than an operator.
        *fuel = fuel.checked_sub(FUEL / (4 * MAX_CHAIN_LENGTH))?;
        self.expr(piece, dims, &applied, applied.map.results()[0], fuel)
    }

    fn definition(&self, value: Value) -> Option<ValueMap> {
        let applied = self.ir.defined_by::<Apply>(value)?.value_map(self.ir);
        let is_followed = |expr: AffineExpr| expr.size() < FUEL / 4 && is_linear(expr);
        is_followed(applied.map.results()[0]).then_some(applied)
    }

    /// Outermost first.
    fn regions_around(&self, op: Op) -> Vec<Region> {
        let ir = self.ir;
        let regions = std::iter::successors(ir.parent_region(op), |&it| {
            ir.parent_region(ir.region_owner(it))
        });
        let is_open = |&region: &Region| !ir.has_trait(ir.region_owner(region), Trait::Isolated);
        let mut regions: Vec<Region> = regions.take_while(is_open).take(CONTEXT_DEPTH).collect();
        regions.reverse();
        regions
    }
}
