//! Writes sets and relations.

use std::fmt;

use crate::{Conjunction, Integer, Linear, Relation, Set};

fn numbered(prefix: &str, count: usize) -> Vec<String> {
    (0..count).map(|index| format!("{prefix}{index}")).collect()
}

fn sum(form: &Linear, names: &[String]) -> String {
    let term = |(var, factor): (usize, &Integer)| match &names[var] {
        name if factor.is_unit() => (factor.signum(), name.clone()),
        name if name.starts_with("floor") => (factor.signum(), format!("{}*{name}", factor.abs())),
        name => (factor.signum(), format!("{}{name}", factor.abs())),
    };
    let constant = form.constant();
    let last = (!constant.is_zero() || form.is_constant())
        .then(|| (constant.signum(), constant.abs().to_string()));
    form.terms().map(term).chain(last).fold(String::new(), |text, (sign, term)| {
        match (text.is_empty(), sign < 0) {
            (true, false) => term,
            (true, true) => format!("-{term}"),
            (false, false) => format!("{text} + {term}"),
            (false, true) => format!("{text} - {term}"),
        }
    })
}

/// The constraint solved for its last variable. `signs` are for a positive and a negative one.
fn comparison(row: &Linear, signs: [&str; 2], names: &[String]) -> String {
    let Some(var) = row.last_var() else { return format!("{} {} 0", row.constant(), signs[0]) };
    let mut rest = row.clone();
    let factor = rest.take(var);
    let left = Linear::var(var) * factor.abs();
    let right = rest * -factor.signum();
    format!(
        "{} {} {}",
        sum(&left, names),
        signs[usize::from(factor.signum() < 0)],
        sum(&right, names)
    )
}

fn condition(piece: &Conjunction, mut names: Vec<String>) -> String {
    for division in piece.divisions() {
        names.push(format!(
            "floor(({})/{})",
            sum(&division.numerator, &names),
            division.denominator
        ));
    }
    let hidden = numbered("e", piece.hidden());
    names.extend_from_slice(&hidden);
    let equalities = piece.equalities().iter().map(|row| comparison(row, ["=", "="], &names));
    let inequalities = piece.inequalities().iter().map(|row| comparison(row, [">=", "<="], &names));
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
    let pieces =
        set.pieces().iter().map(|piece| format!("{head}{}", condition(piece, names.clone())));
    match set.pieces() {
        [] => write!(f, "{{ {head} : false }}"),
        _ => write!(f, "{{ {} }}", Vec::from_iter(pieces).join("; ")),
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
