//! The ops on pointers.

use xopt_ir::prelude::*;
use xopt_native::ops::*;

use crate::appendix::unsupported;
use crate::function::{CallArg, Writer};
use crate::syntax;

/// What `malloc` gives on 64-bit targets.
const MALLOC_ALIGNMENT: i64 = 16;

impl Writer<'_, '_> {
    /// Returns the result, if the op has one.
    pub(crate) fn memory(&mut self, op: Op) -> Result<String> {
        let ir = self.ir;
        let operands = syntax::list(ir.operands(op).map(|it| self.typed(it)));
        let instruction = if let Some(it) = ir.cast::<Offset>(op) {
            let promise = if it.in_bounds(ir) { " inbounds" } else { "" };
            format!("getelementptr{promise} [{} x i8], {operands}", it.stride(ir))
        } else if let Some(it) = ir.cast::<Load>(op) {
            format!("load {}, {operands}, align {}", self.ty(it.result(ir)), it.alignment(ir))
        } else if let Some(it) = ir.cast::<Store>(op) {
            format!("store {operands}, align {}", it.alignment(ir))
        } else if let Some(it) = ir.cast::<StackAllocate>(op) {
            format!("alloca i8, {operands}, align {}", it.alignment(ir))
        } else if ir.is::<AddressToIndex>(op) {
            format!("ptrtoint {operands} to i64")
        } else if let Some(it) = ir.cast::<CompareExchange>(op) {
            let pair = self.compute(format_args!("cmpxchg {operands} acq_rel monotonic"));
            format!("extractvalue {{ {}, i1 }} {pair}, 0", self.ty(it.found(ir)))
        } else if let Some(it) = ir.cast::<AddressOf>(op) {
            return Ok(syntax::global(it.global(ir)));
        } else if let Some(it) = ir.cast::<Print>(op) {
            return self.print(it);
        } else if let Some(it) = ir.cast::<Parallel>(op) {
            return self.parallel(it);
        } else {
            return self.memory_call(op);
        };
        if ir.results(op).len() > 0 {
            return Ok(self.compute(instruction));
        }
        self.line(instruction);
        Ok(String::new())
    }

    fn memory_call(&mut self, op: Op) -> Result<String> {
        let ir = self.ir;
        let mut args = self.args(op);
        let aligned = |address: &mut CallArg, alignment: i64| {
            address.value = format!("align {alignment} {}", address.value)
        };
        let name = if let Some(it) = ir.cast::<MaskedLoad>(op) {
            aligned(&mut args[0], it.alignment(ir));
            format!("llvm.masked.load.{}.p0", syntax::suffix(ir.ty(it.result(ir))))
        } else if let Some(it) = ir.cast::<MaskedStore>(op) {
            aligned(&mut args[1], it.alignment(ir));
            format!("llvm.masked.store.{}.p0", syntax::suffix(ir.ty(it.value(ir))))
        } else if let Some(it) = ir.cast::<Prefetch>(op) {
            let hints = [it.is_write(ir).into(), it.locality(ir), it.is_data(ir).into()];
            args.extend(hints.map(|hint: i32| CallArg::new("i32", hint)));
            "llvm.prefetch.p0".into()
        } else if let Some(alignment) = ir.cast::<Allocate>(op).map(|it| it.alignment(ir)) {
            if alignment <= MALLOC_ALIGNMENT {
                return self.call(op, "", "ptr", "malloc", &args);
            }
            // `aligned_alloc` takes only multiples of the alignment.
            let padded = self.compute(format_args!("add i64 {}, {}", args[0].value, alignment - 1));
            let bytes = self.compute(format_args!("and i64 {padded}, -{alignment}"));
            args = vec![CallArg::new("i64", alignment), CallArg::new("i64", bytes)];
            "aligned_alloc".into()
        } else if ir.is::<Free>(op) {
            "free".into()
        } else if ir.is::<StackSave>(op) {
            "llvm.stacksave.p0".into()
        } else if ir.is::<StackRestore>(op) {
            "llvm.stackrestore.p0".into()
        } else {
            return Err(unsupported(ir, op, "no lowering has replaced it"));
        };
        // The two results of an allocation are one pointer.
        let result = ir.results(op).next().map_or("void".into(), |it| self.ty(it));
        self.call(op, "", &result, &name, &args)
    }
}
