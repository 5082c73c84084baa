// A little of everything. Each `assert` is a test, and llvm-tblgen accepts the file too.

#ifndef SEEN
#define SEEN
defvar chosen = 1;
#else
this is never read
#endif
#ifdef UNSEEN
defvar chosen = 2; /* comments /* nest */ */
#endif
assert !eq(chosen, 1), "the preprocessor";

// A field is computed after every `let`.
class Sized<int size = 8, string prefix = "i"> {
  int width = size;
  string label = prefix # width;
  string self = NAME;
}
def Byte : Sized;
def Word : Sized<prefix = "u"> { let width = 32; }
let width = 1 in def Bit : Sized<64>;
assert !eq(!strconcat(Byte.label, Word.label, Bit.label, Bit.self), "i8u32i1Bit"), "late fields";
assert !eq(Sized<3>, Sized<3>), "one record for equal arguments";

// A subclass's field does not capture a global in its parent.
defvar depth = 5;
class Outer { int seen = depth; }
def Inner : Outer { int depth = 6; }
assert !eq(Inner.seen, 5), "lexical scope";

class Factorial<int n> { int value = !if(!le(n, 1), 1, !mul(n, Factorial<!sub(n, 1)>.value)); }
assert !eq(Factorial<10>.value, 3628800), "recursion";

class Tagged { bit tagged = true; }
multiclass Pair<int width> {
  def _low : Sized<width>;
  def High # NAME : Sized<!shl(width, 1)>;
}
multiclass Nested<int width> : Pair<width> {
  if !gt(width, 4) then defm _more : Pair<!add(width, 1)>;
}
let label = "set" in defm P : Nested<8>, Tagged;
assert !eq(!add(P_low.width, HighP.width, P_more_low.width, HighP_more.width), 51), "multiclasses";
assert !and(HighP.tagged, !eq(P_more_low.label, "set")), "what a defm adds";

deftype Sizes = list<Sized>;
defset Sizes registers = {
  foreach i = {3-1, 7} in def R # i : Sized<i>;
}
assert !eq(!interleave(!foreach(r, registers, r.width), ","), "3,2,1,7"), "sets and ranges";
assert !eq(!cast<Sized>("R" # 7), R7), "casts";
assert !and(!exists<Sized>("R1"), !not(!exists<Tagged>("R1")), !isa<Tagged>(HighP)), "tests";
assert !eq(!size(!instances<Sized>("^R[0-9]")), 4), "instances";
assert !eq("a" # Byte # depth, "aBytedepth"), "a global after a paste is its own name";

def Encoding {
  bits<2> register;
  field bits<8> code8 = 0b10000000;
  let code8{1-0} = register;
  let code8{6...4} = 5;
  bits<3> top = code8{7-5};
}
assert !eq(Encoding.top, 6), "bits";

defvar numbers = !range(1, 10, 2);
assert !eq(!foldl(0, !filter(n, numbers, !ne(n, 5)), sum, n, !add(sum, n)), 20), "lists";
assert !eq(!interleave(numbers[1...2] # !tail([0, 4]) # numbers[0,], ""), "3541"), "slices";
assert !eq(!size(!listremove(!listflatten(!listsplat([1, 2], 3)), [2])), 3), "more lists";
assert !eq(!cond(!lt(2, 1) : "a", true : !toupper(!substr("xyz", !find("xyz", "y")))), "YZ"), "text";
assert !eq(!subst("a", "bb", "ana" # [{"}]), "bbnbb\""), "code";
assert !eq(!xor(!srl(-1, 60), !sra(-8, 1), !div(-7, 2), !logtwo(9)), 13), "numbers";

def ins;
def Call {
  dag arguments = !con((ins 1:$first), !dag(ins, [Byte], ["second"]), (ins $third));
  dag renamed = !setdagname(!setdagarg(arguments, "first", 2), 2, "last");
}
assert !eq(!getdagarg<Sized>(Call.arguments, "second"), Byte), "dags";
assert !eq(!repr(Call.renamed), "(ins 2:$first, Byte:$second, ?:$last)"), "edits of dags";
