#include "test/simulator/libraries/driver/Image.h"

#include "test/simulator/libraries/common/Refusal.h"

#include <cuda.h>
#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <string_view>

namespace ingot::sim {

/// Mapped once, and for good.
static std::string_view executableFile() {
  static const std::string_view Bytes = []() -> std::string_view {
    int File = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (File < 0)
      return {};
    size_t Size = lseek(File, 0, SEEK_END);
    void *Start = mmap(nullptr, Size, PROT_READ, MAP_PRIVATE, File, 0);
    close(File);
    if (Start == MAP_FAILED)
      return {};
    return {static_cast<const char *>(Start), Size};
  }();
  return Bytes;
}

/// Takes a protobuf field of bytes numbered \p Number off the front of \p Rest.
static std::optional<std::string_view> takeField(std::string_view &Rest,
                                                 int Number) {
  if (!Rest.starts_with(static_cast<char>(Number << 3 | 2)))
    return std::nullopt;
  uint64_t Size = 0;
  for (size_t I = 1; I < std::min<size_t>(Rest.size(), 6); ++I) {
    Size |= uint64_t(Rest[I] & 0x7f) << 7 * (I - 1);
    if (Rest[I] & 0x80)
      continue;
    std::string_view Field = Rest.substr(I + 1, Size);
    Rest.remove_prefix(I + 1 + Field.size());
    return Field;
  }
  return std::nullopt;
}

/// Relies on CudaTarget in program.proto: `code` ends a Cubin, and `ptx` comes
/// straight after the last of them.
static std::string_view ptxAfter(std::string_view Cubin) {
  constexpr int CubinsField = 1, PtxField = 2;
  std::string_view File = executableFile();
  const void *Found = File.empty() ? nullptr
                                   : memmem(File.data(), File.size(),
                                            Cubin.data(), Cubin.size());
  if (!Found)
    refuse(CUDA_ERROR_NO_BINARY_FOR_GPU);
  std::string_view Rest(static_cast<const char *>(Found) + Cubin.size(),
                        File.data() + File.size());
  while (takeField(Rest, CubinsField))
    continue;
  std::optional<std::string_view> Text = takeField(Rest, PtxField);
  if (!Text)
    refuse(CUDA_ERROR_NO_BINARY_FOR_GPU);
  return *Text;
}

static std::string_view ptxForCubin(const char *Image,
                                    const Settings &Machine) {
  // What ptxas 13 writes. It keeps the chip in the second byte of the flags.
  constexpr int AbiVersion = 8, OldestDriver = 13000;
  Elf64_Ehdr Header;
  std::memcpy(&Header, Image, sizeof(Header));
  if (Header.e_machine != EM_CUDA ||
      Header.e_ident[EI_ABIVERSION] != AbiVersion)
    refuse(CUDA_ERROR_INVALID_IMAGE, "the ELF file is not a CUDA 13 cubin");
  if (Machine.DriverVersion < OldestDriver)
    refuse(CUDA_ERROR_INVALID_IMAGE);
  unsigned Chip = Header.e_flags >> 8 & 0xff;
  if (Chip / 10 != Machine.Chip / 10 || Chip > Machine.Chip)
    refuse(CUDA_ERROR_NO_BINARY_FOR_GPU);
  // One of the two tables ends the file.
  return ptxAfter(
      {Image, std::max(Header.e_shoff + Header.e_shnum * Header.e_shentsize,
                       Header.e_phoff + Header.e_phnum * Header.e_phentsize)});
}

/// 70 for CUDA 11.0. PTX has kept step since, but that 12.6 brought no version.
static int newestPtx(int DriverVersion) {
  int Major = DriverVersion / 1000, Minor = DriverVersion % 1000 / 10;
  return (Major - 4) * 10 + Minor - (Major == 12 && Minor >= 6);
}

static ptx::Module parse(std::string_view Text) {
  try {
    return ptx::Module::parse(Text);
  } catch (const ptx::ParseError &Error) {
    refuse(CUDA_ERROR_INVALID_PTX, Error.what());
  }
}

bool isCubin(const void *Image) {
  return std::strncmp(static_cast<const char *>(Image), ELFMAG, SELFMAG) == 0;
}

ptx::Module loadImage(const void *Image, const Settings &Machine) {
  const auto *Bytes = static_cast<const char *>(Image);
  if (isCubin(Image))
    return parse(ptxForCubin(Bytes, Machine));

  ptx::Module Result = parse(Bytes);
  if (static_cast<int>(Result.Version) > newestPtx(Machine.DriverVersion))
    refuse(CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
  if (Result.Target.ends_with('a') ? Result.Chip != Machine.Chip
                                   : Result.Chip > Machine.Chip)
    refuse(CUDA_ERROR_NO_BINARY_FOR_GPU);
  return Result;
}

} // namespace ingot::sim
