//! The parameters of types and attributes. Each is stored as an attribute, and its C++ type says how
//! it is written.

use xopt_ir::define::{Presence, PropField, PropertyDef, keep};
use xopt_ir::properties::AnyAttr;
use xopt_ir::{AffineMap, Attr, Ident, Int, Kind, Parser, Printer, Property, Sign, Type, TypeKind};
use xopt_tablegen::{Record, Value as Item};

use super::kinds::Obstacle;
use super::{Importer, Subject, kept};
use crate::classes::{Meaning, short_path};
use crate::cpp::{Class, Value, builtin_class};
use crate::enums::{Enum, Setting};
use crate::gap::Missing;

const STRING_PRINTER: &str = "$_printer.printString($_self);";

/// The `T` of `Template<T>`.
pub(crate) fn template_argument<'a>(cpp: &'a str, templates: &[&str]) -> Option<&'a str> {
    let (template, rest) = short_path(cpp).split_once('<')?;
    if templates.contains(&template) { rest.strip_suffix('>') } else { None }
}

/// The width and the sign of one of C++'s integer types.
pub(crate) fn integer_type(cpp: &str) -> Option<(u32, Sign)> {
    match short_path(cpp) {
        "int" => Some((32, Sign::Signed)),
        "unsigned" | "unsigned int" => Some((32, Sign::Unsigned)),
        "size_t" => Some((64, Sign::Unsigned)),
        "int16_t" => Some((16, Sign::Signed)),
        "uint16_t" => Some((16, Sign::Unsigned)),
        "int32_t" => Some((32, Sign::Signed)),
        "uint32_t" => Some((32, Sign::Unsigned)),
        "int64_t" => Some((64, Sign::Signed)),
        "uint64_t" => Some((64, Sign::Unsigned)),
        _ => None,
    }
}

/// The C++ type of a parameter, which is a string or a record.
pub(crate) fn cpp_type<'r>(item: &'r Item, owner: Record<'r>) -> &'r str {
    let Some(record) = owner.records().record(item) else {
        return item.as_str().unwrap_or_default();
    };
    record.value("cppType").as_str().unwrap_or_else(|| record.string("storageType")).trim()
}

impl<'r> Importer<'r> {
    pub(super) fn parameter(
        &mut self,
        item: &'r Item,
        name: &str,
        subject: &mut Subject<'r>,
        depth: usize,
    ) -> Result<PropField, Obstacle> {
        let record = subject.record.records().record(item);
        let text = |field| record.map_or("", |it| it.string(field).trim());
        let cpp = cpp_type(item, subject.record);
        let obstacle = |cpp: &str| Obstacle("parameters", format!("{cpp}:${name}"));
        let has_own_syntax =
            !text("parser").is_empty() || !["", STRING_PRINTER].contains(&text("printer"));
        let mut property = match self.classes.find(cpp, subject.namespace) {
            Some(Meaning::Enum(cases, info))
                if has_own_syntax
                    && text("parser") == info.string("parameterParser").trim()
                    && text("printer") == info.string("parameterPrinter").trim() =>
            {
                of_enum(cases, Type::I64, Setting::Bare)
            }
            _ if has_own_syntax
                || record.is_some_and(|it| it.is_a("AttributeSelfTypeParameter")) =>
            {
                return Err(obstacle(cpp));
            }
            _ => self.property_of(cpp, subject, depth).ok_or_else(|| obstacle(cpp))?,
        };
        if property.item.is_none() {
            property.summary = kept(if text("summary").is_empty() { cpp } else { text("summary") });
        }
        if let Some(record) = record.filter(|it| it.is_a("Constraint")) {
            let predicate = keep(self.scope(subject.namespace).predicate(record));
            subject.lacks_parts_of("parameters", predicate);
            let is_type = record.is_a("TypeConstraint");
            let admits = property.admits;
            property.admits = keep(move |attr| {
                admits(attr)
                    && predicate.allows(if is_type {
                        Value::inside(attr)
                    } else {
                        Value::Attr(attr)
                    })
            });
        }

        let mut field = PropField::new(kept(name), Presence::Required, property);
        let default = text("defaultValue");
        if default.is_empty() {
            return Ok(field);
        }
        let value = if default.strip_suffix("()") == Some(text("cppStorageType")) || default == "{}"
        {
            Some(zero(cpp, &property))
        } else {
            let value = self.scope(subject.namespace).parse(default).evaluate(Value::Null);
            value.and_then(|value| value.to_parameter(&property))
        };
        field.presence = Presence::Optional;
        if let Some(value) = value.ok_or_else(|| obstacle(default))?.present() {
            field.presence = Presence::Implied;
            field.default = Some(keep(move || value));
        }
        Ok(field)
    }

