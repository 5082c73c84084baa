//! Dialect conversion: one visit to each op, with no rollback.

mod attached;
mod converter;
mod driver;
mod route;
mod structure;

use std::panic::Location;

use rustc_hash::FxHashMap;
use xopt_ir::prelude::*;

pub use attached::AttachedRules;
pub use converter::Converter;
pub use route::lower_to;

use crate::PassCx;

type TypeMap<'a> = dyn Fn(Type) -> Option<Types> + Sync + 'a;
type Build<'a> = dyn Fn(Op, &mut Ir, &mut Converter<'_>) -> Result<Values, String> + Sync + 'a;

type Legality<'a> = dyn Fn(&Ir, Op) -> bool + Sync + 'a;
type Cast<'a> = dyn Fn(&mut Ir, &[Value], &[Type]) -> Option<Values> + Sync + 'a;

struct Rule<'a> {
    /// The path of its function.
    name: &'static str,
    added_at: &'static Location<'static>,
    build: Box<Build<'a>>,
}

impl Rule<'_> {
    fn label(&self) -> String {
        match self.name.strip_suffix("::{{closure}}") {
            Some(function) => {
                let function = function.split_once('<').map_or(function, |(plain, _)| plain);
                format!("the rule in {function} at {}", self.added_at)
            }
            None => self.name.into(),
        }
    }
}

/// Replaces some ops by others, and perhaps some types by others.
///
/// Give it a rule for each op and a mapping for each type. Functions, calls, returns, branches,
/// block arguments, ops that implement `RegionFlow` and those that are `TypeAgnostic` need no rule.
/// Where converted code meets code that is not, a [cast](Conversion::cast_with) stands between them.
///
/// Ops are visited first to last, outer before inner, and so are those that rules build. Isolated
/// ops are converted in parallel.
pub struct Conversion<'a> {
    illegal: Vec<&'a str>,
    legal: Vec<Box<Legality<'a>>>,
    casts: Vec<Box<Cast<'a>>>,
    types: Vec<Box<TypeMap<'a>>>,
    rules: FxHashMap<OpName, Vec<Rule<'a>>>,
    is_backwards: bool,
    scope: Scope,
}

/// Which ops a conversion visits.
#[derive(Clone, Copy)]
enum Scope {
    Root,
    Within(Op),
    Only(Op),
}

/// Whether a list of dialects and ops has this op.
fn covers(list: &[&str], op: OpName) -> bool {
    list.contains(&op.dialect_name()) || list.contains(&op.as_str())
}

