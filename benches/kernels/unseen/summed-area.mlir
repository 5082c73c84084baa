// For each pixel, the sum of all that lie above it and to its left.
func.func @kernel_summed_area(
    %height: index,
    %width: index,
    %image: memref<3000x4000xi8> {llvm.noalias},
    %sums: memref<3000x4000xi32> {llvm.noalias}) {
  affine.for %y = 1 to %height {
    affine.for %x = 1 to %width {
      %pixel = affine.load %image[%y, %x] : memref<3000x4000xi8>
      %0 = arith.extsi %pixel : i8 to i32
      %up = affine.load %sums[%y - 1, %x] : memref<3000x4000xi32>
      %1 = arith.addi %0, %up : i32
      %left = affine.load %sums[%y, %x - 1] : memref<3000x4000xi32>
      %2 = arith.addi %1, %left : i32
      %diagonal = affine.load %sums[%y - 1, %x - 1] : memref<3000x4000xi32>
      %3 = arith.subi %2, %diagonal : i32
      affine.store %3, %sums[%y, %x] : memref<3000x4000xi32>
    }
  }
  return
}
