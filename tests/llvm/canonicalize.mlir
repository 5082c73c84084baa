// RUN: xopt %s --canonicalize --check-passes | FileCheck %s

!pair = !llvm.struct<(i32, array<2 x i32>)>

// A constant may have another type than its attribute.
// CHECK-LABEL: @constants
// CHECK-NEXT: llvm.mlir.constant(-253 : i64) : i64
llvm.func @constants() -> i64 {
  %a = llvm.mlir.constant(3 : index) : i64
  %b = llvm.mlir.constant(-1 : i8) : i64
  %eight = llvm.mlir.constant(8 : i32) : i64
  %c = llvm.intr.fshl(%b, %a, %eight) : (i64, i64, i64) -> i64
  %d = llvm.add %c, %a : i64
  llvm.return %d : i64
}

// CHECK-LABEL: @identities
// CHECK-NEXT: llvm.return %arg0
llvm.func @identities(%x: i8, %c: i1) -> i8 {
  %zero = llvm.mlir.constant(0 : i8) : i8
  %ones = llvm.mlir.constant(-1 : i8) : i8
  %a = llvm.add %zero, %x : i8
  %b = llvm.and %ones, %a : i8
  %s = llvm.select %c, %b, %x : i1, i8
  llvm.return %s : i8
}

// CHECK-LABEL: @no_identities
// CHECK: llvm.sub
// CHECK: llvm.udiv
// CHECK: llvm.select
// CHECK: llvm.freeze
llvm.func @no_identities(%x: i8, %c: i1) -> i8 {
  %zero = llvm.mlir.constant(0 : i8) : i8
  %ones = llvm.mlir.constant(-1 : i8) : i8
  %a = llvm.sub %zero, %x : i8
  %b = llvm.udiv %a, %ones : i8
  %s = llvm.select %c, %b, %x : i1, i8
  %f = llvm.freeze %s : i8
  llvm.return %f : i8
}

// CHECK-LABEL: @members
// CHECK-NEXT: %[[OLD:.*]] = llvm.extractvalue %arg0[1, 1]
// CHECK-NEXT: llvm.add %arg1, %[[OLD]]
llvm.func @members(%s: !pair, %x: i32) -> i32 {
  %t = llvm.insertvalue %x, %s[1, 0] : !pair
  %new = llvm.extractvalue %t[1, 0] : !pair
  %row = llvm.extractvalue %t[1] : !pair
  %old = llvm.extractvalue %row[1] : !llvm.array<2 x i32>
  %sum = llvm.add %new, %old : i32
  llvm.return %sum : i32
}

// CHECK-LABEL: @member_that_is_partly_new
// CHECK-NEXT: llvm.insertvalue
// CHECK-NEXT: llvm.extractvalue
llvm.func @member_that_is_partly_new(%s: !pair, %x: i32) -> !llvm.array<2 x i32> {
  %t = llvm.insertvalue %x, %s[1, 0] : !pair
  %row = llvm.extractvalue %t[1] : !pair
  llvm.return %row : !llvm.array<2 x i32>
}

// CHECK-LABEL: @member_of_constant
// CHECK-NEXT: llvm.mlir.constant(3 : i32)
llvm.func @member_of_constant() -> i32 {
  %all = llvm.mlir.constant(dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>) : !llvm.array<2 x array<2 x i32>>
  %x = llvm.extractvalue %all[1, 0] : !llvm.array<2 x array<2 x i32>>
  llvm.return %x : i32
}

// CHECK-LABEL: @addresses
// CHECK-NEXT: llvm.getelementptr %arg0[2, 1, %arg1]
llvm.func @addresses(%p: !llvm.ptr, %i: i1) -> !llvm.ptr {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %two = llvm.mlir.constant(2 : i64) : i64
  %same = llvm.getelementptr %p[%zero, 0] : (!llvm.ptr, i64) -> !llvm.ptr, !pair
  %q = llvm.getelementptr %same[%two, 1, %i] : (!llvm.ptr, i64, i1) -> !llvm.ptr, !pair
  llvm.return %q : !llvm.ptr
}

// CHECK-LABEL: @wide_index
// CHECK: llvm.getelementptr %arg0[%
llvm.func @wide_index(%p: !llvm.ptr) -> !llvm.ptr {
  %far = llvm.mlir.constant(0x10000000 : i64) : i64
  %q = llvm.getelementptr %p[%far] : (!llvm.ptr, i64) -> !llvm.ptr, i8
  llvm.return %q : !llvm.ptr
}

// CHECK-LABEL: @casts
// CHECK-NEXT: llvm.shufflevector %arg0, %arg0 [1, 0]
// CHECK-NEXT: llvm.bitcast %{{.*}} : vector<2xi16> to f32
llvm.func @casts(%v: vector<2xi16>) -> f32 {
  %same = llvm.shufflevector %v, %v [2, 3] : vector<2xi16>
  %swapped = llvm.shufflevector %same, %v [1, 0] : vector<2xi16>
  %i = llvm.bitcast %swapped : vector<2xi16> to i32
  %f = llvm.bitcast %i : i32 to f32
  llvm.return %f : f32
}

// A slot is never null, but an argument may be.
// CHECK-LABEL: @null
// CHECK: %[[C:.*]] = llvm.icmp "ne" %arg0
// CHECK-NEXT: llvm.return %[[C]]
llvm.func @null(%p: !llvm.ptr) -> i1 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %null = llvm.mlir.zero : !llvm.ptr
  %slot = llvm.alloca %one x i8 : (i32) -> !llvm.ptr
  %a = llvm.icmp "ne" %slot, %null : !llvm.ptr
  %b = llvm.icmp "ne" %p, %null : !llvm.ptr
  %both = llvm.and %a, %b : i1
  llvm.return %both : i1
}

// CHECK-LABEL: @branch
// CHECK-NEXT: llvm.br ^bb1
// CHECK-NOT: llvm.unreachable
llvm.func @branch() {
  %two = llvm.mlir.constant(2 : i8) : i8
  llvm.switch %two : i8, ^never [2: ^done]
^never:
  llvm.unreachable
^done:
  llvm.return
}

// CHECK-LABEL: @branch_past_a_label
// CHECK: llvm.cond_br
llvm.func @branch_past_a_label() -> !llvm.ptr {
  %yes = llvm.mlir.constant(true) : i1
  %label = llvm.blockaddress <function = @branch_past_a_label, tag = <id = 0>> : !llvm.ptr
  llvm.cond_br %yes, ^done, ^tagged
^tagged:
  llvm.blocktag <id = 0>
  llvm.br ^done
^done:
  llvm.return %label : !llvm.ptr
}

// CHECK-LABEL: @calls
// CHECK: llvm.call @branch()
// CHECK-NEXT: llvm.call %{{.*}}(%arg0)
llvm.func @calls(%x: i8) {
  %f = llvm.mlir.addressof @branch : !llvm.ptr
  llvm.call %f() : !llvm.ptr, () -> ()
  llvm.call %f(%x) : !llvm.ptr, (i8) -> ()
  llvm.return
}
