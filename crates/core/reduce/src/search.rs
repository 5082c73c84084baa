//! Delta debugging (Zeller and Hildebrandt, 2002) over the places where each kind of cut applies.
//!
//! A cut is tried on all its places at once, then on thirds of them, on ninths, and at last on each alone.
//! So where 5 of 3,000 ops matter, the rest go in about a hundred tests.
//!
//! Invariant: the best IR is interesting, and each new one is strictly smaller by [`size`], so the search ends.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::panic::{AssertUnwindSafe, catch_unwind};

use rustc_hash::FxHashSet;
use xopt_ir::prelude::*;
use xopt_ir::{ParseOptions, PrintOptions, Source};

use crate::cut::{Cut, Editor, Filler, Place};
use crate::{blocks, details, ops, signatures};

/// Decides which candidates are interesting, and stores the best.
pub trait Judge {
    /// Runs the test. An error ends the reduction.
    fn is_interesting(&mut self, text: &str) -> Result<bool>;

    /// Takes the best text so far, with the number of its ops if it parses.
    fn keep(&mut self, text: &str, ops: Option<usize>) -> Result;
}

/// How candidates are written and read back.
#[derive(Clone)]
pub struct Form {
    /// Comments that begin each one.
    pub header: String,
    /// How it is printed.
    pub print: PrintOptions,
    /// How it must parse.
    pub parse: ParseOptions,
    /// Whether it must verify too.
    pub must_verify: bool,
}

/// The cuts that take out ops and blocks, largest first.
const COARSE: &[Cut] = &[
    Cut::new(ops::symbols, ops::erase_symbol).sweeping(),
    Cut::new(ops::sinks, ops::erase).sweeping(),
    Cut::new(signatures::function_results, signatures::drop_function_result).sweeping(),
    Cut::new(blocks::branches, blocks::take_first).sweeping(),
    Cut::new(blocks::branches, blocks::take_last).sweeping(),
    Cut::new(blocks::inner_blocks, blocks::bypass),
    Cut::new(signatures::carried_values, signatures::drop_carried_value).sweeping(),
    Cut::new(ops::with_operand_as_result, ops::forward_first).sweeping(),
    Cut::new(ops::all, ops::erase),
    Cut::new(ops::bodies, ops::unwrap),
    Cut::new(blocks::inner_blocks, blocks::merge),
];

/// These take more tests for what they gain, so they wait until the others are stuck.
const FINE: &[Cut] = &[
    Cut::new(ops::with_operand_as_result, ops::forward_last).sweeping(),
    Cut::new(ops::used, ops::erase).filled_with(Filler::Earlier),
    Cut::new(ops::computed, ops::erase).filled_with(Filler::One).sweeping(),
    Cut::new(signatures::function_results, signatures::drop_function_result),
    Cut::new(signatures::carried_values, signatures::drop_carried_value),
    Cut::new(signatures::block_arguments, signatures::drop_block_argument),
    Cut::new(signatures::function_arguments, signatures::drop_function_argument),
    Cut::new(ops::only_calls, ops::inline),
    Cut::new(ops::used_outside_callees, ops::erase).filled_with(Filler::Argument),
    Cut::new(signatures::spare_operands, signatures::drop_operand),
    Cut::new(signatures::spare_results, signatures::drop_result),
    Cut::new(details::removable_attributes, details::remove_attribute),
    Cut::new(details::dimensions, details::shrink_dimension::<1>),
    Cut::new(details::dimensions, details::shrink_dimension::<2>),
    Cut::new(details::attributes, details::shrink_attribute::<0>),
    Cut::new(details::attributes, details::shrink_attribute::<1>),
    Cut::new(details::attributes, details::shrink_attribute::<2>),
];

/// With this few places, what fails as a whole is next tried one by one.
const FEW_PLACES: usize = 9;

/// Ops, those that are not constants, blocks, values and their uses, bytes, and the sum of the digits.
type Size = [usize; 6];

fn size(ir: &Ir, text: &str) -> Size {
    let digits = text.bytes().filter(u8::is_ascii_digit).map(|it| usize::from(it - b'0'));
    let mut size = [0, 0, 0, 0, text.len(), digits.sum()];
    for op in ir.walk(ir.root()) {
        size[0] += 1;
        size[1] += usize::from(!ir.has_trait(op, Trait::ConstantLike));
        size[3] += ir.operands(op).len() + ir.results(op).len() + ir.successors(op).len();
        for block in ir.regions(op).iter().flat_map(|&it| ir.blocks(it)) {
            size[2] += 1;
            size[3] += ir.args(block).len();
        }
    }
    size
}

pub(crate) fn fingerprint(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

struct Search<'a> {
    best: Ir,
    size: Size,
    form: &'a Form,
    judge: &'a mut dyn Judge,
    /// The texts that have been tested.
    seen: FxHashSet<u64>,
    /// The cuts at single places that came to nothing. Most would again, so they wait until much has changed.
    failed: FxHashSet<u64>,
    next_stamp: u32,
}

