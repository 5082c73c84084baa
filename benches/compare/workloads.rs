//! Seeded modules in the shapes that compilers meet. A size is roughly the count of ops.

use fastrand::Rng;

type Generate = fn(usize) -> String;

pub(crate) const ALL: [(&str, Generate); 4] = [
    ("functions", functions),
    ("loops", loops),
    ("one-function", one_function),
    ("weights", weights),
];

/// One part for each `ops_in_part` of the size.
fn repeat(size: usize, ops_in_part: usize, part: impl Fn(&mut Rng, usize) -> String) -> String {
    let mut rng = Rng::with_seed(1);
    (0..size.div_ceil(ops_in_part)).map(|index| part(&mut rng, index)).collect()
}

/// A chain of integer ops with constants, identities and repeats, from `%a`, `%b` and `start` to
/// the value `%TAG`.
fn arithmetic(rng: &mut Rng, tag: &str, start: &str, count: usize) -> String {
    let (mut live, mut text) = (vec!["%a".to_string(), "%b".into(), start.into()], String::new());
    let mut earlier = "arith.muli %a, %b : i32".to_string();
    for left in (0..count).rev() {
        let name = if left == 0 { format!("%{tag}") } else { format!("%{tag}_{left}") };
        let last = &live[live.len() - 1];
        let other = &live[rng.usize(live.len().saturating_sub(12)..live.len() - 1)];
        let op = match rng.u8(..100) {
            0..15 => {
                let value = [0, 1, 2, 8, rng.u32(3..1000)][rng.usize(..5)];
                text += &format!("  {name}c = arith.constant {value} : i32\n");
                format!("arith.{} {last}, {name}c : i32", ["addi", "subi", "xori"][rng.usize(..3)])
            }
            15..25 => {
                text += &format!("  {name}r = {earlier}\n");
                format!("arith.addi {last}, {name}r : i32")
            }
            25..32 => {
                text += &format!("  {name}p = arith.cmpi slt, {last}, %a : i32\n");
                format!("arith.select {name}p, {last}, %b : i32")
            }
            _ => {
                let ops = ["addi", "subi", "muli", "andi", "ori", "xori", "maxsi", "minui"];
                earlier = format!("arith.{} {last}, {other} : i32", ops[rng.usize(..ops.len())]);
                earlier.clone()
            }
        };
        text += &format!("  {name} = {op}\n");
        live.push(name);
    }
    text
}

/// Many small functions without control flow.
fn functions(size: usize) -> String {
    repeat(size, 100, |rng, index| {
        let body = arithmetic(rng, "v", "%c", 75);
        format!(
            "func.func @f{index}(%a: i32, %b: i32, %c: i32) -> i32 {{\n{body}  return %v : i32\n}}\n"
        )
    })
}

/// Functions of `affine` and `scf` loops over buffers.
fn loops(size: usize) -> String {
    repeat(size, 100, |rng, index| {
        let (rows, columns) = (rng.u32(16..512), rng.u32(16..512));
        let ty = format!("memref<{rows}x{columns}xf32>");
        let nests = (0..4).map(|nest| {
            let (shift, weight) = (rng.u32(1..8), rng.f32());
            format!(
                "  affine.for %i = 0 to {rows} {{
    affine.for %j = 0 to min affine_map<()[n] -> (n, {columns} - {shift})>()[%n] {{
      %k = affine.apply affine_map<(j) -> (j + {shift})>(%j)
      %x = affine.load %A[%i, %k] : {ty}
      %y = affine.load %A[%i, %j + {shift}] : {ty}
      %weight = arith.constant {weight:.6} : f32
      %product = arith.mulf %x, %weight : f32
      %sum = arith.addf %product, %y : f32
      affine.store %sum, %B[%i, %j] : {ty}
    }}
  }}
  %zero{nest} = arith.constant 0 : index
  %one{nest} = arith.constant 1 : index
  %total{nest} = scf.for %i = %zero{nest} to %n step %one{nest} iter_args(%old = %s) -> f32 {{
    %row = arith.muli %i, %one{nest} : index
    %x = memref.load %B[%row, %zero{nest}] : {ty}
    %is_more = arith.cmpf ogt, %x, %s : f32
    %term = scf.if %is_more -> f32 {{
      memref.store %old, %A[%i, %one{nest}] : {ty}
      scf.yield %x : f32
    }} else {{
      scf.yield %s : f32
    }}
    %new = arith.addf %old, %term : f32
    scf.yield %new : f32
  }}
  memref.store %total{nest}, %B[%zero{nest}, %one{nest}] : {ty}\n"
            )
        });
        let body: String = nests.collect();
        format!(
            "func.func @f{index}(%A: {ty}, %B: {ty}, %n: index, %s: f32) {{\n{body}  return\n}}\n"
        )
    })
}

/// One function with many branches, where threads cannot help.
fn one_function(size: usize) -> String {
    let blocks = repeat(size, 100, |rng, at| {
        let (head, side, next) = (format!("h{at}"), format!("s{at}"), at + 1);
        let first = arithmetic(rng, &head, &format!("%in{at}"), 50);
        let second = arithmetic(rng, &side, &format!("%{head}"), 25);
        format!(
            "^h{at}(%in{at}: i32):\n{first}  %test{at} = arith.cmpi ult, %{head}, %b : i32
  cf.cond_br %test{at}, ^s{at}, ^h{next}(%{head} : i32)
^s{at}:\n{second}  memref.store %{side}, %cell[] : memref<i32>
  cf.br ^h{next}(%{side} : i32)\n"
        )
    });
    format!(
        "func.func @f(%a: i32, %b: i32, %cell: memref<i32>) -> i32 {{
  cf.br ^h0(%a : i32)\n{blocks}^h{}(%out: i32):\n  return %out : i32\n}}\n",
        size.div_ceil(100)
    )
}

/// A model's constants: large ones in hexadecimal, and small ones in decimal.
fn weights(size: usize) -> String {
    repeat(size, 1000, |rng, index| {
        let digits: String =
            (0..8192).map(|_| format!("{:08X}", rng.f32().to_bits().swap_bytes())).collect();
        let large = format!(
            "memref.global constant @w{index} : memref<64x128xf32> = dense<\"0x{digits}\">\n"
        );
        (0..8).fold(large, |text, part| {
            let list = Vec::from_iter((0..96).map(|_| format!("{:.6}", rng.f32()))).join(", ");
            text + &format!(
                "memref.global constant @b{index}_{part} : memref<96xf32> = dense<[{list}]>\n"
            )
        })
    })
}

#[test]
fn every_workload_is_valid() {
    for (name, generate) in ALL {
        let ir: xopt::prelude::Ir = generate(1000).parse().unwrap();
        assert!(ir.walk(ir.root()).count() > 8, "{name}");
    }
}
