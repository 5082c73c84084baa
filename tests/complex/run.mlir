// RUN: xopt %s | xopt --mlir-print-op-generic | xopt --run=main --engine=interp | FileCheck %s
// RUN: xopt %s --convert-complex-to-standard --run=main --engine=interp | FileCheck %s
// RUN: xopt %s --run=main | FileCheck %s

!z = complex<f64>

func.func private @show(%z: !z) {
  %re = complex.re %z : !z
  %im = complex.im %z : !z
  %parts = vector.from_elements %re, %im : vector<2xf64>
  vector.print %parts : vector<2xf64>
  return
}

func.func @main() {
  %a = complex.constant [3.0, -4.0] : !z
  %b = complex.constant [0.5, 2.0] : !z
  // CHECK: ( -3, 4 )
  %neg = complex.neg %a : !z
  call @show(%neg) : (!z) -> ()
  // CHECK-NEXT: ( 3, 4 )
  %conj = complex.conj %a : !z
  call @show(%conj) : (!z) -> ()
  // CHECK-NEXT: ( 0.6, -0.8 )
  %sign = complex.sign %a : !z
  call @show(%sign) : (!z) -> ()
  // CHECK-NEXT: ( -13.1288, 15.2008 )
  %exp = complex.exp %a : !z
  call @show(%exp) : (!z) -> ()
  // CHECK-NEXT: ( -14.1288, 15.2008 )
  %expm1 = complex.expm1 %a : !z
  call @show(%expm1) : (!z) -> ()
  // CHECK-NEXT: ( 1.60944, -0.927295 )
  %log = complex.log %a : !z
  call @show(%log) : (!z) -> ()
  // CHECK-NEXT: ( 1.73287, -0.785398 )
  %log1p = complex.log1p %a : !z
  call @show(%log1p) : (!z) -> ()
  // CHECK-NEXT: ( 2, -1 )
  %sqrt = complex.sqrt %a : !z
  call @show(%sqrt) : (!z) -> ()
  // CHECK-NEXT: ( 0.4, 0.2 )
  %rsqrt = complex.rsqrt %a : !z
  call @show(%rsqrt) : (!z) -> ()
  // CHECK-NEXT: ( 3.85374, 27.0168 )
  %sin = complex.sin %a : !z
  call @show(%sin) : (!z) -> ()
  // CHECK-NEXT: ( -27.0349, 3.85115 )
  %cos = complex.cos %a : !z
  call @show(%cos) : (!z) -> ()
  // CHECK-NEXT: ( -0.000187346, -0.999356 )
  %tan = complex.tan %a : !z
  call @show(%tan) : (!z) -> ()
  // CHECK-NEXT: ( 1.00071, -0.00490826 )
  %tanh = complex.tanh %a : !z
  call @show(%tanh) : (!z) -> ()
  // CHECK-NEXT: ( 3.5, -2 )
  %add = complex.add %a, %b : !z
  call @show(%add) : (!z) -> ()
  // CHECK-NEXT: ( 2.5, -6 )
  %sub = complex.sub %a, %b : !z
  call @show(%sub) : (!z) -> ()
  // CHECK-NEXT: ( 9.5, 4 )
  %mul = complex.mul %a, %b : !z
  call @show(%mul) : (!z) -> ()
  // CHECK-NEXT: ( -1.52941, -1.88235 )
  %div = complex.div %a, %b : !z
  call @show(%div) : (!z) -> ()
  // CHECK-NEXT: ( -13.2333, 5.38346 )
  %pow = complex.pow %a, %b : !z
  call @show(%pow) : (!z) -> ()
  // CHECK-NEXT: ( 1.85064, -0.307051 )
  %atan2 = complex.atan2 %a, %b : !z
  call @show(%atan2) : (!z) -> ()
  %three = arith.constant 3 : i32
  // CHECK-NEXT: ( -117, -44 )
  %powi = complex.powi %a, %three : !z, i32
  call @show(%powi) : (!z) -> ()
  %abs = complex.abs %a : !z
  %angle = complex.angle %a : !z
  // CHECK-NEXT: ( 5, -0.927295 )
  %polar = complex.create %abs, %angle : !z
  call @show(%polar) : (!z) -> ()
  // Its squares would overflow.
  %huge = complex.constant [3.0e300, 4.0e300] : !z
  // CHECK-NEXT: ( 1, 0 )
  %one = complex.div %huge, %huge : !z
  call @show(%one) : (!z) -> ()
  // CHECK-NEXT: ( 0, 1 )
  %eq = complex.eq %a, %conj : !z
  %neq = complex.neq %a, %conj : !z
  %both = vector.from_elements %eq, %neq : vector<2xi1>
  vector.print %both : vector<2xi1>
  return
}
