//! What the generators share: seeded choices, and text that grows a line at a time.

use fastrand::Rng;

/// A program on its way, and what its generator keeps track of.
pub(crate) struct Generator<State> {
    pub(crate) rng: Rng,
    pub(crate) text: String,
    pub(crate) state: State,
    /// The induction variables of the enclosing affine loops.
    pub(crate) ivs: Vec<String>,
    names: usize,
}

impl<State> Generator<State> {
    pub(crate) fn new(rng: Rng, text: String, state: State) -> Generator<State> {
        Generator { rng, text, state, ivs: Vec::new(), names: 0 }
    }

    pub(crate) fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())].clone()
    }

    pub(crate) fn name(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    pub(crate) fn line(&mut self, line: impl AsRef<str>) {
        self.text += &format!("{}{}\n", "  ".repeat(self.ivs.len() + 1), line.as_ref());
    }

    /// Writes an op of one result, and gives the name of that.
    pub(crate) fn define(&mut self, op: String) -> String {
        let name = self.name();
        self.line(format!("{name} = {op}"));
        name
    }
}
