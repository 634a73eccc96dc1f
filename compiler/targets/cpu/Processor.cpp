#include "compiler/targets/cpu/Processor.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/Host.h"

#include <array>

using namespace llvm;

namespace ingot::cpu {

/// Each instruction set, and the processor that stands for it.
static constexpr std::array<std::pair<StringRef, StringRef>, 3> Families{
    {{"avx2", "x86-64-v3"}, {"avx512", "x86-64-v4"}, {"neon", "neoverse-n1"}}};

static Processor describe(const Triple &Platform, StringRef Tuning,
                          function_ref<bool(StringRef)> Has) {
  Processor Described{"native", Platform.str(), Tuning.str(), {}};
  for (StringRef Feature :
       {"sse3", "ssse3", "sse4.1", "sse4.2", "popcnt", "avx", "avx2", "fma",
        "f16c", "bmi", "bmi2", "avx512f", "avx512vl", "avx512bw", "avx512dq",
        "neon"})
    if (Has(Feature))
      Described.Features.emplace_back(Feature);
  if (Has("avx"))
    Described.VectorBits = 256;
  if (Has("avx512f"))
    Described.VectorBits = 512;
  if (Has("avx512f") || Has("neon"))
    Described.VectorRegisters = 32;
  return Described;
}

Processor Processor::host() {
  StringMap<bool> Has = sys::getHostCPUFeatures();
  return describe(llvm::Triple(sys::getProcessTriple()), sys::getHostCPUName(),
                  [&](StringRef Feature) { return Has.lookup(Feature); });
}

/// The architectures that the runtime supports, the host's first.
static std::array<Triple, 2> listPlatforms() {
  Triple Host(sys::getProcessTriple());
  return {Host, Triple(Host.isX86() ? "aarch64-unknown-linux-gnu"
                                    : "x86_64-unknown-linux-gnu")};
}

static std::unique_ptr<MCSubtargetInfo> lookUp(const Triple &Platform,
                                               StringRef Model) {
  InitializeAllTargetInfos();
  InitializeAllTargetMCs();
  std::string Failure;
  const Target *Found = TargetRegistry::lookupTarget(Platform, Failure);
  return std::unique_ptr<MCSubtargetInfo>(
      Found ? Found->createMCSubtargetInfo(Platform, Model, "") : nullptr);
}

static Error makeUnknownError(StringRef Name) {
  SmallVector<StringRef> Known{"native"};
  append_range(Known, make_first_range(Families));
  for (const Triple &Platform : listPlatforms())
    if (std::unique_ptr<MCSubtargetInfo> Table = lookUp(Platform, ""))
      for (const SubtargetSubTypeKV &Model :
           Table->getAllProcessorDescriptions())
        Known.push_back(Model.Key);
  auto Distance = [&](StringRef Other) {
    return Name.edit_distance_insensitive(Other);
  };
  StringRef Nearest = *std::ranges::min_element(Known, {}, Distance);
  std::string Message =
      ("no processor is named '" + Name +
       "'; there are native, avx2, avx512, neon, and LLVM's names such as "
       "znver3, skylake-avx512 and neoverse-n1")
          .str();
  if (3 * Distance(Nearest) <= Name.size())
    Message += ("; did you mean '" + Nearest + "'?").str();
  return createStringError(Message);
}

Expected<Processor> Processor::named(StringRef Name) {
  if (Name.empty() || Name == "native")
    return host();
  StringRef Given = Name;
  for (auto [Family, Model] : Families)
    if (Name == Family)
      Name = Model;
  for (const llvm::Triple &Platform : listPlatforms()) {
    // LLVM would print a warning if it were asked for a name that it lacks.
    std::unique_ptr<MCSubtargetInfo> Table = lookUp(Platform, "");
    if (!Table || !Table->isCPUStringValid(Name))
      continue;
    std::vector<SubtargetFeatureKV> Enabled =
        lookUp(Platform, Name)->getEnabledProcessorFeatures();
    auto Has = [&](StringRef Feature) {
      return any_of(Enabled, [&](auto &Each) { return Feature == Each.Key; });
    };
    if (Platform.isX86() && !Has("64bit"))
      return createStringError("'" + Name + "' is not a 64-bit processor");
    Processor Found = describe(Platform, Name, Has);
    Found.Name = Given;
    return Found;
  }
  return makeUnknownError(Name);
}

bool Processor::isForeign() const {
  return llvm::Triple(Triple).getArch() != listPlatforms().front().getArch();
}

} // namespace ingot::cpu
