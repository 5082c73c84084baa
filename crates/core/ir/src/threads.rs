//! The worker threads. Parse, print and verify hooks recurse, so they run on deep stacks.

use std::cell::Cell;
use std::sync::LazyLock;

use rayon::{ThreadPool, ThreadPoolBuilder};

thread_local! {
    static IS_WORKER: Cell<bool> = const { Cell::new(false) };
}

/// A set of threads for xopt's work. Without one, work spreads over every core.
///
/// Results never depend on the number of threads.
#[derive(Debug)]
pub struct Workers(ThreadPool);

impl Workers {
    /// The stack of each thread. It is address space: pages are only touched as deep input needs them.
    pub const STACK_BYTES: usize = 256 << 20;

    /// Starts `count` threads, or one for each core if `count` is zero.
    pub fn new(count: usize) -> Workers {
        let builder = ThreadPoolBuilder::new().num_threads(count).stack_size(Self::STACK_BYTES);
        let pool = builder.start_handler(|_| IS_WORKER.set(true)).build();
        Workers(pool.expect("the system should let xopt start threads"))
    }

    /// Runs `work` here, along with all that xopt does in parallel for it.
    pub fn run<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.0.install(work)
    }

    /// Runs `work` on the workers that the caller is on, or else on a shared set.
    pub fn enter<T: Send>(work: impl FnOnce() -> T + Send) -> T {
        static SHARED: LazyLock<Workers> = LazyLock::new(|| Workers::new(0));
        if IS_WORKER.get() { work() } else { SHARED.run(work) }
    }
}
