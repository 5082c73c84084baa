//! The structured ops that only move elements.

use xopt_ir::prelude::*;
use xopt_tensor::AnyTensor;

use crate::bodies::imply_body;
use crate::generic::{Yield, build_body};
use crate::structured::{IteratorType, Structured, map_of};
use crate::syntax::{Array, Operands, parse_list, print_list, print_operands, result_types};
use crate::verify::verify_structured;

macro_rules! layout_ops {
    ($($(#[$doc:meta])* $op:ident = $name:literal, $list:ident, $result:literal, $verify:ident, $input_map:expr;)*) => {$(
        $(#[$doc])*
        #[op(
            name = $name,
            traits(RecursiveEffects),
            terminator = Yield,
            parse = |p, op| parse(p, op, stringify!($list)),
            print = |op: $op, ir, p: &mut Printer| {
                imply_body(p, ir, op.into(), yield_input);
                print_operands(p, &[op.input(ir)], &[op.init(ir)]);
                print_list(p, op.into(), stringify!($list), op.$list(ir));
            },
            verify = |op: $op, ir| $verify(op, ir).and_then(|()| verify_structured(op.into(), ir)),
            result_name = |_: $op, _, _| Some($result.into()),
            custom_build
        )]
        pub struct $op {
            input: Operand<Array>,
            init: Operand<Array>,
            $list: I64Array,
            result: Outputs<AnyTensor>,
            region: Body,
        }

        impl $op {
            /// Builds it, with its body, at the cursor.
            pub fn build(ir: &mut Ir, input: Value, init: Value, $list: &[i64]) -> $op {
                let op = $op::build_bare(ir, input, init, $list, &result_types(ir, &[init]));
                build_body(ir, op.into(), |_, args| smallvec![args[0]]);
                op
            }
        }

        #[interface]
        impl Structured for $op {
            fn indexing_maps(&self, ir: &Ir) -> Vec<AffineMap> {
                let rank = ir.ty(self.init(ir)).dims().len();
                let dims: fn(&[i64], usize) -> Vec<usize> = $input_map;
                vec![map_of(rank, dims(self.$list(ir), rank)), AffineMap::identity(rank)]
            }

            fn iterator_types(&self, ir: &Ir) -> Vec<IteratorType> {
                vec![IteratorType::Parallel; ir.ty(self.init(ir)).dims().len()]
            }

            fn input_count(&self, _: &Ir) -> usize {
                1
            }
        }
    )*};
}

layout_ops! {
    /// Dimension `i` of the result is dimension `permutation[i]` of the input:
    /// `%t = linalg.transpose ins(%a : tensor<2x3xf32>) outs(%e : tensor<3x2xf32>) permutation = [1, 0]`.
    Transpose = "linalg.transpose", permutation, "transposed", verify_transpose,
        |order, rank| (0..rank as i64).filter_map(|dim| order.iter().position(|&it| it == dim)).collect();
    /// Repeats the input along new dimensions:
    /// `%b = linalg.broadcast ins(%a : tensor<2xf32>) outs(%e : tensor<2x3xf32>) dimensions = [1]`.
    Broadcast = "linalg.broadcast", dimensions, "broadcasted", verify_broadcast,
        |added, rank| (0..rank).filter(|&dim| !added.contains(&(dim as i64))).collect();
}

fn parse(p: &mut Parser, op: &mut OpState, list: &str) -> Result {
    p.attr_dict(op)?;
    let operands = Operands::parse(p)?;
    operands.add_to(p, op.results(&operands.results()))?;
    parse_list(p, op, list)?;
    p.attr_dict(op)?;
    p.implied_region(op, &operands.elements(), yield_input)
}

fn yield_input(ir: &mut Ir, args: &[Value]) -> Result<(), String> {
    Yield::build(ir, &args[..args.len().min(1)]);
    Ok(())
}

pub(crate) fn is_permutation(order: &[i64]) -> bool {
    (0..order.len() as i64).all(|dim| order.contains(&dim))
}

fn verify_transpose(op: Transpose, ir: &Ir) -> Result {
    let (order, input, init) =
        (op.permutation(ir), ir.ty(op.input(ir)).dims(), ir.ty(op.init(ir)).dims());
    ensure!(ir, op, is_permutation(order), "permutation is not valid");
    ensure!(
        ir,
        op,
        input.len() == init.len(),
        "input rank {} does not match init rank {}",
        input.len(),
        init.len()
    );
    ensure!(
        ir,
        op,
        order.len() == input.len(),
        "size of permutation {} does not match the argument rank {}",
        order.len(),
        input.len()
    );
    for (dim, (&from, &size)) in order.iter().zip(init).enumerate() {
        let given = input[from as usize];
        ensure!(
            ir,
            op,
            given == size,
            "dim(result, {dim}) = {size} doesn't match dim(input, permutation[{dim}]) = {given}"
        );
    }
    Ok(())
}

fn verify_broadcast(op: Broadcast, ir: &Ir) -> Result {
    let (added, input, init) =
        (op.dimensions(ir), ir.ty(op.input(ir)).dims(), ir.ty(op.init(ir)).dims());
    ensure!(
        ir,
        op,
        input.len() + added.len() == init.len(),
        "input rank plus added dimensions does not match init rank. input rank: {}, dimensions size: {}, init rank: {}",
        input.len(),
        added.len(),
        init.len()
    );
    for (index, dim) in added.iter().enumerate() {
        ensure!(
            ir,
            op,
            (0..init.len() as i64).contains(dim),
            "dimension {index} is out of range. expected range: [0, {}], got: {dim}",
            init.len() - 1
        );
    }
    let kept = (0..init.len()).filter(|&dim| !added.contains(&(dim as i64)));
    for (from, (to, &size)) in kept.zip(input).enumerate() {
        ensure!(
            ir,
            op,
            size == init[to],
            "input dim {from} should match init dim {to}. input: {size}, init: {}",
            init[to]
        );
    }
    Ok(())
}
