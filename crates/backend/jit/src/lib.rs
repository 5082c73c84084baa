//! Compiles a module in process, with Cranelift, and calls its functions.
//!
//! ```
//! # #![allow(unsafe_code)]
//! let jit = xopt_jit::Jit::new("func.func @last(%data: memref<3xf32>) -> f32 {
//!     %two = arith.constant 2 : index
//!     %last = memref.load %data[%two] : memref<3xf32>
//!     return %last : f32
//! }".parse()?)?;
//! let mut data = [1.0f32, 2.0, 3.0];
//! // SAFETY: `last` only reads its argument.
//! let results = unsafe { jit.call("last", [data.as_mut_slice().into()], &mut std::io::stdout()) }?;
//! assert_eq!(results[0].to_f64(), Some(3.0));
//! # Ok::<(), xopt_ir::Diagnostic>(())
//! ```

mod buffer;
mod call;
mod compile;
mod heap;
mod machine_code;
mod runtime;
mod translate;
mod utility;

use std::io::Write;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use call::Arg;
use rustc_hash::FxHashMap;
use xopt_func::Func;
use xopt_interp::{Engine, Limits, RunValue};
use xopt_ir::prelude::*;
use xopt_ir::{Function, Workers};
use xopt_native::Bounds;
use xopt_pass::Pipeline;

/// A module as native code. Its globals and heap buffers last as long as it does.
pub struct Jit {
    /// The lowered module, which ops that have no instruction are evaluated from.
    ir: Ir,
    /// The type of each function before it was lowered.
    signatures: FxHashMap<Ident, Type>,
    code: compile::Code,
    heap: Mutex<heap::Heap>,
    limits: Limits,
}

impl std::fmt::Debug for Jit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Jit").field("limits", &self.limits).finish_non_exhaustive()
    }
}

impl Jit {
    fn heap(&self) -> MutexGuard<'_, heap::Heap> {
        self.heap.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Lowers and compiles a module, with the default [`Limits`].
    pub fn new(ir: Ir) -> Result<Jit> {
        Jit::with_limits(ir, Limits::default())
    }

    /// As [`Jit::new`]. Of the limits, those on memory and on stack buffers apply.
    pub fn with_limits(mut ir: Ir, limits: Limits) -> Result<Jit> {
        Workers::enter(move || {
            ir.verify()?;
            let advise = |fault: Diagnostic| {
                fault.note(Loc::UNKNOWN, "the interpreter may run it: try --engine=interp")
            };
            xopt_native::lower_types(&mut ir, Bounds::Checked).map_err(advise)?;
            let functions = ir.isolated_children(ir.root()).into_iter();
            let signature = |op| {
                Some((ir.symbol_name(op)?, ir.interface::<dyn Function>(op)?.function_type(&ir)))
            };
            let signatures = functions.filter_map(signature).collect();
            let compiled = xopt_native::lower(&mut ir, Bounds::Checked)
                .and_then(|()| compile::compile(&ir, &signatures, limits.memory));
            let (code, heap) = compiled.map_err(advise)?;
            Ok(Jit { ir, signatures, code, heap: Mutex::new(heap), limits })
        })
    }

    /// Calls a function, and returns a copy of each result. What it prints goes to `out`.
    ///
    /// An access that is out of bounds, to a buffer that has ended or to a constant, a cast that
    /// fails, a division by zero, a failed assertion, a bad `dealloc` and running out of stack or
    /// past a limit are errors. The buffer of an argument ends when the call returns.
    ///
    /// # Safety
    ///
    /// Calls on several threads share the globals and the heap. So no call may write or free a buffer
    /// that another is using, or is returning: results are copied after the function has ended.
    #[allow(unsafe_code)]
    pub unsafe fn call<'a>(
        &self,
        name: &str,
        args: impl IntoIterator<Item = Arg<'a>>,
        out: &mut (dyn Write + Send),
    ) -> Result<Vec<RunValue>> {
        let args = Vec::from_iter(args);
        // SAFETY: the caller makes the same promise.
        Workers::enter(|| unsafe { call::call(self, name, args, out) })
    }
}

xopt_ir::register!(Engine::native("jit", run));

/// # Safety
///
/// As for [`Jit::call`]: the iterations of a parallel loop run on several threads.
#[allow(unsafe_code)]
unsafe fn run(
    mut ir: Ir,
    name: &str,
    args: &[Attr],
    limits: Limits,
    out: &mut (dyn Write + Send),
) -> Result<Vec<RunValue>> {
    let function = xopt_interp::find_function(&ir, name)?;
    ensure!(ir, function, ir.function_body(function).is_some(), "is only declared");
    // What the function never reaches need not compile.
    let symbols =
        ir.regions(ir.root()).iter().flat_map(|&it| ir.blocks(it)).flat_map(|it| ir.ops(it));
    for symbol in Vec::from_iter(symbols.filter(|&op| ir.symbol_name(op).is_some())) {
        let visibility = if symbol == function { "public" } else { "private" };
        ir.set_attr(symbol, "sym_visibility", Attr::string(visibility));
    }
    if !ir.is::<Func>(ir.root()) {
        Pipeline::new().add("symbol-dce", "")?.run(&mut ir)?;
    }
    let jit = Jit::with_limits(ir, limits)?;
    // SAFETY: this is the only call, and the caller answers for what goes on inside it.
    unsafe { jit.call(name, args.iter().copied().map(Arg::from), out) }
}
