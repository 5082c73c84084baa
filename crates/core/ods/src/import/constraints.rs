//! The constraints on the types of operands and results.

use xopt_ir::define::{
    Constraint, KindDef, ParamDirective, Presence, PropField, PropertyDef, keep,
};
use xopt_ir::properties::AnyAttr;
use xopt_ir::{Attr, Diagnostic, Kind, Parser, Type};
use xopt_tablegen::Record;

use super::{Importer, Subject, kept};
use crate::classes::{KindClass, Meaning};
use crate::cpp::{Expr, Value};

impl<'r> Importer<'r> {
    /// That of one value. `field` is the op's field that lists it.
    pub(super) fn constraint(
        &mut self,
        record: Record<'r>,
        field: &str,
        subject: &mut Subject<'r>,
    ) -> Constraint {
        let key = (record.id(), subject.namespace);
        if !self.constraints.contains_key(&key) {
            self.constraints.insert(key, self.compile_constraint(record, subject.namespace));
        }
        let (constraint, predicate) = self.constraints[&key];
        subject.lacks_parts_of(field, predicate);
        constraint
    }

    fn compile_constraint(
        &self,
        record: Record<'r>,
        namespace: &str,
    ) -> (Constraint, &'static Expr) {
        let predicate = keep(self.scope(namespace).predicate(record));
        let summary = if record.string("summary").is_empty() {
            record.name()
        } else {
            record.string("summary")
        };
        let mut constraint = Constraint::new(kept(summary), |ty| predicate.allows(Value::Type(ty)));
        if let Some(only) = self.built_type(record, namespace) {
            constraint.only = Some(keep(move || only));
        }
        if let Some(Meaning::Kind(class)) = self.classes.find(record.string("cppType"), namespace) {
            let kind = self.classes.kind(class).unwrap_or_else(|| unreadable(class));
            constraint.stripped = Some(keep(move || kind));
        }
        (constraint, predicate)
    }

    /// The type that a constraint's `builderCall` makes.
    pub(crate) fn built_type(&self, record: Record<'_>, namespace: &str) -> Option<Type> {
        self.scope(namespace)
            .parse(record.value("builderCall").as_str()?)
            .evaluate(Value::Null)?
            .ty()
    }
}

/// Says that what is kept as text cannot be read without its name.
pub(super) fn needs_name(p: &Parser<'_>, spelling: &str) -> Diagnostic {
    p.error(format_args!("needs '{spelling}' written in full, since its parser is C++"))
}

/// Stands for a type that is kept as text, to tell why its short form is refused.
fn unreadable(class: KindClass<'_>) -> Kind {
    let spelling = class.spelling();
    let parse = keep(move |p: &mut Parser<'_>, _: &mut [Attr]| Err(needs_name(p, &spelling)));
    let mut def = KindDef::new(class.name, module_path!());
    def.params = keep([PropField::new("text", Presence::Required, PropertyDef::of::<AnyAttr>())]);
    def.format = "`<` custom<Text>($text)";
    def.directives = keep([ParamDirective { parse, print: &|_, _| {} }]);
    keep(def).kind()
}
