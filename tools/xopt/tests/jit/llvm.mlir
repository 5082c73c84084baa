// Programs in the llvm dialect, and calls of the C library.

// RUN: xopt %s -e sorts --entry-point-result=i32 | FileCheck %s --check-prefix=SORTS
// RUN: xopt %s -e sorts --target-cpu=x86-64-v2 | FileCheck %s --check-prefix=SORTS
// SORTS: 149
llvm.func @qsort(!llvm.ptr, i64, i64, !llvm.ptr)
llvm.mlir.global internal @digits(dense<[9, 1, 4]> : tensor<3xi32>) : !llvm.array<3 x i32>
llvm.mlir.global internal constant @table() : !llvm.struct<(i8, ptr, ptr)> {
  %empty = llvm.mlir.zero : !llvm.struct<(i8, ptr, ptr)>
  %order = llvm.mlir.addressof @order : !llvm.ptr
  %first = llvm.mlir.addressof @digits : !llvm.ptr
  %last = llvm.getelementptr %first[2] : (!llvm.ptr) -> !llvm.ptr, i32
  %half = llvm.insertvalue %order, %empty[1] : !llvm.struct<(i8, ptr, ptr)>
  %whole = llvm.insertvalue %last, %half[2] : !llvm.struct<(i8, ptr, ptr)>
  llvm.return %whole : !llvm.struct<(i8, ptr, ptr)>
}
llvm.func internal @order(%a: !llvm.ptr, %b: !llvm.ptr) -> i32 {
  %x = llvm.load %a : !llvm.ptr -> i32
  %y = llvm.load %b : !llvm.ptr -> i32
  %sign = llvm.intr.scmp(%x, %y) : (i32, i32) -> i32
  llvm.return %sign : i32
}
llvm.func @sorts() -> i32 {
  %place = llvm.mlir.addressof @table : !llvm.ptr
  %table = llvm.load %place : !llvm.ptr -> !llvm.struct<(i8, ptr, ptr)>
  %order = llvm.extractvalue %table[1] : !llvm.struct<(i8, ptr, ptr)>
  %last = llvm.extractvalue %table[2] : !llvm.struct<(i8, ptr, ptr)>
  %first = llvm.getelementptr %last[-2] : (!llvm.ptr) -> !llvm.ptr, i32
  %three = llvm.mlir.constant(3 : i64) : i64
  %four = llvm.mlir.constant(4 : i64) : i64
  llvm.call @qsort(%first, %three, %four, %order) : (!llvm.ptr, i64, i64, !llvm.ptr) -> ()
  %sorted = llvm.load %first {alignment = 4} : !llvm.ptr -> vector<3xi32>
  %weights = llvm.mlir.constant(dense<[100, 10, 1]> : tensor<3xi32>) : vector<3xi32>
  %terms = llvm.mul %sorted, %weights : vector<3xi32>
  %number = "llvm.intr.vector.reduce.add"(%terms) : (vector<3xi32>) -> i32
  llvm.return %number : i32
}

// A variadic function of the program's, which hands its arguments on, and one of the library's.
// RUN: xopt %s -e formats --entry-point-result=void | FileCheck %s --check-prefix=FORMATS
// RUN: xopt %s -e formats --target-cpu=x86-64-v2 | FileCheck %s --check-prefix=FORMATS
// FORMATS: 7 2.5 7 7 7 7 7;7 2.5 7 7 7 7 7;
llvm.func @vsnprintf(!llvm.ptr, i64, !llvm.ptr, !llvm.ptr) -> i32
llvm.func @sprintf(!llvm.ptr, !llvm.ptr, ...) -> i32
llvm.func @printString(!llvm.ptr)
llvm.mlir.global private constant @format("%ld %g %ld %ld %ld %ld %ld;\00")
llvm.func internal @say(%room: i64, %format: !llvm.ptr, ...) {
  %one = llvm.mlir.constant(1 : i64) : i64
  %list = llvm.alloca %one x !llvm.struct<(i32, i32, ptr, ptr)> : (i64) -> !llvm.ptr
  %text = llvm.alloca %room x i8 : (i64) -> !llvm.ptr
  llvm.intr.vastart %list : !llvm.ptr
  %length = llvm.call @vsnprintf(%text, %room, %format, %list) : (!llvm.ptr, i64, !llvm.ptr, !llvm.ptr) -> i32
  llvm.intr.vaend %list : !llvm.ptr
  llvm.call @printString(%text) : (!llvm.ptr) -> ()
  llvm.return
}
llvm.func @formats() {
  %room = llvm.mlir.constant(64 : i64) : i64
  %n = llvm.mlir.constant(7 : i64) : i64
  %x = llvm.mlir.constant(2.5 : f64) : f64
  %text = llvm.alloca %room x i8 : (i64) -> !llvm.ptr
  %format = llvm.mlir.addressof @format : !llvm.ptr
  llvm.call @say(%room, %format, %n, %x, %n, %n, %n, %n, %n) vararg(!llvm.func<void (i64, ptr, ...)>) : (i64, !llvm.ptr, i64, f64, i64, i64, i64, i64, i64) -> ()
  %length = llvm.call @sprintf(%text, %format, %n, %x, %n, %n, %n, %n, %n) vararg(!llvm.func<i32 (ptr, ptr, ...)>) : (!llvm.ptr, !llvm.ptr, i64, f64, i64, i64, i64, i64, i64) -> i32
  llvm.call @printString(%text) : (!llvm.ptr) -> ()
  llvm.return
}

