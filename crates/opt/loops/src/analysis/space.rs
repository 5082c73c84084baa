//! Flattens affine expressions, bounds and conditions into linear constraints.
//!
//! The variables are the parameters, the induction variables and then divisions. So the body of
//! `affine.for %i = 0 to %n step 4` runs where `0 <= i < n` and `i = 4 floor(i / 4)`.
//!
//! Invariant: a domain holds every iteration that runs. What cannot be expressed is left out of it.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};
use xopt_affine::{Apply, For, If, Parallel, ValueMap};
use xopt_ir::prelude::*;
use xopt_ir::{Loop, LoopBounds, Mixed};
use xopt_presburger::{Conjunction, Linear};

/// How many ops deep a value's definition is followed.
const MAX_CHAIN_LENGTH: usize = 16;
/// How many operators one expression may take, with the `affine.apply` ops that feed it.
const FUEL: usize = 2048;
/// Beyond this many divisions or disjuncts, a constraint is left out.
const MAX_DIVISIONS: usize = 24;
const MAX_DISJUNCTS: usize = 16;
/// How many of the ops around a place say what holds there.
const CONTEXT_DEPTH: usize = 12;

/// Whether an expression multiplies only by constants, and divides only by positive ones.
pub(super) fn is_linear(expr: AffineExpr) -> bool {
    let AffineKind::Binary(op, lhs, rhs) = expr.kind() else { return true };
    let suits = |constant: i64| op == AffineOp::Mul || constant > 0;
    is_linear(lhs)
        && if op == AffineOp::Add { is_linear(rhs) } else { rhs.as_constant().is_some_and(suits) }
}

/// The bounds of an affine loop, whose steps are constants. There are none for any other op.
pub(crate) fn affine_bounds(ir: &Ir, op: Op) -> SmallVec<[LoopBounds; 1]> {
    if !ir.is::<For>(op) && !ir.is::<Parallel>(op) {
        return SmallVec::new();
    }
    ir.interface::<dyn Loop>(op).map(|it| it.bounds(ir)).unwrap_or_default()
}

