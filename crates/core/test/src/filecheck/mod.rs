//! LLVM's FileCheck: `CHECK`, `-NEXT`, `-SAME`, `-EMPTY`, `-NOT`, `-DAG`, `-LABEL`, `-COUNT-n` and
//! `{LITERAL}`, with `{{regex}}`, `[[NAME:regex]]`, `[[NAME]]` and numeric blocks.

mod numeric;
mod pattern;
mod posix;

use std::ops::Range;

use regex_lite::Regex;

use pattern::{Pattern, Variables};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Directive {
    Plain,
    Next,
    Same,
    Empty,
    Not,
    Dag,
    Label,
}

#[derive(Clone)]
struct Check {
    kind: Directive,
    pattern: Pattern,
    /// Its line and text, for messages.
    origin: String,
}

fn check_name(name: &str) -> Result<&str, String> {
    let bare = name.strip_prefix('$').unwrap_or(name);
    let is_name = bare.starts_with(|c: char| !c.is_ascii_digit())
        && bare.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_name { Ok(name) } else { Err(format!("`{name}` cannot name a variable")) }
}

/// The outer error is a wrong command; the inner one is a check that failed.
pub(crate) fn command(args: &[&str], input: &str) -> Result<Result<(), String>, String> {
    let mut file = None;
    let mut prefixes = Vec::new();
    let mut forbidden = Vec::new();
    let mut args = args.iter().copied();
    let (mut allows_empty, mut allows_unused) = (false, false);
    while let Some(arg) = args.next() {
        let (name, value) =
            arg.split_once('=').map_or((arg, None), |(name, value)| (name, Some(value)));
        let mut value =
            || value.or_else(|| args.next()).ok_or_else(|| format!("{name} needs a value"));
        match name.trim_start_matches('-') {
            "check-prefix" | "check-prefixes" => prefixes.extend(value()?.split(',')),
            "implicit-check-not" => forbidden.push(value()?),
            "allow-empty" => allows_empty = true,
            "allow-unused-prefixes" => allows_unused = true,
            _ if !arg.starts_with('-') => file = Some(arg),
            _ => return Err(format!("FileCheck has no option {arg} here")),
        }
    }
    let checks =
        std::fs::read(file.ok_or("FileCheck needs a file")?).map_err(|fault| fault.to_string())?;
    let prefixes = if prefixes.is_empty() { &["CHECK"][..] } else { &prefixes };
    let checks = read_checks(&String::from_utf8_lossy(&checks), prefixes, allows_unused)?;
    if input.is_empty() && !allows_empty {
        return Ok(Err("the input of FileCheck is empty".into()));
    }
    let implicit = |text: &&str| {
        Ok(Check {
            kind: Directive::Not,
            pattern: Pattern::new(text, 0)?,
            origin: format!("implicit NOT: {text}"),
        })
    };
    let forbidden = forbidden.iter().map(implicit).collect::<Result<Vec<_>, String>>()?;
    Ok(verify(&checks, &forbidden, input)
        .map_err(|why| format!("{why}\n--- the input ---\n{input}")))
}

/// Runs of spaces and tabs count as one space.
fn squeeze(text: &str) -> String {
    let mut squeezed = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars().map(|c| if c == '\t' { ' ' } else { c }) {
        squeezed.extend((c != ' ' || !squeezed.ends_with(' ')).then_some(c));
    }
    squeezed
}

/// What a suffix such as `-NEXT` asks for, and how often. `None` if it is part of a longer prefix.
fn directive(suffix: &str) -> Result<Option<(Directive, usize)>, String> {
    const KINDS: [(&str, Directive); 6] = [
        ("NEXT", Directive::Next),
        ("SAME", Directive::Same),
        ("EMPTY", Directive::Empty),
        ("NOT", Directive::Not),
        ("DAG", Directive::Dag),
        ("LABEL", Directive::Label),
    ];
    let kind = |word: &str| KINDS.iter().find(|it| it.0 == word).map(|it| it.1);
    let Some(word) = suffix.get(1..) else { return Ok(Some((Directive::Plain, 1))) };
    let found = if let Some(count) = word.strip_prefix("COUNT-") {
        let count = count.parse().ok().filter(|&count| count > 0);
        Some((Directive::Plain, count.ok_or("COUNT takes a positive number")?))
    } else if let Some(other) = word.strip_prefix("NOT-").or(word.strip_suffix("-NOT"))
        && kind(other).is_some()
    {
        return Err("NOT cannot be combined with another directive".into());
    } else {
        kind(word).map(|kind| (kind, 1))
    };
    if found.is_some() && suffix.starts_with('_') {
        return Err("the directive is misspelled".into());
    }
    Ok(found)
}

