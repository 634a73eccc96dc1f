/// \file
/// Memory taken straight from the operating system.

#ifndef INGOT_RUNTIME_ENGINE_CPU_PAGES_H
#define INGOT_RUNTIME_ENGINE_CPU_PAGES_H

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

namespace ingot::runtime {

/// Page-aligned zeros, on as many huge pages as the size fills.
class Pages {
public:
  /// \p Purpose names the memory in the error when there is too little.
  Pages(size_t Size, std::string_view Purpose);

  /// Has a valid address even when it is empty.
  std::span<std::byte> bytes() const { return Bytes; }

private:
  struct Unmap {
    size_t Size;
    void operator()(void *Start) const;
  };

  std::unique_ptr<void, Unmap> Mapping;
  std::span<std::byte> Bytes;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_ENGINE_CPU_PAGES_H
