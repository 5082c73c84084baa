//! Runs one function, and reads its arguments from text.

use std::io::Write;

use xopt_ir::prelude::*;
use xopt_ir::{Function, Indices, Workers, did_you_mean};

use crate::code::Program;
use crate::console::Console;
use crate::{Choices, Data, Datum, Environment, Limits, Machine, Memory, RunValue, Stop, Tensor};

/// Calls the function `name` in the root of `ir`, which must verify, and returns a copy of each
/// result. An argument with a shape is a dense constant. What the program prints goes to `out`.
pub fn run(
    ir: &Ir,
    name: &str,
    args: &[Attr],
    limits: Limits,
    out: &mut (dyn Write + Send),
) -> Result<Vec<RunValue>> {
    run_in(ir, name, args, &limits.into(), out)
}

/// As [`run`], for a program that may call the closures of an environment.
pub fn run_in(
    ir: &Ir,
    name: &str,
    args: &[Attr],
    environment: &Environment,
    out: &mut (dyn Write + Send),
) -> Result<Vec<RunValue>> {
    let function = find_function(ir, name)?;
    let (inputs, outputs) = signature(ir, function);
    let (wanted, given) = (inputs.len(), args.len());
    ensure!(ir, function, wanted == given, "takes {wanted} argument(s), not {given}");
    for (&arg, &ty) in args.iter().zip(inputs) {
        ensure!(ir, function, suits(arg, ty), "cannot take '{arg}' as a value of type '{ty}'");
    }
    Workers::enter(|| {
        let program = Program::new(ir);
        let mut console = Console { out, environment };
        let mut machine = Machine::new(
            &program,
            &mut console,
            Memory::new(environment.limits),
            Choices::default(),
        );
        let data = args.iter().zip(inputs).map(|(&arg, &ty)| datum(arg, ty, machine.memory_mut()));
        let data =
            data.collect::<Result<Data, _>>().map_err(|stop| stop.diagnostic(ir, function))?;
        let results = machine.call(function, data).map_err(|stop| stop.diagnostic(ir, function))?;
        let copy = |(&ty, datum)| {
            RunValue::within(ty, datum, machine.memory(), &mut {
                environment.limits.result_numbers
            })
        };
        Ok(outputs.iter().zip(&results).map(copy).collect())
    })
}

/// The types that hold the arguments and results of a function.
#[doc(hidden)]
pub fn signature(ir: &Ir, function: Op) -> (&'static [Type], &'static [Type]) {
    let function = ir.interface::<dyn Function>(function);
    let (inputs, outputs) =
        function.and_then(|it| it.function_type(ir).signature()).unwrap_or_default();
    let reprs = |types: &[Type]| Types::from_iter(types.iter().map(|ty| ty.repr()));
    Type::function(&reprs(inputs), &reprs(outputs)).signature().unwrap_or_default()
}

/// The function in the root of `ir` that has this name, which may be written with its `@`.
#[doc(hidden)]
pub fn find_function(ir: &Ir, name: &str) -> Result<Op> {
    let root = ir.root();
    let name = name.strip_prefix('@').unwrap_or(name);
    let functions: Vec<(Op, String)> = (ir.isolated_children(root).into_iter().chain([root]))
        .filter(|&op| ir.name(op).implements::<dyn Function>())
        .filter_map(|op| Some((op, ir.symbol_name(op)?.to_string())))
        .collect();
    functions.iter().find(|it| it.1 == name).map(|it| it.0).ok_or_else(|| {
        let hint = did_you_mean(name, functions.iter().map(|it| it.1.as_str()));
        Diagnostic::error(Loc::UNKNOWN, format_args!("there is no function '{name}'{hint}"))
    })
}

/// Reads the arguments of the function `name`, for [`run`]. Each is a number, `true`, `false`, a list
/// such as `[1, 2]`, or a typed attribute.
pub fn parse_arguments(ir: &Ir, name: &str, args: &[impl AsRef<str>]) -> Result<Vec<Attr>> {
    let function = find_function(ir, name)?;
    let inputs = signature(ir, function).0;
    let (wanted, given) = (inputs.len(), args.len());
    ensure!(ir, function, wanted == given, "takes {wanted} argument(s), but --arg gives {given}");
    args.iter()
        .zip(inputs)
        .map(|(text, &ty)| parse_argument(ir, function, text.as_ref(), ty))
        .collect()
}

/// One of [`parse_arguments`].
pub fn parse_argument(ir: &Ir, function: Op, text: &str, ty: Type) -> Result<Attr> {
    argument(text, ty).ok_or_else(|| {
        ir.error(function, format_args!("cannot take '{text}' as a value of type '{ty}'"))
    })
}

/// `None` if the text is no value of the type.
fn argument(text: &str, ty: Type) -> Option<Attr> {
    let attribute = |text: &str| text.parse::<Attr>().ok();
    if !ty.is_shaped() {
        let typed = attribute(&format!("{text} : {ty}")).or_else(|| attribute(text));
        let float = || Some(Float::from_f64(ty.float_format()?, text.parse().ok()?).into());
        return typed.filter(|&it| suits(it, ty)).or_else(float);
    }
    let plain = || {
        let shape = &ty.static_shape().map_or_else(|| shape_of_list(text), Indices::from_slice);
        attribute(&format!("dense<{text}> : {}", Type::tensor(shape, ty.element())))
    };
    let dense = attribute(text).filter(|it| it.as_dense().is_some()).or_else(plain);
    dense.filter(|&it| suits(it, ty))
}

/// The shape of nested lists such as `[[1, 2], [3, 4]]`, going by the first of each depth.
fn shape_of_list(text: &str) -> Indices {
    let mut shape = Indices::new();
    let (mut depth, mut open) = (0usize, usize::MAX);
    for mark in text.chars() {
        match mark {
            '[' if depth == shape.len() => shape.push(1),
            ',' if depth > 0 && depth <= open => shape[depth - 1] += 1,
            ']' => open = open.min(depth.saturating_sub(1)),
            _ => {}
        }
        depth = depth.saturating_add_signed(isize::from(mark == '[') - isize::from(mark == ']'));
    }
    shape
}

fn suits(argument: Attr, ty: Type) -> bool {
    if !ty.is_shaped() {
        return argument.ty() == Some(ty);
    }
    let Some(given) = argument.as_dense().map(|it| it.ty()) else { return false };
    given.element() == ty.element()
        && given.has_compatible_shape(ty)
        && (!ty.is_vector() || ty.has_static_shape())
}

fn datum(argument: Attr, ty: Type, memory: &mut Memory) -> Result<Datum, Stop> {
    let Some(dense) = argument.as_dense() else { return Ok(argument.into()) };
    let given = Tensor::of_dense(&dense);
    if ty.is_vector() {
        let lanes = (0..given.len()).map(|position| given.get(position).lane(0));
        return lanes.collect::<Result<_, _>>().map(Datum::Lanes);
    }
    Datum::from(given).held_as(ty, memory)
}
