//! What the ops do when they run.
//!
//! A pointer is an address of 64 bits. Buffers lie far apart and no address is used twice, so an address tells
//! its allocation, and an access that is out of bounds or too late is caught. `undef` runs as poison.

mod bytes;
mod calls;
mod values;
mod vectors;

use std::cell::OnceCell;

use xopt_interp::{Datum, Execute, Lifetime, Machine, MemRef, Memory, Stop, Structure};
use xopt_ir::prelude::*;

use crate::intrinsics::*;
use crate::*;

#[interface]
impl Structure for PointerType {
    fn is_pointer(&self) -> bool {
        true
    }
}

#[interface(ops(StructType, ArrayType))]
impl Structure for _ {
    fn part(&self, index: usize) -> Option<Type> {
        member((*self).into(), index as i64)
    }
}

/// An op that is prepared to run.
struct Step {
    op: Op,
    layout: OnceCell<DataLayout>,
}

impl From<Op> for Step {
    fn from(op: Op) -> Step {
        Step { op, layout: OnceCell::new() }
    }
}

fn layout_at(ir: &Ir, op: Op) -> Result<DataLayout, Stop> {
    let layout = DataLayout::at(ir, op);
    if layout.is_big_endian() || layout.bits_of(ptr()) != Some(64) {
        return Err(Stop::unsupported(
            "a target that is big-endian, or whose pointers do not have 64 bits",
        ));
    }
    Ok(layout)
}

#[interface(ops(
    Constant,
    Undef,
    Poison,
    Zero,
    AddressOf,
    Gep,
    ICmp,
    PtrToInt,
    IntToPtr,
    AddrSpaceCast,
    Bitcast,
    Freeze,
    ExtractValue,
    InsertValue,
    ExtractElement,
    InsertElement,
    ShuffleVector,
    Alloca,
    Load,
    Store,
    AtomicRmw,
    CmpXchg,
    Fence,
    Call,
    Switch,
    Unreachable,
    BlockTag,
    Memcpy,
    Memmove,
    Memset,
    MemcpyInline,
    MemsetInline,
    LifetimeStart,
    LifetimeEnd,
    StackSave,
    StackRestore,
    Assume,
    Trap,
    Prefetch,
    DbgDeclare,
    DbgValue,
    DbgLabel,
    NoaliasScopeDecl,
    SsaCopy,
    ThreadLocalAddress,
    SaddWithOverflow,
    UaddWithOverflow,
    SsubWithOverflow,
    UsubWithOverflow,
    SmulWithOverflow,
    UmulWithOverflow,
    Scmp,
    Ucmp,
    StepVector,
    MaskedLoad,
    MaskedStore,
    MaskedGather,
    MaskedScatter,
    VectorReduceAdd,
    VectorReduceMul,
    VectorReduceAnd,
    VectorReduceOr,
    VectorReduceXor,
    VectorReduceSmax,
    VectorReduceSmin,
    VectorReduceUmax,
    VectorReduceUmin,
    VectorReduceFadd,
    VectorReduceFmul,
    VectorReduceFmax,
    VectorReduceFmin,
    VectorReduceFmaximum,
    VectorReduceFminimum
))]
impl Execute for Step {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let op = self.op;
        if self.layout.get().is_none() {
            _ = self.layout.set(layout_at(ir, op)?);
        }
        let layout = self.layout.get().expect("it was just set");
        let operands =
            SmallVec::<[Datum; 4]>::from_iter(ir.operands(op).map(|it| m.get(it).clone()));
        let result = run(op, ir, layout, &operands, m)?;
        m.set_results(op, result)
    }
}

