//! Turns an op's format string into steps, and checks that it says all that the op holds.

use std::iter::Peekable;
use std::vec::IntoIter;

use super::words::{self, Spacing, Word};
use super::{Anchor, Element, Format, Inference, Step};
use crate::Trait;
use crate::define::{Arity, FieldRef, OpDef, Property};
use crate::properties::Flag;

struct Compiler {
    def: &'static OpDef,
    words: Peekable<IntoIter<Word>>,
    spacing: Spacing,
    anchor: Option<Anchor>,
    /// The names of the fields that appear.
    mentioned: Vec<&'static str>,
    /// The fields whose types are known once the text has been read.
    typed: Vec<FieldRef>,
    has_attr_dict: bool,
}

impl Format {
    pub(crate) fn compile(def: &'static OpDef, text: &'static str) -> Result<Format, String> {
        let mut compiler = Compiler {
            def,
            words: words::split(text)?.into_iter().peekable(),
            spacing: Spacing { wants_space: true, after_punctuation: false },
            anchor: None,
            mentioned: Vec::new(),
            typed: (0..def.props.len()).map(FieldRef::Prop).collect(),
            has_attr_dict: false,
        };
        let steps = compiler.steps()?;
        if compiler.words.peek().is_some() {
            return Err("a `)` has no `(`".into());
        }
        if !compiler.has_attr_dict {
            return Err("it needs `attr-dict`".into());
        }
        let operands = def.operands.iter().map(|it| it.name);
        let regions = def.regions.iter().map(|it| it.name);
        let mut needed = operands.chain(regions).chain(def.successors.iter().map(|it| it.name));
        if let Some(name) = needed.find(|name| !compiler.mentioned.contains(name)) {
            return Err(format!("`${name}` is missing"));
        }
        let shown = def
            .props
            .iter()
            .map(|prop| prop.name)
            .filter(|name| compiler.mentioned.contains(name))
            .collect();
        Ok(Format { steps, inferred: compiler.infer_types()?, shown })
    }
}

impl Compiler {
    fn eat(&mut self, mark: &'static str) -> bool {
        self.words.next_if_eq(&Word::Bare(mark)).is_some()
    }

    fn expect(&mut self, mark: &'static str) -> Result<(), String> {
        if self.eat(mark) { Ok(()) } else { Err(format!("expected `{mark}`")) }
    }

    fn steps(&mut self) -> Result<Vec<Step>, String> {
        let mut steps = Vec::new();
        while let Some(word) = self.words.next_if(|word| *word != Word::Bare(")")) {
            let mut element = self.element(word)?;
            if self.eat("^") {
                self.anchor = Some(match element {
                    Element::Operands(group) => Anchor::Field(FieldRef::Operand(group)),
                    Element::Prop(slot) => Anchor::Field(FieldRef::Prop(slot)),
                    Element::Types(field) => Anchor::Field(field),
                    Element::Regions(group) => Anchor::Regions(group),
                    Element::Successors(group) => Anchor::Successors(group),
                    _ => return Err("only a variable or its type can be an anchor".into()),
                });
                if let Element::Prop(slot) = element
                    && self.def.props[slot].property.summary == Flag::SUMMARY
                    && !steps.is_empty()
                {
                    element = Element::Marker(slot);
                }
            }
            let space_before = match (&element, word) {
                (Element::Newline | Element::Marker(_) | Element::Optional { .. }, _) => false,
                (Element::AttrDict { .. }, _) => {
                    self.spacing.after_punctuation = false;
                    false
                }
                (_, Word::Literal(text)) => self.spacing.literal(text),
                _ => self.spacing.value(),
            };
            steps.push(Step { space_before, element });
        }
        Ok(steps)
    }

    fn element(&mut self, word: Word) -> Result<Element, String> {
        Ok(match word {
            Word::Literal("" | " ") => Element::Blank,
            Word::Literal("\\n" | "\n") => Element::Newline,
            Word::Literal(text) => Element::Literal(text),
            Word::Variable(name) => self.variable(name)?,
            Word::Bare(name @ ("attr-dict" | "attr-dict-with-keyword")) => {
                self.has_attr_dict = true;
                Element::AttrDict { keyword: name != "attr-dict" }
            }
            Word::Bare("type") => {
                self.expect("(")?;
                let fields = self.typed_fields()?;
                self.expect(")")?;
                match fields[..] {
                    [field] => Element::Types(field),
                    _ => Element::TypeList(fields),
                }
            }
            Word::Bare("functional-type") => {
                self.expect("(")?;
                let inputs = self.typed_fields()?;
                self.expect(",")?;
                let results = self.typed_fields()?;
                self.expect(")")?;
                Element::FunctionalType(inputs, results)
            }
            Word::Bare("custom") => self.index_list()?,
            Word::Bare("(") => self.optional_group()?,
            Word::Bare(other) => {
                return Err(format!("`{other}` is no directive; a keyword goes in backticks"));
            }
        })
    }

