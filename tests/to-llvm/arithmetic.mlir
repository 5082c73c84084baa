// RUN: xopt %s --convert-arith-to-llvm --convert-index-to-llvm --convert-math-to-llvm --convert-ub-to-llvm --convert-complex-to-llvm | FileCheck %s
// RUN: xopt %s --convert-index-to-llvm=index-bitwidth=32 | FileCheck %s --check-prefix=NARROW
// RUN: xopt %s --convert-math-to-llvm=approximate-log1p | FileCheck %s --check-prefix=ROUGH
// RUN: not xopt %s --convert-arith-to-llvm=index-bitwidth=1000 2>&1 | FileCheck %s --check-prefix=WIDE

// WIDE: error: {{.*}} an 'index' of 1000 bits: it takes 8 to 64

// CHECK-LABEL: func.func @flags
// CHECK: llvm.add %arg0, %arg0 overflow<nsw> : i32
// CHECK: llvm.sdiv exact
// CHECK: llvm.fmul %arg1, %arg1 {fastmathFlags = #llvm.fastmath<nnan, contract>} : f32
// CHECK: llvm.intr.experimental.constrained.fptrunc %{{.*}} downward ignore : f32 to f16
func.func @flags(%i: i32, %x: f32) -> (i32, f16) {
  %sum = arith.addi %i, %i overflow<nsw> : i32
  %quotient = arith.divsi %sum, %i exact : i32
  %square = arith.mulf %x, %x fastmath<nnan,contract> : f32
  %half = arith.truncf %square downward : f32 to f16
  return %quotient, %half : i32, f16
}

// CHECK-LABEL: func.func @indices(%arg0: index)
// CHECK: %[[N:.*]] = builtin.unrealized_conversion_cast %arg0 : index to i64
// CHECK: llvm.mul %[[N]], %{{.*}} : i64
// CHECK-NOT: llvm.sext
// CHECK: return
// NARROW-LABEL: func.func @indices
// NARROW: llvm.mlir.constant(32 : i32) : i32
// NARROW: llvm.sext %{{.*}} : i32 to i64
func.func @indices(%n: index) -> i64 {
  %bits = index.sizeof
  %product = index.mul %n, %bits
  %wide = index.casts %product : index to i64
  return %wide : i64
}

// CHECK-LABEL: func.func @rows
// CHECK-COUNT-2: llvm.fneg %{{.*}} : vector<3xf32>
// CHECK: !llvm.array<2 x vector<3xf32>> to vector<2x3xf32>
func.func @rows(%v: vector<2x3xf32>) -> vector<2x3xf32> {
  %negated = arith.negf %v : vector<2x3xf32>
  return %negated : vector<2x3xf32>
}

// CHECK-LABEL: func.func @near_one
// CHECK: llvm.call @log1pf(%arg0)
// CHECK: llvm.intr.exp(
// CHECK: llvm.fsub
// ROUGH-LABEL: func.func @near_one
// ROUGH: llvm.intr.log(
func.func @near_one(%x: f32) -> f32 {
  %log = math.log1p %x : f32
  %power = math.expm1 %log fastmath<afn> : f32
  return %power : f32
}

// CHECK-LABEL: func.func @complex
// CHECK: llvm.mlir.poison : f32
// CHECK-COUNT-4: llvm.fmul
// CHECK-NOT: complex.
func.func @complex(%x: f32) -> f32 {
  %unknown = ub.poison : f32
  %z = complex.create %x, %unknown : complex<f32>
  %square = complex.mul %z, %z : complex<f32>
  %real = complex.re %square : complex<f32>
  return %real : f32
}

// CHECK-LABEL: func.func @left_alone
// CHECK-NEXT: arith.addf %arg0, %arg0 : tensor<4xf32>
// CHECK-NEXT: arith.addf %arg1, %arg1 : f8E5M2
// CHECK-NEXT: math.erf
// CHECK-NEXT: scf.for {{.*}} -> (index)
func.func @left_alone(%t: tensor<4xf32>, %small: f8E5M2, %x: f32, %n: index) {
  %0 = arith.addf %t, %t : tensor<4xf32>
  %1 = arith.addf %small, %small : f8E5M2
  %2 = math.erf %x : f32
  %3 = scf.for %i = %n to %n step %n iter_args(%last = %n) -> index {
    scf.yield %i : index
  }
  return
}
