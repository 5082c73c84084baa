//! The commands in the manual's `sh` blocks.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use super::{pages, repository};

fn commands(page: &str) -> impl Iterator<Item = &str> {
    let blocks = page.split("\n```sh\n").skip(1).filter_map(|rest| rest.split("\n```").next());
    blocks.flat_map(str::lines)
}

/// Runs a line in a folder, with the binary under test as `xopt`.
#[track_caller]
fn run(line: &str, folder: &Path) -> String {
    let binaries = Path::new(env!("CARGO_BIN_EXE_xopt")).parent().unwrap().to_owned();
    let path = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths([binaries].into_iter().chain(env::split_paths(&path))).unwrap();
    let mut shell = Command::new("sh");
    let done = shell.args(["-c", line]).env("PATH", path).current_dir(folder).output().unwrap();
    assert!(done.status.success(), "`{line}`: {}", String::from_utf8_lossy(&done.stderr));
    String::from_utf8(done.stdout).unwrap()
}

/// Building takes minutes, so a `cargo` command is only held to the packages and targets that exist.
fn check_cargo_line(line: &str, metadata: &str) {
    let words = Vec::from_iter(line.split_whitespace());
    for pair in words.windows(2) {
        let exists = match pair[0] {
            "-p" | "--test" | "--bench" | "--example" => {
                metadata.contains(&format!("\"name\":\"{}\"", pair[1]))
            }
            "--path" | "--manifest-path" => repository().join(pair[1]).exists(),
            _ => true,
        };
        assert!(exists, "`{line}`: there is no {}", pair[1]);
    }
}

#[cfg(unix)]
#[test]
fn every_command_works() {
    let listing = concat!(env!("CARGO"), " metadata --no-deps --offline --format-version 1");
    let (metadata, mut count) = (run(listing, &repository()), 0);
    for (_, page) in pages() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["benches", "crates", "docs", "tests"] {
            std::os::unix::fs::symlink(repository().join(name), folder.path().join(name)).unwrap();
        }
        for line in commands(&page).map(|line| line.replace("cargo run -- ", "xopt ")) {
            let program = line.split_whitespace().find(|word| !word.contains('=')).unwrap();
            match program {
                "cargo" => check_cargo_line(&line, &metadata),
                // The tests need no LLVM.
                "clang-22" if Command::new(program).arg("--version").output().is_err() => {}
                _ => {
                    run(&line, folder.path());
                    count += 1;
                }
            }
        }
    }
    assert!(count >= 10, "only {count} commands were found");
}

#[test]
fn the_readme_shows_its_example_before_and_after() {
    let read = |name: &str| fs::read_to_string(repository().join(name)).unwrap();
    let readme = read("README.md");
    let first = commands(&readme).next().unwrap().replace("cargo run -- ", "xopt ");
    for shown in [read("docs/example.mlir"), run(&first, &repository())] {
        assert!(readme.contains(shown.trim()), "{shown}");
    }
}
