// RUN: xopt %s | FileCheck %s
// RUN: xopt %s --mlir-print-op-generic | xopt | FileCheck %s

// CHECK-LABEL: func.func @binary(
// CHECK-NEXT: %0 = index.add %arg0, %arg1
// CHECK-NEXT: %1 = index.sub %arg0, %arg1
// CHECK-NEXT: %2 = index.mul %arg0, %arg1
// CHECK-NEXT: %3 = index.divs %arg0, %arg1
// CHECK-NEXT: %4 = index.divu %arg0, %arg1
// CHECK-NEXT: %5 = index.ceildivs %arg0, %arg1
// CHECK-NEXT: %6 = index.ceildivu %arg0, %arg1
// CHECK-NEXT: %7 = index.floordivs %arg0, %arg1
// CHECK-NEXT: %8 = index.rems %arg0, %arg1
// CHECK-NEXT: %9 = index.remu %arg0, %arg1
// CHECK-NEXT: %10 = index.maxs %arg0, %arg1
// CHECK-NEXT: %11 = index.maxu %arg0, %arg1
// CHECK-NEXT: %12 = index.mins %arg0, %arg1
// CHECK-NEXT: %13 = index.minu %arg0, %arg1
// CHECK-NEXT: %14 = index.shl %arg0, %arg1
// CHECK-NEXT: %15 = index.shrs %arg0, %arg1
// CHECK-NEXT: %16 = index.shru %arg0, %arg1
// CHECK-NEXT: %17 = index.and %arg0, %arg1
// CHECK-NEXT: %18 = index.or %arg0, %arg1
// CHECK-NEXT: %19 = index.xor %arg0, %arg1
// CHECK-NEXT: return
func.func @binary(%i: index, %j: index) {
  %add = index.add %i, %j
  %sub = index.sub %i, %j
  %mul = index.mul %i, %j
  %divs = index.divs %i, %j
  %divu = index.divu %i, %j
  %ceildivs = index.ceildivs %i, %j
  %ceildivu = index.ceildivu %i, %j
  %floordivs = index.floordivs %i, %j
  %rems = index.rems %i, %j
  %remu = index.remu %i, %j
  %maxs = index.maxs %i, %j
  %maxu = index.maxu %i, %j
  %mins = index.mins %i, %j
  %minu = index.minu %i, %j
  %shl = index.shl %i, %j
  %shrs = index.shrs %i, %j
  %shru = index.shru %i, %j
  %and = index.and %i, %j
  %or = index.or %i, %j
  %xor = index.xor %i, %j
  return
}

// CHECK-LABEL: func.func @others(
// CHECK-NEXT: %idx-3 = index.constant -3
// CHECK-NEXT: %false = index.bool.constant false
// CHECK-NEXT: %0 = index.sizeof
// CHECK-NEXT: %1 = index.cmp uge(%arg1, %arg2) {note = #index<cmp_predicate ne>}
// CHECK-NEXT: %2 = index.casts %arg1 : index to si16
// CHECK-NEXT: %3 = index.castu %arg0 : i8 to index
// CHECK-NEXT: return
func.func @others(%x: i8, %i: index, %j: index) {
  %0 = index.constant -3
  %1 = index.bool.constant false
  %2 = index.sizeof
  %3 = index.cmp uge(%i, %j) {note = #index<cmp_predicate ne>}
  %4 = index.casts %i : index to si16
  %5 = index.castu %x : i8 to index
  return
}
