#include "runtime/trainer/loop/Formula.h"

#include "runtime/trainer/options/Functions.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace ingot::runtime {

/// For a kind that ends in "sum", "max" or "min".
static double reduce(std::string_view Kind, double Total, double Next) {
  if (Kind.ends_with("sum"))
    return Total + Next;
  bool Wins = Kind.ends_with("max") ? Next > Total : Next < Total;
  return Wins || std::isnan(Next) ? Next : Total;
}

Formula::Formula(const google::protobuf::RepeatedPtrField<abi::Node> &Nodes,
                 const Step &Model)
    : Model(Model) {
  for (const abi::Node &Node : Nodes) {
    if (std::ranges::any_of(Node.operands(),
                            [&](size_t Own) { return Own >= Values.size(); }))
      throw Error("invalid program: a formula uses a later node");
    Value &Own = Values.emplace_back(&Node);
    if (Node.report().empty())
      continue;
    Own.Report = &Model.report(Node.report());
    const auto &Sizes = Own.Report->shape();
    Own.Width = std::accumulate(Sizes.begin() + (Node.kind() == "each" ? 1 : 0),
                                Sizes.end(), size_t{1}, std::multiplies());
  }
}

void Formula::combine(Value &Own, std::span<const double> More) {
  if (Own.Node->kind() == "each" || Own.Numbers.empty()) {
    Own.Numbers.insert(Own.Numbers.end(), More.begin(), More.end());
    return;
  }
  for (size_t Place = 0; Place < More.size(); ++Place)
    Own.Numbers[Place] =
        reduce(Own.Node->kind(), Own.Numbers[Place], More[Place]);
}

void Formula::add(uint64_t Samples) {
  for (Value &Own : Values) {
    if (!Own.Report)
      continue;
    Read.resize(Own.Width * (Own.Node->kind() == "each" ? Samples : 1));
    for (size_t Place = 0; Place < Read.size(); ++Place)
      Read[Place] =
          Own.Report->type() == abi::F32
              ? Model.read<float>(*Own.Report, Place)
              : static_cast<double>(Model.read<int64_t>(*Own.Report, Place));
    combine(Own, Read);
  }
}

void Formula::merge(Communicator &Job) {
  for (Value &Own : Values) {
    if (!Own.Report || Job.place().Size == 1)
      continue;
    std::vector<size_t> Counts = Job.gather(Own.Numbers.size());
    std::vector<double> Mine = std::exchange(Own.Numbers, {});
    Mine.resize(std::ranges::max(Counts));
    std::vector<double> All(Mine.size() * Counts.size());
    Job.allGather(std::as_bytes(std::span(Mine)),
                  std::as_writable_bytes(std::span(All)));
    for (size_t Rank = 0; Rank < Counts.size(); ++Rank)
      combine(Own, std::span(All).subspan(Rank * Mine.size(), Counts[Rank]));
  }
}

void Formula::rank(const Value &Of, Value &Own) {
  Own.Numbers.assign(Of.Numbers.size(), NAN);
  if (std::ranges::any_of(Of.Numbers, [](double X) { return std::isnan(X); }))
    return;
  auto At = [&](size_t Place) { return Of.Numbers[Place]; };
  Order.resize(Of.Numbers.size());
  std::iota(Order.begin(), Order.end(), 0);
  std::ranges::sort(Order, {}, At);
  for (size_t First = 0, End = 0; First < Order.size(); First = End) {
    while (End < Order.size() && At(Order[End]) == At(Order[First]))
      ++End;
    for (size_t Tied = First; Tied < End; ++Tied)
      Own.Numbers[Order[Tied]] = static_cast<double>(First + End + 1) / 2;
  }
}

/// The place that a view's element \p Place comes from.
static size_t locate(const abi::Node &View, size_t Place) {
  auto From = static_cast<int64_t>(View.numbers(0));
  for (int Axis = View.numbers_size() - 2; Axis > 0; Axis -= 2) {
    auto Size = static_cast<size_t>(View.numbers(Axis));
    From += static_cast<int64_t>(Place % Size) *
            static_cast<int64_t>(View.numbers(Axis + 1));
    Place /= Size;
  }
  return From;
}

void Formula::compute(Value &Own, uint64_t Samples) {
  const abi::Node &Node = *Own.Node;
  std::string_view Kind = Node.kind();
  auto Operand = [&](int Number) -> const Value & {
    return Values[Node.operands().at(Number)];
  };
  auto Count = [&](int Number) {
    return static_cast<size_t>(Node.numbers().at(Number));
  };
  size_t Rows = 1;
  for (uint32_t Number : Node.operands())
    Rows = std::max(Rows, Values[Number].rows());
  auto Fill = [&](size_t Width, const auto &Element) {
    Own.Width = Width;
    for (size_t Row = 0; Row < Rows; ++Row)
      for (size_t Place = 0; Place < Width; ++Place)
        Own.Numbers.push_back(Element(Row, Place));
  };
  auto Fold = [&](size_t Terms, const auto &Term) {
    double Total = Term(0);
    for (size_t Next = 1; Next < Terms; ++Next)
      Total = reduce(Kind, Total, Term(Next));
    return Total;
  };

  if (Kind == "numbers") {
    Fill(Count(2), [&](size_t, size_t) {
      return Node.numbers(0) + Node.numbers(1) * static_cast<double>(Samples);
    });
  } else if (Kind == "view") {
    size_t Width = 1;
    for (int Axis = 1; Axis < Node.numbers_size(); Axis += 2)
      Width *= Count(Axis);
    Fill(Width, [&](size_t Row, size_t Place) {
      return Operand(0).at(Row, locate(Node, Place));
    });
  } else if (Kind == "join") {
    size_t Width = 0;
    for (uint32_t Number : Node.operands())
      Width += Values[Number].Width;
    Fill(Width, [&](size_t Row, size_t Place) {
      size_t Run = Place / (Width / Count(0)),
             Left = Place % (Width / Count(0));
      for (int Number = 0;; Left -= Operand(Number++).Width / Count(0))
        if (size_t Length = Operand(Number).Width / Count(0); Left < Length)
          return Operand(Number).at(Row, Run * Length + Left);
    });
  } else if (Kind.starts_with("fold ")) {
    Fill(Operand(0).Width / Count(0), [&](size_t Row, size_t Place) {
      return Fold(Count(0), [&](size_t Term) {
        return Operand(0).at(Row, Place * Count(0) + Term);
      });
    });
  } else if (Kind.starts_with("total ")) {
    Rows = 1;
    Fill(Operand(0).Width, [&](size_t, size_t Place) {
      return Fold(Samples,
                  [&](size_t Row) { return Operand(0).at(Row, Place); });
    });
  } else if (Kind == "rank") {
    Own.Width = Operand(0).Width;
    rank(Operand(0), Own);
  } else if (const Function *Each = findFunction(Kind)) {
    Fill(Operand(0).Width, [&](size_t Row, size_t Place) {
      std::array<double, 3> Given{};
      for (size_t Number = 0; Number < Each->Arity; ++Number)
        Given[Number] = Operand(static_cast<int>(Number)).at(Row, Place);
      return Each->Apply(Given);
    });
  } else {
    throw Error("invalid program: a formula has the unknown node '{}'", Kind);
  }
}

double Formula::finish(uint64_t Samples) {
  for (Value &Own : Values)
    if (!Own.Report && Samples != 0)
      compute(Own, Samples);
  double Result = Samples == 0 ? NAN : Values.back().at(0, 0);
  for (Value &Own : Values)
    Own.Numbers.clear();
  return Result;
}

} // namespace ingot::runtime
