//! Large inputs are mapped, which spares a copy and lets their memory go once they are parsed.
//!
//! Invariant: nothing changes the file during the run. xopt itself replaces a file only by renaming another over it.

#![allow(unsafe_code)]

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use memmap2::Mmap;

/// A smaller file is quicker to copy.
const MIN_BYTES: u64 = 1 << 20;

#[derive(Clone)]
pub(crate) struct Mapping(Arc<Mmap>);

impl Mapping {
    pub(crate) fn of_large_file(path: &Path) -> Option<Mapping> {
        // Elsewhere a mapped file cannot be replaced. A pipe must not even be opened twice.
        let is_large = path.metadata().is_ok_and(|it| it.is_file() && it.len() >= MIN_BYTES);
        if !cfg!(unix) || !is_large {
            return None;
        }
        // SAFETY: by the invariant.
        unsafe { Mmap::map(&File::open(path).ok()?) }.ok().map(|it| Mapping(Arc::new(it)))
    }

    /// Gives back the memory. What is looked at after this is read again.
    pub(crate) fn evict(&self) {
        // SAFETY: the pages were never written, so they come back as they were.
        #[cfg(unix)]
        let _ = unsafe { self.0.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) };
    }
}

impl AsRef<[u8]> for Mapping {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}
