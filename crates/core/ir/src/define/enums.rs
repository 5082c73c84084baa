//! Rust enums as attributes: one case, or a set of flags.

use std::marker::PhantomData;

use super::{Kind, Property};
use crate::{ArithFlags, Attr, AttrKind, Parser, Printer, Result, Type};

/// An enum defined with [`attribute`](crate::attribute).
pub trait Enum: Copy + 'static {
    #[doc(hidden)]
    const DEF: &'static EnumDef;

    /// The number of this case.
    fn value(self) -> i64;

    /// The word for this case.
    fn keyword(self) -> &'static str {
        Self::DEF.cases.iter().find(|case| case.1 == self.value()).map_or("", |case| case.0)
    }
}

/// An [`Enum`] as a value.
pub struct EnumDef {
    /// The keyword and the number of each case.
    pub cases: &'static [(&'static str, i64)],
    /// For flags, what is printed between them.
    pub separator: Option<&'static str>,
    /// The dialect attribute that wraps the number, if one does.
    pub wrapper: Option<&'static (dyn Fn() -> Kind + Sync)>,
    /// The bits in the number.
    pub width: u32,
    /// Whether its cases are the [`ArithFlags`] that have their keywords.
    pub arithmetic: bool,
}

opaque_debug!(EnumDef);

impl EnumDef {
    /// The flags that the cases in `number` stand for.
    pub(crate) const fn arith_flags(&self, number: i64) -> ArithFlags {
        let mut flags = ArithFlags::empty();
        let mut cases = if self.arithmetic { self.cases } else { &[] };
        while let [(keyword, bits), rest @ ..] = cases {
            if number & *bits == *bits {
                flags = flags.union(ArithFlags::of_keyword(keyword));
            }
            cases = rest;
        }
        flags
    }

    /// The number that an attribute holds, if it is of this enum's form.
    pub fn number(&self, attr: Attr) -> Option<i64> {
        let bare = match (attr.kind(), self.wrapper) {
            (AttrKind::Dialect { kind, params: [number] }, Some(wrapper)) if *kind == wrapper() => {
                *number
            }
            (_, None) => attr,
            _ => return None,
        };
        if bare.ty()? == Type::int(self.width) { bare.as_i64() } else { None }
    }

    /// The attribute for a number.
    pub fn attr(&self, number: i64) -> Attr {
        let bare = Attr::from_i64(Type::int(self.width), number);
        self.wrapper.map_or(bare, |wrapper| {
            Attr::new(AttrKind::Dialect { kind: wrapper(), params: &[bare] })
        })
    }

    /// Whether the next token begins one.
    pub fn starts(&self, p: &Parser<'_>) -> bool {
        match self.wrapper {
            Some(wrapper) => p.at_dialect_attr() || wrapper().def().starts(p),
            None => self.starts_bare(p),
        }
    }

    /// Whether one of its keywords is next.
    pub fn starts_bare(&self, p: &Parser<'_>) -> bool {
        p.at_string()
            || self.separator.is_some() && p.at("none")
            || self.cases.iter().any(|case| p.at(case.0))
    }

    /// Reads the form that a format string has: `slt`, or `<nsw>` for a wrapped one.
    pub fn parse(&self, p: &mut Parser<'_>) -> Result<Attr> {
        match self.wrapper {
            Some(wrapper) => p.stripped_attr(wrapper()),
            None => self.parse_bare(p),
        }
    }

    /// Writes what [`EnumDef::parse`] reads.
    pub fn print(&self, attr: Attr, p: &mut Printer<'_>) {
        match attr.kind() {
            AttrKind::Dialect { .. } => _ = p.stripped_attr(attr),
            _ => self.print_bare(attr, p),
        }
    }

    /// Reads keywords, and gives their number.
    pub fn parse_bare(&self, p: &mut Parser<'_>) -> Result<Attr> {
        let mut number = self.parse_case(p)?;
        while self.separator.is_some_and(|separator| p.eat(separator.trim())) {
            number |= self.parse_case(p)?;
        }
        Ok(Attr::from_i64(Type::int(self.width), number))
    }

