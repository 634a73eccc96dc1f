#include "test/runtime/Programs.h"

#include "runtime/abi/Names.h"
#include "runtime/engine/core/Program.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace ingot::runtime::test {

abi::Program emptyProgram() {
  abi::Program Program;
  Program.set_version(abi::ProgramVersion);
  Program.set_name("toy");
  Program.mutable_cpu();
  Program.mutable_arena_bytes()->Resize(abi::Arena_ARRAYSIZE, 0);
  return Program;
}

static abi::Slice allocate(abi::Program &Program, abi::Arena Arena,
                           uint64_t Bytes) {
  abi::Slice Slice;
  Slice.set_arena(Arena);
  Slice.set_offset(Program.arena_bytes(Arena));
  Slice.set_bytes(Bytes);
  Program.set_arena_bytes(Arena, Slice.offset() + (Bytes + 7) / 8 * 8);
  return Slice;
}

abi::Tensor &addTensor(abi::Program &Program, const std::string &Name,
                       abi::Role Role, abi::ElementType Type,
                       const std::vector<int64_t> &Shape) {
  abi::Tensor &Tensor = *Program.add_tensors();
  Tensor.set_name(Name);
  Tensor.set_role(Role);
  Tensor.set_type(Type);
  Tensor.mutable_shape()->Add(Shape.begin(), Shape.end());
  abi::Arena Arena = Role == abi::ROLE_REPORT ? abi::REPORT : abi::PERSISTENT;
  if (Role == abi::ROLE_INPUT || Role == abi::ROLE_CONTROL)
    Arena = abi::INPUT;
  *Tensor.mutable_slice() =
      allocate(Program, Arena, *arrayBytes(typeOf(Tensor), Shape));
  return Tensor;
}

void setReader(abi::Reader &Reader, const std::string &Kind,
               const std::vector<std::string> &Inputs,
               const std::string &Path) {
  if (Kind == "csv")
    Reader.mutable_table();
  else if (Kind == "chars")
    Reader.mutable_chars();
  else if (Kind == "tokens")
    Reader.mutable_tokens();
  else
    Reader.mutable_array()->set_idx(Kind == "idx");
  Reader.mutable_inputs()->Assign(Inputs.begin(), Inputs.end());
  Reader.mutable_path()->set_text(Path);
  Reader.set_location("toy.ingot:3:5");
}

namespace {

constexpr int64_t Classes = 10;
constexpr size_t MostFeatures = 4;

/// The arguments of every toy kernel: the tensors in the order that
/// toyProgram() adds them, and then the constants {features, rows}.
struct Toy {
  float *Weight, *Bias;
  int64_t *Seen;
  float *Velocity;
  int64_t *Step;
  float *BaseRate, *X;
  int32_t *Label;
  int64_t *Seed, *BatchNumber, *FirstSample, *Steps, *Rows;
  float *Rate, *GradNorm;
  int32_t *Fault;
  int64_t *FaultPosition, *FaultValue;
  float *LossSum, *AccuracySum;
  int64_t *Count, *Sizes;

  explicit Toy(void *const *Arguments) {
    auto Take = [&]<typename... T>(T *&...Fields) {
      ((Fields = static_cast<T *>(*Arguments++)), ...);
    };
    Take(Weight, Bias, Seen, Velocity, Step, BaseRate, X, Label, Seed,
         BatchNumber, FirstSample, Steps, Rows, Rate, GradNorm, Fault,
         FaultPosition, FaultValue, LossSum, AccuracySum, Count, Sizes);
  }

  int64_t features() const { return Sizes[0]; }

  /// Writes the reports, and returns the gradient.
  std::array<float, MostFeatures> forward(bool Training) const {
    if (toyObserver())
      toyObserver()({Training, *BatchNumber, *Rows, Sizes[1], X, *FirstSample,
                     reinterpret_cast<std::byte *>(Rate)});
    std::array<float, MostFeatures> Gradient{};
    *LossSum = *AccuracySum = 0;
    *Count = Training ? Sizes[1] : *Rows;
    for (int64_t Row = 0; Row < *Count; ++Row) {
      if ((Label[Row] < 0 || Label[Row] >= Classes) && *Fault == abi::NoFault) {
        *Fault = abi::FirstCheckFault;
        *FaultPosition = Row;
        *FaultValue = Label[Row];
      }
      const float *Sample = X + Row * features();
      float Miss = *Bias - Label[Row];
      for (int64_t I = 0; I < features(); ++I)
        Miss += Weight[I] * Sample[I];
      *LossSum += Miss * Miss;
      *AccuracySum += std::abs(Miss) < 0.5F;
      for (int64_t I = 0; I < features(); ++I)
        Gradient[I] += 2 * Miss * Sample[I] / *Count;
    }
    return Gradient;
  }

  void initModel() const { std::fill_n(Weight, features(), *Seed * 0.125F); }
  void initOptimizer() const { std::fill_n(Velocity, features(), 0); }
  void evaluate() const { forward(false); }

  void train() const {
    auto Gradient = forward(true);
    *Rate = *BaseRate * (1 - static_cast<float>(*Step) / *Steps);
    *GradNorm = 0;
    for (float Part : Gradient)
      *GradNorm += std::abs(Part);
    if (!std::isfinite(*GradNorm) && *Fault == abi::NoFault)
      *Fault = abi::GradientNotFinite;
    if (*Fault != abi::NoFault)
      return;
    for (int64_t I = 0; I < features(); ++I) {
      Velocity[I] = Velocity[I] / 2 + Gradient[I];
      Weight[I] -= *Rate * Velocity[I];
    }
    *Seen += *Count;
    ++*Step;
  }
};

enum ToyKernel : uint8_t { InitModel, InitOptimizer, Train, Evaluate, Idle };

} // namespace

