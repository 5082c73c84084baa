//! What compiled code asks Rust to do.

use rayon::prelude::*;
use xopt_ir::prelude::*;
use xopt_native::ops::{Allocate, Check, CheckAddress, Parallel, Print, StackAllocate};

use xopt_interp::Utility;

use crate::Jit;
use crate::heap::{BufferKind, Handle};
use crate::machine_code::{Runtime, Slot};
use crate::utility::{self, from_slot, to_slot};

/// What compiled frames may take of a worker's stack, which is several times as large.
const FRAME_BYTES: usize = xopt_ir::Workers::STACK_BYTES / 4;

const CALLS_SHOWN: usize = 16;

/// Parts of a parallel loop for each thread, so that uneven iterations even out.
const PARTS_PER_THREAD: u64 = 8;

/// What compiled code wants for an op.
#[derive(Clone, Copy)]
pub(crate) enum Request {
    /// One lane of its `eval`.
    Evaluate,
    Print,
    /// The body of a function that is only declared.
    Utility(Utility),
    Allocate,
    Free,
    StackAllocate,
    StackSave,
    StackRestore,
    Parallel,
    /// Ends the run with this text.
    Fail(&'static str),
    FailAssertion,
    FailIndex,
    FailAddress,
    FailCheck,
    /// Notes a call that a failure is returning through.
    Unwind,
}

type Output<'a> = dyn Fn(&[u8]) -> std::io::Result<()> + Sync + 'a;

/// The state of one thread of a call. Compiled code reads the first two fields.
#[repr(C)]
pub(crate) struct Context<'a> {
    /// Once this is not zero, every function returns at once.
    pub(crate) has_failed: u64,
    pub(crate) stack_floor: usize,
    jit: &'a Jit,
    print: &'a Output<'a>,
    stack: Vec<Handle>,
    stack_used: u64,
    failure: Option<Failure>,
}

pub(crate) struct Failure {
    error: Diagnostic,
    calls: Vec<Op>,
}

impl Failure {
    pub(crate) fn report(self, ir: &Ir) -> Diagnostic {
        let note = |error: Diagnostic, &call: &Op| {
            let caller = ir.enclosing_function(call).and_then(|it| ir.symbol_name(it));
            error.note(ir.loc(call), format_args!("called from @{}", caller.unwrap_or("".into())))
        };
        let error = self.calls.iter().take(CALLS_SHOWN).fold(self.error, note);
        match self.calls.get(CALLS_SHOWN..) {
            Some(rest @ [next, ..]) => {
                error.note(ir.loc(*next), format_args!("and {} more calls", rest.len()))
            }
            _ => error,
        }
    }
}

impl Runtime for Context<'_> {
    fn serve(&mut self, site: usize, slots: &mut [Slot]) {
        let (op, request) = self.jit.code.sites[site];
        if let Err(text) = self.answer(op, request, slots) {
            let error = xopt_native::error(&self.jit.ir, op, text);
            self.failure = Some(Failure { error, calls: Vec::new() });
        }
        self.has_failed = self.failure.is_some().into();
    }
}

