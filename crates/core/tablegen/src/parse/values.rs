//! Values, and the arguments of templates.

use std::ops::RangeInclusive;

use super::Parser;
use crate::lexer::Token;
use crate::source::{Position, Result};
use crate::symbol::Symbol;
use crate::syntax::{Expr, ExprKind, Instance, Named, Parameter, Span};
use crate::value::Value;

const MANY: usize = usize::MAX;

/// The bang operators whose operands are plain values, by how many they take.
#[rustfmt::skip]
const OPERATORS: [(RangeInclusive<usize>, &[&str]); 7] = [
    (0..=1, &["instances"]),
    (1..=1, &[
        "cast", "empty", "exists", "getdagop", "getdagopname", "head", "initialized", "isa",
        "listflatten", "logtwo", "not", "repr", "size", "tail", "tolower", "toupper",
    ]),
    (1..=3, &["range"]),
    (2..=2, &[
        "div", "eq", "ge", "getdagarg", "getdagname", "gt", "interleave", "le", "listremove",
        "listsplat", "lt", "match", "ne", "setdagop", "setdagopname", "shl", "sra", "srl", "sub",
    ]),
    (2..=3, &["find", "substr"]),
    (2..=MANY, &["add", "and", "con", "listconcat", "mul", "or", "strconcat", "xor"]),
    (3..=3, &["dag", "if", "setdagarg", "setdagname", "subst"]),
];

/// An argument as it is written, with its parameter's name if that is given.
type Argument = (Option<Symbol>, Expr);

