//! Reads an op by its format.

use std::ops::Range;

use smallvec::SmallVec;
use xopt_format::{Argument, Group, Inference, Slot, Typed};

use super::{Element, OpFormat, Step};
use crate::define::{Arity, Field, FieldRef, OpDef, group_range};
use crate::{
    Attr, Block, Diagnostic, Loc, OpState, Parser, Property, Region, Result, Type, ValueName,
};

/// What has been read of one operand or result field.
#[derive(Clone, Default)]
struct Found {
    names: Range<u32>,
    types: Range<u32>,
    /// The type of all its values, where the text does not list them.
    inferred: Option<Type>,
}

/// One list in the text for all operands, their types or those of the results.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum List {
    Operands,
    OperandTypes,
    ResultTypes,
}

/// An op that is being read by its format: what a [`Directive`](crate::define::Directive) fills in.
/// A number is that of a field among those of its role.
pub struct OpReader<'r, 'a> {
    /// The text.
    pub parser: &'r mut Parser<'a>,
    /// The op. It gets its attributes and regions as they are read, and the rest at the end.
    pub op: &'r mut OpState,
    def: &'static OpDef,
    format: &'r OpFormat,
    names: SmallVec<[ValueName; 8]>,
    types: SmallVec<[Type; 8]>,
    /// Operand fields, then result fields.
    fields: SmallVec<[Found; 6]>,
    /// They are shared out among the fields at the end, since an attribute may say how.
    lists: Vec<(List, Range<u32>, Loc)>,
    /// The field of each of the op's successors.
    successor_groups: Vec<usize>,
}

impl std::fmt::Debug for OpReader<'_, '_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("OpReader").field("op", self.op).finish_non_exhaustive()
    }
}

