//! Attributes in the encoding that their dialect has [registered](NativeEncoding).

use xopt_ir::define::{NativeEncoding, NativeField, Numbering, Presence};
use xopt_ir::prelude::*;

use super::entries::{Entries, Meaning};
use crate::input::Input;

fn numbered(at: &Input<'_>, numbering: Numbering, number: u64) -> Result<Attr> {
    (numbering.attr)(number)
        .ok_or_else(|| at.error(format_args!("{number} stands for nothing that xopt knows")))
}

impl<'a> Entries<'_, 'a> {
    pub(super) fn decode_native(
        &mut self,
        encoding: &NativeEncoding,
        input: &mut Input<'a>,
    ) -> Result<Meaning> {
        let start = *input;
        let stored = input.item(encoding.attributes, "kind of attribute")?;
        let kind = self.ir.dialects().attr_kind(stored.name);
        let kind = kind
            .ok_or_else(|| start.error(format_args!("there is no attribute '{}'", stored.name)))?;
        let def = kind.def();
        let mut params = Vec::from_iter(
            def.params.iter().map(|it| it.default.map_or(Attr::ABSENT, |make| make())),
        );
        for &(name, field) in stored.fields {
            let index = def.params.iter().position(|it| it.name == name);
            let index =
                index.unwrap_or_else(|| panic!("'{}' has no parameter '{name}'", stored.name));
            if let Some(value) = self.field(input, field)? {
                params[index] = value;
            }
        }
        if let Some(finish) = stored.finish {
            finish(&mut params);
        }
        for (param, value) in def.params.iter().zip(&params) {
            let suits =
                value.present().map_or(param.presence != Presence::Required, param.property.admits);
            if !suits {
                return Err(start.error(format_args!(
                    "the '{}' of a '{}' is invalid",
                    param.name, stored.name
                )));
            }
        }
        def.verify.map_or(Ok(()), |verify| verify(&params)).map_err(|why| start.error(why))?;
        Ok(Meaning::Attr(Attr::new(AttrKind::Dialect { kind, params: &params })))
    }

    /// `None` if it is left out.
    fn field(&mut self, input: &mut Input<'a>, field: NativeField) -> Result<Option<Attr>> {
        Ok(Some(match field {
            NativeField::Attr => self.attr(input)?,
            NativeField::OptionalAttr => return self.optional_attr(input),
            NativeField::String => Attr::string(self.file.string(input)?),
            NativeField::Bool => bool::to_attr(input.byte()? != 0),
            NativeField::Number(numbering) => {
                let number = input.number()?;
                numbered(input, numbering, number)?
            }
            NativeField::OptionalNumber(numbering) => match input.flagged()? {
                (number, true) => numbered(input, numbering, number)?,
                (_, false) => return Ok(None),
            },
            NativeField::Attrs | NativeField::Numbers(_) => {
                if input.byte()? == 0 {
                    return Ok(None);
                }
                let items = input.list(|input| match field {
                    NativeField::Numbers(numbering) => {
                        input.number().and_then(|it| numbered(input, numbering, it))
                    }
                    _ => self.optional_attr(input)?.ok_or_else(|| input.error("a list has a gap")),
                })?;
                if items.is_empty() {
                    return Ok(None);
                }
                Attr::array(&items)
            }
        }))
    }
}
