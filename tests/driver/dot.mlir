// RUN: xopt %s --emit=dot | FileCheck %s

// CHECK: digraph {
// CHECK: [[ENTRY:n[0-9]+]] [shape=ellipse, label="^bb0\n0: i1\n1: i32"];
// CHECK: [[SUM:n[0-9]+]] [label="arith.addi{{.*}}\n-> i32"];
// CHECK: label="cf.assert\n\"say \\22hi\\22 &amp; go\""];
// CHECK: [[BRANCH:n[0-9]+]] [label="cf.br"];
// CHECK: [[EXIT:n[0-9]+]] [shape=ellipse, label="^bb1"];
// CHECK: [[RETURN:n[0-9]+]] [label="func.return"];
// CHECK: [[ENTRY]] -> [[SUM]] [taillabel=1, headlabel=0];
// CHECK: [[BRANCH]] -> [[EXIT]] [style=dashed];
// CHECK: [[SUM]] -> [[RETURN]] [headlabel=0];
func.func @f(%holds: i1, %x: i32) -> i32 {
  %sum = arith.addi %x, %x : i32
  cf.assert %holds, "say \"hi\" & go"
  cf.br ^exit
^exit:
  return %sum : i32
}
