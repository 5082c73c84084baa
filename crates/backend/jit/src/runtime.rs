//! What compiled code asks Rust to do.

use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;
use xopt_ir::prelude::*;
use xopt_native::{Service, print_format};

use crate::Jit;
use crate::heap::{BufferKind, Handle};
use crate::machine_code::{self, Frame, Runtime, Slot};
use crate::prepare::{GATE, Request, is_entrance};
use crate::utility::{self, from_slot, to_slot};

/// What compiled frames may take of a worker's stack, which is several times as large.
pub(crate) const FRAME_BYTES: usize = xopt_ir::Workers::STACK_BYTES / 4;
const CALLS_SHOWN: usize = 16;
/// Parts of a parallel loop for each thread, so that uneven iterations even out.
const PARTS_PER_THREAD: u64 = 8;

type Output<'a> = dyn Fn(&[u8]) -> std::io::Result<()> + Sync + 'a;

/// The state of one thread of a call.
struct Context<'a> {
    jit: &'a Jit,
    print: &'a Output<'a>,
    stack_floor: usize,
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

/// Calls a compiled function with up to three words. This must be on a worker thread. A crash in outside
/// code is blamed on `loc`.
///
/// # Safety
///
/// As for [`machine_code::enter`].
#[allow(unsafe_code)]
pub(crate) unsafe fn call(
    jit: &Jit,
    print: &Output<'_>,
    loc: Loc,
    function: usize,
    words: [usize; 3],
) -> Result<(), Failure> {
    thread_local! {
        /// A thread that waits for a parallel loop takes up other work, deeper in its stack.
        static FLOOR: usize = {
            let local = 0u8;
            std::ptr::from_ref(std::hint::black_box(&local)).addr().saturating_sub(FRAME_BYTES)
        };
    }
    let stack_floor = FLOOR.with(|floor| *floor);
    jit.prepared.stack_floor.store(stack_floor, Relaxed);
    let mut context =
        Context { jit, print, stack_floor, stack: Vec::new(), stack_used: 0, failure: None };
    let gate = jit.code.address(GATE.into()).expect("every module has it");
    // SAFETY: the caller makes the same promises.
    let crash = unsafe { machine_code::enter(gate, function, words, &mut context) };
    context.unwind(0);
    if let Some((cause, address)) = crash {
        let error = match jit.code.op_at(address) {
            Some(op) => Diagnostic::error(
                jit.ir.loc(op),
                format_args!("the program has crashed here, on {cause}"),
            ),
            None => Diagnostic::error(
                loc,
                format_args!("the program has crashed in outside code, on {cause}"),
            ),
        };
        return Err(Failure { error, calls: Vec::new() });
    }
    context.failure.map_or(Ok(()), Err)
}

impl Runtime for Context<'_> {
    fn serve(&mut self, site: usize, slots: &mut [Slot], frame: Frame) -> bool {
        let (loc, request) = self.jit.prepared.site(site);
        if let Err(text) = self.answer(*loc, request, slots, frame) {
            self.failure =
                Some(Failure { error: Diagnostic::error(*loc, text), calls: Vec::new() });
        }
        let Some(failure) = &mut self.failure else { return true };
        let code = &self.jit.code;
        let addresses = frame
            .return_addresses(|it| code.function_at(it).is_some_and(|it| !is_entrance(it.0.name)));
        failure.calls.extend(addresses.into_iter().filter_map(|it| code.op_at(it - 1)));
        false
    }
}

fn undefined(why: impl std::fmt::Display) -> String {
    format!("this op has undefined behavior: {why}")
}

