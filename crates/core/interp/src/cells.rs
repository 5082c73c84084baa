//! Elements as bytes: what buffers and tensors are made of.

use std::ops::Range;

use rustc_hash::FxHashMap;
use xopt_ir::prelude::*;

use crate::{Datum, Stop};

/// The bytes that an element takes if it is no number, such as a memref in a memref.
const OBJECT_BYTES: usize = 64;

/// The type of each half of a complex number.
pub(crate) fn complex_part(ty: Type) -> Option<Type> {
    if let TypeKind::Complex(part) = *ty.kind() { Some(part) } else { None }
}

/// `None` for an element that is not made of numbers.
fn lane_bytes(element: Type) -> Option<usize> {
    if element.is_tensor() { None } else { element.lane().number_bytes() }
}

pub(crate) fn element_bytes(element: Type) -> usize {
    match complex_part(element) {
        Some(part) => 2 * element_bytes(part),
        None => lane_bytes(element).and(element.element_bytes()).unwrap_or(OBJECT_BYTES),
    }
}

/// What was never written is poison.
#[derive(Clone, Debug)]
pub(crate) struct Cells {
    bytes: Vec<u8>,
    /// Whether each byte is other than poison.
    defined: Vec<bool>,
    /// The elements that are not numbers, or not known, by their first byte.
    objects: FxHashMap<usize, Datum>,
}

impl Cells {
    pub(crate) fn new(len: usize) -> Cells {
        Cells { bytes: vec![0; len], defined: vec![false; len], objects: FxHashMap::default() }
    }

    /// In bytes.
    pub(crate) fn len(&self) -> usize {
        self.bytes.len()
    }

    /// The element that begins at the byte `start`.
    #[inline]
    pub(crate) fn load(&self, element: Type, start: usize) -> Datum {
        if !self.objects.is_empty()
            && let Some(symbolic) = self.objects.get(&start).filter(|it| it.is_symbolic())
            && complex_part(element).is_none()
        {
            return symbolic.clone();
        }
        if let Some(width) = element.width() {
            return self.read(element, width, start).into();
        }
        if let Some(part) = complex_part(element) {
            return Datum::pair(
                self.load(part, start),
                self.load(part, start + element_bytes(part)),
            );
        }
        let lane = element.lane();
        match lane.width() {
            Some(width) if element.is_vector() => {
                let read = |index| self.read(lane, width, start + element.lane_offset(index));
                Datum::Lanes((0..element.lane_count()).map(read).collect())
            }
            _ => self.objects.get(&start).cloned().unwrap_or(Datum::POISON),
        }
    }

    #[inline]
    pub(crate) fn store(&mut self, element: Type, start: usize, datum: &Datum) -> Result<(), Stop> {
        if let Some(part) = complex_part(element) {
            self.store(part, start, &datum.part(0)?)?;
            return self.store(part, start + element_bytes(part), &datum.part(1)?);
        }
        let (Some(size), false) = (lane_bytes(element), datum.is_symbolic()) else {
            self.objects.insert(start, datum.clone());
            return Ok(());
        };
        if !self.objects.is_empty() && self.objects.get(&start).is_some_and(Datum::is_symbolic) {
            self.objects.remove(&start);
        }
        for lane in 0..element.lane_count() {
            let start = start + element.lane_offset(lane);
            self.write(start..start + size, &datum.lane(lane)?);
        }
        Ok(())
    }

    /// Sets the bytes from `start`, which are then not poison.
    pub(crate) fn copy_in(&mut self, start: usize, bytes: &[u8]) {
        self.bytes[start..][..bytes.len()].copy_from_slice(bytes);
        self.defined[start..][..bytes.len()].fill(true);
    }

    fn read(&self, lane: Type, width: u32, start: usize) -> Scalar {
        let range = start..start + width.div_ceil(8) as usize;
        if self.defined[range.clone()].contains(&false) {
            return Scalar::Poison;
        }
        let bytes = &self.bytes[range];
        let bits = || bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
        match lane.float_format() {
            Some(format) => Float::from_bits(format, bits()).into(),
            None if width <= 64 => Int::new(width, bits() as i64).into(),
            None => Int::from_le_bytes(width, bytes).into(),
        }
    }

    fn write(&mut self, range: Range<usize>, lane: &Scalar) {
        self.defined[range.clone()].fill(*lane != Scalar::Poison);
        let bytes = &mut self.bytes[range];
        let mut put = |source: &[u8]| {
            bytes
                .iter_mut()
                .zip(source.iter().chain([0].iter().cycle()))
                .for_each(|(to, from)| *to = *from);
        };
        match lane {
            Scalar::Poison => {}
            Scalar::Float(float) => put(&float.to_bits().to_le_bytes()),
            Scalar::Int(int) if let Some(word) = int.to_u64() => put(&word.to_le_bytes()),
            Scalar::Int(int) => {
                let mut wide = Vec::new();
                int.append_le_bytes(&mut wide);
                put(&wide);
            }
        }
    }
}
