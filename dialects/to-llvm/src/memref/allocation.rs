//! Buffers on the heap and on the stack.

use xopt_ir::Mixed::{self, Constant};
use xopt_ir::prelude::*;
use xopt_llvm_dialect::{self as llvm, intrinsics as intr};
use xopt_memref::{Alloc, Alloca, AllocaScope, Dealloc};
use xopt_pass::Conversion;

use crate::builder::{Builder, rule};
use crate::descriptor::View;
use crate::types::pointer_into;

/// What `malloc` is trusted to align to, and the least that `aligned_alloc` is asked for.
const MALLOC_ALIGNMENT: i64 = 8;
const MIN_ALIGNED_ALLOC: i64 = 16;

/// Which functions manage the heap.
#[derive(Clone, Copy, Default)]
pub(crate) struct Allocator {
    /// `aligned_alloc` in place of `malloc`.
    pub(crate) is_aligned: bool,
    /// Functions that the user supplies, in place of the C library's.
    pub(crate) is_generic: bool,
}

impl Allocator {
    fn names(self) -> [&'static str; 3] {
        if self.is_generic {
            [
                "_mlir_memref_to_llvm_alloc",
                "_mlir_memref_to_llvm_aligned_alloc",
                "_mlir_memref_to_llvm_free",
            ]
        } else {
            ["malloc", "aligned_alloc", "free"]
        }
    }
}

pub(super) fn rules(conversion: Conversion, allocator: Allocator) -> Conversion {
    conversion
        .rule(rule(move |op: Alloc, b| on_heap(op, allocator, b)))
        .rule(rule(on_stack))
        .rule(rule(move |op: Dealloc, b| {
            let [_, _, free] = allocator.names();
            let free = b.callee(free, &[llvm::ptr()], None)?;
            let allocated = b.memref(op.memref(b)).allocated(b);
            let allocated = b.in_space(allocated, llvm::ptr());
            Ok(b.call(free, &[allocated]))
        }))
        .rule(rule(|op: AllocaScope, b| {
            let top = b.emit::<intr::StackSave>(&[], llvm::ptr());
            let body = op.body(b);
            let results = b.cx.inline(b.ir, body, &[]);
            intr::StackRestore::build(b, top);
            Ok(results)
        }))
}

/// A dense buffer that is about to be allocated.
struct Buffer {
    ty: Type,
    element: Type,
    pointer: Type,
    sizes: Vec<Mixed>,
    strides: Vec<Mixed>,
    count: Mixed,
}

impl Buffer {
    fn new(b: &mut Builder) -> Result<Buffer, String> {
        let ty = b.ty(b.result(b.op, 0));
        let pointer = pointer_into(ty).ok_or("its memory space is not a number")?;
        if ty.layout().is_some() {
            return Err("its layout is not the identity".into());
        }
        let sizes = Mixed::join(ty.dims(), &b.lowered_operands()).to_vec();
        let strides = b.dense_strides(&sizes);
        let count = if sizes.is_empty() { Constant(1) } else { b.product(sizes[0], strides[0]) };
        Ok(Buffer { ty, element: b.lowered_type(ty.element()), pointer, sizes, strides, count })
    }

    fn pack(self, b: &mut Builder, allocated: Value, aligned: Value) -> Value {
        let allocated = b.in_space(allocated, self.pointer);
        let aligned = b.in_space(aligned, self.pointer);
        View { allocated, aligned, offset: Constant(0), sizes: self.sizes, strides: self.strides }
            .pack(b, self.ty)
    }
}

/// How much must be added to `number` to make a multiple of `alignment`, which is a power of two.
fn padding(b: &mut Builder, number: Value, alignment: i64) -> Mixed {
    let zero = b.index_value(Constant(0));
    let negated = b.binary::<llvm::Sub>(zero, number);
    let mask = b.index_value(Constant(alignment - 1));
    Mixed::Value(b.binary::<llvm::And>(negated, mask))
}

fn on_heap(op: Alloc, allocator: Allocator, b: &mut Builder) -> Result<Value, String> {
    let [malloc, aligned_alloc, _] = allocator.names();
    let callee = if allocator.is_aligned {
        b.callee(aligned_alloc, &[b.index, b.index], Some(llvm::ptr()))?
    } else {
        b.callee(malloc, &[b.index], Some(llvm::ptr()))?
    };
    let buffer = Buffer::new(b)?;
    let natural = llvm::DataLayout::at(b, op).align_of(buffer.element).unwrap_or(1) as i64;
    let alignment = op.alignment(b).unwrap_or(1).max(natural);
    let bytes = b.byte_offset(buffer.element, &[buffer.count]);
    if allocator.is_aligned {
        let alignment = alignment.max(MIN_ALIGNED_ALLOC);
        let extra = padding(b, bytes, alignment);
        let arguments =
            [Constant(alignment), b.sum(Mixed::Value(bytes), extra)].map(|it| b.index_value(it));
        let pointer = b.call(callee, &arguments).into_value(b);
        return Ok(buffer.pack(b, pointer, pointer));
    }
    if alignment <= MALLOC_ALIGNMENT {
        let pointer = b.call(callee, &[bytes]).into_value(b);
        return Ok(buffer.pack(b, pointer, pointer));
    }
    let bytes = b.sum(Mixed::Value(bytes), Constant(alignment));
    let bytes = b.index_value(bytes);
    let allocated = b.call(callee, &[bytes]).into_value(b);
    let address = b.emit::<llvm::PtrToInt>(&[allocated], b.index);
    let skipped = padding(b, address, alignment);
    let aligned = b.gep(allocated, Type::I8, &[skipped]);
    Ok(buffer.pack(b, allocated, aligned))
}

fn on_stack(op: Alloca, b: &mut Builder) -> Result<Value, String> {
    let buffer = Buffer::new(b)?;
    let count = b.index_value(buffer.count);
    let mut attrs = vec![("elem_type", buffer.element.into())];
    attrs.extend(b.attr(op, "alignment").map(|it| ("alignment", it)));
    let pointer = b.emit_with(llvm::Alloca::name(), &[count], buffer.pointer, &attrs);
    Ok(buffer.pack(b, pointer, pointer))
}