/// Some points of the parameters and the induction variables.
#[derive(Clone)]
pub(super) struct Domain {
    pub(super) disjuncts: Vec<Conjunction>,
    /// The induction variable of each dimension, if it has one.
    pub(super) ivs: Vec<Option<Value>>,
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
        values.iter().for_each(|&value| self.note_at_depth(value, 0));
    }

    fn note_at_depth(&mut self, value: Value, depth: usize) {
        if !self.seen.insert(value) || self.ir.const_i64(value).is_some() {
            return;
        }
        if depth < MAX_CHAIN_LENGTH
            && let Some(applied) = self.definition(value)
        {
            applied.operands.iter().for_each(|&it| self.note_at_depth(it, depth + 1));
        } else if self.is_invariant(value) {
            self.params.insert(value);
        }
    }

    /// Notes what the bounds or the condition of an op mention.
    pub(super) fn note_control(&mut self, op: Op) {
        if let Some(choice) = self.ir.cast::<If>(op) {
            self.note(&choice.operands(self.ir));
        }
        for bounds in affine_bounds(self.ir, op) {
            self.note(&bounds.lower.operands);
            self.note(&bounds.upper.operands);
            self.note(&[bounds.iv]);
        }
    }

    /// Notes what [`Space::context`] will need.
    pub(super) fn note_context(&mut self, op: Op) {
        for region in self.regions_around(op) {
            self.note_control(self.ir.region_owner(region));
        }
    }

    /// Whether a value is the same whenever the roots compute it.
    pub(super) fn is_invariant(&self, value: Value) -> bool {
        let ir = self.ir;
        let mut open = SmallVec::<[Value; 8]>::from_slice(&[value]);
        for _ in 0..4 * MAX_CHAIN_LENGTH {
            let Some(value) = open.pop() else { return true };
            if self.roots.iter().any(|&root| ir.is_defined_inside(value, root)) {
                let only_computes = |&op: &Op| ir.regions(op).is_empty() && ir.has_no_effects(op);
                let Some(op) = ir.defining_op(value).filter(only_computes) else { return false };
                open.extend(ir.operands(op));
            }
        }
        false
    }

    /// What the loops and conditions around `op` say about the parameters.
    pub(super) fn context(&self, op: Op) -> Domain {
        let disjuncts = vec![Conjunction::universe(self.params.len())];
        let mut domain = Domain { disjuncts, ivs: Vec::new(), is_exact: true };
        self.regions_around(op).for_each(|region| self.restrict(&mut domain, region));
        Domain { is_exact: true, ..domain }
    }

    /// Narrows a domain to where `region` runs.
    pub(super) fn restrict(&self, domain: &mut Domain, region: Region) {
        let owner = self.ir.region_owner(region);
        let dims = affine_bounds(self.ir, owner);
        if let Some(choice) = self.ir.cast::<If>(owner) {
            self.refine(domain, |flat| flat.branch(choice, self.ir.region_index(region)));
        } else if dims.is_empty() {
            domain.is_exact = false;
        }
        for bounds in &dims {
            for &expr in bounds.lower.map.results() {
                self.refine(domain, |flat| {
                    let slack = flat.variable(bounds.iv)? - flat.flatten(&bounds.lower, expr)?;
                    Some(vec![flat.with(slack)])
                });
            }
            for &expr in bounds.upper.map.results() {
                self.refine(domain, |flat| {
                    let excess = flat.variable(bounds.iv)? - flat.flatten(&bounds.upper, expr)?;
                    Some(vec![flat.with(excess.negate())])
                });
            }
            if let Mixed::Constant(step @ 2..) = bounds.step {
                self.refine(domain, |flat| flat.strides(bounds, step));
            }
        }
    }

    /// Flattens over the parameters and `ivs`. Divisions are added to `disjunct`.
    pub(super) fn flattener<'f>(
        &'f self,
        disjunct: &'f mut Conjunction,
        ivs: &'f [Option<Value>],
    ) -> Flattener<'f> {
        Flattener { space: self, disjunct, ivs, fuel: FUEL }
    }

    /// Replaces each disjunct by its cases, unless that fails for any or makes too many.
    fn refine(
        &self,
        domain: &mut Domain,
        cases: impl Fn(&mut Flattener) -> Option<Vec<Conjunction>>,
    ) {
        let cases_of = |it: &Conjunction| cases(&mut self.flattener(&mut it.clone(), &domain.ivs));
        match domain.disjuncts.iter().map(cases_of).collect::<Option<Vec<_>>>() {
            Some(all) if all.iter().map(Vec::len).sum::<usize>() <= MAX_DISJUNCTS => {
                domain.disjuncts = all.into_iter().flatten().collect();
            }
            _ => domain.is_exact = false,
        }
    }

    fn definition(&self, value: Value) -> Option<ValueMap> {
        let applied = self.ir.defined_by::<Apply>(value)?.value_map(self.ir);
        let expr = applied.map.results()[0];
        (expr.size() < FUEL / 4 && is_linear(expr)).then_some(applied)
    }

    /// Outermost first.
    fn regions_around(&self, op: Op) -> impl Iterator<Item = Region> + use<> {
        let ir = self.ir;
        let outer = |&region: &Region| ir.parent_region(ir.region_owner(region));
        let is_open = |&region: &Region| !ir.has_trait(ir.region_owner(region), Trait::Isolated);
        let regions = std::iter::successors(ir.parent_region(op), outer).take_while(is_open);
        Vec::from_iter(regions.take(CONTEXT_DEPTH)).into_iter().rev()
    }
}

/// Makes linear expressions over the variables of one disjunct.
pub(super) struct Flattener<'a> {
    space: &'a Space<'a>,
    disjunct: &'a mut Conjunction,
    ivs: &'a [Option<Value>],
    fuel: usize,
}

