/// \file
/// Runs the toy model through its command line.

#ifndef INGOT_TEST_RUNTIME_TOYRUN_H
#define INGOT_TEST_RUNTIME_TOYRUN_H

#include "runtime/io/formats/Safetensors.h"
#include "test/runtime/Files.h"
#include "test/runtime/Programs.h"

#include <nlohmann/json.hpp>

#include <map>
#include <string>
#include <vector>

namespace ingot::runtime::test {

/// Starts with 11 training samples and 7 for validation in "data". Sample I has
/// x = {I / 16, 1} and the label I / 2.
class ToyRun : public InFolder {
protected:
  void SetUp() override;
  void TearDown() override;

  /// Splits \p Line at spaces, returns the exit status, and sets Out and Err.
  int run(const std::string &Line);
  /// Expects \p Status, and returns standard error.
  const std::string &expect(int Status, const std::string &Line);

  static void putSamples(const std::string &Prefix, int Count);
  /// Overwrites one element of an array that putSamples() wrote.
  template <typename T>
  static void patch(const std::string &Path, size_t Index, T Value) {
    std::string File = slurp(Path);
    put(Path, File.replace(File.find('\n') + 1 + Index * sizeof(T), sizeof(T),
                           bytesOf<T>({Value})));
  }

  /// A run's files by name, with the timings taken out of its log, and without
  /// the earlier checkpoints, which depend on where it stopped.
  static std::map<std::string, std::string> snapshot(const std::string &Folder);
  /// The lines of a run's metrics.
  static std::vector<nlohmann::json> logOf(const std::string &Folder);
  static TensorFile tensorsIn(const std::string &Path);
  static std::vector<float> floatsIn(const std::string &Path,
                                     const std::string &Name);

  abi::Program Program = toyProgram();
  std::string Out;
  std::string Err;
};

} // namespace ingot::runtime::test

#endif // INGOT_TEST_RUNTIME_TOYRUN_H
