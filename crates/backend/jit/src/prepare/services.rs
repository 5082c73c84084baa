//! The services of one function. A check is a comparison and a branch, and what it reads is in a buffer's record.

use std::mem::offset_of;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use xopt_ir::prelude::*;
use xopt_ir::{IntPredicate, Mixed};
use xopt_llvm_dialect::{self as llvm, Alloca, ICmp, intrinsics as intr, ptr};
use xopt_native::{Evaluation, Service, system_name, unless};

use super::Request;
use super::slots::{self, word};
use crate::heap::{ADDRESS_BITS, Record, record_base};
use crate::load::Globals;
use crate::runtime::FRAME_BYTES;

/// Stack buffers past this many bytes in one function are left to the runtime.
const MAX_FRAMED_BYTES: i64 = 1 << 16;

struct Preparer<'a> {
    ir: &'a mut Ir,
    globals: &'a Globals,
    /// That of the function's first site.
    first_site: usize,
    sites: Vec<(Loc, Request)>,
    evaluations: FxHashMap<Attr, Arc<Evaluation>>,
    room: Alloca,
}

/// Prepares the function that is the root, and gives its requests. `floor` is the address of the stack's floor.
pub(super) fn function(
    ir: &mut Ir,
    number: usize,
    globals: &Globals,
    floor: usize,
) -> Result<Vec<(Loc, Request)>> {
    let function = ir.root();
    let entry = ir.entry_block(ir.region(function, 0)).expect("it has a body");
    ir.set_cursor_loc(ir.loc(function));
    let room = ir.at(Point::Start(entry), slots::room);
    let mut it = Preparer {
        ir,
        globals,
        first_site: number << 32,
        sites: Vec::new(),
        evaluations: FxHashMap::default(),
        room,
    };
    it.fill_frame(entry);
    let ir = &*it.ir;
    let calls = Vec::from_iter(ir.walk(function).filter_map(|op| Some((op, Service::of(ir, op)?))));
    let calls_others = ir.walk(function).of_kind::<llvm::Call>().any(|call| {
        call.callee(ir)
            .is_none_or(|name| Service::named(name).is_none() && system_name(name).is_none())
    });
    let has_stack = calls.iter().any(|it| it.1 == Service::StackAllocate);
    let first = ir.next_op(room).expect("the block has a terminator");
    if has_stack {
        it.release_stack_at_returns(first);
    }
    let first = it.ir.next_op(room).expect("the block has a terminator");
    if calls_others {
        it.check_stack(first, floor);
    }
    // A check splits its block, which from the last to the first moves no op twice.
    for (op, service) in calls.into_iter().rev() {
        it.ir.focus(op);
        let result = match service {
            Service::StackSave if !has_stack => Some(llvm::Zero::build(it.ir, ptr()).result(it.ir)),
            Service::StackRestore if !has_stack => None,
            _ => it.service(op, service)?,
        };
        it.ir.replace_op(op, Values::from_iter(result));
    }
    Ok(it.sites)
}

