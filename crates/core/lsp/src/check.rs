//! The errors of a document, found by reading only what has changed.
//!
//! An item's errors depend on its text, on the context, and on the signatures of the symbols that either names.
//! They are kept under a hash of those. After an edit in the body of `@f`, which calls `@g`, the parser gets
//! the context, `@f` and `@g`, and the callers of `@f` keep the errors that they had.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hash, Hasher};

use lsp_types::{Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, Location, Uri};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet, FxHasher};

use crate::document::{Document, Part};
use crate::excerpt::Excerpt;
use crate::jobs::{Fault, Job};
use crate::outline::Outline;
use crate::tokens::{Kind, Tokens, bare, line_at};
use crate::worker::Worker;

/// Faults by hash, at offsets from the start of their item or part. It holds only those of the last check.
#[derive(Default)]
pub(crate) struct Cache {
    items: FxHashMap<u64, Vec<Fault>>,
    /// With the hashes of their items.
    parts: FxHashMap<u64, (Vec<Fault>, Vec<u64>)>,
}

impl Cache {
    pub(crate) fn check(
        &mut self,
        document: &Document,
        uri: Option<&Uri>,
        worker: &mut Worker,
    ) -> Vec<Diagnostic> {
        let mut old = std::mem::take(&mut self.parts);
        let mut diagnostics = Vec::new();
        for part in document.parts() {
            let hash = FxBuildHasher.hash_one(part.text);
            let known = old.remove(&hash).or_else(|| self.parts.remove(&hash));
            let report = known.unwrap_or_else(|| self.check_part(part.text, worker));
            diagnostics.extend(report.0.iter().map(|fault| diagnostic(part, fault, uri)));
            self.parts.insert(hash, report);
        }
        let mut items = FxHashMap::default();
        // The order does not matter.
        #[allow(clippy::iter_over_hash_type)]
        for (_, keys) in self.parts.values() {
            items.extend(keys.iter().filter_map(|key| self.items.remove_entry(key)));
        }
        self.items = items;
        diagnostics
    }

    fn check_part(&mut self, text: &str, worker: &mut Worker) -> (Vec<Fault>, Vec<u64>) {
        let outline = Outline::new(text, &worker.options.dialects);
        let report = self.check_items(&outline, worker);
        report.or_else(|| self.check_items(&Outline::undivided(text), worker)).unwrap_or_default()
    }

    /// It is `None` if the context does not parse.
    fn check_items(
        &mut self,
        outline: &Outline<'_>,
        worker: &mut Worker,
    ) -> Option<(Vec<Fault>, Vec<u64>)> {
        let mut named = FxHashMap::<&str, Vec<usize>>::default();
        for (index, item) in outline.items.iter().enumerate() {
            named.entry(&item.name).or_default().push(index);
        }
        let lookup = |names: &[Cow<'_, str>]| {
            let names = FxHashSet::from_iter(names.iter().map(|it| &**it));
            BTreeSet::from_iter(names.into_iter().filter_map(|it| named.get(it)).flatten().copied())
        };
        // An item depends on those of its own name too, since it may redefine one.
        let needs = outline
            .items
            .iter()
            .map(|item| &lookup(&item.mentions) | &lookup(std::slice::from_ref(&item.name)));
        let needs = Vec::from_iter(needs);
        let needs_of_context = lookup(&outline.mentions);
        let keys = keys(outline, &needs, &needs_of_context);
        let changed =
            Vec::from_iter((0..keys.len()).filter(|&it| !self.items.contains_key(&keys[it])));
        let wanted = changed.iter().flat_map(|&it| &needs[it]).copied().chain(needs_of_context);
        let mut excerpt = Excerpt::new(outline, BTreeSet::from_iter(wanted));
        let (answer, faults) = excerpt.read(&Job::Verify, worker)?;

        let lost = excerpt.lost_symbols(&worker.options.dialects);
        let context_misses_symbol = outline.mentions.iter().any(|it| lost.contains(it));
        let mut found = FxHashMap::<Option<usize>, Vec<Fault>>::default();
        for (item, fault) in faults {
            let is_mended = item.is_some_and(|it| !excerpt.pieces[&it].syntax_errors.is_empty());
            let line = &outline.text[line_at(outline.text, fault.offset)];
            let misses_symbol = Tokens::new(line, 0).any(|it| match it.kind {
                Kind::Symbol => lost.contains(&bare(it.text)),
                Kind::Alias => context_misses_symbol && it.text.starts_with('#'),
                _ => false,
            });
            if !misses_symbol && (fault.is_local || !is_mended) {
                found.entry(item).or_default().push(fault);
            }
        }

        let mut all = found.remove(&None).unwrap_or_default();
        for (index, item) in outline.items.iter().enumerate() {
            let span = &item.span;
            if let Some(known) = self.items.get(&keys[index]) {
                all.extend(known.iter().map(|fault| moved(fault, |it| Some(it + span.start))));
                continue;
            }
            let mut own = excerpt.pieces[&index].syntax_errors.clone();
            own.extend(found.remove(&Some(index)).unwrap_or_default());
            let is_settled = !answer.is_partial
                && !context_misses_symbol
                && !item.mentions.iter().any(|it| lost.contains(it));
            if is_settled {
                let relative =
                    |it: usize| (span.start..=span.end).contains(&it).then(|| it - span.start);
                self.items.insert(keys[index], own.iter().map(|it| moved(it, relative)).collect());
            }
            all.append(&mut own);
        }
        all.sort_by_key(|fault| fault.offset);
        Some((all, keys))
    }
}

