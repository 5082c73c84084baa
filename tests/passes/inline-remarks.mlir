// RUN: xopt %s --inline --remarks --verify-diagnostics

func.func private @declared()

func.func @inlined() {
  return
}

func.func @kept() attributes {no_inline} {
  return
}

func.func @recursive() {
  // expected-remark@+1 {{not inlined: the callee is recursive}}
  call @recursive() : () -> ()
  return
}

func.func @stack(%i: index) -> i32 {
  %buffer = memref.alloca() : memref<4xi32>
  %0 = memref.load %buffer[%i] : memref<4xi32>
  return %0 : i32
}

func.func @caller(%f: () -> (), %n: index) {
  call @inlined() : () -> ()
  // expected-remark@+1 {{not inlined: the callee has no body}}
  call @declared() : () -> ()
  // expected-remark@+1 {{not inlined: the callee forbids it}}
  call @kept() : () -> ()
  // expected-remark@+1 {{not inlined: the call forbids it}}
  call @inlined() {no_inline} : () -> ()
  // expected-remark@+1 {{not inlined: the callee is not known}}
  call_indirect %f() : () -> ()
  affine.for %i = 0 to %n {
    // expected-remark@+1 {{not inlined: the callee's stack buffers would pile up in a loop}}
    %0 = func.call @stack(%i) : (index) -> i32
  }
  return
}
