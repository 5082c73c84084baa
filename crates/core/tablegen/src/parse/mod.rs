//! From tokens to a [`Program`]. Names are looked up here, so that a field which a subclass adds
//! cannot capture a name in its parent.

mod statements;
mod values;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::lexer::Token;
use crate::source::{Error, Position, Result, Sources};
use crate::symbol::{Symbol, Symbols};
use crate::syntax::{ClassId, ExprKind, Program, Type, Variable};

const MAX_DEPTH: usize = 400;
const MAX_BITS: i64 = 1 << 16;

pub(crate) fn program(
    tokens: &[(Token, Position)],
    sources: &Sources,
    symbols: &mut Symbols,
) -> Result<Program> {
    let mut parser = Parser {
        tokens,
        next: 0,
        sources,
        name_symbol: symbols.intern("NAME"),
        symbols,
        program: Program::default(),
        classes: FxHashMap::default(),
        class_fields: Vec::new(),
        multiclasses: FxHashMap::default(),
        aliases: FxHashMap::default(),
        scope: Vec::new(),
        record: None,
        variables: 0,
        depth: 0,
        blocks: 0,
        repeats: 0,
        is_in_multiclass: false,
    };
    while *parser.peek() != Token::End {
        let statement = parser.statement()?;
        parser.program.statements.push(statement);
    }
    Ok(parser.program)
}

/// The class or def that is being read.
struct RecordScope {
    fields: FxHashSet<Symbol>,
    /// How many variables were in scope before its body. Its fields hide those.
    outer: usize,
}

struct Parser<'a> {
    tokens: &'a [(Token, Position)],
    next: usize,
    sources: &'a Sources,
    symbols: &'a Symbols,
    name_symbol: Symbol,
    program: Program,
    classes: FxHashMap<Symbol, ClassId>,
    class_fields: Vec<FxHashSet<Symbol>>,
    multiclasses: FxHashMap<Symbol, usize>,
    aliases: FxHashMap<Symbol, Type>,
    scope: Vec<(Symbol, Variable)>,
    record: Option<RecordScope>,
    variables: u32,
    depth: usize,
    /// How many statements that have a scope are open.
    blocks: usize,
    /// How many of those may run other than once.
    repeats: usize,
    is_in_multiclass: bool,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> &'a Token {
        self.peek_at(0)
    }

    fn peek_at(&self, ahead: usize) -> &'a Token {
        &self.tokens[(self.next + ahead).min(self.tokens.len() - 1)].0
    }

    fn position(&self) -> Position {
        self.tokens[self.next].1
    }

    fn take(&mut self) -> &'a Token {
        let token = self.peek();
        self.next += usize::from(*token != Token::End);
        token
    }

    fn at(&self, mark: &str) -> bool {
        matches!(self.peek(), Token::Mark(next) if *next == mark)
    }

    fn eat(&mut self, mark: &str) -> bool {
        let is_next = self.at(mark);
        self.next += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, mark: &str) -> Result {
        if self.eat(mark) { Ok(()) } else { Err(self.error(format!("expected `{mark}`"))) }
    }

    fn error(&self, message: impl Into<String>) -> Error {
        self.sources.error(self.position(), message)
    }

    /// An error about a name: `'name' complaint`.
    fn name_error(&self, at: Position, name: Symbol, complaint: &str) -> Error {
        self.sources.error(at, format!("'{}' {complaint}", self.symbols[name]))
    }

    fn name(&mut self) -> Result<Symbol> {
        let Token::Name(name) = *self.peek() else { return Err(self.error("expected a name")) };
        self.take();
        Ok(name)
    }

    /// Items with commas between them, and perhaps after them, and then `close`.
    fn list<T>(
        &mut self,
        close: &str,
        mut read: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(read(self)?);
            if !self.eat(",") && !self.at(close) {
                return Err(self.error(format!("expected `,` or `{close}`")));
            }
        }
        Ok(items)
    }

    fn descend(&mut self) -> Result {
        self.depth += 1;
        if self.depth > MAX_DEPTH { Err(self.error("this is nested too deeply")) } else { Ok(()) }
    }

    /// Reads something one level further in.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let depth = self.depth;
        self.descend()?;
        let inside = read(self)?;
        self.depth = depth;
        Ok(inside)
    }

    /// Reads something whose variables end with it.
    fn scoped<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.scope.len();
        self.blocks += 1;
        let inside = read(self)?;
        self.blocks -= 1;
        self.scope.truncate(outer);
        Ok(inside)
    }

    fn declare(&mut self, name: Symbol) -> Variable {
        self.variables += 1;
        self.scope.push((name, Variable(self.variables)));
        Variable(self.variables)
    }

    fn resolve(&self, name: Symbol) -> ExprKind {
        let index = self.scope.iter().rposition(|it| it.0 == name);
        if let Some(record) = &self.record
            && index.is_none_or(|index| index < record.outer)
            && record.fields.contains(&name)
        {
            return ExprKind::OwnField(name);
        }
        index.map_or(ExprKind::Global(name), |index| ExprKind::Variable(self.scope[index].1))
    }

    fn class(&mut self) -> Result<ClassId> {
        let at = self.position();
        let name = self.name()?;
        self.classes.get(&name).copied().ok_or_else(|| self.name_error(at, name, "is no class"))
    }

    fn ty(&mut self) -> Result<Type> {
        if let Token::Name(name) = self.peek() {
            let Some(alias) = self.aliases.get(name).cloned() else {
                return self.class().map(Type::Class);
            };
            self.take();
            return Ok(alias);
        }
        let at = self.position();
        Ok(match self.take() {
            Token::Mark("bit") => Type::Bit,
            Token::Mark("int") => Type::Int,
            Token::Mark("string" | "code") => Type::String,
            Token::Mark("dag") => Type::Dag,
            Token::Mark("list") => Type::List(Box::new(self.nested(Self::type_argument)?)),
            Token::Mark("bits") => {
                self.expect("<")?;
                let Token::Int(width @ 0..=MAX_BITS) = *self.peek() else {
                    return Err(self.error(format!("expected a width of up to {MAX_BITS}")));
                };
                self.take();
                self.expect(">")?;
                Type::Bits(width as usize)
            }
            _ => return Err(self.sources.error(at, "expected a type")),
        })
    }

    /// `<type>`
    fn type_argument(&mut self) -> Result<Type> {
        self.expect("<")?;
        let ty = self.ty()?;
        self.expect(">")?;
        Ok(ty)
    }
}
