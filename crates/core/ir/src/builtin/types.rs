//! Types.

use xopt_num::{FloatFormat, Sign};

use super::{Part, recursive};
use crate::define::Kind;
use crate::intern::{Extent, Interned, Node, intern, keep};
use crate::{Attr, AttrKind, Ident};

/// The type of a value. Interned, so cheap to copy, compare and hash.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type(Interned<TypeKind<'static>>);

/// The forms of a [`Type`]. A size in a shape may be [`DYNAMIC`](crate::DYNAMIC).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum TypeKind<'a> {
    /// `i32`, or with a sign `si32` and `ui32`
    Int { width: u32, sign: Option<Sign> },
    /// `index`, which xopt computes in 64 bits
    Index,
    /// `f32` and the like
    Float(FloatFormat),
    /// `none`
    None,
    /// `complex<f32>`
    Complex(Type),
    /// `tuple<i32, f32>`
    Tuple(&'a [Type]),
    /// `(i32) -> f32`
    Function { inputs: &'a [Type], results: &'a [Type] },
    /// `vector<4x[8]xf32>`, with one `scalable` flag for each dimension
    Vector { shape: &'a [i64], scalable: &'a [bool], element: Type },
    /// `tensor<4x?xf32>`, unranked if it has no shape
    Tensor { shape: Option<&'a [i64]>, element: Type, encoding: Option<Attr> },
    /// `memref<4x?xf32>`, unranked if it has no shape. No layout means the identity.
    MemRef { shape: Option<&'a [i64]>, element: Type, layout: Option<Attr>, space: Option<Attr> },
    /// A type that a dialect defined with [`typedef`](crate::typedef)
    Dialect { kind: Kind, params: &'a [Attr] },
    /// `!dialect.body`, of a dialect that is not linked in
    Opaque { dialect: Ident, body: Ident },
}

type Fixed = Node<TypeKind<'static>>;

static INDEX: Fixed = Node::fixed(TypeKind::Index);
static NONE: Fixed = Node::fixed(TypeKind::None);

macro_rules! fixed_table {
    ($len:expr, |$index:ident| $kind:expr) => {{
        let mut table = [const { Node::fixed(TypeKind::None) }; $len];
        let mut $index = 0;
        while $index < $len {
            table[$index] = Node::fixed($kind);
            $index += 1;
        }
        table
    }};
}

static SIGNLESS: [Fixed; 129] =
    fixed_table!(129, |n| TypeKind::Int { width: n as u32, sign: None });
static FLOATS: [Fixed; FloatFormat::ALL.len()] =
    fixed_table!(FloatFormat::ALL.len(), |n| TypeKind::Float(FloatFormat::ALL[n]));

impl Type {
    /// `i1`
    pub const I1: Type = Type(Interned(&SIGNLESS[1]));
    /// `i8`
    pub const I8: Type = Type(Interned(&SIGNLESS[8]));
    /// `i16`
    pub const I16: Type = Type(Interned(&SIGNLESS[16]));
    /// `i32`
    pub const I32: Type = Type(Interned(&SIGNLESS[32]));
    /// `i64`
    pub const I64: Type = Type(Interned(&SIGNLESS[64]));
    /// `index`
    pub const INDEX: Type = Type(Interned(&INDEX));
    /// `f32`
    pub const F32: Type = Type::float(FloatFormat::F32);
    /// `f64`
    pub const F64: Type = Type::float(FloatFormat::F64);
    /// `none`
    pub const NONE: Type = Type(Interned(&NONE));

    /// The type of this form. An identity layout and memory space 0 are dropped, as defaults.
    pub fn new(mut kind: TypeKind<'_>) -> Type {
        match &mut kind {
            TypeKind::Int { width: width @ ..=128, sign: None } => return Type::int(*width),
            TypeKind::Index => return Type::INDEX,
            TypeKind::Float(format) => return Type::float(*format),
            TypeKind::None => return Type::NONE,
            TypeKind::Vector { shape, scalable, .. } => {
                assert_eq!(shape.len(), scalable.len(), "a vector needs one flag per dimension");
            }
            TypeKind::MemRef { layout, space, .. } => {
                layout.take_if(
                    |it| matches!(it.kind(), AttrKind::AffineMap(map) if map.is_identity()),
                );
                space.take_if(|it| it.as_i64() == Some(0));
            }
            &mut TypeKind::Dialect { kind, params }
                if let Some(params) = recursive::fold(kind, params) =>
            {
                return Type::interned(TypeKind::Dialect { kind, params: &params });
            }
            _ => {}
        }
        Type::interned(kind)
    }

    fn interned(kind: TypeKind<'_>) -> Type {
        Type(intern!(TypeKind<'static>, &kind, |known| *known == kind, || kind.kept()))
    }

    /// The signless integer type of a width.
    #[inline]
    pub fn int(width: u32) -> Type {
        match SIGNLESS.get(width as usize) {
            Some(node) => Type(Interned(node)),
            None => Type::new(TypeKind::Int { width, sign: None }),
        }
    }

    /// The float type of a format.
    pub const fn float(format: FloatFormat) -> Type {
        Type(Interned(&FLOATS[format as usize]))
    }

    /// A function type.
    pub fn function(inputs: &[Type], results: &[Type]) -> Type {
        Type::new(TypeKind::Function { inputs, results })
    }

    /// The form of this type.
    #[inline]
    pub fn kind(self) -> &'static TypeKind<'static> {
        self.0.get()
    }

    /// Whether this is an integer type of any signedness. `index` is not.
    #[inline]
    pub fn is_int(self) -> bool {
        matches!(self.kind(), TypeKind::Int { .. })
    }

    /// Whether this is an integer type with no sign. `index` is not.
    #[inline]
    pub fn is_signless(self) -> bool {
        matches!(self.kind(), TypeKind::Int { sign: None, .. })
    }

    /// Whether this is a float type.
    #[inline]
    pub fn is_float(self) -> bool {
        self.float_format().is_some()
    }

    /// The format of a float type.
    #[inline]
    pub fn float_format(self) -> Option<FloatFormat> {
        if let TypeKind::Float(format) = self.kind() { Some(*format) } else { None }
    }

    /// The width of an integer type, or 64 for `index`.
    #[inline]
    pub fn int_width(self) -> Option<u32> {
        match self.kind() {
            TypeKind::Int { width, .. } => Some(*width),
            TypeKind::Index => Some(64),
            _ => None,
        }
    }

    /// The width of an integer, `index` or float type.
    #[inline]
    pub fn width(self) -> Option<u32> {
        self.int_width().or_else(|| self.float_format().map(FloatFormat::width))
    }

    /// The builtin type whose constants and run-time values stand for those of this one: the `repr`
    /// of a [`typedef`](crate::typedef), and otherwise the type itself.
    #[inline]
    pub fn repr(self) -> Type {
        match *self.kind() {
            TypeKind::Dialect { kind, params } => kind.def().repr.map_or(self, |repr| repr(params)),
            _ => self,
        }
    }

    /// The inputs and results of a function type.
    pub fn signature(self) -> Option<(&'static [Type], &'static [Type])> {
        match *self.kind() {
            TypeKind::Function { inputs, results } => Some((inputs, results)),
            _ => None,
        }
    }

    pub(crate) fn extent(self) -> Extent {
        self.0.extent()
    }
}

impl TypeKind<'_> {
    pub(super) fn for_each_part(&self, visit: &mut dyn FnMut(Part)) {
        let (types, attrs): ([&[Type]; 2], [&[Attr]; 2]) = match self {
            TypeKind::Complex(element) | TypeKind::Vector { element, .. } => {
                return visit(Part::Type(*element));
            }
            TypeKind::Tuple(types) => ([types, &[]], [&[], &[]]),
            TypeKind::Function { inputs, results } => ([inputs, results], [&[], &[]]),
            TypeKind::Tensor { element, encoding, .. } => {
                ([std::slice::from_ref(element), &[]], [encoding.as_slice(), &[]])
            }
            TypeKind::MemRef { element, layout, space, .. } => {
                ([std::slice::from_ref(element), &[]], [layout.as_slice(), space.as_slice()])
            }
            TypeKind::Dialect { params, .. } => ([&[], &[]], [params, &[]]),
            _ => return,
        };
        types.into_iter().flatten().for_each(|&ty| visit(Part::Type(ty)));
        attrs.into_iter().flatten().for_each(|&attr| visit(Part::Attr(attr)));
    }

    fn kept(self) -> (TypeKind<'static>, Extent) {
        use TypeKind::*;
        let mut extent = match self {
            Vector { shape, .. }
            | Tensor { shape: Some(shape), .. }
            | MemRef { shape: Some(shape), .. } => Extent::of_bytes(shape.len() * 2),
            Opaque { body, .. } => body.opaque_extent(),
            Dialect { kind, params } => {
                Extent { has_named: recursive::name_of(kind, params).is_some(), ..Extent::LEAF }
            }
            _ => Extent::LEAF,
        };
        self.for_each_part(&mut |part| extent = extent.with(part.extent()));
        let kept = match self {
            Int { width, sign } => Int { width, sign },
            Index => Index,
            Float(format) => Float(format),
            None => None,
            Complex(element) => Complex(element),
            Tuple(types) => Tuple(keep(types)),
            Function { inputs, results } => {
                Function { inputs: keep(inputs), results: keep(results) }
            }
            Vector { shape, scalable, element } => {
                Vector { shape: keep(shape), scalable: keep(scalable), element }
            }
            Tensor { shape, element, encoding } => {
                Tensor { shape: shape.map(keep), element, encoding }
            }
            MemRef { shape, element, layout, space } => {
                MemRef { shape: shape.map(keep), element, layout, space }
            }
            Dialect { kind, params } => Dialect { kind, params: keep(params) },
            Opaque { dialect, body } => Opaque { dialect, body },
        };
        (kept, extent)
    }
}
