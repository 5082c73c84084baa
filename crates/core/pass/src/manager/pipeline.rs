//! Pipelines, and their text: `builtin.module(func.func(canonicalize{max-iterations=2},cse))`.

use std::fmt;
use std::str::FromStr;

use xopt_ir::{Diagnostic, Loc, Result, did_you_mean};

use super::Pass;

const MAX_LEVELS: usize = 100;

/// Passes in order, perhaps nested under the ops that they run on.
#[derive(Clone, Default)]
pub struct Pipeline {
    /// The name that the root must have, if one was given.
    pub(super) anchor: Option<String>,
    pub(super) steps: Vec<PipelineStep>,
}

#[derive(Clone)]
pub(super) enum PipelineStep {
    /// A pass, with the text of each option that was given.
    Pass(&'static Pass, Vec<Option<String>>),
    /// Steps for each op of this name, or `any`, that is directly in the current one.
    Nested(String, Vec<PipelineStep>),
}

fn error(text: impl fmt::Display) -> Diagnostic {
    Diagnostic::error(Loc::UNKNOWN, text)
}

/// Splits at the first of `stops` that is outside all braces and quotes.
fn split_at_top<'t>(text: &'t str, stops: &[char]) -> Result<(&'t str, &'t str)> {
    let (mut depth, mut quote) = (0usize, None);
    for (at, c) in text.char_indices() {
        match c {
            _ if quote.is_some() => _ = quote.take_if(|open| *open == c),
            _ if depth == 0 && stops.contains(&c) => return Ok(text.split_at(at)),
            '"' | '\'' => quote = Some(c),
            '{' => depth += 1,
            '}' => {
                depth = depth
                    .checked_sub(1)
                    .ok_or_else(|| error(format_args!("a '}}' has no '{{' in '{text}'")))?
            }
            _ => {}
        }
    }
    match quote.or((depth > 0).then_some('}')) {
        Some(closer) => Err(error(format_args!("missing closing {closer:?} in '{text}'"))),
        None => Ok((text, "")),
    }
}

fn unwrap(value: &str) -> &str {
    let inside = |(open, close)| value.strip_prefix(open)?.strip_suffix(close);
    [('{', '}'), ('"', '"'), ('\'', '\'')].into_iter().find_map(inside).unwrap_or(value)
}

impl PipelineStep {
    fn named(name: &str, options: &str) -> Result<PipelineStep> {
        let Some(pass) = Pass::find(name) else {
            if let Some(why) = Pass::why_missing(name) {
                return Err(error(format_args!("{why}")));
            }
            let hint = did_you_mean(name, Pass::all().iter().map(|pass| pass.name));
            return Err(error(format_args!(
                "'{name}' does not refer to a registered pass or pass pipeline{hint}"
            )));
        };
        PipelineStep::pass(pass, options)
    }

    fn pass(pass: &'static Pass, mut options: &str) -> Result<PipelineStep> {
        let name = pass.name;
        let mut values = vec![None; pass.options.len()];
        while !options.trim().is_empty() {
            let setting;
            (setting, options) = split_at_top(options.trim_start(), &[' ', '\t', '\n'])?;
            let (key, value) = match (setting.split_once('='), pass.options) {
                (Some((key, value)), _) => (key, unwrap(value)),
                // The only option of a pass need not be named.
                (None, [only]) if only.name != setting => (only.name, unwrap(setting)),
                (None, _) => (setting, ""),
            };
            let Some(index) = pass.options.iter().position(|option| option.name == key) else {
                let hint = did_you_mean(key, pass.options.iter().map(|option| option.name));
                return Err(error(format_args!("the pass '{name}' has no option '{key}'{hint}")));
            };
            let checked = (pass.options[index].check)(value);
            checked.map_err(|why| {
                error(format_args!("'{value}' is no value for '{key}' of '{name}': {why}"))
            })?;
            values[index] = Some(value.to_string());
        }
        Ok(PipelineStep::Pass(pass, values))
    }

    /// Reads steps up to a `)` or the end, and returns the text from there.
    fn list(mut text: &str, level: usize) -> Result<(Vec<PipelineStep>, &str)> {
        if level > MAX_LEVELS {
            return Err(error(format_args!(
                "the pipeline is nested deeper than the limit of {MAX_LEVELS}"
            )));
        }
        let mut steps = Vec::new();
        loop {
            let (item, rest) = split_at_top(text, &[',', '(', ')'])?;
            let item = item.trim();
            text = rest;
            if let Some(inside) = rest.strip_prefix('(') {
                let (inner, rest) = PipelineStep::list(inside, level + 1)?;
                let rest = rest
                    .strip_prefix(')')
                    .ok_or_else(|| error(format_args!("the '(' after '{item}' is never closed")))?;
                text = rest.trim_start();
                steps.push(PipelineStep::Nested(item.into(), inner));
            } else if !item.is_empty() {
                let (name, options) = item.split_at(item.find('{').unwrap_or(item.len()));
                steps.push(PipelineStep::named(name.trim(), unwrap(options))?);
            }
            match text.strip_prefix(',') {
                Some(rest) => text = rest,
                None => return Ok((steps, text)),
            }
        }
    }
}

