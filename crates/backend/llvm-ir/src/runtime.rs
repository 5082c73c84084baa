//! What needs the C library or the OpenMP runtime.

use xopt_cf::Assert;
use xopt_ir::prelude::*;
use xopt_native::ops::{Parallel, Print};

use crate::appendix::unsupported;
use crate::function::{CallArg, Writer};
use crate::syntax;

/// `kmp_sch_guided_chunked`: large parts first and small ones last, which evens out triangular loops.
const GUIDED: i32 = 36;

impl Writer<'_, '_> {
    pub(crate) fn assertion(&mut self, op: Assert) -> Result {
        let ir = self.ir;
        let [failed, passed] = ["failed", "passed"].map(|it| self.fresh(it));
        self.line(format!("br {}, label %{passed}, label %{failed}", self.typed(op.condition(ir))));
        self.start_block(failed);
        let message = [op.msg(ir).as_bytes(), b"\n"].concat();
        let text = self.appendix.string(&message);
        self.call(op.into(), "", "i32", "fflush", &[CallArg::new("ptr", "null")])?;
        let length = CallArg::new("i64", message.len());
        let args = [CallArg::new("i32", 2), CallArg::new("ptr", text), length];
        self.call(op.into(), "", "i64", "write", &args)?;
        self.call(op.into(), "", "void", "abort", &[])?;
        self.line("unreachable");
        self.start_block(passed);
        Ok(())
    }

    pub(crate) fn print(&mut self, op: Print) -> Result<String> {
        let ir = self.ir;
        let mut format = Vec::new();
        let mut args = String::new();
        let mut numbers = op.numbers(ir).into_iter();
        for text in op.texts(ir) {
            for &byte in text {
                match byte {
                    b'%' => format.extend(b"%%"),
                    0 => {
                        format.extend(b"%c");
                        args += ", i32 0";
                    }
                    _ => format.push(byte),
                }
            }
            let Some(number) = numbers.next() else { break };
            let ty = op.written_type(ir);
            let typed = self.typed(number);
            let (specifier, wide, cast) =
                match (ty.is_float(), ty.width(), xopt_vector::printed_sign(ty)) {
                    (true, Some(..=64), _) => ("%g", "double", "fpext"),
                    (true, ..) => ("%g", "double", "fptrunc"),
                    (false, Some(..=64), Sign::Signed) => ("%lld", "i64", "sext"),
                    (false, Some(..=64), Sign::Unsigned) => ("%llu", "i64", "zext"),
                    _ => return Err(unsupported(ir, op, "C prints no integer of over 64 bits")),
                };
            format.extend(specifier.as_bytes());
            args += &match ty.width() {
                Some(64) => format!(", {typed}"),
                _ => format!(", {wide} {}", self.compute(format_args!("{cast} {typed} to {wide}"))),
            };
        }
        let printf = self.appendix.import(op.into(), "i32", "printf", "ptr, ...")?;
        let format = self.appendix.string(&format);
        self.line(format_args!("call i32 (ptr, ...) {printf}(ptr {format}{args})"));
        Ok(String::new())
    }

    pub(crate) fn parallel(&mut self, op: Parallel) -> Result<String> {
        let ir = self.ir;
        let appendix = &mut *self.appendix;
        let mut import = |result, name, inputs| appendix.import(op.into(), result, name, inputs);
        let fork = import("void", "__kmpc_fork_call", "ptr, i32, ptr, ...")?;
        let start = import("void", "__kmpc_dispatch_init_8u", "ptr, i32, i32, i64, i64, i64, i64")?;
        let next = import("i32", "__kmpc_dispatch_next_8u", "ptr, i32, ptr, ptr, ptr, ptr")?;
        let source = appendix.string(b";unknown;unknown;0;0;;");
        let place = appendix.define("place", |name| {
            format!("{name} = private constant {{ i32, i32, i32, i32, ptr }} {{ i32 0, i32 2, i32 0, i32 22, ptr {source} }}\n")
        });
        // Iterations are numbered from 1 here, so that a count of 0 makes an empty range.
        let worker = appendix.define("worker", |name| {
            format!(
                "define internal void {name}(ptr %thread, ptr %bound, ptr %task, ptr %environment, i64 %count) {{
  %is_last = alloca i32
  %first = alloca i64
  %last = alloca i64
  %stride = alloca i64
  %id = load i32, ptr %thread
  call void {start}(ptr {place}, i32 %id, i32 {GUIDED}, i64 1, i64 %count, i64 1, i64 1)
  br label %ask
ask:
  %answer = call i32 {next}(ptr {place}, i32 %id, ptr %is_last, ptr %first, ptr %last, ptr %stride)
  %is_done = icmp eq i32 %answer, 0
  br i1 %is_done, label %done, label %work
work:
  %number = load i64, ptr %first
  %start = sub i64 %number, 1
  %end = load i64, ptr %last
  call void %task(ptr %environment, i64 %start, i64 %end)
  br label %ask
done:
  ret void
}}
"
            )
        });
        let task = syntax::global(op.task(ir));
        let environment = self.typed(op.environment(ir));
        let count = self.typed(op.count(ir));
        self.line(format_args!(
            "call void (ptr, i32, ptr, ...) {fork}(ptr {place}, i32 3, ptr {worker}, ptr {task}, {environment}, {count})"
        ));
        Ok(String::new())
    }
}
