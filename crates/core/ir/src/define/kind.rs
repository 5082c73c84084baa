//! The static description of a dialect's types and attributes.

use std::sync::OnceLock;

use smallvec::SmallVec;

use super::property::PropertyHooks;
use crate::text::ParamFormat;
use crate::{Attr, Parser, Printer, Result, Type};

pub type Params = SmallVec<[Attr; 4]>;

type CheckParams = fn(&[Attr]) -> Result<(), String>;

pub struct Param {
    pub name: &'static str,
    pub hooks: PropertyHooks,
}

pub struct KindDef {
    pub name: &'static str,
    pub doc: &'static str,
    pub module: &'static str,
    pub params: &'static [Param],
    /// Covers what follows the name.
    pub format: &'static str,
    pub verify: Option<CheckParams>,
    /// The builtin type that holds the values of this type.
    pub repr: Option<fn(&[Attr]) -> Type>,
    /// Whether this attribute stands for poison.
    pub poison: bool,
    pub compiled: OnceLock<ParamFormat>,
}

impl KindDef {
    pub const fn kind(&'static self) -> Kind {
        Kind(self)
    }

    fn format(&self) -> &ParamFormat {
        self.compiled.get_or_init(|| {
            ParamFormat::compile(self)
                .unwrap_or_else(|why| panic!("the format of '{}' is wrong: {why}", self.name))
        })
    }

    pub(super) fn check_format(&self) -> Result<(), String> {
        ParamFormat::compile(self).map(drop)
    }

    /// Reads what follows the name.
    pub fn parse_params(&self, p: &mut Parser<'_>) -> Result<Params> {
        let loc = p.loc();
        let params = self.format().parse(self, p)?;
        let checked = self.verify.map_or(Ok(()), |verify| verify(&params));
        checked.map(|()| params).map_err(|why| p.error_at(loc, why))
    }

    /// Writes what follows the name.
    pub fn print_params(&self, params: &[Attr], p: &mut Printer<'_>) {
        self.format().print(self, params, p);
    }
}

/// One of the types or attributes that dialects define, apart from its parameters.
#[derive(Clone, Copy)]
pub struct Kind(&'static KindDef);

impl Kind {
    /// The full name, such as `arith.fastmath`.
    pub fn name(self) -> &'static str {
        self.0.name
    }

    pub(crate) fn def(self) -> &'static KindDef {
        self.0
    }
}

impl PartialEq for Kind {
    fn eq(&self, other: &Kind) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Kind {}

impl std::hash::Hash for Kind {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

impl std::fmt::Debug for Kind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.0.name)
    }
}
