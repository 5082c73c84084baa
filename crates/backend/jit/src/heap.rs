//! The buffers of a program, and the records by which compiled code checks that they are live.
//!
//! A memref holds a handle: the address of a [`Record`], with a generation in its top bits. Records
//! last as long as the heap and a handle is never given out twice, so compiled code can always read
//! the record, and the buffer is live exactly if the record's key is the handle.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rustc_hash::FxHashMap;

use crate::buffer::Buffer;

/// What a buffer counts for beside its bytes, so that empty ones cannot pile up without limit.
const BUFFER_OVERHEAD: u64 = 64;
pub(crate) const ADDRESS_BITS: u32 = 48;
const NO_KEY: u64 = u64::MAX;

pub(crate) type Handle = u64;

#[repr(C)]
pub(crate) struct Record {
    pub(crate) key: AtomicU64,
    pub(crate) start: AtomicU64,
    pub(crate) size: AtomicU64,
    /// The size, or zero for a constant.
    pub(crate) writable: AtomicU64,
    /// The size, with the padding that a vector may run into.
    pub(crate) readable: AtomicU64,
}

impl Record {
    const fn vacant() -> Record {
        let [start, size, writable, readable] = [const { AtomicU64::new(0) }; 4];
        Record { key: AtomicU64::new(NO_KEY), start, size, writable, readable }
    }

    fn address(&self) -> u64 {
        std::ptr::from_ref(self).expose_provenance() as u64
    }
}

