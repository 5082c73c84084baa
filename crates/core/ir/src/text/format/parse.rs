//! Reads an op by its format.

use std::ops::Range;

use smallvec::SmallVec;

use super::{Element, Format, Inference, Step};
use crate::define::{Arity, FieldRef, OpDef};
use crate::{Attr, Loc, OpState, Parser, Result, Type, ValueName};

/// What has been read of one operand or result field.
#[derive(Clone, Default)]
struct Found {
    names: Range<u32>,
    types: Range<u32>,
    /// The type of all its values, where the text does not list them.
    inferred: Option<Type>,
}

struct Reader<'r, 'a> {
    p: &'r mut Parser<'a>,
    op: &'r mut OpState,
    def: &'static OpDef,
    names: SmallVec<[ValueName; 8]>,
    types: SmallVec<[Type; 8]>,
    /// Operand fields, then result fields.
    fields: SmallVec<[Found; 6]>,
}

fn widen(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

impl Format {
    pub(crate) fn parse(&self, p: &mut Parser<'_>, op: &mut OpState) -> Result {
        let def = op.name.def();
        let mut reader = Reader {
            p,
            op,
            def,
            names: SmallVec::new(),
            types: SmallVec::new(),
            fields: SmallVec::new(),
        };
        (0..def.operands.len() + def.results.len())
            .for_each(|_| reader.fields.push(Found::default()));
        reader.steps(&self.steps)?;
        for &(field, how) in &self.inferred {
            reader.infer(field, how)?;
        }
        reader.resolve()
    }
}

impl Reader<'_, '_> {
    #[inline]
    fn found(&mut self, field: FieldRef) -> &mut Found {
        match field {
            FieldRef::Operand(group) => &mut self.fields[group],
            FieldRef::Result(group) => &mut self.fields[self.def.operands.len() + group],
            FieldRef::Prop(_) => unreachable!("an attribute holds its own type"),
        }
    }

    fn steps(&mut self, steps: &[Step]) -> Result {
        for step in steps {
            match &step.element {
                Element::Literal(text) => self.p.expect(text)?,
                Element::Newline | Element::Blank => {}
                &Element::Operands(group) => self.operands(group)?,
                &Element::Prop(slot) => self.prop(slot)?,
                &Element::Marker(slot) => self.op.props[slot] = Some(Attr::UNIT),
                &Element::Types(field) => self.types(field)?,
                Element::AttrDict { keyword: false } => self.p.attr_dict(self.op)?,
                Element::AttrDict { keyword: true } => self.p.attr_dict_with_keyword(self.op)?,
                Element::Optional { then, otherwise, .. } => {
                    let first = then
                        .iter()
                        .find(|step| !matches!(step.element, Element::Blank | Element::Newline));
                    self.steps(if first.is_some_and(|first| self.starts(&first.element)) {
                        then
                    } else {
                        otherwise
                    })?;
                }
                other => self.rare_step(other)?,
            }
        }
        Ok(())
    }

    fn rare_step(&mut self, element: &Element) -> Result {
        match element {
            &Element::Regions(group) if self.def.regions[group].arity == Arity::Many => {
                if self.p.at("{") {
                    self.p.separated(|p| p.region(self.op, &[]))?;
                }
            }
            &Element::Regions(group) => {
                self.op.empty_regions(group.saturating_sub(self.op.regions.len()));
                self.p.region(self.op, &[])?;
            }
            &Element::Successors(group) if self.def.successors[group].arity == Arity::Many => {
                if self.p.at_block() {
                    self.op.successors(&self.p.separated(Parser::successor)?);
                }
            }
            Element::Successors(_) => self.op.successors.push(self.p.successor()?),
            Element::TypeList(fields) => {
                let loc = self.p.loc();
                let types = self.p.types()?;
                self.distribute(fields, &types, loc)?;
            }
            Element::FunctionalType(inputs, results) => {
                let loc = self.p.loc();
                let types = self.p.signature()?;
                self.distribute(inputs, types.0, loc)?;
                self.distribute(results, types.1, loc)?;
            }
            &Element::IndexList { operands, constants, brackets } => {
                let (names, list) = self.p.index_list(brackets.0, brackets.1)?;
                let start = self.names.len() as u32;
                self.names.extend(names);
                self.fields[operands].names = start..self.names.len() as u32;
                self.op.props[constants] = Some(Attr::dense_array(Type::I64, &list));
            }
            _ => unreachable!("`steps` reads the rest"),
        }
        Ok(())
    }

    #[inline]
    fn starts(&self, element: &Element) -> bool {
        match element {
            Element::Literal(text) | Element::IndexList { brackets: (text, _), .. } => {
                self.p.at(text)
            }
            Element::Operands(_) => self.p.at_value(),
            &Element::Prop(slot) => (self.def.props[slot].property.starts)(self.p),
            Element::Regions(_) => self.p.at("{"),
            Element::Successors(_) => self.p.at_block(),
            Element::Types(_) | Element::TypeList(_) | Element::FunctionalType(..) => {
                self.p.at_type()
            }
            _ => false,
        }
    }

    #[inline]
    fn operands(&mut self, group: usize) -> Result {
        let start = self.names.len() as u32;
        let arity = self.def.operands[group].arity;
        let mut more = arity == Arity::One || self.p.at_value();
        while more {
            self.names.push(self.p.value()?);
            more = arity == Arity::Many && self.p.eat(",");
        }
        self.fields[group].names = start..self.names.len() as u32;
        Ok(())
    }

    #[inline]
    fn types(&mut self, field: FieldRef) -> Result {
        let start = self.types.len() as u32;
        let arity = self.def.arity(field);
        let mut more = arity != Arity::Optional || self.p.at_type();
        while more {
            self.types.push(self.p.ty()?);
            more = arity == Arity::Many && self.p.eat(",");
        }
        self.found(field).types = start..self.types.len() as u32;
        Ok(())
    }

    fn prop(&mut self, slot: usize) -> Result {
        let loc = self.p.loc();
        let property = &self.def.props[slot].property;
        let attr = (property.parse)(self.p)?;
        if !(property.admits)(attr) {
            return Err(self.p.error_at(loc, "invalid kind of attribute specified"));
        }
        self.p.set_once(self.op, slot, attr)
    }

    /// Shares out a list of types among fields, equally among those that vary in length.
    fn distribute(&mut self, fields: &[FieldRef], types: &[Type], loc: Loc) -> Result {
        let fixed = fields.iter().filter(|&&field| self.def.arity(field) == Arity::One).count();
        let varying = fields.len() - fixed;
        let Some(spare) =
            types.len().checked_sub(fixed).filter(|spare| spare.is_multiple_of(varying))
        else {
            return Err(self
                .p
                .error_at(loc, format_args!("cannot take {} types here", types.len())));
        };
        let share = (spare / varying.max(1)) as u32;
        let mut start = self.types.len() as u32;
        self.types.extend_from_slice(types);
        for &field in fields {
            let end = start + if self.def.arity(field) == Arity::One { 1 } else { share };
            self.found(field).types = start..end;
            start = end;
        }
        Ok(())
    }

    #[inline]
    fn type_of(&mut self, field: FieldRef) -> Option<Type> {
        if let FieldRef::Prop(slot) = field {
            return self.op.props[slot]?.ty();
        }
        let Found { types, inferred, .. } = self.found(field).clone();
        inferred.or_else(|| self.types[widen(&types)].first().copied())
    }

    #[inline]
    fn infer(&mut self, field: FieldRef, how: Inference) -> Result {
        let ty = match how {
            Inference::Fixed(ty) => Some(ty),
            Inference::Same(source) => self.type_of(source),
            Inference::Derived(rule) => {
                let rule = &self.def.derived[rule];
                self.type_of(rule.source).and_then(rule.derive)
            }
        };
        self.found(field).inferred = ty;
        let is_needed = self.def.arity(field) == Arity::One || !self.found(field).names.is_empty();
        if ty.is_none() && is_needed { Err(self.cannot_infer(field, how)) } else { Ok(()) }
    }

    #[cold]
    fn cannot_infer(&mut self, field: FieldRef, how: Inference) -> crate::Diagnostic {
        let def = self.def;
        let name = self.def.field_name(field);
        let text = match how {
            Inference::Derived(rule) if let Some(ty) = self.type_of(def.derived[rule].source) => {
                let source = def.derived[rule].source;
                match source {
                    FieldRef::Operand(group) => {
                        let name = def.field_name(source);
                        let summary = def.operands[group].constraint.summary;
                        format!("'{name}' must be {summary}, but got '{ty}'")
                    }
                    _ => format!("the type of '{name}' cannot follow from '{ty}'"),
                }
            }
            _ => format!("the type of '{name}' is not given"),
        };
        self.p.error_at(self.op.loc, text)
    }

    fn resolve(&mut self) -> Result {
        let (operands, results) = self.fields.split_at(self.def.operands.len());
        for found in operands {
            let names = &self.names[widen(&found.names)];
            let types = &self.types[widen(&found.types)];
            match (found.inferred, types) {
                (Some(ty), _) | (None, &[ty]) if found.inferred.is_some() || names.len() == 1 => {
                    for &name in names {
                        self.op.operands.push(self.p.resolve(name, ty)?);
                    }
                    self.op.close_group(names.len());
                }
                _ => self.p.typed_operands(self.op, names, types)?,
            }
        }
        for found in results {
            self.op.results(found.inferred.as_slice()).results(&self.types[widen(&found.types)]);
        }
        Ok(())
    }
}
