//! The order and the form in which MLIR stores an op's inherent attributes, which follow from its definition.
//!
//! The attributes come first, sorted by name. Then come the [native](NativeProperty) properties, and last the
//! sizes of its segments, which version 5 had among the attributes.

use xopt_ir::define::{NativeProperty, Presence};
use xopt_ir::{OpName, define::NativeForm};

use crate::format::since;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Required,
    Optional,
    Native(NativeForm),
    /// The sizes of this many groups.
    Segments(usize),
}

/// Each slot of the op's attributes, in the order that they are stored.
pub(crate) fn layout(name: OpName, version: u64) -> Vec<(usize, Form)> {
    let def = name.def();
    let form = |slot: usize| {
        let prop = &def.props[slot];
        let groups = match prop.name {
            "operandSegmentSizes" if def.segmented => Some(def.operands.len()),
            "resultSegmentSizes" if def.result_segmented => Some(def.results.len()),
            _ => None,
        };
        match (groups, NativeProperty::find(name, prop.name)) {
            (Some(groups), _) if version >= since::SPARSE_SEGMENTS => Form::Segments(groups),
            (Some(_), _) => Form::Required,
            (_, Some(form)) => Form::Native(form),
            _ if prop.presence == Presence::Required && prop.default.is_none() => Form::Required,
            _ => Form::Optional,
        }
    };
    let mut slots = Vec::from_iter((0..def.props.len()).map(|slot| (slot, form(slot))));
    slots.sort_by_key(|&(slot, form)| match form {
        Form::Required | Form::Optional => (0, def.props[slot].name),
        Form::Native(_) => (1, ""),
        Form::Segments(_) => (2, def.props[slot].name),
    });
    slots
}
