//! Functions and calls.

use std::ops::Range;

use crate::{Attr, Ir, Op, Region, Result, Type, Value, ensure};

/// An op that can be called. Its first region is its body, which is empty in a declaration; its
/// `arg_attrs` and `res_attrs`, if it has them, hold a dictionary for each argument and result.
pub trait Function {
    /// Its function type.
    fn function_type(&self, ir: &Ir) -> Type;

    /// Whether its body may be copied into callers.
    fn may_inline(&self, _ir: &Ir) -> bool {
        true
    }

    /// Whether a call just runs this body on its arguments. It does not if the linker may choose another
    /// body, or if an argument is copied on the way. An analysis then learns nothing across the call.
    fn is_called_as_written(&self, _ir: &Ir) -> bool {
        true
    }

    /// Whether it has a linkage of its own, and so may be declared without being private.
    fn has_linkage(&self) -> bool {
        false
    }
}

/// What a [`Call`] calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callee {
    /// A symbol reference.
    Symbol(Attr),
    /// A value of function type.
    Value(Value),
}

/// An op that calls a [`Function`]. Its results are the function's.
pub trait Call {
    /// What is called.
    fn callee(&self, ir: &Ir) -> Callee;

    /// Which operands are the arguments.
    fn arguments(&self, ir: &Ir) -> Range<usize>;

    /// Whether the callee's body may take the place of this call.
    fn may_inline(&self, _ir: &Ir) -> bool {
        true
    }

    /// Changes an op that was copied from the callee, if it says something that held only there.
    fn adapt_inlined(&self, _ir: &mut Ir, _copy: Op) {}

    /// Builds, at the cursor, the cast that this call implies where an argument or a result has another
    /// type in the callee. Without one, such a call is not inlined.
    fn build_cast(&self, _ir: &mut Ir, _value: Value, _to: Type) -> Option<Value> {
        None
    }
}

/// A symbol that [linking](Ir::link) can match with one of its name. A [`Function`] is one without this.
pub trait Linkage {
    /// Whether it only says that something is defined elsewhere.
    fn is_declaration(&self, ir: &Ir) -> bool;

    /// The type that a declaration and its definition must agree on.
    fn linked_type(&self, ir: &Ir) -> Type;
}

/// A return that can be turned into a branch, which lets a body of several blocks be inlined.
pub trait Jump {
    /// Builds, at the cursor, an unconditional branch.
    fn build_jump(&self, ir: &mut Ir, dest: crate::Block, operands: &[Value]);
}

impl Ir {
    /// The nearest [`Function`] around an op.
    #[track_caller]
    pub fn enclosing_function(&self, op: impl Into<Op>) -> Option<Op> {
        self.ancestors(op).find(|&op| self.name(op).implements::<dyn Function>())
    }

    /// The [`Function`] that a direct [`Call`] calls.
    #[track_caller]
    pub fn called_function(&self, call: impl Into<Op>) -> Option<Op> {
        let call = call.into();
        let Callee::Symbol(name) = self.interface::<dyn Call>(call)?.callee(self) else {
            return None;
        };
        self.resolve_symbol(call, name).filter(|&op| self.name(op).implements::<dyn Function>())
    }

    /// The body of a [`Function`], unless it is only declared.
    #[track_caller]
    pub fn function_body(&self, function: impl Into<Op>) -> Option<Region> {
        self.regions(function).first().copied().filter(|&body| self.entry_block(body).is_some())
    }

    /// An attribute of one of a [`Function`]'s arguments.
    #[track_caller]
    pub fn arg_attr(&self, function: impl Into<Op>, index: usize, name: &str) -> Option<Attr> {
        self.attr(function, "arg_attrs")?.as_array()?.get(index)?.get(name)
    }
}

pub(crate) fn verify_function(op: Op, function: &dyn Function, ir: &Ir) -> Result {
    let (inputs, results) = function.function_type(ir).signature().unwrap_or_default();
    for (attr, what, wanted) in
        [("arg_attrs", "argument", inputs.len()), ("res_attrs", "result", results.len())]
    {
        let Some(all) = ir.attr(op, attr).and_then(Attr::as_array) else { continue };
        ensure!(
            ir,
            op,
            all.len() == wanted,
            "expects {what} attribute array to have the same number of elements as the number of \
             function {what}s, got {}, but expected {wanted}",
            all.len()
        );
        let mut entries = all.iter().filter_map(|it| it.as_dictionary()).flatten();
        let prefixed = entries.all(|(name, _)| name.as_bytes().contains(&b'.'));
        ensure!(ir, op, prefixed, "{what}s may only have dialect attributes");
    }
    let Some(entry) = ir.function_body(op).and_then(|body| ir.entry_block(body)) else {
        let is_public = ir.visibility(op) == crate::Visibility::Public;
        ensure!(
            ir,
            op,
            !is_public || function.has_linkage(),
            "symbol declaration cannot have public visibility"
        );
        return Ok(());
    };
    let args = ir.args(entry);
    let count = inputs.len();
    ensure!(
        ir,
        op,
        args.len() == count,
        "entry block must have {count} arguments to match function signature"
    );
    for (index, (&arg, &wanted)) in args.iter().zip(inputs).enumerate() {
        ensure!(
            ir,
            op,
            ir.ty(arg) == wanted,
            "type of entry block argument #{index}('{}') must match the type of the corresponding \
             argument in function signature('{wanted}')",
            ir.ty(arg)
        );
    }
    Ok(())
}
