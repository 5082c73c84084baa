//! `--reduce`, with shell scripts as its tests.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use xopt::prelude::*;

struct Outcome {
    status: Option<i32>,
    errors: String,
    result: String,
    /// What the script wrote to the file `log`.
    log: String,
}

impl Outcome {
    fn ops(&self) -> usize {
        let ir: Ir =
            self.result.parse().unwrap_or_else(|_| panic!("{}{}", self.errors, self.result));
        ir.walk(ir.root()).count()
    }
}

fn run(input: &str, script: &str, flags: &[&str]) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    fs::write(path("in.mlir"), input).unwrap();
    fs::write(path("out.mlir"), "untouched").unwrap();
    let script =
        if script.starts_with("#!") { script.into() } else { format!("#!/bin/sh\n{script}") };
    // A file that this process has had open for writing may be busy in another thread's child.
    let write = Command::new("sh")
        .args(["-c", "printf '%s\\n' \"$0\" > test", &script])
        .current_dir(&folder)
        .status();
    assert!(write.unwrap().success());
    fs::set_permissions(path("test"), fs::Permissions::from_mode(0o755)).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_xopt"));
    let output = command
        .args(["in.mlir", "-o", "out.mlir"])
        .args(flags)
        .current_dir(&folder)
        .output()
        .unwrap();
    let read = |name| fs::read_to_string(path(name)).unwrap_or_default();
    assert_eq!(read("in.mlir"), input);
    let errors = String::from_utf8(output.stderr).unwrap();
    Outcome { status: output.status.code(), errors, result: read("out.mlir"), log: read("log") }
}

fn reduce(input: &str, script: &str) -> Outcome {
    run(input, script, &["--reduce=test"])
}

const NEST: &str = include_str!("../../../../benches/reduce/nest.mlir");

/// A chain of diamonds with back edges, which has one `divsi` and one `remsi`.
fn graph(count: usize) -> String {
    let mut text = String::from("func.func @f(%x: i32, %c: i1) -> i32 {\n  cf.br ^a0(%x : i32)\n");
    for n in 0..count {
        let left = if n == count / 3 { "divsi" } else { "addi" };
        let right = if n == count * 2 / 3 { "remsi" } else { "muli" };
        let next = n + 1;
        let back = n / 2;
        text += &format!(
            "^a{n}(%v{n}: i32):\n  cf.cond_br %c, ^l{n}, ^r{n}\n\
             ^l{n}:\n  %l{n} = arith.{left} %v{n}, %x : i32\n  cf.br ^a{next}(%l{n} : i32)\n\
             ^r{n}:\n  %r{n} = arith.{right} %v{n}, %x : i32\n  cf.cond_br %c, ^a{next}(%r{n} : i32), ^a{back}(%r{n} : i32)\n"
        );
    }
    text + &format!("^a{count}(%end: i32):\n  return %end : i32\n}}\n")
}

#[test]
fn one_op_is_taken_out_of_a_nest_through_valid_and_distinct_candidates() {
    let outcome = reduce(NEST, "cat $1 >> log; echo '// next' >> log; grep -q math.sqrt $1");
    assert!(outcome.ops() <= 5 && outcome.result.contains("math.sqrt"), "{}", outcome.result);
    let candidates = Vec::from_iter(outcome.log.split_terminator("// next\n"));
    assert!(candidates.iter().all(|it| it.parse::<Ir>().is_ok()));
    assert_eq!(BTreeSet::from_iter(&candidates).len(), candidates.len());
}

#[test]
fn two_ops_are_taken_out_of_a_graph() {
    let outcome = reduce(&graph(60), "echo >> log; grep -q divsi $1 && grep -q remsi $1");
    assert!(outcome.ops() <= 6 && outcome.log.len() < 300, "{}{}", outcome.errors, outcome.result);
}

#[test]
fn shapes_bounds_attributes_and_signatures_shrink() {
    let outcome =
        reduce(NEST, "grep -q affine.for $1 && grep -q 'affine.store.*memref<.*x.*xf32' $1");
    assert!(outcome.result.contains("memref<1x1xf32>"), "{}", outcome.result);
    for gone in ["64", "note", "iter_args", "->"] {
        assert!(!outcome.result.contains(gone), "{}", outcome.result);
    }
}

#[test]
fn a_chain_of_calls_goes_but_for_the_function_that_matters() {
    let function = |n: usize| {
        let op = if n == 70 { "divsi" } else { "addi" };
        format!(
            "func.func @f{n}(%x: i8) -> i8 {{\n%y = call @f{}(%x) : (i8) -> i8\n%z = arith.{op} %x, %y : i8\nreturn %z : i8\n}}\n",
            (n + 1) % 200
        )
    };
    let outcome =
        reduce(&String::from_iter((0..200).map(function)), "echo >> log; grep -q divsi $1");
    assert!(outcome.ops() == 4 && outcome.log.len() < 60, "{}{}", outcome.errors, outcome.result);
}

#[test]
fn unknown_ops_shrink_too() {
    let input = "%a:2 = \"t.a\"() : () -> (!t.x, i8)\n\"t.b\"(%a#0, %a#1) ({\n\"t.keep\"(%a#0) {k = 1} : (!t.x) -> ()\n\"t.end\"() : () -> ()\n}) : (!t.x, i8) -> ()";
    let outcome =
        run(input, "grep -q t.keep $1", &["--reduce=test", "--allow-unregistered-dialect"]);
    assert_eq!(outcome.result, "module {\n  \"t.keep\"() : () -> ()\n}\n");
}

