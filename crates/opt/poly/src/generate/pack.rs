//! Packing: computes the operands of a kernel ahead, into buffers that it reads from start to end.
//! Their subscripts are the register tile, the iteration of the inner loop, and the place in the tile.

use xopt_ir::prelude::*;
use xopt_loops::Attempt;
use xopt_memref::{Alloc, Dealloc};
use xopt_presburger::Linear;

use super::{Instance, Memory, Scope};
use crate::control::serial_loop;
use crate::polyhedra::{inequalities, polyhedron, project};
use crate::schedule::{Pack, Plan};
use crate::statement::Access;
use crate::target::CACHE_LINE_BYTES;

impl Scope<'_> {
    pub(super) fn pack(&self, ir: &mut Ir, pack: &Pack, body: &Plan) -> Attempt {
        let space = self.space;
        let Pack { statement, along, depth, block, .. } = *pack;
        let [along_var, depth_var, across_var] =
            [along.dim, depth.dim, pack.across].map(|dim| space.var(dim));
        let tiles = block.map_or(1, |block| block.size / along.size) as i64;
        let number = |tile| Linear::var(space.tile_var(tile));
        let subscripts = vec![
            block.map_or(Linear::default(), |block| number(along) - number(block) * tiles),
            Linear::var(depth_var) - space.start(depth),
            Linear::var(along_var) - space.start(along),
        ];
        let mut loads = Vec::new();
        for &value in &pack.values {
            let ty = Type::memref(&[tiles, depth.size as i64, along.size as i64], ir.ty(value));
            let alloc =
                Alloc::build(ir, &[], &[], ty).set_alignment(ir, Some(CACHE_LINE_BYTES as i64));
            let op = ir.defining_op(value).expect("a packed value is computed");
            loads.push(Access {
                op,
                buffer: alloc.memref(ir),
                subscripts: subscripts.clone(),
                is_write: false,
            });
        }

        // Each of these points has an instance of the statement, so what it reads is in bounds.
        let mut domain = inequalities(&self.statements[statement].disjuncts[0]);
        domain.extend(self.tiling.iter().filter(|it| !it.has(across_var)).cloned());
        let wanted =
            project(&polyhedron(space.vars(), &domain), |it| it != across_var, self.budget)?;
        let full = Vec::from_iter(wanted.into_iter().map(|it| space.throughout(it, [along])));
        let full = [polyhedron(space.vars(), &full)];
        let fill = |ir: &mut Ir, scope: &Scope| {
            let instance = Instance::new(scope, statement).at(along_var, space.start(along));
            let mut instance = instance.across(along_var, along.size);
            let ops = Vec::from_iter(loads.iter().map(|load| load.op));
            instance.run_slice(ir, &ops, &mut Memory::default())?;
            for (&value, load) in pack.values.iter().zip(&loads) {
                let lanes = instance.vector(ir, value)?;
                instance.widen(ir, load).store(ir, &scope.values, lanes)?;
            }
            Ok(())
        };
        let fill_tile =
            |ir: &mut Ir, scope: &Scope| scope.scan(ir, depth_var, &full, serial_loop, &fill);
        match block {
            Some(_) => self.scan(ir, space.tile_var(along), &full, serial_loop, &fill_tile)?,
            None => fill_tile(ir, self)?,
        }

        let mut inner = self.clone();
        inner.packed.extend(loads.iter().map(|load| (load.op, load.clone())));
        inner.plan(ir, body)?;
        loads.iter().for_each(|load| _ = Dealloc::build(ir, load.buffer));
        Ok(())
    }
}
