// RUN: xopt --load-dialect=%S/shop.td -I %S %s --split-input-file --verify-diagnostics

func.func @element(%stock: tensor<4xf32>) {
  // expected-error @+1 {{operand #0 must be tensor of i16}}
  %0 = shop.count %stock step 1 : tensor<4xf32>
  return
}

// -----

func.func @attribute(%stock: tensor<4xi16>) {
  // expected-error @+1 {{attribute 'step' failed to satisfy constraint: a positive count}}
  %0 = "shop.count"(%stock) <{step = 0 : i32}> : (tensor<4xi16>) -> i32
  return
}

// -----

func.func @rule(%price: !shop.price<i64>) {
  // expected-error @+1 {{failed to verify that it gives the price's amount}}
  %0 = "shop.amount"(%price) : (!shop.price<i64>) -> i32
  return
}

// -----

func.func @false_and_unknown(%x: f32) {
  // expected-error @+1 {{operand #0 must be fragile}}
  %0 = "shop.wrap"(%x, %x) : (f32, f32) -> !shop.box<>
  return
}

// -----

func.func @text_has_a_name(%x: i8) {
  // expected-error @+1 {{result #0 must be box}}
  %0 = "shop.wrap"(%x, %x) : (i8, i8) -> !shop.boxes<>
  return
}

// -----

// expected-error @+1 {{expects parent op 'shop.aisle'}}
"shop.close"() : () -> ()

// -----

// expected-error @+1 {{region #0 ('body') failed to verify constraint: a block}}
"shop.aisle"() <{sym_name = "empty"}> ({}) : () -> ()

// -----

// expected-error @+1 {{needs C++: the directive `custom<Layers>($item, $paper)`}}
%0 = shop.wrap %a, %b

// -----

// expected-error @+1 {{needs C++: the inference `type($item)`}}
%0 = shop.open %a

// -----

// expected-error @+1 {{needs '!shop.box' written in full}}
shop.drop %a : <3 by 4>
