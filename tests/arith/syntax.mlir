// RUN: xopt %s | FileCheck %s
// RUN: xopt %s --mlir-print-op-generic | xopt | FileCheck %s

// CHECK-LABEL: func.func @constants(
// CHECK-NEXT: %c-3_i8 = arith.constant -3 : i8
// CHECK-NEXT: %true = arith.constant true
// CHECK-NEXT: %c7 = arith.constant 7 : index
// CHECK-NEXT: %cst = arith.constant 1.500000e+00 : f32
// CHECK-NEXT: %cst_0 = arith.constant dense<[1, 2]> : tensor<2xi32>
// CHECK-NEXT: %cst_1 = arith.constant dense<0> : vector<[4]xi8>
// CHECK-NEXT: return
func.func @constants() {
  %a = arith.constant -3 : i8
  %b = arith.constant true
  %c = arith.constant 7 : index
  %n = arith.constant 1.5 : f32
  %o = arith.constant dense<[1, 2]> : tensor<2xi32>
  %r = arith.constant dense<0> : vector<[4]xi8>
  return
}

// CHECK-LABEL: func.func @integers(
// CHECK-NEXT: %0 = arith.addi %arg0, %arg1 : i8
// CHECK-NEXT: %1 = arith.subi %arg0, %arg1 : i8
// CHECK-NEXT: %2 = arith.muli %arg0, %arg1 : i8
// CHECK-NEXT: %3 = arith.divsi %arg0, %arg1 : i8
// CHECK-NEXT: %4 = arith.divui %arg0, %arg1 : i8
// CHECK-NEXT: %5 = arith.ceildivsi %arg0, %arg1 : i8
// CHECK-NEXT: %6 = arith.ceildivui %arg0, %arg1 : i8
// CHECK-NEXT: %7 = arith.floordivsi %arg0, %arg1 : i8
// CHECK-NEXT: %8 = arith.remsi %arg0, %arg1 : i8
// CHECK-NEXT: %9 = arith.remui %arg0, %arg1 : i8
// CHECK-NEXT: %10 = arith.andi %arg0, %arg1 : i8
// CHECK-NEXT: %11 = arith.ori %arg0, %arg1 : i8
// CHECK-NEXT: %12 = arith.xori %arg0, %arg1 : i8
// CHECK-NEXT: %13 = arith.shli %arg0, %arg1 : i8
// CHECK-NEXT: %14 = arith.shrsi %arg0, %arg1 : i8
// CHECK-NEXT: %15 = arith.shrui %arg0, %arg1 : i8
// CHECK-NEXT: %16 = arith.minsi %arg0, %arg1 : i8
// CHECK-NEXT: %17 = arith.maxsi %arg0, %arg1 : i8
// CHECK-NEXT: %18 = arith.minui %arg0, %arg1 : i8
// CHECK-NEXT: %19 = arith.maxui %arg0, %arg1 : i8
// CHECK-NEXT: return
func.func @integers(%x: i8, %y: i8) {
  %addi = arith.addi %x, %y : i8
  %subi = arith.subi %x, %y : i8
  %muli = arith.muli %x, %y : i8
  %divsi = arith.divsi %x, %y : i8
  %divui = arith.divui %x, %y : i8
  %ceildivsi = arith.ceildivsi %x, %y : i8
  %ceildivui = arith.ceildivui %x, %y : i8
  %floordivsi = arith.floordivsi %x, %y : i8
  %remsi = arith.remsi %x, %y : i8
  %remui = arith.remui %x, %y : i8
  %andi = arith.andi %x, %y : i8
  %ori = arith.ori %x, %y : i8
  %xori = arith.xori %x, %y : i8
  %shli = arith.shli %x, %y : i8
  %shrsi = arith.shrsi %x, %y : i8
  %shrui = arith.shrui %x, %y : i8
  %minsi = arith.minsi %x, %y : i8
  %maxsi = arith.maxsi %x, %y : i8
  %minui = arith.minui %x, %y : i8
  %maxui = arith.maxui %x, %y : i8
  return
}

// CHECK-LABEL: func.func @flags(
// CHECK-NEXT: %0 = arith.addi %arg0, %arg1 overflow<nsw> : i8
// CHECK-NEXT: %1 = arith.shli %arg4, %arg5 overflow<nsw, nuw> {note} : vector<4xi8>
// CHECK-NEXT: %2 = arith.muli %arg6, %arg6 : tensor<?xi8>
// CHECK-NEXT: %3 = arith.divsi %arg0, %arg1 exact : i8
// CHECK-NEXT: %4 = arith.addf %arg2, %arg3 fastmath<nnan,ninf> : f32
// CHECK-NEXT: %5 = arith.negf %arg2 fastmath<fast> : f32
// CHECK-NEXT: return
func.func @flags(%x: i8, %y: i8, %f: f32, %g: f32, %v: vector<4xi8>, %u: vector<4xi8>, %t: tensor<?xi8>) {
  %0 = arith.addi %x, %y overflow<nsw> : i8
  %1 = arith.shli %v, %u overflow<nuw, nsw> {note} : vector<4xi8>
  %2 = arith.muli %t, %t overflow<none> : tensor<?xi8>
  %3 = arith.divsi %x, %y exact : i8
  %4 = arith.addf %f, %g fastmath<ninf,nnan> : f32
  %5 = arith.negf %f fastmath<fast> : f32
  return
}

