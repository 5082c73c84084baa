// RUN: xopt %s | FileCheck %s
// RUN: xopt %s --mlir-print-op-generic | xopt | FileCheck %s

// CHECK-LABEL: func.func @unary(
// CHECK-NEXT: %0 = math.absf %arg0 : f32
// CHECK-NEXT: %1 = math.acos %arg0 : f32
// CHECK-NEXT: %2 = math.acosh %arg0 : f32
// CHECK-NEXT: %3 = math.asin %arg0 : f32
// CHECK-NEXT: %4 = math.asinh %arg0 : f32
// CHECK-NEXT: %5 = math.atan %arg0 : f32
// CHECK-NEXT: %6 = math.atanh %arg0 : f32
// CHECK-NEXT: %7 = math.cbrt %arg0 : f32
// CHECK-NEXT: %8 = math.ceil %arg0 : f32
// CHECK-NEXT: %9 = math.cos %arg0 : f32
// CHECK-NEXT: %10 = math.cosh %arg0 : f32
// CHECK-NEXT: %11 = math.erf %arg0 : f32
// CHECK-NEXT: %12 = math.erfc %arg0 : f32
// CHECK-NEXT: %13 = math.exp %arg0 : f32
// CHECK-NEXT: %14 = math.exp2 %arg0 : f32
// CHECK-NEXT: %15 = math.expm1 %arg0 : f32
// CHECK-NEXT: %16 = math.floor %arg0 : f32
// CHECK-NEXT: %17 = math.log %arg0 : f32
// CHECK-NEXT: %18 = math.log10 %arg0 : f32
// CHECK-NEXT: %19 = math.log1p %arg0 : f32
// CHECK-NEXT: %20 = math.log2 %arg0 : f32
// CHECK-NEXT: %21 = math.round %arg0 : f32
// CHECK-NEXT: %22 = math.roundeven %arg0 : f32
// CHECK-NEXT: %23 = math.rsqrt %arg0 : f32
// CHECK-NEXT: %24 = math.sin %arg0 : f32
// CHECK-NEXT: %25 = math.sinh %arg0 : f32
// CHECK-NEXT: %26 = math.sqrt %arg0 : f32
// CHECK-NEXT: %27 = math.tan %arg0 : f32
// CHECK-NEXT: %28 = math.tanh %arg0 : f32
// CHECK-NEXT: %29 = math.trunc %arg0 : f32
// CHECK-NEXT: %30 = math.isfinite %arg0 : f32
// CHECK-NEXT: %31 = math.isinf %arg0 : f32
// CHECK-NEXT: %32 = math.isnan %arg0 : f32
// CHECK-NEXT: %33 = math.isnormal %arg0 : f32
// CHECK-NEXT: return
func.func @unary(%f: f32) {
  %absf = math.absf %f : f32
  %acos = math.acos %f : f32
  %acosh = math.acosh %f : f32
  %asin = math.asin %f : f32
  %asinh = math.asinh %f : f32
  %atan = math.atan %f : f32
  %atanh = math.atanh %f : f32
  %cbrt = math.cbrt %f : f32
  %ceil = math.ceil %f : f32
  %cos = math.cos %f : f32
  %cosh = math.cosh %f : f32
  %erf = math.erf %f : f32
  %erfc = math.erfc %f : f32
  %exp = math.exp %f : f32
  %exp2 = math.exp2 %f : f32
  %expm1 = math.expm1 %f : f32
  %floor = math.floor %f : f32
  %log = math.log %f : f32
  %log10 = math.log10 %f : f32
  %log1p = math.log1p %f : f32
  %log2 = math.log2 %f : f32
  %round = math.round %f : f32
  %roundeven = math.roundeven %f : f32
  %rsqrt = math.rsqrt %f : f32
  %sin = math.sin %f : f32
  %sinh = math.sinh %f : f32
  %sqrt = math.sqrt %f : f32
  %tan = math.tan %f : f32
  %tanh = math.tanh %f : f32
  %trunc = math.trunc %f : f32
  %isfinite = math.isfinite %f : f32
  %isinf = math.isinf %f : f32
  %isnan = math.isnan %f : f32
  %isnormal = math.isnormal %f : f32
  return
}

// CHECK-LABEL: func.func @integers(
// CHECK-NEXT: %0 = math.absi %arg2 : vector<4xi8>
// CHECK-NEXT: %1 = math.ctlz %arg2 : vector<4xi8>
// CHECK-NEXT: %2 = math.cttz %arg2 : vector<4xi8>
// CHECK-NEXT: %3 = math.ctpop %arg2 : vector<4xi8>
// CHECK-NEXT: %4 = math.ipowi %arg0, %arg1 : i8
// CHECK-NEXT: return
func.func @integers(%x: i8, %y: i8, %v: vector<4xi8>) {
  %absi = math.absi %v : vector<4xi8>
  %ctlz = math.ctlz %v : vector<4xi8>
  %cttz = math.cttz %v : vector<4xi8>
  %ctpop = math.ctpop %v : vector<4xi8>
  %0 = math.ipowi %x, %y : i8
  return
}

// CHECK-LABEL: func.func @several_operands(
// CHECK-NEXT: %0 = math.atan2 %arg0, %arg1 fastmath<afn> : f32
// CHECK-NEXT: %1 = math.copysign %arg0, %arg1 fastmath<afn> : f32
// CHECK-NEXT: %2 = math.powf %arg0, %arg1 fastmath<afn> : f32
// CHECK-NEXT: %3 = math.fma %arg0, %arg1, %arg0 : f32
// CHECK-NEXT: %4 = math.clampf %arg0 to [%arg1, %arg1] : f32
// CHECK-NEXT: %5 = math.fpowi %arg3, %arg2 : vector<4xf32>, vector<4xi8>
// CHECK-NEXT: %sin, %cos = math.sincos %arg0 : f32
// CHECK-NEXT: return
func.func @several_operands(%f: f32, %g: f32, %v: vector<4xi8>, %vf: vector<4xf32>) {
  %atan2 = math.atan2 %f, %g fastmath<afn> : f32
  %copysign = math.copysign %f, %g fastmath<afn> : f32
  %powf = math.powf %f, %g fastmath<afn> : f32
  %0 = math.fma %f, %g, %f : f32
  %1 = math.clampf %f to [%g, %g] : f32
  %2 = math.fpowi %vf, %v : vector<4xf32>, vector<4xi8>
  %3:2 = math.sincos %f : f32
  return
}
