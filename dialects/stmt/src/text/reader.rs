//! Reads a file: its functions, and the tokens that all else is read from.

use rustc_hash::{FxHashMap, FxHashSet};
use xopt_facts::TermKind;
use xopt_func::{Func, Return};
use xopt_ir::prelude::*;
use xopt_ir::{Source, limits};

use super::lexer::{Token, TokenKind, ends, tokens};
use super::{parse_type, scalar_type};
use crate::scoped_map::ScopedMap;
use crate::{FREE, HEADER, LINKAGE, NAMES, Yield, vocabulary};

/// Reads the text that Halide 21 prints for a module or a statement.
///
/// Some faults of type are left for [`Ir::verify`] to report, so call that before any pass.
pub fn read(source: &Source) -> Result<Ir> {
    let text = str::from_utf8(source.text())
        .map_err(|fault| Diagnostic::error(source.loc(fault.valid_up_to()), "expected UTF-8"))?;
    let tokens = tokens(text);
    let mut reader = Reader {
        source,
        ends: ends(&tokens),
        tokens,
        at: 0,
        depth: 0,
        ir: Ir::new(),
        survey: Survey::default(),
        names: Names::default(),
        entry: None,
        constants: FxHashMap::default(),
        callees: FxHashMap::default(),
    };
    reader.survey();
    reader.module()?;
    Ok(reader.ir)
}

/// What must be known before the text that says it is reached.
#[derive(Default)]
pub(super) struct Survey<'a> {
    /// The element type of each buffer that is allocated or checked anywhere.
    pub(super) elements: FxHashMap<&'a str, Type>,
    /// The names that are followed by a parenthesis.
    pub(super) called: FxHashSet<&'a str>,
    /// The names that are realized or provided.
    pub(super) arrays: FxHashSet<&'a str>,
    /// The names that are followed by a bracket.
    pub(super) indexed: FxHashSet<&'a str>,
    /// How many functions have each name so far.
    pub(super) symbols: FxHashMap<&'a str, usize>,
}

/// The names of the function that is being read.
#[derive(Default)]
pub(super) struct Names<'a> {
    pub(super) bound: ScopedMap<&'a str, Value>,
    pub(super) arguments: FxHashMap<&'a str, Value>,
    /// The same, in order.
    pub(super) order: Vec<&'a str>,
    /// Arguments and arrays that have not been used.
    pub(super) untyped: FxHashSet<Value>,
    /// What was last stored in each buffer. `None` is a tuple.
    pub(super) stored: FxHashMap<Value, Option<Type>>,
}

pub(super) struct Reader<'a> {
    source: &'a Source,
    tokens: Vec<Token<'a>>,
    ends: Vec<usize>,
    pub(super) at: usize,
    depth: u32,
    pub(super) ir: Ir,
    pub(super) survey: Survey<'a>,
    pub(super) names: Names<'a>,
    /// The first block of the function that is being read.
    entry: Option<Block>,
    constants: FxHashMap<(TermKind, Type), Value>,
    /// The declaration for each name and signature that is called.
    pub(super) callees: FxHashMap<(&'a str, Type), Func>,
}