    fn parse_case(&self, p: &mut Parser<'_>) -> Result<i64> {
        let loc = p.loc();
        let word = if p.at_string() {
            p.string()?.as_bytes()
        } else {
            p.keyword().unwrap_or("").as_bytes()
        };
        match self.cases.iter().find(|case| case.0.as_bytes() == word) {
            Some(case) => Ok(case.1),
            None if self.separator.is_some() && word == b"none" => Ok(0),
            None => {
                let words: Vec<&str> = self.cases.iter().map(|case| case.0).collect();
                let wanted = "string or keyword containing one of the following enum values";
                Err(p.error_at(loc, format_args!("expected {wanted} [{}]", words.join(", "))))
            }
        }
    }

    /// Writes the keywords of a number.
    pub fn print_bare(&self, attr: Attr, p: &mut Printer<'_>) {
        let number = attr.as_i64().unwrap_or_default();
        if let Some(case) = self.cases.iter().find(|case| case.1 == number) {
            if case.0.contains('-') {
                p.string(case.0)
            } else {
                p.text(case.0)
            };
            return;
        }
        // A case of several bits stands for those that it includes.
        let set = || self.cases.iter().filter(|case| case.1 != 0 && case.1 & number == case.1);
        let is_included = |bits: i64| set().any(|other| other.1 != bits && other.1 & bits == bits);
        let words: Vec<&str> =
            set().filter(|case| !is_included(case.1)).map(|case| case.0).collect();
        p.text(&if number == 0 {
            "none".into()
        } else {
            words.join(self.separator.unwrap_or(","))
        });
    }
}

impl Parser<'_> {
    /// Reads the bare keyword of one of an enum's cases, if one is next.
    pub fn eat_case<E: Enum + Property<Value<'static> = E>>(&mut self) -> Option<E> {
        let case = E::DEF.cases.iter().find(|case| !case.0.is_empty() && self.eat(case.0))?;
        E::from_attr(E::DEF.attr(case.1))
    }
}

/// A set of the cases of an enum whose numbers are bits.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Flags<E>(i64, PhantomData<E>);

impl<E: Enum> Flags<E> {
    /// Whether a case, or every bit of a compound one, is in the set.
    pub fn contains(self, flag: E) -> bool {
        self.0 & flag.value() == flag.value()
    }

    /// Whether no case is in the set.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The set less a case.
    pub fn without(self, flag: E) -> Flags<E> {
        Flags(self.0 & !flag.value(), PhantomData)
    }
}

impl<E> Clone for Flags<E> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<E> Copy for Flags<E> {}

impl<E> Default for Flags<E> {
    fn default() -> Self {
        Flags(0, PhantomData)
    }
}

impl<E: Enum> From<E> for Flags<E> {
    fn from(flag: E) -> Flags<E> {
        Flags(flag.value(), PhantomData)
    }
}

impl<E: Enum, T: Into<Flags<E>>> std::ops::BitOr<T> for Flags<E> {
    type Output = Flags<E>;

    fn bitor(self, other: T) -> Flags<E> {
        Flags(self.0 | other.into().0, PhantomData)
    }
}

impl<E: Enum, T: Into<Flags<E>>> std::ops::BitAnd<T> for Flags<E> {
    type Output = Flags<E>;

    fn bitand(self, other: T) -> Flags<E> {
        Flags(self.0 & other.into().0, PhantomData)
    }
}

impl<E: Enum> Property for Flags<E> {
    type Value<'a> = Flags<E>;
    const SUMMARY: &'static str = "a set of flags";
    const CASES: Option<&'static EnumDef> = Some(E::DEF);

    fn from_attr(attr: Attr) -> Option<Flags<E>> {
        E::DEF.number(attr).map(|bits| Flags(bits, PhantomData))
    }

    fn to_attr(flags: Flags<E>) -> Attr {
        E::DEF.attr(flags.0)
    }

    fn starts(p: &Parser<'_>) -> bool {
        E::DEF.starts(p)
    }

    fn parse(p: &mut Parser<'_>) -> Result<Attr> {
        E::DEF.parse(p)
    }

    fn print(attr: Attr, p: &mut Printer<'_>) {
        E::DEF.print(attr, p);
    }
}