impl Pipeline {
    /// A pipeline that does nothing.
    pub fn new() -> Pipeline {
        Pipeline::default()
    }

    /// Appends a pass, with options such as `"a=1 b=2"`. A pass for functions runs on each.
    pub fn add(&mut self, pass: &str, options: &str) -> Result<&mut Pipeline> {
        self.steps.push(PipelineStep::named(pass, options)?);
        Ok(self)
    }

    /// As [`Pipeline::add`], for a pass that need not be registered.
    pub fn add_pass(&mut self, pass: &'static Pass, options: &str) -> Result<&mut Pipeline> {
        self.steps.push(PipelineStep::pass(pass, options)?);
        Ok(self)
    }

    /// As [`Pipeline::add`], but the pass runs before all others.
    pub fn add_first(&mut self, pass: &str, options: &str) -> Result<&mut Pipeline> {
        self.steps.insert(0, PipelineStep::named(pass, options)?);
        Ok(self)
    }

    /// Gives an option a value in each pass that has one of that name. It is an error if none does.
    #[doc(hidden)]
    pub fn set_option(&mut self, name: &str, value: &str) -> Result {
        let mut pending = Vec::from_iter(&mut self.steps);
        let mut is_used = false;
        while let Some(step) = pending.pop() {
            match step {
                PipelineStep::Nested(_, inner) => pending.extend(inner),
                PipelineStep::Pass(pass, values) => {
                    let Some(index) = pass.options.iter().position(|it| it.name == name) else {
                        continue;
                    };
                    (pass.options[index].check)(value).map_err(|why| {
                        error(format_args!("'{value}' is no value for '{name}': {why}"))
                    })?;
                    (values[index], is_used) = (Some(value.into()), true);
                }
            }
        }
        if is_used {
            Ok(())
        } else {
            Err(error(format_args!("no pass that is to run has the option '{name}'")))
        }
    }

    /// The steps that are nested under ops of this name.
    pub(crate) fn nested_for(&self, name: xopt_ir::OpName) -> Option<Pipeline> {
        self.steps.iter().find_map(|step| match step {
            PipelineStep::Nested(anchor, steps) if anchor == name.as_str() => {
                Some(Pipeline { anchor: None, steps: steps.clone() })
            }
            _ => None,
        })
    }

    /// The number of its outermost steps.
    pub fn len(&self) -> usize {
        self.steps.len()
    }

    /// Whether it has no steps.
    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }
}

/// Reads a list of steps. If that is one nested list, its name is that of the root.
impl FromStr for Pipeline {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Pipeline> {
        let (steps, rest) = PipelineStep::list(text, 0)?;
        if !rest.is_empty() {
            return Err(error(format_args!("unexpected '{rest}' in the pipeline")));
        }
        Ok(match &steps[..] {
            [PipelineStep::Nested(anchor, inner)] => {
                Pipeline { anchor: Some(anchor.clone()), steps: inner.clone() }
            }
            _ => Pipeline { anchor: None, steps },
        })
    }
}

fn write_steps(
    f: &mut fmt::Formatter<'_>,
    anchor: &str,
    steps: &[PipelineStep],
    level: usize,
) -> fmt::Result {
    let is_spread = f.alternate();
    let line =
        |level: usize| if is_spread { format!("\n{}", "  ".repeat(level)) } else { String::new() };
    write!(f, "{anchor}(")?;
    for (index, step) in steps.iter().enumerate() {
        write!(f, "{}{}", if index > 0 { "," } else { "" }, line(level + 1))?;
        match step {
            PipelineStep::Nested(anchor, inner) => write_steps(f, anchor, inner, level + 1)?,
            PipelineStep::Pass(pass, _) if pass.options.is_empty() => f.write_str(pass.name)?,
            PipelineStep::Pass(pass, given) => {
                let settings = pass.options.iter().zip(given).map(|(option, given)| {
                    let value = given.clone().unwrap_or_else(option.default);
                    let (open, close) =
                        if value.contains([' ', ',']) { ("{", "}") } else { ("", "") };
                    format!("{}={open}{value}{close}", option.name)
                });
                write!(f, "{}{{{}}}", pass.name, settings.collect::<Vec<_>>().join(" "))?;
            }
        }
    }
    write!(f, "{})", line(level))
}

/// Writes text that reads back as this pipeline, with every option spelled out. With `{:#}`,
/// each step has a line.
impl fmt::Display for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_steps(f, self.anchor.as_deref().unwrap_or("builtin.module"), &self.steps, 0)
    }
}

impl fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pipeline").field("text", &self.to_string()).finish_non_exhaustive()
    }
}
