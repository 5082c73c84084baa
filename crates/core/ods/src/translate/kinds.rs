//! Types, attributes and enums.

use xopt_ir::define::{Presence, PropField};
use xopt_ir::{Attr, AttrKind, Kind, Sign};
use xopt_tablegen::Record;

use super::names::Names;
use super::{Form, Translator, doc_comment, field_text, macro_call, struct_text};
use crate::classes::{KindClass, Meaning, short_path};
use crate::cpp::builtin_class;
use crate::enums::Enum;
use crate::gap::{Missing, one_line};
use crate::import::{cpp_type, integer_type, template_argument};

impl Form {
    /// The Rust for the value of an attribute.
    fn value(&self, attr: Attr) -> String {
        let number =
            if let AttrKind::Dialect { params: [only], .. } = attr.kind() { *only } else { attr };
        match (&self.cases, &*self.base, number.as_i64()) {
            (Some((cases, paths)), _, Some(number)) if cases.separator.is_some() => {
                let set = paths.iter().filter(|it| it.0 != 0 && it.0 & number == it.0);
                set.fold("Flags::default()".into(), |all, (_, path)| format!("{all} | {path}"))
            }
            (Some((_, paths)), _, Some(number))
                if let Some(case) = paths.iter().find(|it| it.0 == number) =>
            {
                case.1.clone()
            }
            (_, "bool", Some(number)) => (number != 0).to_string(),
            (_, "i32" | "u32" | "i64" | "IndexAttr", Some(number)) => number.to_string(),
            _ => format!("parsed::<{}>({:?})", self.base, attr.to_string()),
        }
    }

    /// The markers and the type of a field that has this form.
    pub(super) fn field(&self, prop: &PropField) -> (Vec<String>, String) {
        let default = prop.default.map(|make| format!("#[default({})]", self.value(make())));
        let ty = match prop.presence {
            _ if self.ty == "Flag" => self.ty.clone(),
            Presence::Required => self.ty.clone(),
            Presence::Optional => format!("Option<{}>", self.ty),
            Presence::Implied => format!("Defaulted<{}>", self.ty),
        };
        (default.into_iter().collect(), ty)
    }
}

