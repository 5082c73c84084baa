//! The pattern of one check.

use std::collections::BTreeMap;
use std::ops::Range;

use regex_lite::{Captures, Regex, escape};

use super::numeric::{Format, Numbers, Numeric};
use super::{check_name, posix};

#[derive(Default)]
pub(super) struct Variables {
    texts: BTreeMap<String, String>,
    numbers: Numbers,
}

#[derive(Clone)]
enum Part {
    Regex(String),
    Define(String, String),
    Use(String),
    Numeric(Numeric),
}

#[derive(Clone)]
pub(super) struct Pattern(Vec<Part>);

/// A capture group of a pattern's regex.
enum Group<'a> {
    Define(&'a str),
    /// It must hold the same text as this earlier group.
    Repeat(usize),
    Number(&'a str, Format),
}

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

fn variable(text: &str, line: usize) -> Result<Part, String> {
    if text.starts_with(['#', '@']) {
        return Numeric::new(text.trim_start_matches('#'), line).map(Part::Numeric);
    }
    Ok(match text.split_once(':') {
        Some((name, "")) => Part::Define(check_name(name)?.into(), String::new()),
        Some((name, regex)) => Part::Define(check_name(name)?.into(), posix::translate(regex)?),
        None => Part::Use(check_name(text)?.into()),
    })
}

impl Pattern {
    pub(super) fn literal(text: &str) -> Pattern {
        Pattern(vec![Part::Regex(escape(text))])
    }

    /// `line` is where it is written.
    pub(super) fn new(mut text: &str, line: usize) -> Result<Pattern, String> {
        let mut parts = Vec::new();
        while let Some(first) = text.chars().next() {
            let (part, len) = if let Some(rest) = text.strip_prefix("{{") {
                let len = rest.find("}}").ok_or("a `{{` is not closed")?;
                (Part::Regex(posix::translate(&rest[..len])?), len + 4)
            } else if let Some(rest) = text.strip_prefix("[[").filter(|it| !it.starts_with('[')) {
                let len = variable_len(rest).ok_or("a `[[` is not closed")?;
                (variable(&rest[..len], line)?, len + 4)
            } else {
                (Part::Regex(escape(&first.to_string())), first.len_utf8())
            };
            parts.push(part);
            text = &text[len..];
        }
        Ok(Pattern(parts))
    }

    pub(super) fn has_variables(&self) -> bool {
        !self.0.iter().all(|part| matches!(part, Part::Regex(_)))
    }

    /// The regex for the variables' present values. The engine has no back references, so a use of
    /// what this pattern defines is matched by the definition's regex, and compared afterward.
    fn compile(&self, variables: &Variables) -> Result<(String, Vec<Group<'_>>), String> {
        let mut source = String::from("(?m)");
        let mut groups = Vec::new();
        let mut defined = BTreeMap::<&str, (usize, &str)>::new();
        for part in &self.0 {
            match part {
                Part::Regex(regex) => source += regex,
                Part::Define(name, regex) => {
                    defined.insert(name, (groups.len(), regex));
                    groups.push(Group::Define(name));
                    source += &format!("({regex})");
                }
                Part::Use(name) if let Some(&(group, regex)) = defined.get(&**name) => {
                    groups.push(Group::Repeat(group));
                    source += &format!("({regex})");
                }
                Part::Use(name) => {
                    let text = variables.texts.get(name);
                    source += &escape(text.ok_or_else(|| format!("`{name}` is not defined"))?);
                }
                Part::Numeric(block) => {
                    if groups
                        .iter()
                        .any(|it| matches!(it, Group::Number(name, _) if block.uses(name)))
                    {
                        return Err("a number cannot be used on the line that defines it".into());
                    }
                    let (regex, format) = block.regex(&variables.numbers)?;
                    groups.extend(block.defines.as_deref().map(|it| Group::Number(it, format)));
                    source += &if block.defines.is_some() { format!("({regex})") } else { regex };
                }
            }
        }
        Ok((source, groups))
    }

    /// The first match in a stretch of the input, whose definitions go into `variables`.
    pub(super) fn find(
        &self,
        input: &str,
        within: Range<usize>,
        variables: &mut Variables,
    ) -> Result<Option<Range<usize>>, String> {
        let (source, groups) = self.compile(variables)?;
        let compile = |source: &str| Regex::new(source).map_err(|fault| fault.to_string());
        let regex = compile(&source)?;
        let to_end = compile(&format!(r"{source}\z"))?;
        let agrees = |found: &Captures<'_>| {
            let mut numbered = (1..).zip(&groups);
            numbered.all(|(at, it)| !matches!(it, Group::Repeat(of) if found[at] != found[of + 1]))
        };
        let text = &input[within.clone()];
        let mut from = 0;
        while let Some(first) = regex.captures_at(text, from) {
            let span = whole(&first);
            // POSIX takes the longest match, where the engine takes the first alternative.
            let line_end = text[span.end..].find('\n').map_or(text.len(), |len| span.end + len);
            let may_be_longer = source.contains('|') && !source.contains('$');
            let ends = span.end + 1..=if may_be_longer { line_end } else { span.end };
            let longer =
                ends.rev().filter_map(|end| to_end.captures_at(text.get(..end)?, span.start));
            let mut candidates = longer.filter(|it| whole(it).start == span.start).chain([first]);
            if let Some(found) = candidates.find(agrees) {
                define(&groups, &found, variables)?;
                return Ok(Some(within.start + span.start..within.start + whole(&found).end));
            }
            if span.start == text.len() {
                break;
            }
            from = text.ceil_char_boundary(span.start + 1);
        }
        Ok(None)
    }
}

fn whole(found: &Captures<'_>) -> Range<usize> {
    found.get(0).expect("group 0 is the match").range()
}

fn define(
    groups: &[Group<'_>],
    found: &Captures<'_>,
    variables: &mut Variables,
) -> Result<(), String> {
    for (at, group) in (1..).zip(groups) {
        match *group {
            Group::Define(name) => _ = variables.texts.insert(name.into(), found[at].into()),
            Group::Number(name, format) => {
                let value = format.read(&found[at]).ok_or("a number is too large")?;
                variables.numbers.insert(name.into(), (value, format));
            }
            Group::Repeat(_) => {}
        }
    }
    Ok(())
}
