//! The bang operators on numbers, text, lists and records. The parser has counted their operands.

use std::cmp::Ordering;

use rustc_hash::FxHashSet;

use super::{Evaluator, Site};
use crate::source::Result;
use crate::syntax::Type;
use crate::value::{RecordId, Value};

fn string(text: &str) -> Value {
    Value::String(text.into())
}

impl<'p> Evaluator<'p> {
    pub(super) fn call(
        &mut self,
        name: &str,
        ty: Option<&Type>,
        operands: &[Value],
        site: Site<'_, 'p>,
    ) -> Result<Value> {
        match name {
            "cast" | "isa" | "exists" | "instances" => match ty {
                Some(ty) => self.call_with_type(name, ty, operands, site),
                None => Err(self.error(site, format!("`!{name}` needs a `<type>`"))),
            },
            "initialized" => Ok((operands[0] != Value::Unset).into()),
            "repr" => Ok(string(&self.spelling(&operands[0]))),
            "not" => Ok((self.int(&operands[0], site)? == 0).into()),
            "logtwo" => match self.int(&operands[0], site)?.checked_ilog2() {
                Some(log) => Ok(Value::Int(log.into())),
                None => Err(self.mismatch(site, "a positive integer", &operands[0])),
            },
            "add" | "sub" | "mul" | "div" | "and" | "or" | "xor" | "shl" | "sra" | "srl" => {
                let mut total = self.int(&operands[0], site)?;
                for operand in &operands[1..] {
                    let number = self.int(operand, site)?;
                    total = arithmetic(name, total, number).ok_or_else(|| {
                        self.error(site, format!("`!{name}({total}, {number})` is undefined"))
                    })?;
                }
                Ok(Value::Int(total))
            }
            "eq" | "ne" | "lt" | "le" | "gt" | "ge" => self.compare(name, operands, site),
            "size" | "empty" => {
                let size = match &operands[0] {
                    Value::String(text) => text.len(),
                    Value::Dag(dag) => dag.arguments.len(),
                    other => self.list(other, site)?.len(),
                };
                Ok(if name == "size" { Value::Int(size as i64) } else { (size == 0).into() })
            }
            "subst" if !matches!(operands[2], Value::String(_)) => {
                Ok(operands[if operands[0] == operands[2] { 1 } else { 2 }].clone())
            }
            "strconcat" | "interleave" | "subst" | "substr" | "find" | "tolower" | "toupper"
            | "match" => self.call_on_text(name, operands, site),
            "range" => self.count(operands, site),
            "head" | "tail" | "listconcat" | "listflatten" | "listremove" | "listsplat" => {
                self.call_on_lists(name, operands, site)
            }
            _ => self.call_on_dags(name, ty, operands, site),
        }
    }

    fn call_with_type(
        &mut self,
        name: &str,
        ty: &Type,
        operands: &[Value],
        site: Site<'_, 'p>,
    ) -> Result<Value> {
        let named = |text: &str| self.by_name.get(text).map(|&id| Value::Record(id));
        match (name, operands, ty) {
            ("isa", [value], _) => Ok((*value != Value::Unset && self.has_type(value, ty)).into()),
            ("exists", [text], _) => {
                Ok(named(self.string(text, site)?).is_some_and(|it| self.has_type(&it, ty)).into())
            }
            ("cast", [Value::Unset], _) => Ok(Value::Unset),
            ("cast", [value], Type::String) => self.text(value, site).map(Value::String),
            ("cast", [Value::String(text)], Type::Class(_)) => match named(text) {
                Some(record) => self.convert(record, ty, site),
                None => Err(self.error(site, format!("there is no record '{text}'"))),
            },
            ("cast", [value], _) => self.convert(value.clone(), ty, site),
            _ => {
                self.spend(self.records.len(), site)?;
                let pattern = self.pattern(operands.first().unwrap_or(&string("")), site)?;
                let all = (0..self.records.len() as u32).map(RecordId);
                let mut found = Vec::from_iter(all.filter(|&id| {
                    self.has_type(&Value::Record(id), ty) && pattern.is_match(&self.draft(id).name)
                }));
                found.sort_by_key(|&id| &self.draft(id).name);
                Ok(Value::List(found.into_iter().map(Value::Record).collect()))
            }
        }
    }

    fn pattern(&mut self, text: &Value, site: Site<'_, 'p>) -> Result<regex_lite::Regex> {
        self.spend(200, site)?;
        let mut builder = regex_lite::RegexBuilder::new(self.string(text, site)?);
        let pattern = builder.size_limit(1 << 16).build();
        pattern.map_err(|_| self.mismatch(site, "a regular expression", text))
    }

    fn compare(&self, name: &str, operands: &[Value], site: Site<'_, 'p>) -> Result<Value> {
        let order = match operands {
            [Value::String(a), Value::String(b)] => a.cmp(b),
            [Value::Record(a), Value::Record(b)] if matches!(name, "eq" | "ne") => a.cmp(b),
            _ => self.int(&operands[0], site)?.cmp(&self.int(&operands[1], site)?),
        };
        let test = match name {
            "eq" => Ordering::is_eq,
            "ne" => Ordering::is_ne,
            "lt" => Ordering::is_lt,
            "le" => Ordering::is_le,
            "gt" => Ordering::is_gt,
            _ => Ordering::is_ge,
        };
        Ok(test(order).into())
    }

