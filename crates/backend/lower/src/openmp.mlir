llvm.func @xopt.c.__kmpc_fork_call(!llvm.ptr, i32, !llvm.ptr, ...)
llvm.func @xopt.c.__kmpc_dispatch_init_8u(!llvm.ptr, i32, i32, i64, i64, i64, i64)
llvm.func @xopt.c.__kmpc_dispatch_next_8u(!llvm.ptr, i32, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> i32

llvm.mlir.global private constant @xopt.source(";unknown;unknown;0;0;;\00")
llvm.mlir.global private constant @xopt.place() : !llvm.struct<(array<4 x i32>, ptr)> {
  %empty = llvm.mlir.zero : !llvm.struct<(array<4 x i32>, ptr)>
  %numbers = llvm.mlir.constant(dense<[0, 2, 0, 22]> : tensor<4xi32>) : !llvm.array<4 x i32>
  %source = llvm.mlir.addressof @xopt.source : !llvm.ptr
  %head = llvm.insertvalue %numbers, %empty[0] : !llvm.struct<(array<4 x i32>, ptr)>
  %place = llvm.insertvalue %source, %head[1] : !llvm.struct<(array<4 x i32>, ptr)>
  llvm.return %place : !llvm.struct<(array<4 x i32>, ptr)>
}

llvm.func internal @xopt.worker(%thread: !llvm.ptr, %bound: !llvm.ptr, %task: !llvm.ptr, %environment: !llvm.ptr, %count: i64) {
  %one = llvm.mlir.constant(1 : i64) : i64
  %is_last = llvm.alloca %one x i32 : (i64) -> !llvm.ptr
  %first = llvm.alloca %one x i64 : (i64) -> !llvm.ptr
  %last = llvm.alloca %one x i64 : (i64) -> !llvm.ptr
  %stride = llvm.alloca %one x i64 : (i64) -> !llvm.ptr
  %place = llvm.mlir.addressof @xopt.place : !llvm.ptr
  %id = llvm.load %thread : !llvm.ptr -> i32
  %guided = llvm.mlir.constant(36 : i32) : i32
  llvm.call @xopt.c.__kmpc_dispatch_init_8u(%place, %id, %guided, %one, %count, %one, %one) : (!llvm.ptr, i32, i32, i64, i64, i64, i64) -> ()
  llvm.br ^ask
^ask:
  %answer = llvm.call @xopt.c.__kmpc_dispatch_next_8u(%place, %id, %is_last, %first, %last, %stride) : (!llvm.ptr, i32, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> i32
  %none = llvm.mlir.constant(0 : i32) : i32
  %is_done = llvm.icmp "eq" %answer, %none : i32
  llvm.cond_br %is_done, ^done, ^work
^work:
  %number = llvm.load %first : !llvm.ptr -> i64
  %start = llvm.sub %number, %one : i64
  %end = llvm.load %last : !llvm.ptr -> i64
  llvm.call %task(%environment, %start, %end) : !llvm.ptr, (!llvm.ptr, i64, i64) -> ()
  llvm.br ^ask
^done:
  llvm.return
}

llvm.func internal @xopt.fork(%task: !llvm.ptr, %environment: !llvm.ptr, %count: i64) {
  %place = llvm.mlir.addressof @xopt.place : !llvm.ptr
  %worker = llvm.mlir.addressof @xopt.worker : !llvm.ptr
  %three = llvm.mlir.constant(3 : i32) : i32
  llvm.call @xopt.c.__kmpc_fork_call(%place, %three, %worker, %task, %environment, %count) vararg(!llvm.func<void (ptr, i32, ptr, ...)>) : (!llvm.ptr, i32, !llvm.ptr, !llvm.ptr, !llvm.ptr, i64) -> ()
  llvm.return
}