/// Shrinks `ir`, which was read from the interesting text `original`. Candidates take the first of `forms`
/// in which it is still interesting. Returns the result, or `None` if there is no such form.
pub fn reduce(
    ir: Ir,
    original: &[u8],
    forms: &[Form],
    judge: &mut dyn Judge,
) -> Result<Option<Ir>> {
    let mut seen = FxHashSet::default();
    for form in forms {
        let Some(text) = catch_unwind(AssertUnwindSafe(|| form.write(&ir))).ok().flatten() else {
            continue;
        };
        if seen.insert(fingerprint(&text))
            && (text.as_bytes() == original || judge.is_interesting(&text)?)
        {
            let size = size(&ir, &text);
            judge.keep(&text, Some(size[0]))?;
            let mut search = Search {
                best: ir,
                size,
                form,
                judge,
                seen,
                failed: FxHashSet::default(),
                next_stamp: 0,
            };
            search.run()?;
            return Ok(Some(search.best));
        }
    }
    Ok(None)
}

impl Form {
    /// The text of some IR, if both are valid.
    fn write(&self, ir: &Ir) -> Option<String> {
        let is_valid = |ir: &Ir| !self.must_verify || ir.verify().is_ok();
        if !is_valid(ir) {
            return None;
        }
        let text = format!("{}{}\n", self.header, ir.to_text(ir.root(), &self.print).trim_end());
        let read = Ir::parse(&Source::new("<candidate>", text.as_str()), &self.parse).ok()?;
        is_valid(&read).then_some(text)
    }
}

impl Search<'_> {
    fn run(&mut self) -> Result {
        self.stamp();
        let mut ops_when_cleared = self.size[0];
        loop {
            if self.apply_all(0, COARSE)? || self.apply_all(COARSE.len(), FINE)? {
                continue;
            }
            if self.size[0] * 8 > ops_when_cleared * 7 {
                return Ok(());
            }
            ops_when_cleared = self.size[0];
            self.failed.clear();
        }
    }

    /// Returns whether anything was gained.
    fn apply_all(&mut self, first_number: usize, cuts: &[Cut]) -> Result<bool> {
        let before = self.size;
        for (number, cut) in (first_number..).zip(cuts) {
            self.apply(number, cut)?;
        }
        Ok(self.size < before)
    }

    fn apply(&mut self, number: usize, cut: &Cut) -> Result {
        let mut open = self.open_places(number, cut);
        let mut length = open.len();
        while length > 0 {
            // From the end, so that users go before what they use, and earlier places keep their positions.
            let mut end = open.len();
            while end > 0 {
                let start = end.saturating_sub(length);
                if self.attempt(cut, &open[start..end])? {
                    open = self.open_places(number, cut);
                } else if end - start == 1 && !self.form.print.debug_info {
                    self.failed.insert(open[start].1);
                }
                end = start.min(open.len());
            }
            open = self.open_places(number, cut);
            length = match length.min(open.len()) {
                0 => 0,
                _ if length == 1 => 0,
                _ if open.len() <= FEW_PLACES => 1,
                length => length.div_ceil(3),
            };
        }
        Ok(())
    }

    /// The position and the identity of each place that has not failed.
    fn open_places(&self, number: usize, cut: &Cut) -> Vec<(usize, u64)> {
        let ir = &self.best;
        let identity = |Place { op, index }: Place| {
            let attributes = Vec::from_iter(ir.attr_values(op));
            fingerprint((number, ir.loc(op), index, attributes, ir.operands(op).len()))
        };
        let places = catch_unwind(AssertUnwindSafe(|| (cut.places)(ir))).unwrap_or_default();
        places
            .into_iter()
            .map(identity)
            .enumerate()
            .filter(|it| !self.failed.contains(&it.1))
            .collect()
    }

    fn attempt(&mut self, cut: &Cut, chosen: &[(usize, u64)]) -> Result<bool> {
        let build = || {
            let mut ir = self.best.clone();
            let places = (cut.places)(&ir);
            let mut editor = Editor::new(&mut ir, cut.filler);
            for &(position, _) in chosen.iter().rev() {
                if editor.ir.contains(places[position].op) {
                    (cut.apply)(&mut editor, places[position]);
                }
            }
            editor.finish(cut.sweeps);
            self.form.write(&ir).map(|text| (ir, text))
        };
        // A cut knows nothing of an op's rules, and may leave it in a state that its hooks panic on.
        let Ok(Some((ir, text))) = catch_unwind(AssertUnwindSafe(build)) else { return Ok(false) };
        let size = size(&ir, &text);
        if size >= self.size
            || !self.seen.insert(fingerprint(&text))
            || !self.judge.is_interesting(&text)?
        {
            return Ok(false);
        }
        self.judge.keep(&text, Some(size[0]))?;
        self.best = ir;
        self.size = size;
        self.stamp();
        Ok(true)
    }

    /// Gives each op a location of its own, by which it is known in later copies.
    fn stamp(&mut self) {
        if self.form.print.debug_info {
            return;
        }
        let mut taken = FxHashSet::default();
        for op in Vec::from_iter(self.best.walk(self.best.root())) {
            if !taken.insert(self.best.loc(op)) {
                self.next_stamp += 1;
                self.best.set_loc(op, Loc::file(Ident::new("<reduced>"), self.next_stamp, 0));
            }
        }
    }
}
