//! The runner's utilities, for compiled code.

use xopt_interp::{PrintedMemRef, Utility, printed_number};
use xopt_ir::prelude::*;
use xopt_native::{byte_size, lane_bytes};

use crate::heap::Heap;
use crate::machine_code::Slot;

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

fn little_endian(bytes: &[u8]) -> Slot {
    bytes.iter().rev().fold(0, |slot, &byte| slot << 8 | Slot::from(byte))
}

/// What a utility with these arguments writes, or why that is undefined. Its result goes to `slots`.
pub(crate) fn answer(
    utility: Utility,
    inputs: &[Type],
    slots: &mut [Slot],
    heap: &Heap,
) -> Result<String, &'static str> {
    const LOST: &str = "the memref is not all in a live buffer";
    let has_data = match utility {
        Utility::Text(text) => return Ok(text.into()),
        Utility::Number(sign) => {
            return printed_number(&from_slot(inputs[0], slots[0]), sign)
                .ok_or("it depends on poison");
        }
        Utility::MemRef { has_data } => has_data,
        _ => {
            slots[0] = Utility::now().to_bits();
            return Ok(String::new());
        }
    };
    let ty = inputs[0];
    let words = match ty.rank() {
        Some(_) => Vec::from_iter(slots.iter().map(|&slot| slot as i64)),
        None => {
            let count = (slots[0] as u64 as usize).saturating_mul(16).saturating_add(24);
            let bytes = heap.read_any(slots[1] as usize, count).ok_or(LOST)?;
            bytes.chunks(8).map(|word| little_endian(word) as i64).collect()
        }
    };
    let (sizes, strides) = words[3..].split_at((words.len() - 3) / 2);
    let (element, size) = (ty.element(), byte_size(ty.element()));
    let mut read = |position: i64| {
        let bytes = heap
            .read(
                words[0] as u64,
                words[1].wrapping_add(position.wrapping_mul(size as i64)) as usize,
                size,
            )
            .ok_or(LOST)?;
        Ok(bytes
            .chunks(lane_bytes(element))
            .map(|lane| from_slot(element.lane(), little_endian(lane)))
            .collect())
    };
    PrintedMemRef { ty, address: words[1] as u64, offset: words[2], sizes, strides }
        .text(has_data.then_some(&mut read))
}
