//! The utilities of `mlir-runner` as a lowered program calls them: with addresses and bare bits.

use xopt_ir::prelude::*;
use xopt_ir::{Indices, points};

use crate::Structure;
use crate::runner::{PrintedMemRef, memref_utility, printed_number};

/// No descriptor is taken to have more dimensions.
const MAX_RANK: i64 = 1 << 10;

/// An engine's memory, by address. An error says why the access is undefined.
pub trait RawMemory {
    /// The bytes from an address on.
    fn read(&mut self, address: i64, count: usize) -> Result<Vec<u8>, String>;

    /// Copies bytes as they are, written or not.
    fn copy(&mut self, to: i64, from: i64, count: usize) -> Result<(), String>;
}

/// As a [`Utility`](crate::Utility), for a function of the `llvm` dialect.
#[derive(Clone, Copy, Debug)]
pub struct LoweredUtility(Kind);

#[derive(Clone, Copy, Debug)]
enum Kind {
    String,
    Half(FloatFormat),
    /// With no rank, it takes a rank and an address, or the address of those two.
    MemRef {
        element: Type,
        rank: Option<usize>,
        has_data: bool,
    },
    Copy,
}

impl LoweredUtility {
    /// The one of this name, if a function of that type can be it.
    pub fn find(name: &str, inputs: &[Type], results: &[Type]) -> Option<LoweredUtility> {
        let letter = |&ty: &Type| match ty.int_width() {
            Some(16) => 'h',
            Some(64) => 'i',
            _ if ty.interface::<dyn Structure>().is_some_and(|it| it.is_pointer()) => 'p',
            _ => '?',
        };
        let letters = String::from_iter(inputs.iter().map(letter));
        let kind = match (name, &*letters) {
            _ if !results.is_empty() => return None,
            ("printString", "p") => Kind::String,
            ("printF16", "h") => Kind::Half(FloatFormat::F16),
            ("printBF16", "h") => Kind::Half(FloatFormat::BF16),
            ("memrefCopy", "ipp") => Kind::Copy,
            (_, "ip" | "p") => {
                let plain = if letters == "p" { name.strip_prefix("_mlir_ciface_")? } else { name };
                let (element, rank, has_data) = memref_utility(plain)?;
                Kind::MemRef { element, rank: rank.filter(|_| letters == "p"), has_data }
            }
            _ => return None,
        };
        Some(LoweredUtility(kind))
    }

    /// Does its work on these arguments, and gives what it prints.
    pub fn call(self, args: &[i64], memory: &mut dyn RawMemory) -> Result<Vec<u8>, String> {
        match self.0 {
            Kind::String => {
                let mut text = Vec::new();
                while let [byte @ 1..=255] =
                    memory.read(args[0].wrapping_add(text.len() as i64), 1)?[..]
                {
                    text.push(byte);
                }
                Ok(text)
            }
            Kind::Half(format) => {
                let float = Float::from_bits(format, (args[0] as u16).into());
                Ok(printed_number(&float.into(), Sign::Signed).unwrap_or_default().into())
            }
            Kind::MemRef { element, rank, has_data } => {
                let memref = match (rank, args) {
                    (Some(rank), _) => Descriptor::read(memory, rank as i64, args[0])?,
                    (None, &[rank, address]) => Descriptor::read(memory, rank, address)?,
                    (None, _) => Descriptor::read_unranked(memory, args[0])?,
                };
                memref.text(element, rank.is_some(), has_data, memory).map(String::into_bytes)
            }
            Kind::Copy => {
                let from = Descriptor::read_unranked(memory, args[1])?;
                let to = Descriptor::read_unranked(memory, args[2])?;
                let size =
                    usize::try_from(args[0]).map_err(|_| "the size of an element is negative")?;
                for point in points(&from.sizes) {
                    memory.copy(
                        to.address(&point, args[0]),
                        from.address(&point, args[0]),
                        size,
                    )?;
                }
                Ok(Vec::new())
            }
        }
    }
}

/// A ranked memref, as MLIR lays it out.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Descriptor {
    pub allocated: i64,
    pub aligned: i64,
    pub offset: i64,
    pub sizes: Indices,
    pub strides: Indices,
}

fn words(memory: &mut dyn RawMemory, address: i64, count: usize) -> Result<Vec<i64>, String> {
    let bytes = memory.read(address, 8 * count)?;
    Ok(bytes.as_chunks().0.iter().map(|&word| i64::from_le_bytes(word)).collect())
}

impl Descriptor {
    /// One from its words, of which there are three and then two for each dimension.
    pub fn new(words: &[i64]) -> Descriptor {
        let (sizes, strides) = words[3..].split_at((words.len() - 3) / 2);
        Descriptor {
            allocated: words[0],
            aligned: words[1],
            offset: words[2],
            sizes: sizes.into(),
            strides: strides.into(),
        }
    }

    /// The one at an address.
    pub fn read(memory: &mut dyn RawMemory, rank: i64, address: i64) -> Result<Descriptor, String> {
        if !(0..=MAX_RANK).contains(&rank) {
            return Err(format!("a memref has the rank {rank}"));
        }
        Ok(Descriptor::new(&words(memory, address, 3 + 2 * rank as usize)?))
    }

    fn read_unranked(memory: &mut dyn RawMemory, address: i64) -> Result<Descriptor, String> {
        let head = words(memory, address, 2)?;
        Descriptor::read(memory, head[0], head[1])
    }

    /// Where the element at a point is, if each takes `size` bytes. The sum wraps.
    pub fn address(&self, point: &[i64], size: i64) -> i64 {
        let steps = point.iter().zip(&self.strides).map(|(index, &by)| index.wrapping_mul(by));
        self.aligned.wrapping_add(steps.fold(self.offset, i64::wrapping_add).wrapping_mul(size))
    }

    /// What `printMemrefF32` and its kin write of it.
    pub fn text(
        &self,
        element: Type,
        is_ranked: bool,
        has_data: bool,
        memory: &mut dyn RawMemory,
    ) -> Result<String, String> {
        let (lane, count) = match *element.kind() {
            TypeKind::Complex(part) => (part, 2),
            _ => (element.lane(), element.lane_count()),
        };
        let lane_bytes = lane.number_bytes().ok_or("its elements are not numbers")?;
        let size = element.element_bytes().unwrap_or(count * lane_bytes);
        let number = |bytes: &[u8]| {
            let bits = Int::from_le_bytes(8 * lane_bytes as u32, bytes);
            match lane.float_format() {
                Some(format) => Float::from_bits(
                    format,
                    bits.to_i128(Sign::Signed).unwrap_or(0) as u128
                        & u128::MAX >> (128 - format.width()),
                )
                .into(),
                None => Scalar::from(bits.resize(lane.width().unwrap_or(64), Sign::Unsigned)),
            }
        };
        let mut read = |position: i64| {
            let address = self.aligned.wrapping_add(position.wrapping_mul(size as i64));
            Ok(memory.read(address, count * lane_bytes)?.chunks(lane_bytes).map(number).collect())
        };
        let shape = is_ranked.then_some(&self.sizes[..]);
        let open = shape.map(|sizes| vec![DYNAMIC; sizes.len()]);
        let ty = Type::new(TypeKind::MemRef {
            shape: open.as_deref(),
            element,
            layout: None,
            space: None,
        });
        let Descriptor { aligned, offset, ref sizes, ref strides, .. } = *self;
        PrintedMemRef { ty, address: aligned as u64, offset, sizes, strides }
            .text(has_data.then_some(&mut read))
    }
}
