//! Reads some items of a module, in their context, and gets past those that do not parse.
//!
//! An item with a syntax error is *mended*: its wrong ops are blanked out, with all that use their results.
//! If that fails it is left out. Either way the rest still has types, and can be verified.
//!
//! Invariant: mending moves no byte of an item, so offsets in it are those of the user's text.

use std::borrow::Cow;
use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use xopt_ir::{Dialects, Trait};

use crate::jobs::{Answer, Fault, Job};
use crate::names::{Names, Role};
use crate::outline::Outline;
use crate::tokens::{Kind, Tokens, bare, line_at};
use crate::worker::Worker;

const MAX_MENDINGS: usize = 3;
/// A larger item is not mended just to be verified, which would delay its syntax errors.
const MAX_MENDED_BYTES: usize = 256 << 10;

pub(crate) struct Piece<'a> {
    /// `None` once it is left out.
    pub(crate) text: Option<Cow<'a, str>>,
    /// At offsets in the module.
    pub(crate) syntax_errors: Vec<Fault>,
    mendings: usize,
}

pub(crate) struct Excerpt<'a> {
    outline: &'a Outline<'a>,
    /// By the number of the item.
    pub(crate) pieces: BTreeMap<usize, Piece<'a>>,
}

/// The text that a job gets.
#[derive(Default)]
struct Draft {
    text: String,
    stretches: Vec<Stretch>,
}

struct Stretch {
    start: usize,
    /// Where it is in the module.
    source: std::ops::Range<usize>,
    item: Option<usize>,
}

impl Draft {
    /// The item at an offset, and the offset in the module.
    fn trace(&self, offset: usize) -> (Option<usize>, usize) {
        let count = self.stretches.partition_point(|it| it.start <= offset);
        let Some(it) = self.stretches[..count].last() else { return (None, 0) };
        (it.item, it.source.end.min(it.source.start + offset - it.start))
    }

    fn place(&self, offset: usize) -> usize {
        let stretch = self.stretches.iter().find(|it| it.source.contains(&offset));
        stretch.map_or(self.text.len(), |it| it.start + offset - it.source.start)
    }

    fn trace_fault(&self, mut fault: Fault) -> (Option<usize>, Fault) {
        let item;
        (item, fault.offset) = self.trace(fault.offset);
        for (offset, _) in &mut fault.notes {
            *offset = offset.map(|it| self.trace(it).1);
        }
        (item, fault)
    }
}

/// What came of a job, and each of its faults with the item that it is in.
pub(crate) type Reading = (Answer, Vec<(Option<usize>, Fault)>);

impl<'a> Excerpt<'a> {
    pub(crate) fn new(outline: &'a Outline<'a>, items: impl IntoIterator<Item = usize>) -> Self {
        let piece = |index: usize| {
            let text = Some(outline.text[outline.items[index].span.clone()].into());
            (index, Piece { text, syntax_errors: Vec::new(), mendings: 0 })
        };
        Excerpt { outline, pieces: items.into_iter().map(piece).collect() }
    }

    /// Runs a job on what can be parsed. It is `None` if the context itself is at fault.
    pub(crate) fn read(&mut self, job: &Job, worker: &mut Worker) -> Option<Reading> {
        for (&index, piece) in &mut self.pieces {
            let item = &self.outline.items[index];
            if item.unclosed > 0
                && let Some(text) = &mut piece.text
            {
                let offset = item.span.start + text.trim_end().len();
                let message = format!("expected '}}' to end @{}", item.name);
                piece.syntax_errors.push(Fault {
                    offset,
                    text: message,
                    notes: Vec::new(),
                    is_local: true,
                });
                *text.to_mut() += &"\n}".repeat(item.unclosed);
                text.to_mut().push('\n');
            }
        }
        loop {
            let draft = self.draft();
            let mut answer = match job {
                Job::Types(offsets) => worker.run(
                    &Job::Types(offsets.iter().map(|&it| draft.place(it)).collect()),
                    &draft.text,
                ),
                _ => worker.run(job, &draft.text),
            };
            let faults = Vec::from_iter(answer.faults.drain(..).map(|it| draft.trace_fault(it)));
            if answer.is_parsed {
                return Some((answer, faults));
            }
            let mut by_item = BTreeMap::<usize, Vec<Fault>>::new();
            for (item, fault) in faults {
                if let Some(item) = item {
                    by_item.entry(item).or_default().push(fault);
                }
            }
            if by_item.is_empty() {
                return None;
            }
            for (index, faults) in by_item {
                self.mend(index, faults, job);
            }
        }
    }

