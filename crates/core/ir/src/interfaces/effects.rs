//! What ops do to memory, and whether they may be moved or dropped.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::define::FieldRef;
use crate::{Ir, Loop, Op, Region, Trait, Type, Value};

/// What an op does to a piece of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EffectKind {
    /// Reads it.
    Read,
    /// Writes it. Output and aborting count as writes.
    Write,
    /// Creates it.
    Allocate,
    /// Ends its life.
    Free,
}

/// One effect of an op.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Effect {
    /// What is done.
    pub kind: EffectKind,
    /// The buffer that it is done to. `None` means that it could be any.
    pub on: Option<Value>,
}

impl Effect {
    /// An effect on one buffer.
    pub fn on(kind: EffectKind, buffer: Value) -> Effect {
        Effect { kind, on: Some(buffer) }
    }

    /// An effect that could be on any memory.
    pub fn anywhere(kind: EffectKind) -> Effect {
        Effect { kind, on: None }
    }
}

/// A list of effects.
pub type Effects = SmallVec<[Effect; 2]>;

/// For ops whose effects the field markers `#[reads]`, `#[writes]`, `#[allocates]` and `#[frees]`
/// cannot express. An op that declares nothing at all may do anything.
pub trait MemoryEffects {
    /// All effects of the op itself.
    fn effects(&self, ir: &Ir) -> Effects;
}

/// For ops that are only sometimes speculatable. One that declares what it `computes` needs none.
pub trait Speculation {
    /// Whether the op itself ends, and is defined, for any values of its operands.
    fn is_speculatable(&self, ir: &Ir) -> bool;
}

impl Ir {
    /// The effects of an op itself, without those of ops in it. `None` if they are unknown.
    #[track_caller]
    pub fn own_effects(&self, op: impl Into<Op>) -> Option<Effects> {
        self.declared_effects(op.into())
    }

    #[track_caller]
    fn declared_effects(&self, op: Op) -> Option<Effects> {
        let name = self.name(op);
        if name.has_trait(Trait::NoMemoryEffect) {
            return Some(Effects::new());
        }
        let mut effects = Effects::new();
        for &(kind, field) in name.def().effects {
            let mut add = |value| effects.push(Effect::on(kind, value));
            match field {
                FieldRef::Operand(group) => {
                    self.operand_group(op, group).for_each(|at| add(self.operand(op, at)))
                }
                FieldRef::Result(group) => {
                    self.result_range(op, group).for_each(|at| add(self.result(op, at)))
                }
                FieldRef::Prop(_) => {}
            }
        }
        match self.interface::<dyn MemoryEffects>(op) {
            Some(custom) => effects.extend(custom.effects(self)),
            None if name.def().effects.is_empty() && !name.has_trait(Trait::RecursiveEffects) => {
                return None;
            }
            None => {}
        }
        Some(effects)
    }

    /// Whether every effect of an op, and of the ops that it runs, is known and passes `test`.
    #[track_caller]
    pub fn all_effects(&self, op: impl Into<Op>, mut test: impl FnMut(Op, Effect) -> bool) -> bool {
        self.all_run_by(op.into(), Trait::RecursiveEffects, |op| {
            self.has_trait(op, Trait::NoMemoryEffect)
                || self.declared_effects(op).is_some_and(|all| all.iter().all(|&it| test(op, it)))
        })
    }

    /// Tests an op and, through those with the `recursive` trait, the ops in it.
    #[inline]
    #[track_caller]
    fn all_run_by(&self, op: Op, recursive: Trait, mut test: impl FnMut(Op) -> bool) -> bool {
        if !self.has_trait(op, recursive) {
            return test(op);
        }
        let mut walk = self.walk(op);
        while let Some(op) = walk.next() {
            if !test(op) {
                return false;
            }
            if !self.has_trait(op, recursive) {
                walk.skip_contents();
            }
        }
        true
    }

