//! Writing the format's numbers, and putting a file together without copying its large parts.

use std::io::{self, Write};

use xopt_ir::Bytes;

use crate::format::{PADDING, section};

/// A shorter part is cheaper to copy than to keep.
const MIN_SHARED_BYTES: usize = 4096;

/// The converse of [`Input`](crate::input::Input).
pub(crate) trait Put {
    /// Where the next bytes go.
    fn tail(&mut self) -> &mut Vec<u8>;

    #[inline]
    fn bytes(&mut self, bytes: &[u8]) {
        self.tail().extend_from_slice(bytes);
    }

    /// The first `len` bytes of a word. A copy of a fixed length needs no call.
    #[inline]
    fn word(&mut self, word: [u8; 8], len: usize) {
        let tail = self.tail();
        let end = tail.len() + len;
        tail.extend_from_slice(&word);
        tail.truncate(end);
    }

    #[inline]
    fn number(&mut self, number: u64) {
        let len = (64 - (number | 1).leading_zeros()).div_ceil(7) as usize;
        if len > 8 {
            self.bytes(&[0]);
            return self.bytes(&number.to_le_bytes());
        }
        self.word(((number << 1 | 1) << (len - 1)).to_le_bytes(), len);
    }

    fn count(&mut self, count: usize) {
        self.number(count as u64);
    }

    fn signed(&mut self, number: i64) {
        self.number((number << 1 ^ number >> 63) as u64);
    }

    fn flagged(&mut self, number: u64, flag: bool) {
        self.number(number << 1 | u64::from(flag));
    }
}

impl Put for Vec<u8> {
    #[inline]
    fn tail(&mut self) -> &mut Vec<u8> {
        self
    }
}

/// Bytes to be written. They share the large constants of the IR that they were made from.
#[derive(Debug, Default)]
pub struct Output {
    parts: Vec<Bytes>,
    /// The length of `parts`.
    before: usize,
    last: Vec<u8>,
    /// What the offset of its start must be a multiple of.
    alignment: u32,
}

impl Put for Output {
    #[inline]
    fn tail(&mut self) -> &mut Vec<u8> {
        &mut self.last
    }
}

impl Output {
    pub(crate) fn len(&self) -> usize {
        self.before + self.last.len()
    }

    pub(crate) fn share(&mut self, bytes: Bytes) {
        if bytes.len() < MIN_SHARED_BYTES {
            return self.bytes(&bytes);
        }
        self.before = self.len() + bytes.len();
        self.parts.extend([std::mem::take(&mut self.last).into(), bytes]);
    }

    pub(crate) fn append(&mut self, other: Output) {
        other.parts.into_iter().for_each(|part| self.share(part));
        if other.last.len() < MIN_SHARED_BYTES {
            self.bytes(&other.last);
        } else {
            self.share(other.last.into());
        }
    }

    pub(crate) fn align(&mut self, alignment: u32) {
        self.alignment = self.alignment.max(alignment);
        let padding = self.len().wrapping_neg() % alignment as usize;
        self.last.resize(self.last.len() + padding, PADDING);
    }

    pub(crate) fn section(&mut self, code: u8, content: Output) {
        let is_aligned = content.alignment > 1;
        self.bytes(&[if is_aligned { code | section::IS_ALIGNED } else { code }]);
        self.count(content.len());
        if is_aligned {
            self.number(content.alignment.into());
            self.align(content.alignment);
        }
        self.append(content);
    }

    /// Writes them all.
    pub fn write_to(&self, out: &mut (impl Write + ?Sized)) -> io::Result<()> {
        self.parts.iter().try_for_each(|part| out.write_all(part))?;
        out.write_all(&self.last)
    }
}
