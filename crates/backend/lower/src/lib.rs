//! The lowering that the native back ends share. It is theirs alone, and may change in any release.
//! It leaves:
//!
//! - `func`, `cf` and `ub` ops;
//! - the `arith` and `math` ops that targets have, on scalars and vectors of one dimension;
//! - `vector.broadcast` of a scalar, `vector.extract` and `vector.insert` of one, `vector.shuffle`;
//! - the ops in [`ops`], on plain pointers.
//!
//! Its conversion is named `lower-to-native`, so another crate can attach rules for its own ops.
//!
//! ```
//! use xopt_ir::prelude::*;
//! use xopt_native::{Bounds, ops};
//!
//! let mut ir: Ir = "func.func @get(%data: memref<4xf32>, %i: index) -> f32 {
//!     %x = memref.load %data[%i] : memref<4xf32>
//!     return %x : f32
//! }".parse()?;
//! xopt_native::lower(&mut ir, Bounds::Checked)?;
//! assert_eq!(ir.walk(ir.root()).of_kind::<ops::CheckIndex>().count(), 1);
//! assert!(!ir.to_string().contains("memref"));
//! # Ok::<(), Diagnostic>(())
//! ```

mod abi;
mod access;
mod allocation;
mod build;
mod calls;
mod checks;
mod layout;
mod numbers;
pub mod ops;
mod threads;
mod vector_access;
mod vectors;
mod view;
mod view_ops;

use std::fmt::Display;

use xopt_func::Func;
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;
use xopt_pass::{AttachedRules, Pipeline, lower_to};

pub use layout::{byte_size, descriptor_parts, lane_bytes, storage_bytes};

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
    /// Each goes through an [`ops::CheckIndex`] and an [`ops::CheckAddress`], and masked accesses go
    /// lane by lane. Every memref is a descriptor.
    Checked,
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

/// Lowers a module, which must verify, through whichever lowerings its dialects need.
pub fn lower(ir: &mut Ir, bounds: Bounds) -> Result {
    let root = ir.root();
    ensure!(ir, root, ir.is::<xopt_ir::Module>(root), "must be in a module to be compiled");
    let width = ir.index_width(root);
    if width != 64 {
        return Err(refusal(ir, root, format_args!("its data layout gives 'index' {width} bits")));
    }
    for region in Vec::from_iter(ir.walk(root).flat_map(|op| ir.regions(op)).copied()) {
        if ir.contains_region(region) {
            ir.erase_unreachable_blocks(region);
        }
    }
    lower_types(ir, bounds)?;
    let attached = AttachedRules::of(CONVERSION).into_iter().flat_map(|rules| rules.consumes);
    let mut sources = Vec::from_iter(SOURCES.iter().chain(attached).copied());
    lower_to(ir, &sources)?;
    // Apart from the rest, so that an error names dialects and not all these ops.
    sources.retain(|&source| source != "vector");
    lower_to(ir, &[&sources, VECTOR_OPS].concat())?;
    layout::check_types(ir, bounds)?;
    if bounds == Bounds::Trusted {
        abi::check_attributes(ir)?;
    }
    allocation::scope_stack_buffers(ir);
    let signatures = abi::signatures(ir);
    let has_bare_pointers = bounds == Bounds::Trusted && abi::allows_bare_pointers(ir);
    let conversion = Conversion::of(&["memref", "scf.forall", "vector.print"]).named(CONVERSION);
    let conversion = conversion.split_type(|ty| match ty.signature() {
        Some(_) => None,
        None if has_bare_pointers && layout::is_bare(ty) => Some(smallvec![ops::pointer()]),
        None => Some(descriptor_parts(ty)),
    });
    let conversion = view_ops::add_rules(conversion, bounds);
    let conversion = allocation::add_rules(conversion, bounds);
    let conversion = access::add_rules(conversion, bounds);
    let conversion = vector_access::add_rules(conversion, bounds);
    let conversion = vectors::add_rules(conversion);
    let conversion = numbers::add_rules(conversion, bounds);
    threads::add_rules(conversion).full(ir)?;
    if bounds == Bounds::Trusted {
        for signature in &signatures {
            abi::narrow_noalias(ir, signature, has_bare_pointers);
        }
    }
    threads::outline_parallel_loops(ir, bounds);
    if bounds == Bounds::Checked {
        checks::hoist_extents(ir);
    } else if !has_bare_pointers {
        abi::add_wrappers(ir, &signatures)?;
    }
    Pipeline::new().add("convert-scf-to-cf", "")?.run(ir)
}

/// An error about an op. `text` completes a sentence.
pub fn error(ir: &Ir, op: Op, text: impl Display) -> Diagnostic {
    // The user wrote no op of the lowered dialect.
    if ir.name(op).dialect_name() == ops::Load::name().dialect_name() {
        return Diagnostic::error(ir.loc(op), format_args!("this op {text}"));
    }
    ir.error(op, text)
}

/// The error for an op that cannot be compiled.
pub fn refusal(ir: &Ir, op: impl Into<Op>, why: impl Display) -> Diagnostic {
    ir.error(op, format_args!("cannot be compiled: {why}"))
}

/// The first type in `root` that passes a test, of a result or in a signature, and its op.
pub fn find_type(ir: &Ir, root: Op, test: impl Fn(Type) -> bool) -> Option<(Op, Type)> {
    let mut known = rustc_hash::FxHashSet::default();
    ir.walk(root).find_map(|op| {
        let (inputs, results) = ir.cast::<Func>(op).map(|it| it.signature(ir)).unwrap_or_default();
        let mut types = ir.results(op).map(|it| ir.ty(it)).chain([inputs, results].concat());
        Some((op, types.find(|&ty| known.insert(ty) && test(ty))?))
    })
}

/// Where each edge of a terminator leads, and what it passes.
pub fn edges(ir: &Ir, op: Op) -> Vec<(Block, Values)> {
    let edge = |(index, block)| (block, ir.successor_operands(op, index).unwrap_or_default());
    let all = ir.successors(op).enumerate().map(edge);
    match ir.cast::<xopt_cf::Switch>(op) {
        // To find the operands of one case takes time for each case before it.
        Some(switch) => all
            .take(1)
            .chain(switch.cases(ir).into_iter().map(|it| (it.dest, it.operands)))
            .collect(),
        None => all.collect(),
    }
}
