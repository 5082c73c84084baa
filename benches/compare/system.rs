//! Finding and running other programs, and summing up their times.

use std::path::{Path, PathBuf};
use std::process::Command;

pub(crate) type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// What a command prints, if it succeeds.
pub(crate) fn run(command: &mut Command) -> Result<String> {
    let name = command.get_program().to_string_lossy().into_owned();
    let done = command.output().map_err(|fault| format!("cannot run {name}: {fault}"))?;
    if !done.status.success() {
        let said = String::from_utf8_lossy(&done.stderr);
        return Err(format!("{name} failed ({}):\n{said:.2000}", done.status).into());
    }
    Ok(String::from_utf8(done.stdout)?)
}

/// Version 22 of one of LLVM's tools, from `$LLVM_BIN` or the `PATH`.
pub(crate) fn find_llvm(name: &str) -> Option<PathBuf> {
    let chosen = std::env::var_os("LLVM_BIN").map(|folder| Path::new(&folder).join(name));
    let is_22 = |tool: &PathBuf| {
        run(Command::new(tool).arg("--version")).is_ok_and(|text| text.contains("version 22."))
    };
    chosen.into_iter().chain([format!("{name}-22").into(), name.into()]).find(is_22)
}

pub(crate) fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// As in "2.10x mlir-opt (geometric mean; worst 1.50x)". Nothing is printed for no ratios.
pub(crate) fn print_summary(peer: &str, ratios: &[f64]) {
    let Some(worst) = ratios.iter().copied().reduce(f64::min) else { return };
    let mean = (ratios.iter().map(|it| it.ln()).sum::<f64>() / ratios.len() as f64).exp();
    println!("xopt: {mean:.2}x {peer} (geometric mean; worst {worst:.2}x)");
}

/// A cell of a table.
pub(crate) fn cell(value: Option<f64>, decimals: usize) -> String {
    format!("{:>12}", value.map_or("-".into(), |it| format!("{it:.decimals$}")))
}
