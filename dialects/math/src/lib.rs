//! The `math` dialect: functions beyond basic arithmetic, on scalars, vectors and tensors.
//!
//! Functions that have one right answer, such as `sqrt`, `floor` and `ctpop`, fold in every type.
//! Math libraries differ in the last bit of the others, so those fold only where the answer is not
//! in doubt: in `f32` when two algorithms agree on the correctly rounded result, and in `f64` when
//! the result is exact, as in `log2(8)`. Nothing folds to a NaN that was not an operand, since its
//! sign depends on the processor.
//!
//! ```
//! use xopt_ir::prelude::*;
//!
//! let mut ir = Ir::new();
//! let bits = xopt_arith::constant(&mut ir, Type::I8, 0b1011);
//! let count = xopt_math::CtPop::build(&mut ir, bits);
//! let lanes = ir.evaluate(count, &[Int::new(8, 0b1011).into()]).unwrap().unwrap();
//! assert_eq!(lanes[0], Int::new(8, 3).into());
//! ```

mod approximate;
mod float;
mod integer;

pub use float::*;
pub use integer::{AbsI, CountLeadingZeros, CountTrailingZeros, CtPop, IPowI};

use xopt_ir::prelude::*;

dialect!(name = "math", constant = xopt_arith::materialize);

/// Builds the op of this dialect that computes an operator, with a result of type `ty`, if it has one.
pub fn build(ir: &mut Ir, operator: Operator, operands: &[Value], ty: Type) -> Option<Value> {
    static OPS: std::sync::LazyLock<Vec<OpName>> = std::sync::LazyLock::new(|| {
        xopt_ir::Dialects::linked()
            .ops()
            .into_iter()
            .filter(|op| op.dialect_name() == "math")
            .collect()
    });
    let name = *OPS.iter().find(|op| op.operator() == Some(operator))?;
    let op = ir.build(OpState::new(name).operands(operands).results(&[ty]));
    Some(ir.result(op, 0))
}
