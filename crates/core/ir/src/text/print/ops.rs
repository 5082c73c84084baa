//! Ops, regions and blocks.

use std::sync::Arc;

use rayon::prelude::*;
use smallvec::SmallVec;

use super::aliases::{Hole, Visit};
use super::names::{Name, Names, Stem};
use super::{Printer, ShowType};
use crate::builtin::Part;
use crate::define::Presence;
use crate::{Attr, Block, Definition, Ident, Ir, NamedAttr, Op, Region, Trait, Value};

const PIECE_BYTES: usize = 1 << 15;

/// What [`Printer::region`] writes, beyond the ops that it always does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Show {
    /// Everything.
    All,
    /// Not the entry block's label and arguments, which the op has named already.
    Body,
    /// As `Body`, with the terminator even if it is the op's implicit one.
    BodyAndTerminator,
}

impl<'a> Printer<'a> {
    /// The IR that is being printed. Panics in the hook of a type or an attribute.
    #[inline]
    pub fn ir(&self) -> &'a Ir {
        self.ir.expect("only an op's hook can print values, blocks and regions")
    }

    /// The op whose custom form is being written. Panics in the hook of a type or an attribute.
    pub fn current_op(&self) -> Op {
        self.current.expect("only an op's hook has an op")
    }

    pub(super) fn top_op(&mut self, op: Op) {
        let ir = self.ir();
        let generic = self.options.generic;
        let stands_alone = ir.has_trait(op, Trait::Isolated) && ir.operands(op).len() == 0;
        let scope = ir.ancestors(op).find(|&it| !stands_alone && ir.has_trait(it, Trait::Isolated));
        self.names = Some(Arc::new(match scope {
            Some(scope) => Names::inside(ir, scope, Default::default(), generic),
            None => Names::of_top(ir, op, generic),
        }));
        self.op(op);
    }

    #[inline]
    fn name(&self, value: Value) -> Name {
        self.names.as_ref().map(|names| names.value(value)).unwrap_or_default()
    }

    #[inline]
    fn stem(&mut self, stem: Stem) -> &mut Self {
        match (stem, &self.names) {
            (Stem::Number(number), _) => self.text("%").number(number),
            (Stem::Argument(number), _) => self.text("%arg").number(number),
            (Stem::Text(index), Some(names)) => {
                self.out.push(b'%');
                self.out.extend_from_slice(names.texts[index as usize].as_bytes());
                self
            }
            _ => self.text("<<UNKNOWN SSA VALUE>>"),
        }
    }

    #[inline]
    fn number(&mut self, number: u32) -> &mut Self {
        self.text(itoa::Buffer::new().format(number))
    }

    /// Writes the name of a value.
    pub fn value(&mut self, value: Value) -> &mut Self {
        let name = self.name(value);
        if let Stem::Unknown = name.stem {
            let text = self.name_of(value);
            return self.text("%").text(&text);
        }
        self.stem(name.stem);
        if name.size > 1 { self.text("#").number(name.member) } else { self }
    }

    /// The name that a value is written with, without its `%`.
    #[cold]
    pub fn name_of(&mut self, value: Value) -> String {
        let ir = self.ir();
        // An isolated op may name its arguments ahead of its body.
        let owner = match ir.definition(value) {
            Definition::Argument(block, _) => Some(ir.block_owner(block)),
            Definition::Result(..) => None,
        };
        let inner = owner.and_then(|owner| self.names_inside(owner));
        inner.as_ref().or(self.names.as_ref()).map(|names| names.text_of(value)).unwrap_or_default()
    }

    /// Writes values with commas between them.
    pub fn values(&mut self, values: &[Value]) -> &mut Self {
        self.separated(values, |p, &value| _ = p.value(value))
    }

    /// Writes the types of values, with commas between them.
    pub fn types_of(&mut self, values: &[Value]) -> &mut Self {
        self.separated(values, |p, &value| _ = p.ty(p.ir().ty(value)))
    }

    /// Writes a block argument as `%name: type`, with its location if those are shown.
    pub fn argument(&mut self, arg: Value) -> &mut Self {
        let ty = self.ir().ty(arg);
        self.value(arg).text(": ").ty(ty).argument_loc(arg)
    }

    /// As [`Printer::argument`], for an argument whose type the reader will know.
    pub fn argument_without_type(&mut self, arg: Value) -> &mut Self {
        self.value(arg).argument_loc(arg)
    }

    pub(super) fn argument_loc(&mut self, arg: Value) -> &mut Self {
        if self.options.debug_info {
            let loc = Attr::from(self.ir().value_loc(arg));
            self.visits.extend(
                self.use_aliases.then_some(Visit { part: Part::Attr(loc), may_follow: false }),
            );
            self.text(" ").attr_in_full(loc, ShowType::Always);
        }
        self
    }

    /// Writes `(%a = %x, %b = %y)`.
    pub fn assignments(&mut self, args: &[Value], initial: &[Value]) -> &mut Self {
        let pairs = args.iter().zip(initial);
        self.text("(")
            .separated(pairs, |p, (&arg, &value)| _ = p.value(arg).text(" = ").value(value))
            .text(")")
    }

    /// Writes `^name`.
    pub fn successor(&mut self, block: Block) -> &mut Self {
        let number = self.block_number(block);
        self.text("^bb").number(number)
    }

    fn block_number(&self, block: Block) -> u32 {
        self.names.as_ref().map_or(0, |names| names.block(block))
    }

    /// Writes `^name` or `^name(%a, %b : i32, f32)`.
    pub fn successor_with_operands(&mut self, block: Block, operands: &[Value]) -> &mut Self {
        self.successor(block);
        if operands.is_empty() {
            self
        } else {
            self.text("(").values(operands).text(" : ").types_of(operands).text(")")
        }
    }

    /// Writes ` {name = value, ...}` for an op's attributes, less those in `shown`, if any are left.
    #[inline]
    pub fn attr_dict(&mut self, op: impl Into<Op>, shown: &[&str]) -> &mut Self {
        let op = op.into();
        self.remaining_attrs(op, self.is_among(op, shown), " ")
    }

    /// As [`Printer::attr_dict`], with the keyword `attributes` first.
    pub fn attr_dict_with_keyword(&mut self, op: impl Into<Op>, shown: &[&str]) -> &mut Self {
        let op = op.into();
        self.remaining_attrs(op, self.is_among(op, shown), " attributes ")
    }

    /// Writes a dictionary that the hook has put together, and that has all of the op's discardable attributes.
    pub fn all_attrs(&mut self, op: impl Into<Op>, dictionary: crate::Attr) -> &mut Self {
        let op = op.into();
        self.owing.take_if(|owing| *owing == op);
        self.attr(dictionary)
    }

    /// For syntax that has no dictionary: if the op has attributes beside those in `shown`, it gets
    /// [the generic form](Printer::use_generic_form).
    pub fn no_attr_dict(&mut self, op: impl Into<Op>, shown: &[&str]) -> &mut Self {
        let op = op.into();
        let entries = self.unshown_attrs(op, self.is_among(op, shown));
        if entries.is_empty() { self } else { self.use_generic_form(op) }
    }

    /// Whether an attribute is one of `shown`, or holds the sizes of the op's groups.
    fn is_among<'s>(&self, op: Op, shown: &'s [&str]) -> impl Fn(&[u8]) -> bool + use<'s> {
        let def = self.ir().name(op).def();
        let sizes = def.props[def.declared_props().len()..].iter().map(|prop| prop.name);
        move |name| shown.iter().copied().chain(sizes.clone()).any(|it| it.as_bytes() == name)
    }

    pub(in crate::text) fn remaining_attrs(
        &mut self,
        op: Op,
        is_shown: impl Fn(&[u8]) -> bool,
        lead: &str,
    ) -> &mut Self {
        let entries = self.unshown_attrs(op, is_shown);
        if entries.is_empty() { self } else { self.text(lead).dictionary(&entries) }
    }

    /// Writes `<{name = value, ...}>` for the inherent attributes that are not shown, if there are any.
    pub(in crate::text) fn remaining_props(&mut self, op: Op, is_shown: impl Fn(&[u8]) -> bool) {
        let def = self.ir().name(op).def();
        let entries =
            self.unshown_attrs(op, |name| is_shown(name) || def.prop_slot(name).is_none());
        if !entries.is_empty() {
            self.text("<").dictionary(&entries).text(">");
        }
    }

    fn unshown_attrs(
        &mut self,
        op: Op,
        is_shown: impl Fn(&[u8]) -> bool,
    ) -> SmallVec<[NamedAttr; 4]> {
        let ir = self.ir();
        let data = ir.data(op);
        let mut entries = SmallVec::<[NamedAttr; 4]>::new();
        if data.props.is_none() && data.attrs.is_none() {
            return entries;
        }
        self.owing.take_if(|owing| *owing == op);
        for (slot, prop) in data.name.def().props.iter().enumerate() {
            if !is_shown(prop.name.as_bytes())
                && let Some(attr) = ir.stored_prop(op, slot)
                && (prop.presence != Presence::Optional
                    || prop.default.is_none_or(|it| it() != attr))
            {
                entries.push((Ident::new(prop.name), attr));
            }
        }
        // Where a discardable attribute has the name of a property, it is the property that is shown.
        let is_left = |name: &[u8]| !is_shown(name) || data.name.def().prop_slot(name).is_some();
        entries
            .extend(ir.discardable_attrs(op).iter().copied().filter(|it| is_left(it.0.as_bytes())));
        entries.sort_by_key(|entry| entry.0.as_bytes());
        entries
    }

    #[inline]
    fn line(&mut self, op: Op) {
        // Many full buffers waste less than one that keeps doubling.
        if self.out.len() > PIECE_BYTES - PIECE_BYTES / 32 {
            self.end_piece();
            self.out.reserve(PIECE_BYTES);
        }
        self.newline().op(op);
    }

    fn op(&mut self, op: Op) {
        let data = self.ir().data(op);
        let name = data.name;
        let loc = self.options.debug_info.then(|| Attr::from(data.loc));
        if let (Some(loc), true) = (loc, self.use_aliases) {
            self.visits.push(Visit { part: Part::Attr(loc), may_follow: true });
        }
        self.results(op, data.first_result..data.first_result + data.result_count);
        let def = name.def();
        if self.options.generic
            || def.print.is_none() && def.format.is_none()
            || !self.custom_op(op)
        {
            self.generic_op(op);
        }
        match loc {
            Some(loc) if self.use_aliases => {
                _ = self.text(" loc(").hole(Hole::Alias(Part::Attr(loc))).text(")")
            }
            Some(loc) => _ = self.text(" ").attr(loc),
            None => {}
        }
    }

    /// Writes an op in the midst of a line, with neither the names of its results nor its location.
    pub fn inline_op(&mut self, op: Op) -> &mut Self {
        let def = self.ir().name(op).def();
        if def.print.is_none() && def.format.is_none() || !self.custom_op(op) {
            self.generic_op(op);
        }
        self
    }

    /// Writes nothing, and returns false, if the custom form would lose something.
    #[inline]
    fn custom_op(&mut self, op: Op) -> bool {
        let is_generic = |p: &Self| !p.generic_ops.is_empty() && p.generic_ops.contains(&op);
        if is_generic(self) {
            return false;
        }
        let (ir, start) = (self.ir(), self.checkpoint());
        let name = ir.name(op);
        let has_extras = ir.data(op).attrs.is_some();
        let outer = std::mem::replace(&mut self.owing, has_extras.then_some(op));
        // `memcmp` is very slow on an empty string.
        let short = Some(self.default_dialect)
            .filter(|dialect| !dialect.is_empty())
            .and_then(|dialect| name.as_str().strip_prefix(dialect))
            .and_then(|rest| rest.strip_prefix('.'));
        self.text(short.filter(|short| !short.contains('.')).unwrap_or(name.as_str()));
        let outer_op = self.current.replace(op);
        if let Some(print) = name.def().print {
            print(op, ir, self);
        } else if let Some(format) = name.format() {
            format.print(op, ir, self);
        }
        self.current = outer_op;
        if std::mem::replace(&mut self.owing, outer).is_some() {
            self.use_generic_form(op);
        }
        let is_whole = !is_generic(self);
        if !is_whole {
            self.rewind(start);
        }
        is_whole
    }

    /// Says that the custom form cannot hold all that `op` has. What its hook writes is dropped, and
    /// the generic form is written instead. That also happens by itself to an op with discardable
    /// attributes whose hook writes no dictionary.
    pub fn use_generic_form(&mut self, op: impl Into<Op>) -> &mut Self {
        self.generic_ops.insert(op.into());
        self
    }

    #[inline]
    fn results(&mut self, op: Op, indices: std::ops::Range<u32>) {
        let results = indices.map(|index| Value { unit: op.unit, index });
        for (index, result) in results.clone().enumerate() {
            let name = self.name(result);
            if name.member == 0 {
                if index > 0 {
                    self.text(", ");
                }
                self.stem(name.stem);
                if name.size > 1 {
                    self.text(":").number(name.size);
                }
            }
        }
        if results.len() > 0 {
            self.text(" = ");
        }
    }

    fn generic_op(&mut self, op: Op) {
        let ir = self.ir();
        let name = self.ir().name(op);
        self.string(name.as_bytes())
            .text("(")
            .separated(ir.operands(op), |p, it| _ = p.value(it))
            .text(")");
        if ir.successors(op).len() > 0 {
            self.text("[")
                .separated(ir.successors(op), |p, block| _ = p.successor(block))
                .text("]");
        }
        // MLIR hands out aliases to the regions, then the types, then all attributes by name, and
        // never for the properties of an unregistered op. That is not the order of the text.
        let before = self.visits.len();
        let mut props: SmallVec<[(&str, Attr); 4]> = SmallVec::new();
        if name.is_registered() {
            props.extend(
                name.def()
                    .props
                    .iter()
                    .enumerate()
                    .filter_map(|(slot, it)| Some((it.name, ir.prop(op, slot)?))),
            );
            props.sort_by_key(|entry| entry.0);
            if !props.is_empty() {
                self.text(" <{")
                    .separated(&props, |p, &(name, value)| _ = p.text(name).entry_value(value))
                    .text("}>");
            }
        } else if let Some(properties) = ir.prop(op, 0) {
            self.text(" <").attr(properties).text(">");
        }
        let mut has_aliases = name.is_registered() && self.visits.len() > before;
        self.visits.truncate(before);

        if !ir.regions(op).is_empty() {
            self.text(" (")
                .separated(ir.regions(op), |p, &region| p.region_as(region, Show::All, true))
                .text(")");
        }
        let before = self.visits.len();
        let attrs = ir.discardable_attrs(op);
        if !attrs.is_empty() {
            self.text(" ").dictionary(attrs);
        }
        has_aliases |= self.visits.len() > before;
        self.visits.truncate(before);
        self.text(" : ").signature(&ir.operand_types(op), &ir.result_types(op));
        if has_aliases {
            let inherent = props.iter().map(|&(name, value)| (name.as_bytes(), value));
            let mut all: Vec<_> = inherent
                .chain(attrs.iter().map(|&(name, value)| (name.as_bytes(), value)))
                .collect();
            all.sort_by_key(|entry| entry.0);
            self.visits.extend(
                all.into_iter()
                    .map(|(_, value)| Visit { part: Part::Attr(value), may_follow: false }),
            );
        }
    }

    /// Writes a region in braces. The op's implicit terminator is left out if it says nothing.
    pub fn region(&mut self, region: Region, show: Show) -> &mut Self {
        self.region_as(region, show, false);
        self
    }

    fn region_as(&mut self, region: Region, show: Show, generic: bool) {
        let ir = self.ir();
        let owner = self.ir().region_owner(region);
        let outer_names = self.names_inside(owner).and_then(|inner| self.names.replace(inner));
        let outer_dialect =
            std::mem::replace(&mut self.default_dialect, ir.name(owner).def().default_dialect);
        self.text("{");
        let is_large = outer_names.is_some() && ir.unit(region.unit).is_large();
        let has_one_block = ir.only_block(region).is_some();
        let print_block = |p: &mut Self, block: Block| {
            let is_notable = !ir.args(block).is_empty() || generic && ir.first_op(block).is_none();
            if !ir.is_entry(block) || show == Show::All && is_notable {
                p.block_header(block);
            }
            let implied = ir.last_op(block).filter(|&last| {
                !generic && show != Show::BodyAndTerminator && is_implied(ir, owner, last)
            });
            p.indent += 2;
            let ops = ir.ops(block).take_while(|&op| Some(op) != implied);
            if ir.has_trait(owner, Trait::SymbolTable) || is_large && has_one_block {
                p.in_parallel(&Vec::from_iter(ops), Self::line);
            } else {
                ops.for_each(|op| p.line(op));
            }
            p.indent -= 2;
        };
        if is_large && !has_one_block {
            self.in_parallel(&Vec::from_iter(ir.blocks(region)), print_block);
        } else {
            ir.blocks(region).for_each(|block| print_block(self, block));
        }
        self.newline().text("}");
        self.default_dialect = outer_dialect;
        if outer_names.is_some() {
            self.inner_names = std::mem::replace(&mut self.names, outer_names);
        }
    }

    /// The names inside an op that is being written, if it is isolated.
    fn names_inside(&mut self, op: Op) -> Option<Arc<Names>> {
        let ir = self.ir();
        let outer = self.names.as_ref()?;
        let unit = ir.region(op, 0).unit;
        if outer.covers(unit) {
            return None;
        }
        if !self.inner_names.as_ref().is_some_and(|inner| inner.covers(unit)) {
            ir.unit(unit).warm();
            let inner = Names::inside(ir, op, outer.start_inside(op), self.options.generic);
            self.inner_names = Some(Arc::new(inner));
        }
        self.inner_names.clone()
    }

    fn in_parallel<T: Copy + Sync>(&mut self, items: &[T], print: impl Fn(&mut Self, T) + Sync) {
        let print_all = |items: &[T]| {
            let mut fork = self.fork();
            items.iter().for_each(|&item| print(&mut fork, item));
            fork
        };
        let forks: Vec<Printer<'a>> =
            items.par_chunks(items.len().div_ceil(64).max(1)).map(print_all).collect();
        forks.into_iter().for_each(|fork| self.join(fork));
    }

    fn block_header(&mut self, block: Block) {
        let ir = self.ir();
        self.newline().successor(block);
        if !ir.args(block).is_empty() {
            self.text("(").separated(ir.args(block), |p, &arg| _ = p.argument(arg)).text(")");
        }
        let mut from: SmallVec<[u32; 4]> =
            ir.predecessors(block).map(|it| self.block_number(it)).collect();
        from.sort_unstable();
        match from.len() {
            0 if ir.is_entry(block) => self.text(":"),
            0 => self.text(":  // no predecessors"),
            1 => self.text(":  // pred: "),
            count => self.text(":  // ").number(count as u32).text(" preds: "),
        };
        self.separated(from, |p, number| _ = p.text("^bb").number(number));
    }
}

/// Whether the parser would put this terminator back exactly as it is.
fn is_implied(ir: &Ir, owner: Op, last: Op) -> bool {
    ir.name(owner).def().terminator == Some(ir.name(last).as_str())
        && ir.operands(last).len() == 0
        && ir.attr_values(last).next().is_none()
        && ir.walk(last).nth(1).is_none()
}
