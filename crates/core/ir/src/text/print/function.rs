//! Syntax that many dialects share.

use super::{Printer, Show};
use crate::{Attr, DYNAMIC, Function, Ir, Op, Type, Value};

impl Printer<'_> {
    /// Writes a [`Function`] as [`Parser::function`](crate::Parser::function) reads it.
    pub fn function(&mut self, op: impl Into<Op>, ir: &Ir) -> &mut Self {
        let op = op.into();
        self.text(" ");
        if let Some(visibility) = ir.attr(op, "sym_visibility").and_then(Attr::as_string) {
            self.bytes(visibility.as_bytes()).text(" ");
        }
        if let Some(name) = ir.symbol_name(op) {
            self.symbol(name);
        }
        self.function_signature(op, ir, false).attr_dict_with_keyword(
            op,
            &["sym_name", "sym_visibility", "function_type", "arg_attrs", "res_attrs"],
        );
        if let Some(body) = ir.function_body(op) {
            self.text(" ").region(body, Show::Body);
        }
        self
    }

    /// Writes what [`Parser::function_signature`](crate::Parser::function_signature) reads.
    pub fn function_signature(&mut self, op: Op, ir: &Ir, is_variadic: bool) -> &mut Self {
        let ty = ir.interface::<dyn Function>(op).map(|function| function.function_type(ir));
        let (inputs, results) = ty.and_then(Type::signature).unwrap_or_default();
        let attrs_of = |name: &str, index: usize| {
            ir.attr(op, name)?
                .as_array()?
                .get(index)
                .copied()
                .filter(|it| it.as_dictionary() != Some(&[]))
        };
        let body = ir.function_body(op);
        let args =
            body.and_then(|body| ir.entry_block(body)).map_or(&[][..], |entry| ir.args(entry));
        self.text("(").separated(inputs.iter().enumerate(), |p, (index, &ty)| {
            let attrs = attrs_of("arg_attrs", index);
            match args.get(index) {
                Some(&arg) => {
                    p.value(arg).text(": ").ty(ty);
                    // As in MLIR, these use the aliases that there are, and ask for none.
                    let visits = p.visits.len();
                    if let Some(attrs) = attrs {
                        p.text(" ").attr(attrs);
                    }
                    p.visits.truncate(visits);
                    p.argument_loc(arg)
                }
                None => p.type_with_attrs(ty, attrs),
            };
        });
        if is_variadic {
            self.text(if inputs.is_empty() { "..." } else { ", ..." });
        }
        self.text(")");
        if (0..results.len()).any(|index| attrs_of("res_attrs", index).is_some()) {
            let each = |p: &mut Self, (index, &ty)| {
                _ = p.type_with_attrs(ty, attrs_of("res_attrs", index))
            };
            self.text(" -> (").separated(results.iter().enumerate(), each).text(")");
        } else {
            self.arrow_types(results);
        }
        self
    }

    fn type_with_attrs(&mut self, ty: Type, attrs: Option<Attr>) -> &mut Self {
        if let Some(attrs) = attrs { self.ty(ty).text(" ").attr(attrs) } else { self.ty(ty) }
    }

    /// Writes a list such as `%i, 4`: each constant, and the next value where one is [`DYNAMIC`].
    pub fn index_list(&mut self, values: &[Value], constants: &[i64]) -> &mut Self {
        let mut values = values.iter();
        self.separated(constants, |p, &constant| {
            match (constant == DYNAMIC).then(|| values.next()).flatten() {
                Some(&value) => p.value(value),
                None => p.integer(constant),
            };
        })
    }
}
