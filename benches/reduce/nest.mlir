func.func @norms(%a: memref<64x48xf32>, %b: memref<64x48xf32>, %n: index) -> f32 {
  %zero = arith.constant 0.0 : f32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %total = scf.for %t = %c0 to %n step %c1 iter_args(%outer = %zero) -> f32 {
    affine.for %i = 0 to 64 {
      affine.for %j = 0 to 48 {
        %sum = affine.for %k = 0 to 48 iter_args(%acc = %outer) -> f32 {
          %x = affine.load %a[%i, %k] : memref<64x48xf32>
          %square = arith.mulf %x, %x : f32
          %is_large = arith.cmpf ogt, %square, %acc : f32
          %term = scf.if %is_large -> f32 {
            %root = math.sqrt %square : f32
            scf.yield %root : f32
          } else {
            scf.yield %square : f32
          }
          %next = arith.addf %acc, %term : f32
          affine.yield %next : f32
        }
        affine.store %sum, %b[%i, %j] {note = "kept"} : memref<64x48xf32>
      }
    }
    %first = memref.load %b[%c0, %c0] : memref<64x48xf32>
    %more = arith.addf %outer, %first : f32
    scf.yield %more : f32
  }
  return %total : f32
}
