#include "runtime/engine/cpu/Waiters.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>

namespace ingot::runtime {

// std::atomic::wait would yield the core before it sleeps, which on a busy
// machine gives away a whole time slice.
void Waiters::sleep(uint32_t Seen) {
  ::syscall(SYS_futex, &Wakes, FUTEX_WAIT_PRIVATE, Seen, nullptr, nullptr, 0);
}

void Waiters::wakeAll() {
  ++Wakes;
  ::syscall(SYS_futex, &Wakes, FUTEX_WAKE_PRIVATE, INT_MAX, nullptr, nullptr,
            0);
}

} // namespace ingot::runtime