    /// How MLIR reads and writes a C++ type, unless the dialect could have told it how.
    fn property_of(
        &mut self,
        cpp: &str,
        subject: &mut Subject<'r>,
        depth: usize,
    ) -> Option<PropertyDef> {
        if let Some(inner) = template_argument(cpp, &["optional"]) {
            return self.property_of(inner, subject, depth);
        }
        if let Some(item) = template_argument(cpp, &["ArrayRef", "SmallVector", "vector"]) {
            return self
                .property_of(item, subject, depth)
                .filter(|it| it.item.is_none())
                .map(of_list);
        }
        if let Some((width, sign)) = integer_type(cpp) {
            return Some(of_integer(width, sign));
        }
        let (class, is_type) = match (self.classes.find(cpp, subject.namespace), short_path(cpp)) {
            (Some(Meaning::Enum(cases, _)), _) => {
                return Some(of_enum(cases, Type::I64, Setting::Parameter));
            }
            (Some(Meaning::Kind(class)), _) => {
                return self.define_kind(class, depth + 1).map(|kind| of_kind(kind, class.is_type));
            }
            (Some(Meaning::EnumAttr(cases)), _) => (Class::Enum(cases), false),
            (_, "bool") => return Some(PropertyDef::of::<bool>()),
            (_, "double") => return Some(PropertyDef::of::<f64>()),
            (_, "StringRef") => return Some(PropertyDef::of::<Ident>()),
            (_, "AffineMap") => return Some(of_affine_map()),
            (_, name) if let Some(class) = builtin_class(name, &self.classes) => {
                (class, name.ends_with("Type"))
            }
            (Some(Meaning::Interface { is_type }), _) => {
                subject.lacks_in("parameters", Missing::Predicate, &format!("isa<{cpp}>"));
                (Class::Everything, is_type)
            }
            _ => return None,
        };
        let mut property = if is_type { PropertyDef::of::<Type>() } else { of_attr_class(cpp) };
        let admits = property.admits;
        property.summary = kept(cpp);
        property.admits = keep(move |attr| {
            let value = if is_type { Value::inside(attr) } else { Value::Attr(attr) };
            admits(attr) && class.contains(&value) != Some(false)
        });
        Some(property)
    }
}

/// What C++ makes of a type with no arguments.
fn zero(cpp: &str, property: &PropertyDef) -> Attr {
    let is_handle = ["Attr", "Attribute", "Interface", ">"].iter().any(|end| cpp.ends_with(end));
    match short_path(cpp) {
        _ if property.item.is_some() => Attr::array(&[]),
        "StringRef" => Attr::string(""),
        _ if is_handle => Attr::ABSENT,
        _ => Value::Int(0).to_parameter(property).unwrap_or(Attr::ABSENT),
    }
}

/// An integer is stored in an `i64`, whatever its type.
fn of_integer(width: u32, sign: Sign) -> PropertyDef {
    let written = Type::new(TypeKind::Int { width, sign: Some(sign) });
    let mut property = PropertyDef::of::<i64>();
    property.parse = keep(move |p: &mut Parser<'_>| {
        let attr = p.attr_of(written)?;
        Ok(attr.as_int().map_or(attr, |number| Attr::int(Type::I64, &number.resize(64, sign))))
    });
    property.print = keep(move |attr: Attr, p: &mut Printer<'_>| {
        let number = Int::new(width, attr.as_i64().unwrap_or_default());
        p.attr_without_type(Attr::int(written, &number));
    });
    property
}

