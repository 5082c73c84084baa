//! The files that were read, places in them, and errors.

use std::fmt;
use std::path::Path;
use std::sync::{Arc, OnceLock};

pub(crate) type Result<T = ()> = std::result::Result<T, Error>;

/// The most text that one evaluation reads, counting a file each time that it is included.
pub(crate) const MAX_BYTES: usize = 64 << 20;

pub(crate) fn read(path: &Path) -> std::io::Result<String> {
    let metadata = std::fs::metadata(path)?;
    if !metadata.is_file() || metadata.len() > MAX_BYTES as u64 {
        return Err(std::io::Error::other("it is not a plain file of up to 64 MiB"));
    }
    let bytes = std::fs::read(path)?;
    Ok(String::from_utf8(bytes).unwrap_or_else(|it| String::from_utf8_lossy(it.as_bytes()).into()))
}

/// A byte of one inclusion of a file.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Position {
    pub(crate) file: u32,
    pub(crate) offset: u32,
}

struct File {
    name: Arc<str>,
    text: Arc<str>,
    included_at: Option<Position>,
    line_starts: OnceLock<Vec<usize>>,
}

#[derive(Default)]
pub(crate) struct Sources(Vec<File>);

impl Sources {
    pub(crate) fn add(&mut self, name: &str, text: Arc<str>, at: Option<Position>) -> u32 {
        self.0.push(File {
            name: name.into(),
            text,
            included_at: at,
            line_starts: OnceLock::new(),
        });
        self.0.len() as u32 - 1
    }

    pub(crate) fn place(&self, at: Position) -> Place {
        let file = &self.0[at.file as usize];
        let starts = file.line_starts.get_or_init(|| {
            let breaks = memchr::memchr2_iter(b'\n', b'\r', file.text.as_bytes());
            let breaks = breaks.filter(|&at| !file.text[at..].starts_with("\r\n"));
            [0].into_iter().chain(breaks.map(|end| end + 1)).collect()
        });
        let offset = at.offset as usize;
        let line = starts.partition_point(|&start| start <= offset);
        Place {
            file: file.name.clone(),
            text: file.text.clone(),
            offset,
            line,
            column: offset - starts[line - 1] + 1,
        }
    }

    /// An error, with the chain of includes that leads to it.
    pub(crate) fn error(&self, at: Position, message: impl Into<String>) -> Error {
        let includer = |at: &Position| self.0[at.file as usize].included_at;
        let chain = std::iter::successors(includer(&at), includer).take(Error::MAX_NOTES);
        let notes = chain.map(|at| (self.place(at), "included from here".into())).collect();
        Error(Box::new(Report { message: message.into(), place: Some(self.place(at)), notes }))
    }
}

/// A place in a `.td` file. It is shown as `file:line:column`.
#[derive(Clone)]
#[non_exhaustive]
pub struct Place {
    /// The path that the file was opened by.
    pub file: Arc<str>,
    /// All of the file.
    pub text: Arc<str>,
    /// In bytes, from the start of `text`.
    pub offset: usize,
    /// From 1.
    pub line: usize,
    /// From 1, in bytes.
    pub column: usize,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl fmt::Debug for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Why a file could not be evaluated.
#[derive(Debug)]
pub struct Error(Box<Report>);

#[derive(Debug)]
struct Report {
    message: String,
    place: Option<Place>,
    notes: Vec<(Place, String)>,
}

impl Error {
    /// The most links that are shown of one chain.
    pub(crate) const MAX_NOTES: usize = 12;

    pub(crate) fn unplaced(message: String) -> Error {
        Error(Box::new(Report { message, place: None, notes: Vec::new() }))
    }

    pub(crate) fn with_notes(mut self, notes: impl Iterator<Item = (Place, String)>) -> Error {
        self.0.notes.extend(notes);
        self
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Where, unless the first file could not be read.
    pub fn place(&self) -> Option<&Place> {
        self.0.place.as_ref()
    }

    /// The includes, and then the instantiations, that lead there. The nearest comes first.
    pub fn notes(&self) -> &[(Place, String)] {
        &self.0.notes
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = self.place() {
            write!(f, "{place}: ")?;
        }
        write!(f, "error: {}", self.message())?;
        self.notes().iter().try_for_each(|(place, note)| write!(f, "\n{place}: note: {note}"))
    }
}

impl std::error::Error for Error {}
