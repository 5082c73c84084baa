// RUN: xopt %s --convert-vector-to-llvm | FileCheck %s
// RUN: xopt %s --convert-vector-to-llvm="reassociate-fp-reductions use-vector-alignment" | FileCheck %s --check-prefix=LOOSE

// CHECK-LABEL: func.func @sum
// CHECK: llvm.load %{{.*}} {alignment = 4 : i64} : !llvm.ptr -> vector<8xf32>
// CHECK: llvm.intr.fma(
// CHECK: llvm.mlir.constant(-0.000000e+00 : f32)
// CHECK: llvm.intr.vector.reduce.fadd
// CHECK-NOT: reassoc
// CHECK: llvm.call @printF32
// LOOSE: llvm.load %{{.*}} {alignment = 32 : i64}
// LOOSE: llvm.intr.vector.reduce.fadd{{.*}}reassoc
func.func @sum(%m: memref<?xf32>, %i: index) {
  %v = vector.load %m[%i] : memref<?xf32>, vector<8xf32>
  %w = vector.fma %v, %v, %v : vector<8xf32>
  %total = vector.reduction <add>, %w : vector<8xf32> into f32
  vector.print %total : f32
  return
}

// CHECK-LABEL: func.func @masked
// CHECK: llvm.icmp "slt" %{{.*}} : vector<4xi64>
// CHECK: llvm.intr.masked.gather
// CHECK: llvm.intr.masked.store
func.func @masked(%m: memref<?xi32>, %n: index, %steps: vector<4xi32>) {
  %mask = vector.create_mask %n : vector<4xi1>
  %v = vector.gather %m[%n][%steps], %mask, %steps : memref<?xi32>, vector<4xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  vector.maskedstore %m[%n], %mask, %v : memref<?xi32>, vector<4xi1>, vector<4xi32>
  return
}

// CHECK-LABEL: func.func @left_alone
// CHECK-NEXT: vector.extract %arg0[%arg2]
// CHECK-NEXT: vector.load %arg1
func.func @left_alone(%v: vector<2x4xf32>, %bits: memref<?xi1>, %i: index) {
  %row = vector.extract %v[%i] : vector<4xf32> from vector<2x4xf32>
  %packed = vector.load %bits[%i] : memref<?xi1>, vector<8xi1>
  return
}

// CHECK-LABEL: func.func @transposed
// CHECK-NOT: vector.transpose
// CHECK: return
func.func @transposed(%v: vector<2x3xf32>) -> vector<3x2xf32> {
  %turned = vector.transpose %v, [1, 0] : vector<2x3xf32> to vector<3x2xf32>
  return %turned : vector<3x2xf32>
}
