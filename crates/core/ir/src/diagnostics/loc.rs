//! Locations.

use std::cell::Cell;
use std::sync::{OnceLock, PoisonError, RwLock};

use super::Source;
use crate::intern::{Extent, intern, keep};
use crate::{Attr, Ident};

/// Where an op or a block argument came from.
///
/// A place in parsed text is held as an offset, since interning one for each op would cost more
/// than building the op. For the same reason a point in a named file is held as its numbers.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Loc {
    /// Zero for an interned location. For a point: `IS_POINT`, a place in `FILES`, and the column.
    source: u32,
    /// A byte offset, a place in `INTERNED` counted from one, or the line of a point.
    index: u32,
}

/// No [`Source`] has this bit in its id.
pub(super) const IS_POINT: u32 = 1 << 31;
const COLUMN_BITS: u32 = 20;

/// The names of the first files that points have been in. Points in any others are interned.
static FILES: [OnceLock<Ident>; (IS_POINT >> COLUMN_BITS) as usize] =
    [const { OnceLock::new() }; _];

/// The place of a name in `FILES`, if it has one or can get one. Either way the answer never changes.
fn file_number(name: Ident) -> Option<u32> {
    /// How many places are tried, from the one that the name's hash gives.
    const MAX_PROBES: usize = 8;
    thread_local!(static LAST: Cell<Option<(Ident, u32)>> = const { Cell::new(None) });
    if let Some((last, number)) = LAST.get()
        && last == name
    {
        return Some(number);
    }
    let start =
        std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, name) as usize % FILES.len();
    let mut places = (start..start + MAX_PROBES).map(|place| place % FILES.len());
    let number = places.find(|&place| *FILES[place].get_or_init(|| name) == name)? as u32;
    LAST.set(Some((name, number)));
    Some(number)
}

/// The forms of a [`Loc`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum LocKind<'a> {
    /// `unknown`
    Unknown,
    /// `"file":line:column`, which is a range if `end` differs. Both are a line and a column.
    File { name: Ident, start: (u32, u32), end: (u32, u32) },
    /// `"name"(child)`
    Name { name: Ident, child: Loc },
    /// `callsite(callee at caller)`
    CallSite { callee: Loc, caller: Loc },
    /// `fused<metadata>[parts]`
    Fused { parts: &'a [Loc], metadata: Option<Attr> },
}

