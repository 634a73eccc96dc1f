#include "compiler/driver/Program.h"

#include "compiler/analysis/Launches.h"
#include "compiler/codegen/Functions.h"
#include "compiler/driver/Link.h"
#include "compiler/driver/Readers.h"
#include "compiler/support/Encoding.h"
#include "compiler/support/Labels.h"
#include "compiler/support/Wording.h"
#include "runtime/abi/Kernel.h"
#include "runtime/abi/Roles.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace ingot {

/// Both sides list their cases in one order. Those from Output on are no
/// tensors.
static abi::Role convert(nn::Role Kind) {
  static_assert(static_cast<int>(nn::Role::Output) + abi::ROLE_PARAMETER ==
                abi::Role_ARRAYSIZE);
  return static_cast<abi::Role>(static_cast<int>(Kind) + abi::ROLE_PARAMETER);
}

static void convert(exec::SliceAttr Slice, ArrayRef<int64_t> Strides,
                    int64_t Columns, abi::Matrix &Out) {
  bool Transposed = Strides[2] != 1 || Strides[1] < Columns;
  encode(Slice, *Out.mutable_slice());
  Out.set_transposed(Transposed);
  Out.set_leading(Strides[Transposed ? 2 : 1]);
  Out.set_batch_stride(Strides[0]);
}

static void describeWork(Operation &Command, abi::Work &Out) {
  static_assert(static_cast<int>(Phase::Backward) == abi::Work::BACKWARD &&
                static_cast<int>(Phase::Forward) == abi::Work::FORWARD);
  auto Count = [&](StringRef Name) {
    auto Value = Command.getAttrOfType<IntegerAttr>(Name);
    return Value ? static_cast<double>(Value.getInt()) : 0;
  };
  Out.set_kernel(findKernelName(&Command).str());
  Out.set_flops(Count(exec::FlopsAttribute));
  Out.set_bytes(Count(exec::BytesAttribute));

  SmallVector<Share> Shares = findShares(Command.getLoc());
  double Cost = 0, Flops = 0;
  for (const Share &Each : Shares) {
    Cost += Each.Cost;
    Flops += Each.Flops;
  }
  // A stage that was dumped without locations has none.
  if (Cost <= 0)
    Shares = {{Command.getLoc(), Cost = 1, Flops = 1}};
  sortByCost(Shares);
  for (const Share &Each : Shares) {
    abi::Work::Part &Part = *Out.add_parts();
    Part.set_phase(static_cast<abi::Work::Phase>(phaseOf(Each.Loc)));
    Part.set_layer(toText(layerOf(Each.Loc)));
    Part.set_location(encode(Each.Loc));
    Part.set_time(Each.Cost / Cost);
    // Parts with equal locations count once, so this is scaled to the total.
    Part.set_flops(Each.Flops > 0 ? Each.Flops * (Out.flops() / Flops) : 0);
  }
}

namespace {

class Serializer {
public:
  abi::Program run(ModuleOp Module) {
    Program.set_version(abi::ProgramVersion);
    Program.set_name(toText(Module.getName().value_or("model")));
    Program.mutable_arena_bytes()->Resize(abi::Arena_ARRAYSIZE, 0);
    for (Operation &Op : *Module.getBody())
      addIfKernel(Op);
    for (auto Output : Module.getOps<exec::OutputOp>())
      add(Output);
    for (Operation &Op : *Module.getBody())
      llvm::TypeSwitch<Operation *>(&Op)
          .Case<exec::ArenaOp, exec::TensorOp, exec::CommandsOp, exec::RecipeOp,
                exec::OptionOp, exec::ReaderOp, exec::MeanOp, exec::CheckOp,
                exec::RequireOp, exec::SettingsOp, exec::FingerprintOp,
                exec::WeightsOp, exec::BatchesOp, exec::InputUseOp,
                exec::VaryingOp>([&](auto Known) { add(Known); });
    return std::move(Program);
  }

private:
  void addIfKernel(Operation &Op) {
    std::optional<LaunchFacts> Facts = LaunchFacts::of(&Op);
    if (!Facts)
      return;
    StringRef Name = SymbolTable::getSymbolName(&Op);
    KernelNumbers[Name] = Program.kernels_size();
    abi::Kernel &Out = *Program.add_kernels();
    Out.set_name(Name.str());
    Out.set_groups(Facts->Groups);
    Out.set_lanes(Facts->Lanes);
    Out.set_grain(Facts->Grain);
    Out.set_scratch_bytes(Facts->ScratchBytes);
  }

