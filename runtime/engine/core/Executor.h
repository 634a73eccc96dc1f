/// \file
/// A program loaded onto a device.

#ifndef INGOT_RUNTIME_ENGINE_CORE_EXECUTOR_H
#define INGOT_RUNTIME_ENGINE_CORE_EXECUTOR_H

#include "runtime/abi/program.pb.h"
#include "runtime/engine/core/Communicator.h"
#include "runtime/engine/core/Device.h"

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace ingot::runtime {

/// Reads and writes a program's tensors and runs its command lists:
///
///     abi::Program Program = parseProgram(Image);
///     Executor Exec(Program, makeCpuDevice(Program, Image.Kernels, Threads));
///     Exec.set<int64_t>(Exec.tensor(abi::ROLE_CONTROL, "seed"), 7);
///     Exec.run(Program.init_model());
///
/// All memory but the constants starts as zeros, options included. Failures
/// throw Error.
class Executor {
public:
  /// \p Program and \p Job must outlive the executor, the first unchanged.
  Executor(const abi::Program &Program, std::unique_ptr<Device> Dev,
           Communicator &Job = alone());

  const abi::Program &program() const { return Program; }
  Device &device() { return *Dev; }
  Communicator &job() const { return Job; }

  /// Null if the program has no such tensor.
  const abi::Tensor *find(abi::Role Role, std::string_view Name) const;
  /// Like find(), for a tensor that must exist.
  const abi::Tensor &tensor(abi::Role Role, std::string_view Name) const;

  /// \p Bytes must have exactly the size of the tensor.
  void write(const abi::Tensor &Tensor, std::span<const std::byte> Bytes);
  void read(const abi::Tensor &Tensor, std::span<std::byte> Bytes);

  template <typename T>
  void set(const abi::Tensor &Scalar, T Value) {
    write(Scalar, std::as_bytes(std::span(&Value, 1)));
  }
  template <typename T>
  T get(const abi::Tensor &Scalar) {
    T Value{};
    read(Scalar, std::as_writable_bytes(std::span(&Value, 1)));
    return Value;
  }

  /// Runs \p List, which must be one of the program's own, not a copy.
  void run(const abi::CommandList &List) { prepared(List).run(); }
  /// For Device::submit().
  PreparedList &prepared(const abi::CommandList &List);

  /// Fills the temporary arena with ones: NaN in every float type and -1 in
  /// every integer type. No correct list can tell.
  void poisonTemporaries();

private:
  const abi::Program &Program;
  Communicator &Job;
  std::unique_ptr<Device> Dev;
  std::vector<
      std::pair<const abi::CommandList *, std::unique_ptr<PreparedList>>>
      Lists;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_ENGINE_CORE_EXECUTOR_H
