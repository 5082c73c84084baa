//! The Rust that a crate supplies, by name, in place of C++.

use std::cell::Cell;

use xopt_format::Argument;
use xopt_ir::define::{Hook, OpReader};
use xopt_ir::{Attr, Effects, Ir, Op, OpState, Parser, Printer, Result, Types};

pub(crate) type Function = &'static (dyn Fn(&[Attr]) -> Option<Attr> + Sync);
pub(crate) type Verify = &'static (dyn Fn(Op, &Ir) -> Result + Sync);
pub(crate) type EffectsOf = &'static (dyn Fn(Op, &Ir) -> Effects + Sync);

#[derive(Clone, Copy)]
#[allow(clippy::type_complexity)]
pub(crate) enum Code {
    Directive(
        &'static (dyn Fn(&mut OpReader<'_, '_>, &[Argument<'_>]) -> Result + Sync),
        &'static (dyn Fn(Op, &Ir, &mut Printer<'_>, &[Argument<'_>]) + Sync),
    ),
    Function(Function),
    Parser(
        &'static (dyn Fn(&mut Parser<'_>, &mut OpState) -> Result + Sync),
        &'static (dyn Fn(Op, &Ir, &mut Printer<'_>) + Sync),
    ),
    Verifier(Verify),
    Inference(&'static (dyn Fn(Op, &Ir) -> Result<Types> + Sync)),
    Effects(EffectsOf),
    /// A fold or a pattern.
    Rewrite(Hook),
}

struct Supplied {
    name: String,
    code: Code,
    is_used: Cell<bool>,
}

#[derive(Default)]
pub(crate) struct Hooks(Vec<Supplied>);

impl Hooks {
    pub(crate) fn add(&mut self, name: &str, code: Code) {
        self.0.push(Supplied { name: name.into(), code, is_used: Cell::new(false) });
    }

    /// The hooks for an op or a directive.
    pub(crate) fn named(&self, name: &str) -> Vec<Code> {
        let found = self.0.iter().filter(|it| it.name == name);
        found.inspect(|it| it.is_used.set(true)).map(|it| it.code).collect()
    }

    /// The hook for a C++ name. Either may leave out namespaces that the other has.
    pub(crate) fn function(&self, path: &str) -> Option<Function> {
        let ends_with = |long: &str, short: &str| {
            long.strip_suffix(short.trim_start_matches("::"))
                .is_some_and(|rest| rest.is_empty() || rest.ends_with("::"))
        };
        self.0.iter().find_map(|it| match it.code {
            Code::Function(function) if ends_with(path, &it.name) || ends_with(&it.name, path) => {
                it.is_used.set(true);
                Some(function)
            }
            _ => None,
        })
    }

    /// The name of a hook that nothing has asked for, and what it should have named.
    pub(crate) fn unused(&self) -> Option<(&str, &'static str)> {
        let unused = self.0.iter().find(|it| !it.is_used.get())?;
        let wanted = match unused.code {
            Code::Directive(..) => "directive",
            Code::Function(_) => "C++ function or class",
            _ => "op",
        };
        Some((&unused.name, wanted))
    }
}
