//! The functions that the JIT supplies: the runner's utilities, and closures.

use xopt_interp::{
    Descriptor, HostFunction, LoweredUtility, RawMemory, RunValue, Utility, point_at,
    printed_number,
};
use xopt_ir::points;
use xopt_ir::prelude::*;
use xopt_native::{byte_size, descriptor_parts, storage_bytes};

use crate::Jit;
use crate::heap::{Handle, Heap};
use crate::machine_code::{Slot, copy_bytes};

pub(crate) fn to_slot(number: &Scalar) -> Slot {
    match number {
        Scalar::Int(int) => {
            int.resize(128, Sign::Unsigned).to_i128(Sign::Signed).unwrap_or(0) as Slot
        }
        Scalar::Float(float) => float.to_bits(),
        Scalar::Poison => 0,
    }
}

pub(crate) fn from_slot(lane: Type, slot: Slot) -> Scalar {
    let width = lane.width().unwrap_or(64);
    match lane.float_format() {
        Some(format) => Float::from_bits(format, slot & Slot::MAX >> (128 - width)).into(),
        None => Int::from_i128(width, slot as i128).into(),
    }
}

const LOST: &str = "the memref is not all in a live buffer";

/// Any memory of the process.
struct Unchecked;

#[allow(unsafe_code)]
impl RawMemory for Unchecked {
    fn read(&mut self, address: i64, count: usize) -> Result<Vec<u8>, String> {
        let mut bytes = vec![0; count];
        self.copy(bytes.as_mut_ptr().expose_provenance() as i64, address, count).map(|()| bytes)
    }

    fn copy(&mut self, to: i64, from: i64, count: usize) -> Result<(), String> {
        // SAFETY: an address is from the `llvm` dialect, which is not checked, or is that of a descriptor.
        unsafe { copy_bytes(to as usize, from as usize, count) }
            .ok_or_else(|| "it is given a bad address".into())
    }
}

/// That of one buffer.
struct Checked<'a>(&'a Heap, Handle);

impl RawMemory for Checked<'_> {
    fn read(&mut self, address: i64, count: usize) -> Result<Vec<u8>, String> {
        self.0.read(self.1, address as usize, count).ok_or_else(|| LOST.into())
    }

    fn copy(&mut self, _: i64, _: i64, _: usize) -> Result<(), String> {
        Err("it only reads".into())
    }
}

fn words(slots: &[Slot]) -> Vec<i64> {
    slots.iter().map(|&slot| slot as i64).collect()
}

pub(crate) fn answer_lowered(utility: LoweredUtility, slots: &[Slot]) -> Result<Vec<u8>, String> {
    utility.call(&words(slots), &mut Unchecked)
}

/// What a utility of a type writes, or why that is undefined. Its result goes to `slots`.
pub(crate) fn answer(
    utility: Utility,
    ty: Type,
    slots: &mut [Slot],
    heap: &Heap,
) -> Result<String, String> {
    let inputs = ty.signature().unwrap_or_default().0;
    match utility {
        Utility::Text(text) => Ok(text.into()),
        Utility::Number(sign) => {
            Ok(printed_number(&from_slot(inputs[0], slots[0]), sign).unwrap_or_default())
        }
        Utility::MemRef { has_data } => {
            let is_ranked = inputs[0].rank().is_some();
            let words = words(slots);
            let memref = if is_ranked {
                Descriptor::new(&words)
            } else {
                Descriptor::read(&mut Unchecked, words[0], words[1])?
            };
            memref.text(
                inputs[0].element(),
                is_ranked,
                has_data,
                &mut Checked(heap, memref.allocated as Handle),
            )
        }
        _ => {
            slots[0] = Utility::now().to_bits();
            Ok(String::new())
        }
    }
}

fn copy_of(heap: &Heap, memref: &Descriptor, element: Type) -> Result<RunValue, String> {
    let size = byte_size(element);
    let item = |point: xopt_ir::Indices| {
        let bytes = Checked(heap, memref.allocated as Handle)
            .read(memref.address(&point, size as i64), size)?;
        Ok(RunValue::Lane(
            element,
            from_slot(
                element,
                bytes.iter().rev().fold(0, |slot, &byte| slot << 8 | Slot::from(byte)),
            ),
        ))
    };
    let items = points(&memref.sizes)
        .take(RunValue::MAX_NUMBERS - 1)
        .map(item)
        .collect::<Result<_, String>>()?;
    Ok(RunValue::Array(memref.sizes.clone(), items))
}

/// The heap is not locked while the closure runs, so that it may call the module.
pub(crate) fn call_closure(
    jit: &Jit,
    closure: &HostFunction,
    ty: Type,
    slots: &mut [Slot],
) -> Result<(), String> {
    let (inputs, results) = ty.signature().unwrap_or_default();
    let mut rest = &slots[..];
    let mut args = Vec::new();
    let mut memrefs = Vec::new();
    for &ty in inputs {
        let own = rest.split_off(..descriptor_parts(ty).len()).unwrap_or_default();
        let memref = ty.is_memref().then(|| Descriptor::new(&words(own)));
        args.push(match &memref {
            Some(memref) => copy_of(&jit.heap(), memref, ty.element())?,
            None => RunValue::Lane(ty, from_slot(ty, own[0])),
        });
        memrefs.push(memref);
    }
    // A panic cannot unwind through compiled code.
    let answer =
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| closure.call(&args, results)));
    let answer = answer.map_err(|_| "the closure panicked")??;
    let mut heap = jit.heap();
    for (index, place, number) in answer.writes {
        let Some(memref) = &memrefs[index] else { continue };
        let bytes = storage_bytes(inputs[index].element(), &number);
        let address = memref.address(&point_at(&memref.sizes, place), bytes.len() as i64);
        heap.write(memref.allocated as Handle, address as usize, &bytes)
            .ok_or("it writes to a constant, or to a buffer that was freed")?;
    }
    for (slot, result) in slots.iter_mut().zip(&answer.results) {
        *slot = to_slot(result);
    }
    Ok(())
}
