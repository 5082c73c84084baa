//! Patterns and rules add symbols while functions are rewritten in parallel.

use xopt::func::{Call, Func};
use xopt::ir::Workers;
use xopt::prelude::*;
use xopt::{arith, math, memref, scf};

use crate::assert_says;

fn call_library(op: math::Sin, ir: &mut Ir) -> Option<Call> {
    let input = ir.operand(op, 0);
    let ty = ir.ty(input);
    let name = if ty == Type::F32 { "sinf" } else { "sin" };
    let callee = Func::declare(ir, op, name, Type::function(&[ty], &[ty]))?;
    Some(Call::build(ir, callee.sym_name(ir), &[input], &[ty]))
}

fn load_from_global(op: arith::Constant, ir: &mut Ir) -> Option<memref::Load> {
    let value = op.value(ir).as_i64()?;
    let ty = Type::memref(&[], Type::I64);
    let elements = Attr::splat(Type::tensor(&[], Type::I64), Int::new(64, value));
    let global = ir.add_symbol(op, "number".into(), |ir, name| {
        memref::Global::build(ir, name, ty).set_initial_value(ir, Some(elements))
    })?;
    let buffer = memref::GetGlobal::build(ir, ir.symbol_name(global)?, ty);
    Some(memref::Load::build(ir, buffer, &[]))
}

#[pattern]
fn sine_to_call(op: math::Sin, ir: &mut Ir) -> Option<Rewritten> {
    let call = call_library(op, ir)?;
    Some(ir.replace_op(op, call))
}

#[pattern]
fn constant_to_global(op: arith::Constant, ir: &mut Ir) -> Option<Rewritten> {
    let load = load_from_global(op, ir)?;
    Some(ir.replace_op(op, load))
}

/// Adds symbols from patterns.
#[pass(name = "stage-by-patterns", per_scope)]
fn by_patterns(op: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    Rewrite::new(&[sine_to_call, constant_to_global]).run(ir, op).map(drop)
}

/// Adds symbols from rules.
#[pass(name = "stage-by-rules")]
fn by_rules(_: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    Conversion::of(&["math"])
        .rule(|op: math::Sin, ir, _| call_library(op, ir).ok_or("the name is taken".into()))
        .rule(|op: arith::Constant, ir, _| load_from_global(op, ir).ok_or("no integer".into()))
        .full(ir)
}

/// Outlines the first `scf.execute_region`.
#[pass(name = "stage-a-function")]
fn outline_first(function: Func, ir: &mut Ir, _: &mut PassCx) -> Result {
    let first = ir.walk(function).of_kind::<scf::ExecuteRegion>().next();
    if let Some(op) = first {
        xopt::func::outline(ir, op.region(ir), "part");
    }
    Ok(())
}

const FUNCTIONS: i64 = 40;

/// Function `n` returns `n` and `-n - 1`. One name that the globals would take is in use.
fn program() -> String {
    let function = |n: i64| {
        let ty = ["f32", "f64"][n as usize % 2];
        format!(
            "func.func @sine{n}(%x: {ty}) -> {ty} {{ %0 = math.sin %x : {ty} return %0 : {ty} }}
            func.func @pair{n}() -> (i64, i64) {{
              %0 = arith.constant {n} : i64
              %1 = arith.constant {} : i64
              return %0, %1 : i64, i64
            }}\n",
            -n - 1
        )
    };
    String::from_iter((0..FUNCTIONS).map(function)) + "func.func private @number_3()"
}

fn after(pass: &str, text: &str, threads: usize) -> Result<Ir> {
    Workers::new(threads).run(|| {
        let mut ir: Ir = text.parse()?;
        pass.parse::<Pipeline>()?.run(&mut ir)?;
        ir.verify().map(|()| ir)
    })
}

#[test]
fn the_output_is_right_and_the_same_on_any_number_of_threads() {
    for pass in ["stage-by-patterns", "stage-by-rules"] {
        let ir = after(pass, &program(), 1).unwrap();
        let text = ir.to_string();
        assert_eq!(text.matches("func.func private @sin").count(), 2, "{text}");
        assert_eq!(text.matches("memref.global").count(), 2 * FUNCTIONS as usize, "{text}");
        for n in 0..FUNCTIONS {
            let name = format!("pair{n}");
            let pair = xopt::interp::run(&ir, &name, &[], Default::default(), &mut Vec::new());
            let pair = Vec::from_iter(pair.unwrap().iter().filter_map(|it| it.to_i64()));
            assert_eq!(pair, [n, -n - 1]);
        }
        for threads in [2, 4] {
            assert_eq!(after(pass, &program(), threads).unwrap().to_string(), text);
        }
    }
}

#[test]
fn a_new_function_goes_through_the_passes_that_follow() {
    let function = |n| {
        format!(
            "func.func @f{n}() -> i64 {{
              %0 = scf.execute_region -> i64 {{
                %1 = scf.execute_region -> i64 {{
                  %2 = arith.constant {n} : i64
                  scf.yield %2 : i64
                }}
                scf.yield %1 : i64
              }}
              return %0 : i64
            }}"
        )
    };
    let text = String::from_iter((0..FUNCTIONS).map(function));
    let flat = "stage-a-function,stage-a-function,stage-by-patterns";
    for passes in [flat.into(), format!("builtin.module(func.func({flat}))")] {
        let ir = after(&passes, &text, 1).unwrap();
        assert!(!ir.to_string().contains("arith.constant"), "{ir}");
        for n in 0..FUNCTIONS {
            let name = format!("f{n}");
            let results = xopt::interp::run(&ir, &name, &[], Default::default(), &mut Vec::new());
            assert_eq!(results.unwrap()[0].to_i64(), Some(n));
        }
        assert_eq!(after(&passes, &text, 4).unwrap().to_string(), ir.to_string());
    }
}

#[test]
fn each_table_gets_its_own_symbols() {
    let text = format!("{0}\nmodule @a {{ {0} }}\nmodule @b {{ {0} }}", program());
    for pass in ["stage-by-patterns", "stage-by-rules"] {
        let output = after(pass, &text, 1).unwrap().to_string();
        assert_eq!(output.matches("func.func private @sinf(").count(), 3);
        assert_eq!(after(pass, &text, 4).unwrap().to_string(), output);
    }
}

#[test]
fn a_name_that_means_something_else_is_not_declared() {
    let text = program() + "\nfunc.func private @sinf(i32)";
    assert_says(&after("stage-by-patterns", &text, 2).unwrap().to_string(), &["math.sin"]);
    assert_says(
        &after("stage-by-rules", &text, 2).unwrap_err().to_string(),
        &["the name is taken"],
    );
}
