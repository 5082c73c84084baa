// RUN: xopt %s --run=main --engine=interp | FileCheck %s
// RUN: xopt %s --run=main | FileCheck %s
// RUN: xopt %s --run=main --mlir-disable-threading | FileCheck %s
// RUN: xopt %s --emit=llvm | FileCheck %s --check-prefix=LLVM

// LLVM-LABEL: define internal void @count(
// LLVM: @xopt.fork(ptr @count.task0,
// LLVM: define internal void @count.loop0(
func.func private @count(%lower: index, %upper: index, %step: index) {
  %c0 = arith.constant 0 : index
  %total = memref.alloca() : memref<i64>
  %zero = arith.constant 0 : i64
  memref.store %zero, %total[] : memref<i64>
  scf.parallel (%i) = (%lower) to (%upper) step (%step) {
    scf.forall (%j) in (2) {
      %term = arith.index_cast %i : index to i64
      %old = memref.atomic_rmw addi %term, %total[] : (i64, memref<i64>) -> i64
    }
  }
  %sum = memref.load %total[] : memref<i64>
  vector.print %sum : i64
  return
}

func.func private @say(%i: index) {
  vector.print %i : index
  return
}

func.func private @apply(%function: (index) -> (), %i: index) {
  call_indirect %function(%i) : (index) -> ()
  return
}

// LLVM-LABEL: define internal void @in_order(
// LLVM-NOT: xopt.fork
// LLVM-LABEL: define void @main(
func.func private @in_order() {
  affine.parallel (%i) = (0) to (3) {
    vector.print %i : index
  }
  %sum = affine.parallel (%i) = (0) to (100) reduce ("addi") -> i32 {
    %term = arith.index_cast %i : index to i32
    affine.yield %term : i32
  }
  vector.print %sum : i32
  %say = constant @say : (index) -> ()
  affine.parallel (%i) = (7) to (9) {
    func.call @apply(%say, %i) : ((index) -> (), index) -> ()
  }
  return
}

func.func @main() {
  %low = arith.constant -5 : index
  %c3 = arith.constant 3 : index
  %high = arith.constant 1000 : index
  // CHECK: 332320
  call @count(%low, %high, %c3) : (index, index, index) -> ()
  // CHECK-NEXT: {{^0$}}
  call @count(%high, %low, %c3) : (index, index, index) -> ()
  // CHECK-NEXT: 0
  // CHECK-NEXT: 1
  // CHECK-NEXT: 2
  // CHECK-NEXT: 4950
  // CHECK-NEXT: 7
  // CHECK-NEXT: 8
  call @in_order() : () -> ()
  return
}
