//! Globals, functions, and what they refer to.

use std::fmt::Write;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use xopt_func::Func;
use xopt_ir::prelude::*;
use xopt_ir::{Module, Visibility};
use xopt_native::ops::Global;

use crate::arithmetic::is_library_name;
use crate::{function, spell};

/// LLVM has no short way to write a constant that repeats, unless it is zero.
const MAX_REPEATED_BYTES: usize = 1 << 28;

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
fn is_taken(ir: &Ir, symbol: Op) -> bool {
    !ir.is::<Func>(symbol) || ir.function_body(symbol).is_some()
}

impl Appendix<'_> {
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
        Ok(spell::global(name))
    }

    /// Defines a helper once, under a name that the module does not use, and returns that.
    pub(crate) fn define(&mut self, name: &str, text: impl FnOnce(&str) -> String) -> String {
        let mut name = format!("xopt.{name}");
        while self.ir.symbol_in(self.ir.root(), Ident::new(&name)).is_some() {
            name.push('_');
        }
        let global = spell::global(&name);
        self.entries.entry(name).or_insert_with(|| text(&global));
        global
    }

    /// The address of a C string.
    pub(crate) fn string(&mut self, text: &[u8]) -> String {
        if !self.strings.contains_key(text) {
            let size = text.len() + 1;
            let bytes = spell::string(&[text, b"\0"].concat());
            let name = self.define(&format!("text{}", self.strings.len()), |name| {
                format!("{name} = private unnamed_addr constant [{size} x i8] c{bytes}\n")
            });
            self.strings.insert(text.into(), name);
        }
        self.strings[text].clone()
    }
}

pub(crate) fn unsupported(ir: &Ir, op: impl Into<Op>, why: impl std::fmt::Display) -> Diagnostic {
    let op = op.into();
    let text = format!("cannot be written as LLVM IR: {why}");
    // The user wrote no op of the lowered dialect.
    match ir.name(op).dialect_name() {
        "xopt" => Diagnostic::error(ir.loc(op), format_args!("this op {text}")),
        _ => ir.error(op, text),
    }
}

pub(crate) fn write(ir: &Ir) -> Result<String> {
    let body = Module::from_op_unchecked(ir.root()).body(ir);
    let hides_library = ir
        .ops(body)
        .filter(|&op| is_taken(ir, op))
        .filter_map(|op| ir.symbol_name(op))
        .any(|name| is_library_name(&name.to_string()));
    let (entries, strings) = Default::default();
    let mut appendix = Appendix { ir, entries, strings, hides_library };
    let mut text = String::new();
    for op in ir.ops(body) {
        let name = ir.symbol_name(op).map_or(&[][..], Ident::as_bytes);
        if name.contains(&0)
            || name.starts_with(b"\x01")
            || name.is_empty() && ir.symbol_name(op).is_some()
        {
            return Err(unsupported(ir, op, "LLVM does not allow its name"));
        }
        if name.starts_with(b"llvm.") && (ir.is::<Global>(op) || ir.function_body(op).is_some()) {
            return Err(unsupported(ir, op, "names that begin with 'llvm.' are reserved"));
        }
        if let Some(global) = ir.cast(op) {
            text += &write_global(ir, global)?;
        } else if let Some(func) = ir.cast(op) {
            text += &function::write(ir, func, &mut appendix)?;
        } else {
            return Err(unsupported(ir, op, "it is outside any function"));
        }
        text.push('\n');
    }
    Ok(appendix.entries.into_values().fold(text, |text, entry| text + &entry))
}

pub(crate) fn linkage(ir: &Ir, definition: impl Into<Op>) -> &'static str {
    if ir.visibility(definition) == Visibility::Private { "internal " } else { "" }
}

fn write_global(ir: &Ir, op: Global) -> Result<String> {
    let name = spell::global(op.sym_name(ir));
    let size = op.bytes(ir) as usize;
    let kind = if op.is_constant(ir) { "constant" } else { "global" };
    let Some(contents) = op.contents(ir).map(Ident::as_bytes) else {
        return Ok(format!("{name} = external {kind} [{size} x i8]\n"));
    };
    let mut text = format!("{name} = {}{kind} [{size} x i8] ", linkage(ir, op));
    if size == 0 || contents.iter().all(|&byte| byte == 0) {
        text += "zeroinitializer";
    } else if size > contents.len().max(MAX_REPEATED_BYTES) {
        return Err(unsupported(ir, op, "a splat other than zero is past the limit of 256 MiB"));
    } else {
        _ = write!(text, "c{}", spell::string(&contents.repeat(size / contents.len())));
    }
    Ok(format!("{text}, align {}\n", op.alignment(ir)))
}
