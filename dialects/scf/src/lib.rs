//! The `scf` dialect: loops and conditionals as ops with regions.
//!
//! ```
//! use xopt_arith::{AddI, index};
//! use xopt_ir::prelude::*;
//!
//! let mut ir = Ir::new();
//! let [zero, ten, three] = [0, 10, 3].map(|it| index(&mut ir, it));
//! let sum = xopt_scf::For::build(&mut ir, zero, ten, three, &[zero], |ir, iv, carried| {
//!     smallvec![AddI::build(ir, carried[0], iv).result(ir)]
//! });
//! ir.verify()?;
//! assert_eq!(sum.trip_count(&ir), Some(4));
//! # Ok::<(), Diagnostic>(())
//! ```

mod branches;
mod canonical;
mod execute;
mod for_loop;
mod forall;
mod parallel;
mod residue;
mod to_cf;
mod to_loops;
mod while_loop;

pub use branches::{ExecuteRegion, If, IndexSwitch};
pub use for_loop::For;
pub use forall::{Forall, InParallel};
pub use parallel::{Parallel, Reduce, ReduceReturn};
pub use while_loop::{Condition, While};

use xopt_ir::prelude::*;

dialect!(name = "scf", constant = xopt_arith::materialize);

/// Ends a region, and hands values to the op around it: `scf.yield %x : i32`.
#[op(
    name = "scf.yield",
    traits(Pure, ReturnLike),
    parents(ExecuteRegion, For, If, IndexSwitch, While),
    format = "attr-dict ($values^ `:` type($values))?"
)]
pub struct Yield {
    values: Operands<AnyType>,
}

/// The last op of a block that has one.
#[track_caller]
fn end_of(ir: &Ir, block: Block) -> Op {
    ir.last_op(block).expect("a verified block ends in a terminator")
}

/// What the terminator of a block hands on.
#[track_caller]
fn yielded(ir: &Ir, block: Block) -> Values {
    ir.operands(end_of(ir, block)).collect()
}

/// Adds a block to a region, and fills it with what `body` builds and a [`Yield`] of its answer.
fn fill(
    ir: &mut Ir,
    region: Region,
    args: &[Type],
    body: impl FnOnce(&mut Ir, &[Value]) -> Values,
) -> Block {
    ir.build_block(region, args, |ir, args| {
        let values = body(ir, args);
        Yield::build(ir, &values);
        ir.point_block(ir.cursor())
    })
}
