// RUN: not xopt %s --run=promise --engine=interp 2>&1 | FileCheck %s
// RUN: xopt %s --run=scalable --engine=interp | FileCheck %s --check-prefix=SCALABLE
// RUN: not xopt %s --emit=llvm 2>&1 | FileCheck %s --check-prefix=NATIVE

// CHECK: run-errors.mlir:[[@LINE+5]]:8: error: 'vector.transfer_read' op has undefined behavior: [4] is out of bounds
func.func @promise() -> vector<4xi8> {
  %m = memref.alloca() : memref<4xi8>
  %c1 = arith.constant 1 : index
  %pad = arith.constant 0 : i8
  %0 = vector.transfer_read %m[%c1], %pad {in_bounds = [true]} : memref<4xi8>, vector<4xi8>
  return %0 : vector<4xi8>
}

// SCALABLE: 1
// SCALABLE-NEXT: [0, 0, 5, 6]
// SCALABLE-NEXT: [5, 6]
// NATIVE: error: 'vector.vscale' op has no route
func.func @scalable() -> (index, vector<[4]xi8>, vector<2xi8>) {
  %scale = vector.vscale
  %zeros = arith.constant dense<0> : vector<[4]xi8>
  %part = arith.constant dense<[5, 6]> : vector<2xi8>
  %0 = vector.scalable.insert %part, %zeros[2] : vector<2xi8> into vector<[4]xi8>
  %1 = vector.scalable.extract %0[2] : vector<2xi8> from vector<[4]xi8>
  return %scale, %0, %1 : index, vector<[4]xi8>, vector<2xi8>
}
