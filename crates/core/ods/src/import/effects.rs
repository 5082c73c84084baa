//! What an op does to memory. One that does not say, or that says it in C++, may do anything.

use xopt_format::FieldRef;
use xopt_ir::define::{Hook, OpDef, View, keep};
use xopt_ir::{Effect, EffectKind, Effects, Ir, MemoryEffects, Op, Trait};
use xopt_tablegen::Record;

use super::Subject;
use crate::classes::short_path;
use crate::gap::Missing;
use crate::hooks::EffectsOf;

/// What an op's records say.
#[derive(Default)]
pub(crate) struct Declared {
    /// Whether they list effects, even if the list is empty.
    is_listed: bool,
    /// Whether C++ gives the list, or a part of it.
    pub(crate) is_in_cpp: bool,
    pub(crate) anywhere: Vec<EffectKind>,
    pub(crate) on_fields: Vec<(EffectKind, FieldRef)>,
}

/// Whether a `SideEffect` or a list of them is about memory, and not some other interface's.
pub(super) fn is_on_memory(record: Record<'_>) -> bool {
    short_path(record.string("baseEffectName")) == "MemoryEffects::Effect"
}

impl Declared {
    /// Adds a `MemoryEffects<[...]>`.
    pub(super) fn add_list(&mut self, list: Record<'_>) {
        self.is_listed = true;
        for effect in list.records_in("effects") {
            self.add(effect, None);
        }
    }

    pub(super) fn add(&mut self, effect: Record<'_>, field: Option<FieldRef>) {
        self.is_listed = true;
        let kind = match short_path(effect.string("effect")) {
            "MemoryEffects::Read" => EffectKind::Read,
            "MemoryEffects::Write" => EffectKind::Write,
            "MemoryEffects::Allocate" => EffectKind::Allocate,
            "MemoryEffects::Free" => EffectKind::Free,
            _ => {
                self.is_in_cpp = true;
                return;
            }
        };
        match field {
            Some(field @ (FieldRef::Operand(_) | FieldRef::Result(_))) => {
                self.on_fields.push((kind, field))
            }
            _ => self.anywhere.push(kind),
        }
    }

    /// Puts them into a definition, unless a crate has `supplied` others.
    pub(super) fn apply(
        &self,
        supplied: Option<EffectsOf>,
        def: &mut OpDef,
        subject: &mut Subject<'_>,
    ) -> Option<Hook> {
        let is_recursive = def.traits & Trait::RecursiveEffects as u32 != 0;
        let is_speculatable =
            def.traits & (Trait::Speculatable as u32 | Trait::RecursivelySpeculatable as u32) != 0;
        // Only C++ knows whether it runs its regions as a loop, and whether that ends.
        if is_recursive && !is_speculatable {
            def.traits |= Trait::MayDiverge as u32;
        }
        if let Some(effects) = supplied {
            return Some(interface(effects));
        }
        if self.is_in_cpp {
            def.traits &= !(Trait::RecursiveEffects as u32);
            subject.lacks(Missing::Effects, "getEffects", subject.record.place());
            return None;
        }
        def.effects = self.on_fields.clone().leak();
        if self.anywhere.is_empty() {
            if self.is_listed && self.on_fields.is_empty() && !is_recursive {
                def.traits |= Trait::NoMemoryEffect as u32;
            }
            return None;
        }
        let effects = Effects::from_iter(self.anywhere.iter().map(|&kind| Effect::anywhere(kind)));
        Some(interface(keep(move |_: Op, _: &Ir| effects.clone())))
    }
}

struct Listed(Op, EffectsOf);

impl MemoryEffects for Listed {
    fn effects(&self, ir: &Ir) -> Effects {
        self.1(self.0, ir)
    }
}

fn interface(effects: EffectsOf) -> Hook {
    let view = keep(move |op| Box::new(Listed(op, effects)) as Box<dyn MemoryEffects>);
    Hook::Interface("MemoryEffects", keep(View::<dyn MemoryEffects>(view)))
}
