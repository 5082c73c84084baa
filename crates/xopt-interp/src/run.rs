//! Runs one function on arguments that are given as text.

use std::io::Write;

use xopt_ir::prelude::*;
use xopt_ir::{Function, Workers, did_you_mean};

use crate::code::Program;
use crate::machine::Host;
use crate::seen::Seen;
use crate::stop::Cause;
use crate::{Data, Datum, Lifetime, Limits, Machine, Memory, Stop, points};

struct Console<'a>(&'a mut (dyn Write + Send));

impl Host for Console<'_> {
    fn print(&mut self, text: &[u8]) -> Result<(), Stop> {
        let written = self.0.write_all(text);
        written.map_err(|fault| Stop::new(Cause::Aborted, format_args!("cannot write: {fault}")))
    }
}

/// Calls the function `name` in the root of `ir`, which must verify, and returns each result as
/// text. What the program prints goes to `out`.
///
/// An argument is a number, `true`, `false`, a list such as `[1, 2]`, or a typed attribute.
pub fn run(
    ir: &Ir,
    name: &str,
    args: &[String],
    limits: Limits,
    out: &mut (dyn Write + Send),
) -> Result<Vec<String>> {
    let function = find_function(ir, name.strip_prefix('@').unwrap_or(name))?;
    let (inputs, outputs) = signature(ir, function);
    let (wanted, given) = (inputs.len(), args.len());
    ensure!(ir, function, wanted == given, "takes {wanted} argument(s), but --arg gives {given}");
    Workers::enter(|| {
        let (program, mut console) = (Program::new(ir), Console(out));
        let mut machine = Machine::new(&program, &mut console, limits);
        let mut data = Data::new();
        for (text, &ty) in args.iter().zip(inputs) {
            let datum = argument(text, ty, &mut machine.memory)
                .map_err(|stop| stop.diagnostic(ir, function))?;
            data.push(datum.ok_or_else(|| {
                ir.error(function, format_args!("cannot take '{text}' as a value of type '{ty}'"))
            })?);
        }
        let results = machine.call(function, data).map_err(|stop| stop.diagnostic(ir, function))?;
        let show = |(&ty, datum)| Seen::new(ty, datum, &machine.memory).to_string();
        Ok(outputs.iter().zip(&results).map(show).collect())
    })
}

/// The types that hold the arguments and results of a function.
pub(crate) fn signature(ir: &Ir, function: Op) -> (&'static [Type], &'static [Type]) {
    let function = ir.interface::<dyn Function>(function);
    let (inputs, outputs) =
        function.and_then(|it| it.function_type(ir).signature()).unwrap_or_default();
    let reprs = |types: &[Type]| Types::from_iter(types.iter().map(|ty| ty.repr()));
    Type::function(&reprs(inputs), &reprs(outputs)).signature().unwrap_or_default()
}

fn find_function(ir: &Ir, name: &str) -> Result<Op> {
    let root = ir.root();
    let functions: Vec<(Op, String)> = (ir.isolated_children(root).into_iter().chain([root]))
        .filter(|&op| ir.name(op).implements::<dyn Function>())
        .filter_map(|op| Some((op, ir.symbol_name(op)?.to_string())))
        .collect();
    functions.iter().find(|it| it.1 == name).map(|it| it.0).ok_or_else(|| {
        let hint = did_you_mean(name, functions.iter().map(|it| it.1.as_str()));
        Diagnostic::error(Loc::UNKNOWN, format_args!("there is no function '{name}'{hint}"))
    })
}

fn attribute(text: &str) -> Option<Attr> {
    let holder: Ir = format!("module attributes {{arg.value = {text}}} {{}}").parse().ok()?;
    holder.attr(holder.root(), "arg.value")
}

/// `None` if the text is no value of the type.
fn argument(text: &str, ty: Type, memory: &mut Memory) -> Result<Option<Datum>, Stop> {
    if !ty.is_shaped() {
        let typed = attribute(&format!("{text} : {ty}")).or_else(|| attribute(text));
        let float =
            || Some(Scalar::from(Float::from_f64(ty.float_format()?, text.parse().ok()?)).into());
        return Ok(typed.filter(|it| it.ty() == Some(ty)).map(Datum::from).or_else(float));
    }
    let plain = || {
        let shape = ty.shape().filter(|_| ty.has_static_shape())?;
        attribute(&format!("dense<{text}> : {}", Type::tensor(shape, ty.element())))
    };
    let suits = |it: &Dense| it.ty().element() == ty.element() && it.ty().has_compatible_shape(ty);
    let dense = attribute(text).and_then(Attr::as_dense).or_else(|| plain()?.as_dense());
    let Some(dense) = dense.filter(suits) else { return Ok(None) };
    let lanes = Datum::from(Attr::from(dense));
    if !ty.is_memref() {
        return Ok(ty.has_static_shape().then_some(lanes));
    }
    let sizes = dense.ty().shape().unwrap_or_default();
    let layout = ty.strides().unwrap_or_else(|| xopt_ir::Strides::row_major(sizes));
    let memref = memory.allocate(ty.element(), sizes, &layout, Lifetime::Heap)?;
    for (index, point) in points(sizes).enumerate() {
        memory.store(&memref, memref.position(&point)?, &lanes.lane(index)?.into())?;
    }
    Ok(Some(memref.into()))
}
