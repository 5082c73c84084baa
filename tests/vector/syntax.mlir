// RUN: xopt %s | FileCheck %s
// RUN: xopt %s --mlir-print-op-generic | xopt | FileCheck %s

// CHECK-LABEL: func.func @shapes(
// CHECK-NEXT: %0 = vector.broadcast %arg0 : i8 to vector<2x[4]xi8>
// CHECK-NEXT: %1 = vector.extract %arg5[1, %arg2] : i8 from vector<2x4xi8>
// CHECK-NEXT: %2 = vector.extract %arg6[] : i8 from vector<i8>
// CHECK-NEXT: %3 = vector.insert %arg3, %arg5 [%arg2] : vector<4xi8> into vector<2x4xi8>
// CHECK-NEXT: %4 = vector.from_elements %arg0, %arg1 : vector<2xi8>
// CHECK-NEXT: %5 = vector.shuffle %arg3, %arg4 [7, -1] {note} : vector<4xi8>, vector<4xi8>
// CHECK-NEXT: %6 = vector.step : vector<[4]xindex>
// CHECK-NEXT: return
func.func @shapes(%x: i8, %y: i8, %i: index, %v: vector<4xi8>, %u: vector<4xi8>, %mat: vector<2x4xi8>, %zd: vector<i8>) {
  %0 = vector.broadcast %x : i8 to vector<2x[4]xi8>
  %1 = vector.extract %mat[1, %i] : i8 from vector<2x4xi8>
  %2 = vector.extract %zd[] : i8 from vector<i8>
  %3 = vector.insert %v, %mat[%i] : vector<4xi8> into vector<2x4xi8>
  %4 = vector.from_elements %x, %y : vector<2xi8>
  %5 = vector.shuffle %v, %u[7, -1] {note} : vector<4xi8>, vector<4xi8>
  %6 = vector.step : vector<[4]xindex>
  return
}

// CHECK-LABEL: func.func @arithmetic(
// CHECK-NEXT: %0 = vector.reduction <maxsi>, %arg1 : vector<4xi8> into i8
// CHECK-NEXT: %1 = vector.reduction <add>, %arg2, %arg0 fastmath<reassoc> : vector<4xf32> into f32
// CHECK-NEXT: %2 = vector.fma %arg2, %arg2, %arg2 : vector<4xf32>
// CHECK-NEXT: return
func.func @arithmetic(%f: f32, %v: vector<4xi8>, %vf: vector<4xf32>) {
  %0 = vector.reduction <maxsi>, %v : vector<4xi8> into i8
  %1 = vector.reduction <add>, %vf, %f fastmath<reassoc> : vector<4xf32> into f32
  %2 = vector.fma %vf, %vf, %vf : vector<4xf32>
  return
}

// CHECK-LABEL: func.func @masks(
// CHECK-NEXT: %0 = vector.constant_mask [1, 3] : vector<2x4xi1>
// CHECK-NEXT: %1 = vector.create_mask %arg0, %arg1 : vector<2x4xi1>
// CHECK-NEXT: return
func.func @masks(%i: index, %j: index) {
  %0 = vector.constant_mask [1, 3] : vector<2x4xi1>
  %1 = vector.create_mask %i, %j : vector<2x4xi1>
  return
}

// CHECK-LABEL: func.func @memory(
// CHECK-NEXT: %0 = vector.load %arg5[%arg0] {alignment = 16 : i64, nontemporal = true} : memref<16xf32>, vector<4xf32>
// CHECK-NEXT: vector.store %0, %arg5[%arg1] : memref<16xf32>, vector<4xf32>
// CHECK-NEXT: %1 = vector.maskedload %arg5[%arg0], %arg2, %arg3 : memref<16xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
// CHECK-NEXT: vector.maskedstore %arg5[%arg0], %arg2, %1 : memref<16xf32>, vector<4xi1>, vector<4xf32>
// CHECK-NEXT: %2 = vector.gather %arg5[%arg0] [%arg4], %arg2, %arg3 : memref<16xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
// CHECK-NEXT: vector.scatter %arg5[%arg0] [%arg4], %arg2, %2 : memref<16xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32>
// CHECK-NEXT: %3 = vector.scatter %arg6[%arg0] [%arg4], %arg2, %2 : tensor<16xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> -> tensor<16xf32>
// CHECK-NEXT: return
func.func @memory(%i: index, %j: index, %k: vector<4xi1>, %vf: vector<4xf32>, %vi: vector<4xi32>, %m: memref<16xf32>, %tf: tensor<16xf32>) {
  %0 = vector.load %m[%i] {alignment = 16 : i64, nontemporal = true} : memref<16xf32>, vector<4xf32>
  vector.store %0, %m[%j] {nontemporal = false} : memref<16xf32>, vector<4xf32>
  %1 = vector.maskedload %m[%i], %k, %vf : memref<16xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.maskedstore %m[%i], %k, %1 : memref<16xf32>, vector<4xi1>, vector<4xf32>
  %2 = vector.gather %m[%i][%vi], %k, %vf : memref<16xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.scatter %m[%i][%vi], %k, %2 : memref<16xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32>
  %3 = vector.scatter %tf[%i][%vi], %k, %2 : tensor<16xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> -> tensor<16xf32>
  return
}

// CHECK-LABEL: func.func @printing(
// CHECK-NEXT: vector.print %arg1 : vector<4xi8>
// CHECK-NEXT: vector.print %arg0 : f32 punctuation <comma>
// CHECK-NEXT: vector.print punctuation <open>
// CHECK-NEXT: vector.print str "done\0A"
// CHECK-NEXT: vector.print
// CHECK-NEXT: return
func.func @printing(%f: f32, %v: vector<4xi8>) {
  vector.print %v : vector<4xi8>
  vector.print %f : f32 punctuation <comma>
  vector.print punctuation <open>
  vector.print str "done\n"
  vector.print
  return
}
