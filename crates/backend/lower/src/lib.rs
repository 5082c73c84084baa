//! The lowering that the native back ends share. It is theirs alone, and may change in any release.
//!
//! It leaves the `llvm` dialect, in two steps. The first, which is here, decides how memrefs, vectors and
//! parallel loops are held, and adds any checks. Its conversion is named `lower-to-native`, so another crate can
//! attach rules for its own ops. The second is that of `convert-to-llvm`.
//!
//! ```
//! use xopt_ir::prelude::*;
//! use xopt_native::{Bounds, Options, Service};
//!
//! let mut ir: Ir = "func.func @get(%data: memref<4xf32>, %i: index) -> f32 {
//!     %x = memref.load %data[%i] : memref<4xf32>
//!     return %x : f32
//! }".parse()?;
//! xopt_native::lower(&mut ir, &Options::for_machine_code(Bounds::Checked))?;
//! assert!(ir.walk(ir.root()).any(|op| Service::of(&ir, op) == Some(Service::CheckIndex)));
//! assert!(!ir.to_string().contains("memref"));
//! # Ok::<(), Diagnostic>(())
//! ```

mod abi;
mod access;
mod addresses;
mod allocation;
mod build;
mod calls;
mod checks;
mod evaluation;
mod layout;
mod library;
mod numbers;
mod polynomials;
mod recurrences;
mod services;
mod system;
mod threads;
mod vector_access;
mod vectors;
mod versions;
mod view;
mod view_ops;
mod words;

use xopt_ir::prelude::*;
use xopt_llvm_dialect::ptr;
use xopt_pass::prelude::*;
use xopt_pass::{AttachedRules, Pipeline, lower_to};

pub use evaluation::Evaluation;
pub use layout::{byte_size, descriptor_parts, lane_bytes, storage_bytes};
pub use library::function_name;
pub use services::{Service, call_system, function_type, print_format, system_name};
pub use system::unless;
pub use words::refusal;

/// The dialects that this crate starts from. Other lowerings lead to them.
const SOURCES: &[&str] = &["arith", "cf", "func", "math", "memref", "scf", "ub", "vector"];

/// The part of `vector` that it takes.
#[rustfmt::skip]
const VECTOR_OPS: &[&str] = &[
    "vector.broadcast", "vector.constant_mask", "vector.create_mask", "vector.extract",
    "vector.fma", "vector.from_elements", "vector.gather", "vector.insert", "vector.load",
    "vector.maskedload", "vector.maskedstore", "vector.print", "vector.reduction",
    "vector.scatter", "vector.shape_cast", "vector.shuffle", "vector.step", "vector.store",
    "vector.type_cast",
];

const CONVERSION: &str = "lower-to-native";

/// Whether accesses are held to their bounds and to live buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Bounds {
    /// They are not.
    Trusted,
    /// Each goes through a [`Service::CheckIndex`] and a [`Service::CheckAddress`], unless it is known to pass
    /// them. Every memref is a descriptor.
    Checked,
}

/// How to lower.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    bounds: Bounds,
    /// Whether no optimizer comes after, so that addresses are best worked out here.
    is_final: bool,
    /// The declared functions that take checked memrefs as they are, since the JIT answers them.
    pub served: Vec<Ident>,
}

impl Options {
    /// For LLVM IR.
    pub fn for_llvm() -> Options {
        Options { bounds: Bounds::Trusted, is_final: false, served: Vec::new() }
    }

    /// For a back end that translates op for op.
    pub fn for_machine_code(bounds: Bounds) -> Options {
        Options { bounds, is_final: true, served: Vec::new() }
    }
}

/// Replaces the types that no target has, by those of the passes for them that are linked.
/// [`lower`] begins with this.
pub fn lower_types(ir: &mut Ir, bounds: Bounds) -> Result {
    let checks = format!("check-sizes={}", bounds == Bounds::Checked);
    let mut pipeline = Pipeline::new();
    for (pass, options) in [("lower-tensors", &*checks), ("lower-complex", "")] {
        if xopt_pass::Pass::find(pass).is_some() && ir.is::<xopt_ir::Module>(ir.root()) {
            pipeline.add(pass, options)?;
        }
    }
    pipeline.run(ir)
}

/// Whether an op is one that back ends read.
pub fn is_llvm(ir: &Ir, op: Op) -> bool {
    ir.name(op).dialect_name() == "llvm" && ir.name(op).is_registered()
}

