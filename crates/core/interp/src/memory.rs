//! Buffers: their bytes, their lifetimes and their limits.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::ops::Range;
use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use slotmap::SlotMap;
use xopt_ir::prelude::*;
use xopt_ir::{Indices, Strides};

use crate::cells::{Cells, element_bytes};
use crate::stop::Cause;
use crate::tensor::Lease;
use crate::{Algebra, Datum, Limits, MemRef, Place, Stop, Tensor};

/// What a buffer counts for beside its bytes, so that empty ones cannot pile up without limit.
const BUFFER_OVERHEAD: u64 = 64;
/// What SSA values may take however low the limit on memory, which is meant for buffers.
const MIN_VALUE_BYTES: u64 = 1 << 20;
/// Every buffer's address is a multiple of this.
const ALIGNMENT: i64 = 1 << 32;
/// Globals lie above this address.
const GLOBALS: i64 = 1 << 61;

slotmap::new_key_type! {
    pub(crate) struct BufferKey;
}

/// What ends a buffer's life.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Lifetime {
    /// [`Memory::free`].
    Heap,
    /// The end of the call, or of the [stack scope](crate::Machine::stack_scope), that made it.
    Stack,
    /// Nothing.
    Global,
}

/// A symbol that stands for a buffer.
pub trait Global {
    /// Makes the buffer as it is when the program starts.
    fn create(&self, ir: &Ir, memory: &mut Memory) -> Result<MemRef, Stop>;

    /// Finishes the buffer once [`Memory::global`] gives it, so that it may hold its own address.
    fn initialize(&self, _ir: &Ir, _memory: &mut Memory, _buffer: &MemRef) -> Result<(), Stop> {
        Ok(())
    }

    /// Whether the buffer always stays that way.
    fn is_constant(&self, _ir: &Ir) -> bool {
        false
    }
}

struct Buffer {
    cells: Cells,
    lifetime: Lifetime,
    is_constant: bool,
    address: i64,
}

/// The buffers of a run. Memory that was never written holds poison.
pub struct Memory {
    buffers: SlotMap<BufferKey, Buffer>,
    /// No address is ever used again, so each tells its buffer.
    by_address: BTreeMap<i64, BufferKey>,
    globals: IndexMap<Op, MemRef, FxBuildHasher>,
    pub(crate) stack: Vec<BufferKey>,
    pub(crate) limits: Limits,
    used: u64,
    /// By the SSA values of the calls in progress.
    values_used: u64,
    tensors_used: Rc<Cell<u64>>,
    stack_used: u64,
    stack_peak: u64,
    next_address: i64,
    /// If there is one, it holds the contents of the buffers.
    pub(crate) algebra: Option<Rc<dyn Algebra>>,
}

impl std::fmt::Debug for Memory {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Memory")
            .field("used", &self.used)
            .field("stack_used", &self.stack_used)
            .finish_non_exhaustive()
    }
}

impl MemRef {
    /// The same view in the buffer of `other`, and `shift` elements further on.
    pub fn moved_to(&self, other: &MemRef, shift: i64) -> MemRef {
        let base = self.base + shift * element_bytes(self.element) as i64;
        MemRef { buffer: other.buffer, base, ..self.clone() }
    }

    /// A view of no buffer yet, and how many positions it spans. What `layout` leaves dynamic is packed.
    pub fn lay_out(element: Type, sizes: &[i64], layout: &Strides) -> Result<(MemRef, u64), Stop> {
        if let Some(size) = sizes.iter().find(|&&size| size < 0) {
            return Err(Stop::undefined(format_args!("a buffer has the size {size}")));
        }
        let mut strides = Indices::from_slice(&layout.strides);
        let mut span = 1i64;
        let offset = if layout.offset == DYNAMIC { 0 } else { layout.offset };
        let mut below = 0i64;
        let is_open = |dim: &usize| layout.strides[*dim] == DYNAMIC;
        let dims = (0..sizes.len()).rev();
        for dim in dims.clone().filter(|dim| !is_open(dim)).chain(dims.filter(is_open)) {
            if is_open(&dim) {
                strides[dim] = span;
            }
            let reach = strides[dim].saturating_mul((sizes[dim] - 1).max(0));
            span = span.saturating_add(reach.saturating_abs());
            below = below.saturating_sub(reach.min(0));
        }
        // Negative strides and offsets reach below position zero.
        let lead = below.saturating_sub(offset).max(0);
        let span = if sizes.contains(&0) {
            0
        } else {
            span.saturating_add(offset.saturating_sub(below).max(0))
        };
        let base = lead.saturating_mul(element_bytes(element) as i64);
        let buffer = BufferKey::default();
        Ok((MemRef { buffer, element, base, offset, sizes: sizes.into(), strides }, span as u64))
    }
}

