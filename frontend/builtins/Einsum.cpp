/// \file
/// Einstein's notation, as transposes, sums and matmuls.

#include "frontend/builtins/Builtin.h"
#include "frontend/builtins/Conversion.h"
#include "frontend/values/Printing.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot::frontend {

namespace {

/// A tensor, and a letter for each axis. Those under `...` have the codes from
/// 1, counted from the last.
struct Factor {
  Value Tensor;
  std::string Letters;
};

class Einsum {
public:
  explicit Einsum(BuiltinCall &C) : C(C), B(C.B) {}

  Value run();

private:
  std::string readLetters(StringRef Text, std::optional<int64_t> Rank);
  Factor readFactor(StringRef Text, Value Tensor);
  std::string findImplicit() const;
  /// The sizes of \p Letters.
  Shape sizesOf(StringRef Letters) const;
  Value arrange(const Factor &Own, StringRef Order) const;
  /// The letters of \p Letters that the result needs, or a factor but
  /// \p Except.
  std::string findNeeded(StringRef Letters, ArrayRef<size_t> Except) const;
  void sumUnneeded(size_t Number);
  void multiplyCheapest();

  BuiltinCall &C;
  nn::Builder &B;
  std::vector<Factor> Factors;
  std::string Output, Seen;
  std::map<char, int64_t> Sizes;
  int64_t MostElided = 0;
};

} // namespace

static std::string keepIf(StringRef Letters, function_ref<bool(char)> Keeps) {
  std::string Kept;
  for (char Each : Letters)
    if (Keeps(Each) && !StringRef(Kept).contains(Each))
      Kept += Each;
  return Kept;
}

/// With no \p Rank, `...` stands for all the axes that it has stood for.
std::string Einsum::readLetters(StringRef Text, std::optional<int64_t> Rank) {
  auto [Before, After] = Text.split("...");
  if (!llvm::all_of(Before, llvm::isAlpha) ||
      !llvm::all_of(After, llvm::isAlpha))
    fail(C[0].Where, "'{0}' must be letters, with at most one '...'", Text);
  int64_t Named = std::ssize(Before) + std::ssize(After), Elided = 0;
  if (Before != Text)
    Elided = Rank ? std::max<int64_t>(*Rank - Named, 0) : MostElided;
  MostElided = std::max(MostElided, Elided);
  std::string Letters = Before.str();
  for (; Elided > 0; --Elided)
    Letters += static_cast<char>(Elided);
  return Letters + After.str();
}

Shape Einsum::sizesOf(StringRef Letters) const {
  return llvm::map_to_vector<4>(Letters,
                                [&](char Each) { return Sizes.at(Each); });
}

/// Drops the axes of size 1, which broadcast, and takes the diagonal of those
/// that have one letter.
Factor Einsum::readFactor(StringRef Text, Value Tensor) {
  std::string Letters = readLetters(Text, rankOf(Tensor)), Long;
  if (std::ssize(Letters) != rankOf(Tensor))
    fail(C[0].Where, "'{0}' does not name each axis of {1}", Text,
         printShape(Tensor));
  Seen += Letters;
  for (auto [Letter, Size] : llvm::zip_equal(Letters, shapeOf(Tensor))) {
    int64_t &Known = Sizes.try_emplace(Letter, Size).first->second;
    if ((Known != Size && Known != 1 && Size != 1) ||
        Size != shapeOf(Tensor)[Letters.find(Letter)])
      fail(C.Where, "'{0}' stands for the sizes {1} and {2}",
           llvm::isAlpha(Letter) ? std::string(1, Letter) : "...", Known, Size);
    Known = std::max(Known, Size);
    if (Size != 1)
      Long += Letter;
  }
  Factor Own{B.reshape(Tensor, sizesOf(Long)), Long};
  for (char Letter : Long) {
    size_t First = Own.Letters.find(Letter), Last = Own.Letters.rfind(Letter);
    if (First == Last)
      continue;
    int64_t Rank = rankOf(Own.Tensor), Size = Sizes.at(Letter);
    Value Moved =
        moveAxis(B, moveAxis(B, Own.Tensor, Last, Rank - 1), First, Rank - 1);
    Own.Letters = Own.Letters.erase(Last, 1).erase(First, 1) + Letter;
    Shape Joined = sizesOf(Own.Letters);
    Joined.back() *= Size;
    Own.Tensor = B.slice(B.reshape(Moved, Joined), Rank - 2, 0, Size, Size + 1);
  }
  return Own;
}

/// What `...` stands for, and then the letters that occur once, by the
/// alphabet.
std::string Einsum::findImplicit() const {
  std::string Once = keepIf(Seen, [&](char Each) {
    return llvm::isAlpha(Each) && llvm::count(Seen, Each) == 1;
  });
  llvm::sort(Once);
  return "..." + Once;
}

Value Einsum::arrange(const Factor &Own, StringRef Order) const {
  return B.transpose(Own.Tensor, llvm::map_to_vector(Order, [&](char Each) {
                       return static_cast<int64_t>(Own.Letters.find(Each));
                     }));
}

std::string Einsum::findNeeded(StringRef Letters,
                               ArrayRef<size_t> Except) const {
  std::string Others = Output;
  for (auto [Number, Each] : llvm::enumerate(Factors))
    if (!llvm::is_contained(Except, Number))
      Others += Each.Letters;
  return keepIf(Letters,
                [&](char Each) { return StringRef(Others).contains(Each); });
}

