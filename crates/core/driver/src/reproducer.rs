//! Files that show a pass going wrong.

use std::io;
use std::path::PathBuf;

use xopt_ir::{Attr, Diagnostic, Ir, Loc, Resource, Result};
use xopt_pass::Pipeline;

use crate::args::Args;
use crate::error;

/// Where mlir-opt keeps the pipeline too.
const GROUP: &str = "mlir_reproducer";

/// Writes a reproducer, and adds a note to `report` that says where.
pub(crate) fn save(args: &Args, text: &str, report: Diagnostic) -> Diagnostic {
    let write = || -> io::Result<PathBuf> {
        let temporary =
            || tempfile::Builder::new().prefix("xopt-reproducer-").suffix(".mlir").tempfile();
        let path = match &args.reproducer {
            Some(path) => path.clone(),
            None => temporary()?.keep()?.1,
        };
        std::fs::write(&path, text).map(|()| path)
    };
    let note = match write() {
        Ok(path) => format!("wrote a reproducer to '{}'", path.display()),
        Err(fault) => format!("cannot write a reproducer: {fault}"),
    };
    report.note(Loc::UNKNOWN, note)
}

/// The input with its pipeline, for `--run-reproducer`.
pub(crate) fn compose(mut input: Ir, pipeline: &Pipeline) -> String {
    input.take_external_resources(GROUP);
    let pipeline = Attr::string(pipeline.to_string());
    format!(
        "{input}\n{{-#\n  external_resources: {{\n    {GROUP}: {{\n      pipeline: {pipeline}\n    }}\n  }}\n#-}}\n"
    )
}

pub(crate) fn take_pipeline(ir: &mut Ir) -> Result<Pipeline> {
    let entries = ir.take_external_resources(GROUP);
    let Some((_, Resource::String(text))) = entries.iter().find(|entry| entry.0 == "pipeline")
    else {
        return Err(error("--run-reproducer: the input holds no pipeline"));
    };
    String::from_utf8_lossy(text).parse()
}
