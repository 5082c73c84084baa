//! Attributes, other than those with many elements.

use std::sync::PoisonError;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{Parser, Token, TokenKind, ascii, split_radix};
use crate::{
    Attr, AttrKind, BigInt, DYNAMIC, Float, FloatFormat, Ident, Int, NamedAttr, Property, Result,
    Sign, Type, TypeKind, limits,
};

const KEYWORDS: [&str; 12] = [
    "affine_map",
    "affine_set",
    "array",
    "dense",
    "dense_resource",
    "distinct",
    "false",
    "loc",
    "sparse",
    "strided",
    "true",
    "unit",
];

/// A number, `true`, `false` or a string, whose type is yet to be read.
#[derive(Clone, Copy)]
pub(super) struct Literal {
    pub(super) negative: bool,
    pub(super) token: Token,
}

impl Parser<'_> {
    /// Whether an attribute is next.
    pub fn at_attr(&self) -> bool {
        matches!(
            self.token.kind,
            TokenKind::Symbol
                | TokenKind::Float
                | TokenKind::Integer
                | TokenKind::Hash
                | TokenKind::String
        ) || ["{", "[", "-"].iter().chain(&KEYWORDS).any(|token| self.at(token))
            || self.at_type()
    }

    /// Reads an attribute.
    pub fn attr(&mut self) -> Result<Attr> {
        self.attribute_as(None)
    }

    /// Reads an attribute whose type is known, and so is not written.
    pub fn attr_of(&mut self, ty: Type) -> Result<Attr> {
        self.attribute_as(Some(ty))
    }

    /// Reads a property, in the syntax that it has in format strings.
    pub fn property<T: Property>(&mut self) -> Result<T::Value<'static>> {
        let loc = self.loc();
        let attr = T::parse(self)?;
        T::from_attr(attr).ok_or_else(|| self.error_at(loc, "invalid kind of attribute specified"))
    }

    fn attribute_as(&mut self, ty: Option<Type>) -> Result<Attr> {
        if matches!(self.token.kind, TokenKind::Integer | TokenKind::Float) || self.at("-") {
            return self.number(ty);
        }
        let attr = self.nested(|p| p.compound_attribute(ty))?;
        self.check_depth(attr.extent()).map(|()| attr)
    }

    fn compound_attribute(&mut self, ty: Option<Type>) -> Result<Attr> {
        match (self.token.kind, self.spelling()) {
            (TokenKind::Hash, _) => self.dialect_attribute(ty),
            (TokenKind::Symbol, _) => self.symbol_reference(),
            (TokenKind::String, _) => {
                let text = self.string()?;
                let ty = self.optional_type(ty)?.filter(|&ty| ty != Type::NONE);
                Ok(Attr::new(AttrKind::String { text, ty }))
            }
            (_, b"[") => Ok(Attr::array(&self.list("[", "]", Self::attr)?)),
            (_, b"{") => Ok(Attr::dictionary(self.dictionary_entries()?)),
            (_, b"true" | b"false") => Ok((self.take() == b"true").into()),
            (_, b"unit") => self.expect("unit").map(|()| Attr::UNIT),
            (_, b"affine_map" | b"affine_set") => self.affine_attribute(),
            (_, b"array") => self.dense_array(),
            (_, b"dense") => self.dense(ty),
            (_, b"dense_resource") => self.dense_resource(ty),
            (_, b"sparse") => self.sparse(ty),
            (_, b"strided") => self.strided(),
            (_, b"distinct") => self.distinct(),
            (_, b"loc") => self.loc_attribute(),
            _ if self.at_type() => Ok(self.ty()?.into()),
            _ => Err(self.missing("expected attribute value")),
        }
    }

    /// The type that is known already, or else the one after a colon.
    pub(super) fn optional_type(&mut self, known: Option<Type>) -> Result<Option<Type>> {
        if known.is_none() && self.eat(":") { self.ty().map(Some) } else { Ok(known) }
    }

    pub(super) fn dictionary_entries(&mut self) -> Result<SmallVec<[NamedAttr; 4]>> {
        // Most dictionaries are too short to be worth a table.
        let mut first = SmallVec::<[Ident; 8]>::new();
        let mut later = FxHashSet::default();
        self.list_in("{", "}", "in attribute dictionary", |p| {
            let start = p.token.start;
            let name = match p.token.kind {
                TokenKind::String => p.string()?,
                TokenKind::Word => Ident::new(p.take()),
                _ => return Err(p.missing("expected attribute name")),
            };
            if name == "" {
                return Err(p.fail_at(start, "expected valid attribute name"));
            }
            let mut is_repeated = first.contains(&name);
            if first.len() < first.inline_size() {
                first.push(name);
            } else {
                is_repeated |= !later.insert(name);
            }
            if is_repeated {
                return Err(p.fail_at(
                    start,
                    format_args!("duplicate key '{name}' in dictionary attribute"),
                ));
            }
            Ok((name, if p.eat("=") { p.attr()? } else { Attr::UNIT }))
        })
    }

    fn symbol_reference(&mut self) -> Result<Attr> {
        let mut path: SmallVec<[Ident; 2]> = smallvec::smallvec![self.symbol()?];
        while self.at(":") {
            let before = (self.token, self.last_end);
            self.advance();
            if !self.eat(":") {
                (self.token, self.last_end) = before;
                break;
            }
            if !self.at_symbol() {
                return Err(self.fail("expected nested symbol reference identifier"));
            }
            path.push(self.symbol()?);
        }
        Ok(Attr::new(AttrKind::Symbol(&path)))
    }

    fn strided(&mut self) -> Result<Attr> {
        self.advance();
        self.expect_in("<", "after 'strided'")?;
        let mut size = |p: &mut Self| {
            if p.eat("?") {
                Ok(DYNAMIC)
            } else {
                let start = p.token.start;
                let size = p.integer().ok().filter(|&size| size != DYNAMIC);
                size.ok_or_else(|| p.fail_at(start, "expected a 64-bit signed integer or '?'"))
            }
        };
        let strides = self.list("[", "]", &mut size)?;
        let mut offset = 0;
        if !self.eat(">") {
            self.expect(",")?;
            self.expect_in("offset", "after comma")?;
            self.expect_in(":", "after 'offset'")?;
            offset = size(self)?;
            self.expect(">")?;
        }
        Ok(Attr::new(AttrKind::Strided { offset, strides: &strides }))
    }

    fn distinct(&mut self) -> Result<Attr> {
        let start = self.token.start;
        self.advance();
        self.expect_in("[", "after 'distinct'")?;
        if self.token.kind != TokenKind::Integer {
            return Err(self.missing("expected distinct ID"));
        }
        let id =
            self.small_number().ok_or_else(|| self.fail("expected an unsigned 64-bit integer"))?;
        self.advance();
        self.expect_in("]", "to close distinct ID")?;
        self.expect_in("<", "after distinct ID")?;
        let value = if self.at(">") { Attr::UNIT } else { self.attr()? };
        self.expect_in(">", "to close distinct attribute")?;
        let earlier = *self
            .file
            .distinct
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(id)
            .or_insert(value);
        if earlier != value {
            let text =
                format!("referenced attribute does not match previous definition: {earlier}");
            return Err(self.fail_at(start, text));
        }
        Ok(Attr::new(AttrKind::Distinct {
            identity: (self.file.source, id.wrapping_add(self.file.first_distinct)),
            value,
        }))
    }

    /// Reads a number with its sign, unless something else follows the sign.
    #[inline]
    pub(super) fn number_literal(&mut self) -> Option<Literal> {
        let literal = Literal { negative: self.eat("-"), token: self.token };
        matches!(self.token.kind, TokenKind::Integer | TokenKind::Float)
            .then(|| self.advance())
            .map(|()| literal)
    }

    fn number(&mut self, ty: Option<Type>) -> Result<Attr> {
        let literal = self
            .number_literal()
            .ok_or_else(|| self.missing("expected constant integer or floating point value"))?;
        let start = literal.token.start;
        let is_float = literal.token.kind == TokenKind::Float;
        let ty = self.optional_type(ty)?.unwrap_or(if is_float { Type::F64 } else { Type::I64 });
        if let Some(format) = ty.float_format() {
            return Ok(self.float_value(literal, format)?.into());
        }
        if is_float {
            return Err(self.fail_at(start, "floating point value not valid for specified type"));
        }
        if ty.int_width().is_none() {
            return Err(self.fail_at(start, "integer literal not valid for specified type"));
        }
        if literal.negative && ty.written_sign() == Sign::Unsigned {
            return Err(
                self.fail_at(start, "negative integer literal not valid for unsigned integer type")
            );
        }
        let value = self.int_value(literal, ty)?;
        Ok(Attr::int(
            ty,
            &value.ok_or_else(|| {
                self.fail_at(start, "integer constant out of range for attribute")
            })?,
        ))
    }

    /// An integer literal in an integer type, if it fits. A signless type takes either reading.
    #[inline]
    pub(super) fn int_value(&self, literal: Literal, ty: Type) -> Result<Option<Int>> {
        let width = ty.int_width().unwrap_or_default();
        if width > 64 {
            self.charge_wide(literal.token.start, width)?;
        }
        let is_signed = literal.negative
            || matches!(
                ty.kind(),
                TypeKind::Index | TypeKind::Int { sign: Some(Sign::Signed), .. }
            );
        let sign = if is_signed { Sign::Signed } else { Sign::Unsigned };
        let (digits, radix) = split_radix(self.slice(literal.token.start, literal.token.end));
        // MLIR takes a minus sign to promise a negative value, and so rejects `-0`.
        let keeps_sign = |int: &Int| !literal.negative || int.is_negative();
        if digits.len() <= 24 {
            let next = |value: i128, &digit| {
                value * i128::from(radix)
                    + i128::from(char::from(digit).to_digit(radix).unwrap_or(0))
            };
            let value = digits.iter().fold(0, next) * if literal.negative { -1 } else { 1 };
            let int = Int::from_i128(width, value);
            return Ok(Some(int).filter(|int| int.to_i128(sign) == Some(value) && keeps_sign(int)));
        }
        let magnitude = BigInt::parse_bytes(digits, radix).unwrap_or_default();
        let value = if literal.negative { -magnitude } else { magnitude };
        Ok(Int::try_from_bigint(width, &value, sign).filter(keeps_sign))
    }

    pub(super) fn charge_wide(&self, offset: u32, width: u32) -> Result {
        if width > limits::CONSTANT_WIDTH {
            return Err(self.fail_at(
                offset,
                format_args!("constants are limited to {} bits", limits::CONSTANT_WIDTH),
            ));
        }
        self.charge(u64::from(width) / 8)
    }

    /// A decimal literal, or the bits in hexadecimal.
    #[inline]
    pub(super) fn float_value(&self, literal: Literal, format: FloatFormat) -> Result<Float> {
        let Token { kind, start, end } = literal.token;
        let text = ascii(self.slice(start, end));
        let fault = match (kind, text.strip_prefix("0x")) {
            (TokenKind::Float, _)
                if let Some(value) = Float::from_decimal(format, text, literal.negative) =>
            {
                return Ok(value);
            }
            (TokenKind::Integer, None) => {
                let error = self.fail_at(
                    start,
                    "unexpected decimal integer literal for a floating point value",
                );
                return Err(error
                    .note(self.loc_at(start), "add a trailing dot to make the literal a float"));
            }
            (TokenKind::Integer, Some(_)) if literal.negative => {
                "hexadecimal float literal should not have a leading minus"
            }
            (TokenKind::Integer, Some(digits)) => match u128::from_str_radix(digits, 16) {
                Ok(bits) if Float::from_bits(format, bits).to_bits() == bits => {
                    return Ok(Float::from_bits(format, bits));
                }
                _ => "hexadecimal float constant out of range for type",
            },
            _ => "expected floating point literal",
        };
        Err(self.fail_at(start, fault))
    }
}
