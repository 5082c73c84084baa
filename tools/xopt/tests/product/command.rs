//! The real binary, on real files: how they are saved, how large they are, and what goes wrong.

use std::fs;
use std::io::Write;
use std::process::{Command, Output, Stdio};

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/example.mlir");

pub(crate) fn xopt() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_xopt"));
    command.arg("--allow-unregistered-dialect").env_remove("RUST_LOG");
    command
}

pub(crate) fn run(flags: &[&str], input: impl AsRef<[u8]>) -> Output {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(input.as_ref()).unwrap();
    xopt().args(flags).stdin(file.reopen().unwrap()).output().unwrap()
}

#[track_caller]
pub(crate) fn accepted(flags: &[&str], input: impl AsRef<[u8]>) -> String {
    let output = run(flags, input);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn assert_refused(words: &str, input: impl AsRef<[u8]>) {
    let output = run(&[], input);
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(
        output.status.code() == Some(1) && message.contains(words) && message.len() < 2000,
        "{message}"
    );
}

pub(crate) fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

#[test]
fn files_as_people_save_them_give_the_clean_result() {
    let clean = "// naïve\n\"t.op\"() {a = \"é\", b = #t.lines<1,\n 2>} : () -> ()\n";
    let utf16: Vec<u8> =
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1_comment = [b"// \xE9\n", clean.as_bytes()].concat();
    let texts = [
        clean.replace('\n', "\r\n"),
        format!("\u{feff}{clean}"),
        clean.replace(" : ", "\t:\t"),
        clean.trim().into(),
    ];
    for variant in texts.map(String::into_bytes).into_iter().chain([utf16, latin1_comment]) {
        assert_eq!(accepted(&[], variant), accepted(&[], clean));
    }
    assert!(accepted(&[], b"\"t.op\"() {a = \"\xFF\x1B\"} : () -> ()").contains(r#""\FF\1B""#));
    assert_refused("in the bytecode at offset 5: a text has no end", b"ML\xEFR\x0d");
}

#[test]
fn halide_text_may_have_any_line_endings() {
    let clean = "module name=m\n// A comment\nexternal func f (out) {\nout[0] = 1\n}\n";
    for ending in ["\r", "\r\n"] {
        let flags = ["--from=halide", "--emit=halide"];
        assert_eq!(accepted(&flags, clean.replace('\n', ending)), accepted(&flags, clean));
    }
    let blank = run(&["--from=halide"], "out[0] =\u{a0}1\n");
    assert!(String::from_utf8_lossy(&blank.stderr).contains("the character U+00A0"));
}

#[test]
fn a_flag_that_would_do_nothing_is_refused() {
    for flag in ["--arg=1", "--engine=interp", "--max-memory=1", "--check-seed=1"] {
        let output = run(&[flag], "");
        assert!(String::from_utf8_lossy(&output.stderr).contains(" need"), "{flag}");
        assert_eq!(output.status.code(), Some(1));
    }
}

#[test]
fn only_a_private_function_may_go_missing() {
    let empty = tempfile::NamedTempFile::new().unwrap();
    let flag = format!("--check-against={}", empty.path().display());
    assert_eq!(run(&[&flag], "func.func @f() { return }").status.code(), Some(2));
    assert_eq!(run(&[&flag], "func.func private @f() { return }").status.code(), Some(0));
}

#[test]
fn output_replaces_its_file_only_on_success() {
    let folder = tempfile::tempdir().unwrap();
    let (file, bad) = (folder.path().join("a.mlir"), folder.path().join("bad.mlir"));
    fs::write(&file, "module {  }").unwrap();
    fs::write(&bad, "module {}\n// -----\nmodule {").unwrap();
    assert_eq!(
        xopt()
            .arg(&bad)
            .arg("--split-input-file")
            .arg("-o")
            .arg(&file)
            .output()
            .unwrap()
            .status
            .code(),
        Some(1)
    );
    assert_eq!(fs::read_to_string(&file).unwrap(), "module {  }");
    assert!(xopt().arg(&file).arg("-o").arg(&file).status().unwrap().success());
    assert_eq!(fs::read_to_string(&file).unwrap(), "module {\n}\n\n");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
}

#[test]
#[cfg(target_os = "linux")]
fn devices_and_pipes_are_written_to_not_replaced() {
    let full = xopt().args([EXAMPLE, "-o", "/dev/full"]).output().unwrap();
    assert!(
        full.status.code() == Some(1)
            && String::from_utf8_lossy(&full.stderr).contains("cannot write the output")
    );

    let mut log = tempfile::NamedTempFile::new().unwrap();
    log.write_all(b"earlier\n").unwrap();
    assert!(
        xopt()
            .args([EXAMPLE, "-o", "/dev/stdout"])
            .stdout(log.reopen().unwrap())
            .status()
            .unwrap()
            .success()
    );
    assert!(fs::read_to_string(&log).unwrap().starts_with("earlier\nmodule {"));

    let mut child =
        xopt().stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    child.stdin.take().unwrap().write_all(b"module {}").unwrap();
    let closed = child.wait_with_output().unwrap();
    assert!(closed.status.success() && closed.stderr.is_empty());
}

#[test]
fn logging_shows_each_pass_and_rewrite() {
    let log =
        xopt().args([EXAMPLE, "--canonicalize"]).env("RUST_LOG", "debug").output().unwrap().stderr;
    let log = String::from_utf8(log).unwrap();
    assert!(
        log.contains(r#"pass{name="canonicalize" on=func.func"#)
            && log.contains("rewrote op=arith."),
        "{log}"
    );
}

#[test]
fn threads_change_neither_output_nor_errors() {
    let function = |index: usize, ty: &str| {
        format!(
            "func.func @f{index}(%x: index) -> {ty} {{ // }} \"
               %c = arith.constant {index} : index
               %a = affine.apply affine_map<(d0)[s0] -> (d0 * {} + s0)>(%x)[%c]
               \"t.op\"() {{a = #t.url<a//b>, b = distinct[{index}]<>}} : () -> ()
               return %a : index
             }}",
            index % 7
        )
    };
    for text in [
        lines(200, |it| function(it, "index")),
        lines(200, |it| function(it, ["index", "i8"][it % 2])),
    ] {
        for flags in [
            &["--canonicalize", "--cse", "--mlir-print-ir-after-all"][..],
            &["--mlir-print-op-generic"],
        ] {
            assert_eq!(
                run(flags, &text),
                run(&[flags, &["--mlir-disable-threading"]].concat(), &text)
            );
        }
    }
}

#[test]
fn deep_regions_work_up_to_the_limit() {
    let nest = |depth| {
        format!(
            "func.func @f(%c: i1) {{ {} cf.assert %c, \"\" {} return }}",
            "scf.execute_region no_inline {".repeat(depth),
            "scf.yield }".repeat(depth)
        )
    };
    let passes = ["--canonicalize", "--cse", "--sccp", "--inline", "--convert-scf-to-cf"];
    assert!(accepted(&passes, nest(1000)).contains("cf.assert"));
    assert_refused("nesting is deeper than the limit", nest(5000));
}

#[test]
fn input_past_a_limit_is_refused() {
    let deep = |open: &str| format!("#a = {}", open.repeat(100_000));
    for text in [
        deep("["),
        deep("{a = "),
        deep("tuple<"),
        deep("("),
        format!("#a = dense<{}", "[".repeat(100_000)),
    ] {
        assert_refused("nesting is deeper than the limit", text);
    }
    assert_refused("nesting is deeper", format!("#a = affine_map<(i) -> {}", "(-".repeat(100_000)));
    assert_refused("nesting is deeper", format!("#a = loc({}", "\"n\"(".repeat(100_000)));
    assert_refused(
        "nesting is deeper",
        format!("#a0 = 1\n{}", lines(5000, |it| format!("#a{} = [#a{it}]", it + 1))),
    );
    assert_refused(
        "expand past the limit",
        format!("!a0 = i1\n{}", lines(60, |it| format!("!a{} = tuple<!a{it}, !a{it}>", it + 1))),
    );
    assert_refused(
        "expand past the limit",
        format!(
            "#a0 = loc(unknown)\n{}",
            lines(60, |it| format!("#a{} = loc(callsite(#a{it} at #a{it}))", it + 1))
        ),
    );
    assert_refused(
        "affine expression is past the limit",
        format!("#a = affine_map<(i, j) -> (i{})>", " + j + i".repeat(50_000)),
    );
    assert_refused("number is longer than the limit", format!("#a = {}", "9".repeat(100_000)));
    assert_refused("integer bitwidth is limited", "!a = i99999999");
    assert_refused("constants are limited to", "#a = -1 : i9999999");
}

#[test]
fn long_chains_many_uses_and_many_blocks_need_no_recursion() {
    let size = 20_000;
    let chain = lines(size, |it| format!("%v{} = arith.addi %v{it}, %one : i32", it + 1));
    let text = format!(
        "func.func @f(%v0: i32) -> i32 {{ %one = arith.constant 1 : i32\n{chain} return %v{size} : i32 }}"
    );
    assert!(
        accepted(&["--sccp", "--cse", "--canonicalize"], text)
            .contains(&format!("arith.constant {size} : i32"))
    );

    let blocks = lines(size, |it| format!("^b{it}(%x{it}: i32): cf.br ^b{}(%x{it} : i32)", it + 1));
    let text = format!(
        "func.func @f(%x: i32) -> i32 {{ cf.br ^b0(%x : i32)\n{blocks} ^b{size}(%y: i32): return %y : i32 }}"
    );
    assert!(accepted(&["--sccp", "--cse", "--canonicalize"], text).contains("{\n    return %arg0"));
}

#[test]
fn folding_stops_at_its_budget_for_large_constants() {
    let (ty, digits) = ("vector<512xi2048>", lines(512, |it| format!("{it},")));
    let chain = lines(200, |it| format!("%v{} = arith.addi %v{it}, %v{it} : {ty}", it + 1));
    let text = format!(
        "func.func @f() -> {ty} {{ %v0 = arith.constant dense<[{}]> : {ty}\n{chain} return %v200 : {ty} }}",
        digits.trim_end_matches([',', '\n'])
    );
    let left = accepted(&["--canonicalize"], text).matches("arith.addi").count();
    assert_eq!(left, 200 - 129);
}

#[test]
fn every_part_of_a_split_file_is_kept() {
    let parts =
        "\"t.a\"() : () -> ()\n// ----- \"t.b\"() : () -> ()\n// -----\n\"t.c\"() : () -> ()\n";
    for ending in ["\n", "\r\n", "\r"] {
        let output = accepted(&["--split-input-file"], parts.replace('\n', ending));
        assert!(["t.a", "t.b", "t.c"].iter().all(|op| output.contains(op)), "{output}");
    }
}

#[test]
fn expected_errors_do_not_empty_the_input() {
    let folder = tempfile::tempdir().unwrap();
    let (path, text) = (folder.path().join("in.mlir"), "// expected-error@+1 {{}}\nreturn 1\n");
    fs::write(&path, text).unwrap();
    xopt().arg(&path).args(["--verify-diagnostics", "-o"]).arg(&path).output().unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), text);
}

