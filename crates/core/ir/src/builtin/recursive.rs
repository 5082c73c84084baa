//! Named types that hold themselves, kept as finite trees (μ-types with the name as the binder).
//!
//! Inside `!t.struct<"list", (i32, !t.ptr<!t.struct<"list">>)>`, the inner struct has only its name, and
//! stands for the outer one. Making a type folds what it holds of itself into such references, and reading a
//! parameter unfolds them again. No type is ever changed, so two files may each have their own `list`.
//!
//! Invariant: no named type holds another of its kind and name, other than as a reference.

use super::parts::{Part, Replacer};
use crate::define::Params;
use crate::{Attr, Kind, Type, TypeKind};

/// The name of a type with these parameters, if it can hold itself.
pub(super) fn name_of(kind: Kind, params: &[Attr]) -> Option<Attr> {
    if kind.def().recursive { params.first()?.present() } else { None }
}

/// The parameters, with `new` for the types of this kind and name that `is_chosen` picks.
fn substitute(kind: Kind, params: &[Attr], is_chosen: impl Fn(Type) -> bool, new: Type) -> Params {
    let name = name_of(kind, params);
    let replacement = |part| {
        let Part::Type(ty) = part else { return None };
        let TypeKind::Dialect { kind: inner, params } = *ty.kind() else { return None };
        let is_namesake = inner == kind && name_of(inner, params) == name;
        is_namesake.then(|| Part::Type(if is_chosen(ty) { new } else { ty }))
    };
    Replacer::new(|extent| extent.has_named, replacement).attrs(params).into()
}

/// The type that has only the name, if anything in the parameters could be one.
fn reference(kind: Kind, params: &[Attr]) -> Option<Type> {
    let name = name_of(kind, params)?;
    if !params.iter().any(|param| param.extent().has_named) {
        return None;
    }
    let mut params = kind.def().blank_params();
    params[0] = name;
    Some(Type::new(TypeKind::Dialect { kind, params: &params }))
}

/// The parameters that a type is stored with, if they may differ from those that it is made with.
pub(super) fn fold(kind: Kind, params: &[Attr]) -> Option<Params> {
    Some(substitute(kind, params, |_| true, reference(kind, params)?))
}

/// The parameters, with `whole` for each reference.
pub(crate) fn unfold(kind: Kind, params: &[Attr], whole: Type) -> Params {
    match reference(kind, params) {
        Some(reference) => substitute(kind, params, |it| it == reference, whole),
        None => params.into(),
    }
}

impl Type {
    /// A parameter of a dialect's type. Where a named type refers to itself, this has the type in full.
    #[inline]
    #[track_caller]
    pub fn param(self, index: usize) -> Attr {
        let TypeKind::Dialect { kind, params } = *self.kind() else {
            panic!("{self} is no dialect's type")
        };
        if kind.def().recursive { unfold(kind, params, self)[index] } else { params[index] }
    }
}
