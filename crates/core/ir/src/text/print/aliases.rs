//! Names for maps, sets, locations and the like, and the filling of holes with them.

use std::borrow::Cow;
use std::io::{self, Write};

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{PrintOptions, Printer};
use crate::builtin::Part;
use crate::ir::Shared;
use crate::{Attr, AttrKind, Dense, Ident, Resource, TypeKind};

/// Text that depends on the rest of the file, or is too long to hold.
#[derive(Clone, Copy)]
pub(super) enum Hole {
    /// An alias if the part has one, else its full text.
    Alias(Part),
    /// The number of a distinct attribute.
    Distinct(Attr),
    /// No text: notes that a resource is in use.
    Resource(Ident),
    /// The bytes of a constant, in hexadecimal.
    Digits(Attr),
}

#[derive(Clone, Copy)]
pub(super) struct Visit {
    pub(super) part: Part,
    /// Only a trailing location may use an alias that is defined after it.
    pub(super) may_follow: bool,
}

/// The stem of a part's alias, if it gets one.
#[inline]
fn stem(part: Part) -> Option<Cow<'static, str>> {
    let builtin = match part {
        Part::Type(ty) => match *ty.kind() {
            TypeKind::Tuple(types) if types.len() > 16 => "!tuple",
            TypeKind::Dialect { kind, params } => {
                return chosen_stem('!', kind.def().alias?(params)?);
            }
            _ => return None,
        },
        Part::Attr(attr) => match *attr.kind() {
            AttrKind::AffineMap(_) => "#map",
            AttrKind::IntegerSet(_) => "#set",
            AttrKind::Loc(_) => "#loc",
            AttrKind::Distinct { value, .. } if value != Attr::UNIT => "#distinct",
            AttrKind::Dialect { kind, params } => {
                return chosen_stem('#', kind.def().alias?(params)?);
            }
            _ => return None,
        },
    };
    Some(Cow::Borrowed(builtin))
}

/// A dialect's choice, made into a name that reads back.
fn chosen_stem(sigil: char, wanted: String) -> Option<Cow<'static, str>> {
    let lead = if wanted.chars().next()?.is_ascii_digit() { "_" } else { "" };
    let legal = wanted.replace(|c: char| !c.is_ascii_alphanumeric() && !"$_-".contains(c), "_");
    Some(format!("{sigil}{lead}{legal}").into())
}

#[derive(Clone, Copy)]
struct Seen {
    /// Above that of every alias that its definition uses. Zero if it holds no alias.
    depth: u32,
    may_follow: bool,
}

pub(super) struct Aliases<'a> {
    options: &'a PrintOptions,
    /// In the order of their definitions: each name, and whether it comes after the ops.
    names: IndexMap<Part, (String, bool), FxBuildHasher>,
    distinct: IndexSet<Attr, FxBuildHasher>,
    resources: IndexSet<Ident, FxBuildHasher>,
}

fn visit(seen: &mut IndexMap<Part, Seen, FxBuildHasher>, part: Part, may_follow: bool) -> u32 {
    if let Some(known) = seen.get_mut(&part).filter(|known| may_follow || !known.may_follow) {
        return known.depth;
    }
    let mut depth = u32::from(stem(part).is_some());
    seen.insert(part, Seen { depth, may_follow });
    let has_params =
        matches!(part, Part::Attr(attr) if matches!(attr.kind(), AttrKind::Dialect { .. }));
    part.for_each_part(&mut |inner| {
        // A list among the parameters of an attribute is no level of its own.
        let is_list = has_params && matches!(inner, Part::Attr(attr) if attr.as_array().is_some());
        match visit(seen, inner, may_follow) {
            0 => {}
            below => depth = depth.max(below + u32::from(!is_list)),
        }
    });
    seen[&part].depth = depth;
    depth
}

