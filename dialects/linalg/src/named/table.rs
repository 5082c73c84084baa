//! The named ops whose maps are fixed. Each is one [`Row`].

use xopt_ir::prelude::*;
use xopt_tensor::RankedTensor;

use super::row::Formula::{self, Apply, Fill as FillWith, MultiplyAdd, Pool, Quantized, Random};
use super::row::{Named, Row, steps};
use super::text::{parse_named, print_named, verify_named};
use crate::generic::Yield;
use crate::scalar::{ElementwiseKind as Kind, TypeFn};
use crate::structured::{IteratorType, Structured, shape_of};
use crate::syntax::AnyShaped;

/// A named op, as a [`Structured`] one.
struct WithRow(Op, &'static Row);

impl Structured for WithRow {
    fn indexing_maps(&self, ir: &Ir) -> Vec<AffineMap> {
        self.1.maps(&ir.operand_types(self.0), &steps(|name| ir.attr(self.0, name)))
    }

    fn iterator_types(&self, ir: &Ir) -> Vec<IteratorType> {
        self.1.iterators(
            ir.operands(self.0).next_back().map_or(0, |init| shape_of(ir.ty(init)).len()),
        )
    }

    fn input_count(&self, ir: &Ir) -> usize {
        ir.operand_group(self.0, 0).len()
    }
}

/// Defines one op, with these attributes.
macro_rules! named_op {
    ($op:ident, $name:literal, $loops:literal, $formula:expr, { $($field:ident: $ty:ty),* }) => {
        #[doc = concat!("`", $name, "`, with the loops and maps `", $loops, "`: see [`Row`].")]
        #[op(
            name = $name,
            traits(RecursiveEffects),
            terminator = Yield,
            parse = |p, op| parse_named(p, op, &$op::ROW, $op::name()),
            print = |op: Op, ir, p| print_named(op, ir, p, $op::ROW.formula),
            verify = |op: Op, ir| verify_named(op, ir, &$op::ROW),
            custom_build
        )]
        pub struct $op {
            inputs: Operands<AnyType>,
            outputs: Operands<AnyShaped>,
            $($field: Option<$ty>,)*
            result_tensors: Outputs<RankedTensor>,
            region: Region,
        }

        impl Named for $op {
            const ROW: Row = Row { name: $name, loops: $loops, formula: $formula };
        }

        #[interface]
        impl Structured for $op {
            fn indexing_maps(&self, ir: &Ir) -> Vec<AffineMap> {
                WithRow(self.0, &$op::ROW).indexing_maps(ir)
            }

            fn iterator_types(&self, ir: &Ir) -> Vec<IteratorType> {
                WithRow(self.0, &$op::ROW).iterator_types(ir)
            }

            fn input_count(&self, ir: &Ir) -> usize {
                WithRow(self.0, &$op::ROW).input_count(ir)
            }
        }
    };
}

macro_rules! named_ops {
    ($($fields:tt { $($op:ident = $name:literal, $loops:literal, $formula:expr;)* })*) => {
        $($(named_op!($op, $name, $loops, $formula, $fields);)*)*

        /// The rows of all these ops.
        pub(crate) const ROWS: &[Row] = &[$($($op::ROW,)*)*];
    };
}

