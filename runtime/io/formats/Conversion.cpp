#include "runtime/io/formats/Conversion.h"

namespace ingot::runtime {

void Sink::flush() {
  Write(std::as_bytes(std::span(Pending)));
  Pending.clear();
}

SharedBytes convertInCache(const Object &Source, std::string_view Recipe,
                           const Converter &Convert) {
  return pinConverted(Source, Recipe, [&](File &Out) {
    Sink To([&](std::span<const std::byte> Bytes) { Out.write(Bytes); });
    Convert(To);
    To.flush();
  });
}

SharedBytes convertInMemory(const Converter &Convert) {
  std::vector<std::byte> Buffer;
  Sink To([&](std::span<const std::byte> Bytes) {
    Buffer.insert(Buffer.end(), Bytes.begin(), Bytes.end());
  });
  Convert(To);
  To.flush();
  return SharedBytes::adopt(std::move(Buffer));
}

} // namespace ingot::runtime