impl Preparer<'_> {
    /// Moves buffers of a fixed size before the room for requests, where they stay in the first block. Those of
    /// checked code go there too, if they are small and need no handle.
    fn fill_frame(&mut self, entry: Block) {
        let ir = &mut *self.ir;
        let mut used = 0;
        for op in Vec::from_iter(ir.ops(entry).filter(|&op| op != self.room.into())) {
            if !ir.contains(op) {
                continue;
            }
            let Some(count) = ir.operands(op).next().and_then(|it| ir.const_i64(it)) else {
                continue;
            };
            ir.set_cursor(Point::before(self.room));
            if ir.is::<Alloca>(op) {
                let count = llvm::constant(ir, ir.ty(ir.operand(op, 0)), count);
                ir.set_operand(op, 0, count);
                ir.move_op(op, Point::before(self.room));
            } else if Service::of(ir, op) == Some(Service::StackAllocate)
                && (0..=MAX_FRAMED_BYTES - used).contains(&count)
                && ir.const_i64(ir.operand(op, 1)) <= Some(64)
                && ir
                    .users(ir.result(op, 0))
                    .all(|user| Service::of(ir, user) == Some(Service::Start))
            {
                used += count;
                let alignment = ir.const_i64(ir.operand(op, 1));
                let bytes = word(ir, count as usize);
                let buffer =
                    Alloca::build(ir, bytes, Type::I8).set_alignment(ir, alignment).result(ir);
                // What was never written must not pass for a memref, nor show what was there before.
                let zero = llvm::constant(ir, Type::I8, 0);
                intr::Memset::build(ir, buffer, zero, bytes, false);
                for start in Vec::from_iter(ir.users(ir.result(op, 0))) {
                    ir.replace_op(start, buffer);
                }
                ir.erase_op(op);
            }
        }
    }

    fn request(&mut self, request: Request, args: &[Value], result: Option<Type>) -> Option<Value> {
        self.sites.push((self.ir.cursor_loc(), request));
        slots::request(self.ir, self.room, self.first_site + self.sites.len() - 1, args, result)
    }

    fn release_stack_at_returns(&mut self, first: Op) {
        self.ir.focus(first);
        let mark = self.request(Request::Service(Service::StackSave, Attr::UNIT), &[], Some(ptr()));
        for leave in Vec::from_iter(self.ir.walk(self.ir.root()).of_kind::<llvm::Return>()) {
            self.ir.focus(leave);
            self.request(
                Request::Service(Service::StackRestore, Attr::UNIT),
                mark.as_slice(),
                None,
            );
        }
    }

    /// Asks the runtime only if the frame is not a little above the floor that was last found.
    fn check_stack(&mut self, first: Op, floor: usize) {
        let ir = &mut *self.ir;
        ir.set_cursor(Point::Before(first));
        ir.set_cursor_loc(ir.loc(ir.root()));
        let floor = pointer(ir, floor);
        let floor = llvm::Load::build(ir, floor, Type::I64);
        let frame = slots::frame_address(ir);
        let frame = llvm::PtrToInt::build(ir, frame, Type::I64);
        let height = llvm::Sub::build(ir, frame, floor);
        let limit = word(ir, 2 * FRAME_BYTES);
        let is_near = ICmp::build(ir, IntPredicate::Ult, height, limit).result(ir);
        let head = ir.point_block(Point::Before(first));
        let rest = ir.split_block(Point::Before(first));
        let ask = ir.insert_block_after(head, &[]);
        ir.at(Point::End(head), |ir| llvm::CondBr::build(ir, is_near, rest, &[], ask, &[]));
        ir.set_cursor(Point::End(ask));
        self.request(Request::CheckStack, &[], None);
        llvm::Br::build(self.ir, rest, &[]);
    }

    fn service(&mut self, op: Op, service: Service) -> Result<Option<Value>> {
        let ir = &mut *self.ir;
        let x = Values::from_iter(ir.operands(op));
        let result = ir.results(op).next().map(|it| ir.ty(it));
        let detail = Service::detail(ir, op);
        let (holds, shown): (Value, Values) = match service {
            Service::Start => return Ok(Some(field(ir, x[0], offset_of!(Record, start), ptr()))),
            Service::Extent => return Ok(Some(extent(ir, &x))),
            Service::GlobalHandle => {
                let handle = ir
                    .constant(x[0])
                    .and_then(SymbolRef::from_attr)
                    .and_then(|name| self.globals.handle(name));
                let handle = handle
                    .ok_or_else(|| Diagnostic::error(ir.loc(op), "this global is only declared"))?;
                return Ok(Some(pointer(ir, handle as usize)));
            }
            Service::Check | Service::Assert => (x[0], Values::new()),
            Service::CheckIndex => (ICmp::build(ir, IntPredicate::Ult, x[0], x[1]).result(ir), x),
            Service::CheckAddress | Service::CheckAddressBetween => {
                let [address, start] =
                    [x[0], x[1]].map(|it| llvm::PtrToInt::build(ir, it, Type::I64));
                let distance = llvm::Sub::build(ir, address, start);
                (
                    ICmp::build(ir, IntPredicate::Ult, distance, x[2]).result(ir),
                    smallvec![x[0], x[3], x[4]],
                )
            }
            Service::Evaluate => {
                let new = || {
                    Arc::new(Evaluation::new(ir, detail).expect("the lowering has described it"))
                };
                let evaluation = self.evaluations.entry(detail).or_insert_with(new).clone();
                return Ok(self.request(Request::Evaluate(evaluation), &x, result));
            }
            _ => return Ok(self.request(Request::Service(service, detail), &x, result)),
        };
        self.sites.push((ir.loc(op), Request::Service(service, detail)));
        let site = self.first_site + self.sites.len() - 1;
        unless(ir, op, holds, |ir| _ = slots::request(ir, self.room, site, &shown, None));
        Ok(None)
    }
}

fn pointer(ir: &mut Ir, address: usize) -> Value {
    let address = word(ir, address);
    llvm::IntToPtr::build(ir, address, ptr()).result(ir)
}

/// One of the record that a handle leads to.
fn field(ir: &mut Ir, handle: Value, offset: usize, ty: Type) -> Value {
    let [mask, base] = [(1 << ADDRESS_BITS) - 1, record_base() as usize].map(|it| word(ir, it));
    let bits = llvm::PtrToInt::build(ir, handle, Type::I64);
    let low = llvm::And::build(ir, bits, mask);
    let record = llvm::Xor::build(ir, low, base);
    let record = llvm::IntToPtr::build(ir, record, ptr());
    let address = llvm::Gep::build(ir, record, Type::I8, &[Mixed::Constant(offset as i64)]);
    llvm::Load::build(ir, address, ty).result(ir)
}

fn extent(ir: &mut Ir, x: &[Value]) -> Value {
    let is_write = ir.const_i64(x[3]) != Some(0);
    let [one, zero] = [1, 0].map(|it| word(ir, it));
    let size = if is_write { offset_of!(Record, writable) } else { offset_of!(Record, size) };
    let [inside, reachable] =
        [(size, x[1]), (offset_of!(Record, readable), x[2])].map(|(offset, bytes)| {
            let size = field(ir, x[0], offset, Type::I64);
            let last = llvm::Sub::build(ir, size, bytes);
            llvm::Add::build(ir, last, one).result(ir)
        });
    let count = intr::SMin::build(ir, inside, reachable);
    let count = intr::SMax::build(ir, count, zero);
    let key = field(ir, x[0], offset_of!(Record, key), ptr());
    let is_live = ICmp::build(ir, IntPredicate::Eq, key, x[0]);
    llvm::Select::build(ir, is_live, count, zero).result(ir)
}
