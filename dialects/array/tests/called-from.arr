// RUN: not xopt %s --convert-array-to-loops 2>&1 | FileCheck %s

// CHECK: called-from.arr:5:23: error: the shapes [2] and [3] do not match
// CHECK: called-from.arr:6:6: note: called from
def dot(x, y) = sum(x * y)
show dot([1, 2], [1, 2, 3])
