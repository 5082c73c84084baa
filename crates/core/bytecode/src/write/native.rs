//! Attributes in the encoding that their dialect has [registered](NativeEncoding). Unlike text, it can
//! share parts, such as the `distinct` identity of a function.

use xopt_ir::define::{NativeEncoding, NativeField};
use xopt_ir::prelude::*;

use super::tables::Tables;
use crate::output::Put;

/// An attribute that its dialect's encoding holds without loss.
pub(super) struct Native {
    pub(super) dialect: &'static str,
    pub(super) code: u64,
    fields: Vec<(NativeField, Attr)>,
}

impl Native {
    pub(super) fn of(attr: Attr) -> Option<Native> {
        let AttrKind::Dialect { kind, params } = *attr.kind() else { return None };
        let (dialect, _) = kind.name().split_once('.')?;
        let encoding = NativeEncoding::find(dialect.as_bytes())?;
        let code = encoding.attributes.iter().position(|it| it.name == kind.name())?;
        let stored = &encoding.attributes[code];
        let defs = kind.def().params;
        for (def, &value) in defs.iter().zip(params) {
            let is_blank = value == def.default.map_or(Attr::ABSENT, |make| make());
            if !is_blank && !stored.fields.iter().any(|it| it.0 == def.name) {
                return None;
            }
        }
        let field = |&(name, field): &(&str, NativeField)| {
            let value = params[defs.iter().position(|it| it.name == name)?];
            can_hold(field, value).then_some((field, value))
        };
        let fields = stored.fields.iter().map(field).collect::<Option<_>>()?;
        Some(Native { dialect, code: code as u64, fields })
    }
}

fn items(array: Attr) -> &'static [Attr] {
    array.as_array().unwrap_or_default()
}

fn can_hold(field: NativeField, value: Attr) -> bool {
    match field {
        NativeField::OptionalAttr | NativeField::Attrs => true,
        NativeField::Attr | NativeField::Bool => value.present().is_some(),
        NativeField::String => value.as_string().is_some(),
        NativeField::Number(numbering) => (numbering.number)(value).is_some(),
        NativeField::OptionalNumber(numbering) => {
            value.present().is_none_or(|it| (numbering.number)(it).is_some())
        }
        NativeField::Numbers(numbering) => {
            items(value).iter().all(|&it| (numbering.number)(it).is_some())
        }
    }
}

impl Tables<'_> {
    /// Writes the fields. The error is why one cannot be written.
    pub(super) fn encode_native(
        &mut self,
        out: &mut Vec<u8>,
        native: &Native,
    ) -> Result<(), String> {
        for &(field, value) in &native.fields {
            match field {
                NativeField::OptionalAttr | NativeField::OptionalNumber(_)
                    if value.present().is_none() =>
                {
                    out.number(0)
                }
                NativeField::Attr => out.number(self.attr(value)?),
                NativeField::OptionalAttr => out.flagged(self.attr(value)?, true),
                NativeField::String => {
                    out.number(self.string(value.as_string().map_or(&[], Ident::as_bytes)))
                }
                NativeField::Bool => out.push((bool::from_attr(value) == Some(true)).into()),
                NativeField::Number(numbering) => {
                    out.number((numbering.number)(value).unwrap_or(0))
                }
                NativeField::OptionalNumber(numbering) => {
                    out.flagged((numbering.number)(value).unwrap_or(0), true)
                }
                NativeField::Attrs | NativeField::Numbers(_) if items(value).is_empty() => {
                    out.push(0)
                }
                NativeField::Attrs | NativeField::Numbers(_) => {
                    out.push(1);
                    out.count(items(value).len());
                    for &item in items(value) {
                        if let NativeField::Numbers(numbering) = field {
                            out.number((numbering.number)(item).unwrap_or(0));
                        } else {
                            out.flagged(self.attr(item)?, true);
                        }
                    }
                }
            }
        }
        Ok(())
    }
}
