//! Optional groups and the clauses of an `oilist`.

use crate::compile::{Compiler, Result};
use crate::{Arity, Element, Group, Slot, Step};

impl<'a> Compiler<'a, '_> {
    /// Makes the element from `start`, which bound all slots from `first_slot` on, the anchor.
    pub(crate) fn set_anchor(&mut self, first_slot: usize, start: usize) -> Result {
        let slots = self.format.bound[first_slot..].to_vec();
        let can_be_absent = |&slot: &Slot| {
            matches!(slot, Slot::Regions(_)) || self.fields.field(slot).1 != Arity::One
        };
        let fault = if self.open_groups == 0 {
            "`^` marks the anchor of an optional group, and this is in none"
        } else if self.anchor.is_some() {
            "this group has an anchor already"
        } else if !slots.iter().any(can_be_absent) {
            "an anchor must be something that can be absent"
        } else {
            self.anchor = Some(slots.into_iter().filter(can_be_absent).collect());
            return Ok(());
        };
        Err(self.error_from(start, fault))
    }

    fn group(&mut self) -> Result<Group<'a>> {
        let first_slot = self.format.bound.len();
        let steps = self.steps()?;
        Ok(Group { steps, bound: self.format.bound[first_slot..].to_vec() })
    }

    /// `(...)?` or `(...):(...)?`
    pub(crate) fn optional_group(&mut self) -> Result<Element<'a>> {
        let start = self.offset();
        let outer_anchor = self.anchor.take();
        let first_slot = self.format.bound.len();
        self.open_groups += 1;
        let spacing = self.spacing;
        let then = self.enclosed(Self::group)?;
        // As in MLIR, only an op's format goes on with the spacing that the first branch ends with.
        if !self.fields.is_op {
            self.spacing = spacing;
        }
        let is_inverted = self.anchor.is_none();
        // Both branches may give the same thing.
        self.format.bound.truncate(first_slot);
        let otherwise = if self.eat(":") { self.enclosed(Self::group)? } else { Group::default() };
        self.format.bound.extend(then.bound.iter().filter(|slot| !otherwise.bound.contains(slot)));
        self.open_groups -= 1;
        self.expect("?")?;
        let Some(anchor) = std::mem::replace(&mut self.anchor, outer_anchor) else {
            return Err(self.error_from(start, "an optional group needs an anchor, marked `^`"));
        };
        if matches!(
            then.first(),
            None | Some(Element::AttrDict { .. } | Element::Optional { .. } | Element::Clauses(_))
        ) {
            let text = "an optional group must begin with something that tells if it is there";
            return Err(self.error_from(start, text));
        }
        self.check_all_optional(&then, &otherwise.bound, start)?;
        self.check_all_optional(&otherwise, &then.bound, start)?;
        Ok(Element::Optional { anchor, is_inverted, then, otherwise })
    }

    /// Fails if leaving a group out leaves out what is always needed, and is not given `elsewhere`.
    fn check_all_optional(&self, group: &Group<'_>, elsewhere: &[Slot], start: usize) -> Result {
        for &slot in &group.bound {
            let has_fallback = match slot {
                Slot::Regions(_) => true,
                Slot::Prop(_) => self.fields.is_op,
                _ => false,
            };
            if self.fields.field(slot).1 == Arity::One
                && !has_fallback
                && !elsewhere.contains(&slot)
            {
                let text =
                    format!("`{}` is required, but this is optional", self.fields.spelling(slot));
                return Err(self.error_from(start, text));
            }
        }
        Ok(())
    }

    /// What is inside ``oilist(`a` ... | `b` ...)``.
    pub(crate) fn clauses(&mut self) -> Result<Element<'a>> {
        let mut clauses = vec![self.clause()?];
        while self.eat("|") {
            clauses.push(self.clause()?);
        }
        Ok(Element::Clauses(clauses))
    }

    fn clause(&mut self) -> Result<Group<'a>> {
        let start = self.offset();
        let mut clause = self.group()?;
        if !matches!(clause.steps.first(), Some(Step { element: Element::Literal(_), .. })) {
            return Err(self.error_from(start, "a clause must begin with its keyword"));
        }
        self.check_all_optional(&clause, &[], start)?;
        if let [_] = clause.bound[..] {
            let is_alone = clause.steps.len() == 2;
            for step in &mut clause.steps {
                let element = std::mem::replace(&mut step.element, Element::Blank);
                step.element = self.without_absence(element, is_alone);
                step.space_before &= !matches!(step.element, Element::Marker(_));
            }
        }
        Ok(clause)
    }
}
