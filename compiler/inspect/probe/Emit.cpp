/// \file
/// Compiles the probes, which run on the host whatever the target.

#include "compiler/driver/Compile.h"
#include "compiler/inspect/probe/Prober.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

namespace ingot {

/// Left to itself, Protobuf writes a map in an order that varies between runs.
static std::string serializeInOrder(const abi::Probes &Table) {
  std::string Bytes;
  {
    google::protobuf::io::StringOutputStream Sink(&Bytes);
    google::protobuf::io::CodedOutputStream Stream(&Sink);
    Stream.SetSerializationDeterministic(true);
    Table.SerializeToCodedStream(&Stream);
  }
  return Bytes;
}

llvm::Expected<std::string> emitProbes(Prober &Watcher, const Target &For) {
  CompileOptions OnHost{.For = For.host(), .From = "split-reductions"};
  if (llvm::Error Failed = lower(Watcher.probeModule(), OnHost)) {
    llvm::consumeError(std::move(Failed));
    return makePipelineError({});
  }
  auto Wrap = [&](abi::Program Compiled) {
    return serializeInOrder(Watcher.finish(std::move(Compiled)));
  };
  auto Objects = emitObjects(Watcher.probeModule(), OnHost,
                             {abi::ProbesSymbol, Wrap, /*MaySplit=*/false});
  if (!Objects)
    return Objects.takeError();
  return std::move(Objects->front());
}

} // namespace ingot
