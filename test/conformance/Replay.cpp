/// \file
/// `conformance-replay FILE...` runs recorded cases on CUDA with the runtime
/// alone. It prints a line for each case that passes, and stops at the first
/// that does not, since a fault on a GPU spoils the whole process.

#include "runtime/engine/core/Executor.h"
#include "runtime/engine/core/Program.h"
#include "runtime/engine/cuda/CudaDevice.h"
#include "runtime/support/Error.h"
#include "runtime/support/File.h"
#include "runtime/support/Text.h"
#include "test/conformance/Tolerance.h"
#include "test/conformance/recording.pb.h"

#include <algorithm>
#include <cstdio>

using namespace ingot;
using namespace ingot::conformance;
using namespace ingot::runtime;

using Bytes = std::span<const std::byte>;

/// Null for a global that nothing uses, which the compiler may drop.
static const abi::Tensor *findGlobal(const abi::Program &Program,
                                     const Recording::Global &Global) {
  auto Role = static_cast<abi::Role>(Global.role());
  if (Global.reals().empty() && Global.integers().empty())
    return findTensor(Program, Role, Global.name());
  return &getTensor(Program, Role, Global.name());
}

static void checkBits(const abi::Tensor &Tensor, Bytes Got, Bytes Want,
                      std::string_view Problem) {
  if (Got.size() != Want.size())
    throw Error("the recording of @{} has the wrong size", Tensor.name());
  auto Differs = std::ranges::mismatch(Got, Want).in1;
  if (Differs == Got.end())
    return;
  DataType Type = typeOf(Tensor);
  size_t Width = sizeOf(Type), At = (Differs - Got.begin()) / Width;
  throw Error("element {} of @{} {} {}, not {}", At, Tensor.name(), Problem,
              formatElement(Type, &Got[At * Width]),
              formatElement(Type, &Want[At * Width]));
}

static void checkValues(const abi::Tensor &Tensor, Bytes Got,
                        const Recording::Global &Global) {
  if (!Global.integers().empty())
    return checkBits(Tensor, Got, asBytes(Global.integers()), "is");
  if (Global.reals().empty())
    return checkBits(Tensor, Got, asBytes(Global.before()), "has become");

  DataType Type = typeOf(Tensor);
  std::span<const double> Want(Global.reals().data(), Global.reals().size());
  if (Got.size() != Want.size() * sizeOf(Type))
    throw Error("the recording of @{} has the wrong size", Tensor.name());
  std::vector<double> Reals(Want.size());
  convert(Type, Got.data(), DataType::F64,
          reinterpret_cast<std::byte *>(Reals.data()), Reals.size());
  Tolerance Allowed = {Global.relative(), Global.absolute(),
                       Global.of_largest(), Global.signed_zeros()};
  if (std::optional<int64_t> At = findMismatch(Type, Reals, Want, Allowed))
    throw Error("element {} of @{}, a {}, is {:.9g}, not {:.9g}", *At,
                Tensor.name(), describeType(Tensor), Reals[*At], Want[*At]);
}

/// Runs on a device of its own, and gives what each global then holds.
static std::vector<std::vector<std::byte>> run(const abi::Program &Program,
                                               const Recording &Case) {
  Executor Exec(Program, makeCudaDevice(Program));
  for (const Recording::Global &Global : Case.globals())
    if (const abi::Tensor *Tensor = findGlobal(Program, Global))
      Exec.write(*Tensor, asBytes(Global.before()));
  Exec.poisonTemporaries();
  Exec.run(Program.train());
  std::vector<std::vector<std::byte>> After;
  for (const Recording::Global &Global : Case.globals()) {
    After.emplace_back(Global.before().size());
    if (const abi::Tensor *Tensor = findGlobal(Program, Global))
      Exec.read(*Tensor, After.back());
  }
  return After;
}

static void replay(const std::filesystem::path &Path) {
  SharedBytes File = readFile(Path);
  Recording Case;
  if (!Case.ParseFromArray(File.Bytes.data(), File.Bytes.size()) ||
      Case.globals().empty())
    throw Error("this is not a recorded case");
  abi::Program Program =
      parseProgram({Case.program().data(), Case.program().size(), nullptr});
  auto First = run(Program, Case), Second = run(Program, Case);
  for (int I = 0; I < Case.globals_size(); ++I) {
    if (const abi::Tensor *Tensor = findGlobal(Program, Case.globals(I))) {
      checkValues(*Tensor, First[I], Case.globals(I));
      checkBits(*Tensor, Second[I], First[I], "is, in a second run,");
    }
  }
}

int main(int argc, char **argv) {
  if (argc < 2) {
    std::fputs("usage: conformance-replay FILE...\n", stderr);
    return 2;
  }
  for (const char *Path : std::span(argv + 1, argc - 1)) {
    try {
      replay(Path);
    } catch (const std::exception &Failure) {
      std::fprintf(stderr, "error: %s: %s\n", Path, Failure.what());
      return 1;
    }
    std::printf("ok %s\n", Path);
    std::fflush(stdout);
  }
  return 0;
}
