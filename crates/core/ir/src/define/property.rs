//! The Rust types that an op's attribute fields, and a type's parameters, may have.

use xopt_num::Float;

use super::EnumDef;
use crate::{AffineMap, Attr, AttrKind, Ident, IntegerSet, Parser, Printer, Result, Type};

/// A Rust view of some attributes, and their syntax inside a format string.
pub trait Property: 'static {
    /// What accessors return and builders take.
    type Value<'a>;

    /// Completes "attribute 'x' failed to satisfy constraint: ...".
    const SUMMARY: &'static str;

    /// Its cases, if it is an enum or a set of flags.
    #[doc(hidden)]
    const CASES: Option<&'static EnumDef> = None;

    /// Its items, if it is a list. In the format of a type or an attribute they need no brackets.
    #[doc(hidden)]
    const ITEM: Option<&'static PropertyDef> = None;

    /// The value of an attribute, unless it is of another form.
    fn from_attr(attr: Attr) -> Option<Self::Value<'static>>;

    /// The attribute of a value.
    fn to_attr(value: Self::Value<'_>) -> Attr;

    /// Whether the next token begins one, where it may be absent.
    fn starts(p: &Parser<'_>) -> bool {
        p.at_attr()
    }

    /// Reads one.
    fn parse(p: &mut Parser<'_>) -> Result<Attr> {
        p.attr()
    }

    /// Writes one.
    fn print(attr: Attr, p: &mut Printer<'_>) {
        p.attr(attr);
    }
}

/// A [`Property`] as a value. To make one at run time, start from the nearest and replace its parts.
#[derive(Clone, Copy)]
#[non_exhaustive]
#[allow(missing_docs, clippy::type_complexity)]
pub struct PropertyDef {
    pub summary: &'static str,
    /// Its cases, if it is an enum or a set of flags.
    pub cases: Option<&'static EnumDef>,
    /// Its items, if it is a list.
    pub item: Option<&'static PropertyDef>,
    pub admits: &'static (dyn Fn(Attr) -> bool + Sync),
    pub starts: &'static (dyn Fn(&Parser<'_>) -> bool + Sync),
    pub parse: &'static (dyn Fn(&mut Parser<'_>) -> Result<Attr> + Sync),
    pub print: &'static (dyn Fn(Attr, &mut Printer<'_>) + Sync),
}

opaque_debug!(PropertyDef);

impl PropertyDef {
    /// The attributes that `T` is a view of.
    pub const fn of<T: Property>() -> PropertyDef {
        PropertyDef {
            summary: T::SUMMARY,
            cases: T::CASES,
            item: T::ITEM,
            admits: &|attr| T::from_attr(attr).is_some(),
            starts: &T::starts,
            parse: &T::parse,
            print: &T::print,
        }
    }
}

/// An array, written `[a, b]`.
impl<T: Property> Property for Vec<T> {
    type Value<'a> = Vec<T::Value<'a>>;
    const SUMMARY: &'static str = "array attribute with items of the declared form";
    const ITEM: Option<&'static PropertyDef> = Some(&PropertyDef::of::<T>());

    fn from_attr(attr: Attr) -> Option<Self::Value<'static>> {
        attr.as_array()?.iter().map(|&item| T::from_attr(item)).collect()
    }

    fn to_attr(items: Self::Value<'_>) -> Attr {
        Attr::array(&Vec::from_iter(items.into_iter().map(T::to_attr)))
    }

    fn starts(p: &Parser<'_>) -> bool {
        p.at("[") || p.at_dialect_attr()
    }

    fn parse(p: &mut Parser<'_>) -> Result<Attr> {
        if p.at_dialect_attr() { p.attr() } else { Ok(Attr::array(&p.list("[", "]", T::parse)?)) }
    }

    fn print(attr: Attr, p: &mut Printer<'_>) {
        let items = attr.as_array().unwrap_or_default();
        p.text("[").separated(items, |p, &item| T::print(item, p)).text("]");
    }
}

