//! Runs statements.

use std::sync::Arc;

use super::record::Lets;
use super::{Env, Evaluator, Site};
use crate::source::Result;
use crate::symbol::Symbol;
use crate::syntax::{Expr, Instance, Item, Statement, Variable};
use crate::value::Value;

/// What the statements around a `def` add to it.
#[derive(Clone, Default)]
pub(super) struct Context<'c, 'p> {
    /// These come before its body.
    lets: Lets<'p>,
    defm: Option<&'c Defm<'c, 'p>>,
}

/// A `defm` that is running. Its classes, and the `let`s around it, come after a `def`'s body.
struct Defm<'c, 'p> {
    classes: &'p [Instance],
    env: &'c Env<'p>,
    context: &'c Context<'c, 'p>,
}

impl<'p> Evaluator<'p> {
    pub(super) fn statements(
        &mut self,
        statements: &'p [Statement],
        env: &mut Env<'p>,
        context: &Context<'_, 'p>,
    ) -> Result {
        statements.iter().try_for_each(|statement| self.statement(statement, env, context))
    }

    fn statement(
        &mut self,
        statement: &'p Statement,
        env: &mut Env<'p>,
        context: &Context<'_, 'p>,
    ) -> Result {
        self.steps += 1;
        match statement {
            Statement::Class(id) => self.classes[*id] = (env.clone(), context.lets.clone()),
            Statement::Multiclass(id) => self.multiclasses[*id] = env.clone(),
            Statement::Def { name, parents, body, at } => {
                self.def(name.as_ref(), parents, body, Site { at: *at, env }, context)?;
            }
            Statement::Defm { name, multiclasses, classes } => {
                let name = self.name(name.as_ref(), env)?.unwrap_or_else(|| self.anonymous_name());
                let defm = Defm { classes, env, context };
                let inside = Context { lets: Lets::default(), defm: Some(&defm) };
                for instance in multiclasses {
                    self.expand(instance, &name, env, &inside)?;
                }
            }
            Statement::Defset { name, ty, body, at } => {
                let first = self.defined.len();
                self.statements(body, env, context)?;
                let set = self.defined[first..].iter().map(|&id| Value::Record(id)).collect();
                let site = Site { at: *at, env };
                let set = self.convert(Value::List(set), ty, site)?;
                self.define_global(*name, set, site)?;
            }
            Statement::Global(name, expr) => {
                let value = self.evaluate(expr, env)?;
                self.define_global(*name, value, Site { at: expr.at, env })?;
            }
            Statement::Defvar(variable, expr) => {
                env.bind_lazily(*variable, (expr, env.clone(), None));
            }
            Statement::Foreach(variable, range, body) => {
                let site = Site { at: range.at, env };
                let range = self.evaluate(range, env)?;
                for item in self.list(&range, site)? {
                    self.spend(2, site)?;
                    self.statements(body, &mut env.with(*variable, item.clone()), context)?;
                }
            }
            Statement::If(condition, then, otherwise) => {
                let branch = if self.holds(condition, env)? { then } else { otherwise };
                self.statements(branch, &mut env.clone(), context)?;
            }
            Statement::Let(lets, body) => {
                self.steps += context.lets.len() + lets.len();
                let added = lets.iter().map(|it| (it, env.clone()));
                let lets = context.lets.iter().cloned().chain(added).collect();
                self.statements(body, &mut env.clone(), &Context { lets, defm: context.defm })?;
            }
            Statement::Assert(assert) => self.assert(assert, env)?,
            Statement::Nothing => {}
        }
        Ok(())
    }

    fn define_global(&mut self, name: Symbol, value: Value, site: Site<'_, 'p>) -> Result {
        let text = &self.symbols[name];
        if self.by_name.contains_key(text) || self.globals.insert(name, value).is_some() {
            return Err(self.error(site, format!("'{text}' is defined twice")));
        }
        Ok(())
    }

    fn name(&mut self, name: Option<&'p Expr>, env: &Env<'p>) -> Result<Option<Arc<str>>> {
        let Some(expr) = name else { return Ok(None) };
        let name = self.evaluate(expr, env)?;
        self.text(&name, Site { at: expr.at, env }).map(Some)
    }

    fn def(
        &mut self,
        name: Option<&'p Expr>,
        parents: &'p [Instance],
        body: &'p [Item],
        site: Site<'_, 'p>,
        context: &Context<'_, 'p>,
    ) -> Result {
        let name = self.name(name, site.env)?;
        let id = self.begin(name, site)?;
        let origin = site.env.origin_of(None, site.at);
        let env = Env { this: Some(id), origin, ..site.env.clone() };
        self.fill(id, parents, &context.lets, body, env)?;
        for defm in std::iter::successors(context.defm, |defm| defm.context.defm) {
            self.fill(id, defm.classes, &defm.context.lets, &[], defm.env.clone())?;
        }
        self.defined.push(id);
        self.finish(id, site)
    }

    /// Runs a multiclass.
    fn expand(
        &mut self,
        instance: &'p Instance,
        name: &Arc<str>,
        caller: &Env<'p>,
        context: &Context<'_, 'p>,
    ) -> Result {
        let multiclass = &self.program.multiclasses[instance.template];
        let name_value = Value::String(name.clone());
        let mut env = self.multiclasses[instance.template].with(Variable::NAME, name_value);
        Self::bind_parameters(multiclass, instance, &[], caller, &mut env);
        self.steps += 4 + multiclass.parameters.len();
        self.nested(Site { at: instance.at, env: caller }, |this| {
            for parent in &multiclass.parents {
                this.expand(parent, name, &env, context)?;
            }
            this.statements(&multiclass.body, &mut env, context)
        })
    }
}
