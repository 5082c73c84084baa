//! Copies, scattered accesses, and stack buffers whose size or number is not known beforehand.

use xopt_arith::Builder;
use xopt_ir::Mixed;
use xopt_ir::prelude::*;
use xopt_llvm_dialect::{
    self as llvm, Alloca, Call, DataLayout, Gep, Load, Store, intrinsics as intr, ptr,
};
use xopt_native::{call_system, function_type};

use super::{by_lanes, lane};

/// The bytes in a `va_list` of x86-64.
const VA_LIST_BYTES: i64 = 24;

/// Frees each buffer of a chain that was made after a mark. The first word of one is the one before it.
pub(super) const RELEASE: &str = "
llvm.func @xopt.c.free(!llvm.ptr)
llvm.func internal @xopt.release(%head: !llvm.ptr, %mark: !llvm.ptr) {
  llvm.br ^test
^test:
  %last = llvm.load %head : !llvm.ptr -> !llvm.ptr
  %is_done = llvm.icmp \"eq\" %last, %mark : !llvm.ptr
  llvm.cond_br %is_done, ^done, ^free
^free:
  %before = llvm.load %last : !llvm.ptr -> !llvm.ptr
  llvm.store %before, %head : !llvm.ptr, !llvm.ptr
  llvm.call @xopt.c.free(%last) : (!llvm.ptr) -> ()
  llvm.br ^test
^done:
  llvm.return
}";

/// Room for a value in the frame of the function that is the root.
fn slot(ir: &mut Ir, ty: Type) -> Value {
    let entry = ir.entry_block(ir.region(ir.root(), 0)).expect("it has a body");
    ir.at(Point::Start(entry), |ir| {
        let one = llvm::constant(ir, Type::I64, 1);
        Alloca::build(ir, one, ty).result(ir)
    })
}

/// Frames have a fixed size, so any other stack buffer comes from `malloc`. Gives whether [`RELEASE`] is needed.
pub(super) fn stack_on_heap(ir: &mut Ir) -> bool {
    let function = ir.root();
    let is_dynamic = |ir: &Ir, op: Alloca| {
        ir.const_int(op.count(ir)).is_none()
            || ir.parent_block(op).is_none_or(|it| !ir.is_entry(it))
    };
    let needs_heap = ir.walk(function).of_kind().any(|op| is_dynamic(ir, op));
    let head = needs_heap.then(|| slot(ir, ptr()));
    let null = |ir: &mut Ir| llvm::Zero::build(ir, ptr()).result(ir);
    let release = |ir: &mut Ir, head, mark| {
        Call::named(ir, "xopt.release".into(), function_type("pp", ""), &[head, mark])
    };
    for op in Vec::from_iter(ir.walk(function)) {
        let is_relevant = ir.is::<Alloca>(op)
            || ir.is::<intr::StackSave>(op)
            || ir.is::<intr::StackRestore>(op)
            || ir.is::<llvm::Return>(op);
        if !is_relevant {
            continue;
        }
        ir.focus(op);
        if ir.is::<intr::StackSave>(op) {
            let mark = match head {
                Some(head) => Load::build(ir, head, ptr()).result(ir),
                None => null(ir),
            };
            ir.replace_op(op, mark);
        } else if ir.is::<intr::StackRestore>(op) {
            head.map(|head| release(ir, head, ir.operand(op, 0)));
            ir.erase_op(op);
        } else if let Some(head) = head {
            match ir.cast::<Alloca>(op) {
                Some(alloca) if is_dynamic(ir, alloca) => {
                    _ = chained(ir, alloca, head).map(|new| ir.replace_op(op, new))
                }
                Some(_) => {}
                None => {
                    let all = null(ir);
                    release(ir, head, all);
                }
            }
        }
    }
    if let Some(head) = head {
        ir.set_cursor(Point::After(ir.defining_op(head).expect("it was just built")));
        let none = null(ir);
        Store::build(ir, none, head);
    }
    needs_heap
}

