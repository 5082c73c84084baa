//! Ops, in generic and custom form, and the regions and blocks around them.

use smallvec::SmallVec;

use super::locs::LocTarget;
use super::names::ANY_NAME;
use super::{Argument, LINKING_HINT, Parser, TokenKind, ValueName, ascii};
use crate::define::Blocks;
use crate::{
    Block, Diagnostic, Ir, Op, OpName, OpState, Point, Region, Result, Trait, Type, Value,
    did_you_mean,
};

impl<'a> Parser<'a> {
    pub(super) fn op(&mut self, block: Block) -> Result {
        let start = self.token.start;
        let mut names = SmallVec::<[(ValueName, u32); 1]>::new();
        if self.at_value() {
            loop {
                names.push(self.result_group()?);
                if !self.eat(",") {
                    break;
                }
            }
            self.expect_in("=", "after SSA name")?;
        }
        let loc = self.loc();
        let outer = (self.custom.take(), std::mem::replace(&mut self.op_start, start));
        let is_generic = self.at_string();
        let mut state =
            OpState::new(if is_generic { self.quoted_name()? } else { self.custom_name()? });
        state.loc = loc;
        if is_generic {
            self.generic_op(&mut state)?
        } else {
            self.custom_op(&mut state)?
        }
        (self.custom, self.op_start) = outer;

        let written = self.trailing_loc()?;
        if !state.regions.is_empty() {
            state
                .operands
                .iter_mut()
                .for_each(|it| *it = self.names.met.get(it).copied().unwrap_or(*it));
        }
        let op = self.ir.insert_at(Point::End(block), &mut state);
        if !is_generic && state.awaits_results() {
            self.ir.add_inferred_results(op)?;
        }
        if let Some(written) = written {
            self.place(LocTarget::Op(op), written);
        }
        if names.is_empty() { Ok(()) } else { self.name_results(op, &names, start) }
    }

    #[inline(always)]
    fn result_group(&mut self) -> Result<(ValueName, u32)> {
        if !self.at_value() {
            return Err(self.missing("expected valid ssa identifier"));
        }
        let name = ValueName { start: self.token.start, end: self.token.end, number: 0 };
        self.advance();
        if !self.eat(":") {
            return Ok((name, 1));
        }
        if self.token.kind != TokenKind::Integer {
            return Err(self.missing("expected integer number of results"));
        }
        let count = self
            .small_number()
            .and_then(|count| u32::try_from(count).ok())
            .filter(|&count| count > 0);
        let count =
            count.ok_or_else(|| self.fail("expected named operation to have at least 1 result"))?;
        self.advance();
        Ok((name, count))
    }

    fn name_results(&mut self, op: Op, names: &[(ValueName, u32)], start: u32) -> Result {
        let defined = self.ir.results(op).len();
        let named = names.iter().map(|it| it.1 as usize).sum::<usize>();
        if defined == 0 {
            return Err(self.fail_at(start, "cannot name an operation with no results"));
        }
        if defined != named {
            // The names themselves may be mistyped.
            self.names.lose(ANY_NAME);
            let text =
                format!("operation defines {defined} results but was provided {named} to bind");
            return Err(self.fail_at(start, text));
        }
        let mut index = 0;
        for &(name, count) in names {
            self.define(name, self.ir.result(op, index), count)?;
            index += count as usize;
        }
        Ok(())
    }

    /// Looks up the next token through a small cache.
    #[inline]
    fn op_name(&mut self, find: impl FnOnce(&Self) -> Result<OpName>) -> Result<OpName> {
        let text = self.spelling();
        let slot =
            (text.iter().rev().take(5).fold(text.len(), |hash, &byte| hash * 31 + byte as usize))
                % 64;
        let name = match self.recent_ops[slot] {
            (known, Some(name)) if known == text => name,
            _ => find(self)?,
        };
        // What a name with no dialect means depends on the op around it.
        if name.as_str().len() <= text.len() {
            self.recent_ops[slot] = (text, Some(name));
        }
        self.advance();
        Ok(name)
    }

    fn quoted_name(&mut self) -> Result<OpName> {
        self.op_name(|p| {
            let text = super::lexer::unescape(p.spelling());
            if text.is_empty() {
                return Err(p.fail("empty operation name is invalid"));
            }
            if text.contains(&0) {
                return Err(p.fail("null character not allowed in operation name"));
            }
            Ok(p.dialects().op_or_unregistered(text))
        })
    }