impl Buffer {
    #[inline]
    fn range(&self, memref: &MemRef, position: i64) -> Result<Range<usize>, Stop> {
        let size = element_bytes(memref.element);
        let start = i128::from(memref.base) + i128::from(position) * size as i128;
        let len = self.cells.len();
        if start < 0 || start + size as i128 > len as i128 {
            return Err(Stop::undefined(format_args!(
                "byte {start} is out of bounds for a buffer of {len} bytes"
            )));
        }
        Ok(start as usize..start as usize + size)
    }

    fn place(&self, memref: &MemRef, position: i64) -> Place {
        let start = self.range(memref, position).ok().map(|range| range.start);
        Place { buffer: self.address, start, element: memref.element }
    }
}

/// Asking first turns the system's refusal into an error. The zeroed pages that follow are lazy.
fn ask_system(len: usize) -> Result<(), Stop> {
    if len > 1 << 24 && Vec::<u16>::new().try_reserve_exact(len).is_err() {
        return Err(Stop::new(Cause::OtherLimit, "needs more memory than the system gives"));
    }
    Ok(())
}

fn dead_buffer() -> Stop {
    Stop::undefined("the buffer is used after it was freed")
}

impl Memory {
    /// One with no buffers.
    pub fn new(limits: Limits) -> Memory {
        Memory {
            buffers: SlotMap::default(),
            by_address: BTreeMap::new(),
            globals: IndexMap::default(),
            stack: Vec::new(),
            limits,
            used: 0,
            values_used: 0,
            tensors_used: Rc::default(),
            stack_used: 0,
            stack_peak: 0,
            next_address: ALIGNMENT,
            algebra: None,
        }
    }

    /// One for a run on symbols.
    pub fn symbolic(limits: Limits, algebra: Rc<dyn Algebra>) -> Memory {
        Memory { algebra: Some(algebra), ..Memory::new(limits) }
    }

    /// A new buffer. Where `layout` is `DYNAMIC` the elements are packed, row after row.
    pub fn allocate(
        &mut self,
        element: Type,
        sizes: &[i64],
        layout: &Strides,
        lifetime: Lifetime,
    ) -> Result<MemRef, Stop> {
        let (view, span) = MemRef::lay_out(element, sizes, layout)?;
        Ok(MemRef { buffer: self.new_buffer(element, span, lifetime)?, ..view })
    }

    fn new_buffer(
        &mut self,
        element: Type,
        count: u64,
        lifetime: Lifetime,
    ) -> Result<BufferKey, Stop> {
        let Limits { memory, stack, .. } = self.limits;
        let size = count.saturating_mul(element_bytes(element) as u64);
        let stack_size = if lifetime == Lifetime::Stack { size } else { 0 };
        if self.stack_used.saturating_add(stack_size) > stack {
            return Err(Stop::limit(Cause::Stack, stack, "bytes of stack", "max-stack"));
        }
        let used = self.used.saturating_add(size).saturating_add(BUFFER_OVERHEAD);
        if used > memory {
            return Err(Stop::limit(Cause::OtherLimit, memory, "bytes of memory", "max-memory"));
        }
        let len = size as usize;
        ask_system(len)?;
        let key = self.buffers.insert(Buffer {
            cells: Cells::new(len),
            lifetime,
            is_constant: false,
            address: self.next_address,
        });
        self.by_address.insert(self.next_address, key);
        self.next_address =
            self.next_address.wrapping_add((size as i64 / ALIGNMENT + 1) * ALIGNMENT);
        self.used = used;
        self.stack_used += stack_size;
        self.stack_peak = self.stack_peak.max(self.stack_used);
        if lifetime == Lifetime::Stack {
            self.stack.push(key);
        }
        Ok(key)
    }

    pub(crate) fn lease(&mut self, bytes: u64) -> Result<Lease, Stop> {
        let limit = self.limits.memory.max(MIN_VALUE_BYTES);
        if self.tensors_used.get().saturating_add(bytes) > limit {
            return Err(Stop::limit(Cause::OtherLimit, limit, "bytes of tensors", "max-memory"));
        }
        ask_system(bytes as usize)?;
        Ok(Lease::new(&self.tensors_used, bytes))
    }

    /// A tensor that is all poison.
    pub fn new_tensor(&mut self, element: Type, sizes: &[i64]) -> Result<Tensor, Stop> {
        Ok(Tensor::blank(element, sizes, self.lease(Tensor::bytes(element, sizes)?)?))
    }

    /// How many heap buffers have not been freed.
    pub fn live_heap_buffers(&self) -> usize {
        self.buffers.values().filter(|buffer| buffer.lifetime == Lifetime::Heap).count()
    }

    /// Counts the values of a call against the limit on memory.
    pub(crate) fn hold_values(&mut self, bytes: u64) -> Result<(), Stop> {
        let limit = self.limits.memory.max(MIN_VALUE_BYTES);
        if self.values_used.saturating_add(bytes) > limit {
            return Err(Stop::limit(Cause::OtherLimit, limit, "bytes of values", "max-memory"));
        }
        self.values_used += bytes;
        Ok(())
    }

    pub(crate) fn release_values(&mut self, bytes: u64) {
        self.values_used -= bytes;
    }

