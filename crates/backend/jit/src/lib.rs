//! Compiles a module in process, and calls its functions.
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
mod heap;
mod load;
mod machine_code;
mod prepare;
mod profile;
mod runtime;
mod utility;

use std::io::Write;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use call::Arg;
use rustc_hash::FxHashMap;
use xopt_codegen::Target;
use xopt_interp::{Engine, Environment, Finished, Limits, RunValue};
use xopt_ir::prelude::*;
use xopt_ir::{Function, Workers};
use xopt_native::{Bounds, Options, refusal};
use xopt_pass::Pipeline;

use heap::Heap;
use prepare::{Prepared, Request};
use profile::Profile;

/// A module as native code. Its globals and heap buffers last as long as it does.
pub struct Jit {
    /// The lowered module, for the places of its ops.
    ir: Ir,
    /// The type of each function before it was lowered.
    signatures: FxHashMap<Ident, Type>,
    prepared: Prepared,
    code: load::Code,
    heap: Mutex<Heap>,
    limits: Limits,
    /// Whether it has raw pointers, or calls outside code, so that it may crash or print by itself.
    is_unchecked: bool,
}

impl std::fmt::Debug for Jit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Jit").field("limits", &self.limits).finish_non_exhaustive()
    }
}

impl Jit {
    fn heap(&self) -> MutexGuard<'_, Heap> {
        self.heap.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Lowers and compiles a module, with the default [`Limits`]. It finds declared functions in the C library.
    pub fn new(ir: Ir) -> Result<Jit> {
        Jit::with_limits(ir, Limits::default())
    }

    /// As [`Jit::new`]. Of the limits, those on memory and on stack buffers apply.
    #[allow(unsafe_code)]
    pub fn with_limits(ir: Ir, limits: Limits) -> Result<Jit> {
        // SAFETY: it names no library.
        unsafe { Jit::with_environment(ir, &limits.into()) }
    }

    /// As [`Jit::with_limits`], also with closures, libraries and a processor.
    ///
    /// # Safety
    ///
    /// To load a library runs its initializers.
    #[allow(unsafe_code)]
    pub unsafe fn with_environment(ir: Ir, environment: &Environment) -> Result<Jit> {
        // SAFETY: the caller answers for them.
        let libraries = unsafe { load::Libraries::open(&environment.libraries) }?;
        Workers::enter(move || Jit::compile(ir, environment, libraries))
    }

    fn compile(mut ir: Ir, environment: &Environment, libraries: load::Libraries) -> Result<Jit> {
        ir.verify()?;
        let target =
            Target::in_process(environment.cpu).map_err(|why| refusal(&ir, ir.root(), why))?;
        let advise = |fault: Diagnostic| {
            fault.note(Loc::UNKNOWN, "the interpreter may run it: try --engine=interp")
        };
        let has_raw_pointers = ir.walk(ir.root()).any(|op| xopt_native::is_llvm(&ir, op));
        xopt_native::lower_types(&mut ir, Bounds::Checked).map_err(advise)?;
        let mut signatures = FxHashMap::default();
        let mut served = Vec::new();
        for op in ir.isolated_children(ir.root()) {
            let Some((name, function)) = ir.symbol_name(op).zip(ir.interface::<dyn Function>(op))
            else {
                continue;
            };
            let ty = function.function_type(&ir);
            signatures.insert(name, ty);
            if ir.function_body(op).is_none() {
                let request = Request::for_declared(name, ty, environment)
                    .map_err(|why| refusal(&ir, op, why))?;
                served.extend(request.map(|request| (name, request)));
            }
        }
        let mut options = Options::for_machine_code(Bounds::Checked);
        options.served = served.iter().map(|it| it.0).collect();
        xopt_native::lower(&mut ir, &options).map_err(advise)?;
        let mut heap = Heap::new(environment.limits.memory, prepare::overrun(&ir));
        let globals = load::Globals::create(&ir, &mut heap)?;
        let prepared = prepare::module(&mut ir, served, &globals)?;
        let functions = xopt_codegen::compile(&mut ir, &target).map_err(advise)?;
        let code = load::Code::load(&ir, functions, &globals, libraries, &mut heap)?;
        if environment.writes_perf_map {
            code.write_perf_map().map_err(|fault| {
                refusal(&ir, ir.root(), format_args!("the map for perf: {fault}"))
            })?;
        }
        let is_unchecked = has_raw_pointers || code.calls_outside;
        Ok(Jit {
            ir,
            signatures,
            prepared,
            code,
            heap: Mutex::new(heap),
            limits: environment.limits,
            is_unchecked,
        })
    }

    /// Calls a function, and returns a copy of each result. What it prints goes to `out`, but for what
    /// outside code prints.
    ///
    /// An access that is out of bounds, to a buffer that has ended or to a constant, a cast that
    /// fails, a division by zero, a failed assertion, a bad `dealloc` and running out of stack or
    /// past a limit are errors. The buffer of an argument ends when the call returns.
    ///
    /// # Safety
    ///
    /// Calls on several threads share the globals and the heap. So no call may write or free a buffer
    /// that another is using, or is returning: results are copied after the function has ended.
    ///
    /// Ops of the `llvm` dialect and outside code are not checked. If a module has either, the first call installs
    /// handlers that make their crashes errors, and that pass any other signal on. Other harm goes unnoticed.
    #[allow(unsafe_code)]
    pub unsafe fn call<'a>(
        &self,
        name: &str,
        args: impl IntoIterator<Item = Arg<'a>>,
        out: &mut (dyn Write + Send),
    ) -> Result<Vec<RunValue>> {
        let args = Vec::from_iter(args);
        // SAFETY: the caller makes the same promise.
        Ok(Workers::enter(|| unsafe { call::call(self, name, args, out) })?.0)
    }
}

xopt_ir::register!(Engine::native("jit", run));

/// # Safety
///
/// As for [`Jit::with_environment`] and [`Jit::call`]: the iterations of a parallel loop run on several threads.
#[allow(unsafe_code)]
unsafe fn run(
    mut ir: Ir,
    name: &str,
    args: &[Attr],
    environment: &Environment,
    out: &mut (dyn Write + Send),
) -> Result<Finished> {
    let function = xopt_interp::find_function(&ir, name)?;
    ensure!(ir, function, ir.function_body(function).is_some(), "is only declared");
    // What the function never reaches need not compile.
    let symbols =
        ir.regions(ir.root()).iter().flat_map(|&it| ir.blocks(it)).flat_map(|it| ir.ops(it));
    for symbol in Vec::from_iter(symbols.filter(|&op| ir.symbol_name(op).is_some())) {
        let visibility = if symbol == function { "public" } else { "private" };
        ir.set_attr(symbol, "sym_visibility", Attr::string(visibility));
    }
    if function != ir.root() {
        Pipeline::new().add("symbol-dce", "")?.run(&mut ir)?;
    }
    let mut environment = environment.clone();
    let profile = environment
        .profiles
        .then(|| Profile::instrument(&mut ir, function, &mut environment))
        .transpose()?;
    // SAFETY: the caller answers for the libraries.
    let jit = unsafe { Jit::with_environment(ir, &environment) }?;
    let mut finished = Finished::of_calls(&environment, out, |out| {
        let args = args.iter().copied().map(Arg::from).collect();
        // SAFETY: this is the only call at a time, and the caller answers for what goes on inside it.
        Workers::enter(|| unsafe { call::call(&jit, name, args, out) })
    })?;
    finished.report.extend(profile.map(|it| it.report(environment.repeats + 1)));
    Ok(finished)
}
