//! `--doc` and `--new-dialect`. `.ci/run` builds and tests what the latter writes.

use crate::{assert_says, xopt};

#[test]
fn the_reference_has_docs_syntax_and_fields() {
    let phrases = [
        "# The `arith` dialect",
        "### `#arith.overflow`",
        "```text\narith.addi $lhs `,` $rhs",
        "| `lhs` | operand | signless-integer-like |",
        "| `overflowFlags` | optional attribute |",
        "Traits: `Pure`, `Commutative`,",
    ];
    assert_says(&xopt(&["--doc=arith"], "").1, &phrases);
    assert_says(
        &xopt(&["--doc=pair"], "").1,
        &["### `!pair.t`", "Lowers to other ops of this dialect."],
    );
    assert_says(&xopt(&["--doc=arth"], "").2, &["did you mean 'arith'"]);
}

#[test]
fn a_new_dialect_goes_only_where_nothing_is() {
    let parent = tempfile::tempdir().unwrap();
    let create = |name: &str, source: &str| {
        let folder = parent.path().join(name);
        xopt(&["--new-dialect", folder.to_str().unwrap(), "--xopt-source", source], "")
    };
    let manifest =
        |name: &str| std::fs::read_to_string(parent.path().join(name).join("Cargo.toml")).unwrap();
    assert_eq!(create("near", concat!(env!("CARGO_MANIFEST_DIR"), "/../..")).0, 0);
    assert_says(&manifest("near"), &["name = \"near-dialect\"", "path = \"", "crates/xopt\""]);
    assert_eq!(create("far", "https://example.org/xopt.git").0, 0);
    assert_says(&manifest("far"), &["git = \"https://example.org/xopt.git\""]);

    assert_says(&create("far", "https://example.org/other.git").2, &["is not empty"]);
    assert_says(&manifest("far"), &["xopt.git"]);
    assert_says(&create("My-Dialect", ".").2, &["cannot name a dialect"]);
    assert_says(&create("arith", ".").2, &["there is a dialect 'arith' already"]);
    assert_says(
        &create("astray", "../../crates/core/ir").2,
        &["neither a checkout of xopt nor a URL"],
    );
    assert_says(&create("near/src/..", "https://example.org/xopt.git").2, &["is not empty"]);
    assert_says(&create("lost", "no/such/folder").2, &["neither a checkout of xopt nor a URL"]);
}