    fn custom_name(&mut self) -> Result<OpName> {
        if self.token.kind != TokenKind::Word {
            return Err(self.missing("expected operation name in quotes"));
        }
        self.op_name(|p| {
            let text = p.spelling();
            let found = if text.contains(&b'.') {
                p.dialects().op(text)
            } else {
                p.op_in_default_dialect(text)
            };
            found.ok_or_else(|| p.unknown_custom_op(ascii(text)))
        })
    }

    pub(super) fn op_in_default_dialect(&self, name: &[u8]) -> Option<OpName> {
        self.dialects().op([self.default_dialect.as_bytes(), name].join(&b'.'))
    }

    #[cold]
    fn unknown_custom_op(&self, name: &str) -> Diagnostic {
        let tried = if name.contains('.') {
            String::new()
        } else {
            format!(" (tried '{}.{name}' as well)", self.default_dialect)
        };
        let known = self.dialects().ops();
        let same_suffix =
            known.iter().find(|op| op.as_str().split_once('.').is_some_and(|it| it.1 == name));
        let hint = match same_suffix {
            Some(op) => format!("; did you mean '{op}'?"),
            None => did_you_mean(name, known.iter().map(|op| op.as_str())),
        };
        let advice = if hint.is_empty() && name.contains('.') {
            format!(
                "; {LINKING_HINT}; other ops pass through in generic form: convert the file with \
                 `mlir-opt --mlir-print-op-generic`, and pass --allow-unregistered-dialect"
            )
        } else {
            String::new()
        };
        self.fail(format_args!("custom op '{name}' is unknown{tried}{hint}{advice}"))
    }

    fn custom_op(&mut self, state: &mut OpState) -> Result {
        let name = state.name;
        let def = state.name.def();
        self.custom = Some(name);
        let outer = std::mem::replace(&mut self.default_dialect, def.default_dialect);
        match (def.parse, name.format()) {
            (Some(parse), _) => parse(self, state)?,
            (None, Some(format)) => format.parse(self, state)?,
            (None, None) => return Err(self.error_at(state.loc, "has no custom assembly form")),
        }
        self.default_dialect = outer;
        state.with_declared_regions();
        Ok(())
    }

    fn generic_op(&mut self, state: &mut OpState) -> Result {
        self.check_registered(state)?;
        self.expect_in("(", "to start operand list")?;
        let operands = self.values()?;
        self.expect_in(")", "to end operand list")?;
        if self.at("[") {
            if !state.name.may_have_trait(Trait::Terminator) {
                return Err(self.fail("successors in non-terminator"));
            }
            state.successors(&self.list("[", "]", Self::successor)?);
        }
        let properties = self.properties()?;
        if self.eat("(") {
            let is_only_region = state.name.def().regions.len() == 1;
            self.separated(|p| p.raw_region(state, &[], is_only_region))?;
            self.expect_in(")", "to end region list")?;
        }
        self.attr_dict(state)?;
        self.expect_in(":", "followed by operation type")?;
        let type_start = self.token.start;
        let signature = self.ty()?.signature();
        let (inputs, results) =
            signature.ok_or_else(|| self.fail_at(type_start, "expected function type"))?;
        if inputs.len() != operands.len() {
            let wanted = operands.len();
            let plural = if operands.len() == 1 { "" } else { "s" };
            let text = format!("expected {wanted} operand type{plural} but had {}", inputs.len());
            return Err(self.fail_at(type_start, text));
        }
        state.operands = self.resolve_each(&operands, inputs, state.loc)?;
        state.types.extend_from_slice(results);
        properties.map_or(Ok(()), |properties| self.set_properties(state, properties))
    }

    fn properties(&mut self) -> Result<Option<crate::Attr>> {
        if !self.eat("<") {
            return Ok(None);
        }
        let properties = self.attr()?;
        self.expect_in(">", "to close properties")?;
        Ok(Some(properties))
    }

    /// Reads the op's `<{name = value, ...}>`, if that is next.
    pub fn prop_dict(&mut self, op: &mut OpState) -> Result {
        self.properties()?.map_or(Ok(()), |properties| self.set_properties(op, properties))
    }

    fn check_registered(&self, state: &OpState) -> Result {
        self.file.options.admit(state.name).map_err(|text| self.fail_loc(state.loc, text))
    }

