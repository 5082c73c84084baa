//! Reading the input, and writing the output without ever leaving half a file.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use xopt_ir::{Bytes, Reader, Result, Source, limits};

use crate::error;
use crate::mapping::Mapping;

const BYTECODE_MAGIC: &[u8] = b"ML\xEFR";
/// As in Linux.
const MAX_LINKS: usize = 40;
/// Many markers on one line must not cost the square of its length.
const MAX_KEPT_COLUMN: usize = 200;

pub(crate) fn named_file(path: Option<&PathBuf>) -> Option<&Path> {
    path.map(PathBuf::as_path).filter(|path| *path != Path::new("-"))
}

/// As [`read`], with no copy of a large file that needs no decoding.
pub(crate) fn map(
    path: Option<&PathBuf>,
    stdin: &mut dyn Read,
    may_map: bool,
) -> Result<(Source, Option<Mapping>)> {
    let is_plain =
        |bytes: &[u8]| bytes.len() < limits::SOURCE_BYTES && Encoding::for_bom(bytes).is_none();
    if may_map
        && let Some(path) = named_file(path)
        && let Some(mapping) = Mapping::of_large_file(path).filter(|it| is_plain(it.as_ref()))
    {
        let source = Source::shared(&path.to_string_lossy(), Bytes::from_owner(mapping.clone()), 1);
        return Ok((readable(source)?, Some(mapping)));
    }
    Ok((read(path, stdin)?, None))
}

pub(crate) fn read(path: Option<&PathBuf>, stdin: &mut dyn Read) -> Result<Source> {
    let name = named_file(path).map_or("<stdin>".into(), Path::to_string_lossy);
    let max = limits::SOURCE_BYTES as u64;
    let decode = |reader: &mut dyn Read, size: u64| {
        if size >= max {
            return Err(io::Error::other("it is past the limit of 4 GiB"));
        }
        let mut text = Vec::with_capacity(size as usize + 1);
        let decoded =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader);
        decoded.take(max).read_to_end(&mut text).map(|_| text)
    };
    let text = match named_file(path) {
        Some(path) => File::open(path).and_then(|file| decode(&mut &file, file.metadata()?.len())),
        None => decode(stdin, 0),
    };
    let text =
        text.map_err(|fault| error(format_args!("cannot open input file '{name}': {fault}")))?;
    readable(Source::new(&name, text))
}

fn readable(source: Source) -> Result<Source> {
    let name = source.name();
    if source.text().starts_with(BYTECODE_MAGIC) && Reader::for_source(&source).is_none() {
        return Err(error(format_args!(
            "'{name}' is MLIR bytecode, which needs xopt's cargo feature `bytecode`"
        )));
    }
    Ok(source)
}

/// The parts of a file between its markers. A marker may draw out its last character.
pub(crate) fn split(source: &Source, marker: &str) -> Vec<Source> {
    let text = source.text();
    if text.starts_with(BYTECODE_MAGIC) {
        return vec![source.clone()];
    }
    let name = source.name().to_string();
    let part = |start: usize, end: usize| {
        let line = source.line_starts().partition_point(|&it| it as usize <= start);
        // Blanks stand for the marker, so that what follows it keeps its column.
        let column = start - source.line_starts()[line - 1] as usize;
        let mut own = vec![b' '; column.min(MAX_KEPT_COLUMN)];
        own.extend_from_slice(&text[start..end]);
        Source::part(&name, own, line as u32)
    };
    let mut parts = Vec::new();
    let mut start = 0;
    while let Some(length) = memchr::memmem::find(&text[start..], marker.as_bytes()) {
        parts.push(part(start, start + length));
        start += length + marker.len();
        start +=
            text[start..].iter().take_while(|&it| Some(it) == marker.as_bytes().last()).count();
    }
    parts.push(part(start, text.len()));
    parts
}

/// Whether a path names a plain file with the same text as `source`.
pub(crate) fn holds(path: Option<&PathBuf>, source: &Source) -> bool {
    named_file(path).is_some_and(Path::is_file)
        && read(path, &mut io::empty()).is_ok_and(|found| found.text() == source.text())
}

/// Where the result goes.
pub(crate) struct Output<'a> {
    pub(crate) writer: BufWriter<Box<dyn Write + Send + 'a>>,
    /// The file being written, and the one that it will replace. It has no name until it is
    /// complete, so nothing is left behind, whatever ends the process.
    replacement: Option<(File, PathBuf)>,
}

impl<'a> Output<'a> {
    pub(crate) fn open(
        path: Option<&PathBuf>,
        stdout: &'a mut (dyn Write + Send),
    ) -> Result<Output<'a>> {
        let Some(path) = named_file(path) else { return Ok(Output::to(stdout, None)) };
        Output::file(path).map_err(|fault| {
            error(format_args!("cannot open output file '{}': {fault}", path.display()))
        })
    }

    fn to(writer: impl Write + Send + 'a, replacement: Option<(File, PathBuf)>) -> Output<'a> {
        Output { writer: BufWriter::with_capacity(1 << 16, Box::new(writer)), replacement }
    }

    fn file(path: &Path) -> io::Result<Output<'a>> {
        let existing = fs::metadata(path).ok();
        // A device or a pipe cannot be replaced, and nor can whatever `/dev/stdout` stands for.
        let names_stream = ["/dev", "/dev/fd", "/proc/self/fd"]
            .iter()
            .any(|it| path.parent() == Some(Path::new(it)));
        if existing.as_ref().is_some_and(|found| names_stream || !found.is_file()) {
            return Ok(Output::to(File::options().append(true).open(path)?, None));
        }
        let target = link_target(path)?;
        let fresh = tempfile::tempfile_in(target.parent().unwrap_or(&target))?;
        Ok(Output::to(fresh.try_clone()?, Some((fresh, target))))
    }

    /// Finishes writing. A file is replaced only if there is a result for it.
    pub(crate) fn close(mut self, has_result: bool) -> io::Result<()> {
        self.writer.flush()?;
        match self.replacement {
            Some((fresh, target)) if has_result => replace(&target, &fresh),
            _ => Ok(()),
        }
    }
}

fn replace(target: &Path, fresh: &File) -> io::Result<()> {
    let folder = target.parent().unwrap_or(target);
    let named = tempfile::Builder::new().prefix(".xopt").make_in(folder, |it| link(fresh, it))?;
    if let Ok(old) = fs::metadata(target) {
        fs::set_permissions(named.path(), old.permissions())?;
    }
    named.persist(target).map_err(|fault| fault.error)
}

/// Gives a file that has no name one, by copying it where the system has no other way.
fn link(mut file: &File, path: &Path) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{AtFlags, CWD, linkat};
        let handle = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(file));
        if linkat(CWD, handle, CWD, path, AtFlags::SYMLINK_FOLLOW).is_ok() {
            return Ok(());
        }
    }
    file.rewind()?;
    io::copy(&mut file, &mut File::create_new(path)?).map(drop)
}

/// Where symbolic links lead from a path, even to a file that is not there yet.
fn link_target(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let Ok(next) = fs::read_link(&path) else { return Ok(path) };
        path.pop();
        path.push(next);
    }
    Err(io::Error::other("its symbolic links lead on and on"))
}