// CHECK-LABEL: func.func @extended(
// CHECK-NEXT: %sum, %overflow = arith.addui_extended %arg4, %arg5 : vector<4xi8>, vector<4xi1>
// CHECK-NEXT: %low, %high = arith.mulsi_extended %arg0, %arg1 : i8
// CHECK-NEXT: %low_0, %high_1 = arith.mului_extended %arg2, %arg3 : index
// CHECK-NEXT: return
func.func @extended(%x: i8, %y: i8, %i: index, %j: index, %v: vector<4xi8>, %u: vector<4xi8>) {
  %0:2 = arith.addui_extended %v, %u : vector<4xi8>, vector<4xi1>
  %1:2 = arith.mulsi_extended %x, %y : i8
  %2:2 = arith.mului_extended %i, %j : index
  return
}

// CHECK-LABEL: func.func @floats(
// CHECK-NEXT: %0 = arith.addf %arg0, %arg1 : f32
// CHECK-NEXT: %1 = arith.subf %arg0, %arg1 : f32
// CHECK-NEXT: %2 = arith.mulf %arg0, %arg1 : f32
// CHECK-NEXT: %3 = arith.divf %arg0, %arg1 : f32
// CHECK-NEXT: %4 = arith.remf %arg0, %arg1 : f32
// CHECK-NEXT: %5 = arith.minimumf %arg0, %arg1 : f32
// CHECK-NEXT: %6 = arith.maximumf %arg0, %arg1 : f32
// CHECK-NEXT: %7 = arith.minnumf %arg0, %arg1 : f32
// CHECK-NEXT: %8 = arith.maxnumf %arg0, %arg1 : f32
// CHECK-NEXT: return
func.func @floats(%f: f32, %g: f32) {
  %addf = arith.addf %f, %g : f32
  %subf = arith.subf %f, %g : f32
  %mulf = arith.mulf %f, %g : f32
  %divf = arith.divf %f, %g : f32
  %remf = arith.remf %f, %g : f32
  %minimumf = arith.minimumf %f, %g : f32
  %maximumf = arith.maximumf %f, %g : f32
  %minnumf = arith.minnumf %f, %g : f32
  %maxnumf = arith.maxnumf %f, %g : f32
  return
}

// CHECK-LABEL: func.func @casts(
// CHECK-NEXT: %0 = arith.extsi %arg0 : i8 to i32
// CHECK-NEXT: %1 = arith.extui %arg5 : vector<4xi8> to vector<4xi32>
// CHECK-NEXT: %2 = arith.trunci %arg1 overflow<nuw> : i32 to i8
// CHECK-NEXT: %3 = arith.extf %arg2 fastmath<contract> : f32 to f64
// CHECK-NEXT: %4 = arith.truncf %arg3 toward_zero fastmath<nnan> : f64 to f32
// CHECK-NEXT: %5 = arith.sitofp %arg0 : i8 to f32
// CHECK-NEXT: %6 = arith.uitofp %arg0 : i8 to f32
// CHECK-NEXT: %7 = arith.fptosi %arg2 : f32 to i8
// CHECK-NEXT: %8 = arith.fptoui %arg2 : f32 to i8
// CHECK-NEXT: %9 = arith.index_cast %arg4 : index to i8
// CHECK-NEXT: %10 = arith.index_castui %arg6 : tensor<?xi8> to tensor<?xindex>
// CHECK-NEXT: %11 = arith.bitcast %arg7 : memref<16xf32> to memref<16xi32>
// CHECK-NEXT: %12 = arith.scaling_extf %arg9, %arg8 : f4E2M1FN, f8E8M0FNU to f32
// CHECK-NEXT: %13 = arith.scaling_truncf %arg2, %arg8 upward : f32, f8E8M0FNU to f4E2M1FN
// CHECK-NEXT: return
func.func @casts(%x: i8, %w: i32, %f: f32, %d: f64, %i: index, %v: vector<4xi8>, %t: tensor<?xi8>, %m: memref<16xf32>, %s: f8E8M0FNU, %e: f4E2M1FN) {
  %0 = arith.extsi %x : i8 to i32
  %1 = arith.extui %v : vector<4xi8> to vector<4xi32>
  %2 = arith.trunci %w overflow<nuw> : i32 to i8
  %3 = arith.extf %f fastmath<contract> : f32 to f64
  %4 = arith.truncf %d toward_zero fastmath<nnan> : f64 to f32
  %5 = arith.sitofp %x : i8 to f32
  %6 = arith.uitofp %x : i8 to f32
  %7 = arith.fptosi %f : f32 to i8
  %8 = arith.fptoui %f : f32 to i8
  %9 = arith.index_cast %i : index to i8
  %10 = arith.index_castui %t : tensor<?xi8> to tensor<?xindex>
  %11 = arith.bitcast %m : memref<16xf32> to memref<16xi32>
  %12 = arith.scaling_extf %e, %s : f4E2M1FN, f8E8M0FNU to f32
  %13 = arith.scaling_truncf %f, %s upward : f32, f8E8M0FNU to f4E2M1FN
  return
}

// CHECK-LABEL: func.func @choices(
// CHECK-NEXT: %0 = arith.cmpi ule, %arg2, %arg3 : vector<4xi8>
// CHECK-NEXT: %1 = arith.cmpf uno, %arg0, %arg1 fastmath<ninf> : f32
// CHECK-NEXT: %2 = arith.select %0, %arg2, %arg3 : vector<4xi1>, vector<4xi8>
// CHECK-NEXT: %3 = arith.select %1, %arg4, %arg4 {note} : memref<16xf32>
// CHECK-NEXT: return
func.func @choices(%f: f32, %g: f32, %v: vector<4xi8>, %u: vector<4xi8>, %m: memref<16xf32>) {
  %0 = arith.cmpi ule, %v, %u : vector<4xi8>
  %1 = arith.cmpf uno, %f, %g fastmath<ninf> : f32
  %2 = arith.select %0, %v, %u : vector<4xi1>, vector<4xi8>
  %3 = arith.select %1, %m, %m {note} : memref<16xf32>
  return
}
