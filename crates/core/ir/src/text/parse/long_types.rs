//! Recognizes the long types of dialects by their text. A C program spells out a whole struct at each access to it.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::{PoisonError, RwLock};

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::Type;

/// Shorter types are as quick to parse.
const KEY_BYTES: usize = 40;

/// By the hash of its first bytes, the last such type and where it was read.
#[derive(Default)]
pub(super) struct LongTypes(RwLock<FxHashMap<u64, (Range<usize>, Type)>>);

impl LongTypes {
    /// The type at an offset and its end, if it has been seen.
    pub(super) fn find(&self, text: &[u8], start: usize) -> Option<(Type, usize)> {
        let key = FxBuildHasher.hash_one(text[start..].get(..KEY_BYTES)?);
        let (seen, ty) = self.0.read().unwrap_or_else(PoisonError::into_inner).get(&key)?.clone();
        text[start..].starts_with(&text[seen.clone()]).then_some((ty, start + seen.len()))
    }

    pub(super) fn note(&self, text: &[u8], span: Range<usize>, ty: Type) {
        let own = &text[span.clone()];
        // Each use of an alias is charged for and noted, so a type that may have one is read again.
        if own.len() >= KEY_BYTES
            && own.ends_with(b">")
            && memchr::memchr2(b'#', b'!', &own[1..]).is_none()
        {
            let key = FxBuildHasher.hash_one(&own[..KEY_BYTES]);
            self.0.write().unwrap_or_else(PoisonError::into_inner).insert(key, (span, ty));
        }
    }
}
