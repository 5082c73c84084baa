//! The `memref` dialect: buffers, views of them, and accesses at arbitrary indices.
//!
//! Analyses can treat all loads and stores alike through [`Access`], and find the buffer behind a
//! view with [`xopt_pass::Base`].
//!
//! ```
//! use xopt_ir::prelude::*;
//! use xopt_memref::{Access, Alloc, Load};
//!
//! let mut ir = Ir::new();
//! let buffer = Alloc::build(&mut ir, &[], &[], Type::memref(&[4], Type::F32)).memref(&ir);
//! let last = xopt_arith::index(&mut ir, 3);
//! let load = Load::build(&mut ir, buffer, &[last]);
//! assert_eq!(ir.interface::<dyn Access>(load).unwrap().buffer(&ir), buffer);
//! ```

mod access;
mod alloc;
mod atomic;
mod cast;
mod dma;
mod execute;
mod global;
mod interfaces;
mod layout;
mod metadata;
mod promote;
mod properties;
mod redirect;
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
pub use interfaces::Access;
pub use metadata::{
    Dim, ExtractAlignedPointerAsIndex, ExtractStridedMetadata, Rank, size, size_of, sizes,
};
pub use properties::Alignment;
#[doc(hidden)]
pub use properties::{Locality, PrefetchHint, parse_memref_type};
pub use redirect::{Redirect, Viewed};
pub use regroup::{CollapseShape, ExpandShape};
pub use reinterpret::{ReinterpretCast, Reshape, Transpose, View};
pub use scope::{AllocaScope, AllocaScopeReturn};
pub use subview::SubView;

use xopt_ir::prelude::*;
pub use xopt_shapes::{Reassociation, Slice};

/// A unit attribute of a load or a store, of a number or a vector. It says that a test ahead has shown its subscripts to
/// be within the sizes of the memref, so compiled code need not check them. A pass may always drop it.
pub const IN_BOUNDS: &str = "xopt.in_bounds";

dialect!(name = "memref", constant = xopt_arith::materialize);
