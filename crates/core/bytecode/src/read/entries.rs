//! The tables of attributes and types. An entry is text, or else in its dialect's own encoding, and is
//! read when it is first needed.
//!
//! Entries refer to one another, so a few bytes could stand for a cycle or for an enormous text.
//! Invariant: each one that is handed out has been held to the limits on text.

use std::sync::OnceLock;
use std::sync::atomic::Ordering;

use xopt_ir::define::NativeEncoding;
use xopt_ir::prelude::*;
use xopt_ir::{LocKind, limits};

use super::File;
use crate::format::BUILTIN;
use crate::input::Input;

/// Charges up to this size cannot outgrow the limit on text, and would have threads fight over the counter.
pub(super) const MAX_FREE_BYTES: u64 = 256;

/// A file has one for the location of each op, so it is kept small.
pub(super) struct Entry<T> {
    /// Where it lies in the data of all entries.
    start: u32,
    end: u32,
    /// The number of the dialect in whose encoding it is, unless it is text.
    dialect: Option<u32>,
    meaning: OnceLock<T>,
}

/// Most locations are only ever an op's, and need no attribute.
#[derive(Clone, Copy)]
pub(super) enum Meaning {
    Attr(Attr),
    Loc(Loc),
}

type DecodeNative<'a, Reader, T> = fn(&mut Reader, &NativeEncoding, &mut Input<'a>) -> Result<T>;

/// Reads entries, for one thread.
pub(super) struct Entries<'f, 'a> {
    pub(super) file: &'f File<'a>,
    pub(super) ir: &'f mut Ir,
    /// How many entries are being read, each for the one before.
    pub(super) depth: u32,
    /// The name in the last location that has been read, and its index.
    pub(super) last_file: Option<(u64, Ident)>,
}

impl<'a> File<'a> {
    pub(super) fn read_entries(&mut self, mut sizes: Input<'a>) -> Result {
        let mut data = self.entry_data;
        if u32::try_from(data.rest().len()).is_err() {
            return Err(data.error("its attributes are past the limit of 4 GiB"));
        }
        let counts = [sizes.count()?, sizes.count()?];
        self.attrs = self.table(counts[0], &mut sizes, &mut data)?;
        self.types = self.table(counts[1], &mut sizes, &mut data)?;
        sizes.finish("the sizes of attributes and types")
    }

    fn table<T>(
        &self,
        count: usize,
        sizes: &mut Input<'a>,
        data: &mut Input<'a>,
    ) -> Result<Vec<Entry<T>>> {
        let mut entries = Vec::with_capacity(count);
        let position = |data: &Input<'_>| (data.offset() - self.entry_data.offset()) as u32;
        while entries.len() < count {
            let dialect = sizes.small()?;
            sizes.find(&self.dialects, dialect.into(), "dialect")?;
            for _ in 0..sizes.count()? {
                let (len, is_encoded) = sizes.flagged()?;
                let start = position(data);
                data.take(len)?;
                let dialect = is_encoded.then_some(dialect);
                entries.push(Entry {
                    start,
                    end: position(data),
                    dialect,
                    meaning: OnceLock::new(),
                });
            }
        }
        Ok(entries)
    }

    /// Counts bytes of text that the file stands for but does not hold.
    #[inline]
    pub(super) fn charge(&self, input: &Input<'_>, bytes: u64) -> Result {
        let limit = limits::expansion(self.source.text().len());
        if bytes > MAX_FREE_BYTES
            && self.expansion.fetch_add(bytes, Ordering::Relaxed) + bytes > limit
        {
            return Err(input.error(format_args!(
                "it expands past the limit of {limit} bytes for a file of this size"
            )));
        }
        Ok(())
    }
}

