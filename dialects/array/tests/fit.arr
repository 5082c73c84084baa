// RUN: xopt %s --convert-array-to-loops --run=main --engine=interp | FileCheck %s
// RUN: xopt %s | xopt --verify-roundtrip --lower-to=arith,cf,func,memref,vector --run=main | FileCheck %s

// The line that fits some points best.
def mean(x) = sum(x) / sum(x * 0 + 1)
def centre(x) = {mean: mean(x), rest: x - mean(x)}
def slope(x, y) = sum(x.rest * y.rest) / sum(x.rest * x.rest)

let x = centre([1, 2, 3, 6])
let y = centre([5, 7, 9, 15])
show slope(x, y)                     // CHECK: {{^}}2{{$}}
show y.mean - slope(x, y) * x.mean   // CHECK-NEXT: {{^}}3{{$}}
