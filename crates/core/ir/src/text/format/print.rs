//! Writes an op by its format.

use std::ops::Range;

use xopt_format::{Group, Slot, Typed};

use super::{Element, OpFormat, Step, print_prop};
use crate::define::{Arity, FieldRef, group_range};
use crate::{AttrKind, Ir, Op, Printer, Show, Type, Types, Value};

impl OpFormat {
    pub(crate) fn print(&self, op: Op, ir: &Ir, p: &mut Printer<'_>) {
        self.print_steps(&self.format.steps, op, ir, p);
    }

    fn print_steps(&self, steps: &[Step], op: Op, ir: &Ir, p: &mut Printer<'_>) {
        let (unit, links) = ir.locate(op);
        let data = ir.data(op);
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
            if let Element::Prop { slot, may_be_absent: true, .. } = step.element
                && ir.prop(op, slot).is_none()
            {
                continue;
            }
            if step.space_before {
                p.text(" ");
            }
            match &step.element {
                Element::Literal(text) => _ = p.text(text),
                Element::Blank | Element::Marker(_) => {}
                &Element::Operands(group) => {
                    p.separated(&slots[operands(group)], |p, slot| {
                        p.value(Value { unit: op.unit, index: slot.target });
                    });
                }
                &Element::Prop { slot, is_qualified, .. } => {
                    if let Some(attr) = ir.prop(op, slot) {
                        print_prop(&def.props[slot].property, attr, is_qualified, p);
                    }
                }
                Element::Types { field: FieldRef::Result(0), .. }
                    if let [only] = def.results
                        && data.result_count == 1
                        && only.constraint.stripped.is_none() =>
                {
                    p.ty(unit.values[data.first_result as usize].ty);
                }
                Element::AttrDict { .. }
                    if data.attrs.is_none()
                        && (data.props.is_none() || self.shown.len() == def.props.len()) => {}
                Element::Optional { then, otherwise, .. }
                    if data.props.is_none()
                        && otherwise.steps.is_empty()
                        && matches!(then.bound[..], [Slot::Prop(_)]) => {}
                other => self.print_rare(other, op, ir, p),
            }
        }
    }

    fn print_rare(&self, element: &Element, op: Op, ir: &Ir, p: &mut Printer<'_>) {
        let def = ir.name(op).def();
        match element {
            Element::Newline => _ = p.newline(),
            &Element::Types { field, is_qualified } => {
                let types = types(ir, op, field);
                // The parser wants at least one.
                if types.len() == 0 && def.arity(field) == Arity::Many {
                    p.use_generic_form(op);
                }
                let is_stripped = !is_qualified && def.constraint(field).stripped.is_some();
                p.separated(types, |p, ty| {
                    _ = if is_stripped { p.stripped_type(ty) } else { p.ty(ty) }
                });
            }
            &Element::TypeList(typed) => {
                let types = all_types(ir, op, typed);
                if types.is_empty() {
                    p.use_generic_form(op);
                }
                p.types(&types);
            }
            &Element::FunctionalType(inputs, results) => {
                p.signature(&all_types(ir, op, inputs), &all_types(ir, op, results));
            }
            &Element::AttrDict { keyword } => {
                let is_shown = |name: &[u8]| {
                    self.is_shown(name)
                        || self.format.has_prop_dict && def.prop_slot(name).is_some()
                };
                p.remaining_attrs(op, is_shown, if keyword { " attributes " } else { " " });
            }
            Element::PropDict => p.remaining_props(op, |name| self.is_shown(name)),
            Element::Optional { anchor, is_inverted, then, otherwise } => {
                let is_first = any_present(ir, op, anchor) != *is_inverted;
                let (taken, skipped) = if is_first { (then, otherwise) } else { (otherwise, then) };
                if is_lost(ir, op, skipped, taken) {
                    p.use_generic_form(op);
                }
                self.print_steps(&taken.steps, op, ir, p);
            }
            Element::Clauses(clauses) => {
                for clause in clauses.iter().filter(|it| any_present(ir, op, &it.bound)) {
                    self.print_steps(&clause.steps, op, ir, p);
                }
            }
            Element::AllOperands => _ = p.separated(ir.operands(op), |p, it| _ = p.value(it)),
            &Element::Regions(group) => print_regions(regions(ir, op, group), op, ir, p),
            Element::AllRegions => print_regions(0..ir.regions(op).len(), op, ir, p),
            &Element::Successors(group) => {
                p.separated(successors(ir, op, group), |p, it| {
                    _ = p.successor(ir.successor(op, it))
                });
            }
            Element::AllSuccessors => {
                _ = p.separated(ir.successors(op), |p, it| _ = p.successor(it))
            }
            &Element::IndexList { operands, constants, brackets } => {
                if let Some(AttrKind::DenseArray { words, .. }) =
                    ir.prop(op, constants).map(|it| it.kind())
                {
                    let values = ir.operand_slice(op, ir.operand_group(op, operands));
                    p.text(brackets.0).index_list(&values, words).text(brackets.1);
                }
            }
            &Element::Custom(index) => (def.directives[index].print)(op, ir, p),
            _ => unreachable!("`print_steps` writes the rest"),
        }
    }

    fn is_shown(&self, name: &[u8]) -> bool {
        self.shown.iter().any(|it| it.as_bytes() == name)
    }
}

fn print_regions(range: Range<usize>, op: Op, ir: &Ir, p: &mut Printer<'_>) {
    // A dictionary that followed would be read as a region.
    if range.is_empty() && !ir.discardable_attrs(op).is_empty() {
        p.use_generic_form(op);
    }
    p.separated(&ir.regions(op)[range], |p, &region| _ = p.region(region, Show::All));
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
        FieldRef::Result(group) => (ir.result_range(op, group), false),
        FieldRef::Prop(_) => (0..0, false),
    };
    range.map(move |index| {
        ir.ty(if of_operands { ir.operand(op, index) } else { ir.result(op, index) })
    })
}

fn all_types(ir: &Ir, op: Op, typed: Typed) -> Types {
    match typed {
        Typed::Field(field) => types(ir, op, field).collect(),
        Typed::Operands => ir.operand_types(op),
        Typed::Results => ir.result_types(op),
    }
}

/// Whether leaving out one branch of a group for the other would lose part of an op.
#[inline]
fn is_lost(ir: &Ir, op: Op, skipped: &Group<'_>, taken: &Group<'_>) -> bool {
    skipped.bound.iter().any(|slot| is_present(ir, op, *slot) && !taken.bound.contains(slot))
}

#[inline]
fn any_present(ir: &Ir, op: Op, slots: &[Slot]) -> bool {
    slots.iter().any(|&slot| is_present(ir, op, slot))
}

#[inline]
fn is_present(ir: &Ir, op: Op, slot: Slot) -> bool {
    match slot {
        Slot::Prop(slot) => {
            let default = ir.name(op).def().props[slot].default;
            ir.stored_prop(op, slot)
                .is_some_and(|attr| default.is_none_or(|default| default() != attr))
        }
        Slot::Operands(group) => !ir.operand_group(op, group).is_empty(),
        Slot::Types(field) => types(ir, op, field).len() > 0,
        Slot::Regions(group) => {
            ir.regions(op)[regions(ir, op, group)].iter().any(|&it| ir.entry_block(it).is_some())
        }
        Slot::Successors(group) => !successors(ir, op, group).is_empty(),
    }
}
