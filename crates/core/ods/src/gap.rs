//! What a dialect's files leave to C++.

use std::fmt;

use xopt_ir::{Diagnostic, Ident, Loc, Severity};
use xopt_tablegen::Place;

/// Something that is C++, and so is not checked or not run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Gap {
    /// The op, or the type or attribute with its `!` or `#`.
    pub subject: String,
    /// What is missing.
    pub missing: Missing,
    /// The C++, or the field that promises it, on one line.
    pub cpp: String,
    /// Where the file has it.
    pub place: Place,
}

/// What a [`Gap`] lacks. Most are supplied by the method of [`Loader`](crate::Loader) of that name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Missing {
    Directive,
    Predicate,
    Parser,
    Verifier,
    Inference,
    Effects,
    Fold,
    Pattern,
    /// A native trait or an interface.
    Trait,
    /// The default value of an attribute.
    Default,
    /// The syntax of a type or an attribute, which a definition with the macros supplies.
    Definition,
}

impl Missing {
    /// What it is called, and what happens without it.
    fn words(self) -> (&'static str, &'static str) {
        match self {
            Missing::Directive => ("directive", "only the generic form works"),
            Missing::Predicate => ("predicate", "it is not checked"),
            Missing::Parser => ("parser", "only the generic form works"),
            Missing::Verifier => ("verifier", "it is not run"),
            Missing::Inference => {
                ("inference", "result types must be written, and are not checked")
            }
            Missing::Effects => ("effects", "the op may do anything"),
            Missing::Fold => ("fold", "it is not run"),
            Missing::Pattern => ("pattern", "it is not run"),
            Missing::Trait => ("trait", "it is neither checked nor used"),
            Missing::Default => ("default", "it is not filled in"),
            Missing::Definition => {
                ("definition", "it is kept as text, and must be written in full")
            }
        }
    }
}

impl fmt::Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.words().0)
    }
}

impl Gap {
    /// The dialect of its subject.
    pub fn dialect(&self) -> &str {
        self.subject.trim_start_matches(['!', '#']).split('.').next().unwrap_or_default()
    }

    /// It, as a remark at its place.
    pub(crate) fn remark(&self) -> Diagnostic {
        let Place { file, line, column, .. } = &self.place;
        let loc = Loc::file(Ident::new(&**file), *line as u32, *column as u32);
        Diagnostic::new(Severity::Remark, loc, self)
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (noun, outcome) = self.missing.words();
        write!(f, "'{}' lacks the {noun} `{}`, so {outcome}", self.subject, self.cpp)
    }
}

/// A table of gaps, in Markdown.
pub(crate) fn table<'a>(gaps: impl Iterator<Item = &'a Gap>) -> String {
    let mut text = String::from("| Of | Lacks | C++ | So | Place |\n|---|---|---|---|---|\n");
    for Gap { subject, missing, cpp, place } in gaps {
        let (noun, outcome) = missing.words();
        let cpp = cpp.replace('|', "\\|").replace('`', "'");
        let file = place.file.rsplit(['/', '\\']).next().unwrap_or_default();
        text +=
            &format!("| `{subject}` | {noun} | `{cpp}` | {outcome} | {file}:{} |\n", place.line);
    }
    text
}

/// A text with single spaces between its words.
pub(crate) fn one_line(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}
