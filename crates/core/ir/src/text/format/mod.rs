//! Interprets MLIR's declarative assembly formats, which are compiled at first use.

mod params;
mod parse;
mod print;

pub(crate) use params::ParamFormat;
pub use parse::OpReader;
use xopt_format::{Argument, Error, Fields, Inference, Prop, Slot, TypeRules};

use crate::define::{Field, FieldRef, OpDef, PropField, Property, PropertyDef};
use crate::properties::Flag;
use crate::{Attr, AttrKind, Printer, Trait};

type Format = xopt_format::Format<'static>;
type Step = xopt_format::Step<'static>;
type Element = xopt_format::Element<'static>;

/// The compiled format of an op.
pub(crate) struct OpFormat {
    format: Format,
    /// The types that the text does not give, in an order in which they can be worked out.
    inferred: Vec<(FieldRef, Inference)>,
    /// The attributes that the steps hold or imply.
    shown: Vec<&'static str>,
}

fn props_of(props: &[PropField]) -> Vec<Prop<'static>> {
    let prop = |it: &PropField| Prop {
        name: it.name,
        presence: it.presence,
        is_flag: it.property.summary == Flag::SUMMARY,
    };
    props.iter().map(prop).collect()
}

/// Compiles a format whose definition has code for this many `custom` directives.
fn compile(text: &'static str, fields: &Fields<'_>, directives: usize) -> Result<Format, String> {
    let format = Format::compile(text, fields).map_err(|error| error.show(text))?;
    match format.customs.get(directives) {
        Some(custom) => {
            let why = "the definition has no code for this directive".into();
            Err(Error { span: custom.span.clone(), text: why }.show(text))
        }
        None => Ok(format),
    }
}

fn type_rules(def: &'static OpDef, fields: &Fields<'_>) -> TypeRules {
    let mut same = Vec::from_iter(def.same_types.iter().map(|set| set.to_vec()));
    if def.op_name().has_trait(Trait::SameOperandsAndResultType) {
        same.push(fields.values().collect());
    }
    if def.op_name().has_trait(Trait::SameTypeOperands) {
        same.push((0..def.operands.len()).map(FieldRef::Operand).collect());
    }
    TypeRules {
        fixed: fields.values().filter(|&field| def.constraint(field).only.is_some()).collect(),
        same,
        derived: def.derived.iter().map(|rule| (rule.target, rule.source)).collect(),
        formulas: def.formulas.iter().map(|rule| (rule.target, rule.source)).collect(),
        infers_results: def.infer.is_some(),
    }
}

impl OpFormat {
    pub(crate) fn compile(def: &'static OpDef, text: &'static str) -> Result<OpFormat, String> {
        fn listed<T>(fields: &[Field<T>]) -> Vec<(&'static str, xopt_format::Arity)> {
            fields.iter().map(|field| (field.name, field.arity)).collect()
        }
        let fields = Fields {
            is_op: true,
            operands: listed(def.operands),
            results: listed(def.results),
            regions: listed(def.regions),
            successors: listed(def.successors),
            props: props_of(def.props),
        };
        let format = compile(text, &fields, def.directives.len())?;
        let (inferred, unknown) = format.infer(&fields, &type_rules(def, &fields));
        if let Some(&field) = unknown.first() {
            return Err(Error::unknown_type(text, &fields, field).show(text));
        }
        let is_shown = |&slot: &usize| {
            format.bound.contains(&Slot::Prop(slot))
                || Some(slot) == def.segments_slot() && !format.lists_operands
                || Some(slot) == def.result_segments_slot() && !format.lists_results
        };
        let shown =
            (0..def.props.len()).filter(is_shown).map(|slot| def.props[slot].name).collect();
        Ok(OpFormat { format, inferred, shown })
    }

    /// Whether a directive looks into a region that has been read.
    pub(crate) fn refers_to_regions(&self) -> bool {
        let mut arguments = self.format.customs.iter().flat_map(|custom| &custom.arguments);
        arguments.any(|it| matches!(it, Argument::Refers(Slot::Regions(_))))
    }
}

/// Writes an attribute as its property does or, if it is qualified, with its dialect's name.
fn print_prop(property: &PropertyDef, attr: Attr, is_qualified: bool, p: &mut Printer<'_>) {
    use AttrKind::{DenseArray, Dialect, Type};
    if is_qualified && matches!(attr.kind(), Dialect { .. } | Type(_) | DenseArray { .. }) {
        p.attr(attr);
    } else {
        (property.print)(attr, p);
    }
}
