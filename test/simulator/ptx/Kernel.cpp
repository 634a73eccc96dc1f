/// \file
/// Parses a kernel: its signature, names, labels and statements.

#include "test/simulator/ptx/Declaration.h"

#include <charconv>
#include <ranges>

namespace ingot::ptx {
namespace {

constexpr uint64_t MaxSharedBytes = 48 << 10;
constexpr uint64_t MaxLocalBytes = 512 << 10;
constexpr uint64_t MaxParameterBytes = 4096;

uint64_t alignTo(uint64_t Value, uint64_t Alignment) {
  return (Value + Alignment - 1) / Alignment * Alignment;
}

/// The names declared between one pair of braces.
struct Scope {
  /// The registers declared by "%r<Count>".
  struct Family {
    uint8_t Bits;
    uint64_t Count;
  };

  std::map<std::string_view, Operand> Names;
  std::map<std::string_view, Family> Families;
};

class KernelParser {
public:
  KernelParser(Lexer &Lex, const Declarations &ModuleVariables)
      : Lex(Lex), ModuleVariables(ModuleVariables), Slots(Body->Registers) {}

  Kernel parse(std::string_view Name) {
    K.Name = Name;
    Scopes.emplace_back();
    defineSpecialRegisters();
    parseParameters();
    parseAttributes();
    Scopes.emplace_back();
    while (Scopes.size() > 1)
      parseItem();
    Body->Instructions.push_back({.Run = exitThread, .Line = Lex.line()});
    resolveJumps();
    K.Body = Body;
    return K;
  }

private:
  void define(Scope &S, std::string_view Name, Operand Op) {
    Op.Name = Name;
    if (!S.Names.emplace(Name, std::move(Op)).second)
      Lex.fail(std::string(Name) + " is defined twice");
  }

  void defineSpecialRegisters() {
    // In the order of their slots.
    uint64_t Next = LaneSlot;
    for (const char *Name :
         {"%laneid", "%warpid", "%tid.x", "%tid.y", "%tid.z", "%ctaid.x",
          "%ctaid.y", "%ctaid.z", "%ntid.x", "%ntid.y", "%ntid.z", "%nctaid.x",
          "%nctaid.y", "%nctaid.z"})
      define(Scopes[0], Name,
             {.Kind = Operand::Form::Special, .Bits = 32, .Value = Next++});
    define(Scopes[0], "WARP_SZ", {.Value = 32});
    define(Scopes[0], "_", {Operand::Form::Sink});
  }

  void parseParameters() {
    if (!Lex.accept("(") || Lex.accept(")"))
      return;
    do {
      Lex.expect(".param");
      Declaration D = parseDeclaration(Lex, Space::Param);
      uint32_t Offset = alignTo(K.ParameterBytes, D.Alignment);
      K.Parameters.push_back({Offset, uint32_t(D.Size)});
      K.ParameterBytes = Offset + D.Size;
      if (K.ParameterBytes > MaxParameterBytes)
        Lex.fail(K.Name + " has more than 4096 bytes of parameters");
      define(Scopes[0], D.Name, {.Value = Offset});
    } while (Lex.accept(","));
    Lex.expect(")");
  }

  Dim3 parseDimensions() {
    Dim3 D;
    D.X = Lex.takeInteger();
    if (Lex.accept(","))
      D.Y = Lex.takeInteger();
    if (Lex.accept(","))
      D.Z = Lex.takeInteger();
    return D;
  }

  void parseAttributes() {
    while (!Lex.accept("{")) {
      if (Lex.accept(".maxntid"))
        K.MaxThreads = parseDimensions();
      else if (Lex.accept(".reqntid"))
        K.RequiredThreads = parseDimensions();
      else if (Lex.accept(".minnctapersm") || Lex.accept(".maxnreg"))
        Lex.takeInteger();
      else
        Lex.unexpected("the kernel's body");
    }
  }

  /// Gives \p D an address, and a name in \p S.
  void place(Scope &S, const Declaration &D) {
    bool IsShared = D.Home == Space::Shared, IsLocal = D.Home == Space::Local;
    std::vector<Variable> &List = IsShared  ? Body->Shared
                                  : IsLocal ? Body->Local
                                            : Body->Tables;
    uint64_t Address = (List.size() + 1) * VariableStride + D.Alignment;
    List.push_back(
        {std::string(D.Name), Address, D.Size, Body->LocalBytes, D.Contents});
    if (D.IsDynamic && std::exchange(Body->Dynamic, List.size() - 1))
      Lex.fail("two names for dynamic shared memory are not simulated");
    if (IsShared)
      K.SharedBytes = alignTo(K.SharedBytes, D.Alignment) + D.Size;
    else if (IsLocal)
      Body->LocalBytes += D.Size;
    else
      Address += TableWindow;
    if (K.SharedBytes > MaxSharedBytes)
      Lex.fail(K.Name + " has more than 48 KiB of static shared memory");
    if (Body->LocalBytes > MaxLocalBytes)
      Lex.fail(K.Name + " has more than 512 KiB of local memory");
    define(S, D.Name, {.Value = Address});
  }

  void defineRegister(Scope &S, std::string_view Name, uint8_t Bits) {
    define(S, Name,
           {.Kind = Operand::Form::Register,
            .Bits = Bits,
            .Value = Slots.fresh()});
  }

  void parseRegisters() {
    uint8_t Bits = parseType(Lex).Bits;
    do {
      std::string_view Name = Lex.takeName();
      if (Lex.accept("<")) {
        Scopes.back().Families[Name] = {Bits, Lex.takeInteger()};
        Lex.expect(">");
      } else {
        defineRegister(Scopes.back(), Name, Bits);
      }
    } while (Lex.accept(","));
    Lex.expect(";");
  }

