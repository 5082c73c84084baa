//! The forms of attribute that the dialect's fields and parameters need, beside the usual ones.

use xopt_ir::prelude::*;

macro_rules! restricted {
    ($($name:ident = $summary:literal, |$attr:ident| $admits:expr;)*) => {$(
        #[doc = concat!("Admits, as an [`Attr`]: ", $summary, ".")]
        pub enum $name {}

        impl Property for $name {
            type Value<'a> = Attr;
            const SUMMARY: &'static str = $summary;

            fn from_attr($attr: Attr) -> Option<Attr> {
                $admits.then_some($attr)
            }

            fn to_attr(attr: Attr) -> Attr {
                attr
            }
        }
    )*};
}

restricted! {
    IntegerAttr = "arbitrary integer attribute", |attr| matches!(attr.kind(), AttrKind::Int { .. });
    ByteAttr = "8-bit signless integer attribute", |attr| attr.ty() == Some(Type::I8) && attr.as_i64().is_some();
    ArrayAttr = "array attribute", |attr| attr.as_array().is_some();
    SymbolPath = "symbol reference attribute", |attr| matches!(attr.kind(), AttrKind::Symbol(_));
    LocationAttr = "location", |attr| matches!(attr.kind(), AttrKind::Loc(_));
    DistinctAttr = "distinct attribute", |attr| matches!(attr.kind(), AttrKind::Distinct { .. });
    DiNode = "debug information", |attr| matches!(attr.kind(), AttrKind::Dialect { kind, .. } if kind.name().starts_with("llvm.di_"));
}

/// An array whose items a format writes with their types and their dialects' names.
pub struct InFull<T>(std::marker::PhantomData<T>);

impl<T: Property> Property for InFull<T> {
    type Value<'a> = Vec<T::Value<'a>>;
    const SUMMARY: &'static str = Vec::<T>::SUMMARY;

    fn from_attr(attr: Attr) -> Option<Self::Value<'static>> {
        Vec::<T>::from_attr(attr)
    }

    fn to_attr(items: Self::Value<'_>) -> Attr {
        Vec::<T>::to_attr(items)
    }
}

/// An integer of 64 bits, read as unsigned.
pub enum U64 {}

impl Property for U64 {
    type Value<'a> = u64;
    const SUMMARY: &'static str = "64-bit integer attribute, read as unsigned";

    fn from_attr(attr: Attr) -> Option<u64> {
        i64::from_attr(attr).map(|it| it as u64)
    }

    fn to_attr(value: u64) -> Attr {
        i64::to_attr(value as i64)
    }

    fn starts(p: &Parser<'_>) -> bool {
        p.at_integer()
    }

    fn parse(p: &mut Parser<'_>) -> Result<Attr> {
        p.attr_of(Type::I64)
    }

    fn print(attr: Attr, p: &mut Printer<'_>) {
        p.display(Self::from_attr(attr).unwrap_or_default());
    }
}

/// A constant of the DWARF standard, such as `DW_TAG_member`, held by its name. `KIND` is a place in
/// the list `TAG`, `ATE`, `LANG`, `CC`, `OP`.
pub enum Dwarf<const KIND: usize> {}

/// `DW_TAG_...`
pub type DwarfTag = Dwarf<0>;
/// `DW_ATE_...`
pub type DwarfEncoding = Dwarf<1>;
/// `DW_LANG_...`
pub type DwarfLanguage = Dwarf<2>;
/// `DW_CC_...`
pub type DwarfConvention = Dwarf<3>;
/// `DW_OP_...`
pub type DwarfOperation = Dwarf<4>;

impl<const KIND: usize> Property for Dwarf<KIND> {
    type Value<'a> = Ident;
    const SUMMARY: &'static str = ["DW_TAG_", "DW_ATE_", "DW_LANG_", "DW_CC_", "DW_OP_"][KIND];

    fn from_attr(attr: Attr) -> Option<Ident> {
        attr.as_string()
    }

    fn to_attr(name: Ident) -> Attr {
        Attr::string(name)
    }

    fn starts(p: &Parser<'_>) -> bool {
        !p.at("]") && !p.at(">")
    }

