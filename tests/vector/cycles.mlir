// RUN: xopt %s --allow-unregistered-dialect --canonicalize | FileCheck %s

// In a graph region a vector may be made of itself, and the search for its origin has to end.

// CHECK: vector.extract
// CHECK: "test.use"
%element = vector.extract %row[0] : i8 from vector<2xi8>
%rows = vector.broadcast %row : vector<2xi8> to vector<3x2xi8>
%row = vector.extract %rows[1] : vector<2xi8> from vector<3x2xi8>
"test.use"(%element) : (i8) -> ()

// CHECK: "test.turned"
%turned = vector.transpose %back, [1, 0] : vector<2x2xi8> to vector<2x2xi8>
%back = vector.transpose %turned, [1, 0] : vector<2x2xi8> to vector<2x2xi8>
%flat = vector.shape_cast %square : vector<2x2xi8> to vector<4xi8>
%square = vector.shape_cast %flat : vector<4xi8> to vector<2x2xi8>
%lane = vector.extract %turned[0, 1] : i8 from vector<2x2xi8>
"test.turned"(%lane, %flat) : (i8, vector<4xi8>) -> ()
