//! The Rust types of an op's operands, results and attributes.

use xopt_format::Arity;
use xopt_tablegen::Record;

use super::predicates::{Term, Writer, type_text};
use super::{Form, Translator};
use crate::classes::{Meaning, op_class, short_path};
use crate::cpp::{Class, Expr};
use crate::gap::{Missing, one_line};
use crate::import::{ImportedOp, Member, base_attr};

/// MLIR's attributes that xopt has a `Property` for.
const PROPERTIES: [(&str, &str); 14] = [
    ("AffineMapAttr", "AffineMap"),
    ("AnyAttr", "AnyAttr"),
    ("BoolAttr", "bool"),
    ("DenseI32ArrayAttr", "I32Array"),
    ("DenseI64ArrayAttr", "I64Array"),
    ("F64Attr", "f64"),
    ("FlatSymbolRefAttr", "SymbolRef"),
    ("I32Attr", "i32"),
    ("I64Attr", "i64"),
    ("IndexAttr", "IndexAttr"),
    ("StrAttr", "Ident"),
    ("SymbolNameAttr", "SymbolName"),
    ("TypeAttr", "Type"),
    ("UnitAttr", "Flag"),
];

/// A Rust type, and whether a format writes it as MLIR does.
pub(super) struct Translated<T>(pub(super) T, pub(super) bool);

/// A closure's parameter, or `_` if its body does not use it.
pub(super) fn parameter<'a>(name: &'a str, body: &str) -> &'a str {
    let code = body.split('"').step_by(2);
    let mut words = code.flat_map(|it| it.split(|letter: char| !letter.is_ascii_alphanumeric()));
    if words.any(|word| word == name) { name } else { "_" }
}

impl<'r> Translator<'_, 'r> {
    /// The name for a definition. It is new unless the same one has been written.
    fn constraint_name(
        &mut self,
        definition: String,
        op: &ImportedOp<'r>,
        member: &Member<'r>,
    ) -> (String, bool) {
        if let Some(name) = self.constraints.get(&definition) {
            return (name.clone(), false);
        }
        let mut named =
            std::iter::successors(Some(member.constraint), |it| it.record("baseAttr")).take(2);
        let name = match named.find(|it| !it.is_anonymous()) {
            Some(record) if is_alike(record, member.constraint) => op_class(record).into(),
            _ => format!("{}_{}", op_class(op.record).trim_end_matches("Op"), member.name),
        };
        let name = self.items.item(&name);
        self.constraints.insert(definition, name.clone());
        (name, true)
    }

    /// The predicate of a member, in Rust.
    fn test(
        &mut self,
        predicate: &Expr,
        this: Term,
        op: &ImportedOp<'r>,
        member: &Member<'r>,
    ) -> String {
        let mut writer = Writer::about(this);
        writer.helpers = std::mem::take(&mut self.text.helpers);
        let test = writer.predicate(predicate, 12);
        self.text.helpers = writer.helpers;
        if writer.is_weaker {
            self.leaves_out(
                op.def.name,
                op.record,
                Missing::Predicate,
                member.constraint.string("summary"),
            );
        }
        test
    }

    pub(super) fn type_constraint(
        &mut self,
        op: &ImportedOp<'r>,
        member: &Member<'r>,
    ) -> Translated<String> {
        let record = member.constraint;
        if let name @ ("AnyType" | "I1" | "I32" | "I64" | "Index") = record.name() {
            return Translated(name.into(), true);
        }
        let namespace = op.record.string("cppNamespace");
        let predicate = self.importer.scope(namespace).predicate(record);
        let only = self.importer.built_type(record, namespace);
        let mut is_exact = true;
        if let Some(Meaning::Kind(class)) =
            self.importer.classes.find(record.string("cppType"), namespace)
            && let Some(kind) = self.importer.classes.kind(class)
        {
            let is_plain = kind.def().params.is_empty();
            let is_whole = matches!(predicate, Expr::Isa(Class::Dialect { .. }, _))
                && (is_plain || only.is_none());
            if let Some(form) = self.kinds.get(&kind)
                && is_whole
                && (is_plain || member.arity == Arity::One)
            {
                return Translated(form.ty.clone(), true);
            }
            is_exact = is_plain || member.arity != Arity::One;
        }
        let summary = one_line(record.string("summary"));
        let test = self.test(&predicate, Term::Type("ty".into()), op, member);
        let ty = parameter("ty", &test);
        let (name, is_new) = self.constraint_name(format!("{summary} {only:?} {test}"), op, member);
        match only.map(type_text) {
            _ if !is_new => {}
            None => {
                self.text.constraints +=
                    &format!("    pub {name} = {summary:?},\n        |{ty}| {test};\n\n")
            }
            Some(only) => {
                self.text.buildable += &format!(
                    "/// Admits: {summary}.\npub enum {name} {{}}\n\nimpl TypeConstraint for {name} {{\n    \
                     const SUMMARY: &'static str = {summary:?};\n    \
                     const ONLY: Option<&'static (dyn Fn() -> Type + Sync)> = Some(&|| {only});\n\n    \
                     fn admits({ty}: Type) -> bool {{\n        {test}\n    }}\n}}\n\n"
                );
            }
        }
        Translated(name, is_exact)
    }

    pub(super) fn attribute_form(
        &mut self,
        op: &ImportedOp<'r>,
        member: &Member<'r>,
    ) -> Translated<Form> {
        let record = member.constraint;
        if record.is_a("Property") {
            return Translated(Form::plain("AnyAttr"), false);
        }
        let namespace = op.record.string("cppNamespace");
        let base = base_attr(record);
        let storage = short_path(record.string("storageType"));
        let classes = &self.importer.classes;
        let mut is_exact = !(storage.starts_with("Dense") && storage.ends_with("ArrayAttr"));
        let own = match classes.find(storage, namespace) {
            _ if let Some(&(_, ty)) = PROPERTIES.iter().find(|it| it.0 == base.name()) => {
                Some(Form::plain(ty))
            }
            _ if base.is_a("EnumAttrInfo")
                && let Some(Meaning::Enum(cases, _)) = classes.find(base.string("cppType"), "") =>
            {
                Some(self.plain_enum(cases, base))
            }
            Some(Meaning::Kind(class)) => {
                is_exact = false;
                classes.kind(class).and_then(|kind| self.kinds.get(&kind)).cloned()
            }
            _ => None,
        };
        is_exact |= own.is_some();
        if let Some(form) = &own
            && (is_alike(record, base) || form.ty == "Flag")
        {
            return Translated(form.clone(), true);
        }
        let implied = if own.is_none() && storage != "TypeAttr" {
            self.importer.implied_type(record, namespace)
        } else {
            None
        };
        let implied = implied.map_or(String::new(), |ty| format!(", of {}", type_text(ty)));
        let mut form = own.unwrap_or_else(|| Form::plain("AnyAttr"));
        let predicate = self.importer.scope(namespace).predicate(record);
        let test = self.test(&predicate, Term::Attr("attr".into()), op, member);
        let summary = one_line(record.string("summary"));
        let attr = parameter("attr", &test);
        let definition =
            format!("{}{implied} => {summary:?},\n        |{attr}| {test};\n\n", form.ty);
        let (name, is_new) = self.constraint_name(definition.clone(), op, member);
        if is_new {
            self.text.properties += &format!("    pub {name}: {definition}");
        }
        form.ty = name;
        Translated(form, is_exact)
    }
}

/// Whether two constraints have one predicate.
fn is_alike(a: Record<'_>, b: Record<'_>) -> bool {
    a.value("predicate") == b.value("predicate")
}
