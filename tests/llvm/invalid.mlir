// RUN: xopt %s --split-input-file --verify-diagnostics

llvm.func @f(%i: i32, %p: !llvm.ptr) {
  // expected-error@+1 {{must be LLVM dialect-compatible type}}
  llvm.mlir.undef : index
  llvm.return
}

// -----
llvm.func @f(%i: i32, %p: !llvm.ptr) {
  // expected-error@+1 {{expected integer type}}
  llvm.mlir.constant(1 : i32) : f32
  llvm.return
}

// -----
llvm.func @f(%i: i32, %p: !llvm.ptr) {
  // expected-error@+1 {{different float semantics}}
  llvm.mlir.constant(1.0 : f16) : f32
  llvm.return
}

// -----
llvm.func @f(%i: i32, %p: !llvm.ptr) {
  // expected-error@+1 {{different number of elements: 4 vs. 3}}
  llvm.mlir.constant(dense<1> : tensor<3xi8>) : !llvm.array<2 x vector<2xi8>>
  llvm.return
}

// -----
llvm.func @f(%i: i32, %p: !llvm.ptr) {
  // expected-error@+1 {{expected array type of 2 i8}}
  llvm.mlir.constant("ab") : !llvm.array<3 x i8>
  llvm.return
}

// -----
llvm.func @f(%i: i32, %p: !llvm.ptr) {
  // expected-error@+1 {{struct element at index 0 is of wrong type}}
  llvm.mlir.constant([1]) : !llvm.struct<(i8)>
  llvm.return
}

// -----
llvm.func @f(%i: i32, %p: !llvm.ptr) {
  // expected-error@+1 {{invalid array element type}}
  llvm.mlir.undef : !llvm.array<1 x void>
  llvm.return
}

// -----
llvm.func @f(%i: i32, %p: !llvm.ptr) {
  // expected-error@+1 {{unknown LLVM type: pointer}}
  llvm.mlir.undef : !llvm.struct<(pointer)>
  llvm.return
}

// -----
llvm.func @f(%i: i32, %p: !llvm.ptr) {
  // expected-error@+1 {{smaller or equal}}
  llvm.zext %i : i32 to i32
  llvm.return
}

// -----
llvm.func @f(%i: i32, %p: !llvm.ptr) {
  // expected-error@+1 {{only cast pointers from and to pointers}}
  llvm.bitcast %p : !llvm.ptr to i64
  llvm.return
}

// -----
llvm.func @f(%i: i32, %p: !llvm.ptr, %s: !llvm.struct<(i32, i32)>) {
  // expected-error@+1 {{position out of bounds: 2}}
  llvm.insertvalue %i, %s[2] : !llvm.struct<(i32, i32)>
  llvm.return
}

// -----
llvm.func @f(%i: i32, %p: !llvm.ptr) {
  // expected-error@+1 {{indexing a struct to be constant}}
  llvm.getelementptr %p[0, %i] : (!llvm.ptr, i32) -> !llvm.ptr, !llvm.struct<(i8)>
  llvm.return
}

// -----
llvm.func @f(%i: i32, %p: !llvm.ptr) {
  // expected-error@+1 {{type 'i8' cannot be indexed}}
  llvm.getelementptr %p[0, 0] : (!llvm.ptr) -> !llvm.ptr, i8
  llvm.return
}

// -----
llvm.func @f(%i: i32, %p: !llvm.ptr) {
  // expected-error@+1 {{expected alignment for atomic access}}
  llvm.load %p atomic acquire : !llvm.ptr -> i32
  llvm.return
}

// -----
llvm.func @f(%i: i32, %p: !llvm.ptr) {
  // expected-error@+1 {{unsupported ordering 'acquire'}}
  llvm.store %i, %p atomic acquire {alignment = 4} : i32, !llvm.ptr
  llvm.return
}

// -----
llvm.func @f(%i: i32, %p: !llvm.ptr) {
  // expected-error@+1 {{floating point type}}
  llvm.atomicrmw fadd %p, %i monotonic : !llvm.ptr, i32
  llvm.return
}

