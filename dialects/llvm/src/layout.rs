//! Sizes, alignments and offsets, by LLVM's rules.

use xopt_ir::prelude::*;

use crate::dlti::Spec;
use crate::types::{ArrayType, PointerType, PpcFp128Type, StructType, is_vector};

/// How a target lays values out in memory. What a module leaves unsaid is as on x86-64 and AArch64.
///
/// Sizes and alignments are in bytes. A type has none if it cannot be in memory, or is scalable or absurdly large.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DataLayout {
    is_big_endian: bool,
    /// A width and its alignment. In each list, later entries win.
    integers: Vec<(u64, u64)>,
    floats: Vec<(u64, u64)>,
    vectors: Vec<(u64, u64)>,
    /// An address space, its pointers' width, and their alignment.
    pointers: Vec<(u64, u64, u64)>,
    /// The least alignment of a struct.
    aggregates: u64,
}

fn bytes(bits: u64) -> u64 {
    bits.div_ceil(8).max(1)
}

fn find(entries: &[(u64, u64)], width: u64) -> Option<u64> {
    entries.iter().rev().find(|it| it.0 == width).map(|it| it.1)
}

impl DataLayout {
    /// The layout at an op, or in it: what `dlti.dl_spec` and `llvm.data_layout` say on the ops around.
    pub fn at(ir: &Ir, op: impl Into<Op>) -> DataLayout {
        let op = op.into();
        let mut layout = DataLayout::default();
        let outward = SmallVec::<[Op; 8]>::from_iter(std::iter::once(op).chain(ir.ancestors(op)));
        for &around in outward.iter().rev() {
            let find = |name: &str| {
                ir.discardable_attrs(around).iter().find(|it| it.0 == name).map(|it| it.1)
            };
            if let Some(spec) = find("dlti.dl_spec").and_then(Spec::of) {
                layout.read_spec(spec);
            }
            if let Some(text) = find("llvm.data_layout").and_then(Attr::as_string) {
                text.to_string().split('-').for_each(|part| layout.read_part(part));
            }
        }
        layout
    }

    fn read_spec(&mut self, spec: Spec) {
        for entry in spec.entries() {
            let Some(ty) = Type::from_attr(entry.key()) else {
                if entry.key().as_string().is_some_and(|key| key == "dlti.endianness") {
                    self.is_big_endian = entry.value() == Attr::string("big");
                }
                continue;
            };
            match (entry.numbers().as_deref(), PointerType::of(ty), ty.width()) {
                (Some(&[width, abi, ..]), Some(it), _) => {
                    self.pointers.push((it.address_space().into(), width, bytes(abi)))
                }
                (Some(&[abi, ..]), _, Some(width)) if ty.is_int() => {
                    self.integers.push((width.into(), bytes(abi)))
                }
                (Some(&[abi, ..]), _, Some(width)) => self.floats.push((width.into(), bytes(abi))),
                (Some(&[abi, ..]), ..) if StructType::of(ty).is_some() => {
                    self.aggregates = bytes(abi)
                }
                _ => {}
            }
        }
    }

    /// Reads a part of LLVM's layout string, such as `i64:64`.
    fn read_part(&mut self, part: &str) {
        let Some((kind, rest)) = part.split_at_checked(1) else { return };
        let number = |text: &str| {
            if text.is_empty() { Some(0) } else { text.parse::<u32>().ok().map(u64::from) }
        };
        let numbers: Option<Vec<u64>> = rest.split(':').map(number).collect();
        match (kind, numbers.as_deref()) {
            ("e" | "E", _) => self.is_big_endian = kind == "E",
            ("p", Some(&[space, width, abi, ..])) => self.pointers.push((space, width, bytes(abi))),
            ("i", Some(&[width, abi, ..])) => self.integers.push((width, bytes(abi))),
            ("f", Some(&[width, abi, ..])) => self.floats.push((width, bytes(abi))),
            ("v", Some(&[width, abi, ..])) => self.vectors.push((width, bytes(abi))),
            ("a", Some(&[_, abi, ..])) => self.aggregates = bytes(abi),
            _ => {}
        }
    }

    /// Whether the most significant byte comes first.
    pub fn is_big_endian(&self) -> bool {
        self.is_big_endian
    }

    fn pointer(&self, ty: PointerType) -> (u64, u64) {
        let of = |space: u64| self.pointers.iter().rev().find(|it| it.0 == space);
        of(ty.address_space().into()).or_else(|| of(0)).map_or((64, 8), |it| (it.1, it.2))
    }

    /// The bits in a number, a pointer or a vector.
    pub fn bits_of(&self, ty: Type) -> Option<u64> {
        if let Some(pointer) = PointerType::of(ty) {
            return Some(self.pointer(pointer).0);
        }
        if is_vector(ty) && !ty.is_scalable() {
            return self.bits_of(ty.element())?.checked_mul(ty.element_count()? as u64);
        }
        if PpcFp128Type::of(ty).is_some() {
            return Some(128);
        }
        if ty.is_int() || ty.is_float() { ty.width().map(u64::from) } else { None }
    }

