// RUN: xopt %s --run=main --engine=interp | FileCheck %s

memref.global "private" @row : memref<4xi32> = dense<[10, 20, 30, 40]>

func.func @main() -> vector<3xi32> {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %row = memref.get_global @row : memref<4xi32>
  %all = vector.load %row[%c0] : memref<4xi32>, vector<4xi32>
  // CHECK: ( 10, 20, 30, 40 )
  vector.print %all : vector<4xi32>

  // Lanes that are masked off may be out of bounds.
  // CHECK-NEXT: ( 30, 40, 30, 40 )
  %mask = vector.create_mask %c2 : vector<4xi1>
  %tail = vector.maskedload %row[%c2], %mask, %all : memref<4xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  vector.print %tail : vector<4xi32>

  // CHECK-NEXT: ( 40, 10, 30, 40 )
  %where = arith.constant dense<[3, 0, 9, 9]> : vector<4xi32>
  %picked = vector.gather %row[%c0] [%where], %mask, %all
    : memref<4xi32>, vector<4xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  vector.print %picked : vector<4xi32>

  // CHECK-NEXT: ( ( 10, 20, 30, 40 ), ( 10, 20, 100, 40 ) )
  %sum = vector.reduction <add>, %all : vector<4xi32> into i32
  %twice = vector.broadcast %all : vector<4xi32> to vector<2x4xi32>
  %changed = vector.insert %sum, %twice[1, %c2] : i32 into vector<2x4xi32>
  vector.print %changed : vector<2x4xi32>

  // CHECK-NEXT: ( 0.123457, -0, 1e+20, 100000, 1e-05, -inf ), 1
  %floats = arith.constant dense<[0.1234567, -0.0, 1.0e20, 1.0e5, 1.0e-5, 0xFF800000]> : vector<6xf32>
  vector.print %floats : vector<6xf32> punctuation <comma>
  %true = arith.constant true
  vector.print %true : i1

  // CHECK-NEXT: [40, poison, 30]
  %mixed = vector.shuffle %all, %tail [3, -1, 4] : vector<4xi32>, vector<4xi32>
  return %mixed : vector<3xi32>
}
