//! Stack slots, loads, stores and atomics.

use xopt_ir::prelude::*;
use xopt_ir::{Effect, EffectKind, Effects, MemoryEffects};

use crate::AtomicOrdering::{self, AcqRel, Acquire, Monotonic, NotAtomic, Release, Unordered};
use crate::attrs::Dereferenceable;
use crate::constraints::*;
use crate::types::{is_float, is_pointer, is_vector, ptr, structure};
use crate::{AtomicBinOp, DataLayout};

/// Room on the stack until the function returns: `%p = llvm.alloca %n x i32 : (i64) -> !llvm.ptr`.
#[op(name = "llvm.alloca", parse = parse_alloca, print = print_alloca, custom_build)]
pub struct Alloca {
    count: Operand<Integer>,
    alignment: Option<i64>,
    elem_type: Type,
    inalloca: Flag,
    #[allocates]
    result: Output<Pointer>,
}

impl Alloca {
    /// Builds one at the cursor, in the default address space.
    pub fn build(ir: &mut Ir, count: impl IntoValue, elem_type: Type) -> Alloca {
        Alloca::build_bare(ir, count, elem_type, ptr())
    }
}

fn parse_alloca(p: &mut Parser, op: &mut OpState) -> Result {
    if p.eat("inalloca") {
        op.attr("inalloca", Attr::UNIT);
    }
    let count = p.value()?;
    p.expect("x")?;
    op.attr("elem_type", p.ty()?);
    p.attr_dict(op)?;
    let loc = p.loc();
    let Some((&[input], results @ &[_])) = p.colon_type()?.signature() else {
        return Err(
            p.error_at(loc, "expected trailing function type with one argument and one result")
        );
    };
    op.results(results);
    p.operands(op, &[count], input)
}

fn print_alloca(op: Alloca, ir: &Ir, p: &mut Printer) {
    let count = op.count(ir);
    let shown =
        &["elem_type", "inalloca", "alignment"][..if op.alignment(ir) == Some(0) { 3 } else { 2 }];
    p.text(if op.inalloca(ir) { " inalloca " } else { " " })
        .value(count)
        .text(" x ")
        .ty(op.elem_type(ir));
    p.attr_dict(op, shown).text(" : ").signature(&[ir.ty(count)], &[ir.ty(op.result(ir))]);
}

access_op! {
    /// Reads memory: `%x = llvm.load %p : !llvm.ptr -> i32`.
    #[op(
        name = "llvm.load",
        format = "(`volatile` $volatile_^)? $address (`atomic` (`syncscope` `(` $syncscope^ `)`)? $ordering^)?
                  (`invariant` $invariant^)? (`invariant_group` $invariantGroup^)?
                  (`dereferenceable` `` $dereferenceable^)? attr-dict `:` type($address) `->` type($result)",
        verify = |op: Load, ir: &Ir| verify_access(op.into(), ir, ir.ty(op.result(ir)), op.ordering(ir), Release)
    )]
    pub struct Load {
        address: Operand<Pointer>,
        alignment: Option<i64>,
        #[name = "volatile_"]
        volatile: Flag,
        nontemporal: Flag,
        invariant: Flag,
        #[name = "invariantGroup"]
        invariant_group: Flag,
        #[default(NotAtomic)]
        ordering: Defaulted<AtomicOrdering>,
        syncscope: Option<Ident>,
        dereferenceable: Option<Dereferenceable>,
        result: Output<Loadable>,
    }
}

access_op! {
    /// Writes memory: `llvm.store %x, %p : i32, !llvm.ptr`.
    #[op(
        name = "llvm.store",
        format = "(`volatile` $volatile_^)? $value `,` $address (`atomic` (`syncscope` `(` $syncscope^ `)`)? $ordering^)?
                  (`invariant_group` $invariantGroup^)? attr-dict `:` type($value) `,` type($address)",
        verify = |op: Store, ir: &Ir| verify_access(op.into(), ir, ir.ty(op.value(ir)), op.ordering(ir), Acquire)
    )]
    pub struct Store {
        value: Operand<Loadable>,
        address: Operand<Pointer>,
        alignment: Option<i64>,
        #[name = "volatile_"]
        volatile: Flag,
        nontemporal: Flag,
        #[name = "invariantGroup"]
        invariant_group: Flag,
        #[default(NotAtomic)]
        ordering: Defaulted<AtomicOrdering>,
        syncscope: Option<Ident>,
    }
}

/// An access that is volatile, or ordered with other threads, is a barrier to all others.
fn access_effects(kind: EffectKind, address: Value, is_plain: bool) -> Effects {
    if is_plain {
        smallvec![Effect::on(kind, address)]
    } else {
        smallvec![Effect::anywhere(EffectKind::Read), Effect::anywhere(EffectKind::Write)]
    }
}

impl Load {
    /// Whether it is neither volatile nor atomic.
    pub fn is_plain(self, ir: &Ir) -> bool {
        !self.volatile(ir) && self.ordering(ir) == NotAtomic
    }
}

impl Store {
    /// Whether it is neither volatile nor atomic.
    pub fn is_plain(self, ir: &Ir) -> bool {
        !self.volatile(ir) && self.ordering(ir) == NotAtomic
    }
}

#[interface]
impl MemoryEffects for Load {
    fn effects(&self, ir: &Ir) -> Effects {
        access_effects(EffectKind::Read, self.address(ir), self.is_plain(ir))
    }
}

#[interface]
impl MemoryEffects for Store {
    fn effects(&self, ir: &Ir) -> Effects {
        access_effects(EffectKind::Write, self.address(ir), self.is_plain(ir))
    }
}

