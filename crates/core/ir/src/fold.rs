//! The fold registry: simplifications that only read, and build no ops.

use std::ops::Deref;

use smallvec::{SmallVec, smallvec};
use xopt_num::{Float, Int};

use crate::{
    Attr, AttrKind, Diagnostic, Ir, Op, OpName, Severity, Trait, Type, Value, Values, semantics,
};

/// What stands for one result of a folded op; also any index that is a value or a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Folded {
    /// A value that exists already.
    Value(Value),
    /// A constant.
    Constant(Attr),
}

/// The answer of a fold hook. Make one with `.into()` from a value, an attribute or an [`Update`],
/// or with `.collect()` for several results.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fold {
    /// The op is not needed: these stand for its results.
    Replace(SmallVec<[Folded; 1]>),
    /// The op stays, in a simpler form.
    Update(Update),
}

/// Changes to an op's own operands and attributes, applied in order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Update(Vec<Change>);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Change {
    Operand(usize, Value),
    Operands(Values),
    Group(&'static str, Values),
    Attr(&'static str, Option<Attr>),
    Flags(crate::ArithFlags),
}

impl Update {
    /// No change yet.
    pub fn new() -> Update {
        Update::default()
    }

    fn with(mut self, change: Change) -> Update {
        self.0.push(change);
        self
    }

    /// Replaces one operand.
    pub fn operand(self, index: usize, value: Value) -> Update {
        self.with(Change::Operand(index, value))
    }

    /// Replaces all operands.
    pub fn operands(self, values: &[Value]) -> Update {
        self.with(Change::Operands(values.into()))
    }

    /// Replaces the operands of the field of this name.
    pub fn group(self, field: &'static str, values: &[Value]) -> Update {
        self.with(Change::Group(field, values.into()))
    }

    /// Sets an attribute.
    pub fn attr(self, name: &'static str, value: impl Into<Attr>) -> Update {
        self.with(Change::Attr(name, Some(value.into())))
    }

    /// Removes an attribute, or resets it to its default.
    pub fn remove_attr(self, name: &'static str) -> Update {
        self.with(Change::Attr(name, None))
    }

    /// As [`Ir::set_arith_flags`].
    pub fn arith_flags(self, flags: crate::ArithFlags) -> Update {
        self.with(Change::Flags(flags))
    }

    /// Makes the changes.
    #[track_caller]
    pub fn apply(self, ir: &mut Ir, op: Op) {
        for change in self.0 {
            match change {
                Change::Operand(index, value) => ir.set_operand(op, index, value),
                Change::Operands(values) => ir.set_operands(op, &values),
                Change::Attr(name, value) => ir.change_attr(op, name.as_bytes(), value),
                Change::Flags(flags) => ir.set_arith_flags(op, flags),
                Change::Group(field, values) => {
                    let name = ir.name(op);
                    match name.def().operands.iter().position(|it| it.name == field) {
                        Some(group) => ir.set_operand_group(op, group, &values),
                        None => panic!("'{name}' has no operand field `{field}`"),
                    }
                }
            }
        }
    }
}

impl From<Value> for Folded {
    fn from(value: Value) -> Folded {
        Folded::Value(value)
    }
}

impl From<Attr> for Folded {
    fn from(attr: Attr) -> Folded {
        Folded::Constant(attr)
    }
}

impl<T: Into<Folded>> From<T> for Fold {
    fn from(only: T) -> Fold {
        Fold::Replace(smallvec![only.into()])
    }
}

impl From<Update> for Fold {
    fn from(update: Update) -> Fold {
        Fold::Update(update)
    }
}

impl<T: Into<Folded>> FromIterator<T> for Fold {
    fn from_iter<I: IntoIterator<Item = T>>(results: I) -> Fold {
        Fold::Replace(results.into_iter().map(Into::into).collect())
    }
}

/// What a fold hook reads: the [`Ir`], and the operands that an analysis knows to be constant.
pub struct Folder<'a> {
    ir: &'a Ir,
    assumed: &'a [(Value, Attr)],
}

impl Deref for Folder<'_> {
    type Target = Ir;

    fn deref(&self) -> &Ir {
        self.ir
    }
}

