//! Reading the input, and writing the output without ever leaving half a file.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use tempfile::NamedTempFile;
use xopt_ir::{Result, Source, limits};

use crate::error;

const BYTECODE_MAGIC: &[u8] = b"ML\xEFR";

pub(crate) fn named_file(path: Option<&PathBuf>) -> Option<&Path> {
    path.map(PathBuf::as_path).filter(|path| *path != Path::new("-"))
}

pub(crate) fn read(path: Option<&PathBuf>, stdin: &mut dyn Read) -> Result<Source> {
    let name = named_file(path).map_or("<stdin>".into(), Path::to_string_lossy);
    let most = limits::SOURCE_BYTES as u64;
    let decode = |reader: &mut dyn Read, size: u64| {
        if size >= most {
            return Err(io::Error::other("it is past the limit of 4 GiB"));
        }
        let mut text = Vec::with_capacity(size as usize + 1);
        let decoded =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader);
        decoded.take(most).read_to_end(&mut text).map(|_| text)
    };
    let text = match named_file(path) {
        Some(path) => File::open(path).and_then(|file| decode(&mut &file, file.metadata()?.len())),
        None => decode(stdin, 0),
    };
    let text =
        text.map_err(|fault| error(format_args!("cannot open input file '{name}': {fault}")))?;
    if text.starts_with(BYTECODE_MAGIC) {
        return Err(error(format_args!(
            "'{name}' is MLIR bytecode; convert it to text with `mlir-opt {name} -o text.mlir`"
        )));
    }
    Ok(Source::new(&name, text))
}

/// The parts of a file between the lines that hold a marker.
pub(crate) fn split(source: &Source, marker: &str) -> Vec<Source> {
    let (text, name) = (source.text(), source.name().to_string());
    let (mut parts, mut start, mut line) = (Vec::new(), 0, 1);
    for at in memchr::memmem::find_iter(text, marker) {
        if at >= start {
            let end = memchr::memchr(b'\n', &text[at..]).map_or(text.len(), |len| at + len + 1);
            parts.push(Source::part(&name, &text[start..at], line));
            line += memchr::memchr_iter(b'\n', &text[start..end]).count() as u32;
            start = end;
        }
    }
    parts.push(Source::part(&name, &text[start..], line));
    parts
}

/// Where the result goes.
pub(crate) struct Output<'a> {
    pub(crate) writer: BufWriter<Box<dyn Write + Send + 'a>>,
    /// The file being written, and the one that it will replace.
    replacement: Option<(NamedTempFile, PathBuf)>,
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

    fn to(
        writer: impl Write + Send + 'a,
        replacement: Option<(NamedTempFile, PathBuf)>,
    ) -> Output<'a> {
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
        let target =
            if existing.is_some() { fs::canonicalize(path)? } else { std::path::absolute(path)? };
        let create = |path: &Path| File::options().write(true).create_new(true).open(path);
        let fresh = tempfile::Builder::new()
            .prefix(".xopt")
            .make_in(target.parent().unwrap_or(&target), create)?;
        existing.map_or(Ok(()), |found| fresh.as_file().set_permissions(found.permissions()))?;
        Ok(Output::to(fresh.as_file().try_clone()?, Some((fresh, target))))
    }

    /// Finishes writing. A file is replaced only if the run succeeded.
    pub(crate) fn close(mut self, succeeded: bool) -> io::Result<()> {
        self.writer.flush()?;
        match self.replacement {
            Some((fresh, target)) if succeeded => {
                fresh.persist(target).map(drop).map_err(|fault| fault.error)
            }
            _ => Ok(()),
        }
    }
}
