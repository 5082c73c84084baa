//! Memory that compiled code reaches by address.
//!
//! Invariant: each [`Buffer`] owns `size` zero-initialized bytes, to which Rust holds no reference
//! except for the moment that it copies some.
#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::collections::BTreeMap;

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

    pub(crate) fn size(&self) -> u64 {
        self.layout.size() as u64
    }

    /// Panics if the bytes do not fit.
    pub(crate) fn write(&mut self, start: usize, bytes: &[u8]) {
        // SAFETY: see the invariant.
        let all = unsafe { std::slice::from_raw_parts_mut(self.pointer(), self.layout.size()) };
        all[start..start + bytes.len()].copy_from_slice(bytes);
    }

    fn read(&self, start: usize, count: usize) -> Option<Vec<u8>> {
        // SAFETY: see the invariant.
        let all = unsafe { std::slice::from_raw_parts(self.pointer(), self.layout.size()) };
        Some(all.get(start..start.checked_add(count)?)?.to_vec())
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

impl<'a> Borrowed<'a> {
    /// `T` must be a number, so that any bytes are a value of it.
    pub(crate) fn new<T: Copy>(numbers: &'a mut [T]) -> Borrowed<'a> {
        let (size, address) = (size_of_val(numbers), numbers.as_mut_ptr().expose_provenance());
        Borrowed { address, size, lifetime: std::marker::PhantomData }
    }

    pub(crate) fn read(&self, address: usize, count: usize) -> Option<Vec<u8>> {
        // SAFETY: the slice is still borrowed, and the call is over.
        let all = unsafe {
            std::slice::from_raw_parts(std::ptr::with_exposed_provenance(self.address), self.size)
        };
        let start = address.checked_sub(self.address)?;
        Some(all.get(start..start.checked_add(count)?)?.to_vec())
    }
}

pub(crate) struct Heap {
    /// By address, each with whether the program may free it.
    buffers: BTreeMap<usize, (Buffer, bool)>,
    /// The address of each copy of an argument that is still live, and the call that it is for.
    copies: BTreeMap<usize, u64>,
    calls: u64,
    used: u64,
    limit: u64,
}

impl Heap {
    pub(crate) fn new(limit: u64) -> Heap {
        Heap { buffers: BTreeMap::new(), copies: BTreeMap::new(), calls: 0, used: 0, limit }
    }

    /// A number that no other call has.
    pub(crate) fn begin_call(&mut self) -> u64 {
        self.calls += 1;
        self.calls
    }

    /// A buffer that lasts until the program frees it, or a call ends.
    pub(crate) fn allocate_for(&mut self, call: u64, size: u64) -> Result<&mut Buffer, String> {
        let address = self.allocate(size, 64, true)?.address;
        self.copies.insert(address, call);
        Ok(&mut self.buffers.get_mut(&address).expect("it was just made").0)
    }

    pub(crate) fn end_call(&mut self, call: u64) {
        let left = Vec::from_iter(self.copies.extract_if(.., |_, owner| *owner == call));
        left.into_iter().for_each(|(address, _)| _ = self.free(address));
    }

    /// The error completes a sentence about an op.
    pub(crate) fn allocate(
        &mut self,
        size: u64,
        alignment: i64,
        may_free: bool,
    ) -> Result<&mut Buffer, String> {
        if size > self.limit.saturating_sub(self.used) {
            return Err(format!(
                "passes the limit of {} bytes; --max-memory raises it",
                self.limit
            ));
        }
        let buffer =
            Buffer::new(size, alignment).ok_or_else(|| format!("cannot get {size} bytes"))?;
        self.used += buffer.size();
        Ok(&mut self.buffers.entry(buffer.address).or_insert((buffer, may_free)).0)
    }

    /// Returns whether there was a buffer to free at this address.
    pub(crate) fn free(&mut self, address: usize) -> bool {
        let may_free = self.buffers.get(&address).is_some_and(|entry| entry.1);
        if may_free && let Some((buffer, _)) = self.buffers.remove(&address) {
            self.used -= buffer.size();
            // Another buffer may get the address.
            self.copies.remove(&address);
        }
        may_free
    }

    /// `None` unless the bytes are all in one live buffer.
    pub(crate) fn read(&self, address: usize, count: usize) -> Option<Vec<u8>> {
        let (start, (buffer, _)) = self.buffers.range(..=address).next_back()?;
        buffer.read(address - start, count)
    }
}

#[cfg(test)]
mod tests {
    use super::Heap;

    #[test]
    fn a_call_frees_only_the_copies_that_are_left() {
        let mut heap = Heap::new(1 << 20);
        let call = heap.begin_call();
        let [freed, left] = [(); 2].map(|()| heap.allocate_for(call, 64).unwrap().address());
        assert!(heap.free(freed));
        let kept = heap.allocate(64, 64, true).unwrap().address();
        heap.end_call(call);
        assert!(heap.read(kept, 64).is_some() && heap.read(left, 64).is_none());
    }
}
