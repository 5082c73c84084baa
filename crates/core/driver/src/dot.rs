//! `--emit=dot`: blocks and data flow, for Graphviz.

use std::fmt::Write;

use indexmap::IndexSet;
use xopt_ir::prelude::*;
use xopt_ir::{Emitter, Workers, register};

register!(Emitter::new("dot", |ir| Ok(Workers::enter(|| draw(&ir)))));

/// Characters of an attribute or a type that a label shows.
const MAX_DETAIL_LENGTH: usize = 48;

/// Each op is a box, and each block a frame around its ops that starts with a node for its
/// arguments. Solid arrows are values; dashed ones are branches, or lead into a region.
fn draw(ir: &Ir) -> String {
    let mut graph = Graph { ir, nodes: IndexSet::new(), text: String::new(), edges: String::new() };
    graph.regions(ir.root(), None);
    format!("digraph {{\nnode [shape=box, fontname=monospace];\n{}{}}}\n", graph.text, graph.edges)
}

#[derive(PartialEq, Eq, Hash)]
enum Node {
    Op(Op),
    Block(Block),
}

struct Graph<'a> {
    ir: &'a Ir,
    nodes: IndexSet<Node>,
    text: String,
    /// These come last, since an edge inside a frame would pull both its ends into the frame.
    edges: String,
}

fn label(lines: impl IntoIterator<Item = String>) -> String {
    let escape = |line: String| {
        let shown = line.chars().take(MAX_DETAIL_LENGTH).flat_map(|c| match c {
            '"' | '\\' => vec!['\\', c],
            '&' => "&amp;".chars().collect(),
            _ if c.is_control() => vec![' '],
            _ => vec![c],
        });
        String::from_iter(shown) + if line.chars().count() > MAX_DETAIL_LENGTH { "..." } else { "" }
    };
    format!("\"{}\"", Vec::from_iter(lines.into_iter().map(escape)).join("\\n"))
}

impl Graph<'_> {
    fn id(&mut self, node: Node) -> usize {
        self.nodes.insert_full(node).0
    }

    fn regions(&mut self, op: Op, from: Option<usize>) {
        let ir = self.ir;
        for (number, block) in ir.regions(op).iter().flat_map(|&it| ir.blocks(it).enumerate()) {
            let id = self.id(Node::Block(block));
            let args =
                ir.args(block).iter().enumerate().map(|(at, &arg)| format!("{at}: {}", ir.ty(arg)));
            let label = label([format!("^bb{number}")].into_iter().chain(args));
            _ = writeln!(
                self.text,
                "subgraph cluster{id} {{\nn{id} [shape=ellipse, label={label}];"
            );
            if let (0, Some(from)) = (number, from) {
                _ = writeln!(self.edges, "n{from} -> n{id} [style=dashed];");
            }
            ir.ops(block).for_each(|op| self.op(op));
            self.text += "}\n";
        }
    }

    fn op(&mut self, op: Op) {
        let ir = self.ir;
        let id = self.id(Node::Op(op));
        let details = ir.attr_values(op).map(|attr| attr.to_string());
        let results = ir.results(op).map(|result| format!("-> {}", ir.ty(result)));
        let label = label([ir.name(op).to_string()].into_iter().chain(details).chain(results));
        _ = writeln!(self.text, "n{id} [label={label}];");
        for (position, operand) in ir.operands(op).enumerate() {
            let (source, index) = match ir.definition(operand) {
                Definition::Result(op, index) => {
                    (self.id(Node::Op(op)), (ir.results(op).len() > 1).then_some(index))
                }
                Definition::Argument(block, index) => (self.id(Node::Block(block)), Some(index)),
            };
            let tail = index.map(|index| format!("taillabel={index}, ")).unwrap_or_default();
            _ = writeln!(self.edges, "n{source} -> n{id} [{tail}headlabel={position}];");
        }
        for block in ir.successors(op) {
            let target = self.id(Node::Block(block));
            _ = writeln!(self.edges, "n{id} -> n{target} [style=dashed];");
        }
        self.regions(op, Some(id));
    }
}
