//! The tokens of a format string, and MLIR's rule for the spaces between what it prints.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Word {
    /// `` `text` ``
    Literal(&'static str),
    /// `$name`
    Variable(&'static str),
    /// A directive's name, or a mark such as `(` or `^`.
    Bare(&'static str),
}

pub(super) fn split(mut text: &'static str) -> Result<Vec<Word>, String> {
    let mut words = Vec::new();
    loop {
        text = text.trim_start();
        let name_len = |text: &str| {
            text.find(|c: char| !c.is_alphanumeric() && c != '_' && c != '-').unwrap_or(text.len())
        };
        let (word, len) = match text.chars().next() {
            None => return Ok(words),
            Some('`') => {
                let len = text[1..].find('`').ok_or("a literal has no closing backtick")?;
                (Word::Literal(&text[1..=len]), len + 2)
            }
            Some('$') => {
                (Word::Variable(&text[1..=name_len(&text[1..])]), name_len(&text[1..]) + 1)
            }
            Some(first) => {
                let len = name_len(text).max(first.len_utf8());
                (Word::Bare(&text[..len]), len)
            }
        };
        words.push(word);
        text = &text[len..];
    }
}

pub(super) struct Spacing {
    pub(super) wants_space: bool,
    pub(super) after_punctuation: bool,
}

impl Spacing {
    /// Whether a space goes before this literal.
    pub(super) fn literal(&mut self, text: &str) -> bool {
        if text.trim().is_empty() {
            *self = Spacing { wants_space: false, after_punctuation: text.is_empty() };
            return !text.is_empty();
        }
        let hugs = if self.after_punctuation { ">)}]," } else { "<>(){}[]," };
        let space = self.wants_space && !(text.len() == 1 && hugs.contains(text));
        self.wants_space = !(text.len() == 1 && "<({[".contains(text));
        self.after_punctuation =
            !text.starts_with(|first: char| first.is_alphabetic() || first == '_');
        space
    }

    /// Whether a space goes before a variable or a directive.
    pub(super) fn value(&mut self) -> bool {
        let space = self.wants_space || !self.after_punctuation;
        *self = Spacing { wants_space: true, after_punctuation: false };
        space
    }
}
