// RUN: xopt %s --inline --check-passes | FileCheck %s --check-prefix=INLINE
// RUN: xopt %s --sccp --check-passes | FileCheck %s --check-prefix=SCCP
// RUN: xopt %s --cse --symbol-dce | FileCheck %s --check-prefix=CSE

#scope = #llvm.alias_scope<id = distinct[0]<>, domain = <id = distinct[1]<>>>
llvm.func @keep(!llvm.ptr)
llvm.func @setjmp(!llvm.ptr) attributes {passthrough = ["returns_twice"]}

llvm.func @seven() -> i8 {
  %x = llvm.mlir.constant(7 : i8) : i8
  llvm.return %x : i8
}
llvm.func weak @replaceable() -> i8 {
  %x = llvm.mlir.constant(8 : i8) : i8
  llvm.return %x : i8
}
llvm.func @promises(%p: !llvm.ptr, %x: i8) {
  llvm.store %x, %p {noalias_scopes = [#scope]} : i8, !llvm.ptr
  llvm.call tail @keep(%p) : (!llvm.ptr) -> ()
  llvm.return
}
llvm.func @variadic(...) { llvm.return }
llvm.func @jumps(%p: !llvm.ptr) {
  llvm.call @setjmp(%p) : (!llvm.ptr) -> ()
  llvm.return
}
llvm.func @wide() attributes {target_features = #llvm.target_features<["+avx2"]>} { llvm.return }

// The argument is a copy, and so not the address that is passed.
// SCCP-LABEL: @copies
// SCCP: llvm.store %arg1, %arg0
llvm.func @copies(%p: !llvm.ptr {llvm.byval = i8}, %x: i8) attributes {sym_visibility = "private"} {
  llvm.store %x, %p : i8, !llvm.ptr
  llvm.return
}

// CSE-NOT: @unused
// CSE: @state
llvm.mlir.global internal @unused(0 : i8) {sym_visibility = "private"} : i8
llvm.mlir.global internal @state(0 : i8) {sym_visibility = "private"} : i8

// INLINE-LABEL: @caller
// INLINE-NOT: @seven
// INLINE:      llvm.call @replaceable
// INLINE-NEXT: llvm.store %{{[0-9]+}}, %{{[0-9]+}} : i8
// INLINE-NEXT: llvm.call @keep
// INLINE-NEXT: llvm.call @variadic
// INLINE-NEXT: llvm.call @jumps
// INLINE-NEXT: llvm.call @wide
// INLINE-NEXT: llvm.call @copies
// SCCP-LABEL: @caller
// SCCP: %[[SEVEN:.*]] = llvm.mlir.constant(7 : i8)
// SCCP: %[[ANY:.*]] = llvm.call @replaceable
// SCCP: llvm.add %[[ANY]], %[[SEVEN]]
llvm.func @caller() -> i8 {
  %p = llvm.mlir.addressof @state : !llvm.ptr
  %a = llvm.call @seven() : () -> i8
  %b = llvm.call @replaceable() : () -> i8
  llvm.call @promises(%p, %a) : (!llvm.ptr, i8) -> ()
  llvm.call @variadic() vararg(!llvm.func<void (...)>) : () -> ()
  llvm.call @jumps(%p) : (!llvm.ptr) -> ()
  llvm.call @wide() : () -> ()
  llvm.call @copies(%p, %b) : (!llvm.ptr, i8) -> ()
  %sum = llvm.add %b, %a : i8
  llvm.return %sum : i8
}

// CSE-LABEL: @loads
// CSE-NEXT: %[[X:.*]] = llvm.load %arg0 :
// CSE-NEXT: llvm.load volatile
// CSE-NEXT: llvm.load volatile
// CSE-NEXT: %[[Y:.*]] = llvm.load %arg0 :
// CSE-NEXT: llvm.call @variadic(%[[X]], %[[X]], %[[Y]])
llvm.func @loads(%p: !llvm.ptr) {
  %a = llvm.load %p : !llvm.ptr -> i8
  %b = llvm.load %p : !llvm.ptr -> i8
  llvm.load volatile %p : !llvm.ptr -> i8
  llvm.load volatile %p : !llvm.ptr -> i8
  %c = llvm.load %p : !llvm.ptr -> i8
  llvm.call @variadic(%a, %b, %c) vararg(!llvm.func<void (...)>) : (i8, i8, i8) -> ()
  llvm.return
}