    /// An integer with no entry is aligned as the next wider one, or else as the widest.
    fn integer_alignment(&self, width: u64) -> u64 {
        let widths = || [8, 16, 32, 64, 128].into_iter().chain(self.integers.iter().map(|it| it.0));
        let like = widths().filter(|&it| it >= width).min().or(widths().max()).unwrap_or(8);
        find(&self.integers, like).unwrap_or(bytes(like))
    }

    /// The size and the alignment of a type.
    fn measure(&self, ty: Type) -> Option<(u64, u64)> {
        if let Some(array) = ArrayType::of(ty) {
            let (size, alignment) = self.measure(array.element())?;
            return Some((size.checked_mul(array.length() as u64)?, alignment));
        }
        if let Some(fields) = StructType::of(ty) {
            return self.place_fields(fields, |_| ());
        }
        let bits = self.bits_of(ty)?;
        let alignment = match PointerType::of(ty) {
            Some(pointer) => self.pointer(pointer).1,
            None if ty.is_int() => self.integer_alignment(bits),
            None => {
                let entries = if ty.is_vector() { &self.vectors } else { &self.floats };
                find(entries, bits).or(bytes(bits).checked_next_power_of_two())?
            }
        };
        Some((bytes(bits).checked_next_multiple_of(alignment)?, alignment))
    }

    /// Tells `place` the offset of each field, and gives the size and the alignment of the whole.
    fn place_fields(&self, ty: StructType, mut place: impl FnMut(u64)) -> Option<(u64, u64)> {
        if !ty.has_body() {
            return None;
        }
        let mut end = 0u64;
        let mut strictest = 1;
        for field in ty.fields() {
            let (size, alignment) = self.measure(field)?;
            let alignment = if ty.is_packed() { 1 } else { alignment };
            let offset = end.checked_next_multiple_of(alignment)?;
            place(offset);
            end = offset.checked_add(size)?;
            strictest = strictest.max(alignment);
        }
        let alignment = if ty.is_packed() { 1 } else { strictest.max(self.aggregates) };
        Some((end.checked_next_multiple_of(alignment)?, alignment))
    }

    /// The distance between two in an array, as C's `sizeof`.
    pub fn size_of(&self, ty: Type) -> Option<u64> {
        Some(self.measure(ty)?.0)
    }

    /// The bytes that a load or a store touches, which leaves out the padding of a number or a vector.
    pub fn store_size_of(&self, ty: Type) -> Option<u64> {
        self.bits_of(ty).map(bytes).or_else(|| self.size_of(ty))
    }

    /// The alignment that the ABI requires.
    pub fn align_of(&self, ty: Type) -> Option<u64> {
        Some(self.measure(ty)?.1)
    }

    /// Where each field of a struct begins.
    pub fn field_offsets(&self, ty: StructType) -> Option<Vec<u64>> {
        let mut offsets = Vec::with_capacity(ty.fields().len());
        self.place_fields(ty, |offset| offsets.push(offset))?;
        Some(offsets)
    }

    /// Where a field of a struct, or an element of an array or a vector, begins. An array's may lie outside it.
    pub fn offset_of(&self, ty: Type, index: i64) -> Option<i64> {
        if let Some(fields) = StructType::of(ty) {
            return (*self.field_offsets(fields)?.get(usize::try_from(index).ok()?)?)
                .try_into()
                .ok();
        }
        let element = ArrayType::of(ty).map_or(ty.element(), ArrayType::element);
        i64::try_from(self.size_of(element)?).ok()?.checked_mul(index)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::types::{array, ptr, structure};

    fn layout(attributes: &str) -> DataLayout {
        let ir: Ir = format!("module attributes {{{attributes}}} {{}}").parse().unwrap();
        DataLayout::at(&ir, ir.root())
    }

    #[test]
    fn structs_are_padded_as_in_c() {
        let ty = structure(&[Type::I8, Type::I64, array(3, Type::int(16)), ptr(), Type::I1]);
        let fields = StructType::of(ty).unwrap();
        let host = DataLayout::default();
        assert_eq!(host.field_offsets(fields).unwrap(), [0, 8, 16, 24, 32]);
        assert_eq!((host.size_of(ty), host.align_of(ty)), (Some(40), Some(8)));
        let packed = StructType::new(None, fields.body(), true, false);
        assert_eq!(host.field_offsets(packed).unwrap(), [0, 1, 9, 15, 23]);
        for small in [
            layout(r#"llvm.data_layout = "e-p:32:32-i64:32:64""#),
            layout(
                "dlti.dl_spec = #dlti.dl_spec<!llvm.ptr = dense<32> : vector<3xi64>, i64 = dense<32> : vector<1xi64>>",
            ),
        ] {
            assert_eq!(small.field_offsets(fields).unwrap(), [0, 4, 12, 20, 24]);
            assert_eq!(small.size_of(ty), Some(28));
        }
    }

    #[test]
    fn odd_sizes_round_up() {
        let host = DataLayout::default();
        let sizes = |ty| (host.store_size_of(ty), host.size_of(ty));
        assert_eq!(sizes(Type::int(24)), (Some(3), Some(4)));
        assert_eq!(sizes(Type::int(200)), (Some(25), Some(32)));
        assert_eq!(sizes(Type::vector(&[3], Type::F32)), (Some(12), Some(16)));
        assert_eq!(sizes(array(1 << 62, Type::I64)), (None, None));
    }
}