#[test]
fn a_test_that_hangs_is_not_interesting() {
    let input = "func.func private @keep()\nfunc.func private @other()";
    let outcome =
        run(input, "grep -q keep $1 || sleep 1000", &["--reduce=test", "--reduce-timeout=1.5"]);
    assert!(outcome.ops() == 2 && outcome.result.contains("@keep"), "{}", outcome.result);
}

#[test]
fn an_interrupted_run_leaves_the_best_so_far() {
    let script = "grep -q math.sqrt $1 || exit 1; echo >> log; [ $(wc -l < log) -lt 4 ] || kill -s KILL $PPID";
    let outcome = reduce(NEST, script);
    assert!(outcome.status.is_none() && outcome.ops() > 1 && outcome.result.contains("math.sqrt"));
}

#[test]
fn a_missing_program_or_a_dull_input_leaves_the_output_alone() {
    for (flag, words) in [
        ("--reduce=./absent", "not found"),
        ("--reduce=test", "not interesting"),
        ("--reduce", "not interesting"),
    ] {
        let outcome = run(NEST, "exit 1", &[flag]);
        assert!(outcome.errors.contains(words), "{}", outcome.errors);
        assert_eq!((outcome.status, outcome.result.as_str()), (Some(1), "untouched"));
    }
}

#[test]
fn with_no_program_the_error_stays_and_the_passes_shrink() {
    let input = format!(
        "{NEST}func.func @main() {{\n  %z = arith.constant 0 : i32\n  %q = arith.divsi %z, %z : i32\n  vector.print %q : i32\n  return\n}}"
    );
    for passes in
        [&["--cse", "--symbol-dce"][..], &["-p", "builtin.module(func.func(cse),symbol-dce)"]]
    {
        let outcome =
            run(&input, "", &[&["--reduce", "--run=main", "--engine=interp"], passes].concat());
        assert!(outcome.ops() <= 6 && outcome.result.contains("divsi"), "{}", outcome.result);
        assert!(
            outcome.result.starts_with("// RUN: xopt %s --run=main")
                && !outcome.result.contains("cse"),
            "{}",
            outcome.result
        );
    }
}

#[test]
fn with_no_program_an_invalid_input_keeps_its_error() {
    for (wrong, most_lines) in [("math.ctpop", 10), ("math.nope", 4)] {
        let outcome = run(&NEST.replace("math.sqrt", wrong), "", &["--reduce"]);
        assert!(outcome.result.starts_with("// RUN: xopt %s\n"), "{}", outcome.result);
        assert!(
            outcome.result.contains(wrong) && outcome.result.lines().count() <= most_lines,
            "{}",
            outcome.result
        );
    }
}

#[test]
fn a_missing_interpreter_is_told_from_a_missing_script() {
    let outcome = reduce(NEST, "#!/absent/sh");
    assert!(outcome.errors.contains("interpreter"), "{}", outcome.errors);
    assert_eq!((outcome.status, outcome.result.as_str()), (Some(1), "untouched"));
}

#[test]
fn an_input_that_matters_only_as_written_shrinks_by_valid_lines() {
    let input = "func.func private @other()\nfunc.func @f() {\n  %a = arith.constant 1 : i8\n  %b = arith.constant 2 : i8\n  %mine = arith.addi %a, %a : i8\n  return\n}\n";
    let outcome = reduce(input, "cat $1 >> log; echo '// next' >> log; grep -q %mine $1");
    assert_eq!((outcome.status, outcome.ops()), (Some(0), 5), "{}", outcome.result);
    assert!(outcome.result.contains("%mine"));
    let is_valid = |text: &str| text.parse::<Ir>().is_ok_and(|ir| ir.verify().is_ok());
    assert!(outcome.log.split_terminator("// next\n").all(is_valid));
}

#[test]
fn a_program_gets_the_parts_that_it_needs_of_a_split_file() {
    let part = |ty| format!("func.func private @f({ty})\nfunc.func private @g()\n");
    let input = [part("i8"), part("f32"), part("index")].join("// -----\n");
    let flags = ["--reduce=test", "--split-input-file"];
    let one = run(&input, "grep -q f32 $1", &flags);
    assert_eq!(one.result, "module {\n  func.func private @f(f32)\n}\n", "{}", one.errors);
    let two = run(&input, "grep -q i8 $1 && grep -q index $1", &flags);
    assert_eq!(two.result, "func.func private @f(i8)\n// -----\nfunc.func private @f(index)\n");
}

#[test]
fn with_no_program_a_difference_stays_with_the_pass_that_makes_it() {
    let input = "func.func private @other()\nfunc.func @f(%x: i64) -> i64 {\n  %a = arith.index_cast %x : i64 to index\n  %b = arith.index_cast %a : index to i64\n  return %b : i64\n}\n";
    // An index of 32 bits loses the top of %x.
    let pipeline = "builtin.module(cse,convert-arith-to-llvm{index-bitwidth=32},symbol-dce)";
    let flags = ["--cse", "--convert-arith-to-llvm=index-bitwidth=32", "--symbol-dce"];
    for passes in [&flags[..], &["-p", pipeline]] {
        let Outcome { result, errors, .. } =
            run(input, "", &[&["--reduce", "--check-passes"], passes].concat());
        assert!(result.contains("convert-arith-to-llvm"), "{errors}{result}");
        for gone in ["cse", "symbol-dce", "@other"] {
            assert!(!result.contains(gone), "{result}");
        }
        assert_eq!(run(&result, "", &["--check-passes", flags[1]]).status, Some(2), "{result}");
    }
}
