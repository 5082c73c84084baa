// RUN: xopt %s --check-passes --cse --canonicalize --eliminate-empty-tensors --convert-tensor-to-linalg --one-shot-bufferize --cse

// The checker holds each of these to what it did.

#all = affine_map<(i) -> (i)>
!t = tensor<3xindex>

func.func @index_of_each_loop(%t: !t) -> !t {
  %c2 = arith.constant 2 : index
  %outer = linalg.generic {indexing_maps = [#all], iterator_types = ["parallel"]} outs(%t : !t) {
  ^bb0(%a: index):
    %i = linalg.index 0 : index
    %inner = linalg.generic {indexing_maps = [#all], iterator_types = ["parallel"]} outs(%t : !t) {
    ^bb0(%b: index):
      %j = linalg.index 0 : index
      %sum = arith.addi %i, %j : index
      linalg.yield %sum : index
    } -> !t
    %last = tensor.extract %inner[%c2] : !t
    linalg.yield %last : index
  } -> !t
  return %outer : !t
}

func.func @padding_loads(%t: !t, %m: memref<index>, %x: index) -> (tensor<4xindex>, tensor<4xindex>) {
  %before = tensor.pad %t low[1] high[0] {
  ^bb0(%i: index):
    %v = memref.load %m[] : memref<index>
    tensor.yield %v : index
  } : !t to tensor<4xindex>
  memref.store %x, %m[] : memref<index>
  %after = tensor.pad %t low[1] high[0] {
  ^bb0(%i: index):
    %v = memref.load %m[] : memref<index>
    tensor.yield %v : index
  } : !t to tensor<4xindex>
  return %before, %after : tensor<4xindex>, tensor<4xindex>
}

func.func @changed_after_it_is_stored(%m: memref<3xindex>, %x: index, %y: index) -> !t {
  %c0 = arith.constant 0 : index
  %empty = tensor.empty() : !t
  %xs = linalg.fill ins(%x : index) outs(%empty : !t) -> !t
  bufferization.materialize_in_destination %xs in restrict writable %m : (!t, memref<3xindex>) -> ()
  %changed = tensor.insert %y into %xs[%c0] : !t
  return %changed : !t
}

func.func @snapshot(%m: memref<index>, %x: index) -> index {
  %t = bufferization.to_tensor %m : memref<index> to tensor<index>
  %old = bufferization.to_buffer %t read_only : tensor<index> to memref<index>
  memref.store %x, %m[] : memref<index>
  %copy = memref.alloca() : memref<index>
  memref.copy %old, %copy : memref<index> to memref<index>
  %v = memref.load %copy[] : memref<index>
  return %v : index
}

func.func @negative_padding(%t: !t, %x: index, %is_run: i1) {
  scf.if %is_run {
    %c0 = arith.constant 0 : index
    %p = tensor.pad %t low[-1] high[1] { ^bb0(%i: index): tensor.yield %x : index } : !t to !t
    %v = tensor.extract %p[%c0] : !t
    vector.print %v : index
  }
  return
}
