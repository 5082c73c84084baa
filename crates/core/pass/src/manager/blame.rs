//! Finds who is at fault when a pass panics or breaks the IR.

use std::any::Any;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use xopt_ir::{Diagnostic, Ident, Ir, Loc, OpName};

// A panic hook has no other way to tell the frame that catches the panic what it has seen.
thread_local! {
    static IS_CATCHING: Cell<bool> = const { Cell::new(false) };
    static RUST_LINE: Cell<Option<String>> = const { Cell::new(None) };
    static CULPRIT: Cell<Option<Culprit>> = const { Cell::new(None) };
}

/// A pattern, fold or rule at work on an op.
#[derive(Clone, Copy)]
pub(crate) struct Culprit {
    pub(crate) by: &'static str,
    pub(crate) op: OpName,
    pub(crate) loc: Loc,
}

/// Is only dropped by a panic.
struct Witness(Culprit);

impl Drop for Witness {
    fn drop(&mut self) {
        CULPRIT.set(CULPRIT.get().or(Some(self.0)));
    }
}

impl Culprit {
    /// Takes the blame if `work` panics, and costs nothing if it does not.
    #[inline]
    pub(crate) fn during<T>(self, work: impl FnOnce() -> T) -> T {
        let witness = Witness(self);
        let result = work();
        std::mem::forget(witness);
        result
    }
}

/// What is known of a panic.
pub(crate) struct Panic {
    message: String,
    rust_line: Option<String>,
    culprit: Option<Culprit>,
    scope: (OpName, Option<Ident>, Loc),
}

impl Panic {
    /// Goes on unwinding, on whichever thread this is, to the next [`catch_panic`].
    pub(crate) fn resume(self) -> ! {
        panic::resume_unwind(Box::new(self))
    }

    pub(super) fn report(&self, pass: &str) -> Diagnostic {
        let (op, symbol, loc) = self.scope;
        let scope = symbol.map_or(format!("this '{op}'"), |name| format!("@{name}"));
        let text = format!("the pass '{pass}' panicked on {scope}: {}", self.message);
        let mut error = Diagnostic::panic(loc, text);
        if let Some(Culprit { by, op, loc }) = self.culprit {
            error = error.note(loc, format_args!("while {by} was at this '{op}'"));
        }
        match &self.rust_line {
            Some(line) => error.note(Loc::UNKNOWN, format_args!("the panic is at {line}")),
            None => error,
        }
    }
}

/// Only a hook is told where a panic is. Outside a pass, or with `RUST_BACKTRACE` set, the hook
/// that was there before still runs.
fn install_hook() {
    let earlier = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if IS_CATCHING.get() {
            RUST_LINE.set(info.location().map(ToString::to_string));
        }
        if !IS_CATCHING.get() || std::env::var_os("RUST_BACKTRACE").is_some_and(|it| it != "0") {
            earlier(info);
        }
    }));
}

fn message(payload: &(dyn Any + Send)) -> String {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    text.or_else(|| payload.downcast_ref::<&str>().copied()).unwrap_or("no message").into()
}

pub(crate) fn catch_panic<T>(
    ir: &mut Ir,
    work: impl FnOnce(&mut Ir) -> T,
) -> Result<T, Box<Panic>> {
    static HOOK: Once = Once::new();
    HOOK.call_once(install_hook);
    let root = ir.root();
    let was_catching = IS_CATCHING.replace(true);
    let scope = (ir.name(root), ir.symbol_name(root), ir.loc(root));
    CULPRIT.set(None);
    let result = panic::catch_unwind(AssertUnwindSafe(|| work(ir)));
    IS_CATCHING.set(was_catching);
    result.map_err(|payload| {
        payload.downcast().unwrap_or_else(|payload| {
            let (rust_line, culprit) = (RUST_LINE.take(), CULPRIT.take());
            Box::new(Panic { message: message(&*payload), rust_line, culprit, scope })
        })
    })
}
