//! A lowered module, as machine code.

use std::sync::Mutex;

use cranelift_codegen::ir::{Signature, types};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{FuncId, Module};
use rustc_hash::FxHashMap;
use xopt_func::Func;
use xopt_ir::Visibility;
use xopt_ir::prelude::*;
use xopt_native::ops::{Extent, Global, Parallel};
use xopt_native::refusal;

use crate::heap::{BufferKind, Heap};
use crate::machine_code::{Entry, Pages};
use crate::runtime::Request;
use crate::translate::{self, Linker};

const SETTINGS: &[(&str, &str)] = &[
    ("opt_level", "speed"),
    ("use_colocated_libcalls", "false"),
    ("is_pic", "false"),
    ("enable_llvm_abi_extensions", "true"),
    ("enable_multi_ret_implicit_sret", "true"),
    ("enable_probestack", "true"),
    ("probestack_strategy", "inline"),
    ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
];

pub(crate) struct Code {
    /// For public functions, and those that parallel loops call.
    pub(crate) entries: FxHashMap<Ident, Entry>,
    /// What each call of the runtime is for.
    pub(crate) sites: Vec<(Op, Request)>,
    _pages: Pages,
}

impl Linker<'_> {
    fn declare(&mut self, func: Func, signature: &Signature) -> Result<FuncId> {
        self.module
            .declare_anonymous_function(signature)
            .map_err(|fault| refusal(self.ir, func, fault))
    }

    fn define(&mut self, func: Func, id: FuncId, body: translate::Body) -> Result {
        let mut context = self.module.make_context();
        context.func.signature = self.module.declarations().get_function_decl(id).signature.clone();
        translate::function(self, &mut context.func, func, body)?;
        self.module
            .define_function(id, &mut context)
            .map_err(|fault| refusal(self.ir, func, format_args!("{fault:?}")))
    }
}

fn host() -> Result<JITModule, Box<dyn std::error::Error>> {
    let mut flags = settings::builder();
    for (name, value) in SETTINGS {
        flags.set(name, value)?;
    }
    let isa = cranelift_native::builder()?.finish(settings::Flags::new(flags))?;
    if isa.pointer_type() != types::I64 || cfg!(target_endian = "big") {
        return Err("it needs a little-endian machine with 64-bit addresses".into());
    }
    Ok(JITModule::new(JITBuilder::with_isa(isa, cranelift_module::default_libcall_names())))
}

fn check_types(ir: &Ir) -> Result {
    let is_wide = |ty: Type| ty.lane().width() > Some(128);
    if let Some((op, ty)) = xopt_native::find_type(ir, ir.root(), is_wide) {
        return Err(refusal(ir, op, format_args!("'{}' is wider than 128 bits", ty.lane())));
    }
    for op in ir.walk(ir.root()).filter(|&op| ir.is_approximate(op)) {
        let lane = ir.ty(ir.result(op, 0)).lane();
        if lane.width() > Some(64) {
            return Err(refusal(ir, op, format_args!("no math library here has '{lane}'")));
        }
    }
    Ok(())
}

fn create_global(ir: &Ir, global: Global, heap: &mut Heap) -> Result<[usize; 2]> {
    let fail = |text: &str| Diagnostic::error(ir.loc(global), format_args!("this global {text}"));
    let contents = global.contents(ir).ok_or_else(|| fail("is only declared"))?;
    let size = global.bytes(ir);
    let kind = if global.is_constant(ir) { BufferKind::Constant } else { BufferKind::Global };
    let (handle, buffer) =
        heap.allocate(size as u64, global.alignment(ir), kind).map_err(|text| fail(&text))?;
    if contents.iter().any(|&byte| byte != 0) {
        (0..size as usize).step_by(contents.len()).for_each(|start| buffer.write(start, &contents));
    }
    Ok([handle as usize, buffer.address()])
}

/// The code, and a heap with its globals that may hold `memory` bytes.
pub(crate) fn compile(
    ir: &Ir,
    signatures: &FxHashMap<Ident, Type>,
    memory: u64,
) -> Result<(Code, Heap)> {
    check_types(ir)?;
    let overruns = ir.walk(ir.root()).of_kind().map(|it: Extent| it.reach(ir) - it.bytes(ir));
    let mut heap = Heap::new(memory, overruns.max().unwrap_or(0) as u64);
    let module = host().map_err(|why| refusal(ir, ir.root(), why))?;
    let utility = |func: Func| {
        let name = func.sym_name(ir);
        let (inputs, results) = signatures.get(&name)?.signature()?;
        Some((name, xopt_interp::Utility::find(&name.to_string(), inputs, results)?))
    };
    let mut linker = Linker {
        ir,
        utilities: ir
            .isolated_children(ir.root())
            .into_iter()
            .filter_map(|op| utility(ir.cast(op)?))
            .collect(),
        module,
        functions: FxHashMap::default(),
        globals: FxHashMap::default(),
        sites: Vec::new(),
    };
    let entries = link(&mut linker, &mut heap);
    let _pages = Pages(Mutex::new(Some(linker.module)));
    Ok((Code { entries: entries?, sites: linker.sites, _pages }, heap))
}

fn link(linker: &mut Linker<'_>, heap: &mut Heap) -> Result<FxHashMap<Ident, Entry>> {
    let ir = linker.ir;
    let mut functions = Vec::new();
    for op in ir.ops(xopt_ir::Module::from_op_unchecked(ir.root()).body(ir)) {
        if let Some(global) = ir.cast::<Global>(op) {
            linker.globals.insert(global.sym_name(ir), create_global(ir, global, heap)?);
        } else if let Some(func) = ir.cast::<Func>(op) {
            let id = linker.declare(func, &linker.signature(func.function_type(ir)))?;
            linker.functions.insert(func.sym_name(ir), id);
            functions.push((func, id));
        } else if !ir.is_dead(op) {
            return Err(refusal(ir, op, "it is outside any function"));
        }
    }
    let loops = ir.walk(ir.root()).of_kind::<Parallel>();
    let tasks = rustc_hash::FxHashSet::from_iter(loops.map(|op| op.task(ir)));
    let mut entries = Vec::new();
    for (func, id) in functions {
        linker.define(func, id, translate::Body::Own)?;
        if ir.visibility(func) != Visibility::Private || tasks.contains(&func.sym_name(ir)) {
            let entry = linker.declare(func, &linker.words(2))?;
            linker.define(func, entry, translate::Body::Entry)?;
            entries.push((func.sym_name(ir), entry));
        }
    }
    linker.module.finalize_definitions().map_err(|fault| refusal(ir, ir.root(), fault))?;
    let address = |id| Entry(linker.module.get_finalized_function(id).expose_provenance());
    Ok(entries.into_iter().map(|(name, id)| (name, address(id))).collect())
}
