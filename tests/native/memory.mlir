// RUN: xopt %s --run=main --engine=interp | FileCheck %s
// RUN: xopt %s --run=main | FileCheck %s
// RUN: xopt %s --emit=llvm | FileCheck %s --check-prefix=LLVM

// LLVM: @table = internal constant [24 x i8]
// LLVM: @halves = global [3 x i32]
// LLVM-LABEL: define internal void @buffers(
// LLVM: call void @free(
// LLVM-LABEL: define internal void @scopes(
// LLVM: call ptr @llvm.stacksave
// LLVM: call void @llvm.stackrestore

memref.global "private" constant @table : memref<2x3xi32> = dense<[[1, 2, 3], [4, 5, 6]]>
memref.global @halves : memref<3xf32> = dense<0.5>

func.func private @sum(%m: memref<?x?xi32, strided<[?, ?], offset: ?>>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %m, %c0 : memref<?x?xi32, strided<[?, ?], offset: ?>>
  %columns = memref.dim %m, %c1 : memref<?x?xi32, strided<[?, ?], offset: ?>>
  %zero = arith.constant 0 : i32
  %ten = arith.constant 10 : i32
  %all = scf.for %i = %c0 to %rows step %c1 iter_args(%outer = %zero) -> i32 {
    %row = scf.for %j = %c0 to %columns step %c1 iter_args(%digits = %outer) -> i32 {
      %digit = memref.load %m[%i, %j] : memref<?x?xi32, strided<[?, ?], offset: ?>>
      %shifted = arith.muli %digits, %ten : i32
      %next = arith.addi %shifted, %digit : i32
      scf.yield %next : i32
    }
    scf.yield %row : i32
  }
  vector.print %all : i32
  return
}

func.func private @views() {
  %table = memref.get_global @table : memref<2x3xi32>
  // CHECK: 142536
  %turned = memref.transpose %table (i, j) -> (j, i) : memref<2x3xi32> to memref<3x2xi32, strided<[1, 3]>>
  %a = memref.cast %turned : memref<3x2xi32, strided<[1, 3]>> to memref<?x?xi32, strided<[?, ?], offset: ?>>
  call @sum(%a) : (memref<?x?xi32, strided<[?, ?], offset: ?>>) -> ()
  // CHECK-NEXT: 46
  %ends = memref.subview %table[1, 0] [1, 2] [1, 2] : memref<2x3xi32> to memref<1x2xi32, strided<[3, 2], offset: 3>>
  %b = memref.cast %ends : memref<1x2xi32, strided<[3, 2], offset: 3>> to memref<?x?xi32, strided<[?, ?], offset: ?>>
  call @sum(%b) : (memref<?x?xi32, strided<[?, ?], offset: ?>>) -> ()
  // CHECK-NEXT: 123456
  // CHECK-NEXT: 2
  %flat = memref.collapse_shape %table [[0, 1]] : memref<2x3xi32> into memref<6xi32>
  %tall = memref.expand_shape %flat [[0, 1]] output_shape [3, 2] : memref<6xi32> into memref<3x2xi32>
  %unranked = memref.cast %tall : memref<3x2xi32> to memref<*xi32>
  %c = memref.cast %unranked : memref<*xi32> to memref<?x?xi32, strided<[?, ?], offset: ?>>
  call @sum(%c) : (memref<?x?xi32, strided<[?, ?], offset: ?>>) -> ()
  %c1 = arith.constant 1 : index
  %size = memref.dim %unranked, %c1 : memref<*xi32>
  vector.print %size : index
  return
}

func.func private @larger(%n: index, %m: index) -> (memref<?xf32>, i1) {
  %a = memref.alloc(%n) {alignment = 64} : memref<?xf32>
  %b = memref.alloc(%m) : memref<?xf32>
  %first = arith.cmpi sgt, %n, %m : index
  %chosen = arith.select %first, %a, %b : memref<?xf32>
  return %chosen, %first : memref<?xf32>, i1
}

func.func private @buffers() {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c9 = arith.constant 9 : index
  // CHECK-NEXT: 0.5
  // CHECK-NEXT: 0.5
  // CHECK-NEXT: 1
  %buffer, %first = call @larger(%c2, %c3) : (index, index) -> (memref<?xf32>, i1)
  %halves = memref.get_global @halves : memref<3xf32>
  memref.copy %halves, %buffer : memref<3xf32> to memref<?xf32>
  %grown = memref.realloc %buffer(%c9) : memref<?xf32> to memref<?xf32>
  %half = memref.load %grown[%c2] : memref<?xf32>
  vector.print %half : f32
  %old = memref.atomic_rmw addf %half, %grown[%c2] : (f32, memref<?xf32>) -> f32
  vector.print %old : f32
  %holder = memref.alloca() : memref<1xmemref<?xf32>>
  memref.store %grown, %holder[%c0] : memref<1xmemref<?xf32>>
  %held = memref.load %holder[%c0] : memref<1xmemref<?xf32>>
  %new = memref.load %held[%c2] : memref<?xf32>
  vector.print %new : f32
  memref.dealloc %grown : memref<?xf32>
  return
}

// Far more than the stack holds, unless each scope gives its buffer back.
func.func private @scopes() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %count = arith.constant 200 : index
  %size = arith.constant 100000 : index
  // CHECK-NEXT: 199
  %last = scf.for %i = %c0 to %count step %c1 iter_args(%unused = %c0) -> index {
    %kept = memref.alloca_scope -> index {
      %room = memref.alloca(%size) : memref<?xindex>
      memref.store %i, %room[%i] : memref<?xindex>
      %back = memref.load %room[%i] : memref<?xindex>
      memref.alloca_scope.return %back : index
    }
    scf.yield %kept : index
  }
  vector.print %last : index
  return
}

// A buffer that is made in a loop is a new one each time.
func.func private @fresh_each_time() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %start = memref.alloca() : memref<index>
  // CHECK-NEXT: 1
  %older, %newer = scf.for %i = %c0 to %c3 step %c1 iter_args(%a = %start, %b = %start) -> (memref<index>, memref<index>) {
    %cell = memref.alloca() : memref<index>
    memref.store %i, %cell[] : memref<index>
    scf.yield %b, %cell : memref<index>, memref<index>
  }
  %value = memref.load %older[] : memref<index>
  vector.print %value : index
  return
}

func.func @main() {
  call @views() : () -> ()
  call @buffers() : () -> ()
  call @scopes() : () -> ()
  %indirect = constant @fresh_each_time : () -> ()
  call_indirect %indirect() : () -> ()
  return
}
