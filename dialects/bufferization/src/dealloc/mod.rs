//! Freeing buffers: `bufferization.dealloc`, and the passes that add, simplify and lower it.

mod liveness;
mod lower;
mod ownership;

use xopt_ir::prelude::*;
use xopt_ir::{Effect, EffectKind, Effects, MemoryEffects};
use xopt_pass::Pipeline;
use xopt_pass::prelude::*;

use crate::ops::AnyBuffer;

/// Frees, once each, the buffers whose conditions hold, but for those of the `retained` memrefs.
/// For each of these it tells whether it would have been freed.
///
/// ```mlir
/// %owned = bufferization.dealloc (%a : memref<4xf32>) if (%c) retain (%r : memref<?xf32>)
/// ```
#[op(
    name = "bufferization.dealloc",
    format = "(` ` `(` $memrefs^ `:` type($memrefs) `)` `if` ` ` `(` $conditions `)`)?
        (`retain` ` ` `(` $retained^ `:` type($retained) `)`)? attr-dict",
    infer = |op: Dealloc, ir| Ok(vec![Type::I1; op.retained(ir).len()]),
    verify = verify
)]
pub struct Dealloc {
    memrefs: Operands<AnyBuffer>,
    conditions: Operands<I1>,
    retained: Operands<AnyBuffer>,
    #[name = "updatedConditions"]
    updated_conditions: Outputs<I1>,
}

fn verify(op: Dealloc, ir: &Ir) -> Result {
    ensure!(
        ir,
        op,
        op.memrefs(ir).len() == op.conditions(ir).len(),
        "must have the same number of conditions as memrefs to deallocate"
    );
    Ok(())
}

#[interface]
impl MemoryEffects for Dealloc {
    fn effects(&self, ir: &Ir) -> Effects {
        self.memrefs(ir).into_iter().map(|it| Effect::on(EffectKind::Free, it)).collect()
    }
}

pub(crate) fn boolean(ir: &mut Ir, value: bool) -> Value {
    xopt_arith::constant(ir, Type::I1, value.into())
}

/// A buffer whose condition is false takes no part.
#[pattern(canonicalize)]
fn unowned_buffers(op: Dealloc, ir: &mut Ir) -> Option<Rewritten> {
    let pairs = op.memrefs(ir).into_iter().zip(op.conditions(ir));
    let (memrefs, conditions): (Values, Values) =
        pairs.filter(|it| ir.const_i64(it.1) != Some(0)).unzip();
    if memrefs.is_empty() {
        let results = Values::from_iter(ir.results(op).map(|_| boolean(ir, false)));
        return Some(ir.replace_op(op, results));
    }
    if memrefs.len() == op.memrefs(ir).len() {
        return None;
    }
    op.set_memrefs(ir, &memrefs).set_conditions(ir, &conditions);
    Some(Rewritten)
}

/// Frees each buffer that a function allocates and does not return, as soon as its block ends.
#[pass(name = "buffer-deallocation-pipeline")]
fn pipeline(
    _: xopt_ir::Module,
    ir: &mut Ir,
    cx: &mut PassCx,
    /// Has no effect: a private function that may return a buffer of its caller always says which it is.
    private_function_dynamic_ownership: bool,
) -> Result {
    _ = private_function_dynamic_ownership;
    let passes = "canonicalize,ownership-based-buffer-deallocation,canonicalize,bufferization-lower-deallocations,cse,canonicalize";
    cx.run(&passes.parse::<Pipeline>()?, ir)
}
