//! The builtin dialect's encoding of attributes and locations.

use xopt_ir::prelude::*;
use xopt_ir::{LocKind, limits};

use super::entries::{Entries, MAX_FREE_BYTES, Meaning};
use crate::format::attr;
use crate::input::Input;

/// An integer of a width that is known: a byte, a word, or a list of words.
fn bits(input: &mut Input<'_>, width: u32) -> Result<Int> {
    let bytes = match width {
        ..=8 => vec![input.byte()?],
        9..=64 => return Ok(Int::new(width, input.signed()?)),
        _ if width > limits::CONSTANT_WIDTH => {
            return Err(
                input.error(format_args!("a constant may have {} bits", limits::CONSTANT_WIDTH))
            );
        }
        _ => input.list(Input::signed)?.into_iter().flat_map(i64::to_le_bytes).collect(),
    };
    Ok(Int::from_le_bytes(width, &bytes))
}

fn dense(ty: Type, data: Input<'_>) -> Option<Dense> {
    let count = ty.element_count().filter(|_| ty.is_tensor() || ty.is_vector())?;
    let part = if let TypeKind::Complex(part) = *ty.element().kind() { part } else { ty.element() };
    let width = part.width().filter(|&width| width <= limits::CONSTANT_WIDTH)?;
    match *data.rest() {
        // Booleans are packed, and a byte of equal bits is a splat.
        [byte @ (0 | 0xFF)] if ty.element().width() == Some(1) => {
            Dense::from_bytes(ty, vec![byte & 1])
        }
        ref packed if ty.element().width() == Some(1) => {
            let bits = (0..count).map(|index| packed[index / 8] >> (index % 8) & 1);
            (packed.len() == count.div_ceil(8))
                .then(|| Dense::from_bytes(ty, Vec::from_iter(bits)))?
        }
        [] if width == 0 => Dense::from_bytes(ty, vec![0]),
        _ if width % 8 == 0 => Dense::from_bytes(ty, data.shared()),
        ref padded => {
            // Equal constants must have equal bytes.
            let mut bytes = padded.to_vec();
            bytes
                .chunks_exact_mut(width.div_ceil(8) as usize)
                .flat_map(<[u8]>::last_mut)
                .for_each(|top| *top &= (1 << (width % 8)) - 1);
            Dense::from_bytes(ty, bytes)
        }
    }
}

fn dense_array(element: Type, count: u64, data: &[u8]) -> Option<Attr> {
    let width = element
        .width()
        .filter(|&it| element != Type::INDEX && (it == 1 || it > 0 && it % 8 == 0))?;
    let size = width.div_ceil(8) as usize;
    let word = |bytes: &[u8]| Int::from_le_bytes(width.min(8 * bytes.len() as u32), bytes).to_i64();
    let words: Vec<i64> =
        data.chunks(size).flat_map(|it| it.chunks(8)).map(word).collect::<Option<_>>()?;
    (count.checked_mul(size as u64) == Some(data.len() as u64))
        .then(|| Attr::new(AttrKind::DenseArray { element, words: &words }))
}

