#include "runtime/cli/CommandLine.h"

#include "runtime/cli/Flags.h"
#include "runtime/core/Executor.h"
#include "runtime/core/Program.h"
#include "runtime/cpu/CpuDevice.h"
#include "runtime/cpu/Footprint.h"
#include "runtime/cuda/CudaDevice.h"
#include "runtime/data/Readers.h"
#include "runtime/job/Agreement.h"
#include "runtime/job/Binding.h"
#include "runtime/job/CoreShare.h"
#include "runtime/job/Environment.h"
#include "runtime/job/Launcher.h"
#include "runtime/job/MpiJob.h"
#include "runtime/job/Starter.h"
#include "runtime/predict/Commands.h"
#include "runtime/probe/FindNan.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"
#include "runtime/topology/Bandwidth.h"
#include "runtime/topology/Report.h"
#include "runtime/train/Commands.h"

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

static DeviceMaker deviceMaker(const abi::Image &Image, unsigned Threads,
                               Communicator &Job) {
  return [&Image, Threads, &Job](const abi::Program &For) {
    return For.has_cuda() ? makeCudaDevice(For, Job)
                          : makeCpuDevice(For, Image.Kernels, Threads, Job);
  };
}

static std::string perform(const abi::Image &Image, const abi::Program &Program,
                           const Request &Asked, Communicator &Job) {
  // Before this thread is bound to a part of the host.
  std::string Topology = Asked.Command == Request::Kind::Topo && Job.isFirst()
                             ? describeTopology()
                             : "";
  unsigned Threads = Asked.Threads;
  if (Job.place().Size > 1 && !Program.has_cuda()) {
    unsigned Share = takeCoreShare(Job, Threads);
    Threads = Threads != 0 ? Threads : threadsWithinBudget(Program, Share);
  }
  DeviceMaker MakeDevice = deviceMaker(Image, Threads, Job);
  if (Asked.Command == Request::Kind::Topo)
    return Topology + measureAllReduce(Program, MakeDevice);
  Executor Exec(Program, MakeDevice(Program), Job);
  if (Asked.Train.FindNan)
    return findNan(Exec, Asked.Model, Asked.Train, Threads);
  if (Asked.Command == Request::Kind::Train)
    return train(Exec, Asked.Model, Asked.Train);
  return evaluate(Exec, Asked.Model, Asked.Train.Seed.value_or(0));
}

static void useModel(const abi::Image &Image, const abi::Program &Program,
                     const Request &Asked) {
  TrainedModel Model{Program, Asked.Model, Asked.Train.Seed.value_or(0),
                     deviceMaker(Image, Asked.Threads, alone())};
  if (Asked.Command == Request::Kind::Predict)
    predict(Model, Asked.Predict);
  else
    generate(Model, Asked.Generate, print);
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
  unsigned Replicas = replicaCount(Program);
  std::optional<Starter> Parent = findStarter();
  if (Asked.Command == Request::Kind::Predict ||
      Asked.Command == Request::Kind::Generate) {
    // Under mpirun or srun, the others would only write the same file.
    if (!Parent || Parent->Rank == 0)
      useModel(Image, Program, Asked);
    return 0;
  }
  if (Parent)
    checkProcessCount(*Parent, Replicas);
  if (Replicas == 1) {
    print(perform(Image, Program, Asked, alone()));
    return 0;
  }
  provideHome();
  if (!Parent)
    return launchReplicas(Replicas, Arguments);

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
  checkSameFlags(*Job, describeSharedFlags(Program, Asked));
  std::string Result = perform(Image, Program, Asked, *Job);
  if (Job->isFirst())
    print(Result);
  Job->leave();
  return 0;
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
                     std::span<const char *const> Arguments) {
  return reportFailure(nullptr, [&] {
    Request Asked = parseFlags(Outline, Arguments);
    Options Values(Outline, Asked.Model.Assignments);
    // A run that goes on inherits its options, and a finished one reads
    // nothing.
    if (Asked.Command == Request::Kind::Train && !Asked.Train.Resume &&
        !Asked.Train.FindNan)
      Readers(Outline, Values, {}).checkLocalPaths();
    return 0;
  });
}

} // namespace ingot::runtime
