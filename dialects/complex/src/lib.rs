//! The `complex` dialect. Each function is one formula in real numbers, which the interpreter evaluates
//! and `convert-complex-to-standard` builds, so the two give the same bits.
//!
//! ```
//! use xopt_complex::{Create, Re};
//! use xopt_ir::prelude::*;
//!
//! let mut ir = Ir::new();
//! let one = xopt_arith::Builder::new(&mut ir).value(1.0, Type::F32);
//! let z = Create::of_parts(&mut ir, one, one);
//! let real = Re::build(&mut ir, z);
//! assert_eq!(ir.fold_now(real)[..], [one]);
//! ```

mod execute;
mod formulas;
mod lower;
mod ops;
mod simplify;

pub use formulas::{Formulas, Reals};
pub use ops::*;
use xopt_ir::prelude::*;

dialect!(name = "complex", constant = materialize);

fn materialize(ir: &mut Ir, value: Attr, ty: Type) -> Option<Value> {
    match value.as_array() {
        Some(_) if part_type(ty).is_some() => Some(Constant::build(ir, value, ty).result(ir)),
        _ => xopt_arith::materialize(ir, value, ty),
    }
}
