//! Writes MLIR text, byte for byte as mlir-opt does.
//!
//! Functions print in parallel, each into its own buffer. Which alias an attribute gets depends on
//! the whole file, so the text is printed with holes, and they are filled as it is written out.

mod affine;
mod aliases;
mod attrs;
mod function;
mod names;
mod ops;
mod types;

use std::fmt;
use std::io::{self, Write};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

pub use ops::Show;

use super::lexer;
use crate::{AffineExpr, AffineMap, Attr, Ident, IntegerSet, Ir, Loc, Op, Property, Type, Workers};
use aliases::{Aliases, Hole, Visit};

/// How to print.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PrintOptions {
    /// Whether every op has the generic form. IR that does not verify must be printed so.
    pub generic: bool,
    /// Whether locations are printed.
    pub debug_info: bool,
    /// Whether everything is written in place, with no aliases.
    pub local_scope: bool,
    /// Constants with more elements than this are left out.
    pub elide_elements_above: Option<usize>,
    /// The version of bytecode to write, in place of the newest.
    pub bytecode_version: Option<u64>,
    /// What machine code is written for.
    pub cpu: crate::Cpu,
}

/// When an attribute is followed by `: type`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ShowType {
    Always,
    /// Not for an `i64` or `f64`, which a bare number is taken to be.
    UnlessDefault,
    Never,
}

/// A stretch of output.
#[derive(Default)]
struct Piece {
    text: Vec<u8>,
    /// By offset in `text`.
    holes: Vec<(usize, Hole)>,
}

/// What the `print` hook of an op, a type or an attribute writes to.
///
/// Nothing adds a space of its own unless it says so. Calls chain: `p.text(" : ").ty(ty)`.
pub struct Printer<'a> {
    options: &'a PrintOptions,
    ir: Option<&'a Ir>,
    names: Option<Arc<names::Names>>,
    /// Those inside the isolated op whose header has named its arguments, for its body to use.
    inner_names: Option<Arc<names::Names>>,
    done: Vec<Piece>,
    out: Vec<u8>,
    holes: Vec<(usize, Hole)>,
    /// What may get an alias, in the order in which MLIR would meet it.
    visits: Vec<Visit>,
    use_aliases: bool,
    indent: usize,
    default_dialect: &'static str,
    /// The op whose custom form is being written.
    current: Option<Op>,
    /// That op, until it has accounted for all its attributes.
    owing: Option<Op>,
    /// The ops whose custom form has turned out not to hold all that they have.
    generic_ops: FxHashSet<Op>,
    /// The text of each long type so far.
    long_types: FxHashMap<Type, Box<[u8]>>,
}

/// How far a [`Printer`] had come.
struct Checkpoint {
    done: usize,
    out: usize,
    holes: usize,
    visits: usize,
}

