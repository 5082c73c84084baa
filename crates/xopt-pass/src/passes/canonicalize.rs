//! `--canonicalize`

use xopt_ir::prelude::*;

use crate::OptionValue;
use crate::prelude::*;

/// Whether dead blocks and block arguments go.
struct SimplifyRegions(bool);

impl OptionValue for SimplifyRegions {
    fn from_text(text: &str) -> Result<Self, String> {
        match text {
            "disabled" => Ok(SimplifyRegions(false)),
            "normal" | "aggressive" => Ok(SimplifyRegions(true)),
            _ => Err("expected disabled, normal or aggressive".into()),
        }
    }

    fn to_text(&self) -> String {
        if self.0 { "normal" } else { "disabled" }.into()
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
    /// Whether to remove dead blocks and block arguments: disabled or normal (aggressive means normal).
    #[default(SimplifyRegions(true))]
    region_simplify: SimplifyRegions,
    /// The most sweeps over the IR, or -1 for no limit.
    #[default(10)]
    max_iterations: i64,
    /// The most rewrites in a sweep, or -1 for no limit.
    #[default(-1)]
    max_num_rewrites: i64,
    /// Fail if the last sweep still found something to do.
    test_convergence: bool,
    /// The names of patterns to leave out.
    disable_patterns: Vec<String>,
    /// If any are given, the names of the only patterns to use.
    enable_patterns: Vec<String>,
) -> Result {
    let rewrite = Rewrite {
        top_down,
        simplify_regions: region_simplify.0,
        max_sweeps: max_iterations.try_into().unwrap_or(usize::MAX),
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
        "was still changing after {max_iterations} sweeps"
    );
    Ok(())
}
