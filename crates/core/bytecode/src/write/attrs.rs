//! Attributes, locations and types: in the builtin dialect's encoding where it has one, and else as text.

use xopt_ir::prelude::*;
use xopt_ir::{Bytes, LocKind};

use super::native::Native;
use super::tables::{BUILTIN_INDEX, Item, Tables};
use crate::format::{FLOATS, SIGNS, attr, ty};
use crate::output::Put;

/// The error is why something cannot be written.
type Outcome<T = ()> = Result<T, String>;

fn put_bits(out: &mut Vec<u8>, width: u32, bytes: &[u8]) {
    let word = |bytes: &[u8]| bytes.iter().rev().fold(0, |all, &byte| all << 8 | i64::from(byte));
    match width {
        ..=8 => out.push(word(bytes) as u8),
        9..=64 => out.signed(word(bytes)),
        _ => {
            out.count(bytes.len().div_ceil(8));
            bytes.chunks(8).for_each(|it| out.signed(word(it)));
        }
    }
}

fn put_shape(out: &mut Vec<u8>, shape: &[i64]) {
    out.count(shape.len());
    shape.iter().for_each(|&size| out.signed(size));
}

/// Booleans are packed, and a byte of equal bits is a splat.
fn raw_data(dense: &Dense) -> Bytes {
    match (dense.ty().element().width(), &dense.bytes()[..]) {
        (Some(1), &[only]) => vec![only.wrapping_neg()].into(),
        (Some(1), all) => {
            all.chunks(8).map(|it| it.iter().rev().fold(0, |byte, bit| byte << 1 | bit)).collect()
        }
        _ => dense.bytes().clone(),
    }
}

