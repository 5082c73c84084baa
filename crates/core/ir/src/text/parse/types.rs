//! Types.

use smallvec::SmallVec;

use super::{Parser, TokenKind, ascii, lexer};
use crate::{Attr, AttrKind, DYNAMIC, FloatFormat, Result, Sign, Type, TypeKind, Types, limits};

const KEYWORDS: [&str; 7] = ["index", "none", "complex", "tuple", "vector", "tensor", "memref"];

/// The sign and the digits of `i32`, `si32` or `ui32`.
#[inline]
fn split_int_type(word: &[u8]) -> Option<(Option<Sign>, &[u8])> {
    let (sign, digits) = match word {
        [b'i', digits @ ..] => (None, digits),
        [b's', b'i', digits @ ..] => (Some(Sign::Signed), digits),
        [b'u', b'i', digits @ ..] => (Some(Sign::Unsigned), digits),
        _ => return None,
    };
    (!digits.is_empty() && digits.iter().all(u8::is_ascii_digit)).then_some((sign, digits))
}

fn float_format(word: &[u8]) -> Option<FloatFormat> {
    FloatFormat::ALL.iter().copied().find(|format| format.name().as_bytes() == word)
}

/// A dialect's type may be an element of anything; only its own dialect could say otherwise.
fn is_scalar_or_foreign(ty: Type) -> bool {
    ty.width().is_some() || matches!(ty.kind(), TypeKind::Dialect { .. } | TypeKind::Opaque { .. })
}

