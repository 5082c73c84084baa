//! Uniquing of immutable data, so that equality is a pointer comparison.
//!
//! The tables belong to the process. That is what lets a [`Type`](crate::Type) be a constant, be
//! read and printed with no context at hand, and cross threads freely.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::{LazyLock, Mutex, PoisonError};

use bumpalo_herd::{Herd, Member};
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// How large a node would be if all that it shares were written out.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub(crate) depth: u32,
    /// Roughly the length of its text, in words. Saturates.
    pub(crate) size: u32,
    /// The same with no aliases, if that is more. Debug information shares so much that it may be vastly more.
    pub(crate) unaliased_size: u32,
    /// Whether a large constant, which needs an owner, is in it.
    pub(crate) has_blob: bool,
    /// Whether a reference to a symbol is in it, or another dialect's text that may hold one.
    pub(crate) has_symbol: bool,
    /// Whether a type that may hold itself is in it.
    pub(crate) has_named: bool,
}

impl Extent {
    pub(crate) const LEAF: Extent = Extent {
        depth: 1,
        size: 1,
        unaliased_size: 1,
        has_blob: false,
        has_symbol: false,
        has_named: false,
    };

    pub(crate) fn of_bytes(len: usize) -> Extent {
        Extent { size: u32::try_from(len / 8 + 1).unwrap_or(u32::MAX), ..Extent::LEAF }
    }

    /// This node with one more child.
    pub(crate) fn with(self, child: Extent) -> Extent {
        Extent {
            depth: self.depth.max(child.depth + 1),
            size: self.size.saturating_add(child.size),
            unaliased_size: self
                .unaliased_size
                .saturating_add(child.unaliased_size.max(child.size)),
            has_blob: self.has_blob || child.has_blob,
            has_symbol: self.has_symbol || child.has_symbol,
            has_named: self.has_named || child.has_named,
        }
    }
}

pub(crate) struct Node<T> {
    value: T,
    hash: u64,
    extent: Extent,
}

impl<T> Node<T> {
    /// A node that lives in a `static` and is never looked up.
    pub(crate) const fn fixed(value: T) -> Node<T> {
        Node { value, hash: 0, extent: Extent::LEAF }
    }
}

/// A reference that compares and hashes by address.
pub(crate) struct Interned<T: 'static>(pub(crate) &'static Node<T>);

impl<T> Interned<T> {
    #[inline]
    pub(crate) fn get(self) -> &'static T {
        &self.0.value
    }

    pub(crate) fn extent(self) -> Extent {
        self.0.extent
    }
}

impl<T> Clone for Interned<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Interned<T> {}

impl<T> PartialEq for Interned<T> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl<T> Eq for Interned<T> {}

impl<T> Hash for Interned<T> {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

const SHARDS: usize = 32;
pub(crate) const CACHE_SLOTS: usize = 1024;

/// Each thread's most recent answers, which spare it the lock.
pub(crate) type Cache<T> = [std::cell::Cell<Option<&'static Node<T>>>; CACHE_SLOTS];

pub(crate) struct Table<T: 'static>([Mutex<HashTable<&'static Node<T>>>; SHARDS]);

impl<T> Table<T> {
    pub(crate) const fn new() -> Self {
        Table([const { Mutex::new(HashTable::new()) }; SHARDS])
    }

    #[inline]
    pub(crate) fn intern(
        &self,
        cache: &Cache<T>,
        key: &impl Hash,
        matches: impl Fn(&T) -> bool,
        make: impl FnOnce() -> (T, Extent),
    ) -> Interned<T> {
        let hash = FxBuildHasher.hash_one(key);
        let is_it = |node: &&Node<T>| node.hash == hash && matches(&node.value);
        let slot = &cache[hash as usize % CACHE_SLOTS];
        if let Some(node) = slot.get().filter(is_it) {
            return Interned(node);
        }
        let shard = &self.0[(hash >> 32) as usize % SHARDS];
        let mut shard = shard.lock().unwrap_or_else(PoisonError::into_inner);
        let entry = shard.entry(hash, is_it, |node| node.hash).or_insert_with(|| {
            let (value, extent) = make();
            ARENA.with(|arena| &*arena.alloc(Node { value, hash, extent }))
        });
        slot.set(Some(*entry.get()));
        Interned(*entry.get())
    }
}

/// Interns `key` in a table of its own. `make` runs under a lock, so it must not intern.
macro_rules! intern {
    ($stored:ty, $key:expr, $matches:expr, $make:expr) => {{
        use $crate::intern::{CACHE_SLOTS, Cache, Table};
        static TABLE: Table<$stored> = Table::new();
        thread_local! {
            // Boxed, so that starting a thread does not have to clear it.
            static CACHE: Box<Cache<$stored>> = Box::new([const { std::cell::Cell::new(None) }; CACHE_SLOTS]);
        }
        CACHE.with(|cache| TABLE.intern(cache, $key, $matches, $make))
    }};
}
pub(crate) use intern;

static HERD: LazyLock<Herd> = LazyLock::new(Herd::new);

thread_local! {
    static ARENA: Member<'static> = HERD.get();
}

/// A copy of `items` that lasts as long as the process.
pub(crate) fn keep<T: Copy>(items: &[T]) -> &'static [T] {
    ARENA.with(|arena| &*arena.alloc_slice_copy(items))
}

/// A string of bytes, interned. MLIR's strings and names need not be UTF-8.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Ident(Interned<&'static [u8]>);

impl Ident {
    /// Interns `text`.
    pub fn new(text: impl AsRef<[u8]>) -> Ident {
        fn intern_bytes(bytes: &[u8]) -> Ident {
            let make = || (keep(bytes), Extent::of_bytes(bytes.len()));
            Ident(intern!(&'static [u8], &bytes, |known| *known == bytes, make))
        }
        intern_bytes(text.as_ref())
    }

    /// The bytes.
    #[inline]
    pub fn as_bytes(self) -> &'static [u8] {
        self.0.get()
    }

    pub(crate) fn extent(self) -> Extent {
        self.0.extent()
    }
}

impl From<&str> for Ident {
    fn from(text: &str) -> Ident {
        Ident::new(text)
    }
}

impl AsRef<[u8]> for Ident {
    fn as_ref(&self) -> &[u8] {
        self.as_bytes()
    }
}

impl PartialEq<&str> for Ident {
    fn eq(&self, other: &&str) -> bool {
        self.as_bytes() == other.as_bytes()
    }
}

/// For messages: bytes that are not UTF-8 show as replacement characters.
impl std::fmt::Display for Ident {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        String::from_utf8_lossy(self.as_bytes()).fmt(f)
    }
}

impl std::fmt::Debug for Ident {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "\"{}\"", self.as_bytes().escape_ascii())
    }
}
