//! Finds the ops of a module, and what each `%value`, `^block` and `@symbol` in it refers to, from tokens alone.
//!
//! Scopes follow the parser's: a result is named when its op ends, a name lasts until its region does, and a
//! use may come first. No op's syntax is known here. A name in scope cannot be defined again, so in
//! `my.loop %i = %lb to %ub {`, a new name ahead of `=` can only be an argument of the region.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;
use xopt_ir::{Dialects, OpName, Trait};

use crate::tokens::{Kind, Token, Tokens, bare, op_named};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// `count` results of an op, from number `first`.
    Results {
        op: usize,
        first: usize,
        count: usize,
    },
    Argument,
    Block,
    Symbol,
}

pub(crate) struct Name<'a> {
    /// Without its sigil, quotes or escapes.
    pub(crate) text: Cow<'a, str>,
    pub(crate) role: Role,
    pub(crate) definition: Option<Range<usize>>,
    /// The number of the extent in which it is known.
    pub(crate) scope: usize,
}

pub(crate) struct Mention {
    pub(crate) span: Range<usize>,
    pub(crate) name: usize,
}

pub(crate) struct OpText {
    /// The number of its extent.
    pub(crate) extent: usize,
    pub(crate) name_span: Range<usize>,
    pub(crate) name: Option<OpName>,
    pub(crate) symbol: Option<usize>,
    /// The extent of its first region.
    pub(crate) body: Option<usize>,
}

impl OpText {
    pub(crate) fn has_trait(&self, wanted: Trait) -> bool {
        self.name.is_some_and(|it| it.has_trait(wanted))
    }
}

#[derive(Default)]
pub(crate) struct Names<'a> {
    pub(crate) names: Vec<Name<'a>>,
    pub(crate) mentions: Vec<Mention>,
    /// In the order in which they begin.
    pub(crate) ops: Vec<OpText>,
    /// The stretch of text of each op and each pair of braces.
    pub(crate) extents: Vec<Range<usize>>,
    /// Where the labels of blocks begin.
    pub(crate) labels: Vec<usize>,
}

impl<'a> Names<'a> {
    pub(crate) fn new(text: &'a str, dialects: &Dialects) -> Names<'a> {
        let mut scan = Scan {
            found: Names::default(),
            dialects,
            tokens: Tokens::new(text, 0),
            previous: None,
            frame: Frame { dialect: "builtin", ..Frame::default() },
            outer: Vec::new(),
            values: Values::default(),
            symbols: FxHashMap::default(),
            outer_tables: FxHashMap::default(),
            references: Vec::new(),
            alias: None,
            alias_uses: Vec::new(),
            unknown: Vec::new(),
        };
        scan.found.extents.push(0..text.len());
        while let Some(token) = scan.tokens.next() {
            scan.previous = Some(scan.token(token));
        }
        scan.finish(text.len())
    }

    /// The mention under a cursor, or else the one that ends there.
    pub(crate) fn mention_at(&self, offset: usize) -> Option<&Mention> {
        let under = self.mentions.iter().find(|it| it.span.contains(&offset));
        under.or_else(|| self.mentions.iter().find(|it| it.span.end == offset))
    }

    /// Where the parser places a value: at the name of its op, or at its own if it is an argument.
    pub(crate) fn location_of(&self, name: &Name<'_>) -> Option<usize> {
        match name.role {
            Role::Results { op, .. } => Some(self.ops[op].name_span.start),
            _ => name.definition.as_ref().map(|it| it.start),
        }
    }
}

/// The values of an isolated op.
#[derive(Default)]
struct Values<'a> {
    known: FxHashMap<&'a str, usize>,
    /// Each definition in scope, with the one that it hides.
    log: Vec<(&'a str, Option<usize>)>,
    /// Those that are used, and yet to be defined.
    awaited: FxHashMap<&'a str, usize>,
}

/// An open brace.
#[derive(Default)]
struct Frame<'a> {
    extent: usize,
    owner: Option<usize>,
    /// The extent of the nearest symbol table.
    table: usize,
    dialect: &'static str,
    log_length: usize,
    blocks: FxHashMap<&'a str, usize>,
    /// How many parentheses and square brackets are open.
    depth: usize,
    op: Option<OpenOp<'a>>,
}

