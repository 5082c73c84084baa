// RUN: xopt %s --affine-simplify-structures --check-passes --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @inside_a_triangle
// CHECK: affine.for %[[I:.*]] = 0 to %arg0 {
// CHECK-NEXT: affine.for %[[J:.*]] = 0 to affine_map<(d0) -> (d0)>(%[[I]]) {
// CHECK-NEXT: vector.print %[[J]]
// CHECK-NEXT: affine.if affine_set<(d0) : (d0 - 2 >= 0)>(%[[J]]) {
// CHECK-NEXT: vector.print %[[I]]
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-NEXT: }
func.func @inside_a_triangle(%n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to min affine_map<(i)[n] -> (i, n)>(%i)[%n] {
      affine.if affine_set<(i, j) : (j - i >= 0)>(%i, %j) {
        vector.print %i : index
      } else {
        vector.print %j : index
      }
      affine.if affine_set<(j)[n] : (n - j >= 0, j - 2 >= 0)>(%j)[%n] {
        vector.print %i : index
      }
      affine.for %k = %n to affine_map<(j) -> (j)>(%j) {
        vector.print %k : index
      }
    }
  }
  return
}