// -----
llvm.func @f(%i: i32, %p: !llvm.ptr) {
  // expected-error@+1 {{failure ordering cannot be}}
  llvm.cmpxchg %p, %i, %i seq_cst release : !llvm.ptr, i32
  llvm.return
}

// -----
llvm.func @f(%i: i32, %p: !llvm.ptr) {
  // expected-error@+1 {{can be given only acquire}}
  llvm.fence monotonic
  llvm.return
}

// -----
llvm.func @f(%i: i32, %p: !llvm.ptr) {
  // expected-error@+1 {{does not reference a symbol}}
  llvm.call @missing() : () -> ()
  llvm.return
}

// -----
llvm.func @f(%i: i32, %p: !llvm.ptr) {
  // expected-error@+1 {{incorrect number of operands (1)}}
  llvm.call @f(%i) : (i32) -> ()
  llvm.return
}

// -----
llvm.func @f(%i: i32, %p: !llvm.ptr) {
  // expected-error@+1 {{var_callee_type to be a variadic}}
  llvm.call %p() vararg(!llvm.func<void ()>) : !llvm.ptr, () -> ()
  llvm.return
}

// -----
llvm.func @f(%i: i32, %p: !llvm.ptr) {
  // expected-error@+1 {{must start with 'llvm.'}}
  llvm.call_intrinsic "sin"() : () -> ()
  llvm.return
}

// -----
llvm.func @f(%i: i32, %p: !llvm.ptr) {
  // expected-error@+1 {{must reference a global}}
  llvm.mlir.addressof @missing : !llvm.ptr
  llvm.return
}

// -----
llvm.func @f(%i: i32, %p: !llvm.ptr) {
  // expected-error@+1 {{expects an existing block label}}
  llvm.blockaddress <function = @f, tag = <id = 1>> : !llvm.ptr
  llvm.return
}

// -----
llvm.func @f(%i: i32, %p: !llvm.ptr) {
  // expected-error@+1 {{with a personality}}
  llvm.landingpad cleanup : i32
  llvm.return
}

// -----
// expected-note@+1 {{when returning from function}}
llvm.func @f(%i: i32) -> i8 {
  // expected-error@+1 {{mismatching result types}}
  llvm.return %i : i32
}

// -----
// expected-error@+1 {{external functions must have 'external'}}
llvm.func internal @f()

// -----
// expected-error@+1 {{expected zero or one function result}}
llvm.func @f() -> (i8, i8)

// -----
// expected-error@+1 {{must be in the end}}
llvm.func @f(..., i8)

// -----
// expected-error@+1 {{attached to non-pointer}}
llvm.func @f(i8 {llvm.noalias})

// -----
// expected-error@+1 {{not a valid result attribute}}
llvm.func @f() -> (!llvm.ptr {llvm.byval = i8})

// -----
// expected-error@+1 {{expected comdat symbol}}
llvm.func @f() comdat(@no::@such)

// -----
// expected-error@+1 {{type can only be omitted for string}}
llvm.mlir.global @g(1 : i8)

// -----
// expected-error@+1 {{expected zero value for 'common'}}
llvm.mlir.global common @g(1 : i8) : i8

// -----
// expected-error@+1 {{not a power of 2}}
llvm.mlir.global @g() {alignment = 3} : i8

// -----
// expected-error@+1 {{does not match global type 'i8'}}
llvm.mlir.global @g() : i8 { %x = llvm.mlir.zero : i16  llvm.return %x : i16 }

// -----
// expected-error@+1 {{same number of elements}}
llvm.mlir.global_ctors ctors = [], priorities = [1 : i32], data = []

// -----
// expected-error@+1 {{repeated DLTI key}}
module attributes {a.b = #dlti.map<"k" = 1, "k" = 2>} {}

// -----
// expected-error@+1 {{at least as large as ABI}}
module attributes {dlti.dl_spec = #dlti.dl_spec<i8 = dense<[16, 8]> : vector<2xi64>>} {}

// -----
// expected-error@+1 {{must start with '+' or '-'}}
module attributes {a.b = #llvm.target_features<["sse"]>} {}
