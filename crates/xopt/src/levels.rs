//! `-O0` to `-O3`.

use xopt_ir::prelude::*;
use xopt_pass::Pipeline;
use xopt_pass::prelude::*;

const LOCAL: &str = "mem2reg,canonicalize,cse";
const SCALAR: &str =
    "inline,sccp,mem2reg,canonicalize,cse,loop-invariant-code-motion,scev-simplify";
const CLEANUP: &str = "affine-scalrep,canonicalize,cse";

fn run(passes: &str, ir: &mut Ir, cx: &PassCx) -> Result {
    cx.run(&passes.parse::<Pipeline>()?, ir)
}

/// Does nothing.
#[pass(name = "O0")]
fn level_zero(_: Op, _: &mut Ir, _: &mut PassCx) -> Result {
    Ok(())
}

/// Simplifies each function.
#[pass(name = "O1")]
fn level_one(_: Op, ir: &mut Ir, cx: &mut PassCx) -> Result {
    run(LOCAL, ir, cx)
}

/// Also inlines, propagates constants, and simplifies loops without reordering them.
#[pass(name = "O2")]
fn level_two(_: xopt_ir::Module, ir: &mut Ir, cx: &mut PassCx) -> Result {
    run(&format!("{SCALAR},{CLEANUP}"), ir, cx)
}

/// Also tiles and vectorizes loops, keeping every bit of their results.
#[pass(name = "O3")]
fn level_three(
    root: xopt_ir::Module,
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
    /// Whether what tensor ops are lowered to is granted `--fast-math`.
    fast_math: bool,
) -> Result {
    let options = format!(
        "parallel={parallel} vector-bits={vector_bits} l1-bytes={l1_bytes} l2-bytes={l2_bytes}"
    );
    let raise = "scev-raise-affine,canonicalize,loop-invariant-code-motion";
    let cleanup = "canonicalize,cse,loop-invariant-code-motion,mem2reg";
    let is_on_tensors = |op: Op| {
        ir.name(op).dialect_name() == "linalg"
            || ir.result_types(op).iter().any(|ty| ty.is_tensor())
    };
    let has_tensors = cfg!(feature = "linalg") && ir.walk(root).any(is_on_tensors);
    if has_tensors {
        run("inline,canonicalize,cse,lower-tensors{fuse}", ir, cx)?;
        if fast_math {
            run("fast-math", ir, cx)?;
        }
    }
    run(&format!("{SCALAR},{raise}"), ir, cx)?;
    if has_tensors {
        run("outline-nests", ir, cx)?;
    }
    let loops = format!("tile-dense-nests{{{options}}},polyhedral-optimize{{{options}}}");
    run(&format!("approximate-math,canonicalize,cse,{loops},{cleanup}"), ir, cx)?;
    if has_tensors { run("plan-buffers", ir, cx) } else { Ok(()) }
}