impl Flattener<'_> {
    /// One of a map's expressions, unless it is not affine in the variables.
    pub(super) fn flatten(&mut self, inputs: &ValueMap, expr: AffineExpr) -> Option<Linear> {
        self.fuel = FUEL;
        self.expr(inputs, expr)
    }

    /// Takes the disjunct, with one more inequality.
    fn with(&mut self, inequality: Linear) -> Conjunction {
        self.disjunct.add_inequality(inequality);
        std::mem::replace(self.disjunct, Conjunction::universe(0))
    }

    /// The disjoint cases in which the first region of `choice` runs, or the second.
    fn branch(&mut self, choice: If, region: usize) -> Option<Vec<Conjunction>> {
        let inputs = choice.value_map(self.space.ir);
        let mut failing = Vec::new();
        for (expr, is_equality) in choice.condition(self.space.ir).constraints() {
            let side = self.flatten(&inputs, expr)?;
            let opposite = is_equality.then(|| -&side);
            for inequality in [side].into_iter().chain(opposite) {
                if region > 0 && failing.len() <= MAX_DISJUNCTS {
                    let mut case = self.disjunct.clone();
                    case.add_inequality(inequality.negate());
                    failing.push(case);
                }
                self.disjunct.add_inequality(inequality);
            }
        }
        Some(if region == 0 { vec![self.disjunct.clone()] } else { failing })
    }

    /// A case for each lower bound that a loop with a step may start from.
    fn strides(&mut self, bounds: &LoopBounds, step: i64) -> Option<Vec<Conjunction>> {
        let iv = self.variable(bounds.iv)?;
        let exprs = Some(bounds.lower.map.results()).filter(|all| all.len() <= MAX_DISJUNCTS)?;
        let starts = exprs.iter().map(|&expr| self.flatten(&bounds.lower, expr));
        let starts: Vec<Linear> = starts.collect::<Option<_>>()?;
        let mut cases = vec![self.disjunct.clone(); starts.len()];
        for (index, (case, start)) in cases.iter_mut().zip(&starts).enumerate() {
            for (other, rival) in starts.iter().enumerate().filter(|it| it.0 != index) {
                case.add_inequality(start - rival - i64::from(other < index));
            }
            let steps = case.floor_div(&iv - start, step);
            case.add_equality(&iv - start - steps * step);
        }
        Some(cases)
    }

    fn expr(&mut self, inputs: &ValueMap, expr: AffineExpr) -> Option<Linear> {
        self.fuel = self.fuel.checked_sub(1)?;
        let (op, lhs, rhs) = match expr.kind() {
            AffineKind::Constant(constant) => return Some(constant.into()),
            AffineKind::Binary(op, lhs, rhs) => {
                (op, self.expr(inputs, lhs)?, self.expr(inputs, rhs)?)
            }
            _ => return self.value(inputs.operand_of(expr)?),
        };
        let constant = rhs.constant();
        let disjunct = &mut self.disjunct;
        match op {
            AffineOp::Add => Some(lhs + rhs),
            AffineOp::Mul if lhs.is_constant() => Some(rhs * lhs.constant()),
            _ if !rhs.is_constant() => None,
            AffineOp::Mul => Some(lhs * constant),
            _ if constant.signum() <= 0 || disjunct.divisions().len() >= MAX_DIVISIONS => None,
            AffineOp::FloorDiv => Some(disjunct.floor_div(lhs, constant)),
            AffineOp::CeilDiv => Some(-disjunct.floor_div(-lhs, constant)),
            AffineOp::Mod => Some(&lhs - disjunct.floor_div(lhs.clone(), constant) * constant),
        }
    }

    fn variable(&self, value: Value) -> Option<Linear> {
        let params = &self.space.params;
        let dim = || Some(params.len() + self.ivs.iter().position(|&it| it == Some(value))?);
        params.get_index_of(&value).or_else(dim).map(Linear::var)
    }

    fn value(&mut self, value: Value) -> Option<Linear> {
        let constant = || self.space.ir.const_i64(value).map(Linear::from);
        if let Some(known) = self.variable(value).or_else(constant) {
            return Some(known);
        }
        let applied = self.space.definition(value)?;
        // Each link of a chain takes stack, so it costs more than an operator.
        self.fuel = self.fuel.checked_sub(FUEL / (4 * MAX_CHAIN_LENGTH))?;
        self.expr(&applied, applied.map.results()[0])
    }
}
