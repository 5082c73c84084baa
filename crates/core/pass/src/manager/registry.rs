//! The passes that the linked crates declare.

use std::sync::LazyLock;

use xopt_ir::{Ir, Op, OpName, Result};

use super::PassCx;

/// What a pass runs on.
#[derive(Clone, Copy)]
pub enum Anchor {
    /// The op that it is scheduled on.
    Any,
    /// That op and every isolated op in it, each apart from the others.
    EveryScope,
    /// The outermost isolated ops that pass this test.
    Only(&'static (dyn Fn(OpName) -> bool + Sync)),
}

type Run = &'static (dyn Fn(Op, &mut Ir, &mut PassCx<'_>) -> Result + Sync);

/// A pass. The [`pass`](macro@crate::pass) macro registers one, and describes the fields that are named
/// as its arguments are. One that is made at run time goes to [`Pipeline::add_pass`](crate::Pipeline::add_pass).
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Pass {
    pub name: &'static str,
    pub title: &'static str,
    pub doc: &'static str,
    /// Where it is defined.
    pub module: &'static str,
    pub anchor: Anchor,
    pub consumes: &'static [&'static str],
    pub produces: &'static [&'static str],
    pub preference: i32,
    pub options: &'static [PassOption],
    pub(super) run: Run,
}

/// An option of a [`Pass`].
#[allow(clippy::type_complexity)]
pub struct PassOption {
    /// Its name.
    pub name: &'static str,
    /// What it means.
    pub doc: &'static str,
    /// Its value when it is not given.
    pub default: &'static (dyn Fn() -> String + Sync),
    /// Says what was expected, if a text is no value for it.
    pub check: &'static (dyn Fn(&str) -> Result<(), String> + Sync),
}

inventory::collect!(Pass);

fn first_paragraph(doc: &str) -> String {
    doc.lines().map(str::trim).take_while(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
}

impl Pass {
    /// A pass with no options, which runs on the op that it is scheduled on.
    pub const fn new(name: &'static str, run: Run) -> Pass {
        Pass {
            name,
            title: name,
            doc: "",
            module: "",
            anchor: Anchor::Any,
            consumes: &[],
            produces: &[],
            preference: 0,
            options: &[],
            run,
        }
    }

    /// Every registered pass, sorted by name.
    pub fn all() -> &'static [&'static Pass] {
        static ALL: LazyLock<Vec<&Pass>> = LazyLock::new(|| {
            let mut all: Vec<&Pass> = inventory::iter::<Pass>.into_iter().collect();
            all.sort_by_key(|pass| (pass.name, pass.module));
            if let Some([a, b]) = all.array_windows().find(|[a, b]| a.name == b.name) {
                panic!(
                    "the pass '{}' is defined twice: in {} and in {}",
                    a.name, a.module, b.module
                );
            }
            all
        });
        &ALL
    }

    /// The pass of this name.
    pub fn find(name: &str) -> Option<&'static Pass> {
        Pass::all().iter().copied().find(|pass| pass.name == name)
    }

    /// If mlir-opt 22 has a pass of this name and this program has none, a message that says so.
    pub fn why_missing(name: &str) -> Option<String> {
        let mut theirs = include_str!("mlir-passes.txt").split_ascii_whitespace();
        if Pass::find(name).is_some() {
            None
        } else if theirs.any(|it| it == name) {
            Some(format!(
                "'{name}' is a pass of MLIR that xopt does not have; --list-passes shows those that it has"
            ))
        } else if name.starts_with("test-") {
            Some(format!(
                "'{name}' is named like one of MLIR's passes for its own tests, which xopt does not have"
            ))
        } else {
            None
        }
    }

    /// What it does, in a line.
    pub fn summary(&self) -> String {
        first_paragraph(self.doc)
    }
}

impl PassOption {
    /// What it means, in a line.
    pub fn summary(&self) -> String {
        first_paragraph(self.doc)
    }
}

/// A type that the option of a pass may have.
pub trait OptionValue: Sized {
    /// Reads a value, or says what was expected. An option with no `=` gives the empty text.
    fn from_text(text: &str) -> Result<Self, String>;

    /// Writes the value as it is read.
    fn to_text(&self) -> String;
}

impl OptionValue for bool {
    fn from_text(text: &str) -> Result<bool, String> {
        match text {
            "" | "1" | "true" | "True" | "TRUE" => Ok(true),
            "0" | "false" | "False" | "FALSE" => Ok(false),
            _ => Err("expected true or false".into()),
        }
    }

    fn to_text(&self) -> String {
        self.to_string()
    }
}

macro_rules! parsed_values {
    ($($ty:ty: $what:literal),*) => {$(
        impl OptionValue for $ty {
            fn from_text(text: &str) -> Result<$ty, String> {
                text.parse().map_err(|_| concat!("expected ", $what).into())
            }

            fn to_text(&self) -> String {
                self.to_string()
            }
        }
    )*};
}

parsed_values!(i64: "an integer", u32: "a count", u64: "a count", usize: "a count", f64: "a number", String: "text");

/// Items with commas between them.
impl<T: OptionValue> OptionValue for Vec<T> {
    fn from_text(text: &str) -> Result<Vec<T>, String> {
        text.split(',').map(str::trim).filter(|item| !item.is_empty()).map(T::from_text).collect()
    }

    fn to_text(&self) -> String {
        self.iter().map(T::to_text).collect::<Vec<_>>().join(",")
    }
}

impl std::fmt::Debug for Pass {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Pass").field("name", &self.name).finish_non_exhaustive()
    }
}
