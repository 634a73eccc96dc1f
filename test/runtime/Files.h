/// \file
/// Temporary files, and the file formats written by hand.

#ifndef INGOT_TEST_RUNTIME_FILES_H
#define INGOT_TEST_RUNTIME_FILES_H

#include "runtime/support/Error.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <vector>

namespace ingot::runtime::test {

/// Runs each test in a new, empty working directory.
class InFolder : public testing::Test {
protected:
  void SetUp() override;
  void TearDown() override;

private:
  std::filesystem::path Before;
  std::filesystem::path Folder;
};

/// Creates the folders on the way too.
void put(const std::filesystem::path &Path, const std::string &Content);
std::string slurp(const std::filesystem::path &Path);

template <typename T>
std::string bytesOf(const std::vector<T> &Values) {
  return {reinterpret_cast<const char *>(Values.data()),
          Values.size() * sizeof(T)};
}

template <typename T>
std::vector<T> valuesOf(std::string_view Bytes) {
  std::vector<T> Values(Bytes.size() / sizeof(T));
  std::copy_n(Bytes.begin(), Values.size() * sizeof(T),
              reinterpret_cast<char *>(Values.data()));
  return Values;
}

std::string npyWithHeader(const std::string &Header, const std::string &Data,
                          int Version = 1);
/// \p Shape is a Python tuple.
std::string npy(const std::string &Type, const std::string &Shape,
                const std::string &Data, bool Fortran = false, int Version = 1);
std::string idx(char Type, const std::vector<uint32_t> &Shape,
                const std::string &Data);
std::string gzip(const std::string &Data);
std::string safetensors(const std::string &Header, const std::string &Data);

/// Matches text that contains all of \p Parts.
template <typename... Texts>
auto mentions(const Texts &...Parts) {
  return testing::AllOf(testing::HasSubstr(Parts)...);
}

/// The message of the Error that \p Action throws.
template <typename Function>
std::string errorOf(Function Action) {
  try {
    Action();
  } catch (const Error &Failure) {
    return Failure.what();
  }
  return "(no error)";
}

} // namespace ingot::runtime::test

#endif // INGOT_TEST_RUNTIME_FILES_H
