//! Passes that take views of memrefs apart: `--fold-memref-alias-ops` sends accesses past them, and
//! `--expand-strided-metadata` spells out their offsets, sizes and strides.
//!
//! An op of any dialect joins the first through [`xopt_memref::Redirect`].

mod aliases;
mod formula;
mod layout;
mod metadata;
