//! Runs the `RUN:` lines of each `.mlir` file here.

use xopt_array as _;

fn main() -> std::process::ExitCode {
    xopt::test::run_folder(concat!(env!("CARGO_MANIFEST_DIR"), "/tests"))
}
