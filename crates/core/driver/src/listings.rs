//! What the flags that only inform print.

use xopt_ir::{Dialect, Dialects, OpName, Result, did_you_mean};
use xopt_pass::Pass;

use crate::error;
use crate::tablegen::Loaded;

pub(crate) fn version() -> String {
    format!("xopt {}, for MLIR 22\n", env!("CARGO_PKG_VERSION"))
}

pub(crate) fn dialects(all: &Dialects) -> String {
    format!("Available Dialects: {}\n", Vec::from_iter(all.iter().map(Dialect::name)).join(","))
}

pub(crate) fn reference(loaded: &Loaded, name: &str) -> Result<String> {
    let Some(dialect) = loaded.dialects.dialect(name) else {
        let hint = did_you_mean(name, loaded.dialects.iter().map(Dialect::name));
        return Err(error(format_args!("--doc: there is no dialect '{name}'{hint}")));
    };
    Ok(loaded.reference(dialect))
}

pub(crate) fn passes() -> String {
    let mut text = String::new();
    for pass in Pass::all() {
        text += &format!("--{}\n    {}\n", pass.name, pass.summary());
        for option in pass.options {
            text +=
                &format!("      {}={}: {}\n", option.name, (option.default)(), option.summary());
        }
    }
    text
}

pub(crate) fn folds() -> String {
    let mut text = String::new();
    for op in OpName::all() {
        for hook in op.fold_hooks() {
            let kind = if hook.is_on_constants() { "constants" } else { "values" };
            text += &format!("{op:<32} {kind:<10} {}\n", hook.name());
        }
    }
    text
}
