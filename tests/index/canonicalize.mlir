// RUN: xopt %s --canonicalize | FileCheck %s

// CHECK-LABEL: func.func @constants(
// CHECK-NEXT: %idx-4 = index.constant -4
// CHECK-NEXT: %idx-2 = index.constant -2
// CHECK-NEXT: %true = index.bool.constant true
// CHECK-NEXT: return %idx-4, %idx-2, %true : index, index, i1
func.func @constants() -> (index, index, i1) {
  %a = index.constant -7
  %b = index.constant 2
  %0 = index.floordivs %a, %b
  %1 = index.shrs %a, %b
  %2 = index.cmp slt(%a, %b)
  return %0, %1, %2 : index, index, i1
}

// CHECK-LABEL: func.func @low_half_agrees(
// CHECK-NEXT: %idx8589934592 = index.constant 8589934592
// CHECK-NEXT: return %idx8589934592 : index
func.func @low_half_agrees() -> index {
  %a = index.constant 4294967296
  %b = index.constant 2
  %0 = index.mul %a, %b
  return %0 : index
}

// CHECK-LABEL: func.func @depends_on_width(
// CHECK-NEXT: %idx4294967296 = index.constant 4294967296
// CHECK-NEXT: %idx32 = index.constant 32
// CHECK-NEXT: %0 = index.divu %idx4294967296, %idx32
// CHECK-NEXT: %1 = index.shl %idx32, %idx32
// CHECK-NEXT: %2 = index.cmp ugt(%idx4294967296, %idx32)
// CHECK-NEXT: %3 = index.sizeof
// CHECK-NEXT: return %0, %1, %2, %3 : index, index, i1, index
func.func @depends_on_width() -> (index, index, i1, index) {
  %a = index.constant 4294967296
  %b = index.constant 32
  %0 = index.divu %a, %b
  %1 = index.shl %b, %b
  %2 = index.cmp ugt(%a, %b)
  %3 = index.sizeof
  return %0, %1, %2, %3 : index, index, i1, index
}

// CHECK-LABEL: func.func @division_by_zero_stays(
// CHECK-NEXT: %idx0 = index.constant 0
// CHECK-NEXT: %0 = index.rems %idx0, %idx0
// CHECK-NEXT: return %0 : index
func.func @division_by_zero_stays() -> index {
  %a = index.constant 0
  %0 = index.rems %a, %a
  return %0 : index
}

// CHECK-LABEL: func.func @casts(
// CHECK-NEXT: %idx-1 = index.constant -1
// CHECK-NEXT: %idx255 = index.constant 255
// CHECK-NEXT: return %idx-1, %idx255 : index, index
func.func @casts() -> (index, index) {
  %a = arith.constant -1 : i8
  %0 = index.casts %a : i8 to index
  %1 = index.castu %a : i8 to index
  return %0, %1 : index, index
}

// CHECK-LABEL: func.func @identities(
// CHECK-NEXT: %idx0 = index.constant 0
// CHECK-NEXT: return %arg0, %idx0 : index, index
func.func @identities(%i: index, %j: index) -> (index, index) {
  %a = index.constant 0
  %b = index.constant 1
  %0 = index.add %a, %i
  %1 = index.mul %0, %b
  %2 = index.sub %1, %a
  %3 = index.mul %j, %a
  return %2, %3 : index, index
}

// CHECK-LABEL: func.func @merge_constants(
// CHECK-NEXT: %idx5 = index.constant 5
// CHECK-NEXT: %idx8 = index.constant 8
// CHECK-NEXT: %0 = index.add %arg0, %idx8
// CHECK-NEXT: %1 = index.mul %0, %idx5
// CHECK-NEXT: return %1 : index
func.func @merge_constants(%i: index) -> index {
  %a = index.constant 3
  %b = index.constant 5
  %0 = index.add %i, %a
  %1 = index.add %0, %b
  %2 = index.mul %1, %b
  return %2 : index
}

// CHECK-LABEL: func.func @compare_with_itself(
// CHECK-NEXT: %true = index.bool.constant true
// CHECK-NEXT: return %true : i1
func.func @compare_with_itself(%i: index) -> i1 {
  %0 = index.cmp ule(%i, %i)
  return %0 : i1
}

// CHECK-LABEL: func.func @compare_clamped(
// CHECK-NEXT: %true = index.bool.constant true
// CHECK-NEXT: %idx5 = index.constant 5
// CHECK-NEXT: %0 = index.maxs %arg0, %idx5
// CHECK-NEXT: %1 = index.cmp sgt(%0, %idx5)
// CHECK-NEXT: return %true, %true, %1 : i1, i1, i1
func.func @compare_clamped(%i: index) -> (i1, i1, i1) {
  %a = index.constant 3
  %b = index.constant 5
  %0 = index.maxs %i, %b
  %1 = index.cmp sgt(%0, %a)
  %2 = index.cmp ugt(%0, %a)
  %3 = index.cmp sgt(%0, %b)
  return %1, %2, %3 : i1, i1, i1
}

// CHECK-LABEL: func.func @difference_is_zero(
// CHECK-NEXT: %0 = index.cmp eq(%arg0, %arg1)
// CHECK-NEXT: return %0 : i1
func.func @difference_is_zero(%i: index, %j: index) -> i1 {
  %a = index.constant 0
  %0 = index.sub %i, %j
  %1 = index.cmp eq(%0, %a)
  return %1 : i1
}
