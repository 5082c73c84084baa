//! Runs the IR files in the repository's `tests` folder.

use xopt as _;

fn main() -> std::process::ExitCode {
    xopt_test::run_folder(concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests"))
}
