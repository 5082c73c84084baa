//! Code that moves values to and from slots, lane by lane.

use xopt_ir::Mixed;
use xopt_ir::prelude::*;
use xopt_llvm_dialect::{self as llvm, Alloca, Call, Func, Gep, Load, Store, ptr};
use xopt_native::function_type;

use crate::load::SERVE;

/// How many slots a value takes.
fn count(ty: Type) -> usize {
    match llvm::member_count(ty) {
        Some(members) => {
            (0..members as i64).filter_map(|index| llvm::member(ty, index)).map(count).sum()
        }
        None => ty.lane_count(),
    }
}

fn total(types: &[Type]) -> usize {
    types.iter().copied().map(count).sum()
}

pub(super) fn word(ir: &mut Ir, number: usize) -> Value {
    llvm::constant(ir, Type::I64, number as i64)
}

/// Some slots, and the next of them.
struct Cursor {
    slots: Value,
    next: i64,
}

impl Cursor {
    fn advance(&mut self, ir: &mut Ir) -> Value {
        self.next += 1;
        Gep::build(ir, self.slots, Type::int(128), &[Mixed::Constant(self.next - 1)]).result(ir)
    }

    fn store(&mut self, ir: &mut Ir, value: Value) {
        let ty = ir.ty(value);
        if !ty.is_vector() && !llvm::is_aggregate(ty) {
            let address = self.advance(ir);
            Store::build(ir, value, address);
            return;
        }
        for index in 0..llvm::member_count(ty).unwrap_or(ty.lane_count()) {
            let part = if ty.is_vector() {
                let lane = word(ir, index);
                llvm::ExtractElement::build(ir, value, lane).result(ir)
            } else {
                llvm::ExtractValue::build(ir, value, &[index as i64]).result(ir)
            };
            self.store(ir, part);
        }
    }

    fn load(&mut self, ir: &mut Ir, ty: Type) -> Value {
        if !ty.is_vector() && !llvm::is_aggregate(ty) {
            let address = self.advance(ir);
            return Load::build(ir, address, ty).result(ir);
        }
        let mut whole = llvm::Poison::build(ir, ty).result(ir);
        for index in 0..llvm::member_count(ty).unwrap_or(ty.lane_count()) {
            let part = self.load(ir, llvm::member(ty, index as i64).unwrap_or(ty.element()));
            whole = if ty.is_vector() {
                let lane = word(ir, index);
                llvm::InsertElement::build(ir, whole, part, lane).result(ir)
            } else {
                llvm::InsertValue::build(ir, whole, part, &[index as i64]).result(ir)
            };
        }
        whole
    }
}

/// Builds room for the requests of a function, with a count that [`request`] raises as they need.
pub(super) fn room(ir: &mut Ir) -> Alloca {
    let one = word(ir, 1);
    Alloca::build(ir, one, Type::int(128))
}

pub(super) fn frame_address(ir: &mut Ir) -> Value {
    let mut state = OpState::new(llvm::CallIntrinsic::name());
    let own = llvm::constant(ir, Type::I32, 0);
    state
        .operands(&[own])
        .operands(&[])
        .results(&[ptr()])
        .attr("intrin", Attr::string("llvm.frameaddress"));
    ir.build(state.attr("op_bundle_sizes", Attr::dense_array(Type::I32, &[]))).into_value(ir)
}

/// Builds a call of the runtime.
pub(super) fn request(
    ir: &mut Ir,
    room: Alloca,
    site: usize,
    args: &[Value],
    result: Option<Type>,
) -> Option<Value> {
    let slots = room.result(ir);
    let needed = total(&ir.types_of(args)).max(total(result.as_slice()));
    if ir.const_i64(room.count(ir)) < Some(needed as i64) {
        let count = ir.at(Point::before(room), |ir| word(ir, needed));
        ir.set_operand(room, 0, count);
    }
    let mut cursor = Cursor { slots, next: 0 };
    for &arg in args {
        cursor.store(ir, arg);
    }
    let args = [word(ir, site), slots, word(ir, needed), frame_address(ir)];
    Call::named(ir, SERVE.into(), function_type("ipip", ""), &args);
    result.map(|ty| Cursor { slots, next: 0 }.load(ir, ty))
}

/// Gives a function that is only declared a body, which is one request.
pub(super) fn define_by_request(ir: &mut Ir, func: Func, site: usize) {
    let ty = func.function_type(ir);
    ir.set_cursor_loc(ir.loc(func));
    ir.build_block(func.body(ir), &ty.params(), |ir, args| {
        let room = room(ir);
        let result = request(ir, room, site, args, ty.result());
        llvm::Return::build(ir, result);
    });
}

/// Defines a function that calls `func` on slots, and puts the results there. Gives how many of each there are.
pub(super) fn define_entry(ir: &mut Ir, func: Func, name: Ident) -> [usize; 2] {
    let ty = func.function_type(ir);
    ir.focus(func);
    let entry = Func::build(ir, name, function_type("p", ""));
    ir.build_block(entry.body(ir), &[ptr()], |ir, slots| {
        let mut cursor = Cursor { slots: slots[0], next: 0 };
        let args = Values::from_iter(ty.params().into_iter().map(|ty| cursor.load(ir, ty)));
        if let Some(result) = Call::build(ir, func, &args).result(ir) {
            Cursor { slots: slots[0], next: 0 }.store(ir, result);
        }
        llvm::Return::build(ir, None);
    });
    [total(&ty.params()), total(ty.result().as_slice())]
}
