//! Reads and writes the parameters of a dialect's type or attribute by its format.

use xopt_format::{Fields, Slot};

use super::{Element, Format, Step, compile, print_prop, props_of};
use crate::define::{KindDef, Params, Presence};
use crate::{Attr, Parser, Printer, Result};

pub(crate) struct ParamFormat {
    def: &'static KindDef,
    format: Format,
    /// What each parameter is until the text gives it.
    pub(crate) blank: Params,
}

impl ParamFormat {
    pub(crate) fn compile(def: &'static KindDef) -> Result<ParamFormat, String> {
        let fields = Fields { props: props_of(def.params), ..Fields::default() };
        let format = compile(def.format, &fields, def.directives.len())?;
        let blank = def.params.iter().map(|it| it.default.map_or(Attr::ABSENT, |make| make()));
        Ok(ParamFormat { def, format, blank: blank.collect() })
    }

    /// Whether the next token can begin what follows the name.
    pub(crate) fn starts(&self, p: &Parser<'_>) -> bool {
        let mut elements = self.format.steps.iter().map(|step| &step.element);
        elements.find(|it| !matches!(it, Element::Blank)).is_some_and(|it| self.is_at(it, p))
    }

    fn is_at(&self, element: &Element, p: &Parser<'_>) -> bool {
        match element {
            Element::Literal("x") => p.at_dimension_separator(),
            Element::Literal(text) => p.at(text),
            &Element::Prop { slot, .. } => {
                let property = &self.def.params[slot].property;
                (property.item.unwrap_or(property).starts)(p)
            }
            Element::Optional { then, .. } => then.first().is_some_and(|it| self.is_at(it, p)),
            // Only its own parser knows, so it is tried wherever something could be.
            Element::Custom(_) => ![">", ")", "]", "}", ","].iter().any(|end| p.at(end)),
            Element::Params { is_keyed: true, .. } => p.at_key(),
            Element::Params { entries, .. } => entries.iter().any(|it| self.is_at(&it.1, p)),
            _ => false,
        }
    }

    pub(crate) fn parse(&self, p: &mut Parser<'_>) -> Result<Params> {
        let mut params = self.blank.clone();
        self.read_steps(&self.format.steps, &mut params, p)?;
        Ok(params)
    }

    fn read_steps(&self, steps: &[Step], params: &mut [Attr], p: &mut Parser<'_>) -> Result {
        steps.iter().try_for_each(|step| self.read(&step.element, params, p))
    }

