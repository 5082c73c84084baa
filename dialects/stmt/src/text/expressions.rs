//! Reads operators, literals and loads.

use xopt_facts::{Class as Arithmetic, Kind, Number, with_lanes};
use xopt_ir::prelude::*;

use super::lexer::{Class, Token};
use super::reader::Reader;
use super::{parse_type, spell, void_pointer};
use crate::vocabulary::{self, ADDRESS, REINTERPRET, STRING, nameless};
use crate::{Load, Numbers, bools_like, is_pointer, set_alignment};

/// An index, with the alignment that is claimed for it.
pub(super) type Subscript = (Value, Option<(i64, i64)>);

fn operator(text: &str) -> Option<(u8, Kind)> {
    Some(match text {
        "||" => (0, Kind::Or),
        "&&" => (1, Kind::And),
        "==" => (2, Kind::Eq),
        "!=" => (2, Kind::Ne),
        "<" | ">" => (3, Kind::Lt),
        "<=" | ">=" => (3, Kind::Le),
        "+" => (4, Kind::Add),
        "-" => (4, Kind::Sub),
        "*" => (5, Kind::Mul),
        "/" => (5, Kind::Div),
        "%" => (5, Kind::Mod),
        _ => return None,
    })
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
    Some((Number::Real(digits.parse().ok().filter(|_| is_real)?), ty))
}

