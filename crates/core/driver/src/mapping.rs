//! Large inputs are mapped, which spares a copy and lets their memory go once they are parsed.
//!
//! Invariant: nothing changes the file during the run. So only a run that translates it is given a mapping: that is brief,
//! and replaces its output by renaming. If another process does change the file, no output is kept.

#![allow(unsafe_code)]

use std::fs::File;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use memmap2::Mmap;

/// A smaller file is quicker to copy.
const MIN_BYTES: u64 = 1 << 20;

#[derive(Clone)]
pub(crate) struct Mapping(Arc<Mapped>);

struct Mapped {
    bytes: Mmap,
    file: File,
    modified: SystemTime,
}

impl Mapping {
    pub(crate) fn of_large_file(path: &Path) -> Option<Mapping> {
        // Elsewhere a mapped file cannot be replaced. A pipe must not even be opened twice.
        let is_large = path.metadata().is_ok_and(|it| it.is_file() && it.len() >= MIN_BYTES);
        if !cfg!(unix) || !is_large {
            return None;
        }
        let file = File::open(path).ok()?;
        let modified = file.metadata().ok()?.modified().ok()?;
        // SAFETY: by the invariant.
        let bytes = unsafe { Mmap::map(&file) }.ok()?;
        Some(Mapping(Arc::new(Mapped { bytes, file, modified })))
    }

    pub(crate) fn has_changed(&self) -> bool {
        self.0.file.metadata().and_then(|it| it.modified()).ok() != Some(self.0.modified)
    }

    /// Gives back the memory. What is looked at after this is read again.
    pub(crate) fn evict(&self) {
        // SAFETY: the pages were never written, so they come back as they were.
        #[cfg(unix)]
        let _ = unsafe { self.0.bytes.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) };
    }
}

impl AsRef<[u8]> for Mapping {
    fn as_ref(&self) -> &[u8] {
        &self.0.bytes
    }
}
