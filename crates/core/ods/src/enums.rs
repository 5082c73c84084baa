//! The cases of an enum, and the three ways in which MLIR writes them.

use xopt_ir::{Parser, Printer, Result};
use xopt_tablegen::Record;

pub(crate) struct Case {
    /// Its name in C++.
    pub(crate) symbol: String,
    pub(crate) word: String,
    pub(crate) value: i64,
}

pub(crate) struct Enum {
    pub(crate) cases: Vec<Case>,
    pub(crate) width: u32,
    /// For flags, what is printed between them.
    pub(crate) separator: Option<String>,
    /// Whether a case of several bits is printed in place of those.
    prefers_groups: bool,
    quotes_sets: bool,
}

/// Where an enum is written, which decides what goes in quotes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Setting {
    /// In an op's format: all but a keyword.
    Op,
    /// In a parameter with the enum's own printer: nothing.
    Bare,
    /// In any other parameter: all but a keyword, or a set of them if the enum says so.
    Parameter,
}

fn is_keyword(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && text.chars().all(|it| it.is_ascii_alphanumeric() || "_$.".contains(it))
}

impl Enum {
    /// From an `EnumInfo`.
    pub(crate) fn new(record: Record<'_>) -> Enum {
        let case = |case: Record<'_>| Case {
            symbol: case.string("symbol").into(),
            word: case.string("str").into(),
            value: case.int("value").unwrap_or_default(),
        };
        Enum {
            cases: record.records_in("enumerants").map(case).collect(),
            width: record.int("bitwidth").unwrap_or(32).clamp(1, 64) as u32,
            separator: record.value("separator").as_str().map(String::from),
            prefers_groups: record.flag("printBitEnumPrimaryGroups"),
            quotes_sets: record.flag("printBitEnumQuoted"),
        }
    }

    /// A number, less the copies of its sign that an attribute has added.
    fn unsigned(&self, number: i64) -> i64 {
        number & (u64::MAX >> (64 - self.width)) as i64
    }

    pub(crate) fn has(&self, number: i64) -> bool {
        let mut values = self.cases.iter().map(|case| self.unsigned(case.value));
        if self.separator.is_some() {
            values.fold(self.unsigned(number), |left, value| left & !value) == 0
        } else {
            values.any(|value| value == self.unsigned(number))
        }
    }

    pub(crate) fn starts(&self, p: &Parser<'_>) -> bool {
        p.at_string() || self.cases.iter().any(|case| !case.word.is_empty() && p.at(&case.word))
    }

    pub(crate) fn parse(&self, p: &mut Parser<'_>, setting: Setting) -> Result<i64> {
        let separator = self.separator.as_deref().map(str::trim);
        let mut number = 0;
        loop {
            let loc = p.loc();
            let text = if p.at_string() {
                p.string()?.to_string()
            } else {
                p.keyword().unwrap_or("").into()
            };
            for word in text.split(|it| separator.is_some_and(|separator| separator.contains(it))) {
                let Some(case) = self.cases.iter().find(|case| case.word == word.trim()) else {
                    let words =
                        Vec::from_iter(self.cases.iter().map(|case| &*case.word)).join(", ");
                    let wanted = "string or keyword containing one of the following enum values";
                    return Err(p.error_at(loc, format_args!("expected {wanted} [{words}]")));
                };
                number |= case.value;
            }
            if self.quotes_sets_in(setting) || !separator.is_some_and(|it| p.eat(it)) {
                return Ok(number);
            }
        }
    }

    fn quotes_sets_in(&self, setting: Setting) -> bool {
        setting == Setting::Op || setting == Setting::Parameter && self.quotes_sets
    }

    fn words(&self, number: i64) -> Vec<&str> {
        let mut left = self.unsigned(number);
        if self.separator.is_none() || left == 0 {
            let case = self.cases.iter().find(|case| self.unsigned(case.value) == left);
            return case.map(|case| &*case.word).into_iter().collect();
        }
        let is_group = |case: &&Case| self.prefers_groups && case.value.count_ones() > 1;
        let groups = self.cases.iter().rev().filter(is_group);
        let mut words = Vec::new();
        for case in groups.chain(self.cases.iter().filter(|case| !is_group(case))) {
            if case.value != 0 && left & case.value == case.value {
                words.push(&*case.word);
                if is_group(&case) {
                    left &= !case.value;
                }
            }
        }
        words
    }

    pub(crate) fn print(&self, number: i64, p: &mut Printer<'_>, setting: Setting) {
        let words = self.words(number);
        let text = words.join(self.separator.as_deref().unwrap_or_default());
        let is_bare = match words[..] {
            [] => false,
            [word] => setting == Setting::Bare || is_keyword(word),
            _ => !self.quotes_sets_in(setting),
        };
        if is_bare {
            p.text(&text);
        } else {
            p.string(text);
        }
    }
}
