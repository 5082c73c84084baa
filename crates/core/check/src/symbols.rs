//! Pairs the functions and globals of two versions of a program, and finds which have changed.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use xopt_ir::PrintOptions;
use xopt_ir::prelude::*;

/// A function or a global.
pub(crate) struct Symbol {
    /// As in `@outer::@f`.
    pub(crate) name: String,
    pub(crate) before: Op,
    pub(crate) after: Option<Op>,
    /// Whether it, or anything that it refers to, differs.
    pub(crate) is_changed: bool,
    pub(crate) is_referred_to: bool,
}

/// By full name, and by how many before it had that name, which unnamed modules allow.
fn by_name(ir: &Ir) -> IndexMap<(String, usize), Op, FxBuildHasher> {
    let mut counts = FxHashMap::<String, usize>::default();
    let is_leaf =
        |&op: &Op| ir.has_trait(op, Trait::Symbol) && !ir.has_trait(op, Trait::SymbolTable);
    let named = |op: Op| {
        let outer = ir.ancestors(op).filter(|&it| it != op && it != ir.root());
        let path = std::iter::once(op).chain(outer).filter_map(|it| ir.symbol_name(it));
        let mut parts: Vec<String> = path.map(|name| format!("@{name}")).collect();
        parts.reverse();
        let name = parts.join("::");
        let count = counts.entry(name.clone()).or_default();
        *count += 1;
        ((name, *count), op)
    };
    ir.walk(ir.root()).filter(is_leaf).map(named).collect()
}

/// What can be compared of an op that nothing runs.
#[derive(PartialEq)]
pub(crate) struct LooseOp {
    name: OpName,
    attrs: Vec<(Ident, Attr)>,
    /// The number of each among the values of such ops.
    operands: Vec<Option<usize>>,
    results: Types,
}

/// The ops that are in no function or global.
pub(crate) fn loose_ops(ir: &Ir) -> Vec<LooseOp> {
    let mut walk = ir.walk(ir.root());
    let mut found = Vec::new();
    let mut numbers = FxHashMap::<Value, usize>::default();
    while let Some(op) = walk.next() {
        if ir.has_trait(op, Trait::Symbol) && !ir.has_trait(op, Trait::SymbolTable) {
            walk.skip_contents();
            continue;
        }
        let blocks = ir.regions(op).iter().flat_map(|&region| ir.blocks(region));
        for value in blocks.flat_map(|block| ir.args(block)).copied().chain(ir.results(op)) {
            numbers.insert(value, numbers.len());
        }
        found.push(LooseOp {
            name: ir.name(op),
            attrs: ir.named_attrs(op).collect(),
            operands: ir.operands(op).map(|it| numbers.get(&it).copied()).collect(),
            results: ir.result_types(op),
        });
    }
    found
}

/// What code outside the module relies on of a symbol, beside what it does.
pub(crate) fn contract(ir: &Ir, op: Op) -> Vec<(usize, Ident, Attr)> {
    const NAMES: [&str; 5] =
        ["type", "constant", "llvm.emit_c_interface", "llvm.signext", "llvm.zeroext"];
    let lists = ["arg_attrs", "res_attrs"].map(|name| ir.attr(op, name).and_then(Attr::as_array));
    let mut all = Vec::from_iter(ir.named_attrs(op).map(|(name, value)| (0, name, value)));
    for (list, dictionaries) in lists.into_iter().enumerate() {
        for (index, dictionary) in dictionaries.into_iter().flatten().enumerate() {
            let entries = dictionary.as_dictionary().unwrap_or_default();
            all.extend(entries.iter().map(|&(name, value)| (1 + 2 * index + list, name, value)));
        }
    }
    all.retain(|it| NAMES.iter().any(|name| it.1 == *name));
    all
}

fn resource_keys(ir: &Ir, symbol: Op) -> Vec<Ident> {
    let mut keys = Vec::new();
    for attr in ir.walk(symbol).flat_map(|op| ir.attr_values(op)) {
        if let AttrKind::DenseResource { key, .. } = attr.kind() {
            keys.push(*key);
        }
    }
    keys
}

pub(crate) fn pair(before: &Ir, after: &Ir) -> Vec<Symbol> {
    let mut options = PrintOptions::default();
    (options.generic, options.local_scope) = (true, true);
    let counterparts = by_name(after);
    let symbol = |(key, op): ((String, usize), Op)| {
        let new = counterparts.get(&key).copied();
        let is_changed = new.is_none_or(|new| {
            before.to_text(op, &options) != after.to_text(new, &options)
                || resource_keys(before, op)
                    .iter()
                    .any(|&it| before.resource(it) != after.resource(it))
        });
        Symbol { name: key.0, before: op, after: new, is_changed, is_referred_to: false }
    };
    let mut symbols: Vec<Symbol> = by_name(before).into_iter().map(symbol).collect();

    // Going by the last part of a name may find too many users, but never too few.
    let mut users = FxHashMap::<Ident, FxHashSet<usize>>::default();
    for (number, symbol) in symbols.iter().enumerate() {
        for attr in before.walk(symbol.before).flat_map(|op| before.attr_values(op)) {
            attr.walk(|attr| {
                if let AttrKind::Symbol([.., name]) = attr.kind() {
                    users.entry(*name).or_default().insert(number);
                }
            });
        }
    }
    for symbol in &mut symbols {
        symbol.is_referred_to =
            before.symbol_name(symbol.before).is_some_and(|it| users.contains_key(&it));
    }
    let mut pending: Vec<usize> = (0..symbols.len()).filter(|&it| symbols[it].is_changed).collect();
    while let Some(number) = pending.pop() {
        symbols[number].is_changed = true;
        let name = before.symbol_name(symbols[number].before);
        pending.extend(name.and_then(|name| users.remove(&name)).into_iter().flatten());
    }
    symbols
}
