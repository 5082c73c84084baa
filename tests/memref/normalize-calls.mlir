// RUN: xopt %s --normalize-memrefs | FileCheck %s
// RUN: xopt %s --pass-pipeline='builtin.module(func.func(normalize-memrefs))' | FileCheck %s --check-prefix=ALONE

!tiled = memref<16xf32, affine_map<(i) -> (i floordiv 4, i mod 4)>>
!strided = memref<4x4xf32, affine_map<(i, j) -> (i * 8 + j)>>

func.func private @takes_tiled(!tiled)
func.func private @takes_strided(!strided)

// CHECK: call @takes_tiled(%{{.*}}) : (memref<4x4xf32>)
// CHECK: call @takes_strided(%{{.*}}) : (memref<4x4xf32, #map>)
// ALONE: call @takes_tiled(%{{.*}}) : (memref<16xf32, #map>)
func.func @caller() {
  %a = memref.alloca() : !tiled
  %b = memref.alloca() : !strided
  call @takes_tiled(%a) : (!tiled) -> ()
  call @takes_strided(%b) : (!strided) -> ()
  return
}