static INTERNED: RwLock<Vec<(LocKind<'static>, Extent)>> = RwLock::new(Vec::new());

impl Loc {
    /// The location of what came from nowhere.
    pub const UNKNOWN: Loc = Loc { source: 0, index: 0 };

    /// The location of this form.
    pub fn new(kind: LocKind<'_>) -> Loc {
        if kind == LocKind::Unknown {
            return Loc::UNKNOWN;
        }
        if let LocKind::File { name, start: start @ (line, column), end } = kind
            && start == end
            && column >> COLUMN_BITS == 0
            && let Some(file) = file_number(name)
        {
            return Loc { source: IS_POINT | file << COLUMN_BITS | column, index: line };
        }
        let make = || {
            let (kept, extent) = kind.kept();
            let mut all = INTERNED.write().unwrap_or_else(PoisonError::into_inner);
            all.push((kept, extent));
            ((kept, all.len() as u32), extent)
        };
        let node = intern!((LocKind<'static>, u32), &kind, |known| known.0 == kind, make);
        Loc { source: 0, index: node.get().1 }
    }

    /// One point in a file.
    pub fn file(name: Ident, line: u32, column: u32) -> Loc {
        Loc::new(LocKind::File { name, start: (line, column), end: (line, column) })
    }

    /// `callee`, as reached from `caller`; or just `callee`, if that would be past the limit on nesting.
    pub fn call_site(callee: Loc, caller: Loc) -> Loc {
        let depth = callee.extent().depth.max(caller.extent().depth);
        if depth < crate::limits::NESTING / 2 {
            Loc::new(LocKind::CallSite { callee, caller })
        } else {
            callee
        }
    }

    /// All of `parts` as one location, without repeats, unknowns or needless nesting.
    pub fn fused(parts: &[Loc], metadata: Option<Attr>) -> Loc {
        let mut flat = indexmap::IndexSet::new();
        for &part in parts {
            match part.kind() {
                LocKind::Fused { parts, metadata: inner } if inner == metadata => {
                    flat.extend(parts)
                }
                LocKind::Unknown => {}
                _ => drop(flat.insert(part)),
            }
        }
        match (&Vec::from_iter(flat)[..], metadata) {
            ([], None) => Loc::UNKNOWN,
            ([only], None) => *only,
            ([], Some(_)) => Loc::new(LocKind::Fused { parts: &[Loc::UNKNOWN], metadata }),
            (parts, _) => Loc::new(LocKind::Fused { parts, metadata }),
        }
    }

    /// The form of this location.
    pub fn kind(self) -> LocKind<'static> {
        if self.source == 0 {
            return self.interned().0;
        }
        if let Some(name) = self.file_of_point() {
            let start = (self.index, self.source % (1 << COLUMN_BITS));
            return LocKind::File { name, start, end: start };
        }
        let Some(source) = Source::find(self.source) else { return LocKind::Unknown };
        let start = source.position(self.index);
        LocKind::File { name: source.name(), start, end: start }
    }

    /// The file, line and column that a message about this location shows.
    pub fn position(self) -> Option<(Ident, u32, u32)> {
        match self.shown()?.kind() {
            LocKind::File { name, start, .. } => Some((name, start.0, start.1)),
            _ => None,
        }
    }

    /// The innermost few of the calls that this was inlined through.
    pub(super) fn callers(self) -> Vec<Loc> {
        const MAX_CALLERS: usize = 10;
        let mut frames = Vec::new();
        let mut pending = vec![self];
        while frames.len() <= MAX_CALLERS
            && let Some(loc) = pending.pop()
        {
            match loc.kind() {
                LocKind::CallSite { callee, caller } => pending.extend([caller, callee]),
                _ => frames.push(loc),
            }
        }
        frames.into_iter().filter(|loc| loc.shown().is_some()).skip(1).collect()
    }

    /// The first file location inside this one.
    fn shown(self) -> Option<Loc> {
        let mut pending = vec![self];
        let mut seen = rustc_hash::FxHashSet::default();
        while let Some(loc) = pending.pop() {
            match loc.kind() {
                _ if !seen.insert(loc) => {}
                LocKind::File { .. } => return Some(loc),
                LocKind::Unknown => {}
                LocKind::Name { child, .. } => pending.push(child),
                LocKind::CallSite { callee, caller } => pending.extend([caller, callee]),
                LocKind::Fused { parts, .. } => pending.extend(parts.iter().rev()),
            }
        }
        None
    }

    pub(crate) fn in_source(source: u32, offset: u32) -> Loc {
        Loc { source, index: offset }
    }

    /// The text that this location points into, if that is still at hand, and the offset there.
    pub fn text(self) -> Option<(Source, usize)> {
        let loc = self.shown().filter(|loc| loc.source != 0)?;
        Some((Source::find(loc.source)?, loc.index as usize))
    }

    pub(crate) fn extent(self) -> Extent {
        if self.source == 0 {
            return self.interned().1;
        }
        self.file_of_point().map_or(Extent::LEAF, Ident::extent)
    }

    fn file_of_point(self) -> Option<Ident> {
        let number = self.source.checked_sub(IS_POINT)? >> COLUMN_BITS;
        FILES[number as usize].get().copied()
    }

    fn interned(self) -> (LocKind<'static>, Extent) {
        match self.index.checked_sub(1) {
            Some(index) => INTERNED.read().unwrap_or_else(PoisonError::into_inner)[index as usize],
            None => (LocKind::Unknown, Extent::LEAF),
        }
    }
}

impl LocKind<'_> {
    fn kept(self) -> (LocKind<'static>, Extent) {
        match self {
            LocKind::Unknown => (LocKind::Unknown, Extent::LEAF),
            LocKind::File { name, start, end } => {
                (LocKind::File { name, start, end }, name.extent())
            }
            LocKind::Name { name, child } => {
                (LocKind::Name { name, child }, name.extent().with(child.extent()))
            }
            LocKind::CallSite { callee, caller } => {
                let extent = Extent::LEAF.with(callee.extent()).with(caller.extent());
                (LocKind::CallSite { callee, caller }, extent)
            }
            LocKind::Fused { parts, metadata } => {
                let children =
                    parts.iter().map(|part| part.extent()).chain(metadata.map(Attr::extent));
                let extent = children.fold(Extent::LEAF, Extent::with);
                (LocKind::Fused { parts: keep(parts), metadata }, extent)
            }
        }
    }
}
