#include "runtime/engine/cuda/Driver.h"

#include "runtime/support/Error.h"

#include <array>

namespace ingot::runtime::cuda {

/// The oldest that runs a cuBLASLt that Blas loads.
static constexpr int OldestVersion = 12000;

static constexpr std::string_view Missing =
    "this model was built for CUDA, but there is no NVIDIA driver; "
    "install one (in a container, pass the GPU in), or build the "
    "model with --target cpu";

Driver::Driver(const std::string &File)
    : Library(require(File, Missing), "the NVIDIA driver") {
  switch (Result Outcome = Init.attempt(0)) {
  case Result::StubLibrary:
    throw Error("the {} that was found is the CUDA toolkit's stub, not an "
                "NVIDIA driver; take the 'stubs' folder out of "
                "LD_LIBRARY_PATH, and install a driver if there is none",
                File);
  case Result::NoDevice:
    throw Error("the NVIDIA driver finds no GPU; check nvidia-smi and "
                "CUDA_VISIBLE_DEVICES, or build the model with --target cpu");
  case Result::SystemDriverMismatch:
    throw Error("the NVIDIA driver's library and its kernel module differ in "
                "version; restart the machine, or install the driver again");
  default:
    Init.check(Outcome);
  }
  DriverGetVersion(&Version);
  if (Version < OldestVersion)
    throw Error("the NVIDIA driver is too old: it supports CUDA {}, and Ingot "
                "needs 12.0; update it to release 525 or later",
                versionText());
}

std::string Driver::versionText() const {
  return fmt::format("{}.{}", Version / 1000, Version % 1000 / 10);
}

std::string Driver::describe(unsigned Code) const {
  const char *Name = nullptr;
  const char *Text = nullptr;
  auto Outcome = static_cast<Result>(Code);
  if (GetErrorName.attempt(Outcome, &Name) != Result::Success ||
      GetErrorString.attempt(Outcome, &Text) != Result::Success)
    return fmt::format("error {}", Code);
  return fmt::format("{} ({})", Text, Name);
}

uint32_t Driver::chipOf(int Device) const {
  int Major = 0;
  int Minor = 0;
  DeviceGetAttribute(&Major, DeviceAttribute::ChipMajor, Device);
  DeviceGetAttribute(&Minor, DeviceAttribute::ChipMinor, Device);
  return Major * 10 + Minor;
}

std::vector<uint32_t> Driver::listChips() const {
  int Count = 0;
  DeviceGetCount(&Count);
  std::vector<uint32_t> Chips;
  for (int Ordinal = 0, Device = 0; Ordinal < Count; ++Ordinal) {
    DeviceGet(&Device, Ordinal);
    Chips.push_back(chipOf(Device));
  }
  return Chips;
}

Resource<Stream> Driver::makeStream() const {
  Resource<Stream> Made(StreamDestroy);
  StreamCreate(Made.out(), StreamNonBlocking);
  return Made;
}

Resource<Event> Driver::makeEvent() const {
  Resource<Event> Made(EventDestroy);
  EventCreate(Made.out(), EventDisableTiming);
  return Made;
}

Resource<Event> Driver::makeTimedEvent() const {
  Resource<Event> Made(EventDestroy);
  EventCreate(Made.out(), 0);
  return Made;
}

double Driver::millisecondsBetween(Event Start, Event End) const {
  float Time = 0;
  EventElapsedTime(&Time, Start, End);
  return Time;
}

Gpu::Gpu(const Driver &Cu, int Ordinal) : Cu(Cu) {
  Cu.DeviceGet(&Handle, Ordinal);
  Chip = Cu.chipOf(Handle);
  std::array<char, 256> Name{};
  Cu.DeviceGetName(Name.data(), Name.size() - 1, Handle);
  Title = fmt::format("{} (sm_{})", Name.data(), Chip);

  Context Primary = nullptr;
  Result Outcome = Cu.PrimaryCtxRetain.attempt(&Primary, Handle);
  if (Outcome == Result::OutOfMemory)
    throw Error("out of GPU memory: {} has too little free even to start; stop "
                "other programs that use it, or choose another GPU with "
                "CUDA_VISIBLE_DEVICES",
                Title);
  Cu.PrimaryCtxRetain.check(Outcome);
  Outcome = Cu.CtxSetCurrent.attempt(Primary);
  if (Outcome != Result::Success)
    Cu.PrimaryCtxRelease.cleanUp(Handle);
  Cu.CtxSetCurrent.check(Outcome);
}

Gpu::~Gpu() { Cu.PrimaryCtxRelease.cleanUp(Handle); }

} // namespace ingot::runtime::cuda