macro_rules! markers {
    ($($(#[$doc:meta])* $name:ident;)*) => {$($(#[$doc])* pub enum $name {})*};
}

markers! {
    /// Any attribute, as an [`Attr`].
    AnyAttr;
    /// An attribute that has a type, as an [`Attr`].
    TypedAttr;
    /// A unit attribute that is there or not, as a `bool`.
    Flag;
    /// An integer of type `index`, as an `i64`.
    IndexAttr;
    /// A symbol's own name, written `@name`, as an [`Ident`].
    SymbolName;
    /// A reference to a symbol in the nearest table, as an [`Ident`].
    SymbolRef;
    /// A function type, as a [`Type`].
    FunctionType;
    /// `array<i32: ...>`, written `[1, 2]`, as a `&[i64]`.
    I32Array;
    /// `array<i64: ...>`, written `[1, 2]`, as a `&[i64]`.
    I64Array;
    /// One size, written `4` or `?` and perhaps followed by `x`, as an `i64`.
    Dimension;
    /// A shape, written `4x?x8`, as a `&[i64]`.
    Dimensions;
    /// An array of dictionaries, as a `&[Attr]`.
    DictionaryArray;
}

macro_rules! properties {
    ($($name:ty as $value:ty = $summary:literal {
        from: |$attr:ident| $from:expr,
        to: $to:expr,
        $(starts: $starts:expr, parse: $parse:expr, print: $print:expr,)?
    })*) => {$(
        impl Property for $name {
            type Value<'a> = $value;
            const SUMMARY: &'static str = $summary;

            #[inline]
            fn from_attr($attr: Attr) -> Option<Self::Value<'static>> {
                $from
            }

            fn to_attr(value: Self::Value<'_>) -> Attr {
                let to: fn(Self::Value<'_>) -> Attr = $to;
                to(value)
            }
            $(
                fn starts(p: &Parser<'_>) -> bool {
                    let starts: fn(&Parser<'_>) -> bool = $starts;
                    starts(p)
                }

                fn parse(p: &mut Parser<'_>) -> Result<Attr> {
                    let parse: fn(&mut Parser<'_>) -> Result<Attr> = $parse;
                    parse(p)
                }

                fn print(attr: Attr, p: &mut Printer<'_>) {
                    let print: fn(Attr, &mut Printer<'_>) = $print;
                    print(attr, p);
                }
            )?
        }
    )*};
}

fn int_of(attr: Attr, ty: Type) -> Option<i64> {
    if attr.ty()? == ty { attr.as_i64() } else { None }
}

fn is_size(size: i64) -> bool {
    size >= 0 || size == crate::DYNAMIC
}

fn words_of(attr: Attr, ty: Type) -> Option<&'static [i64]> {
    match *attr.kind() {
        AttrKind::DenseArray { element, words } if element == ty => Some(words),
        _ => None,
    }
}

fn parse_words(p: &mut Parser<'_>, ty: Type) -> Result<Attr> {
    if p.at("array") {
        return p.attr();
    }
    let words = p.list("[", "]", |p| {
        let loc = p.loc();
        let word = p.integer()?;
        let fits = Attr::from_i64(ty, word).as_i64() == Some(word);
        if fits { Ok(word) } else { Err(p.error_at(loc, "integer value too large")) }
    })?;
    Ok(Attr::dense_array(ty, &words))
}

fn parse_count(p: &mut Parser<'_>) -> Result<Attr> {
    let loc = p.loc();
    let count = p.integer()?;
    let count = u32::try_from(count)
        .map_err(|_| p.error_at(loc, "expected an integer from 0 to 2^32 - 1"))?;
    Ok(u32::to_attr(count))
}

fn print_words(attr: Attr, p: &mut Printer<'_>) {
    if let AttrKind::DenseArray { words, .. } = attr.kind() {
        p.text("[").separated(*words, |p, &word| _ = p.integer(word)).text("]");
    }
}

fn print_untyped(attr: Attr, p: &mut Printer<'_>) {
    p.attr_without_type(attr);
}

properties! {
    AnyAttr as Attr = "any attribute" {
        from: |attr| Some(attr),
        to: |attr| attr,
    }
    TypedAttr as Attr = "TypedAttr instance" {
        from: |attr| attr.ty().map(|_| attr),
        to: |attr| attr,
    }
    Flag as () = "unit attribute" {
        from: |attr| (attr == Attr::UNIT).then_some(()),
        to: |()| Attr::UNIT,
    }
    bool as bool = "bool attribute" {
        from: |attr| int_of(attr, Type::I1).map(|bit| bit != 0),
        to: Attr::from,
        starts: |p| p.at("true") || p.at("false"), parse: |p| p.attr(), print: |attr, p| _ = p.attr(attr),
    }
    i32 as i32 = "32-bit signless integer attribute" {
        from: |attr| int_of(attr, Type::I32).map(|value| value as i32),
        to: |value| Attr::from_i64(Type::I32, value.into()),
        starts: |p| p.at_integer(), parse: |p| p.attr_of(Type::I32), print: print_untyped,
    }
    u32 as u32 = "32-bit integer attribute, read as unsigned" {
        from: |attr| int_of(attr, Type::I32).map(|value| value as u32),
        to: |value| Attr::from_i64(Type::I32, value.into()),
        starts: |p| p.at_integer(), parse: parse_count, print: |attr, p| _ = p.integer(attr.as_i64().map_or(0, |it| i64::from(it as u32))),
    }
    i64 as i64 = "64-bit signless integer attribute" {
        from: |attr| int_of(attr, Type::I64),
        to: |value| Attr::from_i64(Type::I64, value),
        starts: |p| p.at_integer(), parse: |p| p.attr_of(Type::I64), print: print_untyped,
    }
    IndexAttr as i64 = "index attribute" {
        from: |attr| int_of(attr, Type::INDEX),
        to: Attr::index,
        starts: |p| p.at_integer(), parse: |p| p.attr_of(Type::INDEX), print: print_untyped,
    }
    f64 as f64 = "64-bit float attribute" {
        from: |attr| match attr.kind() {
            AttrKind::Float(float) if attr.ty() == Some(Type::F64) => Some(float.to_f64()),
            _ => None,
        },
        to: |value| Float::from(value).into(),
        starts: |p| p.at_attr(), parse: |p| p.attr_of(Type::F64), print: print_untyped,
    }
    Ident as Ident = "string attribute" {
        from: |attr| attr.as_string(),
        to: |text| Attr::string(text),
        starts: |p| p.at_string(), parse: |p| p.attr_of(Type::NONE), print: print_untyped,
    }
    SymbolName as Ident = "string attribute" {
        from: |attr| attr.as_string(),
        to: |name| Attr::string(name),
        starts: |p| p.at_symbol(),
        parse: |p| p.symbol().map(Attr::string),
        print: |attr, p| if let Some(name) = attr.as_string() { p.symbol(name); },
    }
    SymbolRef as Ident = "flat symbol reference attribute" {
        from: |attr| if let AttrKind::Symbol([name]) = attr.kind() { Some(*name) } else { None },
        to: Attr::symbol,
        starts: |p| p.at_symbol(), parse: |p| p.attr(), print: |attr, p| _ = p.attr(attr),
    }
    Type as Type = "any type attribute" {
        from: |attr| if let AttrKind::Type(ty) = attr.kind() { Some(*ty) } else { None },
        to: Attr::from,
        starts: |p| p.at_type(), parse: |p| p.attr(), print: |attr, p| _ = p.attr(attr),
    }
    FunctionType as Type = "type attribute of function type" {
        from: |attr| Type::from_attr(attr).filter(|ty| ty.signature().is_some()),
        to: Attr::from,
    }
    AffineMap as AffineMap = "AffineMap attribute" {
        from: |attr| if let AttrKind::AffineMap(map) = attr.kind() { Some(*map) } else { None },
        to: Attr::from,
    }
    IntegerSet as IntegerSet = "IntegerSet attribute" {
        from: |attr| if let AttrKind::IntegerSet(set) = attr.kind() { Some(*set) } else { None },
        to: Attr::from,
    }
    I32Array as &'a [i64] = "i32 dense array attribute" {
        from: |attr| words_of(attr, Type::I32),
        to: |words| Attr::dense_array(Type::I32, words),
        starts: |p| p.at("["), parse: |p| parse_words(p, Type::I32), print: print_words,
    }
    I64Array as &'a [i64] = "i64 dense array attribute" {
        from: |attr| words_of(attr, Type::I64),
        to: |words| Attr::dense_array(Type::I64, words),
        starts: |p| p.at("["), parse: |p| parse_words(p, Type::I64), print: print_words,
    }
    Dimension as i64 = "a size" {
        from: |attr| int_of(attr, Type::I64).filter(|&size| is_size(size)),
        to: <i64 as Property>::to_attr,
        starts: |p| p.at_dimension(),
        parse: |p| p.dimension().map(<i64 as Property>::to_attr),
        print: |attr, p| _ = p.dimensions(attr.as_i64().as_slice()),
    }
    Dimensions as &'a [i64] = "a list of sizes" {
        from: |attr| words_of(attr, Type::I64).filter(|all| all.iter().all(|&size| is_size(size))),
        to: I64Array::to_attr,
        starts: |p| p.at_dimension(),
        parse: |p| Ok(I64Array::to_attr(&p.dimensions()?)),
        print: |attr, p| _ = p.dimensions(words_of(attr, Type::I64).unwrap_or_default()),
    }
    DictionaryArray as &'a [Attr] = "Array of dictionary attributes" {
        from: |attr| attr.as_array().filter(|all| all.iter().all(|it| it.as_dictionary().is_some())),
        to: |items| Attr::array(items),
    }
}
