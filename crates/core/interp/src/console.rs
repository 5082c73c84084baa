//! The outside of a program under `--run`: its output, the runner's utilities, and closures.

use std::io::Write;

use xopt_ir::points;
use xopt_ir::prelude::*;

use crate::machine::{Foreign, Host};
use crate::runner::{PrintedMemRef, Utility, printed_number};
use crate::stop::Cause;
use crate::{
    Data, Datum, Environment, HostFunction, LoweredUtility, Memory, RawMemory, RunValue, Stop,
};

pub(crate) struct Console<'a> {
    pub(crate) out: &'a mut (dyn Write + Send),
    pub(crate) environment: &'a Environment,
}

impl Host for Console<'_> {
    fn print(&mut self, text: &[u8]) -> Result<(), Stop> {
        let written = self.out.write_all(text);
        written.map_err(|fault| Stop::new(Cause::Aborted, format_args!("cannot write: {fault}")))
    }

    fn foreign(&mut self, memory: &mut Memory, call: Foreign<'_>) -> Option<Result<Data, Stop>> {
        let name = call.name.strip_prefix('@')?;
        if let Some(function) = self.environment.function(name) {
            return Some(call_closure(function, memory, &call));
        }
        if let Some(utility) = LoweredUtility::find(name, call.inputs, call.results) {
            let words = call.args.iter().map(|arg| Ok(arg.int(0)?.to_i64().unwrap_or(0)));
            let text = words
                .collect::<Result<Vec<_>, Stop>>()
                .and_then(|words| utility.call(&words, memory).map_err(Stop::undefined));
            return Some(text.and_then(|text| self.print(&text)).map(|()| Data::new()));
        }
        let text = match Utility::find(name, call.inputs, call.results)? {
            Utility::Clock => return Some(Ok(smallvec![Scalar::from(Utility::now()).into()])),
            Utility::Text(text) => Ok(text.into()),
            Utility::Number(sign) => call.args[0]
                .lane(0)
                .and_then(|it| printed_number(&it, sign).ok_or_else(Stop::poison)),
            Utility::MemRef { has_data } => {
                printed_array(memory, call.inputs[0], &call.args[0], has_data)
            }
        };
        Some(text.and_then(|text| self.print(text.as_bytes())).map(|()| Data::new()))
    }
}

fn call_closure(
    function: &HostFunction,
    memory: &mut Memory,
    call: &Foreign<'_>,
) -> Result<Data, Stop> {
    HostFunction::check_signature(call.inputs, call.results).map_err(Stop::unsupported)?;
    let mut args = Vec::new();
    for (&ty, arg) in call.inputs.iter().zip(call.args) {
        if let Datum::MemRef(memref) = arg
            && let Some(last) = points(&memref.sizes)
                .next()
                .map(|_| Vec::from_iter(memref.sizes.iter().map(|size| size - 1)))
        {
            memory.load(memref, memref.unchecked_position(&last))?;
        }
        args.push(RunValue::new(ty, arg, memory));
    }
    let answer = function.call(&args, call.results).map_err(Stop::aborted)?;
    for (index, place, number) in answer.writes {
        if let Datum::MemRef(memref) = &call.args[index] {
            let point = crate::point_at(&memref.sizes, place);
            memory.store(memref, memref.unchecked_position(&point), &number.into())?;
        }
    }
    Ok(answer.results.into_iter().map(Datum::from).collect())
}

const OUTSIDE: &str = "it reads or writes outside any live buffer";

impl RawMemory for Memory {
    fn read(&mut self, address: i64, count: usize) -> Result<Vec<u8>, String> {
        let bytes = self.bytes_at(address).map_err(|_| OUTSIDE)?.0;
        let byte = |position| {
            let datum = self.load(&bytes, position).map_err(|_| OUTSIDE)?;
            let byte = datum.int(0).map_err(|_| "it reads memory that was never written")?;
            Ok(byte.to_i64().unwrap_or(0) as u8)
        };
        (0..count as i64).map(byte).collect()
    }

    fn copy(&mut self, to: i64, from: i64, count: usize) -> Result<(), String> {
        let mut copy = || {
            let source = self.bytes_at(from)?.0;
            let target = self.bytes_at(to)?.0;
            (0..count as i64).try_for_each(|at| self.store(&target, at, &self.load(&source, at)?))
        };
        copy().map_err(|_: Stop| OUTSIDE.into())
    }
}

/// A tensor is written as if it were in a buffer of its own.
fn printed_array(memory: &Memory, ty: Type, array: &Datum, has_data: bool) -> Result<String, Stop> {
    let packed;
    let (address, offset, sizes, strides) = match array {
        Datum::MemRef(it) => {
            (memory.address(it).unwrap_or(0) as u64, it.offset, &it.sizes[..], &it.strides[..])
        }
        Datum::Tensor(it) => {
            packed = xopt_ir::Strides::row_major(it.sizes()).strides;
            (0, 0, it.sizes(), &packed[..])
        }
        _ => return Err(Stop::poison()),
    };
    let mut element = |position: i64| {
        let datum = match array {
            Datum::MemRef(memref) => memory.load(memref, position)?,
            _ => array.as_tensor().map_or(Datum::POISON, |it| it.get(position as usize)),
        };
        if let Datum::Aggregate(parts) = &datum {
            parts.iter().map(|it| it.lane(0)).collect()
        } else {
            Ok(vec![datum.lane(0)?])
        }
    };
    PrintedMemRef { ty, address, offset, sizes, strides }.text(has_data.then_some(&mut element))
}
