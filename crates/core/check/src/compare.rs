//! Whether one outcome refines another: it is the same, but for poison and the bits of NaNs.

use xopt_interp::{Cause, Datum, MemRef, RunValue, signature};
use xopt_ir::points;
use xopt_ir::prelude::*;

use crate::trial::{Event, Outcome};

/// A run, and the function that was run.
pub(crate) struct Side<'a> {
    pub(crate) ir: &'a Ir,
    pub(crate) function: Op,
    pub(crate) outcome: &'a mut Outcome,
}

/// A global's name, and its op on each side.
pub(crate) type GlobalPair<'a> = (&'a str, [Op; 2]);

/// The first way in which two runs differ.
pub(crate) struct Mismatch {
    pub(crate) what: String,
    /// What each side did.
    pub(crate) sides: [String; 2],
    /// Where the second stopped, if it did.
    pub(crate) loc: Loc,
}

fn mismatch(what: impl Into<String>, sides: [String; 2]) -> Mismatch {
    Mismatch { what: what.into(), sides, loc: Loc::UNKNOWN }
}

/// The subscripts, as text, of the first part of `new` that does not refine that of `old`.
fn first_difference(old: &RunValue, new: &RunValue) -> Option<String> {
    let agrees = match (old, new) {
        (RunValue::Lane(_, Scalar::Poison), _) => true,
        (RunValue::Lane(_, Scalar::Float(old)), RunValue::Lane(_, Scalar::Float(new)))
            if old.is_nan() =>
        {
            new.is_nan()
        }
        (RunValue::Lane(_, old), RunValue::Lane(_, new)) => old == new,
        (RunValue::Attr(old), RunValue::Attr(new)) => old == new,
        (RunValue::Array(shape, old), RunValue::Array(new_shape, new)) if shape == new_shape => {
            let mut items = old.iter().zip(new).enumerate();
            let (at, inner) =
                items.find_map(|(at, (old, new))| Some((at, first_difference(old, new)?)))?;
            return Some(format!(" at {:?}{inner}", points(shape).nth(at).unwrap_or_default()));
        }
        // A constant that is not made of numbers, such as a sparse one, cannot be held to lanes.
        (RunValue::Attr(_), RunValue::Array(..)) | (RunValue::Array(..), RunValue::Attr(_)) => true,
        _ => false,
    };
    (!agrees).then(String::new)
}

pub(crate) fn values(
    what: impl FnOnce() -> String,
    old: &RunValue,
    new: &RunValue,
) -> Result<(), Mismatch> {
    match first_difference(old, new) {
        Some(place) => Err(mismatch(what() + &place, [old.to_string(), new.to_string()])),
        None => Ok(()),
    }
}

fn describe(event: Option<&Event>) -> String {
    match event {
        None => "nothing more".into(),
        Some(Event::Output(text)) => format!("prints {:?}", String::from_utf8_lossy(text)),
        Some(Event::Foreign(name, args)) => {
            format!("{name}({})", Vec::from_iter(args.iter().map(RunValue::to_string)).join(", "))
        }
    }
}

fn output(old: &[u8], new: &[u8]) -> Result<(), Mismatch> {
    let lines = [old, new].map(|text| Vec::from_iter(text.split_inclusive(|&byte| byte == b'\n')));
    let Some(at) = (0..=lines[0].len()).find(|&at| lines[0].get(at) != lines[1].get(at)) else {
        return Ok(());
    };
    let show = |lines: Vec<&[u8]>| {
        lines.get(at).map_or("nothing".into(), |it| format!("{:?}", String::from_utf8_lossy(it)))
    };
    Err(mismatch(format!("line {} of the output", at + 1), lines.map(show)))
}

fn events(old: &[Event], new: &[Event]) -> Result<(), Mismatch> {
    (0..old.len().max(new.len())).try_for_each(|at| match (old.get(at), new.get(at)) {
        (Some(Event::Output(old)), Some(Event::Output(new))) => output(old, new),
        (Some(Event::Foreign(name, old)), Some(Event::Foreign(new_name, new)))
            if name == new_name && old.len() == new.len() =>
        {
            old.iter().zip(new).enumerate().try_for_each(|(index, (old, new))| {
                values(|| format!("operand {index} of {name}"), old, new)
            })
        }
        (old, new) => Err(mismatch(format!("outside effect {at}"), [describe(old), describe(new)])),
    })
}

impl Side<'_> {
    fn ending(&self) -> (Loc, String) {
        match &self.outcome.end {
            Ok(_) => {
                (Loc::UNKNOWN, format!("it returns after {} steps", self.outcome.record.steps))
            }
            Err(stop) => {
                let error = stop.diagnostic(self.ir, self.function);
                let message = &error.messages()[0];
                // No flag raises the limit that the first run sets for the second.
                (message.loc, message.text.split("; --").next().unwrap_or_default().into())
            }
        }
    }

    fn global(&mut self, op: Op) -> Option<MemRef> {
        self.outcome.memory.global(self.ir, op).ok()
    }
}

/// A global that has become plain bytes is read as it was before.
pub(crate) fn viewed_as(old: &MemRef, new: MemRef) -> MemRef {
    if new.element == old.element || new.element != Type::I8 {
        return new;
    }
    let mut view = new.with_layout(old.offset, old.sizes.clone(), old.strides.clone());
    view.element = old.element;
    view
}

/// Holds the second run to the first, which must have returned or aborted.
pub(crate) fn refines(
    [mut old, mut new]: [Side<'_>; 2],
    globals: &[GlobalPair<'_>],
) -> Result<(), Mismatch> {
    let results = match (&old.outcome.end, &new.outcome.end) {
        (Ok(old), Ok(new)) => [old, new],
        (Err(_), Err(stop)) if stop.cause() == Cause::Aborted => {
            return events(&old.outcome.events, &new.outcome.events);
        }
        _ => {
            let ((_, first), (loc, second)) = (old.ending(), new.ending());
            return Err(Mismatch { loc, ..mismatch("how the run ends", [first, second]) });
        }
    };
    events(&old.outcome.events, &new.outcome.events)?;
    let outcomes = [&*old.outcome, &*new.outcome];
    let lists = |noun: &str, types: &[Type], data: [&[Datum]; 2]| {
        types.iter().zip(data[0].iter().zip(data[1])).enumerate().try_for_each(
            |(index, (&ty, (old, new)))| {
                values(
                    || format!("{noun} {index}"),
                    &outcomes[0].look(ty, old),
                    &outcomes[1].look(ty, new),
                )
            },
        )
    };
    let (inputs, outputs) = signature(old.ir, old.function);
    lists("result", outputs, [results[0], results[1]])?;
    lists("the memory of argument", inputs, [&old.outcome.args, &new.outcome.args])?;
    for &(name, [first, second]) in globals {
        let is_used = old.outcome.memory.globals().contains_key(&first)
            || new.outcome.memory.globals().contains_key(&second);
        if is_used && let Some((was, is)) = old.global(first).zip(new.global(second)) {
            let is = viewed_as(&was, is);
            let (old, new) = (
                old.outcome.look(was.element, &was.into()),
                new.outcome.look(is.element, &is.into()),
            );
            values(|| format!("the memory of {name}"), &old, &new)?;
        }
    }
    Ok(())
}
