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

/// The state of laying out one module, token by token.
struct Layout<'a> {
    text: &'a str,
    newline: &'a str,
    tokens: Vec<Token<'a>>,
    /// Where ops, labels and the definitions of arguments begin.
    ops: FxHashSet<usize>,
    labels: FxHashSet<usize>,
    arguments: FxHashSet<usize>,
    out: String,
    open: Vec<Open<'a>>,
    /// Of the line on which the current op begins.
    op_indent: usize,
    in_label: bool,
    /// The first token from the current one on that is no comment.
    next_code: usize,
}

/// What a token does to the brackets and the ops around it.
struct Step<'a> {
    index: usize,
    token: Token<'a>,
    closed: Option<Open<'a>>,
    /// Whether it is within `<...>`, where the user's blanks stay.
    is_verbatim: bool,
    in_region: bool,
    is_label: bool,
    /// Whether it begins an op or a label, or ends a region.
    needs_line: bool,
}

fn lay_out(text: &str, newline: &str, dialects: &Dialects) -> String {
    let mut layout = Layout::new(text, newline, dialects);
    for index in 0..layout.tokens.len() {
        let step = layout.advance(index);
        layout.write_gap(&step);
        let Token { kind, text, .. } = step.token;
        layout.out += if kind == Kind::Comment { text.trim_end() } else { text };
        if matches!(text, "(" | "[" | "{" | "<" | "{-#") {
            layout.open_bracket(&step);
        }
    }
    if !layout.out.is_empty() {
        layout.out += newline;
    }
    layout.out
}

impl<'a> Layout<'a> {
    fn new(text: &'a str, newline: &'a str, dialects: &Dialects) -> Layout<'a> {
        let names = Names::new(text, dialects);
        let arguments = names.names.iter().filter(|it| it.role == Role::Argument);
        Layout {
            text,
            newline,
            tokens: Tokens::with_comments(text).collect(),
            ops: names.ops.iter().map(|op| names.extents[op.extent].start).collect(),
            labels: names.labels.iter().copied().collect(),
            arguments: arguments.filter_map(|it| Some(it.definition.as_ref()?.start)).collect(),
            out: String::new(),
            open: Vec::new(),
            op_indent: 0,
            in_label: false,
            next_code: 0,
        }
    }

    /// Moves on to a token, and closes the bracket that it ends.
    fn advance(&mut self, index: usize) -> Step<'a> {
        let token = self.tokens[index];
        self.next_code = self.next_code.max(index);
        while self.tokens.get(self.next_code).is_some_and(|it| it.kind == Kind::Comment) {
            self.next_code += 1;
        }
        let is_closer = matches!(token.text, ")" | "]" | "}" | "#-}");
        // A `<` may be a comparison, which nothing closes.
        while is_closer && self.open.pop_if(|it| it.text == "<").is_some() {}
        let is_verbatim = self.open.last().is_some_and(|it| it.text == "<" || it.text == "<.");
        let closed = self.open.pop_if(|it| is_closer || token.text == ">" && it.text == "<");
        let in_region = self.open.last().is_none_or(|it| it.is_region);
        let is_label = in_region && self.labels.contains(&token.start);
        let begins_op = in_region && self.ops.contains(&token.start);
        let needs_line = begins_op || is_label || closed.as_ref().is_some_and(|it| it.is_region);
        self.in_label = is_label || self.in_label && !begins_op;
        Step { index, token, closed, is_verbatim, in_region, is_label, needs_line }
    }

    /// Writes the blanks and line breaks ahead of a token.
    fn write_gap(&mut self, step: &Step<'a>) {
        let token = step.token;
        let previous = step.index.checked_sub(1).map(|it| self.tokens[it]);
        let gap = &self.text[previous.map_or(0, |it| it.end())..token.start];
        if step.is_verbatim && !gap.contains(['\n', '\r']) {
            self.out += gap;
        } else if step.is_verbatim && !token.begins_line {
            self.out += " ";
        } else if token.begins_line || step.needs_line {
            self.begin_line(step, gap);
        } else if token.kind == Kind::Comment {
            // The printer sets two blanks ahead of its own comments.
            self.out += if gap.len() > 1 { "  " } else { " " };
        } else if let Some(previous) = previous {
            let next = self.tokens.get(step.index + 1);
            let bracket = self.open.last().map_or("{", |it| it.text);
            let declares = self.in_label || self.arguments.contains(&previous.start);
            if wants_space(previous, token, next, bracket, declares).unwrap_or(!gap.is_empty()) {
                self.out += " ";
            }
        }
    }

    fn begin_line(&mut self, step: &Step<'a>, gap: &str) {
        let indent = self.indent(step);
        if step.is_verbatim {
            self.out += gap;
        } else {
            let breaks = if step.index == 0 { 0 } else { gap.matches('\n').count().clamp(1, 2) };
            self.out += &self.newline.repeat(breaks);
            self.out += &" ".repeat(indent);
        }
        if step.needs_line || self.open.is_empty() && indent == 0 {
            self.op_indent = indent;
        }
    }

    /// The indentation of a line that begins with a token.
    fn indent(&self, step: &Step<'a>) -> usize {
        let Layout { open, tokens, op_indent, .. } = self;
        let level = open.iter().rfind(|it| it.is_region).map_or(0, |it| it.indent + 2);
        let is_free = |it: &Token<'_>| {
            self.begins_op_or_label(it)
                || matches!(it.text, "}" | "{-#")
                || open.is_empty() && it.kind == Kind::Alias
        };
        match &step.closed {
            _ if open.first().is_some_and(|it| it.text == "{-#") => 2 * open.len(),
            Some(closed) => closed.indent,
            None if step.is_label => level.saturating_sub(2),
            None if !step.in_region => {
                op_indent + 2 * open.iter().rev().take_while(|it| !it.is_region).count()
            }
            None if tokens.get(self.next_code).is_none_or(is_free) => level,
            None if tokens[step.index..].iter().take(3).any(|it| it.text == "{") => *op_indent,
            None => op_indent + 4,
        }
    }

    fn begins_op_or_label(&self, token: &Token<'_>) -> bool {
        self.ops.contains(&token.start) || self.labels.contains(&token.start)
    }

    fn open_bracket(&mut self, step: &Step<'a>) {
        let text = step.token.text;
        // Brackets within `<...>` are part of a type or an attribute, which its dialect may keep as text.
        let is_nested = step.is_verbatim && text != "<";
        let is_region = text == "{" && !is_nested && self.holds_region(step.index);
        let text = if is_nested { "<." } else { text };
        self.open.push(Open { text, is_region, indent: self.op_indent });
    }

    fn holds_region(&self, brace: usize) -> bool {
        let mut inside = self.tokens[brace + 1..].iter().filter(|it| it.kind != Kind::Comment);
        let Some(first) = inside.next() else { return false };
        let is_word =
            !first.begins_line && inside.next().is_some_and(|it| it.text == "}" && !it.begins_line);
        let is_empty = first.text == "}" && first.begins_line;
        self.begins_op_or_label(first) && !is_word || is_empty
    }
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
