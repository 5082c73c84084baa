//! Dependences in words.

use xopt_ir::prelude::*;
use xopt_memref::Access;
use xopt_presburger::Interval;

use super::{Dependence, Nest, Reference, Usage};

/// How far into an op's line the name of its buffer is looked for.
const MAX_LINE_BYTES: usize = 200;

/// ` at 12:7`, if that is known.
pub(crate) fn position(ir: &Ir, op: impl Into<Op>) -> String {
    let position = ir.loc(op).position();
    position.map(|(_, line, column)| format!(" at {line}:{column}")).unwrap_or_default()
}

/// `3`, or `[1, inf]`.
pub(super) fn interval(range: &Interval) -> String {
    let min = range.min.as_ref().map_or("-inf".into(), ToString::to_string);
    let max = range.max.as_ref().map_or("inf".into(), ToString::to_string);
    if min == max { min } else { format!("[{min}, {max}]") }
}

/// What the source text calls the buffer of a load or a store: the name before its subscripts.
fn buffer_name(ir: &Ir, op: Op) -> Option<String> {
    let (source, offset) = ir.loc(op).text()?;
    let text = source.text().get(offset..)?.iter().take(MAX_LINE_BYTES).copied();
    let line = String::from_utf8(text.take_while(|&byte| byte != b'\n').collect()).ok()?;
    let (before, _) = line.strip_prefix(ir.name(op).as_str())?.split_once('[')?;
    Some(before[before.rfind('%')?..].trim_end().into())
}

/// `the store to %A at 12:7`. The buffer is left out if it is `named`.
pub(super) fn reference(ir: &Ir, reference: &Reference, named: Option<Value>) -> String {
    let op = reference.op;
    let at = position(ir, op);
    if !ir.name(op).implements::<dyn Access>() {
        return format!("the '{}'{at}", ir.name(op));
    }
    let (noun, preposition) = if reference.writes() { ("store", "to") } else { ("load", "from") };
    match buffer_name(ir, op) {
        Some(name) if reference.buffer() != named => format!("the {noun} {preposition} {name}{at}"),
        _ => format!("the {noun}{at}"),
    }
}

impl Nest {
    /// As in "the store to %A at 12:7 reaches the load at 9:12 with distance (1, -1)".
    pub fn describe(&self, ir: &Ir, dependence: &Dependence) -> String {
        let source = &self.references()[dependence.source];
        let sink = &self.references()[dependence.sink];
        let is_same_element = source.buffer.zip(sink.buffer).is_none_or(|(a, b)| {
            a.value == b.value && a.is_injective && dependence.level >= a.varies_in
        });
        let is_sure = source.is_exact && sink.is_exact && is_same_element;
        let verb = if is_sure { "reaches" } else { "may reach" };
        let target = match source.usage {
            Usage::Carry => "the next iteration".into(),
            _ if dependence.source == dependence.sink => "itself".into(),
            _ => reference(ir, sink, source.buffer()),
        };
        let text = format!("{} {verb} {target}", reference(ir, source, None));
        let distances = self.distances(dependence).unwrap_or_default();
        let distances = Vec::from_iter(distances.iter().map(interval)).join(", ");
        if distances.is_empty() { text } else { format!("{text} with distance ({distances})") }
    }
}
