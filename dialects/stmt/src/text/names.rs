//! What names stand for, and the types that the text leaves to their uses.

use xopt_ir::LocKind;
use xopt_ir::prelude::*;

use super::lexer::Token;
use super::reader::Reader;
use super::{let_name, syntax, void_pointer};
use crate::is_pointer;

impl<'a> Reader<'a> {
    pub(super) fn add_argument(&mut self, name: Token<'a>) -> Value {
        let loc = self.loc(name);
        let value = self.ir.add_arg(self.entry(), Type::I32, loc);
        self.names.arguments.insert(name.text, value);
        self.names.order.push(name.text);
        self.names.untyped.insert(value);
        value
    }

    /// Puts the arguments after the declared ones in the order of their names. That of their first uses
    /// would change when the function is simplified.
    pub(super) fn sort_free_names(&mut self, declared: usize) {
        let entry = self.entry();
        let count = self.names.order.len();
        self.names.order[declared..].sort_unstable();
        for name in &self.names.order[declared..] {
            let old = self.names.arguments[name];
            let new = self.ir.add_arg(entry, self.ir.ty(old), self.ir.value_loc(old));
            self.ir.replace_all_uses(old, new);
        }
        self.ir.erase_args(entry, |index| (declared..count).contains(&index));
    }

    /// Binds the name of a `let`, and leaves it on the op for the printer.
    pub(super) fn bind_let(&mut self, name: Token<'a>, value: Value) {
        if let Some(op) = self.ir.defining_op(value)
            && self.ir.constant(value).is_none()
            && let_name(self.ir.loc(op)).is_none()
        {
            let named = LocKind::Name { name: name.text.into(), child: self.ir.loc(op) };
            self.ir.set_loc(op, Loc::new(named));
        }
        self.names.bound.insert(name.text, value);
    }

    /// The value of a name. One that is free becomes an argument.
    fn resolve(&mut self, name: Token<'a>) -> Value {
        let known = self.names.bound.get(name.text).or(self.names.arguments.get(name.text));
        known.copied().unwrap_or_else(|| self.add_argument(name))
    }

    pub(super) fn variable(&mut self, name: Token<'a>, stated: Option<Type>) -> Result<Value> {
        let value = self.resolve(name);
        let is_bound = self.names.bound.contains_key(name.text);
        if self.names.untyped.remove(&value) && !is_bound {
            let is_buffer = self.survey.indexed.contains(name.text);
            let unstated = if is_buffer { void_pointer() } else { Type::I32 };
            self.ir.set_type(value, stated.unwrap_or(unstated));
        }
        let ty = self.ir.ty(value);
        match stated.or((!is_bound && !is_pointer(ty)).then_some(Type::I32)) {
            Some(other) if other != ty && !(is_pointer(other) && is_pointer(ty)) => {
                let [here, before] = [other, ty].map(syntax);
                self.error(name, format_args!("'{}' is {here} here, but was {before}", name.text))
            }
            _ => Ok(value),
        }
    }

    /// The buffer or array that a name stands for.
    pub(super) fn memory(&mut self, name: Token<'a>) -> Result<Value> {
        let value = self.resolve(name);
        if self.names.untyped.contains(&value) {
            self.ir.set_type(value, void_pointer());
        }
        if !is_pointer(self.ir.ty(value)) {
            return self.error(name, format_args!("'{}' is not a buffer", name.text));
        }
        Ok(value)
    }

    /// Notes an access. An argument or array is a memref while all accesses to it are alike.
    pub(super) fn access(&mut self, buffer: Value, rank: usize, element: Option<Type>) {
        let ty = element.map(|it| Type::memref(&vec![DYNAMIC; rank], it.lane()));
        let ty = ty.filter(|it| !is_pointer(it.element()));
        if self.names.untyped.remove(&buffer) {
            self.ir.set_type(buffer, ty.unwrap_or_else(void_pointer));
        } else if self.ir.defining_op(buffer).is_none()
            && self.ir.ty(buffer).is_memref()
            && ty != Some(self.ir.ty(buffer))
        {
            self.ir.set_type(buffer, void_pointer());
        }
    }

    /// The type of the elements that are read from a buffer, where the text states none.
    pub(super) fn element(&self, name: Token, buffer: Value) -> Result<Type> {
        let ty = self.ir.ty(buffer);
        let stored = self.names.stored.get(&buffer).copied();
        if stored == Some(None) {
            return self.error(name, "the text does not say which part of the tuple is read");
        }
        let is_bound = self.names.bound.contains_key(name.text);
        let known = (ty.is_memref().then(|| ty.element()))
            .or(self.survey.elements.get(name.text).copied())
            .or(stored.flatten())
            .or((!is_bound).then_some(Type::I32));
        let text =
            format_args!("the text does not give the type of the elements of '{}'", name.text);
        known.map_or_else(|| self.error(name, text), Ok)
    }
}
