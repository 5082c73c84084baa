//! The ops that move lanes.

use xopt_ir::Mixed;
use xopt_ir::prelude::*;
use xopt_vector::{Broadcast, Extract, Insert, Shuffle};

use crate::function::Writer;
use crate::syntax;

impl Writer<'_, '_> {
    /// `None` for any other op.
    pub(crate) fn vector(&mut self, op: Op) -> Option<String> {
        let ir = self.ir;
        let position =
            |w: &Self, constants, values: Values| match Mixed::join(constants, &values)[0] {
                Mixed::Constant(lane) => format!("i64 {lane}"),
                Mixed::Value(lane) => w.typed(lane),
            };
        let instruction = if let Some(op) = ir.cast::<Extract>(op) {
            let lane = position(self, op.static_position(ir), op.dynamic_position(ir));
            format!("extractelement {}, {lane}", self.typed(op.source(ir)))
        } else if let Some(op) = ir.cast::<Insert>(op) {
            let lane = position(self, op.static_position(ir), op.dynamic_position(ir));
            let [dest, value] = [op.dest(ir), op.value(ir)].map(|it| self.typed(it));
            format!("insertelement {dest}, {value}, {lane}")
        } else if let Some(op) = ir.cast::<Broadcast>(op) {
            let ty = self.ty(op.result(ir));
            let lanes = lanes(ir, op.result(ir));
            let source = self.typed(op.source(ir));
            let first = self.compute(format_args!("insertelement {ty} poison, {source}, i64 0"));
            format!("shufflevector {ty} {first}, {ty} poison, <{lanes} x i32> zeroinitializer")
        } else if let Some(op) = ir.cast::<Shuffle>(op) {
            // LLVM wants two vectors of one length.
            let first = lanes(ir, op.v1(ir));
            let length = first.max(lanes(ir, op.v2(ir)));
            let [a, b] = [op.v1(ir), op.v2(ir)].map(|it| self.lengthened(it, length));
            let pick = |&lane: &i64| if lane < first { lane } else { lane - first + length };
            format!("shufflevector {a}, {b}, {}", mask(op.mask(ir).iter().map(pick)))
        } else {
            return None;
        };
        Some(self.compute(instruction))
    }

    fn lengthened(&mut self, vector: Value, length: i64) -> String {
        let own = lanes(self.ir, vector);
        if own == length {
            return self.typed(vector);
        }
        let picks = mask((0..length).map(|lane| if lane < own { lane } else { -1 }));
        let ty = self.ty(vector);
        let name = self.name(vector);
        let longer = self.compute(format!("shufflevector {ty} {name}, {ty} poison, {picks}"));
        format!("{} {longer}", syntax::ty(Type::vector(&[length], self.ir.ty(vector).element())))
    }
}

fn lanes(ir: &Ir, vector: Value) -> i64 {
    ir.ty(vector).lane_count() as i64
}

fn mask(picks: impl Iterator<Item = i64>) -> String {
    let pick = |lane: i64| if lane < 0 { "i32 poison".into() } else { format!("i32 {lane}") };
    let picks = Vec::from_iter(picks.map(pick));
    format!("<{} x i32> <{}>", picks.len(), picks.join(", "))
}