    /// Ends the life of a heap buffer.
    pub fn free(&mut self, memref: &MemRef) -> Result<(), Stop> {
        let buffer = self.buffers.get(memref.buffer).ok_or_else(dead_buffer)?;
        match buffer.lifetime {
            Lifetime::Heap => {
                if let Some(algebra) = &self.algebra {
                    algebra.free(buffer.address)?;
                }
                self.release(memref.buffer);
                Ok(())
            }
            _ => Err(Stop::undefined("it frees a buffer that is not on the heap")),
        }
    }

    fn release(&mut self, key: BufferKey) -> u64 {
        let Some(buffer) = self.buffers.remove(key) else { return 0 };
        let size = buffer.cells.len() as u64;
        self.by_address.remove(&buffer.address);
        self.used -= size + BUFFER_OVERHEAD;
        size
    }

    /// Ends the life of all stack buffers but the first `kept`.
    pub fn unwind(&mut self, kept: usize) {
        for key in self.stack.split_off(kept.min(self.stack.len())) {
            self.stack_used -= self.release(key);
        }
    }

    /// How many stack buffers there are.
    pub fn stack_depth(&self) -> usize {
        self.stack.len()
    }

    /// The bytes from an [address](Memory::address) to the end of its buffer, and the lifetime of that.
    pub fn bytes_at(&self, address: i64) -> Result<(MemRef, Lifetime), Stop> {
        let found = self
            .by_address
            .range(..=address)
            .next_back()
            .map(|(_, &key)| (key, &self.buffers[key]));
        let Some((key, buffer)) =
            found.filter(|(_, it)| address - it.address <= it.cells.len() as i64)
        else {
            return Err(Stop::undefined(
                "the pointer is null, out of bounds, or to a buffer that was freed",
            ));
        };
        let base = address - buffer.address;
        let sizes = smallvec![buffer.cells.len() as i64 - base];
        Ok((
            MemRef {
                buffer: key,
                element: Type::I8,
                base,
                offset: 0,
                sizes,
                strides: smallvec![1],
            },
            buffer.lifetime,
        ))
    }

    /// Makes it undefined to write a buffer from now on.
    pub fn freeze(&mut self, memref: &MemRef) {
        if let Some(buffer) = self.buffers.get_mut(memref.buffer) {
            buffer.is_constant = true;
        }
    }

    /// The buffer of an op that implements [`Global`], which is made when first asked for.
    pub fn global(&mut self, ir: &Ir, op: Op) -> Result<MemRef, Stop> {
        if let Some(known) = self.globals.get(&op) {
            return Ok(known.clone());
        }
        let global = ir
            .interface::<dyn Global>(op)
            .ok_or_else(|| Stop::unsupported("its symbol is no buffer"))?;
        // Its address goes by its name, as others may hold it, and must not depend on when it is asked for.
        let name = ir.symbol_name(op).map(Ident::as_bytes);
        let mut address = GLOBALS + (FxBuildHasher.hash_one(name) >> 40) as i64 * ALIGNMENT;
        while self.by_address.contains_key(&address) {
            address += ALIGNMENT;
        }
        let next_address = std::mem::replace(&mut self.next_address, address);
        let created = global.create(ir, self);
        self.next_address = next_address;
        let memref = created?;
        self.globals.insert(op, memref.clone());
        global.initialize(ir, self, &memref)?;
        Ok(memref)
    }

    /// The buffers of the globals that have been asked for.
    pub fn globals(&self) -> &IndexMap<Op, MemRef, FxBuildHasher> {
        &self.globals
    }

    /// The most bytes that stack buffers have taken at once.
    pub fn stack_peak(&self) -> u64 {
        self.stack_peak
    }

    /// A made-up address for position zero. `None` once the buffer is freed.
    pub fn address(&self, memref: &MemRef) -> Option<i64> {
        Some(self.buffers.get(memref.buffer)?.address.wrapping_add(memref.base))
    }

    /// Reads the element at a [position](MemRef::position).
    pub fn load(&self, memref: &MemRef, position: i64) -> Result<Datum, Stop> {
        let buffer = self.buffers.get(memref.buffer).ok_or_else(dead_buffer)?;
        if let Some(algebra) = &self.algebra {
            return algebra.load(buffer.place(memref, position));
        }
        let range = buffer.range(memref, position)?;
        Ok(buffer.cells.load(memref.element, range.start))
    }

    /// Writes the element at a [position](MemRef::position).
    pub fn store(&mut self, memref: &MemRef, position: i64, datum: &Datum) -> Result<(), Stop> {
        let buffer = self.buffers.get_mut(memref.buffer).ok_or_else(dead_buffer)?;
        if let Some(algebra) = &self.algebra
            && !buffer.is_constant
        {
            return algebra.store(buffer.place(memref, position), datum);
        }
        let range = buffer.range(memref, position)?;
        if buffer.is_constant {
            return Err(Stop::undefined("it writes to a constant"));
        }
        buffer.cells.store(memref.element, range.start, datum)
    }
}
