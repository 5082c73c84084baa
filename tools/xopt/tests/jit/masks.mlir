// Of a run of lanes, the first and the last are checked. Lanes that are off may lie anywhere.
memref.global @row : memref<6xi32> = dense<[10, 11, 12, 13, 14, 15]>

// RUN: xopt %s --run=leading --arg=4 --arg=2 | FileCheck %s --check-prefix=TAIL
// TAIL: ( 14, 15, -1, -1 )
// RUN: xopt %s --run=leading --arg=2 --arg=99 | FileCheck %s --check-prefix=ALL
// ALL: ( 12, 13, 14, 15 )
// RUN: xopt %s --run=leading --arg=1000000000 --arg=0 | FileCheck %s --check-prefix=NONE
// RUN: xopt %s --run=leading --arg=-5 --arg=-3 | FileCheck %s --check-prefix=NONE
// NONE: ( -1, -1, -1, -1 )
// RUN: not xopt %s --run=leading --arg=4 --arg=3 2>&1 | FileCheck %s --check-prefix=AFTER
// AFTER: the subscript 6 is out of bounds for the size 6
// RUN: not xopt %s --run=leading --arg=-1 --arg=3 2>&1 | FileCheck %s --check-prefix=BEFORE
// BEFORE: the subscript -1 is out of bounds for the size 6
func.func @leading(%start: index, %count: index) {
  %row = memref.get_global @row : memref<6xi32>
  %others = arith.constant dense<-1> : vector<4xi32>
  %mask = vector.create_mask %count : vector<4xi1>
  %lanes = vector.maskedload %row[%start], %mask, %others : memref<6xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  vector.print %lanes : vector<4xi32>
  return
}

// RUN: xopt %s --run=between --arg=-1 --arg=1 --arg=3 | FileCheck %s --check-prefix=MIDDLE
// RUN: xopt %s --run=between --arg=-1 --arg=3 --arg=1 | FileCheck %s --check-prefix=MIDDLE
// MIDDLE: ( 1, 2, 12, 13, 14, 15 )
// RUN: xopt %s --run=between --arg=99 --arg=4 --arg=7 | FileCheck %s --check-prefix=SAME
// SAME: ( 10, 11, 12, 13, 14, 15 )
// RUN: not xopt %s --run=between --arg=-1 --arg=-2 --arg=3 2>&1 | FileCheck %s --check-prefix=BEFORE
// RUN: not xopt %s --run=between --arg=3 --arg=1 --arg=9 2>&1 | FileCheck %s --check-prefix=AFTER
func.func @between(%start: index, %one: index, %other: index) {
  %row = memref.get_global @row : memref<6xi32>
  %lanes = arith.constant dense<[0, 1, 2, 3]> : vector<4xi32>
  %a = vector.create_mask %one : vector<4xi1>
  %b = vector.create_mask %other : vector<4xi1>
  %mask = arith.xori %a, %b : vector<4xi1>
  vector.maskedstore %row[%start], %mask, %lanes : memref<6xi32>, vector<4xi1>, vector<4xi32>
  %zero = arith.constant 0 : index
  %all = vector.load %row[%zero] : memref<6xi32>, vector<6xi32>
  vector.print %all : vector<6xi32>
  return
}

// RUN: not xopt %s --run=freed 2>&1 | FileCheck %s --check-prefix=FREED
// FREED: the buffer is used after it was freed
func.func @freed() {
  %buffer = memref.alloc() : memref<6xi32>
  memref.dealloc %buffer : memref<6xi32>
  %zero = arith.constant 0 : index
  %lanes = arith.constant dense<7> : vector<4xi32>
  %mask = vector.constant_mask [3] : vector<4xi1>
  vector.maskedstore %buffer[%zero], %mask, %lanes {xopt.in_bounds} : memref<6xi32>, vector<4xi1>, vector<4xi32>
  return
}