    fn variable(&mut self, name: &'static str) -> Result<Element, String> {
        let def = self.def;
        self.mentioned.push(name);
        let operands = def.operands.iter().position(|it| it.name == name).map(Element::Operands);
        operands
            .or_else(|| def.prop_slot(name.as_bytes()).map(Element::Prop))
            .or_else(|| def.regions.iter().position(|it| it.name == name).map(Element::Regions))
            .or_else(|| {
                def.successors.iter().position(|it| it.name == name).map(Element::Successors)
            })
            .ok_or_else(|| format!("`${name}` is no operand, attribute, region or successor"))
    }

    fn all_fields(&self) -> impl Iterator<Item = FieldRef> + use<> {
        let operands = (0..self.def.operands.len()).map(FieldRef::Operand);
        operands.chain((0..self.def.results.len()).map(FieldRef::Result))
    }

    fn typed_fields(&mut self) -> Result<Vec<FieldRef>, String> {
        let word = self.words.next();
        let is_meant = |field: &FieldRef| match word {
            Some(Word::Bare("operands")) => matches!(field, FieldRef::Operand(_)),
            Some(Word::Bare("results")) => matches!(field, FieldRef::Result(_)),
            Some(Word::Variable(name)) => self.def.field_name(*field) == name,
            _ => false,
        };
        let fields: Vec<FieldRef> = self.all_fields().filter(is_meant).collect();
        if let Some(Word::Variable(name)) = word.filter(|_| fields.is_empty()) {
            return Err(format!("`${name}` is no operand or result"));
        }
        if word == Some(Word::Bare("operands")) && self.def.segmented {
            return Err(
                "one list of types cannot cover two operand fields that vary in length".into()
            );
        }
        self.typed.extend(&fields);
        Ok(fields)
    }

    /// `custom<DynamicIndexList>($values, $constants)`, with `Paren` as a third argument for `(...)`.
    fn index_list(&mut self) -> Result<Element, String> {
        let usage = "the only custom directive is `custom<DynamicIndexList>($operands, $constants)`; \
                     write other syntax with `parse` and `print`";
        if !["<", "DynamicIndexList", ">", "("].into_iter().all(|mark| self.eat(mark)) {
            return Err(usage.into());
        }
        let argument = |this: &mut Self| match this.words.next() {
            Some(Word::Variable(name)) => this.variable(name),
            _ => Err(usage.into()),
        };
        let first = argument(self)?;
        let () = self.expect(",")?;
        let second = argument(self)?;
        let brackets = if self.eat(",") && self.eat("Paren") { ("(", ")") } else { ("[", "]") };
        self.expect(")")?;
        match (first, second) {
            (Element::Operands(operands), Element::Prop(constants)) => {
                Ok(Element::IndexList { operands, constants, brackets })
            }
            _ => Err(usage.into()),
        }
    }

    fn optional_group(&mut self) -> Result<Element, String> {
        let outer = self.anchor.take();
        let then = self.steps()?;
        let mut otherwise = Vec::new();
        self.expect(")")?;
        let anchor = std::mem::replace(&mut self.anchor, outer)
            .ok_or("an optional group needs an anchor, marked `^`")?;
        if self.eat(":") {
            self.expect("(")?;
            otherwise = self.steps()?;
            self.expect(")")?;
        }
        self.expect("?")?;
        Ok(Element::Optional { anchor, then, otherwise })
    }

    fn infer_types(&mut self) -> Result<Vec<(FieldRef, Inference)>, String> {
        let def = self.def;
        let name = self.def.op_name();
        let mut classes: Vec<Vec<FieldRef>> =
            def.same_types.iter().map(|class| class.to_vec()).collect();
        if name.has_trait(Trait::SameOperandsAndResultType) {
            classes.push(self.all_fields().collect());
        }
        if name.has_trait(Trait::SameTypeOperands) {
            classes.push((0..def.operands.len()).map(FieldRef::Operand).collect());
        }
        let mut inferred = Vec::new();
        loop {
            let known = |field: &FieldRef| self.typed.contains(field);
            let infer = |field: FieldRef| {
                let only = match field {
                    FieldRef::Operand(group) => def.operands[group].constraint.only,
                    // How many results there are must be written.
                    FieldRef::Result(_) if self.def.arity(field) != Arity::One => return None,
                    FieldRef::Result(group) => def.results[group].constraint.only,
                    FieldRef::Prop(_) => None,
                };
                let mut peers = classes.iter().filter(|class| class.contains(&field)).flatten();
                let derived = || {
                    def.derived.iter().position(|rule| rule.target == field && known(&rule.source))
                };
                let peer = peers.find(|peer| known(peer) && self.def.arity(**peer) == Arity::One);
                let how = only.map(Inference::Fixed).or(peer.map(|peer| Inference::Same(*peer)));
                Some((field, how.or_else(|| derived().map(Inference::Derived))?))
            };
            let mut unknown = self.all_fields().filter(|field| !known(field)).peekable();
            let Some(&first) = unknown.peek() else { return Ok(inferred) };
            let name = def.field_name(first);
            let next = unknown
                .find_map(infer)
                .ok_or_else(|| format!("the type of `{name}` is unknown; add `type(${name})`"))?;
            self.typed.push(next.0);
            inferred.push(next);
        }
    }
}