#[cfg(target_os = "linux")]
#[test]
fn a_killed_run_leaves_no_file_behind() {
    use std::io::{BufRead, BufReader};

    let folder = tempfile::tempdir().unwrap();
    let mut command = xopt();
    command.args(["--run=spin", "--engine=interp", "--cse", "--mlir-print-ir-after-all", "-o"]);
    command.arg(folder.path().join("out")).stdin(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let endless = "func.func @spin() { cf.br ^a\n^a: cf.br ^a }";
    child.stdin.take().unwrap().write_all(endless.as_bytes()).unwrap();
    // The passes run after the output has been opened.
    BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn a_long_row_of_early_exits_does_not_nest() {
    let test = |k: usize| {
        format!("^b{k}: %c{k} = \"t.test\"() : () -> i1\n cf.cond_br %c{k}, ^end, ^b{}", k + 1)
    };
    let tests = lines(300, test);
    let input = format!("func.func @f() {{ cf.br ^b0\n{tests}^b300: cf.br ^end\n^end: return }}");
    let output = accepted(&["--scev-raise-affine"], input);
    assert!(output.contains("scf.if") && !output.contains(&"  ".repeat(40)));
}

#[test]
fn a_deep_chain_of_private_calls_is_inlined_whole() {
    let link = |k: usize| {
        format!(
            "func.func private @f{k}(%x: i8) {{ vector.print %x : i8\n call @f{}(%x) : (i8) -> ()\n return }}",
            k + 1
        )
    };
    let ends = "func.func private @f2000(%x: i8) { return }
        func.func @top(%x: i8) { call @f0(%x) : (i8) -> ()\n return }";
    let output = accepted(&["--inline"], lines(2000, link) + ends);
    assert_eq!((output.matches("vector.print").count(), output.contains("call")), (2000, false));
}
