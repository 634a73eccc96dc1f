#include "runtime/engine/core/Communicator.h"

#include "runtime/support/Text.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace ingot::runtime {

std::vector<std::string> Communicator::gatherText(std::string Own) {
  std::vector<size_t> Sizes = gather(Own.size());
  size_t Longest = std::ranges::max(Sizes);
  Own.resize(Longest);
  std::string All(Longest * Sizes.size(), '\0');
  allGather(std::as_bytes(std::span(Own)),
            std::as_writable_bytes(std::span(All)));
  std::vector<std::string> Texts;
  Texts.reserve(Sizes.size());
  for (size_t Size : Sizes)
    Texts.push_back(All.substr(Texts.size() * Longest, Size));
  return Texts;
}

namespace {

class Alone final : public Communicator {
public:
  const Place &place() const override { return Only; }
  std::chrono::duration<double> timeout() const override {
    return std::chrono::hours(24);
  }

  void broadcast(std::span<std::byte>) override {}
  void allGather(std::span<const std::byte> Own,
                 std::span<std::byte> All) override {
    std::ranges::copy(Own, All.begin());
  }
  bool anyone(bool Yes) override { return Yes; }
  void relay(unsigned, unsigned, std::span<std::byte>) override {}

  void start(const HostCollective &Work) override {
    std::memmove(Work.Target.data(), Work.Source.data(), Work.Target.size());
  }
  void progress() override {}
  void wait(size_t) override {}

  [[noreturn]] void abort(std::string_view Message) override {
    reportError(Message);
    std::_Exit(1);
  }

private:
  Place Only;
};

} // namespace

Communicator &alone() {
  static Alone Only;
  return Only;
}

} // namespace ingot::runtime
