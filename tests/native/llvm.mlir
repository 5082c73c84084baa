// RUN: xopt %s --emit=llvm | FileCheck %s

// CHECK: c"50%% \22off\22\0A\00"
// CHECK: @"odd \22name\22" = internal constant [4 x i8] c"\01\00\FE\FF", align 16
memref.global "private" constant @"odd \"name\"" : memref<2xi16> = dense<[1, -2]>
// CHECK: @zeros = global [4000000 x i8] zeroinitializer, align 64
memref.global @zeros : memref<1000000xf32> = dense<0.0> {alignment = 64}
// CHECK: @outside = external global [8 x i8]
memref.global @outside : memref<f64>

// CHECK: declare { ptr, ptr, i64, i64, i64 } @signatures(ptr noalias, ptr, ptr, i64, i64, i64, i64, i64, i64, <6 x float>)
func.func private @signatures(memref<4x4xf32> {llvm.noalias}, memref<?x4xf32>, index, vector<2x3xf32>) -> memref<?xi8>

// CHECK-LABEL: define double @flags(
// CHECK: add nuw nsw i32
// CHECK-NEXT: mul i32
// CHECK-NEXT: sdiv exact i32
// CHECK-NEXT: fmul nnan contract double %{{.*}}, 0x3FF8000000000000
// CHECK-NEXT: fadd double
// CHECK-NEXT: call afn double @llvm.exp(
// CHECK-NEXT: call double @erf(
func.func @flags(%i: i32, %x: f64) -> f64 {
  %a = arith.addi %i, %i overflow<nsw, nuw> : i32
  %b = arith.muli %a, %i : i32
  %c = arith.divsi %b, %i exact : i32
  %k = arith.constant 1.5 : f64
  %d = arith.mulf %x, %k fastmath<nnan, contract> : f64
  %e = arith.addf %d, %x : f64
  %f = math.exp %e fastmath<afn> : f64
  %g = math.erf %f : f64
  return %g : f64
}

// CHECK-LABEL: define void @vectors_stay(
// CHECK: load <8 x float>, ptr %{{.*}}, align 4
// CHECK: call <8 x float> @llvm.fma(
// CHECK: call void @llvm.masked.store(
func.func @vectors_stay(%m: memref<64xf32>, %i: index) {
  %v = vector.load %m[%i] : memref<64xf32>, vector<8xf32>
  %w = vector.fma %v, %v, %v : vector<8xf32>
  %mask = vector.create_mask %i : vector<8xi1>
  vector.maskedstore %m[%i], %mask, %w : memref<64xf32>, vector<8xi1>, vector<8xf32>
  return
}

// CHECK-LABEL: define i32 @two_edges_to_one_block(
// CHECK: br i1 %v0, label %b1, label %[[NO:.*]]
// CHECK: phi i32 [%v1, %b0], [%v2, %[[NO]]]
func.func @two_edges_to_one_block(%c: i1, %a: i32, %b: i32) -> i32 {
  cf.cond_br %c, ^join(%a : i32), ^join(%b : i32)
^join(%x: i32):
  return %x : i32
}

// CHECK-LABEL: define void @stack_buffers(
// CHECK-NEXT: b0:
// CHECK-DAG: alloca i8, i64 16
// CHECK-DAG: alloca i8, i64 24
// CHECK: br
func.func @stack_buffers() {
  affine.for %i = 0 to 4 {
    %each_time = memref.alloca() : memref<6xf32>
  }
  %once = memref.alloca() : memref<4xf32>
  return
}

// CHECK-LABEL: @first_of_equal_cases(
// CHECK: switch i8 %v0, label %[[END:.*]] [
// CHECK-NEXT: i8 -1, label %[[END]]
// CHECK-NEXT: ]
func.func @first_of_equal_cases(%x: i8) -> i8 {
  cf.switch %x : i8, [default: ^end(%x : i8), -1: ^end(%x : i8), -1: ^never(%x : i8)]
^never(%y: i8):
  cf.br ^end(%y : i8)
^end(%z: i8):
  return %z : i8
}

func.func @text() {
  vector.print str "50% \"off\"\n"
  return
}
