//! The directives: words such as `type` and `custom`, with their arguments.

use crate::compile::{Compiler, Result};
use crate::words::Word;
use crate::{Argument, Custom, Element, FieldRef, Slot, Typed};

const OF_OPS: [&str; 10] = [
    "attr-dict",
    "attr-dict-with-keyword",
    "prop-dict",
    "type",
    "functional-type",
    "operands",
    "results",
    "regions",
    "successors",
    "oilist",
];
const OF_KINDS: [&str; 2] = ["params", "struct"];

impl<'a> Compiler<'a, '_> {
    /// Reads what follows a directive's name, which begins at `start`.
    pub(crate) fn directive(&mut self, name: &str, start: usize) -> Result<Element<'a>> {
        let fields = self.fields;
        if !fields.is_op && OF_OPS.contains(&name) {
            return Err(self.error_from(start, format!("`{name}` is for ops")));
        }
        if fields.is_op && OF_KINDS.contains(&name) {
            return Err(self.error_from(start, format!("`{name}` is for types and attributes")));
        }
        Ok(match name {
            "attr-dict" | "attr-dict-with-keyword" | "prop-dict" => self.dictionary(name, start)?,
            "type" => self.enclosed(|this| {
                // A list has its types in full, even if it is of one field.
                let is_qualified = matches!(this.peek(), Word::Bare(_));
                Ok(match this.typed()? {
                    Typed::Field(field) => Element::Types { field, is_qualified },
                    all => Element::TypeList(all),
                })
            })?,
            "functional-type" => self.enclosed(|this| {
                let inputs = this.typed()?;
                this.expect(",")?;
                Ok(Element::FunctionalType(inputs, this.typed()?))
            })?,
            "operands" => {
                self.bind_all(fields.operands.len(), Slot::Operands, start)?;
                self.format.lists_operands = true;
                Element::AllOperands
            }
            "regions" => {
                self.bind_all(fields.regions.len(), Slot::Regions, start)?;
                Element::AllRegions
            }
            "successors" => {
                self.bind_all(fields.successors.len(), Slot::Successors, start)?;
                Element::AllSuccessors
            }
            "params" => self.all_params(false, start)?,
            "struct" => self.enclosed(Self::keyed_params)?,
            "qualified" => self.enclosed(Self::qualified)?,
            "oilist" => self.enclosed(Self::clauses)?,
            "custom" => self.custom(start)?,
            _ => {
                let text = match name {
                    "results" => "results have only types: write `type(results)`".into(),
                    "ref" => "`ref` is for the arguments of `custom`".into(),
                    _ => format!("`{name}` is no directive; a keyword goes in backticks"),
                };
                return Err(self.error_from(start, text));
            }
        })
    }

    fn bind_all(&mut self, count: usize, slot: fn(usize) -> Slot, start: usize) -> Result {
        (0..count).try_for_each(|index| self.bind(slot(index), start))
    }

    fn dictionary(&mut self, name: &str, start: usize) -> Result<Element<'a>> {
        let (is_seen, element) = match name {
            "prop-dict" => (&mut self.format.has_prop_dict, Element::PropDict),
            _ => (&mut self.has_attr_dict, Element::AttrDict { keyword: name != "attr-dict" }),
        };
        if std::mem::replace(is_seen, true) {
            return Err(self.error_from(start, format!("`{name}` is given twice")));
        }
        if self.open_groups > 0 {
            return Err(self.error_from(start, format!("`{name}` cannot be in an optional group")));
        }
        Ok(element)
    }

    /// `$name`, `operands` or `results`
    fn typed(&mut self) -> Result<Typed> {
        let start = self.offset();
        let (all, count, field): (_, _, fn(usize) -> FieldRef) = if self.eat("operands") {
            (Typed::Operands, self.fields.operands.len(), FieldRef::Operand)
        } else if self.eat("results") {
            self.format.lists_results = true;
            (Typed::Results, self.fields.results.len(), FieldRef::Result)
        } else {
            let field = self.typed_variable()?;
            self.bind(Slot::Types(field), start)?;
            return Ok(Typed::Field(field));
        };
        for group in 0..count {
            self.bind(Slot::Types(field(group)), start)?;
        }
        Ok(if count == 1 { Typed::Field(field(0)) } else { all })
    }

    fn qualified(&mut self) -> Result<Element<'a>> {
        let start = self.offset();
        let mut element = self.element()?;
        match &mut element {
            Element::Prop { is_qualified, .. } | Element::Types { is_qualified, .. } => {
                *is_qualified = true;
            }
            Element::TypeList(_) => {}
            _ => return Err(self.error_from(start, "only an attribute or a type can be qualified")),
        }
        Ok(element)
    }

    fn all_params(&mut self, is_keyed: bool, start: usize) -> Result<Element<'a>> {
        let count = self.fields.props.len();
        self.bind_all(count, Slot::Prop, start)?;
        let entry = |slot| (slot, self.without_absence(self.element_of(Slot::Prop(slot)), false));
        Ok(Element::Params { is_keyed, entries: (0..count).map(entry).collect() })
    }

    /// What is inside `struct(params)` or `struct($a, custom<B>($b))`.
    fn keyed_params(&mut self) -> Result<Element<'a>> {
        let start = self.offset();
        if self.eat("params") {
            return self.all_params(true, start);
        }
        let entries = self.separated(|this| {
            let start = this.offset();
            let first_slot = this.format.bound.len();
            let element = this.element()?;
            match (&this.format.bound[first_slot..], &element) {
                (&[Slot::Prop(slot)], Element::Prop { .. } | Element::Custom(_)) => {
                    Ok((slot, this.without_absence(element, false)))
                }
                _ => Err(this.error_from(start, "each entry of a `struct` is one parameter")),
            }
        })?;
        Ok(Element::Params { is_keyed: true, entries })
    }

    fn separated<T>(&mut self, read: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![read(self)?];
        while self.eat(",") {
            items.push(read(self)?);
        }
        Ok(items)
    }

    fn custom(&mut self, start: usize) -> Result<Element<'a>> {
        self.expect("<")?;
        let Word::Bare(name) = self.peek() else {
            return Err(self.error_here("expected the directive's name"));
        };
        self.take();
        self.expect(">")?;
        let arguments = self.enclosed(|this| this.separated(Self::argument))?;
        if name == "DynamicIndexList" {
            return self.index_list(&arguments, start);
        }
        // The directive reads them one after another.
        let regions = arguments.iter().filter_map(|argument| match argument {
            Argument::Binds(Slot::Regions(group)) => Some(*group),
            _ => None,
        });
        if !regions.is_sorted_by(|a, b| a + 1 == *b) {
            return Err(self.error_from(start, "its regions must follow one another in the op"));
        }
        self.format.customs.push(Custom { name, arguments, span: self.span(start) });
        Ok(Element::Custom(self.format.customs.len() - 1))
    }

    fn index_list(&self, arguments: &[Argument<'_>], start: usize) -> Result<Element<'a>> {
        use Argument::{Binds, Constant};
        if let [Binds(Slot::Operands(operands)), Binds(Slot::Prop(constants)), ref rest @ ..] =
            *arguments
            && let [] | [Constant("Paren")] = rest
        {
            let brackets = if rest.is_empty() { ("[", "]") } else { ("(", ")") };
            return Ok(Element::IndexList { operands, constants, brackets });
        }
        Err(self.error_from(start, "expected operands, their constants and perhaps `Paren`"))
    }

    fn argument(&mut self) -> Result<Argument<'a>> {
        let start = self.offset();
        match self.peek() {
            Word::Variable(_) | Word::Bare("type") => {
                let slot = self.slot()?;
                self.bind(slot, start)?;
                Ok(Argument::Binds(slot))
            }
            Word::Bare("ref") => {
                self.take();
                self.enclosed(Self::reference)
            }
            Word::Bare(name @ ("attr-dict" | "prop-dict")) => {
                self.take();
                self.directive(name, start)?;
                Ok(Argument::Dictionary)
            }
            Word::Quoted(text) | Word::Bare(text) if text != ")" => {
                self.take();
                Ok(Argument::Constant(text))
            }
            _ => Err(self.error_here("expected `$field`, `type(...)`, `ref(...)` or a constant")),
        }
    }

    fn reference(&mut self) -> Result<Argument<'a>> {
        let start = self.offset();
        let (argument, is_read) = if self.eat("attr-dict") {
            (Argument::Dictionary, self.has_attr_dict)
        } else if self.eat("prop-dict") {
            (Argument::Dictionary, self.format.has_prop_dict)
        } else {
            let slot = self.slot()?;
            (Argument::Refers(slot), self.format.bound.contains(&slot))
        };
        if is_read {
            Ok(argument)
        } else {
            Err(self.error_from(start, "this has not been read yet"))
        }
    }

    /// `$name` or `type($name)`
    fn slot(&mut self) -> Result<Slot> {
        if self.eat("type") {
            self.enclosed(Self::typed_variable).map(Slot::Types)
        } else {
            self.value_variable()
        }
    }
}