impl<'a> Conversion<'a> {
    /// A conversion that is to remove these dialects or ops, such as `"scf"` or `"scf.for"`.
    pub fn of(illegal: &[&'a str]) -> Conversion<'a> {
        Conversion {
            illegal: illegal.to_vec(),
            legal: Vec::new(),
            casts: Vec::new(),
            types: Vec::new(),
            rules: FxHashMap::default(),
            is_backwards: false,
            scope: Scope::Root,
        }
    }

    /// Adds all that the linked crates attach to this name with [`conversion`](macro@crate::conversion).
    /// Use the name of the pass, so that `--lower-to` knows what it now consumes.
    #[must_use]
    pub fn named(mut self, name: &str) -> Self {
        for rules in AttachedRules::of(name) {
            self.illegal.extend(rules.consumes);
            self = (rules.add)(self);
        }
        self
    }

    /// Leaves alone each op that passes a test, whatever its name and its types.
    #[must_use]
    pub fn legal_if(mut self, test: impl Fn(&Ir, Op) -> bool + Sync + 'a) -> Self {
        self.legal.push(Box::new(test));
        self
    }

    /// Adds a way to turn values into others of some types, from old to new or the reverse. It builds at
    /// the cursor, or declines. If all decline, the cast is a `builtin.unrealized_conversion_cast`.
    #[must_use]
    pub fn cast_with(
        mut self,
        build: impl Fn(&mut Ir, &[Value], &[Type]) -> Option<Values> + Sync + 'a,
    ) -> Self {
        self.casts.push(Box::new(build));
        self
    }

    /// Replaces each type for which `map` gives another. The first mapping that answers counts.
    /// Function types and the elements of memrefs and tensors follow.
    #[must_use]
    pub fn map_type(self, map: impl Fn(Type) -> Option<Type> + Sync + 'a) -> Self {
        self.split_type(move |ty| Some(smallvec![map(ty)?]))
    }

    /// As [`Conversion::map_type`], where a value becomes any number of values.
    #[must_use]
    pub fn split_type(mut self, map: impl Fn(Type) -> Option<Types> + Sync + 'a) -> Self {
        self.types.push(Box::new(map));
        self
    }

    /// Adds a rule for one kind of op. An op's rules are tried in order.
    ///
    /// A rule runs with the cursor before `op`, whose operands are still the original ones; the
    /// [`Converter`] has what they have become. It builds what replaces the op and returns the new
    /// results, all of the converted types or all of the original ones. Or it declines, before it
    /// has changed anything, and says why.
    #[must_use]
    #[track_caller]
    pub fn rule<O: OpKind, R: IntoValues, F>(self, rule: F) -> Self
    where
        F: Fn(O, &mut Ir, &mut Converter<'_>) -> Result<R, String> + Sync + 'a,
    {
        let build = move |op, ir: &mut Ir, cx: &mut Converter<'_>| {
            rule(O::from_op_unchecked(op), ir, cx).map(|new| new.into_values(ir))
        };
        self.add(O::name(), std::any::type_name::<F>(), Box::new(build))
    }

    /// As [`Conversion::rule`], for several kinds of op.
    #[must_use]
    #[track_caller]
    pub fn rule_for<R: IntoValues, F>(mut self, ops: &[OpName], rule: F) -> Self
    where
        F: Fn(Op, &mut Ir, &mut Converter<'_>) -> Result<R, String> + Copy + Sync + 'a,
    {
        for &op in ops {
            let build = move |op, ir: &mut Ir, cx: &mut Converter<'_>| {
                rule(op, ir, cx).map(|new| new.into_values(ir))
            };
            self = self.add(op, std::any::type_name::<F>(), Box::new(build));
        }
        self
    }

    /// Adds a rule that replaces a `From` by a `To` with the same operands and results, converted.
    /// Attributes and regions are left behind.
    #[must_use]
    #[track_caller]
    pub fn rename<From: OpKind, To: OpKind>(self) -> Self {
        self.rule(|op: From, ir, cx| {
            let mut state = OpState::new(To::name());
            let operands = Values::from_iter(ir.operands(op));
            cx.values(ir, &operands).into_iter().for_each(|operand| _ = state.operands(&[operand]));
            Ok(ir.build(state.results(&cx.types(&ir.result_types(op)))))
        })
    }

    #[track_caller]
    fn add(mut self, op: OpName, name: &'static str, build: Box<Build<'a>>) -> Self {
        self.rules.entry(op).or_default().push(Rule { name, added_at: Location::caller(), build });
        self
    }

    /// Visits each block's ops last to first. Rules that split blocks then move no op twice.
    #[must_use]
    pub fn backwards(self) -> Self {
        Conversion { is_backwards: true, ..self }
    }

    /// Converts only what is in `op`, rather than all that is in the root.
    #[must_use]
    pub fn within(self, op: impl Into<Op>) -> Self {
        Conversion { scope: Scope::Within(op.into()), ..self }
    }

    /// Converts only `op`: neither what is in it, nor what its rule builds.
    #[must_use]
    pub fn only(self, op: impl Into<Op>) -> Self {
        Conversion { scope: Scope::Only(op.into()), ..self }
    }

    /// Converts all that is in the root. An op or a type that should go and does not is an error,
    /// which says why each rule declined.
    pub fn full(&self, ir: &mut Ir) -> Result {
        let left = driver::convert(self, ir)?;
        let more = left.len().saturating_sub(LEFTOVERS_SHOWN);
        let errors = left.iter().take(LEFTOVERS_SHOWN).map(|it| {
            let error = Diagnostic::error(it.loc, format_args!("'{}' op is not converted", it.op));
            Err(it.reasons.iter().fold(error, |error, reason| error.note(it.loc, reason)))
        });
        Diagnostic::collect(errors).map_err(|all| match more {
            0 => all,
            _ => all.note(Loc::UNKNOWN, format_args!("nor are {more} more ops")),
        })
    }

    /// Converts what it can. Each op that it leaves gets a [remark](PassCx::remark) that says why.
    pub fn partial(&self, ir: &mut Ir, cx: &PassCx<'_>) -> Result {
        for driver::Leftover { op, loc, reasons } in driver::convert(self, ir)? {
            cx.remark(ir, loc, format_args!("'{op}' op is not converted: {}", reasons.join("; ")));
        }
        Ok(())
    }
}

const LEFTOVERS_SHOWN: usize = 20;
