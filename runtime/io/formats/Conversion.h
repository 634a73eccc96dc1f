/// \file
/// Writing a file's converted form, a piece at a time.

#ifndef INGOT_RUNTIME_IO_FORMATS_CONVERSION_H
#define INGOT_RUNTIME_IO_FORMATS_CONVERSION_H

#include "runtime/io/store/Store.h"

#include <functional>
#include <string>

namespace ingot::runtime {

/// Gathers small writes into large ones.
class Sink {
public:
  using Writer = std::function<void(std::span<const std::byte>)>;
  explicit Sink(Writer Write) : Write(std::move(Write)) {}

  void add(const void *Bytes, size_t Size) {
    if (Pending.size() + Size >= Large)
      flush();
    if (Size >= Large)
      Write({static_cast<const std::byte *>(Bytes), Size});
    else
      Pending.append(static_cast<const char *>(Bytes), Size);
  }
  template <typename T>
  void addValue(T Value) {
    add(&Value, sizeof(Value));
  }
  void flush();

private:
  static constexpr size_t Large = 1 << 18;

  Writer Write;
  std::string Pending;
};

using Converter = std::function<void(Sink &)>;

/// What \p Convert makes of \p Source, mapped from the cache. \p Recipe spells
/// all else that the result depends on, the version of its format included.
SharedBytes convertInCache(const Object &Source, std::string_view Recipe,
                           const Converter &Convert);
SharedBytes convertInMemory(const Converter &Convert);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_FORMATS_CONVERSION_H
