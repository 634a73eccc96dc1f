#include "runtime/support/LostPages.h"

#include "runtime/support/Error.h"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <string_view>

namespace ingot::runtime {

static constexpr std::string_view Cause =
    "a file in use was truncated or can no longer be read";

static volatile std::sig_atomic_t &isGuarded() {
  static constinit thread_local volatile std::sig_atomic_t Guarded = 0;
  return Guarded;
}

static std::atomic<bool> &anyLost() {
  static constinit std::atomic<bool> Lost = false;
  return Lost;
}

LostPages::LostPages() { isGuarded() = 1; }

LostPages::~LostPages() { isGuarded() = 0; }

void LostPages::check() {
  if (anyLost())
    throw Error("{}", Cause);
}

static void takeFault(int, siginfo_t *Fault, void *) {
  if (isGuarded() != 0) {
    anyLost() = true;
    auto Size = static_cast<size_t>(::getpagesize());
    auto *Byte = static_cast<std::byte *>(Fault->si_addr);
    if (::mmap(Byte - reinterpret_cast<uintptr_t>(Byte) % Size, Size, PROT_READ,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED)
      return;
  }
  for (std::string_view Piece :
       {std::string_view("\nerror: "), Cause, std::string_view("\n")})
    if (::write(STDERR_FILENO, Piece.data(), Piece.size()) < 0)
      break;
  ::_exit(1);
}

void LostPages::watch() {
  struct sigaction Action{};
  Action.sa_sigaction = takeFault;
  Action.sa_flags = SA_SIGINFO;
  ::sigaction(SIGBUS, &Action, nullptr);
}

} // namespace ingot::runtime
