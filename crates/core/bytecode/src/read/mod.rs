//! Reading a file: its sections, and the tables that ops refer to.

mod attrs;
mod entries;
mod native;
mod ops;
mod resources;
mod types;

use std::sync::atomic::AtomicU64;

use xopt_ir::prelude::*;
use xopt_ir::{Module, ParseOptions, Source, Workers};

use self::entries::Entry;
use crate::format::{MAGIC, VERSION, section, since};
use crate::input::Input;
use crate::properties::{Form, layout};

const TEXT_ADVICE: &str =
    "convert the file to text with its own tool, as in `mlir-opt --mlir-print-op-generic`";

/// A kind of op that the file has.
struct Name {
    name: OpName,
    /// Whether its writer had a definition of it, and so stored its properties one by one.
    was_registered: bool,
    layout: Vec<(usize, Form)>,
}

/// What the readers of all functions share.
struct File<'a> {
    source: &'a Source,
    options: &'a ParseOptions,
    version: u64,
    strings: Vec<&'a [u8]>,
    dialects: Vec<&'a [u8]>,
    names: Vec<Name>,
    /// The bytes of all attributes and types.
    entry_data: Input<'a>,
    attrs: Vec<Entry<Attr>>,
    types: Vec<Entry<Type>>,
    properties: Vec<Input<'a>>,
    /// The keys of the dialects' resources.
    resources: Vec<Ident>,
    /// The bytes of text that what has been read stands for.
    expansion: AtomicU64,
}

/// Reads bytecode, without verifying it. Its large constants and resources stay in the source.
pub fn read(source: &Source, options: &ParseOptions) -> Result<Ir> {
    let mut input = Input::new(source);
    if input.take(MAGIC.len() as u64)?.rest() != MAGIC {
        return Err(Input::new(source).error("it does not begin with the magic number"));
    }
    let version = input.number()?;
    if version > VERSION {
        return Err(input.error(format_args!(
            "its version is {version}, and the newest that xopt reads is {VERSION}"
        )));
    }
    let _producer = input.terminated()?;
    let mut sections = [None; section::COUNT as usize];
    while !input.rest().is_empty() {
        let start = input;
        let (code, content) = input.section()?;
        match sections.get_mut(code as usize) {
            Some(slot @ None) => *slot = Some(content),
            _ => return Err(start.error(format_args!("section {code} is unknown, or comes twice"))),
        }
    }
    let needed = |code: u8| {
        sections[code as usize].ok_or_else(|| {
            input.error(format_args!("section {code} is missing; the file is cut short or damaged"))
        })
    };

    let mut file = File {
        source,
        options,
        version,
        strings: read_strings(needed(section::STRINGS)?)?,
        dialects: Vec::new(),
        names: Vec::new(),
        entry_data: needed(section::ENTRIES)?,
        attrs: Vec::new(),
        types: Vec::new(),
        properties: Vec::new(),
        resources: Vec::new(),
        expansion: AtomicU64::new(0),
    };
    file.read_dialects(needed(section::DIALECTS)?)?;
    file.read_entries(needed(section::ENTRY_SIZES)?)?;
    if version >= since::PROPERTIES {
        let mut input = needed(section::PROPERTIES)?;
        file.properties =
            if input.rest().is_empty() { Vec::new() } else { input.list(Input::blob)? };
    }
    let mut ir = Ir::with_dialects(options.dialects.clone());
    ir.keep_source(source);
    if sections[section::RESOURCES as usize]
        .or(sections[section::RESOURCE_SIZES as usize])
        .is_some()
    {
        file.read_resources(
            &mut ir,
            needed(section::RESOURCE_SIZES)?,
            needed(section::RESOURCES)?,
        )?;
    }
    let module = Module::from_op_unchecked(ir.root());
    ir.set_loc(module, Loc::file(source.name(), 0, 0));
    let ops = needed(section::IR)?;
    Workers::enter(|| file.read_top_level(&mut ir, module, ops))?;
    ir.adopt_top_level(options).map(|()| ir)
}

fn read_strings(mut input: Input<'_>) -> Result<Vec<&[u8]>> {
    let sizes = input.list(Input::number)?;
    let strings = sizes
        .into_iter()
        .rev()
        .map(|size| Ok(input.take(size)?.rest().split_last().map_or(&[][..], |it| it.1)));
    let strings = strings.collect::<Result<_>>()?;
    input.finish("the strings").map(|()| strings)
}

impl<'a> File<'a> {
    fn string(&self, input: &mut Input<'_>) -> Result<&'a [u8]> {
        let string = *input.item(&self.strings, "string")?;
        self.charge(input, string.len() as u64).map(|()| string)
    }

    /// A string, with a flag if the file is of a version that has one.
    fn flagged_string(&self, input: &mut Input<'_>, since: u64) -> Result<(&'a [u8], bool)> {
        let (index, flag) =
            if self.version >= since { input.flagged()? } else { (input.number()?, false) };
        let string = *input.find(&self.strings, index, "string")?;
        self.charge(input, string.len() as u64).map(|()| (string, flag))
    }

    fn read_dialects(&mut self, mut input: Input<'_>) -> Result {
        for _ in 0..input.count()? {
            let (name, has_version) = self.flagged_string(&mut input, since::DIALECT_VERSIONS)?;
            if has_version {
                input.expect_section(section::DIALECT_VERSION)?;
            }
            self.dialects.push(name);
        }
        if self.version >= since::ELIDED_LOCATIONS {
            let _names = input.count()?;
        }
        while !input.rest().is_empty() {
            let dialect = *input.item(&self.dialects, "dialect")?;
            for _ in 0..input.count()? {
                let (own, was_registered) = self.flagged_string(&mut input, since::PROPERTIES)?;
                self.charge(&input, dialect.len() as u64)?;
                let full =
                    if own.is_empty() { dialect.to_vec() } else { [dialect, own].join(&b'.') };
                // Text could not say such a name.
                if full.is_empty() || full.contains(&0) {
                    return Err(input.error("an op's name is empty, or has a null character"));
                }
                let name = self.options.dialects.op_or_unregistered(full);
                self.options
                    .admit(name)
                    .map_err(|text| input.error(format_args!("'{name}': {text}")))?;
                self.names.push(Name { name, was_registered, layout: layout(name, self.version) });
            }
        }
        Ok(())
    }
}
