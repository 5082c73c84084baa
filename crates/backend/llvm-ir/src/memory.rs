//! The ops on pointers.

use xopt_ir::prelude::*;
use xopt_native::ops::*;

use crate::function::Writer;
use crate::module::unsupported;
use crate::spell;

/// What `malloc` gives on 64-bit targets.
const MALLOC_ALIGNMENT: i64 = 16;

pub(crate) fn literal(ty: &str, value: impl ToString) -> (String, String) {
    (ty.into(), value.to_string())
}

impl Writer<'_, '_> {
    /// Returns the result, if the op has one.
    pub(crate) fn memory(&mut self, op: Op) -> Result<String> {
        let ir = self.ir;
        let instruction = if let Some(it) = ir.cast::<Offset>(op) {
            let promise = if it.in_bounds(ir) { " inbounds" } else { "" };
            let (base, count) = (self.typed(it.base(ir)), self.typed(it.count(ir)));
            format!("getelementptr{promise} [{} x i8], {base}, {count}", it.stride(ir))
        } else if let Some(it) = ir.cast::<Load>(op) {
            format!(
                "load {}, {}, align {}",
                self.ty(it.result(ir)),
                self.typed(it.address(ir)),
                it.alignment(ir)
            )
        } else if let Some(it) = ir.cast::<Store>(op) {
            format!(
                "store {}, {}, align {}",
                self.typed(it.value(ir)),
                self.typed(it.address(ir)),
                it.alignment(ir)
            )
        } else if let Some(it) = ir.cast::<StackAllocate>(op) {
            format!("alloca i8, {}, align {}", self.typed(it.bytes(ir)), it.alignment(ir))
        } else if let Some(it) = ir.cast::<AddressToIndex>(op) {
            format!("ptrtoint {} to i64", self.typed(it.address(ir)))
        } else if let Some(it) = ir.cast::<CompareExchange>(op) {
            let operands = spell::list(ir.operands(op).map(|it| self.typed(it)));
            let pair = self.compute(format_args!("cmpxchg {operands} acq_rel monotonic"));
            format!("extractvalue {{ {}, i1 }} {pair}, 0", self.ty(it.found(ir)))
        } else if let Some(it) = ir.cast::<AddressOf>(op) {
            return Ok(spell::global(it.global(ir)));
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
        let mut args = Vec::from_iter(ir.operands(op).map(|it| self.arg(it)));
        let aligned = |address: &mut (String, String), alignment: i64| {
            address.1 = format!("align {alignment} {}", address.1)
        };
        let name = if let Some(it) = ir.cast::<MaskedLoad>(op) {
            aligned(&mut args[0], it.alignment(ir));
            format!("llvm.masked.load.{}.p0", spell::suffix(ir.ty(it.result(ir))))
        } else if let Some(it) = ir.cast::<MaskedStore>(op) {
            aligned(&mut args[1], it.alignment(ir));
            format!("llvm.masked.store.{}.p0", spell::suffix(ir.ty(it.value(ir))))
        } else if let Some(it) = ir.cast::<Prefetch>(op) {
            let hints = [it.is_write(ir).into(), it.locality(ir), it.is_data(ir).into()];
            args.extend(hints.map(|hint: i32| literal("i32", hint)));
            "llvm.prefetch.p0".into()
        } else if let Some(alignment) = ir.cast::<Allocate>(op).map(|it| it.alignment(ir)) {
            if alignment <= MALLOC_ALIGNMENT {
                return self.call(op, "", "ptr", "malloc", &args);
            }
            // `aligned_alloc` takes only multiples of the alignment.
            let padded = self.compute(format_args!("add i64 {}, {}", args[0].1, alignment - 1));
            let bytes = self.compute(format_args!("and i64 {padded}, -{alignment}"));
            args = vec![literal("i64", alignment), literal("i64", bytes)];
            "aligned_alloc".into()
        } else {
            match ir.name(op).as_str() {
                "xopt.free" => "free".into(),
                "xopt.stack_save" => "llvm.stacksave.p0".into(),
                "xopt.stack_restore" => "llvm.stackrestore.p0".into(),
                "xopt.print" => return self.print(Print::from_op_unchecked(op)),
                "xopt.parallel" => return self.parallel(Parallel::from_op_unchecked(op)),
                _ => return Err(unsupported(ir, op, "no lowering has replaced it")),
            }
        };
        // The two results of an allocation are one pointer.
        let result = ir.results(op).next().map_or("void".into(), |it| self.ty(it));
        self.call(op, "", &result, &name, &args)
    }
}
