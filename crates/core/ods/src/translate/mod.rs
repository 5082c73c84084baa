//! Writes a loaded dialect as Rust that uses the macros. What is C++, and what the macros cannot say,
//! goes into `TODO.md`.

mod constraints;
mod kinds;
mod names;
mod ops;
mod predicates;
mod samples;

use rustc_hash::FxHashMap;
use xopt_ir::{Dialects, Kind};
use xopt_tablegen::Record;

use crate::enums::Enum;
use crate::gap::{self, Gap, Missing, one_line};
use crate::import::{Importer, documentation};
use names::Names;

struct Translator<'a, 'r> {
    importer: &'a Importer<'r>,
    dialect: &'r str,
    items: Names,
    /// The struct or the enum of each type and attribute that has been written.
    kinds: FxHashMap<Kind, Form>,
    /// The same for enums that are plain numbers, by their C++ type.
    enums: FxHashMap<&'r str, Form>,
    /// The name of each constraint, by its definition.
    constraints: FxHashMap<String, String>,
    /// The struct of each op.
    ops: FxHashMap<&'static str, String>,
    text: Modules,
    gaps: Vec<Gap>,
}

#[derive(Default)]
struct Modules {
    attributes: String,
    types: String,
    constraints: String,
    buildable: String,
    helpers: Vec<String>,
    properties: String,
    ops: String,
}

/// The Rust type of an attribute or a parameter.
#[derive(Clone)]
struct Form {
    ty: String,
    /// The `Property` whose values it has.
    base: String,
    /// For an enum, its cases and their paths in Rust.
    cases: Option<(&'static Enum, Vec<(i64, String)>)>,
}

impl Form {
    fn plain(ty: &str) -> Form {
        Form { ty: ty.into(), base: ty.into(), cases: None }
    }
}

fn doc_comment(record: Record<'_>, marker: &str) -> String {
    documentation(record).lines().map(|line| format!("{marker}{}\n", line.trim_end())).collect()
}

/// `#[name(arguments)]`, with a line for each if they are long.
fn macro_call(name: &str, arguments: &[String]) -> String {
    let line = format!("#[{name}({})]\n", arguments.join(", "));
    if line.len() <= 100 {
        line
    } else {
        format!("#[{name}(\n    {}\n)]\n", arguments.join(",\n    "))
    }
}

fn struct_text(name: &str, fields: &str) -> String {
    let newline = if fields.is_empty() { "" } else { "\n" };
    format!("pub struct {name} {{{newline}{fields}}}\n\n")
}

/// A field of a definition, below its markers. It is called `name` in MLIR.
fn field_text(ident: &str, name: &str, mut markers: Vec<String>, ty: &str) -> String {
    if ident != name && !name.is_empty() {
        markers.push(format!("#[name = {name:?}]"));
    }
    markers.push(format!("{ident}: {ty},"));
    markers.iter().map(|line| format!("    {line}\n")).collect()
}

/// The files of a crate for the dialect of the last op, or else for the last dialect. `loaded` has the
/// importer's definitions.
pub(crate) fn files(importer: &Importer<'_>, loaded: &Dialects) -> Vec<(&'static str, String)> {
    let of_last_op = importer.ops.last().and_then(|op| op.record.record("opDialect"));
    let Some(record) = of_last_op.or(importer.dialects.last().copied()) else { return Vec::new() };
    let dialect = record.string("name");
    let mut translator = Translator {
        importer,
        dialect,
        items: Names::of_items(dialect),
        kinds: FxHashMap::default(),
        enums: FxHashMap::default(),
        constraints: FxHashMap::default(),
        ops: FxHashMap::default(),
        text: Modules::default(),
        gaps: importer.gaps.iter().filter(|gap| gap.dialect() == dialect).cloned().collect(),
    };
    translator.write_kinds();
    let samples = translator.write_ops(loaded);
    let Translator { text, mut gaps, .. } = translator;
    gaps.sort_by(|a, b| a.subject.cmp(&b.subject));

    let module = |title: &str, body: &str| {
        let imports = "#[allow(unused_imports)]\nuse {\n    crate::{support::*, *},\n    xopt::ir::{Effect, EffectKind, Effects, MemoryEffects},\n    xopt::prelude::*,\n};";
        format!("//! {title}\n\n{imports}\n\n{}\n", body.trim_end())
    };
    let grouped = |name: &str, body: &str| {
        if body.is_empty() {
            String::new()
        } else {
            format!("{name}! {{\n{}\n}}\n\n", body.trim_end())
        }
    };
    let mut constraints = grouped("constraint", &text.constraints)
        + &text.buildable
        + &grouped("properties", &text.properties);
    for (body, number) in text.helpers.iter().zip(1..) {
        let ty = constraints::parameter("ty", body);
        constraints +=
            &format!("pub(crate) fn is_element{number}({ty}: Type) -> bool {{\n    {body}\n}}\n\n");
    }
    let root = include_str!("lib.rs.in").replace("NAME", &format!("{dialect:?}"));
    let todo = include_str!("todo.md.in").to_owned() + &gap::table(gaps.iter());
    vec![
        (
            "src/lib.rs",
            format!("//! The `{dialect}` dialect.\n//!\n{}\n{root}", doc_comment(record, "//!")),
        ),
        ("src/attributes.rs", module("The attributes and enums.", &text.attributes)),
        ("src/constraints.rs", module("What the fields of ops may be.", &constraints)),
        ("src/ops.rs", module("The ops.", &text.ops)),
        ("src/support.rs", include_str!("support.rs.in").into()),
        ("src/types.rs", module("The types.", &text.types)),
        ("tests/round-trip.mlir", samples),
        ("TODO.md", todo),
    ]
}

impl Translator<'_, '_> {
    /// Notes something that the loader does, and the Rust does not.
    fn leaves_out(&mut self, subject: &str, record: Record<'_>, missing: Missing, what: &str) {
        let cpp = one_line(what);
        if !self.gaps.iter().any(|gap| gap.subject == subject && gap.cpp == cpp) {
            self.gaps.push(Gap { subject: subject.into(), missing, cpp, place: record.place() });
        }
    }

    fn is_own(&self, name: &str) -> bool {
        name.split('.').next() == Some(self.dialect)
    }
}
