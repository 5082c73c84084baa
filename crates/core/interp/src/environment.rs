//! What a program runs in: its limits, and the functions that it may call but does not define.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use xopt_ir::Cpu;
use xopt_ir::prelude::*;

use crate::{Limits, RunValue};

type Body = dyn Fn(&mut [RunValue]) -> Result<Vec<RunValue>, String> + Send + Sync;

/// All that a run depends on, beside the program and its arguments. [`Limits`] alone make one too.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Environment {
    /// What the program may use up.
    pub limits: Limits,
    /// Shared libraries, in which native code finds functions before it looks in the C library.
    pub libraries: Vec<PathBuf>,
    /// What native code is made for.
    pub cpu: Cpu,
    /// How many calls an [`Engine`](crate::Engine) times, after the one that gives the results.
    pub repeats: u64,
    /// Whether native code lists its functions in `/tmp/perf-PID.map`, for `perf`.
    pub writes_perf_map: bool,
    /// Whether native code is timed line by line, for the [report](crate::Finished::report).
    pub profiles: bool,
    functions: BTreeMap<String, HostFunction>,
}

impl From<Limits> for Environment {
    fn from(limits: Limits) -> Environment {
        Environment { limits, ..Environment::default() }
    }
}

impl Environment {
    /// Makes a closure the body of the function that a program declares by this name.
    ///
    /// It gets a copy of each argument: a number, or a ranked memref of numbers as an array. What it
    /// changes in an array goes back to the memref. It returns numbers, or a message that ends the run.
    pub fn define(
        &mut self,
        name: &str,
        body: impl Fn(&mut [RunValue]) -> Result<Vec<RunValue>, String> + Send + Sync + 'static,
    ) -> &mut Environment {
        self.functions.insert(name.into(), HostFunction(Arc::new(body)));
        self
    }

    /// The function that was [defined](Environment::define) with this name.
    pub fn function(&self, name: &str) -> Option<&HostFunction> {
        self.functions.get(name)
    }
}

/// A closure that stands for a function of a program.
#[derive(Clone)]
pub struct HostFunction(Arc<Body>);

impl std::fmt::Debug for HostFunction {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("HostFunction")
    }
}

/// What a [`HostFunction`] has done.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct HostAnswer {
    /// Its results.
    pub results: Vec<Scalar>,
    /// Each element that it changed: the argument, the place in row-major order, and the new number.
    pub writes: Vec<(usize, usize, Scalar)>,
}

impl HostFunction {
    /// Why a function of this type cannot be one.
    pub fn check_signature(inputs: &[Type], results: &[Type]) -> Result<(), String> {
        let is_number = |ty: Type| ty.width().is_some();
        let is_buffer = |ty: Type| ty.is_memref() && ty.rank().is_some() && is_number(ty.element());
        let mut unfit = inputs.iter().filter(|&&ty| !is_buffer(ty)).chain(results);
        match unfit.find(|&&ty| !is_number(ty)) {
            Some(ty) => Err(format!("a closure cannot take or give a '{ty}'")),
            None => Ok(()),
        }
    }

    /// Calls it, for an engine that has copied the arguments and wants results of these types.
    pub fn call(&self, args: &[RunValue], types: &[Type]) -> Result<HostAnswer, String> {
        for (index, arg) in args.iter().enumerate() {
            let is_whole = match arg {
                RunValue::Array(shape, items) => {
                    shape.iter().product::<i64>() == items.len() as i64
                }
                _ => true,
            };
            if !is_whole {
                let limit = RunValue::MAX_NUMBERS;
                return Err(format!(
                    "argument {index} has left its buffer, or has {limit} elements or more"
                ));
            }
        }
        let mut copies = args.to_vec();
        let returned = (self.0)(&mut copies)?;
        if returned.len() != types.len() {
            return Err(format!(
                "the closure gave {} result(s), not {}",
                returned.len(),
                types.len()
            ));
        }
        let results = returned.iter().zip(types).map(|(value, &ty)| number_as(value, ty));
        let mut answer =
            HostAnswer { results: results.collect::<Result<_, _>>()?, writes: Vec::new() };
        for (index, (before, after)) in args.iter().zip(&copies).enumerate() {
            if before.items().len() != after.items().len() {
                return Err(format!("the closure changed the length of argument {index}"));
            }
            for (place, (old, new)) in before.items().iter().zip(after.items()).enumerate() {
                let RunValue::Lane(ty, old) = old else { continue };
                let new = number_as(new, *ty)?;
                if new != *old {
                    answer.writes.push((index, place, new));
                }
            }
        }
        Ok(answer)
    }
}

/// An integer wraps to any width, and a float rounds to any format.
fn number_as(value: &RunValue, ty: Type) -> Result<Scalar, String> {
    match (value, ty.int_width(), ty.float_format()) {
        (RunValue::Lane(own, number), ..) if *own == ty => Ok(number.clone()),
        (RunValue::Lane(_, Scalar::Int(int)), Some(width), _) => {
            let sign = if int.width() == 1 { Sign::Unsigned } else { Sign::Signed };
            Ok(int.resize(width, sign).into())
        }
        (RunValue::Lane(_, Scalar::Float(float)), _, Some(format)) => {
            Ok(float.convert(format, Rounding::NearestEven).into())
        }
        _ => Err(format!("the closure gave {value} for a '{ty}'")),
    }
}
