func.func @scale(%x: i32, %buffer: memref<8xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %two = arith.constant 2 : i32
  %four = arith.addi %two, %two : i32
  %sum = scf.for %i = %c0 to %c1 step %c1 iter_args(%acc = %x) -> i32 {
    %a = memref.load %buffer[%i] : memref<8xi32>
    %b = memref.load %buffer[%c0] : memref<8xi32>
    %product = arith.muli %a, %b : i32
    %next = arith.addi %acc, %product : i32
    scf.yield %next : i32
  }
  %scaled = arith.muli %four, %sum : i32
  return %scaled : i32
}
