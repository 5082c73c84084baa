// RUN: xopt %s --split-input-file --verify-diagnostics

func.func @f(%x: i32, %c: i1, %v: vector<4xi32>, %m: memref<?xi32>) {
// expected-error @below {{compares 'i32' with 'i1'}}
  %r = stmt.lt %x, %c : i32, i1
  return
}

// -----

func.func @f(%x: i32, %c: i1, %v: vector<4xi32>, %m: memref<?xi32>) {
// expected-error @below {{cannot convert 'i32' to 'vector<4xi8>'}}
  %r = stmt.cast %x : i32 to vector<4xi8>
  return
}

// -----

func.func @f(%x: i32, %c: i1, %v: vector<4xi32>, %m: memref<?xi32>) {
// expected-error @below {{cannot read 'i32' as 'f64'}}
  %r = stmt.reinterpret %x : i32 to f64
  return
}

// -----

func.func @f(%x: i32, %c: i1, %v: vector<4xi32>, %m: memref<?xi32>) {
// expected-error @below {{cannot fill 'vector<6xi32>' with copies of 'vector<4xi32>'}}
  %r = stmt.broadcast %v : vector<4xi32> to vector<6xi32>
  return
}

// -----

func.func @f(%x: i32, %c: i1, %v: vector<4xi32>, %m: memref<?xi32>) {
// expected-error @below {{mixes element types}}
  %r = stmt.shuffle %v [0] : (vector<4xi32>) -> i8
  return
}

// -----

func.func @f(%x: i32, %c: i1, %v: vector<4xi32>, %m: memref<?xi32>) {
// expected-error @below {{needs an index for each lane of its result}}
  %r = stmt.shuffle %v [0, 1] : (vector<4xi32>) -> i32
  return
}

// -----

func.func @f(%x: i32, %c: i1, %v: vector<4xi32>, %m: memref<?xi32>) {
// expected-error @below {{cannot reduce 'vector<4xi32>' to 'i32'}}
  %r = stmt.reduce and %v : vector<4xi32> to i32
  return
}

// -----

func.func @f(%x: i32, %c: i1, %v: vector<4xi32>, %m: memref<?xi32>) {
// expected-error @below {{cannot reach 'f32' in 'memref<?xi32>' with 1 subscripts}}
  %r = stmt.load %m[%x] : memref<?xi32>, i32 -> f32
  return
}

// -----

func.func @f(%x: i32, %c: i1, %v: vector<4xi32>, %m: memref<?xi32>) {
// expected-error @below {{needs 4 lanes in its subscripts and its mask}}
  stmt.store %v, %m[%x] : vector<4xi32>, memref<?xi32>, i32
  return
}

// -----

func.func @f(%x: i32, %c: i1, %v: vector<4xi32>, %m: memref<?xi32>) {
// expected-error @below {{has a negative modulus}}
  %r = stmt.load %m[%x] {modulus = -1, remainder = 0} : memref<?xi32>, i32 -> i32
  return
}

// -----

func.func @f(%x: i32, %c: i1, %v: vector<4xi32>, %m: memref<?xi32>) {
// expected-error @below {{has no value after its 1 subscripts}}
  stmt.provide %m rank 1 (%x) if %c : memref<?xi32>, i1, i32
  return
}

// -----

func.func @f(%x: i32, %c: i1, %v: vector<4xi32>, %m: memref<?xi32>) {
// expected-error @below {{has a subscript that is no integer}}
  stmt.provide %m rank 1 (%m, %x) if %c : memref<?xi32>, i1, memref<?xi32>, i32
  return
}

// -----

func.func @f(%x: i32, %c: i1, %v: vector<4xi32>, %m: memref<?xi32>) {
// expected-error @below {{must give a 'memref<?xT>'}}
  %r = stmt.allocate "t"[%x] if %c : memref<4xi32>
  return
}

// -----

func.func @f(%x: i32, %c: i1, %v: vector<4xi32>, %m: memref<?xi32>) {
// expected-error @below {{needs a start and an extent per dimension}}
  stmt.prefetch "t" at "i" from "i" (%x)
  return
}

// -----

func.func @f(%x: i32, %c: i1, %v: vector<4xi32>, %m: memref<?xi32>) {
// expected-error @below {{needs an array of the box's rank}}
  stmt.realize "t" (%x, %x) if %c {
  }
  return
}

// -----

func.func @f(%x: i32, %c: i1, %v: vector<4xi32>, %m: memref<?xi32>) {
// expected-error @below {{needs one 'i32' as its body's argument}}
  stmt.for serial "i" from %x count %x {
  }
  return
}

// -----

func.func @f(%x: i32, %c: i1, %v: vector<4xi32>, %m: memref<?xi32>) {
// expected-error @below {{needs an 'else' to give a result}}
  %r = stmt.if %c -> i32 {
    stmt.yield %x : i32
  }
  return
}

// -----

func.func @f(%x: i32, %c: i1, %v: vector<4xi32>, %m: memref<?xi32>) {
  stmt.assert %c else {
// expected-error @below {{does not give what 'stmt.assert' takes}}
    stmt.yield
  }
  return
}

// -----

func.func @one_lane(%v: vector<1xi32>) {
  // expected-error @below {{vector of 2 to 65535 of them}}
  %sum = stmt.add %v, %v : vector<1xi32>
  return
}
