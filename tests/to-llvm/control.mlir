// RUN: xopt %s --convert-to-llvm | FileCheck %s
// RUN: xopt %s --convert-cf-to-llvm --convert-func-to-llvm --convert-arith-to-llvm --reconcile-unrealized-casts | FileCheck %s
// RUN: xopt %s --convert-to-llvm=filter-dialects=cf | FileCheck %s --check-prefix=CF
// RUN: not xopt %s --convert-to-llvm=filter-dialects=scf 2>&1 | FileCheck %s --check-prefix=SCF

// SCF: the dialect 'scf' has no rules for convert-to-llvm

// CHECK: llvm.mlir.global private constant @assert_msg("odd\00")
// CHECK-LABEL: llvm.func @count(%arg0: i64, %arg1: i32, %arg2: i1) -> i64
// CHECK-NEXT: llvm.br ^bb1(%arg0 : i64)
// CHECK-NEXT: ^bb1(%[[I:.*]]: i64):
// CHECK-NEXT: %[[NEXT:.*]] = llvm.add %[[I]], %arg0
// CHECK-NEXT: llvm.cond_br %arg2 weights([9, 1]), ^bb1(%[[NEXT]] : i64), ^bb2
// CHECK: llvm.switch %arg1 : i32, ^bb3(%[[I]] : i64) [
// CHECK-NEXT: 7: ^bb3(%[[NEXT]] : i64)
// CHECK: llvm.call @puts
// CHECK-NEXT: llvm.call @abort()
// CHECK-NEXT: llvm.unreachable
// CF: func.func @count(%arg0: index
// CF: llvm.br
// CF: arith.addi %{{.*}} : index
func.func @count(%n: index, %which: i32, %again: i1) -> index {
  cf.br ^loop(%n : index)
^loop(%i: index):
  %next = arith.addi %i, %n : index
  cf.cond_br %again weights([9, 1]), ^loop(%next : index), ^choose
^choose:
  cf.switch %which : i32, [default: ^end(%i : index), 7: ^end(%next : index)]
^end(%result: index):
  cf.assert %again, "odd"
  return %result : index
}

// CHECK-LABEL: llvm.func @one_block
// CHECK: scf.if
// CHECK-NEXT: cf.assert
func.func @one_block(%a: i1, %b: i1) {
  scf.if %a {
    cf.assert %b, "stays"
  }
  return
}

// CHECK-LABEL: func.func @tensors
// CHECK-NEXT: cf.br ^bb1(%arg0 : tensor<2xf32>)
// CHECK: {{^ *}}return
func.func @tensors(%t: tensor<2xf32>) {
  cf.br ^next(%t : tensor<2xf32>)
^next(%same: tensor<2xf32>):
  return
}
