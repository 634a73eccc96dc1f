#include "runtime/engine/core/Segments.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace ingot::runtime {
namespace {

class SegmentedList final : public PreparedList {
public:
  SegmentedList(Device &Dev, const abi::CommandList &List) {
    abi::CommandList Flat;
    Flat.set_rows(List.rows());
    auto Close = [&](uint64_t Times) {
      if (!Flat.commands().empty())
        Segments.emplace_back(Dev.prepare(Flat), Times);
      Flat.clear_commands();
    };
    for (const abi::Command &Command : List.commands()) {
      if (!Command.has_repeat()) {
        *Flat.add_commands() = Command;
        continue;
      }
      Close(1);
      *Flat.mutable_commands() = Command.repeat().commands();
      Close(Command.repeat().times());
    }
    Close(1);
  }

  void run() override {
    for (auto &[Segment, Times] : Segments)
      for (uint64_t Iteration = 0; Iteration < Times; ++Iteration)
        Segment->run();
  }

private:
  std::vector<std::pair<std::unique_ptr<PreparedList>, uint64_t>> Segments;
};

} // namespace

std::unique_ptr<PreparedList> prepareSegments(Device &Dev,
                                              const abi::CommandList &List) {
  if (std::ranges::none_of(List.commands(), &abi::Command::has_repeat))
    return Dev.prepare(List);
  return std::make_unique<SegmentedList>(Dev, List);
}

} // namespace ingot::runtime
