//! Text comes back whole: that which was just printed, and that which a release printed.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use xopt::ir::{ParseOptions, PrintOptions, Source};
use xopt::prelude::*;

pub(crate) const TESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests");

/// The files in each folder of `folder` whose names end so.
pub(crate) fn files(folder: impl AsRef<Path>, ending: &str) -> Vec<PathBuf> {
    let entries =
        |path: &Path| fs::read_dir(path).into_iter().flatten().map(|it| it.unwrap().path());
    let all = entries(folder.as_ref()).flat_map(|inner| entries(&inner));
    all.filter(|path| path.to_string_lossy().ends_with(ending)).collect()
}

pub(crate) fn parts(path: impl AsRef<Path>) -> Vec<String> {
    fs::read_to_string(path).unwrap().split("// -----\n").map(String::from).collect()
}

pub(crate) fn parse(text: &str) -> Result<Ir> {
    let mut options = ParseOptions::default();
    options.allow_unregistered = true;
    let ir = Ir::parse(&Source::new("test", text), &options)?;
    ir.verify().map(|()| ir)
}

pub(crate) fn generic(ir: &Ir, debug_info: bool) -> String {
    let mut options = PrintOptions::default();
    (options.generic, options.debug_info) = (true, debug_info);
    ir.to_text(ir.root(), &options)
}

/// The files are as each release printed them, and must never be changed.
#[test]
fn what_a_release_printed_opens_whole() {
    let stored = files(Path::new(TESTS).join("released"), ".generic.ir");
    assert!(stored.len() > 10);
    for path in stored {
        let custom = parts(path.to_string_lossy().replace(".generic.ir", ".custom.ir"));
        for (expected, custom) in parts(&path).into_iter().zip(custom) {
            for text in [&expected, &custom] {
                let ir = parse(text).unwrap_or_else(|fault| panic!("{path:?}: {fault}"));
                let found = generic(&ir, expected.contains("#loc"));
                assert_eq!(found.trim(), expected.trim(), "{path:?}");
            }
        }
    }
}

#[test]
fn every_op_keeps_an_extra_attribute() {
    let mut unseen = BTreeSet::from_iter(OpName::all().into_iter().map(OpName::as_str));
    // The back ends' own ops are never printed for a user.
    unseen.retain(|name| !name.starts_with("xopt."));
    let paths = [files(TESTS, ".mlir"), files(Path::new(TESTS).join("released"), ".custom.ir")];
    for path in paths.concat() {
        for original in parts(&path).iter().filter_map(|text| parse(text).ok()) {
            // This drops the properties that only state a default.
            let mut ir = parse(&original.to_string()).unwrap();
            for op in Vec::from_iter(ir.walk(ir.root())) {
                ir.set_attr(op, "test.extra", Attr::string("kept"));
                unseen.remove(ir.name(op).as_str());
            }
            let again = parse(&ir.to_string()).unwrap_or_else(|fault| panic!("{path:?}: {fault}"));
            assert_eq!(generic(&again, false), generic(&ir, false), "{path:?}");
        }
    }
    assert!(unseen.is_empty(), "no file test has {unseen:?}");
}
