//! What a call may lead to.

use rustc_hash::{FxHashMap, FxHashSet};
use xopt_func::Func;
use xopt_ir::Callee;
use xopt_ir::prelude::*;

use crate::services::{Service, system_name};

/// What an op hands control to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum CallTarget {
    Function(Ident),
    /// Any function that is used as a value.
    Indirect,
}

impl CallTarget {
    pub(crate) fn of(ir: &Ir, op: Op) -> Option<CallTarget> {
        if Service::of(ir, op) == Some(Service::Parallel) {
            return Some(CallTarget::Indirect);
        }
        match ir.interface::<dyn xopt_ir::Call>(op)?.callee(ir) {
            Callee::Symbol(name) => SymbolRef::from_attr(name).map(CallTarget::Function),
            Callee::Value(_) => Some(CallTarget::Indirect),
        }
    }
}

/// The targets that may run an op which passes `test`, themselves or through calls.
pub(crate) fn reaching(ir: &Ir, test: impl Fn(Op) -> bool) -> FxHashSet<CallTarget> {
    let mut callers = FxHashMap::<CallTarget, Vec<CallTarget>>::default();
    let mut open = Vec::new();
    for function in ir.isolated_children(ir.root()) {
        let Some(name) = ir.symbol_name(function) else { continue };
        let own = CallTarget::Function(name);
        // Outside code may call back.
        if ir.function_body(function).is_none()
            && Service::named(name).is_none()
            && system_name(name).is_none()
        {
            callers.entry(CallTarget::Indirect).or_default().push(own);
        }
        for op in ir.walk(function) {
            if test(op) {
                open.push(own);
            } else if let Some(target) = CallTarget::of(ir, op) {
                callers.entry(target).or_default().push(own);
            } else if ir.has_trait(op, Trait::ConstantLike)
                && let Some(name) = ir.constant(ir.result(op, 0)).and_then(SymbolRef::from_attr)
            {
                callers.entry(CallTarget::Function(name)).or_default().push(CallTarget::Indirect);
            }
        }
    }
    let mut found = FxHashSet::default();
    while let Some(target) = open.pop() {
        found.insert(target);
        open.extend(callers.remove(&target).unwrap_or_default());
    }
    found
}

/// A name for a new symbol beside `origin`, which starts as that one's does.
pub(crate) fn fresh_name(ir: &Ir, origin: Func, suffix: &str) -> Ident {
    let mut name = [origin.sym_name(ir).as_bytes(), b".", suffix.as_bytes()].concat();
    while ir.lookup_symbol(origin, Ident::new(&name)).is_some() {
        name.push(b'_');
    }
    Ident::new(name)
}

/// Adds a private function beside `origin`.
pub(crate) fn define(
    ir: &mut Ir,
    origin: Func,
    name: Ident,
    inputs: &[Type],
    body: impl FnOnce(&mut Ir, &[Value]) -> Values,
) -> Func {
    let function = ir.at(Point::after(origin), |ir| Func::define(ir, "", inputs, body));
    function.set_sym_name(ir, name).set_sym_visibility(ir, Some(Ident::new("private")))
}
