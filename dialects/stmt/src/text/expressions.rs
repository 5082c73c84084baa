//! Reads operators, literals and loads.

use xopt_facts::{Class, Number, TermKind, bools_like, with_lanes};
use xopt_ir::prelude::*;

use super::lexer::{Token, TokenKind};
use super::reader::Reader;
use super::{parse_type, syntax, void_pointer};
use crate::vocabulary::{self, ADDRESS, REINTERPRET, STRING, nameless};
use crate::{Alignment, Load, Numbers, is_pointer, set_alignment};

/// How tightly an infix operator binds, and what it is. `>` and `>=` take their operands reversed.
fn operator(text: &str) -> Option<(u8, TermKind)> {
    let kind = match text {
        ">" => TermKind::Lt,
        ">=" => TermKind::Le,
        _ => TermKind::of_infix(text)?,
    };
    let level = match kind {
        TermKind::Or => 0,
        TermKind::And => 1,
        TermKind::Eq | TermKind::Ne => 2,
        TermKind::Lt | TermKind::Le => 3,
        TermKind::Add | TermKind::Sub => 4,
        _ => 5,
    };
    Some((level, kind))
}

/// The value and the type of a literal without its sign.
fn literal(text: &str) -> Option<(Number, Type)> {
    if let Ok(int) = text.parse::<u64>() {
        return Some((Number::Int(int.into()), Type::I32));
    }
    let (digits, ty) = match text.split_at(text.len() - 1) {
        (digits, "f") if text != "inf" => (digits, Type::F32),
        (digits, "h") => (digits, Type::float(FloatFormat::F16)),
        _ => (text, Type::F64),
    };
    let is_real = digits.contains('.') || matches!(digits, "nan" | "inf");
    is_real.then_some((Number::Real(digits.parse().ok()?), ty))
}

impl<'a> Reader<'a> {
    pub(super) fn make(&mut self, token: Token, kind: TermKind, ty: Type, args: &[Value]) -> Value {
        vocabulary::build(self.ir_at(token), kind, ty, args)
    }

    pub(super) fn expression(&mut self) -> Result<Value> {
        let first = self.primary()?;
        self.operators(first, 0)
    }

    /// An expression that must have one type.
    pub(super) fn typed(&mut self, wanted: Type) -> Result<Value> {
        let start = self.peek(0);
        let value = self.expression()?;
        if self.ir.ty(value) != wanted {
            let [wanted, found] = [wanted, self.ir.ty(value)].map(syntax);
            return self.error(start, format_args!("expected {wanted}, found {found}"));
        }
        Ok(value)
    }

    fn operators(&mut self, mut left: Value, loosest: u8) -> Result<Value> {
        while let Some((level, kind)) = operator(self.peek(0).text).filter(|it| it.0 >= loosest) {
            let token = self.peek(0);
            self.at += 1;
            let right = self.primary()?;
            let right = self.operators(right, level + 1)?;
            let args = if token.text.starts_with('>') { [right, left] } else { [left, right] };
            left = self.binary(token, kind, args)?;
        }
        Ok(left)
    }

    pub(super) fn binary(
        &mut self,
        token: Token,
        kind: TermKind,
        args: [Value; 2],
    ) -> Result<Value> {
        let [a, b] = args.map(|it| self.ir.ty(it));
        let suits = match kind {
            TermKind::And | TermKind::Or => a == b && a.lane() == Type::I1,
            _ if kind.is_comparison() && is_pointer(a) => is_pointer(b),
            _ => a == b && Numbers::admits(a),
        };
        if !suits {
            let [a, b] = [a, b].map(syntax);
            return self.error(token, format_args!("'{}' cannot take {a} and {b}", token.text));
        }
        Ok(self.make(token, kind, if kind.is_comparison() { bools_like(a) } else { a }, &args))
    }

    /// Reads `let NAME = VALUE`, and binds the name.
    pub(super) fn binding(&mut self) -> Result<(Token<'a>, Value)> {
        let name = self.expect("let")?.name()?;
        let value = self.expect("=")?.expression()?;
        self.bind_let(name, value);
        Ok((name, value))
    }

    /// Reads from `in` on, where `scope` ends the binding before it. Chains need no recursion.
    pub(super) fn let_body(&mut self, scope: usize) -> Result<Value> {
        let mut open = Vec::new();
        loop {
            self.expect("in")?.skip_lines();
            if self.peek(0).text == "(" && self.peek(1).text == "let" {
                self.at += 1;
                open.push(self.names.bound.scope());
            } else if self.peek(0).text != "let" {
                break;
            }
            self.binding()?;
        }
        let mut value = self.expression()?;
        for inner in open.into_iter().rev() {
            self.expect(")")?;
            self.names.bound.leave(inner);
            value = self.operators(value, 0)?;
        }
        self.names.bound.leave(scope);
        Ok(value)
    }

    pub(super) fn parenthesized(&mut self) -> Result<Value> {
        let value = self.expect("(")?.expression()?;
        self.expect(")").map(|_| value)
    }

