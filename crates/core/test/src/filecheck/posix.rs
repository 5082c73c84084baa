//! FileCheck's regular expressions, which are POSIX's extended ones, in the syntax of `regex_lite`.

use regex_lite::escape;

/// Translates one. A backslash only quotes, and a negated class never matches a line break.
pub(super) fn translate(mut text: &str) -> Result<String, String> {
    if text.is_empty() {
        return Err("a regex is empty".into());
    }
    let mut out = String::new();
    let mut has_atom = false;
    while let Some(first) = take_char(&mut text) {
        let is_count = first == '{' && text.starts_with(|c: char| c.is_ascii_digit());
        let is_repeat = is_count || matches!(first, '*' | '+' | '?');
        if is_repeat && !has_atom {
            return Err(format!("`{first}` has nothing to repeat"));
        }
        has_atom = !is_repeat && !matches!(first, '(' | '|' | '^');
        match first {
            '{' if is_count => {
                let (count, rest) = text.split_once('}').ok_or("a `{` is not closed")?;
                out += &format!("{{{count}}}");
                text = rest;
            }
            '\\' => match take_char(&mut text).ok_or("a regex ends in a backslash")? {
                '1'..='9' => return Err("use a variable in place of a back reference".into()),
                quoted => out += &escape(&quoted.to_string()),
            },
            '[' => out += &class(&mut text)?,
            '(' => out += "(?:",
            ')' | '|' | '*' | '+' | '?' | '.' | '^' | '$' => out.push(first),
            _ => out += &escape(&first.to_string()),
        }
    }
    Ok(format!("(?:{out})"))
}

fn take_char(text: &mut &str) -> Option<char> {
    let first = text.chars().next()?;
    *text = &text[first.len_utf8()..];
    Some(first)
}

/// Reads what follows a `[`. A `]` that comes first is a member, and so is any backslash.
fn class(text: &mut &str) -> Result<String, String> {
    let unclosed = "a `[` is not closed";
    let is_negated = text.starts_with('^');
    *text = &text[usize::from(is_negated)..];
    let mut members = String::new();
    while members.is_empty() || !text.starts_with(']') {
        if text.starts_with("[:") {
            let (name, rest) = text.split_at(text.find(":]").ok_or(unclosed)? + 2);
            members += name;
            *text = rest;
            continue;
        }
        members += &escape(&take_char(text).ok_or(unclosed)?.to_string());
        if text.starts_with('-') && !text.starts_with("-]") {
            *text = &text[1..];
            members += &format!("-{}", escape(&take_char(text).ok_or(unclosed)?.to_string()));
        }
    }
    *text = &text[1..];
    Ok(if is_negated { format!(r"[^{members}\n]") } else { format!("[{members}]") })
}
