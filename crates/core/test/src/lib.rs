//! Runs IR files with `RUN:` and FileCheck lines as Rust tests, with no LLVM installed.
//!
//! Give a test target `harness = false`, link the dialects, and let `main` hand over a folder:
//!
//! ```
//! # let temporary = tempfile::tempdir()?;
//! # let folder = temporary.path();
//! let test = "// RUN: xopt %s | FileCheck %s
//!             // CHECK: module {";
//! std::fs::write(folder.join("empty.mlir"), test)?;
//! assert_eq!(xopt_test::run_folder(folder), std::process::ExitCode::SUCCESS);
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! A `RUN:` line is a pipeline of `xopt` and `FileCheck`, each perhaps after `not`. `%s` is the
//! file, `%S` its folder, and `2>&1` and `< FILE` work. `xopt` runs in the test's process.

mod filecheck;
mod script;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};
use xopt_ir::{Dialect, Reader};

fn is_readable(path: &Path) -> bool {
    let mut known = Reader::all().filter_map(Reader::extension).chain(["mlir"]);
    path.extension().is_some_and(|given| known.any(|it| given == it))
}

fn ir_files(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in std::fs::read_dir(folder)? {
        match entry?.path() {
            path if path.join("Cargo.toml").exists() => {}
            path if path.is_dir() => files.extend(ir_files(&path)?),
            path if is_readable(&path) => files.push(path),
            _ => {}
        }
    }
    files.sort();
    Ok(files)
}

/// Runs each file under a folder that is MLIR, or of a linked [`Reader`], as a test, less those of other crates.
/// One more for each linked dialect checks its format strings. Takes the usual arguments of a test binary.
pub fn run_folder(folder: impl AsRef<Path>) -> ExitCode {
    let folder = folder.as_ref();
    let files = ir_files(folder)
        .unwrap_or_else(|fault| panic!("cannot list {}: {fault}", folder.display()));
    let file_test = |path: PathBuf| {
        let name = path.strip_prefix(folder).unwrap_or(&path).display().to_string();
        Trial::test(name, move || Ok(script::run(&path)?))
    };
    let format_test = |dialect: &'static Dialect| {
        Trial::test(format!("formats of {}", dialect.name()), || Ok(dialect.check_formats()?))
    };
    let tests = files.into_iter().map(file_test).chain(Dialect::all().map(format_test)).collect();
    libtest_mimic::run(&Arguments::from_args(), tests).exit_code()
}
