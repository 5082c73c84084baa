//! Types.

use super::{Printer, ShowType};
use crate::builtin::Part;
use crate::{Attr, DYNAMIC, Ident, Kind, Sign, Type, TypeKind};

/// The text of such a type is kept, since it will mostly be wanted again. Longer ones are made of these.
const LONG_TYPE_WORDS: std::ops::Range<u32> = 12..4096;

impl Printer<'_> {
    /// Writes a type.
    #[inline]
    pub fn ty(&mut self, ty: Type) -> &mut Self {
        match ty {
            _ if ty == Type::I32 => self.text("i32"),
            _ if ty == Type::INDEX => self.text("index"),
            _ if self.try_alias(Part::Type(ty)) => self,
            _ if LONG_TYPE_WORDS.contains(&ty.extent().size) => self.long_type(ty),
            _ => self.type_in_full(ty),
        }
    }

    fn long_type(&mut self, ty: Type) -> &mut Self {
        if let Some(text) = self.long_types.get(&ty) {
            self.out.extend_from_slice(text);
            return self;
        }
        let before = self.checkpoint();
        self.type_in_full(ty);
        if (self.holes.len(), self.visits.len()) == (before.holes, before.visits) {
            self.long_types.insert(ty, self.out[before.out..].into());
        }
        self
    }

    /// Writes types with commas between them.
    pub fn types(&mut self, types: &[Type]) -> &mut Self {
        self.separated(types, |p, &ty| _ = p.ty(ty))
    }

    /// Writes ` -> type` or ` -> (type, type)`, unless there are none.
    pub fn arrow_types(&mut self, types: &[Type]) -> &mut Self {
        if types.is_empty() { self } else { self.text(" -> ").result_types(types) }
    }

    /// Writes `(inputs) -> results`.
    pub fn signature(&mut self, inputs: &[Type], results: &[Type]) -> &mut Self {
        self.text("(").types(inputs).text(") -> ").result_types(results)
    }

    fn result_types(&mut self, types: &[Type]) -> &mut Self {
        match types {
            [only] if only.signature().is_none() => self.ty(*only),
            _ => self.text("(").types(types).text(")"),
        }
    }

    /// Writes a size, a stride or an offset, which is `?` if it is dynamic.
    pub(super) fn size(&mut self, size: i64) -> &mut Self {
        if size == DYNAMIC { self.text("?") } else { self.integer(size) }
    }

    /// Writes sizes with `x` between them, and `?` for a dynamic one.
    pub fn dimensions(&mut self, sizes: &[i64]) -> &mut Self {
        for (index, &size) in sizes.iter().enumerate() {
            self.text(if index > 0 { "x" } else { "" }).size(size);
        }
        self
    }

    /// Writes only what follows the name of a dialect's type, if anything does.
    #[doc(hidden)]
    pub fn stripped_type(&mut self, ty: Type) -> &mut Self {
        match *ty.kind() {
            TypeKind::Dialect { kind, params } if self.stripped(Part::Type(ty), kind, params) => {
                self
            }
            _ => self.ty(ty),
        }
    }

    /// Writes a part's alias or its parameters, and returns whether that came to anything.
    pub(super) fn stripped(&mut self, part: Part, kind: Kind, params: &[Attr]) -> bool {
        let before = (self.out.len(), self.holes.len());
        if !self.try_alias(part) {
            kind.def().print_params(params, self);
        }
        before != (self.out.len(), self.holes.len())
    }

    /// Writes `dialect.name<...>` or, if the parameters have no such brackets, `dialect<name ...>`.
    pub(super) fn defined(&mut self, kind: Kind, params: &[Attr]) -> &mut Self {
        let dot = self.out.len() + kind.name().find('.').unwrap_or_default();
        let start = self.text(kind.name()).out.len();
        kind.def().print_params(params, self);
        // A word must not run into the name.
        if self.out.get(start).is_some_and(|&it| it.is_ascii_alphanumeric() || b"_$.".contains(&it))
        {
            self.out.insert(start, b' ');
            for hole in self.holes.iter_mut().rev().take_while(|hole| hole.0 > start) {
                hole.0 += 1;
            }
        }
        let ends_in_hole = self.holes.last().is_some_and(|hole| hole.0 == self.out.len());
        if ends_in_hole || !matches!(self.out[start..], [] | [b'<', .., b'>']) {
            self.out[dot] = b'<';
            self.text(">");
        }
        self
    }

    fn shape(&mut self, shape: Option<&[i64]>) -> &mut Self {
        let Some(shape) = shape else { return self.text("*x") };
        shape.iter().fold(self, |p, &size| p.size(size).text("x"))
    }

    pub(super) fn type_in_full(&mut self, ty: Type) -> &mut Self {
        match *ty.kind() {
            TypeKind::Int { width, sign } => {
                let prefix =
                    sign.map_or("i", |sign| if sign == Sign::Signed { "si" } else { "ui" });
                self.text(prefix).integer(width.into())
            }
            TypeKind::Index => self.text("index"),
            TypeKind::Float(format) => self.text(format.name()),
            TypeKind::None => self.text("none"),
            TypeKind::Complex(element) => self.text("complex<").ty(element).text(">"),
            TypeKind::Tuple(types) => self.text("tuple<").types(types).text(">"),
            TypeKind::Function { inputs, results } => self.signature(inputs, results),
            TypeKind::Vector { shape, scalable, element } => {
                self.text("vector<");
                for (&size, &is_scalable) in shape.iter().zip(scalable) {
                    if is_scalable {
                        self.text("[").integer(size).text("]x")
                    } else {
                        self.integer(size).text("x")
                    };
                }
                self.ty(element).text(">")
            }
            TypeKind::Tensor { shape, element, encoding } => {
                self.text("tensor<").shape(shape).ty(element);
                if let Some(encoding) = encoding {
                    self.text(", ").attr(encoding);
                }
                self.text(">")
            }
            TypeKind::MemRef { shape, element, layout, space } => {
                self.text("memref<").shape(shape).ty(element);
                let extras = layout.into_iter().chain(space);
                extras
                    .fold(self, |p, attr| p.text(", ").attr_as(attr, ShowType::UnlessDefault))
                    .text(">")
            }
            TypeKind::Dialect { kind, params } => self.text("!").defined(kind, params),
            TypeKind::Opaque { dialect, body } => self.text("!").opaque(dialect, body),
        }
    }

    /// Writes `dialect.body` if that reads back, and `dialect<body>` if not.
    pub(super) fn opaque(&mut self, dialect: Ident, body: Ident) -> &mut Self {
        let body = body.as_bytes();
        let name = body
            .iter()
            .take_while(|byte| byte.is_ascii_alphanumeric() || b"._".contains(byte))
            .count();
        self.bytes(dialect.as_bytes());
        match (body.first(), &body[name..]) {
            (Some(first), [] | [b'<', .., b'>']) if first.is_ascii_alphabetic() => {
                self.text(".").bytes(body)
            }
            _ => self.text("<").bytes(body).text(">"),
        }
    }
}