    fn set_properties(&mut self, state: &mut OpState, properties: crate::Attr) -> Result {
        let name = state.name;
        let def = state.name.def();
        if !name.is_registered() {
            state.props[0] = Some(properties);
            return Ok(());
        }
        let invalid = |p: &Self, why: &str| {
            p.fail_loc(
                state.loc,
                format_args!("invalid properties {properties} for op {name}: {why}"),
            )
        };
        if def.props.is_empty() {
            return Err(invalid(self, "this operation does not support properties"));
        }
        let entries = properties
            .as_dictionary()
            .ok_or_else(|| invalid(self, "expected DictionaryAttr to set properties"))?;
        for &(key, value) in entries {
            let Some(slot) = def.prop_slot(key.current_name().as_bytes()) else {
                let hint = did_you_mean(&key.to_string(), def.props.iter().map(|it| it.name));
                let text = format_args!("'{name}' op has no property '{key}'{hint}");
                return Err(self.fail_loc(state.loc, text));
            };
            self.set_once(state, slot, value)?;
        }
        Ok(())
    }

    /// Sets an inherent attribute, which the text may not give two values.
    pub(in crate::text) fn set_once(
        &self,
        op: &mut OpState,
        slot: usize,
        value: crate::Attr,
    ) -> Result {
        match op.props[slot].replace(value) {
            Some(other) if other != value => {
                let op_name = op.name;
                let name = op.name.def().props[slot].name;
                let text = format_args!("'{op_name}' op has both {other} and {value} for '{name}'");
                Err(self.fail_loc(op.loc, text))
            }
            _ => Ok(()),
        }
    }

    /// Reads the op's `{name = value, ...}`, if one is next.
    #[inline]
    pub fn attr_dict(&mut self, op: &mut OpState) -> Result {
        if self.at("{") {
            for (name, value) in self.dictionary_entries()? {
                let name = if op.name.def().segmented { name.current_name() } else { name };
                match op.name.def().prop_slot(name.as_bytes()) {
                    Some(slot)
                        if !crate::define::NativeProperty::is_namesake(op.name, slot, value) =>
                    {
                        self.set_once(op, slot, value)?
                    }
                    _ => op.attrs.push((name, value)),
                }
            }
        }
        Ok(())
    }

    /// Reads the op's `attributes {name = value, ...}`, if that is next.
    pub fn attr_dict_with_keyword(&mut self, op: &mut OpState) -> Result {
        if !self.eat("attributes") {
            return Ok(());
        }
        if self.at("{") {
            self.attr_dict(op)
        } else {
            Err(self.missing("expected '{' in attribute dictionary"))
        }
    }

    /// Reads the op's next region, whose entry block has these arguments. If it is declared to
    /// have a block or an implicit terminator and the text leaves them out, they are added.
    pub fn region(&mut self, op: &mut OpState, args: &[Argument]) -> Result {
        let def = op.name.def();
        let blocks =
            def.regions.get(op.regions.len()).or(def.regions.last()).map(|field| field.constraint);
        let is_looked_into = def.regions.len() > 1
            || def.terminator.is_some()
            || def.infer.is_some()
            || op.name.format().is_some_and(|format| format.refers_to_regions());
        let is_written_empty = args.is_empty() && self.is_at_empty_braces();
        let region = self.raw_region(op, args, !is_looked_into)?;
        let has_block = matches!(blocks, Some(Blocks::One | Blocks::OneIfWritten));
        if is_written_empty && (has_block || def.terminator.is_some()) {
            self.ir.append_block(region, &[]);
        }
        if let Some((name, last)) = def.terminator.zip(self.ir.blocks(region).last())
            && !self.ir.last_op(last).is_some_and(|op| self.ir.has_trait(op, Trait::Terminator))
        {
            let name = self.dialects().op_or_unregistered(name);
            let mut state = OpState::new(name);
            state.loc = op.loc;
            let terminator = self.ir.insert_at(Point::End(last), state.with_declared_regions());
            for (index, _) in name
                .def()
                .regions
                .iter()
                .enumerate()
                .filter(|it| it.1.arity == crate::define::Arity::One)
            {
                self.ir.append_block(self.ir.region(terminator, index), &[]);
            }
        }
        Ok(())
    }

