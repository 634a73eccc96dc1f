#include "test/runtime/ToyRun.h"

#include "runtime/support/Text.h"
#include "runtime/trainer/cli/CommandLine.h"

#include <sstream>

namespace ingot::runtime::test {

void ToyRun::SetUp() {
  InFolder::SetUp();
  putSamples("data/", 11);
  putSamples("data/v", 7);
}

void ToyRun::TearDown() {
  toyObserver() = nullptr;
  InFolder::TearDown();
}

int ToyRun::run(const std::string &Line) {
  std::vector<std::string> Words = {"toy"};
  for (std::string_view Word : split(Line, ' '))
    if (!Word.empty())
      Words.emplace_back(Word);
  std::vector<const char *> Arguments;
  Arguments.reserve(Words.size());
  for (const std::string &Word : Words)
    Arguments.push_back(Word.c_str());
  std::string Bytes = Program.SerializeAsString();

  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  int Status =
      runCommandLine({Bytes.data(), Bytes.size(), toyKernels()}, Arguments);
  Err = testing::internal::GetCapturedStderr();
  Out = testing::internal::GetCapturedStdout();
  return Status;
}

const std::string &ToyRun::expect(int Status, const std::string &Line) {
  EXPECT_EQ(run(Line), Status) << Line << "\n" << Err;
  return Err;
}

void ToyRun::putSamples(const std::string &Prefix, int Count) {
  std::vector<float> X;
  std::vector<int32_t> Labels;
  for (int I = 0; I < Count; ++I) {
    X.insert(X.end(), {I / 16.0F, 1});
    Labels.push_back(I / 2);
  }
  std::string Rows = "(" + std::to_string(Count);
  put(Prefix + "x.npy", npy("<f4", Rows + ", 2)", bytesOf(X)));
  put(Prefix + "label.npy", npy("<i4", Rows + ",)", bytesOf(Labels)));
}

std::map<std::string, std::string> ToyRun::snapshot(const std::string &Folder) {
  std::map<std::string, std::string> Files;
  for (const auto &Entry : std::filesystem::directory_iterator(Folder))
    if (std::string Name = Entry.path().filename();
        !Name.starts_with("checkpoint-") && !Name.starts_with("events.") &&
        Name != "ingot-origin.json")
      Files[Name] = slurp(Entry.path());
  std::string &Log = Files["metrics.jsonl"];
  for (const char *Time : {"\"step_ms\"", "\"wait_ms\""})
    for (size_t At = 0; (At = Log.find(Time, At)) != std::string::npos;)
      Log.erase(At, Log.find(',', At) - At);
  return Files;
}

std::vector<nlohmann::json> ToyRun::logOf(const std::string &Folder) {
  std::vector<nlohmann::json> Lines;
  std::istringstream Log(slurp(Folder + "/metrics.jsonl"));
  for (std::string Line; std::getline(Log, Line);)
    Lines.push_back(nlohmann::json::parse(Line));
  return Lines;
}

TensorFile ToyRun::tensorsIn(const std::string &Path) {
  return parseSafetensors(readFile(Path), Path);
}

std::vector<float> ToyRun::floatsIn(const std::string &Path,
                                    const std::string &Name) {
  return valuesOf<float>(
      asText(tensorsIn(Path).Tensors.at(Name).Runs.front().Bytes));
}

} // namespace ingot::runtime::test
