// A quarter turn of an image.
func.func @rotate(
    %n: index,
    %input: memref<3000x3000xf32> {llvm.noalias},
    %out: memref<3000x3000xf32> {llvm.noalias}) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %x = affine.load %input[symbol(%n) - %j - 1, %i] : memref<3000x3000xf32>
      affine.store %x, %out[%i, %j] : memref<3000x3000xf32>
    }
  }
  return
}
