//! `--verify-diagnostics`: holds messages against comments such as `// expected-error@+1 {{text}}`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex_lite::Regex;
use xopt_ir::{Diagnostic, Loc, Message, Result, Source};

use crate::args::Expect;

static COMMENT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"expected-(error|note|remark|warning)(-re)? *(?:@([+-][0-9]+|above|below|unknown))? *\{\{(.*)\}\}\s*$";
    Regex::new(pattern).expect("the pattern is well formed")
});

struct Expectation {
    severity: String,
    text: String,
    pattern: Option<Regex>,
    written_at: Loc,
    is_met: bool,
}

/// By the line that they are about, or `None` for messages with no location.
type Expectations = BTreeMap<Option<i64>, Vec<Expectation>>;

/// In the `-re` form, what is in double braces is a regular expression and the rest is plain.
fn compile(text: &str, loc: Loc) -> Result<Regex> {
    let mut pattern = String::new();
    let mut rest = text;
    while let Some((plain, tail)) = rest.split_once("{{") {
        let unclosed = || Diagnostic::error(loc, "found start of regex with no end '}}'");
        let (regex, tail) = tail.split_once("}}").ok_or_else(unclosed)?;
        pattern += &format!("{}({regex})", regex_lite::escape(plain));
        rest = tail;
    }
    Regex::new(&(pattern + &regex_lite::escape(rest)))
        .map_err(|why| Diagnostic::error(loc, format_args!("invalid regex: {why}")))
}

fn read(source: &Source) -> Result<Expectations> {
    let first_line = source.loc(0).position().map_or(1, |position| i64::from(position.1));
    let mut all = Expectations::new();
    let mut for_next_line = Vec::new();
    let mut last_plain = first_line;
    let starts = source.line_starts().iter().map(|&start| start as usize);
    let ends = starts.clone().skip(1).chain([source.text().len()]);
    for (number, (offset, end)) in (first_line..).zip(starts.zip(ends)) {
        let bytes = &source.text()[offset..end];
        let start = memchr::memmem::find(bytes, b"expected-").unwrap_or(bytes.len());
        let written_at = source.loc(offset + start);
        let comment = String::from_utf8_lossy(&bytes[start..]);
        let Some(found) = (!comment.is_empty()).then(|| COMMENT.captures(&comment)).flatten()
        else {
            last_plain = number;
            if !for_next_line.is_empty() {
                all.entry(Some(number)).or_default().append(&mut for_next_line);
            }
            continue;
        };
        let pattern = found.get(2).map(|_| compile(&found[4], written_at)).transpose()?;
        let expectation = Expectation {
            severity: found[1].into(),
            text: found[4].into(),
            pattern,
            written_at,
            is_met: false,
        };
        let list = match found.get(3).map(|it| it.as_str()) {
            Some("below") => &mut for_next_line,
            Some("above") => all.entry(Some(last_plain)).or_default(),
            Some("unknown") => all.entry(None).or_default(),
            relative => {
                let distance = relative.map_or(0, |it| it.parse().unwrap_or(i64::MAX));
                all.entry(Some(number.saturating_add(distance))).or_default()
            }
        };
        list.push(expectation);
    }
    all.entry(Some(i64::MAX)).or_default().append(&mut for_next_line);
    Ok(all)
}

fn meet(
    expectations: &mut Expectations,
    message: &Message,
    source: &Source,
    level: Expect,
) -> Result {
    let line = message
        .loc
        .position()
        .map(|(file, line, _)| if file == source.name() { line.into() } else { -1 });
    let says_it = |it: &&mut Expectation| match &it.pattern {
        Some(pattern) => pattern.is_match(&message.text),
        None => message.text.contains(&it.text),
    };
    let mut candidates: Vec<_> =
        expectations.get_mut(&line).into_iter().flatten().filter(says_it).collect();
    let severity = message.severity.to_string();
    candidates.sort_by_key(|it| (it.severity != severity, it.is_met));
    match candidates.first_mut() {
        Some(it) if it.severity == severity => it.is_met = true,
        _ if level == Expect::OnlyExpected => {}
        Some(it) => {
            let text =
                format!("'{severity}' diagnostic emitted when expecting a '{}'", it.severity);
            return Err(Diagnostic::error(it.written_at, text));
        }
        None => {
            return Err(Diagnostic::error(
                message.loc,
                format_args!("unexpected {severity}: {}", message.text),
            ));
        }
    }
    Ok(())
}

/// Fails with each message that was not expected, and each expectation that was not met.
pub(crate) fn check(source: &Source, diagnostics: &[Diagnostic], level: Expect) -> Result {
    let mut expectations = read(source)?;
    let messages = diagnostics.iter().flat_map(Diagnostic::messages);
    let mut results: Vec<Result> =
        messages.map(|message| meet(&mut expectations, message, source, level)).collect();
    for Expectation { severity, text, written_at, .. } in
        expectations.values().flatten().filter(|it| !it.is_met)
    {
        results.push(Err(Diagnostic::error(
            *written_at,
            format_args!("expected {severity} \"{text}\" was not produced"),
        )));
    }
    Diagnostic::collect(results)
}
