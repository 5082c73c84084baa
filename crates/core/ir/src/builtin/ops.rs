//! `builtin.module` and `builtin.unrealized_conversion_cast`.

use crate::prelude::*;

dialect!(name = "builtin");

/// A container of symbols, such as functions and globals: `module @name { ... }`.
#[op(
    name = "builtin.module",
    traits(Isolated, SymbolTable, Symbol, NoTerminator, NoRegionArguments, GraphRegions, AffineScope),
    format = "($sym_name^)? attr-dict-with-keyword $body",
    default_dialect = "builtin",
    verify = verify_module,
    custom_build
)]
pub struct Module {
    sym_name: Option<SymbolName>,
    sym_visibility: Option<Ident>,
    body: Body,
}

impl Module {
    /// Builds an empty module at the cursor.
    pub fn build(ir: &mut Ir) -> Module {
        let module = Module::build_bare(ir);
        ir.append_block(ir.region(module, 0), &[]);
        module
    }
}

fn verify_module(module: Module, ir: &Ir) -> Result {
    for (name, _) in ir.discardable_attrs(module) {
        ensure!(
            ir,
            module,
            name.as_bytes().contains(&b'.'),
            "can only contain attributes with dialect-prefixed names, found: '{name}'"
        );
    }
    Ok(())
}

/// Stands for a conversion between types that a later step must remove:
/// `%b = builtin.unrealized_conversion_cast %a : i64 to index`.
#[op(
    name = "builtin.unrealized_conversion_cast",
    traits(Pure),
    format = "($inputs^ `:` type($inputs))? `to` type($outputs) attr-dict",
    verify = verify_cast
)]
pub struct UnrealizedCast {
    inputs: Operands<AnyType>,
    outputs: Outputs<AnyType>,
}

fn verify_cast(cast: UnrealizedCast, ir: &Ir) -> Result {
    ensure!(
        ir,
        cast,
        ir.results(cast).len() > 0,
        "expected at least one result for cast operation"
    );
    Ok(())
}

/// A cast to the types at hand, or back to where another cast came from, does nothing.
#[fold]
fn cast_to_known_values(cast: UnrealizedCast, f: &Folder) -> Option<Fold> {
    let inputs = cast.inputs(f);
    let wanted = f.result_types(cast);
    if f.types_of(&inputs) == wanted {
        return Some(inputs.into_iter().collect());
    }
    let earlier = f.defined_by::<UnrealizedCast>(*inputs.first()?)?;
    let undone = earlier.outputs(f) == inputs && f.types_of(&earlier.inputs(f)) == wanted;
    undone.then(|| earlier.inputs(f).into_iter().collect())
}
