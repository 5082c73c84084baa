// RUN: xopt --load-dialect=%S/shop.td -I %S %s --remarks 2>&1 | FileCheck %s
// RUN: xopt --load-dialect=%S/shop.td -I %S --doc=shop | FileCheck %s --check-prefix=DOC
// RUN: xopt --dump-records=%S/shop.td -I %S | FileCheck %s --check-prefix=RECORDS
// RUN: not xopt --load-dialect=%S/ods.td %s 2>&1 | FileCheck %s --check-prefix=NONE
// RUN: not xopt --load-dialect=%S/shop.td %s 2>&1 | FileCheck %s --check-prefix=INCLUDE

// CHECK: shop.td:12:54: remark: '!shop.box' lacks the definition `hasCustomAssemblyFormat`
// CHECK-NEXT: 'shop.discount' lacks the fold `hasFolder`, so it is not run
// CHECK-NEXT: 'shop.wrap' lacks the verifier `hasVerifier`
// CHECK-NEXT: 'shop.wrap' lacks the predicate `::shop::isFragile($_self)`, so it is not checked
// CHECK-NEXT: 'shop.wrap' lacks the effects `getEffects`, so the op may do anything
// CHECK-NEXT: 'shop.wrap' lacks the directive `custom<Layers>($item, $paper)`
// CHECK-NEXT: 'shop.open' lacks the inference `type($item)`
// CHECK-NEXT: 'shop.haggle' lacks the parser `hasCustomAssemblyFormat`
// CHECK-NOT: lacks

// DOC: ### `shop.discount`
// DOC: Lowers a price.
// DOC: ## Left to C++
// DOC: | `shop.wrap` | predicate | `::shop::isFragile($_self)` | it is not checked | shop.td:

// RECORDS: "Dialect":["Shop"]
// NONE: ods.td' has no dialect
// INCLUDE: shop.td:1:9: error: cannot find 'ods.td'
// INCLUDE-NEXT: include "ods.td"
