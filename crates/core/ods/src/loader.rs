//! What to load, and what came of it.

use std::fmt;
use std::path::PathBuf;

use xopt_format::Argument;
use xopt_ir::define::{Hook, OpReader, keep};
use xopt_ir::{
    Attr, Diagnostic, Dialect, Dialects, Effects, Fold, Folder, Ir, Loc, Op, OpState, Parser,
    Pattern, Printer, Property, Result, Rewritten, Source, Type, Types,
};
use xopt_tablegen::{Place, Records};

use crate::gap::{self, Gap};
use crate::hooks::{Code, Hooks};
use crate::import::Importer;
use crate::translate;

/// Some TableGen files, and Rust for what they leave to C++.
///
/// An op is named as in the IR. A type or an attribute is supplied by defining it with the macros, and
/// so may a whole op be: a name that is defined already is left as it is.
#[derive(Default)]
pub struct Loader {
    /// The path of each, and its text if that was given.
    files: Vec<(PathBuf, Option<String>)>,
    include_dirs: Vec<PathBuf>,
    hooks: Hooks,
}

/// Sets up the [`Loader`] of any tool that links this crate: `register!(Extension(function));`.
#[derive(Debug)]
pub struct Extension(pub fn(&mut Loader));

inventory::collect!(Extension);

/// What a [`Loader`] has made.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Loaded {
    /// The definitions that there were, and the new ones.
    pub dialects: Dialects,
    /// All that is still left to C++, in the order of the files.
    pub gaps: Vec<Gap>,
}

impl Loaded {
    /// Each gap, as a remark.
    pub fn remarks(&self) -> Vec<Diagnostic> {
        self.gaps.iter().map(Gap::remark).collect()
    }

    /// A dialect's reference, which ends with its gaps, as Markdown.
    pub fn reference(&self, dialect: &Dialect) -> String {
        let mut page = self.dialects.reference(dialect);
        let mut gaps = self.gaps.iter().filter(|gap| gap.dialect() == dialect.name).peekable();
        if gaps.peek().is_some() {
            page += "\n## Left to C++\n\n";
            page += &gap::table(gaps);
        }
        page
    }
}

impl Loader {
    /// One with no files and no hooks.
    pub fn new() -> Loader {
        Loader::default()
    }

    /// One that each linked [`Extension`] has set up.
    pub fn linked() -> Loader {
        let mut loader = Loader::new();
        for Extension(set_up) in inventory::iter::<Extension> {
            set_up(&mut loader);
        }
        loader
    }

    /// Adds a file. The dialects of the files that it includes are loaded too.
    pub fn file(&mut self, path: impl Into<PathBuf>) -> &mut Loader {
        self.files.push((path.into(), None));
        self
    }

    /// Adds a file whose text is at hand, as with `include_str!`.
    pub fn text(&mut self, name: &str, text: impl Into<String>) -> &mut Loader {
        self.files.push((name.into(), Some(text.into())));
        self
    }

    /// Adds a folder in which includes are looked for.
    pub fn include_dir(&mut self, path: impl Into<PathBuf>) -> &mut Loader {
        self.include_dirs.push(path.into());
        self
    }

    fn supply(&mut self, name: &str, code: Code) -> &mut Loader {
        self.hooks.add(name, code);
        self
    }

