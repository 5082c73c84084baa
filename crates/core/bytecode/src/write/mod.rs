//! Writing a file.
//!
//! Ops refer to names, attributes and types by their index in tables of the whole file. So each function is
//! first [drafted](draft) with a table of its own, in parallel. Then those are merged [into the file's](tables),
//! in order, and the drafts become bytes, again in parallel.

mod attrs;
mod draft;
mod native;
mod resources;
mod tables;

use xopt_ir::Workers;
use xopt_ir::prelude::*;

use self::draft::Draft;
use self::tables::Tables;
use crate::format::{MAGIC, VERSION, section, since};
use crate::output::{Output, Put};

const PRODUCER: &str = concat!("xopt ", env!("CARGO_PKG_VERSION"), "\0");

/// The bytecode of IR that verifies, in a version up to [`VERSION`]. It fails where that could not hold all of it.
pub fn encode(ir: &Ir, version: u64) -> Result<Output> {
    let root = ir.root();
    let refuse = |text: std::fmt::Arguments<'_>| Err(Diagnostic::error(ir.loc(root), text));
    if version > VERSION {
        return refuse(format_args!(
            "unsupported version requested {version}, must be in range [0, {VERSION}]"
        ));
    }
    if let Some(alias) = ir.pinned_aliases().next() {
        return refuse(format_args!(
            "bytecode has no aliases, and the text of an unregistered attribute or type needs '{alias}'; write text instead"
        ));
    }
    if ir.results(root).len() > 0 {
        return refuse(format_args!("in bytecode the outermost op can have no results"));
    }
    Workers::enter(|| {
        let mut draft = Draft::top_level(ir, version)?;
        let mut tables = Tables::new(ir, version);
        draft.number(&mut tables)?;
        let resources = tables.resources();

        let mut out = Output::default();
        out.bytes(MAGIC);
        out.number(version);
        out.bytes(PRODUCER.as_bytes());
        out.section(section::IR, draft.finish());
        let properties = tables.write_sections(&mut out);
        if version >= since::PROPERTIES {
            out.section(section::PROPERTIES, properties);
        }
        let [sizes, data] = resources;
        out.section(section::RESOURCE_SIZES, sizes);
        out.section(section::RESOURCES, data);
        Ok(out)
    })
}
