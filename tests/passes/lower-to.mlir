// RUN: xopt %s --lower-to=arith,cf,func,memref | FileCheck %s
// RUN: xopt %s --lower-to=arith,func,index,memref,scf | FileCheck %s --check-prefix=SCF
// RUN: not xopt %s --lower-to=arith,cf,func 2>&1 | FileCheck %s --check-prefix=ROUTE
// RUN: not xopt %s --lower-to=arith,cf,fun,memref 2>&1 | FileCheck %s --check-prefix=TYPO
// RUN: not xopt %s --lower-to 2>&1 | FileCheck %s --check-prefix=EMPTY

// CHECK-NOT: {{affine\.|scf\.|index\.}}
// CHECK: cf.cond_br
// CHECK: arith.muli
// CHECK: memref.store
// CHECK-NOT: {{affine\.|scf\.|index\.}}

// SCF: scf.for
// SCF: scf.if
// SCF: index.mul

// ROUTE: lower-to.mlir:26:7: error: 'memref.store' op has no route to arith, cf, func
// TYPO: 'func.func' op has no route
// TYPO: did you mean 'func'
// EMPTY: without a list of dialects

func.func @f(%m: memref<8xindex>, %c: i1) {
  affine.for %i = 0 to 8 {
    scf.if %c {
      %square = index.mul %i, %i
      affine.store %square, %m[%i] : memref<8xindex>
    }
  }
  return
}
