/// \file
/// The native half of `tools/bench --products`.
///
///     product-timer list FILE               the products in a module's step
///     product-timer ingot CPU THREADS       times Ingot's kernels
///     product-timer library PATH CALLERS    times a library's
///
/// A product is written `BATCHES M N K TRANSPOSED_LHS TRANSPOSED_RHS`. A timer
/// first prints its description, then answers each line of its input with one:
///
///     prepare PRODUCT    the checksum of the result
///     time SECONDS       the seconds of the fastest run in about so long

#include "compiler/analysis/Launches.h"
#include "compiler/analysis/Views.h"
#include "compiler/driver/Compile.h"
#include "mlir/Parser/Parser.h"
#include "tools/benchmarks/timer/Product.h"

#include <chrono>
#include <iostream>
#include <stdexcept>

using namespace ingot;
using namespace ingot::benchmarks;

static uint32_t scramble(size_t Place, uint32_t Seed) {
  uint32_t Bits = (2 * static_cast<uint32_t>(Place) + Seed) * 0x9e3779b1U;
  return (Bits ^ (Bits >> 15)) * 0x85ebca6bU >> 16;
}

void benchmarks::fill(std::span<float> Values, uint32_t Seed) {
  for (size_t I = 0; I < Values.size(); ++I)
    Values[I] = static_cast<float>(scramble(I, Seed) % 17) / 8 - 1;
}

uint64_t benchmarks::computeChecksum(std::span<const float> Values) {
  uint64_t Sum = 0;
  for (size_t I = 0; I < Values.size(); ++I)
    Sum += static_cast<int64_t>(Values[I] * 64) * (scramble(I, 0) + 1);
  return Sum;
}

static bool isTransposed(mlir::Value Operand) {
  View Stored = View::of(Operand);
  return Stored.Strides.back() > 1 && Stored.Strides.end()[-2] == 1;
}

static void listProducts(mlir::MLIRContext &Context, const std::string &Path) {
  auto Module = mlir::parseSourceFile<mlir::ModuleOp>(Path, &Context);
  if (!Module)
    throw std::runtime_error("cannot read '" + Path + "'");
  for (auto Entry : Module->getOps<nn::EntryOp>()) {
    if (Entry.getKind() != nn::EntryKind::Train)
      continue;
    Entry.walk([](nn::MatmulOp Op) {
      llvm::ArrayRef<int64_t> Result = nn::shapeOf(Op);
      for (int64_t Runs = countRuns(Op); Runs > 0; --Runs)
        std::cout << nn::countOf(Result.drop_back(2)) << ' ' << Result.end()[-2]
                  << ' ' << Result.back() << ' '
                  << nn::shapeOf(Op.getLhs()).back() << ' '
                  << isTransposed(Op.getLhs()) << ' '
                  << isTransposed(Op.getRhs()) << '\n';
    });
  }
}

static double timeFastest(Product &Timed, double Limit) {
  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;
  Seconds Fastest = Seconds::max();
  Clock::time_point Start = Clock::now(), Last = Start;
  do {
    Timed.run();
    Clock::time_point Now = Clock::now();
    Fastest = std::min<Seconds>(Fastest, Now - Last);
    Last = Now;
  } while (Last - Start < Seconds(Limit));
  return Fastest.count();
}

static void serve(const Contestant &Side) {
  std::cout << std::unitbuf << Side.Description << '\n';
  std::unique_ptr<Product> Current;
  for (std::string Verb; std::cin >> Verb;) {
    if (Dimensions D; Verb == "prepare" && std::cin >> D.Batches >> D.M >>
                                               D.N >> D.K >> D.TransposedLhs >>
                                               D.TransposedRhs) {
      Current.reset();
      Current = Side.Prepare(D);
      Current->run();
      std::cout << Current->checksum() << '\n';
    } else if (double Limit = 0;
               Verb == "time" && Current && std::cin >> Limit) {
      std::cout << timeFastest(*Current, Limit) << '\n';
    } else {
      throw std::runtime_error("cannot follow '" + Verb + "'");
    }
  }
}

static void dispatch(const std::vector<std::string> &Words) {
  mlir::DialectRegistry Registry;
  registerDialects(Registry);
  mlir::MLIRContext Context(Registry, mlir::MLIRContext::Threading::DISABLED);
  if (Words.size() == 2 && Words[0] == "list")
    listProducts(Context, Words[1]);
  else if (Words.size() == 3 && Words[0] == "ingot")
    serve(makeIngot(Context, Words[1], std::stoi(Words[2])));
  else if (Words.size() == 3 && Words[0] == "library")
    serve(makeLibrary(Words[1], std::stoi(Words[2])));
  else
    throw std::runtime_error("this is a part of `tools/bench --products`");
}

int main(int Count, char **Arguments) {
  try {
    dispatch({Arguments + 1, Arguments + Count});
    return 0;
  } catch (const std::exception &Failure) {
    std::cerr << "error: " << Failure.what() << '\n';
    return 1;
  }
}