impl Parser<'_> {
    pub(super) fn value(&mut self) -> Result<Expr> {
        let at = self.position();
        let mut parts = self.nested(|this| this.pasted(false))?;
        Ok(if parts.len() == 1 {
            parts.remove(0)
        } else {
            Expr { kind: ExprKind::Paste(parts), at }
        })
    }

    pub(super) fn at_record_body(&self) -> bool {
        matches!(self.peek(), Token::Mark(":" | ";" | "{"))
    }

    /// Values with `#` between them. In a name, `{` begins the record's body.
    pub(super) fn pasted(&mut self, is_name: bool) -> Result<Vec<Expr>> {
        let mut parts = vec![self.suffixed(is_name)?];
        while self.eat("#") {
            if self.at_record_body() {
                let kind = ExprKind::Constant(Value::Unset);
                parts.push(Expr { kind, at: self.position() });
                break;
            }
            parts.push(self.suffixed(true)?);
        }
        Ok(parts)
    }

    fn suffixed(&mut self, is_name: bool) -> Result<Expr> {
        let depth = self.depth;
        let mut expr = Expr { at: self.position(), kind: self.simple()? };
        loop {
            let at = self.position();
            let kind = if self.eat(".") {
                ExprKind::Field(Box::new(expr), self.name()?)
            } else if self.eat("[") {
                let mut spans = self.list("]", Self::span)?;
                let has_comma = self.tokens[self.next - 2].0 == Token::Mark(",");
                match spans[..] {
                    [Span { last: None, .. }] if !has_comma => {
                        ExprKind::Element(Box::new(expr), Box::new(spans.remove(0).first))
                    }
                    _ => ExprKind::Slice(Box::new(expr), spans),
                }
            } else if !is_name && self.eat("{") {
                ExprKind::BitSlice(Box::new(expr), self.list("}", Self::span)?)
            } else {
                self.depth = depth;
                return Ok(expr);
            };
            self.descend()?;
            expr = Expr { kind, at };
        }
    }

    pub(super) fn span(&mut self) -> Result<Span> {
        let first = self.value()?;
        let at = self.position();
        // `1-3` is read as 1 and -3.
        let last = if let Token::Int(negated @ ..=0) = *self.peek() {
            self.take();
            Some(Expr { kind: ExprKind::Constant(Value::Int(negated.wrapping_neg())), at })
        } else if self.eat("...") || self.eat("-") {
            Some(self.value()?)
        } else {
            None
        };
        Ok(Span { first, last })
    }

    fn simple(&mut self) -> Result<ExprKind> {
        let at = self.position();
        if matches!((self.peek(), self.peek_at(1)), (Token::Name(_), Token::Mark("<"))) {
            return self.class_instance().map(ExprKind::Instance);
        }
        let constant = match self.take() {
            Token::Int(number) => Value::Int(*number),
            Token::Binary(number, digits) => {
                let bit = |index| Value::Int(if index < 64 { number >> index & 1 } else { 0 });
                Value::Bits((0..*digits).map(bit).collect())
            }
            Token::String(first) => {
                let mut text = first.to_string();
                while let Token::String(more) = self.peek() {
                    text += more;
                    self.take();
                }
                Value::String(text.into())
            }
            Token::Code(text) => Value::String(text.clone()),
            Token::Mark("true") => Value::Int(1),
            Token::Mark("false") => Value::Int(0),
            Token::Mark("?") => Value::Unset,
            Token::Mark("[") => {
                let items = self.list("]", Self::value)?;
                if self.at("<") {
                    self.type_argument()?;
                }
                return Ok(ExprKind::List(items));
            }
            Token::Mark("{") => return self.list("}", Self::value).map(ExprKind::Bits),
            Token::Mark("(") => {
                let mut parts = vec![self.dag_part()?];
                parts.extend(self.list(")", Self::dag_part)?);
                return Ok(ExprKind::Dag(parts));
            }
            Token::Name(name) => return Ok(self.resolve(*name)),
            Token::Bang(name) => return self.operator(*name, at),
            _ => return Err(self.sources.error(at, "expected a value")),
        };
        Ok(ExprKind::Constant(constant))
    }

    fn dag_part(&mut self) -> Result<Named> {
        let value = if let Token::DagName(_) = self.peek() {
            Expr { kind: ExprKind::Constant(Value::Unset), at: self.position() }
        } else {
            let value = self.value()?;
            if !self.eat(":") {
                return Ok((value, None));
            }
            value
        };
        let Token::DagName(name) = *self.peek() else {
            return Err(self.error("expected a `$name`"));
        };
        self.take();
        Ok((value, Some(self.symbols[name].clone())))
    }

    fn operator(&mut self, symbol: Symbol, at: Position) -> Result<ExprKind> {
        let name = &*self.symbols[symbol].clone();
        let ty = if self.at("<") { Some(self.type_argument()?) } else { None };
        self.expect("(")?;
        match name {
            "foreach" | "filter" => return self.scoped(|this| this.comprehension(name)),
            "foldl" => return self.scoped(Self::fold),
            "cond" => {
                let cases = self.list(")", |this| Ok([this.value_before(":")?, this.value()?]))?;
                return Ok(ExprKind::Choice(cases.into_iter().flatten().collect()));
            }
            _ => {}
        }
        let known = OPERATORS
            .into_iter()
            .find_map(|(counts, names)| Some((counts, *names.iter().find(|it| **it == name)?)));
        let Some((counts, name)) = known else {
            return Err(self.sources.error(at, format!("`!{name}` is no operator")));
        };
        let operands = self.list(")", Self::value)?;
        if !counts.contains(&operands.len()) {
            let text = format!("`!{name}` does not take {} operands", operands.len());
            return Err(self.sources.error(at, text));
        }
        Ok(if name == "if" {
            ExprKind::Choice(operands)
        } else {
            ExprKind::Call(name, ty, operands)
        })
    }

    fn value_before(&mut self, mark: &str) -> Result<Expr> {
        let value = self.value()?;
        self.expect(mark).map(|()| value)
    }

    fn name_before_comma(&mut self) -> Result<Symbol> {
        let name = self.name()?;
        self.expect(",").map(|()| name)
    }

    fn comprehension(&mut self, operator: &str) -> Result<ExprKind> {
        let name = self.name_before_comma()?;
        let sequence = self.value_before(",")?;
        let variable = self.declare(name);
        let kind = if operator == "foreach" { ExprKind::Map } else { ExprKind::Filter };
        Ok(kind(variable, Box::new([sequence, self.value_before(")")?])))
    }

    fn fold(&mut self) -> Result<ExprKind> {
        let start = self.value_before(",")?;
        let list = self.value_before(",")?;
        let names = [self.name_before_comma()?, self.name_before_comma()?];
        let [total, item] = names.map(|name| self.declare(name));
        let operands = Box::new([start, list, self.value_before(")")?]);
        Ok(ExprKind::Fold { total, item, operands })
    }

    pub(super) fn class_instance(&mut self) -> Result<Instance> {
        let at = self.position();
        let template = self.class()?;
        let written = self.arguments()?;
        let parameters = &self.program.classes[template].parameters;
        Ok(Instance { template, arguments: self.match_arguments(parameters, written, at)?, at })
    }

    pub(super) fn arguments(&mut self) -> Result<Vec<Argument>> {
        if !self.eat("<") {
            return Ok(Vec::new());
        }
        self.list(">", |this| {
            if *this.peek_at(1) != Token::Mark("=") {
                return Ok((None, this.value()?));
            }
            let name = this.name()?;
            this.take();
            Ok((Some(name), this.value()?))
        })
    }

    /// Puts each argument in the place of its parameter.
    pub(super) fn match_arguments(
        &self,
        parameters: &[Parameter],
        written: Vec<Argument>,
        at: Position,
    ) -> Result<Vec<Option<Expr>>> {
        let mut arguments = Vec::from_iter(parameters.iter().map(|_| None));
        for (place, (name, value)) in written.into_iter().enumerate() {
            let at = value.at;
            let index = match name {
                Some(name) => (parameters.iter().position(|it| it.name == name))
                    .ok_or_else(|| self.name_error(at, name, "is no parameter"))?,
                None if place < parameters.len() => place,
                None => return Err(self.sources.error(at, "there are too many arguments")),
            };
            if arguments[index].replace(value).is_some() {
                return Err(self.name_error(at, parameters[index].name, "is given twice"));
            }
        }
        for (parameter, argument) in parameters.iter().zip(&arguments) {
            if argument.is_none() && parameter.default.is_none() {
                return Err(self.name_error(at, parameter.name, "needs an argument"));
            }
        }
        Ok(arguments)
    }
}
