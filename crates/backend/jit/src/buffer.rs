//! Memory that compiled code reaches by address.
//!
//! Invariant: each [`Buffer`] owns `size` zero-initialized bytes, to which Rust holds no reference
//! except for the moment that it copies some.
#![allow(unsafe_code)]

use std::alloc::{self, Layout};

pub(crate) struct Buffer {
    address: usize,
    layout: Layout,
}

impl Buffer {
    pub(crate) fn new(size: u64, alignment: i64) -> Option<Buffer> {
        let layout =
            Layout::from_size_align(usize::try_from(size.max(1)).ok()?, alignment as usize).ok()?;
        // SAFETY: the size is not zero.
        let address = unsafe { alloc::alloc_zeroed(layout) }.expose_provenance();
        (address != 0).then(|| Buffer { address, layout })
    }

    pub(crate) fn address(&self) -> usize {
        self.address
    }

    /// Panics if the bytes do not fit.
    pub(crate) fn write(&mut self, start: usize, bytes: &[u8]) {
        // SAFETY: see the invariant.
        let all = unsafe { std::slice::from_raw_parts_mut(self.pointer(), self.layout.size()) };
        all[start..start + bytes.len()].copy_from_slice(bytes);
    }

    fn pointer(&self) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.address)
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout.
        unsafe { alloc::dealloc(self.pointer(), self.layout) }
    }
}

/// A caller's slice of numbers, for the length of one call.
#[derive(Debug)]
pub(crate) struct Borrowed<'a> {
    pub(crate) address: usize,
    pub(crate) size: usize,
    lifetime: std::marker::PhantomData<&'a mut [u8]>,
}

/// A type that has no padding, and of which any bytes are a value.
///
/// # Safety
///
/// Compiled code may write anything to a slice of it.
pub(crate) unsafe trait Number: Copy {}

macro_rules! numbers {
    // SAFETY: these are plain integers and floats.
    ($($ty:ty),*) => {$(unsafe impl Number for $ty {})*};
}

numbers!(i8, u8, i16, i32, i64, f32, f64);

impl<'a> Borrowed<'a> {
    pub(crate) fn new<T: Number>(numbers: &'a mut [T]) -> Borrowed<'a> {
        let size = size_of_val(numbers);
        let address = numbers.as_mut_ptr().expose_provenance();
        Borrowed { address, size, lifetime: std::marker::PhantomData }
    }
}
