/// \file
/// A fixture that runs readers on files.

#ifndef INGOT_TEST_RUNTIME_SOURCES_H
#define INGOT_TEST_RUNTIME_SOURCES_H

#include "runtime/io/data/Splits.h"
#include "runtime/support/Text.h"
#include "runtime/trainer/options/Options.h"
#include "test/runtime/Files.h"
#include "test/runtime/Programs.h"

namespace ingot::runtime::test {

class Sources : public InFolder {
protected:
  abi::Reader &add(const std::string &Kind, const std::string &Path,
                   abi::ElementType Type, std::vector<int64_t> Shape,
                   const std::vector<std::string> &Inputs) {
    Shape.insert(Shape.begin(), 4);
    for (const std::string &Input : Inputs)
      addTensor(Program, Input, abi::ROLE_INPUT, Type, Shape);
    abi::Reader &Reader = *Program.add_train_data();
    setReader(Reader, Kind, Inputs, Path);
    return Reader;
  }

  Splits load(const std::set<std::string> &Fresh = {},
              const SplitSettings &Settings = {}) {
    Options Values(Program, {});
    Readers Source(Program, Values, Saved, Fresh);
    Splits Data = loadSplits(Program, Source, Settings);
    Learnt = Source.learned();
    return Data;
  }

  abi::Holdout &holdOut(double Share,
                        abi::Holdout::Kind Kind = abi::Holdout::RANDOM) {
    abi::Holdout &Own = *Program.mutable_recipe()->mutable_holdout();
    Own.set_share(Share);
    Own.set_kind(Kind);
    return Own;
  }

  Column given(const std::string &Input, const std::string &Content) {
    put("given", Content);
    Options Values(Program, {});
    return Readers(Program, Values, Learnt)
        .readInputs({{Input, "given"}})
        .front();
  }

  template <typename T = int32_t>
  static std::vector<T> epoch(const Dataset &Set, size_t Input = 0,
                              uint64_t Number = 0) {
    const Column &Source = Set.Columns.at(Input);
    std::vector<std::byte> Bytes(Set.Size * Source.sampleBytes());
    for (uint64_t I = 0; I < Set.Size; ++I)
      Source.read(Set.sampleAt(0, Number * Set.Size + I),
                  Bytes.data() + I * Source.sampleBytes());
    return valuesOf<T>(asText(Bytes));
  }

  template <typename T = int32_t>
  static std::vector<T> rows(const Column &Source) {
    Dataset Set;
    Set.Columns = {Source};
    Set.Size = Source.length();
    return epoch<T>(Set);
  }

  abi::Program Program = emptyProgram();
  Learned Saved;
  Learned Learnt;
};

} // namespace ingot::runtime::test

#endif // INGOT_TEST_RUNTIME_SOURCES_H
