//! The `memref` dialect: buffers, views of them, and accesses at arbitrary indices.
//!
//! Analyses can treat all loads and stores alike through [`Access`], and all views through
//! [`ViewLike`].

mod access;
mod alias;
mod alloc;
mod atomic;
mod cast;
mod dma;
mod execute;
mod global;
mod interfaces;
mod layout;
mod metadata;
mod mixed;
mod promote;
mod properties;
mod regroup;
mod reinterpret;
mod scope;
mod subview;

pub use access::{CopyOp, Load, Prefetch, Store};
pub use alloc::{Alloc, Alloca, Dealloc, Realloc};
pub use atomic::{AtomicRmw, AtomicYield, GenericAtomicRmw};
pub use cast::{AssumeAlignment, Cast, DistinctObjects, MemorySpaceCast, fold_cast, uncast};
pub use dma::{DmaStart, DmaWait};
pub use global::{GetGlobal, Global};
pub use interfaces::{Access, ViewLike};
pub use metadata::{Dim, ExtractAlignedPointerAsIndex, ExtractStridedMetadata, Rank, size_of};
pub use mixed::{Mixed, MixedList};
pub use properties::{Alignment, Locality, PrefetchHint, parse_memref_type};
pub use regroup::{CollapseShape, ExpandShape, Reassociation};
pub use reinterpret::{ReinterpretCast, Reshape, Transpose, View};
pub use scope::{AllocaScope, AllocaScopeReturn};
pub use subview::{Slice, SubView};

use xopt_ir::prelude::*;

dialect!(name = "memref", constant = xopt_arith::materialize);
