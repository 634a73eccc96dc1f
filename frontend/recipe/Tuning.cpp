#include "frontend/recipe/Tuning.h"

#include "frontend/syntax/Limits.h"
#include "frontend/values/Printing.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;

namespace ingot::frontend {

/// Far enough inside f32 that neither a scale nor its inverse leaves it.
static double asScale(const Argument &Given) {
  constexpr double Least = 1e-30, Most = 1e30;
  if (Given.asNumber() < Least || Given.asNumber() > Most)
    Given.failExpected("between 1e-30 and 1e30");
  return Given.asNumber();
}

static void setConstant(LossScaling &Scaling, const Argument &Given) {
  if (Given.Name == "initial") {
    Scaling.Initial = asScale(Given);
  } else if (Given.Name == "floor") {
    Scaling.Floor = asScale(Given);
  } else if (Given.Name == "interval") {
    Scaling.Interval = Given.asIntegerIn(1, limits::Steps);
  } else if (Given.Name == "growth") {
    Scaling.Growth = asScale(Given);
    if (Scaling.Growth < 1)
      Given.failExpected("at least 1");
  } else {
    Scaling.Backoff = Given.asNumber();
    if (Scaling.Backoff <= 0 || Scaling.Backoff >= 1)
      Given.failExpected("above 0 and below 1");
  }
}

static LossScaling readDynamic(Settings &Train, const ast::Call &Call,
                               Span Where) {
  static const SmallVector<StringRef> Names{"initial", "growth", "backoff",
                                            "interval", "floor"};
  LossScaling Scaling;
  std::map<StringRef, Span> Seen;
  for (const auto &[Keyword, Value] : Call.Arguments) {
    if (!Keyword)
      fail(Value->Where, "'dynamic' takes its arguments by name, as in "
                         "dynamic(initial = 1024)");
    StringRef Name = Keyword->text();
    if (!llvm::is_contained(Names, Name))
      fail(*Keyword, "'dynamic' has no argument '{0}'{1}", Name,
           suggest(Name, Names));
    if (auto [First, IsNew] = Seen.try_emplace(Name, *Keyword); !IsNew)
      failRepeated(*Keyword, "'" + Name + "'", First->second);
    setConstant(Scaling, Train.evaluate(*Value, Name));
  }
  if (!Seen.contains("floor"))
    Scaling.Floor = std::min(Scaling.Floor, Scaling.Initial);
  if (Scaling.Initial < Scaling.Floor)
    fail(Where, "the initial loss scale, {0}, is below the floor, {1}",
         print(Scaling.Initial), print(Scaling.Floor));
  return Scaling;
}

static std::optional<LossScaling> readScaling(Settings &Train,
                                              nn::Precision Precision) {
  const ast::Expr *Written = Train.find("loss_scale");
  if (!Written)
    return Precision == nn::Precision::F16 ? std::optional(LossScaling())
                                           : std::nullopt;
  const auto *Call = std::get_if<ast::Call>(&Written->Node);
  if (Call && Call->Callee->Where.text() == "dynamic")
    return readDynamic(Train, *Call, Written->Where);
  if (!Train.isBareWord(*Written)) {
    Argument Given = Train.read("loss_scale");
    if (!Given.isNone() && !Given.Value.is<Text>()) {
      double Fixed = asScale(Given);
      return LossScaling{Fixed, 1, 1, 1, Fixed};
    }
  }
  if (Train.readWord("loss_scale", {"dynamic", "none"}) == "none")
    return std::nullopt;
  return LossScaling();
}

static std::optional<int64_t> readMemory(Settings &Train, StringRef Name) {
  constexpr double Most = 0x1p60;
  Argument Given = Train.read(Name);
  if (Given.isNone())
    return std::nullopt;
  if (!(Given.asNumber() >= 1 && Given.asNumber() <= Most))
    Given.failExpected("a number of bytes, such as 2 GiB");
  return static_cast<int64_t>(Given.asNumber());
}

static nn::Sharding readSharding(Settings &Train) {
  const ast::Expr *Written = Train.find("shard");
  if (!Written || (!Train.isBareWord(*Written) && Train.read("shard").isNone()))
    return nn::Sharding::Auto;
  return llvm::StringSwitch<nn::Sharding>(
             Train.readWord("shard", {"auto", "false", "true", "full"}))
      .Case("false", nn::Sharding::None)
      .Case("true", nn::Sharding::Optimizer)
      .Case("full", nn::Sharding::Full)
      .Default(nn::Sharding::Auto);
}

Tuning readTuning(Settings &Train, int64_t Batch,
                  std::optional<int64_t> MicroBatch) {
  Tuning Chosen;
  Chosen.Precision =
      nn::symbolizePrecision(
          Train.readWord("precision", {"f32", "tf32", "bf16", "f16"}))
          .value_or(Chosen.Precision);
  Chosen.Recompute =
      nn::symbolizeRecompute(
          Train.readWord("recompute", {"auto", "none", "cheap", "full"}))
          .value_or(Chosen.Recompute);
  Chosen.PlainAttention =
      Train.readWord("attention", {"fused", "plain"}) == "plain";
  Chosen.Scaling = readScaling(Train, Chosen.Precision);
  Chosen.Memory = readMemory(Train, "memory");
  Chosen.HostMemory = readMemory(Train, "host_memory");
  Chosen.Where = Train.read(Chosen.Memory ? "memory" : "host_memory").Where;
  Chosen.Offload = nn::symbolizeOffload(
                       Train.readWord("offload", {"auto", "none", "optimizer",
                                                  "parameters"}))
                       .value_or(Chosen.Offload);
  Chosen.NarrowMoments = Train.readWord("moments", {"f32", "bf16"}) == "bf16";

  Argument Replicas = Train.read("replicas").valueOr(int64_t{1});
  BatchSplit &Split = Chosen.Split;
  Split.Replicas = Replicas.asIntegerIn(1, limits::Batch);
  if (Batch % Split.Replicas != 0)
    fail(Replicas.Where,
         "the batch of {0} does not divide among {1} replicas; make 'batch' a "
         "multiple of {1}",
         Batch, Split.Replicas);
  Chosen.Shard = readSharding(Train);

  Split.MicroBatch = Split.Rows = Batch / Split.Replicas;
  Argument Given = Train.read("micro_batch");
  if (MicroBatch)
    Given = Given.with(*MicroBatch);
  if (!Given.isNone()) {
    // It is a limit, so that one file serves any number of replicas.
    Split.MicroBatch = std::min(Split.Rows, Given.asIntegerIn(1, Batch));
    Chosen.MicroBatch = Given.Where;
  }
  return Chosen;
}

} // namespace ingot::frontend
