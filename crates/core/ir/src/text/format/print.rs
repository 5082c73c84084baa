//! Writes an op by its format.

use std::ops::Range;

use super::{Anchor, Element, Format, Step};
use crate::define::{FieldRef, group_range};
use crate::{AttrKind, Ir, Op, Printer, Show, Type, Types, Value};

impl Format {
    pub(crate) fn print(&self, op: Op, ir: &Ir, p: &mut Printer<'_>) {
        self.print_steps(&self.steps, op, ir, p);
    }

    fn print_steps(&self, steps: &[Step], op: Op, ir: &Ir, p: &mut Printer<'_>) {
        let ((unit, links), data) = (ir.locate(op), ir.data(op));
        let def = data.name.def();
        let slots = unit.operands.get(links.operands);
        let operands = |group| {
            if def.segmented {
                ir.operand_group(op, group)
            } else {
                group_range(def.operands, group, slots.len())
            }
        };
        for step in steps {
            if step.space_before {
                p.text(" ");
            }
            match &step.element {
                Element::Literal(text) => p.text(text),
                Element::Newline => p.newline(),
                Element::Blank | Element::Marker(_) => continue,
                &Element::Operands(group) => p.separated(&slots[operands(group)], |p, slot| {
                    _ = p.value(Value { unit: op.unit, index: slot.target })
                }),
                &Element::Prop(slot) => {
                    ir.prop(op, slot)
                        .into_iter()
                        .for_each(|attr| (def.props[slot].property.print)(attr, p));
                    continue;
                }
                &Element::Types(FieldRef::Result(0))
                    if data.result_count == 1 && def.results.len() == 1 =>
                {
                    p.ty(unit.values[data.first_result as usize].ty)
                }
                Element::AttrDict { .. }
                    if data.attrs.is_none()
                        && (data.props.is_none() || self.shown.len() == def.props.len()) =>
                {
                    continue;
                }
                Element::Optional { anchor: Anchor::Field(FieldRef::Prop(_)), then, otherwise }
                    if data.props.is_none()
                        && otherwise.is_empty()
                        && !then.iter().any(|it| matches!(it.element, Element::Operands(_))) =>
                {
                    continue;
                }
                &Element::Types(field) => p.separated(types(ir, op, field), |p, ty| _ = p.ty(ty)),
                Element::TypeList(fields) => p
                    .separated(fields.iter().flat_map(|&it| types(ir, op, it)), |p, ty| {
                        _ = p.ty(ty)
                    }),
                Element::AttrDict { keyword: false } => p.attr_dict(op, &self.shown),
                Element::AttrDict { keyword: true } => p.attr_dict_with_keyword(op, &self.shown),
                Element::Optional { anchor, then, otherwise } => {
                    let (taken, skipped) = if is_present(ir, op, *anchor) {
                        (then, otherwise)
                    } else {
                        (otherwise, then)
                    };
                    if holds_something(ir, op, skipped) {
                        p.use_generic_form(op);
                    }
                    self.print_steps(taken, op, ir, p);
                    continue;
                }
                // A dictionary that followed would be read as a region.
                &Element::Regions(group) if regions(ir, op, group).is_empty() => {
                    if data.attrs.is_some() {
                        p.use_generic_form(op);
                    }
                    continue;
                }
                &Element::Regions(group) => p
                    .separated(&ir.regions(op)[regions(ir, op, group)], |p, &region| {
                        _ = p.region(region, Show::All)
                    }),
                &Element::Successors(group) => p
                    .separated(successors(ir, op, group), |p, index| {
                        _ = p.successor(ir.successor(op, index))
                    }),
                Element::FunctionalType(inputs, results) => {
                    let all = |fields: &[FieldRef]| {
                        fields.iter().flat_map(|&it| types(ir, op, it)).collect::<Types>()
                    };
                    p.signature(&all(inputs), &all(results))
                }
                &Element::IndexList { operands, constants, brackets } => {
                    let Some(AttrKind::DenseArray { words, .. }) =
                        ir.prop(op, constants).map(|it| it.kind())
                    else {
                        continue;
                    };
                    let values = ir.operand_slice(op, ir.operand_group(op, operands));
                    p.text(brackets.0).index_list(&values, words).text(brackets.1)
                }
            };
        }
    }
}

fn regions(ir: &Ir, op: Op, group: usize) -> Range<usize> {
    group_range(ir.name(op).def().regions, group, ir.regions(op).len())
}

fn successors(ir: &Ir, op: Op, group: usize) -> Range<usize> {
    group_range(ir.name(op).def().successors, group, ir.successors(op).len())
}

#[inline]
fn types(ir: &Ir, op: Op, field: FieldRef) -> impl ExactSizeIterator<Item = Type> {
    let (range, of_operands) = match field {
        FieldRef::Operand(group) => (ir.operand_group(op, group), true),
        FieldRef::Result(group) => {
            (group_range(ir.name(op).def().results, group, ir.results(op).len()), false)
        }
        FieldRef::Prop(_) => (0..0, false),
    };
    range.map(move |index| {
        ir.ty(if of_operands { ir.operand(op, index) } else { ir.result(op, index) })
    })
}

/// Whether leaving out these steps would lose part of an op.
#[inline]
fn holds_something(ir: &Ir, op: Op, steps: &[Step]) -> bool {
    steps.iter().any(|step| match &step.element {
        &Element::Operands(group) => is_present(ir, op, Anchor::Field(FieldRef::Operand(group))),
        &Element::Prop(slot) | &Element::Marker(slot) => {
            is_present(ir, op, Anchor::Field(FieldRef::Prop(slot)))
        }
        &Element::Regions(group) => is_present(ir, op, Anchor::Regions(group)),
        &Element::Successors(group) => is_present(ir, op, Anchor::Successors(group)),
        Element::Optional { then, otherwise, .. } => {
            holds_something(ir, op, then) || holds_something(ir, op, otherwise)
        }
        _ => false,
    })
}

#[inline]
fn is_present(ir: &Ir, op: Op, anchor: Anchor) -> bool {
    match anchor {
        Anchor::Field(FieldRef::Prop(slot)) => {
            let default = ir.name(op).def().props[slot].default;
            ir.stored_prop(op, slot)
                .is_some_and(|attr| default.is_none_or(|default| default() != attr))
        }
        Anchor::Field(field) => types(ir, op, field).len() > 0,
        Anchor::Regions(group) => {
            ir.regions(op)[regions(ir, op, group)].iter().any(|&it| ir.entry_block(it).is_some())
        }
        Anchor::Successors(group) => !successors(ir, op, group).is_empty(),
    }
}
