//! What a program promises and a run on symbols cannot hold it to: alignment, and attributes such as `llvm.noalias`.
//! A new version that promises more is undefined more often, so nothing is proved of it.

use indexmap::IndexMap;
use xopt_ir::prelude::*;

/// The ends of the names of ops that only promise.
const OPS: [&str; 2] = [".assume_alignment", ".distinct_objects"];

/// Those that a function makes of its arguments and results, with their places.
fn of_signature(ir: &Ir, function: Op) -> impl Iterator<Item = String> {
    ["arg_attrs", "res_attrs"].into_iter().flat_map(move |list| {
        let all = ir.attr(function, list).and_then(Attr::as_array).unwrap_or_default();
        let each = all.iter().enumerate().flat_map(|(index, attrs)| {
            attrs.as_dictionary().unwrap_or_default().iter().map(move |it| (index, it))
        });
        let promising = each.filter(|(_, it)| it.0.as_bytes().starts_with(b"llvm."));
        promising
            .map(move |(index, (name, value))| format!("`{name}` ({value}) at {index} of `{list}`"))
    })
}

/// How often each is made: by the function itself, by a call, or by an op.
fn all(ir: &Ir, function: Op, reached: impl Iterator<Item = Op>) -> IndexMap<String, usize> {
    let mut counts = IndexMap::new();
    let mut count = |promise: String| *counts.entry(promise).or_default() += 1;
    of_signature(ir, function).for_each(&mut count);
    for op in reached.flat_map(|symbol| ir.walk(symbol)) {
        let (name, alignment) = (ir.name(op), ir.attr(op, "alignment"));
        let is_access = alignment.is_some() && ir.operands(op).any(|it| ir.ty(it).is_memref());
        if is_access || OPS.iter().any(|end| name.as_str().ends_with(end)) {
            count(format!(
                "a '{name}'{}",
                alignment.map(|it| format!(" aligned to {it}")).unwrap_or_default()
            ));
        }
        if let Some(callee) = ir.called_function(op) {
            of_signature(ir, callee).for_each(|promise| count(format!("a call with {promise}")));
        }
    }
    counts
}

/// One that the second version makes more often than the first.
pub(crate) fn added(versions: [(&Ir, Op, Vec<Op>); 2]) -> Option<String> {
    let [old, new] = versions.map(|(ir, function, reached)| all(ir, function, reached.into_iter()));
    new.into_iter().find(|(promise, count)| old.get(promise) < Some(count)).map(|it| it.0)
}
