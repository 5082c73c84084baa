// RUN: xopt %s --affine-print-dependences=sizes --verify-diagnostics

func.func @triangle(%A: memref<?x?xf64>, %n: index) {
  // expected-remark @+1 {{trip count 10, footprint 720 bytes}}
  affine.for %i = 0 to 10 {
    // expected-remark @+1 {{trip count [0, 9], footprint 72 bytes}}
    affine.for %j = 0 to affine_map<(i) -> (i + 0)>(%i) {
      %x = affine.load %A[%i, %j] : memref<?x?xf64>
    }
    %y = affine.load %A[%i, 0] : memref<?x?xf64>
  }
  // expected-remark @+1 {{trip count [0, inf], footprint unknown}}
  affine.for %i = 0 to %n {
    %x = affine.load %A[%i, 0] : memref<?x?xf64>
  }
  return
}