template <void (Toy::*Method)() const>
static void toyKernel(void *const *Arguments, int64_t, int64_t, void *) {
  (Toy(Arguments).*Method)();
}

const abi::CpuKernel *toyKernels() {
  static constexpr std::array<abi::CpuKernel, 5> Kernels = {
      toyKernel<&Toy::initModel>, toyKernel<&Toy::initOptimizer>,
      toyKernel<&Toy::train>, toyKernel<&Toy::evaluate>,
      [](void *const *, int64_t, int64_t, void *) {}};
  return Kernels.data();
}

std::function<void(const ToyBatch &)> &toyObserver() {
  static std::function<void(const ToyBatch &)> Observer;
  return Observer;
}

static void addLaunch(abi::Program &Program, abi::CommandList &List,
                      ToyKernel Kernel, int64_t Rows) {
  List.set_rows(Rows);
  abi::Launch &Launch = *List.add_commands()->mutable_launch();
  Launch.set_kernel(Kernel);
  for (const abi::Tensor &Tensor : Program.tensors())
    *Launch.add_arguments() = Tensor.slice();
  std::array<int64_t, 2> Sizes = {Program.tensors(0).shape(0), Rows};
  *Launch.add_arguments() = allocate(Program, abi::CONSTANT, sizeof(Sizes));
  Program.mutable_constants()->append(
      reinterpret_cast<const char *>(Sizes.data()), sizeof(Sizes));
}

void addToyEvaluation(abi::Program &Program, int64_t Rows) {
  addLaunch(Program, *Program.add_evaluate(), Evaluate, Rows);
}

static void addToyTensors(abi::Program &P, int64_t Batch, int64_t Features) {
  using namespace abi;
  addTensor(P, "weight", ROLE_PARAMETER, F32, {Features});
  addTensor(P, "bias", ROLE_FROZEN, F32);
  addTensor(P, "seen", ROLE_STATE, I64);
  addTensor(P, "weight.velocity", ROLE_OPTIMIZER, F32, {Features});
  addTensor(P, StepCounter, ROLE_OPTIMIZER, I64);
  addTensor(P, "rate", ROLE_OPTION, F32);
  addTensor(P, "x", ROLE_INPUT, F32, {Batch, Features});
  addTensor(P, "label", ROLE_INPUT, I32, {Batch});
  for (const char *Name : {control::Seed, control::BatchNumber,
                           control::FirstSample, control::Steps, control::Rows})
    addTensor(P, Name, ROLE_CONTROL, I64);
  addTensor(P, report::Rate, ROLE_REPORT, F32);
  addTensor(P, report::GradNorm, ROLE_REPORT, F32);
  addTensor(P, report::Fault, ROLE_REPORT, I32);
  addTensor(P, report::FaultPosition, ROLE_REPORT, I64);
  addTensor(P, report::FaultValue, ROLE_REPORT, I64);
  addTensor(P, "loss.sum", ROLE_REPORT, F32);
  addTensor(P, "accuracy.sum", ROLE_REPORT, F32);
  addTensor(P, "count", ROLE_REPORT, I64);
}

static void describeToy(abi::Program &Program) {
  abi::Option &Rate = *Program.add_options();
  Rate.set_name("rate");
  Rate.set_number(0.0625);
  abi::Option &Dir = *Program.add_options();
  Dir.set_name("dir");
  Dir.set_text("data");
  setReader(*Program.add_train_data(), "npy", {"x"}, "{dir}/x.npy");
  setReader(*Program.add_train_data(), "npy", {"label"}, "{dir}/label.npy");
  setReader(*Program.add_validation_data(), "npy", {"x"}, "{dir}/vx.npy");
  setReader(*Program.add_validation_data(), "npy", {"label"},
            "{dir}/vlabel.npy");
  for (std::string Name : {"", "accuracy"}) {
    abi::Mean &Mean = *Program.add_means();
    Mean.set_name(Name);
    Mean.set_sum((Name.empty() ? "loss" : Name) + ".sum");
    Mean.set_count("count");
  }
  abi::Check &Check = *Program.add_checks();
  Check.set_what("label");
  Check.set_source("label");
  Check.set_limit(Classes);
  Check.set_per_row(1);
  Check.set_location("toy.ingot:9:12");
}

abi::Program toyProgram(int64_t Batch, int64_t Features) {
  abi::Program Program = emptyProgram();
  addToyTensors(Program, Batch, Features);
  describeToy(Program);
  for (int Kernel = InitModel; Kernel <= Idle; ++Kernel)
    Program.add_kernels()->set_groups(Kernel == Idle ? 64 : 1);
  addLaunch(Program, *Program.mutable_init_model(), InitModel, 0);
  addLaunch(Program, *Program.mutable_init_optimizer(), InitOptimizer, 0);
  // Makes every step pass through the thread pool.
  addLaunch(Program, *Program.mutable_train(), Idle, Batch);
  addLaunch(Program, *Program.mutable_train(), Train, Batch);
  addToyEvaluation(Program, Batch);
  Program.mutable_recipe()->set_batch(Batch);
  Program.mutable_recipe()->set_steps(20);
  Program.mutable_recipe()->set_shuffle(true);
  return Program;
}

} // namespace ingot::runtime::test
