// RUN: xopt %s --int-range-optimizations | FileCheck %s

// CHECK-LABEL: func.func @remainder(
// CHECK-NEXT: %true = index.bool.constant true
// CHECK-NEXT: return %true : i1
func.func @remainder(%i: index) -> i1 {
  %a = index.constant 8
  %0 = index.remu %i, %a
  %1 = index.cmp ult(%0, %a)
  return %1 : i1
}

// CHECK-LABEL: func.func @size(
// CHECK-NEXT: %true = index.bool.constant true
// CHECK-NEXT: %idx32 = index.constant 32
// CHECK-NEXT: %0 = index.sizeof
// CHECK-NEXT: %1 = index.cmp ugt(%0, %idx32)
// CHECK-NEXT: return %true, %1 : i1, i1
func.func @size() -> (i1, i1) {
  %a = index.constant 32
  %0 = index.sizeof
  %1 = index.cmp uge(%0, %a)
  %2 = index.cmp ugt(%0, %a)
  return %1, %2 : i1, i1
}

// CHECK-LABEL: func.func @negative_in_32_bits(
// CHECK-NEXT: %idx0 = index.constant 0
// CHECK-NEXT: %0 = index.castu %arg0 : i32 to index
// CHECK-NEXT: %1 = index.cmp sge(%0, %idx0)
// CHECK-NEXT: return %1 : i1
func.func @negative_in_32_bits(%w: i32) -> i1 {
  %a = index.constant 0
  %0 = index.castu %w : i32 to index
  %1 = index.cmp sge(%0, %a)
  return %1 : i1
}
