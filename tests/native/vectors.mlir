// RUN: xopt %s --run=main --engine=interp | FileCheck %s
// RUN: xopt %s --run=main | FileCheck %s
// RUN: xopt %s --emit=llvm | FileCheck %s --check-prefix=LLVM

// LLVM-LABEL: define internal void @shapes(
// LLVM: shufflevector <3 x i16>
// LLVM-LABEL: define internal void @accesses(
// LLVM: call <4 x i32> @llvm.masked.load(
// LLVM: call void @llvm.masked.store(

memref.global @grid : memref<3x4xi32> = dense<[[0, 1, 2, 3], [10, 11, 12, 13], [20, 21, 22, 23]]>

func.func private @shapes(%one: index) {
  %m = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi16>
  // CHECK: ( 4, 5, 6 )
  %row = vector.extract %m[%one] : vector<3xi16> from vector<2x3xi16>
  vector.print %row : vector<3xi16>
  // CHECK-NEXT: ( ( 4, 5, 6 ), ( 4, 5, 6 ) )
  %both = vector.insert %row, %m[0] : vector<3xi16> into vector<2x3xi16>
  vector.print %both : vector<2x3xi16>
  // CHECK-NEXT: ( ( 4, 10, 18 ), ( 16, 25, 36 ) )
  %wide = vector.broadcast %row : vector<3xi16> to vector<2x3xi16>
  %product = arith.muli %m, %wide : vector<2x3xi16>
  vector.print %product : vector<2x3xi16>
  // CHECK-NEXT: ( ( 16, 25, 36 ), ( 1, 2, 3 ) )
  %rows = vector.shuffle %m, %product [3, 0] : vector<2x3xi16>, vector<2x3xi16>
  vector.print %rows : vector<2x3xi16>
  // CHECK-NEXT: ( ( 1, 0, 0 ), ( 0, 0, 0 ) )
  %mask = vector.create_mask %one, %one : vector<2x3xi1>
  vector.print %mask : vector<2x3xi1>
  // CHECK-NEXT: 120
  %all = vector.reduction <mul>, %row : vector<3xi16> into i16
  vector.print %all : i16
  // CHECK-NEXT: 100% "sure"
  vector.print str "100% \"sure\"\n"
  return
}

// Each sum rounds, so any other order gives 2 or 0.
func.func private @ordered_sum() {
  %terms = arith.constant dense<[1.0, 1.0e20, -1.0e20, 1.0]> : vector<4xf32>
  // CHECK-NEXT: {{^1$}}
  %sum = vector.reduction <add>, %terms : vector<4xf32> into f32
  vector.print %sum : f32
  return
}

func.func private @accesses(%one: index) {
  %grid = memref.get_global @grid : memref<3x4xi32>
  %two = arith.addi %one, %one : index
  // CHECK-NEXT: ( ( 11, 12 ), ( 21, 22 ) )
  %block = vector.load %grid[%one, %one] : memref<3x4xi32>, vector<2x2xi32>
  vector.print %block : vector<2x2xi32>
  // CHECK-NEXT: ( 22, 23, -1, -1 )
  %mask = vector.constant_mask [2] : vector<4xi1>
  %others = arith.constant dense<-1> : vector<4xi32>
  %tail = vector.maskedload %grid[%two, %two], %mask, %others : memref<3x4xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  vector.print %tail : vector<4xi32>
  // CHECK-NEXT: ( 23, 22, -1, -1 )
  vector.maskedstore %grid[%one, %two], %mask, %tail : memref<3x4xi32>, vector<4xi1>, vector<4xi32>
  %distances = arith.constant dense<[2, 1, 99, 99]> : vector<4xi8>
  %picked = vector.gather %grid[%one, %one][%distances], %mask, %others : memref<3x4xi32>, vector<4xi8>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  vector.print %picked : vector<4xi32>
  // CHECK-NEXT: 0
  %zero = arith.constant 0 : index
  %bits = memref.alloca() : memref<4xi1>
  vector.store %mask, %bits[%zero] : memref<4xi1>, vector<4xi1>
  %bit = memref.load %bits[%two] : memref<4xi1>
  vector.print %bit : i1
  return
}

func.func @main() {
  %one = arith.constant 1 : index
  call @shapes(%one) : (index) -> ()
  call @ordered_sum() : () -> ()
  call @accesses(%one) : (index) -> ()
  return
}
