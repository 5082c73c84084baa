// RUN: xopt %s --allow-unregistered-dialect --verify-roundtrip | FileCheck %s

// CHECK: #tile = 4 : i64
// CHECK: #distinct = distinct[0]<1 : i8>
// CHECK: #map = affine_map<(d0)[s0] -> (d0 mod 4 + s0)>
// CHECK: #set = affine_set<(d0) : (-d0 + 7 >= 0, d0 - 1 == 0)>
#tile = 4

// CHECK: a = -1 : i8, b = 255 : ui8, c = true, d = [1, 2 : i32, 5.000000e-01], e = -36893488147419103232 : i66
"t.numbers"() {a = 255 : i8, b = 0xFF : ui8, c = 1 : i1, d = [1, 2 : i32, 0.5], e = 36893488147419103232 : i66} : () -> ()

// CHECK: a = 0x7F800000 : f32, b = 0.333333343 : f32, c = 4.480000e+02 : f8E4M3FN
"t.floats"() {a = 1.0e99 : f32, b = 0.33333333333 : f32, c = 450.0 : f8E4M3FN} : () -> ()

// CHECK: a = "q\22\0A\C3\A9\FF", "not a word", s = @outer::@"in ner"
"t.text"() {a = "q\"\né\FF", "not a word", s = @outer::@"in ner"} : () -> ()

// CHECK{LITERAL}: a = dense<[[1, 2], [3, 4]]> : tensor<2x2xi8>, b = dense<7> : vector<2xi8>
// CHECK-SAME: c = dense<[true, false, true]> : tensor<3xi1>, d = dense<(1,2)> : tensor<1xcomplex<i8>>
// CHECK-SAME: e = dense<1.000000e+00> : tensor<100000x100000x100000xf32>, f = dense<> : tensor<0xf32>
"t.dense"() {a = dense<"0x01020304"> : tensor<2x2xi8>, b = dense<[7, 7]> : vector<2xi8>,
             c = dense<"0x05"> : tensor<3xi1>, d = dense<[(1, 2)]> : tensor<1xcomplex<i8>>,
             e = dense<1.0> : tensor<100000x100000x100000xf32>, f = dense<> : tensor<0xf32>} : () -> ()

// CHECK{LITERAL}: a = sparse<[[0, 1]], 5> : tensor<2x2xi32>, b = array<i16: -1, 2>, c = dense<["x", "y"]>
// CHECK-SAME: d = dense_resource<used> : tensor<1xi8>, e = strided<[?, 1], offset: 3>
"t.more"() {a = sparse<[[0, 1]], [5]> : tensor<2x2xi32>, b = array<i16: 65535, 2>, c = dense<["x", "y"]> : tensor<2x!t.s>,
            d = dense_resource<used> : tensor<1xi8>, e = strided<[?, 1], offset: 3>} : () -> ()

// CHECK: a = #distinct, b = distinct[1]<>, c = #map, d = #set
"t.aliased"() {a = distinct[7]<1 : i8>, b = distinct[3]<>,
               c = affine_map<(i)[n] -> (n + (i - (i floordiv 4) * 4))>, d = affine_set<(i) : (i <= 7, i == 1)>} : () -> ()

// CHECK: <{p = 1 : i64}> {a = #t.size<#tile -> "}">, b = #t<"a b"> : i8} : () -> !t.box<4x?>
%0 = "t.foreign"() <{p = 1}> {a = #t.size<#tile -> "}">, b = #t<"a b"> : i8} : () -> !t<box<4x?>>

// CHECK: (si8, tensor<*xbf16>, tensor<?x0xf32, "e">, vector<2x[4]xindex>, memref<2xf32>, memref<*xi1, 3>, tuple<none>)
%1:7 = "t.types"() : () -> (si8, tensor<*xbf16>, tensor<? x 0xf32, "e">, vector<2x[4]xindex>,
                            memref<2xf32, affine_map<(i) -> (i)>, 0>, memref<*xi1, 3>, tuple<none>)

// CHECK: used: "0x010000002A"
// CHECK-NOT: unused
// CHECK: external_resources
// CHECK: flag: true
{-# dialect_resources: { builtin: { used: "0x010000002a", unused: "0x0100000000" } }, external_resources: { tool: { flag: true } } #-}