    /// Supplies each `custom<name>(...)` in the formats of ops. The functions are told its arguments.
    pub fn directive(
        &mut self,
        name: &str,
        parse: impl Fn(&mut OpReader<'_, '_>, &[Argument<'_>]) -> Result + Sync + 'static,
        print: impl Fn(Op, &Ir, &mut Printer<'_>, &[Argument<'_>]) + Sync + 'static,
    ) -> &mut Loader {
        self.supply(name, Code::Directive(keep(parse), keep(print)))
    }

    /// Supplies a C++ function that tests a type, or the class in an `isa<name>`.
    pub fn predicate(
        &mut self,
        name: &str,
        holds: impl Fn(Type) -> bool + Sync + 'static,
    ) -> &mut Loader {
        self.function(name, move |arguments| match *arguments {
            [only] => Some(holds(Type::from_attr(only)?).into()),
            _ => None,
        })
    }

    /// Supplies any C++ function that predicates, defaults or rules for types call, less its context.
    /// Types, lists and truth values are passed as attributes. `None` is "unknown".
    pub fn function(
        &mut self,
        name: &str,
        function: impl Fn(&[Attr]) -> Option<Attr> + Sync + 'static,
    ) -> &mut Loader {
        self.supply(name, Code::Function(keep(function)))
    }

    /// Supplies the whole custom form of an op.
    pub fn parser(
        &mut self,
        op: &str,
        parse: impl Fn(&mut Parser<'_>, &mut OpState) -> Result + Sync + 'static,
        print: impl Fn(Op, &Ir, &mut Printer<'_>) + Sync + 'static,
    ) -> &mut Loader {
        self.supply(op, Code::Parser(keep(parse), keep(print)))
    }

    /// Supplies a verifier, which runs once the op has met its declared constraints.
    pub fn verifier(
        &mut self,
        op: &str,
        verify: impl Fn(Op, &Ir) -> Result + Sync + 'static,
    ) -> &mut Loader {
        self.supply(op, Code::Verifier(keep(verify)))
    }

    /// Supplies the types of an op's results. `infer` may read all but those.
    pub fn inference(
        &mut self,
        op: &str,
        infer: impl Fn(Op, &Ir) -> Result<Types> + Sync + 'static,
    ) -> &mut Loader {
        self.supply(op, Code::Inference(keep(infer)))
    }

    /// Supplies all effects of an op, in place of any that it declares.
    pub fn effects(
        &mut self,
        op: &str,
        list: impl Fn(Op, &Ir) -> Effects + Sync + 'static,
    ) -> &mut Loader {
        self.supply(op, Code::Effects(keep(list)))
    }

    /// Supplies a fold.
    pub fn fold<F>(&mut self, op: &str, fold: F) -> &mut Loader
    where
        F: Fn(Op, &Folder<'_>) -> Option<Fold> + Sync + 'static,
    {
        self.supply(op, Code::Rewrite(Hook::Fold(std::any::type_name::<F>(), keep(fold))))
    }

    /// Supplies a pattern of `--canonicalize`.
    pub fn pattern<F>(&mut self, op: &str, rewrite: F) -> &mut Loader
    where
        F: Fn(Op, &mut Ir) -> Option<Rewritten> + Sync + 'static,
    {
        let pattern = Pattern::new(std::any::type_name::<F>(), keep(rewrite));
        self.supply(op, Code::Rewrite(Hook::Canonicalize(pattern)))
    }

    /// Adds the files' dialects to a set. One that the set has stays as it is.
    ///
    /// It is an error if a file is wrong or has no new dialect, or if a hook's name matches nothing.
    pub fn load(&self, native: &Dialects) -> Result<Loaded> {
        if self.files.is_empty() && self.hooks.unused().is_none() {
            return Ok(Loaded { dialects: native.clone(), gaps: Vec::new() });
        }
        let files = self.evaluate()?;
        let importer = self.import(&files, native)?;
        Ok(Loaded { dialects: native.with(importer.entries())?, gaps: importer.gaps })
    }

    /// The records of the files, as `llvm-tblgen --dump-json` prints them.
    pub fn dump_records(&self) -> Result<String> {
        Ok(self.evaluate()?.iter().map(Records::to_json).collect())
    }

    /// Rust that defines the files' dialect with the macros: the path in a crate, and the text, of each
    /// file. `TODO.md` lists what is left to write.
    pub fn translate(&self, native: &Dialects) -> Result<Vec<(&'static str, String)>> {
        let files = self.evaluate()?;
        let importer = self.import(&files, native)?;
        Ok(translate::files(&importer, &native.with(importer.entries())?))
    }

    fn evaluate(&self) -> Result<Vec<Records>> {
        let evaluate = |(path, text): &(PathBuf, Option<String>)| match text {
            Some(text) => Records::parse(&path.to_string_lossy(), text, &self.include_dirs),
            None => Records::read(path, &self.include_dirs),
        };
        self.files.iter().map(|file| evaluate(file).map_err(diagnostic)).collect()
    }

    fn import<'r>(&'r self, files: &'r [Records], native: &'r Dialects) -> Result<Importer<'r>> {
        let error = |text| Err(Diagnostic::error(Loc::UNKNOWN, text));
        let importer = Importer::run(files, native, &self.hooks);
        for ((path, _), records) in self.files.iter().zip(files) {
            let mut names = records.derived_from("Dialect").map(|it| it.string("name"));
            if names.all(|name| native.dialect(name).is_some()) {
                return error(format!(
                    "'{}' has no dialect that is not built in already",
                    path.display()
                ));
            }
        }
        if let Some((name, wanted)) = self.hooks.unused() {
            return error(format!("the hook for '{name}' matches no {wanted} in the loaded files"));
        }
        Ok(importer)
    }
}

impl fmt::Debug for Loader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let paths = Vec::from_iter(self.files.iter().map(|file| &file.0));
        f.debug_struct("Loader").field("files", &paths).finish_non_exhaustive()
    }
}

fn diagnostic(error: xopt_tablegen::Error) -> Diagnostic {
    // A message keeps its source alive, for the excerpt.
    let source = |place: &Place| Source::new(&place.file, &*place.text);
    let first = match error.place() {
        Some(place) => Diagnostic::error(source(place).loc(place.offset), error.message()),
        None => Diagnostic::error(Loc::UNKNOWN, error.message()),
    };
    error
        .notes()
        .iter()
        .fold(first, |all, (place, note)| all.note(source(place).loc(place.offset), note))
}