impl Parser<'_> {
    /// Whether a type is next.
    pub fn at_type(&self) -> bool {
        let word = self.spelling();
        self.token.kind == TokenKind::Bang
            || self.at("(")
            || split_int_type(word).is_some()
            || float_format(word).is_some()
            || KEYWORDS.iter().any(|keyword| self.at(keyword))
    }

    /// Reads a type.
    #[inline]
    pub fn ty(&mut self) -> Result<Type> {
        let common = match self.spelling() {
            b"i32" => Type::I32,
            b"index" => Type::INDEX,
            b"f32" => Type::F32,
            b"f64" => Type::F64,
            b"i64" => Type::I64,
            b"i1" => Type::I1,
            b"(" => return self.nested(Self::function_type),
            _ => return self.non_function_type(),
        };
        self.advance();
        Ok(common)
    }

    /// Reads one or more types with commas between them.
    pub fn types(&mut self) -> Result<Types> {
        self.separated(Self::ty)
    }

    /// Reads `: type`.
    #[inline]
    pub fn colon_type(&mut self) -> Result<Type> {
        self.expect(":")?;
        self.ty()
    }

    /// Reads `: type, type`.
    pub fn colon_types(&mut self) -> Result<Types> {
        self.expect(":")?;
        self.types()
    }

    /// Reads `-> type` or `-> (type, type)`, if an arrow is next.
    pub fn arrow_types(&mut self) -> Result<Types> {
        if self.eat("->") { self.result_types() } else { Ok(Types::new()) }
    }

    /// Reads a function type, and gives its inputs and results.
    pub fn signature(&mut self) -> Result<(&'static [Type], &'static [Type])> {
        let loc = self.loc();
        let ty = self.ty()?;
        ty.signature().ok_or_else(|| {
            self.error_at(
                loc,
                format_args!(
                    "invalid kind of type specified: expected builtin.function, but found '{ty}'"
                ),
            )
        })
    }

    fn result_types(&mut self) -> Result<Types> {
        if self.at("(") {
            self.list("(", ")", Self::ty)
        } else {
            Ok(smallvec::smallvec![self.ty()?])
        }
    }

    fn function_type(&mut self) -> Result<Type> {
        let inputs = self.list("(", ")", Self::ty)?;
        self.expect_in("->", "in function type")?;
        let ty = Type::function(&inputs, &self.result_types()?);
        self.check_depth(ty.extent()).map(|()| ty)
    }

    fn non_function_type(&mut self) -> Result<Type> {
        let start = self.token.start;
        let word = self.spelling();
        let compound: fn(&mut Self) -> Result<Type> = match word {
            b"memref" => Self::memref_type,
            b"tensor" => Self::tensor_type,
            b"vector" => Self::vector_type,
            b"tuple" => Self::tuple_type,
            b"complex" => Self::complex_type,
            _ if self.token.kind == TokenKind::Bang => return self.nested(Self::dialect_type),
            _ => return self.scalar_type(),
        };
        let rest = &self.text[start as usize..];
        if let Some(&(text, ty)) = self.recent_types.iter().find(|(text, _)| rest.starts_with(text))
        {
            self.resume_at(start as usize + text.len());
            return Ok(ty);
        }
        self.advance();
        if !self.eat("<") {
            return Err(self.missing(format_args!("expected '<' in {} type", ascii(word))));
        }
        let ty = self.nested(compound)?;
        self.check_depth(ty.extent())?;
        // A type that aliases made large must be charged for at each use.
        if ty.extent().size <= 32 {
            self.recent_types.truncate(3);
            self.recent_types.insert(0, (self.slice(start, self.last_end), ty));
        }
        Ok(ty)
    }

    fn scalar_type(&mut self) -> Result<Type> {
        let word = self.spelling();
        let ty = match (split_int_type(word), word) {
            (Some((sign, digits)), _) => match ascii(digits).parse() {
                Ok(width) if width <= limits::TYPE_WIDTH => {
                    Type::new(TypeKind::Int { width, sign })
                }
                Ok(_) => {
                    return Err(self.fail(format_args!(
                        "integer bitwidth is limited to {} bits",
                        limits::TYPE_WIDTH
                    )));
                }
                Err(_) => return Err(self.fail("invalid integer width")),
            },
            (_, b"none") => Type::NONE,
            _ => Type::float(
                float_format(word).ok_or_else(|| self.missing("expected non-function type"))?,
            ),
        };
        self.advance();
        Ok(ty)
    }

    fn complex_type(&mut self) -> Result<Type> {
        let start = self.token.start;
        let element = self.ty()?;
        self.expect_in(">", "in complex type")?;
        if !element.is_int() && !element.is_float() {
            return Err(self.fail_at(start, "invalid element type for complex"));
        }
        Ok(Type::new(TypeKind::Complex(element)))
    }

    fn tuple_type(&mut self) -> Result<Type> {
        let types = if self.at(">") { Types::new() } else { self.types()? };
        self.expect_in(">", "in tuple type")?;
        Ok(Type::new(TypeKind::Tuple(&types)))
    }

    /// Passes the `x` after a dimension that ended at `offset`. The lexer would take it for the
    /// start of a word.
    fn dimension_separator(&mut self, offset: u32) -> Result {
        let at = lexer::skip_blank(self.text, offset as usize);
        if self.text.get(at) != Some(&b'x') {
            self.resume_at(offset as usize);
            return Err(self.missing("expected 'x' in dimension list"));
        }
        self.resume_at(at + 1);
        Ok(())
    }

    pub(in crate::text) fn at_dimension_separator(&self) -> bool {
        self.spelling().starts_with(b"x")
    }

    /// Passes the `x` after a size, which may be joined to what follows.
    pub fn expect_dimension_separator(&mut self) -> Result {
        self.dimension_separator(self.last_end)
    }

    /// Whether a size is next.
    pub fn at_dimension(&self) -> bool {
        self.token.kind == TokenKind::Integer || self.at("?")
    }

    /// Reads a size, which is [`DYNAMIC`] for `?`. An `x` may follow with no space between.
    pub fn dimension(&mut self) -> Result<i64> {
        let (size, end) =
            if self.at("?") { (DYNAMIC, self.token.end) } else { self.leading_size()? };
        self.resume_at(end as usize);
        Ok(size)
    }

    /// Reads any number of sizes with `x` between them. An `x` after the last is left unread.
    pub fn dimensions(&mut self) -> Result<Vec<i64>> {
        let mut sizes = Vec::new();
        while self.at_dimension() {
            sizes.push(self.dimension()?);
            let after = lexer::skip_blank(self.text, self.token.start as usize + 1);
            if !self.at_dimension_separator()
                || !matches!(self.text.get(after), Some(b'0'..=b'9' | b'?'))
            {
                break;
            }
            self.resume_at(after);
        }
        Ok(sizes)
    }

    /// The size that the next token begins with, and where it ends. `0xf32` is no hex number.
    fn leading_size(&self) -> Result<(i64, u32)> {
        if self.spelling().starts_with(b"0x") {
            return Ok((0, self.token.start + 1));
        }
        let size = self.small_number().and_then(|size| size.try_into().ok());
        Ok((size.ok_or_else(|| self.fail("invalid dimension"))?, self.token.end))
    }

    fn shape(&mut self) -> Result<Option<SmallVec<[i64; 4]>>> {
        if self.at("*") {
            return self.dimension_separator(self.token.end).map(|()| None);
        }
        let mut shape = SmallVec::new();
        while self.at_dimension() {
            let (size, end) =
                if self.at("?") { (DYNAMIC, self.token.end) } else { self.leading_size()? };
            shape.push(size);
            self.dimension_separator(end)?;
        }
        Ok(Some(shape))
    }

    fn vector_type(&mut self) -> Result<Type> {
        let start = self.last_end - 1;
        let mut shape = Vec::new();
        let mut scalable = Vec::new();
        while self.token.kind == TokenKind::Integer || self.at("[") {
            let is_scalable = self.eat("[");
            let (size, mut end) = self.leading_size()?;
            if is_scalable {
                self.resume_at(end as usize);
                if !self.at("]") {
                    return Err(self.missing("missing ']' closing scalable dimension"));
                }
                end = self.token.end;
            }
            shape.push(size);
            scalable.push(is_scalable);
            self.dimension_separator(end)?;
        }
        let element = self.ty()?;
        self.expect_in(">", "in vector type")?;
        if !is_scalar_or_foreign(element) {
            return Err(self.fail_at(
                start,
                "failed to verify 'elementType': VectorElementTypeInterface instance",
            ));
        }
        if shape.contains(&0) {
            let sizes = shape.iter().map(i64::to_string).collect::<Vec<_>>().join(", ");
            return Err(self.fail_at(
                start,
                format_args!("vector types must have positive constant sizes but got {sizes}"),
            ));
        }
        Ok(Type::new(TypeKind::Vector { shape: &shape, scalable: &scalable, element }))
    }

    fn tensor_type(&mut self) -> Result<Type> {
        let shape = self.shape()?;
        let start = self.token.start;
        let element = self.ty()?;
        let encoding = if self.eat(",") && self.at_attr() { Some(self.attr()?) } else { None };
        self.expect_in(">", "in tensor type")?;
        if !is_scalar_or_foreign(element)
            && !matches!(element.kind(), TypeKind::Complex(_) | TypeKind::Vector { .. })
        {
            return Err(self.fail_at(start, "invalid tensor element type"));
        }
        if shape.is_none() && encoding.is_some() {
            return Err(self.fail("cannot apply encoding to unranked tensor"));
        }
        Ok(Type::new(TypeKind::Tensor { shape: shape.as_deref(), element, encoding }))
    }

    fn memref_type(&mut self) -> Result<Type> {
        let start = self.last_end - 1;
        let shape = self.shape()?;
        let element_start = self.token.start;
        let element = self.ty()?;
        let is_compound = matches!(
            element.kind(),
            TypeKind::Complex(_) | TypeKind::Vector { .. } | TypeKind::MemRef { .. }
        );
        if !is_scalar_or_foreign(element) && !is_compound {
            return Err(self.fail_at(element_start, "invalid memref element type"));
        }
        let (mut layout, mut space) = (None::<Attr>, None::<Attr>);
        while !self.eat(">") {
            if !self.eat(",") {
                return Err(self.missing("expected ',' or '>' in memref type"));
            }
            let attr = self.attr()?;
            // Another dialect's attribute can only be a layout if a memory space follows it.
            let is_layout =
                matches!(attr.kind(), AttrKind::AffineMap(_) | AttrKind::Strided { .. })
                    || matches!(attr.kind(), AttrKind::Opaque { .. })
                        && layout.is_none()
                        && self.at(",");
            match (is_layout, space) {
                (true, _) if shape.is_none() => {
                    return Err(self.fail("cannot have affine map for unranked memref type"));
                }
                (true, Some(_)) => {
                    return Err(self.fail("expected memory space to be last in memref type"));
                }
                (false, Some(_)) => {
                    return Err(self.fail("multiple memory spaces specified in memref type"));
                }
                (true, None) => layout = Some(attr),
                (false, None) => space = Some(attr),
            }
        }
        let rank = shape.as_ref().map_or(0, |shape| shape.len());
        match layout.map(Attr::kind) {
            Some(AttrKind::AffineMap(map)) if map.dims() != rank => {
                let text = format!(
                    "memref layout mismatch between rank and affine map: {rank} != {}",
                    map.dims()
                );
                return Err(self.fail_at(start, text));
            }
            Some(AttrKind::Strided { strides, .. }) if strides.len() != rank => {
                return Err(self.fail_at(start, "expected the number of strides to match the rank"));
            }
            _ => {}
        }
        use AttrKind::{Dialect, Dictionary, Int, Opaque, String};
        if space.is_some_and(|it| {
            !matches!(
                it.kind(),
                Int { .. } | String { .. } | Dictionary(_) | Dialect { .. } | Opaque { .. }
            )
        }) {
            return Err(self.fail_at(start, "unsupported memory space Attribute"));
        }
        Ok(Type::new(TypeKind::MemRef { shape: shape.as_deref(), element, layout, space }))
    }
}
