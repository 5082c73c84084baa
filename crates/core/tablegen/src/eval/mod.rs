//! Evaluation by need (lazy evaluation, with memoization).
//!
//! Defining a record only notes, for each field, the last expression that was given to it and the
//! variables that this sees. A field is computed when it is first read, and all are when the record
//! ends. So in `class A { int x = 1; int y = x; } def B : A { let x = 2; }`, `B.y` is 2.
//!
//! Invariant: no field of a record is read before all its `let`s have been noted.

mod dags;
mod expressions;
mod operators;
mod record;
mod statements;
mod types;

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::records::Records;
use crate::source::{Error, Position, Result, Sources};
use crate::symbol::{Symbol, Symbols};
use crate::syntax::{ClassId, Expr, Program, Type, Variable};
use crate::value::{RecordId, Value};

const MAX_DEPTH: usize = 4000;

/// The work that one file may take. An expression, an item of a list and 16 bytes of text are each
/// one step.
const MAX_STEPS: usize = 40_000_000;

pub(crate) fn run(program: &Program, sources: Sources, symbols: Symbols) -> Result<Records> {
    let mut evaluator = Evaluator {
        program,
        sources: &sources,
        symbols: &symbols,
        records: Vec::new(),
        by_name: FxHashMap::default(),
        globals: FxHashMap::default(),
        instances: FxHashMap::default(),
        classes: Vec::from_iter(program.classes.iter().map(|_| Default::default())),
        multiclasses: Vec::from_iter(program.multiclasses.iter().map(|_| Env::default())),
        defined: Vec::new(),
        anonymous: 0,
        steps: 0,
        depth: 0,
    };
    evaluator.statements(&program.statements, &mut Env::default(), &Default::default())?;
    let Evaluator { records, by_name, .. } = evaluator;
    let all = records.into_iter().map(|record| record.into_data(program)).collect();
    let classes = program.classes.iter().map(|class| class.name).collect();
    Ok(Records { all, by_name, classes, symbols, sources })
}

struct Evaluator<'p> {
    program: &'p Program,
    sources: &'p Sources,
    symbols: &'p Symbols,
    records: Vec<record::Draft<'p>>,
    by_name: FxHashMap<Arc<str>, RecordId>,
    /// The variables of the outermost scope, and the sets.
    globals: FxHashMap<Symbol, Value>,
    /// The record of each `Class<arguments>`, which is made once.
    instances: FxHashMap<(ClassId, Vec<Option<Value>>), RecordId>,
    /// For each class, the variables and the `let`s around its definition.
    classes: Vec<(Env<'p>, record::Lets<'p>)>,
    multiclasses: Vec<Env<'p>>,
    /// What `def` statements have made, in order.
    defined: Vec<RecordId>,
    anonymous: usize,
    steps: usize,
    depth: usize,
}

/// What an expression sees.
#[derive(Clone, Default)]
struct Env<'p> {
    bindings: Option<Rc<Binding<'p>>>,
    /// The record whose fields are in scope.
    this: Option<RecordId>,
    origin: Option<Rc<Origin>>,
}

struct Binding<'p> {
    variable: Variable,
    value: OnceCell<Value>,
    /// How to compute the value, and the type that it must have.
    thunk: Option<(&'p Expr, Env<'p>, Option<&'p Type>)>,
    outer: Option<Rc<Binding<'p>>>,
}

/// A link in the chain of instantiations that errors show.
struct Origin {
    /// The template, or nothing for a `def`.
    template: Option<Symbol>,
    at: Position,
    outer: Option<Rc<Origin>>,
}

impl<'p> Env<'p> {
    fn bind(&mut self, variable: Variable, value: Value) {
        let outer = self.bindings.take();
        self.bindings =
            Some(Rc::new(Binding { variable, value: value.into(), thunk: None, outer }));
    }

