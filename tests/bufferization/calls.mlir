// RUN: xopt %s --buffer-loop-hoisting --promote-buffers-to-stack --buffer-deallocation-pipeline --run=main --engine=interp | FileCheck %s
// RUN: xopt %s '--pass-pipeline=builtin.module(func.func(buffer-hoisting,buffer-loop-hoisting,promote-buffers-to-stack,optimize-allocation-liveness))' --run=main --engine=interp | FileCheck %s

!m = memref<1xi32>

func.func @same(%m: !m) -> !m {
  return %m : !m
}

func.func private @free(%m: !m) {
  memref.dealloc %m : !m
  return
}

// The result is the caller's own buffer, and the other one is freed by a callee that is not named.
// CHECK: 2
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %a = memref.alloc() : !m
  memref.store %one, %a[%c0] : !m
  %b = call @same(%a) : (!m) -> !m
  memref.store %two, %b[%c0] : !m
  %x = memref.load %a[%c0] : !m

  %given = memref.alloc() : !m
  %f = func.constant @free : (!m) -> ()
  func.call_indirect %f(%given) : (!m) -> ()
  return %x : i32
}
