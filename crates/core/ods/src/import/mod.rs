//! Turns records into definitions: first each type and attribute, then each op.

mod attributes;
mod constraints;
mod effects;
mod kinds;
mod members;
mod ops;
mod parameters;
mod shapes;
mod syntax;
mod traits;

pub(crate) use attributes::base_attr;
pub(crate) use members::{Member, typed_field};
pub(crate) use ops::ImportedOp;
pub(crate) use parameters::{cpp_type, integer_type, template_argument};
use rustc_hash::{FxHashMap, FxHashSet};
pub(crate) use syntax::{fields_of, short_forms};
pub(crate) use traits::cpp_name;
use xopt_ir::define::{Constraint, Entry, keep};
use xopt_ir::{Dialect, Dialects, Kind};
use xopt_tablegen::{Place, Record, RecordId, Records};

use crate::classes::{Classes, KindClass, op_name};
use crate::cpp::{Expr, Scope};
use crate::gap::{Gap, Missing, one_line};
use crate::hooks::Hooks;

pub(crate) struct Importer<'r> {
    pub(crate) classes: Classes<'r>,
    hooks: &'r Hooks,
    pub(crate) dialects: Vec<Record<'r>>,
    pub(crate) kinds: Vec<(KindClass<'r>, Kind)>,
    pub(crate) ops: Vec<ImportedOp<'r>>,
    pub(crate) gaps: Vec<Gap>,
    /// For the file whose ops are being read, by record and namespace.
    constraints: FxHashMap<(RecordId, &'r str), (Constraint, &'static Expr)>,
}

/// The op, type or attribute that is being defined.
struct Subject<'r> {
    name: String,
    record: Record<'r>,
    namespace: &'r str,
    gaps: Vec<Gap>,
}

impl Subject<'_> {
    fn lacks(&mut self, missing: Missing, cpp: &str, place: Place) {
        let cpp = one_line(cpp);
        if !self.gaps.iter().any(|gap| gap.missing == missing && gap.cpp == cpp) {
            self.gaps.push(Gap { subject: self.name.clone(), missing, cpp, place });
        }
    }

    /// Notes C++ that one of the record's fields holds, or leads to.
    fn lacks_in(&mut self, field: &str, missing: Missing, cpp: &str) {
        self.lacks(missing, cpp, self.record.place_of(field));
    }

    fn lacks_parts_of(&mut self, field: &str, predicate: &Expr) {
        for cpp in predicate.unknowns() {
            self.lacks_in(field, Missing::Predicate, cpp);
        }
    }
}

fn kept(text: &str) -> &'static str {
    String::from(text).leak()
}

/// Where a record is defined, for the message that a name is taken.
fn origin(record: Record<'_>) -> &'static str {
    record.place().to_string().leak()
}

/// A record's summary and description, as the lines of a doc comment.
pub(crate) fn documentation(record: Record<'_>) -> String {
    let description = record.string("description");
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    // The first line follows the opening bracket, so it says nothing of the margin.
    let lines = description.lines().skip(1).filter(|line| !line.trim().is_empty());
    let margin = lines.map(indent).min().unwrap_or(0);
    let lines = description.lines().map(|line| line[indent(line).min(margin)..].trim_end());
    let description = Vec::from_iter(lines).join("\n");
    let text = format!("{}\n\n{}", one_line(record.string("summary")), description.trim());
    text.trim().lines().map(|line| format!(" {line}\n")).collect()
}

impl<'r> Importer<'r> {
    /// Imports all that the files define, but for the dialects and the names that are `native`.
    pub(crate) fn run(
        files: &'r [Records],
        native: &'r Dialects,
        hooks: &'r Hooks,
    ) -> Importer<'r> {
        let mut importer = Importer {
            classes: Classes::new(files, native),
            hooks,
            dialects: Vec::new(),
            kinds: Vec::new(),
            ops: Vec::new(),
            gaps: Vec::new(),
            constraints: FxHashMap::default(),
        };
        for record in files.iter().flat_map(|records| records.derived_from("Dialect")) {
            let name = record.string("name");
            if native.dialect(name).is_none() && !importer.is_loaded(Some(record)) {
                importer.dialects.push(record);
            }
        }
        for record in files.iter().flat_map(|records| records.derived_from("AttrOrTypeDef")) {
            importer.define_kind(KindClass::of(record), 0);
        }
        // Files may include one another.
        let mut seen = FxHashSet::default();
        for records in files {
            importer.constraints.clear();
            for record in records.derived_from("Op") {
                let name = op_name(record);
                let is_new = native.op(&name).is_none() && seen.insert(name);
                if is_new && importer.is_loaded(record.record("opDialect")) {
                    importer.define_op(record);
                }
            }
        }
        importer
    }

    fn is_loaded(&self, dialect: Option<Record<'_>>) -> bool {
        let name = dialect.map(|it| it.string("name"));
        self.dialects.iter().any(|it| Some(it.string("name")) == name)
    }

    pub(crate) fn scope<'a>(&'a self, namespace: &'a str) -> Scope<'a, 'r> {
        Scope { classes: &self.classes, hooks: self.hooks, namespace, fields: &[] }
    }

    pub(crate) fn entries(&self) -> Vec<Entry> {
        let dialects = self.dialects.iter().map(|&record| {
            let mut dialect = Dialect::new(kept(record.string("name")), origin(record));
            // C++, or files that were not named, may define more.
            dialect.partial = true;
            dialect.keeps_text = true;
            Entry::Dialect(keep(dialect))
        });
        let kinds = self.kinds.iter().map(|(class, kind)| {
            if class.is_type { Entry::Type(kind.def()) } else { Entry::Attr(kind.def()) }
        });
        dialects.chain(kinds).chain(self.ops.iter().map(|op| Entry::Op(op.def))).collect()
    }
}
