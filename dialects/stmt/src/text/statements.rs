//! Reads statements.

use xopt_facts::TermKind;
use xopt_ir::prelude::*;

use super::lexer::{Token, TokenKind};
use super::reader::Reader;
use super::{LOOPS, parse_type, void_pointer};
use crate::*;

impl<'a> Reader<'a> {
    /// Reads up to a closing brace or the end.
    pub(super) fn statements(&mut self) -> Result {
        loop {
            self.skip_lines();
            if matches!(self.peek(0).text, "}" | "") {
                return Ok(());
            }
            self.statement()?;
            if !matches!(self.peek(0).text, "}" | "") {
                self.expect("\n")?;
            }
        }
    }

    fn braces(&mut self) -> Result<Option<Value>> {
        self.expect("{")?.statements()?;
        self.expect("}").map(|_| None)
    }

    fn body(&mut self, op: impl Into<Op>, region: usize) -> Result {
        self.fill(self.ir.region(op, region), &[], |it, _| it.braces())
    }

    fn statement(&mut self) -> Result {
        let word = self.peek(0);
        let next = self.peek(1);
        let start = self.at;
        if self.is_write() {
            return self.write(None);
        }
        let is_named = next.kind == TokenKind::Name;
        self.at += 1;
        match (word.text, next.text) {
            ("let", _) if is_named => {
                self.at = start;
                self.let_statement()
            }
            ("if", "(") => self.conditional(word),
            (keyword, "(" | "<") if let Some(it) = LOOPS.iter().find(|it| it.0 == keyword) => {
                self.for_loop(word, it.1)
            }
            ("assert", "(") => {
                let condition = self.expect("(")?.typed(Type::I1)?;
                let assert = Assert::build(self.ir_at(word), condition);
                self.expect(",")?.message(assert)
            }
            ("acquire", "(") => {
                let semaphore = self.expect("(")?.expression()?;
                let count = self.expect(",")?.typed(Type::I32)?;
                let op = Acquire::build(self.ir_at(word), semaphore, count);
                self.expect(")")?.body(op, 0)
            }
            ("produce" | "consume", _) if is_named => self.marker(word),
            ("atomic" | "hoisted_storage", "(" | "{") => self.marker(word),
            ("fork", "{") => self.fork(word),
            ("free", _) if is_named => {
                let buffer = self.name().and_then(|name| self.memory(name))?;
                Free::build(self.ir_at(word), buffer);
                Ok(())
            }
            ("allocate", _) if is_named => self.allocate(word),
            ("realize", _) if is_named => self.realize(word),
            ("prefetch", _) if is_named => {
                let label = self.name()?.text.into();
                let at = self.expect(",")?.name()?.text.into();
                let from = self.expect(",")?.name()?.text.into();
                let bounds = self.expect(",")?.bounds()?;
                Prefetch::build(self.ir_at(word), &bounds, label, at, from);
                Ok(())
            }
            ("predicate", "(") => {
                self.at = self.after_brackets(start + 1);
                self.skip_lines();
                if !self.is_write() {
                    return self.error(self.peek(0), "expected a store after the predicate");
                }
                self.write(Some(start + 1))
            }
            _ => {
                self.at = start;
                self.expression().map(drop)
            }
        }
    }

    fn let_statement(&mut self) -> Result {
        let scope = self.names.bound.scope();
        let (name, value) = self.binding()?;
        if self.peek(0).text == "in" {
            return self.let_body(scope).map(drop);
        }
        let is_number = |it: &str| it.parse::<u32>().is_ok();
        let shape = name.text.rsplit_once('.').filter(|it| is_number(it.1)).map(|it| it.0);
        let array = shape.and_then(|it| it.strip_suffix(".min").or(it.strip_suffix(".stride")));
        let array = array.unwrap_or(name.text);
        if self.survey.arrays.contains(array)
            || self.survey.called.contains(array) && self.names.arguments.contains_key(array)
        {
            Let::build(self.ir_at(name), name.text.into(), value);
        }
        Ok(())
    }