    fn call_on_text(
        &mut self,
        name: &str,
        operands: &[Value],
        site: Site<'_, 'p>,
    ) -> Result<Value> {
        if name == "interleave" {
            let items = self.list(&operands[0], site)?;
            let separator = self.string(&operands[1], site)?;
            self.spend(items.len().saturating_mul(separator.len()) / 16, site)?;
            let items: Result<Vec<_>> = items.iter().map(|item| self.text(item, site)).collect();
            return Ok(string(&items?.join(separator)));
        }
        let text = self.string(&operands[0], site)?;
        let start = |value: &Value| self.index(self.int(value, site)?, text.len() + 1, site);
        Ok(match name {
            "tolower" => string(&text.to_ascii_lowercase()),
            "toupper" => string(&text.to_ascii_uppercase()),
            "match" => self.pattern(&operands[1], site)?.is_match(text).into(),
            "substr" => {
                let rest = &text.as_bytes()[start(&operands[1])?..];
                let len = operands.get(2).map_or(Ok(i64::MAX), |it| self.int(it, site))?;
                let len = usize::try_from(len)
                    .map_err(|_| self.error(site, "the length cannot be negative"))?;
                string(&String::from_utf8_lossy(&rest[..len.min(rest.len())]))
            }
            "find" => {
                let start = operands.get(2).map_or(Ok(0), start)?;
                let wanted = self.string(&operands[1], site)?.as_bytes();
                let found = memchr::memmem::find(&text.as_bytes()[start..], wanted);
                Value::Int(found.map_or(-1, |offset| (start + offset) as i64))
            }
            "subst" if text.is_empty() => {
                return Err(self.error(site, "there is nothing to replace"));
            }
            "subst" => {
                let new = self.string(&operands[1], site)?;
                let whole = self.string(&operands[2], site)?;
                self.spend(whole.matches(text).count().saturating_mul(new.len()) / 16, site)?;
                string(&whole.replace(text, new))
            }
            _ => {
                let parts: Result<String> =
                    operands.iter().map(|it| self.string(it, site)).collect();
                string(&parts?)
            }
        })
    }

    fn call_on_lists(
        &mut self,
        name: &str,
        operands: &[Value],
        site: Site<'_, 'p>,
    ) -> Result<Value> {
        if name == "listsplat" {
            let count = usize::try_from(self.int(&operands[1], site)?)
                .map_err(|_| self.error(site, "the count cannot be negative"))?;
            let before = self.steps;
            self.weigh(&operands[0], site)?;
            self.spend((self.steps - before + 3).saturating_mul(count), site)?;
            return Ok(Value::List(vec![operands[0].clone(); count].into()));
        }
        let items = self.list(&operands[0], site)?;
        let flattened = |lists: &[Value]| {
            let mut all = Vec::new();
            for list in lists {
                all.extend_from_slice(self.list(list, site)?);
            }
            Ok(Value::List(all.into()))
        };
        match (name, items) {
            ("head", [first, ..]) => Ok(first.clone()),
            ("tail", [_, rest @ ..]) => Ok(Value::List(rest.into())),
            ("head" | "tail", []) => Err(self.error(site, format!("`!{name}` of an empty list"))),
            ("listconcat", _) => flattened(operands),
            ("listflatten", [Value::List(_), ..]) => flattened(items),
            ("listflatten", _) => Ok(operands[0].clone()),
            _ => {
                let unwanted = FxHashSet::from_iter(self.list(&operands[1], site)?);
                Ok(Value::List(items.iter().filter(|it| !unwanted.contains(it)).cloned().collect()))
            }
        }
    }

    /// `!range`
    fn count(&mut self, operands: &[Value], site: Site<'_, 'p>) -> Result<Value> {
        let int = |value| self.int(value, site).map(i128::from);
        let (start, end, step) = match operands {
            [Value::List(items)] => (0, items.len() as i128, 1),
            [end] => (0, int(end)?, 1),
            _ => (int(&operands[0])?, int(&operands[1])?, operands.get(2).map_or(Ok(1), int)?),
        };
        if step == 0 {
            return Err(self.error(site, "the step cannot be 0"));
        }
        let count = ((end - start + step - step.signum()) / step).max(0);
        self.spend(usize::try_from(count * 4).unwrap_or(usize::MAX), site)?;
        Ok(Value::List((0..count).map(|index| Value::Int((start + index * step) as i64)).collect()))
    }
}

fn arithmetic(name: &str, a: i64, b: i64) -> Option<i64> {
    match name {
        "add" => Some(a.wrapping_add(b)),
        "sub" => Some(a.wrapping_sub(b)),
        "mul" => Some(a.wrapping_mul(b)),
        "div" => a.checked_div(b),
        "and" => Some(a & b),
        "or" => Some(a | b),
        "xor" => Some(a ^ b),
        "shl" => a.checked_shl(b.try_into().ok()?),
        "sra" => a.checked_shr(b.try_into().ok()?),
        _ => Some((a as u64).checked_shr(b.try_into().ok()?)? as i64),
    }
}