fn read_checks(text: &str, prefixes: &[&str], allows_unused: bool) -> Result<Vec<Check>, String> {
    let words = Regex::new(r"([\w-]+)(\{LITERAL\})?:").expect("the pattern is well formed");
    let mut longest_first = prefixes.to_vec();
    longest_first.sort_by_key(|prefix| std::cmp::Reverse(prefix.len()));
    let mut checks = Vec::<Check>::new();
    let mut unused = prefixes.to_vec();
    for (number, line) in (1..).zip(text.replace("\r\n", "\n").split(['\n', '\r'])) {
        let origin = format!("line {number}: {}", line.trim());
        let fault = |why: String| format!("{origin}\n{why}");
        for found in words.captures_iter(line).take_while(|it| !matches!(&it[1], "RUN" | "COM")) {
            let starts_word = |prefix: &&&str| {
                found[1]
                    .strip_prefix(**prefix)
                    .is_some_and(|it| it.is_empty() || it.starts_with(['-', '_']))
            };
            let Some(prefix) = longest_first.iter().find(starts_word) else { continue };
            let Some((kind, count)) = directive(&found[1][prefix.len()..]).map_err(fault)? else {
                continue;
            };
            let text = squeeze(line[found.get(0).map_or(0, |it| it.end())..].trim());
            let pattern = match found.get(2) {
                Some(_) => Pattern::literal(&text),
                None => Pattern::new(&text, number).map_err(fault)?,
            };
            let is_first =
                checks.iter().all(|it| matches!(it.kind, Directive::Not | Directive::Dag));
            if text.is_empty() != (kind == Directive::Empty) {
                return Err(fault("only an EMPTY check has no pattern".into()));
            } else if is_first
                && matches!(kind, Directive::Next | Directive::Same | Directive::Empty)
            {
                return Err(fault("there is no earlier match for it to follow".into()));
            } else if kind == Directive::Label && pattern.has_variables() {
                return Err(fault("a LABEL cannot have variables".into()));
            }
            checks.extend(std::iter::repeat_n(
                Check { kind, pattern, origin: origin.clone() },
                count,
            ));
            unused.retain(|it| it != prefix);
            break;
        }
    }
    if checks.is_empty() || !unused.is_empty() && !allows_unused {
        return Err(format!("the file has no {} lines", unused.join(" or ")));
    }
    Ok(checks)
}

fn verify(checks: &[Check], forbidden: &[Check], input: &str) -> Result<(), String> {
    let mut matcher = Matcher {
        input: &squeeze(input),
        forbidden,
        variables: Variables::default(),
        at: 0,
        nots: Vec::new(),
    };
    // A label is found first, and bounds the search for the checks before it.
    for section in checks.split_inclusive(|check| check.kind == Directive::Label) {
        let label = section.last().filter(|check| check.kind == Directive::Label);
        let whole = matcher.at..matcher.input.len();
        let end = label
            .map_or(Ok(whole.end), |label| matcher.require(label, whole).map(|found| found.end))?;
        for group in section.chunk_by(|a, b| a.kind == Directive::Dag && b.kind == Directive::Dag) {
            matcher.group(group, end)?;
        }
    }
    matcher.advance(matcher.input.len()..matcher.input.len())
}

struct Matcher<'a> {
    input: &'a str,
    forbidden: &'a [Check],
    variables: Variables,
    /// The end of the last match.
    at: usize,
    /// What must not occur between there and the next match.
    nots: Vec<&'a Check>,
}

impl<'a> Matcher<'a> {
    fn failure(&self, check: &Check, what: &str, at: usize) -> String {
        format!(
            "{}\n{what} line {} of the input",
            check.origin,
            self.input[..at].matches('\n').count() + 1
        )
    }

    fn find(
        &mut self,
        check: &Check,
        within: Range<usize>,
    ) -> Result<Option<Range<usize>>, String> {
        check
            .pattern
            .find(self.input, within, &mut self.variables)
            .map_err(|why| format!("{}\n{why}", check.origin))
    }

    fn require(&mut self, check: &Check, within: Range<usize>) -> Result<Range<usize>, String> {
        self.find(check, within.clone())?
            .ok_or_else(|| self.failure(check, "has no match from", within.start))
    }

    fn advance(&mut self, found: Range<usize>) -> Result<(), String> {
        for check in std::mem::take(&mut self.nots).into_iter().chain(self.forbidden) {
            if let Some(offending) = self.find(check, self.at..found.start)? {
                return Err(self.failure(check, "matches", offending.start));
            }
        }
        self.at = found.end;
        Ok(())
    }