struct OpenOp<'a> {
    index: usize,
    results: Vec<(Token<'a>, usize)>,
    log_length: usize,
    /// The values around it, if it is isolated.
    hidden: Option<Values<'a>>,
    /// Whether a name in it may be that of an argument.
    may_define: bool,
    is_generic: bool,
}

/// Where a symbol or an alias is used.
#[derive(Clone, Copy)]
enum Place<'a> {
    Table(usize),
    /// In the definition of an alias, whose symbols are looked up where it is first used.
    Alias(&'a str),
}

struct Scan<'a, 'd> {
    found: Names<'a>,
    dialects: &'d Dialects,
    tokens: Tokens<'a>,
    previous: Option<Token<'a>>,
    frame: Frame<'a>,
    outer: Vec<Frame<'a>>,
    values: Values<'a>,
    /// By table and name: the name's number, and the op that has it.
    symbols: FxHashMap<(usize, Cow<'a, str>), (usize, usize)>,
    outer_tables: FxHashMap<usize, usize>,
    /// Each with its place, or `None` if it follows `::`.
    references: Vec<(Token<'a>, Option<Place<'a>>)>,
    /// The alias whose definition this is.
    alias: Option<&'a str>,
    alias_uses: Vec<(&'a str, Place<'a>)>,
    /// The first mention of each value that was used ahead of any definition, with its op.
    unknown: Vec<(usize, usize)>,
}

impl<'a> Scan<'a, '_> {
    /// Takes in what begins with a token, and returns the last token of that.
    fn token(&mut self, token: Token<'a>) -> Token<'a> {
        match (token.kind, token.text) {
            (Kind::Value, _) => return self.value(token),
            (Kind::Block, _) => return self.block(token),
            (Kind::Symbol, _) => self.symbol(token),
            (Kind::Word, "sym_name") => self.generic_symbol(),
            (Kind::Word | Kind::String, _) if self.begins_op(token) => {
                self.open_op(token, Vec::new())
            }
            (Kind::Alias, _) if token.begins_line && self.tokens.peek() == "=" => {
                self.close_op();
                self.alias = Some(token.text);
            }
            (Kind::Alias, _) => self.alias_uses.push((token.text, self.place())),
            (_, "{-#") => self.close_op(),
            (_, "{") => self.open_brace(token),
            (_, "}") => self.close_brace(token.end()),
            (_, "(" | "[") => self.frame.depth += 1,
            (_, ")" | "]") => self.frame.depth = self.frame.depth.saturating_sub(1),
            _ => {}
        }
        token
    }

    fn previous(&self) -> &'a str {
        self.previous.map_or("", |it| it.text)
    }

