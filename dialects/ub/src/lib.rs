//! The `ub` dialect: values and places that a correct program never depends on.
//!
//! ```
//! use xopt_ir::prelude::*;
//!
//! let mut ir = Ir::new();
//! let unset = xopt_ub::Poison::build(&mut ir, Type::I32).result(&ir);
//! assert!(ir.constant(unset).is_some_and(Attr::is_poison));
//! ```

mod execute;

use xopt_ir::prelude::*;

dialect!(name = "ub", constant = materialize);

/// The value of a [`Poison`] op: `#ub.poison`.
#[attribute(name = "ub.poison", poison)]
pub struct PoisonAttr {}

/// A value that must not be observed: `%p = ub.poison : i32`.
#[op(
    name = "ub.poison",
    traits(Pure, ConstantLike, TypeAgnostic),
    format = "attr-dict (`<` $value^ `>`)? `:` type($result)",
    verify = verify
)]
pub struct Poison {
    #[default(PoisonAttr::new().into())]
    value: Defaulted<AnyAttr>,
    result: Output<AnyType>,
}

fn verify(op: Poison, ir: &Ir) -> Result {
    let is_poison = op.value(ir).is_poison();
    ensure!(
        ir,
        op,
        is_poison,
        "attribute 'value' failed to satisfy constraint: PoisonAttrInterface instance"
    );
    Ok(())
}

/// Ends a block that is never reached: `ub.unreachable`.
#[op(name = "ub.unreachable", traits(Terminator), format = "attr-dict")]
pub struct Unreachable {}

fn materialize(ir: &mut Ir, value: Attr, ty: Type) -> Option<Value> {
    value.is_poison().then(|| Poison::build(ir, ty).result(ir))
}