fn run(
    op: Op,
    ir: &Ir,
    layout: &DataLayout,
    operands: &[Datum],
    m: &mut Machine,
) -> Result<Option<Datum>, Stop> {
    let name = &ir.name(op).as_str()["llvm.".len()..];
    let result_type = || ir.ty(ir.result(op, 0));
    let address = |index: usize| bytes::address(&operands[index]);
    let length = || match ir.attr(op, "len").and_then(Attr::as_int) {
        Some(length) => Ok(length.to_u64().unwrap_or(u64::MAX)),
        None => operands[2].int(0).map(|it| it.to_u64().unwrap_or(u64::MAX)),
    };
    match name {
        "load" => return bytes::load(m.memory(), layout, address(0)?, result_type()).map(Some),
        "store" => store(m, layout, address(1)?, ir.ty(ir.operand(op, 0)), &operands[0])?,
        "alloca" => {
            let size = bytes::size_of(layout, Alloca::from_op_unchecked(op).elem_type(ir))?;
            let size = size.saturating_mul(operands[0].int(0)?.to_u64().unwrap_or(u64::MAX));
            return bytes::allocate(m.memory_mut(), size, Lifetime::Stack)
                .map(|it| Some(Datum::index(it)));
        }
        "call" => return calls::call(Call::from_op_unchecked(op), ir, layout, operands, m),
        "switch" => m.branch(Switch::from_op_unchecked(op).successor_for(ir, &operands[0].int(0)?)),
        "atomicrmw" | "cmpxchg" => {
            let ty = ir.ty(ir.operand(op, 1));
            let old = bytes::load(m.memory(), layout, address(0)?, ty)?;
            if let Some(rmw) = ir.cast::<AtomicRmw>(op) {
                store(
                    m,
                    layout,
                    address(0)?,
                    ty,
                    &values::combined(rmw.bin_op(ir), &old, &operands[1], ty)?,
                )?;
                return Ok(Some(old));
            }
            let is_expected = old.int(0)? == operands[1].int(0)?;
            if is_expected {
                store(m, layout, address(0)?, ty, &operands[2])?;
            }
            return Ok(Some(Datum::pair(old, Scalar::from(is_expected))));
        }
        "intr.memcpy" | "intr.memmove" | "intr.memcpy.inline" => {
            bytes::copy(m, address(0)?, address(1)?, length()?)?
        }
        "intr.memset" | "intr.memset.inline" => {
            bytes::fill(m, address(0)?, &operands[1], length()?)?
        }
        "intr.stacksave" => return Ok(Some(Datum::index(m.memory().stack_depth() as i64))),
        "intr.stackrestore" => m.memory_mut().unwind(address(0)? as usize),
        "intr.assume" if operands[0].int(0)?.is_zero() => {
            return Err(Stop::undefined("what is assumed does not hold"));
        }
        "intr.trap" => return Err(Stop::aborted("trap")),
        "unreachable" => return Err(Stop::undefined("it is reached")),
        "freeze" => {
            let mut was_poison = false;
            let frozen = values::frozen(&operands[0], result_type(), &mut was_poison)?;
            if was_poison {
                m.unspecified("poison is frozen to any value");
            }
            return Ok(Some(frozen));
        }
        _ if name.starts_with("intr.masked.") => {
            return vectors::masked_access(op, ir, layout, operands, m);
        }
        _ if ir.results(op).len() == 0 => {}
        _ => {
            if name == "ptrtoint" {
                m.unspecified("it takes an address");
            }
            m.charge(bytes::weight(result_type()))?;
            return values::compute(op, ir, layout, operands, m.memory_mut()).map(Some);
        }
    }
    Ok(None)
}

fn store(
    m: &mut Machine,
    layout: &DataLayout,
    address: i64,
    ty: Type,
    datum: &Datum,
) -> Result<(), Stop> {
    fn has_pointer(ty: Type) -> bool {
        StructType::of(ty)
            .map_or_else(|| is_pointer(flattened(ty).0), |it| it.fields().any(has_pointer))
    }
    if has_pointer(ty) && m.memory().bytes_at(address)?.1 != Lifetime::Stack {
        m.unspecified("it leaves an address in memory");
    }
    m.charge(bytes::weight(ty))?;
    bytes::store(m.memory_mut(), layout, address, ty, datum)
}

#[interface]
impl xopt_interp::Global for Global {
    fn create(&self, ir: &Ir, memory: &mut Memory) -> Result<MemRef, Stop> {
        if self.value(ir).is_none()
            && self.initializer(ir).is_none()
            && matches!(self.linkage(ir), Linkage::External | Linkage::ExternWeak)
        {
            return Err(Stop::unsupported(format_args!(
                "@{} is defined elsewhere",
                self.sym_name(ir)
            )));
        }
        let size = bytes::size_of(&layout_at(ir, (*self).into())?, self.global_type(ir))?;
        let address = bytes::allocate(memory, size, Lifetime::Global)?;
        Ok(memory.bytes_at(address)?.0)
    }

    fn initialize(&self, ir: &Ir, memory: &mut Memory, buffer: &MemRef) -> Result<(), Stop> {
        let layout = layout_at(ir, (*self).into())?;
        let ty = self.global_type(ir);
        let datum = match (self.value(ir), self.initializer(ir)) {
            (Some(value), _) => values::constant(ir, value, ty)?,
            (_, Some(block)) => values::initial_value(ir, &layout, block, memory)?,
            _ if self.linkage(ir) == Linkage::Common => {
                values::constant(ir, attrs::ZeroAttr::new().into(), ty)?
            }
            _ => Datum::POISON,
        };
        // Padding is zero in an object file.
        (0..buffer.sizes[0]).try_for_each(|at| memory.store(buffer, at, &Int::new(8, 0).into()))?;
        bytes::store(memory, &layout, memory.address(buffer).unwrap_or(0), ty, &datum)?;
        if self.constant(ir) {
            memory.freeze(buffer);
        }
        Ok(())
    }

    fn is_constant(&self, ir: &Ir) -> bool {
        self.constant(ir)
    }
}
