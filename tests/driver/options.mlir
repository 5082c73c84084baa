// RUN: xopt %s --no-implicit-module --mlir-elide-elementsattrs-if-larger 2 | FileCheck %s
// RUN: not xopt %s --canonicalise 2>&1 | FileCheck %s --check-prefix=FLAG
// RUN: not xopt %s --canonicalize=top-dwon=1 2>&1 | FileCheck %s --check-prefix=OPTION
// RUN: not xopt %s --canonicalize=max-iterations=many 2>&1 | FileCheck %s --check-prefix=VALUE
// RUN: not xopt %s -p 'builtin.module(scp)' 2>&1 | FileCheck %s --check-prefix=PASS
// RUN: not xopt %s --convert-gpu-to-nvvm=index-bitwidth=32 2>&1 | FileCheck %s --check-prefix=LACKS
// RUN: not xopt %s -p 'builtin.module(convert-gpu-to-nvvm)' 2>&1 | FileCheck %s --check-prefix=LACKS
// RUN: not xopt %s --test-constant-fold 2>&1 | FileCheck %s --check-prefix=TESTS
// RUN: xopt --list-folds | FileCheck %s --check-prefix=FOLDS
// RUN: xopt --list-passes | FileCheck %s --check-prefix=PASSES
// RUN: xopt --show-dialects | FileCheck %s --check-prefix=DIALECTS

// FLAG: unknown command line argument '--canonicalise'; did you mean '--canonicalize'?
// OPTION: the pass 'canonicalize' has no option 'top-dwon'; did you mean 'top-down'?
// VALUE: 'many' is no value for 'max-iterations' of 'canonicalize': expected an integer
// PASS: 'scp' does not refer to a registered pass or pass pipeline; did you mean 'sccp'?
// LACKS: 'convert-gpu-to-nvvm' is a pass of MLIR that xopt does not have
// TESTS: error: 'test-constant-fold' is named like one of MLIR's passes for its own tests
// FOLDS: arith.addi constants eval
// FOLDS-NEXT: arith.addi values xopt_arith::
// PASSES: --canonicalize
// PASSES: max-iterations=10: The most iterations
// DIALECTS: affine,arith,bufferization,builtin,cf,complex,dlti,func,index,linalg,llvm,math,memref,scev,scf,stmt,tensor,ub,vector

// CHECK-NOT: module
// CHECK: dense<[1, 2]>
// CHECK: dense_resource<__elided__> : vector<3xi8>
// CHECK: dense<1> : vector<9xi8>
func.func @f() {
  %a = arith.constant dense<[1, 2]> : vector<2xi8>
  %b = arith.constant dense<[1, 2, 3]> : vector<3xi8>
  %c = arith.constant dense<1> : vector<9xi8>
  return
}
