//! From a tree of `Pred` records to one expression.

use xopt_tablegen::Record;

use super::tokens::{CLOSE_LEAF, OPEN_LEAF};
use super::{Expr, Scope, Value};

/// Records share their parts, so a small file can describe a vast predicate.
const MAX_BYTES: usize = 1 << 20;
const MAX_DEPTH: usize = 100;

impl Scope<'_, '_> {
    /// The `predicate` of a constraint or a trait. One that is not set always holds.
    pub(crate) fn predicate(&self, owner: Record<'_>) -> Expr {
        let Some(predicate) = owner.record("predicate") else {
            return Expr::Constant(Value::Bool(true));
        };
        match flatten(predicate, 0) {
            Some(text) => self.parse(&text),
            None => Expr::Unknown(format!("the predicate of {}", owner.name())),
        }
    }
}

fn flatten(predicate: Record<'_>, depth: usize) -> Option<String> {
    if predicate.is_a("CPred") {
        let text = predicate.string("predExpr").replace(OPEN_LEAF, " ").replace(CLOSE_LEAF, " ");
        let inside = text.strip_prefix('(').and_then(|it| it.strip_suffix(')')).unwrap_or(&text);
        return Some(format!("{OPEN_LEAF}{inside}{CLOSE_LEAF}"));
    }
    let kind = predicate.record("kind")?.name();
    let separator = if kind == "PredCombinerOr" { " || " } else { " && " };
    let mut text = String::new();
    for child in predicate.records_in("children") {
        if depth > MAX_DEPTH || text.len() > MAX_BYTES {
            return None;
        }
        text += if text.is_empty() { "" } else { separator };
        text += &flatten(child, depth + 1)?;
    }
    match kind {
        "PredCombinerAnd" | "PredCombinerOr" if text.is_empty() => {
            Some((kind == "PredCombinerAnd").to_string())
        }
        "PredCombinerAnd" | "PredCombinerOr" => Some(format!("({text})")),
        "PredCombinerNot" => Some(format!("!({text})")),
        "PredCombinerConcat" => {
            let [prefix, suffix] = ["prefix", "suffix"].map(|field| predicate.string(field));
            Some(format!("{OPEN_LEAF}{prefix}{text}{suffix}{CLOSE_LEAF}"))
        }
        "PredCombinerSubstLeaves" => {
            let [old, new] = ["pattern", "replacement"].map(|field| predicate.string(field));
            let is_small = text.matches(old).count() * new.len() <= MAX_BYTES;
            is_small.then(|| text.replace(old, new))
        }
        _ => None,
    }
}
