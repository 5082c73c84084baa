//! Vectors of several dimensions, which LLVM holds as arrays of rows: `vector<2x3x4xf32>` is
//! `!llvm.array<2 x array<3 x vector<4xf32>>>`. A number or a flat vector is its own only row.

use xopt_ir::prelude::*;
use xopt_ir::{Mixed, points};
use xopt_llvm_dialect as llvm;

use crate::builder::Builder;

/// The sizes of the arrays in a lowered type, and the type of its rows.
pub(crate) fn rows_of(mut ty: Type) -> (Vec<i64>, Type) {
    let mut sizes = Vec::new();
    while let Some(array) = llvm::ArrayType::of(ty) {
        sizes.push(array.length());
        ty = array.element();
    }
    (sizes, ty)
}

/// A row with lanes of another type.
pub(crate) fn with_lane(row: Type, lane: Type) -> Type {
    if row.is_vector() { row.with_element(lane) } else { lane }
}

impl Builder<'_, '_> {
    /// A value of a lowered type, from the row at each position.
    pub(crate) fn of_rows(
        &mut self,
        ty: Type,
        mut row: impl FnMut(&mut Self, &[i64], Type) -> Value,
    ) -> Value {
        let (sizes, row_type) = rows_of(ty);
        if sizes.is_empty() {
            return row(self, &[], ty);
        }
        let mut whole = self.emit::<llvm::Poison>(&[], ty);
        for position in points(&sizes) {
            let part = row(self, &position, row_type);
            whole = self.insert(whole, &position, part);
        }
        whole
    }

    /// The results of an elementwise op. `rows` gets a row of each operand and the types of the rows to give.
    pub(crate) fn by_rows(
        &mut self,
        mut rows: impl FnMut(&mut Self, &[Value], &[Type]) -> Values,
    ) -> Values {
        let operands = self.lowered_operands();
        let types = self.cx.types(&self.result_types(self.op));
        let sizes = rows_of(types[0]).0;
        if sizes.is_empty() {
            return rows(self, &operands, &types);
        }
        let row_types = Types::from_iter(types.iter().map(|&ty| rows_of(ty).1));
        let mut results =
            Values::from_iter(types.iter().map(|&ty| self.emit::<llvm::Poison>(&[], ty)));
        for position in points(&sizes) {
            let inputs = Values::from_iter(operands.iter().map(|&it| self.extract(it, &position)));
            for (result, row) in results.iter_mut().zip(rows(self, &inputs, &row_types)) {
                *result = self.insert(*result, &position, row);
            }
        }
        results
    }

    /// As [`Builder::by_rows`], for one result.
    pub(crate) fn by_row(
        &mut self,
        mut row: impl FnMut(&mut Self, &[Value], Type) -> Value,
    ) -> Value {
        self.by_rows(|b, operands, types| smallvec![row(b, operands, types[0])])[0]
    }

    pub(crate) fn lane_number(&mut self, lane: Mixed) -> Value {
        match lane {
            Mixed::Constant(lane) => self.integer(Type::I64, lane),
            Mixed::Value(lane) => lane,
        }
    }

    pub(crate) fn lane(&mut self, row: Value, lane: Mixed) -> Value {
        let lane = self.lane_number(lane);
        self.emit::<llvm::ExtractElement>(&[row, lane], self.ty(row).element())
    }

    pub(crate) fn set_lane(&mut self, row: Value, lane: Mixed, value: Value) -> Value {
        let lane = self.lane_number(lane);
        self.emit::<llvm::InsertElement>(&[row, value, lane], self.ty(row))
    }

    /// A row of a fixed length, from each of its lanes.
    pub(crate) fn of_lanes(
        &mut self,
        ty: Type,
        mut lane: impl FnMut(&mut Self, i64) -> Value,
    ) -> Value {
        let mut row = self.emit::<llvm::Poison>(&[], ty);
        for number in 0..ty.dims()[0] {
            let value = lane(self, number);
            row = self.set_lane(row, Mixed::Constant(number), value);
        }
        row
    }

    pub(crate) fn shuffle(&mut self, first: Value, second: Value, mask: &[i64], ty: Type) -> Value {
        let mask = [("mask", Attr::dense_array(Type::I32, mask))];
        self.emit_with(llvm::ShuffleVector::name(), &[first, second], ty, &mask)
    }

    /// A row with one number in every lane.
    pub(crate) fn splat(&mut self, value: Value, ty: Type) -> Value {
        let poison = self.emit::<llvm::Poison>(&[], ty);
        let first = self.set_lane(poison, Mixed::Constant(0), value);
        if ty.dims() == [1] && !ty.is_scalable() {
            return first;
        }
        self.shuffle(first, poison, &vec![0; ty.dims()[0] as usize], ty)
    }
}