impl<'r> Translator<'_, 'r> {
    /// Each comes after those in its parameters.
    pub(super) fn write_kinds(&mut self) {
        for &(class, kind) in &self.importer.kinds {
            let Some(record) = class.record else { continue };
            if !self.is_own(class.name) {
                continue;
            }
            match self.write_kind(class, record, kind) {
                Some(form) => _ = self.kinds.insert(kind, form),
                None => self.leaves_out(
                    &class.spelling(),
                    record,
                    Missing::Definition,
                    kind.def().format,
                ),
            }
        }
    }

    fn write_kind(&mut self, class: KindClass<'r>, record: Record<'r>, kind: Kind) -> Option<Form> {
        let def = kind.def();
        let namespace = record.record("dialect")?.string("cppNamespace");
        let mut arguments = vec![format!("name = {:?}", def.name)];
        if !def.format.is_empty() {
            arguments.push(format!("format = {:?}", def.format));
        }
        if let (Some(info), [only]) = (record.record("enum"), def.params)
            && only.name == "value"
            && let Some(Meaning::Enum(cases, _)) =
                self.importer.classes.find(info.string("cppType"), "")
        {
            return Some(self.write_enum(cases, info, arguments));
        }
        let mut names = Names::of_fields();
        let mut fields = String::new();
        for ((item, _), param) in record.arguments("parameters").zip(def.params) {
            let form = self.parameter_form(cpp_type(item, record), namespace)?;
            let is_empty_list = param.default.is_some_and(|make| make() == Attr::array(&[]));
            let (markers, ty) = if is_empty_list && param.property.item.is_some() {
                (Vec::new(), form.ty)
            } else {
                form.field(param)
            };
            fields += &field_text(&names.field(param.name), param.name, markers, &ty);
            if record.records().record(item).is_some_and(|it| it.is_a("Constraint")) {
                self.leaves_out(
                    &class.spelling(),
                    record,
                    Missing::Predicate,
                    param.property.summary,
                );
            }
        }
        if def.alias.is_some() {
            arguments.push(format!("alias = |_| Some({:?})", record.string("mnemonic")));
        }
        if class.is_type && !def.params.is_empty() {
            arguments.push("stripped".into());
        }
        let name = self.items.item(record.string("cppClassName"));
        let (module, call) = if class.is_type {
            (&mut self.text.types, "typedef")
        } else {
            (&mut self.text.attributes, "attribute")
        };
        *module += &(doc_comment(record, "///")
            + &macro_call(call, &arguments)
            + &struct_text(&name, &fields));
        Some(Form::plain(&name))
    }

    fn parameter_form(&mut self, cpp: &str, namespace: &str) -> Option<Form> {
        if let Some(inner) = template_argument(cpp, &["optional"]) {
            return self.parameter_form(inner, namespace);
        }
        if let Some(item) = template_argument(cpp, &["ArrayRef", "SmallVector", "vector"]) {
            return Some(Form::plain(&format!(
                "Vec<{}>",
                self.parameter_form(item, namespace)?.ty
            )));
        }
        let classes = &self.importer.classes;
        Some(Form::plain(
            match (classes.find(cpp, namespace), integer_type(cpp), short_path(cpp)) {
                (Some(Meaning::Enum(cases, info)), ..) => {
                    return Some(self.plain_enum(cases, info));
                }
                (Some(Meaning::Kind(class)), ..) => {
                    return self.kinds.get(&classes.kind(class)?).cloned();
                }
                (Some(Meaning::Interface { is_type: true }), ..) => "Type",
                (_, Some((64, _)), _) => "i64",
                (_, Some((_, Sign::Signed)), _) => "i32",
                (_, Some(_), _) => "u32",
                (.., "bool" | "BoolAttr") => "bool",
                (.., "double") => "f64",
                (.., "StringRef" | "StringAttr") => "Ident",
                (.., "DenseI32ArrayAttr") => "I32Array",
                (.., "DenseI64ArrayAttr") => "I64Array",
                (.., name)
                    if name == "AffineMap"
                        || name.starts_with("Dense") && name.ends_with("ArrayAttr") =>
                {
                    return None;
                }
                (.., name) if name.ends_with("Type") && builtin_class(name, classes).is_some() => {
                    "Type"
                }
                _ => "AnyAttr",
            },
        ))
    }

    /// An enum that is stored as a number.
    pub(super) fn plain_enum(&mut self, cases: &'static Enum, info: Record<'r>) -> Form {
        let key = info.string("cppType");
        if !self.enums.contains_key(&key) {
            let form = self.write_enum(cases, info, vec![format!("width = {}", cases.width)]);
            self.enums.insert(key, form);
        }
        self.enums[&key].clone()
    }

    fn write_enum(
        &mut self,
        cases: &'static Enum,
        info: Record<'r>,
        mut arguments: Vec<String>,
    ) -> Form {
        let name = self.items.item(info.string("className"));
        arguments.extend(cases.separator.iter().map(|separator| format!("flags = {separator:?}")));
        let mut names = Names::of_cases();
        let mut paths: Vec<(i64, String)> = Vec::new();
        let mut body = String::new();
        for case in &cases.cases {
            // Rust gives a number to one case only.
            if paths.iter().any(|it| it.0 == case.value) {
                self.leaves_out(
                    &format!("{}.{name}", self.dialect),
                    info,
                    Missing::Parser,
                    &case.word,
                );
                continue;
            }
            let ident = names.item(&case.symbol);
            if case.word != ident[..1].to_lowercase() + &ident[1..]
                || case.word != case.word.to_lowercase()
            {
                body += &format!("    #[name = {:?}]\n", case.word);
            }
            body += &format!("    {ident} = {},\n", case.value);
            paths.push((case.value, format!("{name}::{ident}")));
        }
        let summary = one_line(info.string("summary"));
        let doc = if summary.is_empty() { summary } else { format!("/// {summary}\n") };
        self.text.attributes += &format!(
            "{doc}{}pub enum {name} {{\n{body}}}\n\n",
            macro_call("attribute", &arguments)
        );
        let ty = if cases.separator.is_some() { format!("Flags<{name}>") } else { name };
        Form { cases: Some((cases, paths)), ..Form::plain(&ty) }
    }
}
