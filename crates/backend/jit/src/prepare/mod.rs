//! Turns the services of a checked module into plain code, and into numbered requests to the runtime.

mod services;
mod slots;

use std::sync::atomic::AtomicUsize;

use rustc_hash::FxHashMap;
use xopt_interp::{Environment, HostFunction, LoweredUtility, Utility};
use xopt_ir::Visibility;
use xopt_ir::prelude::*;
use xopt_llvm_dialect::Func;
use xopt_native::{Evaluation, Service, refusal};

use crate::load::{Globals, SERVE};

/// The function through which all others are entered.
pub(crate) const GATE: &str = "xopt.gate";
/// Stands before the name of a function, for one that has the same arguments and results in slots.
const ENTRY_PREFIX: &[u8] = b"xopt.entry.";

/// What compiled code wants.
pub(crate) enum Request {
    /// A check has failed, or there is work to do. This has the detail of the call.
    Service(Service, Attr),
    Evaluate(std::sync::Arc<Evaluation>),
    /// The frame is not where the last one was, so it may be on another thread, or past the end of the stack.
    CheckStack,
    /// The body of a function that is only declared, which had this type.
    Utility(Utility, Type),
    LoweredUtility(LoweredUtility),
    Closure(HostFunction, Type),
}

impl Request {
    /// What stands for a function that is only declared, unless it is for a library to define.
    pub(crate) fn for_declared(
        name: Ident,
        ty: Type,
        environment: &Environment,
    ) -> Result<Option<Request>, String> {
        let name = name.to_string();
        let (inputs, results) = ty.signature().unwrap_or_default();
        if let Some(closure) = environment.function(&name) {
            HostFunction::check_signature(inputs, results)?;
            return Ok(Some(Request::Closure(closure.clone(), ty)));
        }
        let lowered = LoweredUtility::find(&name, inputs, results).map(Request::LoweredUtility);
        Ok(lowered.or_else(|| Some(Request::Utility(Utility::find(&name, inputs, results)?, ty))))
    }
}

pub(crate) struct Prepared {
    /// For each function, its requests and where they are from. A site is the two numbers, in the halves of a word.
    sites: Vec<Vec<(Loc, Request)>>,
    /// For each function that can be called from outside: its entry, and how many slots it takes and gives.
    pub(crate) entries: FxHashMap<Ident, (Ident, [usize; 2])>,
    /// The end of the stack of the thread that last asked.
    pub(crate) stack_floor: Box<AtomicUsize>,
}

impl Prepared {
    pub(crate) fn site(&self, number: usize) -> &(Loc, Request) {
        &self.sites[number >> 32][number as u32 as usize]
    }
}

/// Whether a function is only on the way from Rust to the program.
pub(crate) fn is_entrance(name: Ident) -> bool {
    name == GATE || name.as_bytes().starts_with(ENTRY_PREFIX)
}

/// How many bytes a vector may run past the end of a buffer.
pub(crate) fn overrun(ir: &Ir) -> u64 {
    let extents = ir.walk(ir.root()).filter(|&op| Service::of(ir, op) == Some(Service::Extent));
    let beyond = |op: Op| Some(ir.const_i64(ir.operand(op, 2))? - ir.const_i64(ir.operand(op, 1))?);
    extents.filter_map(beyond).max().unwrap_or(0) as u64
}

pub(crate) fn module(
    ir: &mut Ir,
    served: Vec<(Ident, Request)>,
    globals: &Globals,
) -> Result<Prepared> {
    let root = ir.root();
    let functions =
        Vec::from_iter(ir.isolated_children(root).into_iter().filter_map(|op| ir.cast::<Func>(op)));
    let is_reserved =
        |op: &Op| ir.symbol_name(*op).is_some_and(|name| is_entrance(name) || name == SERVE);
    if let Some(op) = ir.walk(root).skip_isolated().skip(1).find(is_reserved) {
        return Err(refusal(ir, op, "its name is reserved"));
    }
    let stack_floor = Box::new(AtomicUsize::new(0));
    let floor_address = stack_floor.as_ptr().expose_provenance();
    let defined = Vec::from_iter(
        functions.iter().map(|&it| it.into()).filter(|&op: &Op| ir.function_body(op).is_some()),
    );
    let outcomes = ir.for_each_isolated(&defined, |ir, number| {
        services::function(ir, number, globals, floor_address)
    });
    let mut sites = outcomes.into_iter().collect::<Result<Vec<_>>>()?;
    for (name, request) in served {
        let Some(func) = ir.symbol_in(root, name).and_then(|op| ir.cast::<Func>(op)) else {
            continue;
        };
        slots::define_by_request(ir, func, sites.len() << 32);
        sites.push(vec![(ir.loc(func), request)]);
    }
    let mut entries = FxHashMap::default();
    for func in defined.into_iter().map(Func::from_op_unchecked) {
        let name = func.sym_name(ir);
        let entry = Ident::new([ENTRY_PREFIX, name.as_bytes()].concat());
        if ir.visibility(func) != Visibility::Private {
            entries.insert(name, (entry, slots::define_entry(ir, func, entry)));
        }
    }
    ir.link(include_str!("gate.mlir").parse()?)?;
    Ok(Prepared { sites, entries, stack_floor })
}