fn suits_atomics(op: Op, ir: &Ir, ty: Type) -> bool {
    let bits = DataLayout::at(ir, op).bits_of(ty);
    bits.is_some_and(|bits| bits >= 8 && bits.is_power_of_two())
}

fn verify_access(
    op: Op,
    ir: &Ir,
    ty: Type,
    ordering: AtomicOrdering,
    senseless: AtomicOrdering,
) -> Result {
    if ordering == NotAtomic {
        ensure!(
            ir,
            op,
            ir.attr(op, "syncscope").is_none(),
            "expected syncscope to be null for non-atomic access"
        );
        return Ok(());
    }
    ensure!(
        ir,
        op,
        !ty.is_vector() && suits_atomics(op, ir, ty),
        "unsupported type '{ty}' for atomic access"
    );
    ensure!(
        ir,
        op,
        ordering != senseless && ordering != AcqRel,
        "unsupported ordering '{}'",
        ordering.keyword()
    );
    ensure!(ir, op, ir.attr(op, "alignment").is_some(), "expected alignment for atomic access");
    Ok(())
}

access_op! {
    /// Changes memory in one step, and gives what it held: `%old = llvm.atomicrmw add %p, %x monotonic : !llvm.ptr, i32`.
    #[op(
        name = "llvm.atomicrmw",
        same_type(value, result),
        format = "(`volatile` $volatile_^)? $bin_op $address `,` $value (`syncscope` `(` $syncscope^ `)`)? $ordering
                  attr-dict `:` type($address) `,` type($value)",
        verify = verify_rmw
    )]
    pub struct AtomicRmw {
        bin_op: AtomicBinOp,
        address: Operand<Pointer>,
        value: Operand<NonAggregate>,
        ordering: AtomicOrdering,
        syncscope: Option<Ident>,
        alignment: Option<i64>,
        #[name = "volatile_"]
        volatile: Flag,
        result: Output<NonAggregate>,
    }
}

fn verify_rmw(op: AtomicRmw, ir: &Ir) -> Result {
    let ty = ir.ty(op.value(ir));
    if op.bin_op(ir).keyword().starts_with('f') {
        let is_fixed = !ty.is_vector() || is_vector(ty) && !ty.is_scalable();
        ensure!(ir, op, is_fixed && is_float(ty.lane()), "expected LLVM IR floating point type");
    } else if op.bin_op(ir) == AtomicBinOp::Xchg {
        let is_scalar = ty.is_int() || is_float(ty) || is_pointer(ty);
        ensure!(
            ir,
            op,
            is_scalar && suits_atomics(op.into(), ir, ty),
            "unexpected LLVM IR type for 'xchg' bin_op"
        );
    } else {
        ensure!(
            ir,
            op,
            matches!(ty.int_width(), Some(8 | 16 | 32 | 64)),
            "expected LLVM IR integer type"
        );
    }
    ensure!(
        ir,
        op,
        op.ordering(ir).value() >= Monotonic.value(),
        "expected at least 'monotonic' ordering"
    );
    Ok(())
}

fn with_flag(ty: Type) -> Type {
    structure(&[ty, Type::I1])
}

access_op! {
    /// Writes memory if it holds what is expected. Gives what it held, and whether it was written.
    #[op(
        name = "llvm.cmpxchg",
        same_type(expected, value),
        format = "(`weak` $weak^)? (`volatile` $volatile_^)? $address `,` $expected `,` $value
                  (`syncscope` `(` $syncscope^ `)`)? $success_ordering $failure_ordering
                  attr-dict `:` type($address) `,` type($value)",
        verify = verify_exchange
    )]
    pub struct CmpXchg {
        address: Operand<Pointer>,
        expected: Operand<IntOrPointer>,
        value: Operand<IntOrPointer>,
        success_ordering: AtomicOrdering,
        failure_ordering: AtomicOrdering,
        syncscope: Option<Ident>,
        alignment: Option<i64>,
        weak: Flag,
        #[name = "volatile_"]
        volatile: Flag,
        #[ty(with_flag(value), "result #0 has an LLVM struct type consisting of the type of operand #2 and a bool")]
        result: Output<Aggregate>,
    }
}

fn verify_exchange(op: CmpXchg, ir: &Ir) -> Result {
    let failure = op.failure_ordering(ir);
    ensure!(ir, op, suits_atomics(op.into(), ir, ir.ty(op.value(ir))), "unexpected LLVM IR type");
    let is_ordered = op.success_ordering(ir).value().min(failure.value()) >= Monotonic.value();
    ensure!(ir, op, is_ordered, "ordering must be at least 'monotonic'");
    ensure!(
        ir,
        op,
        failure != Release && failure != AcqRel,
        "failure ordering cannot be 'release' or 'acq_rel'"
    );
    Ok(())
}

/// Orders the accesses around it: `llvm.fence seq_cst`.
#[op(name = "llvm.fence", format = "(`syncscope` `(` $syncscope^ `)`)? $ordering attr-dict", verify = verify_fence)]
pub struct Fence {
    ordering: AtomicOrdering,
    syncscope: Option<Ident>,
}

fn verify_fence(op: Fence, ir: &Ir) -> Result {
    let is_weak = matches!(op.ordering(ir), NotAtomic | Unordered | Monotonic);
    ensure!(ir, op, !is_weak, "can be given only acquire, release, acq_rel, and seq_cst orderings");
    Ok(())
}

/// The next variadic argument: `%x = llvm.va_arg %list : (!llvm.ptr) -> i32`.
#[op(name = "llvm.va_arg", format = "$list attr-dict `:` functional-type($list, $result)")]
pub struct VaArg {
    list: Operand<Pointer>,
    result: Output<Compatible>,
}
