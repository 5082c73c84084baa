//! What lets the interpreter run on numbers that are not known.
//!
//! A [`Symbol`] stands for such a number. Ops move symbols as they do any [`Datum`], so they need
//! no second meaning. All else goes to an [`Algebra`]: arithmetic, the contents of buffers, and
//! any question about a symbol that decides what happens next.
//!
//! Invariant: a symbol never passes for a number. [`Datum::lane`] refuses one, so an op that
//! looks at its operands in its own way stops the run, and cannot give a wrong answer.

use xopt_ir::Computation;
use xopt_ir::prelude::*;

use crate::{Data, Datum, Stop, Symbol};

/// An element of a buffer.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Place {
    /// The [address](crate::Memory::address) at which the buffer starts.
    pub buffer: i64,
    /// The element's first byte in the buffer. `None` if it does not lie within that.
    pub start: Option<usize>,
    /// Its type.
    pub element: Type,
}

/// Something that may be so of a symbol.
#[derive(Clone, Debug)]
pub enum Case {
    /// It is this number, or poison.
    Is(Scalar),
    /// It is an index that is negative, or at least this size.
    Outside(i64),
}

/// Where a run is in a parallel loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Parallel {
    Begin,
    Iteration,
    End,
}

/// Gives symbols their meaning. A run has one if its [`Memory`](crate::Memory::symbolic) does.
pub trait Algebra {
    /// As [`Computation::evaluate`], on lanes of which at least one is a symbol.
    fn compute(&self, computation: Computation, operands: &[Datum], to: Type)
    -> Result<Data, Stop>;

    /// The same for [`Ir::evaluate`].
    fn evaluate(&self, ir: &Ir, op: Op, operands: &[Datum]) -> Result<Data, Stop>;

    /// Picks a value for an integer. Other runs take the other values.
    fn decide(&self, symbol: Symbol) -> Result<Scalar, Stop>;

    /// Whether an op may run once for each case, with the outcomes merged.
    fn merges(&self) -> bool;

    /// Makes all that happens from now on conditional on a case, and gives that condition.
    /// `None` if the case cannot arise.
    fn suppose(&self, symbol: Symbol, case: &Case) -> Result<Option<Datum>, Stop>;

    /// Ends the last supposition, under which the program may have turned out to be undefined.
    fn conclude(&self, is_undefined: bool);

    /// Reads an element.
    fn load(&self, place: Place) -> Result<Datum, Stop>;

    /// Writes an element.
    fn store(&self, place: Place, datum: &Datum) -> Result<(), Stop>;

    /// Hears that the buffer at this address is about to be freed.
    fn free(&self, buffer: i64) -> Result<(), Stop>;

    /// Hears how a parallel loop goes on.
    fn parallel(&self, progress: Parallel);
}
