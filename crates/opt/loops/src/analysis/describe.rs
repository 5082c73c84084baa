//! Dependences in words.

use xopt_ir::prelude::*;
use xopt_memref::Access;
use xopt_pass::SideEffect;
use xopt_presburger::Interval;

use super::{Dependence, Nest, Reference, Usage};

/// ` at 12:7`, if that is known.
pub(crate) fn position(ir: &Ir, op: impl Into<Op>) -> String {
    ir.loc(op)
        .position()
        .map(|(_, line, column)| format!(" at {line}:{column}"))
        .unwrap_or_default()
}

/// `3`, or `[1, inf]`.
pub(super) fn interval(range: &Interval) -> String {
    let end = |value: &Option<_>, endless: &str| {
        value.as_ref().map_or(endless.into(), ToString::to_string)
    };
    match range.as_constant() {
        Some(only) => only.to_string(),
        None => format!("[{}, {}]", end(&range.min, "-inf"), end(&range.max, "inf")),
    }
}

/// What the source text calls the buffer of a load or a store: the name before its subscripts.
fn buffer_name(ir: &Ir, op: Op) -> Option<String> {
    let (source, offset) = ir.loc(op).text()?;
    let line = source.text().get(offset..)?.iter().take(200).take_while(|&&byte| byte != b'\n');
    let line = String::from_utf8(line.copied().collect()).ok()?;
    let (before, _) = line.strip_prefix(ir.name(op).as_str())?.split_once('[')?;
    Some(before[before.rfind('%')?..].trim_end().into())
}

/// `the store to %A at 12:7`. The buffer is left out if it is `named`.
pub(super) fn reference(ir: &Ir, reference: &Reference, named: Option<Value>) -> String {
    let op = reference.op;
    let (noun, preposition) = match reference.usage {
        _ if !ir.name(op).implements::<dyn Access>() => {
            return format!("the '{}'{}", ir.name(op), position(ir, op));
        }
        Usage::SideEffect(SideEffect::Write(_)) => ("store", "to"),
        _ => ("load", "from"),
    };
    let name = buffer_name(ir, op).filter(|_| reference.buffer() != named);
    format!(
        "the {noun}{}{}",
        name.map(|it| format!(" {preposition} {it}")).unwrap_or_default(),
        position(ir, op)
    )
}

impl Nest {
    /// As in "the store to %A at 12:7 reaches the load at 9:12 with distance (1, -1)".
    pub fn describe(&self, ir: &Ir, dependence: &Dependence) -> String {
        let source = &self.references()[dependence.source];
        let sink = &self.references()[dependence.sink];
        let is_sure = source.is_exact
            && sink.is_exact
            && source.place.zip(sink.place).is_none_or(|(a, b)| {
                a.buffer == b.buffer && a.is_injective && dependence.level >= a.varies_in
            });
        let verb = if is_sure { "reaches" } else { "may reach" };
        let target = match source.usage {
            Usage::Carry => "the next turn".into(),
            _ if dependence.source == dependence.sink => "itself".into(),
            _ => reference(ir, sink, source.buffer()),
        };
        let distances =
            Vec::from_iter(self.distances(dependence).unwrap_or_default().iter().map(interval));
        let how_far = if distances.is_empty() {
            String::new()
        } else {
            format!(" with distance ({})", distances.join(", "))
        };
        format!("{} {verb} {target}{how_far}", reference(ir, source, None))
    }
}