    fn place(&self) -> Place<'a> {
        self.alias.map_or(Place::Table(self.frame.table), Place::Alias)
    }

    fn begins_op(&self, token: Token<'_>) -> bool {
        if !token.begins_line
            && (self.frame.depth > 0 || matches!(self.previous(), "=" | "," | "<"))
        {
            return false;
        }
        if token.kind == Kind::String {
            return token.text.contains('.') && self.tokens.peek() == "(";
        }
        let is_dotted = token.text.contains('.');
        // `return` may follow a type on its line, but a keyword after an op's name is no op.
        let may_be_op =
            is_dotted || token.begins_line || !self.follows_op_name() && token.text.len() > 3;
        may_be_op
            && (is_dotted && token.begins_line
                || op_named(self.dialects, token.text, self.frame.dialect).is_some())
            && !matches!(self.tokens.peek(), "=" | ",")
    }

    fn follows_op_name(&self) -> bool {
        let op = self.frame.op.as_ref().map(|it| &self.found.ops[it.index]);
        op.zip(self.previous).is_some_and(|(op, previous)| op.name_span.start == previous.start)
    }

    fn open_op(&mut self, name: Token<'a>, results: Vec<(Token<'a>, usize)>) {
        self.close_op();
        self.alias = None;
        let start = results.first().map_or(name.start, |it| it.0.start);
        let op = OpText {
            extent: self.extent(start),
            name_span: name.span(),
            name: op_named(self.dialects, name.text, self.frame.dialect),
            symbol: None,
            body: None,
        };
        let hidden = op.has_trait(Trait::Isolated).then(|| std::mem::take(&mut self.values));
        let index = self.found.ops.len();
        let log_length = self.values.log.len();
        self.found.ops.push(op);
        self.frame.depth = 0;
        self.frame.op = Some(OpenOp {
            index,
            results,
            log_length,
            hidden,
            may_define: name.kind == Kind::Word,
            is_generic: name.kind == Kind::String,
        });
    }

    fn close_op(&mut self) {
        let Some(op) = self.frame.op.take() else { return };
        let text = &self.found.ops[op.index];
        let end = self.previous.map_or(0, |it| it.end());
        self.found.extents[text.extent].end = end.max(text.name_span.end);
        self.forget_values(op.log_length);
        if let Some(hidden) = op.hidden {
            self.values = hidden;
        }
        let mut first = 0usize;
        for (token, count) in op.results {
            self.define_value(
                token,
                Role::Results { op: op.index, first, count },
                self.frame.extent,
            );
            first = first.saturating_add(count);
        }
    }

    fn open_brace(&mut self, token: Token<'a>) {
        let extent = self.extent(token.start);
        let mut frame = Frame {
            extent,
            owner: self.frame.op.as_ref().map(|it| it.index).or(self.frame.owner),
            table: self.frame.table,
            dialect: self.frame.dialect,
            log_length: self.values.log.len(),
            ..Frame::default()
        };
        if let Some(open) = &self.frame.op
            && !self.begins_dictionary(open)
        {
            let op = &mut self.found.ops[open.index];
            op.body = Some(extent);
            if op.has_trait(Trait::SymbolTable) {
                self.outer_tables.insert(extent, frame.table);
                frame.table = extent;
            }
            let own = op.name.map(|it| it.def().default_dialect).filter(|it| !it.is_empty());
            frame.dialect = own.unwrap_or(frame.dialect);
        }
        self.outer.push(std::mem::replace(&mut self.frame, frame));
    }

    /// Whether the brace just read in an op holds attributes, and not a region.
    fn begins_dictionary(&self, op: &OpenOp<'_>) -> bool {
        // The generic form has its regions in parentheses.
        if op.is_generic && self.frame.depth == 0 {
            return true;
        }
        let mut ahead = self.tokens.clone();
        let is_key = ahead.next().is_some_and(|it| matches!(it.kind, Kind::Word | Kind::String));
        is_key && matches!(ahead.peek(), "=" | ",")
    }

    fn close_brace(&mut self, end: usize) {
        let Some(outer) = self.outer.pop() else { return };
        self.close_op();
        self.forget_values(self.frame.log_length);
        self.found.extents[self.frame.extent].end = end;
        self.frame = outer;
    }

    fn extent(&mut self, start: usize) -> usize {
        self.found.extents.push(start..start);
        self.found.extents.len() - 1
    }

    fn new_name(&mut self, token: Token<'a>, role: Role, scope: usize) -> usize {
        self.found.names.push(Name { text: bare(token.text), role, definition: None, scope });
        self.found.names.len() - 1
    }

    fn mention(&mut self, token: Token<'_>, name: usize) {
        self.found.mentions.push(Mention { span: token.span(), name });
    }

    fn forget_values(&mut self, log_length: usize) {
        for (text, hidden) in self.values.log.drain(log_length..).rev() {
            match hidden {
                Some(name) => self.values.known.insert(text, name),
                None => self.values.known.remove(text),
            };
        }
    }

    fn define_value(&mut self, token: Token<'a>, role: Role, scope: usize) {
        let awaited = self.values.awaited.remove(token.text);
        let name = awaited.unwrap_or_else(|| self.new_name(token, role, scope));
        self.found.names[name] =
            Name { text: bare(token.text), role, definition: Some(token.span()), scope };
        self.values.log.push((token.text, self.values.known.insert(token.text, name)));
        self.mention(token, name);
    }

    fn value(&mut self, token: Token<'a>) -> Token<'a> {
        let may_begin_op = token.begins_line || self.frame.depth == 0 && !self.follows_op_name();
        if may_begin_op
            && self.previous() != ","
            && let Some(name) = self.results(token)
        {
            return name;
        }
        if let Some(&name) = self.values.known.get(token.text) {
            self.mention(token, name);
        } else if let Some(op) = self.frame.op.as_ref().filter(|op| self.is_argument(token, op)) {
            self.define_value(token, Role::Argument, self.found.ops[op.index].extent);
        } else if let Some(&name) = self.values.awaited.get(token.text) {
            self.mention(token, name);
        } else if token.text.len() > 1 {
            let name = self.new_name(token, Role::Argument, self.frame.extent);
            self.values.awaited.insert(token.text, name);
            if let Some(op) = self.frame.op.as_ref().filter(|it| it.may_define) {
                self.unknown.push((self.found.mentions.len(), op.index));
            }
            self.mention(token, name);
        }
        token
    }

    /// Reads `%a, %b:2 = name`, if that is next, and returns its last token.
    fn results(&mut self, first: Token<'a>) -> Option<Token<'a>> {
        let mut ahead = self.tokens.clone();
        let mut results = vec![(first, 1)];
        let equals = loop {
            let token = ahead.next()?;
            match token.text {
                "," => results.push((ahead.next().filter(|it| it.kind == Kind::Value)?, 1)),
                ":" => results.last_mut()?.1 = ahead.next()?.text.parse().ok()?,
                "=" => break token,
                _ => return None,
            }
        };
        let mut after = ahead.clone();
        let name = match after.next() {
            Some(name) if matches!(name.kind, Kind::Word | Kind::String) => name,
            Some(next) if !next.begins_line => return None,
            // The name is yet to be typed.
            _ => {
                after = ahead;
                equals
            }
        };
        self.tokens = after;
        self.open_op(name, results);
        Some(name)
    }

    fn is_argument(&self, token: Token<'_>, op: &OpenOp<'_>) -> bool {
        if !op.may_define || self.previous() == "=" || token.text.len() == 1 {
            return false;
        }
        let mut ahead = self.tokens.clone();
        let Some(next) = ahead.next() else { return false };
        let is_listed = self.frame.depth > 0;
        match next.text {
            "=" | "in" => true,
            ":" => is_listed && (op.hidden.is_some() || next.start == token.end()),
            ")" => matches!(ahead.peek(), "=" | "in"),
            "," if is_listed => {
                let close = ahead.find(|it| it.kind != Kind::Value && it.text != ",");
                close.is_some_and(|it| it.text == ")") && matches!(ahead.peek(), "=" | "in")
            }
            _ => false,
        }
    }

    fn block(&mut self, token: Token<'a>) -> Token<'a> {
        if token.text.len() == 1 {
            return token;
        }
        let known = self.frame.blocks.get(token.text).copied();
        let name = known.unwrap_or_else(|| self.new_name(token, Role::Block, self.frame.extent));
        self.frame.blocks.insert(token.text, name);
        self.mention(token, name);
        let Some((arguments, colon)) = self.label(token) else {
            if let Some(op) = &mut self.frame.op {
                op.may_define = false;
            }
            return token;
        };
        self.close_op();
        self.found.labels.push(token.start);
        self.found.names[name].definition.get_or_insert(token.span());
        for argument in arguments {
            self.define_value(argument, Role::Argument, self.frame.extent);
        }
        colon
    }

    /// Reads the rest of `^name(%a: i32):`, if that is next, and returns the arguments and the colon.
    fn label(&mut self, name: Token<'a>) -> Option<(Vec<Token<'a>>, Token<'a>)> {
        let is_successor =
            matches!(self.previous(), "," | "[") || !name.begins_line && self.follows_op_name();
        let mut ahead = self.tokens.clone();
        let mut arguments = Vec::new();
        let mut open = 0;
        loop {
            let token = ahead.next()?;
            match token.text {
                "(" => open += 1,
                ")" if open > 0 => open -= 1,
                ":" if open == 0 && !is_successor => {
                    self.tokens = ahead;
                    return Some((arguments, token));
                }
                _ if open == 0 || token.kind == Kind::Block => return None,
                _ if token.kind == Kind::Value => arguments.push(token),
                _ => {}
            }
        }
    }

    fn symbol(&mut self, token: Token<'a>) {
        let op = self.frame.op.as_ref().filter(|it| it.may_define).map(|it| it.index);
        let is_unnamed = |&it: &usize| {
            self.found.ops[it].symbol.is_none() && self.found.ops[it].has_trait(Trait::Symbol)
        };
        match op.filter(is_unnamed) {
            Some(op) if self.frame.depth == 0 => self.define_symbol(token, op, self.frame.table),
            _ => self.references.push((token, (self.previous() != "::").then_some(self.place()))),
        }
    }

    /// Takes in `sym_name = "name"`.
    fn generic_symbol(&mut self) {
        if let Some(name) = self.tokens.clone().nth(1).filter(|it| it.kind == Kind::String)
            && let Some(op) = self.frame.owner
        {
            self.define_symbol(name, op, self.frame.table);
        }
    }

    fn define_symbol(&mut self, token: Token<'a>, op: usize, table: usize) {
        let name = self.new_name(token, Role::Symbol, table);
        self.found.names[name].definition = Some(token.span());
        self.found.ops[op].symbol = Some(name);
        self.symbols.entry((table, bare(token.text))).or_insert((name, op));
        self.mention(token, name);
    }

    fn finish(mut self, end: usize) -> Names<'a> {
        while !self.outer.is_empty() {
            self.close_brace(end);
            // What is left open reaches to wherever the user types next.
            self.previous =
                Some(Token { kind: Kind::Punctuation, text: "", start: end, begins_line: false });
        }
        self.close_op();
        // A name that nothing defines, ahead of a region, is an argument in some syntax of the op's own.
        for &(mention, op) in &self.unknown {
            let Mention { span, name } = &self.found.mentions[mention];
            if self.found.ops[op].body.is_some() {
                self.found.names[*name].definition.get_or_insert(span.clone());
            }
        }
        self.resolve_references();
        self.found
    }

    /// For each alias that is used, the table around its first use.
    fn alias_tables(&self) -> FxHashMap<&'a str, usize> {
        let mut tables = FxHashMap::default();
        // From the end, because an alias is defined before those that use it.
        for &(alias, place) in self.alias_uses.iter().rev() {
            let table = match place {
                Place::Table(table) => Some(table),
                Place::Alias(outer) => tables.get(outer).copied(),
            };
            tables.extend(table.map(|it| (alias, it)));
        }
        tables
    }

    fn resolve_references(&mut self) {
        let alias_tables = self.alias_tables();
        let first_module = self.found.ops.first().filter(|it| it.has_trait(Trait::SymbolTable));
        let top_table = first_module.and_then(|it| it.body).unwrap_or(0);
        let mut inner = None;
        for (token, place) in std::mem::take(&mut self.references) {
            let table = place.map(|it| match it {
                Place::Table(table) => table,
                Place::Alias(alias) => alias_tables.get(alias).copied().unwrap_or(top_table),
            });
            let lookup = |table| self.symbols.get(&(table, bare(token.text))).copied();
            let found = match table {
                Some(_) => std::iter::successors(table, |it| self.outer_tables.get(it).copied())
                    .find_map(lookup),
                None => inner.and_then(lookup),
            };
            inner = found.and_then(|(_, op)| self.found.ops[op].body);
            if let Some((name, _)) = found {
                self.mention(token, name);
            }
        }
    }
}
