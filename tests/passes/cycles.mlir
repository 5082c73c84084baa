// RUN: xopt %s --allow-unregistered-dialect --canonicalize --cse --sccp | FileCheck %s

// A module is a graph, in which an op may use its own result.
// CHECK: %[[A:.*]] = arith.addi %[[A]], %c1
// CHECK: %[[B:.*]] = scf.execute_region
// CHECK-NEXT: scf.yield %[[B]]
%one = arith.constant 1 : i32
%a = arith.addi %a, %one : i32
%b = scf.execute_region -> i32 { scf.yield %b : i32 }
"t.use"(%a, %b) : (i32, i32) -> ()
