//! Hints for loops.

use xopt_ir::prelude::*;

use super::aliasing::AccessGroup;
use crate::properties::{IntegerAttr, LocationAttr};

records! {
    /// All hints for the loop that a branch closes.
    LoopAnnotation = "llvm.loop_annotation" as "loop_annotation" {
        #[name = "disableNonforced"] disable_nonforced: Option<bool>,
        vectorize: Option<LoopVectorize>,
        interleave: Option<LoopInterleave>,
        unroll: Option<LoopUnroll>,
        #[name = "unrollAndJam"] unroll_and_jam: Option<LoopUnrollAndJam>,
        licm: Option<LoopLicm>,
        distribute: Option<LoopDistribute>,
        pipeline: Option<LoopPipeline>,
        peeled: Option<LoopPeeled>,
        unswitch: Option<LoopUnswitch>,
        #[name = "mustProgress"] must_progress: Option<bool>,
        #[name = "isVectorized"] is_vectorized: Option<bool>,
        #[name = "startLoc"] start_loc: Option<LocationAttr>,
        #[name = "endLoc"] end_loc: Option<LocationAttr>,
        #[name = "parallelAccesses"] parallel_accesses: Vec<AccessGroup>,
    }
    /// Whether and how to vectorize.
    LoopVectorize = "llvm.loop_vectorize" as "loop_vectorize" {
        disable: Option<bool>,
        #[name = "predicateEnable"] predicate_enable: Option<bool>,
        #[name = "scalableEnable"] scalable_enable: Option<bool>,
        width: Option<IntegerAttr>,
        #[name = "followupVectorized"] followup_vectorized: Option<LoopAnnotation>,
        #[name = "followupEpilogue"] followup_epilogue: Option<LoopAnnotation>,
        #[name = "followupAll"] followup_all: Option<LoopAnnotation>,
    }
    /// How many iterations to interleave.
    LoopInterleave = "llvm.loop_interleave" as "loop_interleave" { count: IntegerAttr }
    /// Whether and how to unroll.
    LoopUnroll = "llvm.loop_unroll" as "loop_unroll" {
        disable: Option<bool>,
        count: Option<IntegerAttr>,
        #[name = "runtimeDisable"] runtime_disable: Option<bool>,
        full: Option<bool>,
        #[name = "followupUnrolled"] followup_unrolled: Option<LoopAnnotation>,
        #[name = "followupRemainder"] followup_remainder: Option<LoopAnnotation>,
        #[name = "followupAll"] followup_all: Option<LoopAnnotation>,
    }
    /// Whether and how to unroll, and fuse the copies of the inner loop.
    LoopUnrollAndJam = "llvm.loop_unroll_and_jam" as "loop_unroll_and_jam" {
        disable: Option<bool>,
        count: Option<IntegerAttr>,
        #[name = "followupOuter"] followup_outer: Option<LoopAnnotation>,
        #[name = "followupInner"] followup_inner: Option<LoopAnnotation>,
        #[name = "followupRemainderOuter"] followup_remainder_outer: Option<LoopAnnotation>,
        #[name = "followupRemainderInner"] followup_remainder_inner: Option<LoopAnnotation>,
        #[name = "followupAll"] followup_all: Option<LoopAnnotation>,
    }
    /// Whether to hoist invariant code.
    LoopLicm = "llvm.loop_licm" as "loop_licm" {
        disable: Option<bool>,
        #[name = "versioningDisable"] versioning_disable: Option<bool>,
    }
    /// Whether to split the loop into several.
    LoopDistribute = "llvm.loop_distribute" as "loop_distribute" {
        disable: Option<bool>,
        #[name = "followupCoincident"] followup_coincident: Option<LoopAnnotation>,
        #[name = "followupSequential"] followup_sequential: Option<LoopAnnotation>,
        #[name = "followupFallback"] followup_fallback: Option<LoopAnnotation>,
        #[name = "followupAll"] followup_all: Option<LoopAnnotation>,
    }
    /// Whether and how to pipeline.
    LoopPipeline = "llvm.loop_pipeline" as "loop_pipeline" {
        disable: Option<bool>,
        initiationinterval: Option<IntegerAttr>,
    }
    /// How many iterations have been peeled off.
    LoopPeeled = "llvm.loop_peeled" as "loop_peeled" { count: Option<IntegerAttr> }
    /// Whether to hoist invariant conditions.
    LoopUnswitch = "llvm.loop_unswitch" as "loop_unswitch" {
        #[name = "partialDisable"] partial_disable: Option<bool>,
    }
}
