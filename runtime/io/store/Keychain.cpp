#include "runtime/io/store/Keychain.h"

#include "runtime/io/store/AwsChain.h"
#include "runtime/io/store/Workers.h"
#include "runtime/support/Text.h"

#include <algorithm>
#include <mutex>
#include <utility>

using namespace std::chrono_literals;

namespace ingot::runtime {
namespace {

using Clock = AwsKeys::Clock;

struct Keychain {
  void renew();
  /// Sets the time of the next renewal.
  void schedule();

  std::mutex Mutex;
  std::optional<AwsKeys> Keys;
  Clock::time_point Due;
  bool Warned = false;
};

} // namespace

/// Never destroyed, since a download may still be running at exit.
static Keychain &keychain() {
  static Keychain &Only = *new Keychain;
  return Only;
}

void Keychain::schedule() {
  Due = Clock::time_point::max();
  if (!Keys->Expiry)
    return;
  Clock::time_point Now = Clock::now();
  Clock::duration Left = *Keys->Expiry - Now;
  // Keys that seem to be over when they come tell of a wrong clock. The server
  // will say when they are.
  Due = Now + (Left <= 0s ? 1min : std::max(Left / 2, Left - 5min));
}

void Keychain::renew() {
  AwsKeys Fresh = findAwsKeys();
  if (Fresh.Id.empty() && Keys && !Keys->Id.empty())
    throw PassingError("cannot renew the keys of {}: it gives none now",
                       Keys->Source);
  Keys = std::move(Fresh);
  Warned = false;
  schedule();
}

AwsKeys currentKeys() {
  Keychain &Held = keychain();
  std::scoped_lock Lock(Held.Mutex);
  if (Held.Keys && Clock::now() < Held.Due)
    return *Held.Keys;
  try {
    Held.renew();
  } catch (const Error &Failure) {
    checkNotStopped();
    if (!Held.Keys || Clock::now() >= *Held.Keys->Expiry)
      throw;
    if (!std::exchange(Held.Warned, true))
      warn(fmt::format("{}; the old keys serve until they expire",
                       Failure.what()));
    Held.schedule();
  }
  return *Held.Keys;
}

bool replaceKeys(const AwsKeys &Refused) {
  Keychain &Held = keychain();
  std::scoped_lock Lock(Held.Mutex);
  if (Held.Keys->sameAs(Refused))
    Held.renew();
  return !Held.Keys->sameAs(Refused);
}

} // namespace ingot::runtime
