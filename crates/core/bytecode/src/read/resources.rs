//! Resources: one section has their keys and sizes, and another their data.

use xopt_ir::Resource;
use xopt_ir::prelude::*;

use super::File;
use crate::format::resource;
use crate::input::Input;

impl File<'_> {
    pub(super) fn read_resources(
        &mut self,
        ir: &mut Ir,
        mut sizes: Input<'_>,
        mut data: Input<'_>,
    ) -> Result {
        for _ in 0..sizes.count()? {
            let group = Ident::new(self.string(&mut sizes)?);
            for _ in 0..sizes.count()? {
                let (key, value) = self.resource(&mut sizes, &mut data)?;
                let value = value
                    .ok_or_else(|| sizes.error(format_args!("the resource '{key}' has no data")))?;
                ir.resource_groups_mut(false).entry(group).or_default().insert(key, value);
            }
        }
        while !sizes.rest().is_empty() {
            let group = Ident::new(sizes.item(&self.dialects, "dialect")?);
            for _ in 0..sizes.count()? {
                let (key, value) = self.resource(&mut sizes, &mut data)?;
                self.resources.push(key);
                ir.resource_groups_mut(true)
                    .entry(group)
                    .or_default()
                    .extend(value.map(|it| (key, it)));
            }
        }
        Ok(())
    }

    /// A key, and its resource unless it is only declared.
    fn resource(
        &self,
        sizes: &mut Input<'_>,
        data: &mut Input<'_>,
    ) -> Result<(Ident, Option<Resource>)> {
        let key = Ident::new(self.string(sizes)?);
        let mut own = data.take(sizes.number()?)?;
        let value = match sizes.byte()? {
            _ if own.rest().is_empty() => return Ok((key, None)),
            resource::BLOB => {
                let alignment = own.small()?;
                let len = own.number()?;
                own.align(alignment)?;
                Resource::Blob { alignment, bytes: own.take(len)?.shared() }
            }
            resource::BOOL => Resource::Bool(own.byte()? != 0),
            resource::STRING => Resource::String(self.string(&mut own)?.to_vec()),
            kind => return Err(sizes.error(format_args!("{kind} is no kind of resource"))),
        };
        own.finish("a resource").map(|()| (key, Some(value)))
    }
}
