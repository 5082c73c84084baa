//! The transformations, each with its pass.

mod coalesce;
mod coalesce_scf;
mod contract;
mod data_copy;
mod distribute;
mod edit;
mod fuse;
mod hoist;
mod interchange;
mod jam;
mod normalize;
mod overflow;
mod parallelize;
mod peel;
mod recompute;
mod scalars;
mod simplify;
mod skew;
mod temporary;
mod tile;
mod unroll;
mod walk;

pub use coalesce::coalesce;
pub use distribute::distribute;
pub use fuse::{fuse, fuse_guarded};
pub use hoist::hoist_invariants;
pub use interchange::interchange;
pub use jam::unroll_and_jam;
pub use normalize::{normalize, normalize_small};
pub use parallelize::parallelize;
pub use peel::{peel_first, peel_last};
pub use scalars::replace_scalars;
pub use simplify::simplify_structures;
pub use skew::skew;
pub use tile::{separate_full_tiles, tile};
pub use unroll::{unroll, unroll_fully};
pub use walk::perfect_nest;

/// What nearly every transformation needs.
mod prelude {
    pub(super) use xopt_affine::For;
    pub(super) use xopt_ir::Function;
    pub(super) use xopt_ir::prelude::*;
    pub(super) use xopt_pass::prelude::*;

    pub(super) use super::walk::attempt;
    pub(super) use crate::analysis::{Bounds, MapInputs, Side};
    pub(super) use crate::{Attempt, Nest, decline, require};
}
