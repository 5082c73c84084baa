//! The `index` dialect: arithmetic on sizes and subscripts, whose width the target decides.
//!
//! xopt computes `index` in 64 bits, but folds these ops only where a 32-bit target would get the
//! low half of the same answer.
//!
//! ```
//! use xopt_index::{CeilDivU, Constant};
//! use xopt_ir::prelude::*;
//!
//! let mut ir = Ir::new();
//! let [size, tile] = [100, 32].map(|it| Constant::build(&mut ir, it));
//! CeilDivU::build(&mut ir, size, tile);
//! assert!(ir.to_string().contains("index.ceildivu %idx100, %idx32"));
//! ```

mod folds;
mod ops;
mod ranges;
mod to_arith;

pub use ops::*;

use xopt_ir::prelude::*;

dialect!(name = "index", constant = materialize);

fn materialize(ir: &mut Ir, value: Attr, ty: Type) -> Option<Value> {
    let number = value.as_i64()?;
    if value.ty() != Some(ty) {
        return None;
    }
    if ty == Type::I1 {
        return Some(BoolConstant::build(ir, number != 0).result(ir));
    }
    (ty == Type::INDEX).then(|| Constant::build(ir, number).result(ir))
}
