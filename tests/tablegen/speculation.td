include "ods.td"

def Risk : Dialect { let name = "risk"; }
class DeclareInterfaceMethods;
def AsksCpp : Native<"ConditionallySpeculatable">, DeclareInterfaceMethods;

def Risk_SafeOp : Op<Risk, "safe", [Pure]> { let results = (outs AnyType:$result); }
def Risk_AsksOp : Op<Risk, "asks", [Pure, AsksCpp]> { let results = (outs AnyType:$result); }
