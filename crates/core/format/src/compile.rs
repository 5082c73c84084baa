//! Turns a format string into steps, and checks that it says all that there is to say, once.

use std::ops::Range;

use crate::words::{self, Spacing, Word};
use crate::{Element, Error, FieldRef, Fields, Format, Presence, Slot, Step};

pub(crate) type Result<T = ()> = std::result::Result<T, Error>;

pub(crate) struct Compiler<'a, 'f> {
    pub(crate) fields: &'f Fields<'f>,
    pub(crate) format: Format<'a>,
    pub(crate) spacing: Spacing,
    /// What the element marked `^` binds, in the group that is being read.
    pub(crate) anchor: Option<Vec<Slot>>,
    pub(crate) open_groups: usize,
    pub(crate) has_attr_dict: bool,
    words: Vec<(Word<'a>, Range<usize>)>,
    next: usize,
}

impl<'a> Format<'a> {
    /// Compiles a format. Whether it gives enough types is a [question of its own](Format::infer).
    pub fn compile(text: &'a str, fields: &Fields<'_>) -> Result<Format<'a>> {
        let mut compiler = Compiler {
            fields,
            format: Format::default(),
            spacing: Spacing { wants_space: true, after_punctuation: false, is_op: fields.is_op },
            anchor: None,
            open_groups: 0,
            has_attr_dict: false,
            words: words::split(text)?,
            next: 0,
        };
        compiler.format.steps = compiler.steps()?;
        if compiler.peek() != Word::End {
            return Err(compiler.error_here("this closes nothing"));
        }
        if fields.is_op && !compiler.has_attr_dict {
            return Err(compiler.error_here("the format needs `attr-dict`"));
        }
        // An op's attributes can go in its dictionary, and its results have no names.
        let is_needed = |slot: Slot| match slot {
            Slot::Prop(_) => !fields.is_op,
            Slot::Types(_) => false,
            _ => true,
        };
        let is_missing = |&slot: &Slot| is_needed(slot) && !compiler.format.bound.contains(&slot);
        match fields.variables().find(is_missing) {
            Some(slot) => {
                Err(compiler.error_here(format!("`{}` is missing", fields.spelling(slot))))
            }
            None => Ok(compiler.format),
        }
    }
}