    fn bind_lazily(&mut self, variable: Variable, thunk: (&'p Expr, Env<'p>, Option<&'p Type>)) {
        let outer = self.bindings.take();
        let binding = Binding { variable, value: OnceCell::new(), thunk: Some(thunk), outer };
        self.bindings = Some(Rc::new(binding));
    }

    fn with(&self, variable: Variable, value: Value) -> Env<'p> {
        let mut env = self.clone();
        env.bind(variable, value);
        env
    }

    fn origin_of(&self, template: Option<Symbol>, at: Position) -> Option<Rc<Origin>> {
        Some(Rc::new(Origin { template, at, outer: self.origin.clone() }))
    }
}

/// Where work is being done, for errors.
#[derive(Clone, Copy)]
struct Site<'e, 'p> {
    at: Position,
    env: &'e Env<'p>,
}

impl<'p> Evaluator<'p> {
    fn error(&self, site: Site<'_, 'p>, message: impl Into<String>) -> Error {
        let chain = std::iter::successors(site.env.origin.as_deref(), |it| it.outer.as_deref());
        let mut chain = Vec::from_iter(chain);
        // The ends of a long chain say most.
        let kept = Error::MAX_NOTES / 2;
        if chain.len() > 2 * kept {
            chain.drain(kept..chain.len() - kept);
        }
        let notes = chain.into_iter().map(|origin| {
            let note = match origin.template {
                Some(name) => format!("in this instantiation of '{}'", self.symbols[name]),
                None => "in this definition".into(),
            };
            (self.sources.place(origin.at), note)
        });
        self.sources.error(site.at, message).with_notes(notes)
    }

    /// Says that a value is not what was `wanted`.
    fn mismatch(&self, site: Site<'_, 'p>, wanted: &str, found: &Value) -> Error {
        let mut found = self.spelling(found);
        if found.len() > 80 {
            found = format!("{}...", &found[..found.floor_char_boundary(80)]);
        }
        self.error(site, format!("expected {wanted}, found {found}"))
    }

    fn spelling(&self, value: &Value) -> String {
        value.spelling(&|id| self.draft(id).name.clone())
    }

    fn spend(&mut self, steps: usize, site: Site<'_, 'p>) -> Result {
        self.steps = self.steps.saturating_add(steps);
        if self.steps > MAX_STEPS {
            return Err(self.error(site, "the file expands to too much"));
        }
        Ok(())
    }

    /// Does work that may recurse.
    fn nested<T>(
        &mut self,
        site: Site<'_, 'p>,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.spend(1, site)?;
        if self.depth >= MAX_DEPTH {
            return Err(self.error(site, "the recursion is too deep"));
        }
        self.depth += 1;
        let done = work(self);
        self.depth -= 1;
        done
    }

    /// Pays for a value as if it shared no part, since that is how it is compared and printed.
    fn weigh(&mut self, value: &Value, site: Site<'_, 'p>) -> Result {
        match value {
            Value::String(text) => self.spend(1 + text.len() / 16, site),
            Value::List(items) | Value::Bits(items) => {
                self.nested(site, |this| items.iter().try_for_each(|it| this.weigh(it, site)))
            }
            Value::Dag(dag) => self.nested(site, |this| {
                this.weigh(&dag.operator, site)?;
                dag.arguments.iter().try_for_each(|it| this.weigh(&it.0, site))
            }),
            _ => self.spend(1, site),
        }
    }

    fn variable(&mut self, variable: Variable, site: Site<'_, 'p>) -> Result<Value> {
        let mut next = site.env.bindings.as_deref();
        while let Some(binding) = next {
            if binding.variable != variable {
                next = binding.outer.as_deref();
                self.steps += usize::from(binding.variable.0 % 8 == 0);
                continue;
            }
            if let (None, Some((expr, env, ty))) = (binding.value.get(), &binding.thunk) {
                let value = self.typed(expr, env, *ty)?;
                _ = binding.value.set(value);
            }
            return Ok(binding.value.get().cloned().unwrap_or(Value::Unset));
        }
        Err(self.error(site, "this variable has no value yet"))
    }

    fn anonymous_name(&mut self) -> Arc<str> {
        self.anonymous += 1;
        format!("anonymous_{}", self.anonymous - 1).into()
    }
}
