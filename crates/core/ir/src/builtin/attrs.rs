//! Attributes: the constant data on ops.

use xopt_num::{BigInt, Float, Int, Sign};

use super::Part;
use super::dense::{DenseBits, Storage};
use crate::define::Kind;
use crate::intern::{Extent, Interned, Node, intern, keep};
use crate::{AffineMap, Dense, Ident, IntegerSet, Loc, LocKind, Scalar, Type, TypeKind};

/// A constant. Interned, so cheap to copy, compare and hash.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Attr(Interned<AttrKind<'static>>);

/// An entry of a dictionary.
pub type NamedAttr = (Ident, Attr);

/// The forms of an [`Attr`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum AttrKind<'a> {
    /// `unit`
    Unit,
    /// `7 : i32` or `true`. See [`Attr::int`] and [`Attr::as_int`].
    #[non_exhaustive]
    Int { ty: Type, bits: IntBits<'a> },
    /// `1.5 : f32`
    Float(Float),
    /// `"text"`, rarely with a type
    String { text: Ident, ty: Option<Type> },
    /// `i32`
    Type(Type),
    /// `[1, "a"]`
    Array(&'a [Attr]),
    /// `{a = 1}`, sorted by name. See [`Attr::dictionary`].
    Dictionary(&'a [NamedAttr]),
    /// `@outer::@inner`
    Symbol(&'a [Ident]),
    /// `affine_map<...>`
    AffineMap(AffineMap),
    /// `affine_set<...>`
    IntegerSet(IntegerSet),
    /// `strided<[4, 1], offset: ?>`
    Strided { offset: i64, strides: &'a [i64] },
    /// `array<i32: 1, 2>`: sign-extended bits, in several words for elements wider than one
    DenseArray { element: Type, words: &'a [i64] },
    /// `dense<[1, 2]> : tensor<2xi32>`. See [`Dense`].
    #[non_exhaustive]
    Dense { ty: Type, bits: DenseBits<'a> },
    /// `dense<["a", "b"]> : tensor<2x!x.string>`; one string is a splat
    DenseStrings { ty: Type, strings: &'a [Ident] },
    /// `dense_resource<key> : tensor<2xi32>`
    DenseResource { ty: Type, key: Ident },
    /// `sparse<indices, values> : tensor<2xi32>`
    Sparse { ty: Type, indices: Attr, values: Attr },
    /// `distinct[0]<value>`: equal only to those of the same number in the same file
    #[non_exhaustive]
    Distinct {
        #[doc(hidden)]
        identity: (u32, u64),
        value: Attr,
    },
    /// `loc(...)`
    Loc(Loc),
    /// An attribute that a dialect defined with [`attribute`](crate::attribute)
    Dialect { kind: Kind, params: &'a [Attr] },
    /// `#dialect.body`, of a dialect that is not linked in
    Opaque { dialect: Ident, body: Ident, ty: Option<Type> },
}

/// The signed value of an integer attribute, in as little space as it needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IntBits<'a>(Magnitude<'a>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Magnitude<'a> {
    Word(i64),
    Bytes(&'a [u8]),
}

static UNIT: Node<AttrKind<'static>> = Node::fixed(AttrKind::Unit);
static ABSENT: Node<AttrKind<'static>> = Node::fixed(AttrKind::Array(&[]));

impl Attr {
    /// `unit`
    pub const UNIT: Attr = Attr(Interned(&UNIT));

    /// Stands for an optional parameter that is not there. Equal to no other attribute.
    pub const ABSENT: Attr = Attr(Interned(&ABSENT));

    /// This, unless it is [`Attr::ABSENT`].
    #[inline]
    pub fn present(self) -> Option<Attr> {
        (self != Attr::ABSENT).then_some(self)
    }

    /// A parameter of a dialect's attribute.
    #[inline]
    #[track_caller]
    pub fn param(self, index: usize) -> Attr {
        let AttrKind::Dialect { params, .. } = self.kind() else {
            panic!("{self} is no dialect's attribute")
        };
        params[index]
    }

    pub(crate) fn as_segment_sizes(self) -> Option<&'static [i64]> {
        <crate::properties::I32Array as crate::Property>::from_attr(self)
    }

    /// The attribute of this form.
    pub fn new(kind: AttrKind<'_>) -> Attr {
        match kind {
            AttrKind::Unit => Attr::UNIT,
            AttrKind::Dictionary(entries) if !entries.is_sorted_by(|a, b| name(a) < name(b)) => {
                Attr::dictionary(entries.iter().copied())
            }
            _ => Attr(intern!(AttrKind<'static>, &kind, |known| *known == kind, || kind.kept())),
        }
    }

    /// An integer of an integer or `index` type. Panics if the widths differ.
    #[track_caller]
    pub fn int(ty: Type, value: &Int) -> Attr {
        assert_eq!(ty.int_width(), Some(value.width()), "{value:?} is not of type {ty}");
        let new = |magnitude| Attr::new(AttrKind::Int { ty, bits: IntBits(magnitude) });
        match value.to_i64() {
            Some(word) => new(Magnitude::Word(word)),
            None => new(Magnitude::Bytes(&value.to_bigint(Sign::Signed).to_signed_bytes_le())),
        }
    }

    /// `value` in an integer or `index` type, wrapped to fit, or as a splat of such a type.
    #[track_caller]
    pub fn from_i64(ty: Type, value: i64) -> Attr {
        let Some(width) = ty.lane().int_width() else { panic!("{ty} is not an integer type") };
        Attr::splat(ty, Int::new(width, value))
    }

    /// An `index`.
    pub fn index(value: i64) -> Attr {
        Attr::from_i64(Type::INDEX, value)
    }

    /// `value` as a constant of type `ty`: itself for a scalar type, in every lane of a vector or
    /// a statically shaped tensor. Panics if it is poison or does not suit the type.
    #[track_caller]
    pub fn splat(ty: Type, value: impl Into<Scalar>) -> Attr {
        match value.into() {
            lane if ty.is_shaped() => Dense::new(ty, [lane]).into(),
            Scalar::Int(int) => Attr::int(ty, &int),
            Scalar::Float(float) if ty.float_format() == Some(float.format()) => float.into(),
            lane => panic!("{lane:?} is not of type {ty}"),
        }
    }

    /// A string.
    pub fn string(text: impl AsRef<[u8]>) -> Attr {
        Attr::new(AttrKind::String { text: Ident::new(text), ty: None })
    }

    /// An array.
    pub fn array(items: &[Attr]) -> Attr {
        Attr::new(AttrKind::Array(items))
    }

    /// A dictionary. Of entries with one name, the last counts.
    pub fn dictionary(entries: impl IntoIterator<Item = NamedAttr>) -> Attr {
        let mut entries: Vec<NamedAttr> = entries.into_iter().collect();
        entries.reverse();
        entries.sort_by_key(name);
        entries.dedup_by_key(|entry| entry.0);
        Attr::new(AttrKind::Dictionary(&entries))
    }

    /// `@name`
    pub fn symbol(name: Ident) -> Attr {
        Attr::new(AttrKind::Symbol(&[name]))
    }

    /// `array<element: values>`, for an integer type of at most 64 bits that holds the values.
    pub fn dense_array(element: Type, values: &[i64]) -> Attr {
        Attr::new(AttrKind::DenseArray { element, words: values })
    }

    /// The form of this attribute.
    #[inline]
    pub fn kind(self) -> &'static AttrKind<'static> {
        self.0.get()
    }

    /// The type, for the forms that have one.
    pub fn ty(self) -> Option<Type> {
        match *self.kind() {
            AttrKind::Int { ty, .. }
            | AttrKind::Dense { ty, .. }
            | AttrKind::DenseStrings { ty, .. }
            | AttrKind::DenseResource { ty, .. }
            | AttrKind::Sparse { ty, .. } => Some(ty),
            AttrKind::Float(float) => Some(Type::float(float.format())),
            AttrKind::String { ty, .. } | AttrKind::Opaque { ty, .. } => ty.or(Some(Type::NONE)),
            AttrKind::Dialect { kind, params } => {
                let index = kind.def().params.iter().position(|param| param.name == "ty")?;
                <Type as crate::Property>::from_attr(*params.get(index)?)
            }
            _ => None,
        }
    }

    /// The value of an integer attribute.
    #[inline]
    pub fn as_int(self) -> Option<Int> {
        let AttrKind::Int { ty, bits } = self.kind() else { return None };
        let width = ty.int_width()?;
        Some(match bits.0 {
            Magnitude::Word(word) => Int::new(width, word),
            Magnitude::Bytes(bytes) => {
                Int::from_bigint(width, &BigInt::from_signed_bytes_le(bytes))
            }
        })
    }

    /// The signed value of an integer attribute, if it fits. `true` is -1.
    #[inline]
    pub fn as_i64(self) -> Option<i64> {
        match self.kind() {
            AttrKind::Int { bits: IntBits(Magnitude::Word(word)), .. } => Some(*word),
            _ => None,
        }
    }

    /// The value of an integer or float attribute, or the one value of a splat.
    #[inline]
    pub fn as_splat(self) -> Option<Scalar> {
        match self.kind() {
            AttrKind::Int { .. } => self.as_int().map(Scalar::Int),
            AttrKind::Float(float) => Some(Scalar::Float(*float)),
            _ if self.extent().has_blob => None,
            _ => self.as_dense()?.splat(),
        }
    }

    /// The text of a string attribute.
    pub fn as_string(self) -> Option<Ident> {
        if let AttrKind::String { text, .. } = self.kind() { Some(*text) } else { None }
    }

    /// The items of an array attribute.
    pub fn as_array(self) -> Option<&'static [Attr]> {
        if let AttrKind::Array(items) = self.kind() { Some(items) } else { None }
    }

    /// The entries of a dictionary attribute.
    pub fn as_dictionary(self) -> Option<&'static [NamedAttr]> {
        if let AttrKind::Dictionary(entries) = self.kind() { Some(entries) } else { None }
    }

    /// The entry of this name in a dictionary attribute.
    pub fn get(self, key: impl AsRef<[u8]>) -> Option<Attr> {
        let entries = self.as_dictionary()?;
        entries
            .binary_search_by(|entry| name(entry).cmp(key.as_ref()))
            .ok()
            .map(|index| entries[index].1)
    }

    pub(crate) fn extent(self) -> Extent {
        self.0.extent()
    }

    /// Visits this attribute and each one inside it, once.
    pub fn walk(self, mut visit: impl FnMut(Attr)) {
        if self.extent().depth == 1 {
            return visit(self);
        }
        let mut pending = vec![Part::Attr(self)];
        let mut seen = rustc_hash::FxHashSet::default();
        while let Some(part) = pending.pop() {
            if let Part::Attr(attr) = part {
                visit(attr);
            }
            part.for_each_part(&mut |inner| pending.extend(seen.insert(inner).then_some(inner)));
        }
    }
}

fn name(entry: &NamedAttr) -> &'static [u8] {
    entry.0.as_bytes()
}

macro_rules! attr_from {
    ($($source:ty => |$value:ident| $attr:expr;)*) => {$(
        impl From<$source> for Attr {
            fn from($value: $source) -> Attr {
                $attr
            }
        }
    )*};
}

attr_from! {
    bool => |value| Attr::int(Type::I1, &value.into());
    Float => |value| Attr::new(AttrKind::Float(value));
    Type => |ty| Attr::new(AttrKind::Type(ty));
    AffineMap => |map| Attr::new(AttrKind::AffineMap(map));
    IntegerSet => |set| Attr::new(AttrKind::IntegerSet(set));
    Loc => |loc| Attr::new(AttrKind::Loc(Loc::new(loc.kind())));
}

impl AttrKind<'_> {
    pub(super) fn for_each_part(&self, visit: &mut dyn FnMut(Part)) {
        use AttrKind::*;
        match *self {
            Array(items) | Dialect { params: items, .. } => {
                items.iter().for_each(|&item| visit(Part::Attr(item)));
            }
            Dictionary(entries) => entries.iter().for_each(|entry| visit(Part::Attr(entry.1))),
            Distinct { value, .. } => visit(Part::Attr(value)),
            Type(ty)
            | Dense { ty, .. }
            | DenseStrings { ty, .. }
            | DenseResource { ty, .. }
            | Sparse { ty, .. }
            | String { ty: Some(ty), .. }
            | Opaque { ty: Some(ty), .. } => visit(Part::Type(ty)),
            Loc(loc) => match loc.kind() {
                LocKind::Name { child, .. } if child != crate::Loc::UNKNOWN => {
                    visit(Part::Attr(child.into()))
                }
                LocKind::CallSite { callee, caller } => {
                    [callee, caller].into_iter().for_each(|loc| visit(Part::Attr(loc.into())));
                }
                LocKind::Fused { parts, metadata } => {
                    let parts = parts.iter().map(|&loc| loc.into());
                    metadata.into_iter().chain(parts).for_each(|attr| visit(Part::Attr(attr)));
                }
                _ => {}
            },
            _ => {}
        }
    }

    fn own_extent(&self) -> Extent {
        use AttrKind::*;
        let names = |names: &mut dyn Iterator<Item = Ident>| {
            Extent::of_bytes(names.map(|name| name.as_bytes().len() + 4).sum())
        };
        match *self {
            Int { bits: IntBits(Magnitude::Bytes(bytes)), .. }
            | Dense { bits: DenseBits(Storage::Interned(bytes)), .. } => {
                Extent::of_bytes(bytes.len())
            }
            Dense { bits: DenseBits(Storage::Blob { len, .. }), .. } => {
                Extent { has_blob: true, ..Extent::of_bytes(len) }
            }
            String { text, .. } | DenseResource { key: text, .. } => text.extent(),
            Opaque { body, .. } => body.opaque_extent(),
            Symbol(path) => Extent { has_symbol: true, ..names(&mut path.iter().copied()) },
            DenseStrings { strings, .. } => names(&mut strings.iter().copied()),
            Dictionary(entries) => names(&mut entries.iter().map(|entry| entry.0)),
            Strided { strides: words, .. } | DenseArray { words, .. } => {
                Extent::of_bytes(words.len() * 4)
            }
            AffineMap(map) => map.extent(),
            IntegerSet(set) => set.expressions().extent(),
            Sparse { indices, values, .. } => indices.extent().with(values.extent()),
            Loc(loc) => loc.extent(),
            _ => Extent::LEAF,
        }
    }

    fn kept(self) -> (AttrKind<'static>, Extent) {
        use AttrKind::*;
        let mut extent = self.own_extent();
        if !matches!(self, Loc(_)) {
            self.for_each_part(&mut |part| extent = extent.with(part.extent()));
        }
        if matches!(self, Dialect { kind, .. } if kind.def().alias.is_some()) {
            extent.size = 1;
        }
        let kept = match self {
            Unit => Unit,
            Int { ty, bits } => {
                let magnitude = match bits.0 {
                    Magnitude::Word(word) => Magnitude::Word(word),
                    Magnitude::Bytes(bytes) => Magnitude::Bytes(keep(bytes)),
                };
                Int { ty, bits: IntBits(magnitude) }
            }
            Float(float) => Float(float),
            String { text, ty } => String { text, ty },
            Type(ty) => Type(ty),
            Array(items) => Array(keep(items)),
            Dictionary(entries) => Dictionary(keep(entries)),
            Symbol(path) => Symbol(keep(path)),
            AffineMap(map) => AffineMap(map),
            IntegerSet(set) => IntegerSet(set),
            Strided { offset, strides } => Strided { offset, strides: keep(strides) },
            DenseArray { element, words } => DenseArray { element, words: keep(words) },
            Dense { ty, bits } => {
                let storage = match bits.0 {
                    Storage::Interned(bytes) => Storage::Interned(keep(bytes)),
                    Storage::Blob { id, len } => Storage::Blob { id, len },
                };
                Dense { ty, bits: DenseBits(storage) }
            }
            DenseStrings { ty, strings } => DenseStrings { ty, strings: keep(strings) },
            DenseResource { ty, key } => DenseResource { ty, key },
            Sparse { ty, indices, values } => Sparse { ty, indices, values },
            Distinct { identity, value } => Distinct { identity, value },
            Loc(loc) => Loc(loc),
            Dialect { kind, params } => Dialect { kind, params: keep(params) },
            Opaque { dialect, body, ty } => Opaque { dialect, body, ty },
        };
        (kept, extent)
    }
}

impl Ident {
    /// That of another dialect's type or attribute with this text.
    pub(super) fn opaque_extent(self) -> Extent {
        Extent { has_symbol: self.as_bytes().contains(&b'@'), ..self.extent() }
    }
}

impl Type {
    /// How constants of this type are written: with no minus sign for `ui8` and its kin.
    pub(crate) fn written_sign(self) -> Sign {
        match self.kind() {
            TypeKind::Int { sign: Some(sign), .. } => *sign,
            _ => Sign::Signed,
        }
    }
}