    /// Whether an op, with all that it runs, leaves memory alone.
    #[track_caller]
    pub fn has_no_effects(&self, op: impl Into<Op>) -> bool {
        self.all_effects(op, |_, _| false)
    }

    /// Whether an op, with all that it runs, ends and is defined for any values of its operands.
    #[track_caller]
    pub fn is_speculatable(&self, op: impl Into<Op>) -> bool {
        self.all_run_by(op.into(), Trait::RecursivelySpeculatable, |op| {
            let is_defined = if let Some(custom) = self.interface::<dyn Speculation>(op) {
                custom.is_speculatable(self)
            } else if let Some(operator) = self.operator(op) {
                self.is_always_defined(op, operator)
            } else {
                self.has_trait(op, Trait::Speculatable)
                    || self.has_trait(op, Trait::RecursivelySpeculatable)
            };
            is_defined && !self.may_spin(op)
        })
    }

    /// Whether an op has no effects and is speculatable, so that it may run anywhere.
    #[track_caller]
    pub fn is_pure(&self, op: impl Into<Op>) -> bool {
        let op = op.into();
        self.has_no_effects(op) && self.is_speculatable(op)
    }

    /// Whether nothing but its results shows that an op ran.
    #[track_caller]
    pub fn is_removable(&self, op: impl Into<Op>) -> bool {
        self.leaves_no_trace(op.into())
    }

    #[track_caller]
    fn leaves_no_trace(&self, op: Op) -> bool {
        let name = self.name(op);
        if name.may_have_trait(Trait::Terminator) || name.has_trait(Trait::Symbol) {
            return false;
        }
        if name.has_trait(Trait::NoMemoryEffect) && self.regions(op).is_empty() {
            return !name.has_trait(Trait::MayDiverge);
        }
        let harmless = |op: Op, effect: Effect| match effect.kind {
            EffectKind::Read => true,
            EffectKind::Allocate => effect.on.is_some_and(|it| self.defining_op(it) == Some(op)),
            EffectKind::Write | EffectKind::Free => false,
        };
        self.all_effects(op, harmless)
            && self.all_run_by(op, Trait::RecursiveEffects, |op| !self.may_spin(op))
    }

    /// Whether an op is removable and none of its results is used.
    #[inline]
    #[track_caller]
    pub fn is_dead(&self, op: impl Into<Op>) -> bool {
        let op = op.into();
        !self.results(op).any(|result| self.is_used(result)) && self.leaves_no_trace(op)
    }

    /// Whether the stack buffers made in an op's region end each time that control leaves it.
    ///
    /// That holds for every `AllocationScope` but a loop that may hand a buffer on. MLIR leaves that
    /// undefined, but its lowering lets the buffer last, and programs rely on it.
    #[track_caller]
    pub fn releases_stack(&self, op: impl Into<Op>) -> bool {
        let op = op.into();
        let holds_memrefs = |ty: Type| ty.is_memref() && ty.element().is_memref();
        let hands_on = || {
            self.results(op).any(|result| self.ty(result).is_memref())
                || self
                    .walk(op)
                    .any(|inner| self.operands(inner).any(|it| holds_memrefs(self.ty(it))))
        };
        self.has_trait(op, Trait::AllocationScope)
            && !(self.name(op).implements::<dyn Loop>() && hands_on())
    }

    /// Whether an op might loop forever by itself, leaving aside the ops in it.
    fn may_spin(&self, op: Op) -> bool {
        self.has_trait(op, Trait::MayDiverge)
            || self.regions(op).iter().any(|&it| self.branches_backward(it))
    }

    fn branches_backward(&self, region: Region) -> bool {
        let mut seen = FxHashSet::default();
        self.only_block(region).is_none()
            && self.blocks(region).any(|block| {
                seen.insert(block);
                self.last_op(block)
                    .is_some_and(|op| self.successors(op).any(|it| seen.contains(&it)))
            })
    }
}