/// Lowers a module, which must verify, through whichever lowerings its dialects need.
pub fn lower(ir: &mut Ir, options: &Options) -> Result {
    let root = ir.root();
    let bounds = options.bounds;
    ensure!(ir, root, ir.is::<xopt_ir::Module>(root), "must be in a module to be compiled");
    services::check_names(ir)?;
    if ir.walk(root).skip(1).all(|op| is_llvm(ir, op)) {
        return Ok(());
    }
    let width = ir.index_width(root);
    if width != 64 {
        return Err(refusal(ir, root, format_args!("its data layout gives 'index' {width} bits")));
    }
    lower_to_sources(ir, bounds)?;
    layout::check_types(ir, bounds)?;
    abi::check_attributes(ir)?;
    if bounds == Bounds::Trusted {
        numbers::check_rounding(ir)?;
    }
    allocation::scope_stack_buffers(ir);
    let in_each_function = |ir: &mut Ir, work: fn(&mut Ir)| {
        ir.for_each_isolated(&ir.isolated_children(root), |ir, _| work(ir))
    };
    if options.is_final {
        in_each_function(ir, recurrences::forward_stores);
    }
    let signatures = abi::signatures(ir);
    let has_bare_pointers = bounds == Bounds::Trusted && abi::allows_bare_pointers(ir);
    conversion(ir, bounds, has_bare_pointers).full(ir)?;
    in_each_function(ir, vectors::lower_masks);
    for signature in &signatures {
        abi::narrow_attributes(ir, signature, has_bare_pointers);
    }
    threads::outline_parallel_loops(ir, bounds);
    if bounds == Bounds::Checked {
        checks::hoist_extents(ir);
        in_each_function(ir, versions::check_ahead);
    }
    if !has_bare_pointers {
        abi::add_wrappers(ir, &signatures, bounds, &options.served)?;
    }
    if options.is_final {
        in_each_function(ir, addresses::regroup);
    }
    abi::mark_functions(ir);
    Pipeline::new().add("convert-scf-to-cf", "")?.run(ir)?;
    xopt_to_llvm::convert(ir)?;
    if bounds == Bounds::Trusted { system::provide_services(ir) } else { Ok(()) }
}

fn lower_to_sources(ir: &mut Ir, bounds: Bounds) -> Result {
    for region in Vec::from_iter(ir.walk(ir.root()).flat_map(|op| ir.regions(op)).copied()) {
        if ir.contains_region(region) && !is_llvm(ir, ir.region_owner(region)) {
            ir.erase_unreachable_blocks(region);
        }
    }
    lower_types(ir, bounds)?;
    let attached = AttachedRules::of(CONVERSION).into_iter().flat_map(|rules| rules.consumes);
    let mut sources = Vec::from_iter(SOURCES.iter().chain(attached).copied());
    // With the whole dialect as a target, the way could lead through MLIR's calling convention.
    let own = ir.walk(ir.root()).filter(|&op| is_llvm(ir, op)).map(|op| ir.name(op).as_str());
    sources.extend(std::collections::BTreeSet::from_iter(own));
    lower_to(ir, &sources)?;
    // Apart from the rest, so that an error names dialects and not all these ops.
    sources.retain(|&source| source != "vector");
    lower_to(ir, &[&sources, VECTOR_OPS].concat())
}

fn conversion<'a>(ir: &Ir, bounds: Bounds, has_bare_pointers: bool) -> Conversion<'a> {
    let conversion = Conversion::of(&["memref", "scf.forall", "vector.print"]).named(CONVERSION);
    let conversion = conversion.split_type(move |ty| match ty.signature() {
        Some(_) => None,
        None if has_bare_pointers && layout::is_bare(ty) => Some(smallvec![ptr()]),
        None => Some(descriptor_parts(ty)),
    });
    let conversion = view_ops::add_rules(conversion, bounds);
    let conversion = allocation::add_rules(conversion, bounds);
    let conversion = access::add_rules(conversion, bounds);
    let conversion = vector_access::add_rules(conversion, bounds);
    let mut conversion = vectors::add_rules(conversion);
    if bounds == Bounds::Checked {
        conversion = evaluation::add_rules(conversion, ir);
    }
    threads::add_rules(numbers::add_rules(conversion, bounds))
}