/// For each item, a hash of all that its errors depend on.
fn keys(
    outline: &Outline<'_>,
    needs: &[BTreeSet<usize>],
    needs_of_context: &BTreeSet<usize>,
) -> Vec<u64> {
    let mut context = FxHasher::default();
    let mut end = 0;
    // An item's place in the context tells which module it is in, and which aliases it can use.
    let mut places = Vec::new();
    for item in &outline.items {
        if end < item.span.start {
            outline.text[end..item.span.start].hash(&mut context);
        }
        places.push(context.finish());
        end = item.span.end;
    }
    outline.text[end..].hash(&mut context);
    // Any item may reach these through an alias.
    for &index in needs_of_context {
        (outline.items[index].signature, places[index]).hash(&mut context);
    }
    let key = |index: usize| {
        let item = &outline.items[index];
        let mut hasher = context.clone();
        (places[index], &outline.text[item.span.clone()]).hash(&mut hasher);
        for &other in &needs[index] {
            let is_redefined = other < index && outline.items[other].name == item.name;
            (outline.items[other].signature, places[other], is_redefined).hash(&mut hasher);
        }
        hasher.finish()
    };
    (0..needs.len()).map(key).collect()
}

fn moved(fault: &Fault, place: impl Fn(usize) -> Option<usize>) -> Fault {
    let notes = fault.notes.iter().map(|(offset, text)| (offset.and_then(&place), text.clone()));
    Fault { offset: place(fault.offset).unwrap_or(0), notes: notes.collect(), ..fault.clone() }
}

fn diagnostic(part: Part<'_>, fault: &Fault, uri: Option<&Uri>) -> Diagnostic {
    let range = |offset: usize| {
        let offset = part.text.floor_char_boundary(offset);
        let token = Tokens::new(part.text, offset).next().filter(|it| it.start == offset);
        part.range(token.map_or(offset..offset, |it| it.span()))
    };
    let mut message = fault.text.clone();
    let mut related = Vec::new();
    for (offset, text) in &fault.notes {
        match (offset, uri) {
            (Some(offset), Some(uri)) => {
                let location = Location::new(uri.clone(), range(*offset));
                related.push(DiagnosticRelatedInformation { location, message: text.clone() });
            }
            _ => message += &format!("\nnote: {text}"),
        }
    }
    Diagnostic {
        range: range(fault.offset),
        severity: Some(DiagnosticSeverity::ERROR),
        source: Some("xopt".into()),
        message,
        related_information: (!related.is_empty()).then_some(related),
        ..Diagnostic::default()
    }
}
