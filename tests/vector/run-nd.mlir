// RUN: xopt %s --run=main --engine=interp | FileCheck %s
// RUN: xopt %s --run=main | FileCheck %s
// RUN: xopt %s --canonicalize --run=main --engine=interp | FileCheck %s
// RUN: xopt %s --convert-vector-to-scf --lower-vector-multi-reduction --run=main | FileCheck %s
// RUN: xopt %s --emit=llvm

memref.global "private" @grid : memref<3x4xi32> = dense<[[0, 1, 2, 3], [10, 11, 12, 13], [20, 21, 22, 23]]>

func.func @transfers() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %pad = arith.constant -1 : i32
  %grid = memref.get_global @grid : memref<3x4xi32>
  // CHECK: ( ( 12, 22, -1 ), ( 13, 23, -1 ), ( -1, -1, -1 ) )
  %0 = vector.transfer_read %grid[%c1, %c2], %pad {permutation_map = affine_map<(i, j) -> (j, i)>} : memref<3x4xi32>, vector<3x3xi32>
  vector.print %0 : vector<3x3xi32>
  // CHECK-NEXT: ( ( 1, 1 ), ( 7, 7 ), ( 21, 21 ) )
  %ends = arith.constant dense<[true, false, true]> : vector<3xi1>
  %sevens = arith.constant dense<7> : vector<3x2xi32>
  %1 = vector.mask %ends, %sevens { vector.transfer_read %grid[%c0, %c1], %pad {permutation_map = affine_map<(i, j) -> (i, 0)>} : memref<3x4xi32>, vector<3x2xi32> } : vector<3xi1> -> vector<3x2xi32>
  vector.print %1 : vector<3x2xi32>
  // CHECK-NEXT: ( 10, -1, 11 )
  %others = arith.constant dense<-1> : vector<3xi32>
  %2 = vector.expandload %grid[%c1, %c0], %ends, %others : memref<3x4xi32>, vector<3xi1>, vector<3xi32> into vector<3xi32>
  vector.print %2 : vector<3xi32>
  // CHECK-NEXT: ( ( 0, 1, 10, 11 ), ( 10, 11, 12, 13 ), ( 20, 21, 7, 7 ) )
  vector.compressstore %grid[%c0, %c2], %ends, %2 : memref<3x4xi32>, vector<3xi1>, vector<3xi32>
  vector.transfer_write %sevens, %grid[%c2, %c2] : vector<3x2xi32>, memref<3x4xi32>
  %whole = vector.type_cast %grid : memref<3x4xi32> to memref<vector<3x4xi32>>
  %3 = memref.load %whole[] : memref<vector<3x4xi32>>
  vector.print %3 : vector<3x4xi32>
  // CHECK-NEXT: ( ( 20, 21, 7, 7 ), ( 0, 0, 0, 0 ) )
  %rows = vector.type_cast %grid : memref<3x4xi32> to memref<3xvector<4xi32>>
  %zeros = arith.constant dense<0> : vector<4xi32>
  %4 = vector.transfer_read %rows[%c2], %zeros : memref<3xvector<4xi32>>, vector<2x4xi32>
  vector.print %4 : vector<2x4xi32>
  return
}

func.func @sums(%m: vector<2x3xi8>, %v: vector<3xi8>, %on: vector<2x3xi1>) {
  // The factors are widened before they are multiplied.
  // CHECK-NEXT: ( 10302, 1017 )
  %acc = arith.constant dense<[0, 1000]> : vector<2xi32>
  %0 = vector.contract {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>], iterator_types = ["parallel", "reduction"]} %m, %v, %acc : vector<2x3xi8>, vector<3xi8> into vector<2xi32>
  vector.print %0 : vector<2xi32>
  // CHECK-NEXT: ( 100, 6, 3 )
  %1 = vector.mask %on { vector.multi_reduction <add>, %m, %v [0] : vector<2x3xi8> to vector<3xi8> } : vector<2x3xi1> -> vector<3xi8>
  vector.print %1 : vector<3xi8>
  // CHECK-NEXT: ( ( 9, 109, 111 ), ( 8, 8, 13 ) )
  // CHECK-NEXT: ( 111, 13 )
  %start = arith.constant dense<[9, 8]> : vector<2xi8>
  %2:2 = vector.scan <add>, %m, %start {inclusive = false, reduction_dim = 1} : vector<2x3xi8>, vector<2xi8>
  vector.print %2#0 : vector<2x3xi8>
  vector.print %2#1 : vector<2xi8>
  return
}

