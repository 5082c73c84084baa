//! The tables of a file: its strings, dialects, op names, attributes, types and properties, each in order of first use.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use xopt_ir::define::NativeForm;
use xopt_ir::prelude::*;

use crate::format::{BUILTIN, section, since};
use crate::output::{Output, Put};
use crate::properties::{Form, layout};

pub(super) type Set<T> = IndexSet<T, FxBuildHasher>;

/// What an op refers to by an index.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Item {
    Name(OpName),
    Type(Type),
    Attr(Attr),
    Loc(Loc),
    /// The properties of this op.
    Properties(Op),
}

/// The builtin dialect comes first in the table of dialects. Entries that are text count as its own.
pub(super) const BUILTIN_INDEX: u64 = 0;

/// The attributes, or the types.
#[derive(Default)]
pub(super) struct Entries {
    pub(super) count: u64,
    runs: Vec<Run>,
    pub(super) data: Output,
    /// Where the last entry ends.
    end: usize,
}

/// Neighbouring entries of one dialect.
#[derive(Default)]
struct Run {
    dialect: u64,
    count: u64,
    sizes: Vec<u8>,
}

impl Entries {
    /// Makes an entry of what has been added to the data.
    pub(super) fn close(&mut self, dialect: u64, is_encoded: bool) -> u64 {
        if self.runs.last().is_none_or(|it| it.dialect != dialect) {
            self.runs.push(Run { dialect, ..Run::default() });
        }
        let run = self.runs.last_mut().expect("there is one by now");
        run.sizes.flagged((self.data.len() - self.end) as u64, is_encoded);
        run.count += 1;
        self.end = self.data.len();
        self.count += 1;
        self.count - 1
    }
}

pub(super) struct Tables<'a> {
    pub(super) ir: &'a Ir,
    version: u64,
    strings: Set<Box<[u8]>>,
    dialects: Set<u64>,
    names: Set<OpName>,
    pub(super) attrs: Entries,
    pub(super) types: Entries,
    pub(super) known: FxHashMap<Item, u64>,
    properties: Set<Vec<u8>>,
    pub(super) resource_keys: Set<Ident>,
    /// The `distinct` attributes so far. Each can be in one entry alone, since a reader makes a new one for each.
    pub(super) distinct: Set<Attr>,
}

impl<'a> Tables<'a> {
    pub(super) fn new(ir: &'a Ir, version: u64) -> Tables<'a> {
        let mut tables = Tables {
            ir,
            version,
            strings: Set::default(),
            dialects: Set::default(),
            names: Set::default(),
            attrs: Entries::default(),
            types: Entries::default(),
            known: FxHashMap::default(),
            properties: Set::default(),
            resource_keys: Set::default(),
            distinct: Set::default(),
        };
        tables.dialect(BUILTIN.as_bytes());
        tables
    }

    pub(super) fn string(&mut self, text: &[u8]) -> u64 {
        self.strings.get_index_of(text).unwrap_or_else(|| self.strings.insert_full(text.into()).0)
            as u64
    }

    pub(super) fn dialect(&mut self, name: &[u8]) -> u64 {
        let name = self.string(name);
        self.dialects.insert_full(name).0 as u64
    }

    /// The error is why the item cannot be written.
    pub(super) fn index(&mut self, item: Item) -> Result<u64, String> {
        match item {
            Item::Name(name) => Ok(self.names.insert_full(name).0 as u64),
            Item::Type(ty) => self.ty(ty),
            Item::Attr(attr) => self.attr(attr),
            Item::Loc(loc) => self.loc(loc),
            Item::Properties(op) => {
                let bytes = self.encode_properties(op)?;
                Ok(self.properties.insert_full(bytes).0 as u64)
            }
        }
    }

    fn encode_properties(&mut self, op: Op) -> Result<Vec<u8>, String> {
        let name = self.ir.name(op);
        let mut out = Vec::new();
        for (slot, form) in layout(name, self.version) {
            let value = self.ir.prop(op, slot);
            match (form, value) {
                (Form::Native(NativeForm::Flag), _) => {
                    out.push(value.is_some_and(|it| it.as_i64() != Some(0)).into())
                }
                (Form::Native(NativeForm::I32), _) => {
                    out.number(value.and_then(Attr::as_int).and_then(|it| it.to_u64()).unwrap_or(0))
                }
                (Form::Segments(_), _) => {
                    let sizes = value.and_then(I32Array::from_attr).unwrap_or_default();
                    out.flagged(sizes.len() as u64, false);
                    sizes.iter().for_each(|&size| out.number(size as u64));
                }
                (Form::Optional, Some(value)) if name.is_registered() => {
                    out.flagged(self.attr(value)?, true)
                }
                (_, Some(value)) => out.number(self.attr(value)?),
                (_, None) => out.number(0),
            }
        }
        Ok(out)
    }

    fn dialect_section(&mut self) -> Output {
        let mut names = Vec::new();
        for name in std::mem::take(&mut self.names).iter() {
            let mut parts = name.as_bytes().splitn(2, |&byte| byte == b'.');
            let dialect = self.dialect(parts.next().unwrap_or_default());
            names.push((
                dialect,
                self.string(parts.next().unwrap_or_default()),
                name.is_registered(),
            ));
        }
        let mut out = Output::default();
        let flagged = |out: &mut Output, since: u64, number: u64, flag: bool| {
            if self.version >= since { out.flagged(number, flag) } else { out.number(number) }
        };
        out.count(self.dialects.len());
        self.dialects
            .iter()
            .for_each(|&name| flagged(&mut out, since::DIALECT_VERSIONS, name, false));
        if self.version >= since::ELIDED_LOCATIONS {
            out.count(names.len());
        }
        for run in names.chunk_by(|a, b| a.0 == b.0) {
            out.number(run[0].0);
            out.count(run.len());
            run.iter().for_each(|&(_, name, is_registered)| {
                flagged(&mut out, since::PROPERTIES, name, is_registered)
            });
        }
        out
    }

    /// Writes the sections that every version has, and returns that of the properties.
    pub(super) fn write_sections(mut self, out: &mut Output) -> Output {
        out.section(section::DIALECTS, self.dialect_section());

        let (mut sizes, mut data) = (Output::default(), Output::default());
        sizes.number(self.attrs.count);
        sizes.number(self.types.count);
        for entries in [self.attrs, self.types] {
            for run in entries.runs {
                sizes.number(run.dialect);
                sizes.number(run.count);
                sizes.bytes(&run.sizes);
            }
            data.append(entries.data);
        }
        out.section(section::ENTRY_SIZES, sizes);
        out.section(section::ENTRIES, data);

        let mut strings = Output::default();
        strings.count(self.strings.len());
        self.strings.iter().rev().for_each(|text| strings.count(text.len() + 1));
        for text in &self.strings {
            strings.bytes(text);
            strings.bytes(&[0]);
        }
        out.section(section::STRINGS, strings);

        let mut properties = Output::default();
        properties.count(self.properties.len());
        for own in &self.properties {
            properties.count(own.len());
            properties.bytes(own);
        }
        properties
    }
}
