// The wave equation in a plane, by leapfrog steps of the fourth order in space.
func.func @kernel_waves(
    %steps: index,
    %speed: memref<1000x1200xf32> {llvm.noalias},
    %height: memref<1000x1200xf32> {llvm.noalias},
    %velocity: memref<1000x1200xf32> {llvm.noalias}) {
  %own = arith.constant -5.0 : f32
  %near = arith.constant 1.33333337 : f32
  %far = arith.constant -0.0833333358 : f32
  %dt = arith.constant 0.1 : f32
  affine.for %t = 0 to %steps {
    affine.for %y = 2 to 998 {
      affine.for %x = 2 to 1198 {
        %0 = affine.load %height[%y, %x] : memref<1000x1200xf32>
        %1 = arith.mulf %own, %0 : f32
        %2 = affine.load %height[%y - 1, %x] : memref<1000x1200xf32>
        %3 = affine.load %height[%y + 1, %x] : memref<1000x1200xf32>
        %4 = affine.load %height[%y, %x - 1] : memref<1000x1200xf32>
        %5 = affine.load %height[%y, %x + 1] : memref<1000x1200xf32>
        %6 = arith.addf %2, %3 : f32
        %7 = arith.addf %6, %4 : f32
        %8 = arith.addf %7, %5 : f32
        %9 = arith.mulf %near, %8 : f32
        %10 = affine.load %height[%y - 2, %x] : memref<1000x1200xf32>
        %11 = affine.load %height[%y + 2, %x] : memref<1000x1200xf32>
        %12 = affine.load %height[%y, %x - 2] : memref<1000x1200xf32>
        %13 = affine.load %height[%y, %x + 2] : memref<1000x1200xf32>
        %14 = arith.addf %10, %11 : f32
        %15 = arith.addf %14, %12 : f32
        %16 = arith.addf %15, %13 : f32
        %17 = arith.mulf %far, %16 : f32
        %18 = arith.addf %1, %9 : f32
        %laplacian = arith.addf %18, %17 : f32
        %19 = affine.load %velocity[%y, %x] : memref<1000x1200xf32>
        %20 = affine.load %speed[%y, %x] : memref<1000x1200xf32>
        %21 = arith.mulf %20, %laplacian : f32
        %22 = arith.addf %19, %21 : f32
        affine.store %22, %velocity[%y, %x] : memref<1000x1200xf32>
      }
    }
    affine.for %y = 2 to 998 {
      affine.for %x = 2 to 1198 {
        %23 = affine.load %height[%y, %x] : memref<1000x1200xf32>
        %24 = affine.load %velocity[%y, %x] : memref<1000x1200xf32>
        %25 = arith.mulf %dt, %24 : f32
        %26 = arith.addf %23, %25 : f32
        affine.store %26, %height[%y, %x] : memref<1000x1200xf32>
      }
    }
  }
  return
}
