"""The C++ that lowers one variant of a builtin with clang's own API alone, as a patch needs it.

The statements give the same IR as `NVPTXBuiltinEmitter` does, so the same lit tests hold for both.
Each argument is evaluated once and in order, before any memory is read. Then the operands are
loaded and converted, the one operation is emitted, and its results are stored and returned.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import assert_never

from nvptxgen.emit.cxx.codegen import ORDERINGS, bin_op
from nvptxgen.emit.cxx.layout import integer
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.ctype import CType
from nvptxgen.model.cxx_names import variable
from nvptxgen.model.forms import AtomicRmw, CmpXchg, InlineAsm, IntrinsicCall, InvariantLoad
from nvptxgen.model.lowering import Operand, Param
from nvptxgen.model.variant import Variant
from nvptxgen.probe.inline_asm import POINTER, expected_asm

OWNER = "\x01"
"""A placeholder before each member of CodeGenFunction: `CGF.` in a helper, and empty in a case."""
CALLEE = "\x02"
"""A placeholder for the intrinsic's ID or the assembly text.

Many builtins differ in nothing else.
"""
_BUILDER = f"{OWNER}Builder"
_FLOATS = {"half": "Half", "bfloat": "BFloat", "float": "Float", "double": "Double"}
_INT64 = CType("LLi")


def callee_of(variant: Variant) -> str:
    """The C++ that replaces `CALLEE` in a variant's statements, or "" if they do not use it."""
    form = variant.lowering.form
    if isinstance(form, InlineAsm):
        return f'"{expected_asm(form.operation, variant.lowering).text}"'
    return f"Intrinsic::{variant.enum}" if isinstance(form, IntrinsicCall) else ""


def constant_argument(position: int) -> str:
    return f"E->getArg({position})->EvaluateKnownConstInt({OWNER}getContext())"


def _type(ctype: CType) -> str:
    if ctype.is_pointer:
        return f"{_BUILDER}.getPtrTy({ctype.address_space or ''})"
    if ctype.lanes:
        return f"FixedVectorType::get({_type(CType(ctype.code))}, {ctype.lanes})"
    return f"{_BUILDER}.get{_FLOATS.get(ctype.ir()) or f'Int{ctype.ir()[1:]}'}Ty()"


def _converted(value: str, source: CType, result: CType) -> str:
    if source.ir() == result.ir():
        return value
    if result.is_bool:
        return f"{_BUILDER}.CreateIsNotNull({value})"
    method = "CreateAddrSpaceCast" if result.is_pointer else "CreateBitCast"
    if source.is_integer and result.is_integer:
        is_narrowed = result.size < source.size
        extension = "CreateSExt" if source.is_signed else "CreateZExt"
        method = "CreateTrunc" if is_narrowed else extension
    return f"{_BUILDER}.{method}({value}, {_type(result)})"


def _in_memory(ctype: CType) -> CType:
    return CType("c") if ctype.is_bool else ctype


def _in_asm_register(ctype: CType) -> CType:
    """The type of each asm register that holds a value of this type.

    Halves, bytes and packed vectors are passed as integers.
    """
    if ctype.register_count > 1:
        return CType(ctype.code)
    if ctype.is_pointer or ctype.ir() in ("i1", "float", "double"):
        return ctype
    return CType({4: "i", 8: "LLi", 16: "LLLi"}.get(ctype.size, "s"))


