/// \file
/// A fixture with two numbers and a category from one table.

#ifndef INGOT_TEST_RUNTIME_TABLES_H
#define INGOT_TEST_RUNTIME_TABLES_H

#include "test/runtime/Sources.h"

namespace ingot::runtime::test {

class Tables : public Sources {
protected:
  using Reader = abi::Reader::Table;

  void SetUp() override {
    Sources::SetUp();
    Numbers = add("csv", "t.csv", abi::F32, {2}, {"x"}).mutable_table();
    Numbers->add_columns("bill_mm");
    Numbers->add_columns("mass");
    Kinds = add("csv", "t.csv", abi::I32, {}, {"y"}).mutable_table();
    Kinds->add_columns("kind");
    Kinds->set_categories(true);
    Layout = Numbers->mutable_layout();
  }

  Dataset read(const std::string &Content) {
    put("t.csv", Content);
    return load().Training;
  }
  std::vector<float> numbers(const std::string &Content) {
    return epoch<float>(read(Content));
  }
  std::string refusal(const std::string &Content) {
    return errorOf([&] { read(Content); });
  }
  std::vector<std::string> kinds() {
    return findCoding(Learnt, "y")->Categories.front();
  }

  Reader *Numbers = nullptr;
  Reader *Kinds = nullptr;
  abi::Reader::Layout *Layout = nullptr;
  const std::string Top = "kind,bill_mm,mass\n";
};

} // namespace ingot::runtime::test

#endif // INGOT_TEST_RUNTIME_TABLES_H
