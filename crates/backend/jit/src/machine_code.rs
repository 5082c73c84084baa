//! The calls between Rust and compiled code.
//!
//! Compiled code is entered through a function that calls `_setjmp`, and a failure leaves it by `_longjmp`.
//!
//! Invariant: [`CURRENT`] is null, or the innermost call in progress on its thread, whose runtime is borrowed for all
//! of that call. A jump passes only over frames of compiled code, of C, and of functions here that own nothing.

#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::sync::OnceLock;

/// One lane of a value, in the low bits. Values cross the border in runs of these.
pub(crate) type Slot = u128;

/// The signals of a crash.
const SIGNALS: [(c_int, &str); 6] = [
    (libc::SIGSEGV, "a bad address"),
    (libc::SIGBUS, "a bad address"),
    (libc::SIGFPE, "a bad division"),
    (libc::SIGILL, "code that must not be reached"),
    (libc::SIGTRAP, "a trap"),
    (libc::SIGABRT, "a call of abort"),
];

unsafe extern "C" {
    fn _longjmp(buffer: *mut c_void, value: c_int) -> !;
}

/// What compiled code calls back into.
pub(crate) trait Runtime {
    /// Does what the call of number `site` is for, and says whether to go on. The slots have its arguments, and
    /// take its results. `frame` is that of the function that asks.
    fn serve(&mut self, site: usize, slots: &mut [Slot], frame: Frame) -> bool;
}

/// A crash: what it was, and the address of its instruction if that is known.
pub(crate) type Crash = (&'static str, usize);

struct Call<'a> {
    /// Larger than the `jmp_buf` of any system.
    jump: [u128; 64],
    runtime: &'a mut dyn Runtime,
    /// Whether a signal now would be the program's doing.
    is_in_program: bool,
    crash: Option<Crash>,
}

thread_local! {
    static CURRENT: Cell<*mut Call<'static>> = const { Cell::new(std::ptr::null_mut()) };
}

/// Calls `function` with three words, through the compiled function at `gate`.
///
/// # Safety
///
/// The code is still live, and was compiled for this runtime. The words are valid arguments. The program does
/// not race on memory.
pub(crate) unsafe fn enter(
    gate: usize,
    function: usize,
    words: [usize; 3],
    runtime: &mut dyn Runtime,
) -> Option<Crash> {
    let mut call = Call { jump: [0; 64], runtime, is_in_program: true, crash: None };
    let pointer = (&raw mut call).cast::<Call<'static>>();
    let outer = CURRENT.replace(pointer);
    // SAFETY: the gate is compiled with this signature, and the caller answers for the rest.
    unsafe {
        let gate: extern "C" fn(*mut c_void, usize, usize, usize, usize) =
            std::mem::transmute(gate);
        gate((&raw mut (*pointer).jump).cast(), function, words[0], words[1], words[2]);
    }
    CURRENT.set(outer);
    call.crash
}

/// # Safety
///
/// Only compiled code calls it, with `count` slots and its own frame pointer.
pub(crate) unsafe extern "C" fn serve(site: usize, slots: *mut Slot, count: usize, frame: usize) {
    let call = CURRENT.get();
    if call.is_null() {
        eprintln!("error: outside code has called the program from a thread of its own");
        std::process::exit(1);
    }
    // SAFETY: see the invariant.
    unsafe {
        (*call).is_in_program = false;
        let goes_on =
            (*call).runtime.serve(site, std::slice::from_raw_parts_mut(slots, count), Frame(frame));
        (*call).is_in_program = true;
        if !goes_on {
            _longjmp((&raw mut (*call).jump).cast(), 1);
        }
    }
}

/// That of a compiled function that has not returned. It begins with that of its caller, and a return address.
#[derive(Clone, Copy)]
pub(crate) struct Frame(usize);

impl Frame {
    pub(crate) fn address(self) -> usize {
        self.0
    }

