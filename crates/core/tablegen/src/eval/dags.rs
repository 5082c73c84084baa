//! The bang operators on dags.

use std::sync::Arc;

use super::{Evaluator, Site};
use crate::source::Result;
use crate::syntax::Type;
use crate::value::{Dag, Value};

impl<'p> Evaluator<'p> {
    pub(super) fn call_on_dags(
        &self,
        name: &str,
        ty: Option<&Type>,
        operands: &[Value],
        site: Site<'_, 'p>,
    ) -> Result<Value> {
        if name == "dag" {
            return self.assemble(operands, site).map(|dag| Value::Dag(Arc::new(dag)));
        }
        let mut dag = self.dag(&operands[0], site)?.clone();
        let text = |name: Option<Arc<str>>| name.map_or(Value::Unset, Value::String);
        let index = || self.argument_index(&dag, &operands[1], site);
        match name {
            "getdagop" => return Ok(dag.operator),
            "getdagopname" => return Ok(text(dag.name)),
            "getdagname" => return Ok(text(dag.arguments[index()?].1.clone())),
            "getdagarg" => {
                let value = &dag.arguments[index()?].0;
                let fits = ty.is_none_or(|ty| self.has_type(value, ty));
                return Ok(if fits { value.clone() } else { Value::Unset });
            }
            "setdagop" => dag.operator = operands[1].clone(),
            "setdagopname" => dag.name = self.dag_name(&operands[1], site)?,
            "setdagarg" => {
                let index = index()?;
                dag.arguments[index].0 = operands[2].clone();
            }
            "setdagname" => {
                let index = index()?;
                dag.arguments[index].1 = self.dag_name(&operands[2], site)?;
            }
            _ => {
                for operand in &operands[1..] {
                    self.append(&mut dag, self.dag(operand, site)?, site)?;
                }
            }
        }
        Ok(Value::Dag(Arc::new(dag)))
    }

    /// One step of `!con`.
    fn append(&self, dag: &mut Dag, more: &Dag, site: Site<'_, 'p>) -> Result {
        if dag.operator == Value::Unset {
            dag.operator = more.operator.clone();
        } else if more.operator != Value::Unset && more.operator != dag.operator {
            let wanted = format!("the operator {}", self.spelling(&dag.operator));
            return Err(self.mismatch(site, &wanted, &more.operator));
        }
        dag.name = dag.name.take().or_else(|| more.name.clone());
        dag.arguments.extend_from_slice(&more.arguments);
        Ok(())
    }

    /// `!dag(operator, arguments, names)`, where either list may be `?`.
    fn assemble(&self, operands: &[Value], site: Site<'_, 'p>) -> Result<Dag> {
        let len = operands[1..].iter().find_map(Value::as_list).map_or(0, <[_]>::len);
        let column = |list: &Value| match list {
            Value::Unset => Ok(vec![Value::Unset; len]),
            Value::List(items) if items.len() == len => Ok(items.to_vec()),
            _ => Err(self.mismatch(site, &format!("a list of {len}"), list)),
        };
        let rows = column(&operands[1])?.into_iter().zip(column(&operands[2])?);
        let arguments = rows.map(|(value, name)| Ok((value, self.dag_name(&name, site)?)));
        Ok(Dag {
            operator: operands[0].clone(),
            name: None,
            arguments: arguments.collect::<Result<_>>()?,
        })
    }

    fn dag_name(&self, name: &Value, site: Site<'_, 'p>) -> Result<Option<Arc<str>>> {
        if *name == Value::Unset { Ok(None) } else { Ok(Some(self.string(name, site)?.into())) }
    }

    /// The argument that a number or a name stands for.
    fn argument_index(&self, dag: &Dag, key: &Value, site: Site<'_, 'p>) -> Result<usize> {
        let Value::String(name) = key else {
            return self.index(self.int(key, site)?, dag.arguments.len(), site);
        };
        let index = dag.arguments.iter().position(|it| it.1.as_ref() == Some(name));
        index.ok_or_else(|| self.error(site, format!("the dag has no argument '{name}'")))
    }
}
