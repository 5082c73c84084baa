//! Source files, and the way from a byte offset to a line and column.

use std::sync::{Arc, OnceLock, PoisonError, RwLock, Weak};

use crate::Ident;

/// The text of an input, with its name.
///
/// Cloning is cheap. Locations outlive the text: once the last clone is gone they keep their line
/// and column, and diagnostics lose only the excerpt.
#[derive(Clone)]
pub struct Source(Arc<Text>);

struct Text {
    id: u32,
    bytes: Vec<u8>,
    lines: Arc<Lines>,
}

struct Lines {
    name: Ident,
    first_line: u32,
    starts: OnceLock<Vec<u32>>,
}

/// Source `n` is at index `n - 1`.
static SOURCES: RwLock<Vec<(Arc<Lines>, Weak<Text>)>> = RwLock::new(Vec::new());

impl Source {
    /// A whole file.
    pub fn new(name: &str, text: impl Into<Vec<u8>>) -> Source {
        Source::part(name, text, 1)
    }

    /// A part of a file that begins at the start of line `first_line`.
    #[doc(hidden)]
    pub fn part(name: &str, text: impl Into<Vec<u8>>, first_line: u32) -> Source {
        let lines = Arc::new(Lines { name: Ident::new(name), first_line, starts: OnceLock::new() });
        let mut sources = SOURCES.write().unwrap_or_else(PoisonError::into_inner);
        let text = Arc::new(Text { id: sources.len() as u32 + 1, bytes: text.into(), lines });
        sources.push((text.lines.clone(), Arc::downgrade(&text)));
        Source(text)
    }

    /// The text.
    pub fn text(&self) -> &[u8] {
        &self.0.bytes
    }

    /// The offset of each line, which may end in LF, CR LF or CR.
    pub fn line_starts(&self) -> &[u32] {
        self.0.line_starts()
    }

    /// The name given for the file.
    pub fn name(&self) -> Ident {
        self.0.lines.name
    }

    /// The location of a byte of the text.
    pub fn loc(&self, offset: usize) -> crate::Loc {
        crate::Loc::in_source(self.0.id, offset as u32)
    }

    pub(crate) fn id(&self) -> u32 {
        self.0.id
    }

    fn entry(id: u32) -> (Arc<Lines>, Option<Source>) {
        let sources = SOURCES.read().unwrap_or_else(PoisonError::into_inner);
        let (lines, text) = &sources[id as usize - 1];
        (lines.clone(), text.upgrade().map(Source))
    }

    pub(super) fn find(id: u32) -> Option<Source> {
        Source::entry(id).1
    }

    /// The file, line and column of an offset.
    pub(super) fn resolve(id: u32, offset: u32) -> (Ident, u32, u32) {
        let (lines, source) = Source::entry(id);
        let starts = match &source {
            Some(source) => source.0.line_starts(),
            // The last owner is dropping the text, and fills the table as it does.
            None => lines.starts.wait(),
        };
        let line = starts.partition_point(|&start| start <= offset) - 1;
        (lines.name, lines.first_line + line as u32, offset - starts[line] + 1)
    }
}

impl Text {
    fn line_starts(&self) -> &Vec<u32> {
        self.lines.starts.get_or_init(|| {
            let breaks = memchr::memchr2_iter(b'\n', b'\r', &self.bytes);
            let ends = breaks.filter(|&at| !self.bytes[at..].starts_with(b"\r\n"));
            std::iter::once(0).chain(ends.map(|at| at as u32 + 1)).collect()
        })
    }
}

impl Drop for Text {
    fn drop(&mut self) {
        self.line_starts();
    }
}

impl std::fmt::Debug for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Source").field("name", &self.name()).finish_non_exhaustive()
    }
}
