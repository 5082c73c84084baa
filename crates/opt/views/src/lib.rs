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
