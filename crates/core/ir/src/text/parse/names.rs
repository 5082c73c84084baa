//! The names of values and blocks, which may be used before they are defined.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::defined::{Defined, Definitions, ValueName};
use super::locs::WrittenLoc;
use super::{Parser, TokenKind, ascii};
use crate::{Block, Diagnostic, Loc, OpState, Result, Type, Value, Values};

/// Stands for every name among those that are lost.
pub(super) const ANY_NAME: &[u8] = b"%";

/// A list of names.
pub type ValueNames = SmallVec<[ValueName; 4]>;

/// An argument of a region's entry block, named ahead of the region.
#[derive(Clone, Copy)]
pub struct Argument {
    pub(super) name: ValueName,
    pub(super) ty: Type,
    pub(super) loc: Option<WrittenLoc>,
}

impl Argument {
    /// An argument of this name and type.
    pub fn new(name: ValueName, ty: Type) -> Argument {
        Argument { name, ty, loc: None }
    }

    /// Its type.
    pub fn ty(&self) -> Type {
        self.ty
    }
}

struct Label {
    block: Block,
    /// Where it was first used, until it is defined.
    awaited: Option<u32>,
}

#[derive(Default)]
pub(super) struct Names<'a> {
    values: Definitions,
    /// For each name that is yet to be defined: by result number, a stand-in and its first use.
    forward: FxHashMap<&'a [u8], FxHashMap<u32, (Value, u32)>>,
    /// The stand-ins whose definitions have been met. An op that is still being read may hold one.
    pub(super) met: FxHashMap<Value, Value>,
    labels: FxHashMap<&'a [u8], Label>,
    regions: u32,
    /// The names of the results of ops that could not be read.
    lost: Vec<&'a [u8]>,
}

/// What a region hides of the one around it.
pub(super) struct Scope<'a> {
    values: usize,
    lost: usize,
    labels: FxHashMap<&'a [u8], Label>,
}

impl<'a> Names<'a> {
    pub(super) fn lose(&mut self, name: &'a [u8]) {
        self.forward.remove(name);
        if !self.lost.contains(&name) {
            self.lost.push(name);
        }
    }

    pub(super) fn reserve(&mut self, values: usize) {
        self.values.reserve(values);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.values.len() == 0 && self.forward.is_empty()
    }
}

