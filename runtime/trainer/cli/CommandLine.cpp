#include "runtime/trainer/cli/CommandLine.h"

#include "runtime/engine/Devices.h"
#include "runtime/engine/core/Executor.h"
#include "runtime/engine/core/Program.h"
#include "runtime/engine/replicas/Binding.h"
#include "runtime/engine/replicas/Launcher.h"
#include "runtime/engine/replicas/Minder.h"
#include "runtime/engine/replicas/MpiJob.h"
#include "runtime/engine/replicas/Starter.h"
#include "runtime/engine/topology/Report.h"
#include "runtime/io/data/Listing.h"
#include "runtime/io/tables/DuckDb.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"
#include "runtime/trainer/checkpoint/RunOwner.h"
#include "runtime/trainer/cli/Flags.h"
#include "runtime/trainer/log/Progress.h"
#include "runtime/trainer/loop/Commands.h"
#include "runtime/trainer/predict/Commands.h"
#include "runtime/trainer/probe/FindNan.h"
#include "runtime/trainer/replicas/Agreement.h"
#include "runtime/trainer/replicas/Bandwidth.h"
#include "runtime/trainer/replicas/Environment.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <new>
#include <system_error>

namespace ingot::runtime {

static void print(const std::string &Result) {
  if (std::fputs(Result.c_str(), stdout) == EOF || std::fflush(stdout) != 0)
    throw Error("cannot write to standard output: {}",
                std::generic_category().message(errno));
}

/// Prints the result, and gives the exit status.
static int conclude(const Outcome &Result) {
  if (Result.Signal == 0) {
    print(Result.Text);
    return 0;
  }
  // The signal may have come because the terminal is gone.
  (void)std::fputs(Result.Text.c_str(), stdout);
  (void)std::fflush(stdout);
  return 128 + Result.Signal;
}

static Outcome perform(const abi::Image &Image, const abi::Program &Program,
                       const Request &Asked, Communicator &Job) {
  // Before this thread is bound to a part of the host.
  std::string Topology = Asked.Command == Request::Kind::Topo && Job.isFirst()
                             ? describeTopology()
                             : "";
  DeviceMaker MakeDevice = chooseDevice(Image, Program, Asked.Threads, Job);
  if (Asked.Command == Request::Kind::Topo)
    return {Topology + measureAllReduce(Program, MakeDevice)};
  Executor Exec(Program, MakeDevice(Program), Job);
  if (Asked.Train.FindNan)
    return {findNan(Exec, Asked.Model, Asked.Train, Asked.Threads)};
  if (Asked.Command == Request::Kind::Train)
    return train(Exec, Asked.Model, Asked.Train);
  return {evaluate(Exec, Asked.Model)};
}

static void useModel(const abi::Image &Image, const abi::Program &Program,
                     const Request &Asked) {
  TrainedModel Model{Program, Asked.Model,
                     chooseDevice(Image, Program, Asked.Threads)};
  if (Asked.Command == Request::Kind::Predict)
    predict(Model, Asked.Predict);
  else
    generate(Model, Asked.Generate, print);
}

static int launch(const Request &Asked, unsigned Replicas,
                  std::span<const char *const> Arguments) {
  Progress::bequeathTerminal(STDERR_FILENO);
  try {
    return launchReplicas(Replicas, Arguments);
  } catch (const Error &Failure) {
    if (Asked.Command != Request::Kind::Train || Asked.Train.FindNan)
      throw;
    throw Error("{}\n  {}", Failure.what(),
                describeNewest(RunFolder(Asked.Train.Out)));
  }
}

/// Any table may turn out to be Parquet, and by then MPI or CUDA may have
/// loaded the system's C++ library.
static void prepareForParquet(const abi::Program &Program) {
  if (std::ranges::none_of(Program.train_data(), &abi::Reader::has_table) &&
      std::ranges::none_of(Program.validation_data(), &abi::Reader::has_table))
    return;
  std::string Reasons;
  if (std::optional<std::string> Library =
          locateDuckDb(Program.parquet_folder()))
    SharedObject::open(*Library, Reasons);
}

/// Sets \p Job as soon as there is one to report an error through.
static int dispatch(const abi::Image &Image,
                    std::span<const char *const> Arguments,
                    std::unique_ptr<MpiJob> &Job) {
  abi::Program Program = parseProgram(Image);
  Request Asked = parseFlags(Program, Arguments);
  if (Asked.Command == Request::Kind::Help ||
      (Asked.Command == Request::Kind::Topo && !Asked.Measure)) {
    print(Asked.Command == Request::Kind::Help ? Asked.HelpText
                                               : describeTopology());
    return 0;
  }
  prepareForParquet(Program);
  unsigned Replicas = replicaCount(Program);
  std::optional<Starter> Parent = findStarter();
  if (Asked.Command == Request::Kind::Predict ||
      Asked.Command == Request::Kind::Generate) {
    useModel(Image, Program, Asked);
    return 0;
  }
  if (Parent)
    checkProcessCount(*Parent, Replicas);
  if (Replicas == 1)
    return conclude(perform(Image, Program, Asked, alone()));
  provideHome();
  if (!Parent)
    return launch(Asked, Replicas, Arguments);

  enterUnderMinder(Parent->Rank);
  Job = joinJob(Asked.Timeout);
  undoDefaultBinding();
  if (Job->place().Size != Replicas)
    throw Error("{} started {} processes, but Open MPI joins {}; {}",
                Parent->Name, Replicas, Job->place().Size,
                Parent->Name == "srun"
                    ? "use srun --mpi=pmix"
                    : "put the folder of that mpirun's own libmpi.so.40 first "
                      "in LD_LIBRARY_PATH");
  if (!Job->isFirst())
    muteNotes();
  checkSameExecutable(*Job);
  shareEnvironment(*Job);
  // The first replica's variables may set options.
  Asked = parseFlags(Program, Arguments);
  checkSameFlags(*Job, describeSharedFlags(Program, Asked));
  Outcome Result = perform(Image, Program, Asked, *Job);
  int Status = Job->isFirst() ? reportStatus(conclude(Result)) : 0;
  Job->leave();
  return Status;
}

/// The status of \p Run, which may set \p Job.
static int reportFailure(const std::unique_ptr<MpiJob> &Job, const auto &Run) {
  auto Fail = [&](int Status, const char *Message) {
    if (Job)
      Job->fail(Status, Message);
    if (std::optional<Starter> Parent = findStarter())
      deferToFirst(Parent->Rank, DefaultTimeout);
    reportError(Message);
    return Status;
  };
  try {
    return Run();
  } catch (const UsageError &Failure) {
    return Fail(2, Failure.what());
  } catch (const std::bad_alloc &) {
    return Fail(1, "out of memory");
  } catch (const std::exception &Failure) {
    return Fail(1, Failure.what());
  }
}

int runCommandLine(const abi::Image &Image,
                   std::span<const char *const> Arguments) {
  std::unique_ptr<MpiJob> Job;
  return reportFailure(Job, [&] { return dispatch(Image, Arguments, Job); });
}

int checkCommandLine(const abi::Program &Outline,
                     std::span<const char *const> Arguments,
                     const OriginCompiler &Compile) {
  return reportFailure(nullptr, [&] {
    Request Asked = parseFlags(Outline, Arguments);
    Options Values(Outline, Asked.Model.Assignments);
    const TrainSettings &Train = Asked.Train;
    if (Asked.Command != Request::Kind::Train)
      return 0;
    // A run that goes on inherits its options, and a finished one reads
    // nothing.
    if (!Train.Resume && !Train.ResumeFrom && !Train.FindNan)
      Listing(Outline, Values).checkLocalPaths();
    if (Train.ResumeFrom)
      compileStoredText(RunFolder::around(*Train.ResumeFrom), Compile);
    if (Train.Resume || Train.FindNan)
      compileStoredText(RunFolder(Train.Out), Compile);
    return 0;
  });
}

} // namespace ingot::runtime