    fn primary(&mut self) -> Result<Value> {
        self.nested(Self::operand)
    }

    fn operand(&mut self) -> Result<Value> {
        let start = self.peek(0);
        match (start.text, self.peek(1)) {
            ("(", _) => return self.parenthesized(),
            ("!", _) => {
                self.at += 1;
                let value = self.primary()?;
                return Ok(self.make(start, TermKind::Not, self.ir.ty(value), &[value]));
            }
            ("let", next) if next.kind == TokenKind::Name => {
                let scope = self.names.bound.scope();
                self.binding()?;
                return self.let_body(scope);
            }
            ("reinterpret", next) if next.text == "<" => {
                let Some(ty) = parse_type(self.peek(2).text) else {
                    return self.error(self.peek(2), "expected a type");
                };
                self.at += 3;
                let value = self.expect(">")?.parenthesized()?;
                return Ok(self.make(start, nameless(REINTERPRET), ty, &[value]));
            }
            _ => {}
        }
        let stated = (start.kind == TokenKind::Type).then(|| parse_type(start.text)).flatten();
        self.at += usize::from(stated.is_some());
        if self.peek(0).text == "("
            && let Some(ty) = stated
        {
            let value = self.parenthesized()?;
            return Ok(self.make(start, TermKind::Cast, ty, &[value]));
        }
        let is_negative = self.eat("-");
        let token = self.peek(0);
        self.at += 1;
        let is_word = token.kind == TokenKind::Name;
        match (token.kind, self.peek(0).text) {
            (TokenKind::Name, "(") if !is_negative => self.call(token, stated),
            (TokenKind::Name, "[") if !is_negative => self.load(token, stated),
            (TokenKind::Name | TokenKind::Number, _)
                if let Some((number, ty)) = literal(token.text) =>
            {
                let number = match number {
                    Number::Int(int) if is_negative => Number::Int(-int),
                    Number::Real(real) if is_negative => Number::Real(-real),
                    _ => number,
                };
                self.number(token, number, stated.unwrap_or(ty))
            }
            _ if is_negative || token.kind == TokenKind::Number => {
                self.error(token, "expected a number")
            }
            (TokenKind::String, _) => {
                let text = Ident::new(&token.text[1..token.text.len() - 1]);
                Ok(self.make(token, TermKind::Apply(STRING, text), void_pointer(), &[]))
            }
            _ if let Some(function) = token.text.strip_prefix("::") => {
                let ty = stated.unwrap_or_else(void_pointer);
                Ok(self.make(token, TermKind::Apply(ADDRESS, function.into()), ty, &[]))
            }
            _ if is_word => self.variable(token, stated),
            _ => self.error(token, "expected an expression"),
        }
    }

    fn number(&mut self, token: Token, number: Number, ty: Type) -> Result<Value> {
        let class = Class::of(ty);
        if class != Class::Real && !(class.is_int() && number.fit(ty) == number) {
            return self.error(token, format_args!("{} cannot hold this number", syntax(ty)));
        }
        self.ir_at(token);
        Ok(self.constant(number.fit(ty).kind(), ty))
    }

    /// An integer that must be a literal.
    pub(super) fn integer(&mut self) -> Result<i64> {
        let sign = if self.eat("-") { -1 } else { 1 };
        let token = self.peek(0);
        self.at += 1;
        let parsed = token.text.parse::<i64>().map(|it| sign * it);
        parsed.or_else(|_| self.error(token, "expected an integer"))
    }

    /// An index, and the alignment that is claimed for it.
    pub(super) fn subscript(&mut self) -> Result<(Value, Option<Alignment>)> {
        let index = self.expect("[")?.expression()?;
        let mut alignment = None;
        if self.eat("aligned") {
            let modulus = self.expect("(")?.integer()?;
            alignment = Some(Alignment { modulus, remainder: self.expect(",")?.integer()? });
            self.expect(")")?;
        }
        self.expect("]").map(|_| (index, alignment))
    }

    fn load(&mut self, name: Token<'a>, stated: Option<Type>) -> Result<Value> {
        let (index, alignment) = self.subscript()?;
        let mask = if self.eat("if") { Some(self.primary()?) } else { None };
        let buffer = self.memory(name)?;
        let element = stated.map_or_else(|| self.element(name, buffer), Ok)?;
        let ty = self.vector(name, element, self.ir.ty(index).lane_count())?;
        self.access(buffer, 1, Some(element));
        let load = Load::build(self.ir_at(name), buffer, index, mask, ty);
        set_alignment(&mut self.ir, load.into(), alignment);
        Ok(load.result(&self.ir))
    }

    /// The type with `count` lanes like those of `ty`.
    pub(super) fn vector(&self, token: Token, ty: Type, count: usize) -> Result<Type> {
        if count == 1 || (2..=super::MAX_LANES).contains(&count) && Numbers::admits(ty) {
            return Ok(with_lanes(ty, count));
        }
        self.error(token, format_args!("there is no vector of {count} {}", syntax(ty.lane())))
    }
}
