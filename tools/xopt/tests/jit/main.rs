//! Runs the IR files here, which need the JIT.

use xopt as _;

fn main() -> std::process::ExitCode {
    xopt_test::run_folder(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/jit"))
}
