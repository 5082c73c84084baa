// RUN: xopt %s --emit=llvm | FileCheck %s
// RUN: xopt %s --emit=llvm -g | FileCheck %s --check-prefix=LINES

!entry = !llvm.struct<"my entry", (ptr, array<2 x i16>)>
#root = #llvm.tbaa_root<id = "root">
#int = #llvm.tbaa_type_desc<id = "in\"t", members = {<#root, 0>}>
#tag = #llvm.tbaa_tag<base_type = #int, access_type = #int, offset = 0>

// CHECK: target datalayout = "e-i64:64:64-n8:32"
// CHECK: %"my entry" = type { ptr, [2 x i16] }
module attributes {dlti.dl_spec = #dlti.dl_spec<
    "dlti.endianness" = "little", i64 = dense<64> : vector<2xi64>, "dlti.legal_int_widths" = array<i32: 8, 32>>} {

// CHECK: @"a\22b" = private unnamed_addr constant [3 x i8] c"\0A\22\00", section ".text\0A", align 2
llvm.mlir.global private unnamed_addr constant @"a\"b"("\0A\"\00") {section = ".text\0A", alignment = 2}
// CHECK: @local = external thread_local global i32{{$}}
llvm.mlir.global external thread_local @local() : i32
// CHECK: @grid = weak hidden global [2 x [1 x float]] {{\[}}[1 x float] [float 0x3FF0000000000000], [1 x float] [float 0xC000000000000000]]
llvm.mlir.global weak hidden @grid(dense<[[1.0], [-2.0]]> : tensor<2x1xf32>) : !llvm.array<2 x array<1 x f32>>

// CHECK: @table = global %"my entry" { ptr getelementptr inbounds (i8, ptr @grid, i32 4), [2 x i16] [i16 zeroinitializer, i16 6] }
llvm.mlir.global @table() : !entry {
  %grid = llvm.mlir.addressof @grid : !llvm.ptr
  %second = llvm.getelementptr inbounds %grid[4] : (!llvm.ptr) -> !llvm.ptr, i8
  %three = llvm.mlir.constant(3 : index) : i16
  %six = llvm.add %three, %three : i16
  %0 = llvm.mlir.zero : !entry
  %1 = llvm.insertvalue %second, %0[0] : !entry
  %2 = llvm.insertvalue %six, %1[1, 1] : !entry
  llvm.return %2 : !entry
}

// CHECK: declare noalias ptr @make(i64 noundef, ptr byval(i32) captures(none), ...) nounwind cold allocsize(0) "key"="a\22"
llvm.func @make(i64 {llvm.noundef}, !llvm.ptr {llvm.byval = i32, llvm.nocapture}, ...) -> (!llvm.ptr {llvm.noalias})
    attributes {no_unwind, passthrough = ["cold", ["allocsize", "4294967295"], ["key", "a\""]]}

// Two ways to one block with different values need a block between.
// CHECK-LABEL: define internal i32 @count(ptr %v0, i1 %v1) {
// CHECK:         br i1 %v1, label %b1, label %b0.1
// CHECK-NEXT:  b0.1:
// CHECK-NEXT:    br label %b1
// CHECK:         %v2 = phi i32 [0, %b0], [1, %b0.1], [%v4, %b1]
// CHECK-NEXT:    %v3 = load volatile i32, ptr %v0, align 4, !tbaa ![[TAG:[0-9]+]]
// CHECK-NEXT:    %v4 = add nsw i32 %v2, %v3
// CHECK:         ], !prof !{!"branch_weights", i32 1, i32 9}
// CHECK:         br label %b3, !llvm.loop ![[LOOP:[0-9]+]]
// CHECK-DAG:   ![[TAG]] = !{![[INT:[0-9]+]], ![[INT]], i64 0}
// CHECK-DAG:   = !{!"in\22t", !{{[0-9]+}}, i64 0}
// CHECK-DAG:   ![[LOOP]] = distinct !{![[LOOP]], !{!"llvm.loop.unroll.disable"}, !{!"llvm.loop.mustprogress"}}
// LINES: ![[F:[0-9]+]] = distinct !DISubprogram(name: "count", file: !DIFile(filename: "count.c", directory: ""), line: 3,
// LINES: define internal i32 @count(ptr %v0, i1 %v1) !dbg ![[F]]
// LINES: add nsw i32 %v2, %v3, !dbg !DILocation(line: 5, column: 9, scope: ![[F]])
llvm.func internal @count(%p: !llvm.ptr, %c: i1) -> i32 {
  %zero = llvm.mlir.constant(0 : i32) : i32
  %one = llvm.mlir.constant(1 : i32) : i32
  llvm.cond_br %c, ^body(%zero : i32), ^body(%one : i32)
^body(%sum: i32):
  %x = llvm.load volatile %p {alignment = 4, tbaa = [#tag]} : !llvm.ptr -> i32
  %next = llvm.add %sum, %x overflow<nsw> : i32 loc(callsite("add.h":1:1 at "count.c":5:9))
  llvm.switch %x : i32, ^spin [7: ^body(%next : i32)] {branch_weights = array<i32: 1, 9>}
^spin:
  llvm.br ^forever
^forever:
  llvm.br ^forever {loop_annotation = #llvm.loop_annotation<unroll = <disable = true>, mustProgress = true>}
} loc("count.c":3:1)
}
