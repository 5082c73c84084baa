//! `--canonicalize`

use xopt_ir::prelude::*;

use crate::OptionValue;
use crate::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
enum RegionSimplify {
    Disabled,
    Normal,
    Aggressive,
}

impl OptionValue for RegionSimplify {
    fn from_text(text: &str) -> Result<Self, String> {
        let mut all = [Self::Disabled, Self::Normal, Self::Aggressive].into_iter();
        all.find(|level| level.to_text() == text)
            .ok_or_else(|| "expected disabled, normal or aggressive".into())
    }

    fn to_text(&self) -> String {
        ["disabled", "normal", "aggressive"][*self as usize].into()
    }
}

/// Folds ops, applies each op's canonicalization patterns, and removes dead code.
#[pass(name = "canonicalize", title = "Canonicalizer", per_scope)]
fn canonicalize(
    root: Op,
    ir: &mut Ir,
    _: &mut PassCx,
    /// Visit ops from first to last.
    #[default(true)]
    top_down: bool,
    /// Remove dead blocks and block arguments (normal), also merge identical blocks (aggressive), or neither (disabled).
    #[default(RegionSimplify::Normal)]
    region_simplify: RegionSimplify,
    /// The most iterations over the IR, or -1 for no limit.
    #[default(10)]
    max_iterations: i64,
    /// The most rewrites in an iteration, or -1 for no limit.
    #[default(-1)]
    max_num_rewrites: i64,
    /// Fail if the last iteration still found something to do.
    test_convergence: bool,
    /// The names of patterns to leave out.
    disable_patterns: Vec<String>,
    /// If any are given, the names of the only patterns to use.
    enable_patterns: Vec<String>,
) -> Result {
    let rewrite = Rewrite {
        top_down,
        simplify_regions: region_simplify != RegionSimplify::Disabled,
        merge_blocks: region_simplify == RegionSimplify::Aggressive,
        max_iterations: max_iterations.try_into().unwrap_or(usize::MAX),
        max_rewrites: max_num_rewrites.try_into().unwrap_or(usize::MAX),
        disabled: &disable_patterns,
        enabled: &enable_patterns,
        ..Rewrite::canonical()
    };
    let settled = rewrite.run(ir, root)?;
    ensure!(
        ir,
        root,
        settled || !test_convergence,
        "was still changing after {max_iterations} iterations"
    );
    Ok(())
}
