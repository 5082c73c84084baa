//! Constraints, attribute forms and bits of syntax that several ops share.

use xopt_ir::prelude::*;

constraint! {
    pub(crate) RankedOrNot = "ranked or unranked memref of any type values", |ty| ty.is_memref();
    pub(crate) Strided = "strided memref of any type values", |ty| ty.strides().is_some();
}

macro_rules! confined_integers {
    ($($(#[$doc:meta])* $name:ident: $int:ty = $summary:literal, $admits:expr;)*) => {$(
        $(#[$doc])*
        pub enum $name {}

        impl Property for $name {
            type Value<'a> = $int;
            const SUMMARY: &'static str = $summary;

            fn from_attr(attr: Attr) -> Option<$int> {
                <$int>::from_attr(attr).filter($admits)
            }

            fn to_attr(value: $int) -> Attr {
                <$int>::to_attr(value)
            }

            fn parse(p: &mut Parser) -> Result<Attr> {
                <$int>::parse(p)
            }

            fn print(attr: Attr, p: &mut Printer) {
                <$int>::print(attr, p);
            }
        }
    )*};
}

confined_integers! {
    /// An alignment in bytes, as an `i64` that is a power of two.
    Alignment: i64 =
        "64-bit signless integer attribute whose value is positive and whose value is a power of two > 0",
        |&bytes| bytes > 0 && bytes.count_ones() == 1;
    /// How long prefetched data should stay cached, as an `i32` from 0 (not at all) to 3.
    Locality: i32 =
        "32-bit signless integer attribute whose minimum value is 0 whose maximum value is 3",
        |hint| (0..=3).contains(hint);
    /// An `i32` above zero.
    Positive: i32 = "32-bit signless integer attribute whose value is positive", |&value| value > 0;
}

/// Reads the type of a ranked memref.
pub fn parse_memref_type(p: &mut Parser) -> Result<Type> {
    let loc = p.loc();
    let ty = p.ty()?;
    if ty.is_memref() && ty.rank().is_some() {
        return Ok(ty);
    }
    let text = format!("invalid kind of type specified: expected builtin.memref, but found '{ty}'");
    Err(p.error_at(loc, text))
}

/// The syntax `, read, locality<3>, data` of the `memref` and `affine` prefetch ops.
#[derive(Debug)]
pub enum PrefetchHint {}

impl PrefetchHint {
    /// The attributes that it stands for.
    pub const ATTRS: [&str; 3] = ["isWrite", "localityHint", "isDataCache"];

    /// Reads it into the attributes of `op`.
    pub fn parse(p: &mut Parser, op: &mut OpState) -> Result {
        let choice = |p: &mut Parser, what: &str, [first, second]: [&str; 2]| {
            p.expect(",")?;
            let loc = p.loc();
            let word = p.keyword()?;
            if word == first || word == second {
                return Ok(word == first);
            }
            Err(p.error_at(loc, format_args!("{what} has to be '{first}' or '{second}'")))
        };
        op.attr("isWrite", !choice(p, "rw specifier", ["read", "write"])?);
        [",", "locality", "<"].into_iter().try_for_each(|token| p.expect(token))?;
        op.attr("localityHint", p.attr_of(Type::I32)?);
        p.expect(">")?;
        op.attr("isDataCache", choice(p, "cache type", ["data", "instr"])?);
        Ok(())
    }

    /// Writes it.
    pub fn print(p: &mut Printer, is_write: bool, locality: i32, is_data: bool) {
        p.text(if is_write { ", write" } else { ", read" }).text(", locality<");
        p.integer(locality.into()).text(if is_data { ">, data" } else { ">, instr" });
    }
}

/// An error that, as in MLIR, does not begin with the name of its op.
pub(crate) fn plain_error(ir: &Ir, op: impl Into<Op>, text: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(ir.loc(op), text)
}