named_ops! {
    { cast: TypeFn } {
        CopyOp = "linalg.copy", "*: * -> *", Formula::Copy;
    }
    {} {
        Fill = "linalg.fill", "*: -> *", FillWith;
        FillRng2D = "linalg.fill_rng_2d", "mn: , , -> mn", Random;
        Exp = "linalg.exp", "*: * -> *", Apply(Kind::Exp);
        Log = "linalg.log", "*: * -> *", Apply(Kind::Log);
        Abs = "linalg.abs", "*: * -> *", Apply(Kind::Abs);
        Ceil = "linalg.ceil", "*: * -> *", Apply(Kind::Ceil);
        Floor = "linalg.floor", "*: * -> *", Apply(Kind::Floor);
        Negf = "linalg.negf", "*: * -> *", Apply(Kind::Negf);
        Reciprocal = "linalg.reciprocal", "*: * -> *", Apply(Kind::Reciprocal);
        Round = "linalg.round", "*: * -> *", Apply(Kind::Round);
        Sqrt = "linalg.sqrt", "*: * -> *", Apply(Kind::Sqrt);
        Rsqrt = "linalg.rsqrt", "*: * -> *", Apply(Kind::Rsqrt);
        Square = "linalg.square", "*: * -> *", Apply(Kind::Square);
        Tanh = "linalg.tanh", "*: * -> *", Apply(Kind::Tanh);
        Erf = "linalg.erf", "*: * -> *", Apply(Kind::Erf);
        Add = "linalg.add", "*: *, * -> *", Apply(Kind::Add);
        Sub = "linalg.sub", "*: *, * -> *", Apply(Kind::Sub);
        Mul = "linalg.mul", "*: *, * -> *", Apply(Kind::Mul);
        Div = "linalg.div", "*: *, * -> *", Apply(Kind::Div);
        DivUnsigned = "linalg.div_unsigned", "*: *, * -> *", Apply(Kind::DivUnsigned);
        Max = "linalg.max", "*: *, * -> *", Apply(Kind::MaxSigned);
        Min = "linalg.min", "*: *, * -> *", Apply(Kind::MinSigned);
        Powf = "linalg.powf", "*: *, * -> *", Apply(Kind::Powf);
        Select = "linalg.select", "*: *, *, * -> *", Apply(Kind::Select);
        Dot = "linalg.dot", "k: k, k -> ", MultiplyAdd;
        Matvec = "linalg.matvec", "mk: mk, k -> m", MultiplyAdd;
        Vecmat = "linalg.vecmat", "nk: k, kn -> n", MultiplyAdd;
        BatchMatvec = "linalg.batch_matvec", "bmk: bmk, bk -> bm", MultiplyAdd;
        BatchVecmat = "linalg.batch_vecmat", "bnk: bk, bkn -> bn", MultiplyAdd;
        Mmt4d = "linalg.mmt4d", "mnkijl: mkil, nkjl -> mnij", MultiplyAdd;
        BatchMmt4d = "linalg.batch_mmt4d", "bmnkijl: bmkil, bnkjl -> bmnij", MultiplyAdd;
        QuantizedMatmul = "linalg.quantized_matmul", "mnk: mk, kn, , -> mn", Quantized;
        QuantizedBatchMatmul = "linalg.quantized_batch_matmul", "bmnk: bmk, bkn, , -> bmn", Quantized;
        Conv1D = "linalg.conv_1d", "wz: W, z -> w", MultiplyAdd;
        Conv2D = "linalg.conv_2d", "hwyz: HW, yz -> hw", MultiplyAdd;
        Conv3D = "linalg.conv_3d", "dhwxyz: DHW, xyz -> dhw", MultiplyAdd;
    }
    { strides: AnyAttr, dilations: AnyAttr } {
        Conv1DNwcWcf = "linalg.conv_1d_nwc_wcf", "nwfzc: nWc, zcf -> nwf", MultiplyAdd;
        Conv1DNcwFcw = "linalg.conv_1d_ncw_fcw", "nfwcz: ncW, fcz -> nfw", MultiplyAdd;
        Conv2DNhwcHwcf = "linalg.conv_2d_nhwc_hwcf", "nhwfyzc: nHWc, yzcf -> nhwf", MultiplyAdd;
        Conv2DNhwcHwcfQ = "linalg.conv_2d_nhwc_hwcf_q", "nhwfyzc: nHWc, yzcf, , -> nhwf", Quantized;
        Conv2DNhwcFhwc = "linalg.conv_2d_nhwc_fhwc", "nhwfyzc: nHWc, fyzc -> nhwf", MultiplyAdd;
        Conv2DNhwcFhwcQ = "linalg.conv_2d_nhwc_fhwc_q", "nhwfyzc: nHWc, fyzc, , -> nhwf", Quantized;
        Conv2DNchwFchw = "linalg.conv_2d_nchw_fchw", "nfhwcyz: ncHW, fcyz -> nfhw", MultiplyAdd;
        Conv2DNchwFchwQ = "linalg.conv_2d_nchw_fchw_q", "nfhwcyz: ncHW, fcyz, , -> nfhw", Quantized;
        Conv2DNgchwFgchw = "linalg.conv_2d_ngchw_fgchw", "ngfhwcyz: ngcHW, fgcyz -> ngfhw", MultiplyAdd;
        Conv2DNgchwGfchw = "linalg.conv_2d_ngchw_gfchw", "ngfhwcyz: ngcHW, gfcyz -> ngfhw", MultiplyAdd;
        Conv2DNgchwGfchwQ = "linalg.conv_2d_ngchw_gfchw_q", "ngfhwcyz: ngcHW, gfcyz, , -> ngfhw", Quantized;
        Conv2DNhwgcGfhwc = "linalg.conv_2d_nhwgc_gfhwc", "nhwgfyzc: nHWgc, gfyzc -> nhwgf", MultiplyAdd;
        Conv2DNhwgcGfhwcQ = "linalg.conv_2d_nhwgc_gfhwc_q", "nhwgfyzc: nHWgc, gfyzc, , -> nhwgf", Quantized;
        Conv3DNdhwcDhwcf = "linalg.conv_3d_ndhwc_dhwcf", "ndhwfxyzc: nDHWc, xyzcf -> ndhwf", MultiplyAdd;
        Conv3DNdhwcDhwcfQ = "linalg.conv_3d_ndhwc_dhwcf_q", "ndhwfxyzc: nDHWc, xyzcf, , -> ndhwf", Quantized;
        Conv3DNcdhwFcdhw = "linalg.conv_3d_ncdhw_fcdhw", "nfdhwcxyz: ncDHW, fcxyz -> nfdhw", MultiplyAdd;
        DepthwiseConv1DNwcWc = "linalg.depthwise_conv_1d_nwc_wc", "nwcz: nWc, zc -> nwc", MultiplyAdd;
        DepthwiseConv1DNcwCw = "linalg.depthwise_conv_1d_ncw_cw", "nwcz: ncW, cz -> ncw", MultiplyAdd;
        DepthwiseConv1DNwcWcm = "linalg.depthwise_conv_1d_nwc_wcm", "nwcmz: nWc, zcm -> nwcm", MultiplyAdd;
        DepthwiseConv2DNhwcHwc = "linalg.depthwise_conv_2d_nhwc_hwc", "nhwcyz: nHWc, yzc -> nhwc", MultiplyAdd;
        DepthwiseConv2DNhwcHwcQ = "linalg.depthwise_conv_2d_nhwc_hwc_q", "nhwcyz: nHWc, yzc, , -> nhwc", Quantized;
        DepthwiseConv2DNchwChw = "linalg.depthwise_conv_2d_nchw_chw", "nhwcyz: ncHW, cyz -> nchw", MultiplyAdd;
        DepthwiseConv2DNhwcHwcm = "linalg.depthwise_conv_2d_nhwc_hwcm", "nhwcmyz: nHWc, yzcm -> nhwcm", MultiplyAdd;
        DepthwiseConv2DNhwcHwcmQ = "linalg.depthwise_conv_2d_nhwc_hwcm_q", "nhwcmyz: nHWc, yzcm, , -> nhwcm", Quantized;
        DepthwiseConv3DNdhwcDhwc = "linalg.depthwise_conv_3d_ndhwc_dhwc", "ndhwxyzc: nDHWc, xyzc -> ndhwc", MultiplyAdd;
        DepthwiseConv3DNcdhwCdhw = "linalg.depthwise_conv_3d_ncdhw_cdhw", "ndhwxyzc: ncDHW, cxyz -> ncdhw", MultiplyAdd;
        DepthwiseConv3DNdhwcDhwcm = "linalg.depthwise_conv_3d_ndhwc_dhwcm", "ndhwmxyzc: nDHWc, xyzcm -> ndhwcm", MultiplyAdd;
        PoolingNwcSum = "linalg.pooling_nwc_sum", "nwcz: nWc, z -> nwc", Pool(Kind::Add);
        PoolingNwcMax = "linalg.pooling_nwc_max", "nwcz: nWc, z -> nwc", Pool(Kind::MaxSigned);
        PoolingNwcMaxUnsigned = "linalg.pooling_nwc_max_unsigned", "nwcz: nWc, z -> nwc", Pool(Kind::MaxUnsigned);
        PoolingNwcMin = "linalg.pooling_nwc_min", "nwcz: nWc, z -> nwc", Pool(Kind::MinSigned);
        PoolingNwcMinUnsigned = "linalg.pooling_nwc_min_unsigned", "nwcz: nWc, z -> nwc", Pool(Kind::MinUnsigned);
        PoolingNcwSum = "linalg.pooling_ncw_sum", "ncwz: ncW, z -> ncw", Pool(Kind::Add);
        PoolingNcwMax = "linalg.pooling_ncw_max", "ncwz: ncW, z -> ncw", Pool(Kind::MaxSigned);
        PoolingNhwcSum = "linalg.pooling_nhwc_sum", "nhwcyz: nHWc, yz -> nhwc", Pool(Kind::Add);
        PoolingNhwcMax = "linalg.pooling_nhwc_max", "nhwcyz: nHWc, yz -> nhwc", Pool(Kind::MaxSigned);
        PoolingNhwcMaxUnsigned = "linalg.pooling_nhwc_max_unsigned", "nhwcyz: nHWc, yz -> nhwc", Pool(Kind::MaxUnsigned);
        PoolingNhwcMin = "linalg.pooling_nhwc_min", "nhwcyz: nHWc, yz -> nhwc", Pool(Kind::MinSigned);
        PoolingNhwcMinUnsigned = "linalg.pooling_nhwc_min_unsigned", "nhwcyz: nHWc, yz -> nhwc", Pool(Kind::MinUnsigned);
        PoolingNchwSum = "linalg.pooling_nchw_sum", "nchwyz: ncHW, yz -> nchw", Pool(Kind::Add);
        PoolingNchwMax = "linalg.pooling_nchw_max", "nchwyz: ncHW, yz -> nchw", Pool(Kind::MaxSigned);
        PoolingNdhwcSum = "linalg.pooling_ndhwc_sum", "ndhwcxyz: nDHWc, xyz -> ndhwc", Pool(Kind::Add);
        PoolingNdhwcMax = "linalg.pooling_ndhwc_max", "ndhwcxyz: nDHWc, xyz -> ndhwc", Pool(Kind::MaxSigned);
        PoolingNdhwcMin = "linalg.pooling_ndhwc_min", "ndhwcxyz: nDHWc, xyz -> ndhwc", Pool(Kind::MinSigned);
    }
}
