//! The static description of a dialect's types and attributes.

use std::sync::OnceLock;

use smallvec::SmallVec;

use super::attached::Attached;
use super::{Hook, ParamDirective, PropField};
use crate::text::ParamFormat;
use crate::{Attr, Parser, Printer, Result, Type};

/// The parameters of a type or an attribute.
pub type Params = SmallVec<[Attr; 4]>;

/// All that the core knows of a kind of type or attribute. The [`typedef`](macro@crate::typedef)
/// macro describes the fields that are named as its arguments are.
#[non_exhaustive]
#[allow(missing_docs, clippy::type_complexity)]
pub struct KindDef {
    pub name: &'static str,
    pub doc: &'static str,
    /// Where it is defined.
    pub module: &'static str,
    /// One that is left out is its default, or else [`Attr::ABSENT`].
    pub params: &'static [PropField],
    /// Covers what follows the name.
    pub format: &'static str,
    /// One for each `custom` in the format, in order.
    pub directives: &'static [ParamDirective],
    pub alias: Option<&'static (dyn Fn(&[Attr]) -> Option<String> + Sync)>,
    pub recursive: bool,
    /// Its own interfaces.
    pub hooks: &'static [Hook],
    pub verify: Option<&'static (dyn Fn(&[Attr]) -> Result<(), String> + Sync)>,
    pub repr: Option<&'static (dyn Fn(&[Attr]) -> Type + Sync)>,
    /// Whether this attribute stands for poison.
    pub poison: bool,
    compiled: OnceLock<ParamFormat>,
    attached: OnceLock<Attached>,
}

opaque_debug!(KindDef);

// Definitions never change, and a type must not be harder to use than its hooks are.
impl std::panic::RefUnwindSafe for KindDef {}

impl KindDef {
    /// One with no parameters, defined in `module`.
    pub const fn new(name: &'static str, module: &'static str) -> KindDef {
        KindDef {
            name,
            doc: "",
            module,
            params: &[],
            format: "",
            directives: &[],
            alias: None,
            recursive: false,
            hooks: &[],
            verify: None,
            repr: None,
            poison: false,
            compiled: OnceLock::new(),
            attached: OnceLock::new(),
        }
    }

    /// The kind of the types or attributes that have this definition.
    pub const fn kind(&'static self) -> Kind {
        Kind(self)
    }

    pub(super) fn attached(&self) -> &Attached {
        self.attached.get_or_init(|| Attached::to_kind(self))
    }

    /// The parameters of one that is written with none.
    pub(crate) fn blank_params(&'static self) -> Params {
        self.format().blank.clone()
    }

    /// Whether the next token can begin what follows the name.
    pub fn starts(&'static self, p: &Parser<'_>) -> bool {
        self.format().starts(p)
    }

    fn format(&'static self) -> &'static ParamFormat {
        self.compiled.get_or_init(|| {
            ParamFormat::compile(self)
                .unwrap_or_else(|why| panic!("the format of '{}' is wrong: {why}", self.name))
        })
    }

    pub(super) fn check_format(&'static self) -> Result<(), String> {
        ParamFormat::compile(self).map(drop)
    }

    /// Reads what follows the name.
    pub fn parse_params(&'static self, p: &mut Parser<'_>) -> Result<Params> {
        let loc = p.loc();
        let params = self.format().parse(p)?;
        let checked = self.verify.map_or(Ok(()), |verify| verify(&params));
        checked.map(|()| params).map_err(|why| p.error_at(loc, why))
    }

    /// Writes what follows the name.
    pub fn print_params(&'static self, params: &[Attr], p: &mut Printer<'_>) {
        self.format().print(params, p);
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

    /// Its definition.
    pub fn def(self) -> &'static KindDef {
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
