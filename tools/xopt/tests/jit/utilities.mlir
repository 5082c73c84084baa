// The runner's utilities print the same before and after a program is lowered, in both engines.
// RUN: xopt %s --run=main | FileCheck %s
// RUN: xopt %s --lower-to=llvm --run=main | FileCheck %s
// RUN: xopt %s --lower-to=llvm --run=main --engine=interp | FileCheck %s

// CHECK: Unranked Memref base@ = {{.*}} rank = 2 offset = 0 sizes = [2, 2] strides = [2, 1] data =
// CHECK-NEXT: {{\[}}[1, 3],
// CHECK-NEXT: [2, 4]]
// CHECK-NEXT: Unranked Memref base@ = {{.*}} rank = 1 offset = 0 sizes = [1] strides = [1] data =
// CHECK-NEXT: [-7]
// CHECK-NEXT: 0.5
// CHECK-NEXT: done
memref.global "private" constant @numbers : memref<2x2xf32> = dense<[[1.0, 2.0], [3.0, 4.0]]>
memref.global "private" constant @one : memref<1xi32> = dense<-7>
func.func private @printMemrefF32(memref<*xf32>) attributes {llvm.emit_c_interface}
func.func private @printMemrefI32(memref<*xi32>)

func.func @main() {
  %numbers = memref.get_global @numbers : memref<2x2xf32>
  %turned = memref.transpose %numbers (i, j) -> (j, i) : memref<2x2xf32> to memref<2x2xf32, strided<[1, 2]>>
  %copy = memref.alloc() : memref<2x2xf32>
  memref.copy %turned, %copy : memref<2x2xf32, strided<[1, 2]>> to memref<2x2xf32>
  %floats = memref.cast %copy : memref<2x2xf32> to memref<*xf32>
  call @printMemrefF32(%floats) : (memref<*xf32>) -> ()
  %one = memref.get_global @one : memref<1xi32>
  %ints = memref.cast %one : memref<1xi32> to memref<*xi32>
  call @printMemrefI32(%ints) : (memref<*xi32>) -> ()
  %half = arith.constant 0.5 : f16
  vector.print %half : f16
  vector.print str "done\n"
  return
}
