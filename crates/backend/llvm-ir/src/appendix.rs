//! The declarations, helpers and strings that a module's code refers to.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use xopt_func::Func;
use xopt_ir::prelude::*;

use crate::syntax;

/// What follows the module's own symbols.
pub(crate) struct Appendix<'a> {
    ir: &'a Ir,
    /// The text that declares or defines each name.
    entries: IndexMap<String, String, FxBuildHasher>,
    strings: IndexMap<Vec<u8>, String, FxBuildHasher>,
    /// Whether the module defines a name that LLVM's optimizer could make up a call to.
    pub(crate) hides_library: bool,
}

/// Whether a symbol is more than the declaration of a function.
pub(crate) fn is_taken(ir: &Ir, symbol: Op) -> bool {
    !ir.is::<Func>(symbol) || ir.function_body(symbol).is_some()
}

impl<'a> Appendix<'a> {
    pub(crate) fn new(ir: &'a Ir, hides_library: bool) -> Appendix<'a> {
        Appendix { ir, entries: IndexMap::default(), strings: IndexMap::default(), hides_library }
    }

    pub(crate) fn into_text(self) -> String {
        self.entries.into_values().collect()
    }

    /// Fails if a call to the system's `name` would reach something of the module's instead.
    pub(crate) fn reserve(&self, user: Op, name: &str) -> Result {
        let ir = self.ir;
        let own = ir.symbol_in(ir.root(), Ident::new(name)).filter(|&it| is_taken(ir, it));
        own.map_or(Ok(()), |own| {
            let why = format_args!("it needs the system's '{name}', whose name is taken");
            Err(unsupported(ir, user, why).note(ir.loc(own), "by this"))
        })
    }

    /// Declares a function of LLVM or of a system library, and returns its name.
    pub(crate) fn import(
        &mut self,
        user: Op,
        result: &str,
        name: &str,
        inputs: &str,
    ) -> Result<String> {
        self.reserve(user, name)?;
        let own = self.ir.symbol_in(self.ir.root(), Ident::new(name));
        if own.is_none() && !self.entries.contains_key(name) {
            self.entries.insert(name.into(), format!("declare {result} @{name}({inputs})\n"));
        }
        Ok(syntax::global(name))
    }

    /// Defines a helper once, under a name that the module does not use, and returns that.
    pub(crate) fn define(&mut self, name: &str, text: impl FnOnce(&str) -> String) -> String {
        let mut name = format!("xopt.{name}");
        while self.ir.symbol_in(self.ir.root(), Ident::new(&name)).is_some() {
            name.push('_');
        }
        let global = syntax::global(&name);
        self.entries.entry(name).or_insert_with(|| text(&global));
        global
    }

    /// The address of a C string.
    pub(crate) fn string(&mut self, text: &[u8]) -> String {
        if !self.strings.contains_key(text) {
            let size = text.len() + 1;
            let bytes = syntax::string(&[text, b"\0"].concat());
            let name = self.define(&format!("text{}", self.strings.len()), |name| {
                format!("{name} = private unnamed_addr constant [{size} x i8] c{bytes}\n")
            });
            self.strings.insert(text.into(), name);
        }
        self.strings[text].clone()
    }
}

pub(crate) fn unsupported(ir: &Ir, op: impl Into<Op>, why: impl std::fmt::Display) -> Diagnostic {
    xopt_native::error(ir, op.into(), format_args!("cannot be written as LLVM IR: {why}"))
}
