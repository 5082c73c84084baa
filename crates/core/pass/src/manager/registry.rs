//! The passes that the linked crates declare.

use std::sync::LazyLock;

use xopt_ir::{Ir, Op, OpName, Result};

use super::PassCx;

/// What a pass runs on.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub enum Anchor {
    /// The op that it is scheduled on.
    Any,
    /// That op and every isolated op in it, each apart from the others.
    EveryScope,
    /// The outermost isolated ops that pass this test.
    Only(fn(OpName) -> bool),
}

/// A registered pass: see [`pass`](macro@crate::pass).
pub struct Pass {
    #[doc(hidden)]
    pub name: &'static str,
    #[doc(hidden)]
    pub title: &'static str,
    #[doc(hidden)]
    pub doc: &'static str,
    #[doc(hidden)]
    pub module: &'static str,
    #[doc(hidden)]
    pub anchor: Anchor,
    #[doc(hidden)]
    pub consumes: &'static [&'static str],
    #[doc(hidden)]
    pub produces: &'static [&'static str],
    #[doc(hidden)]
    pub options: &'static [PassOption],
    #[doc(hidden)]
    pub run: fn(Op, &mut Ir, &mut PassCx<'_>) -> Result,
}

/// An option of a [`Pass`].
#[derive(Debug)]
pub struct PassOption {
    #[doc(hidden)]
    pub name: &'static str,
    #[doc(hidden)]
    pub doc: &'static str,
    #[doc(hidden)]
    pub default: fn() -> String,
    #[doc(hidden)]
    pub check: fn(&str) -> Result<(), String>,
}

inventory::collect!(Pass);

fn first_paragraph(doc: &str) -> String {
    doc.lines().map(str::trim).take_while(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
}

impl Pass {
    /// Every pass, sorted by name.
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

    /// Its name, which is also its flag.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What IR dumps call it. For a standard pass, that is what MLIR calls it.
    pub fn title(&self) -> &'static str {
        self.title
    }

    /// What it does, in a line.
    pub fn summary(&self) -> String {
        first_paragraph(self.doc)
    }

    /// Its options.
    pub fn options(&self) -> &'static [PassOption] {
        self.options
    }
}

impl PassOption {
    /// Its name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What it means, in a line.
    pub fn summary(&self) -> String {
        first_paragraph(self.doc)
    }

    /// Its value when it is not given.
    pub fn default_text(&self) -> String {
        (self.default)()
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
