/// \file
/// The files that `predict` writes.

#ifndef INGOT_RUNTIME_TRAINER_PREDICT_RESULTS_H
#define INGOT_RUNTIME_TRAINER_PREDICT_RESULTS_H

#include "runtime/support/File.h"
#include "runtime/trainer/predict/Decoder.h"

#include <functional>
#include <memory>

namespace ingot::runtime {

/// Takes rows in order. The file appears, whole, at commit().
class Results {
public:
  /// The name of the file that a row comes from.
  using RowNames = std::function<std::string(uint64_t)>;

  /// Throws UsageError unless \p Path ends in .npy or .csv.
  static void checkPath(const std::filesystem::path &Path);
  /// \p Names may be null.
  static std::unique_ptr<Results> open(const std::filesystem::path &Path,
                                       const Decoder &Code, uint64_t Rows,
                                       RowNames Names);

  explicit Results(const std::filesystem::path &Path)
      : Out(Path, /*Contested=*/true) {}
  Results(const Results &) = delete;
  Results &operator=(const Results &) = delete;
  virtual ~Results() = default;

  /// \p Values are decoded, or empty for a row that has no result.
  virtual void add(uint64_t Row, std::span<const std::byte> Values) = 0;
  void commit();

protected:
  void append(std::string_view Bytes);

private:
  void flush();

  AtomicFile Out;
  std::string Pending;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_PREDICT_RESULTS_H