impl<'a> Entries<'_, 'a> {
    fn name(&mut self, input: &mut Input<'_>) -> Result<Ident> {
        self.attr_as(input, "a string", Attr::as_string)
    }

    /// As [`Entries::name`], for a location. All of a file's mostly have the same.
    fn file_name(&mut self, input: &mut Input<'_>) -> Result<Ident> {
        let mut after = *input;
        let index = after.number()?;
        match self.last_file {
            Some((last, name)) if last == index => {
                *input = after;
                Ok(name)
            }
            _ => {
                let name = self.name(input)?;
                // A long name counts against the limit on text each time.
                if name.as_bytes().len() <= MAX_FREE_BYTES as usize {
                    self.last_file = Some((index, name));
                }
                Ok(name)
            }
        }
    }

    fn text(&mut self, input: &mut Input<'_>) -> Result<Ident> {
        self.file.string(input).map(Ident::new)
    }

    fn shaped(&mut self, input: &mut Input<'_>) -> Result<Type> {
        let ty = self.ty(input)?;
        if ty.is_shaped() {
            Ok(ty)
        } else {
            Err(input.error(format_args!("expected a shaped type, and found '{ty}'")))
        }
    }

    pub(super) fn decode_attr(&mut self, input: &mut Input<'a>) -> Result<Meaning> {
        let start = *input;
        let code = input.number()?;
        let misfit =
            |ty: Type| start.error(format_args!("a constant does not suit its type '{ty}'"));
        Ok(Meaning::Attr(match code {
            attr::UNIT => Attr::UNIT,
            attr::TYPE => self.ty(input)?.into(),
            attr::ARRAY => Attr::array(&input.list(|it| self.attr(it))?),
            attr::DICTIONARY => {
                let entries = input.list(|it| Ok((self.name(it)?, self.attr(it)?)))?;
                let all = Attr::dictionary(entries.iter().copied());
                if all.as_dictionary().map(<[_]>::len) != Some(entries.len())
                    || entries.iter().any(|it| it.0 == "")
                {
                    return Err(start.error("a dictionary has a name twice, or an empty one"));
                }
                all
            }
            attr::STRING | attr::TYPED_STRING => {
                let text = self.text(input)?;
                let ty = (code == attr::TYPED_STRING).then(|| self.ty(input)).transpose()?;
                Attr::new(AttrKind::String { text, ty: ty.filter(|&it| it != Type::NONE) })
            }
            attr::FLAT_SYMBOL => Attr::symbol(self.name(input)?),
            attr::SYMBOL => {
                let root = self.name(input)?;
                let flat = |it: Attr| {
                    if let AttrKind::Symbol(&[name]) = *it.kind() { Some(name) } else { None }
                };
                let nested = input.list(|it| self.attr_as(it, "a symbol", flat))?;
                Attr::new(AttrKind::Symbol(&[&[root], &nested[..]].concat()))
            }
            attr::INT => {
                let ty = self.ty(input)?;
                Attr::int(ty, &bits(input, ty.int_width().ok_or_else(|| misfit(ty))?)?)
            }
            attr::FLOAT => {
                let ty = self.ty(input)?;
                let format = ty.float_format().ok_or_else(|| misfit(ty))?;
                let mut bytes = Vec::new();
                bits(input, format.width())?.append_le_bytes(&mut bytes);
                Float::from_bits(
                    format,
                    bytes.iter().rev().fold(0, |all, &byte| all << 8 | u128::from(byte)),
                )
                .into()
            }
            attr::DENSE => {
                let ty = self.shaped(input)?;
                self.ir.dense_attr(dense(ty, input.blob()?).ok_or_else(|| misfit(ty))?)
            }
            attr::DENSE_ARRAY => {
                let element = self.ty(input)?;
                dense_array(element, input.number()?, input.blob()?.rest())
                    .ok_or_else(|| misfit(element))?
            }
            attr::DENSE_RESOURCE => {
                let ty = self.shaped(input)?;
                Attr::new(AttrKind::DenseResource {
                    ty,
                    key: *input.item(&self.file.resources, "resource")?,
                })
            }
            attr::DENSE_STRINGS => {
                let ty = self.shaped(input)?;
                let all = ty.element_count().ok_or_else(|| misfit(ty))?;
                let count = if input.number()? == 0 { input.backed(all as u64)? } else { 1 };
                let strings: Vec<Ident> =
                    (0..count).map(|_| self.text(input)).collect::<Result<_>>()?;
                Attr::new(AttrKind::DenseStrings { ty, strings: &strings })
            }
            attr::SPARSE => {
                let ty = self.shaped(input)?;
                let is_dense = |it: Attr| {
                    matches!(it.kind(), AttrKind::Dense { .. } | AttrKind::DenseStrings { .. })
                        .then_some(it)
                };
                let indices = self.attr_as(input, "indices", is_dense)?;
                let sparse = Attr::new(AttrKind::Sparse {
                    ty,
                    indices,
                    values: self.attr_as(input, "values", is_dense)?,
                });
                self.validate(&start, sparse).map(|()| sparse)?
            }
            attr::DISTINCT => Attr::distinct(self.file.source, start.offset(), self.attr(input)?),
            _ => return self.decode_loc(code, input),
        }))
    }

    fn decode_loc(&mut self, code: u64, input: &mut Input<'a>) -> Result<Meaning> {
        let parts;
        let kind = match code {
            attr::UNKNOWN => return Ok(Meaning::Loc(Loc::UNKNOWN)),
            attr::FILE => {
                let loc = Loc::file(self.file_name(input)?, input.small()?, input.small()?);
                return Ok(Meaning::Loc(loc));
            }
            attr::FILE_RANGE => {
                let name = self.name(input)?;
                let (start, end) = match input.list(Input::small)?[..] {
                    [] => ((0, 0), (0, 0)),
                    [line] => ((line, 0), (line, 0)),
                    [line, column] => ((line, column), (line, column)),
                    [line, column, last] => ((line, column), (line, last)),
                    [line, column, last_line, last] => ((line, column), (last_line, last)),
                    _ => return Err(input.error("a range in a file has at most four numbers")),
                };
                LocKind::File { name, start, end }
            }
            attr::NAME => LocKind::Name { name: self.name(input)?, child: self.loc(input)? },
            attr::CALL_SITE => {
                LocKind::CallSite { callee: self.loc(input)?, caller: self.loc(input)? }
            }
            attr::FUSED | attr::FUSED_WITH_METADATA => {
                parts = input.list(|it| self.loc(it))?;
                LocKind::Fused {
                    parts: &parts,
                    metadata: (code == attr::FUSED_WITH_METADATA)
                        .then(|| self.attr(input))
                        .transpose()?,
                }
            }
            _ => return Err(input.error(format_args!("{code} is no kind of builtin attribute"))),
        };
        self.nested_loc(input, kind)
    }
}
