//! The calls between Rust and compiled code.
//!
//! Invariant: compiled code is only entered with a [`Context`] that is borrowed for the whole call,
//! and it only hands that context back to [`service`], with as many slots as it says.
#![allow(unsafe_code)]

use cranelift_jit::JITModule;

use crate::runtime::Context;

/// One lane of a value, in the low bits. Values cross the border in runs of these.
pub(crate) type Slot = u128;

/// The address of a compiled function that takes a context and its slots.
#[derive(Clone, Copy)]
pub(crate) struct Entry(pub(crate) usize);

impl Entry {
    /// `slots` hold the arguments, and have room for the results.
    pub(crate) fn enter(self, context: &mut Context<'_>, slots: &mut [Slot]) {
        // SAFETY: entries are compiled with this signature. `Jit::call` answers for the program.
        unsafe {
            let code: extern "C" fn(*mut Context<'_>, *mut Slot) = std::mem::transmute(self.0);
            code(context, slots.as_mut_ptr());
        }
    }
}

pub(crate) extern "C" fn service(
    context: *mut Context<'_>,
    site: usize,
    slots: *mut Slot,
    count: usize,
) {
    // SAFETY: see the invariant.
    let (context, slots) = unsafe { (&mut *context, std::slice::from_raw_parts_mut(slots, count)) };
    context.serve(site, slots);
}

/// Frees the code when it is dropped.
pub(crate) struct Pages(pub(crate) std::sync::Mutex<Option<JITModule>>);

impl Drop for Pages {
    fn drop(&mut self) {
        if let Ok(module) = self.0.get_mut() {
            // SAFETY: each call borrows the `Jit` that owns this.
            module.take().into_iter().for_each(|module| unsafe { module.free_memory() });
        }
    }
}
