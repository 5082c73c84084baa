//! Formatting. Only the blanks between tokens change, so comments, names and aliases stay as they are.
//!
//! Each op and label begins a line, a region is indented by two, and the user's other line breaks stay.
//! Invariant: the result is used only if it reads as the same IR.

use rustc_hash::FxHashSet;
use xopt_ir::Dialects;

use crate::document::Document;
use crate::jobs::Job;
use crate::names::{Names, Role};
use crate::tokens::{Kind, Token, Tokens};
use crate::worker::Worker;

/// The new text, unless some part of the document has an error.
pub(crate) fn format(document: &Document, worker: &mut Worker) -> Option<String> {
    let text = document.text();
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let parts = document.parts();
    let mut formatted = text[..parts[0].start].to_owned();
    for (index, part) in parts.iter().enumerate() {
        let mut new = lay_out(part.text, newline, &worker.options.dialects);
        let before = worker.run(&Job::Print, part.text);
        if !before.is_parsed || worker.run(&Job::Print, &new).printed != before.printed {
            return None;
        }
        let blanks = &part.text[part.text.trim_end().len()..];
        if index + 1 < parts.len() && !new.is_empty() && blanks.matches('\n').count() > 1 {
            new += newline;
        }
        formatted += &new;
    }
    Some(formatted)
}

/// An open bracket.
struct Open<'a> {
    text: &'a str,
    is_region: bool,
    /// That of the line on which its op begins.
    indent: usize,
}

fn lay_out(text: &str, newline: &str, dialects: &Dialects) -> String {
    let names = Names::new(text, dialects);
    let starts = FxHashSet::from_iter(names.ops.iter().map(|op| names.extents[op.extent].start));
    let labels = FxHashSet::from_iter(names.labels.iter().copied());
    let arguments = names.names.iter().filter(|it| it.role == Role::Argument);
    let arguments =
        FxHashSet::from_iter(arguments.filter_map(|it| Some(it.definition.as_ref()?.start)));
    let tokens = Vec::from_iter(Tokens::with_comments(text));
    let mut out = String::new();
    let mut open = Vec::<Open<'_>>::new();
    // Of the line on which the current op begins.
    let mut op_indent = 0;
    let mut in_label = false;
    let mut next_code = 0;
    for (index, token) in tokens.iter().enumerate() {
        let previous = index.checked_sub(1).map(|it| tokens[it]);
        let gap = &text[previous.map_or(0, |it| it.end())..token.start];
        next_code = next_code.max(index);
        while tokens.get(next_code).is_some_and(|it| it.kind == Kind::Comment) {
            next_code += 1;
        }
        let is_closer = matches!(token.text, ")" | "]" | "}" | "#-}");
        // A `<` may be a comparison, which nothing closes.
        while is_closer && open.pop_if(|it| it.text == "<").is_some() {}
        let is_verbatim = open.last().is_some_and(|it| it.text == "<" || it.text == "<.");
        let closed = if is_closer {
            open.pop()
        } else {
            open.pop_if(|it| token.text == ">" && it.text == "<")
        };
        let in_region = open.last().is_none_or(|it| it.is_region);
        let level = open.iter().rfind(|it| it.is_region).map_or(0, |it| it.indent + 2);
        let is_label = in_region && labels.contains(&token.start);
        let begins_op = in_region && starts.contains(&token.start);
        let ends_region = closed.as_ref().is_some_and(|it| it.is_region);
        in_label = is_label || in_label && !begins_op;

        if is_verbatim && !gap.contains(['\n', '\r']) {
            out += gap;
        } else if is_verbatim && !token.begins_line {
            out += " ";
        } else if token.begins_line || begins_op || is_label || ends_region {
            let is_free = |it: &Token<'_>| {
                starts.contains(&it.start)
                    || labels.contains(&it.start)
                    || matches!(it.text, "}" | "{-#")
                    || open.is_empty() && it.kind == Kind::Alias
            };
            let indent = match &closed {
                _ if open.first().is_some_and(|it| it.text == "{-#") => 2 * open.len(),
                Some(closed) => closed.indent,
                None if is_label => level.saturating_sub(2),
                None if in_region && tokens.get(next_code).is_none_or(is_free) => level,
                None if in_region && tokens[index..].iter().take(3).any(|it| it.text == "{") => {
                    op_indent
                }
                None if in_region => op_indent + 4,
                None => op_indent + 2 * open.iter().rev().take_while(|it| !it.is_region).count(),
            };
            if is_verbatim {
                out += gap;
            } else {
                let breaks = gap.matches('\n').count().clamp(1, 2);
                out += &newline.repeat(if previous.is_some() { breaks } else { 0 });
                out += &" ".repeat(indent);
            }
            if begins_op || is_label || ends_region || open.is_empty() && indent == 0 {
                op_indent = indent;
            }
        } else if token.kind == Kind::Comment {
            // The printer sets two blanks ahead of its own comments.
            out += if gap.len() > 1 { "  " } else { " " };
        } else if let Some(previous) = previous {
            let declares = in_label || arguments.contains(&previous.start);
            let has_space = wants_space(
                previous,
                *token,
                tokens.get(index + 1),
                open.last().map_or("{", |it| it.text),
                declares,
            );
            out += if has_space.unwrap_or(!gap.is_empty()) { " " } else { "" };
        }
        out += if token.kind == Kind::Comment { token.text.trim_end() } else { token.text };

        if matches!(token.text, "(" | "[" | "{" | "<" | "{-#") {
            let mut inside = tokens[index + 1..].iter().filter(|it| it.kind != Kind::Comment);
            let first = inside.next();
            let is_op =
                first.is_some_and(|it| starts.contains(&it.start) || labels.contains(&it.start));
            let is_word = first.is_some_and(|it| !it.begins_line)
                && inside.next().is_some_and(|it| it.text == "}" && !it.begins_line);
            let is_empty = first.is_some_and(|it| it.text == "}" && it.begins_line);
            let is_nested = is_verbatim && closed.is_none() && token.text != "<";
            let is_region = token.text == "{" && !is_nested && (is_op && !is_word || is_empty);
            // Brackets within `<...>` are part of a type or an attribute, which its dialect may keep as text.
            open.push(Open {
                text: if is_nested { "<." } else { token.text },
                is_region,
                indent: op_indent,
            });
        }
    }
    if !out.is_empty() {
        out += newline;
    }
    out
}

/// Whether a blank goes between two tokens of a line. `None` leaves that to the user.
fn wants_space(
    left: Token<'_>,
    right: Token<'_>,
    next: Option<&Token<'_>>,
    bracket: &str,
    declares: bool,
) -> Option<bool> {
    let is_count = |it: &Token<'_>| it.kind == Kind::Number;
    match (left.text, right.text) {
        ("(" | "[", _) | (_, ")" | "]" | ",") => Some(false),
        (_, ":") if declares || left.kind == Kind::Value && next.is_some_and(is_count) => {
            Some(false)
        }
        (_, ":") if left.kind == Kind::Value || bracket == "{" && left.kind != Kind::Word => {
            Some(true)
        }
        (":", _) if is_count(&right) => None,
        ("=" | ">" | "<", "=") => None,
        ("," | ":" | "=" | "->", _) | (_, "=" | "->") => Some(true),
        ("<", "{") => None,
        (_, "{") => Some(true),
        _ => None,
    }
}
