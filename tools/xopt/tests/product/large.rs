//! What only large inputs reach: mapped files, functions that are shared among threads, and long types.

use std::fs;

use super::command::{accepted, lines, run, xopt};

const BLOCKS: usize = 3000;

/// A function of many blocks, in each of which `operand` says what is added.
fn long_function(operand: impl Fn(usize) -> String) -> String {
    let block = |at| {
        let (operand, next) = (operand(at), at + 1);
        format!(
            "^b{at}(%x{at}: i32):\n  %y{at} = arith.addi %x{at}, {operand} : i32\n  cf.br ^b{next}(%y{at} : i32)"
        )
    };
    let blocks = lines(BLOCKS, block);
    format!(
        "func.func @f(%a: i32) -> i32 {{\n  cf.br ^b0(%a : i32)\n{blocks}^b{BLOCKS}(%r: i32):\n  return %r : i32\n}}"
    )
}

#[test]
fn a_long_function_is_printed_in_order() {
    let printed = accepted(&[], long_function(|_| "%a".into()));
    let labels = printed.lines().filter_map(|line| {
        line.trim().strip_prefix("^bb")?.split('(').next()?.parse::<usize>().ok()
    });
    assert!(labels.eq(1..=BLOCKS + 1));

    let sums = lines(5000, |at| format!("%v{} = arith.addi %v{at}, %v0 : i32", at + 1));
    let printed = accepted(&[], format!("func.func @f(%v0: i32) {{\n{sums}return\n}}"));
    let results = printed
        .lines()
        .filter_map(|line| line.trim().strip_prefix('%')?.split(' ').next()?.parse::<usize>().ok());
    assert!(results.eq(0..5000));
}

#[test]
fn the_first_fault_of_a_long_function_is_reported() {
    for faults in [[10, BLOCKS - 10], [BLOCKS - 20, BLOCKS - 10]] {
        let text =
            long_function(
                |at| if faults.contains(&at) { format!("%y{}", at + 1) } else { "%a".into() },
            );
        let message = String::from_utf8(run(&[], text).stderr).unwrap();
        let start = format!("<stdin>:{}:", 4 + 3 * faults[0]);
        assert!(message.starts_with(&start) && message.contains("does not dominate"), "{message}");
    }
}

#[test]
fn a_large_file_reads_as_a_pipe_does_and_may_be_its_own_output() {
    let text = lines(20_000, |_| format!("// {}", "-".repeat(60))) + "\"t.op\"() : () -> ()\n";
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("large.mlir");
    for mark in ["", "\u{feff}"] {
        fs::write(&path, format!("{mark}{text}")).unwrap();
        assert!(
            xopt()
                .arg(&path)
                .arg("--mlir-print-debuginfo")
                .arg("-o")
                .arg(&path)
                .status()
                .unwrap()
                .success()
        );
        let printed = fs::read_to_string(&path).unwrap();
        assert!(
            printed.contains("\"t.op\"") && printed.contains("large.mlir\":20001:1"),
            "{printed}"
        );
    }
}

#[test]
fn long_types_that_begin_alike_stay_apart() {
    let ty = |last: &str| {
        format!("!llvm.struct<(i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, {last})>")
    };
    let order = ["i8", "i8", "f32", "i8", "f32", "f32"];
    let printed =
        accepted(&[], lines(order.len(), |at| format!("\"t.op\"() : () -> {}", ty(order[at]))));
    assert!(printed.lines().filter_map(|line| Some(line.split_once("-> ")?.1)).eq(order.map(ty)));
}

#[test]
fn a_repeated_key_is_refused_wherever_it_is() {
    let keys = String::from_iter((0..12).map(|at| format!("k{at}, ")));
    accepted(&[], format!("\"t.op\"() {{{keys}other}} : () -> ()"));
    for again in 0..12 {
        let output = run(&[], format!("\"t.op\"() {{{keys}k{again}}} : () -> ()"));
        assert!(String::from_utf8_lossy(&output.stderr).contains("duplicate key"), "{again}");
    }
}