    fn group(&mut self, group: &'a [Check], end: usize) -> Result<(), String> {
        let check = &group[0];
        let found = match check.kind {
            Directive::Not => {
                self.nots.push(check);
                return Ok(());
            }
            Directive::Dag => self.unordered(group, end)?,
            Directive::Empty => {
                let next = self.input[self.at..].find('\n').map(|len| self.at + len + 1);
                let empty = next
                    .filter(|&next| next <= end)
                    .filter(|&next| matches!(self.input.as_bytes().get(next), None | Some(b'\n')));
                empty
                    .map(|at| at..at)
                    .ok_or_else(|| self.failure(check, "finds no empty line after", self.at))?
            }
            _ => self.require(check, self.at..end)?,
        };
        match (check.kind, self.input[self.at..found.start].matches('\n').count()) {
            (Directive::Same, 1..) | (Directive::Next, 0 | 2..) => {
                Err(self.failure(check, "matches only on", found.start))
            }
            _ => self.advance(found),
        }
    }

    /// Matches checks in any order, none overlapping another, and returns the span of them all.
    fn unordered(&mut self, group: &[Check], end: usize) -> Result<Range<usize>, String> {
        let mut taken: Vec<Range<usize>> = Vec::new();
        for check in group {
            let mut found = self.require(check, self.at..end)?;
            while let Some(other) =
                taken.iter().find(|other| other.start < found.end && found.start < other.end)
            {
                found = self.require(check, other.end..end)?;
            }
            taken.push(found);
        }
        Ok(taken
            .into_iter()
            .reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
            .unwrap_or(self.at..self.at))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_directive_accepts_and_rejects() {
        let input = "func @a\n  %x = add  1\n\n  use %x, %y\nfunc @b\n  %z = %z\n";
        for (checks, holds) in [
            ("CHECK: add 1\nCHECK: use", true),
            ("CHECK: use\nCHECK: add", false),
            ("CHECK: @a\nCHECK-NEXT: add\nCHECK-EMPTY:\nCHECK-NEXT: use", true),
            ("CHECK: @a\nCHECK-NEXT: use", false),
            ("CHECK: @a\nCHECK-EMPTY:", false),
            ("CHECK: use\nCHECK-SAME: %y", true),
            ("CHECK: add\nCHECK-SAME: %y", false),
            ("CHECK: use\nCHECK-NOT: add", true),
            ("CHECK: @a\nCHECK-NOT: add\nCHECK: use", false),
            ("CHECK-NOT: @b", false),
            ("CHECK-DAG: use\nCHECK-DAG: add\nCHECK: @b", true),
            ("CHECK-DAG: add\nCHECK-DAG: add", false),
            ("CHECK-LABEL: @a\nCHECK: %z\nCHECK-LABEL: @b", false),
            ("CHECK-COUNT-2: func", true),
            ("CHECK-COUNT-3: func", false),
            ("CHECK: %[[V:[a-z]+]] = add {{[0-9]}}\nCHECK: use %[[V]],", true),
            ("CHECK: %[[V:[a-z]+]] = add\nCHECK: , %[[V]]", false),
            ("CHECK: use %[[V:[a-z]]], %[[V]]", false),
            ("CHECK: %[[V:[a-z]]] = %[[V]]{{$}}", true),
            ("CHECK{LITERAL}: {{.}}", false),
            ("CHECK: @a{{[^@]*}}use", false),
            ("CHECK: @a{{[[:space:]]+}}%x", true),
            (r"CHECK: add {{\d}}", false),
            (r"CHECK: {{[]\a]}}dd", true),
            ("CHECK: = {{a|add}}\nCHECK-SAME: dd", false),
            ("CHECK: add [[#N:]]\nCHECK: [[#N]]", false),
            ("CHECK: add [[#@LINE]]", true),
            ("\nCHECK: add [[@LINE-1]]", true),
            ("CHECK: func @[[#%x,N:]]\nCHECK: func @[[#N+1]]", true),
            ("CHECK: func @[[#%x,N:]]\nCHECK: func @[[#N]]", false),
            ("COM: CHECK: none\nCHECK: add", true),
            ("CHECK: none, not a RUN: line\nCHECK: add", false),
        ] {
            let parsed = read_checks(checks, &["CHECK"], false).unwrap();
            assert_eq!(verify(&parsed, &[], input).is_ok(), holds, "{checks}");
        }
    }

    #[test]
    fn malformed_checks_are_errors() {
        for bad in [
            "CHECK-COUNT-0: a",
            "CHECK-COUNT-x: a",
            "CHECK-DAG-NOT: a",
            "CHECK_NEXT: a",
            "CHECK-LABEL: [[V:a]]",
            "CHECK: [[a b]]",
            "CHECK: {{a*?}}",
            "CHECK: {{}}",
            "CHECK: [[#%q,N:]]",
        ] {
            assert!(read_checks(&format!("CHECK: a\n{bad}"), &["CHECK"], false).is_err(), "{bad}");
        }
        assert!(read_checks("CHECK-NEXT: a", &["CHECK"], false).is_err());
        assert!(read_checks("A: a", &["A", "B"], false).is_err());
        assert!(read_checks("A: a", &["A", "B"], true).is_ok());
    }
}