impl Tables<'_> {
    fn put_attr(&mut self, out: &mut Vec<u8>, attr: impl Into<Attr>) -> Outcome {
        self.attr(attr.into()).map(|index| out.number(index))
    }

    fn put_name(&mut self, out: &mut Vec<u8>, text: Ident) -> Outcome {
        self.put_attr(out, Attr::new(AttrKind::String { text, ty: None }))
    }

    fn put_type(&mut self, out: &mut Vec<u8>, ty: Type) -> Outcome {
        self.ty(ty).map(|index| out.number(index))
    }

    fn put_loc(&mut self, out: &mut Vec<u8>, loc: Loc) -> Outcome {
        self.loc(loc).map(|index| out.number(index))
    }

    fn put_list<T: Copy>(
        &mut self,
        out: &mut Vec<u8>,
        items: &[T],
        put: fn(&mut Self, &mut Vec<u8>, T) -> Outcome,
    ) -> Outcome {
        out.count(items.len());
        items.iter().try_for_each(|&item| put(self, out, item))
    }

    fn claim_distinct(&mut self, attr: Attr) -> Outcome {
        if self.distinct.insert(attr) {
            return Ok(());
        }
        Err(format!("{attr} is in two attributes, and would be read back as two different ones"))
    }

    /// The text of an attribute or a type, up to and with the zero that ends it.
    fn text(&mut self, whole: Attr) -> Outcome<Vec<u8>> {
        let mut outcome = Ok(());
        whole.walk(|part| match *part.kind() {
            AttrKind::Distinct { .. } if outcome.is_ok() => outcome = self.claim_distinct(part),
            AttrKind::DenseResource { key, .. } => _ = self.resource_keys.insert(key),
            _ => {}
        });
        outcome.map(|()| format!("{whole}\0").into_bytes())
    }

    pub(super) fn attr(&mut self, attr: Attr) -> Outcome<u64> {
        if let AttrKind::Loc(loc) = *attr.kind() {
            return self.loc(loc);
        }
        if let Some(&index) = self.known.get(&Item::Attr(attr)) {
            return Ok(index);
        }
        let mut fields = Vec::new();
        let (dialect, code) = if let Some(native) = Native::of(attr) {
            self.encode_native(&mut fields, &native)?;
            (self.dialect(native.dialect.as_bytes()), Some(native.code))
        } else {
            (BUILTIN_INDEX, self.encode_attr(&mut fields, attr)?)
        };
        match code {
            Some(code) => self.attrs.data.number(code),
            None => fields = self.text(attr)?,
        }
        self.attrs.data.bytes(&fields);
        if let Some(data) = attr.as_dense().as_ref().map(raw_data) {
            self.attrs.data.count(data.len());
            self.attrs.data.share(data);
        }
        let index = self.attrs.close(dialect, code.is_some());
        self.known.insert(Item::Attr(attr), index);
        Ok(index)
    }

    /// Writes the fields of an attribute, all but a constant's elements, and returns its code if it has one.
    fn encode_attr(&mut self, out: &mut Vec<u8>, attr: Attr) -> Outcome<Option<u64>> {
        use AttrKind::*;
        if let Int { ty, .. }
        | Dense { ty, .. }
        | DenseStrings { ty, .. }
        | DenseResource { ty, .. }
        | Sparse { ty, .. }
        | Type(ty) = *attr.kind()
        {
            self.put_type(out, ty)?;
        }
        Ok(Some(match *attr.kind() {
            Unit => attr::UNIT,
            Type(_) => attr::TYPE,
            Dense { .. } => attr::DENSE,
            Array(items) => self.put_list(out, items, Self::put_attr).map(|()| attr::ARRAY)?,
            Dictionary(entries) => {
                self.put_list(out, entries, |this, out, (name, value)| {
                    this.put_name(out, name).and_then(|()| this.put_attr(out, value))
                })?;
                attr::DICTIONARY
            }
            String { text, ty } => {
                out.number(self.string(text.as_bytes()));
                ty.map_or(Ok(attr::STRING), |ty| {
                    self.put_type(out, ty).map(|()| attr::TYPED_STRING)
                })?
            }
            Symbol(&[name]) => self.put_name(out, name).map(|()| attr::FLAT_SYMBOL)?,
            Symbol(&[root, ref nested @ ..]) => {
                self.put_name(out, root)?;
                self.put_list(out, nested, |this, out, name| {
                    this.put_attr(out, Attr::symbol(name))
                })?;
                attr::SYMBOL
            }
            Int { .. } if let Some(int) = attr.as_int() => {
                let mut bytes = Vec::new();
                int.append_le_bytes(&mut bytes);
                put_bits(out, int.width(), &bytes);
                attr::INT
            }
            Float(float) => {
                let width = float.format().width();
                self.put_type(out, xopt_ir::Type::float(float.format()))?;
                put_bits(out, width, &float.to_bits().to_le_bytes()[..width.div_ceil(8) as usize]);
                attr::FLOAT
            }
            DenseArray { element, words } if let Some(width @ 1..) = element.width() => {
                let size = width.div_ceil(8) as usize;
                let elements = words.chunks(size.div_ceil(8));
                self.put_type(out, element)?;
                out.count(elements.len());
                out.count(elements.len() * size);
                let mask = if width == 1 { 1 } else { -1 };
                out.extend(elements.flat_map(|it| {
                    it.iter().flat_map(|word| (word & mask).to_le_bytes()).take(size)
                }));
                attr::DENSE_ARRAY
            }
            DenseStrings { strings, .. } => {
                out.number((strings.len() == 1).into());
                strings.iter().for_each(|it| out.number(self.string(it.as_bytes())));
                attr::DENSE_STRINGS
            }
            DenseResource { key, .. } => {
                out.count(self.resource_keys.insert_full(key).0);
                attr::DENSE_RESOURCE
            }
            Sparse { indices, values, .. } => {
                self.put_attr(out, indices)?;
                self.put_attr(out, values).map(|()| attr::SPARSE)?
            }
            Distinct { value, .. } => {
                self.claim_distinct(attr)?;
                self.put_attr(out, value).map(|()| attr::DISTINCT)?
            }
            _ => return Ok(None),
        }))
    }

    /// Adds points in files, without looking whether they are there already. Each has the place of its
    /// file's name in `indices`. Returns the index of the first.
    pub(super) fn points(&mut self, points: &[[u32; 3]], indices: &[u64]) -> u64 {
        let first = self.attrs.count;
        for &[name, line, column] in points {
            for number in [attr::FILE, indices[name as usize], line.into(), column.into()] {
                self.attrs.data.number(number);
            }
            self.attrs.close(BUILTIN_INDEX, true);
        }
        first
    }

    pub(super) fn loc(&mut self, loc: Loc) -> Outcome<u64> {
        if let Some(&index) = self.known.get(&Item::Loc(loc)) {
            return Ok(index);
        }
        let mut out = Vec::new();
        let code = match loc.kind() {
            LocKind::File { name, start, end } => {
                self.put_name(&mut out, name)?;
                let numbers: &[u32] = match (start.0 == end.0, start.1 == end.1) {
                    (true, true) => &[start.0, start.1],
                    (true, false) => &[3, start.0, start.1, end.1],
                    (false, _) => &[4, start.0, start.1, end.0, end.1],
                };
                numbers.iter().for_each(|&number| out.number(number.into()));
                if start == end { attr::FILE } else { attr::FILE_RANGE }
            }
            LocKind::Name { name, child } => {
                self.put_name(&mut out, name)?;
                self.put_loc(&mut out, child).map(|()| attr::NAME)?
            }
            LocKind::CallSite { callee, caller } => {
                self.put_loc(&mut out, callee)?;
                self.put_loc(&mut out, caller).map(|()| attr::CALL_SITE)?
            }
            LocKind::Fused { parts, metadata } => {
                self.put_list(&mut out, parts, Self::put_loc)?;
                metadata.map_or(Ok(attr::FUSED), |it| {
                    self.put_attr(&mut out, it).map(|()| attr::FUSED_WITH_METADATA)
                })?
            }
            _ => attr::UNKNOWN,
        };
        self.attrs.data.number(code);
        self.attrs.data.bytes(&out);
        let index = self.attrs.close(BUILTIN_INDEX, true);
        self.known.insert(Item::Loc(loc), index);
        Ok(index)
    }

    pub(super) fn ty(&mut self, ty: Type) -> Outcome<u64> {
        if let Some(&index) = self.known.get(&Item::Type(ty)) {
            return Ok(index);
        }
        let mut fields = Vec::new();
        let code = self.encode_type(&mut fields, ty)?;
        match code {
            Some(code) => self.types.data.number(code),
            None => fields = self.text(ty.into())?,
        }
        self.types.data.bytes(&fields);
        let index = self.types.close(BUILTIN_INDEX, code.is_some());
        self.known.insert(Item::Type(ty), index);
        Ok(index)
    }

    fn encode_type(&mut self, out: &mut Vec<u8>, whole: Type) -> Outcome<Option<u64>> {
        use TypeKind::*;
        if let Tensor { encoding: Some(attr), .. } | MemRef { space: Some(attr), .. } =
            *whole.kind()
        {
            self.put_attr(out, attr)?;
        }
        if let Vector { scalable, .. } = *whole.kind()
            && scalable.contains(&true)
        {
            out.count(scalable.len());
            out.extend(scalable.iter().map(|&flag| u8::from(flag)));
        }
        if whole.is_shaped() {
            whole.shape().into_iter().for_each(|shape| put_shape(out, shape));
            self.put_type(out, whole.element())?;
        }
        Ok(Some(match *whole.kind() {
            Int { width, sign } => {
                out.count(
                    (width as usize) << 2 | SIGNS.iter().position(|&it| it == sign).unwrap_or(0),
                );
                ty::INT
            }
            Float(format) => return Ok(FLOATS.iter().find(|it| it.1 == format).map(|it| it.0)),
            Index => ty::INDEX,
            None => ty::NONE,
            Complex(part) => self.put_type(out, part).map(|()| ty::COMPLEX)?,
            Tuple(types) => self.put_list(out, types, Self::put_type).map(|()| ty::TUPLE)?,
            Function { inputs, results } => {
                self.put_list(out, inputs, Self::put_type)?;
                self.put_list(out, results, Self::put_type).map(|()| ty::FUNCTION)?
            }
            Vector { scalable, .. } if scalable.contains(&true) => ty::SCALABLE_VECTOR,
            Vector { .. } => ty::VECTOR,
            Tensor { shape: Some(_), encoding, .. } => {
                encoding.map_or(ty::TENSOR, |_| ty::ENCODED_TENSOR)
            }
            Tensor { .. } => ty::UNRANKED_TENSOR,
            MemRef { shape: Some(shape), layout, space, .. } => {
                self.put_attr(
                    out,
                    layout.unwrap_or_else(|| AffineMap::identity(shape.len()).into()),
                )?;
                space.map_or(ty::MEMREF, |_| ty::MEMREF_IN_SPACE)
            }
            MemRef { space, .. } => {
                space.map_or(ty::UNRANKED_MEMREF, |_| ty::UNRANKED_MEMREF_IN_SPACE)
            }
            _ => return Ok(Option::None),
        }))
    }
}