fn widen(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

impl OpFormat {
    pub(crate) fn parse(&self, parser: &mut Parser<'_>, op: &mut OpState) -> Result {
        let def = op.name.def();
        let mut reader = OpReader {
            parser,
            op,
            def,
            format: self,
            names: SmallVec::new(),
            types: SmallVec::new(),
            fields: SmallVec::new(),
            lists: Vec::new(),
            successor_groups: Vec::new(),
        };
        for _ in 0..def.operands.len() + def.results.len() {
            reader.fields.push(Found::default());
        }
        reader.steps(&self.format.steps)?;
        if !reader.lists.is_empty() {
            reader.share_out()?;
        }
        for &(field, how) in &self.inferred {
            reader.infer(field, how)?;
        }
        reader.resolve()
    }
}

impl OpReader<'_, '_> {
    /// The operands of a field, if they have been read.
    pub fn operands(&self, group: usize) -> &[ValueName] {
        &self.names[widen(&self.fields[group].names)]
    }

    /// Gives a field its operands.
    pub fn set_operands(&mut self, group: usize, names: &[ValueName]) {
        let start = self.names.len() as u32;
        self.names.extend_from_slice(names);
        self.fields[group].names = start..self.names.len() as u32;
    }

    /// The types of a field, if they have been read.
    pub fn types(&self, field: FieldRef) -> &[Type] {
        &self.types[widen(&self.fields[self.index(field)].types)]
    }

    /// Gives a field its types.
    pub fn set_types(&mut self, field: FieldRef, types: &[Type]) {
        let start = self.types.len() as u32;
        self.types.extend_from_slice(types);
        self.found(field).types = start..self.types.len() as u32;
    }

    /// An attribute, if it has been read or has a default.
    pub fn prop(&self, slot: usize) -> Option<Attr> {
        self.op.props[slot].or(self.op.name.implied_props()[slot])
    }

    /// Sets an attribute, unless the text has given it another value.
    pub fn set_prop(&mut self, slot: usize, value: Option<Attr>) -> Result {
        value.map_or(Ok(()), |value| self.parser.set_once(self.op, slot, value))
    }

    /// The regions of a field, if they have been read.
    pub fn regions(&self, group: usize) -> Vec<Region> {
        let count = if self.def.regions[group].arity == Arity::Many { usize::MAX } else { 1 };
        self.op.regions.iter().skip(group).take(count).flatten().copied().collect()
    }

    /// The successors of a field, if they have been read.
    pub fn successors(&self, group: usize) -> Vec<Block> {
        let all = self.successor_groups.iter().zip(&self.op.successors);
        all.filter(|it| *it.0 == group).map(|it| *it.1).collect()
    }

    /// Gives a field its successors.
    pub fn set_successors(&mut self, group: usize, blocks: &[Block]) {
        let at = self.successor_groups.partition_point(|&it| it <= group);
        self.op.successors.insert_from_slice(at, blocks);
        self.successor_groups.splice(at..at, blocks.iter().map(|_| group));
    }

    #[inline]
    fn index(&self, field: FieldRef) -> usize {
        match field {
            FieldRef::Operand(group) => group,
            FieldRef::Result(group) => self.def.operands.len() + group,
            FieldRef::Prop(_) => unreachable!("an attribute holds its own type"),
        }
    }

    #[inline]
    fn found(&mut self, field: FieldRef) -> &mut Found {
        let index = self.index(field);
        &mut self.fields[index]
    }

    fn steps(&mut self, steps: &[Step]) -> Result {
        for step in steps {
            match &step.element {
                Element::Literal(text) => self.parser.expect(text)?,
                Element::Newline | Element::Blank => {}
                &Element::Operands(group) => self.read_operands(group)?,
                element @ Element::Prop { may_be_absent: true, .. } if !self.is_at(element) => {}
                &Element::Prop { slot, .. } => self.read_prop(slot)?,
                &Element::Marker(slot) => self.op.props[slot] = Some(Attr::UNIT),
                &Element::Types { field, .. } => self.read_types(field)?,
                Element::AttrDict { keyword: false } => self.parser.attr_dict(self.op)?,
                Element::AttrDict { keyword: true } => {
                    self.parser.attr_dict_with_keyword(self.op)?
                }
                Element::Optional { then, otherwise, .. } => {
                    let rest = match then.split_first() {
                        Some((&Element::Custom(index), rest)) => {
                            let start = self.parser.loc();
                            self.custom(index)?;
                            if self.parser.loc() == start { &otherwise.steps } else { rest }
                        }
                        Some((first, _)) if self.is_at(first) => &then.steps,
                        _ => &otherwise.steps,
                    };
                    self.steps(rest)?;
                }
                other => self.rare_step(other)?,
            }
        }
        Ok(())
    }

    fn rare_step(&mut self, element: &Element) -> Result {
        let loc = self.parser.loc();
        match element {
            &Element::Regions(group) if self.def.regions[group].arity != Arity::Many => {
                self.with_regions_from(group, |this| this.parser.region(this.op, &[]))?;
            }
            Element::Regions(_) | Element::AllRegions if !self.parser.at("{") => {}
            Element::Regions(_) | Element::AllRegions => {
                let first = if let &Element::Regions(group) = element { group } else { 0 };
                self.with_regions_from(first, |this| {
                    this.parser.separated(|p| p.region(this.op, &[])).map(drop)
                })?;
            }
            &Element::Successors(group) if self.def.successors[group].arity != Arity::Many => {
                let block = self.parser.successor()?;
                self.set_successors(group, &[block]);
            }
            Element::Successors(_) | Element::AllSuccessors if !self.parser.at_block() => {}
            Element::Successors(_) | Element::AllSuccessors => {
                let first = if let &Element::Successors(group) = element { group } else { 0 };
                let last = self.def.successors.len().saturating_sub(1);
                for (group, block) in (first..).zip(self.parser.separated(Parser::successor)?) {
                    self.set_successors(group.min(last), &[block]);
                }
            }
            Element::AllOperands => {
                let start = self.names.len() as u32;
                self.names.extend(self.parser.values()?);
                self.lists.push((List::Operands, start..self.names.len() as u32, loc));
            }
            &Element::TypeList(typed) => {
                let types = self.parser.types()?;
                self.set_typed(typed, &types, loc);
            }
            &Element::FunctionalType(inputs, results) => {
                let types = self.parser.signature()?;
                self.set_typed(inputs, types.0, loc);
                self.set_typed(results, types.1, loc);
            }
            &Element::IndexList { operands, constants, brackets } => {
                let (names, list) = self.parser.index_list(brackets.0, brackets.1)?;
                self.set_operands(operands, &names);
                self.set_prop(constants, Some(Attr::dense_array(Type::I64, &list)))?;
            }
            Element::PropDict => self.parser.prop_dict(self.op)?,
            &Element::Custom(index) => self.custom(index)?,
            Element::Clauses(clauses) => self.read_clauses(clauses)?,
            _ => unreachable!("`steps` reads the rest"),
        }
        Ok(())
    }

    #[inline]
    fn is_at(&self, element: &Element) -> bool {
        let p = &*self.parser;
        match element {
            Element::Literal(text) | Element::IndexList { brackets: (text, _), .. } => p.at(text),
            Element::Operands(_) | Element::AllOperands => p.at_value(),
            &Element::Prop { slot, .. } => (self.def.props[slot].property.starts)(p),
            Element::Regions(_) | Element::AllRegions => p.at("{"),
            Element::Successors(_) | Element::AllSuccessors => p.at_block(),
            &Element::Types { field, .. } => self.is_at_type(field),
            Element::TypeList(_) | Element::FunctionalType(..) => p.at_type(),
            _ => false,
        }
    }

    fn is_at_type(&self, field: FieldRef) -> bool {
        let stripped = self.def.constraint(field).stripped;
        self.parser.at_type() || stripped.is_some_and(|kind| kind().def().starts(self.parser))
    }

    /// Runs `read`, which adds regions to the op, so that the first is that of this field.
    fn with_regions_from(
        &mut self,
        group: usize,
        read: impl FnOnce(&mut Self) -> Result,
    ) -> Result {
        let later = Vec::from_iter(self.op.regions.drain(group.min(self.op.regions.len())..));
        self.op.regions.resize(group, None);
        read(self)?;
        let added = self.op.regions.len() - group;
        self.op.regions.extend(later.into_iter().skip(added));
        Ok(())
    }

    fn custom(&mut self, index: usize) -> Result {
        let parse = self.def.directives[index].parse;
        let arguments = &self.format.format.customs[index].arguments;
        let first_region = arguments.iter().find_map(|argument| match argument {
            Argument::Binds(Slot::Regions(group)) => Some(*group),
            _ => None,
        });
        match first_region {
            Some(group) => self.with_regions_from(group, parse),
            None => parse(self),
        }
    }

    fn read_clauses(&mut self, clauses: &[Group<'static>]) -> Result {
        let mut seen = SmallVec::<[usize; 8]>::new();
        while let Some(index) = clauses.iter().position(|it| self.is_at(&it.steps[0].element)) {
            if seen.contains(&index) {
                let keyword = self.parser.keyword().unwrap_or_default();
                let rule = "can appear at most once in the expansion of the oilist directive";
                return Err(self
                    .parser
                    .error_at(self.op.loc, format_args!("`{keyword}` clause {rule}")));
            }
            seen.push(index);
            self.steps(&clauses[index].steps)?;
        }
        Ok(())
    }

    #[inline]
    fn read_operands(&mut self, group: usize) -> Result {
        let start = self.names.len() as u32;
        let arity = self.def.operands[group].arity;
        let mut more = arity == Arity::One || self.parser.at_value();
        while more {
            self.names.push(self.parser.value()?);
            more = arity == Arity::Many && self.parser.eat(",");
        }
        self.fields[group].names = start..self.names.len() as u32;
        Ok(())
    }

    #[inline]
    fn read_types(&mut self, field: FieldRef) -> Result {
        let start = self.types.len() as u32;
        let arity = self.def.arity(field);
        let stripped = self.def.constraint(field).stripped;
        let mut more = arity != Arity::Optional || self.is_at_type(field);
        while more {
            let ty = match stripped {
                Some(kind) => self.parser.stripped_type(kind())?,
                None => self.parser.ty()?,
            };
            self.types.push(ty);
            more = arity == Arity::Many && self.parser.eat(",");
        }
        self.found(field).types = start..self.types.len() as u32;
        Ok(())
    }

    fn read_prop(&mut self, slot: usize) -> Result {
        let loc = self.parser.loc();
        let property = &self.def.props[slot].property;
        let attr = (property.parse)(self.parser)?;
        if !(property.admits)(attr) {
            return Err(self.parser.error_at(loc, "invalid kind of attribute specified"));
        }
        self.parser.set_once(self.op, slot, attr)
    }

    fn set_typed(&mut self, typed: Typed, types: &[Type], loc: Loc) {
        let list = match typed {
            Typed::Field(field) => return self.set_types(field, types),
            Typed::Operands => List::OperandTypes,
            Typed::Results => List::ResultTypes,
        };
        let start = self.types.len() as u32;
        self.types.extend_from_slice(types);
        self.lists.push((list, start..self.types.len() as u32, loc));
    }

    /// How many of `total` items each field gets: as the attribute in `segments` says, or else equally.
    fn sizes<T>(&self, fields: &[Field<T>], segments: Option<usize>, total: usize) -> Vec<usize> {
        let Some(slot) = segments else {
            return (0..fields.len())
                .map(|group| group_range(fields, group, total).len())
                .collect();
        };
        let sizes = self.op.props[slot].and_then(Attr::as_segment_sizes).unwrap_or_default();
        sizes.iter().take(fields.len()).map(|&size| size.max(0) as usize).collect()
    }

    fn share_out(&mut self) -> Result {
        let def = self.def;
        self.lists.sort_by_key(|list| list.0);
        for (list, range, loc) in std::mem::take(&mut self.lists) {
            let total = range.len();
            let sizes = match list {
                List::Operands => self.sizes(def.operands, def.segments_slot(), total),
                List::OperandTypes => {
                    self.fields[..def.operands.len()].iter().map(|it| it.names.len()).collect()
                }
                List::ResultTypes => self.sizes(def.results, def.result_segments_slot(), total),
            };
            if sizes.iter().sum::<usize>() != total {
                let items = if list == List::Operands { "operands" } else { "types" };
                return Err(self
                    .parser
                    .error_at(loc, format_args!("cannot take {total} {items} here")));
            }
            let first = if list == List::ResultTypes { def.operands.len() } else { 0 };
            let mut start = range.start;
            for (found, size) in self.fields[first..].iter_mut().zip(sizes) {
                let share =
                    if list == List::Operands { &mut found.names } else { &mut found.types };
                *share = start..start + size as u32;
                start = share.end;
            }
        }
        Ok(())
    }

    #[inline]
    fn type_of(&self, field: FieldRef) -> Option<Type> {
        if let FieldRef::Prop(slot) = field {
            return self.op.props[slot]?.ty();
        }
        self.fields[self.index(field)].inferred.or_else(|| self.types(field).first().copied())
    }

    #[inline]
    fn infer(&mut self, field: FieldRef, how: Inference) -> Result {
        let ty = match how {
            Inference::Fixed => self.def.constraint(field).only.map(|only| only()),
            Inference::Same(source) => self.type_of(source),
            Inference::Derived(rule) => {
                let rule = &self.def.derived[rule];
                self.type_of(rule.source).and_then(rule.derive)
            }
            Inference::Formula(rule) => {
                let rule = &self.def.formulas[rule];
                let first = self.type_of(rule.source);
                let found = match self.def.arity(rule.source) {
                    Arity::Many if self.fields[self.index(rule.source)].inferred.is_none() => {
                        (rule.derive)(self.types(rule.source))
                    }
                    _ => (rule.derive)(first.as_slice()),
                };
                if let Some(types) = found.and_then(Vec::<Type>::from_attr) {
                    self.set_types(field, &types);
                    return Ok(());
                }
                found.and_then(Type::from_attr)
            }
        };
        self.found(field).inferred = ty;
        let is_needed = self.def.arity(field) == Arity::One || !self.found(field).names.is_empty();
        if ty.is_none() && is_needed { Err(self.cannot_infer(field, how)) } else { Ok(()) }
    }

    #[cold]
    fn cannot_infer(&self, field: FieldRef, how: Inference) -> Diagnostic {
        let def = self.def;
        let name = def.field_name(field);
        let text = match how {
            Inference::Derived(rule) if let Some(ty) = self.type_of(def.derived[rule].source) => {
                match def.derived[rule].source {
                    FieldRef::Operand(group) => {
                        let Field { name, constraint, .. } = def.operands[group];
                        format!("'{name}' must be {}, but got '{ty}'", constraint.summary)
                    }
                    _ => format!("the type of '{name}' cannot follow from '{ty}'"),
                }
            }
            Inference::Formula(rule) if let Some(ty) = self.type_of(def.formulas[rule].source) => {
                format!("the type of '{name}' cannot follow from '{ty}'")
            }
            _ => format!("the type of '{name}' is not given"),
        };
        self.parser.error_at(self.op.loc, text)
    }

    fn resolve(&mut self) -> Result {
        let (operands, results) = self.fields.split_at(self.def.operands.len());
        for found in operands {
            let names = &self.names[widen(&found.names)];
            let types = &self.types[widen(&found.types)];
            match (found.inferred, types) {
                (Some(ty), _) | (None, &[ty]) if found.inferred.is_some() || names.len() == 1 => {
                    for &name in names {
                        self.op.operands.push(self.parser.resolve(name, ty)?);
                    }
                    self.op.close_group(names.len());
                }
                _ => self.parser.typed_operands(self.op, names, types)?,
            }
        }
        for found in results {
            match found.inferred {
                Some(ty) => self.op.results(&[ty]),
                None => self.op.results(&self.types[widen(&found.types)]),
            };
        }
        Ok(())
    }
}
