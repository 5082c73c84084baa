// RUN: xopt %s --run=main --engine=interp | FileCheck %s
// RUN: xopt %s --run=main | FileCheck %s
// RUN: xopt %s --emit=asm --target-cpu=x86-64-v3 | FileCheck %s --check-prefix=ASM
// RUN: xopt %s --emit=asm --target-cpu=x86-64-v4 | FileCheck %s --check-prefix=ASM

// A loop on threads keeps its wide code when it uses vectors and masks from around it.
// ASM-LABEL: scale:
// ASM-NOT: Cranelift
// ASM: scale.loop0:
// ASM-NOT: Cranelift
// ASM-LABEL: main:
func.func @scale(%rows: memref<2x8xf32>, %weights: memref<8xf32>, %count: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %weight = vector.load %weights[%c0] : memref<8xf32>, vector<8xf32>
  %read = vector.constant_mask [2] : vector<8xi1>
  %written = vector.create_mask %count : vector<8xi1>
  scf.parallel (%i) = (%c0) to (%c2) step (%c1) {
    %row = vector.maskedload %rows[%i, %c0], %read, %weight : memref<2x8xf32>, vector<8xi1>, vector<8xf32> into vector<8xf32>
    %product = arith.mulf %row, %weight : vector<8xf32>
    vector.maskedstore %rows[%i, %c0], %written, %product : memref<2x8xf32>, vector<8xi1>, vector<8xf32>
  }
  return
}

memref.global @rows : memref<2x8xf32> = dense<10.0>
memref.global @weights : memref<8xf32> = dense<[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %rows = memref.get_global @rows : memref<2x8xf32>
  %weights = memref.get_global @weights : memref<8xf32>
  call @scale(%rows, %weights, %c5) : (memref<2x8xf32>, memref<8xf32>, index) -> ()
  %last = vector.load %rows[%c1, %c0] : memref<2x8xf32>, vector<8xf32>
  // CHECK: ( 10, 20, 9, 16, 25, 10, 10, 10 )
  vector.print %last : vector<8xf32>
  return
}
