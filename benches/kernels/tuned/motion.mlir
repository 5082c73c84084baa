// For each block of 16 by 16 pixels and each of 81 shifts, the sum of absolute differences between two frames.
func.func @kernel_motion(
    %now: memref<720x1280xi8> {llvm.noalias},
    %before: memref<728x1288xi8> {llvm.noalias},
    %score: memref<45x80x9x9xi32> {llvm.noalias}) {
  %zero = arith.constant 0 : i32
  affine.for %by = 0 to 45 {
    affine.for %bx = 0 to 80 {
      affine.for %dy = 0 to 9 {
        affine.for %dx = 0 to 9 {
          %sum = affine.for %y = 0 to 16 iter_args(%above = %zero) -> (i32) {
            %row = affine.for %x = 0 to 16 iter_args(%left = %above) -> (i32) {
              %0 = affine.load %now[%by * 16 + %y, %bx * 16 + %x] : memref<720x1280xi8>
              %1 = arith.extsi %0 : i8 to i32
              %2 = affine.load %before[%by * 16 + %dy + %y, %bx * 16 + %dx + %x] : memref<728x1288xi8>
              %3 = arith.extsi %2 : i8 to i32
              %4 = arith.subi %1, %3 : i32
              %5 = arith.subi %3, %1 : i32
              %distance = arith.maxsi %4, %5 : i32
              %6 = arith.addi %left, %distance : i32
              affine.yield %6 : i32
            }
            affine.yield %row : i32
          }
          affine.store %sum, %score[%by, %bx, %dy, %dx] : memref<45x80x9x9xi32>
        }
      }
    }
  }
  return
}