    fn parse(p: &mut Parser<'_>) -> Result<Attr> {
        let loc = p.loc();
        match p.keyword()? {
            word if word.starts_with(Self::SUMMARY) => Ok(Attr::string(word)),
            word => {
                Err(p.error_at(loc, format_args!("expected {}..., but got {word}", Self::SUMMARY)))
            }
        }
    }

    fn print(attr: Attr, p: &mut Printer<'_>) {
        if let Some(name) = attr.as_string() {
            p.display(name);
        }
    }
}

/// The flags of debug information, written `Public` or `"Public|Virtual"`: a subprogram's, or any other's.
pub enum DiFlags<const SUBPROGRAM: bool> {}

#[rustfmt::skip]
const NODE_FLAGS: &[(&str, u32)] = &[
    ("Public", 3), ("Protected", 2), ("Private", 1), ("Bit0", 1), ("Bit1", 2), ("Zero", 0),
    ("FwdDecl", 1 << 2), ("AppleBlock", 1 << 3), ("ReservedBit4", 1 << 4), ("Virtual", 1 << 5),
    ("Artificial", 1 << 6), ("Explicit", 1 << 7), ("Prototyped", 1 << 8), ("ObjcClassComplete", 1 << 9),
    ("ObjectPointer", 1 << 10), ("Vector", 1 << 11), ("StaticMember", 1 << 12), ("LValueReference", 1 << 13),
    ("RValueReference", 1 << 14), ("ExportSymbols", 1 << 15), ("SingleInheritance", 1 << 16),
    ("MultipleInheritance", 1 << 16), ("VirtualInheritance", 1 << 16), ("IntroducedVirtual", 1 << 18),
    ("BitField", 1 << 19), ("NoReturn", 1 << 20), ("TypePassByValue", 1 << 22), ("TypePassByReference", 1 << 23),
    ("EnumClass", 1 << 24), ("Thunk", 1 << 25), ("NonTrivial", 1 << 26), ("BigEndian", 1 << 27),
    ("LittleEndian", 1 << 28), ("AllCallsDescribed", 1 << 29),
];

#[rustfmt::skip]
const SUBPROGRAM_FLAGS: &[(&str, u32)] = &[
    ("Virtual", 1), ("PureVirtual", 2), ("LocalToUnit", 4), ("Definition", 8), ("Optimized", 16), ("Pure", 32),
    ("Elemental", 64), ("Recursive", 128), ("MainSubprogram", 256), ("Deleted", 512), ("ObjCDirect", 2048),
];

impl<const SUBPROGRAM: bool> DiFlags<SUBPROGRAM> {
    const NAMES: &'static [(&'static str, u32)] =
        if SUBPROGRAM { SUBPROGRAM_FLAGS } else { NODE_FLAGS };
}

impl<const SUBPROGRAM: bool> Property for DiFlags<SUBPROGRAM> {
    type Value<'a> = u32;
    const SUMMARY: &'static str = "flags of debug information";

    fn from_attr(attr: Attr) -> Option<u32> {
        u32::from_attr(attr)
    }

    fn to_attr(bits: u32) -> Attr {
        u32::to_attr(bits)
    }

    fn starts(_: &Parser<'_>) -> bool {
        true
    }

    fn parse(p: &mut Parser<'_>) -> Result<Attr> {
        let loc = p.loc();
        let text = if p.at_string() { p.string()?.to_string() } else { p.keyword()?.into() };
        let mut bits = 0;
        for word in text.split('|').map(str::trim) {
            let flag = Self::NAMES.iter().find(|it| it.0 == word);
            bits |= flag.ok_or_else(|| p.error_at(loc, format_args!("unknown flag '{word}'")))?.1;
        }
        Ok(u32::to_attr(bits))
    }

    fn print(attr: Attr, p: &mut Printer<'_>) {
        let mut bits = u32::from_attr(attr).unwrap_or_default();
        let mut words = Vec::new();
        for (index, &(name, flag)) in Self::NAMES.iter().enumerate() {
            if flag != 0 && bits & flag == flag {
                words.push(name);
                // The three kinds of access share two bits.
                if !SUBPROGRAM && index < 3 {
                    bits &= !flag;
                }
            }
        }
        p.keyword_or_string(Ident::new(words.join("|")));
    }
}
