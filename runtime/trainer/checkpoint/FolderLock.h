/// \file
/// Keeps a folder to one writer, on any host.

#ifndef INGOT_RUNTIME_TRAINER_CHECKPOINT_FOLDERLOCK_H
#define INGOT_RUNTIME_TRAINER_CHECKPOINT_FOLDERLOCK_H

#include "runtime/support/File.h"

#include <chrono>
#include <optional>
#include <string>
#include <thread>

namespace ingot::runtime {

/// A lock on a file that is open for writing, which NFS passes to its server,
/// and in that file a lease for file systems whose locks are missing or stay on
/// one host: the holder's host and a number that it raises every second. So a
/// holder that was killed is replaced at once on its own host, and on another
/// once its number has stood still for a while.
class FolderLock {
public:
  /// Throws if another run holds \p Path.
  explicit FolderLock(std::filesystem::path Path);
  FolderLock(const FolderLock &) = delete;
  FolderLock &operator=(const FolderLock &) = delete;
  ~FolderLock();

  /// Throws if another run has taken over, as it may from a suspended one.
  void check() const;

private:
  bool isHeld() const;
  void awaitLease(bool IsLocked) const;
  void renew(uint64_t Beat) const;

  std::filesystem::path Path;
  std::optional<File> Own;
  /// "HOST PID ".
  std::string Holder;
  std::jthread Renewing;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_CHECKPOINT_FOLDERLOCK_H
