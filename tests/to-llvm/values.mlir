// RUN: xopt %s --run=main --engine=interp | FileCheck %s
// RUN: xopt %s --lower-to=llvm | FileCheck %s --check-prefix=LLVM
// RUN: xopt %s --lower-to=llvm --run=main --engine=interp | FileCheck %s

// LLVM-NOT: {{func\.|memref\.|arith\.|vector\.|unrealized}}

memref.global "private" @grid : memref<2x6xi32> = dense<[[0, 1, 2, 3, 4, 5], [6, 7, 8, 9, 10, 11]]>

func.func private @quotients(%a: vector<4xi8>, %b: vector<4xi8>) {
  // CHECK: ( 4, -3, -3, -64 )
  %up = arith.ceildivsi %a, %b : vector<4xi8>
  vector.print %up : vector<4xi8>
  // CHECK-NEXT: ( 3, -4, -4, -64 )
  %down = arith.floordivsi %a, %b : vector<4xi8>
  vector.print %down : vector<4xi8>
  // CHECK-NEXT: ( 4, 125, 1, 64 )
  %unsigned = arith.ceildivui %a, %b : vector<4xi8>
  vector.print %unsigned : vector<4xi8>
  // CHECK-NEXT: ( 0, -1, -1, -1 )
  %low, %high = arith.mulsi_extended %a, %b : vector<4xi8>
  vector.print %high : vector<4xi8>
  // CHECK-NEXT: ( 0, 0, 1, 0 )
  %sum, %carry = arith.addui_extended %a, %b : vector<4xi8>, vector<4xi1>
  vector.print %carry : vector<4xi1>
  return
}

func.func private @views(%m: memref<?x?xi32>, %one: index, %two: index) {
  // CHECK-NEXT: 9
  %odd = memref.subview %m[0, 1] [2, 3] [1, 2] : memref<?x?xi32> to memref<2x3xi32, strided<[?, 2], offset: 1>>
  %turned = memref.transpose %odd (i, j) -> (j, i) : memref<2x3xi32, strided<[?, 2], offset: 1>> to memref<3x2xi32, strided<[2, ?], offset: 1>>
  %0 = memref.load %turned[%one, %one] : memref<3x2xi32, strided<[2, ?], offset: 1>>
  vector.print %0 : i32
  // CHECK-NEXT: 11
  %cube = memref.expand_shape %m [[0], [1, 2]] output_shape [%two, %two, 3] : memref<?x?xi32> into memref<?x?x3xi32>
  %1 = memref.load %cube[%one, %one, %two] : memref<?x?x3xi32>
  vector.print %1 : i32
  // The innermost dimension has one element, so its stride does not count.
  // CHECK-NEXT: 8
  %column = memref.subview %m[0, 2] [%two, %one] [1, 1] : memref<?x?xi32> to memref<?x?xi32, strided<[?, 1], offset: 2>>
  %flat = memref.collapse_shape %column [[0, 1]] : memref<?x?xi32, strided<[?, 1], offset: 2>> into memref<?xi32, strided<[?], offset: 2>>
  %2 = memref.load %flat[%one] : memref<?xi32, strided<[?], offset: 2>>
  vector.print %2 : i32
  // CHECK-NEXT: 6
  %size = memref.dim %m, %one : memref<?x?xi32>
  vector.print %size : index
  // CHECK-NEXT: 8
  // CHECK-NEXT: 64
  %old = memref.generic_atomic_rmw %m[%one, %two] : memref<?x?xi32> {
  ^bb0(%x: i32):
    %square = arith.muli %x, %x : i32
    memref.atomic_yield %square : i32
  }
  %new = memref.load %m[%one, %two] : memref<?x?xi32>
  vector.print %old : i32
  vector.print %new : i32
  return
}

func.func private @lanes(%m: memref<?x?xi32>, %one: index, %two: index) {
  %zero = arith.constant 0 : index
  // CHECK-NEXT: ( ( 1, 2, 3 ), ( 7, 64, 9 ) )
  %v = vector.load %m[%zero, %one] : memref<?x?xi32>, vector<2x3xi32>
  vector.print %v : vector<2x3xi32>
  // CHECK-NEXT: ( ( 1, 2 ), ( 3, 7 ), ( 64, 9 ) )
  %tall = vector.shape_cast %v : vector<2x3xi32> to vector<3x2xi32>
  vector.print %tall : vector<3x2xi32>
  // CHECK-NEXT: ( ( 1, 1, 0 ), ( 0, 0, 0 ) )
  %mask = vector.create_mask %one, %two : vector<2x3xi1>
  vector.print %mask : vector<2x3xi1>
  // CHECK-NEXT: ( ( 7, 64, 9 ), ( 1, 3, 3 ) )
  %x = vector.extract %v[0, %two] : i32 from vector<2x3xi32>
  %w = vector.insert %x, %v[0, %one] : i32 into vector<2x3xi32>
  %swapped = vector.shuffle %v, %w [1, 2] : vector<2x3xi32>, vector<2x3xi32>
  vector.print %swapped : vector<2x3xi32>
  // CHECK-NEXT: ( ( 3, 3 ), ( 5, 5 ) )
  %y = memref.load %m[%zero, %two] : memref<?x?xi32>
  %z = arith.addi %x, %y : i32
  %pair = vector.from_elements %x, %z : vector<2x1xi32>
  %wide = vector.broadcast %pair : vector<2x1xi32> to vector<2x2xi32>
  vector.print %wide : vector<2x2xi32>
  return
}

// LLVM: llvm.call @erf(
// LLVM: llvm.intr.sqrt(
func.func @library(%x: f64) -> f64 {
  %0 = math.erf %x : f64
  %1 = math.sqrt %0 : f64
  return %1 : f64
}

func.func @main() {
  %a = arith.constant dense<[7, -7, 7, -128]> : vector<4xi8>
  %b = arith.constant dense<[2, 2, -2, 2]> : vector<4xi8>
  call @quotients(%a, %b) : (vector<4xi8>, vector<4xi8>) -> ()
  %one = arith.constant 1 : index
  %two = arith.constant 2 : index
  %grid = memref.get_global @grid : memref<2x6xi32>
  %m = memref.cast %grid : memref<2x6xi32> to memref<?x?xi32>
  call @views(%m, %one, %two) : (memref<?x?xi32>, index, index) -> ()
  call @lanes(%m, %one, %two) : (memref<?x?xi32>, index, index) -> ()
  return
}
