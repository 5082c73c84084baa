//! Which memrefs may be copied around a range of ops, and which parts of them.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use xopt_affine::{Apply, Load, Store, is_induction_var, is_valid_dim};
use xopt_arith::IndexCast;
use xopt_ir::EffectKind;
use xopt_memref::Dim;
use xopt_pass::{Base, SideEffect};
use xopt_presburger::Set;

use super::window::{Site, Window};
use crate::analysis::{element_bytes, position};
use crate::transform::prelude::*;
use crate::transform::temporary::Temporary;
use crate::{Reference, Usage, address};

const MAX_DEFINITION_DEPTH: usize = 3;

/// One buffer that stands for a part of a memref, from before `first` to after `last`.
pub(super) struct Plan {
    pub(super) memref: Value,
    pub(super) first: Op,
    pub(super) last: Op,
    /// The affine loads and stores that go to the buffer.
    pub(super) accesses: Vec<Op>,
    /// The variables of the windows.
    pub(super) params: Vec<Value>,
    /// The part that the buffer holds.
    pub(super) held: Vec<Window>,
    pub(super) bytes: u64,
    pub(super) is_copied_in: bool,
    /// The part that is written back.
    pub(super) copied_out: Option<Vec<Window>>,
}

pub(super) struct Planner<'a> {
    ir: &'a Ir,
    function: Op,
    slow_space: Option<Attr>,
    /// The ops that may free memory, and which memory if that is known.
    frees: Vec<(Op, Option<Base>)>,
}

impl Plan {
    pub(super) fn shape(&self) -> Vec<i64> {
        self.held.iter().map(|it| it.size).collect()
    }

    fn depends_on(&self, value: Value) -> bool {
        let mut terms = self.held.iter().flat_map(|it| it.offset.terms());
        terms.any(|(var, _)| self.params[var] == value)
    }
}

