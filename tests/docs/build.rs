//! Takes the snippets out of the manual. The Rust on a page becomes one module, and each piece of
//! MLIR that has a `RUN:` line becomes a test file.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

const PAGES: &[&str] = &[
    "tutorial",
    "patterns",
    "passes",
    "analyses",
    "conversion",
    "syntax",
    "modules",
    "library",
    "running",
    "tensors",
    "loops",
    "scev",
    "tablegen",
];

fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    let fenced = page.split("\n```").skip(1).step_by(2);
    fenced.filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

fn main() -> io::Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    let files = out.join("files");
    if files.exists() {
        fs::remove_dir_all(&files)?;
    }
    fs::create_dir(&files)?;
    for name in PAGES {
        let path = Path::new("../../docs").join(name).with_extension("md");
        println!("cargo::rerun-if-changed={}", path.display());
        let page = fs::read_to_string(path)?;
        fs::write(
            out.join(name).with_extension("rs"),
            Vec::from_iter(blocks(&page, "rust")).join("\n"),
        )?;
        for (number, text) in blocks(&page, "mlir").filter(|it| it.contains("RUN:")).enumerate() {
            fs::write(files.join(format!("{name}-{number}.mlir")), text)?;
        }
    }
    Ok(())
}
