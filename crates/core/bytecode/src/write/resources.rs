//! Resources: one section has their keys and sizes, and another their data.

use xopt_ir::Resource;
use xopt_ir::prelude::*;

use super::tables::Tables;
use crate::format::{BUILTIN, resource};
use crate::output::{Output, Put};

impl Tables<'_> {
    /// The two sections. Those of `builtin` come first among the dialects', so that their handles are their indices.
    pub(super) fn resources(&mut self) -> [Output; 2] {
        let ir = self.ir;
        let mut sections = [Output::default(), Output::default()];
        sections[0].count(ir.resource_groups(false).len());
        for (group, entries) in ir.resource_groups(false) {
            sections[0].number(self.string(group.as_bytes()));
            self.group(
                &mut sections,
                entries.iter().map(|(&key, value)| (key, Some(value))).collect(),
            );
        }
        sections[0].number(self.dialect(BUILTIN.as_bytes()));
        self.group(
            &mut sections,
            self.resource_keys.iter().map(|&key| (key, ir.resource(key))).collect(),
        );
        for (group, entries) in ir.resource_groups(true).iter().filter(|it| *it.0 != BUILTIN) {
            sections[0].number(self.dialect(group.as_bytes()));
            self.group(
                &mut sections,
                entries.iter().map(|(&key, value)| (key, Some(value))).collect(),
            );
        }
        sections
    }

    fn group(&mut self, [sizes, data]: &mut [Output; 2], entries: Vec<(Ident, Option<&Resource>)>) {
        sizes.count(entries.len());
        for (key, value) in entries {
            let start = data.len();
            let kind = match value {
                Some(Resource::Blob { alignment, bytes }) => {
                    let alignment = (*alignment).max(1);
                    data.number(alignment.into());
                    data.count(bytes.len());
                    data.align(alignment);
                    data.share(bytes.clone());
                    resource::BLOB
                }
                Some(&Resource::Bool(flag)) => {
                    data.bytes(&[flag.into()]);
                    resource::BOOL
                }
                Some(Resource::String(text)) => {
                    data.number(self.string(text));
                    resource::STRING
                }
                _ => resource::BLOB,
            };
            sizes.number(self.string(key.as_bytes()));
            sizes.count(data.len() - start);
            sizes.bytes(&[kind]);
        }
    }
}
