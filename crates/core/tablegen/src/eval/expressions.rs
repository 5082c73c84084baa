//! Computes expressions.

use std::sync::Arc;

use super::types::bits_of;
use super::{Env, Evaluator, Site};
use crate::source::Result;
use crate::symbol::Symbol;
use crate::syntax::{Expr, ExprKind, Named, Span, Type, Variable};
use crate::value::{Dag, Value};

impl<'p> Evaluator<'p> {
    pub(super) fn evaluate(&mut self, expr: &'p Expr, env: &Env<'p>) -> Result<Value> {
        let site = Site { at: expr.at, env };
        self.nested(site, |this| this.compute(&expr.kind, site))
    }

    pub(super) fn holds(&mut self, condition: &'p Expr, env: &Env<'p>) -> Result<bool> {
        Ok(self.integer(condition, env)? != 0)
    }

    fn integer(&mut self, expr: &'p Expr, env: &Env<'p>) -> Result<i64> {
        let value = self.evaluate(expr, env)?;
        self.int(&value, Site { at: expr.at, env })
    }

    fn all(&mut self, exprs: &'p [Expr], env: &Env<'p>) -> Result<Vec<Value>> {
        exprs.iter().map(|expr| self.evaluate(expr, env)).collect()
    }

    fn compute(&mut self, kind: &'p ExprKind, site: Site<'_, 'p>) -> Result<Value> {
        let env = site.env;
        let built = match kind {
            ExprKind::Constant(value) => return Ok(value.clone()),
            ExprKind::Variable(variable) => return self.variable(*variable, site),
            ExprKind::OwnField(name) => return self.own_field(*name, site),
            ExprKind::Global(name) => return self.global(*name, site),
            ExprKind::Instance(instance) => {
                return self.instantiate(instance, env).map(Value::Record);
            }
            ExprKind::Choice(parts) => return self.choose(parts, site),
            ExprKind::Field(record, name) => {
                return match self.evaluate(record, env)? {
                    Value::Record(id) => self.field(id, *name, site),
                    other => Err(self.mismatch(site, "a record", &other)),
                };
            }
            ExprKind::Element(list, index) => {
                let list = self.evaluate(list, env)?;
                let index = self.evaluate(index, env)?;
                let items = self.list(&list, site)?;
                let Some(indices) = index.as_list() else {
                    return Ok(
                        items[self.index(self.int(&index, site)?, items.len(), site)?].clone()
                    );
                };
                let indices: Result<Vec<_>> = indices.iter().map(|it| self.int(it, site)).collect();
                Value::List(self.select(items, &indices?, site)?)
            }
            ExprKind::Fold { total, item, operands } => {
                let [start, list, body] = &**operands;
                let mut value = self.evaluate(start, env)?;
                let list = self.evaluate(list, env)?;
                for next in self.list(&list, site)? {
                    value =
                        self.evaluate(body, &env.with(*total, value).with(*item, next.clone()))?;
                }
                return Ok(value);
            }
            ExprKind::List(items) => Value::List(self.all(items, env)?.into()),
            ExprKind::Bits(parts) => self.join_bits(parts, env)?,
            ExprKind::Dag(parts) => self.build_dag(parts, env)?,
            ExprKind::Slice(list, spans) => {
                let list = self.evaluate(list, env)?;
                let indices = self.indices(spans, env)?;
                Value::List(self.select(self.list(&list, site)?, &indices, site)?)
            }
            ExprKind::BitSlice(value, spans) => {
                let bits = match self.evaluate(value, env)? {
                    Value::Bits(bits) => bits,
                    other => bits_of(self.int(&other, site)?, 64),
                };
                let mut indices = self.indices(spans, env)?;
                indices.reverse();
                Value::Bits(self.select(&bits, &indices, site)?)
            }
            ExprKind::Range(spans) => Value::List(self.range(spans, env)?.into()),
            ExprKind::Paste(parts) => self.paste(parts, site)?,
            ExprKind::Map(variable, operands) => {
                let sequence = self.evaluate(&operands[0], env)?;
                self.map(&sequence, *variable, &operands[1], site)?
            }
            ExprKind::Filter(variable, operands) => {
                let list = self.evaluate(&operands[0], env)?;
                let mut kept = Vec::new();
                for item in self.list(&list, site)? {
                    if self.holds(&operands[1], &env.with(*variable, item.clone()))? {
                        kept.push(item.clone());
                    }
                }
                Value::List(kept.into())
            }
            ExprKind::Call(name, ty, operands) => {
                let operands = self.all(operands, env)?;
                // No operator makes much more than it is given, unless it asks first.
                if !matches!(*name, "size" | "empty" | "head" | "isa") {
                    operands.iter().try_for_each(|operand| self.weigh(operand, site))?;
                }
                return self.call(name, ty.as_ref(), &operands, site);
            }
        };
        self.weigh(&built, site).map(|()| built)
    }

    fn own_field(&mut self, name: Symbol, site: Site<'_, 'p>) -> Result<Value> {
        let Some(this) = site.env.this else {
            return Err(self.error(site, "this is in no record"));
        };
        let value = self.field(this, name, site)?;
        let Value::Bits(bits) = &value else { return Ok(value) };
        self.spend(bits.len(), site)?;
        // An encoding keeps track of the bits that it is still to be given.
        let bits = bits.iter().zip(0..).map(|(bit, index)| match bit {
            Value::Unset => Value::FieldBit(self.symbols[name].clone(), index),
            _ => bit.clone(),
        });
        Ok(Value::Bits(bits.collect()))
    }

