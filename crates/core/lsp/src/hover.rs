//! Hover: the type of a value, the documentation of an op, or the definition of any other name.

use lsp_types::{Hover, HoverContents, MarkupContent, MarkupKind};
use xopt_ir::{Dialects, OpName};

use crate::excerpt::types_at;
use crate::names::{Name, Role};
use crate::navigation::Cursor;
use crate::tokens::{Tokens, bare, line_at, line_end};
use crate::worker::Worker;

/// How much of a definition a hover quotes.
const MAX_QUOTED_BYTES: usize = 400;

impl Cursor<'_> {
    pub(crate) fn hover(&self, worker: &mut Worker) -> Option<Hover> {
        let dialects = &worker.options.dialects;
        let op = self.names.ops.iter().find(|it| it.name_span.contains(&self.offset));
        let (span, value) = if let Some(op) = op {
            (op.name_span.clone(), documentation(dialects, op.name?)?)
        } else if let Some((span, definition)) = self.alias() {
            (span, self.quote(definition.start))
        } else {
            let mention = self.mention()?;
            let name = &self.names.names[mention.name];
            let definition = self.quote(name.definition.as_ref()?.start);
            let text = match name.role {
                Role::Block | Role::Symbol => definition,
                _ => self.describe_value(name, mention.span.end, worker).unwrap_or(definition),
            };
            (mention.span.clone(), text)
        };
        let contents = HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value });
        Some(Hover { contents, range: Some(self.part.range(span)) })
    }

    fn quote(&self, offset: usize) -> String {
        let line =
            self.part.text[line_at(self.part.text, offset)].trim().trim_end_matches('{').trim_end();
        format!("```mlir\n{}\n```", &line[..line.floor_char_boundary(MAX_QUOTED_BYTES)])
    }

    fn describe_value(&self, name: &Name<'_>, end: usize, worker: &mut Worker) -> Option<String> {
        let text = self.part.text;
        let types = types_at(text, vec![self.names.location_of(name)?], worker).pop()?;
        let Role::Results { op, first, count } = name.role else {
            return Some(format!(
                "```mlir\n%{} : {}\n```\n\nA block argument",
                name.text,
                types.first()?
            ));
        };
        let mut types = types.get(first..first.checked_add(count)?)?;
        let mut shown = name.text.to_string();
        if let Some(next) = Tokens::new(&text[..line_end(text, end)], end).next()
            && let Some(Ok(number)) = next.text.strip_prefix('#').map(str::parse::<usize>)
        {
            types = types.get(number..=number)?;
            shown += next.text;
        }
        let op = &self.names.ops[op];
        let op = op.name.map_or(bare(&text[op.name_span.clone()]), |it| it.as_str().into());
        Some(format!("```mlir\n%{shown} : {}\n```\n\nA result of `{op}`", types.join(", ")))
    }
}

/// An op's entry in the reference of its dialect, as Markdown.
fn documentation(dialects: &Dialects, op: OpName) -> Option<String> {
    let page = dialects.reference(dialects.dialect(op.dialect_name())?);
    let (_, ops) = page.split_once("\n## Ops\n")?;
    let entry = ops.split("\n### `").find(|it| it.starts_with(&format!("{op}`")))?;
    Some(format!("### `{entry}"))
}
