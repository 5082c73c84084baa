// RUN: xopt %s --canonicalize | FileCheck %s

func.func private @known(i32)

// CHECK-LABEL: @calls
// CHECK-NEXT: call @known(%arg0)
// CHECK-NEXT: call_indirect %arg1(%arg0)
func.func @calls(%x: i32, %unknown: (i32) -> ()) {
  %f = constant @known : (i32) -> ()
  call_indirect %f(%x) : (i32) -> ()
  call_indirect %unknown(%x) : (i32) -> ()
  return
}
