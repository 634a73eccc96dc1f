/// \file
/// A mapped file that is truncated, or whose disk or server fails, shows as
/// SIGBUS. This lets a reader of samples fail with an error instead.

#ifndef INGOT_RUNTIME_SUPPORT_LOSTPAGES_H
#define INGOT_RUNTIME_SUPPORT_LOSTPAGES_H

#include <csignal>

namespace ingot::runtime {

/// While one lives, its thread reads zeros where a page is lost. So whoever
/// uses what was read must call check() first.
class LostPages {
public:
  LostPages();
  LostPages(const LostPages &) = delete;
  LostPages &operator=(const LostPages &) = delete;
  ~LostPages();

  /// Throws once any thread has lost a page.
  static void check();
  /// Has SIGBUS end the process with a message where none lives.
  static void watch();
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_SUPPORT_LOSTPAGES_H
