// RUN: xopt %s --allow-unregistered-dialect --cse | FileCheck %s

// CHECK-LABEL: @pure_ops
// CHECK-NEXT: %[[A:.*]] = arith.addi %arg0, %arg1 : i32
// CHECK-NEXT: %[[B:.*]] = arith.addi %arg0, %arg1 overflow<nsw>
// CHECK-NEXT: %[[C:.*]] = arith.subi %arg0, %arg1
// CHECK-NEXT: %[[D:.*]] = arith.subi %arg1, %arg0
// CHECK-NEXT: return %[[A]], %[[A]], %[[B]], %[[C]], %[[D]]
func.func @pure_ops(%x: i32, %y: i32) -> (i32, i32, i32, i32, i32) {
  %a = arith.addi %x, %y : i32
  %b = arith.addi %y, %x : i32
  %c = arith.addi %x, %y overflow<nsw> : i32
  %d = arith.subi %x, %y : i32
  %e = arith.subi %y, %x : i32
  %dead = arith.muli %x, %y : i32
  return %a, %b, %c, %d, %e : i32, i32, i32, i32, i32
}

// CHECK-LABEL: @dominance
// CHECK: %[[TOP:.*]] = arith.addi
// CHECK: arith.muli
// CHECK-NEXT: "t.use"(%[[TOP]],
// CHECK: arith.muli
// CHECK-NEXT: "t.region"
// CHECK-NEXT: arith.addi
func.func @dominance(%c: i1, %x: i32) {
  %top = arith.addi %x, %x : i32
  cf.cond_br %c, ^side(%top : i32), ^join
^side(%unused: i32):
  %a = arith.addi %x, %x : i32
  %b = arith.muli %x, %x : i32
  "t.use"(%a, %b) : (i32, i32) -> ()
  cf.br ^join
^join:
  %again = arith.muli %x, %x : i32
  "t.region"(%again) ({
    %inside = arith.addi %x, %x : i32
    "t.use"(%inside) : (i32) -> ()
  }) : (i32) -> ()
}

// CHECK-LABEL: @memory
// CHECK-COUNT-2: memref.alloc
// CHECK-NEXT: %[[A:.*]] = memref.load
// CHECK: memref.store
// CHECK: %[[B:.*]] = memref.load
// CHECK: "t.use"(%[[A]], %[[A]], %[[B]],
func.func @memory(%m: memref<i32>, %other: memref<i32>, %c: i1) {
  %p = memref.alloc() : memref<i32>
  %q = memref.alloc() : memref<i32>
  %a = memref.load %m[] : memref<i32>
  %b = memref.load %m[] : memref<i32>
  scf.if %c { memref.store %a, %other[] : memref<i32> }
  %d = memref.load %m[] : memref<i32>
  "t.use"(%a, %b, %d, %p, %q) : (i32, i32, i32, memref<i32>, memref<i32>) -> ()
}

// CHECK-LABEL: @regions
// CHECK: %[[A:.*]] = scf.execute_region
// CHECK: %[[B:.*]] = scf.execute_region
// CHECK: return %[[A]], %[[A]], %[[B]]
func.func @regions(%x: i32, %y: i32) -> (i32, i32, i32) {
  %a = scf.execute_region -> i32 { %t = arith.muli %x, %x : i32 scf.yield %t : i32 }
  %b = scf.execute_region -> i32 { %t = arith.muli %x, %x : i32 scf.yield %t : i32 }
  %c = scf.execute_region -> i32 { %t = arith.muli %x, %y : i32 scf.yield %t : i32 }
  return %a, %b, %c : i32, i32, i32
}
