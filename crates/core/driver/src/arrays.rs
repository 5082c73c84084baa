//! Arrays in files: NumPy's `.npy`, and `.safetensors`.

use std::error::Error;
use std::fs;
use std::path::Path;

use npyz::{DType, Endianness, NpyHeader, Order, WriteOptions, WriterBuilder};
use safetensors::tensor::Metadata;
use safetensors::{Dtype, SafeTensors};
use xopt_interp::RunValue;
use xopt_ir::prelude::*;
use xopt_ir::{Bytes, points};

pub(crate) type Outcome<T> = std::result::Result<T, Box<dyn Error>>;

/// Each type of element: in MLIR, for NumPy, and for safetensors.
#[rustfmt::skip]
const ELEMENTS: &[(&str, &str, Dtype)] = &[
    ("i1", "|b1", Dtype::BOOL), ("f16", "<f2", Dtype::F16), ("bf16", "", Dtype::BF16), ("f32", "<f4", Dtype::F32), ("f64", "<f8", Dtype::F64),
    ("i8", "|i1", Dtype::I8), ("i16", "<i2", Dtype::I16), ("i32", "<i4", Dtype::I32), ("i64", "<i8", Dtype::I64),
    ("ui8", "|u1", Dtype::U8), ("ui16", "<u2", Dtype::U16), ("ui32", "<u4", Dtype::U32), ("ui64", "<u8", Dtype::U64),
];

/// Little-endian elements in row-major order.
pub(crate) struct Array {
    pub(crate) ty: Type,
    pub(crate) bytes: Bytes,
}

/// The type that files have for an element.
fn stored_type(element: Type) -> Type {
    match element.kind() {
        TypeKind::Int { sign: Some(Sign::Unsigned), .. } => element,
        _ => element.int_width().map_or(element, Type::int),
    }
}

impl Array {
    fn new(element: &str, shape: impl Iterator<Item = u64>, bytes: Bytes) -> Outcome<Array> {
        let shape: Vec<i64> = shape.map(i64::try_from).collect::<std::result::Result<_, _>>()?;
        let ty = Type::tensor(&shape, element.parse::<Type>()?);
        let needed = ty
            .element_count()
            .zip(ty.element().number_bytes())
            .and_then(|(count, each)| count.checked_mul(each));
        if needed != Some(bytes.len()) {
            return Err(
                format!("it has {} bytes of data, which is not a '{ty}'", bytes.len()).into()
            );
        }
        // Any byte but zero is true.
        let bytes = if ty.element() == Type::I1 {
            Vec::from_iter(bytes.iter().map(|&it| u8::from(it != 0))).into()
        } else {
            bytes
        };
        Ok(Array { ty, bytes })
    }

    pub(crate) fn read_npy(path: &Path) -> Outcome<Array> {
        let file = Bytes::from(fs::read(path)?);
        let mut data = &file[..];
        let header = NpyHeader::from_reader(&mut data)?;
        let DType::Plain(dtype) = header.dtype() else {
            return Err("its elements are records".into());
        };
        if dtype.endianness() == Endianness::Big {
            return Err(format!(
                "its elements are big-endian ('{dtype}'), and must be little-endian"
            )
            .into());
        }
        let known = ELEMENTS.iter().find(|it| it.1 == dtype.to_string());
        let element = known
            .ok_or_else(|| format!("its elements are '{dtype}', which are no plain numbers"))?
            .0;
        let array = Array::new(
            element,
            header.shape().iter().copied(),
            file.slice(file.len() - data.len()..),
        )?;
        if header.order() == Order::C || data.is_empty() {
            return Ok(array);
        }
        let size = array.ty.element().number_bytes().unwrap_or(1);
        let place = |point: &[i64]| {
            point
                .iter()
                .zip(header.strides())
                .map(|(&index, &stride)| index as usize * stride as usize)
                .sum::<usize>()
        };
        let bytes = Vec::from_iter(
            points(array.ty.dims())
                .flat_map(|point| &data[place(&point) * size..][..size])
                .copied(),
        );
        Ok(Array { bytes: bytes.into(), ..array })
    }

    /// The elements as a value of a type. An integer with no sign takes either kind.
    pub(crate) fn as_type(&self, wanted: Type) -> Outcome<Dense> {
        let [own, element] = [self.ty, wanted].map(Type::element);
        let is_signless = matches!(element.kind(), TypeKind::Int { sign: None, .. });
        let has_elements =
            own == stored_type(element) || is_signless && own.int_width() == element.int_width();
        let has_shape = if wanted.is_shaped() {
            self.ty.has_compatible_shape(wanted)
        } else {
            self.ty.rank() == Some(0)
        };
        let dense = Dense::from_bytes(self.ty.with_element(element), self.bytes.clone())
            .filter(|_| has_elements && has_shape);
        Ok(dense.ok_or_else(|| format!("it is a '{}', but a '{wanted}' is needed", self.ty))?)
    }
}

/// A `.safetensors` file.
pub(crate) struct Tensors {
    metadata: Metadata,
    data: Bytes,
}

impl Tensors {
    pub(crate) fn read(path: &Path) -> Outcome<Tensors> {
        let file = Bytes::from(fs::read(path)?);
        let (_, metadata) = SafeTensors::read_metadata(&file)?;
        Ok(Tensors { data: file.slice(file.len() - metadata.data_len()..), metadata })
    }

    pub(crate) fn get(&self, name: &str) -> Option<Outcome<Array>> {
        let info = self.metadata.info(name)?;
        let Some((element, ..)) = ELEMENTS.iter().find(|it| it.2 == info.dtype) else {
            return Some(Err(
                format!("its elements are {}, which cannot be read", info.dtype).into()
            ));
        };
        let (start, end) = info.data_offsets;
        Some(Array::new(
            element,
            info.shape.iter().map(|&size| size as u64),
            self.data.slice(start..end),
        ))
    }
}

/// The bytes of a `.npy` file that holds a result of a type.
pub(crate) fn to_npy(value: &RunValue, ty: Type) -> Outcome<Vec<u8>> {
    let name = stored_type(ty.element()).to_string();
    let known = ELEMENTS.iter().find(|it| it.0 == name && !it.1.is_empty());
    let dtype =
        DType::Plain(known.ok_or_else(|| format!("NumPy has no '{}'", ty.element()))?.1.parse()?);
    let (shape, items) = match value {
        RunValue::Array(shape, items) => {
            (Vec::from_iter(shape.iter().map(|&size| size as u64)), &items[..])
        }
        one => (Vec::new(), std::slice::from_ref(one)),
    };
    let mut file = WriteOptions::new_header_only()
        .dtype(dtype)
        .shape(&shape)
        .writer(Vec::new())
        .write_header_only()?;
    for item in items {
        match item {
            RunValue::Lane(_, Scalar::Int(int)) => int.append_le_bytes(&mut file),
            RunValue::Lane(_, Scalar::Float(float)) => {
                file.extend(&float.to_bits().to_le_bytes()[..float.format().width() as usize / 8])
            }
            _ => return Err("an element is poison".into()),
        }
    }
    if shape.iter().try_fold(1u64, |count, &size| count.checked_mul(size))
        != Some(items.len() as u64)
    {
        return Err("it is too large, or leaves its buffer".into());
    }
    Ok(file)
}
