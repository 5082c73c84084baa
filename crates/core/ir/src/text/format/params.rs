//! The format of a dialect's type or attribute: literals and parameters.

use super::words::{self, Spacing, Word};
use crate::define::{KindDef, Params};
use crate::{Attr, Parser, Printer, Result};

/// Each step, and whether a space goes before it.
pub(crate) struct ParamFormat(Vec<(bool, Step)>);

enum Step {
    Literal(&'static str),
    Param(usize),
}

impl ParamFormat {
    pub(crate) fn compile(def: &KindDef) -> Result<ParamFormat, String> {
        let mut spacing = Spacing { wants_space: true, after_punctuation: false };
        let step = |word| match word {
            Word::Literal(text) => Ok((spacing.literal(text), Step::Literal(text.trim()))),
            Word::Variable(name) => match def.params.iter().position(|param| param.name == name) {
                Some(index) => Ok((spacing.value(), Step::Param(index))),
                None => Err(format!("`${name}` is no parameter")),
            },
            Word::Bare(other) => {
                Err(format!("`{other}` is neither a literal in backticks nor a `$parameter`"))
            }
        };
        let steps: Vec<_> =
            words::split(def.format)?.into_iter().map(step).collect::<Result<_, _>>()?;
        let mentions = |index| {
            steps.iter().filter(|step| matches!(step.1, Step::Param(it) if it == index)).count()
        };
        match (0..def.params.len()).find(|&index| mentions(index) != 1) {
            Some(index) => Err(format!("`${}` must appear once", def.params[index].name)),
            None => Ok(ParamFormat(steps)),
        }
    }

    pub(crate) fn parse(&self, def: &KindDef, p: &mut Parser<'_>) -> Result<Params> {
        let mut params: Params = smallvec::smallvec![Attr::UNIT; def.params.len()];
        for (_, step) in &self.0 {
            match *step {
                Step::Literal("") => {}
                Step::Literal(text) => p.expect(text)?,
                Step::Param(index) => {
                    let loc = p.loc();
                    let param = &def.params[index];
                    params[index] = (param.property.parse)(p)?;
                    if !(param.property.admits)(params[index]) {
                        let name = param.name;
                        let summary = param.property.summary;
                        return Err(p.error_at(
                            loc,
                            format_args!("parameter '{name}' of '{}' must be {summary}", def.name),
                        ));
                    }
                }
            }
        }
        Ok(params)
    }

    pub(crate) fn print(&self, def: &KindDef, params: &[Attr], p: &mut Printer<'_>) {
        for (space_before, step) in &self.0 {
            p.text(if *space_before { " " } else { "" });
            match *step {
                Step::Literal(text) => _ = p.text(text),
                Step::Param(index) => (def.params[index].property.print)(params[index], p),
            }
        }
    }
}
