#include "test/simulator/ptx/Module.h"

#include "test/simulator/ptx/Declaration.h"

#include <cctype>
#include <charconv>

namespace ingot::ptx {

static void parseHeader(Lexer &Lex, Module &M) {
  Lex.expect(".version");
  std::string_view Version = Lex.peek();
  auto IsDigit = [](unsigned char C) { return std::isdigit(C) != 0; };
  if (Version.size() != 3 || !IsDigit(Version[0]) || Version[1] != '.' ||
      !IsDigit(Version[2]))
    Lex.unexpected("a version");
  M.Version = (Version[0] - '0') * 10 + (Version[2] - '0');
  Lex.take();

  Lex.expect(".target");
  M.Target = Lex.peek();
  if (M.Target.starts_with("sm_"))
    std::from_chars(M.Target.data() + 3, M.Target.data() + M.Target.size(),
                    M.Chip);
  if (M.Chip == 0)
    Lex.unexpected("a chip");
  Lex.take();

  Lex.expect(".address_size");
  Lex.expect("64");
}

Module Module::parse(std::string_view Text) {
  Lexer Lex(Text);
  Module M;
  parseHeader(Lex, M);
  Declarations Variables;
  while (!Lex.peek().empty()) {
    bool IsExternal = Lex.accept(".extern");
    if (!IsExternal && !Lex.accept(".visible"))
      Lex.accept(".weak");
    std::string_view Name;
    bool IsNew = false;
    if (Lex.accept(".entry")) {
      Name = Lex.takeName();
      IsNew = M.Kernels.emplace(Name, parseKernel(Lex, Name, Variables)).second;
    } else if (std::optional<Space> Home = acceptVariableSpace(Lex)) {
      Declaration D = parseDeclaration(Lex, *Home);
      if (IsExternal != D.IsDynamic)
        Lex.fail("only shared memory with no size is .extern");
      Lex.expect(";");
      Name = D.Name;
      IsNew = Variables.emplace(Name, std::move(D)).second;
    } else {
      Lex.unexpected("a kernel or a variable");
    }
    if (!IsNew)
      Lex.fail(std::string(Name) + " is defined twice");
  }
  return M;
}

const Kernel *Module::find(std::string_view Name) const {
  auto Found = Kernels.find(Name);
  return Found == Kernels.end() ? nullptr : &Found->second;
}

} // namespace ingot::ptx