    /// Where each call in progress will return to, for as long as `is_compiled` says that it has such a frame.
    pub(crate) fn return_addresses(self, is_compiled: impl Fn(usize) -> bool) -> Vec<usize> {
        let mut all = Vec::new();
        let mut frame = self.0;
        loop {
            // SAFETY: it is the frame of a compiled function, as the last step has tested.
            let [outer, address] =
                unsafe { std::ptr::with_exposed_provenance::<[usize; 2]>(frame).read() };
            if !is_compiled(address) {
                return all;
            }
            all.push(address);
            frame = outer;
        }
    }
}

/// Copies bytes from and to addresses that a program has given, unless one of them is plainly bad.
///
/// # Safety
///
/// They are valid, or else the program has been run with no checks.
pub(crate) unsafe fn copy_bytes(to: usize, from: usize, count: usize) -> Option<()> {
    // The kernel reports a bad address, where a copy of our own would crash in the runtime.
    #[cfg(target_os = "linux")]
    {
        let [local, remote] = [to, from].map(|it| libc::iovec {
            iov_base: std::ptr::with_exposed_provenance_mut(it),
            iov_len: count,
        });
        // SAFETY: the caller answers for the places.
        let copied = unsafe { libc::process_vm_readv(libc::getpid(), &local, 1, &remote, 1, 0) };
        if copied >= 0 || std::io::Error::last_os_error().raw_os_error() == Some(libc::EFAULT) {
            return (copied == count as isize).then_some(());
        }
    }
    if to == 0 || from == 0 {
        return None;
    }
    // SAFETY: likewise.
    unsafe {
        std::ptr::copy(
            std::ptr::with_exposed_provenance::<u8>(from),
            std::ptr::with_exposed_provenance_mut(to),
            count,
        )
    };
    Some(())
}

/// Writes what outside code has printed.
pub(crate) fn flush_c_streams() {
    // SAFETY: null stands for all streams.
    unsafe { libc::fflush(std::ptr::null_mut()) };
}

static EARLIER_ACTIONS: OnceLock<[libc::sigaction; SIGNALS.len()]> = OnceLock::new();

/// From now on, a crash of a program ends its call and not the process.
pub(crate) fn catch_crashes() {
    EARLIER_ACTIONS.get_or_init(|| {
        // SAFETY: all zeros is an action, and the handler has the signature that the flags say.
        SIGNALS.map(|(signal, _)| unsafe {
            let [mut action, mut earlier] = [std::mem::zeroed::<libc::sigaction>(); 2];
            action.sa_sigaction = (on_signal as *const ()).expose_provenance();
            // The jump leaves the mask of signals as it is.
            action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_NODEFER;
            libc::sigaction(signal, &action, &mut earlier);
            earlier
        })
    });
}

unsafe extern "C" fn on_signal(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    let call = CURRENT.get();
    let index = SIGNALS.iter().position(|it| it.0 == signal).unwrap_or(0);
    // SAFETY: see the invariant. The system gives the other two pointers.
    unsafe {
        if !call.is_null() && (*call).is_in_program {
            (*call).crash = Some((SIGNALS[index].1, instruction_address(context)));
            _longjmp((&raw mut (*call).jump).cast(), 1);
        }
        match EARLIER_ACTIONS.get().map(|all| all[index]) {
            Some(earlier)
                if earlier.sa_flags & libc::SA_SIGINFO != 0
                    && earlier.sa_sigaction > libc::SIG_IGN =>
            {
                let handler: extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void) =
                    std::mem::transmute(earlier.sa_sigaction);
                handler(signal, info, context);
            }
            earlier => {
                libc::signal(signal, earlier.map_or(libc::SIG_DFL, |it| it.sa_sigaction));
                libc::raise(signal);
            }
        }
    }
}

/// # Safety
///
/// `context` is what a handler of signals was given.
pub(crate) unsafe fn instruction_address(context: *mut c_void) -> usize {
    #[cfg(all(target_os = "linux", target_arch = "x86_64"))]
    // SAFETY: the caller promises it.
    return unsafe {
        (*context.cast::<libc::ucontext_t>()).uc_mcontext.gregs[libc::REG_RIP as usize] as usize
    };
    #[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
    return context.addr() & 0;
}
