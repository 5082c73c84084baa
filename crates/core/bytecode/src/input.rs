//! Reading the format's numbers from a part of a file.
//!
//! A number's first byte has as many low zero bits as more bytes follow, so `0b0000_1011` is 5.
//!
//! Invariant: no count is returned that the bytes which are left could not hold.

use std::fmt::Display;

use xopt_ir::{Bytes, Diagnostic, Loc, Result, Source};

use crate::format::{PADDING, section};

#[derive(Clone, Copy)]
pub(crate) struct Input<'a> {
    source: &'a Source,
    rest: &'a [u8],
    /// The offset in the file at which `rest` ends.
    end: usize,
}

impl<'a> Input<'a> {
    pub(crate) fn new(source: &'a Source) -> Input<'a> {
        Input { source, rest: source.text(), end: source.text().len() }
    }

    pub(crate) fn offset(&self) -> usize {
        self.end - self.rest.len()
    }

    pub(crate) fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// The rest, which keeps the file alive and is no copy.
    pub(crate) fn shared(&self) -> Bytes {
        self.source.bytes().slice(self.offset()..self.end)
    }

    #[cold]
    pub(crate) fn error(&self, text: impl Display) -> Diagnostic {
        let loc = Loc::file(self.source.name(), 0, 0);
        Diagnostic::error(loc, format_args!("in the bytecode at offset {}: {text}", self.offset()))
    }

    pub(crate) fn finish(&self, what: &str) -> Result {
        match self.rest.len() {
            0 => Ok(()),
            left => Err(self.error(format_args!("{left} bytes are left after {what}"))),
        }
    }

    /// Splits off the next bytes.
    #[inline]
    pub(crate) fn take(&mut self, len: u64) -> Result<Input<'a>> {
        let Some((taken, rest)) =
            usize::try_from(len).ok().and_then(|len| self.rest.split_at_checked(len))
        else {
            let left = self.rest.len();
            return Err(self.error(format_args!(
                "{len} bytes are needed, and {left} are left; the file is cut short or damaged"
            )));
        };
        self.rest = rest;
        Ok(Input { source: self.source, rest: taken, end: self.offset() })
    }

    #[inline]
    pub(crate) fn byte(&mut self) -> Result<u8> {
        let Some((&first, rest)) = self.rest.split_first() else {
            return Ok(self.take(1)?.rest[0]);
        };
        self.rest = rest;
        Ok(first)
    }

    #[inline(always)]
    pub(crate) fn number(&mut self) -> Result<u64> {
        if let Some(&word) = self.rest.first_chunk()
            && let word = u64::from_le_bytes(word)
            && let len @ 1..=8 = word.trailing_zeros() + 1
        {
            self.rest = &self.rest[len as usize..];
            return Ok(word << (64 - 8 * len) >> (64 - 7 * len));
        }
        self.number_by_bytes()
    }

    /// For the longest numbers, and the last ones.
    fn number_by_bytes(&mut self) -> Result<u64> {
        let first = self.byte()?;
        if first & 1 == 1 {
            return Ok(u64::from(first >> 1));
        }
        let more = first.trailing_zeros();
        let high = self
            .take(more.into())?
            .rest
            .iter()
            .rev()
            .fold(0, |all, &byte| all << 8 | u64::from(byte));
        Ok(if first == 0 { high } else { (high << 8 | u64::from(first)) >> (more + 1) })
    }