    /// The symbols whose definitions were left out or blanked, so that errors in their uses mean nothing.
    pub(crate) fn lost_symbols(&self, dialects: &Dialects) -> FxHashSet<Cow<'a, str>> {
        let mut lost = FxHashSet::default();
        for (&index, piece) in &self.pieces {
            let item = &self.outline.items[index];
            match &piece.text {
                None => _ = lost.insert(item.name.clone()),
                Some(mended) if piece.mendings > 0 => {
                    let text = &self.outline.text[item.span.clone()];
                    lost.extend(blanked_symbols(text, mended, dialects));
                }
                Some(_) => {}
            }
        }
        lost
    }

    fn draft(&self) -> Draft {
        let mut draft = Draft::default();
        let mut add = |source, item: Option<usize>, text: &str| {
            if !text.is_empty() || item.is_some() {
                draft.stretches.push(Stretch { start: draft.text.len(), source, item });
                draft.text += text;
            }
        };
        let text = self.outline.text;
        let mut end = 0;
        for (index, item) in self.outline.items.iter().enumerate() {
            add(end..item.span.start, None, &text[end..item.span.start]);
            end = item.span.end;
            if let Some(Piece { text: Some(own), .. }) = self.pieces.get(&index) {
                add(item.span.clone(), Some(index), own);
            }
        }
        add(end..text.len(), None, &text[end..]);
        draft
    }

    fn mend(&mut self, index: usize, faults: Vec<Fault>, job: &Job) {
        let Some(piece) = self.pieces.get_mut(&index) else { return };
        let start = self.outline.items[index].span.start;
        let offsets = Vec::from_iter(faults.iter().map(|it| it.offset - start));
        // Later errors come of the mending.
        if piece.mendings == 0 {
            piece.syntax_errors.extend(faults);
        }
        piece.mendings += 1;
        let Some(text) = piece.text.take() else { return };
        if piece.mendings > MAX_MENDINGS
            || matches!(job, Job::Verify) && text.len() > MAX_MENDED_BYTES
        {
            return;
        }
        let mended = blank_out(&text, offsets);
        if !mended.trim().is_empty() {
            piece.text = Some(mended.into());
        }
    }
}

/// The symbols that `text` may define where `mended` is blank. Any on the line of an unknown op counts.
fn blanked_symbols<'a>(text: &'a str, mended: &str, dialects: &Dialects) -> Vec<Cow<'a, str>> {
    let is_blanked = |offset: usize| mended.as_bytes()[offset] == b' ';
    let names = Names::new(text, dialects);
    let mut found = Vec::new();
    for name in names.names.iter().filter(|it| it.role == Role::Symbol) {
        if name.definition.as_ref().is_some_and(|it| is_blanked(it.start)) {
            found.push(name.text.clone());
        }
    }
    for token in Tokens::new(text, 0).filter(|it| it.kind == Kind::Symbol && is_blanked(it.start)) {
        let earlier =
            &names.ops[..names.ops.partition_point(|it| it.name_span.start < token.start)];
        let line = line_at(text, token.start);
        let op = earlier.last().filter(|it| line.contains(&it.name_span.start));
        if op.is_none_or(|it| it.name.is_none() || it.has_trait(Trait::Symbol)) {
            found.push(bare(token.text));
        }
    }
    found
}

/// Blanks the lines at some offsets, the regions that those open, and the lines that use what is lost.
fn blank_out(text: &str, mut offsets: Vec<usize>) -> String {
    offsets.sort_unstable();
    let mut mended = String::with_capacity(text.len());
    let mut lost = FxHashSet::default();
    let mut open = 0;
    for line in text.split_inclusive(['\n', '\r']) {
        let next = offsets.get(offsets.partition_point(|&it| it < mended.len()));
        let is_wrong = next.is_some_and(|&it| it < mended.len() + line.len());
        let uses_lost =
            || !lost.is_empty() && Tokens::new(line, 0).any(|it| lost.contains(it.text));
        if open <= 0 && !is_wrong && !uses_lost() {
            mended += line;
            continue;
        }
        let tokens = Tokens::new(line, 0);
        if open <= 0 {
            let head =
                tokens.clone().take_while(|it| !matches!(it.kind, Kind::Word | Kind::String));
            lost.extend(head.filter(|it| it.kind == Kind::Value).map(|it| it.text));
        }
        open = open.max(0)
            + tokens.map(|it| i32::from(it.text == "{") - i32::from(it.text == "}")).sum::<i32>();
        mended.extend(
            line.bytes().map(|it| if matches!(it, b'\n' | b'\r') { it as char } else { ' ' }),
        );
    }
    mended
}

/// The types of the ops and block arguments at some offsets, which must all be in one item.
pub(crate) fn types_at(text: &str, offsets: Vec<usize>, worker: &mut Worker) -> Vec<Vec<String>> {
    let outline = Outline::new(text, &worker.options.dialects);
    let item = offsets.first().and_then(|&it| outline.item_at(it));
    let job = Job::Types(offsets);
    let reading = Excerpt::new(&outline, item).read(&job, worker);
    let reading =
        reading.or_else(|| Excerpt::new(&Outline::undivided(text), [0]).read(&job, worker));
    reading.map(|(answer, _)| answer.types).unwrap_or_default()
}
