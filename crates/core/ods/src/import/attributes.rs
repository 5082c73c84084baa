//! The attributes of ops.

use xopt_ir::define::{Presence, PropField, PropertyDef, keep};
use xopt_ir::properties::{AnyAttr, Flag, SymbolName};
use xopt_ir::{Attr, Parser, Printer, Type};
use xopt_tablegen::Record;

use super::constraints::needs_name;
use super::parameters::{of_attr_class, of_enum, of_kind};
use super::{Importer, Subject, kept};
use crate::classes::Meaning;
use crate::cpp::Value;
use crate::enums::{Enum, Setting};
use crate::gap::Missing;

/// An `Attr`, less `OptionalAttr` and its like.
pub(crate) fn base_attr(record: Record<'_>) -> Record<'_> {
    // A record can name itself.
    std::iter::successors(Some(record), |it| it.record("baseAttr"))
        .take(32)
        .last()
        .unwrap_or(record)
}

impl<'r> Importer<'r> {
    pub(super) fn attribute(
        &self,
        record: Record<'r>,
        name: &str,
        subject: &mut Subject<'r>,
    ) -> PropField {
        if record.is_a("Property") {
            let cpp = format!("{}:${name}", record.string("storageType"));
            subject.lacks_in("arguments", Missing::Predicate, &cpp);
            return PropField::new(kept(name), Presence::Optional, PropertyDef::of::<AnyAttr>());
        }
        let scope = self.scope(subject.namespace);
        let predicate = scope.predicate(record);
        subject.lacks_parts_of("arguments", &predicate);
        let mut property = self.attribute_syntax(record, subject.namespace);
        // The summary of a flag is how a format knows it.
        if base_attr(record).name() != "UnitAttr" {
            property.summary = kept(record.string("summary"));
        }
        property.admits = keep(move |attr| predicate.allows(Value::Attr(attr)));

        let is_optional = record.flag("isOptional");
        let presence = if is_optional { Presence::Optional } else { Presence::Required };
        let mut field = PropField::new(kept(name), presence, property);
        let default = record.string("defaultValue");
        if default.is_empty() {
            return field;
        }
        field.presence = Presence::Optional;
        match scope
            .parse(&record.string("constBuilderCall").replace("$0", default))
            .evaluate(Value::Null)
        {
            Some(Value::Null) => {}
            Some(Value::Attr(value)) if (property.admits)(value) => {
                field.default = Some(keep(move || value));
                field.presence = if is_optional { Presence::Optional } else { Presence::Implied };
            }
            _ => subject.lacks_in("arguments", Missing::Default, &format!("{name} = {default}")),
        }
        field
    }

    /// Whether a format writes an attribute in a short form that only C++ knows.
    pub(super) fn is_text(&self, record: Record<'r>, namespace: &str) -> bool {
        match self.classes.find(record.string("storageType"), namespace) {
            Some(Meaning::Kind(class)) => self.classes.kind(class).is_none(),
            None => base_attr(record).is_a("DialectAttr"),
            _ => false,
        }
    }

    /// The type that a format leaves out after an attribute.
    pub(crate) fn implied_type(&self, record: Record<'r>, namespace: &str) -> Option<Type> {
        self.built_type(record.record("valueType")?, namespace)
    }

    /// How a format reads and writes an attribute.
    fn attribute_syntax(&self, record: Record<'r>, namespace: &str) -> PropertyDef {
        let base = base_attr(record);
        if base.is_a("EnumAttrInfo") {
            let cases = keep(Enum::new(base));
            return of_enum(cases, Type::int(cases.width), Setting::Op);
        }
        match base.name() {
            "SymbolNameAttr" => return PropertyDef::of::<SymbolName>(),
            "UnitAttr" => return PropertyDef::of::<Flag>(),
            _ => {}
        }
        let storage = record.string("storageType");
        let mut property = of_attr_class(storage);
        if let Some(ty) = self.implied_type(record, namespace) {
            property.parse = keep(move |p: &mut Parser<'_>| p.attr_of(ty));
            property.print =
                keep(move |attr: Attr, p: &mut Printer<'_>| _ = p.attr_without_type(attr));
        } else if let Some(Meaning::Kind(class)) = self.classes.find(storage, namespace) {
            if let Some(kind) = self.classes.kind(class) {
                return of_kind(kind, false);
            }
            let spelling = class.spelling();
            property.starts = &|p| p.at_dialect_attr() || p.at("<");
            property.parse =
                keep(
                    move |p: &mut Parser<'_>| {
                        if p.at_dialect_attr() { p.attr() } else { Err(needs_name(p, &spelling)) }
                    },
                );
        }
        property
    }
}