impl<'a> Context<'a> {
    /// For calls from this frame, which must be on a worker thread.
    pub(crate) fn new(jit: &'a Jit, print: &'a Output<'a>) -> Context<'a> {
        thread_local! {
            /// A thread that waits for a parallel loop takes up other work, deeper in its stack.
            static FLOOR: usize = {
                let local = 0u8;
                std::ptr::from_ref(std::hint::black_box(&local)).addr().saturating_sub(FRAME_BYTES)
            };
        }
        let stack_floor = FLOOR.with(|floor| *floor);
        Context {
            has_failed: 0,
            stack_floor,
            jit,
            print,
            stack: Vec::new(),
            stack_used: 0,
            failure: None,
        }
    }

    /// Ends the stack buffers but the first `kept`.
    fn unwind(&mut self, kept: usize) {
        if kept < self.stack.len() {
            let mut heap = self.jit.heap();
            let sizes = self.stack.drain(kept..).map(|handle| heap.release(handle).max(1));
            self.stack_used -= sizes.sum::<u64>();
        }
    }

    pub(crate) fn finish(mut self) -> Result<(), Failure> {
        self.unwind(0);
        self.failure.map_or(Ok(()), Err)
    }

    /// The error completes a sentence about the op.
    fn answer(&mut self, op: Op, request: Request, slots: &mut [Slot]) -> Result<(), String> {
        let ir = &self.jit.ir;
        let word = |index: usize| slots[index] as u64;
        let heap = || self.jit.heap();
        let undefined = |why: &dyn std::fmt::Display| format!("has undefined behavior: {why}");
        match request {
            Request::Evaluate => {
                let lane = |(operand, &slot)| from_slot(ir.ty(operand).lane(), slot);
                let operands: SmallVec<[Scalar; 3]> =
                    ir.operands(op).zip(&*slots).map(lane).collect();
                let results = ir.evaluate(op, &operands).ok_or("has no `eval`")?;
                let results = results.map_err(|Undefined(why)| undefined(&why))?;
                slots.iter_mut().zip(&results).for_each(|(slot, result)| *slot = to_slot(result));
            }
            Request::Print => {
                let op = Print::from_op_unchecked(op);
                let mut line = Vec::new();
                let ty = op.written_type(ir);
                let mut numbers = slots.iter().take(ir.operands(op).len());
                for text in op.texts(ir) {
                    let number = numbers
                        .next()
                        .and_then(|&it| xopt_vector::printed_number(ty, from_slot(ty, it)));
                    line.extend(text.iter().copied().chain(number.unwrap_or_default().bytes()));
                }
                (self.print)(&line).map_err(|fault| format!("cannot write: {fault}"))?;
            }
            Request::Utility(utility) => {
                let declared =
                    ir.symbol_name(op).and_then(|name| self.jit.signatures.get(&name)?.signature());
                let text = utility::answer(utility, declared.unwrap_or_default().0, slots, &heap());
                (self.print)(text.map_err(|why| undefined(&why))?.as_bytes())
                    .map_err(|fault| format!("cannot write: {fault}"))?;
            }
            Request::Allocate => {
                let alignment = Allocate::from_op_unchecked(op).alignment(ir);
                let mut heap = heap();
                let (handle, buffer) = heap.allocate(word(0), alignment, BufferKind::Heap)?;
                (slots[0], slots[1]) = (handle.into(), buffer.address() as Slot);
            }
            Request::Free => {
                let mut heap = heap();
                if !matches!(heap.find(word(0)), Some((BufferKind::Heap, ..))) {
                    return Err(undefined(
                        &"it frees a buffer that is not on the heap, or no longer",
                    ));
                }
                heap.release(word(0));
            }
            Request::StackAllocate => {
                let size = word(0);
                let limit = self.jit.limits.stack;
                if size.max(1) > limit.saturating_sub(self.stack_used) {
                    return Err(format!(
                        "passes the limit of {limit} bytes of stack; --max-stack raises it"
                    ));
                }
                let mut heap = heap();
                let alignment = StackAllocate::from_op_unchecked(op).alignment(ir);
                let (handle, buffer) = heap.allocate(size, alignment, BufferKind::Stack)?;
                (slots[0], slots[1]) = (handle.into(), buffer.address() as Slot);
                self.stack_used += size.max(1);
                self.stack.push(handle);
            }
            Request::StackSave => slots[0] = self.stack.len() as Slot,
            Request::StackRestore => self.unwind(word(0) as usize),
            Request::FailCheck => return Err(undefined(&Check::from_op_unchecked(op).fault(ir))),
            Request::FailAddress => {
                let is_write = CheckAddress::from_op_unchecked(op).is_write(ir);
                return Err(match heap().find(word(1)) {
                    None if word(1) == 0 => undefined(&"it depends on poison"),
                    None => undefined(&"the buffer is used after it was freed"),
                    Some((BufferKind::Constant, ..)) if is_write => {
                        undefined(&"it writes to a constant")
                    }
                    Some((_, start, size)) => undefined(&format_args!(
                        "the access at byte {} is out of bounds for a buffer of {size} bytes",
                        word(0).wrapping_sub(start) as i64
                    )),
                });
            }
            Request::Parallel => {
                self.failure = self.spread(Parallel::from_op_unchecked(op), slots[0], word(1)).err()
            }
            Request::Fail(text) => return Err(text.into()),
            Request::FailAssertion => {
                return Err(format!("failed: {}", xopt_cf::Assert::from_op_unchecked(op).msg(ir)));
            }
            Request::FailIndex => {
                let (index, size) = (word(0) as i64, word(1) as i64);
                return Err(undefined(&format_args!(
                    "the subscript {index} is out of bounds for the size {size}"
                )));
            }
            Request::Unwind => {
                if let Some(failure) = &mut self.failure {
                    failure.calls.push(op);
                }
            }
        }
        Ok(())
    }

    /// Of several failures, that of the earliest iteration is the one returned.
    #[allow(unsafe_code)]
    fn spread(&self, op: Parallel, environment: Slot, count: u64) -> Result<(), Failure> {
        let &Context { jit, print, .. } = self;
        let task = jit.code.entries[&op.task(&jit.ir)];
        let parts = count.min(PARTS_PER_THREAD * rayon::current_num_threads() as u64);
        let start = |part: u64| Slot::from(count) * Slot::from(part) / Slot::from(parts);
        let run = |part: u64| {
            let mut context = Context::new(jit, print);
            // SAFETY: a task takes these three. The caller of `Jit::call` rules out races.
            unsafe { task.enter(&mut context, &mut [environment, start(part), start(part + 1)]) };
            context.finish().err()
        };
        (0..parts).into_par_iter().find_map_first(run).map_or(Ok(()), Err)
    }
}