@dataclass
class _Writer:
    builtin: Builtin
    variant: Variant
    lines: list[str] = field(default_factory=list)

    @property
    def params(self) -> tuple[Param, ...]:
        return self.builtin.params + self.variant.optional

    def _argument(self, param: Param) -> str:
        return f"E->getArg({self.params.index(param)})"

    def statements(self) -> list[str]:
        lowering, form = self.variant.lowering, self.variant.lowering.form
        if self._needs_variables:
            self._evaluate_arguments(has_address=isinstance(form, AtomicRmw | CmpXchg))
        match form:
            case IntrinsicCall():
                self._call(form)
            case InlineAsm():
                self._asm(form)
            case InvariantLoad():
                self._invariant_load(lowering.operands[0])
            case AtomicRmw() | CmpXchg():
                self._atomic(form, lowering.operands)
            case _:
                assert_never(form)
        call = re.fullmatch(r"CallInst \*Call = (.*)", self.lines[-2:][0])
        if call and self.lines[-1] == "return Call;":
            self.lines[-2:] = [f"return {call[1]}"]
        return self.lines

    @cached_property
    def _needs_variables(self) -> bool:
        """Whether the arguments need variables, and cannot be evaluated in the call itself."""
        lowering = self.variant.lowering
        if not isinstance(lowering.form, IntrinsicCall) or any(p.is_output for p in self.params):
            return True
        values = (each for each in lowering.operands if each.param and not each.param.immediate)
        passed = [(each.param, each.type.ir(), each.number) for each in values]
        return passed != [(p, p.type.ir(), None) for p in self.params if not p.immediate]

    def _evaluate_arguments(self, *, has_address: bool) -> None:
        """Declares a variable for each argument that is used, and evaluates the others too."""
        lowering = self.variant.lowering
        used = {each.param for each in (*lowering.operands, *lowering.results) if not each.number}
        for param in (each for each in self.params if not each.immediate):
            name, argument = variable(param), self._argument(param)
            is_stored_to = param.is_output and not param.memory
            if is_stored_to or (has_address and param == lowering.operands[0].param):
                self.lines.append(f"Address {name} = {OWNER}EmitPointerWithAlignment({argument});")
            elif param in used:
                self.lines.append(f"Value *{name} = {OWNER}EmitScalarExpr({argument});")
            else:
                self.lines.append(f"{OWNER}EmitScalarExpr({argument});")

    def _value(self, operand: Operand, ctype: CType) -> str:
        """The C++ for an operand that is a single value, converted to `ctype`."""
        if not (param := operand.param):
            number = integer(operand.number or 0)
            return (
                f"ConstantInt::get({_type(ctype)}, {number}{', true' if number[0] == '-' else ''})"
            )
        if operand.number is not None:
            return f"ConstantInt::get({_type(ctype)}, {self._natural_alignment(param)})"
        if param.immediate:
            constant = f"{_BUILDER}.getInt({constant_argument(self.params.index(param))})"
            return _converted(constant, param.type, ctype)
        if not self._needs_variables:
            return f"{OWNER}EmitScalarExpr({self._argument(param)})"
        return _converted(variable(param), param.type, ctype)

    def _natural_alignment(self, param: Param) -> str:
        pointer = f"{self._argument(param)}->getType()"
        return f"{OWNER}CGM.getNaturalPointeeTypeAlignment({pointer}).getQuantity()"

    def _element(self, param: Param, index: str) -> tuple[str, str]:
        """The address of one element of an array, and its alignment."""
        assert param.memory
        alignment = f"Align({min(param.memory.alignment, param.type.pointee.size)})"
        held, position = _type(_in_memory(param.type.pointee)), f"{_BUILDER}.getInt32({index})"
        return f"{_BUILDER}.CreateGEP({held}, {variable(param)}, {position})", alignment

    def _repeat(self, count: int, body: Sequence[str]) -> None:
        """Adds statements that use `I`, for each `I` below `count`."""
        head, inner = f"for (unsigned I = 0; I != {count}; ++I)", [f"  {line}" for line in body]
        self.lines += [head, *inner] if len(body) == 1 else [f"{head} {{", *inner, "}"]

    def _operands(self, operands: Sequence[tuple[Operand, CType]]) -> str:
        """Emit the operands, each converted to its paired type, and return their list in C++."""
        are_split = [
            bool(o.param and o.param.memory) or o.type.size > t.size > 2 for o, t in operands
        ]
        if not any(are_split):
            return f"{{{', '.join(self._value(*each) for each in operands)}}}"
        self.lines.append("SmallVector<Value *> Operands;")
        for (operand, ctype), is_split in zip(operands, are_split, strict=True):
            if (param := operand.param) and param.memory:
                address, alignment = self._element(param, "I")
                held = _in_memory(param.type.pointee)
                load = f"{_BUILDER}.CreateAlignedLoad({_type(held)}, Ptr, {alignment})"
                body = [f"Value *Ptr = {address};", f"Value *Element = {load};"]
                push = f"Operands.push_back({_converted('Element', held, ctype)});"
                self._repeat(param.memory.length, [*body, push])
            elif param and is_split and operand.type.lanes and not ctype.lanes:
                lane = f"{_BUILDER}.CreateExtractElement({variable(param)}, I)"
                self._repeat(operand.type.lanes, [f"Operands.push_back({lane});"])
            else:
                self.lines.append(f"Operands.push_back({self._value(operand, ctype)});")
        return "Operands"

    def _overload(self, operand: Operand) -> str:
        if not (param := operand.param):
            return f"{OWNER}ConvertType(E->getType())"
        pointee = "->getPointeeType()" if param.memory or param.is_output else ""
        return f"{OWNER}ConvertType({self._argument(param)}->getType(){pointee})"

    def _call(self, form: IntrinsicCall) -> None:
        lowering = self.variant.lowering
        operands = self._operands([(each, each.type) for each in lowering.operands])
        types = f", {{{', '.join(map(self._overload, self.variant.overload))}}}"
        callee = f"{OWNER}CGM.getIntrinsic({CALLEE}{types if self.variant.overload else ''})"
        arguments = f"{callee}, {operands}" if lowering.operands else callee
        self.lines.append(f"CallInst *Call = {_BUILDER}.CreateCall({arguments});")
        if form.is_marked_convergent:
            self.lines.append("Call->setConvergent();")
        self._results([(each, each.type) for each in lowering.results], len(lowering.outputs))

    def _results(self, results: Sequence[tuple[Operand, CType]], count: int) -> None:
        """Store and return the `count` values that `Call` produces.

        Each result is paired with the type in which `Call` produces it.
        """

        def taken(first: int, step: str = "") -> str:
            index = " + ".join(filter(None, [str(first or ""), step])) or "0"
            return f"{_BUILDER}.CreateExtractValue(Call, {index})" if count > 1 else "Call"

        firsts, first = [], 0
        for result, ctype in results:
            firsts.append(first)
            first += _register_count(result, ctype)
        returned = "Call"
        for index in sorted(range(len(results)), key=lambda each: not results[each][0].param):
            (result, ctype), first = results[index], firsts[index]
            param, value = result.param, taken(first)
            wanted = _in_memory(param.type.pointee) if param else self.builtin.returns
            if param and param.memory and param.memory.length > 1:
                address, alignment = self._element(param, "I")
                body = [f"Value *Element = {_converted(taken(first, 'I'), ctype, wanted)};"]
                body.append(f"Value *Ptr = {address};")
                body.append(f"{_BUILDER}.CreateAlignedStore(Element, Ptr, {alignment});")
                self._repeat(param.memory.length, body)
                continue
            if _register_count(result, ctype) > 1:
                value, ctype = f"Vector{index or ''}", wanted
                self.lines.append(f"Value *{value} = Constant::getNullValue({_type(wanted)});")
                insert = f"{_BUILDER}.CreateInsertElement({value}, {taken(first, 'I')}, I)"
                self._repeat(wanted.lanes, [f"{value} = {insert};"])
            value = _converted(value, ctype, wanted)
            if param and param.memory:
                place = f"{variable(param)}, {self._element(param, '0')[1]}"
                self.lines.append(f"{_BUILDER}.CreateAlignedStore({value}, {place});")
            elif param:
                self.lines.append(f"{_BUILDER}.CreateStore({value}, {variable(param)});")
            else:
                returned = value
        self.lines.append(f"return {returned};")

    def _asm(self, form: InlineAsm) -> None:
        operation, lowering = form.operation, self.variant.lowering
        expected = expected_asm(operation, lowering)
        inputs = list(dict.fromkeys(register.operand for register in expected.inputs))
        operands = self._operands([(each, self._asm_type(each)) for each in inputs])
        if operands != "Operands":
            self.lines.append(f"SmallVector<Value *> Operands = {operands};")
        results = [(each, _in_asm_register(each.type)) for each in lowering.results]
        counts = [_register_count(*each) for each in results]
        returned = _type(results[0][1]) if results else f"{_BUILDER}.getVoidTy()"
        if sum(counts) > 1:
            self.lines.append("SmallVector<llvm::Type *> Results;")
            for (_, ctype), count in zip(results, counts, strict=True):
                self.lines.append(f"Results.append({count}, {_type(ctype)});")
            returned = f"llvm::StructType::get({_BUILDER}.getContext(), Results)"
        self.lines += [
            "SmallVector<llvm::Type *> Params;",
            "for (Value *Operand : Operands)",
            "  Params.push_back(Operand->getType());",
            f"auto *Ty = llvm::FunctionType::get({returned}, Params, /*isVarArg=*/false);",
            *_constraints(expected.constraints),
            f"InlineAsm *Asm = InlineAsm::get(Ty, {CALLEE}, Constraints, "
            f"/*hasSideEffects=*/{str(operation.has_side_effects).lower()});",
            f"CallInst *Call = {_BUILDER}.CreateCall(Ty, Asm, Operands);",
        ]
        if not operation.has_side_effects:
            self.lines.append("Call->addFnAttr(llvm::Attribute::WillReturn);")
            access = "setOnlyReadsMemory" if operation.memory else "setDoesNotAccessMemory"
            self.lines.append(f"Call->{access}();")
        if operation.is_convergent:
            self.lines.append("Call->setConvergent();")
        self.lines.append("Call->setDoesNotThrow();")
        self._results(results, sum(counts))

    def _asm_type(self, operand: Operand) -> CType:
        is_constant = operand.param and operand.param.immediate
        return _INT64 if is_constant else _in_asm_register(operand.type)

    def _invariant_load(self, pointer: Operand) -> None:
        assert pointer.param
        self.lines += [
            f"Value *Ptr = {self._value(pointer, pointer.type)};",
            f"Align Alignment({self._natural_alignment(pointer.param)});",
            f"LoadInst *Load = {_BUILDER}.CreateAlignedLoad("
            f"{OWNER}ConvertType(E->getType()), Ptr, Alignment);",
            "Load->setMetadata(LLVMContext::MD_invariant_load, "
            f"MDNode::get({_BUILDER}.getContext(), {{}}));",
            "return Load;",
        ]

    def _atomic(self, form: AtomicRmw | CmpXchg, operands: Sequence[Operand]) -> None:
        pointer, *others = operands
        assert pointer.param
        arguments = [variable(pointer.param)]
        for name, operand in zip(("Compared", "Operand")[-len(others) :], others, strict=True):
            if not (value := self._value(operand, operand.type)).isidentifier():
                self.lines.append(f"Value *{name} = {value};")
            arguments.append(value if value.isidentifier() else name)
        arguments.append(order := f"AtomicOrdering::{ORDERINGS[form.order]}")
        if isinstance(form, CmpXchg):
            arguments.append(f"AtomicCmpXchgInst::getStrongestFailureOrdering({order})")
        if form.scope:
            arguments.append(f'{_BUILDER}.getContext().getOrInsertSyncScopeID("{form.scope}")')
        if isinstance(form, AtomicRmw):
            operation = f"AtomicRMWInst::{bin_op(form.operation)}"
            self.lines.append(
                f"return {_BUILDER}.CreateAtomicRMW({operation}, {', '.join(arguments)});"
            )
        else:
            self.lines.append(
                f"Value *Pair = {_BUILDER}.CreateAtomicCmpXchg({', '.join(arguments)});"
            )
            self.lines.append(f"return {_BUILDER}.CreateExtractValue(Pair, 0);")


