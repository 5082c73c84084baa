//! Small passes that only remove things.

use xopt_ir::UnrealizedCast;
use xopt_ir::prelude::*;

use crate::erase_dead_symbols;
use crate::prelude::*;

/// How many casts back a value is traced, which also bounds a cycle of them.
const MAX_CAST_CHAIN_LENGTH: usize = 256;

/// Erases the private symbols that nothing public reaches.
#[pass(name = "symbol-dce", title = "SymbolDCE")]
fn symbol_dce(root: Op, ir: &mut Ir, cx: &mut PassCx) -> Result {
    ensure!(
        ir,
        root,
        ir.has_trait(root, Trait::SymbolTable),
        "was scheduled to run under SymbolDCE, but does not define a symbol table"
    );
    cx.count("num-dce'd", erase_dead_symbols(ir, root, |_, _| true));
    Ok(())
}

/// Makes the symbols of a module private, so that those that nothing uses can go.
#[pass(name = "symbol-privatize", title = "SymbolPrivatize")]
fn symbol_privatize(
    root: Op,
    ir: &mut Ir,
    _: &mut PassCx,
    /// The names that stay as they are.
    exclude: Vec<String>,
) -> Result {
    let blocks = ir.regions(root).iter().flat_map(|&region| ir.blocks(region));
    for op in Vec::from_iter(blocks.flat_map(|block| ir.ops(block))) {
        if ir.has_trait(op, Trait::Symbol)
            && let Some(name) = ir.symbol_name(op)
            && !exclude.iter().any(|it| name == it.as_str())
            && ir.visibility(op) != xopt_ir::Visibility::Private
        {
            ir.set_attr(op, "sym_visibility", Attr::string("private"));
        }
    }
    Ok(())
}

/// Makes every location unknown.
#[pass(name = "strip-debuginfo", title = "StripDebugInfo", per_scope)]
fn strip_debuginfo(root: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    for op in ir.walk(root).skip_isolated().collect::<Vec<_>>() {
        ir.set_loc(op, Loc::UNKNOWN);
        let blocks = ir.regions(op).iter().flat_map(|&region| ir.blocks(region));
        let args: Values = blocks.flat_map(|block| ir.args(block)).copied().collect();
        args.into_iter().for_each(|arg| ir.set_value_loc(arg, Loc::UNKNOWN));
    }
    Ok(())
}

/// Removes chains of unrealized casts that lead back to the types that they began with.
#[pass(name = "reconcile-unrealized-casts", title = "ReconcileUnrealizedCastsPass", per_scope)]
fn reconcile_unrealized_casts(root: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    let mut casts: Vec<UnrealizedCast> = ir.walk(root).skip_isolated().of_kind().collect();
    for &cast in &casts {
        let earlier = |later: &UnrealizedCast| {
            let inputs = later.inputs(ir);
            ir.defined_by::<UnrealizedCast>(*inputs.first()?).filter(|it| it.outputs(ir) == inputs)
        };
        let sources = std::iter::successors(Some(cast), earlier)
            .take(MAX_CAST_CHAIN_LENGTH)
            .map(|it| it.inputs(ir));
        let wanted = ir.result_types(cast);
        let source = { sources }.find(|inputs| ir.types_of(inputs) == wanted).unwrap_or_default();
        ir.results(cast).zip(source).for_each(|(old, new)| ir.replace_all_uses(old, new));
    }
    while let Some(cast) = casts.pop() {
        if ir.contains(cast) && ir.is_dead(cast) {
            casts.extend(
                ir.operands(cast).filter_map(|input| ir.defined_by::<UnrealizedCast>(input)),
            );
            ir.erase_op(cast);
        }
    }
    Ok(())
}
