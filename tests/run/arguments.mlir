// RUN: xopt %s --run=echo --arg=-7 --arg=true --arg=1.5 --arg=[1,2] --arg=[[1,2],[3,4]] --engine=interp | FileCheck %s
// CHECK:      -7
// CHECK-NEXT: true
// CHECK-NEXT: 1.5
// CHECK-NEXT: [1, 2]
// CHECK-NEXT: {{\[\[1, 2\], \[3, 4\]\]}}
func.func @echo(%a: i32, %b: i1, %c: f32, %d: vector<2xi8>, %e: memref<2x2xi16>)
    -> (i32, i1, f32, vector<2xi8>, memref<2x2xi16>) {
  return %a, %b, %c, %d, %e : i32, i1, f32, vector<2xi8>, memref<2x2xi16>
}

// RUN: xopt %s --run=square --arg=18446744073709551616 --engine=interp | FileCheck %s --check-prefix=WIDE
// WIDE: 340282366920938463463374607431768211456
func.func @square(%x: i200) -> i200 {
  %y = arith.muli %x, %x : i200
  return %y : i200
}

// RUN: xopt %s --run=length '--arg=dense<[1.0, 2.0, 3.0]> : tensor<3xf64>' | FileCheck %s --check-prefix=SIZE
// SIZE: 3
func.func @length(%m: memref<?xf64>) -> index {
  %c0 = arith.constant 0 : index
  %n = memref.dim %m, %c0 : memref<?xf64>
  return %n : index
}

// RUN: not xopt %s --run=square 2>&1 | FileCheck %s --check-prefix=COUNT
// COUNT: takes 1 argument(s), but --arg gives 0
// RUN: not xopt %s --run=square --arg=1.5 2>&1 | FileCheck %s --check-prefix=TYPE
// TYPE: cannot take '1.5' as a value of type 'i200'
// RUN: not xopt %s --run=sqare 2>&1 | FileCheck %s --check-prefix=NAME
// NAME: there is no function 'sqare'; did you mean 'square'?
// RUN: not xopt %s --run=square --engine=steam 2>&1 | FileCheck %s --check-prefix=ENGINE
// ENGINE: there is no engine 'steam'
