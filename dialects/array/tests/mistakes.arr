// RUN: xopt %s --split-input-file --convert-array-to-loops --verify-diagnostics=only-expected

def dot(x, y) = sum(x * y) // expected-error {{the shapes [2] and [3] do not match}}
show dot([1, 2], [1, 2, 3])
// -----
let unused = flip(flip({a: 1})) // expected-error {{expected an array}}
// -----
show {a: 1}.b // expected-error {{this record has no 'b'}}
// -----
show [1].a // expected-error {{only a record has members}}
// -----
show {a: 1} // expected-error {{expected an array, but this is a '!array.record<"a" : tensor<f64>>'}}
// -----
show sum(1) // expected-error {{a single number has no axis}}
// -----
show [[1], [2, 3]] // expected-error {{these rows differ in shape}}
// -----
def again(x) = again(x) // expected-error {{'again' is not defined}}
// -----
let outer = 1
def f(x) = outer // expected-error {{'outer' is not defined}}
// -----
def sum(x) = x // expected-error {{there is a 'sum' already}}
// -----
def f(x, x) = x // expected-error {{a name that is not in this list yet}}
// -----
show flip(1, 2) // expected-error {{'flip' takes 1, but is given 2}}
// -----
show 1.2.3 // expected-error {{expected a number}}
