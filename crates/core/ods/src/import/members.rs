//! The fields of an op, as its record lists them.

use std::mem::discriminant;

use xopt_format::{Arity, FieldRef, Slot};
use xopt_ir::define::Field;
use xopt_tablegen::Record;

use super::kept;

/// An operand, attribute, result, region or successor, as its record has it.
#[derive(Clone, Copy)]
pub(crate) struct Member<'r> {
    pub(crate) name: &'r str,
    pub(crate) slot: Slot,
    pub(crate) arity: Arity,
    /// That of one item.
    pub(crate) constraint: Record<'r>,
    /// What was written, with any `Arg<...>` or `Variadic<...>`.
    pub(crate) written: Record<'r>,
}

pub(super) fn members(op: Record<'_>) -> Vec<Member<'_>> {
    let mut members: Vec<Member<'_>> = Vec::new();
    for list in ["arguments", "results", "regions", "successors"] {
        for (item, name) in op.arguments(list) {
            let Some(written) = op.records().record(item) else { continue };
            let whole = written.record("constraint").unwrap_or(written);
            let role: fn(usize) -> Slot = match list {
                "arguments" if whole.is_a("TypeConstraint") => Slot::Operands,
                "arguments" => Slot::Prop,
                "results" => |group| Slot::Types(FieldRef::Result(group)),
                "regions" => Slot::Regions,
                _ => Slot::Successors,
            };
            let peers =
                members.iter().filter(|it| discriminant(&it.slot) == discriminant(&role(0)));
            let arity = if ["Variadic", "VariadicRegion", "VariadicSuccessor"]
                .iter()
                .any(|it| whole.is_a(it))
            {
                Arity::Many
            } else if whole.is_a("Optional") {
                Arity::Optional
            } else {
                Arity::One
            };
            let constraint =
                if arity == Arity::One { whole } else { whole.record("baseType").unwrap_or(whole) };
            members.push(Member { name, slot: role(peers.count()), arity, constraint, written });
        }
    }
    members
}

impl Member<'_> {
    pub(super) fn field<T>(&self, constraint: T) -> Field<T> {
        Field { name: kept(self.name), arity: self.arity, constraint }
    }

    /// Its field, if that has a type.
    pub(crate) fn typed(&self) -> Option<FieldRef> {
        match self.slot {
            Slot::Operands(group) => Some(FieldRef::Operand(group)),
            Slot::Types(field) => Some(field),
            Slot::Prop(slot) => Some(FieldRef::Prop(slot)),
            _ => None,
        }
    }
}

/// The field that has a name, if it has a type.
pub(crate) fn typed_field(members: &[Member<'_>], name: &str) -> Option<FieldRef> {
    members.iter().find(|it| it.name == name && !name.is_empty())?.typed()
}