  /// Registers of a family, and the module's variables, get their places when
  /// first used. Any name not declared is taken for a label.
  Operand lookUp(std::string_view Name) {
    size_t Digits = Name.find_last_not_of("0123456789") + 1;
    uint64_t Number = UINT64_MAX;
    std::from_chars(Name.data() + Digits, Name.data() + Name.size(), Number);
    for (Scope &S : std::views::reverse(Scopes)) {
      if (auto Found = S.Names.find(Name); Found != S.Names.end())
        return Found->second;
      auto Family = S.Families.find(Name.substr(0, Digits));
      if (Family != S.Families.end() && Number < Family->second.Count) {
        defineRegister(S, Name, Family->second.Bits);
        return S.Names.at(Name);
      }
    }
    auto Found = ModuleVariables.find(Name);
    if (Found == ModuleVariables.end())
      return {.Kind = Operand::Form::Label, .Name = Name};
    place(Scopes[0], Found->second);
    return Scopes[0].Names.at(Name);
  }

  Operand parseScalar() {
    if (Lex.peek().find_first_of("-0123456789") == 0)
      return parseConstant(Lex);
    bool Negated = Lex.accept("!");
    Operand Op = lookUp(Lex.takeName());
    Op.Negated = Negated;
    return Op;
  }

  Operand parseOperand() {
    if (Lex.accept("{")) {
      Operand Vector{Operand::Form::Vector};
      do
        Vector.Elements.push_back(parseScalar());
      while (Lex.accept(","));
      Lex.expect("}");
      return Vector;
    }
    if (Lex.accept("[")) {
      Operand Address{.Kind = Operand::Form::Address,
                      .Elements = {parseScalar()}};
      if (Lex.accept("+"))
        Address.Value = Lex.takeInteger();
      Lex.expect("]");
      return Address;
    }
    Operand Op = parseScalar();
    if (Lex.accept("|"))
      return {.Kind = Operand::Form::Pair, .Elements = {Op, parseScalar()}};
    return Op;
  }

  void emit(const Instruction &I, std::string_view Target = {}) {
    if (!Target.empty())
      Jumps.emplace_back(Body->Instructions.size(), Target);
    Body->Instructions.push_back(I);
  }

  /// A guarded jump stays one instruction. Any other gets a jump over it.
  void applyGuard(const Operand &Guard, Instruction &I) {
    if (Guard.Kind != Operand::Form::Register || Guard.Bits != 1)
      failAt(I.Line, "a guard must be a predicate");
    if (I.Run == jump) {
      I.Run = jumpIf(!Guard.Negated);
      I.Op[0] = Guard.Value;
    } else {
      emit({.Run = jumpIf(Guard.Negated),
            .Op = {uint32_t(Guard.Value)},
            .Offset = 2,
            .Line = I.Line});
    }
  }

  void parseInstructionOrLabel() {
    uint32_t Line = Lex.line();
    std::optional<Operand> Guard;
    if (Lex.accept("@"))
      Guard = parseScalar();
    std::string_view Word = Lex.takeName();
    if (!Guard && Lex.accept(":")) {
      if (!Labels.emplace(Word, Body->Instructions.size()).second)
        failAt(Line, std::string(Word) + " is defined twice");
      return;
    }

    std::vector<Operand> Operands;
    if (Lex.peek() != ";") {
      do
        Operands.push_back(parseOperand());
      while (Lex.accept(","));
    }
    Lex.expect(";");
    Statement S(Word, std::move(Operands), Line, Slots);
    Instruction I = S.decode();
    if (Guard)
      applyGuard(*Guard, I);
    emit(I, S.Target);
  }

  /// A table is a jump over it, and then a jump to each of its targets.
  void parseBranchTargets() {
    size_t Head = Body->Instructions.size();
    emit({.Run = jump, .Line = Lex.line(), .Variant = StartsTable});
    do
      emit({.Run = jump, .Line = Lex.line()}, Lex.takeName());
    while (Lex.accept(","));
    Lex.expect(";");
    Body->Instructions[Head].Offset = Body->Instructions.size() - Head;
  }

  void parseItem() {
    if (Lex.accept("{")) {
      Scopes.emplace_back();
    } else if (Lex.accept("}")) {
      Scopes.pop_back();
    } else if (Lex.accept(".reg")) {
      parseRegisters();
    } else if (Lex.accept(".branchtargets")) {
      parseBranchTargets();
    } else if (Lex.accept(".pragma")) {
      if (!Lex.take().starts_with('"'))
        Lex.fail("a pragma must be a string");
      Lex.expect(";");
    } else if (std::optional<Space> Home = acceptVariableSpace(Lex)) {
      place(Scopes.back(), parseDeclaration(Lex, *Home));
      Lex.expect(";");
    } else {
      parseInstructionOrLabel();
    }
  }

  void resolveJumps() {
    for (auto [From, Target] : Jumps) {
      Instruction &I = Body->Instructions[From];
      auto Found = Labels.find(Target);
      if (Found == Labels.end())
        failAt(I.Line, "unknown label " + std::string(Target));
      I.Offset = Found->second - From;
    }
  }

  Lexer &Lex;
  const Declarations &ModuleVariables;
  Kernel K;
  std::shared_ptr<Code> Body = std::make_shared<Code>();
  SlotAllocator Slots;
  std::vector<Scope> Scopes;
  std::map<std::string_view, int64_t> Labels;
  std::vector<std::pair<int64_t, std::string_view>> Jumps;
};

} // namespace

Kernel parseKernel(Lexer &Lex, std::string_view Name,
                   const Declarations &ModuleVariables) {
  return KernelParser(Lex, ModuleVariables).parse(Name);
}

} // namespace ingot::ptx