impl Folder<'_> {
    /// The constant that a value is, or is known to equal.
    #[inline]
    pub fn constant(&self, value: Value) -> Option<Attr> {
        let assumed = || self.assumed.iter().find(|it| it.0 == value).map(|it| it.1);
        self.ir.constant(value).or_else(assumed)
    }
}

macro_rules! constant_readers {
    ($($reader:ty),*) => {$(
        impl $reader {
            /// The integer that a value is, in every lane.
            #[inline]
            #[track_caller]
            pub fn const_int(&self, value: Value) -> Option<Int> {
                self.constant(value)?.as_splat()?.into_int()
            }

            /// The signed integer that a value is in every lane, if it fits.
            #[inline]
            #[track_caller]
            pub fn const_i64(&self, value: Value) -> Option<i64> {
                self.const_int(value)?.to_i64()
            }

            /// The float that a value is, in every lane.
            #[inline]
            #[track_caller]
            pub fn const_float(&self, value: Value) -> Option<Float> {
                self.constant(value)?.as_splat()?.into_float()
            }
        }
    )*};
}

constant_readers!(Ir, Folder<'_>);

pub(crate) type ConstantFoldFn =
    &'static (dyn Fn(Op, &Ir, &[Attr]) -> Option<SmallVec<[Attr; 1]>> + Sync);
pub(crate) type FoldFn = &'static (dyn Fn(Op, &Folder<'_>) -> Option<Fold> + Sync);

/// A registered fold: see [`fold`](macro@crate::fold).
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct FoldHook {
    name: &'static str,
    run: Run,
}

#[derive(Clone, Copy)]
enum Run {
    OnConstants(ConstantFoldFn),
    OnValues(FoldFn),
}

impl FoldHook {
    pub(crate) fn evaluation() -> FoldHook {
        FoldHook::constant("eval", &semantics::fold_lanes)
    }

    pub(crate) fn constant(name: &'static str, run: ConstantFoldFn) -> FoldHook {
        FoldHook { name, run: Run::OnConstants(run) }
    }

    pub(crate) fn general(name: &'static str, run: FoldFn) -> FoldHook {
        FoldHook { name, run: Run::OnValues(run) }
    }

    /// The path of its function, or `eval` for the fold that an op's `eval` gives.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Whether it maps constant operands to constant results.
    pub fn is_on_constants(&self) -> bool {
        matches!(self.run, Run::OnConstants(_))
    }
}

impl OpName {
    /// The fold hooks of this op, in the order that they are asked: its own, then its dialect's.
    #[doc(hidden)]
    pub fn fold_hooks(self) -> &'static [FoldHook] {
        &self.attached().folds
    }
}

impl Ir {
    /// Asks the fold hooks about an op. Returns the first answer, and the name of its hook.
    #[inline]
    #[track_caller]
    pub fn fold(&self, op: impl Into<Op>) -> Option<(Fold, &'static str)> {
        self.fold_assuming(op.into(), &[])
    }

    /// As [`Ir::fold`], taking some operands to equal constants.
    #[track_caller]
    pub fn fold_assuming(&self, op: Op, assumed: &[(Value, Attr)]) -> Option<(Fold, &'static str)> {
        let name = self.name(op);
        let folder = Folder { ir: self, assumed };
        let mut hooks = name.fold_hooks();
        if self.depends_on_index_width(op) {
            hooks = &hooks[..usize::from(name.def().can_evaluate())];
        }
        for hook in hooks {
            let answer = match hook.run {
                Run::OnValues(run) => run(op, &folder),
                Run::OnConstants(_)
                    if !self.operands(op).all(|it| folder.constant(it).is_some()) =>
                {
                    None
                }
                Run::OnConstants(run) => {
                    let operands: SmallVec<[Attr; 4]> =
                        self.operands(op).filter_map(|it| folder.constant(it)).collect();
                    run(op, self, &operands).map(Fold::from_iter)
                }
            };
            if let Some(fold) = answer.filter(|fold| self.is_progress(op, fold, hook.name)) {
                return Some((fold, hook.name));
            }
        }
        name.has_trait(Trait::Commutative).then(|| self.constants_last(op))?
    }

