//! Works out the types that a format does not write from those that it does.

use crate::{Arity, Error, FieldRef, Fields, Format, Slot};

/// What an op's definition says about the types of its fields.
#[derive(Clone, Debug, Default)]
pub struct TypeRules {
    /// The fields that can have only one type.
    pub fixed: Vec<FieldRef>,
    /// Sets of fields that have one type.
    pub same: Vec<Vec<FieldRef>>,
    /// Pairs of fields, where the type of the first follows from that of the second.
    pub derived: Vec<(FieldRef, FieldRef)>,
    /// More such pairs, which also say how many types the first has.
    pub formulas: Vec<(FieldRef, FieldRef)>,
    /// Whether a hook gives the results' types.
    pub infers_results: bool,
}

/// How a type is found.
#[derive(Clone, Copy, Debug)]
pub enum Inference {
    /// It is the only one that its field can have.
    Fixed,
    /// It is that of another field.
    Same(FieldRef),
    /// By this one of the `derived` rules.
    Derived(usize),
    /// By this one of the `formulas`.
    Formula(usize),
}

impl Format<'_> {
    /// The types that can be worked out, in an order that works, and those that cannot.
    pub fn infer(
        &self,
        fields: &Fields<'_>,
        rules: &TypeRules,
    ) -> (Vec<(FieldRef, Inference)>, Vec<FieldRef>) {
        let is_written = |field: &FieldRef| self.bound.contains(&Slot::Types(*field));
        let is_result = |field: &FieldRef| matches!(field, FieldRef::Result(_));
        let is_single = |field: FieldRef| fields.field(Slot::Types(field)).1 == Arity::One;
        let (mut known, mut unknown): (Vec<_>, Vec<_>) = fields.values().partition(is_written);
        if rules.infers_results && !known.iter().any(is_result) {
            unknown.retain(|field| !is_result(field));
        }
        known.extend((0..fields.props.len()).map(FieldRef::Prop));
        let infer = |field: FieldRef, known: &[FieldRef]| {
            let applies = |&(target, source): &_| target == field && known.contains(&source);
            let formula = rules.formulas.iter().position(applies).map(Inference::Formula);
            // Nothing else says how many results there are.
            if is_result(&field) && !is_single(field) {
                return formula;
            }
            if rules.fixed.contains(&field) {
                return Some(Inference::Fixed);
            }
            let mut peers = rules.same.iter().filter(|set| set.contains(&field)).flatten();
            let is_source = |peer: &&FieldRef| {
                known.contains(peer) && (is_single(**peer) || matches!(peer, FieldRef::Prop(_)))
            };
            if let Some(&peer) = peers.find(is_source) {
                return Some(Inference::Same(peer));
            }
            rules.derived.iter().position(applies).map(Inference::Derived).or(formula)
        };
        let mut inferred = Vec::new();
        while let Some((field, how)) = unknown.iter().find_map(|&it| Some((it, infer(it, &known)?)))
        {
            unknown.retain(|&it| it != field);
            known.push(field);
            inferred.push((field, how));
        }
        (inferred, unknown)
    }
}

impl Error {
    /// Says that the format `text` does not give the type of a field.
    pub fn unknown_type(text: &str, fields: &Fields<'_>, field: FieldRef) -> Error {
        let (name, _) = fields.field(Slot::Types(field));
        let end = text.trim_end().len();
        Error {
            span: end..end,
            text: format!("the type of `{name}` is unknown; add `type(${name})`"),
        }
    }
}
