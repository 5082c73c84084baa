//! The three steps of a Winograd convolution. They are read, written and verified, and do not run.

use std::ops::Range;

use xopt_ir::prelude::*;
use xopt_tensor::DestinationStyle;

constraint! {
    Rank4 = "4D tensor of any type values", |ty| ty.is_tensor() && ty.rank() == Some(4);
    Rank6 = "6D tensor of any type values", |ty| ty.is_tensor() && ty.rank() == Some(6);
}

/// `F(m, r)` gives `m` outputs of a filter of size `r` at a time.
#[attribute(width = 32)]
enum Algorithm {
    #[name = "F_2_3"]
    F23,
    #[name = "F_4_3"]
    F43,
    #[name = "F_2_5"]
    F25,
}

macro_rules! steps {
    ($($op:ident = $name:literal, $input:literal: $from:ty => $to:ty, $format:literal, $shape:ident;)*) => {$(
        /// One step of a Winograd convolution.
        #[op(name = $name, format = $format, verify = |op: $op, ir| verify(op.into(), ir, $input, op.fmr(ir), $shape))]
        struct $op {
            #[name = $input]
            input: Operand<$from>,
            output: Operand<$to>,
            fmr: Algorithm,
            result: Output<$to>,
        }

        #[interface]
        impl DestinationStyle for $op {
            fn inits(&self, _: &Ir) -> Range<usize> {
                1..2
            }

            fn accepts(&self, _: &Ir, _: &[Type]) -> bool {
                false
            }
        }
    )*};
}

steps! {
    FilterTransform = "linalg.winograd_filter_transform", "filter": Rank4 => Rank4,
        "attr-dict `fmr` `(` $fmr `)` `ins` `(` $filter `:` type($filter) `)` `outs` `(` $output `:` type($output) `)` `->` type($result)",
        filter_shape;
    InputTransform = "linalg.winograd_input_transform", "input": Rank4 => Rank6,
        "attr-dict `fmr` `(` $fmr `)` `ins` `(` $input `:` type($input) `)` `outs` `(` $output `:` type($output) `)` `->` type($result)",
        input_shape;
    OutputTransform = "linalg.winograd_output_transform", "value": Rank6 => Rank4,
        "attr-dict `fmr` `(` $fmr `)` `ins` `(` $value `:` type($value) `)` `outs` `(` $output `:` type($output) `)` `->` type($result)",
        output_shape;
}

/// The shape that a step gives, from the shapes of its operands and from `m` and `r`.
type Shape = fn(&[i64], &[i64], i64, i64) -> Result<Vec<i64>, &'static str>;

fn filter_shape(filter: &[i64], _: &[i64], m: i64, r: i64) -> Result<Vec<i64>, &'static str> {
    let tile = |size: i64, error| {
        [(r, m + r - 1), (1, 1)].into_iter().find(|it| it.0 == size).map(|it| it.1).ok_or(error)
    };
    let height = tile(filter[1], "expect filter height either equals to r or 1")?;
    let width = tile(filter[2], "expect filter width either equals to r or 1")?;
    if height == 1 && width == 1 {
        return Err("expect either filter height or width equals to r");
    }
    Ok(vec![height, width, filter[3], filter[0]])
}

fn input_shape(input: &[i64], output: &[i64], m: i64, r: i64) -> Result<Vec<i64>, &'static str> {
    let side = |dim: usize| match input[dim + 1] {
        DYNAMIC => (m + r - 1, DYNAMIC),
        size if output[dim] == 1 => (1, size),
        size => (m + r - 1, (size - (r - 1)) / m),
    };
    let (height, width) = (side(0), side(1));
    Ok(vec![height.0, width.0, height.1, width.1, input[0], input[3]])
}

fn output_shape(value: &[i64], _: &[i64], m: i64, r: i64) -> Result<Vec<i64>, &'static str> {
    let side = |dim: usize, error| match (value[dim], value[dim + 2]) {
        (DYNAMIC, _) | (_, DYNAMIC) => Ok(DYNAMIC),
        (1, tiles) => Ok(tiles),
        (size, tiles) if size == m + r - 1 => Ok(tiles.saturating_mul(m)),
        _ => Err(error),
    };
    Ok(vec![
        value[4],
        side(0, "expect input height equals to input tile size")?,
        side(1, "expect input width equals to input tile size")?,
        value[5],
    ])
}

fn verify(op: Op, ir: &Ir, name: &str, algorithm: Algorithm, shape: Shape) -> Result {
    let [input, output] = [0, 1].map(|index| ir.ty(ir.operand(op, index)));
    ensure!(
        ir,
        op,
        input.element() == output.element(),
        "failed to verify that all of {{{name}, output}} have same element type"
    );
    crate::verify::verify_results(op, ir, &[output])?;
    let (m, r) = [(2, 3), (4, 3), (2, 5)][algorithm as usize];
    let wanted = shape(input.dims(), output.dims(), m, r).map_err(|why| ir.error(op, why))?;
    let agrees =
        wanted.iter().zip(output.dims()).all(|(&a, &b)| a == b || a == DYNAMIC || b == DYNAMIC);
    ensure!(ir, op, agrees, "the output shape is not expected");
    Ok(())
}
