//! The pattern of one check.

use std::collections::BTreeMap;
use std::ops::Range;

use regex_lite::{Regex, escape};

pub(super) type Variables = BTreeMap<String, String>;

#[derive(Clone)]
enum Part {
    Regex(String),
    Define(String, String),
    Use(String),
}

#[derive(Clone)]
pub(super) struct Pattern(Vec<Part>);

/// The length of what comes before the `]]` that closes a variable, whose regex may hold brackets.
fn variable_len(text: &str) -> Option<usize> {
    let (mut depth, mut escaped) = (0usize, false);
    for (at, c) in text.char_indices() {
        match c {
            _ if std::mem::take(&mut escaped) => {}
            '\\' => escaped = true,
            '[' => depth += 1,
            ']' if depth == 0 => return text[at..].starts_with("]]").then_some(at),
            ']' => depth -= 1,
            _ => {}
        }
    }
    None
}

impl Pattern {
    pub(super) fn new(mut text: &str, is_literal: bool) -> Result<Pattern, String> {
        let mut parts = Vec::new();
        while let Some(first) = text.chars().next() {
            let (part, len) = if let Some(rest) = text.strip_prefix("{{").filter(|_| !is_literal) {
                let mut len = rest.find("}}").ok_or("a `{{` is not closed")?;
                len += rest[len + 2..]
                    .bytes()
                    .take_while(|&byte| byte == b'}' && rest[..len].contains('{'))
                    .count()
                    .min(1);
                (Part::Regex(format!("(?:{})", &rest[..len])), len + 4)
            } else if let Some(rest) =
                text.strip_prefix("[[").filter(|rest| !is_literal && !rest.starts_with('['))
            {
                let len = variable_len(rest).ok_or("a `[[` is not closed")?;
                let definition = rest[..len]
                    .split_once(':')
                    .map(|(name, regex)| Part::Define(name.into(), regex.into()));
                (definition.unwrap_or_else(|| Part::Use(rest[..len].into())), len + 4)
            } else {
                (Part::Regex(escape(&first.to_string())), first.len_utf8())
            };
            parts.push(part);
            text = &text[len..];
        }
        Ok(Pattern(parts))
    }

    /// The first match in a stretch of the input, whose definitions go into `variables`.
    pub(super) fn find(
        &self,
        input: &str,
        within: Range<usize>,
        variables: &mut Variables,
    ) -> Result<Option<Range<usize>>, String> {
        // The regex engine has no back references, so a use of what this pattern defines is matched
        // by the definition's regex and compared afterward.
        let (mut source, mut groups) = (String::from("(?m)"), Vec::<(&String, &String)>::new());
        for part in &self.0 {
            let group = match part {
                Part::Define(name, regex) => (name, regex),
                Part::Use(name)
                    if let Some(&group) = groups.iter().find(|group| group.0 == name) =>
                {
                    group
                }
                Part::Use(name) => {
                    source += &escape(
                        variables.get(name).ok_or_else(|| format!("`{name}` is not defined"))?,
                    );
                    continue;
                }
                Part::Regex(regex) => {
                    source += regex;
                    continue;
                }
            };
            source += &format!("(?P<g{}>{})", groups.len(), group.1);
            groups.push(group);
        }
        let regex = Regex::new(&source).map_err(|fault| fault.to_string())?;
        let (text, mut from) = (&input[..within.end], within.start);
        while let Some(found) = regex.captures_at(text, from) {
            let (mut defined, span) =
                (Variables::new(), found.get(0).map_or(from..from, |all| all.range()));
            let agrees = groups.iter().enumerate().all(|(index, group)| {
                let value = &found[&*format!("g{index}")];
                defined.entry(group.0.clone()).or_insert_with(|| value.into()) == value
            });
            if agrees {
                variables.extend(defined);
                return Ok(Some(span));
            }
            from = text.ceil_char_boundary(span.start + 1);
        }
        Ok(None)
    }
}
