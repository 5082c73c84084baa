//! Passes that take views of memrefs apart: `--fold-memref-alias-ops` sends accesses past them, and
//! `--expand-strided-metadata` spells out their offsets, sizes and strides.
//! `--flatten-memref` and `--normalize-memrefs` move layouts into subscripts, and `--expand-realloc`
//! makes a shorter buffer a view of the old one.
//!
//! An op of any dialect joins `--fold-memref-alias-ops` and `--flatten-memref` through [`xopt_memref::Redirect`].

mod aliases;
mod flatten;
mod formula;
mod layout;
mod metadata;
mod normalize;
mod realloc;

use xopt_ir::prelude::*;

/// Puts the cursor before an op, or before the mask around it, where it must stay alone.
fn focus_outside_mask(ir: &mut Ir, op: Op) {
    let mask = ir.parent_op(op).filter(|&it| ir.has_trait(it, Trait::Predicates));
    ir.focus(mask.unwrap_or(op));
}
