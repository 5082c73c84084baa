//! Attributes and locations.

use super::aliases::Hole;
use super::{Printer, ShowType};
use crate::builtin::{Part, element_bytes, scalar_from_bytes};
use crate::{Attr, AttrKind, Int, Loc, LocKind, NamedAttr, Scalar, Type, TypeKind};

/// Constants with more elements are written as their bytes.
const MAX_ELEMENTS_LISTED: usize = 100;
/// Where there are no aliases, an attribute that would have one is left out if it has more words than this.
const MAX_UNALIASED_SIZE: u32 = 1 << 20;

impl Printer<'_> {
    /// Writes an attribute.
    pub fn attr(&mut self, attr: Attr) -> &mut Self {
        self.attr_as(attr, ShowType::Always)
    }

    /// Writes an attribute whose type the reader will know.
    pub fn attr_without_type(&mut self, attr: Attr) -> &mut Self {
        self.attr_as(attr, ShowType::Never)
    }

    /// Writes only what follows the name of a dialect's attribute, if anything does.
    #[doc(hidden)]
    pub fn stripped_attr(&mut self, attr: Attr) -> &mut Self {
        match *attr.kind() {
            _ if !self.use_aliases && attr.extent().unaliased_size > MAX_UNALIASED_SIZE => {
                self.attr(attr)
            }
            AttrKind::Dialect { kind, params } if self.stripped(Part::Attr(attr), kind, params) => {
                self
            }
            _ => self.attr(attr),
        }
    }

    pub(super) fn attr_as(&mut self, attr: Attr, show: ShowType) -> &mut Self {
        if self.try_alias(Part::Attr(attr)) { self } else { self.attr_in_full(attr, show) }
    }

    pub(super) fn dictionary<'n>(
        &mut self,
        entries: impl IntoIterator<Item = &'n NamedAttr>,
    ) -> &mut Self {
        self.text("{").separated(entries, |p, &(name, value)| {
            p.keyword_or_string(name).entry_value(value);
        });
        self.text("}")
    }

    pub(super) fn entry_value(&mut self, value: Attr) -> &mut Self {
        if value == Attr::UNIT { self } else { self.text(" = ").attr(value) }
    }

    pub(super) fn attr_in_full(&mut self, attr: Attr, show: ShowType) -> &mut Self {
        let mut ty = attr.ty().filter(|&ty| show != ShowType::Never && ty != Type::NONE);
        let too_large = |ty: Type| {
            self.options.elide_elements_above.is_some_and(|most| ty.element_count() > Some(most))
        };
        match *attr.kind() {
            AttrKind::Unit => self.text("unit"),
            AttrKind::Int { ty: own, .. } => {
                if own == Type::I1 || own == Type::I64 && show == ShowType::UnlessDefault {
                    ty = None;
                }
                self.int(&attr.as_int().expect("it is an integer"), own, own == Type::I1)
            }
            AttrKind::Float(float) => {
                let start = self.out.len();
                self.display(float);
                let is_hex = self.out[start..].starts_with(b"0x");
                ty.take_if(|ty| *ty == Type::F64 && show == ShowType::UnlessDefault && !is_hex);
                &mut *self
            }
            AttrKind::String { text, .. } => self.string(text),
            AttrKind::Type(ty) => self.ty(ty),
            AttrKind::Array(items) => self
                .text("[")
                .separated(items, |p, &item| _ = p.attr_as(item, ShowType::UnlessDefault))
                .text("]"),
            AttrKind::Dictionary(entries) => self.dictionary(entries),
            AttrKind::Symbol(path) => {
                path.iter().enumerate().fold(&mut *self, |p, (index, &name)| {
                    p.text(if index > 0 { "::" } else { "" }).symbol(name)
                })
            }
            AttrKind::AffineMap(map) => self.text("affine_map<").affine_map(map).text(">"),
            AttrKind::IntegerSet(set) => self.text("affine_set<").integer_set(set).text(">"),
            AttrKind::Strided { offset, strides } => {
                self.text("strided<[")
                    .separated(strides, |p, &stride| _ = p.size(stride))
                    .text("]");
                if offset == 0 {
                    self.text(">")
                } else {
                    self.text(", offset: ").size(offset).text(">")
                }
            }
            AttrKind::DenseArray { element, words } => self.dense_array(element, words),
            AttrKind::Dense { ty, .. }
                if too_large(ty) && attr.as_dense().is_some_and(|it| !it.is_splat()) =>
            {
                self.elided()
            }
            AttrKind::DenseStrings { ty, strings: [_, _, ..] } | AttrKind::Sparse { ty, .. }
                if too_large(ty) =>
            {
                self.elided()
            }
            AttrKind::Dense { .. } | AttrKind::DenseStrings { .. } => {
                self.text("dense<").elements(attr, true).text(">")
            }
            AttrKind::DenseResource { key, .. } => self
                .text("dense_resource<")
                .hole(Hole::Resource(key))
                .keyword_or_string(key)
                .text(">"),
            AttrKind::Sparse { indices, values, .. } => {
                match indices.ty().and_then(Type::element_count) {
                    Some(0) => self.text("sparse<>"),
                    _ => self
                        .text("sparse<")
                        .elements(indices, false)
                        .text(", ")
                        .elements(values, true)
                        .text(">"),
                }
            }
            AttrKind::Distinct { value, .. } => {
                self.text("distinct[").hole(Hole::Distinct(attr)).text("]<");
                if value == Attr::UNIT { self.text(">") } else { self.attr(value).text(">") }
            }
            AttrKind::Loc(loc) => self.text("loc(").location(loc).text(")"),
            AttrKind::Dialect { kind, .. }
                if !self.use_aliases
                    && kind.def().alias.is_some()
                    && attr.extent().unaliased_size > MAX_UNALIASED_SIZE =>
            {
                return self.text("#").text(kind.name()).text("<...>");
            }
            AttrKind::Dialect { kind, params } => return self.text("#").defined(kind, params),
            AttrKind::Opaque { dialect, body, .. } => self.text("#").opaque(dialect, body),
        };
        if let Some(ty) = ty { self.text(" : ").ty(ty) } else { self }
    }

    fn elided(&mut self) -> &mut Self {
        self.text("dense_resource<__elided__>")
    }

    fn int(&mut self, int: &Int, ty: Type, as_bool: bool) -> &mut Self {
        let sign = ty.written_sign();
        match int.to_i128(sign) {
            _ if as_bool => self.text(if int.is_zero() { "false" } else { "true" }),
            Some(value) if let Ok(word) = value.try_into() => self.integer(word),
            _ => self.display(int.to_bigint(sign)),
        }
    }

    fn element(&mut self, ty: Type, bytes: &[u8]) -> &mut Self {
        if let TypeKind::Complex(part) = *ty.kind() {
            let (real, imaginary) = bytes.split_at(bytes.len() / 2);
            return self.text("(").element(part, real).text(",").element(part, imaginary).text(")");
        }
        match scalar_from_bytes(ty, bytes) {
            Some(Scalar::Int(int)) => self.int(&int, ty, int.width() == 1),
            Some(Scalar::Float(float)) => self.display(float),
            _ => self,
        }
    }

    fn elements(&mut self, attr: Attr, allow_hex: bool) -> &mut Self {
        if let AttrKind::DenseStrings { ty, strings } = *attr.kind() {
            return self.nested_lists(ty, strings.len(), |p, index| _ = p.string(strings[index]));
        }
        let Some(dense) = attr.as_dense() else { return self };
        let element = dense.ty().element();
        let bytes = dense.bytes();
        let size = element_bytes(element).unwrap_or(1);
        if allow_hex && bytes.len() / size > MAX_ELEMENTS_LISTED {
            return self.text("\"0x").hole(Hole::Digits(attr)).text("\"");
        }
        self.nested_lists(dense.ty(), bytes.len() / size, |p, index| {
            _ = p.element(element, &bytes[index * size..][..size])
        })
    }

    /// Writes `stored` elements in the shape of `ty`; a lone one stands for all.
    fn nested_lists(
        &mut self,
        ty: Type,
        stored: usize,
        mut element: impl FnMut(&mut Self, usize),
    ) -> &mut Self {
        let shape = if stored > 1 { ty.shape().unwrap_or_default() } else { &[] };
        // How many lists begin at a position.
        let boundaries = |index: usize| {
            let lengths = shape.iter().rev().scan(1, |length, &size| {
                *length *= size as usize;
                Some(*length)
            });
            lengths.take_while(|&length| index.is_multiple_of(length)).count()
        };
        self.separated(0..stored, |p, index| {
            p.out.resize(p.out.len() + boundaries(index), b'[');
            element(p, index);
            p.out.resize(p.out.len() + boundaries(index + 1), b']');
        })
    }

    fn dense_array(&mut self, element: Type, words: &[i64]) -> &mut Self {
        let width = element.width().unwrap_or(64);
        self.text("array<").ty(element).text(if words.is_empty() { "" } else { ": " });
        self.separated(words.chunks(width.div_ceil(64).max(1) as usize), |p, words| {
            let bytes: smallvec::SmallVec<[u8; 16]> =
                words.iter().flat_map(|word| word.to_le_bytes()).collect();
            p.element(element, &bytes);
        });
        self.text(">")
    }

    fn inner_location(&mut self, loc: Loc) -> &mut Self {
        if self.use_aliases { self.attr(loc.into()) } else { self.location(loc) }
    }

    fn location(&mut self, loc: Loc) -> &mut Self {
        match loc.kind() {
            LocKind::Unknown => self.text("unknown"),
            LocKind::File { name, start, end } => {
                self.string(name).display(format_args!(":{}:{}", start.0, start.1));
                match end {
                    _ if end == start => self,
                    (line, column) if line == start.0 => {
                        self.display(format_args!(" to :{column}"))
                    }
                    (line, column) => self.display(format_args!(" to {line}:{column}")),
                }
            }
            LocKind::Name { name, child } if child == Loc::UNKNOWN => self.string(name),
            LocKind::Name { name, child } => {
                self.string(name).text("(").inner_location(child).text(")")
            }
            LocKind::CallSite { callee, caller } => self
                .text("callsite(")
                .inner_location(callee)
                .text(" at ")
                .inner_location(caller)
                .text(")"),
            LocKind::Fused { parts, metadata } => {
                self.text("fused");
                if let Some(metadata) = metadata {
                    self.text("<").attr(metadata).text(">");
                }
                self.text("[").separated(parts, |p, &part| _ = p.inner_location(part)).text("]")
            }
        }
    }
}