  void add(exec::ArenaOp Op) {
    if (Op.getArena() == exec::Arena::Prediction)
      return;
    Program.set_arena_bytes(static_cast<int>(Op.getArena()), Op.getBytes());
    if (std::optional<ArrayRef<int8_t>> Data = Op.getData())
      Program.mutable_constants()->assign(Data->begin(), Data->end());
  }

  void add(exec::TensorOp Op) {
    if (Op.getRole() == nn::Role::Served)
      return encode(Op.getSlice(), *Weights.at(Op.getName())->mutable_served());
    auto Type = cast<RankedTensorType>(Op.getType());
    abi::Tensor &Out = *Program.add_tensors();
    Out.set_name(Op.getName().str());
    Out.set_role(convert(Op.getRole()));
    Out.set_type(encode(Type.getElementType()));
    Out.mutable_shape()->Add(Type.getShape().begin(), Type.getShape().end());
    encode(Op.getSlice(), *Out.mutable_slice());
    Out.set_sharded(Op.getSharded());
    if (Op.getRole() <= nn::Role::State)
      Weights[Op.getName()] = &Out;
  }

  abi::CommandList &listFor(nn::EntryKind Kind) {
    switch (Kind) {
    case nn::EntryKind::Initialize:
      return *Program.mutable_init_model();
    case nn::EntryKind::Serve:
      return *Program.mutable_init_served();
    case nn::EntryKind::Prepare:
      return *Program.mutable_init_optimizer();
    case nn::EntryKind::Train:
      return *Program.mutable_train();
    case nn::EntryKind::Shorter:
      return *Program.add_shorter();
    case nn::EntryKind::Evaluate:
      return *Program.add_evaluate();
    case nn::EntryKind::Predict:
      return *Predictions[Predicted++];
    }
    llvm_unreachable("every kind has a list");
  }

  void add(exec::CommandsOp Op) {
    abi::CommandList &List = listFor(Op.getKind());
    List.set_rows(Op.getRows());
    for (int64_t Length : Op.getLengths().value_or(ArrayRef<int64_t>()))
      List.add_lengths(Length);
    List.set_temporary_bytes(Op.getTemporaries());
    fill(*Op.getBody(), *List.mutable_commands());
  }

  void fill(Block &List,
            google::protobuf::RepeatedPtrField<abi::Command> &Out) {
    // How many collectives had started, once each had.
    DenseMap<Value, unsigned> Started;
    for (Operation &Each : List) {
      abi::Command &Command = *Out.Add();
      Command.set_location(encode(Each.getLoc()));
      if (Each.hasAttr(exec::BytesAttribute))
        describeWork(Each, *Command.mutable_work());
      llvm::TypeSwitch<Operation *>(&Each)
          .Case([&](exec::LaunchOp Op) { fill(Op, *Command.mutable_launch()); })
          .Case([&](exec::GemmOp Op) { fill(Op, *Command.mutable_gemm()); })
          .Case([&](exec::ConvOp Op) {
            fill(Op, *Command.mutable_convolution());
          })
          .Case([&](exec::LoopOp Op) {
            Command.mutable_loop()->set_times(Op.getTimes());
            fill(*Op.getBody(), *Command.mutable_loop()->mutable_commands());
          })
          .Case([&](exec::StartOp Op) {
            fill(Op, *Command.mutable_collective());
            Started.try_emplace(Op, Started.size() + 1);
          })
          .Case([&](exec::WaitOp Op) {
            Command.mutable_wait()->set_spared(Started.size() -
                                               Started.at(Op.getToken()));
          });
    }
  }

  static void fill(exec::StartOp Op, abi::Collective &Out) {
    static_assert(nn::getMaxEnumValForCollective() ==
                  abi::Collective::Kind_MAX);
    Out.set_kind(static_cast<abi::Collective::Kind>(Op.getKind()));
    Out.set_type(encode(Op.getElement()));
    encode(Op.getSource(), *Out.mutable_source());
    encode(Op.getTarget(), *Out.mutable_target());
  }

  void fill(exec::LaunchOp Op, abi::Launch &Out) {
    Out.set_kernel(KernelNumbers.at(Op.getKernel()));
    for (ArrayAttr Slices : {Op.getReads(), Op.getWrites()})
      for (auto Slice : Slices.getAsRange<exec::SliceAttr>())
        encode(Slice, *Out.add_arguments());
  }

  /// Null slices are left out.
  void fill(FlatSymbolRefAttr Kernel, ArrayRef<exec::SliceAttr> Arguments,
            abi::Launch &Out) {
    if (!Kernel)
      return;
    Out.set_kernel(KernelNumbers.at(Kernel.getValue()));
    for (exec::SliceAttr Slice : Arguments)
      if (Slice)
        encode(Slice, *Out.add_arguments());
  }