impl<'a> Reader<'a> {
    pub(super) fn token(&self, at: usize) -> Token<'a> {
        self.tokens[at.min(self.tokens.len() - 1)]
    }

    pub(super) fn peek(&self, ahead: usize) -> Token<'a> {
        self.token(self.at + ahead)
    }

    pub(super) fn loc(&self, token: Token) -> Loc {
        self.source.loc(token.offset)
    }

    pub(super) fn error<T>(&self, token: Token, text: impl std::fmt::Display) -> Result<T> {
        // Such a character may look like a blank, or like one that has a meaning.
        let odd = token.text.chars().next().filter(|it| !it.is_ascii() || it.is_ascii_control());
        let hint = odd.map(|it| format!(", but found the character U+{:04X}", u32::from(it)));
        Err(Diagnostic::error(self.loc(token), format_args!("{text}{}", hint.unwrap_or_default())))
    }

    /// The IR, set to build ops that come from a token.
    pub(super) fn ir_at(&mut self, token: Token) -> &mut Ir {
        self.ir.set_cursor_loc(self.loc(token));
        &mut self.ir
    }

    pub(super) fn eat(&mut self, text: &str) -> bool {
        let is_next = self.peek(0).text == text;
        self.at += usize::from(is_next);
        is_next
    }

    pub(super) fn expect(&mut self, text: &str) -> Result<&mut Self> {
        if self.eat(text) {
            return Ok(self);
        }
        let wanted = if text == "\n" { "the end of the line".into() } else { format!("'{text}'") };
        self.error(self.peek(0), format_args!("expected {wanted}"))
    }

    pub(super) fn name(&mut self) -> Result<Token<'a>> {
        let token = self.peek(0);
        self.at += 1;
        if token.kind == TokenKind::Name { Ok(token) } else { self.error(token, "expected a name") }
    }

    pub(super) fn skip_lines(&mut self) {
        while self.eat("\n") {}
    }

    /// Reads items with commas between them, and then `close`.
    pub(super) fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return self.error(self.peek(0), format_args!("expected ',' or '{close}'"));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Where the bracket that opens at `open` has been closed.
    pub(super) fn after_brackets(&self, open: usize) -> usize {
        self.ends.get(open).copied().unwrap_or(self.tokens.len())
    }

    pub(super) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        // The module and the function are two more levels in MLIR's text.
        if self.depth + 2 >= limits::NESTING {
            let text = format_args!("this nests more than {} levels deep", limits::NESTING);
            return self.error(self.peek(0), text);
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Gives a region a block, which `read` fills. Names that are bound in it end with it.
    pub(super) fn fill(
        &mut self,
        region: Region,
        args: &[Type],
        read: impl FnOnce(&mut Self, Block) -> Result<Option<Value>>,
    ) -> Result {
        let block = self.ir.append_block(region, args);
        let outer = self.ir.cursor();
        let scope = self.names.bound.scope();
        self.ir.set_cursor(Point::End(block));
        let value = self.nested(|it| read(it, block))?;
        Yield::build(&mut self.ir, value.as_slice());
        self.names.bound.leave(scope);
        self.ir.set_cursor(outer);
        Ok(())
    }

    /// A constant, of which each function has one copy.
    pub(super) fn constant(&mut self, kind: TermKind, ty: Type) -> Value {
        let start = Point::Start(self.entry());
        let ir = &mut self.ir;
        let build = || ir.at(start, |ir| vocabulary::build(ir, kind, ty, &[]));
        *self.constants.entry((kind, ty)).or_insert_with(build)
    }

    fn survey(&mut self) {
        for at in 0..self.tokens.len() {
            let [word, next, then, last] = [0, 1, 2, 3].map(|ahead| self.token(at + ahead));
            let starts_line = at == 0 || self.token(at - 1).text == "\n";
            match (word.text, next.text) {
                _ if word.kind != TokenKind::Name => {}
                ("func", name) if next.kind == TokenKind::Name => {
                    self.survey.symbols.insert(name, 1);
                }
                ("realize", name) if starts_line => _ = self.survey.arrays.insert(name),
                ("allocate", name) if let Some(ty) = parse_type(last.text) => {
                    self.survey.elements.insert(name, ty);
                }
                ("halide_error_bad_type", "(") => {
                    let name = then.text.trim_end_matches('"').rsplit(' ').next();
                    let code = self.token(self.after_brackets(at + 1) - 2).text.parse::<u32>();
                    let element = code.ok().and_then(|code| {
                        let family =
                            ["int", "uint", "float", "", "bfloat"].get(code as usize & 255);
                        scalar_type(family?, code >> 8 & 255)
                    });
                    self.survey.elements.extend(name.zip(element));
                }
                (name, "[") => _ = self.survey.indexed.insert(name),
                (name, "(") if at == 0 || self.token(at - 1).text != "func" => {
                    self.survey.called.insert(name);
                    if starts_line && self.token(self.after_brackets(at + 1)).text == "=" {
                        self.survey.arrays.insert(name);
                    }
                }
                _ => {}
            }
        }
    }

    /// Whether `func NAME (` comes so many tokens ahead. Anywhere else `func` is a name.
    fn is_function(&self, ahead: usize) -> bool {
        let [word, name, open] = [0, 1, 2].map(|it| self.peek(ahead + it));
        word.text == "func" && name.kind == TokenKind::Name && open.text == "("
    }

    fn module(&mut self) -> Result {
        let root = self.ir.root();
        let mut header = Vec::new();
        let mut defined = FxHashSet::default();
        loop {
            self.skip_lines();
            let first = self.peek(0);
            if first.kind == TokenKind::Header {
                header.push(first.text);
                self.at += 1;
            } else if self.is_function(0) || self.is_function(1) && first.kind == TokenKind::Name {
                let linkage = if self.is_function(1) { self.name()?.text } else { "external" };
                let name = self.expect("func")?.name()?;
                if !defined.insert(name.text) {
                    return self.error(name, format_args!("'{}' is defined twice", name.text));
                }
                let parameters = self.expect("(")?.list(")", Self::name)?;
                self.expect("{")?.function(name, linkage, &parameters)?;
                self.expect("}")?;
            } else {
                break;
            }
        }
        if defined.is_empty() {
            self.survey.symbols.insert("main", 1);
            self.function(Token { text: "main", ..self.peek(0) }, "", &[])?;
        }
        if !header.is_empty() {
            self.ir.set_attr(root, HEADER, Attr::string(header.join("\n")));
        }
        match self.peek(0) {
            end if end.kind == TokenKind::End => Ok(()),
            other => self.error(other, "expected a function or the end of the file"),
        }
    }

    pub(super) fn entry(&self) -> Block {
        self.entry.expect("a function is being read")
    }

    pub(super) fn top_block(&self) -> Block {
        self.ir.entry_block(self.ir.region(self.ir.root(), 0)).expect("a module has a body")
    }

    fn function(&mut self, name: Token, linkage: &str, parameters: &[Token<'a>]) -> Result {
        self.ir.set_cursor(Point::End(self.top_block()));
        let func = Func::build(self.ir_at(name), name.text.into(), Type::function(&[], &[]));
        let entry = self.ir.append_block(func.body(&self.ir), &[]);
        self.ir.set_cursor(Point::End(entry));
        self.names = Names::default();
        self.entry = Some(entry);
        self.constants.clear();
        for &parameter in parameters {
            self.add_argument(parameter);
        }
        self.statements()?;
        self.sort_free_names(parameters.len());
        let ir = &mut self.ir;
        let names = &self.names.order;
        Return::build(ir, &[]);
        func.set_function_type(ir, Type::function(&ir.types_of(ir.args(entry)), &[]));
        ir.set_attr(func, LINKAGE, Attr::string(linkage));
        ir.set_attr(func, NAMES, Attr::array(&Vec::from_iter(names.iter().map(Attr::string))));
        let free = names.len() - parameters.len();
        if free > 0 {
            ir.set_attr(func, FREE, Attr::from_i64(Type::I64, free as i64));
        }
        Ok(())
    }
}