impl<'a> Printer<'a> {
    fn new(options: &'a PrintOptions, ir: Option<&'a Ir>, use_aliases: bool) -> Printer<'a> {
        Printer {
            options,
            ir,
            names: None,
            inner_names: None,
            done: Vec::new(),
            out: Vec::new(),
            holes: Vec::new(),
            visits: Vec::new(),
            use_aliases,
            indent: 0,
            default_dialect: "builtin",
            current: None,
            owing: None,
            generic_ops: FxHashSet::default(),
            long_types: FxHashMap::default(),
        }
    }

    /// A printer for text that will follow this one's.
    fn fork(&self) -> Printer<'a> {
        let Printer { indent, default_dialect, .. } = *self;
        Printer {
            names: self.names.clone(),
            indent,
            default_dialect,
            ..Printer::new(self.options, self.ir, self.use_aliases)
        }
    }

    fn join(&mut self, mut fork: Printer<'a>) {
        self.end_piece();
        fork.end_piece();
        self.done.append(&mut fork.done);
        self.visits.append(&mut fork.visits);
    }

    fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            done: self.done.len(),
            out: self.out.len(),
            holes: self.holes.len(),
            visits: self.visits.len(),
        }
    }

    /// Takes back all that was written since a checkpoint.
    fn rewind(&mut self, to: Checkpoint) {
        if let Some(first) = self.done.drain(to.done..).next() {
            (self.out, self.holes) = (first.text, first.holes);
        }
        self.out.truncate(to.out);
        self.holes.truncate(to.holes);
        self.visits.truncate(to.visits);
    }

    fn end_piece(&mut self) {
        if !self.out.is_empty() || !self.holes.is_empty() {
            self.done.push(Piece {
                text: std::mem::take(&mut self.out),
                holes: std::mem::take(&mut self.holes),
            });
        }
    }

    /// Writes text as it is.
    #[inline]
    pub fn text(&mut self, text: &str) -> &mut Self {
        self.bytes(text.as_bytes())
    }

    #[inline]
    fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        match bytes {
            [only] => self.out.push(*only),
            _ => self.out.extend_from_slice(bytes),
        }
        self
    }

    /// Writes anything that displays.
    pub fn display(&mut self, value: impl fmt::Display) -> &mut Self {
        write!(self.out, "{value}").expect("memory can always be written");
        self
    }

    /// Writes an integer.
    #[inline]
    pub fn integer(&mut self, value: i64) -> &mut Self {
        self.text(itoa::Buffer::new().format(value))
    }

    /// Writes each item, with commas between them.
    #[inline]
    pub fn separated<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut each: impl FnMut(&mut Self, T),
    ) -> &mut Self {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.text(", ");
            }
            each(self, item);
        }
        self
    }

    /// Writes a string, quoted and escaped.
    pub fn string(&mut self, text: impl AsRef<[u8]>) -> &mut Self {
        self.out.push(b'"');
        for &byte in text.as_ref() {
            match byte {
                b'\\' => self.text("\\\\"),
                b' '..=b'~' if byte != b'"' => self.bytes(&[byte]),
                _ => self.display(format_args!("\\{byte:02X}")),
            };
        }
        self.text("\"")
    }

    /// Writes a name bare if it can be read so, and quoted if not.
    pub fn keyword_or_string(&mut self, name: Ident) -> &mut Self {
        if lexer::is_word(name.as_bytes()) {
            self.bytes(name.as_bytes())
        } else {
            self.string(name)
        }
    }

    /// Writes `@name`.
    pub fn symbol(&mut self, name: Ident) -> &mut Self {
        self.text("@").keyword_or_string(name)
    }

    /// Writes a property, in the syntax that it has in format strings.
    pub fn property<T: Property>(&mut self, value: T::Value<'_>) -> &mut Self {
        T::print(T::to_attr(value), self);
        self
    }

    /// Writes with each new line one level further in.
    pub fn indented(&mut self, write: impl FnOnce(&mut Self)) -> &mut Self {
        self.indent += 2;
        write(self);
        self.indent -= 2;
        self
    }

    /// Starts a new line, indented as the op is.
    #[inline]
    pub fn newline(&mut self) -> &mut Self {
        self.out.push(b'\n');
        self.out.resize(self.out.len() + self.indent, b' ');
        self
    }
}

impl Ir {
    /// Writes an op as a file of its own, aliases and resources included, ending in a newline.
    ///
    /// Unless `options` ask for the generic form, the op must verify.
    pub fn write(
        &self,
        op: impl Into<Op>,
        options: &PrintOptions,
        out: &mut (dyn Write + Send),
    ) -> io::Result<()> {
        let op = op.into();
        Workers::enter(|| {
            let mut p = Printer::new(options, Some(self), !options.local_scope);
            p.top_op(op);
            p.text("\n");
            let mut aliases = Aliases::new(options, &p.visits, self.shared());
            aliases.write_pinned(self.shared(), out)?;
            aliases.write_definitions(false, out)?;
            aliases.write(p, out)?;
            aliases.write_definitions(true, out)?;
            aliases.write_resources(self.shared(), out)
        })
    }

    /// As [`Ir::write`], into a string.
    pub fn to_text(&self, op: impl Into<Op>, options: &PrintOptions) -> String {
        let mut text = Vec::new();
        self.write(op, options, &mut text).expect("memory can always be written");
        String::from_utf8_lossy(&text).into_owned()
    }
}

/// Prints the root: in custom form if it verifies, and in generic form if not.
impl fmt::Display for Ir {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let options = PrintOptions { generic: self.verify().is_err(), ..PrintOptions::default() };
        f.write_str(&self.to_text(self.root(), &options))
    }
}

fn alone(print: impl FnOnce(&mut Printer<'_>)) -> Vec<u8> {
    let options = PrintOptions::default();
    let mut text = Vec::new();
    let mut p = Printer::new(&options, None, false);
    print(&mut p);
    Aliases::new(&options, &[], &Default::default())
        .write(p, &mut text)
        .expect("memory can always be written");
    text
}

macro_rules! display {
    ($($ty:ty => |$p:ident, $it:ident| $print:expr;)*) => {$(
        impl fmt::Display for $ty {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let $it = *self;
                f.write_str(&String::from_utf8_lossy(&alone(|$p| _ = $print)))
            }
        }

        impl fmt::Debug for $ty {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }
    )*};
}

display! {
    Type => |p, ty| p.ty(ty);
    Attr => |p, attr| p.attr(attr);
    Loc => |p, loc| p.attr(loc.into());
    AffineExpr => |p, expr| p.bare_affine_expr(expr);
    AffineMap => |p, map| p.affine_map(map);
    IntegerSet => |p, set| p.integer_set(set);
}
