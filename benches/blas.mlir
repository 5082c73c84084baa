// A product of two 1024x1024 matrices, as plain loops and by a BLAS. For FUNC in own_f32, blas_f32, own_f64 and blas_f64:
//
//   xopt benches/blas.mlir -O3 --fast-math --run=FUNC --arg=0.5 --arg=0.25 --repeat=20 --shared-libs=libopenblas.so.0
//
// An OpenBLAS that is older than the processor picks slow kernels. OPENBLAS_CORETYPE=SkylakeX names those for AVX-512.

func.func @own_f32(%A: memref<1024x1024xf32> {llvm.noalias}, %B: memref<1024x1024xf32> {llvm.noalias}) {
  %zero = arith.constant 0.0 : f32
  %C = memref.get_global @c_f32 : memref<1024x1024xf32>
  affine.for %i = 0 to 1024 {
    affine.for %j = 0 to 1024 {
      %total = affine.for %k = 0 to 1024 iter_args(%sum = %zero) -> f32 {
        %a = affine.load %A[%i, %k] : memref<1024x1024xf32>
        %b = affine.load %B[%k, %j] : memref<1024x1024xf32>
        %product = arith.mulf %a, %b : f32
        %next = arith.addf %sum, %product : f32
        affine.yield %next : f32
      }
      affine.store %total, %C[%i, %j] : memref<1024x1024xf32>
    }
  }
  return
}

memref.global @c_f32 : memref<1024x1024xf32> = uninitialized {alignment = 64}
func.func private @cblas_sgemm(i32, i32, i32, i32, i32, i32, f32, memref<1024x1024xf32>, i32, memref<1024x1024xf32>, i32, f32, memref<1024x1024xf32>, i32)
func.func @blas_f32(%A: memref<1024x1024xf32> {llvm.noalias}, %B: memref<1024x1024xf32> {llvm.noalias}) {
  %row_major = arith.constant 101 : i32
  %as_is = arith.constant 111 : i32
  %n = arith.constant 1024 : i32
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %C = memref.get_global @c_f32 : memref<1024x1024xf32>
  call @cblas_sgemm(%row_major, %as_is, %as_is, %n, %n, %n, %one, %A, %n, %B, %n, %zero, %C, %n)
      : (i32, i32, i32, i32, i32, i32, f32, memref<1024x1024xf32>, i32, memref<1024x1024xf32>, i32, f32, memref<1024x1024xf32>, i32) -> ()
  return
}

func.func @own_f64(%A: memref<1024x1024xf64> {llvm.noalias}, %B: memref<1024x1024xf64> {llvm.noalias}) {
  %zero = arith.constant 0.0 : f64
  %C = memref.get_global @c_f64 : memref<1024x1024xf64>
  affine.for %i = 0 to 1024 {
    affine.for %j = 0 to 1024 {
      %total = affine.for %k = 0 to 1024 iter_args(%sum = %zero) -> f64 {
        %a = affine.load %A[%i, %k] : memref<1024x1024xf64>
        %b = affine.load %B[%k, %j] : memref<1024x1024xf64>
        %product = arith.mulf %a, %b : f64
        %next = arith.addf %sum, %product : f64
        affine.yield %next : f64
      }
      affine.store %total, %C[%i, %j] : memref<1024x1024xf64>
    }
  }
  return
}

memref.global @c_f64 : memref<1024x1024xf64> = uninitialized {alignment = 64}
func.func private @cblas_dgemm(i32, i32, i32, i32, i32, i32, f64, memref<1024x1024xf64>, i32, memref<1024x1024xf64>, i32, f64, memref<1024x1024xf64>, i32)
func.func @blas_f64(%A: memref<1024x1024xf64> {llvm.noalias}, %B: memref<1024x1024xf64> {llvm.noalias}) {
  %row_major = arith.constant 101 : i32
  %as_is = arith.constant 111 : i32
  %n = arith.constant 1024 : i32
  %zero = arith.constant 0.0 : f64
  %one = arith.constant 1.0 : f64
  %C = memref.get_global @c_f64 : memref<1024x1024xf64>
  call @cblas_dgemm(%row_major, %as_is, %as_is, %n, %n, %n, %one, %A, %n, %B, %n, %zero, %C, %n)
      : (i32, i32, i32, i32, i32, i32, f64, memref<1024x1024xf64>, i32, memref<1024x1024xf64>, i32, f64, memref<1024x1024xf64>, i32) -> ()
  return
}
