//! `--new-dialect`: a crate to start from.

use std::fs;
use std::path::{Path, PathBuf};

use xopt_ir::{Dialect, Result};

use crate::{error, tablegen};

/// The files of any new crate, in which `NAME` stands for its name.
const FILES: &[(&str, &str)] = &[
    ("Cargo.toml", include_str!("../template/manifest.toml")),
    (".gitignore", "/target\n"),
    ("examples/NAME-opt.rs", include_str!("../template/driver.rs.in")),
    ("tests/files.rs", include_str!("../template/files.rs.in")),
];

/// The dialect that a crate starts with, unless it is given one.
const SAMPLE: &[(&str, &str)] = &[
    ("src/lib.rs", include_str!("../template/lib.rs.in")),
    ("tests/double.mlir", include_str!("../template/double.mlir")),
];

/// How `Cargo.toml` says where xopt is.
fn dependency(source: Option<&str>) -> Result<String> {
    let quoted = |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
    let by_path = |folder: PathBuf| format!("path = {}", quoted(&folder.to_string_lossy()));
    match source {
        // `cargo install` builds from a checkout, which it leaves in place, or else from the registry.
        None => {
            let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(3);
            let by_version = || format!("version = {}", quoted(env!("CARGO_PKG_VERSION")));
            Ok(checkout.and_then(facade_in).map_or_else(by_version, by_path))
        }
        Some(url) if url.contains("://") => Ok(format!("git = {}", quoted(url))),
        Some(path) => facade_in(Path::new(path)).map(by_path).ok_or_else(|| {
            error(format_args!(
                "--xopt-source: '{path}' is neither a checkout of xopt nor a URL with '://'"
            ))
        }),
    }
}

/// The folder of the crate `xopt`, in a checkout or as it is given.
fn facade_in(checkout: &Path) -> Option<PathBuf> {
    let is_xopt = |manifest: String| manifest.lines().any(|line| line == r#"name = "xopt""#);
    let found = [checkout.join("crates/xopt"), checkout.into()].into_iter().find(|it| {
        it.join("src/lib.rs").is_file()
            && fs::read_to_string(it.join("Cargo.toml")).is_ok_and(is_xopt)
    });
    std::path::absolute(found?).ok()
}

/// Writes the crate, and returns what to tell the user.
pub(crate) fn create(
    folder: &Path,
    source: Option<&str>,
    files: &tablegen::Files,
) -> Result<String> {
    // A path such as `.` does not say what the folder is called.
    let named = folder.file_name().map_or_else(|| fs::canonicalize(folder), |_| Ok(folder.into()));
    let named = named.unwrap_or_default();
    let name = named.file_name().unwrap_or_default().to_string_lossy();
    let is_word = name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_');
    if !is_word {
        return Err(error(format_args!(
            "'{name}' cannot name a dialect: use a lower-case letter, then more of those, digits or '_'"
        )));
    }
    if Dialect::all().any(|dialect| dialect.name() == name) {
        return Err(error(format_args!("there is a dialect '{name}' already")));
    }
    let dependency = dependency(source)?;
    let filled = |&(path, text): &(&'static str, &str)| {
        (path, text.replace("NAME", &name).replace("XOPT_SOURCE", &dependency))
    };
    let (dialect, advice) = if files.origins.is_empty() {
        let run =
            format!("cargo run --example {name}-opt -- tests/double.mlir --run=twice --arg=21");
        (SAMPLE.iter().map(filled).collect(), format!("  {run}"))
    } else {
        (files.translate()?, "TODO.md lists what was C++, and is left to write.".into())
    };
    let cannot_write =
        |fault| error(format_args!("cannot write to '{}': {fault}", folder.display()));
    fs::create_dir_all(folder).map_err(cannot_write)?;
    if fs::read_dir(folder).map_err(cannot_write)?.next().is_some() {
        return Err(error(format_args!("'{}' is not empty", folder.display())));
    }
    for (path, text) in FILES.iter().map(filled).chain(dialect) {
        let path = folder.join(path.replace("NAME", &name));
        fs::create_dir_all(path.parent().unwrap_or(folder)).map_err(cannot_write)?;
        fs::write(path, text).map_err(cannot_write)?;
    }
    Ok(format!(
        "Wrote the dialect '{name}' to '{}'. There, try:\n  cargo test\n{advice}\n",
        folder.display()
    ))
}
