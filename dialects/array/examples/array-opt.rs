//! The `xopt` command, with the dialect linked in.

use xopt_array as _;

fn main() -> std::process::ExitCode {
    xopt::main()
}
