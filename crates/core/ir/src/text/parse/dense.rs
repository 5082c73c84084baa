//! Attributes with many elements: dense, sparse, resource and array.

use super::attrs::Literal;
use super::{Parser, Token, TokenKind, lexer};
use crate::builtin::element_bytes;
use crate::{Attr, AttrKind, Dense, Ident, Int, Result, Scalar, Sign, Type, TypeKind};

/// The text of a constant, which comes before its type.
#[derive(Default)]
struct Elements {
    literals: Vec<Literal>,
    /// The nesting of the lists. Empty for a lone element.
    shape: Vec<i64>,
    /// A lone string, which for numbers is their bytes in hexadecimal.
    string: Option<Token>,
}

fn join(shape: &[i64]) -> String {
    shape.iter().map(i64::to_string).collect::<Vec<_>>().join(", ")
}

impl Parser<'_> {
    pub(super) fn dense(&mut self, ty: Option<Type>) -> Result<Attr> {
        let start = self.token.start;
        self.advance();
        self.expect_in("<", "after 'dense'")?;
        let elements = if self.at(">") { Elements::default() } else { self.elements()? };
        self.expect(">")?;
        let ty = self.elements_type(ty, start)?;
        self.build_elements(&elements, ty, start)
    }

    pub(super) fn dense_resource(&mut self, ty: Option<Type>) -> Result<Attr> {
        self.advance();
        self.expect_in("<", "after 'dense_resource'")?;
        let key = self.resource_key()?;
        self.expect(">")?;
        let start = self.token.start;
        let ty = ty.map_or_else(|| self.colon_type(), Ok)?;
        if !ty.is_shaped() {
            return Err(self.fail_at(start, "`dense_resource` expected a shaped type"));
        }
        Ok(Attr::new(AttrKind::DenseResource { ty, key }))
    }

    pub(super) fn sparse(&mut self, ty: Option<Type>) -> Result<Attr> {
        let start = self.token.start;
        self.advance();
        self.expect_in("<", "after 'sparse'")?;
        let empty = |shape| Elements { shape, ..Elements::default() };
        let mut places = empty(vec![]);
        let mut given = empty(vec![0]);
        if !self.at(">") {
            places = self.elements()?;
            self.expect(",")?;
            given = self.elements()?;
        }
        self.expect(">")?;
        let ty = self.elements_type(ty, start)?;
        let shape = ty.shape().unwrap_or_default();
        let index_shape = if places.shape.is_empty() {
            vec![i64::from(!places.literals.is_empty()), shape.len() as i64]
        } else {
            places.shape.clone()
        };
        let value_shape =
            if given.shape.is_empty() { index_shape[..1].to_vec() } else { given.shape.clone() };
        let indices = self.build_elements(&places, Type::tensor(&index_shape, Type::I64), start)?;
        let values =
            self.build_elements(&given, Type::tensor(&value_shape, ty.element()), start)?;

        if value_shape.len() != 1 {
            return Err(self.fail_at(start, "expected 1-d tensor for sparse element values"));
        }
        let per_index = match index_shape[..] {
            [_, per_index] => per_index as usize,
            [_] => 1,
            _ => usize::MAX,
        };
        if per_index != shape.len() || index_shape[0] != value_shape[0] {
            return Err(self.fail_at(start, format_args!(
                "expected shape ([{}]); inferred shape of indices literal ([{}]); inferred shape of values literal ([{}])",
                join(shape), join(&index_shape), join(&value_shape)
            )));
        }
        let all = indices.as_dense();
        for row in 0..index_shape[0] as usize {
            let at = |dim| all.as_ref()?.get(row * per_index + dim)?.into_int()?.to_i64();
            let index: Vec<i64> = (0..per_index).filter_map(at).collect();
            if index.iter().zip(shape).any(|(&at, &size)| !(0..size).contains(&at)) {
                return Err(self.fail_at(start, format_args!(
                    "sparse index #{row} is not contained within the value shape, with index=[{}], and type='{ty}'",
                    join(&index)
                )));
            }
        }
        Ok(Attr::new(AttrKind::Sparse { ty, indices, values }))
    }

    fn elements_type(&mut self, known: Option<Type>, start: u32) -> Result<Type> {
        let ty = known.map_or_else(|| self.colon_type(), Ok)?;
        if !ty.is_shaped() {
            return Err(self.fail_at(start, "elements literal must be a shaped type"));
        }
        if ty.element_count().is_none() {
            let fault =
                if ty.has_static_shape() { "fewer than 2^63 elements" } else { "static shape" };
            return Err(
                self.fail_at(start, format_args!("elements literal type must have {fault}"))
            );
        }
        Ok(ty)
    }

    fn elements(&mut self) -> Result<Elements> {
        let mut elements =
            Elements { string: self.at_string().then_some(self.token), ..Elements::default() };
        elements.shape = self.element_tree(&mut elements.literals)?;
        elements.shape.reverse();
        Ok(elements)
    }

    /// Reads an element or nested lists of them, and gives their shape, innermost size first.
    fn element_tree(&mut self, literals: &mut Vec<Literal>) -> Result<Vec<i64>> {
        if self.eat("(") {
            self.element(literals)?;
            self.expect_in(",", "between complex elements")?;
            self.element(literals)?;
            return self.expect_in(")", "after complex elements").map(|()| Vec::new());
        }
        if !self.at("[") {
            return self.element(literals).map(|()| Vec::new());
        }
        let mut inner: Option<Vec<i64>> = None;
        let item = |p: &mut Self| {
            if inner.as_ref().is_some_and(Vec::is_empty) && !p.at("[") && !p.at("(") {
                return p.element(literals);
            }
            let shape = p.element_tree(literals)?;
            // `memcmp` is very slow on two empty lists, which these mostly are.
            if inner.get_or_insert_with(|| shape.clone()).iter().ne(&shape) {
                return Err(
                    p.fail("tensor literal is invalid; ranks are not consistent between elements")
                );
            }
            Ok(())
        };
        let count = self.nested(|p| p.list("[", "]", item))?.len();
        let mut shape = inner.unwrap_or_default();
        shape.push(count as i64);
        Ok(shape)
    }

    #[inline]
    fn element(&mut self, literals: &mut Vec<Literal>) -> Result {
        let token = self.token;
        let negative = self.at("-");
        if self.at_string() || self.at("true") || self.at("false") {
            self.advance();
            literals.push(Literal { negative, token });
            return Ok(());
        }
        let wanted = if negative {
            "integer or floating point literal"
        } else {
            "element literal of primitive type"
        };
        literals.push(
            self.number_literal().ok_or_else(|| self.fail(format_args!("expected {wanted}")))?,
        );
        Ok(())
    }

    fn build_elements(&self, elements: &Elements, ty: Type, start: u32) -> Result<Attr> {
        let element = ty.element();
        let shape = ty.shape().unwrap_or_default();
        let count = ty.element_count().unwrap_or_default();
        let size = element_bytes(element);
        let (part, parts) =
            if let TypeKind::Complex(part) = element.kind() { (*part, 2) } else { (element, 1) };
        if let Some(width) = part.int_width() {
            self.charge_wide(start, width)?;
        }
        if let (Some(string), Some(_)) = (elements.string, size) {
            return self.hex_elements(string, ty, start);
        }
        if !elements.shape.is_empty() && elements.shape != shape {
            let found = join(&elements.shape);
            let wanted = join(shape);
            let text = format!(
                "inferred shape of elements literal ([{found}]) does not match type ([{wanted}])"
            );
            return Err(self.fail_at(start, text));
        }
        let given = elements.literals.len();
        if given == 0 && count != 0 {
            return Err(self.fail_at(
                start,
                format_args!("parsed zero elements, but type ('{ty}') expected at least 1"),
            ));
        }
        let written = if elements.shape.is_empty() { usize::from(given > 0) } else { count };
        if given != written * parts {
            let text = format!(
                "parsed {given} elements, but type ('{element}') expected {} elements",
                written * parts
            );
            return Err(self.fail_at(start, text));
        }
        if size.is_none() {
            return self.string_elements(&elements.literals, ty);
        }
        let mut bytes = Vec::with_capacity(given * size.unwrap_or(0).min(8));
        for &literal in &elements.literals {
            match (part == Type::F32).then(|| self.decimal_f32(literal)).flatten() {
                Some(float) => bytes.extend(float.to_le_bytes()),
                None => self.element_value(literal, part)?.append_bytes(part, &mut bytes),
            }
        }
        Ok(self.ir.dense_attr(Dense::from_bytes(ty, bytes).expect("the count was checked")))
    }

    /// The usual element of weights. As in MLIR, it is rounded twice.
    #[inline]
    fn decimal_f32(&self, Literal { negative, token }: Literal) -> Option<f32> {
        if token.kind != TokenKind::Float {
            return None;
        }
        let float = super::ascii(self.slice(token.start, token.end)).parse::<f64>().ok()? as f32;
        Some(if negative { -float } else { float })
    }

    #[inline]
    fn element_value(&self, literal: Literal, ty: Type) -> Result<Scalar> {
        if let Some(format) = ty.float_format() {
            return self.float_value(literal, format).map(Scalar::Float);
        }
        let Token { kind, start, end } = literal.token;
        let fault = match kind {
            _ if literal.negative && ty.written_sign() == Sign::Unsigned => {
                "expected unsigned integer elements, but parsed negative value"
            }
            TokenKind::Integer => match self.int_value(literal, ty)? {
                Some(int) => return Ok(int.into()),
                None => "integer constant out of range for type",
            },
            TokenKind::Word if ty.int_width() == Some(1) => {
                return Ok((self.slice(start, end) == b"true").into());
            }
            TokenKind::Word => "expected i1 type for 'true' or 'false' values",
            TokenKind::Float => "expected integer elements, but parsed floating-point",
            _ => "expected integer elements, but parsed a string",
        };
        Err(self.fail_at(start, fault))
    }

    fn string_elements(&self, literals: &[Literal], ty: Type) -> Result<Attr> {
        let string = |&Literal { token, .. }: &Literal| match (
            token.kind,
            self.slice(token.start, token.end),
        ) {
            (TokenKind::String, quoted) => Ok(Ident::new(lexer::unescape(quoted))),
            (_, other) => Err(self.fail_at(
                token.start,
                format_args!("expected string token, got {}", super::ascii(other)),
            )),
        };
        let mut strings = literals.iter().map(string).collect::<Result<Vec<_>>>()?;
        if strings.iter().all(|it| *it == strings[0]) {
            strings.truncate(1);
        }
        Ok(Attr::new(AttrKind::DenseStrings { ty, strings: &strings }))
    }

    fn hex_elements(&self, string: Token, ty: Type, start: u32) -> Result<Attr> {
        let text = self.slice(string.start + 1, string.end - 1);
        let bytes = if text.starts_with(b"0x") { const_hex::decode(text).ok() } else { None };
        let fault = "expected string containing hex digits starting with `0x`";
        let mut bytes = bytes.ok_or_else(|| self.fail_at(string.start, fault))?;
        let invalid = || {
            self.fail_at(
                start,
                format_args!("elements hex data size is invalid for provided type: '{ty}'"),
            )
        };

        let element = ty.element();
        let count = ty.element_count().unwrap_or_default();
        let part = if let TypeKind::Complex(part) = element.kind() { *part } else { element };
        let width = part.width().unwrap_or_default();
        if element.width() == Some(1) {
            // Booleans are packed eight to a byte.
            bytes = match bytes[..] {
                [all @ (0 | 255)] => vec![all & 1],
                _ if bytes.len() == count.div_ceil(8) => {
                    (0..count).map(|at| bytes[at / 8] >> (at % 8) & 1).collect()
                }
                _ => return Err(invalid()),
            };
        } else if !width.is_multiple_of(8) || width == 0 {
            // Padding bits must not make equal constants differ.
            let size = element_bytes(part).unwrap_or(1);
            bytes.chunks_exact_mut(size).for_each(|item| item[size - 1] &= (1 << (width % 8)) - 1);
        }
        Ok(self.ir.dense_attr(Dense::from_bytes(ty, bytes).ok_or_else(invalid)?))
    }

    pub(super) fn dense_array(&mut self) -> Result<Attr> {
        self.advance();
        self.expect_in("<", "after 'array'")?;
        let start = self.token.start;
        let element = self.ty()?;
        let (Some(width), false) = (element.width(), element == Type::INDEX) else {
            return Err(self
                .fail_at(start, format_args!("expected integer or float type, got: '{element}'")));
        };
        if width != 1 && !width.is_multiple_of(8) {
            return Err(self.fail_at(start, "element type bitwidth must be a multiple of 8"));
        }
        let mut words = Vec::new();
        if !self.eat(">") {
            self.expect_in(":", "after dense array type")?;
            self.separated(|p| {
                let bits = p.array_element(element)?;
                words.extend((0..width.div_ceil(64).max(1)).filter_map(|word| {
                    bits.shr(64 * word, Sign::Signed).resize(64, Sign::Signed).to_i64()
                }));
                Ok(())
            })?;
            self.expect_in(">", "to close an array attribute")?;
        }
        Ok(Attr::new(AttrKind::DenseArray { element, words: &words }))
    }

    fn array_element(&mut self, ty: Type) -> Result<Int> {
        if let Some(format) = ty.float_format() {
            let literal = self
                .number_literal()
                .ok_or_else(|| self.fail("expected floating point literal"))?;
            return Ok(Int::from_i128(
                format.width(),
                self.float_value(literal, format)?.to_bits() as i128,
            ));
        }
        match (self.at("true") || self.at("false"), ty.width() == Some(1)) {
            (true, true) => return Ok((self.take() == b"true").into()),
            (true, false) => return Err(self.fail("expected i1 type for 'true' or 'false' values")),
            (false, true) if self.at_integer() => {
                return Err(self.fail("expected 'true' or 'false' values for i1 type"));
            }
            _ => {}
        }
        let start = self.token.start;
        let literal = self.number_literal().filter(|it| it.token.kind == TokenKind::Integer);
        let literal = literal.ok_or_else(|| self.fail_at(start, "expected integer literal"))?;
        self.int_value(literal, ty)?
            .ok_or_else(|| self.fail_at(start, "integer constant out of range"))
    }
}