impl Context<'_> {
    /// Ends the stack buffers but the first `kept`.
    fn unwind(&mut self, kept: usize) {
        if kept < self.stack.len() {
            let mut heap = self.jit.heap();
            let sizes = self.stack.drain(kept..).map(|handle| heap.release(handle).max(1));
            self.stack_used -= sizes.sum::<u64>();
        }
    }

    fn write(&self, text: &[u8]) -> Result<(), String> {
        (self.print)(text).map_err(|fault| format!("this op cannot write: {fault}"))
    }

    /// The error is a whole message.
    fn answer(
        &mut self,
        loc: Loc,
        request: &Request,
        slots: &mut [Slot],
        frame: Frame,
    ) -> Result<(), String> {
        match *request {
            Request::Service(service, detail) => return self.service(loc, service, detail, slots),
            Request::Evaluate(ref evaluation) => {
                let lane = |(ty, &slot)| from_slot(ty, slot);
                let operands: SmallVec<[Scalar; 3]> =
                    evaluation.inputs().into_iter().zip(&*slots).map(lane).collect();
                slots[0] = to_slot(&evaluation.evaluate(&operands)?);
            }
            Request::CheckStack if frame.address() < self.stack_floor => {
                return Err("this function is called with no stack left".into());
            }
            Request::CheckStack => self.jit.prepared.stack_floor.store(self.stack_floor, Relaxed),
            Request::Utility(utility, ty) => {
                let text =
                    utility::answer(utility, ty, slots, &self.jit.heap()).map_err(undefined)?;
                self.write(text.as_bytes())?;
            }
            Request::LoweredUtility(utility) => {
                self.write(&utility::answer_lowered(utility, slots).map_err(undefined)?)?
            }
            Request::Closure(ref closure, ty) => {
                utility::call_closure(self.jit, closure, ty, slots)
                    .map_err(|why| format!("this function failed: {why}"))?;
            }
        }
        Ok(())
    }

    fn service(
        &mut self,
        loc: Loc,
        service: Service,
        detail: Attr,
        slots: &mut [Slot],
    ) -> Result<(), String> {
        let word = |index: usize| slots[index] as u64;
        let heap = || self.jit.heap();
        let this_op = |text: String| format!("this op {text}");
        match service {
            Service::Allocate => {
                slots[0] = heap()
                    .allocate(word(0), word(1) as i64, BufferKind::Heap)
                    .map_err(this_op)?
                    .0
                    .into()
            }
            Service::Free if heap().free(word(0)) => {}
            Service::Free => {
                return Err(undefined("it frees a buffer that is not on the heap, or no longer"));
            }
            Service::StackAllocate => {
                let size = word(0);
                let limit = self.jit.limits.stack;
                if size.max(1) > limit.saturating_sub(self.stack_used) {
                    return Err(format!(
                        "this op passes the limit of {limit} bytes of stack; --max-stack raises it"
                    ));
                }
                let handle =
                    heap().allocate(size, word(1) as i64, BufferKind::Stack).map_err(this_op)?.0;
                slots[0] = handle.into();
                self.stack_used += size.max(1);
                self.stack.push(handle);
            }
            Service::StackSave => slots[0] = self.stack.len() as Slot,
            Service::StackRestore => self.unwind(word(0) as usize),
            Service::Share if heap().find(word(0)).is_some() => {}
            Service::Share => return Err(undefined("it passes on a buffer that was freed")),
            Service::Adopt => slots[0] = heap().adopt(word(0), word(1), word(2)).into(),
            Service::Print => {
                let (ty, texts) = print_format(detail);
                let mut numbers = slots.iter();
                let mut line = Vec::new();
                for text in texts {
                    let number = numbers
                        .next()
                        .and_then(|&it| xopt_vector::printed_number(ty, from_slot(ty, it)));
                    line.extend(text.iter().copied().chain(number.unwrap_or_default().bytes()));
                }
                self.write(&line)?;
            }
            Service::Parallel => {
                self.failure = self.spread(loc, word(0) as usize, word(1) as usize, word(2)).err()
            }
            Service::Check => {
                return Err(detail.as_string().map(|it| it.to_string()).unwrap_or_default());
            }
            Service::Assert => {
                return Err(format!(
                    "'cf.assert' op failed: {}",
                    detail.as_string().unwrap_or("".into())
                ));
            }
            Service::CheckIndex => {
                return Err(undefined(format_args!(
                    "the subscript {} is out of bounds for the size {}",
                    word(0) as i64,
                    word(1) as i64
                )));
            }
            Service::CheckAddress | Service::CheckAddressBetween => {
                return Err(match heap().find(word(1)) {
                    None if word(1) == 0 => undefined("it depends on poison"),
                    None => undefined("the buffer is used after it was freed"),
                    Some((BufferKind::Constant, ..)) if word(2) != 0 => {
                        undefined("it writes to a constant")
                    }
                    Some((_, start, size)) => undefined(format_args!(
                        "the access at byte {} is out of bounds for a buffer of {size} bytes",
                        word(0).wrapping_sub(start) as i64
                    )),
                });
            }
            Service::Start | Service::Extent | Service::GlobalHandle | Service::Evaluate => {
                unreachable!("it was replaced by code")
            }
        }
        Ok(())
    }

    /// Of several failures, that of the earliest iteration is the one returned.
    #[allow(unsafe_code)]
    fn spread(&self, loc: Loc, task: usize, environment: usize, count: u64) -> Result<(), Failure> {
        let &Context { jit, print, .. } = self;
        let parts = count.min(PARTS_PER_THREAD * rayon::current_num_threads() as u64);
        let start = |part: u64| (u128::from(count) * u128::from(part) / u128::from(parts)) as usize;
        // SAFETY: a task takes these three. The caller of `Jit::call` rules out races.
        let run = |part: u64| {
            unsafe { call(jit, print, loc, task, [environment, start(part), start(part + 1)]) }
                .err()
        };
        (0..parts).into_par_iter().find_map_first(run).map_or(Ok(()), Err)
    }
}
