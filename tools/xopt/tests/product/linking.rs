//! Objects that C programs link with, and libraries that the JIT calls. `cc` is what Rust itself links with.

#![cfg(all(feature = "jit", target_os = "linux", target_arch = "x86_64"))]

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::TempDir;
use xopt::ir::Cpu;

fn test_file(name: &str) -> String {
    format!("{}/../../tests/{name}", env!("CARGO_MANIFEST_DIR"))
}

struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Folder {
        let folder = TempDir::new().unwrap();
        files
            .iter()
            .for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
        Folder(folder)
    }

    fn try_run(&self, program: &str, args: &[&str]) -> Output {
        let path = match program {
            "xopt" => PathBuf::from(env!("CARGO_BIN_EXE_xopt")),
            "cc" | "rustc" => program.into(),
            _ => self.0.path().join(Path::new(program)),
        };
        Command::new(path).args(args).current_dir(&self.0).output().unwrap()
    }

    #[track_caller]
    fn run(&self, program: &str, args: &[&str]) -> String {
        let output = self.try_run(program, args);
        assert!(
            output.status.success(),
            "{program} {args:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }
}

fn cpu_flags() -> impl Iterator<Item = String> {
    Cpu::ALL[1..]
        .iter()
        .filter(|cpu| cpu.runs_here())
        .map(|cpu| format!("--target-cpu={}", cpu.name()))
}

#[test]
fn an_object_prints_what_the_interpreter_does() {
    let folder = Folder::with(&[]);
    for file in ["native/memory.mlir", "native/vectors.mlir"].map(test_file) {
        let expected = folder.run("xopt", &[&file, "--run=main", "--engine=interp"]);
        for cpu in cpu_flags() {
            folder.run("xopt", &[&file, &cpu, "--emit=object", "-o", "main.o"]);
            folder.run("cc", &["main.o", "-lm", "-o", "main"]);
            // `main` returns nothing, so its status means nothing.
            assert_eq!(
                String::from_utf8_lossy(&folder.try_run("main", &[]).stdout),
                expected,
                "{file} {cpu}"
            );
        }
    }
}

#[test]
fn c_calls_an_object_in_a_shared_library() {
    let folder = Folder::with(&[]);
    let file = test_file("to-llvm/called-from-c.mlir");
    folder.run("xopt", &[&file, "--emit=c-header", "-o", "called-from-c.h"]);
    for cpu in cpu_flags() {
        folder.run("xopt", &[&file, &cpu, "--lower-to=llvm", "--emit=object", "-o", "own.o"]);
        folder.run("cc", &["-shared", "own.o", "-o", "libown.so"]);
        folder.run(
            "cc",
            &["-I.", &test_file("to-llvm/called-from-c.c"), "./libown.so", "-o", "main"],
        );
        folder.run("main", &[]);
    }
}

#[test]
fn arguments_and_frames_are_where_c_expects_them() {
    let module = "func.func private @depth(i8 {llvm.signext}, i64, i64, i64, i64, i64, i32, f32) -> i64
    func.func @through(%a: i8, %b: i64, %c: i64, %d: i64, %e: i64, %f: i64, %g: i32, %h: f32) -> (i64, i64, i64, f32, i64) {
      %buffer = memref.alloca() {alignment = 64} : memref<100xi64>
      %depth = call @depth(%a, %b, %c, %d, %e, %f, %g, %h) : (i8, i64, i64, i64, i64, i64, i32, f32) -> i64
      return %depth, %f, %b, %h, %c : i64, i64, i64, f32, i64
    }";
    let program = "#include <assert.h>\n#include <execinfo.h>
    struct results { long depth, f, b; float h; long c; } through(signed char, long, long, long, long, long, int, float);
    long depth(int a, long b, long c, long d, long e, long f, int g, float h) {
      void *frames[20];
      assert(a == -1 && b == 2 && c == 3 && d == 4 && e == 5 && f == 6 && g == 7 && h == 8);
      return backtrace(frames, 20);
    }
    int main(void) {
      struct results found = through(-1, 2, 3, 4, 5, 6, 7, 8);
      assert(found.f == 6 && found.b == 2 && found.h == 8 && found.c == 3);
      return found.depth != depth(-1, 2, 3, 4, 5, 6, 7, 8) + 1;
    }";
    let folder = Folder::with(&[("own.mlir", module), ("main.c", program)]);
    for cpu in cpu_flags() {
        folder.run("xopt", &["own.mlir", &cpu, "--emit=object", "-o", "own.o"]);
        folder.run("cc", &["main.c", "own.o", "-o", "main"]);
        folder.run("main", &[]);
    }
}

#[test]
fn a_program_calls_a_shared_library() {
    let library = "#include <stdio.h>\n#include <stdlib.h>
    typedef struct { int *allocated, *aligned; long offset, size, stride; } memref;
    void _mlir_ciface_reversed(memref *to, memref *from) {
      int *data = malloc(4 * from->size);
      for (long i = 0; i < from->size; i++) data[from->size - 1 - i] = from->aligned[from->offset + i * from->stride];
      *to = (memref){data, data, 0, from->size, 1};
      puts(\"reversed\");
    }
    int *rest(int *data) { return data + 1; }
    void give_up(void) { abort(); }";
    let module = "func.func private @reversed(memref<?xi32>) -> memref<?xi32> attributes {llvm.emit_c_interface}
    func.func private @rest(memref<3xi32>) -> memref<2xi32>
    func.func private @give_up()
    func.func @main(%data: memref<3xi32>, %i: index) -> memref<2xi32> {
      vector.print %i : index
      %any = memref.cast %data : memref<3xi32> to memref<?xi32>
      %new = call @reversed(%any) : (memref<?xi32>) -> memref<?xi32>
      %x = memref.load %new[%i] : memref<?xi32>
      memref.dealloc %new : memref<?xi32>
      vector.print %x : i32
      %rest = call @rest(%data) : (memref<3xi32>) -> memref<2xi32>
      return %rest : memref<2xi32>
    }
    func.func @fails() {
      call @give_up() : () -> ()
      return
    }";
    let folder = Folder::with(&[("main.mlir", module), ("own.c", library)]);
    folder.run("cc", &["-shared", "-fPIC", "own.c", "-o", "libown.so"]);
    let run = |args: &[&str]| {
        folder.try_run("xopt", &[&["main.mlir", "--shared-libs=libown.so"], args].concat())
    };
    assert_eq!(
        String::from_utf8_lossy(&run(&["--run=main", "--arg=[4, 5, 6]", "--arg=0"]).stdout),
        "0\nreversed\n6\n[5, 6]\n"
    );
    for (args, words) in [
        (&["--run=main", "--arg=1", "--arg=3"][..], "out of bounds"),
        (&["--run=fails"], "a call of abort"),
    ] {
        let output = run(args);
        assert!(
            output.status.code() == Some(1)
                && String::from_utf8_lossy(&output.stderr).contains(words),
            "{output:?}"
        );
    }
}

#[path = "../../../../examples/kernel/build.rs"]
#[allow(dead_code, unreachable_pub)]
mod build_script;

#[test]
fn rust_calls_what_its_build_script_compiles() {
    let folder = Folder::with(&[]);
    build_script::compile(&folder.0.path().join("kernel.o")).unwrap();
    folder.run(
        "rustc",
        &[&test_file("../examples/kernel/src/main.rs"), "--edition=2024", "-Clink-arg=kernel.o"],
    );
    assert_eq!(folder.run("main", &[]), "[0.0, 32.0, 64.0]\n");
}

#[test]
fn a_struct_is_passed_by_value() {
    let module = "llvm.func @sum(!llvm.ptr {llvm.byval = !llvm.struct<(i64, i64, i64)>}) -> i64
    llvm.func @through(%three: !llvm.ptr) -> i64 {
      %total = llvm.call @sum(%three) : (!llvm.ptr) -> i64
      llvm.return %total : i64
    }";
    let program = "struct three { long a, b, c; };
    long through(struct three *);
    long sum(struct three it) { return it.a + 10 * it.b + 100 * it.c; }
    int main(void) { return through(&(struct three){1, 2, 3}) != 321; }";
    let folder = Folder::with(&[("own.mlir", module), ("main.c", program)]);
    folder.run("xopt", &["own.mlir", "--emit=object", "-o", "own.o"]);
    folder.run("cc", &["main.c", "own.o", "-o", "main"]);
    folder.run("main", &[]);
}
