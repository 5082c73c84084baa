//! Builds one record: inherits its classes, notes its `let`s, and computes its fields.

use std::rc::Rc;
use std::sync::Arc;

use super::{Env, Evaluator, Site};
use crate::records::{FieldData, RecordData};
use crate::source::{Position, Result};
use crate::symbol::Symbol;
use crate::syntax::{
    Assert, ClassId, Expr, Instance, Item, Let, Program, Template, Type, Variable,
};
use crate::value::{RecordId, Value};

/// The `let ... in` statements that are open, from the outermost, each with what its values see.
pub(super) type Lets<'p> = Rc<[(&'p Let, Env<'p>)]>;

pub(super) struct Draft<'p> {
    pub(super) name: Arc<str>,
    pub(super) is_anonymous: bool,
    pub(super) classes: Vec<ClassId>,
    fields: Vec<Field<'p>>,
    asserts: Vec<(&'p Assert, Env<'p>)>,
    at: Position,
}

struct Field<'p> {
    name: Symbol,
    ty: &'p Type,
    has_keyword: bool,
    at: Position,
    state: State<'p>,
}

enum State<'p> {
    /// Its expression, and the later `let`s of some of its bits.
    Waiting(Option<(&'p Expr, Env<'p>)>, Vec<(&'p Let, Env<'p>)>),
    Computing,
    Done(Value),
}

impl Draft<'_> {
    pub(super) fn into_data(self, program: &Program) -> RecordData {
        let fields =
            self.fields.into_iter().map(|Field { name, has_keyword, at, state, .. }| {
                let State::Done(value) = state else {
                    unreachable!("each record has been finished")
                };
                FieldData { name, value, has_keyword, at }
            });
        RecordData {
            name: self.name,
            is_anonymous: self.is_anonymous,
            classes: self.classes.iter().map(|&class| program.classes[class].name).collect(),
            fields: fields.collect(),
            at: self.at,
        }
    }
}