def _register_count(operand: Operand, register: CType) -> int:
    """How many values of the type `register` make up an operand."""
    if operand.param and operand.param.memory:
        return operand.param.memory.length
    return 1 if register.lanes else operand.type.register_count


def _constraints(constraints: Sequence[str]) -> Iterator[str]:
    """The statements that declare `Constraints`.

    A pointer's constraint is chosen when clang runs, because its width depends on the data layout.
    """
    pieces, inputs = [""], 0
    for constraint in constraints:
        prefix = "=" if constraint.startswith("=") else ""
        if POINTER in constraint:
            pointer = "Ty->getReturnType()" if prefix else f"Params[{inputs}]"
            pieces[-1] += prefix
            pieces += [f"RegisterOf({pointer})", ","]
        else:
            pieces[-1] += f"{constraint},"
        inputs += not prefix
    pieces[-1] = pieces[-1][:-1]
    terms = [piece if index % 2 else f'"{piece}"' for index, piece in enumerate(pieces) if piece]
    if len(pieces) > 1:
        yield "auto RegisterOf = [&](llvm::Type *Pointer) -> std::string {"
        yield f'  return {OWNER}CGM.getDataLayout().getTypeSizeInBits(Pointer) == 64 ? "l" : "r";'
        yield "};"
    yield f"std::string Constraints = {' + '.join(terms) or '{}'};"


def statements(builtin: Builtin, variant: Variant) -> list[str]:
    """The statements, with `OWNER` and `CALLEE` still to be filled in."""
    return _Writer(builtin, variant).statements()