/// The address in a handle is XORed with this, so that zero, which is what a poison memref holds,
/// leads to a record too.
pub(crate) fn record_base() -> u64 {
    static NOTHING: Record = Record::vacant();
    NOTHING.address()
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum BufferKind {
    /// The program may free it.
    Heap,
    Stack,
    Global,
    Constant,
    /// A caller's slice.
    Lent,
    /// Outside code has returned it. To free it is to give this address to the C library.
    Foreign(u64),
}

struct Live {
    record: Box<Record>,
    buffer: Option<Buffer>,
    kind: BufferKind,
}

#[derive(Default)]
pub(crate) struct Heap {
    live: FxHashMap<Handle, Live>,
    /// Each with the next handle that it can have.
    vacant: Vec<(Box<Record>, Handle)>,
    /// Those that have run out of handles.
    retired: Vec<(Box<Record>, Handle)>,
    used: u64,
    limit: u64,
    /// The zeros after each buffer.
    padding: u64,
}

impl Heap {
    pub(crate) fn new(limit: u64, padding: u64) -> Heap {
        Heap { limit, padding, ..Heap::default() }
    }

    fn cost(&self, size: u64, kind: BufferKind) -> u64 {
        match kind {
            BufferKind::Stack | BufferKind::Lent | BufferKind::Foreign(_) => 0,
            _ => size.saturating_add(BUFFER_OVERHEAD),
        }
    }

    /// A buffer of zeros. The error completes a sentence about an op.
    pub(crate) fn allocate(
        &mut self,
        size: u64,
        alignment: i64,
        kind: BufferKind,
    ) -> Result<(Handle, &mut Buffer), String> {
        if self.cost(size, kind) > self.limit.saturating_sub(self.used) {
            let limit = self.limit;
            return Err(format!("passes the limit of {limit} bytes; --max-memory raises it"));
        }
        let readable = size.saturating_add(self.padding);
        let buffer =
            Buffer::new(readable, alignment).ok_or_else(|| format!("cannot get {size} bytes"))?;
        let (handle, live) = self.register(buffer.address(), [size, readable], kind);
        Ok((handle, live.buffer.insert(buffer)))
    }

    /// Lets the program use memory of the caller's, until the handle is released.
    pub(crate) fn lend(&mut self, address: usize, size: u64) -> Handle {
        self.register(address, [size, size], BufferKind::Lent).0
    }

    /// The handle for bytes that outside code has returned: that of any buffer that has them, or else a new one.
    pub(crate) fn adopt(&mut self, allocated: u64, address: u64, size: u64) -> Handle {
        if self.live.contains_key(&allocated) {
            return allocated;
        }
        let has_them =
            |&handle: &Handle| self.place(handle, address as usize, size as usize, false).is_some();
        let known = self.live.keys().copied().filter(has_them).min();
        known.unwrap_or_else(|| {
            self.register(address as usize, [size, size], BufferKind::Foreign(allocated)).0
        })
    }

    /// Ends a buffer, if it is live and the program may.
    #[allow(unsafe_code)]
    pub(crate) fn free(&mut self, handle: Handle) -> bool {
        match self.find(handle) {
            Some((BufferKind::Heap, ..)) => {}
            // SAFETY: by MLIR's convention it is from `malloc`. Whoever runs outside code answers for that.
            Some((BufferKind::Foreign(allocated), ..)) => unsafe {
                libc::free(std::ptr::with_exposed_provenance_mut(allocated as usize))
            },
            _ => return false,
        }
        self.release(handle);
        true
    }

    fn register(
        &mut self,
        address: usize,
        [size, readable]: [u64; 2],
        kind: BufferKind,
    ) -> (Handle, &mut Live) {
        let (record, handle) = self.vacant.pop().unwrap_or_else(|| {
            let record = Box::new(Record::vacant());
            let handle = record.address() ^ record_base();
            assert!(handle >> ADDRESS_BITS == 0, "the JIT needs addresses of at most 48 bits");
            (record, handle)
        });
        record.start.store(address as u64, Relaxed);
        record.size.store(size, Relaxed);
        record.writable.store(if kind == BufferKind::Constant { 0 } else { size }, Relaxed);
        record.readable.store(readable, Relaxed);
        record.key.store(handle, Relaxed);
        self.used += self.cost(size, kind);
        (handle, self.live.entry(handle).or_insert(Live { record, buffer: None, kind }))
    }

    /// The kind, the address and the size of a buffer, unless it has ended.
    pub(crate) fn find(&self, handle: Handle) -> Option<(BufferKind, u64, u64)> {
        let Live { record, kind, .. } = self.live.get(&handle)?;
        Some((*kind, record.start.load(Relaxed), record.size.load(Relaxed)))
    }

    /// Ends a buffer, unless it has ended already, and returns its size.
    pub(crate) fn release(&mut self, handle: Handle) -> u64 {
        let Some(Live { record, kind, .. }) = self.live.remove(&handle) else { return 0 };
        let size = record.size.load(Relaxed);
        record.key.store(NO_KEY, Relaxed);
        self.used -= self.cost(size, kind);
        match handle.checked_add(1 << ADDRESS_BITS) {
            Some(next) => self.vacant.push((record, next)),
            None => self.retired.push((record, handle)),
        }
        size
    }

    /// A pointer to some bytes, if they are all in a buffer that is live, and that may be written if that is asked.
    fn place(
        &self,
        handle: Handle,
        address: usize,
        count: usize,
        is_write: bool,
    ) -> Option<*mut u8> {
        let (kind, start, size) = self.find(handle)?;
        let end = address.checked_sub(start as usize)?.checked_add(count)?;
        let is_allowed = end as u64 <= size && !(is_write && kind == BufferKind::Constant);
        is_allowed.then(|| std::ptr::with_exposed_provenance_mut(address))
    }

    #[allow(unsafe_code)]
    pub(crate) fn read(&self, handle: Handle, address: usize, count: usize) -> Option<Vec<u8>> {
        // SAFETY: the bytes are in a live buffer, which cannot end while the heap is borrowed.
        Some(
            unsafe {
                std::slice::from_raw_parts(self.place(handle, address, count, false)?, count)
            }
            .to_vec(),
        )
    }

    #[allow(unsafe_code)]
    pub(crate) fn write(&mut self, handle: Handle, address: usize, bytes: &[u8]) -> Option<()> {
        // SAFETY: as for `read`.
        unsafe {
            self.place(handle, address, bytes.len(), true)?.copy_from(bytes.as_ptr(), bytes.len())
        };
        Some(())
    }

    /// Writes part of the first value of a global, constant or not.
    pub(crate) fn write_global(&mut self, handle: Handle, offset: usize, bytes: &[u8]) {
        if let Some(Live { buffer: Some(buffer), .. }) = self.live.get_mut(&handle) {
            buffer.write(offset, bytes);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_handle_is_never_given_out_twice() {
        let mut heap = Heap::new(1 << 10, 0);
        let mut seen = rustc_hash::FxHashSet::default();
        for _ in 0..70_000 {
            let handle = heap.allocate(8, 8, BufferKind::Heap).unwrap().0;
            assert!(seen.insert(handle) && heap.find(handle).is_some());
            assert_eq!([heap.release(handle), heap.release(handle)], [8, 0]);
            assert!(heap.find(handle).is_none());
        }
        assert_eq!((heap.retired.len(), heap.used), (1, 0));
    }
}
