//! Completion of ops, and of the values, blocks and symbols in scope.

use lsp_types::{CompletionItem, CompletionItemKind, CompletionTextEdit, TextEdit};
use xopt_ir::Trait;

use crate::excerpt::types_at;
use crate::names::{Name, Role};
use crate::navigation::Cursor;
use crate::tokens::{Kind, Tokens, is_name_byte, line_at};
use crate::worker::Worker;

/// The nearest ones are offered, and the editor asks again as more is typed.
pub(crate) const MAX_NAMES: usize = 2000;

pub(crate) fn complete(cursor: &Cursor<'_>, worker: &mut Worker) -> Vec<CompletionItem> {
    let text = cursor.part.text;
    let line = line_at(text, cursor.offset);
    let before = &text[line.start..cursor.offset];
    let stem = before.trim_end_matches(|c: char| c.is_ascii() && is_name_byte(c as u8));
    let typed = &before[stem.len()..];
    if Tokens::with_comments(before).last().is_some_and(|it| it.kind == Kind::Comment) {
        return Vec::new();
    }
    let item = |label: String, replaced: usize, kind, detail| {
        let range = cursor.part.range(cursor.offset - replaced..cursor.offset);
        let text_edit = Some(CompletionTextEdit::Edit(TextEdit::new(range, label.clone())));
        CompletionItem { label, kind: Some(kind), detail, text_edit, ..CompletionItem::default() }
    };
    let named = |sigil: char, replaced: usize, worker: &mut Worker| {
        let mut names = in_scope(cursor, sigil);
        if names.len() > MAX_NAMES {
            names.retain(|it| it.text.starts_with(typed));
            names.truncate(MAX_NAMES);
        }
        let mut types = Vec::new();
        if sigil == '%' && !names.is_empty() {
            types = types_at(
                text,
                names.iter().filter_map(|it| cursor.names.location_of(it)).collect(),
                worker,
            );
        }
        let offer = |(index, name): (usize, &Name<'_>)| {
            let own = types.get(index).and_then(|all| match name.role {
                Role::Results { first, count, .. } => all.get(first..first.saturating_add(count)),
                _ => all.get(..1),
            });
            let written =
                name.definition.clone().map_or("", |it| text[it].trim_start_matches(sigil));
            let kind = if sigil == '%' {
                CompletionItemKind::VARIABLE
            } else {
                CompletionItemKind::REFERENCE
            };
            item(format!("{sigil}{written}"), replaced, kind, own.map(|it| it.join(", ")))
        };
        Vec::from_iter(names.into_iter().enumerate().map(offer))
    };
    if let Some(sigil @ ('%' | '^' | '@')) = stem.chars().last() {
        return named(sigil, typed.len() + 1, worker);
    }
    let head = stem.trim_end_matches('"').trim_end();
    if !(head.is_empty() || head.ends_with(['=', '{']) || typed.contains('.')) {
        return if typed.is_empty() { named('%', 0, worker) } else { Vec::new() };
    }
    let dialect = typed.split_once('.').map(|it| it.0);
    let ops = worker.options.dialects.ops().into_iter();
    let ops = ops.filter(|op| dialect.is_none_or(|it| it == op.dialect_name()));
    let summary = |doc: &str| doc.trim().lines().next().map(String::from);
    ops.map(|op| {
        item(op.to_string(), typed.len(), CompletionItemKind::FUNCTION, summary(op.def().doc))
    })
    .collect()
}

/// The names with a sigil that can be used at the cursor, the last one first.
fn in_scope<'a, 'n>(cursor: &'n Cursor<'a>, sigil: char) -> Vec<&'n Name<'a>> {
    let Cursor { names, offset, part } = cursor;
    let holds = |extent: usize| {
        let span = &names.extents[extent];
        span.start <= *offset && (*offset < span.end || span.end == part.text.len())
    };
    let isolated = names.ops.iter().rfind(|it| it.has_trait(Trait::Isolated) && holds(it.extent));
    let first = isolated.map_or(0, |it| it.name_span.start);
    let line_start = line_at(part.text, *offset).start;
    let current = names.ops.iter().rposition(|it| names.extents[it.extent].start <= *offset);
    let is_offered = |name: &&Name<'_>| {
        let Some(definition) = &name.definition else { return false };
        let is_above = first <= definition.start && definition.end < *offset;
        holds(name.scope)
            && match name.role {
                Role::Block => sigil == '^',
                Role::Symbol => sigil == '@',
                Role::Argument => sigil == '%' && is_above,
                Role::Results { op, .. } => {
                    let span = &names.extents[names.ops[op].extent];
                    let is_being_typed = Some(op) == current && span.start >= line_start;
                    let is_around = names.ops[op].body.is_some() && *offset < span.end;
                    sigil == '%' && is_above && !is_being_typed && !is_around
                }
            }
    };
    names.names.iter().rev().filter(is_offered).collect()
}
