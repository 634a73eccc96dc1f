#include "compiler/codegen/cpu/Processor.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Process.h"
#include "llvm/TargetParser/Host.h"

using namespace ingot::cpu;

Processor Processor::host() {
  Processor Host;
  Host.Triple = llvm::sys::getProcessTriple();
  Host.Tuning = llvm::sys::getHostCPUName();
  llvm::StringMap<bool> Has = llvm::sys::getHostCPUFeatures();
  if (llvm::sys::Process::GetEnv("INGOT_AVX512") == "0")
    for (auto &Feature : Has)
      if (Feature.getKey().starts_with("avx512"))
        Feature.setValue(false);
  for (const char *Feature :
       {"sse3", "ssse3", "sse4.1", "sse4.2", "popcnt", "avx", "avx2", "fma",
        "f16c", "bmi", "bmi2", "avx512f", "avx512vl", "avx512bw", "avx512dq",
        "neon"})
    if (Has.lookup(Feature))
      Host.Features.emplace_back(Feature);
  if (Has.lookup("avx"))
    Host.VectorBits = 256;
  if (Has.lookup("avx512f"))
    Host.VectorBits = 512;
  if (Has.lookup("avx512f") || Has.lookup("neon"))
    Host.VectorRegisters = 32;
  return Host;
}
