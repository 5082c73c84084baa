llvm.func @xopt.serve(i64, !llvm.ptr, i64, !llvm.ptr)
llvm.func @xopt.c._setjmp(!llvm.ptr) -> i32
llvm.func internal @xopt.gate(%jump: !llvm.ptr, %function: !llvm.ptr, %a: i64, %b: i64, %c: i64) {
  %has_failed = llvm.call @xopt.c._setjmp(%jump) : (!llvm.ptr) -> i32
  %no = llvm.mlir.constant(0 : i32) : i32
  %is_first = llvm.icmp "eq" %has_failed, %no : i32
  llvm.cond_br %is_first, ^call, ^done
^call:
  llvm.call %function(%a, %b, %c) : !llvm.ptr, (i64, i64, i64) -> ()
  llvm.br ^done
^done:
  llvm.return
}
