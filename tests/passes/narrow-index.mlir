// RUN: xopt %s --allow-unregistered-dialect -O3 --int-range-optimizations --affine-loop-unroll | FileCheck %s
// RUN: not xopt %s --allow-unregistered-dialect --emit=llvm 2>&1 | FileCheck %s --check-prefix=NATIVE
// NATIVE: 32

module attributes {dlti.dl_spec = #dlti.dl_spec<index = 32 : i64>} {
  // CHECK-LABEL: @wraps_at_32_bits
  // CHECK-NOT: false
  // CHECK: return
  func.func @wraps_at_32_bits() -> i1 {
    %zero = arith.constant 0 : index
    %half = arith.constant 65536 : index
    %square = arith.muli %half, %half : index
    %is_zero = arith.cmpi eq, %square, %zero : index
    return %is_zero : i1
  }

  // CHECK-LABEL: @cast_loses_bits
  // CHECK-COUNT-2: arith.index_cast
  func.func @cast_loses_bits(%x: i64) -> i64 {
    %narrow = arith.index_cast %x : i64 to index
    %wide = arith.index_cast %narrow : index to i64
    return %wide : i64
  }

  // CHECK-LABEL: @size
  // CHECK-NOT: 64
  func.func @size() -> index {
    %bits = index.sizeof
    return %bits : index
  }
}