    /// As [`Parser::region`], where the implicit terminator hands on the results of the op before it.
    pub fn forwarding_region(&mut self, op: &mut OpState) -> Result {
        self.region(op, &[])?;
        let block = op.regions.last().and_then(|&region| self.ir.only_block(region?));
        if let Some(end) = block.and_then(|block| self.ir.last_op(block))
            && self.ir.loc(end) == op.loc
            && let Some(last) = self.ir.prev_op(end)
        {
            self.ir.set_operands(end, &crate::Values::from_iter(self.ir.results(last)));
        }
        Ok(())
    }

    /// Reads a region as it is written. A postponed one stays empty until the file has been read.
    /// Gives an op that is not isolated a region which the text leaves out: a block with arguments of these
    /// types, which `build` fills at the cursor. Its error is the message of one at the op.
    pub fn implied_region(
        &mut self,
        op: &mut OpState,
        args: &[Type],
        build: impl FnOnce(&mut Ir, &[Value]) -> Result<(), String>,
    ) -> Result {
        let region = self.ir.detached_region(self.unit);
        op.regions.push(Some(region));
        let block = self.ir.append_block(region, &[]);
        let args =
            crate::Values::from_iter(args.iter().map(|&ty| self.ir.add_arg(block, ty, op.loc)));
        let built = self.ir.at(Point::End(block), |ir| {
            ir.set_cursor_loc(op.loc);
            build(ir, &args)
        });
        built.map_err(|why| self.error_at(op.loc, why))
    }

    pub(super) fn raw_region(
        &mut self,
        op: &mut OpState,
        args: &[Argument],
        may_postpone: bool,
    ) -> Result<Region> {
        let outer = self.unit;
        if op.name.has_trait(Trait::Isolated) {
            self.unit = *op.inner_unit.get_or_insert_with(|| self.ir.new_unit(outer));
        }
        let region = self.ir.detached_region(self.unit);
        // A table is read now, so that the functions in it are what gets postponed.
        let may_postpone = may_postpone
            && self.unit != outer
            && op.regions.is_empty()
            && !op.name.has_trait(Trait::SymbolTable);
        op.regions.push(Some(region));
        if !(may_postpone && self.try_postpone(region, args)) {
            self.region_body(region, args)?;
        }
        self.unit = outer;
        Ok(region)
    }

    pub(super) fn region_body(&mut self, region: Region, args: &[Argument]) -> Result {
        self.expect_in("{", "to begin a region")?;
        if args.is_empty() && self.eat("}") {
            return Ok(());
        }
        let scope = self.open_scope();
        let outcome = self.nested(|p| {
            if !p.at_block() || !args.is_empty() {
                let entry = p.ir.append_block(region, &[]);
                if p.at_block() {
                    return Err(p.fail("invalid block name in region with named arguments"));
                }
                for arg in args {
                    p.check_unused(arg.name)?;
                    p.add_argument(entry, *arg)?;
                }
                p.block_ops(entry)?;
            }
            while !p.at("}") {
                let block = p.block_header(region)?;
                p.block_ops(block)?;
            }
            Ok(())
        });
        if let Err(error) = outcome {
            _ = self.close_scope(scope);
            return Err(error);
        }
        self.close_scope(scope)?;
        self.advance();
        Ok(())
    }

    fn block_ops(&mut self, block: Block) -> Result {
        let start = self.token.start;
        while !self.at_block() && !self.at("}") {
            let from = self.resume_point(start);
            self.op(block).or_else(|error| self.recover(error, from))?;
        }
        Ok(())
    }

    fn block_header(&mut self, region: Region) -> Result<Block> {
        let block = self.define_label()?;
        self.ir.move_block(block, region, None);
        if self.at("(") {
            self.list("(", ")", |p| {
                let name = p.new_value()?;
                p.expect_in(":", "and type for SSA operand")?;
                let arg = Argument { name, ty: p.ty()?, loc: p.trailing_loc()? };
                p.add_argument(block, arg)
            })?;
        }
        self.expect_in(":", "after block name").map(|()| block)
    }

    fn add_argument(&mut self, block: Block, arg: Argument) -> Result {
        let value = self.ir.add_arg(block, arg.ty, self.loc_at(arg.name.start));
        if let Some(written) = arg.loc {
            self.place(LocTarget::Argument(value), written);
        }
        self.define(arg.name, value, 1)
    }
}