func.func @roundings(%x: vector<1xf32>, %minus_one: vector<1x1xf32>, %zeros: vector<2xf32>, %on: vector<2xi1>, %off: vector<2xi1>) {
  // An outer product is rounded once, and a contraction after each step.
  // CHECK-NEXT: ( ( 0.000488341 ) )
  // CHECK-NEXT: 0.000488281
  %0 = vector.outerproduct %x, %x, %minus_one : vector<1xf32>, vector<1xf32>
  vector.print %0 : vector<1x1xf32>
  %acc = vector.extract %minus_one[0, 0] : f32 from vector<1x1xf32>
  %1 = vector.contract {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>], iterator_types = ["reduction"]} %x, %x, %acc : vector<1xf32>, vector<1xf32> into f32
  vector.print %1 : f32
  // CHECK-NEXT: {{^-0$}}
  // CHECK-NEXT: {{^0$}}
  %2 = vector.mask %on { vector.reduction <add>, %zeros : vector<2xf32> into f32 } : vector<2xi1> -> f32
  vector.print %2 : f32
  %3 = vector.mask %off { vector.reduction <add>, %zeros : vector<2xf32> into f32 } : vector<2xi1> -> f32
  vector.print %3 : f32
  return
}

func.func @lanes(%v: vector<3xi16>, %f: vector<2xf32>) {
  // CHECK-NEXT: ( 197121, 394500 )
  %0 = vector.bitcast %v : vector<3xi16> to vector<2xi24>
  vector.print %0 : vector<2xi24>
  // CHECK-NEXT: ( 0, 16256, 0, -16384 )
  %1 = vector.bitcast %f : vector<2xf32> to vector<4xi16>
  vector.print %1 : vector<4xi16>
  // CHECK-NEXT: ( 16256, 0, -16384, 0 )
  %even, %odd = vector.deinterleave %1 : vector<4xi16> -> vector<2xi16>
  %2 = vector.interleave %odd, %even : vector<2xi16> -> vector<4xi16>
  vector.print %2 : vector<4xi16>
  // CHECK-NEXT: 1541
  %3:3 = vector.to_elements %v : vector<3xi16>
  vector.print %3#2 : i16
  return
}

func.func @main() {
  call @transfers() : () -> ()
  %m = arith.constant dense<[[100, 2, 100], [0, 5, 4]]> : vector<2x3xi8>
  %v = arith.constant dense<[100, 1, 3]> : vector<3xi8>
  %some = arith.constant dense<[[false, false, false], [true, true, false]]> : vector<2x3xi1>
  call @sums(%m, %v, %some) : (vector<2x3xi8>, vector<3xi8>, vector<2x3xi1>) -> ()
  %x = arith.constant dense<1.000244140625> : vector<1xf32>
  %minus_one = arith.constant dense<-1.0> : vector<1x1xf32>
  %zeros = arith.constant dense<-0.0> : vector<2xf32>
  %on = arith.constant dense<[true, false]> : vector<2xi1>
  %off = arith.constant dense<false> : vector<2xi1>
  call @roundings(%x, %minus_one, %zeros, %on, %off) : (vector<1xf32>, vector<1x1xf32>, vector<2xf32>, vector<2xi1>, vector<2xi1>) -> ()
  %bytes = arith.constant dense<[0x0201, 0x0403, 0x0605]> : vector<3xi16>
  %floats = arith.constant dense<[1.0, -2.0]> : vector<2xf32>
  call @lanes(%bytes, %floats) : (vector<3xi16>, vector<2xf32>) -> ()
  return
}
