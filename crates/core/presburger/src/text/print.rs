//! Writes sets and relations.

use std::fmt;

use crate::{Conjunction, Fraction, Integer, Linear, Relation, Set};

fn numbered(prefix: &str, count: usize) -> Vec<String> {
    (0..count).map(|index| format!("{prefix}{index}")).collect()
}

fn sum(expr: &Linear, names: &[String]) -> String {
    let mut text = String::new();
    let mut append = |factor: &Integer, term: String| {
        let signs = if text.is_empty() { ["", "-"] } else { [" + ", " - "] };
        text += signs[usize::from(factor.signum() < 0)];
        text += &term;
    };
    for (var, factor) in expr.terms() {
        match &names[var] {
            name if factor.is_unit() => append(factor, name.clone()),
            name if name.starts_with("floor") => append(factor, format!("{}*{name}", factor.abs())),
            name => append(factor, format!("{}{name}", factor.abs())),
        }
    }
    if !expr.constant.is_zero() || expr.is_constant() {
        append(&expr.constant, expr.constant.abs().to_string());
    }
    text
}

/// The constraint solved for its last variable. `signs` are for a positive and a negative one.
fn comparison(row: &Linear, signs: [&str; 2], names: &[String]) -> String {
    let Some(var) = row.last_var() else { return format!("{} {} 0", row.constant(), signs[0]) };
    let mut rest = row.clone();
    let factor = rest.take(var);
    let left = Linear::var(var) * factor.abs();
    let right = rest * -factor.signum();
    let sign = signs[usize::from(factor.signum() < 0)];
    format!("{} {sign} {}", sum(&left, names), sum(&right, names))
}

fn condition(disjunct: &Conjunction, mut names: Vec<String>) -> String {
    for Fraction { numerator, denominator } in disjunct.divisions() {
        names.push(format!("floor(({})/{denominator})", sum(numerator, &names)));
    }
    let hidden = numbered("e", disjunct.hidden());
    names.extend_from_slice(&hidden);
    let equalities = disjunct.equalities().iter().map(|row| comparison(row, ["=", "="], &names));
    let inequalities =
        disjunct.inequalities().iter().map(|row| comparison(row, [">=", "<="], &names));
    match Vec::from_iter(equalities.chain(inequalities)).join(" and ") {
        all if all.is_empty() => all,
        all if hidden.is_empty() => format!(" : {all}"),
        all => format!(" : exists ({} : {all})", hidden.join(", ")),
    }
}

fn write(f: &mut fmt::Formatter<'_>, set: &Set, tuples: &[Vec<String>]) -> fmt::Result {
    let params = numbered("p", set.params());
    if !params.is_empty() {
        write!(f, "[{}] -> ", params.join(", "))?;
    }
    let head =
        Vec::from_iter(tuples.iter().map(|names| format!("[{}]", names.join(", ")))).join(" -> ");
    let names = [params, tuples.concat()].concat();
    let disjuncts = set
        .disjuncts()
        .iter()
        .map(|disjunct| format!("{head}{}", condition(disjunct, names.clone())));
    match set.disjuncts() {
        [] => write!(f, "{{ {head} : false }}"),
        _ => write!(f, "{{ {} }}", Vec::from_iter(disjuncts).join("; ")),
    }
}

impl fmt::Display for Set {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write(f, self, &[numbered("i", self.dims())])
    }
}

impl fmt::Display for Relation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write(f, self.pairs(), &[numbered("i", self.inputs()), numbered("o", self.outputs())])
    }
}

impl fmt::Debug for Set {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Debug for Relation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
