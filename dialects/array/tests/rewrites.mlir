// RUN: xopt %s --array-infer-shapes --canonicalize | FileCheck %s

!wide = tensor<2x3xf64>

// CHECK-LABEL: @flip_once
// CHECK-NEXT: %0 = array.zip sub %arg0, %arg1 : (tensor<2x3xf64>, tensor<2x3xf64>) -> tensor<2x3xf64>
// CHECK-NEXT: array.show %0
func.func @flip_once(%x: !wide, %y: !wide) {
  %0 = array.flip %x : !wide to !array.any
  %1 = array.flip %y : !wide to !array.any
  %2 = array.zip sub %0, %1 : (!array.any, !array.any) -> !array.any
  %3 = array.flip %2 : !array.any to !array.any
  array.show %3 : !array.any
  return
}

// CHECK-LABEL: @one_is_repeated
// CHECK-NEXT: array.flip
// CHECK-NEXT: array.flip
// CHECK-NEXT: array.zip add %0, %1 : (tensor<3x2xf64>, tensor<2xf64>) -> tensor<3x2xf64>
func.func @one_is_repeated(%x: !wide, %y: tensor<2xf64>) {
  %0 = array.flip %x : !wide to !array.any
  %1 = array.flip %y : tensor<2xf64> to !array.any
  %2 = array.zip add %0, %1 : (!array.any, !array.any) -> !array.any
  array.show %2 : !array.any
  return
}

// CHECK-LABEL: @record
// CHECK-NEXT: array.show %arg1
func.func @record(%x: !wide, %y: tensor<f64>) {
  %0 = array.pack ["x", "y"] = %x, %y : (!wide, tensor<f64>) -> !array.any
  %1 = array.cast %0 : !array.any to !array.any
  %2 = array.get %1["y"] : !array.any to !array.any
  array.show %2 : !array.any
  return
}

// CHECK-LABEL: @from_outside
// CHECK-NEXT: array.cast %arg0 : !array.any to tensor<f64>
// CHECK-NEXT: array.get %arg1["x"] : !array.record<"x" : tensor<f64>> to tensor<f64>
func.func @from_outside(%x: !array.any, %r: !array.record<"x" : tensor<f64>>) {
  %0 = array.cast %x : !array.any to tensor<f64>
  %1 = array.get %r["x"] : !array.record<"x" : tensor<f64>> to !array.any
  array.show %0 : tensor<f64>
  array.show %1 : !array.any
  return
}
