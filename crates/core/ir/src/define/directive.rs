//! The code behind a format's `custom<Name>(...)`. The macros make it from `Name::parse` and `Name::print`.

use smallvec::{Array, SmallVec};

use crate::text::OpReader;
use crate::{Attr, Ir, Op, Parser, Printer, Result};

/// One `custom` in an op's format.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Directive {
    pub parse: &'static (dyn Fn(&mut OpReader<'_, '_>) -> Result + Sync),
    pub print: &'static (dyn Fn(Op, &Ir, &mut Printer<'_>) + Sync),
}

/// One `custom` in the format of a type or an attribute. It is given all parameters.
#[derive(Clone, Copy)]
#[allow(missing_docs, clippy::type_complexity)]
pub struct ParamDirective {
    pub parse: &'static (dyn Fn(&mut Parser<'_>, &mut [Attr]) -> Result + Sync),
    pub print: &'static (dyn Fn(&[Attr], &mut Printer<'_>) + Sync),
}

opaque_debug!(Directive, ParamDirective);

/// What a directive's `parse` may return for an attribute whose value is a `V`: that, or a list for a slice.
#[doc(hidden)]
#[diagnostic::on_unimplemented(message = "the directive's `parse` gives a `{Self}` for a `{V}`")]
pub trait Lend<'a, V> {
    fn lend(&'a self) -> V;
}

impl<T: Clone> Lend<'_, T> for T {
    fn lend(&self) -> T {
        self.clone()
    }
}

impl<'a, T> Lend<'a, &'a [T]> for Vec<T> {
    fn lend(&'a self) -> &'a [T] {
        self
    }
}

impl<'a, A: Array> Lend<'a, &'a [A::Item]> for SmallVec<A> {
    fn lend(&'a self) -> &'a [A::Item] {
        self
    }
}