    fn conditional(&mut self, word: Token) -> Result {
        let condition = self.expect("(")?.typed(Type::I1)?;
        let op = If::build(self.ir_at(word), condition, None);
        self.expect(")")?.body(op, 0)?;
        if !self.eat("else") {
            return Ok(());
        } else if self.peek(0).text != "if" {
            return self.body(op, 1);
        }
        self.fill(self.ir.region(op, 1), &[], |it, _| it.statement().map(|()| None))
    }

    fn for_loop(&mut self, word: Token, schedule: Schedule) -> Result {
        let mut device = None;
        if self.eat("<") {
            device = Some(self.name()?.text);
            self.expect(">")?;
        }
        let name = self.expect("(")?.name()?;
        let min = self.expect(",")?.typed(Type::I32)?;
        let extent = self.expect(",")?.typed(Type::I32)?;
        self.expect(")")?;
        let op = For::build(self.ir_at(word), min, extent, schedule, name.text.into());
        self.set_word(op, "device", device);
        self.fill(self.ir.region(op, 0), &[Type::I32], |reader, block| {
            reader.names.bound.insert(name.text, reader.ir.args(block)[0]);
            reader.braces()
        })
    }

    fn set_word(&mut self, op: impl Into<Op>, attribute: &str, word: Option<&str>) {
        if let Some(word) = word {
            self.ir.set_attr(op, attribute, Attr::string(word));
        }
    }

    fn marker(&mut self, word: Token) -> Result {
        let names = match self.peek(0).text {
            "{" => Vec::new(),
            _ if self.eat("(") => self.list(")", Self::name)?,
            _ => vec![self.name()?],
        };
        let ir = self.ir_at(word);
        let label = names.first().map_or("", |it| it.text).into();
        let op: Op = match (word.text, names.len()) {
            ("produce", _) => Produce::build(ir, label).into(),
            ("consume", _) => Consume::build(ir, label).into(),
            ("atomic", ..=2) => Atomic::build(ir, label).into(),
            ("hoisted_storage", 1) => HoistedStorage::build(ir, label).into(),
            _ => return self.error(word, "expected the name of an array"),
        };
        self.set_word(op, "mutex", names.get(1).map(|it| it.text));
        self.body(op, 0)
    }

    /// How many arms there are is only known at the end, so each is read into a fork of its own.
    fn fork(&mut self, word: Token) -> Result {
        let mut arms = Vec::new();
        while self.peek(0).text == "{" {
            let arm = Fork::build(self.ir_at(word), 1);
            self.body(arm, 0)?;
            arms.push(arm);
        }
        let ir = self.ir_at(word);
        let count = arms.len();
        let fork = Fork::build(ir, count);
        for (index, arm) in arms.into_iter().enumerate() {
            ir.move_blocks(ir.region(arm, 0), ir.region(fork, index), None);
            ir.erase_op(arm);
        }
        Ok(())
    }

    fn bounds(&mut self) -> Result<Vec<Value>> {
        let pair = |reader: &mut Self| {
            let min = reader.expect("[")?.typed(Type::I32)?;
            let extent = reader.expect(",")?.typed(Type::I32)?;
            reader.expect("]").map(|_| [min, extent])
        };
        Ok(self.expect("(")?.list(")", pair)?.concat())
    }

    /// Reads `in Stack if c`, where both parts are optional.
    fn placement(&mut self) -> Result<(Option<&'a str>, Value)> {
        let place = if self.eat("in") { Some(self.name()?.text) } else { None };
        Ok((place, self.one_unless("if", Type::I1)?))
    }

    /// The expression after a word, or 1 if the word is not there.
    fn one_unless(&mut self, word: &str, ty: Type) -> Result<Value> {
        if self.eat(word) { self.typed(ty) } else { Ok(self.constant(TermKind::Int(1), ty)) }
    }

