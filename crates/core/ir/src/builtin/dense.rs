//! Constant vectors and tensors.

use bytes::Bytes;
use xopt_num::{Float, Int};

use super::blob::{Blob, Blobs, PERMANENT};
use crate::{Attr, AttrKind, Scalar, Type, TypeKind};

/// A constant vector or tensor of integers, floats or complex numbers.
///
/// Equal elements are stored once, so a splat costs the same at any size.
/// Cloning shares the elements. [`Ir::dense_attr`](crate::Ir::dense_attr) makes an attribute of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dense {
    ty: Type,
    bytes: Bytes,
}

/// A constant of more bytes than this, other than a splat, is held as a [`Blob`].
const MAX_INTERNED_BYTES: usize = 1024;

/// The most that a `sparse` constant may take once its zeros are written out.
const MAX_EXPANDED_BYTES: usize = 256 << 20;

/// Where the elements of a `dense` attribute are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Storage<'a> {
    Interned(&'a [u8]),
    Blob { id: u64, len: usize },
}

/// The elements of a `dense` attribute: see [`Attr::as_dense`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DenseBits<'a>(pub(super) Storage<'a>);

/// The bytes that one element takes, for the types that [`Dense`] holds.
pub(crate) fn element_bytes(element: Type) -> Option<usize> {
    match element.kind() {
        TypeKind::Complex(part) => element_bytes(*part).map(|bytes| 2 * bytes),
        _ => element.width().map(|width| width.div_ceil(8).max(1) as usize),
    }
}

/// Reads a little-endian integer or float.
pub(crate) fn scalar_from_bytes(ty: Type, bytes: &[u8]) -> Option<Scalar> {
    if let Some(format) = ty.float_format() {
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
        return Some(Float::from_bits(format, bits).into());
    }
    Some(Int::from_le_bytes(ty.int_width()?, bytes).into())
}

impl Scalar {
    /// Appends the bytes that [`Dense`] stores. Panics unless this is a value of type `ty`.
    #[track_caller]
    pub(crate) fn append_bytes(&self, ty: Type, out: &mut Vec<u8>) {
        match self {
            Scalar::Int(int) if ty.int_width() == Some(0) && int.width() == 0 => out.push(0),
            Scalar::Int(int) if ty.int_width() == Some(int.width()) => int.append_le_bytes(out),
            Scalar::Float(float) if ty.float_format() == Some(float.format()) => {
                let len = float.format().width().div_ceil(8) as usize;
                out.extend_from_slice(&float.to_bits().to_le_bytes()[..len]);
            }
            _ => panic!("{self:?} is not of type {ty}"),
        }
    }
}

impl Dense {
    /// A constant of a static shape, from all its elements in row-major order or from just one.
    /// Panics if they do not suit the type.
    #[track_caller]
    pub fn new(ty: Type, elements: impl IntoIterator<Item = Scalar>) -> Dense {
        let mut bytes = Vec::new();
        elements.into_iter().for_each(|lane| lane.append_bytes(ty.element(), &mut bytes));
        match Dense::from_bytes(ty, bytes) {
            Some(dense) => dense,
            None => panic!("{ty} is not a static shape with this many elements"),
        }
    }

    /// A constant from little-endian elements, each padded to whole bytes: all of them, or one.
    pub fn from_bytes(ty: Type, bytes: impl Into<Bytes>) -> Option<Dense> {
        let bytes: Bytes = bytes.into();
        let size = element_bytes(ty.element())?;
        let is_whole = Some(bytes.len()) == ty.element_count().and_then(|it| it.checked_mul(size));
        if !is_whole && (bytes.len() != size || !ty.has_static_shape()) {
            return None;
        }
        let is_splat = !bytes.is_empty() && bytes[size..] == bytes[..bytes.len() - size];
        Some(Dense { ty, bytes: if is_splat { bytes.slice(..size) } else { bytes } })
    }

    pub(crate) fn into_attr(self, owner: &Blobs) -> Attr {
        let ty = self.ty;
        let len = self.bytes.len();
        let attr = |storage| Attr::new(AttrKind::Dense { ty, bits: DenseBits(storage) });
        if len <= MAX_INTERNED_BYTES || self.is_splat() {
            return attr(Storage::Interned(&self.bytes));
        }
        let blob = Blob::intern(self.bytes.clone());
        let id = blob.id;
        owner.hold(blob);
        attr(Storage::Blob { id, len })
    }

    /// The vector or tensor type.
    pub fn ty(&self) -> Type {
        self.ty
    }

    /// The stored bytes, as [`Dense::from_bytes`] takes them.
    pub fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    /// Whether one stored element stands for all.
    pub fn is_splat(&self) -> bool {
        element_bytes(self.ty.element()) == Some(self.bytes.len())
    }

    /// The one value of a splat of integers or floats.
    pub fn splat(&self) -> Option<Scalar> {
        if self.is_splat() { self.get(0) } else { None }
    }

    /// The element at a row-major position, unless it is complex or past those stored.
    pub fn get(&self, index: usize) -> Option<Scalar> {
        let size = element_bytes(self.ty.element())?;
        let start = if self.bytes.len() == size { 0 } else { index.checked_mul(size)? };
        scalar_from_bytes(self.ty.element(), self.bytes.get(start..)?.get(..size)?)
    }
}

impl Attr {
    /// The elements of a `dense<...>` attribute of numbers. [`Ir::elements`](crate::Ir::elements)
    /// reads resources too.
    #[track_caller]
    pub fn as_dense(self) -> Option<Dense> {
        let AttrKind::Dense { ty, bits } = *self.kind() else { return None };
        let bytes = match bits.0 {
            Storage::Interned(bytes) => Bytes::from_static(bytes),
            Storage::Blob { id, .. } => Blob::find(id).bytes.clone(),
        };
        Some(Dense { ty, bytes })
    }

    /// Where one place is given twice, the first counts.
    pub(crate) fn expand_sparse(self) -> Option<Dense> {
        let AttrKind::Sparse { ty, indices, values } = *self.kind() else { return None };
        let (indices, values) = (indices.as_dense()?, values.as_dense()?);
        let size = element_bytes(ty.element())?;
        let len = ty.element_count()?.checked_mul(size).filter(|&len| len <= MAX_EXPANDED_BYTES)?;
        let mut bytes = vec![0; len];
        let shape = ty.shape()?;
        for entry in (0..values.ty().element_count()?).rev() {
            let mut position = 0;
            for (dim, &extent) in shape.iter().enumerate() {
                position = position * extent
                    + indices.get(entry * shape.len() + dim)?.into_int()?.to_i64()?;
            }
            let start = if values.is_splat() { 0 } else { entry * size };
            bytes
                .get_mut(usize::try_from(position).ok()? * size..)?
                .get_mut(..size)?
                .copy_from_slice(&values.bytes[start..][..size]);
        }
        Dense::from_bytes(ty, bytes)
    }

    /// Makes `owner` hold each blob in this attribute.
    #[cold]
    pub(crate) fn hold_blobs(self, owner: &Blobs) {
        self.walk(|part| match *part.kind() {
            AttrKind::Dense { bits: DenseBits(Storage::Blob { id, .. }), .. } => {
                owner.hold(Blob::find(id));
            }
            AttrKind::Sparse { indices, values, .. } => {
                indices.hold_blobs(owner);
                values.hold_blobs(owner);
            }
            _ => {}
        });
    }
}

impl From<Dense> for Attr {
    fn from(dense: Dense) -> Attr {
        dense.into_attr(&PERMANENT)
    }
}