// RUN: xopt %s --entry-point-result=f32 --shared-libs=/nowhere/libmlir_c_runner_utils.so | FileCheck %s --check-prefix=MAIN
// MAIN: 5.000000e+00
// RUN: not xopt %s --entry-point-result=i64 2>&1 | FileCheck %s --check-prefix=RESULT
// RESULT: does not return one 'i64'
// RUN: not xopt %s -e main --shared-libs=/nowhere/libmine.so 2>&1 | FileCheck %s --check-prefix=LIBRARY
// LIBRARY: error: cannot load '/nowhere/libmine.so'
// RUN: not xopt %s -e main --engine=interp 2>&1 | FileCheck %s --check-prefix=INSIDE
// INSIDE: @hypotf has no body
// RUN: xopt %s -e main --repeat=3 2>&1 | FileCheck %s --check-prefix=REPEAT
// REPEAT: a call takes {{[0-9.]+}} ms at best, {{[0-9.]+}} ms at the median of 3
func.func private @hypotf(f32, f32) -> f32
func.func @main() -> f32 {
  %a = arith.constant 3.0 : f32
  %b = arith.constant 4.0 : f32
  %c = call @hypotf(%a, %b) : (f32, f32) -> f32
  return %c : f32
}

// RUN: not xopt %s --run=crashes --arg=8 2>&1 | FileCheck %s --check-prefix=CRASH
// CRASH: llvm.mlir:[[#@LINE+6]]:{{.*}} error: the program has crashed here, on a bad address
// RUN: not xopt %s --run=crashes_outside 2>&1 | FileCheck %s --check-prefix=OUTSIDE
// OUTSIDE: error: the program has crashed in outside code, on a bad address
llvm.func @strlen(!llvm.ptr) -> i64
llvm.func @crashes(%address: i64) -> i64 {
  %pointer = llvm.inttoptr %address : i64 to !llvm.ptr
  %word = llvm.load %pointer : !llvm.ptr -> i64
  llvm.return %word : i64
}
llvm.func @crashes_outside() -> i64 {
  %null = llvm.mlir.zero : !llvm.ptr
  %length = llvm.call @strlen(%null) : (!llvm.ptr) -> i64
  llvm.return %length : i64
}

// RUN: xopt %s --run=updates --arg=1.5 | FileCheck %s --check-prefix=UPDATES
// UPDATES: 3.0
llvm.func @updates(%x: f32) -> f32 {
  %one = llvm.mlir.constant(1 : i64) : i64
  %cell = llvm.alloca %one x f32 : (i64) -> !llvm.ptr
  llvm.store %x, %cell : f32, !llvm.ptr
  %old = llvm.atomicrmw fadd %cell, %x monotonic : !llvm.ptr, f32
  %target = llvm.blockaddress <function = @updates, tag = <id = 1>> : !llvm.ptr
  llvm.indirectbr %target : !llvm.ptr, [^before, ^after]
^before:
  llvm.blocktag <id = 0>
  llvm.return %old : f32
^after:
  llvm.blocktag <id = 1>
  %new = llvm.load %cell : !llvm.ptr -> f32
  llvm.return %new : f32
}

// Lanes that are off divide by zero, and are not reduced.
// RUN: xopt %s --run=predicated --arg=3 | FileCheck %s --check-prefix=PREDICATED
// PREDICATED: 19
llvm.func @predicated(%length: i32) -> i32 {
  %x = llvm.mlir.constant(dense<12> : vector<4xi32>) : vector<4xi32>
  %y = llvm.mlir.constant(dense<[1, 0, 3, 0]> : vector<4xi32>) : vector<4xi32>
  %mask = llvm.mlir.constant(dense<[true, false, true, true]> : vector<4xi1>) : vector<4xi1>
  %q = "llvm.intr.vp.sdiv"(%x, %y, %mask, %length) : (vector<4xi32>, vector<4xi32>, vector<4xi1>, i32) -> vector<4xi32>
  %sum = "llvm.intr.vp.reduce.add"(%length, %q, %mask, %length) : (i32, vector<4xi32>, vector<4xi1>, i32) -> i32
  llvm.return %sum : i32
}
