//! Evaluates expressions. A result of `None` is "unknown".

use xopt_format::{Arity, FieldRef, Slot};
use xopt_ir::{Attr, AttrKind, Ir, Kind, Op, Type, TypeKind};

use super::{Expr, Value};

impl Expr {
    /// Its value, where `$_self` is `this`.
    pub(crate) fn evaluate(&self, this: Value) -> Option<Value> {
        Frame { variables: vec![Some(this)], op: None }.value(self)
    }

    /// Whether it is not known to be false of `this`.
    pub(crate) fn allows(&self, this: Value) -> bool {
        self.evaluate(this).and_then(|it| it.truth()) != Some(false)
    }

    /// Whether it is not known to be false of an op that matches its fields.
    pub(crate) fn allows_op(&self, op: Op, ir: &Ir) -> bool {
        let this = Value::Op(ir.operand_types(op).to_vec(), ir.result_types(op).to_vec());
        Frame { variables: vec![Some(this)], op: Some((op, ir)) }.truth(self) != Some(false)
    }
}

struct Frame<'a> {
    variables: Vec<Option<Value>>,
    op: Option<(Op, &'a Ir)>,
}

/// Kleene's "and".
fn conjunction(parts: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut all = Some(true);
    for part in parts {
        match part {
            Some(false) => return Some(false),
            Some(true) => {}
            None => all = None,
        }
    }
    all
}

impl Frame<'_> {
    fn truth(&mut self, expr: &Expr) -> Option<bool> {
        self.value(expr)?.truth()
    }

    fn values(&mut self, exprs: &[Expr]) -> Option<Vec<Value>> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    fn with(&mut self, variables: Vec<Option<Value>>, body: &Expr) -> Option<Value> {
        let outer = self.variables.len();
        self.variables.extend(variables);
        let value = self.value(body);
        self.variables.truncate(outer);
        value
    }

    fn value(&mut self, expr: &Expr) -> Option<Value> {
        let holds = match expr {
            Expr::Not(operand) => !self.truth(operand)?,
            Expr::All(parts) => conjunction(parts.iter().map(|it| self.truth(it)))?,
            Expr::Any(parts) => !conjunction(parts.iter().map(|it| Some(!self.truth(it)?)))?,
            Expr::ForAll { list, body } => {
                let items = self.value(list)?.items()?.into_iter();
                conjunction(items.map(|item| self.with(vec![Some(item)], body)?.truth()))?
            }
            Expr::Isa(class, operand) => class.contains(&self.value(operand)?)?,
            Expr::Test(test, operand) => (test.holds)(self.value(operand)?.ty()?),
            _ => return self.term(expr),
        };
        Some(Value::Bool(holds))
    }

    fn term(&mut self, expr: &Expr) -> Option<Value> {
        match expr {
            Expr::Constant(value) => Some(value.clone()),
            Expr::Variable(index) => self.variables.get(*index)?.clone(),
            Expr::Field(slot) => self.field(*slot),
            Expr::List(items) => self.values(items).map(Value::List),
            Expr::Choice(parts) => {
                let [condition, then, otherwise] = &**parts;
                let branch = if self.truth(condition)? { then } else { otherwise };
                self.value(branch)
            }
            Expr::Binary(operator, parts) => {
                binary(operator, &self.value(&parts[0])?, &self.value(&parts[1])?)
            }
            Expr::Cast(class, operand) => {
                self.value(operand).filter(|value| class.contains(value) != Some(false))
            }
            Expr::Call(builtin, arguments) => (builtin.call)(&self.values(arguments)?),
            Expr::Supplied(function, arguments) => {
                let arguments = Value::List(self.values(arguments)?).list_of(Value::to_attr)?;
                function(&arguments).map(Value::inside)
            }
            Expr::Parameter(index, owner) => {
                let params = match self.value(owner)? {
                    Value::Type(ty) if let TypeKind::Dialect { params, .. } = ty.kind() => params,
                    Value::Attr(attr) if let AttrKind::Dialect { params, .. } = attr.kind() => {
                        params
                    }
                    _ => return None,
                };
                params.get(*index).map(|&param| Value::inside(param))
            }
            Expr::Build { is_type, kind, arguments } => {
                build(*is_type, *kind, &self.values(arguments)?)
            }
            Expr::Apply(arguments, body) => {
                let arguments = arguments.iter().map(|argument| self.value(argument)).collect();
                self.with(arguments, body)
            }
            _ => None,
        }
    }

    fn field(&self, slot: Slot) -> Option<Value> {
        let (op, ir) = self.op?;
        let def = ir.name(op).def();
        let (values, arity) = match slot {
            Slot::Operands(group) => {
                (ir.operand_slice(op, ir.operand_group(op, group)), def.operands[group].arity)
            }
            Slot::Types(FieldRef::Result(group)) => {
                (ir.result_group(op, group), def.results[group].arity)
            }
            Slot::Prop(slot) => {
                let attr = ir.prop(op, slot).or_else(|| def.props[slot].default.map(|make| make()));
                return Some(attr.map_or(Value::Null, Value::Attr));
            }
            _ => return None,
        };
        let mut values = values.iter().map(|&value| Value::Ssa(ir.ty(value)));
        Some(match arity {
            Arity::Many => Value::List(values.collect()),
            _ => values.next().unwrap_or(Value::Null),
        })
    }
}

fn binary(operator: &str, left: &Value, right: &Value) -> Option<Value> {
    match operator {
        "==" => return left.equals(right).map(Value::Bool),
        "!=" => return left.equals(right).map(|is_equal| Value::Bool(!is_equal)),
        "[]" => return left.items()?.get(right.size()?).cloned(),
        _ => {}
    }
    let a = left.int()?;
    let b = right.int()?;
    let number = match operator {
        "<" => return Some(Value::Bool(a < b)),
        "<=" => return Some(Value::Bool(a <= b)),
        ">" => return Some(Value::Bool(a > b)),
        ">=" => return Some(Value::Bool(a >= b)),
        "|" => a | b,
        "^" => a ^ b,
        "&" => a & b,
        "+" => a.checked_add(b)?,
        "-" => a.checked_sub(b)?,
        "*" => a.checked_mul(b)?,
        "/" => a.checked_div(b)?,
        _ => a.checked_rem(b)?,
    };
    Some(Value::Int(number))
}

fn build(is_type: bool, kind: Kind, arguments: &[Value]) -> Option<Value> {
    let params =
        kind.def().params.iter().enumerate().map(|(index, param)| match arguments.get(index) {
            Some(argument) => argument.to_parameter(&param.property),
            None => param.default.map(|make| make()),
        });
    let params = &params.collect::<Option<Vec<Attr>>>()?;
    Some(if is_type {
        Value::Type(Type::new(TypeKind::Dialect { kind, params }))
    } else {
        Value::Attr(Attr::new(AttrKind::Dialect { kind, params }))
    })
}
