//! Syntax that many dialects share.

use smallvec::SmallVec;

use super::{Argument, Parser, ValueName, ValueNames};
use crate::{Attr, DYNAMIC, OpState, Result, Type};

impl Parser<'_> {
    /// Reads `private @name(%a: i32 {attrs}) -> (i32 {attrs}) attributes {...} { body }`.
    ///
    /// Sets `sym_visibility`, `sym_name`, `function_type`, `arg_attrs` and `res_attrs`.
    pub fn function(&mut self, op: &mut OpState) -> Result {
        if let Some(visibility) =
            ["public", "private", "nested"].into_iter().find(|word| self.eat(word))
        {
            op.attr("sym_visibility", Attr::string(visibility));
        }
        op.attr("sym_name", Attr::string(self.symbol()?));

        let (args, ty, _) = self.function_signature(op, false)?;
        op.attr("function_type", ty);
        self.function_rest(op, &args, &["sym_visibility", "sym_name", "function_type"])
    }

    /// Reads `(%a: i32 {attrs}, ...) -> (i32 {attrs})`, and sets `arg_attrs` and `res_attrs`.
    /// Gives the named arguments, the function type, and whether there was a `...`.
    pub fn function_signature(
        &mut self,
        op: &mut OpState,
        may_be_variadic: bool,
    ) -> Result<(Vec<Argument>, Type, bool)> {
        let mut args = Vec::new();
        let mut inputs = SmallVec::new();
        let mut is_variadic = false;
        self.list("(", ")", |p| {
            let loc = p.loc();
            if is_variadic {
                return Err(p.error("variadic arguments must be in the end of the argument list"));
            }
            if may_be_variadic && p.eat("...") {
                is_variadic = true;
                return Ok(());
            }
            let name = if p.at_value() { Some(p.new_value()?) } else { None };
            match name {
                Some(_) if args.len() < inputs.len() => {
                    return Err(p.error_at(loc, "expected type instead of SSA identifier"));
                }
                None if !args.is_empty() => return Err(p.error_at(loc, "expected SSA identifier")),
                Some(_) => p.expect(":")?,
                None => {}
            }
            let (ty, attrs) = p.type_with_attrs()?;
            let loc = p.trailing_loc()?;
            args.extend(name.map(|name: ValueName| Argument { name, ty, loc }));
            inputs.push((ty, attrs));
            Ok(())
        })?;
        let results = if !self.eat("->") {
            SmallVec::new()
        } else if self.at("(") {
            self.list("(", ")", Self::type_with_attrs)?
        } else {
            smallvec::smallvec![(self.ty()?, None)]
        };

        let [input_types, result_types] =
            [("arg_attrs", inputs), ("res_attrs", results)].map(|(name, list)| {
                if list.iter().any(|it| it.1.is_some()) {
                    let all: Vec<Attr> = list
                        .iter()
                        .map(|it| it.1.unwrap_or_else(|| Attr::dictionary([])))
                        .collect();
                    op.attr(name, Attr::array(&all));
                }
                list.iter().map(|it| it.0).collect::<crate::Types>()
            });
        Ok((args, Type::function(&input_types, &result_types), is_variadic))
    }

    /// Reads `attributes {...} { body }`, either of which may be left out. The dictionary must not
    /// have the `inferred` names.
    pub fn function_rest(
        &mut self,
        op: &mut OpState,
        args: &[Argument],
        inferred: &[&str],
    ) -> Result {
        let dict_loc = self.loc();
        let mut written = OpState::new(op.name);
        self.attr_dict_with_keyword(&mut written)?;
        if let Some(name) = inferred.iter().find(|name| written.get(name).is_some()) {
            let text = "is an inferred attribute and should not be specified in the explicit attribute dictionary";
            return Err(self.error_at(dict_loc, format_args!("'{name}' {text}")));
        }
        op.props.iter_mut().zip(written.props).for_each(|(slot, given)| *slot = given.or(*slot));
        op.attrs.extend(written.attrs);

        if self.at("{") {
            let (loc, is_empty) = (self.loc(), self.is_at_empty_braces());
            self.raw_region(op, args, true)?;
            if is_empty && args.is_empty() {
                return Err(self.error_at(loc, "expected non-empty function body"));
            }
        }
        Ok(())
    }

    pub(super) fn is_at_empty_braces(&self) -> bool {
        self.text.get(super::lexer::skip_blank(self.text, self.token.end as usize)) == Some(&b'}')
    }

    fn type_with_attrs(&mut self) -> Result<(Type, Option<Attr>)> {
        let ty = self.ty()?;
        let entries = if self.at("{") { self.dictionary_entries()? } else { SmallVec::new() };
        Ok((ty, (!entries.is_empty()).then(|| Attr::dictionary(entries))))
    }

    /// Reads a list such as `[%i, 4]`: its values, and each constant, with [`DYNAMIC`] for a value.
    pub fn index_list(&mut self, open: &str, close: &str) -> Result<(ValueNames, Vec<i64>)> {
        let mut names = ValueNames::new();
        let constants = self.list_in(open, close, "in dynamic index list", |p| {
            if p.at_value() {
                p.value().map(|name| names.push(name)).map(|()| DYNAMIC)
            } else if p.at_integer() {
                p.integer()
            } else {
                Err(p.error("expected SSA value or integer"))
            }
        })?;
        Ok((names, constants.into_vec()))
    }
}
