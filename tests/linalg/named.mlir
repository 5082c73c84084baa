// RUN: xopt %s | xopt --mlir-print-op-generic | xopt --linalg-generalize-named-ops --mlir-print-local-scope | FileCheck %s

// The maps and the last op of the body, for each op that is a row of the table.

!f0 = memref<f32>
!f1 = memref<?xf32>
!f2 = memref<?x?xf32>
!f3 = memref<?x?x?xf32>
!f4 = memref<?x?x?x?xf32>
!f5 = memref<?x?x?x?x?xf32>
!f6 = memref<?x?x?x?x?x?xf32>
!i1 = memref<?xi32>
!i2 = memref<?x?xi32>
!i3 = memref<?x?x?xi32>
!i4 = memref<?x?x?x?xi32>
!mask = memref<?xi1>

func.func @named(%f0: !f0, %f1: !f1, %f2: !f2, %f3: !f3, %f4: !f4, %f5: !f5, %f6: !f6,
    %i1: !i1, %i2: !i2, %i3: !i3, %i4: !i4, %mask: !mask, %x: f32, %n: i32, %d: f64) {
  // CHECK: -> (d0)>{{.*}}-> (d0)>]
  linalg.copy ins(%f1 : !f1) outs(%f1 : !f1)
  // CHECK: -> ()>{{.*}}-> (d0)>]
  linalg.fill ins(%x : f32) outs(%f1 : !f1)
  // CHECK: -> ()>{{.*}}-> ()>{{.*}}-> ()>{{.*}}-> (d0, d1)>]
  // CHECK: arith.truncf
  linalg.fill_rng_2d ins(%d, %d, %n : f64, f64, i32) outs(%f2 : !f2)
  // CHECK: -> (d0)>{{.*}}-> (d0)>]
  // CHECK: math.exp
  linalg.exp ins(%f1 : !f1) outs(%f1 : !f1)
  // CHECK: -> (d0)>{{.*}}-> (d0)>]
  // CHECK: math.log
  linalg.log ins(%f1 : !f1) outs(%f1 : !f1)
  // CHECK: -> (d0)>{{.*}}-> (d0)>]
  // CHECK: math.absf
  linalg.abs ins(%f1 : !f1) outs(%f1 : !f1)
  // CHECK: -> (d0)>{{.*}}-> (d0)>]
  // CHECK: math.ceil
  linalg.ceil ins(%f1 : !f1) outs(%f1 : !f1)
  // CHECK: -> (d0)>{{.*}}-> (d0)>]
  // CHECK: math.floor
  linalg.floor ins(%f1 : !f1) outs(%f1 : !f1)
  // CHECK: -> (d0)>{{.*}}-> (d0)>]
  // CHECK: arith.negf
  linalg.negf ins(%f1 : !f1) outs(%f1 : !f1)
  // CHECK: -> (d0)>{{.*}}-> (d0)>]
  // CHECK: arith.divf
  linalg.reciprocal ins(%f1 : !f1) outs(%f1 : !f1)
  // CHECK: -> (d0)>{{.*}}-> (d0)>]
  // CHECK: math.round
  linalg.round ins(%f1 : !f1) outs(%f1 : !f1)
  // CHECK: -> (d0)>{{.*}}-> (d0)>]
  // CHECK: math.sqrt
  linalg.sqrt ins(%f1 : !f1) outs(%f1 : !f1)
  // CHECK: -> (d0)>{{.*}}-> (d0)>]
  // CHECK: math.rsqrt
  linalg.rsqrt ins(%f1 : !f1) outs(%f1 : !f1)
  // CHECK: -> (d0)>{{.*}}-> (d0)>]
  // CHECK: arith.mulf
  linalg.square ins(%f1 : !f1) outs(%f1 : !f1)
  // CHECK: -> (d0)>{{.*}}-> (d0)>]
  // CHECK: math.tanh
  linalg.tanh ins(%f1 : !f1) outs(%f1 : !f1)
  // CHECK: -> (d0)>{{.*}}-> (d0)>]
  // CHECK: math.erf
  linalg.erf ins(%f1 : !f1) outs(%f1 : !f1)
  // CHECK: -> (d0)>{{.*}}-> (d0)>{{.*}}-> (d0)>]
  // CHECK: arith.addf
  linalg.add ins(%f1, %f1 : !f1, !f1) outs(%f1 : !f1)
  // CHECK: -> (d0)>{{.*}}-> (d0)>{{.*}}-> (d0)>]
  // CHECK: arith.subf
  linalg.sub ins(%f1, %f1 : !f1, !f1) outs(%f1 : !f1)
  // CHECK: -> (d0)>{{.*}}-> (d0)>{{.*}}-> (d0)>]
  // CHECK: arith.mulf
  linalg.mul ins(%f1, %f1 : !f1, !f1) outs(%f1 : !f1)
  // CHECK: -> (d0)>{{.*}}-> (d0)>{{.*}}-> (d0)>]
  // CHECK: arith.divf
  linalg.div ins(%f1, %f1 : !f1, !f1) outs(%f1 : !f1)
  // CHECK: -> (d0)>{{.*}}-> (d0)>{{.*}}-> (d0)>]
  // CHECK: arith.divui
  linalg.div_unsigned ins(%i1, %i1 : !i1, !i1) outs(%i1 : !i1)
  // CHECK: -> (d0)>{{.*}}-> (d0)>{{.*}}-> (d0)>]
  // CHECK: arith.maximumf
  linalg.max ins(%f1, %f1 : !f1, !f1) outs(%f1 : !f1)
  // CHECK: -> (d0)>{{.*}}-> (d0)>{{.*}}-> (d0)>]
  // CHECK: arith.minimumf
  linalg.min ins(%f1, %f1 : !f1, !f1) outs(%f1 : !f1)
  // CHECK: -> (d0)>{{.*}}-> (d0)>{{.*}}-> (d0)>]
  // CHECK: math.powf
  linalg.powf ins(%f1, %f1 : !f1, !f1) outs(%f1 : !f1)
  // CHECK: -> (d0)>{{.*}}-> (d0)>{{.*}}-> (d0)>{{.*}}-> (d0)>]
  // CHECK: arith.select
  linalg.select ins(%mask, %f1, %f1 : !mask, !f1, !f1) outs(%f1 : !f1)
  // CHECK: -> (d0)>{{.*}}-> (d0)>{{.*}}-> ()>]
  // CHECK: arith.addf
  linalg.dot ins(%f1, %f1 : !f1, !f1) outs(%f0 : !f0)
  // CHECK: -> (d0, d1)>{{.*}}-> (d1)>{{.*}}-> (d0)>]
  // CHECK: arith.addf
  linalg.matvec ins(%f2, %f1 : !f2, !f1) outs(%f1 : !f1)
  // CHECK: -> (d1)>{{.*}}-> (d1, d0)>{{.*}}-> (d0)>]
  // CHECK: arith.addf
  linalg.vecmat ins(%f1, %f2 : !f1, !f2) outs(%f1 : !f1)
  // CHECK: -> (d0, d1, d2)>{{.*}}-> (d0, d2)>{{.*}}-> (d0, d1)>]
  // CHECK: arith.addf
  linalg.batch_matvec ins(%f3, %f2 : !f3, !f2) outs(%f2 : !f2)
  // CHECK: -> (d0, d2)>{{.*}}-> (d0, d2, d1)>{{.*}}-> (d0, d1)>]
  // CHECK: arith.addf
  linalg.batch_vecmat ins(%f2, %f3 : !f2, !f3) outs(%f2 : !f2)
  // CHECK: -> (d0, d2, d3, d5)>{{.*}}-> (d1, d2, d4, d5)>{{.*}}-> (d0, d1, d3, d4)>]
  // CHECK: arith.addf
  linalg.mmt4d ins(%f4, %f4 : !f4, !f4) outs(%f4 : !f4)
  // CHECK: -> (d0, d1, d3, d4, d6)>{{.*}}-> (d0, d2, d3, d5, d6)>{{.*}}-> (d0, d1, d2, d4, d5)>]
  // CHECK: arith.addf
  linalg.batch_mmt4d ins(%f5, %f5 : !f5, !f5) outs(%f5 : !f5)
  // CHECK: -> (d0, d2)>{{.*}}-> (d2, d1)>{{.*}}-> ()>{{.*}}-> ()>{{.*}}-> (d0, d1)>]
  // CHECK: arith.addf
  linalg.quantized_matmul ins(%f2, %f2, %n, %n : !f2, !f2, i32, i32) outs(%f2 : !f2)
  // CHECK: -> (d0, d1, d3)>{{.*}}-> (d0, d3, d2)>{{.*}}-> ()>{{.*}}-> ()>{{.*}}-> (d0, d1, d2)>]
  // CHECK: arith.addf
  linalg.quantized_batch_matmul ins(%f3, %f3, %n, %n : !f3, !f3, i32, i32) outs(%f3 : !f3)
  // CHECK: -> (d0 + d1)>{{.*}}-> (d1)>{{.*}}-> (d0)>]
  // CHECK: arith.addf
  linalg.conv_1d ins(%f1, %f1 : !f1, !f1) outs(%f1 : !f1)
  // CHECK: -> (d0 + d2, d1 + d3)>{{.*}}-> (d2, d3)>{{.*}}-> (d0, d1)>]
  // CHECK: arith.addf
  linalg.conv_2d ins(%f2, %f2 : !f2, !f2) outs(%f2 : !f2)
  // CHECK: -> (d0 + d3, d1 + d4, d2 + d5)>{{.*}}-> (d3, d4, d5)>{{.*}}-> (d0, d1, d2)>]
  // CHECK: arith.addf
  linalg.conv_3d ins(%f3, %f3 : !f3, !f3) outs(%f3 : !f3)
  // CHECK: -> (d0, d1 * 2 + d3 * 5, d4)>{{.*}}-> (d3, d4, d2)>{{.*}}-> (d0, d1, d2)>]
  // CHECK: arith.addf
  linalg.conv_1d_nwc_wcf {dilations = dense<[5]> : tensor<1xi64>, strides = dense<[2]> : tensor<1xi64>} ins(%f3, %f3 : !f3, !f3) outs(%f3 : !f3)
  // CHECK: -> (d0, d3, d2 * 2 + d4 * 5)>{{.*}}-> (d1, d3, d4)>{{.*}}-> (d0, d1, d2)>]
  // CHECK: arith.addf
  linalg.conv_1d_ncw_fcw {dilations = dense<[5]> : tensor<1xi64>, strides = dense<[2]> : tensor<1xi64>} ins(%f3, %f3 : !f3, !f3) outs(%f3 : !f3)
  // CHECK: -> (d0, d1 * 2 + d4 * 5, d2 * 3 + d5 * 6, d6)>{{.*}}-> (d4, d5, d6, d3)>{{.*}}-> (d0, d1, d2, d3)>]
  // CHECK: arith.addf
  linalg.conv_2d_nhwc_hwcf {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%f4, %f4 : !f4, !f4) outs(%f4 : !f4)
  // CHECK: -> (d0, d1 * 2 + d4 * 5, d2 * 3 + d5 * 6, d6)>{{.*}}-> (d4, d5, d6, d3)>{{.*}}-> ()>{{.*}}-> ()>{{.*}}-> (d0, d1, d2, d3)>]
  // CHECK: arith.addf
  linalg.conv_2d_nhwc_hwcf_q {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%f4, %f4, %n, %n : !f4, !f4, i32, i32) outs(%f4 : !f4)
  // CHECK: -> (d0, d1 * 2 + d4 * 5, d2 * 3 + d5 * 6, d6)>{{.*}}-> (d3, d4, d5, d6)>{{.*}}-> (d0, d1, d2, d3)>]
  // CHECK: arith.addf
  linalg.conv_2d_nhwc_fhwc {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%f4, %f4 : !f4, !f4) outs(%f4 : !f4)
  // CHECK: -> (d0, d1 * 2 + d4 * 5, d2 * 3 + d5 * 6, d6)>{{.*}}-> (d3, d4, d5, d6)>{{.*}}-> ()>{{.*}}-> ()>{{.*}}-> (d0, d1, d2, d3)>]
  // CHECK: arith.addf
  linalg.conv_2d_nhwc_fhwc_q {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%f4, %f4, %n, %n : !f4, !f4, i32, i32) outs(%f4 : !f4)
  // CHECK: -> (d0, d4, d2 * 2 + d5 * 5, d3 * 3 + d6 * 6)>{{.*}}-> (d1, d4, d5, d6)>{{.*}}-> (d0, d1, d2, d3)>]
  // CHECK: arith.addf
  linalg.conv_2d_nchw_fchw {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%f4, %f4 : !f4, !f4) outs(%f4 : !f4)
  // CHECK: -> (d0, d4, d2 * 2 + d5 * 5, d3 * 3 + d6 * 6)>{{.*}}-> (d1, d4, d5, d6)>{{.*}}-> ()>{{.*}}-> ()>{{.*}}-> (d0, d1, d2, d3)>]
  // CHECK: arith.addf
  linalg.conv_2d_nchw_fchw_q {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%f4, %f4, %n, %n : !f4, !f4, i32, i32) outs(%f4 : !f4)
  // CHECK: -> (d0, d1, d5, d3 * 2 + d6 * 5, d4 * 3 + d7 * 6)>{{.*}}-> (d2, d1, d5, d6, d7)>{{.*}}-> (d0, d1, d2, d3, d4)>]
  // CHECK: arith.addf
  linalg.conv_2d_ngchw_fgchw {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%f5, %f5 : !f5, !f5) outs(%f5 : !f5)
  // CHECK: -> (d0, d1, d5, d3 * 2 + d6 * 5, d4 * 3 + d7 * 6)>{{.*}}-> (d1, d2, d5, d6, d7)>{{.*}}-> (d0, d1, d2, d3, d4)>]
  // CHECK: arith.addf
  linalg.conv_2d_ngchw_gfchw {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%f5, %f5 : !f5, !f5) outs(%f5 : !f5)
  // CHECK: -> (d0, d1, d5, d3 * 2 + d6 * 5, d4 * 3 + d7 * 6)>{{.*}}-> (d1, d2, d5, d6, d7)>{{.*}}-> ()>{{.*}}-> ()>{{.*}}-> (d0, d1, d2, d3, d4)>]
  // CHECK: arith.addf
  linalg.conv_2d_ngchw_gfchw_q {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%f5, %f5, %n, %n : !f5, !f5, i32, i32) outs(%f5 : !f5)
  // CHECK: -> (d0, d1 * 2 + d5 * 5, d2 * 3 + d6 * 6, d3, d7)>{{.*}}-> (d3, d4, d5, d6, d7)>{{.*}}-> (d0, d1, d2, d3, d4)>]
  // CHECK: arith.addf
  linalg.conv_2d_nhwgc_gfhwc {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%f5, %f5 : !f5, !f5) outs(%f5 : !f5)
  // CHECK: -> (d0, d1 * 2 + d5 * 5, d2 * 3 + d6 * 6, d3, d7)>{{.*}}-> (d3, d4, d5, d6, d7)>{{.*}}-> ()>{{.*}}-> ()>{{.*}}-> (d0, d1, d2, d3, d4)>]
  // CHECK: arith.addf
  linalg.conv_2d_nhwgc_gfhwc_q {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%f5, %f5, %n, %n : !f5, !f5, i32, i32) outs(%f5 : !f5)
  // CHECK: -> (d0, d1 * 2 + d5 * 5, d2 * 3 + d6 * 6, d3 * 4 + d7 * 7, d8)>{{.*}}-> (d5, d6, d7, d8, d4)>{{.*}}-> (d0, d1, d2, d3, d4)>]
  // CHECK: arith.addf
  linalg.conv_3d_ndhwc_dhwcf {dilations = dense<[5, 6, 7]> : tensor<3xi64>, strides = dense<[2, 3, 4]> : tensor<3xi64>} ins(%f5, %f5 : !f5, !f5) outs(%f5 : !f5)
  // CHECK: -> (d0, d1 * 2 + d5 * 5, d2 * 3 + d6 * 6, d3 * 4 + d7 * 7, d8)>{{.*}}-> (d5, d6, d7, d8, d4)>{{.*}}-> ()>{{.*}}-> ()>{{.*}}-> (d0, d1, d2, d3, d4)>]
  // CHECK: arith.addf
  linalg.conv_3d_ndhwc_dhwcf_q {dilations = dense<[5, 6, 7]> : tensor<3xi64>, strides = dense<[2, 3, 4]> : tensor<3xi64>} ins(%f5, %f5, %n, %n : !f5, !f5, i32, i32) outs(%f5 : !f5)
  // CHECK: -> (d0, d5, d2 * 2 + d6 * 5, d3 * 3 + d7 * 6, d4 * 4 + d8 * 7)>{{.*}}-> (d1, d5, d6, d7, d8)>{{.*}}-> (d0, d1, d2, d3, d4)>]
  // CHECK: arith.addf
  linalg.conv_3d_ncdhw_fcdhw {dilations = dense<[5, 6, 7]> : tensor<3xi64>, strides = dense<[2, 3, 4]> : tensor<3xi64>} ins(%f5, %f5 : !f5, !f5) outs(%f5 : !f5)
  // CHECK: -> (d0, d1 * 2 + d3 * 5, d2)>{{.*}}-> (d3, d2)>{{.*}}-> (d0, d1, d2)>]
  // CHECK: arith.addf
  linalg.depthwise_conv_1d_nwc_wc {dilations = dense<[5]> : tensor<1xi64>, strides = dense<[2]> : tensor<1xi64>} ins(%f3, %f2 : !f3, !f2) outs(%f3 : !f3)
  // CHECK: -> (d0, d2, d1 * 2 + d3 * 5)>{{.*}}-> (d2, d3)>{{.*}}-> (d0, d2, d1)>]
  // CHECK: arith.addf
  linalg.depthwise_conv_1d_ncw_cw {dilations = dense<[5]> : tensor<1xi64>, strides = dense<[2]> : tensor<1xi64>} ins(%f3, %f2 : !f3, !f2) outs(%f3 : !f3)
  // CHECK: -> (d0, d1 * 2 + d4 * 5, d2)>{{.*}}-> (d4, d2, d3)>{{.*}}-> (d0, d1, d2, d3)>]
  // CHECK: arith.addf
  linalg.depthwise_conv_1d_nwc_wcm {dilations = dense<[5]> : tensor<1xi64>, strides = dense<[2]> : tensor<1xi64>} ins(%f3, %f3 : !f3, !f3) outs(%f4 : !f4)
  // CHECK: -> (d0, d1 * 2 + d4 * 5, d2 * 3 + d5 * 6, d3)>{{.*}}-> (d4, d5, d3)>{{.*}}-> (d0, d1, d2, d3)>]
  // CHECK: arith.addf
  linalg.depthwise_conv_2d_nhwc_hwc {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%f4, %f3 : !f4, !f3) outs(%f4 : !f4)
  // CHECK: -> (d0, d1 * 2 + d4 * 5, d2 * 3 + d5 * 6, d3)>{{.*}}-> (d4, d5, d3)>{{.*}}-> ()>{{.*}}-> ()>{{.*}}-> (d0, d1, d2, d3)>]
  // CHECK: arith.addf
  linalg.depthwise_conv_2d_nhwc_hwc_q {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%f4, %f3, %n, %n : !f4, !f3, i32, i32) outs(%f4 : !f4)
  // CHECK: -> (d0, d3, d1 * 2 + d4 * 5, d2 * 3 + d5 * 6)>{{.*}}-> (d3, d4, d5)>{{.*}}-> (d0, d3, d1, d2)>]
  // CHECK: arith.addf
  linalg.depthwise_conv_2d_nchw_chw {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%f4, %f3 : !f4, !f3) outs(%f4 : !f4)
  // CHECK: -> (d0, d1 * 2 + d5 * 5, d2 * 3 + d6 * 6, d3)>{{.*}}-> (d5, d6, d3, d4)>{{.*}}-> (d0, d1, d2, d3, d4)>]
  // CHECK: arith.addf
  linalg.depthwise_conv_2d_nhwc_hwcm {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%f4, %f4 : !f4, !f4) outs(%f5 : !f5)
  // CHECK: -> (d0, d1 * 2 + d5 * 5, d2 * 3 + d6 * 6, d3)>{{.*}}-> (d5, d6, d3, d4)>{{.*}}-> ()>{{.*}}-> ()>{{.*}}-> (d0, d1, d2, d3, d4)>]
  // CHECK: arith.addf
  linalg.depthwise_conv_2d_nhwc_hwcm_q {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%f4, %f4, %n, %n : !f4, !f4, i32, i32) outs(%f5 : !f5)
  // CHECK: -> (d0, d1 * 2 + d4 * 5, d2 * 3 + d5 * 6, d3 * 4 + d6 * 7, d7)>{{.*}}-> (d4, d5, d6, d7)>{{.*}}-> (d0, d1, d2, d3, d7)>]
  // CHECK: arith.addf
  linalg.depthwise_conv_3d_ndhwc_dhwc {dilations = dense<[5, 6, 7]> : tensor<3xi64>, strides = dense<[2, 3, 4]> : tensor<3xi64>} ins(%f5, %f4 : !f5, !f4) outs(%f5 : !f5)
  // CHECK: -> (d0, d7, d1 * 2 + d4 * 5, d2 * 3 + d5 * 6, d3 * 4 + d6 * 7)>{{.*}}-> (d7, d4, d5, d6)>{{.*}}-> (d0, d7, d1, d2, d3)>]
  // CHECK: arith.addf
  linalg.depthwise_conv_3d_ncdhw_cdhw {dilations = dense<[5, 6, 7]> : tensor<3xi64>, strides = dense<[2, 3, 4]> : tensor<3xi64>} ins(%f5, %f4 : !f5, !f4) outs(%f5 : !f5)
  // CHECK: -> (d0, d1 * 2 + d5 * 5, d2 * 3 + d6 * 6, d3 * 4 + d7 * 7, d8)>{{.*}}-> (d5, d6, d7, d8, d4)>{{.*}}-> (d0, d1, d2, d3, d8, d4)>]
  // CHECK: arith.addf
  linalg.depthwise_conv_3d_ndhwc_dhwcm {dilations = dense<[5, 6, 7]> : tensor<3xi64>, strides = dense<[2, 3, 4]> : tensor<3xi64>} ins(%f5, %f5 : !f5, !f5) outs(%f6 : !f6)
  // CHECK: -> (d0, d1 * 2 + d3 * 5, d2)>{{.*}}-> (d3)>{{.*}}-> (d0, d1, d2)>]
  // CHECK: arith.addf
  linalg.pooling_nwc_sum {dilations = dense<[5]> : tensor<1xi64>, strides = dense<[2]> : tensor<1xi64>} ins(%f3, %f1 : !f3, !f1) outs(%f3 : !f3)
  // CHECK: -> (d0, d1 * 2 + d3 * 5, d2)>{{.*}}-> (d3)>{{.*}}-> (d0, d1, d2)>]
  // CHECK: arith.maximumf
  linalg.pooling_nwc_max {dilations = dense<[5]> : tensor<1xi64>, strides = dense<[2]> : tensor<1xi64>} ins(%f3, %f1 : !f3, !f1) outs(%f3 : !f3)
  // CHECK: -> (d0, d1 * 2 + d3 * 5, d2)>{{.*}}-> (d3)>{{.*}}-> (d0, d1, d2)>]
  // CHECK: arith.maxui
  linalg.pooling_nwc_max_unsigned {dilations = dense<[5]> : tensor<1xi64>, strides = dense<[2]> : tensor<1xi64>} ins(%i3, %i1 : !i3, !i1) outs(%i3 : !i3)
  // CHECK: -> (d0, d1 * 2 + d3 * 5, d2)>{{.*}}-> (d3)>{{.*}}-> (d0, d1, d2)>]
  // CHECK: arith.minimumf
  linalg.pooling_nwc_min {dilations = dense<[5]> : tensor<1xi64>, strides = dense<[2]> : tensor<1xi64>} ins(%f3, %f1 : !f3, !f1) outs(%f3 : !f3)
  // CHECK: -> (d0, d1 * 2 + d3 * 5, d2)>{{.*}}-> (d3)>{{.*}}-> (d0, d1, d2)>]
  // CHECK: arith.minui
  linalg.pooling_nwc_min_unsigned {dilations = dense<[5]> : tensor<1xi64>, strides = dense<[2]> : tensor<1xi64>} ins(%i3, %i1 : !i3, !i1) outs(%i3 : !i3)
  // CHECK: -> (d0, d1, d2 * 2 + d3 * 5)>{{.*}}-> (d3)>{{.*}}-> (d0, d1, d2)>]
  // CHECK: arith.addf
  linalg.pooling_ncw_sum {dilations = dense<[5]> : tensor<1xi64>, strides = dense<[2]> : tensor<1xi64>} ins(%f3, %f1 : !f3, !f1) outs(%f3 : !f3)
  // CHECK: -> (d0, d1, d2 * 2 + d3 * 5)>{{.*}}-> (d3)>{{.*}}-> (d0, d1, d2)>]
  // CHECK: arith.maximumf
  linalg.pooling_ncw_max {dilations = dense<[5]> : tensor<1xi64>, strides = dense<[2]> : tensor<1xi64>} ins(%f3, %f1 : !f3, !f1) outs(%f3 : !f3)
  // CHECK: -> (d0, d1 * 2 + d4 * 5, d2 * 3 + d5 * 6, d3)>{{.*}}-> (d4, d5)>{{.*}}-> (d0, d1, d2, d3)>]
  // CHECK: arith.addf
  linalg.pooling_nhwc_sum {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%f4, %f2 : !f4, !f2) outs(%f4 : !f4)
  // CHECK: -> (d0, d1 * 2 + d4 * 5, d2 * 3 + d5 * 6, d3)>{{.*}}-> (d4, d5)>{{.*}}-> (d0, d1, d2, d3)>]
  // CHECK: arith.maximumf
  linalg.pooling_nhwc_max {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%f4, %f2 : !f4, !f2) outs(%f4 : !f4)
  // CHECK: -> (d0, d1 * 2 + d4 * 5, d2 * 3 + d5 * 6, d3)>{{.*}}-> (d4, d5)>{{.*}}-> (d0, d1, d2, d3)>]
  // CHECK: arith.maxui
  linalg.pooling_nhwc_max_unsigned {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%i4, %i2 : !i4, !i2) outs(%i4 : !i4)
  // CHECK: -> (d0, d1 * 2 + d4 * 5, d2 * 3 + d5 * 6, d3)>{{.*}}-> (d4, d5)>{{.*}}-> (d0, d1, d2, d3)>]
  // CHECK: arith.minimumf
  linalg.pooling_nhwc_min {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%f4, %f2 : !f4, !f2) outs(%f4 : !f4)
  // CHECK: -> (d0, d1 * 2 + d4 * 5, d2 * 3 + d5 * 6, d3)>{{.*}}-> (d4, d5)>{{.*}}-> (d0, d1, d2, d3)>]
  // CHECK: arith.minui
  linalg.pooling_nhwc_min_unsigned {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%i4, %i2 : !i4, !i2) outs(%i4 : !i4)
  // CHECK: -> (d0, d1, d2 * 2 + d4 * 5, d3 * 3 + d5 * 6)>{{.*}}-> (d4, d5)>{{.*}}-> (d0, d1, d2, d3)>]
  // CHECK: arith.addf
  linalg.pooling_nchw_sum {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%f4, %f2 : !f4, !f2) outs(%f4 : !f4)
  // CHECK: -> (d0, d1, d2 * 2 + d4 * 5, d3 * 3 + d5 * 6)>{{.*}}-> (d4, d5)>{{.*}}-> (d0, d1, d2, d3)>]
  // CHECK: arith.maximumf
  linalg.pooling_nchw_max {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%f4, %f2 : !f4, !f2) outs(%f4 : !f4)
  // CHECK: -> (d0, d1 * 2 + d5 * 5, d2 * 3 + d6 * 6, d3 * 4 + d7 * 7, d4)>{{.*}}-> (d5, d6, d7)>{{.*}}-> (d0, d1, d2, d3, d4)>]
  // CHECK: arith.addf
  linalg.pooling_ndhwc_sum {dilations = dense<[5, 6, 7]> : tensor<3xi64>, strides = dense<[2, 3, 4]> : tensor<3xi64>} ins(%f5, %f3 : !f5, !f3) outs(%f5 : !f5)
  // CHECK: -> (d0, d1 * 2 + d5 * 5, d2 * 3 + d6 * 6, d3 * 4 + d7 * 7, d4)>{{.*}}-> (d5, d6, d7)>{{.*}}-> (d0, d1, d2, d3, d4)>]
  // CHECK: arith.maximumf
  linalg.pooling_ndhwc_max {dilations = dense<[5, 6, 7]> : tensor<3xi64>, strides = dense<[2, 3, 4]> : tensor<3xi64>} ins(%f5, %f3 : !f5, !f3) outs(%f5 : !f5)
  // CHECK: -> (d0, d1 * 2 + d5 * 5, d2 * 3 + d6 * 6, d3 * 4 + d7 * 7, d4)>{{.*}}-> (d5, d6, d7)>{{.*}}-> (d0, d1, d2, d3, d4)>]
  // CHECK: arith.minimumf
  linalg.pooling_ndhwc_min {dilations = dense<[5, 6, 7]> : tensor<3xi64>, strides = dense<[2, 3, 4]> : tensor<3xi64>} ins(%f5, %f3 : !f5, !f3) outs(%f5 : !f5)
  // CHECK: -> (d0, d2)>{{.*}}-> (d2, d1)>{{.*}}-> (d0, d1)>]
  // CHECK: arith.addf
  linalg.matmul ins(%f2, %f2 : !f2, !f2) outs(%f2 : !f2)
  // CHECK: -> (d0, d1, d3)>{{.*}}-> (d0, d3, d2)>{{.*}}-> (d0, d1, d2)>]
  // CHECK: arith.addf
  linalg.batch_matmul ins(%f3, %f3 : !f3, !f3) outs(%f3 : !f3)
  // CHECK: -> (d0, d1, d3)>{{.*}}-> (d0, d3, d2)>{{.*}}-> (d1, d2)>]
  // CHECK: arith.addf
  linalg.batch_reduce_matmul ins(%f3, %f3 : !f3, !f3) outs(%f2 : !f2)
  return
}
