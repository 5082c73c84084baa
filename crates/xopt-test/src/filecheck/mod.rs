//! LLVM's FileCheck: `CHECK`, `-NEXT`, `-SAME`, `-EMPTY`, `-NOT`, `-DAG`, `-LABEL`, `-COUNT-n` and
//! `{LITERAL}`, with `{{regex}}`, `[[NAME:regex]]` and `[[NAME]]`.

mod pattern;

use std::ops::Range;

use regex_lite::Regex;

use pattern::{Pattern, Variables};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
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
    kind: Kind,
    pattern: Pattern,
    /// Its line and text, for messages.
    origin: String,
}

/// The outer error is a wrong command; the inner one is a check that failed.
pub(crate) fn command(args: &[&str], input: &str) -> Result<Result<(), String>, String> {
    let (mut file, mut prefixes, mut forbidden, mut args) =
        (None, Vec::new(), Vec::new(), args.iter().copied());
    while let Some(arg) = args.next() {
        let (name, value) =
            arg.split_once('=').map_or((arg, None), |(name, value)| (name, Some(value)));
        let mut value =
            || value.or_else(|| args.next()).ok_or_else(|| format!("{name} needs a value"));
        match name.trim_start_matches('-') {
            "check-prefix" | "check-prefixes" => prefixes.extend(value()?.split(',')),
            "implicit-check-not" => forbidden.push(value()?),
            _ if !arg.starts_with('-') => file = Some(arg),
            _ => return Err(format!("FileCheck has no option {arg} here")),
        }
    }
    let checks =
        std::fs::read(file.ok_or("FileCheck needs a file")?).map_err(|fault| fault.to_string())?;
    let prefixes = if prefixes.is_empty() { &["CHECK"][..] } else { &prefixes };
    let checks = read_checks(&String::from_utf8_lossy(&checks), prefixes)?;
    let implicit = |text: &&str| {
        Ok(Check {
            kind: Kind::Not,
            pattern: Pattern::new(text, false)?,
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
    for c in text.chars().filter(|&c| c != '\r').map(|c| if c == '\t' { ' ' } else { c }) {
        squeezed.extend((c != ' ' || !squeezed.ends_with(' ')).then_some(c));
    }
    squeezed
}

fn read_checks(text: &str, prefixes: &[&str]) -> Result<Vec<Check>, String> {
    let directive = format!(
        r"(?:^|[^\w-])(?:{})(?:-([A-Z]+)(?:-([0-9]+))?)?(\{{LITERAL\}})?:(.*)",
        prefixes.join("|")
    );
    let directive = Regex::new(&directive).map_err(|fault| fault.to_string())?;
    let mut checks = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        let Some(found) = directive.captures(line).filter(|_| !line.contains("RUN:")) else {
            continue;
        };
        let (origin, text) = (format!("line {number}: {}", line.trim()), squeeze(found[4].trim()));
        let kind = match found.get(1).map_or("", |suffix| suffix.as_str()) {
            "" | "COUNT" => Kind::Plain,
            "NEXT" => Kind::Next,
            "SAME" => Kind::Same,
            "EMPTY" => Kind::Empty,
            "NOT" => Kind::Not,
            "DAG" => Kind::Dag,
            "LABEL" => Kind::Label,
            // The directive of a longer prefix.
            _ => continue,
        };
        if text.is_empty() != (kind == Kind::Empty) {
            return Err(format!("{origin}\nonly an EMPTY check has no pattern"));
        }
        let pattern = Pattern::new(&text, found.get(3).is_some())
            .map_err(|why| format!("{origin}\n{why}"))?;
        let count = found.get(2).and_then(|count| count.as_str().parse().ok()).unwrap_or(1);
        checks.extend(std::iter::repeat_n(Check { kind, pattern, origin }, count));
    }
    if checks.is_empty() {
        Err(format!("the file has no {} lines", prefixes.join(" or ")))
    } else {
        Ok(checks)
    }
}

fn verify(checks: &[Check], forbidden: &[Check], input: &str) -> Result<(), String> {
    let mut matcher = Matcher {
        input: &squeeze(input),
        forbidden,
        variables: Variables::new(),
        at: 0,
        nots: Vec::new(),
    };
    // A label is found first, and bounds the search for the checks before it.
    for section in checks.split_inclusive(|check| check.kind == Kind::Label) {
        let label = section.last().filter(|check| check.kind == Kind::Label);
        let whole = matcher.at..matcher.input.len();
        let end = label
            .map_or(Ok(whole.end), |label| matcher.require(label, whole).map(|found| found.end))?;
        for group in section.chunk_by(|a, b| a.kind == Kind::Dag && b.kind == Kind::Dag) {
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
            Kind::Not => {
                self.nots.push(check);
                return Ok(());
            }
            Kind::Dag => self.unordered(group, end)?,
            Kind::Empty => {
                let next = self.input[self.at..].find('\n').map(|len| self.at + len + 1);
                let empty = next
                    .filter(|&next| matches!(self.input.as_bytes().get(next), None | Some(b'\n')));
                empty
                    .map(|at| at..at)
                    .ok_or_else(|| self.failure(check, "finds no empty line after", self.at))?
            }
            _ => self.require(check, self.at..end)?,
        };
        match (check.kind, self.input[self.at..found.start].matches('\n').count()) {
            (Kind::Same, 1..) | (Kind::Next, 0 | 2..) => {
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
        ] {
            let parsed = read_checks(checks, &["CHECK"]).unwrap();
            assert_eq!(verify(&parsed, &[], input).is_ok(), holds, "{checks}");
        }
    }
}