    fn read(&self, element: &Element, params: &mut [Attr], p: &mut Parser<'_>) -> Result {
        match element {
            Element::Literal("x") => p.expect_dimension_separator()?,
            Element::Literal(text) => p.expect(text)?,
            Element::Prop { may_be_absent: true, .. } if !self.is_at(element, p) => {}
            &Element::Prop { slot, .. } => params[slot] = self.read_param(slot, p)?,
            &Element::Marker(slot) => params[slot] = Attr::UNIT,
            &Element::Custom(index) => (self.def.directives[index].parse)(p, params)?,
            Element::Optional { then, otherwise, .. } => {
                let rest = match then.split_first() {
                    Some((first @ Element::Custom(_), rest)) => {
                        let start = p.loc();
                        self.read(first, params, p)?;
                        if p.loc() == start { &otherwise.steps } else { rest }
                    }
                    Some((first, _)) if self.is_at(first, p) => &then.steps,
                    _ => &otherwise.steps,
                };
                self.read_steps(rest, params, p)?;
            }
            Element::Params { is_keyed: true, entries } => self.read_struct(entries, params, p)?,
            Element::Params { entries, .. } => {
                let mut is_first = true;
                for (slot, entry) in entries {
                    if self.def.params[*slot].presence == Presence::Required {
                        if !is_first {
                            p.expect(",")?;
                        }
                    } else if !p.eat_separator(is_first, |p| self.is_at(entry, p)) {
                        continue;
                    }
                    self.read(entry, params, p)?;
                    is_first = false;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn read_param(&self, slot: usize, p: &mut Parser<'_>) -> Result<Attr> {
        let loc = p.loc();
        let param = &self.def.params[slot];
        let value = match param.property.item {
            Some(item) => {
                let mut items = Vec::new();
                while p.eat_separator(items.is_empty(), |p| (item.starts)(p) && !p.at_key()) {
                    items.push((item.parse)(p)?);
                }
                Attr::array(&items)
            }
            None => (param.property.parse)(p)?,
        };
        if !(param.property.admits)(value) {
            let summary = param.property.item.unwrap_or(&param.property).summary;
            let text =
                format!("parameter '{}' of '{}' must be {summary}", param.name, self.def.name);
            return Err(p.error_at(loc, text));
        }
        Ok(value)
    }

    fn read_struct(
        &self,
        entries: &[(usize, Element)],
        params: &mut [Attr],
        p: &mut Parser<'_>,
    ) -> Result {
        let mut unread = Vec::from_iter(entries);
        while p.eat_separator(unread.len() == entries.len(), Parser::at_key) {
            let loc = p.loc();
            let key = p.keyword()?;
            let Some(index) = unread.iter().position(|it| self.def.params[it.0].name == key) else {
                let text = format!("duplicate or unknown struct parameter name: {key}");
                return Err(p.error_at(loc, text));
            };
            p.expect("=")?;
            self.read(&unread.remove(index).1, params, p)?;
            if unread.is_empty() {
                break;
            }
        }
        let mut missing = unread.iter().map(|it| &self.def.params[it.0]);
        match missing.find(|param| param.presence == Presence::Required) {
            Some(param) => {
                Err(p.error(format_args!("struct is missing required parameter: {}", param.name)))
            }
            None => Ok(()),
        }
    }

    pub(crate) fn print(&self, params: &[Attr], p: &mut Printer<'_>) {
        self.write_steps(&self.format.steps, params, p);
    }

    fn write_steps(&self, steps: &[Step], params: &[Attr], p: &mut Printer<'_>) {
        for step in steps {
            if let Element::Prop { slot, may_be_absent: true, .. } = step.element
                && params[slot] == self.blank[slot]
            {
                continue;
            }
            if step.space_before {
                p.text(" ");
            }
            self.write(&step.element, params, p);
        }
    }

    fn write(&self, element: &Element, params: &[Attr], p: &mut Printer<'_>) {
        let is_present = |slot: usize| params[slot] != self.blank[slot];
        match element {
            Element::Literal(text) => _ = p.text(text),
            Element::Newline => _ = p.newline(),
            &Element::Prop { slot, is_qualified, .. } => {
                let property = &self.def.params[slot].property;
                match property.item.zip(params[slot].as_array()) {
                    Some((item, items)) => {
                        p.separated(items, |p, &it| print_prop(item, it, is_qualified, p));
                    }
                    None => print_prop(property, params[slot], is_qualified, p),
                }
            }
            &Element::Custom(index) => (self.def.directives[index].print)(params, p),
            Element::Optional { anchor, is_inverted, then, otherwise } => {
                // Whatever else the anchor's branch holds needs that branch too.
                let anchored = if *is_inverted { otherwise } else { then };
                let other = if *is_inverted { then } else { otherwise };
                let holds = |slot: &Slot| matches!(*slot, Slot::Prop(it) if is_present(it));
                let is_needed = anchor.iter().any(holds)
                    || anchored.bound.iter().any(|it| holds(it) && !other.bound.contains(it));
                self.write_steps(if is_needed { &anchored.steps } else { &other.steps }, params, p);
            }
            Element::Params { is_keyed, entries } => {
                p.separated(entries.iter().filter(|it| is_present(it.0)), |p, (slot, entry)| {
                    if *is_keyed {
                        p.text(self.def.params[*slot].name).text(" = ");
                    }
                    self.write(entry, params, p);
                });
            }
            _ => {}
        }
    }
}
