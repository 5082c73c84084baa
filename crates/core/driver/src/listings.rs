//! What the flags that only inform print.

use xopt_ir::{Dialect, OpName};
use xopt_pass::Pass;

use crate::args::{Action, FLAGS};

pub(crate) fn version() -> String {
    format!("xopt {}, for MLIR 22\n", env!("CARGO_PKG_VERSION"))
}

pub(crate) fn help() -> String {
    let mut text = String::from(
        "Reads MLIR text, verifies it, runs passes on it and prints it.\n\n\
         Usage: xopt [FILE | -] [--PASS[=\"OPTION=VALUE ...\"]]... [-o FILE] [FLAGS]\n",
    );
    for (title, flags) in FLAGS {
        text += &format!("\n{title}:\n");
        for flag in *flags {
            let usage = match flag.action {
                Action::Value(what, _) => format!("--{}={what}", flag.name),
                _ => format!("--{}", flag.name),
            };
            text += &format!("  {usage:<39} {}\n", flag.help);
        }
    }
    text
}

pub(crate) fn dialects() -> String {
    format!("Available Dialects: {}\n", Vec::from_iter(Dialect::all().map(Dialect::name)).join(","))
}

pub(crate) fn passes() -> String {
    let mut text = String::new();
    for pass in Pass::all() {
        text += &format!("--{}\n    {}\n", pass.name(), pass.summary());
        for option in pass.options() {
            text += &format!(
                "      {}={}: {}\n",
                option.name(),
                option.default_text(),
                option.summary()
            );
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
