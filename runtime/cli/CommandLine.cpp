#include "runtime/cli/CommandLine.h"

#include "runtime/cli/Flags.h"
#include "runtime/core/Executor.h"
#include "runtime/core/Program.h"
#include "runtime/cpu/CpuDevice.h"
#include "runtime/cuda/CudaDevice.h"
#include "runtime/support/Error.h"
#include "runtime/train/Commands.h"

#include <cerrno>
#include <cstdio>
#include <new>
#include <system_error>

namespace ingot::runtime {

static std::string perform(const abi::Image &Image,
                           std::span<const char *const> Arguments) {
  abi::Program Program = parseProgram(Image);
  Request Asked = parseFlags(Program, Arguments);
  if (Asked.Command == Request::Kind::Help)
    return Asked.HelpText;
  Executor Exec(Program,
                Program.has_cuda()
                    ? makeCudaDevice(Program)
                    : makeCpuDevice(Program, Image.Kernels, Asked.Threads));
  if (Asked.Command == Request::Kind::Train)
    return train(Exec, Asked.Model, Asked.Train);
  return evaluate(Exec, Asked.Model, Asked.Train.Seed.value_or(0));
}

static int fail(int Status, const char *Message) {
  (void)std::fputs("error: ", stderr);
  (void)std::fputs(Message, stderr);
  (void)std::fputs("\n", stderr);
  return Status;
}

int runCommandLine(const abi::Image &Image,
                   std::span<const char *const> Arguments) {
  try {
    std::string Result = perform(Image, Arguments);
    if (std::fputs(Result.c_str(), stdout) == EOF || std::fflush(stdout) != 0)
      throw Error("cannot write to standard output: {}",
                  std::generic_category().message(errno));
    return 0;
  } catch (const UsageError &Failure) {
    return fail(2, Failure.what());
  } catch (const std::bad_alloc &) {
    return fail(1, "out of memory");
  } catch (const std::exception &Failure) {
    return fail(1, Failure.what());
  }
}

} // namespace ingot::runtime
