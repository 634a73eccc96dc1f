#include "test/simulator/libraries/common/Layout.h"

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>

namespace ingot::sim {

/// Reads a list such as "0-3,8".
static bool readCpus(std::istream &Words, std::vector<unsigned> &Cpus) {
  for (unsigned First = 0; Words >> First; Words.ignore()) {
    unsigned Last = First;
    if (Words.peek() == '-' && !(Words.ignore() >> Last))
      return false;
    for (unsigned Cpu = First; Cpu <= Last; ++Cpu)
      Cpus.push_back(Cpu);
    if (Words.peek() != ',')
      return true;
  }
  return false;
}

static bool readGpu(std::istream &Words, PlacedGpu &Gpu) {
  if (!(Words >> Gpu.Node.emplace()) || !readCpus(Words, Gpu.Cpus))
    return false;
  for (std::string Bridge; Words >> Bridge;)
    Gpu.Bridges.push_back(Bridge);
  return !Gpu.Bridges.empty();
}

static bool readLine(std::istream &Words, std::vector<PlacedGpu> &Gpus) {
  auto Wire = [&](size_t From, int To, size_t Links) {
    if (From >= Gpus.size() || Gpus[From].NvLinks.size() + Links > MostNvLinks)
      return false;
    Gpus[From].NvLinks.insert(Gpus[From].NvLinks.end(), Links, To);
    return true;
  };
  std::string Keyword;
  if (!(Words >> Keyword))
    return true;
  if (Keyword == "gpu")
    return readGpu(Words, Gpus.emplace_back());
  uint16_t From = 0, To = 0, Links = 0;
  if (Keyword == "deny")
    return Words >> From && From < Gpus.size() &&
           Words >> Gpus[From].Denied.emplace_back();
  if (Keyword == "nvlink")
    return Words >> From >> To >> Links && Wire(From, To, Links) &&
           Wire(To, From, Links);
  return Keyword == "nvswitch" && Words >> From >> Links &&
         Wire(From, PlacedGpu::Switch, Links);
}

[[noreturn]] static void reject(const std::string &Path,
                                const std::string &Why) {
  std::fprintf(stderr, "cuda-sim: the machine file %s %s\n", Path.c_str(),
               Why.c_str());
  std::_Exit(2);
}

std::vector<PlacedGpu> readLayout(const std::string &Path) {
  std::vector<PlacedGpu> Gpus;
  std::ifstream File(Path);
  if (!File)
    reject(Path, "cannot be opened");
  for (std::string Line; std::getline(File, Line);)
    if (std::istringstream Words(Line.substr(0, Line.find('#')));
        !readLine(Words, Gpus))
      reject(Path, "has a bad line: " + Line);
  return Gpus;
}

std::vector<PlacedGpu> plainLayout(int Count) {
  return std::vector<PlacedGpu>(Count, {{}, {}, {"root", "switch"}, {}});
}

std::array<unsigned char, 16> uuidOf(int Gpu) {
  std::array<unsigned char, 16> Bytes;
  for (size_t I = 0; I < Bytes.size(); ++I)
    Bytes[I] = 17 * I;
  Bytes[0] = Gpu;
  Bytes[1] = Gpu >> 8;
  return Bytes;
}

} // namespace ingot::sim