impl<'a> Aliases<'a> {
    pub(super) fn new(
        options: &'a PrintOptions,
        visits: &[Visit],
        resources: &Shared,
    ) -> Aliases<'a> {
        let mut seen = IndexMap::default();
        visits.iter().for_each(|it| _ = visit(&mut seen, it.part, it.may_follow));
        let mut named: Vec<_> =
            seen.into_iter().filter_map(|(part, seen)| Some((part, seen, stem(part)?))).collect();
        named.sort_by(|a, b| (a.1.depth, &a.2).cmp(&(b.1.depth, &b.2)));
        let mut counts = FxHashMap::<Cow<str>, usize>::default();
        let mut taken = FxHashSet::default();
        let name = |(part, seen, stem): (Part, Seen, Cow<'static, str>)| {
            let count = counts.entry(stem.clone()).or_default();
            let gap = if stem.ends_with(|last: char| last.is_ascii_digit()) { "_" } else { "" };
            let mut candidates = std::iter::repeat_with(|| {
                *count += 1;
                if *count == 1 { stem.to_string() } else { format!("{stem}{gap}{}", *count - 1) }
            });
            let is_free = |name: &String| {
                let name = Ident::new(name);
                resources.pinned.get(&name).is_none_or(|it| *it == part) && taken.insert(name)
            };
            let name = candidates.find(is_free).unwrap_or_default();
            (part, (name, seen.may_follow))
        };
        let names = named.into_iter().map(name).collect();
        Aliases { options, names, distinct: IndexSet::default(), resources: IndexSet::default() }
    }

    /// Defines the pinned aliases that will not be defined anyway.
    pub(super) fn write_pinned(
        &mut self,
        resources: &Shared,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let mut p = Printer::new(self.options, None, false);
        for (&name, &part) in &resources.pinned {
            if self.names.get(&part).is_none_or(|known| name != &*known.0) {
                p.bytes(name.as_bytes()).text(" = ").part_in_full(part);
                p.text("\n");
            }
        }
        self.write(p, out)
    }

    pub(super) fn write_definitions(
        &mut self,
        following: bool,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let mut p = Printer::new(self.options, None, true);
        for (&part, (name, _)) in self.names.iter().filter(|(_, name)| name.1 == following) {
            p.text(name).text(" = ").part_in_full(part);
            p.text("\n");
        }
        self.write(p, out)
    }

    /// Writes what a printer holds, with its holes filled.
    pub(super) fn write(&mut self, mut p: Printer<'_>, out: &mut dyn Write) -> io::Result<()> {
        p.end_piece();
        for piece in p.done {
            let mut written = 0;
            for (offset, hole) in piece.holes {
                out.write_all(&piece.text[written..offset])?;
                written = offset;
                match hole {
                    Hole::Resource(key) => _ = self.resources.insert(key),
                    Hole::Digits(attr) => {
                        attr.as_dense().map_or(Ok(()), |it| write_digits(&it, out))?
                    }
                    Hole::Distinct(attr) => write!(out, "{}", self.distinct.insert_full(attr).0)?,
                    Hole::Alias(part) if let Some((name, _)) = self.names.get(&part) => {
                        out.write_all(name.as_bytes())?
                    }
                    Hole::Alias(part) => {
                        let mut inner = Printer::new(self.options, None, true);
                        inner.part_in_full(part);
                        self.write(inner, out)?;
                    }
                }
            }
            out.write_all(&piece.text[written..])?;
        }
        Ok(())
    }

    /// Writes the builtin resources that are in use, and all others, whose uses cannot be seen.
    pub(super) fn write_resources(
        &self,
        resources: &Shared,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let mut sections = Vec::new();
        for (title, groups) in [
            ("dialect_resources", &resources.dialect_resources),
            ("external_resources", &resources.external_resources),
        ] {
            let mut listed = Vec::new();
            for (&group, entries) in groups {
                let entries: Vec<(&Ident, &Resource)> =
                    if title == "dialect_resources" && group == "builtin" {
                        self.resources.iter().filter_map(|key| entries.get_key_value(key)).collect()
                    } else {
                        entries.iter().collect()
                    };
                listed.extend((!entries.is_empty()).then_some((group, entries)));
            }
            sections.extend((!listed.is_empty()).then_some((title, listed)));
        }
        if sections.is_empty() || self.options.local_scope {
            return Ok(());
        }
        let comma = |index: usize| if index == 0 { "\n" } else { ",\n" };
        out.write_all(b"\n{-#")?;
        for (index, (title, groups)) in sections.into_iter().enumerate() {
            write!(out, "{}  {title}: {{", comma(index))?;
            for (index, (group, entries)) in groups.into_iter().enumerate() {
                write!(out, "{}    {group}: {{", comma(index))?;
                for (index, (&key, value)) in entries.into_iter().enumerate() {
                    out.write_all(&super::alone(|p| {
                        _ = p.text(comma(index)).text("      ").keyword_or_string(key).text(": ")
                    }))?;
                    write_resource(value, out)?;
                }
                out.write_all(b"\n    }")?;
            }
            out.write_all(b"\n  }")?;
        }
        out.write_all(b"\n#-}\n")
    }
}

fn write_resource(resource: &Resource, out: &mut dyn Write) -> io::Result<()> {
    match resource {
        Resource::Bool(value) => write!(out, "{value}"),
        Resource::String(text) => out.write_all(&super::alone(|p| _ = p.string(text))),
        Resource::Blob { alignment, bytes } => {
            write!(out, "\"0x{:08X}", alignment.swap_bytes())?;
            write_hex(bytes, out)?;
            out.write_all(b"\"")
        }
    }
}

fn write_digits(dense: &Dense, out: &mut dyn Write) -> io::Result<()> {
    if dense.ty().element().width() != Some(1) {
        return write_hex(dense.bytes(), out);
    }
    let pack = |bits: &[u8]| bits.iter().rev().fold(0, |byte, bit| byte << 1 | bit);
    write_hex(&Vec::from_iter(dense.bytes().chunks(8).map(pack)), out)
}

fn write_hex(bytes: &[u8], out: &mut dyn Write) -> io::Result<()> {
    bytes
        .chunks(1 << 15)
        .try_for_each(|bytes| out.write_all(const_hex::encode_upper(bytes).as_bytes()))
}

impl Printer<'_> {
    pub(super) fn hole(&mut self, hole: Hole) -> &mut Self {
        self.holes.push((self.out.len(), hole));
        self
    }

    /// Leaves a hole for a part's alias, if it gets one.
    #[inline]
    pub(super) fn try_alias(&mut self, part: Part) -> bool {
        let is_aliased = self.use_aliases && stem(part).is_some();
        if is_aliased {
            self.visits.push(Visit { part, may_follow: false });
            self.hole(Hole::Alias(part));
        }
        is_aliased
    }

    pub(super) fn part_in_full(&mut self, part: Part) {
        match part {
            Part::Type(ty) => self.type_in_full(ty),
            Part::Attr(attr) => self.attr_in_full(attr, super::ShowType::Always),
        };
    }
}
