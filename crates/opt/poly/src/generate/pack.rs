//! Computes the operands of a kernel ahead, into buffers that it reads from start to end.

use xopt_ir::prelude::*;
use xopt_memref::{Alloc, Dealloc};
use xopt_presburger::{Conjunction, Linear};

use super::kernel::at_worst_corner;
use super::statement::Memory;
use super::{Generator, Scope};
use crate::Attempt;
use crate::model::Access;
use crate::polyhedra::{from_walls, project, walls};
use crate::schedule::{Pack, Plan};

const CACHE_LINE: i64 = 64;

/// Where a value is: by register tile, by step of the inner loop, and by place in the tile.
#[derive(Clone)]
pub(super) struct Packed {
    buffer: Value,
    subscripts: Vec<Linear>,
}

impl Packed {
    /// A load of it, in place of the op that would compute it.
    pub(super) fn access(&self, op: Op) -> Access {
        Access { op, buffer: self.buffer, subscripts: self.subscripts.clone(), is_write: false }
    }
}

impl Generator<'_> {
    pub(super) fn pack(&self, ir: &mut Ir, scope: &Scope, pack: &Pack, body: &Plan) -> Attempt {
        let Pack { along, depth, block, .. } = *pack;
        let [along_var, depth_var, across_var] =
            [along.dim, depth.dim, pack.across].map(|dim| self.space.coordinate(dim));
        let tiles = block.map_or(1, |block| block.size / along.size) as i64;
        let tile = block.map_or(Linear::default(), |block| {
            Linear::var(self.space.number(along)) - Linear::var(self.space.number(block)) * tiles
        });
        let subscripts = vec![
            tile,
            Linear::var(depth_var) - self.space.start(depth),
            Linear::var(along_var) - self.space.start(along),
        ];
        let shape = [tiles, depth.size as i64, along.size as i64];
        let places = Vec::from_iter(pack.values.iter().map(|&value| {
            let buffer = Alloc::build(ir, &[], &[], Type::memref(&shape, ir.ty(value)))
                .set_alignment(ir, Some(CACHE_LINE));
            Packed { buffer: buffer.memref(ir), subscripts: subscripts.clone() }
        }));

        // Each of these points has an instance of the statement, so what it reads is in bounds.
        let domain = [
            walls(&self.statements[pack.statement].pieces[0]),
            scope.tiling.iter().filter(|it| !it.has(across_var)).cloned().collect(),
        ]
        .concat();
        let wanted =
            project(&from_walls(self.space.vars(), &domain), |var| var != across_var, self.budget)?;
        let full =
            Vec::from_iter(wanted.iter().map(|wall| at_worst_corner(self.space, wall, [along])));
        let pieces: [Conjunction; 1] = [from_walls(self.space.vars(), &full)];
        let mut fill = |ir: &mut Ir, scope: &Scope| {
            let mut instance = self
                .instance(scope, pack.statement)
                .at(along_var, self.space.start(along))
                .across(along_var, along.size);
            instance.run_for(ir, Some(&pack.values), &mut Memory::default())?;
            pack.values.iter().zip(&places).try_for_each(|(&value, place)| {
                let access =
                    place.access(ir.defining_op(value).expect("a packed value is computed"));
                let lanes = instance.vector(ir, value)?;
                instance.store(ir, &access, &instance.cells(&access), lanes)
            })
        };
        let mut steps =
            |ir: &mut Ir, scope: &Scope| self.scan(ir, scope, depth_var, &pieces, false, &mut fill);
        match block {
            Some(_) => {
                self.scan(ir, scope, self.space.number(along), &pieces, false, &mut steps)?
            }
            None => steps(ir, scope)?,
        }

        let mut inner = scope.clone();
        inner.packed.extend(pack.values.iter().copied().zip(places.iter().cloned()));
        self.plan(ir, &inner, body)?;
        places.iter().for_each(|place| _ = Dealloc::build(ir, place.buffer));
        Ok(())
    }
}