impl<'p> Evaluator<'p> {
    pub(super) fn draft(&self, id: RecordId) -> &Draft<'p> {
        &self.records[id.0 as usize]
    }

    fn draft_mut(&mut self, id: RecordId) -> &mut Draft<'p> {
        &mut self.records[id.0 as usize]
    }

    /// Adds a record with no fields. With no name it is anonymous.
    pub(super) fn begin(&mut self, name: Option<Arc<str>>, site: Site<'_, 'p>) -> Result<RecordId> {
        self.spend(40, site)?;
        let id = RecordId(self.records.len() as u32);
        let is_anonymous = name.is_none();
        let name = name.unwrap_or_else(|| self.anonymous_name());
        if let Some(earlier) = self.by_name.insert(name.clone(), id) {
            let note = (self.sources.place(self.draft(earlier).at), "it is defined here".into());
            let error = self.error(site, format!("'{name}' is defined twice"));
            return Err(error.with_notes([note].into_iter()));
        }
        self.records.push(Draft {
            name,
            is_anonymous,
            classes: Vec::new(),
            fields: Vec::new(),
            asserts: Vec::new(),
            at: site.at,
        });
        Ok(id)
    }

    /// Binds a template's parameters in `env`. The arguments are computed in `caller` when they are
    /// needed, unless their `values` are given.
    pub(super) fn bind_parameters<B>(
        template: &'p Template<B>,
        instance: &'p Instance,
        values: &[Option<Value>],
        caller: &Env<'p>,
        env: &mut Env<'p>,
    ) {
        env.origin = caller.origin_of(Some(template.name), instance.at);
        for (index, parameter) in template.parameters.iter().enumerate() {
            let ty = Some(&parameter.ty);
            if let Some(Some(value)) = values.get(index) {
                env.bind(parameter.variable, value.clone());
            } else if let Some(Some(argument)) = instance.arguments.get(index) {
                env.bind_lazily(parameter.variable, (argument, caller.clone(), ty));
            } else if let Some(default) = &parameter.default {
                env.bind_lazily(parameter.variable, (default, env.clone(), ty));
            }
        }
    }

    pub(super) fn inherit(
        &mut self,
        id: RecordId,
        instance: &'p Instance,
        values: &[Option<Value>],
        caller: &Env<'p>,
    ) -> Result {
        let class = &self.program.classes[instance.template];
        let (mut env, lets) = self.classes[instance.template].clone();
        env.this = Some(id);
        env.bind(Variable::NAME, Value::String(self.draft(id).name.clone()));
        Self::bind_parameters(class, instance, values, caller, &mut env);
        let site = Site { at: instance.at, env: caller };
        self.spend(2 * class.parameters.len() + self.draft(id).classes.len() / 16, site)?;
        self.nested(site, |this| this.fill(id, &class.parents, &lets, &class.body, env))?;
        self.draft_mut(id).classes.push(instance.template);
        Ok(())
    }

    /// Gives a record what one class or `def` has.
    pub(super) fn fill(
        &mut self,
        id: RecordId,
        parents: &'p [Instance],
        lets: &Lets<'p>,
        body: &'p [Item],
        mut env: Env<'p>,
    ) -> Result {
        for parent in parents {
            self.inherit(id, parent, &[], &env)?;
        }
        self.assign_all(id, lets)?;
        for item in body {
            match item {
                &Item::Field { name, ref ty, ref value, has_keyword, at } => {
                    let state = State::Waiting(value.as_ref().map(|it| (it, env.clone())), vec![]);
                    let index = self.find_field(id, name);
                    self.spend(2, Site { at, env: &env })?;
                    let fields = &mut self.draft_mut(id).fields;
                    match index {
                        Some(index) => (fields[index].state, fields[index].at) = (state, at),
                        None => fields.push(Field { name, ty, has_keyword, at, state }),
                    }
                }
                Item::Let(assignment) => self.assign(id, assignment, &env)?,
                Item::Defvar(variable, value) => {
                    self.spend(2, Site { at: value.at, env: &env })?;
                    env.bind_lazily(*variable, (value, env.clone(), None));
                }
                Item::Assert(assert) => {
                    self.spend(2, Site { at: assert.condition.at, env: &env })?;
                    self.draft_mut(id).asserts.push((assert, env.clone()));
                }
            }
        }
        Ok(())
    }

    fn find_field(&mut self, id: RecordId, name: Symbol) -> Option<usize> {
        self.steps += self.draft(id).fields.len() / 64;
        self.draft(id).fields.iter().position(|field| field.name == name)
    }

    fn field_index(&mut self, id: RecordId, name: Symbol, site: Site<'_, 'p>) -> Result<usize> {
        self.find_field(id, name).ok_or_else(|| {
            let text = format!("'{}' has no field '{}'", self.draft(id).name, self.symbols[name]);
            self.error(site, text)
        })
    }

    pub(super) fn assign_all(&mut self, id: RecordId, lets: &Lets<'p>) -> Result {
        lets.iter().try_for_each(|(assignment, env)| self.assign(id, assignment, env))
    }

    fn assign(&mut self, id: RecordId, assignment: &'p Let, env: &Env<'p>) -> Result {
        let site = Site { at: assignment.at, env };
        self.spend(1, site)?;
        let index = self.field_index(id, assignment.name, site)?;
        let field = &mut self.draft_mut(id).fields[index];
        field.at = assignment.at;
        match (&assignment.bits, &mut field.state) {
            (Some(_), State::Waiting(_, parts)) => parts.push((assignment, env.clone())),
            _ => field.state = State::Waiting(Some((&assignment.value, env.clone())), Vec::new()),
        }
        Ok(())
    }

    /// Computes every field, and checks the assertions.
    pub(super) fn finish(&mut self, id: RecordId, site: Site<'_, 'p>) -> Result {
        for index in 0..self.draft(id).fields.len() {
            self.field_at(id, index, site)?;
        }
        for (assert, env) in std::mem::take(&mut self.draft_mut(id).asserts) {
            self.assert(assert, &env)?;
        }
        Ok(())
    }

    pub(super) fn assert(&mut self, assert: &'p Assert, env: &Env<'p>) -> Result {
        if self.holds(&assert.condition, env)? {
            return Ok(());
        }
        let site = Site { at: assert.condition.at, env };
        let message = self.evaluate(&assert.message, env)?;
        Err(self.error(site, format!("assertion failed: {}", self.text(&message, site)?)))
    }

    pub(super) fn field(
        &mut self,
        id: RecordId,
        name: Symbol,
        site: Site<'_, 'p>,
    ) -> Result<Value> {
        let index = self.field_index(id, name, site)?;
        self.field_at(id, index, site)
    }

    fn field_at(&mut self, id: RecordId, index: usize, site: Site<'_, 'p>) -> Result<Value> {
        let field = &mut self.draft_mut(id).fields[index];
        if let State::Done(value) = &field.state {
            return Ok(value.clone());
        }
        let Field { name, ty, .. } = *field;
        let State::Waiting(whole, parts) = std::mem::replace(&mut field.state, State::Computing)
        else {
            return Err(self.error(site, format!("'{}' depends on itself", self.symbols[name])));
        };
        let mut value = match whole {
            Some((expr, env)) => self.typed(expr, &env, Some(ty))?,
            None => self.convert(Value::Unset, ty, site)?,
        };
        for (assignment, env) in parts {
            value = self.with_bits(&value, assignment, &env)?;
        }
        self.draft_mut(id).fields[index].state = State::Done(value.clone());
        Ok(value)
    }

    /// A value after `let field{bits} = ...`.
    fn with_bits(&mut self, value: &Value, assignment: &'p Let, env: &Env<'p>) -> Result<Value> {
        let site = Site { at: assignment.at, env };
        let Value::Bits(bits) = value else { return Err(self.mismatch(site, "`bits`", value)) };
        self.spend(bits.len(), site)?;
        let mut bits = bits.to_vec();
        let places = self.indices(assignment.bits.as_deref().unwrap_or_default(), env)?;
        if let Value::Bits(new) =
            self.typed(&assignment.value, env, Some(&Type::Bits(places.len())))?
        {
            for (&place, bit) in places.iter().rev().zip(&*new) {
                let place = self.index(place, bits.len(), site)?;
                bits[place] = bit.clone();
            }
        }
        Ok(Value::Bits(bits.into()))
    }

    /// The anonymous record `Class<arguments>`.
    pub(super) fn instantiate(
        &mut self,
        instance: &'p Instance,
        env: &Env<'p>,
    ) -> Result<RecordId> {
        let site = Site { at: instance.at, env };
        let parameters = &self.program.classes[instance.template].parameters;
        let mut values = Vec::with_capacity(parameters.len());
        for (parameter, argument) in parameters.iter().zip(&instance.arguments) {
            let value = argument.as_ref().map(|it| self.typed(it, env, Some(&parameter.ty)));
            let value = value.transpose()?;
            self.weigh(value.as_ref().unwrap_or(&Value::Unset), site)?;
            values.push(value);
        }
        let key = (instance.template, values);
        if let Some(&id) = self.instances.get(&key) {
            return Ok(id);
        }
        let id = self.begin(None, site)?;
        self.inherit(id, instance, &key.1, env)?;
        self.instances.insert(key, id);
        self.finish(id, site).map(|()| id)
    }
}
