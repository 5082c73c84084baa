// RUN: xopt %s --allow-unregistered-dialect --mem2reg | FileCheck %s

// CHECK-LABEL: @counter
// CHECK-NEXT: cf.br ^bb1(%arg1 : i32)
// CHECK-NEXT: ^bb1(%[[A:[0-9]*]]: i32):
// CHECK-NEXT: %[[B:.*]] = arith.addi %[[A]], %arg1
// CHECK-NEXT: cf.cond_br %arg0, ^bb1(%[[B]] : i32), ^bb2
// CHECK-NEXT: ^bb2:
// CHECK-NEXT: scf.if
// CHECK-NEXT: "t.use"(%[[B]])
func.func @counter(%c: i1, %x: i32) {
  %sum = memref.alloca() : memref<i32>
  %step = memref.alloca() : memref<i32>
  memref.store %x, %sum[] : memref<i32>
  memref.store %x, %step[] : memref<i32>
  cf.br ^loop
^loop:
  %a = memref.load %sum[] : memref<i32>
  %s = memref.load %step[] : memref<i32>
  %b = arith.addi %a, %s : i32
  memref.store %b, %sum[] : memref<i32>
  cf.cond_br %c, ^loop, ^done
^done:
  scf.if %c {
    %r = memref.load %sum[] : memref<i32>
    "t.use"(%r) : (i32) -> ()
  }
  return
}

// CHECK-LABEL: @slots_that_stay
// CHECK-COUNT-3: memref.alloca
func.func @slots_that_stay(%c: i1, %x: i32) {
  %escapes = memref.alloca() : memref<i32>
  %stored_inside = memref.alloca() : memref<i32>
  %read_later = memref.alloca() : memref<i32>
  "t.use"(%escapes) : (memref<i32>) -> ()
  scf.if %c { memref.store %x, %stored_inside[] : memref<i32> }
  "t.deferred"() ({ %r = memref.load %read_later[] : memref<i32> }) : () -> ()
  return
}
