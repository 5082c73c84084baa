//! Which buffers may overlap, and which ops may trade places.

use rustc_hash::FxHashSet;
use xopt_ir::prelude::*;
use xopt_ir::{EffectKind, Function};

/// How many views are looked through. In a graph region they can form a cycle.
const MAX_CHAIN_LENGTH: usize = 64;

/// For an op that gives a buffer without allocating it.
pub trait Provenance {
    /// Whose memory result number `result` refers to.
    fn origin(&self, ir: &Ir, result: usize) -> Option<Origin>;
}

/// What a [`Provenance`] answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// Some or all of that of another buffer, in any layout.
    View(Value),
    /// That of the symbol with this name, which no other symbol shares.
    Global(Ident),
}

/// The piece of memory that a buffer is all or part of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Base {
    /// The result of an op that allocates.
    Allocation(Value),
    /// A symbol.
    Global(Ident),
    /// An argument of the function, which may overlap others, and globals.
    Argument(Value),
    /// An argument marked `llvm.noalias`.
    Exclusive(Value),
    /// A value that may refer to any memory, such as the result of a select or a call.
    Unknown(Value),
}

impl Base {
    /// Looks through views to the memory behind `buffer`.
    pub fn of(ir: &Ir, mut buffer: Value) -> Base {
        for _ in 0..MAX_CHAIN_LENGTH {
            let (op, result) = match ir.definition(buffer) {
                Definition::Result(op, result) => (op, result),
                Definition::Argument(block, index) => return Base::of_argument(ir, block, index),
            };
            match ir.interface::<dyn Provenance>(op).and_then(|it| it.origin(ir, result)) {
                Some(Origin::View(viewed)) => buffer = viewed,
                Some(Origin::Global(name)) => return Base::Global(name),
                None => {
                    let mut effects = ir.own_effects(op).into_iter().flatten();
                    if effects.any(|it| it.kind == EffectKind::Allocate && it.on == Some(buffer)) {
                        return Base::Allocation(buffer);
                    }
                    break;
                }
            }
        }
        Base::Unknown(buffer)
    }

    fn of_argument(ir: &Ir, block: Block, index: usize) -> Base {
        let owner = ir.block_owner(block);
        let value = ir.args(block)[index];
        let is_function =
            ir.name(owner).implements::<dyn Function>() && ir.has_trait(owner, Trait::Isolated);
        if !is_function || !ir.is_entry(block) {
            Base::Unknown(value)
        } else if ir.arg_attr(owner, index, "llvm.noalias").is_some() {
            Base::Exclusive(value)
        } else {
            Base::Argument(value)
        }
    }

    /// Whether the two, which belong to one function, may share memory.
    pub fn may_alias(self, other: Base) -> bool {
        use Base::{Argument, Global, Unknown};
        match (self, other) {
            (Unknown(_), _) | (_, Unknown(_)) => true,
            (Argument(_), Argument(_) | Global(_)) | (Global(_), Argument(_)) => true,
            _ => self == other,
        }
    }
}

/// Something that an op does which ties it to its place among other ops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SideEffect {
    /// It reads this buffer.
    Read(Value),
    /// It writes or frees this buffer.
    Write(Value),
    /// It may be undefined, or take long, so it must not overtake an op that may end the program.
    Trap,
    /// It may use any memory, print, abort or never end.
    Anything,
}

impl SideEffect {
    /// What an op itself does. The ops in it count as well if [`SideEffect::runs_contents`].
    pub fn all_of(ir: &Ir, op: Op) -> SmallVec<[SideEffect; 2]> {
        let regions = ir.regions(op);
        let is_plain = !ir.has_trait(op, Trait::MayDiverge)
            && !ir.has_trait(op, Trait::Isolated)
            && regions.iter().all(|&region| ir.blocks(region).nth(1).is_none());
        let (true, Some(effects)) = (is_plain, ir.own_effects(op)) else {
            return smallvec![SideEffect::Anything];
        };
        let touches = effects.iter().filter_map(|effect| match (effect.kind, effect.on) {
            (EffectKind::Allocate, _) => None,
            (EffectKind::Read, Some(buffer)) => Some(SideEffect::Read(buffer)),
            (EffectKind::Write | EffectKind::Free, Some(buffer)) => Some(SideEffect::Write(buffer)),
            _ => Some(SideEffect::Anything),
        });
        let mut touches: SmallVec<[SideEffect; 2]> = touches.collect();
        if touches.is_empty() && (!regions.is_empty() || !ir.is_speculatable(op)) {
            touches.push(SideEffect::Trap);
        }
        touches
    }

    /// Whether what the ops in `op` do is not covered by [`SideEffect::all_of`] it.
    pub fn runs_contents(ir: &Ir, op: Op) -> bool {
        ir.has_trait(op, Trait::RecursiveEffects) && !ir.has_trait(op, Trait::Isolated)
    }
}

/// What an op does with all that it runs, buffer by buffer.
#[derive(Clone, Debug, Default)]
pub struct MemoryUse {
    reads: Vec<Base>,
    writes: Vec<Base>,
    may_trap: bool,
    is_opaque: bool,
}

impl MemoryUse {
    /// Walks `op`.
    pub fn of(ir: &Ir, op: impl Into<Op>) -> MemoryUse {
        let mut all = MemoryUse::default();
        let mut seen = FxHashSet::default();
        let mut walk = ir.walk(op);
        while let Some(op) = walk.next() {
            for touch in SideEffect::all_of(ir, op) {
                all.may_trap = true;
                all.is_opaque |= touch == SideEffect::Anything;
                if let SideEffect::Read(buffer) | SideEffect::Write(buffer) = touch {
                    let base = Base::of(ir, buffer);
                    let is_read = touch == SideEffect::Read(buffer);
                    if seen.insert((base, is_read)) {
                        if is_read { all.reads.push(base) } else { all.writes.push(base) }
                    }
                }
            }
            if !SideEffect::runs_contents(ir, op) {
                walk.skip_contents();
            }
        }
        all
    }

    /// The memory that it is known to read.
    pub fn reads(&self) -> &[Base] {
        &self.reads
    }

    /// The memory that it is known to write or free.
    pub fn writes(&self) -> &[Base] {
        &self.writes
    }

    /// Whether it may do [anything](SideEffect::Anything).
    pub fn is_opaque(&self) -> bool {
        self.is_opaque
    }

    /// Whether it may read some of `base`.
    pub fn may_read(&self, base: Base) -> bool {
        self.is_opaque || self.reads.iter().any(|it| it.may_alias(base))
    }

    /// Whether it may write or free some of `base`.
    pub fn may_write(&self, base: Base) -> bool {
        self.is_opaque || self.writes.iter().any(|it| it.may_alias(base))
    }

    /// Whether the two may run in either order, if neither uses a result of the other.
    pub fn commutes_with(&self, other: &MemoryUse) -> bool {
        let disturbs = |a: &MemoryUse, b: &MemoryUse| {
            a.is_opaque && b.may_trap
                || a.writes.iter().any(|&it| b.may_read(it) || b.may_write(it))
        };
        !disturbs(self, other) && !disturbs(other, self)
    }
}