    fn global(&self, name: Symbol, site: Site<'_, 'p>) -> Result<Value> {
        let text = &self.symbols[name];
        let record = self.by_name.get(text).map(|&id| Value::Record(id));
        let value = record.or_else(|| self.globals.get(&name).cloned());
        value.ok_or_else(|| self.error(site, format!("'{text}' is not defined")))
    }

    fn choose(&mut self, parts: &'p [Expr], site: Site<'_, 'p>) -> Result<Value> {
        for case in parts.chunks(2) {
            if case.len() == 1 || self.holds(&case[0], site.env)? {
                return self.evaluate(&case[case.len() - 1], site.env);
            }
        }
        Err(self.error(site, "no condition of this `!cond` holds"))
    }

    fn select(&self, items: &[Value], indices: &[i64], site: Site<'_, 'p>) -> Result<Arc<[Value]>> {
        indices.iter().map(|&it| Ok(items[self.index(it, items.len(), site)?].clone())).collect()
    }

    /// The numbers in some spans. A span that is a list gives its items.
    fn range(&mut self, spans: &'p [Span], env: &Env<'p>) -> Result<Vec<Value>> {
        let mut items = Vec::new();
        for span in spans {
            let site = Site { at: span.first.at, env };
            let first = self.evaluate(&span.first, env)?;
            match (&span.last, &first) {
                (None, Value::List(all)) => {
                    self.spend(all.len(), site)?;
                    items.extend_from_slice(all);
                }
                (None, _) => items.push(Value::Int(self.int(&first, site)?)),
                (Some(last), _) => {
                    let first = self.int(&first, site)?;
                    let last = self.integer(last, env)?;
                    self.spend((first.abs_diff(last) as usize).saturating_mul(4), site)?;
                    if first <= last {
                        items.extend((first..=last).map(Value::Int));
                    } else {
                        items.extend((last..=first).rev().map(Value::Int));
                    }
                }
            }
        }
        Ok(items)
    }

    pub(super) fn indices(&mut self, spans: &'p [Span], env: &Env<'p>) -> Result<Vec<i64>> {
        let items = self.range(spans, env)?;
        items.iter().map(|item| self.int(item, Site { at: spans[0].first.at, env })).collect()
    }

    fn join_bits(&mut self, parts: &'p [Expr], env: &Env<'p>) -> Result<Value> {
        let mut bits = Vec::new();
        for part in parts.iter().rev() {
            let site = Site { at: part.at, env };
            match self.evaluate(part, env)? {
                Value::Bits(more) => {
                    self.spend(more.len(), site)?;
                    bits.extend_from_slice(&more);
                }
                bit => bits.push(self.convert(bit, &Type::Bit, site)?),
            }
        }
        Ok(Value::Bits(bits.into()))
    }

    fn build_dag(&mut self, parts: &'p [Named], env: &Env<'p>) -> Result<Value> {
        let parts = parts.iter().map(|(expr, name)| Ok((self.evaluate(expr, env)?, name.clone())));
        let mut arguments = parts.collect::<Result<Vec<_>>>()?;
        let (operator, name) = arguments.remove(0);
        Ok(Value::Dag(Arc::new(Dag { operator, name, arguments })))
    }

    /// `a # b`, on lists or on text. In text, a global after a `#` stands for its own name.
    fn paste(&mut self, parts: &'p [Expr], site: Site<'_, 'p>) -> Result<Value> {
        let env = site.env;
        let first = self.evaluate(&parts[0], env)?;
        // A `#` at the end has been given a `?`.
        let rest =
            parts[1..].iter().filter(|it| !matches!(it.kind, ExprKind::Constant(Value::Unset)));
        if let Value::List(first) = &first {
            let mut items = first.to_vec();
            for part in rest {
                let more = self.evaluate(part, env)?;
                let more = self.list(&more, Site { at: part.at, env })?;
                self.spend(more.len(), site)?;
                items.extend_from_slice(more);
            }
            return Ok(Value::List(items.into()));
        }
        let mut text = self.text(&first, site)?.to_string();
        for part in rest {
            let more = match part.kind {
                ExprKind::Global(name) => Value::String(self.symbols[name].clone()),
                _ => self.evaluate(part, env)?,
            };
            self.weigh(&more, site)?;
            text += &self.text(&more, Site { at: part.at, env })?;
        }
        Ok(Value::String(text.into()))
    }

    /// `!foreach`. In a dag it reaches the operator, and the leaves of the dags inside.
    fn map(
        &mut self,
        sequence: &Value,
        variable: Variable,
        body: &'p Expr,
        site: Site<'_, 'p>,
    ) -> Result<Value> {
        let apply = |this: &mut Self, item: &Value| {
            this.evaluate(body, &site.env.with(variable, item.clone()))
        };
        let Value::Dag(dag) = sequence else {
            let items = self.list(sequence, site)?.iter().map(|item| apply(self, item));
            return items.collect::<Result<_>>().map(Value::List);
        };
        let mut dag = Dag::clone(dag);
        dag.operator = apply(self, &dag.operator)?;
        for (argument, _) in &mut dag.arguments {
            *argument = match argument {
                Value::Dag(_) => {
                    self.nested(site, |this| this.map(argument, variable, body, site))?
                }
                _ => apply(self, argument)?,
            };
        }
        Ok(Value::Dag(Arc::new(dag)))
    }
}