  void fill(exec::GemmOp Op, abi::Gemm &Out) {
    static_assert(nn::getMaxEnumValForActivation() == abi::Activation_MAX);
    static_assert(nn::getMaxEnumValForSummed() == abi::Summed_MAX);
    ArrayRef<int64_t> Sizes = Op.getSizes();
    Out.set_type(encode(Op.getElement()));
    Out.set_result_type(
        encode(Op.getResultElement().value_or(Op.getElement())));
    Out.set_tf32(Op.getTf32());
    Out.set_batch(Sizes[0]);
    Out.set_m(Sizes[1]);
    Out.set_n(Sizes[2]);
    Out.set_k(Sizes[3]);
    convert(Op.getLhs(), Op.getLhsStrides(), Out.k(), *Out.mutable_lhs());
    convert(Op.getRhs(), Op.getRhsStrides(), Out.n(), *Out.mutable_rhs());
    encode(Op.getResultAttr(), *Out.mutable_result());
    encode(Op.getWorkspace(), *Out.mutable_workspace());
    if (Op.getAddend())
      encode(Op.getAddendAttr(), *Out.mutable_addend());
    if (Op.getBias())
      encode(Op.getBiasAttr(), *Out.mutable_bias());
    if (Op.getPreactivation())
      encode(Op.getPreactivationAttr(), *Out.mutable_preactivation());
    if (Op.getSums())
      encode(Op.getSumsAttr(), *Out.mutable_sums());
    Out.set_summed(static_cast<abi::Summed>(Op.getSummed()));
    Out.set_activation(static_cast<abi::Activation>(Op.getActivation()));
    for (auto Launch : Op.getFallback().getOps<exec::LaunchOp>())
      fill(Launch, *Out.mutable_fallback());
    fill(Op.getSubstituteAttr(),
         {Op.getLhs(), Op.getRhs(),
          Op.hasAddendApart() ? Op.getAddendAttr() : nullptr,
          Op.getResultAttr()},
         *Out.mutable_substitute());
  }

  void fill(exec::ConvOp Op, abi::Convolution &Out) {
    static_assert(nn::getMaxEnumValForConvPart() == abi::Convolution::Part_MAX);
    auto Copy = [](ArrayRef<int64_t> From, auto *To) {
      To->Add(From.begin(), From.end());
    };
    auto Place = [&](exec::SliceAttr Slice, ArrayRef<int64_t> Sizes,
                     abi::Convolution::Operand *To) {
      encode(Slice, *To->mutable_slice());
      Copy(Sizes, To->mutable_shape());
    };
    Out.set_part(static_cast<abi::Convolution::Part>(Op.getPart()));
    Out.set_type(encode(Op.getElement()));
    Place(Op.getImages(), Op.getImagesShape(), Out.mutable_images());
    Place(Op.getFilter(), Op.getFilterShape(), Out.mutable_filter());
    Place(Op.getFeatures(), Op.getFeaturesShape(), Out.mutable_features());
    encode(Op.getWorkspace(), *Out.mutable_workspace());
    Copy(Op.getStride(), Out.mutable_stride());
    Copy(Op.getPadding(), Out.mutable_padding());
    Copy(Op.getDilation(), Out.mutable_dilation());
    Out.set_tf32(Op.getTf32());
    fill(Op.getSubstituteAttr(),
         {Op.getImages(), Op.getFilter(), Op.getFeatures()},
         *Out.mutable_substitute());
  }

  void add(exec::RecipeOp Op) {
    abi::Recipe &Out = *Program.mutable_recipe();
    Out.set_batch(Op.getBatch());
    if (std::optional<uint64_t> Steps = Op.getSteps())
      Out.set_steps(*Steps);
    else
      Out.set_epochs(Op.getEpochsAttr().getValueAsDouble());
    Out.set_shuffle(Op.getShuffle());
    if (exec::HoldoutAttr Holdout = Op.getHoldoutAttr())
      *Out.mutable_holdout() = encodeHoldout(Holdout);
  }

  void add(exec::SettingsOp Op) {
    Program.mutable_recipe()->set_replicas(Op.getReplicas());
    Program.mutable_recipe()->set_memory(Op.getMemory().value_or(0));
    Program.set_keeps_subnormals(Op.getSubnormals());
  }

  void add(exec::OptionOp Op) {
    abi::Option &Out = *Program.add_options();
    Out.set_name(Op.getName().str());
    if (auto Number = dyn_cast<FloatAttr>(Op.getDefaultValue()))
      Out.set_number(Number.getValueAsDouble());
    else
      Out.set_text(cast<StringAttr>(Op.getDefaultValue()).str());
  }

