// RUN: xopt %s -O3 --vector-bits=256 --check-passes | FileCheck %s --check-prefix=EXACT
// RUN: xopt %s -O3 --vector-bits=256 --fast-math | FileCheck %s --check-prefix=FAST

// EXACT: math.exp {{.*}} : vector<8xf32>
// FAST-NOT: math.exp
func.func @rows(%x: tensor<?x19xf32>) -> tensor<?x19xf32> {
  %shares = linalg.softmax dimension(1) ins(%x : tensor<?x19xf32>) outs(%x : tensor<?x19xf32>) -> tensor<?x19xf32>
  return %shares : tensor<?x19xf32>
}