    /// In graphs and unreachable code an op can feed itself, and so "fold" to its own result.
    #[track_caller]
    fn is_progress(&self, op: Op, fold: &Fold, hook: &str) -> bool {
        let Fold::Replace(new) = fold else { return true };
        assert!(
            new.len() == self.results(op).len(),
            "{hook} must answer for each result of '{}'",
            self.name(op)
        );
        self.results(op).zip(new).all(|(old, new)| match *new {
            Folded::Constant(_) => true,
            Folded::Value(new) => self.defining_op(new) != Some(op) && self.ty(new) == self.ty(old),
        })
    }

    fn constants_last(&self, op: Op) -> Option<(Fold, &'static str)> {
        let is_constant = |value: &Value| self.constant(*value).is_some();
        if self.operands(op).is_sorted_by_key(|value| is_constant(&value)) {
            return None;
        }
        let mut operands: Values = self.operands(op).collect();
        operands.sort_by_key(is_constant);
        Some((Update::new().operands(&operands).into(), "Commutative"))
    }

    /// Builds a constant at the cursor, with the dialect of the attribute or else that of `like`.
    #[track_caller]
    pub fn materialize(&mut self, like: OpName, value: Attr, ty: Type) -> Option<Value> {
        let own = match value.kind() {
            AttrKind::Dialect { kind, .. } => kind.name().split('.').next(),
            _ => None,
        };
        for name in own.into_iter().chain([like.dialect_name()]) {
            if let Some(build) = self.dialects().dialect(name).and_then(|it| it.constant)
                && let Some(built) = build(self, value, ty)
            {
                return Some(built);
            }
        }
        self.represented_constant(value, ty)
    }

    /// For a type that has a `repr`, the constant op of the type's own dialect.
    fn represented_constant(&mut self, value: Attr, ty: Type) -> Option<Value> {
        let crate::TypeKind::Dialect { kind, .. } = ty.kind() else { return None };
        if value.ty()? != ty.repr() {
            return None;
        }
        let dialect = kind.name().split('.').next()?;
        let fits = |op: &OpName| match (op.def().props, op.def().results) {
            ([prop], [result]) => (prop.property.admits)(value) && (result.constraint.admits)(ty),
            _ => false,
        };
        let constants =
            self.dialects().unsorted_ops().filter(|op| op.has_trait(Trait::ConstantLike));
        let own = constants.filter(|op| op.dialect_name() == dialect).filter(fits);
        let mut state = crate::OpState::new(own.min_by_key(|op| op.as_str())?);
        state.results(&[ty]).prop(0, value);
        let constant = self.build(&mut state);
        Some(self.result(constant, 0))
    }

    /// Builds, just before `op`, the values that its fold gave. Builds nothing if one cannot be.
    #[track_caller]
    #[doc(hidden)]
    pub fn materialize_all(&mut self, op: Op, results: &[Folded]) -> Option<Values> {
        let (before, name, old) = (self.prev_op(op), self.name(op), self.results(op));
        let values: Option<Values> = self.at(crate::Point::Before(op), |ir| {
            ir.focus(op);
            let value = |(old, new): (Value, &Folded)| match *new {
                Folded::Value(value) => Some(value),
                Folded::Constant(attr) => ir.materialize(name, attr, ir.ty(old)),
            };
            old.zip(results).map(value).collect()
        });
        if values.is_some() {
            return values;
        }
        while let Some(built) = self.prev_op(op).filter(|&it| Some(it) != before) {
            self.erase_op(built);
        }
        let dialect = name.dialect_name();
        if self.dialects().dialect(dialect).is_some_and(|it| it.constant.is_none()) {
            let text = format_args!(
                "'{name}' folds to a constant that no op can hold, so it stays; give the dialect a \
                 way to build one: `dialect!(name = \"{dialect}\", constant = ...)`"
            );
            self.warn_once(name, Diagnostic::new(Severity::Warning, self.loc(op), text));
        }
        None
    }

    /// Folds an op that was just built, and returns the values that stand for its results.
    #[track_caller]
    pub fn fold_now(&mut self, op: impl Into<Op>) -> Values {
        let op = op.into();
        while let Some((fold, _)) = self.fold(op) {
            let revision = self.revision();
            match fold {
                Fold::Update(update) => update.apply(self, op),
                Fold::Replace(results) => {
                    let Some(values) = self.materialize_all(op, &results) else { break };
                    self.replace_op(op, &values);
                    return values;
                }
            }
            if revision == self.revision() {
                break;
            }
        }
        self.results(op).collect()
    }
}
