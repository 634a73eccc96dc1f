#include "test/conformance/Recorder.h"

#include "runtime/support/File.h"
#include "test/conformance/Harness.h"
#include "test/conformance/recording.pb.h"

namespace ingot::conformance {

static std::string encode(const reference::Tensor &Values) {
  std::vector<std::byte> Bytes = Values.encode();
  return {reinterpret_cast<const char *>(Bytes.data()), Bytes.size()};
}

static void setExpectation(Recording::Global &Saved,
                           const reference::Tensor &Want,
                           const Tolerance &Allowed) {
  if (Want.isFloat())
    for (reference::Scalar Value : Want)
      Saved.add_reals(Value.Real);
  else
    Saved.set_integers(encode(Want));
  Saved.set_relative(Allowed.Relative);
  Saved.set_absolute(Allowed.Absolute);
  Saved.set_of_largest(Allowed.OfLargest);
  Saved.set_signed_zeros(Allowed.SignedZeros);
}

/// A test may compile several graphs, which are numbered.
static std::filesystem::path choosePath(const std::filesystem::path &Folder) {
  const testing::TestInfo &Test =
      *testing::UnitTest::GetInstance()->current_test_info();
  std::string Name = std::string(Test.test_suite_name()) + "." + Test.name();
  llvm::replace(Name, '/', '.');
  for (unsigned Number = 0;; ++Number)
    if (auto Path = Folder / (Name + "-" + std::to_string(Number));
        !exists(Path))
      return Path;
}

void record(const std::filesystem::path &Folder, const Graph &G,
            const abi::Image &Image, const reference::Globals &Want) {
  Recording Case;
  Case.set_program(Image.Program, Image.ProgramBytes);
  for (auto Global : G.module().getOps<nn::GlobalOp>()) {
    std::string Symbol = Global.getSymName().str();
    Recording::Global &Saved = *Case.add_globals();
    Saved.set_name(Symbol);
    Saved.set_role(roleOf(Global));
    Saved.set_before(encode(G.initialValues().at(Symbol)));
    if (G.writes(Symbol))
      setExpectation(Saved, Want.at(Symbol), G.toleranceOf(Symbol));
  }
  create_directories(Folder);
  std::string Bytes = Case.SerializeAsString();
  runtime::AtomicFile Output(choosePath(Folder));
  Output.write(std::as_bytes(std::span(Bytes)));
  Output.commit();
}

} // namespace ingot::conformance