impl<'a> Compiler<'a, '_> {
    pub(crate) fn peek(&self) -> Word<'a> {
        self.words[self.next].0
    }

    pub(crate) fn take(&mut self) -> Word<'a> {
        let word = self.peek();
        self.next = (self.next + 1).min(self.words.len() - 1);
        word
    }

    pub(crate) fn eat(&mut self, mark: &str) -> bool {
        let is_next = self.peek() == Word::Bare(mark);
        self.next += usize::from(is_next);
        is_next
    }

    pub(crate) fn expect(&mut self, mark: &str) -> Result {
        if self.eat(mark) { Ok(()) } else { Err(self.error_here(format!("expected `{mark}`"))) }
    }

    /// Where the next word starts.
    pub(crate) fn offset(&self) -> usize {
        self.words[self.next].1.start
    }

    /// From an earlier [offset](Self::offset) to the end of the last word that was taken.
    pub(crate) fn span(&self, start: usize) -> Range<usize> {
        start..self.words[self.next.saturating_sub(1)].1.end.max(start)
    }

    pub(crate) fn error_from(&self, start: usize, text: impl Into<String>) -> Error {
        Error { span: self.span(start), text: text.into() }
    }

    pub(crate) fn error_here(&self, text: impl Into<String>) -> Error {
        Error { span: self.words[self.next].1.clone(), text: text.into() }
    }

    /// Reads `(`, something and `)`.
    pub(crate) fn enclosed<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect("(")?;
        let inside = read(self)?;
        self.expect(")")?;
        Ok(inside)
    }

    /// Notes that the words from `start` give a slot.
    pub(crate) fn bind(&mut self, slot: Slot, start: usize) -> Result {
        if self.format.bound.contains(&slot) {
            let text = format!("`{}` is given twice", self.fields.spelling(slot));
            return Err(self.error_from(start, text));
        }
        self.format.bound.push(slot);
        Ok(())
    }

    /// Reads `$name`.
    pub(crate) fn variable(&mut self) -> Result<Slot> {
        let Word::Variable(name) = self.peek() else {
            return Err(self.error_here("expected a `$field`"));
        };
        let name_of = |slot| self.fields.field(slot).0;
        let Some(slot) = self.fields.variables().find(|&slot| name_of(slot) == name) else {
            let known = Vec::from_iter(self.fields.variables().map(name_of)).join("`, `$");
            let known = if known.is_empty() { "none".into() } else { format!("`${known}`") };
            return Err(self.error_here(format!("`${name}` is no field; there are {known}")));
        };
        self.take();
        Ok(slot)
    }

    /// Reads `$name`, for anything but a result.
    pub(crate) fn value_variable(&mut self) -> Result<Slot> {
        let start = self.offset();
        let slot = self.variable()?;
        if let Slot::Types(_) = slot {
            let text = format!("a result has only a type: write `{}`", self.fields.spelling(slot));
            return Err(self.error_from(start, text));
        }
        Ok(slot)
    }

    /// Reads `$name`, for an operand or a result.
    pub(crate) fn typed_variable(&mut self) -> Result<FieldRef> {
        let start = self.offset();
        match self.variable()? {
            Slot::Operands(group) => Ok(FieldRef::Operand(group)),
            Slot::Types(field) => Ok(field),
            _ => Err(self.error_from(start, "only an operand or a result has a type to write")),
        }
    }

    /// Reads up to the end of the format, of a group or of a clause.
    pub(crate) fn steps(&mut self) -> Result<Vec<Step<'a>>> {
        let mut steps: Vec<Step<'a>> = Vec::new();
        while !matches!(self.peek(), Word::End | Word::Bare(")" | "|")) {
            let start = self.offset();
            let word = self.peek();
            let bound_before = self.format.bound.len();
            let mut element = self.element()?;
            if self.eat("^") {
                self.set_anchor(bound_before, start)?;
                element = self.without_absence(element, !steps.is_empty());
            }
            if matches!(element, Element::Regions(_) | Element::AllRegions)
                && let Some(Step { element: Element::AttrDict { keyword: false }, .. }) =
                    steps.last()
            {
                let text = "this would be read as a dictionary; use `attr-dict-with-keyword`";
                return Err(self.error_from(start, text));
            }
            let space_before = self.space_before(&element, word);
            steps.push(Step { space_before, element });
        }
        Ok(steps)
    }

    fn space_before(&mut self, element: &Element<'_>, word: Word<'_>) -> bool {
        match (element, word) {
            (
                Element::Newline
                | Element::Marker(_)
                | Element::Optional { .. }
                | Element::Clauses(_),
                _,
            ) => false,
            (Element::AttrDict { .. } | Element::PropDict, _) => {
                self.spacing.after_punctuation = false;
                matches!(element, Element::PropDict)
            }
            (Element::Params { .. }, _) => {
                let follows_a_word = !self.spacing.after_punctuation;
                self.spacing.value();
                follows_a_word
            }
            (_, Word::Literal(text)) => self.spacing.literal(text),
            _ => self.spacing.value(),
        }
    }

    pub(crate) fn element(&mut self) -> Result<Element<'a>> {
        let start = self.offset();
        if let Word::Variable(_) = self.peek() {
            let slot = self.value_variable()?;
            self.bind(slot, start)?;
            return Ok(self.element_of(slot));
        }
        if self.peek() == Word::Bare("(") {
            return self.optional_group();
        }
        match self.take() {
            Word::Literal("" | " ") => Ok(Element::Blank),
            Word::Literal("\\n" | "\n") => Ok(Element::Newline),
            Word::Literal(text) if words::is_token(text) => Ok(Element::Literal(text)),
            Word::Literal(_) => {
                Err(self.error_from(start, "a literal is one keyword or one mark of punctuation"))
            }
            Word::Bare(name) => self.directive(name, start),
            _ => Err(self.error_from(start, "expected a literal, a `$field` or a directive")),
        }
    }

    pub(crate) fn element_of(&self, slot: Slot) -> Element<'a> {
        match slot {
            Slot::Operands(group) => Element::Operands(group),
            Slot::Types(field) => Element::Types { field, is_qualified: false },
            Slot::Regions(group) => Element::Regions(group),
            Slot::Successors(group) => Element::Successors(group),
            Slot::Prop(slot) => {
                // An op writes out a default, and a type or an attribute does not.
                let may_be_absent = match self.fields.props[slot].presence {
                    Presence::Required => false,
                    Presence::Optional => true,
                    Presence::Implied => !self.fields.is_op,
                };
                Element::Prop { slot, is_qualified: false, may_be_absent }
            }
        }
    }

    /// The element that decides whether its group is there. A flag after a keyword needs no text.
    pub(crate) fn without_absence(&self, element: Element<'a>, follows: bool) -> Element<'a> {
        match element {
            Element::Prop { slot, .. } if follows && self.fields.props[slot].is_flag => {
                Element::Marker(slot)
            }
            Element::Prop { slot, is_qualified, .. } => {
                Element::Prop { slot, is_qualified, may_be_absent: false }
            }
            other => other,
        }
    }
}
