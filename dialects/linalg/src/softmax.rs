//! `linalg.softmax`.

use std::ops::Range;

use xopt_ir::prelude::*;
use xopt_ir::{Effect, EffectKind, Effects, MemoryEffects, Mixed};
use xopt_tensor::{DestinationStyle, RankedTensor, ResultSizes};

use crate::structured::size;
use crate::syntax::AnyShaped;
use crate::verify::verify_results;

/// Along one dimension, `exp(x - m) / s`, where `m` is the greatest element and `s` sums the numerators in order:
/// `%p = linalg.softmax dimension(1) ins(%x : tensor<2x8xf32>) outs(%e : tensor<2x8xf32>) -> tensor<2x8xf32>`.
#[op(
    name = "linalg.softmax",
    format = "attr-dict `dimension` `(` $dimension `)` `ins` `(` $input `:` type($input) `)`
        `outs` `(` $output `:` type($output) `)` (`->` type($result)^)?",
    verify = verify
)]
pub struct Softmax {
    input: Operand<AnyShaped>,
    output: Operand<AnyShaped>,
    dimension: i64,
    result: Outputs<RankedTensor>,
}

fn verify(op: Softmax, ir: &Ir) -> Result {
    let (input, output) = (ir.ty(op.input(ir)), ir.ty(op.output(ir)));
    ensure!(
        ir,
        op,
        input.element() == output.element(),
        "failed to verify that input and output have same element type"
    );
    verify_results(op.into(), ir, &[output])?;
    ensure!(
        ir,
        op,
        input.rank() == output.rank() && input.has_compatible_shape(output),
        "incompatible output shape"
    );
    ensure!(
        ir,
        op,
        (0..input.dims().len() as i64).contains(&op.dimension(ir)),
        "incorrect dimension specified"
    );
    Ok(())
}

#[interface]
impl DestinationStyle for Softmax {
    fn inits(&self, _: &Ir) -> Range<usize> {
        1..2
    }

    fn accepts(&self, _: &Ir, operands: &[Type]) -> bool {
        operands[0].has_compatible_shape(operands[1])
    }
}

#[interface]
impl MemoryEffects for Softmax {
    fn effects(&self, ir: &Ir) -> Effects {
        let all = [(EffectKind::Read, self.input(ir)), (EffectKind::Write, self.output(ir))];
        all.into_iter()
            .filter(|it| ir.ty(it.1).is_memref())
            .map(|(kind, on)| Effect::on(kind, on))
            .collect()
    }
}

#[interface]
impl ResultSizes for Softmax {
    fn build_size(&self, ir: &mut Ir, _: usize, dim: usize) -> Option<Mixed> {
        Some(size(ir, self.input(ir), dim))
    }
}
