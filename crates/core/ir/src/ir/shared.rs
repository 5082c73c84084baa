//! What an [`Ir`] owns beside its ops, and shares with the functions that are worked on apart.

use std::any::Any;
use std::sync::Arc;

use bytes::Bytes;
use indexmap::IndexMap;

use super::Ir;
use crate::builtin::{Blobs, Part};
use crate::{Attr, AttrKind, Dense, Dialects, Ident, Source};

/// An entry of a file's `{-# ... #-}` section.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Resource {
    /// Data, with the alignment that it asks for.
    Blob {
        alignment: u32,
        bytes: Bytes,
    },
    Bool(bool),
    String(Vec<u8>),
}

/// Resources by their group and their key.
pub(crate) type Groups = IndexMap<Ident, IndexMap<Ident, Resource>>;

#[derive(Clone, Default)]
pub(crate) struct Shared {
    pub(crate) dialects: Dialects,
    /// The files that locations point into.
    pub(crate) sources: Vec<Source>,
    pub(crate) blobs: Blobs,
    /// The aliases that the text of other dialects' types and attributes mentions, in order.
    pub(crate) pinned: IndexMap<Ident, Part>,
    pub(crate) dialect_resources: Groups,
    pub(crate) external_resources: Groups,
}

/// The group of the resources that `dense_resource` refers to.
pub(super) const BUILTIN: &str = "builtin";

impl Ir {
    pub(crate) fn shared(&self) -> &Shared {
        match &self.outer {
            Some((outer, _)) => outer.shared(),
            None => &self.shared,
        }
    }

    #[track_caller]
    pub(crate) fn shared_mut(&mut self) -> &mut Shared {
        assert!(self.outer.is_none(), "only a pass on the outermost op may change the resources");
        &mut self.shared
    }

    /// The definitions that it was read with.
    pub fn dialects(&self) -> &Dialects {
        &self.shared().dialects
    }

    /// Keeps a file for as long as this lives, so that locations in it stay known. A reader of another
    /// language calls this.
    #[track_caller]
    pub fn keep_source(&mut self, source: &Source) {
        self.shared_mut().sources.push(source.clone());
    }

    /// The attribute for a constant. If it is large, its bytes are freed with the last `Ir` that has made
    /// it or had it on an op. Those of `Attr::from(dense)` stay for the life of the process.
    pub fn dense_attr(&self, dense: Dense) -> Attr {
        dense.into_attr(&self.shared().blobs)
    }

    /// Shares the ownership of each large constant in an op's attributes.
    #[inline]
    pub(super) fn hold_constants(&self, attrs: Option<Attr>) {
        if let Some(attrs) = attrs
            && attrs.extent().has_blob
        {
            attrs.hold_blobs(&self.shared().blobs);
        }
    }

    /// The numbers of a `dense` attribute, of a `sparse` one of up to 256 MiB, or of a `dense_resource` that has as many as its type.
    pub fn elements(&self, attr: Attr) -> Option<Dense> {
        let AttrKind::DenseResource { ty, key } = *attr.kind() else {
            return attr.as_dense().or_else(|| attr.expand_sparse());
        };
        let Resource::Blob { bytes, .. } = self.resource(key)? else { return None };
        let size = crate::builtin::element_bytes(ty.element())?;
        if Some(bytes.len()) != ty.element_count()?.checked_mul(size) {
            return None;
        }
        Dense::from_bytes(ty, bytes.clone())
    }

    /// What `dense_resource<key>` refers to.
    pub fn resource(&self, key: Ident) -> Option<&Resource> {
        self.shared().dialect_resources.get(&Ident::new(BUILTIN))?.get(&key)
    }

    /// Sets what `dense_resource<key>` refers to.
    #[track_caller]
    pub fn set_resource(&mut self, key: Ident, resource: Resource) {
        let groups = &mut self.shared_mut().dialect_resources;
        groups.entry(Ident::new(BUILTIN)).or_default().insert(key, resource);
    }

    /// Removes a group from the `external_resources` of the file that this was read from, and
    /// returns its entries.
    #[doc(hidden)]
    pub fn take_external_resources(&mut self, group: &str) -> Vec<(Ident, Resource)> {
        let groups = &mut self.shared_mut().external_resources;
        groups.shift_remove(&Ident::new(group)).into_iter().flatten().collect()
    }

    /// The settings of the pipeline that is running on this. Functions that run apart inherit them.
    #[doc(hidden)]
    pub fn run_settings(&self) -> Option<&RunSettings> {
        self.run_settings.as_ref()
    }

    /// Replaces the [settings](Ir::run_settings), and returns the earlier ones.
    #[doc(hidden)]
    pub fn set_run_settings(&mut self, settings: Option<RunSettings>) -> Option<RunSettings> {
        std::mem::replace(&mut self.run_settings, settings)
    }
}

/// Only the pass manager knows what is in it.
pub(super) type RunSettings = Arc<dyn Any + Send + Sync>;
