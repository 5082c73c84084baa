//! Other languages that a tool reads and writes. A crate adds one with [`register!`](crate::register).

use std::io::{self, Write};
use std::path::Path;

use crate::{Ir, ParseOptions, PrintOptions, Result, Source};

/// Adds a [`Reader`], an [`Emitter`] or an `Engine` to the command line of any tool that links this
/// crate: `register!(Emitter::new("name", function));`.
#[macro_export]
macro_rules! register {
    ($extension:expr) => {
        $crate::__private::submit!($extension);
    };
}

/// A language to read in place of MLIR text: `--from=NAME`, or any file that is recognized as its own.
#[derive(Debug)]
pub struct Reader {
    name: &'static str,
    format: InputFormat,
}

#[derive(Debug)]
enum InputFormat {
    Text { extension: &'static str, read: fn(&Source) -> Result<Ir> },
    Binary { magic: &'static [u8], read: fn(&Source, &ParseOptions) -> Result<Ir> },
}

/// A language to write in place of MLIR text: `--emit=NAME`.
#[derive(Debug)]
pub struct Emitter {
    name: &'static str,
    format: OutputFormat,
}

type WriteBytes = fn(&mut Ir, &PrintOptions, &mut (dyn Write + Send)) -> Result<io::Result<()>>;

#[derive(Debug)]
enum OutputFormat {
    Text(fn(Ir) -> Result<String>),
    Binary(WriteBytes),
}

inventory::collect!(Reader);
inventory::collect!(Emitter);

impl Reader {
    /// One for the files with an extension. `read` makes a module, which is then verified.
    pub const fn new(
        name: &'static str,
        extension: &'static str,
        read: fn(&Source) -> Result<Ir>,
    ) -> Reader {
        Reader { name, format: InputFormat::Text { extension, read } }
    }

    /// One for the files that begin with a magic number.
    pub const fn binary(
        name: &'static str,
        magic: &'static [u8],
        read: fn(&Source, &ParseOptions) -> Result<Ir>,
    ) -> Reader {
        Reader { name, format: InputFormat::Binary { magic, read } }
    }

    /// Those that are linked in.
    pub fn all() -> impl Iterator<Item = &'static Reader> {
        inventory::iter::<Reader>.into_iter()
    }

    /// The one for a file: by its magic number, or else by its extension.
    pub fn for_source(source: &Source) -> Option<&'static Reader> {
        let name = source.name().to_string();
        let given = Path::new(&name).extension().unwrap_or_default();
        let by_magic = |reader: &&Reader| matches!(reader.format, InputFormat::Binary { magic, .. } if source.text().starts_with(magic));
        let by_extension =
            |reader: &&Reader| reader.extension().is_some_and(|it| given.eq_ignore_ascii_case(it));
        Reader::all().find(by_magic).or_else(|| Reader::all().find(by_extension))
    }

    /// What `--from` calls it.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The extension of its files, if it is for text.
    pub fn extension(&self) -> Option<&'static str> {
        match self.format {
            InputFormat::Text { extension, .. } => Some(extension),
            InputFormat::Binary { .. } => None,
        }
    }

    /// Reads a file, without verifying it.
    pub fn read(&self, source: &Source, options: &ParseOptions) -> Result<Ir> {
        let mut ir = match self.format {
            InputFormat::Text { read, .. } => read(source)?,
            InputFormat::Binary { read, .. } => read(source, options)?,
        };
        ir.keep_source(source);
        Ok(ir)
    }
}

impl Emitter {
    /// One for text. `emit` gets the IR as the passes have left it.
    pub const fn new(name: &'static str, emit: fn(Ir) -> Result<String>) -> Emitter {
        Emitter { name, format: OutputFormat::Text(emit) }
    }

    /// One that writes bytes as it goes. The outer error is about the IR, the inner about the output.
    pub const fn binary(name: &'static str, emit: WriteBytes) -> Emitter {
        Emitter { name, format: OutputFormat::Binary(emit) }
    }

    /// Those that are linked in.
    pub fn all() -> impl Iterator<Item = &'static Emitter> {
        inventory::iter::<Emitter>.into_iter()
    }

    /// What `--emit` calls it.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Writes IR, which must verify, and may use it up. The outer error is about the IR, the inner about the output.
    pub fn emit(
        &self,
        ir: &mut Ir,
        options: &PrintOptions,
        out: &mut (dyn Write + Send),
    ) -> Result<io::Result<()>> {
        match self.format {
            OutputFormat::Text(emit) => Ok(out.write_all(emit(std::mem::take(ir))?.as_bytes())),
            OutputFormat::Binary(emit) => emit(ir, options, out),
        }
    }
}
