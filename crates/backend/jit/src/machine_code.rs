//! The calls between Rust and compiled code.
//!
//! Invariant: compiled code is only entered with a [`Runtime`] that is borrowed for the whole call,
//! and it only hands that one back to [`service`], with as many slots as it says.
#![allow(unsafe_code)]

use cranelift_jit::JITModule;

/// One lane of a value, in the low bits. Values cross the border in runs of these.
pub(crate) type Slot = u128;

/// What compiled code calls back into.
pub(crate) trait Runtime {
    /// Does what the call of number `site` is for. The slots have its arguments, and take its results.
    fn serve(&mut self, site: usize, slots: &mut [Slot]);
}

/// The address of a compiled function that takes a runtime and its slots.
#[derive(Clone, Copy)]
pub(crate) struct Entry(pub(crate) usize);

impl Entry {
    /// # Safety
    ///
    /// The code is still live, and was compiled for this type of runtime. `slots` hold valid
    /// arguments, and have room for the results. The program does not race on memory.
    pub(crate) unsafe fn enter<R: Runtime>(self, runtime: &mut R, slots: &mut [Slot]) {
        // SAFETY: entries are compiled with this signature, and the caller answers for the rest.
        unsafe {
            let code: extern "C" fn(*mut R, *mut Slot) = std::mem::transmute(self.0);
            code(runtime, slots.as_mut_ptr());
        }
    }
}

/// # Safety
///
/// `runtime` is the one that [`Entry::enter`] got, and `slots` leads to `count` of them.
pub(crate) unsafe extern "C" fn service<R: Runtime>(
    runtime: *mut R,
    site: usize,
    slots: *mut Slot,
    count: usize,
) {
    // SAFETY: the caller promises both.
    unsafe { &mut *runtime }.serve(site, unsafe { std::slice::from_raw_parts_mut(slots, count) });
}

/// Frees the code when it is dropped.
pub(crate) struct Pages(pub(crate) std::sync::Mutex<Option<JITModule>>);

impl Drop for Pages {
    fn drop(&mut self) {
        if let Some(module) = self.0.get_mut().ok().and_then(Option::take) {
            // SAFETY: each call borrows the `Jit` that owns this.
            unsafe { module.free_memory() };
        }
    }
}
