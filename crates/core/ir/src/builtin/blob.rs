//! The bytes of large constants, which are freed with the last [`Ir`](crate::Ir) that holds them.
//!
//! An attribute is interned for good, so that of a large constant holds only a number. The number is
//! a hash of the bytes, so reading a file again and again makes no new attribute.

use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use bytes::Bytes;
use rustc_hash::{FxBuildHasher, FxHashMap};

pub(crate) struct Blob {
    pub(super) id: u64,
    pub(super) bytes: Bytes,
}

static LIVE: Mutex<FxHashMap<u64, Weak<Blob>>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Blob {
    /// The one live blob with these bytes.
    pub(super) fn intern(bytes: Bytes) -> Arc<Blob> {
        let mut id = FxBuildHasher.hash_one(&bytes);
        loop {
            let mut live = locked(&LIVE);
            let Some(known) = live.get(&id).and_then(Weak::upgrade) else {
                let blob = Arc::new(Blob { id, bytes });
                live.insert(id, Arc::downgrade(&blob));
                return blob;
            };
            // Dropping `known` may take the lock.
            drop(live);
            if known.bytes == bytes {
                return known;
            }
            id = id.wrapping_add(1);
        }
    }

    #[track_caller]
    pub(super) fn find(id: u64) -> Arc<Blob> {
        let found = locked(&LIVE).get(&id).and_then(Weak::upgrade);
        found.expect("this large constant was freed with the last Ir that held it")
    }
}

impl Drop for Blob {
    fn drop(&mut self) {
        let mut live = locked(&LIVE);
        if live.get(&self.id).is_some_and(|entry| entry.strong_count() == 0) {
            live.remove(&self.id);
        }
    }
}

/// Keeps blobs alive. Functions that are worked on in parallel add to the same one.
#[derive(Default)]
pub(crate) struct Blobs(Mutex<FxHashMap<u64, Arc<Blob>>>);

/// Those that were made with no `Ir` at hand.
pub(crate) static PERMANENT: Blobs = Blobs(Mutex::new(FxHashMap::with_hasher(FxBuildHasher)));

impl Blobs {
    pub(super) fn hold(&self, blob: Arc<Blob>) {
        locked(&self.0).insert(blob.id, blob);
    }
}

impl Clone for Blobs {
    fn clone(&self) -> Blobs {
        Blobs(Mutex::new(locked(&self.0).clone()))
    }
}
