//! `--new-dialect`: a crate to start from.

use std::fs;
use std::path::Path;

use xopt_ir::{Dialect, Result};

use crate::error;

/// Each file of the new crate, in which `NAME` stands for the dialect.
const FILES: &[(&str, &str)] = &[
    ("Cargo.toml", include_str!("../template/manifest.toml")),
    (".gitignore", "/target\n"),
    ("src/lib.rs", include_str!("../template/lib.rs.in")),
    ("examples/NAME-opt.rs", include_str!("../template/driver.rs.in")),
    ("tests/files.rs", include_str!("../template/files.rs.in")),
    ("tests/double.mlir", include_str!("../template/double.mlir")),
];

/// How `Cargo.toml` says where xopt is.
fn dependency(source: Option<&str>) -> Result<String> {
    let quoted = |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
    let Some(source) = source else {
        return Err(error(
            "--new-dialect needs --xopt-source=PATH or URL: a checkout of xopt, or its git repository",
        ));
    };
    if source.contains("://") {
        return Ok(format!("git = {}", quoted(source)));
    }
    let folders = [Path::new(source).join("crates/xopt"), source.into()];
    let is_xopt = |manifest: String| manifest.lines().any(|line| line == r#"name = "xopt""#);
    let found = folders.into_iter().find(|it| {
        it.join("src/lib.rs").is_file()
            && fs::read_to_string(it.join("Cargo.toml")).is_ok_and(is_xopt)
    });
    let folder = found.and_then(|it| std::path::absolute(it).ok());
    let folder = folder.ok_or_else(|| {
        error(format_args!(
            "--xopt-source: '{source}' is neither a checkout of xopt nor a URL with '://'"
        ))
    })?;
    Ok(format!("path = {}", quoted(&folder.to_string_lossy())))
}

/// Writes the crate, and returns what to tell the user.
pub(crate) fn create(folder: &Path, source: Option<&str>) -> Result<String> {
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
    let cannot_write =
        |fault| error(format_args!("cannot write to '{}': {fault}", folder.display()));
    fs::create_dir_all(folder).map_err(cannot_write)?;
    if fs::read_dir(folder).map_err(cannot_write)?.next().is_some() {
        return Err(error(format_args!("'{}' is not empty", folder.display())));
    }
    for (path, text) in FILES {
        let path = folder.join(path.replace("NAME", &name));
        fs::create_dir_all(path.parent().unwrap_or(folder)).map_err(cannot_write)?;
        fs::write(path, text.replace("NAME", &name).replace("XOPT_SOURCE", &dependency))
            .map_err(cannot_write)?;
    }
    Ok(format!(
        "Wrote the dialect '{name}' to '{}'. There, try:\n  cargo test\n  cargo run --example {name}-opt -- tests/double.mlir --run=twice --arg=21\n",
        folder.display()
    ))
}
