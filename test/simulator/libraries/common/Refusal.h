/// \file
/// How a stand-in library fails a call.

#ifndef INGOT_TEST_SIMULATOR_LIBRARIES_COMMON_REFUSAL_H
#define INGOT_TEST_SIMULATOR_LIBRARIES_COMMON_REFUSAL_H

#include <cstdint>
#include <cstdio>
#include <sstream>
#include <string>

namespace ingot::sim {

/// Thrown to return \c Code from the call in progress. \c Message is empty if a
/// correct program may meet the error, as with running out of memory.
template <typename Status>
struct Refusal {
  Status Code;
  std::string Message;
};

/// Prints as an address.
struct Hex {
  uint64_t Value;

  friend std::ostream &operator<<(std::ostream &Out, Hex H) {
    return Out << "0x" << std::hex << H.Value << std::dec;
  }
};

template <typename... Parts>
std::string concat(const Parts &...Text) {
  std::ostringstream Out;
  (void)(Out << ... << Text);
  return Out.str();
}

template <typename Status, typename... Parts>
[[noreturn]] void refuse(Status Code, const Parts &...Text) {
  throw Refusal<Status>{Code, concat(Text...)};
}

/// Runs the body of the entry point \p Name. Every library calls success 0.
template <typename Status, typename Body>
Status statusOf(const char *Name, Body Run, void (*AfterFinding)() = nullptr) {
  try {
    Run();
    return Status{};
  } catch (const Refusal<Status> &R) {
    if (!R.Message.empty())
      std::fprintf(stderr, "cuda-sim: %s: %s\n", Name, R.Message.c_str());
    if (!R.Message.empty() && AfterFinding)
      AfterFinding();
    return R.Code;
  }
}

} // namespace ingot::sim

#endif // INGOT_TEST_SIMULATOR_LIBRARIES_COMMON_REFUSAL_H