/// An enum that is stored in an integer of type `ty`.
pub(super) fn of_enum(cases: &'static Enum, ty: Type, setting: Setting) -> PropertyDef {
    let mut property = PropertyDef::of::<i64>();
    property.admits = keep(move |attr: Attr| {
        attr.ty() == Some(ty) && attr.as_i64().is_some_and(|it| cases.has(it))
    });
    property.starts = keep(move |p: &Parser<'_>| cases.starts(p));
    property.parse =
        keep(move |p: &mut Parser<'_>| Ok(Attr::from_i64(ty, cases.parse(p, setting)?)));
    property.print = keep(move |attr: Attr, p: &mut Printer<'_>| {
        cases.print(attr.as_i64().unwrap_or_default(), p, setting);
    });
    property
}

fn of_list(item: PropertyDef) -> PropertyDef {
    let mut property = PropertyDef::of::<Vec<AnyAttr>>();
    property.summary = format!("a list of {}", item.summary).leak();
    property.item = Some(keep(item));
    property.admits = keep(move |attr: Attr| {
        attr.as_array().is_some_and(|all| all.iter().all(|&it| (item.admits)(it)))
    });
    property
}

fn of_affine_map() -> PropertyDef {
    let mut property = PropertyDef::of::<AffineMap>();
    property.starts = &|p| p.at("(");
    property.parse = &|p| p.affine_map().map(Attr::from);
    property.print =
        &|attr, p| _ = p.separated(AffineMap::from_attr(attr), |p, map| _ = p.display(map));
    property
}

/// A dialect's type or attribute, written without its name.
pub(super) fn of_kind(kind: Kind, is_type: bool) -> PropertyDef {
    let mut property = PropertyDef::of::<AnyAttr>();
    let class = Class::Dialect { is_type, name: kind.name(), kind: Some(kind) };
    property.summary = kind.name();
    property.admits = keep(move |attr| class.contains(&Value::inside(attr)) == Some(true));
    if is_type {
        property.starts = keep(move |p: &Parser<'_>| p.at_type() || kind.def().starts(p));
        property.parse = keep(move |p: &mut Parser<'_>| p.stripped_type(kind).map(Attr::from));
        property.print =
            &|attr, p| _ = p.separated(Type::from_attr(attr), |p, ty| _ = p.stripped_type(ty));
    } else {
        property.starts = keep(move |p: &Parser<'_>| p.at_dialect_attr() || kind.def().starts(p));
        property.parse = keep(move |p: &mut Parser<'_>| p.stripped_attr(kind));
        property.print = &|attr, p| _ = p.stripped_attr(attr);
    }
    property
}

/// The syntax of a builtin class of attributes. It admits any.
pub(super) fn of_attr_class(cpp: &str) -> PropertyDef {
    let mut property = PropertyDef::of::<AnyAttr>();
    let element = match short_path(cpp) {
        "DenseBoolArrayAttr" => Type::I1,
        "DenseI8ArrayAttr" => Type::I8,
        "DenseI16ArrayAttr" => Type::I16,
        "DenseI32ArrayAttr" => Type::I32,
        "DenseI64ArrayAttr" => Type::I64,
        "DenseF32ArrayAttr" => Type::F32,
        "DenseF64ArrayAttr" => Type::F64,
        other => {
            property.starts = match other {
                "ArrayAttr" => &|p| p.at("["),
                "StringAttr" => &|p| p.at_string(),
                "SymbolRefAttr" | "FlatSymbolRefAttr" => &|p| p.at_symbol(),
                "IntegerAttr" | "BoolAttr" => &|p| p.at_integer() || p.at("true") || p.at("false"),
                "TypeAttr" => &|p| p.at_type(),
                _ => property.starts,
            };
            return property;
        }
    };
    property.starts = &|p| p.at("[") || p.at("array");
    property.parse = keep(move |p: &mut Parser<'_>| parse_dense_array(p, element));
    property.print = &print_dense_array;
    property
}

/// `[1, 2]`
fn parse_dense_array(p: &mut Parser<'_>, element: Type) -> xopt_ir::Result<Attr> {
    if !p.at("[") {
        return p.attr();
    }
    let words = p.list("[", "]", |p| {
        let loc = p.loc();
        let item = p.attr_of(element)?;
        let word = match *item.kind() {
            _ if item.ty() != Some(element) => None,
            xopt_ir::AttrKind::Float(number) => {
                Int::from_i128(number.format().width(), number.to_bits() as i128).to_i64()
            }
            _ => item.as_i64(),
        };
        word.ok_or_else(|| p.error_at(loc, format_args!("expected a number of type {element}")))
    })?;
    Ok(Attr::dense_array(element, &words))
}

fn print_dense_array(attr: Attr, p: &mut Printer<'_>) {
    let text = attr.to_string();
    let items = text.strip_suffix('>').and_then(|it| it.split_once(": ")).map_or("", |it| it.1);
    p.text("[").text(items).text("]");
}