    /// The bytes between two offsets of its rest.
    #[inline]
    pub(crate) fn slice(&self, start: usize, end: usize) -> Input<'a> {
        Input { source: self.source, rest: &self.rest[start..end], end: self.offset() + end }
    }

    #[inline]
    pub(crate) fn small(&mut self) -> Result<u32> {
        let number = self.number()?;
        number.try_into().map_err(|_| self.error(format_args!("{number} is too large")))
    }

    pub(crate) fn signed(&mut self) -> Result<i64> {
        let zigzag = self.number()?;
        Ok((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
    }

    /// A number, and the flag in its lowest bit.
    #[inline]
    pub(crate) fn flagged(&mut self) -> Result<(u64, bool)> {
        self.number().map(|both| (both >> 1, both & 1 == 1))
    }

    /// `count`, if as many items of a byte each could follow.
    #[inline]
    pub(crate) fn backed(&self, count: u64) -> Result<usize> {
        if count > self.rest.len() as u64 {
            return Err(self.error(format_args!(
                "a count of {count} is more than the {} bytes that are left can hold",
                self.rest.len()
            )));
        }
        Ok(count as usize)
    }

    #[inline]
    pub(crate) fn count(&mut self) -> Result<usize> {
        let count = self.number()?;
        self.backed(count)
    }

    /// A count, and as many items.
    pub(crate) fn list<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        (0..self.count()?).map(|_| item(self)).collect()
    }

    #[inline]
    pub(crate) fn find<'t, T>(&self, table: &'t [T], index: u64, what: &str) -> Result<&'t T> {
        let found = usize::try_from(index).ok().and_then(|index| table.get(index));
        found.ok_or_else(|| self.error(format_args!("there is no {what} {index}")))
    }

    /// The item of a table whose index is next.
    #[inline]
    pub(crate) fn item<'t, T>(&mut self, table: &'t [T], what: &str) -> Result<&'t T> {
        let index = self.number()?;
        self.find(table, index, what)
    }

    /// A size, and as many bytes.
    pub(crate) fn blob(&mut self) -> Result<Input<'a>> {
        let len = self.number()?;
        self.take(len)
    }

    /// Text up to a zero byte.
    pub(crate) fn terminated(&mut self) -> Result<Input<'a>> {
        let len = self
            .rest
            .iter()
            .position(|&byte| byte == 0)
            .ok_or_else(|| self.error("a text has no end"))?;
        let text = self.take(len as u64)?;
        self.byte().map(|_| text)
    }

    pub(crate) fn align(&mut self, alignment: u32) -> Result {
        if !alignment.is_power_of_two() {
            return Err(self.error(format_args!("an alignment of {alignment} is no power of two")));
        }
        let padding = self.take((self.offset() as u64).wrapping_neg() % u64::from(alignment))?;
        if padding.rest.iter().all(|&byte| byte == PADDING) {
            Ok(())
        } else {
            Err(padding.error("expected padding"))
        }
    }

    /// The number of the next section, and what is in it.
    pub(crate) fn section(&mut self) -> Result<(u8, Input<'a>)> {
        let code = self.byte()?;
        let len = self.number()?;
        if code & section::IS_ALIGNED != 0 {
            let alignment = self.small()?;
            self.align(alignment)?;
        }
        Ok((code & !section::IS_ALIGNED, self.take(len)?))
    }

    pub(crate) fn expect_section(&mut self, wanted: u8) -> Result<Input<'a>> {
        let (found, content) = self.section()?;
        if found == wanted {
            Ok(content)
        } else {
            Err(content.error(format_args!("expected section {wanted}, and found {found}")))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::output::Put;

    #[test]
    fn numbers_read_back_and_take_the_fewest_bytes() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let number = rng.u64(..) >> rng.u32(..64);
            let mut bytes = Vec::new();
            bytes.number(number);
            assert_eq!(bytes.len() as u32, (64 - number.leading_zeros()).div_ceil(7).clamp(1, 9));
            bytes.signed(number as i64);
            bytes.signed(!number as i64);
            let source = Source::new("numbers", bytes);
            let mut input = Input::new(&source);
            assert_eq!(input.number().unwrap(), number);
            assert_eq!(
                [input.signed().unwrap(), input.signed().unwrap()],
                [number as i64, !number as i64]
            );
            assert!(input.number().is_err());
        }
    }
}
