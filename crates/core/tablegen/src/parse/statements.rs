//! Statements, and the bodies of records.

use rustc_hash::FxHashSet;

use super::{Parser, RecordScope};
use crate::lexer::Token;
use crate::source::Result;
use crate::symbol::Symbol;
use crate::syntax::{
    Assert, Body, Expr, ExprKind, Instance, Item, Let, Parameter, Statement, Template, Variable,
};

impl Parser<'_> {
    pub(super) fn statement(&mut self) -> Result<Statement> {
        let at = self.position();
        self.nested(|this| match this.take() {
            Token::Mark("class" | "multiclass" | "deftype") if this.repeats > 0 => Err(this
                .sources
                .error(at, "this cannot be in a multiclass, a `foreach` or an `if`")),
            Token::Mark("class") => this.scoped(Self::class_statement),
            Token::Mark("multiclass") => this.scoped(Self::multiclass),
            Token::Mark("def") => this.scoped(Self::def),
            Token::Mark("defm") => this.defm(),
            Token::Mark("defset") => this.defset(),
            Token::Mark("deftype") => this.deftype(),
            Token::Mark("defvar") => {
                let (name, value) = this.defvar()?;
                Ok(match this.blocks {
                    0 => Statement::Global(name, value),
                    _ => Statement::Defvar(this.declare(name), value),
                })
            }
            Token::Mark("foreach") => this.scoped(Self::foreach),
            Token::Mark("if") => this.if_statement(),
            Token::Mark("let") => {
                let lets = this.list("in", |this| this.assignment("<", ">"))?;
                Ok(Statement::Let(lets, this.scoped(Self::block)?))
            }
            Token::Mark("assert") => this.assert().map(Statement::Assert),
            Token::Mark("dump") => this.dump().map(|()| Statement::Nothing),
            _ => Err(this.sources.error(at, "expected a statement, such as `class` or `def`")),
        })
    }

    /// One statement, or several in braces.
    fn block(&mut self) -> Result<Vec<Statement>> {
        if !self.eat("{") {
            return Ok(vec![self.statement()?]);
        }
        let mut statements = Vec::new();
        while !self.eat("}") {
            statements.push(self.statement()?);
        }
        Ok(statements)
    }

    fn repeated_block(&mut self) -> Result<Vec<Statement>> {
        self.repeats += 1;
        let block = self.scoped(Self::block)?;
        self.repeats -= 1;
        Ok(block)
    }

    fn class_statement(&mut self) -> Result<Statement> {
        let at = self.position();
        let name = self.name()?;
        let id = *self.classes.entry(name).or_insert(self.program.classes.len());
        if let Some(earlier) = self.program.classes.get(id) {
            // `class A;` declares a class ahead of its definition.
            if earlier.parameters.len() + earlier.parents.len() + earlier.body.len() > 0 {
                return Err(self.name_error(at, name, "is defined twice"));
            }
        } else {
            self.program.classes.push(Template::new(name));
            self.class_fields.push(FxHashSet::default());
        }
        // Its body may instantiate it, so its parameters are known first.
        self.program.classes[id].parameters = self.parameters()?;
        let (parents, body, fields) = self.record()?;
        self.program.classes[id].parents = parents;
        self.program.classes[id].body = body;
        self.class_fields[id] = fields;
        Ok(Statement::Class(id))
    }

    fn parameters(&mut self) -> Result<Vec<Parameter>> {
        self.scope.push((self.name_symbol, Variable::NAME));
        if !self.eat("<") {
            return Ok(Vec::new());
        }
        self.list(">", |this| {
            let ty = this.ty()?;
            let name = this.name()?;
            let default = if this.eat("=") { Some(this.value()?) } else { None };
            Ok(Parameter { name, variable: this.declare(name), ty, default })
        })
    }

    /// The parents and the body of a class or a def, and the names of all its fields.
    fn record(&mut self) -> Result<(Vec<Instance>, Body, FxHashSet<Symbol>)> {
        self.record = Some(RecordScope { fields: FxHashSet::default(), outer: self.scope.len() });
        let mut parents = Vec::new();
        while self.eat(if parents.is_empty() { ":" } else { "," }) {
            let parent = self.class_instance()?;
            if let Some(record) = &mut self.record {
                record.fields.extend(&self.class_fields[parent.template]);
            }
            parents.push(parent);
        }
        let mut body = Vec::new();
        if !self.eat(";") {
            if !self.eat("{") {
                return Err(self.error("expected `{` or `;`"));
            }
            while !self.eat("}") {
                body.extend(self.item()?);
            }
        }
        Ok((parents, body, self.record.take().map(|it| it.fields).unwrap_or_default()))
    }

    fn item(&mut self) -> Result<Option<Item>> {
        if self.eat("defvar") {
            let (name, value) = self.defvar()?;
            return Ok(Some(Item::Defvar(self.declare(name), value)));
        }
        if self.eat("assert") {
            return Ok(Some(Item::Assert(self.assert()?)));
        }
        if self.eat("dump") {
            return self.dump().map(|()| None);
        }
        let item =
            if self.eat("let") { Item::Let(self.assignment("{", "}")?) } else { self.field()? };
        self.expect(";")?;
        Ok(Some(item))
    }

    fn field(&mut self) -> Result<Item> {
        let has_keyword = self.eat("field");
        let ty = self.ty()?;
        let at = self.position();
        let name = self.name()?;
        if let Some(record) = &mut self.record {
            record.fields.insert(name);
        }
        let value = if self.eat("=") { Some(self.value()?) } else { None };
        Ok(Item::Field { name, ty, value, has_keyword, at })
    }

    /// `name = value`, where the name may be followed by some bits in brackets.
    fn assignment(&mut self, open: &str, close: &str) -> Result<Let> {
        let at = self.position();
        let name = self.name()?;
        let bits = if self.eat(open) { Some(self.list(close, Self::span)?) } else { None };
        self.expect("=")?;
        Ok(Let { name, bits, value: self.value()?, at })
    }

    fn defvar(&mut self) -> Result<(Symbol, Expr)> {
        let name = self.name()?;
        self.expect("=")?;
        let value = self.value()?;
        self.expect(";")?;
        Ok((name, value))
    }

    fn assert(&mut self) -> Result<Assert> {
        let condition = self.value()?;
        self.expect(",")?;
        let message = self.value()?;
        self.expect(";")?;
        Ok(Assert { condition, message })
    }

    /// `dump` is an aid to debugging, and a library does not print.
    fn dump(&mut self) -> Result {
        self.value()?;
        self.expect(";")
    }

    /// The name of a `def` or a `defm`. In a multiclass it begins with `NAME`, unless it uses that.
    fn record_name(&mut self) -> Result<Option<Expr>> {
        if self.at_record_body() {
            return Ok(None);
        }
        let at = self.position();
        let start = self.next;
        let mut parts = self.pasted(true)?;
        let is_name = |(token, _): &(Token, _)| *token == Token::Name(self.name_symbol);
        if self.is_in_multiclass && !self.tokens[start..self.next].iter().any(is_name) {
            parts.insert(0, Expr { kind: ExprKind::Variable(Variable::NAME), at });
        }
        // Every part after the first is taken as text, even the name of a global.
        parts.insert(0, Expr { kind: ExprKind::Constant(crate::Value::String("".into())), at });
        Ok(Some(Expr { kind: ExprKind::Paste(parts), at }))
    }

    fn def(&mut self) -> Result<Statement> {
        let at = self.position();
        let name = self.record_name()?;
        let (parents, body, _) = self.record()?;
        Ok(Statement::Def { name, parents, body, at })
    }

    fn multiclass(&mut self) -> Result<Statement> {
        let at = self.position();
        let name = self.name()?;
        let mut multiclass = Template::new(name);
        multiclass.parameters = self.parameters()?;
        while self.eat(if multiclass.parents.is_empty() { ":" } else { "," }) {
            multiclass.parents.push(self.multiclass_instance()?);
        }
        if !self.eat(";") {
            self.is_in_multiclass = true;
            multiclass.body = self.repeated_block()?;
            self.is_in_multiclass = false;
        }
        let id = self.program.multiclasses.len();
        if self.multiclasses.insert(name, id).is_some() {
            return Err(self.name_error(at, name, "is defined twice"));
        }
        self.program.multiclasses.push(multiclass);
        Ok(Statement::Multiclass(id))
    }

    fn multiclass_instance(&mut self) -> Result<Instance> {
        let at = self.position();
        let name = self.name()?;
        let Some(&template) = self.multiclasses.get(&name) else {
            return Err(self.name_error(at, name, "is no multiclass"));
        };
        let written = self.arguments()?;
        let parameters = &self.program.multiclasses[template].parameters;
        Ok(Instance { template, arguments: self.match_arguments(parameters, written, at)?, at })
    }

    fn defm(&mut self) -> Result<Statement> {
        let name = self.record_name()?;
        self.expect(":")?;
        let mut multiclasses = vec![self.multiclass_instance()?];
        let mut classes = Vec::new();
        while self.eat(",") {
            if matches!(self.peek(), Token::Name(name) if self.classes.contains_key(name)) {
                classes.push(self.class_instance()?);
            } else {
                multiclasses.push(self.multiclass_instance()?);
            }
        }
        self.expect(";")?;
        Ok(Statement::Defm { name, multiclasses, classes })
    }

    fn defset(&mut self) -> Result<Statement> {
        let ty = self.ty()?;
        let at = self.position();
        let name = self.name()?;
        self.expect("=")?;
        Ok(Statement::Defset { name, ty, body: self.block()?, at })
    }

    fn deftype(&mut self) -> Result<Statement> {
        let name = self.name()?;
        self.expect("=")?;
        let ty = self.ty()?;
        self.aliases.insert(name, ty);
        self.expect(";").map(|()| Statement::Nothing)
    }

    fn foreach(&mut self) -> Result<Statement> {
        let name = self.name()?;
        self.expect("=")?;
        let at = self.position();
        let spans = if self.eat("{") { self.list("}", Self::span)? } else { vec![self.span()?] };
        self.expect("in")?;
        let variable = self.declare(name);
        let range = Expr { kind: ExprKind::Range(spans), at };
        Ok(Statement::Foreach(variable, range, self.repeated_block()?))
    }

    fn if_statement(&mut self) -> Result<Statement> {
        let condition = self.value()?;
        self.expect("then")?;
        let then = self.repeated_block()?;
        let otherwise = if self.eat("else") { self.repeated_block()? } else { Vec::new() };
        Ok(Statement::If(condition, then, otherwise))
    }
}

impl<B: Default> Template<B> {
    fn new(name: Symbol) -> Template<B> {
        Template { name, parameters: Vec::new(), parents: Vec::new(), body: B::default() }
    }
}
