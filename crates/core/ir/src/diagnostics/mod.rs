//! Messages about the IR, and the places that they point to.

mod loc;
mod source;

use std::fmt;

pub use loc::{Loc, LocKind};
pub use source::Source;

/// A result whose error is a located message.
pub type Result<T = (), E = Diagnostic> = std::result::Result<T, E>;

/// How much a [`Diagnostic`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// The work cannot go on.
    Error,
    /// Something is probably wrong.
    Warning,
    /// What a pass did, or why it did not.
    Remark,
    /// More about the message before it.
    Note,
}

/// A located message, with the notes and further messages that follow it.
///
/// It displays as MLIR's do: `file:line:column: error: text`, then the source line and a caret.
#[derive(Clone)]
pub struct Diagnostic(Vec<Message>);

/// One of the messages in a [`Diagnostic`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Message {
    /// How much it matters.
    pub severity: Severity,
    /// What it is about.
    pub loc: Loc,
    /// What it says.
    pub text: String,
    /// Keeps the text alive for the excerpt.
    source: Option<(Source, usize)>,
    is_panic: bool,
}

impl Diagnostic {
    /// A message of any severity.
    #[cold]
    pub fn new(severity: Severity, loc: Loc, text: impl fmt::Display) -> Diagnostic {
        Diagnostic(vec![Message {
            severity,
            loc,
            text: text.to_string(),
            source: loc.text(),
            is_panic: false,
        }])
    }

    /// An error. For one about an op, see [`Ir::error`](crate::Ir::error).
    pub fn error(loc: Loc, text: impl fmt::Display) -> Diagnostic {
        Diagnostic::new(Severity::Error, loc, text)
    }

    #[doc(hidden)]
    pub fn panic(loc: Loc, text: impl fmt::Display) -> Diagnostic {
        let mut error = Diagnostic::error(loc, text);
        error.0[0].is_panic = true;
        error
    }

    /// Whether it reports a panic, which is a bug in a pass rather than a fault of the input.
    #[doc(hidden)]
    pub fn is_panic(&self) -> bool {
        self.0.iter().any(|message| message.is_panic)
    }

    /// Adds a note.
    #[must_use]
    pub fn note(self, loc: Loc, text: impl fmt::Display) -> Diagnostic {
        self.and(Diagnostic::new(Severity::Note, loc, text))
    }

    /// Adds the messages of `next`, to report several faults at once.
    #[must_use]
    pub fn and(mut self, next: Diagnostic) -> Diagnostic {
        self.0.extend(next.0);
        self
    }

    /// The messages in order. There is at least one.
    pub fn messages(&self) -> &[Message] {
        &self.0
    }

    /// The messages before the first that `keep` refuses, which must not be the first of all.
    pub(crate) fn take_while(self, keep: impl FnMut(&Message) -> bool) -> Diagnostic {
        Diagnostic(self.0.into_iter().take_while(keep).collect())
    }

    /// Joins the errors among `results`, in order.
    pub fn collect(results: impl IntoIterator<Item = Result>) -> Result {
        results.into_iter().filter_map(Result::err).reduce(Diagnostic::and).map_or(Ok(()), Err)
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Remark => "remark",
            Severity::Note => "note",
        })
    }
}

/// Bytes shown on either side of the caret, and of a message.
const EXCERPT_REACH: usize = 120;
const MESSAGE_REACH: usize = 4000;

/// `bytes` with nothing in it that a terminal would act on.
fn harmless(bytes: &[u8]) -> String {
    let shown = |c: char| match c {
        '\t' => ' ',
        _ if c.is_control() => char::REPLACEMENT_CHARACTER,
        _ => c,
    };
    String::from_utf8_lossy(bytes).chars().map(shown).collect()
}

fn write_excerpt(f: &mut fmt::Formatter<'_>, text: &[u8], offset: usize) -> fmt::Result {
    let (before, after) = text.split_at(offset.min(text.len()));
    let is_break = |byte: &u8| matches!(byte, b'\n' | b'\r');
    let left = before.iter().rev().take(EXCERPT_REACH).take_while(|byte| !is_break(byte)).count();
    let right = after.iter().take(EXCERPT_REACH).take_while(|byte| !is_break(byte)).count();
    let dots = |len: usize| if len == EXCERPT_REACH { "..." } else { "" };
    let lead = format!("{}{}", dots(left), harmless(&before[before.len() - left..]));
    writeln!(f, "{lead}{}{}", harmless(&after[..right]), dots(right))?;
    writeln!(f, "{:>1$}", '^', lead.chars().count() + 1)
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.loc.position() {
            Some((file, line, column)) => {
                write!(f, "{}:{line}:{column}: ", harmless(file.as_bytes()))?
            }
            None if self.loc.kind() == LocKind::Unknown => {}
            None => write!(f, "{}: ", self.loc)?,
        }
        let (shown, cut) = self.text.split_at(self.text.floor_char_boundary(MESSAGE_REACH));
        let dots = if cut.is_empty() { "" } else { "..." };
        writeln!(f, "{}: {}{dots}", self.severity, harmless(shown.as_bytes()))?;
        if let Some((source, offset)) = &self.source {
            write_excerpt(f, source.text(), *offset)?;
        }
        if self.severity != Severity::Note {
            for caller in self.loc.callers() {
                Diagnostic::new(Severity::Note, caller, "called from").fmt(f)?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|message| message.fmt(f))
    }
}

impl fmt::Debug for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Diagnostic {}

/// `"; did you mean 'x'?"` for the candidate nearest to `wrong`, or nothing if none is near.
#[doc(hidden)]
pub fn did_you_mean<'a>(wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let reach = (wrong.len() / 4).clamp(1, 4);
    let plausible = candidates.into_iter().filter(|name| name.len().abs_diff(wrong.len()) <= reach);
    match plausible.map(|name| (strsim::osa_distance(wrong, name), name)).min() {
        Some((distance, name)) if distance <= reach => format!("; did you mean '{name}'?"),
        _ => String::new(),
    }
}

/// Returns an error about an op from the enclosing function, unless a condition holds.
///
/// `ensure!(ir, op, rank > 0, "expected a rank above {rank}")`
#[macro_export]
macro_rules! ensure {
    ($ir:expr, $op:expr, $condition:expr, $($message:tt)+) => {
        if $condition {
        } else {
            return Err($ir.error($op, format_args!($($message)+)));
        }
    };
}
