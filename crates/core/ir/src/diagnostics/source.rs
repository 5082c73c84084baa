//! Source files, and the way from a byte offset to a line and column.

use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock, PoisonError, RwLock, Weak};

use bytes::Bytes;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::loc::IS_POINT;
use crate::Ident;

/// The text of an input, with its name.
///
/// Cloning is cheap. An [`Ir`](crate::Ir) keeps the sources that it was read from, and a diagnostic
/// those that it points into. Once the last clone is gone, locations in it are unknown.
#[derive(Clone)]
pub struct Source(Arc<Text>);

struct Text {
    id: u32,
    name: Ident,
    first_line: u32,
    bytes: Bytes,
    line_starts: OnceLock<Vec<u32>>,
}

static LIVE: RwLock<FxHashMap<u32, Weak<Text>>> =
    RwLock::new(FxHashMap::with_hasher(FxBuildHasher));

/// How much of a text goes into its id.
const HASHED_BYTES: usize = 256;

impl Source {
    /// A whole file.
    pub fn new(name: &str, text: impl Into<Vec<u8>>) -> Source {
        Source::part(name, text, 1)
    }

    /// A part of a file that begins at the start of line `first_line`.
    #[doc(hidden)]
    pub fn part(name: &str, text: impl Into<Vec<u8>>, first_line: u32) -> Source {
        Source::shared(name, Bytes::from(text.into()), first_line)
    }

    /// As [`Source::part`], with no copy.
    #[doc(hidden)]
    pub fn shared(name: &str, bytes: Bytes, first_line: u32) -> Source {
        let name = Ident::new(name);
        // Interned locations hold the id, so a file that is read again should get the same one.
        let sample = (name, first_line, bytes.len(), &bytes[..bytes.len().min(HASHED_BYTES)]);
        let mut id = FxBuildHasher.hash_one(sample) as u32 % IS_POINT;
        let mut live = LIVE.write().unwrap_or_else(PoisonError::into_inner);
        while id == 0 || live.contains_key(&id) {
            id = (id + 1) % IS_POINT;
        }
        let text = Arc::new(Text { id, name, first_line, bytes, line_starts: OnceLock::new() });
        live.insert(id, Arc::downgrade(&text));
        Source(text)
    }

    /// The text.
    pub fn text(&self) -> &[u8] {
        &self.0.bytes
    }

    /// The text, of which parts can be kept without a copy.
    pub fn bytes(&self) -> &Bytes {
        &self.0.bytes
    }

    /// The offset of each line, which may end in LF, CR LF or CR.
    pub fn line_starts(&self) -> &[u32] {
        self.0.line_starts.get_or_init(|| {
            let breaks = memchr::memchr2_iter(b'\n', b'\r', self.text());
            let ends = breaks.filter(|&at| !self.text()[at..].starts_with(b"\r\n"));
            std::iter::once(0).chain(ends.map(|at| at as u32 + 1)).collect()
        })
    }

    /// The name given for the file.
    pub fn name(&self) -> Ident {
        self.0.name
    }

    /// The location of a byte of the text.
    pub fn loc(&self, offset: usize) -> crate::Loc {
        crate::Loc::in_source(self.0.id, offset as u32)
    }

    pub(crate) fn id(&self) -> u32 {
        self.0.id
    }

    pub(super) fn find(id: u32) -> Option<Source> {
        LIVE.read().unwrap_or_else(PoisonError::into_inner).get(&id)?.upgrade().map(Source)
    }

    /// The line and column of an offset.
    pub(super) fn position(&self, offset: u32) -> (u32, u32) {
        let starts = self.line_starts();
        let line = starts.partition_point(|&start| start <= offset) - 1;
        (self.0.first_line + line as u32, offset - starts[line] + 1)
    }
}

impl Drop for Text {
    fn drop(&mut self) {
        LIVE.write().unwrap_or_else(PoisonError::into_inner).remove(&self.id);
    }
}

impl std::fmt::Debug for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Source").field("name", &self.name()).finish_non_exhaustive()
    }
}