void Einsum::sumUnneeded(size_t Number) {
  Factor &Own = Factors[Number];
  std::string Needed = findNeeded(Own.Letters, Number);
  Shape Axes;
  for (auto [Axis, Letter] : llvm::enumerate(Own.Letters))
    if (!StringRef(Needed).contains(Letter))
      Axes.push_back(static_cast<int64_t>(Axis));
  Own = {B.reduce(Reduction::Sum, Own.Tensor, Axes), Needed};
}

/// The pair whose product has the fewest elements goes first.
void Einsum::multiplyCheapest() {
  std::tuple<double, size_t, size_t> Best{HUGE_VAL, 0, 1};
  for (size_t Second : llvm::seq(Factors.size()))
    for (size_t First : llvm::seq(Second)) {
      C.E.spend(std::ssize(Factors), C.Where);
      double Count = 1;
      for (char Each :
           findNeeded(Factors[First].Letters + Factors[Second].Letters,
                      {First, Second}))
        Count *= static_cast<double>(Sizes.at(Each));
      Best = std::min(Best, {Count, First, Second});
    }
  auto [Count, First, Second] = Best;
  const Factor &Lhs = Factors[First], &Rhs = Factors[Second];
  auto InLhs = [&](char Each) { return StringRef(Lhs.Letters).contains(Each); };
  auto InRhs = [&](char Each) { return StringRef(Rhs.Letters).contains(Each); };
  std::string Both = keepIf(Lhs.Letters, InRhs),
              Batch = findNeeded(Both, {First, Second});
  std::string Summed =
      keepIf(Both, [&](char Each) { return !StringRef(Batch).contains(Each); });
  std::string Rows = keepIf(Lhs.Letters, std::not_fn(InRhs)),
              Columns = keepIf(Rhs.Letters, std::not_fn(InLhs));
  checkShape(sizesOf(Batch + Rows + Columns), C.Where);

  auto AsMatrices = [&](const Factor &Own, const std::string &Down,
                        const std::string &Across) {
    Shape Flat = sizesOf(Batch);
    Flat.append({countOf(sizesOf(Down)), countOf(sizesOf(Across))});
    return B.reshape(arrange(Own, Batch + Down + Across), Flat);
  };
  Expr Left = AsMatrices(Lhs, Rows, Summed),
       Right = AsMatrices(Rhs, Summed, Columns);
  int64_t Last = rankOf(Left) - 1;
  // A matmul of so little would waste most of each tile, and could not fuse.
  Value Product =
      Summed.empty() ? Left * Right
      : elementOf(Left).isInteger() ||
              (!Batch.empty() && (Rows.empty() || Columns.empty()))
          ? B.reduce(Reduction::Sum,
                     B.unsqueeze(Left, Last + 1) * B.unsqueeze(Right, Last - 1),
                     Last)
          : B.matmul(Left, Right);
  std::string Letters = Batch + Rows + Columns;
  Factors[First] = {B.reshape(Product, sizesOf(Letters)), Letters};
  Factors.erase(Factors.begin() + static_cast<ptrdiff_t>(Second));
}

Value Einsum::run() {
  std::string Equation = C[0].asString();
  llvm::erase(Equation, ' ');
  auto [Inputs, Result] = StringRef(Equation).split("->");
  SmallVector<StringRef> Terms;
  Inputs.split(Terms, ',');
  if (C.Rest.size() == 1 && Terms.size() > 1 && C.Rest.front().Value.list())
    for (Argument All = std::exchange(C.Rest, {}).front();
         const Object &Each : All.asList())
      C.Rest.push_back(All.with(Each));
  if (Terms.size() != C.Rest.size())
    fail(C.Where, "the equation has {0}, but the call has {1}",
         countNoun(Terms.size(), "term", "terms"),
         countNoun(C.Rest.size(), "tensor", "tensors"));
  std::vector<Object> Operands;
  Operands.reserve(C.Rest.size());
  for (const Argument &Each : C.Rest)
    Operands.push_back(Each.Value);
  C.Traced.emplace_back("operands", C.E.makeList(std::move(Operands), C.Where));

  for (auto [Term, Tensor] :
       llvm::zip_equal(Terms, promote(C.E, C.Rest, AtLeast::Integer)))
    Factors.push_back(readFactor(Term, elementOf(Tensor).isInteger()
                                           ? B.convert(Tensor, B.getI64Type())
                                           : Tensor));
  Output = readLetters(Inputs == Equation ? findImplicit() : Result.str(),
                       std::nullopt);
  if (keepIf(Output, [&](char Each) { return Sizes.contains(Each); }) != Output)
    fail(C[0].Where,
         "each letter after '->' must stand there once, and before it too");
  checkShape(sizesOf(Output), C.Where);
  for (size_t Number : llvm::seq(Factors.size()))
    sumUnneeded(Number);
  while (Factors.size() > 1)
    multiplyCheapest();
  std::string Long =
      keepIf(Output, [&](char Each) { return Sizes.at(Each) != 1; });
  return B.reshape(arrange(Factors.front(), Long), sizesOf(Output));
}

static Object einsum(BuiltinCall &C) { return Einsum(C).run(); }

std::vector<Builtin> getEinsumBuiltins() {
  std::vector<Builtin> Only = {
      /// (equation): As NumPy's, for the tensors that follow:
      /// `einsum("bij,bjk->bik", a, b)`. The two whose product is smallest are
      /// multiplied first.
      {"einsum", {"equation"}, 1, einsum},
  };
  Only.front().TakesRest = true;
  return Only;
}

} // namespace ingot::frontend