  void add(exec::RequireOp Op) {
    abi::Requirement &Out = *Program.add_requirements();
    Out.set_condition(Op.getCondition().str());
    for (StringRef Part : Op.getMessage().getAsValueRange<StringAttr>())
      Out.add_message(toText(Part));
    Out.set_location(encode(Op.getLoc()));
  }

  void add(exec::ReaderOp Op) {
    abi::Reader &Out = Op.getValidation() ? *Program.add_validation_data()
                                          : *Program.add_train_data();
    Out = encodeReader(Op);
    Out.set_location(encode(Op.getLoc()));
    if (Out.has_table())
      Program.set_parquet_folder(findParquetFolder());
  }

  void add(exec::InputUseOp Op) { *Program.add_input_uses() = encodeUse(Op); }

  void add(exec::VaryingOp Op) {
    Program.add_varying_inputs(Op.getInput().str());
  }

  void add(exec::MeanOp Op) {
    abi::Mean &Out = *Program.add_means();
    Out.set_name(Op.getName().str());
    Out.set_sum(Op.getSum().str());
    Out.set_count(Op.getCount().str());
    fill(Op.getTrainingAttr(), *Out.mutable_training());
    fill(Op.getValidationAttr(), *Out.mutable_validation());
  }

  static void fill(ArrayAttr Formula,
                   google::protobuf::RepeatedPtrField<abi::Node> &Nodes) {
    if (!Formula)
      return;
    for (auto Node : Formula.getAsRange<exec::NodeAttr>()) {
      abi::Node &Out = *Nodes.Add();
      Out.set_kind(Node.getKind().str());
      llvm::copy(
          Node.getOperands().asArrayRef(),
          google::protobuf::RepeatedFieldBackInserter(Out.mutable_operands()));
      llvm::copy(
          Node.getNumbers().asArrayRef(),
          google::protobuf::RepeatedFieldBackInserter(Out.mutable_numbers()));
      Out.set_report(Node.getReport() ? Node.getReport().str() : "");
    }
  }

  void add(exec::BatchesOp Op) {
    Program.set_whole_batches(toText(Op.getRefusal()));
  }

  void add(exec::CheckOp Op) {
    abi::Check &Out = *Program.add_checks();
    Out.set_what(Op.getWhat().str());
    Out.set_source(Op.getSource().str());
    Out.set_limit(Op.getLimitAttr().getInt());
    Out.set_per_row(Op.getPerRowAttr().getInt());
    Out.set_message(Op.getMessage().value_or("").str());
    Out.set_location(encode(Op.getLoc()));
  }

  void add(exec::OutputOp Op) {
    auto Sample = cast<RankedTensorType>(Op.getSample());
    abi::Output &Out = *Program.add_outputs();
    Out.set_name(toText(Op.getName()));
    Out.set_type(encode(Sample.getElementType()));
    Out.mutable_shape()->Add(Sample.getShape().begin(),
                             Sample.getShape().end());
    for (StringRef Input : Op.getInputs().getAsValueRange<StringAttr>())
      Out.add_inputs(Input.str());
    Out.set_coded_as(Op.getAs().value_or("").str());
    Out.set_label(Op.getLabel().value_or("").str());
    Out.set_mixes(Op.getMixes());
    for (uint64_t Entry = 0; Entry < Op.getEntries(); ++Entry)
      Predictions.push_back(Out.add_lists());
  }

  static void
  addParts(DictionaryAttr Parts,
           google::protobuf::RepeatedPtrField<abi::Fingerprint> &To) {
    for (NamedAttribute Part : Parts) {
      abi::Fingerprint &Out = *To.Add();
      Out.set_part(toText(Part.getName()));
      Out.set_hash(cast<IntegerAttr>(Part.getValue()).getInt());
    }
  }

  void add(exec::FingerprintOp Op) {
    addParts(Op.getParts(), *Program.mutable_fingerprint());
  }

  void add(exec::WeightsOp Op) {
    addParts(Op.getForward(), *Program.mutable_forward());
    for (NamedAttribute Given : Op.getDefinitions()) {
      abi::Definition &Out = *Program.add_definitions();
      Out.set_name(toText(Given.getName()));
      Out.set_value(toText(cast<StringAttr>(Given.getValue())));
    }
    for (StringAttr Glob : Op.getUnused().getAsRange<StringAttr>())
      Program.add_unused(toText(Glob));
  }

  abi::Program Program;
  /// The lists of all outputs, and how many of them are filled.
  std::vector<abi::CommandList *> Predictions;
  size_t Predicted = 0;
  DenseMap<StringRef, unsigned> KernelNumbers;
  DenseMap<StringRef, abi::Tensor *> Weights;
};

} // namespace

abi::Program buildProgram(ModuleOp Module) { return Serializer().run(Module); }

} // namespace ingot
