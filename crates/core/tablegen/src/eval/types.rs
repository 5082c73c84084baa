//! Conversions between values of TableGen's types.

use std::sync::Arc;

use super::{Env, Evaluator, Site};
use crate::source::Result;
use crate::syntax::{Expr, Type};
use crate::value::{Dag, Value};

impl<'p> Evaluator<'p> {
    /// Evaluates an expression, and converts it to a type if one is given.
    pub(super) fn typed(
        &mut self,
        expr: &'p Expr,
        env: &Env<'p>,
        ty: Option<&Type>,
    ) -> Result<Value> {
        let value = self.evaluate(expr, env)?;
        let Some(ty) = ty else { return Ok(value) };
        self.convert(value, ty, Site { at: expr.at, env })
    }

    pub(super) fn convert(&mut self, value: Value, ty: &Type, site: Site<'_, 'p>) -> Result<Value> {
        match (&value, ty) {
            (Value::List(items), _) => self.spend(items.len() / 4, site)?,
            (_, Type::Bits(width)) => self.spend(*width, site)?,
            _ => {}
        }
        if self.has_type(&value, ty) {
            return Ok(value);
        }
        let converted = match (&value, ty) {
            (Value::Unset, Type::Bits(width)) => {
                Some(Value::Bits(vec![value.clone(); *width].into()))
            }
            (Value::Bits(_), Type::Int) => value.as_int().map(Value::Int),
            (Value::Bits(bits), Type::Bit) if bits.len() == 1 => Some(bits[0].clone()),
            (Value::FieldBit(..), Type::Bits(1)) => Some(Value::Bits([value.clone()].into())),
            (&Value::Int(number), &Type::Bits(width)) if fits(number, width) => {
                Some(Value::Bits(bits_of(number, width)))
            }
            (Value::List(items), Type::List(ty)) => {
                let items = items.iter().map(|item| self.convert(item.clone(), ty, site));
                Some(Value::List(items.collect::<Result<_>>()?))
            }
            _ => None,
        };
        converted.ok_or_else(|| self.mismatch(site, &format!("`{}`", self.type_name(ty)), &value))
    }

    /// Whether a value needs no conversion to have a type.
    pub(super) fn has_type(&self, value: &Value, ty: &Type) -> bool {
        match (value, ty) {
            (Value::Bits(bits), Type::Bits(width)) => bits.len() == *width,
            (_, Type::Bits(_)) => false,
            (Value::Unset, _)
            | (Value::Int(_), Type::Int)
            | (Value::Int(0 | 1) | Value::FieldBit(..), Type::Bit)
            | (Value::String(_), Type::String)
            | (Value::Dag(_), Type::Dag) => true,
            (Value::List(items), Type::List(ty)) => items.iter().all(|it| self.has_type(it, ty)),
            (Value::Record(id), Type::Class(class)) => self.draft(*id).classes.contains(class),
            _ => false,
        }
    }

    fn type_name(&self, ty: &Type) -> String {
        match ty {
            Type::Bit => "bit".into(),
            Type::Bits(width) => format!("bits<{width}>"),
            Type::Int => "int".into(),
            Type::String => "string".into(),
            Type::Dag => "dag".into(),
            Type::List(item) => format!("list<{}>", self.type_name(item)),
            Type::Class(class) => self.symbols[self.program.classes[*class].name].to_string(),
        }
    }

    pub(super) fn int(&self, value: &Value, site: Site<'_, 'p>) -> Result<i64> {
        value.as_int().ok_or_else(|| self.mismatch(site, "an integer", value))
    }

    pub(super) fn string<'v>(&self, value: &'v Value, site: Site<'_, 'p>) -> Result<&'v str> {
        value.as_str().ok_or_else(|| self.mismatch(site, "a string", value))
    }

    pub(super) fn list<'v>(&self, value: &'v Value, site: Site<'_, 'p>) -> Result<&'v [Value]> {
        value.as_list().ok_or_else(|| self.mismatch(site, "a list", value))
    }

    pub(super) fn dag<'v>(&self, value: &'v Value, site: Site<'_, 'p>) -> Result<&'v Dag> {
        value.as_dag().ok_or_else(|| self.mismatch(site, "a dag", value))
    }

    /// What `#` and `!cast<string>` make of a value.
    pub(super) fn text(&self, value: &Value, site: Site<'_, 'p>) -> Result<Arc<str>> {
        match (value, value.as_int()) {
            (Value::String(text), _) => Ok(text.clone()),
            (Value::Record(id), _) => Ok(self.draft(*id).name.clone()),
            (_, Some(number)) => Ok(number.to_string().into()),
            _ => Err(self.mismatch(site, "a string, an integer or a record", value)),
        }
    }

    /// An index into something of `len` items.
    pub(super) fn index(&self, index: i64, len: usize, site: Site<'_, 'p>) -> Result<usize> {
        match usize::try_from(index) {
            Ok(index) if index < len => Ok(index),
            _ => Err(self.error(site, format!("the index {index} is not below {len}"))),
        }
    }
}

/// Whether a number, read as signed or as unsigned, needs no more bits.
fn fits(number: i64, width: usize) -> bool {
    width >= 64 || number >> width == 0 || width > 0 && number >> (width - 1) == -1
}

pub(super) fn bits_of(number: i64, width: usize) -> Arc<[Value]> {
    (0..width).map(|index| Value::Int(if index < 64 { number >> index & 1 } else { 0 })).collect()
}
