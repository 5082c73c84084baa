!node = !llvm.struct<(i8, ptr, ptr)>
llvm.func @malloc(i64) -> !llvm.ptr
llvm.func @free(!llvm.ptr)

llvm.func @twice(%x: i8) -> i8 {
  %y = llvm.add %x, %x : i8
  llvm.return %y : i8
}

llvm.mlir.global constant @ring() : !node {
  %self = llvm.mlir.addressof @ring : !llvm.ptr
  %f = llvm.mlir.addressof @twice : !llvm.ptr
  %x = llvm.mlir.constant(21 : i8) : i8
  %0 = llvm.mlir.undef : !node
  %1 = llvm.insertvalue %x, %0[0] : !node
  %2 = llvm.insertvalue %self, %1[1] : !node
  %3 = llvm.insertvalue %f, %2[2] : !node
  llvm.return %3 : !node
}

// RUN: xopt %s --engine=interp --run=pointers | FileCheck %s --check-prefix=POINTERS
// POINTERS: 42
llvm.func @pointers() -> i8 {
  %size = llvm.mlir.constant(24 : i64) : i64
  %ring = llvm.mlir.addressof @ring : !llvm.ptr
  %copy = llvm.call @malloc(%size) : (i64) -> !llvm.ptr
  "llvm.intr.memcpy"(%copy, %ring, %size) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
  %node = llvm.load %copy : !llvm.ptr -> !node
  llvm.call @free(%copy) : (!llvm.ptr) -> ()
  %next = llvm.extractvalue %node[1] : !node
  %address = llvm.ptrtoint %next : !llvm.ptr to i64
  %again = llvm.inttoptr %address : i64 to !llvm.ptr
  %x = llvm.load %again : !llvm.ptr -> i8
  %f = llvm.extractvalue %node[2] : !node
  %y = llvm.call %f(%x) : !llvm.ptr, (i8) -> i8
  llvm.return %y : i8
}

// RUN: xopt %s --engine=interp --run=bytes --arg=2 | FileCheck %s --check-prefix=BYTES
// RUN: not xopt %s --engine=interp --run=bytes --arg=3 2>&1 | FileCheck %s --check-prefix=BEYOND
// BYTES: [-128, 63]
// BEYOND: out of bounds
llvm.func @bytes(%at: i32) -> vector<2xi8> {
  %one = llvm.mlir.constant(1 : i32) : i32
  %x = llvm.mlir.constant(1.0 : f32) : f32
  %slot = llvm.alloca %one x f32 : (i32) -> !llvm.ptr
  llvm.store %x, %slot : f32, !llvm.ptr
  %p = llvm.getelementptr %slot[%at] : (!llvm.ptr, i32) -> !llvm.ptr, i8
  %v = llvm.load %p : !llvm.ptr -> vector<2xi8>
  llvm.return %v : vector<2xi8>
}

// RUN: not xopt %s --engine=interp --run=too_late 2>&1 | FileCheck %s --check-prefix=LATE
// LATE: a buffer that was freed
llvm.func @too_late() -> i8 {
  %size = llvm.mlir.constant(1 : i64) : i64
  %p = llvm.call @malloc(%size) : (i64) -> !llvm.ptr
  llvm.call @free(%p) : (!llvm.ptr) -> ()
  %other = llvm.call @malloc(%size) : (i64) -> !llvm.ptr
  %x = llvm.load %p : !llvm.ptr -> i8
  llvm.return %x : i8
}

// RUN: xopt %s --engine=interp --run=atomics | FileCheck %s --check-prefix=ATOMICS
// ATOMICS: [10, false]
llvm.func @atomics() -> !llvm.struct<(i32, i1)> {
  %five = llvm.mlir.constant(5 : i32) : i32
  %slot = llvm.alloca %five x i32 : (i32) -> !llvm.ptr
  llvm.store %five, %slot : i32, !llvm.ptr
  %old = llvm.atomicrmw add %slot, %five monotonic : !llvm.ptr, i32
  %r = llvm.cmpxchg %slot, %old, %five seq_cst seq_cst : !llvm.ptr, i32
  llvm.return %r : !llvm.struct<(i32, i1)>
}

// RUN: xopt %s --engine=interp --run=intrinsics --arg=[1,2,3,-4] | FileCheck %s --check-prefix=INTRINSICS
// INTRINSICS:      -4
// INTRINSICS-NEXT: [-128, 64, -64, 63]
// INTRINSICS-NEXT: [2, 4, 6, -1]
// INTRINSICS-NEXT: [-8, true]
// INTRINSICS-NEXT: 16909308
func.func @intrinsics(%v: vector<4xi8>) -> (i8, vector<4xi8>, vector<4xi8>, !llvm.struct<(i8, i1)>, i32) {
  %max = "llvm.intr.vector.reduce.umax"(%v) : (vector<4xi8>) -> i8
  %reversed = llvm.intr.bitreverse(%v) : (vector<4xi8>) -> vector<4xi8>
  %saturated = llvm.intr.uadd.sat(%v, %v) : (vector<4xi8>, vector<4xi8>) -> vector<4xi8>
  %sum = "llvm.intr.uadd.with.overflow"(%max, %max) : (i8, i8) -> !llvm.struct<(i8, i1)>
  %word = llvm.bitcast %v : vector<4xi8> to i32
  %swapped = llvm.intr.bswap(%word) : (i32) -> i32
  return %max, %reversed, %saturated, %sum, %swapped : i8, vector<4xi8>, vector<4xi8>, !llvm.struct<(i8, i1)>, i32
}