impl<'a> Reader<'a> {
    pub(super) fn make(&mut self, token: Token, kind: Kind, ty: Type, args: &[Value]) -> Value {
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
        match self.ir.ty(value) {
            ty if ty == wanted => Ok(value),
            ty => {
                self.error(start, format_args!("expected {}, found {}", spell(wanted), spell(ty)))
            }
        }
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

    pub(super) fn binary(&mut self, token: Token, kind: Kind, args: [Value; 2]) -> Result<Value> {
        let [a, b] = args.map(|it| self.ir.ty(it));
        let suits = match kind {
            Kind::And | Kind::Or => a == b && a.lane() == Type::I1,
            _ if kind.is_comparison() && is_pointer(a) => is_pointer(b),
            _ => a == b && Numbers::admits(a),
        };
        if !suits {
            let (a, b) = (spell(a), spell(b));
            return self.error(token, format_args!("'{}' cannot take {a} and {b}", token.text));
        }
        Ok(self.make(token, kind, if kind.is_comparison() { bools_like(a) } else { a }, &args))
    }

    /// Reads `let NAME = VALUE`, and binds the name.
    pub(super) fn binding(&mut self) -> Result<(Token<'a>, Value)> {
        self.expect("let")?;
        let name = self.name()?;
        self.expect("=")?;
        let value = self.expression()?;
        self.bind_let(name, value);
        Ok((name, value))
    }

    /// Reads from `in` on, where `scope` ends the binding before it. Chains need no recursion.
    pub(super) fn let_body(&mut self, scope: usize) -> Result<Value> {
        let mut open = Vec::new();
        loop {
            self.expect("in")?;
            self.skip_lines();
            if self.peek(0).text == "(" && self.peek(1).text == "let" {
                self.at += 1;
                open.push(self.names.scope());
            } else if self.peek(0).text != "let" {
                break;
            }
            self.binding()?;
        }
        let mut value = self.expression()?;
        for inner in open.into_iter().rev() {
            self.expect(")")?;
            self.names.leave(inner);
            value = self.operators(value, 0)?;
        }
        self.names.leave(scope);
        Ok(value)
    }

    pub(super) fn parenthesized(&mut self) -> Result<Value> {
        self.expect("(")?;
        let value = self.expression()?;
        self.expect(")").map(|()| value)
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
                return Ok(self.make(start, Kind::Not, self.ir.ty(value), &[value]));
            }
            ("let", next) if next.class == Class::Name => {
                let scope = self.names.scope();
                self.binding()?;
                return self.let_body(scope);
            }
            ("reinterpret", next) if next.text == "<" => {
                let Some(ty) = parse_type(self.peek(2).text) else {
                    return self.error(self.peek(2), "expected a type");
                };
                self.at += 3;
                self.expect(">")?;
                let value = self.parenthesized()?;
                return Ok(self.make(start, nameless(REINTERPRET), ty, &[value]));
            }
            _ => {}
        }
        let stated = (start.class == Class::Type).then(|| parse_type(start.text)).flatten();
        self.at += usize::from(stated.is_some());
        if let Some(ty) = stated.filter(|_| self.peek(0).text == "(") {
            let value = self.parenthesized()?;
            return Ok(self.make(start, Kind::Cast, ty, &[value]));
        }
        let is_negative = self.eat("-");
        let token = self.peek(0);
        self.at += 1;
        let is_word = token.class == Class::Name;
        match (token.class, self.peek(0).text) {
            (Class::Name, "(") if !is_negative => self.call(token, stated),
            (Class::Name, "[") if !is_negative => self.load(token, stated),
            (Class::Name | Class::Number, _) if let Some((number, ty)) = literal(token.text) => {
                self.number(token, number, is_negative, stated.unwrap_or(ty))
            }
            _ if is_negative || token.class == Class::Number => {
                self.error(token, "expected a number")
            }
            (Class::String, _) => {
                let text = Ident::new(&token.text[1..token.text.len() - 1]);
                Ok(self.make(token, Kind::Apply(STRING, text), void_pointer(), &[]))
            }
            _ if let Some(function) = token.text.strip_prefix("::") => {
                let ty = stated.unwrap_or_else(void_pointer);
                Ok(self.make(token, Kind::Apply(ADDRESS, function.into()), ty, &[]))
            }
            _ if is_word => self.variable(token, stated),
            _ => self.error(token, "expected an expression"),
        }
    }

    fn number(&mut self, token: Token, number: Number, negate: bool, ty: Type) -> Result<Value> {
        let number = match number {
            Number::Int(int) if negate => Number::Int(-int),
            Number::Real(real) if negate => Number::Real(-real),
            _ => number,
        };
        let class = Arithmetic::of(ty);
        if class != Arithmetic::Real && !(class.is_int() && number.fit(ty) == number) {
            return self.error(token, format_args!("{} cannot hold this number", spell(ty)));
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

    pub(super) fn subscript(&mut self) -> Result<Subscript> {
        self.expect("[")?;
        let index = self.expression()?;
        let mut alignment = None;
        if self.eat("aligned") {
            self.expect("(")?;
            let modulus = self.integer()?;
            self.expect(",")?;
            alignment = Some((modulus, self.integer()?));
            self.expect(")")?;
        }
        self.expect("]").map(|()| (index, alignment))
    }

    fn load(&mut self, name: Token<'a>, stated: Option<Type>) -> Result<Value> {
        let (index, alignment) = self.subscript()?;
        let mask = if self.eat("if") { Some(self.primary()?) } else { None };
        let buffer = self.memory(name)?;
        let element = stated.map_or_else(|| self.element(name, buffer), Ok)?;
        let ty = self.vector(name, element, self.ir.ty(index).lane_count())?;
        self.access(buffer, 1, Some(element));
        let load = Load::build(self.ir_at(name), buffer, index, mask, ty);
        alignment.into_iter().for_each(|it| set_alignment(&mut self.ir, load.into(), it));
        Ok(load.result(&self.ir))
    }

    /// The type with `count` lanes like those of `ty`.
    pub(super) fn vector(&self, token: Token, ty: Type, count: usize) -> Result<Type> {
        if count == 1 || (2..=super::MAX_LANES).contains(&count) && Numbers::admits(ty) {
            return Ok(with_lanes(ty, count));
        }
        self.error(token, format_args!("there is no vector of {count} {}", spell(ty.lane())))
    }
}
