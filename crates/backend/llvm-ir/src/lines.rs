//! Line tables: the source position of each instruction, for a debugger or a profiler.

use xopt_ir::LocKind;
use xopt_ir::prelude::*;

use crate::text::Text;

/// An op that was inlined counts as its call.
fn position(loc: Loc) -> Option<(Ident, u32, u32)> {
    match loc.kind() {
        LocKind::CallSite { callee, caller } => position(caller).or_else(|| position(callee)),
        LocKind::Fused { parts, .. } => parts.iter().find_map(|&part| position(part)),
        LocKind::Name { child, .. } => position(child),
        _ => loc.position(),
    }
}

fn write_file(name: Option<Ident>, text: &mut Text) -> &mut Text {
    text.text("!DIFile(filename: ")
        .string(name.map_or(&b"<unknown>"[..], Ident::as_bytes))
        .text(", directory: \"\")")
}

/// Defines the compile unit, as node 0. Its file is that of the first location that has one.
pub(crate) fn write_unit(mut locs: impl Iterator<Item = Loc>, text: &mut Text) {
    text.text("!llvm.dbg.cu = !{!0}\n!0 = distinct !DICompileUnit(language: DW_LANG_C, file: ");
    write_file(locs.find_map(position).map(|it| it.0), text);
    text.text(", producer: \"xopt\", isOptimized: true, emissionKind: LineTablesOnly)\n");
}

/// The scope of a function's instructions.
#[derive(Clone, Copy)]
pub(crate) struct Subprogram {
    pub(crate) number: usize,
    file: Option<Ident>,
}

impl Subprogram {
    /// Defines it as the node of this number.
    pub(crate) fn write(number: usize, name: Ident, loc: Loc, text: &mut Text) -> Subprogram {
        let file = position(loc).map(|it| it.0);
        let line = position(loc).map_or(0, |it| it.1);
        text.text("!")
            .number(number)
            .text(" = distinct !DISubprogram(name: ")
            .string(name)
            .text(", file: ");
        write_file(file, text).text(", line: ").number(line).text(", scopeLine: ").number(line);
        text.text(", type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)\n");
        Subprogram { number, file }
    }

    /// Ends an instruction with its position. Line 0 is no line.
    pub(crate) fn attach(self, loc: Loc, text: &mut Text) {
        let (file, line, column) =
            position(loc).map_or((self.file, 0, 0), |it| (Some(it.0), it.1, it.2));
        text.text(", !dbg !DILocation(line: ")
            .number(line)
            .text(", column: ")
            .number(u16::try_from(column).unwrap_or(0));
        if file == self.file {
            text.text(", scope: !").number(self.number).text(")");
        } else {
            text.text(", scope: !DILexicalBlockFile(scope: !").number(self.number).text(", file: ");
            write_file(file, text).text(", discriminator: 0))");
        }
    }
}