impl<'a> Parser<'a> {
    pub(super) fn open_scope(&mut self) -> Scope<'a> {
        self.names.regions += 1;
        let labels = std::mem::take(&mut self.names.labels);
        Scope { values: self.names.values.len(), lost: self.names.lost.len(), labels }
    }

    pub(super) fn close_scope(&mut self, scope: Scope<'a>) -> Result {
        let names = &mut self.names;
        names.regions -= 1;
        // The outermost region's names last as long as this parser.
        if names.regions > 0 {
            names.values.truncate(scope.values);
            names.lost.truncate(scope.lost);
        }
        let labels = std::mem::replace(&mut names.labels, scope.labels);
        let undefined = labels.into_values().filter_map(|label| label.awaited);
        self.report_all(undefined.collect(), "reference to an undefined block")
    }

    pub(super) fn check_values_defined(&self) -> Result {
        let undefined = self.names.forward.values().flat_map(|uses| uses.values().map(|it| it.1));
        self.report_all(undefined.collect(), "use of undeclared SSA value name")
    }

    fn report_all(&self, mut offsets: Vec<u32>, text: &str) -> Result {
        offsets.sort_unstable();
        Diagnostic::collect(
            offsets.into_iter().map(|at| Err(Diagnostic::error(self.loc_at(at), text))),
        )
    }

    #[inline]
    pub(super) fn name_text(&self, name: ValueName) -> &'a [u8] {
        self.slice(name.start, name.end)
    }

    /// Reads `%name` or `%name#1`.
    #[inline]
    pub fn value(&mut self) -> Result<ValueName> {
        if !self.at_value() {
            return Err(self.missing("expected SSA operand"));
        }
        let mut name = ValueName { start: self.token.start, end: self.token.end, number: 0 };
        self.advance();
        if self.token.kind == TokenKind::Hash {
            let number =
                ascii(&self.spelling()[1..]).parse().ok().filter(|&it: &u32| it < u32::MAX);
            name.number = number.ok_or_else(|| self.fail("invalid SSA value result number"))?;
            self.advance();
        }
        Ok(name)
    }

    /// Reads any number of values with commas between them.
    pub fn values(&mut self) -> Result<ValueNames> {
        if self.at_value() { self.separated(Self::value) } else { Ok(ValueNames::new()) }
    }

    /// Reads any number of values inside a pair of brackets.
    pub fn value_list(&mut self, open: &str, close: &str) -> Result<ValueNames> {
        self.list_in(open, close, "in operand list", Self::value)
    }

    /// Reads the name of a value that is being defined.
    pub fn new_value(&mut self) -> Result<ValueName> {
        let name = self.value()?;
        if name.end != self.last_end {
            return Err(self.fail_at(name.end, "result number not allowed in argument list"));
        }
        Ok(name)
    }

    /// Reads `%name: type`, with its location if it has one.
    pub fn argument(&mut self) -> Result<Argument> {
        let name = self.new_value()?;
        Ok(Argument { name, ty: self.colon_type()?, loc: self.trailing_loc()? })
    }

    /// Reads `%name`, with its location if it has one, as an argument of a known type.
    pub fn argument_of(&mut self, ty: Type) -> Result<Argument> {
        Ok(Argument { name: self.new_value()?, ty, loc: self.trailing_loc()? })
    }

    /// Reads `(%a = %x, %b = %y)`: the new names, and their first values.
    pub fn assignments(&mut self) -> Result<(ValueNames, ValueNames)> {
        let pairs = self.list("(", ")", |p| {
            let name = p.new_value()?;
            p.expect("=")?;
            Ok((name, p.value()?))
        })?;
        Ok(pairs.into_iter().unzip())
    }

    /// The value that a name stands for, which must be of this type.
    #[inline]
    pub fn resolve(&mut self, name: ValueName, ty: Type) -> Result<Value> {
        if let Some(&Defined { first, count, .. }) = self.names.values.get(self.text, name)
            && name.number < count
            && first.unit == self.unit
        {
            let value = Value { index: first.index + name.number, ..first };
            if self.ir.ty(value) == ty {
                return Ok(value);
            }
        }
        self.resolve_unusual(name, ty)
    }

    #[cold]
    fn resolve_unusual(&mut self, name: ValueName, ty: Type) -> Result<Value> {
        let text = self.name_text(name);
        if self.names.lost.iter().any(|&lost| lost == text || lost == ANY_NAME) {
            return Ok(self.ir.forward_value(self.unit, ty));
        }
        let (value, known_at) = match self.names.values.get(self.text, name) {
            Some(it) if name.number >= it.count => {
                return Err(self.fail_at(name.start, "reference to invalid result number"));
            }
            Some(it) => (Value { index: it.first.index + name.number, ..it.first }, it.start),
            None => {
                let uses = self.names.forward.entry(text).or_default();
                *uses
                    .entry(name.number)
                    .or_insert_with(|| (self.ir.forward_value(self.unit, ty), name.start))
            }
        };
        if self.ir.ty(value) != ty {
            let text = ascii(text);
            let known = self.ir.ty(value);
            let fault = format!(
                "use of value '{text}' expects different type than prior uses: '{ty}' vs '{known}'"
            );
            return Err(self
                .fail_at(name.start, fault)
                .note(self.loc_at(known_at), "prior use here"));
        }
        if value.unit != self.unit {
            return Err(if self.names.values.get(self.text, name).is_some() {
                self.crossing(name.start, known_at)
            } else {
                self.fail_at(known_at, "use of undeclared SSA value name")
            });
        }
        Ok(value)
    }

    fn crossing(&self, used_at: u32, defined_at: u32) -> Diagnostic {
        let op = self.custom.map_or(String::new(), |op| format!("'{op}' op "));
        self.fail_at(used_at, format_args!("{op}using value defined outside the region"))
            .note(self.loc_at(defined_at), "required by region isolation constraints")
    }

    /// Resolves names that all have one type, as the op's next operand field.
    pub fn operands(&mut self, op: &mut OpState, names: &[ValueName], ty: Type) -> Result {
        let values: Values =
            names.iter().map(|&name| self.resolve(name, ty)).collect::<Result<_>>()?;
        op.operands(&values);
        Ok(())
    }

    /// Resolves names, each with its own type, as the op's next operand field.
    pub fn typed_operands(
        &mut self,
        op: &mut OpState,
        names: &[ValueName],
        types: &[Type],
    ) -> Result {
        op.operands(&self.resolve_each(names, types, op.loc)?);
        Ok(())
    }

    pub(crate) fn resolve_each(
        &mut self,
        names: &[ValueName],
        types: &[Type],
        fallback: Loc,
    ) -> Result<Values> {
        if names.len() != types.len() {
            let loc = names.first().map_or(fallback, |name| self.loc_at(name.start));
            let (names, types) = (names.len(), types.len());
            let text = format!(
                "number of operands and types do not match: got {names} operands and {types} types"
            );
            return Err(self.error_at(loc, text));
        }
        names.iter().zip(types).map(|(&name, &ty)| self.resolve(name, ty)).collect()
    }

    /// Gives a name to `count` consecutive values.
    #[inline]
    pub(super) fn define(&mut self, name: ValueName, first: Value, count: u32) -> Result {
        if let Err(earlier) = self.names.values.insert(self.text, name, first, count) {
            let text = format_args!("redefinition of SSA value '{}'", ascii(self.name_text(name)));
            let error = self.fail_at(name.start, text);
            return Err(error.note(self.loc_at(earlier.start), "previously defined here"));
        }
        if self.names.forward.is_empty() {
            Ok(())
        } else {
            self.meet_forward_uses(name, first, count)
        }
    }

    fn meet_forward_uses(&mut self, name: ValueName, first: Value, count: u32) -> Result {
        let text = self.name_text(name);
        let mut uses = Vec::from_iter(self.names.forward.remove(text).unwrap_or_default());
        uses.sort_unstable_by_key(|(number, _)| *number);
        for (number, (stand_in, used_at)) in uses {
            if number >= count {
                return Err(self.fail_at(used_at, "use of undeclared SSA value name"));
            }
            let value = Value { index: first.index + number, ..first };
            let (ty, expected) = (self.ir.ty(value), self.ir.ty(stand_in));
            if ty != expected {
                let fault =
                    format!("definition of SSA value '{}#{number}' has type '{ty}'", ascii(text));
                let hint = format!("previously used here with type '{expected}'");
                return Err(self.fail_at(name.start, fault).note(self.loc_at(used_at), hint));
            }
            if value.unit != stand_in.unit {
                return Err(self.crossing(used_at, name.start));
            }
            self.ir.replace_all_uses(stand_in, value);
            self.names.met.insert(stand_in, value);
        }
        Ok(())
    }

    /// Fails if an argument's name has been seen, whether as a definition or as a use.
    pub(super) fn check_unused(&self, name: ValueName) -> Result {
        let text = self.name_text(name);
        let defined = self.names.values.get(self.text, name).map(|it| it.start);
        let Some(seen) = defined.or_else(|| Some(self.names.forward.get(text)?.get(&0)?.1)) else {
            return Ok(());
        };
        let error = self.fail_at(
            name.start,
            format_args!("region entry argument '{}' is already in use", ascii(text)),
        );
        Err(error.note(self.loc_at(seen), "previously referenced here"))
    }

    /// Reads `^name`.
    pub fn successor(&mut self) -> Result<Block> {
        if !self.at_block() {
            return Err(self.missing("expected block name"));
        }
        let awaited = Some(self.token.start);
        let name = self.take();
        let new = || Label { block: self.ir.detached_block(self.unit), awaited };
        Ok(self.names.labels.entry(name).or_insert_with(new).block)
    }

    /// Reads `^name` or `^name(%a, %b : i32, f32)`.
    pub fn successor_with_operands(&mut self) -> Result<(Block, Values)> {
        let block = self.successor()?;
        if !self.eat("(") {
            return Ok((block, Values::new()));
        }
        let loc = self.loc();
        let names = self.values()?;
        let types = if names.is_empty() { Default::default() } else { self.colon_types()? };
        let values = self.resolve_each(&names, &types, loc)?;
        self.expect(")").map(|()| (block, values))
    }

    /// Reads the `^name` that begins a block, and gives the block.
    pub(super) fn define_label(&mut self) -> Result<Block> {
        let start = self.token.start;
        let name = self.spelling();
        let block = self.successor()?;
        match self.names.labels.get_mut(name).and_then(|label| label.awaited.take()) {
            Some(_) => Ok(block),
            None => {
                Err(self.fail_at(start, format_args!("redefinition of block '{}'", ascii(name))))
            }
        }
    }
}