impl<'a> Entries<'_, 'a> {
    fn resolve<Known, T>(
        &mut self,
        entry: &Entry<Known>,
        parse: impl FnOnce(&mut Self, Input<'a>) -> Result<T>,
        decode: fn(&mut Self, &mut Input<'a>) -> Result<T>,
        decode_native: Option<DecodeNative<'a, Self, T>>,
    ) -> Result<T> {
        let mut input = self.file.entry_data.slice(entry.start as usize, entry.end as usize);
        if self.depth > limits::NESTING {
            return Err(input.error(format_args!(
                "it holds itself, or nests past the limit of {} levels",
                limits::NESTING
            )));
        }
        self.depth += 1;
        let meaning = match entry.dialect.map(|it| self.file.dialects[it as usize]) {
            None => parse(self, input.terminated()?)?,
            Some(dialect) if dialect == BUILTIN.as_bytes() => decode(self, &mut input)?,
            Some(dialect)
                if let Some((decode, encoding)) =
                    decode_native.zip(NativeEncoding::find(dialect)) =>
            {
                decode(self, encoding, &mut input)?
            }
            Some(dialect) => {
                return Err(input.error(format_args!(
                    "an attribute or a type is in an encoding of the dialect '{}' that xopt does not have; {}",
                    Ident::new(dialect),
                    super::TEXT_ADVICE
                )));
            }
        };
        self.depth -= 1;
        input.finish("an attribute or a type")?;
        Ok(meaning)
    }

    /// Reads the text of an attribute, or of a type as one.
    pub(super) fn parse(&mut self, at: &Input<'_>, text: &[u8]) -> Result<Attr> {
        let parsed = self.ir.parse_stored(self.file.source, at.offset(), text, self.file.options);
        parsed.map_err(|fault| at.error(&fault.messages()[0].text))
    }

    /// Fails unless the text of an attribute would be valid, so that all rules on it stand in one place.
    pub(super) fn validate(&mut self, at: &Input<'_>, attr: Attr) -> Result {
        self.check_size(at, attr.text_size())?;
        self.parse(at, attr.to_string().as_bytes()).map(drop)
    }

    #[inline]
    fn check_size(&self, at: &Input<'_>, (bytes, depth): (u64, u32)) -> Result {
        if depth > limits::NESTING {
            return Err(
                at.error(format_args!("it nests past the limit of {} levels", limits::NESTING))
            );
        }
        self.file.charge(at, bytes)
    }

    #[inline]
    fn meaning(&mut self, at: &Input<'_>, index: u64) -> Result<Meaning> {
        let entry = at.find(&self.file.attrs, index, "attribute")?;
        entry
            .meaning
            .get()
            .map_or_else(|| self.new_meaning(entry), |&known| Ok(Meaning::Attr(known)))
    }

    fn new_meaning(&mut self, entry: &Entry<Attr>) -> Result<Meaning> {
        let parse =
            |this: &mut Self, text: Input<'a>| this.parse(&text, text.rest()).map(Meaning::Attr);
        let attr = match self.resolve(entry, parse, Self::decode_attr, Some(Self::decode_native))? {
            // It has no parts, so it is quicker to read again than to keep.
            Meaning::Loc(loc) => return Ok(Meaning::Loc(loc)),
            Meaning::Attr(attr) => attr,
        };
        Ok(Meaning::Attr(*entry.meaning.get_or_init(|| attr)))
    }

    #[inline]
    pub(super) fn attr_at(&mut self, at: &Input<'_>, index: u64) -> Result<Attr> {
        let attr = match self.meaning(at, index)? {
            Meaning::Attr(attr) => attr,
            Meaning::Loc(loc) => loc.into(),
        };
        self.check_size(at, attr.text_size()).map(|()| attr)
    }

    #[inline]
    pub(super) fn attr(&mut self, input: &mut Input<'_>) -> Result<Attr> {
        let index = input.number()?;
        self.attr_at(input, index)
    }

    #[inline]
    pub(super) fn optional_attr(&mut self, input: &mut Input<'_>) -> Result<Option<Attr>> {
        let (index, is_there) = input.flagged()?;
        is_there.then(|| self.attr_at(input, index)).transpose()
    }

    /// An attribute that must be of one form.
    pub(super) fn attr_as<T>(
        &mut self,
        input: &mut Input<'_>,
        what: &str,
        form: fn(Attr) -> Option<T>,
    ) -> Result<T> {
        form(self.attr(input)?).ok_or_else(|| input.error(format_args!("expected {what}")))
    }

    #[inline]
    pub(super) fn loc(&mut self, input: &mut Input<'_>) -> Result<Loc> {
        let index = input.number()?;
        match self.meaning(input, index)? {
            Meaning::Loc(loc) => Ok(loc),
            Meaning::Attr(attr) => match *attr.kind() {
                AttrKind::Loc(loc) => Ok(loc),
                _ => Err(input.error("expected a location")),
            },
        }
    }

    /// Locations share their parts heavily, and print through aliases, so only each one's own size is held to the limit.
    pub(super) fn nested_loc(&self, at: &Input<'_>, kind: LocKind<'_>) -> Result<Meaning> {
        let loc = Attr::from(Loc::new(kind));
        let (bytes, depth) = loc.text_size();
        self.check_size(at, (if bytes < 8 << 20 { 0 } else { bytes }, depth))
            .map(|()| Meaning::Attr(loc))
    }

    #[inline]
    pub(super) fn type_at(&mut self, at: &Input<'_>, index: u64) -> Result<Type> {
        let entry = at.find(&self.file.types, index, "type")?;
        let parse = |this: &mut Self, text: Input<'a>| match *this.parse(&text, text.rest())?.kind()
        {
            AttrKind::Type(ty) => Ok(ty),
            _ => Err(text.error("expected a type")),
        };
        let ty = match entry.meaning.get() {
            Some(&known) => known,
            None => {
                let ty = self.resolve(entry, parse, Self::decode_type, None)?;
                *entry.meaning.get_or_init(|| ty)
            }
        };
        self.check_size(at, ty.text_size()).map(|()| ty)
    }

    #[inline]
    pub(super) fn ty(&mut self, input: &mut Input<'_>) -> Result<Type> {
        let index = input.number()?;
        self.type_at(input, index)
    }
}
