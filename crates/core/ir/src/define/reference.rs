//! A dialect's reference page, made from its definitions.

use std::fmt::Write;

use super::{Arity, Dialect, Dialects, Field, KindDef, OpDef, Presence};

impl Dialects {
    /// The types, attributes and ops of one of them, as Markdown.
    pub fn reference(&self, dialect: &Dialect) -> String {
        let mut page = format!("# The `{}` dialect\n", dialect.name);
        let is_own = |name: &str| name.split_once('.').is_some_and(|it| it.0 == dialect.name);
        let mut section = |title: &str, entries: Vec<String>| {
            if !entries.is_empty() {
                _ = write!(page, "\n## {title}\n{}", entries.concat());
            }
        };
        for (title, sigil) in [("Types", '!'), ("Attributes", '#')] {
            let kinds = self.kinds().into_iter();
            let own = kinds.filter(|(it, kind)| *it == sigil && is_own(kind.name()));
            section(title, own.map(|(_, kind)| kind_entry(sigil, kind.def())).collect());
        }
        let ops = self.ops().into_iter().filter(|op| is_own(op.as_str()));
        section("Ops", ops.map(|op| op_entry(op.def())).collect());
        page
    }
}

/// A doc comment as plain Markdown. Its links are to Rust items, which the page does not have.
fn prose(doc: &str) -> String {
    let lines: Vec<&str> = doc.lines().map(|line| line.strip_prefix(' ').unwrap_or(line)).collect();
    let text = lines.join("\n");
    let mut parts = text.trim().split("[`");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |done, part| match part.split_once("`]") {
        Some((name, rest)) if !name.contains('`') => {
            let after_target = rest.strip_prefix('(').and_then(|it| it.split_once(')'));
            format!("{done}`{name}`{}", after_target.map_or(rest, |it| it.1))
        }
        _ => format!("{done}[`{part}"),
    })
}

fn entry(name: &str, doc: &str, format: Option<&str>, rows: &[[String; 3]]) -> String {
    let mut text = format!("\n### `{name}`\n");
    if !doc.trim().is_empty() {
        _ = write!(text, "\n{}\n", prose(doc));
    }
    if let Some(format) = format {
        _ = write!(text, "\n```text\n{name} {format}\n```\n");
    }
    if !rows.is_empty() {
        text += "\n| Field | Kind | Constraint |\n|---|---|---|\n";
    }
    for [field, kind, constraint] in rows {
        _ = writeln!(text, "| `{field}` | {kind} | {} |", constraint.replace('|', "\\|"));
    }
    text
}

fn kind_entry(sigil: char, def: &KindDef) -> String {
    let rows =
        def.params.iter().map(|it| [it.name, "parameter", it.property.summary].map(String::from));
    entry(&format!("{sigil}{}", def.name), def.doc, Some(def.format), &Vec::from_iter(rows))
}

fn row<T>(field: &Field<T>, noun: &str, constraint: &str) -> [String; 3] {
    let kind = match field.arity {
        Arity::One => noun.into(),
        Arity::Optional => format!("optional {noun}"),
        Arity::Many => format!("{noun}s"),
    };
    [field.name.into(), kind, constraint.into()]
}

fn op_entry(def: &'static OpDef) -> String {
    let props = def.declared_props().iter().map(|it| {
        let kind =
            if it.presence == Presence::Required { "attribute" } else { "optional attribute" };
        [it.name, kind, it.property.summary].map(String::from)
    });
    let rows = (def.operands.iter().map(|it| row(it, "operand", it.constraint.summary)))
        .chain(props)
        .chain(def.results.iter().map(|it| row(it, "result", it.constraint.summary)))
        .chain(def.regions.iter().map(|it| row(it, "region", "")))
        .chain(def.successors.iter().map(|it| row(it, "successor", "")));
    let mut text = entry(def.name, def.doc, def.format, &Vec::from_iter(rows));
    let traits = Vec::from_iter(def.op_name().traits().iter().map(|it| format!("`{it:?}`")));
    if !traits.is_empty() {
        _ = write!(text, "\nTraits: {}.\n", traits.join(", "));
    }
    text
}