impl<'a> Planner<'a> {
    pub(super) fn new(ir: &'a Ir, function: Op, slow_space: Option<Attr>) -> Planner<'a> {
        let mut frees = Vec::new();
        for op in ir.walk(function).skip_isolated().skip(1) {
            let Some(effects) = ir.own_effects(op) else {
                frees.push((op, None));
                continue;
            };
            for effect in effects.iter().filter(|it| it.kind == EffectKind::Free) {
                frees.push((op, effect.on.map(|it| Base::of(ir, it))));
            }
        }
        Planner { ir, function, slow_space, frees }
    }

    /// For each slow memref that a range accesses, its first access and its plan. The accesses in
    /// `taken` go to a buffer already.
    pub(super) fn plan_all(&self, range: &[Op], taken: &FxHashSet<Op>) -> Vec<(Op, Attempt<Plan>)> {
        let ir = self.ir;
        let mut first_accesses = IndexMap::new();
        for op in range.iter().flat_map(|&op| ir.walk(op).skip_isolated()) {
            if let Some(memref) = accessed_memref(ir, op)
                && ir.ty(memref).memory_space() == self.slow_space
                && ir.ty(memref).rank() != Some(0)
                && !taken.contains(&op)
            {
                first_accesses.entry(memref).or_insert(op);
            }
        }
        if first_accesses.is_empty() {
            return Vec::new();
        }
        let nest = Nest::of_all(ir, range);
        let plan = |memref| -> Attempt<Plan> {
            let nest = nest.as_ref().map_err(Clone::clone)?;
            Ok(self.hoisted(self.plan(nest, range, memref)?, taken))
        };
        first_accesses.into_iter().map(|(memref, access)| (access, plan(memref))).collect()
    }

    /// Moves a plan out of each loop around it that needs no more of the memref than it does.
    fn hoisted(&self, mut plan: Plan, taken: &FxHashSet<Op>) -> Plan {
        let ir = self.ir;
        while let Some(outer) = ir.parent_op(plan.first).and_then(|it| ir.cast::<For>(it))
            && !plan.depends_on(outer.induction_var(ir))
            && let Ok(nest) = Nest::new(ir, outer)
            && let Ok(wider) = self.plan(&nest, &[outer.into()], plan.memref)
            && wider.shape() == plan.shape()
            && !wider.accesses.iter().any(|it| taken.contains(it))
        {
            plan = wider;
        }
        plan
    }

    fn plan(&self, nest: &Nest, range: &[Op], memref: Value) -> Attempt<Plan> {
        let ir = self.ir;
        let ty = ir.ty(memref);
        let [first, last] = [range[0], range[range.len() - 1]];
        let is_outside = |value: Value| {
            let makes =
                |&op: &Op| ir.defining_op(value) == Some(op) || ir.is_defined_inside(value, op);
            !range.iter().any(makes)
        };
        require!(is_outside(memref), "the memref is made among its accesses");
        require!(ty.layout().is_none(), "the memref has a layout");
        require!(
            !matches!(Base::of(ir, memref), Base::Unknown(_)),
            "the memref may be poison where it is not used"
        );
        let is_top_level =
            ir.value_block(memref).map(|it| ir.block_owner(it)) == Some(self.function);
        require!(
            is_top_level || ty.static_shape().is_some(),
            "the size of the memref is no symbol"
        );

        let is_mine = |it: &&Reference| accessed_memref(ir, it.op) == Some(memref);
        let mine = Vec::from_iter(nest.references().iter().filter(is_mine));
        let all = range.iter().flat_map(|&op| ir.walk(op).skip_isolated());
        let accesses = Vec::from_iter(all.filter(|&op| accessed_memref(ir, op) == Some(memref)));
        require!(mine.len() == accesses.len(), "an access is in an op whose effects are unknown");
        let is_written = mine.iter().any(|it| it.writes());
        let is_private = Temporary::of(ir, memref).is_some();
        self.check_conflicts(nest, memref, is_written, is_private)?;

        let is_known = |&it: &Value| {
            is_outside(it)
                && is_valid_dim(ir, it, first)
                && self.is_defined(it, first, MAX_DEFINITION_DEPTH)
        };
        let is_known = nest.params().iter().map(is_known).collect();
        let site = Site { ir, nest, user: first, is_known };
        let budget = nest.budget();
        let rank = ty.dims().len();
        let touched_by = |test: &dyn Fn(&Reference) -> bool| -> Attempt<Set> {
            let mut all = Set::empty(nest.params().len(), rank);
            for reference in mine.iter().filter(|it| test(it)) {
                let relation = reference.access_relation.as_ref().ok_or("an access is unclear")?;
                all = all.union(&relation.range(budget)?);
            }
            Ok(all)
        };
        let held = site.bounding_box(&touched_by(&|_| true)?, ty.dims())?;
        let size = |bytes: u64, it: &Window| bytes.checked_mul(it.size as u64);
        let bytes = held.iter().try_fold(element_bytes(ty), size).ok_or("it is too large")?;

        if self.may_be_freed(memref, last, is_private) {
            let reached = |set: Set| set.project_out(0..rank, budget);
            let surely = reached(touched_by(&|it| it.is_exact)?)?;
            let is_used = reached(site.elements_of(&held)?)?.is_subset(&surely, budget)?;
            require!(is_used, "the memref may have been freed where it is not used");
        }

        let mut is_copied_in = mine.iter().any(|it| !it.writes());
        let mut copied_out = None;
        if is_written {
            let overwritten = touched_by(&|it| it.writes() && it.is_exact)?;
            let is_overwritten = |part: &[Window]| -> Attempt<bool> {
                Ok(site.elements_of(part)?.is_subset(&overwritten, budget)?)
            };
            if let Base::Allocation(_) = Base::of(ir, memref) {
                is_copied_in = is_copied_in || !is_overwritten(&held)?;
                copied_out = Some(held.clone());
            } else {
                // The other elements may be constant, or another thread's.
                let part = site.bounding_box(&touched_by(&Reference::writes)?, ty.dims())?;
                require!(
                    is_overwritten(&part)?,
                    "it would write back elements that may not be stored to"
                );
                copied_out = Some(part);
            }
        }
        let params = nest.params().to_vec();
        Ok(Plan { memref, first, last, accesses, params, held, bytes, is_copied_in, copied_out })
    }

    /// Whether a value is no poison where `op` starts. A copy uses it there, though no access may ever be reached.
    fn is_defined(&self, value: Value, op: Op, depth: usize) -> bool {
        let ir = self.ir;
        let bounds_it = |of: For| {
            of.lower_bound_operands(ir).contains(&value)
                || of.upper_bound_operands(ir).contains(&value)
        };
        if [op].into_iter().chain(ir.ancestors(op)).filter_map(|it| ir.cast(it)).any(bounds_it) {
            return true;
        }
        let Some(source) = ir.defining_op(value) else {
            let is_argument = ir.value_block(value) == ir.entry_block(ir.region(self.function, 0));
            return is_argument || is_induction_var(ir, value);
        };
        let is_total = ir.is::<Apply>(source) || ir.is::<Dim>(source) || ir.is::<IndexCast>(source);
        ir.const_int(value).is_some()
            || is_total
                && depth > 0
                && ir.operands(source).all(|it| self.is_defined(it, op, depth - 1))
    }

    /// Declines if an op that goes on using the memory itself could tell that there is a copy.
    fn check_conflicts(
        &self,
        nest: &Nest,
        memref: Value,
        is_written: bool,
        is_private: bool,
    ) -> Attempt {
        let ir = self.ir;
        let base = Base::of(ir, memref);
        for other in nest.references() {
            let conflicts = match other.usage {
                _ if accessed_memref(ir, other.op) == Some(memref) => false,
                Usage::SideEffect(SideEffect::Anything) => !is_private,
                Usage::SideEffect(SideEffect::Write(it)) => base.may_alias(Base::of(ir, it)),
                Usage::SideEffect(SideEffect::Read(it)) => {
                    is_written && base.may_alias(Base::of(ir, it))
                }
                _ => false,
            };
            let name = ir.name(other.op);
            require!(!conflicts, "the '{name}'{} may use the same memory", position(ir, other.op));
        }
        Ok(())
    }

    /// Whether an op that can run before the end of `last` may free a memref.
    fn may_be_freed(&self, memref: Value, last: Op, is_private: bool) -> bool {
        let ir = self.ir;
        let base = Base::of(ir, memref);
        let body = ir.region(self.function, 0);
        let is_later = |op: Op| {
            let tops = ir.ancestor_in(body, last).zip(ir.ancestor_in(body, op));
            ir.only_block(body).is_some() && tops.is_some_and(|(a, b)| a != b && ir.is_before(a, b))
        };
        let frees_it = |freed: Option<Base>| freed.map_or(!is_private, |it| it.may_alias(base));
        self.frees.iter().any(|&(op, freed)| frees_it(freed) && !is_later(op))
    }
}

/// The memref of an `affine.load` or an `affine.store`.
fn accessed_memref(ir: &Ir, op: Op) -> Option<Value> {
    if ir.is::<Load>(op) || ir.is::<Store>(op) { Some(address(ir, op)?.0) } else { None }
}
