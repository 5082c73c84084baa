//! All that the server asks of the parser and the verifier. A job takes text and gives plain data.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use xopt_ir::prelude::*;
use xopt_ir::{Dominance, ParseOptions, Severity, Source, Workers};

use crate::tokens::Tokens;

#[derive(Serialize, Deserialize)]
pub(crate) enum Job {
    Verify,
    /// Gives the types of the ops and the block arguments at these offsets.
    Types(Vec<usize>),
    Print,
}

/// An error, at an offset of the text.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Fault {
    pub(crate) offset: usize,
    pub(crate) text: String,
    pub(crate) notes: Vec<(Option<usize>, String)>,
    /// Whether it would stand if the ops around it were taken away.
    pub(crate) is_local: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Answer {
    pub(crate) is_parsed: bool,
    /// Whether a fault outside all functions kept the verifier from applying some rules in them.
    pub(crate) is_partial: bool,
    pub(crate) faults: Vec<Fault>,
    pub(crate) types: Vec<Vec<String>>,
    pub(crate) printed: String,
}

impl Answer {
    pub(crate) fn failed(text: String) -> Answer {
        let fault = Fault { offset: 0, text, notes: Vec::new(), is_local: false };
        Answer { faults: vec![fault], ..Answer::default() }
    }
}

pub(crate) fn run(job: &Job, text: &str, options: &ParseOptions) -> Answer {
    match catch_unwind(AssertUnwindSafe(|| Workers::enter(|| answer(job, text, options)))) {
        Ok(Ok(answer)) => answer,
        Ok(Err(error)) => Answer { faults: faults(&error, false), ..Answer::default() },
        Err(_) => Answer::failed(
            "xopt panicked on this text, which is a bug in it or in a dialect".into(),
        ),
    }
}

fn answer(job: &Job, text: &str, options: &ParseOptions) -> Result<Answer> {
    let mut source = Source::new("<editor>", text);
    let mut ir = Ir::parse(&source, options)?;
    // An op with a written location would be reported there, and not where it is in the text.
    let written = if matches!(job, Job::Print) { Vec::new() } else { written_locations(text) };
    if !written.is_empty() {
        let mut plain = text.as_bytes().to_vec();
        for span in written {
            plain[span].fill(b' ');
        }
        let plain = Source::new("<editor>", plain);
        if let Ok(parsed) = Ir::parse(&plain, options) {
            (ir, source) = (parsed, plain);
        }
    }
    let mut answer = Answer { is_parsed: true, ..Answer::default() };
    match job {
        Job::Types(offsets) => answer.types = types(&ir, &source, offsets),
        Job::Print => answer.printed = ir.verify().map(|()| ir.to_string())?,
        Job::Verify => {
            if let Err(error) = ir.verify() {
                answer.is_partial = ir.verify_shallow().is_err();
                answer.faults = all_faults(&ir, &error);
            }
        }
    }
    Ok(answer)
}

/// Each `loc(...)` that follows an op or an argument, rather than being an attribute.
fn written_locations(text: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    if memchr::memmem::find(text.as_bytes(), b"loc(").is_none() {
        return spans;
    }
    let mut tokens = Tokens::new(text, 0);
    let mut previous = "";
    while let Some(token) = tokens.next() {
        if token.text == "loc"
            && tokens.peek() == "("
            && !["=", ",", "(", "[", "<"].contains(&previous)
        {
            let mut open = 0;
            let close = tokens.find(|it| {
                open += i32::from(it.text == "(") - i32::from(it.text == ")");
                open == 0
            });
            spans.extend(close.map(|close| token.start..close.end()));
        }
        previous = token.text;
    }
    spans
}

fn types(ir: &Ir, source: &Source, offsets: &[usize]) -> Vec<Vec<String>> {
    let mut found = FxHashMap::from_iter(offsets.iter().map(|&it| (source.loc(it), Types::new())));
    let mut note = |loc, types: &dyn Fn() -> Types| {
        if let Some(slot) = found.get_mut(&loc).filter(|it| it.is_empty()) {
            *slot = types();
        }
    };
    for op in ir.walk(ir.root()) {
        note(ir.loc(op), &|| ir.result_types(op));
        for block in ir.regions(op).iter().flat_map(|&it| ir.blocks(it)) {
            for &arg in ir.args(block) {
                note(ir.value_loc(arg), &|| ir.types_of(&[arg]));
            }
        }
    }
    let shown = |&offset| found[&source.loc(offset)].iter().map(Type::to_string).collect();
    offsets.iter().map(shown).collect()
}

fn faults(error: &Diagnostic, is_local: bool) -> Vec<Fault> {
    let mut all = Vec::<Fault>::new();
    for message in error.messages() {
        let offset = message.loc.text().map(|(_, offset)| offset);
        let text = message.text.clone();
        match all.last_mut() {
            Some(last) if message.severity == Severity::Note => last.notes.push((offset, text)),
            _ => all.push(Fault { offset: offset.unwrap_or(0), text, notes: Vec::new(), is_local }),
        }
    }
    all
}

/// The verifier stops at the first fault of each function. This finds one for each op that has any.
fn all_faults(ir: &Ir, first: &Diagnostic) -> Vec<Fault> {
    let mut all = Vec::new();
    let mut of_structure = faults(first, false);
    let dominance = Dominance::new();
    for op in ir.walk(ir.root()) {
        // A rule may count on the ops around being well formed, and panic if they are not.
        if let Ok(Err(error)) = catch_unwind(AssertUnwindSafe(|| ir.verify_op(op))) {
            all.extend(faults(
                &error,
                ir.regions(op).is_empty() && !ir.has_trait(op, Trait::Terminator),
            ));
        }
        for error in structural_errors(ir, op, &dominance) {
            of_structure.extend(faults(&error, false));
        }
    }
    all.append(&mut of_structure);
    let mut seen = FxHashSet::default();
    all.retain(|fault| seen.insert(fault.offset));
    all
}

/// What is wrong with the blocks of an op, and with the order and the names of the ops directly in them.
fn structural_errors(ir: &Ir, owner: Op, dominance: &Dominance) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    let mut report = |op, text: String| errors.push(Diagnostic::error(ir.loc(op), text));
    let mut symbols = FxHashSet::default();
    for &region in ir.regions(owner) {
        for block in ir.blocks(region) {
            let is_reachable = ir.is_entry(block) || dominance.tree(ir, region).is_reachable(block);
            for op in ir.ops(block) {
                if let Some(name) = ir.symbol_name(op)
                    && ir.has_trait(owner, Trait::SymbolTable)
                    && !symbols.insert(name)
                {
                    report(op, format!("redefinition of symbol named '{name}'"));
                }
                if is_reachable
                    && let Some(index) =
                        ir.operands(op).position(|it| !dominance.is_available(ir, it, op))
                {
                    report(op, format!("operand #{index} does not dominate this use"));
                }
            }
            if let Some(last) = ir.last_op(block)
                && !ir.name(owner).may_have_trait(Trait::NoTerminator)
                && !ir.name(last).may_have_trait(Trait::Terminator)
            {
                report(last, format!("block with no terminator, has '{}' last", ir.name(last)));
            }
        }
    }
    errors
}