    /// Moves past `NAME {` on the next line, if that is there.
    fn eat_hook(&mut self, name: &str) -> bool {
        let is_there = [0, 1, 2].map(|ahead| self.peek(ahead).text) == ["\n", name, "{"];
        self.at += 3 * usize::from(is_there);
        is_there
    }

    fn allocate(&mut self, word: Token) -> Result {
        let name = self.name()?;
        self.expect("[")?;
        let Some(element) = parse_type(self.peek(0).text).filter(|it| !it.is_vector()) else {
            return self.error(self.peek(0), "expected a scalar type");
        };
        self.at += 1;
        let count = self.one_unless("*", Type::I32)?;
        let (place, condition) = self.expect("]")?.placement()?;
        let mut new = None;
        let mut delete = None;
        if self.eat_hook("custom_new") {
            new = Some(self.expression()?);
            self.expect("}")?;
        }
        if self.eat_hook("custom_delete") {
            delete = Some(self.name()?.text);
            ["(", name.text, ")", ";", "}"].iter().try_for_each(|it| self.expect(it).map(drop))?;
        }
        let ty = Type::memref(&[DYNAMIC], element);
        let op = Allocate::build(self.ir_at(word), count, condition, new, name.text.into(), ty);
        self.set_word(op, "placement", place);
        self.set_word(op, "custom_delete", delete);
        self.names.bound.insert(name.text, op.result(&self.ir));
        Ok(())
    }

    fn realize(&mut self, word: Token) -> Result {
        let name = self.name()?;
        let bounds = self.bounds()?;
        let (place, condition) = self.placement()?;
        let op = Realize::build(self.ir_at(word), condition, &bounds, name.text.into());
        self.set_word(op, "placement", place);
        self.fill(self.ir.region(op, 0), &[void_pointer()], |reader, block| {
            reader.names.bound.insert(name.text, reader.ir.args(block)[0]);
            reader.names.untyped.insert(reader.ir.args(block)[0]);
            reader.braces()
        })
    }

    fn is_write(&self) -> bool {
        self.peek(0).kind == TokenKind::Name
            && matches!(self.peek(1).text, "(" | "[")
            && self.token(self.after_brackets(self.at + 1)).text == "="
    }

    /// Reads a store or a provide, whose mask is at the token `mask_at`. The value is evaluated
    /// first, then the subscripts, then the mask.
    fn write(&mut self, mask_at: Option<usize>) -> Result {
        let name = self.name()?;
        let open = self.at;
        self.at = self.after_brackets(open) + 1;
        self.skip_lines();
        let is_store = self.token(open).text == "[";
        let values = if !is_store && self.eat("{") {
            self.list("}", Self::expression)?
        } else {
            vec![self.expression()?]
        };
        let end = std::mem::replace(&mut self.at, open);
        let (indices, alignment) = if is_store {
            self.subscript().map(|(index, alignment)| (vec![index], alignment))?
        } else {
            (self.expect("(")?.list(")", Self::expression)?, None)
        };
        self.at = mask_at.unwrap_or(end);
        let mask = mask_at.map(|_| self.parenthesized()).transpose()?;
        self.at = end;
        let buffer = self.memory(name)?;
        let element = if let [value] = values[..] { Some(self.ir.ty(value).lane()) } else { None };
        self.access(buffer, indices.len(), element);
        self.names.stored.insert(buffer, element);
        if is_store {
            let store = Store::build(self.ir_at(name), values[0], buffer, indices[0], mask);
            set_alignment(&mut self.ir, store.into(), alignment);
        } else {
            let mask = mask.unwrap_or_else(|| self.constant(TermKind::Int(1), Type::I1));
            let rank = indices.len() as u32;
            let items = [indices, values].concat();
            Provide::build(self.ir_at(name), buffer, mask, &items, rank);
        }
        Ok(())
    }
}