fn chained(ir: &mut Ir, op: Alloca, head: Value) -> Option<Value> {
    let layout = DataLayout::at(ir, op);
    let size = layout.size_of(op.elem_type(ir))? as i64;
    let alignment =
        (layout.align_of(op.elem_type(ir))? as i64).max(op.alignment(ir).unwrap_or(1)).max(8);
    let count = op.count(ir);
    let b = Builder::new(ir);
    let bytes = b.add(b.mul(b.cast(count, Type::I64, Sign::Unsigned), size), alignment);
    let block = call_system(ir, "malloc", function_type("i", "p"), &[bytes]).into_value(ir);
    let before = Load::build(ir, head, ptr()).result(ir);
    Store::build(ir, before, block);
    Store::build(ir, block, head);
    let start = llvm::PtrToInt::build(ir, block, Type::I64).result(ir);
    let b = Builder::new(ir);
    let aligned = b.and(b.add(start, alignment), -alignment);
    Some(llvm::IntToPtr::build(ir, aligned, ir.ty(op.result(ir))).result(ir))
}

pub(super) fn intrinsic(ir: &mut Ir, op: Op, name: &str, x: &[Value]) -> Option<Values> {
    let result = ir.results(op).next().map(|it| ir.ty(it));
    match name {
        "memcpy" | "memmove" | "memset" | "memcpy.inline" | "memset.inline" | "vacopy" => {
            let length = match x.get(2) {
                Some(&length) => Builder::new(ir).cast(length, Type::I64, Sign::Unsigned),
                None => llvm::constant(
                    ir,
                    Type::I64,
                    ir.attr(op, "len").and_then(Attr::as_i64).unwrap_or(VA_LIST_BYTES),
                ),
            };
            if name.starts_with("memset") {
                let byte = Builder::new(ir).cast(x[1], Type::I32, Sign::Unsigned);
                call_system(ir, "memset", function_type("pni", "p"), &[x[0], byte, length]);
            } else {
                // LLVM's `memcpy` may copy a place to itself, and C's may not.
                call_system(ir, "memmove", function_type("ppi", "p"), &[x[0], x[1], length]);
            }
            Some(Values::new())
        }
        "vp.load" => {
            let mask = super::vectors::enabled(ir, x[1], x[2]);
            Some(intr::MaskedLoad::build(ir, x[0], mask, None, 1, result?).into_values(ir))
        }
        "vp.store" => {
            let mask = super::vectors::enabled(ir, x[2], x[3]);
            Some(intr::MaskedStore::build(ir, x[0], x[1], mask, 1).into_values(ir))
        }
        "masked.gather" | "masked.expandload" => {
            let ty = result?;
            let mut places = Places::new(ir, x[0], ty.element());
            let others = x.get(2).copied().unwrap_or_else(|| llvm::Zero::build(ir, ty).result(ir));
            Some(smallvec![by_lanes(ir, &[x[0], x[1], others], ty, |ir, lanes| {
                Store::build(ir, lanes[2], places.spare);
                let address = places.next(ir, lanes[0], lanes[1]);
                Load::build(ir, address, ty.element()).result(ir)
            })])
        }
        "masked.scatter" | "masked.compressstore" => {
            let ty = ir.ty(x[0]);
            let mut places = Places::new(ir, x[1], ty.element());
            for index in 0..ty.lane_count() {
                let [value, pointer, is_on] = [0, 1, 2].map(|it| lane(ir, x[it], index));
                let address = places.next(ir, pointer, is_on);
                Store::build(ir, value, address);
            }
            Some(Values::new())
        }
        _ => None,
    }
}

/// Where lanes are, one after another. One that is off is in a spare slot, so no branch is needed.
struct Places {
    spare: Value,
    element: Type,
    /// Where the next lane is, if those that are on lie side by side.
    cursor: Option<Value>,
}

impl Places {
    fn new(ir: &mut Ir, pointers: Value, element: Type) -> Places {
        let cursor = if ir.ty(pointers).is_vector() { None } else { Some(pointers) };
        Places { spare: slot(ir, element), element, cursor }
    }

    fn next(&mut self, ir: &mut Ir, pointer: Value, is_on: Value) -> Value {
        let address = self.cursor.unwrap_or(pointer);
        if self.cursor.is_some() {
            let step = Builder::new(ir).cast(is_on, Type::I64, Sign::Unsigned);
            self.cursor =
                Some(Gep::build(ir, address, self.element, &[Mixed::Value(step)]).result(ir));
        }
        llvm::Select::build(ir, is_on, address, self.spare).result(ir)
    }
}
