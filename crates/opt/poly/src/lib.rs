//! A polyhedral loop optimizer, which `-O3` runs. What it generates computes the same
//! bits: each number is made by the same operations, from the same operands, in the same order.
//!
//! A region of loops is copied, prepared and turned into a model. The scheduler plans new loops
//! for it, and the generator builds them. The original stays beside them if they need a run-time check.
//!
//! The crate has no items: linking it registers the passes.
//!
//! ```
//! use xopt_ir::prelude::*;
//! use xopt_pass::Pipeline;
//! use {xopt_func as _, xopt_poly as _};
//!
//! let mut ir: Ir = "func.func @negate(%A: memref<64xf32>) {
//!     affine.for %i = 0 to 64 {
//!         %x = affine.load %A[%i] : memref<64xf32>
//!         %y = arith.negf %x : f32
//!         affine.store %y, %A[%i] : memref<64xf32>
//!     }
//!     return
//! }".parse()?;
//! "polyhedral-optimize{vector-bits=128}".parse::<Pipeline>()?.run(&mut ir)?;
//! assert!(ir.to_string().contains("vector<4xf32>"));
//! # Ok::<(), Diagnostic>(())
//! ```

mod accesses;
mod checks;
mod control;
mod dense;
mod extrema;
mod generate;
mod index;
mod lanes;
mod model;
mod outline;
mod polyhedra;
mod prepare;
mod reduction;
mod region;
mod schedule;
mod stages;
mod statement;
mod target;
mod window;

use xopt_ir::Function;
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;

use crate::target::TargetMachine;

/// Tiles, vectorizes and perhaps threads nests of affine loops.
#[pass(name = "polyhedral-optimize", on = dyn Function)]
fn polyhedral_optimize(
    function: Op,
    ir: &mut Ir,
    cx: &mut PassCx,
    /// Whether to make parallel loops.
    parallel: bool,
    /// The bits in a vector register, or 0 for this machine's.
    vector_bits: usize,
    /// The bytes in the first-level data cache, or 0 for this machine's.
    l1_bytes: usize,
    /// The bytes in the second-level cache, or 0 for this machine's.
    l2_bytes: usize,
) -> Result {
    if let Some(target) = tuning(ir, function, parallel, [vector_bits, l1_bytes, l2_bytes])? {
        extrema::form_extrema(ir, function);
        region::optimize_all(ir, function, &target, cx);
    }
    Ok(())
}

/// Inlines the stages of pipelines, and puts boxes of independent results into register tiles.
#[pass(name = "tile-dense-nests", on = dyn Function)]
fn tile_dense_nests(
    function: Op,
    ir: &mut Ir,
    cx: &mut PassCx,
    /// Whether to make parallel loops.
    parallel: bool,
    /// The bits in a vector register, or 0 for this machine's.
    vector_bits: usize,
    /// The bytes in the first-level data cache, or 0 for this machine's.
    l1_bytes: usize,
    /// The bytes in the second-level cache, or 0 for this machine's.
    l2_bytes: usize,
) -> Result {
    if let Some(target) = tuning(ir, function, parallel, [vector_bits, l1_bytes, l2_bytes])? {
        extrema::form_extrema(ir, function);
        stages::inline_all(ir, function, &target, cx)?;
        dense::optimize_all(ir, function, &target, cx);
    }
    Ok(())
}

/// `None` if the function is to stay as it is: the checks that rule out overflow are made for 64 bits.
fn tuning(
    ir: &Ir,
    function: Op,
    parallel: bool,
    [bits, l1, l2]: [usize; 3],
) -> Result<Option<TargetMachine>> {
    let reason = "cannot be tuned: vector-bits must be a power of two from 64 to 1024";
    let target =
        TargetMachine::new(parallel, bits, l1, l2).ok_or_else(|| ir.error(function, reason))?;
    Ok((ir.index_width(function) == 64).then_some(target))
}
