// RUN: xopt %s --convert-array-to-loops --run=main --engine=interp | FileCheck %s
// RUN: xopt %s --emit=llvm | FileCheck %s --check-prefix=LLVM
// LLVM: define void @main()

def apply(matrix, vector) = sum(flip(matrix * vector))
def ones(x) = [1, 1, 1]
let m = [[1, 2, 3], [4, 5, 6]]

// CHECK: {{^}}-79{{$}}
// CHECK-NEXT: {{^}}-46{{$}}
show apply(m, [100, -100, 7]) + apply(m, ones(m)) * [0, 0.8]

// CHECK-NEXT: {{^}}2{{$}}
// CHECK-NEXT: {{^}}20{{$}}
// CHECK-NEXT: {{^}}6{{$}}
// CHECK-NEXT: {{^}}30{{$}}
// CHECK-NEXT: {{^}}12{{$}}
// CHECK-NEXT: {{^}}42{{$}}
show flip(m) * flip(m + 1)
