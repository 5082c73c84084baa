// RUN: xopt %s --sroa --mem2reg --canonicalize --check-passes | FileCheck %s

!padded = !llvm.struct<(i8, i32)>
llvm.func @keep(!llvm.ptr)

// CHECK-LABEL: @loop
// CHECK-NOT: llvm.alloca
// CHECK: ^bb1(%{{.*}}: i32):
llvm.func @loop(%n: i8) -> i32 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %slot = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  llvm.intr.lifetime.start %slot : !llvm.ptr
  llvm.store %one, %slot : i32, !llvm.ptr
  llvm.br ^body
^body:
  %x = llvm.load %slot : !llvm.ptr -> i32
  %y = llvm.add %x, %one : i32
  llvm.store %y, %slot : i32, !llvm.ptr
  %low = llvm.load %slot : !llvm.ptr -> i8
  %again = llvm.icmp "ne" %low, %n : i8
  llvm.cond_br %again, ^body, ^done
^done:
  llvm.intr.lifetime.end %slot : !llvm.ptr
  llvm.return %y : i32
}

// The other bytes are frozen, or their poison would spread.
// CHECK-LABEL: @parts
// CHECK-NOT: llvm.alloca
// CHECK: llvm.freeze
// CHECK-NOT: llvm.load
llvm.func @parts(%byte: i8, %half: i16) -> f32 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %eight = llvm.mlir.constant(8 : i32) : i32
  %slot = llvm.alloca %one x f64 : (i32) -> !llvm.ptr
  "llvm.intr.memset"(%slot, %byte, %eight) <{isVolatile = false}> : (!llvm.ptr, i8, i32) -> ()
  %third = llvm.getelementptr %slot[2] : (!llvm.ptr) -> !llvm.ptr, i16
  llvm.store %half, %third : i16, !llvm.ptr
  %at = llvm.getelementptr %slot[3] : (!llvm.ptr) -> !llvm.ptr, i8
  %x = llvm.load %at {alignment = 1} : !llvm.ptr -> f32
  llvm.return %x : f32
}

// A copy carries the padding too.
// CHECK-LABEL: @copy_through
// CHECK-NOT: llvm.alloca
// CHECK-COUNT-4: llvm.store %{{.*}} {alignment = 1 : i64} : i8, !llvm.ptr
// CHECK-NOT: memcpy
llvm.func @copy_through(%from: !llvm.ptr, %to: !llvm.ptr, %x: i8) {
  %one = llvm.mlir.constant(1 : i32) : i32
  %eight = llvm.mlir.constant(8 : i32) : i32
  %slot = llvm.alloca %one x !padded : (i32) -> !llvm.ptr
  "llvm.intr.memcpy"(%slot, %from, %eight) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i32) -> ()
  llvm.store %x, %slot : i8, !llvm.ptr
  "llvm.intr.memcpy"(%to, %slot, %eight) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i32) -> ()
  llvm.return
}

// CHECK-LABEL: @nested
// CHECK-NEXT: llvm.return %arg0
llvm.func @nested(%x: i32, %y: i8) -> i32 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %slot = llvm.alloca %one x !llvm.array<1000 x !padded> : (i32) -> !llvm.ptr
  %field = llvm.getelementptr %slot[0, 7, 1] : (!llvm.ptr) -> !llvm.ptr, !llvm.array<1000 x !padded>
  llvm.store %x, %field : i32, !llvm.ptr
  llvm.store %y, %slot : i8, !llvm.ptr
  %same = llvm.getelementptr %slot[60] : (!llvm.ptr) -> !llvm.ptr, i8
  %z = llvm.load %same : !llvm.ptr -> i32
  llvm.return %z : i32
}

// CHECK-LABEL: @stay
// CHECK-COUNT-7: llvm.alloca
llvm.func @stay(%x: i32, %i: i1, %out: !llvm.ptr) -> i64 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %two = llvm.mlir.constant(2 : i32) : i32
  %volatile = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  %atomic = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  %passed = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  %stored = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  %indexed = llvm.alloca %one x !llvm.array<2 x i32> : (i32) -> !llvm.ptr
  %straddled = llvm.alloca %one x !llvm.array<2 x i32> : (i32) -> !llvm.ptr
  %several = llvm.alloca %two x i32 : (i32) -> !llvm.ptr
  llvm.store volatile %x, %volatile : i32, !llvm.ptr
  llvm.store %x, %atomic atomic seq_cst {alignment = 4} : i32, !llvm.ptr
  llvm.call @keep(%passed) : (!llvm.ptr) -> ()
  llvm.store %stored, %out : !llvm.ptr, !llvm.ptr
  %j = llvm.zext %i : i1 to i32
  %element = llvm.getelementptr %indexed[%j] : (!llvm.ptr, i32) -> !llvm.ptr, i32
  llvm.store %x, %element : i32, !llvm.ptr
  %second = llvm.getelementptr %several[1] : (!llvm.ptr) -> !llvm.ptr, i32
  llvm.store %x, %second : i32, !llvm.ptr
  llvm.store %x, %straddled : i32, !llvm.ptr
  %both = llvm.load %straddled : !llvm.ptr -> i64
  llvm.return %both : i64
}

// CHECK-LABEL: @variable
// CHECK-NEXT: llvm.intr.dbg.value #{{.*}} = %arg0 : i8
llvm.func @variable(%x: i8) {
  %one = llvm.mlir.constant(1 : i32) : i32
  %slot = llvm.alloca %one x i8 : (i32) -> !llvm.ptr
  llvm.intr.dbg.declare #llvm.di_local_variable<scope = #llvm.di_file<"a" in "b">> = %slot : !llvm.ptr
  llvm.store %x, %slot : i8, !llvm.ptr
  llvm.return
}
