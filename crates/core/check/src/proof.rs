//! What the checker asks of a prover, and the count of what came of it.

use std::fmt;

use xopt_interp::{Data, Foreign, Memory, Program, Stop};
use xopt_ir::Severity;
use xopt_ir::prelude::*;

/// What a proof covers, and what it may cost.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ProveOptions {
    /// The work for each function. A million units take roughly a second.
    pub budget: u64,
    /// Whether arguments, and what their buffers hold, may be poison.
    pub poison: bool,
    /// Whether what is left undecided is kept as [SMT-LIB](crate::Checker::take_smtlib).
    pub smtlib: bool,
}

impl Default for ProveOptions {
    fn default() -> ProveOptions {
        ProveOptions { budget: 10_000_000, poison: false, smtlib: false }
    }
}

/// Makes [`CheckOptions::prove`](crate::CheckOptions::prove) work. A crate adds one with
/// [`register!`](xopt_ir::register).
#[derive(Debug)]
pub struct Prover(pub fn(&Claim<'_>) -> Proof);

inventory::collect!(Prover);

impl Prover {
    /// The one that is linked in.
    pub fn linked() -> Option<&'static Prover> {
        inventory::iter::<Prover>.into_iter().next()
    }
}

/// That the second of two functions refines the first. Their types agree, but that a tensor may have
/// become a memref.
#[non_exhaustive]
pub struct Claim<'a> {
    /// The program of each.
    pub programs: &'a [Program<'a>; 2],
    /// The two functions.
    pub functions: [Op; 2],
    /// The globals that can be seen from outside or by a later call, in each program.
    pub globals: Vec<[Op; 2]>,
    /// Whether the outside stands in for the function or op of this [name](Foreign::name).
    pub is_foreign: &'a dyn Fn(&str) -> bool,
    /// Runs both functions on an input. If they differ, the checker keeps the report.
    pub differs_on: &'a dyn Fn(&dyn Witness) -> bool,
    /// What the user asked for.
    pub options: ProveOptions,
}

impl fmt::Debug for Claim<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Claim").field("functions", &self.functions).finish_non_exhaustive()
    }
}

/// One input of a function.
pub trait Witness {
    /// The arguments, in the types of the first version.
    fn arguments(&self, memory: &mut Memory) -> Result<Data, Stop>;

    /// What the outside does at a call that has `number` such calls before it.
    fn answer(&self, number: usize, call: &Foreign<'_>, memory: &mut Memory) -> Result<Data, Stop>;
}

/// What came of a [`Claim`].
#[derive(Debug)]
pub enum Proof {
    /// It holds for all inputs.
    Complete,
    /// It holds for the inputs that this phrase describes.
    Bounded(String),
    /// [`Claim::differs_on`] has said so.
    Refuted,
    /// It is undecided.
    Unknown {
        /// What stood in the way.
        why: String,
        /// Where that is, if it is an op.
        loc: Loc,
        /// The questions that are left, if they were asked for.
        smtlib: String,
    },
}

impl Proof {
    /// Undecided, with no op to blame.
    pub fn unknown(why: impl Into<String>) -> Proof {
        Proof::Unknown { why: why.into(), loc: Loc::UNKNOWN, smtlib: String::new() }
    }
}

/// How many functions came to each end, with a note on each that is not settled.
#[derive(Debug, Default)]
pub(crate) struct Tally {
    proved: usize,
    bounded: usize,
    pub(crate) refuted: usize,
    unknown: usize,
    notes: String,
    pub(crate) smtlib: String,
}

impl Tally {
    pub(crate) fn count(&mut self, subject: &str, proof: Proof) {
        let note = |loc, text: String| Diagnostic::new(Severity::Remark, loc, text).to_string();
        match proof {
            Proof::Complete => self.proved += 1,
            Proof::Refuted => self.refuted += 1,
            Proof::Bounded(bounds) => {
                self.bounded += 1;
                self.notes += &note(Loc::UNKNOWN, format!("{subject} is proved only {bounds}"));
            }
            Proof::Unknown { why, loc, smtlib } => {
                self.unknown += 1;
                self.notes += &note(loc, format!("{subject} is not proved: {why}"));
                if !smtlib.is_empty() {
                    self.smtlib += &format!("; {}\n{smtlib}", subject.escape_debug());
                }
            }
        }
    }

    pub(crate) fn unsettled(&self) -> usize {
        self.bounded + self.unknown
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Tally { proved, bounded, refuted, unknown, notes, .. } = self;
        writeln!(
            f,
            "{notes}functions: {proved} proved, {bounded} proved within bounds, {refuted} refuted, {unknown} unknown"
        )
    }
}
