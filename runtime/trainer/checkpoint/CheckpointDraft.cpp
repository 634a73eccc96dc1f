#include "runtime/trainer/checkpoint/CheckpointDraft.h"

#include "runtime/engine/core/Program.h"
#include "runtime/support/Hash.h"
#include "runtime/support/Text.h"

#include <fcntl.h>
#include <random>

namespace fs = std::filesystem;

namespace ingot::runtime {

CheckpointDraft::Head CheckpointDraft::makeHead(unsigned Rank,
                                                Metadata Notes) const {
  TensorNames Tensors = savedTensors(Exec.program());
  std::vector<TensorHeading> Headings;
  std::vector<int64_t> Counts;
  Counts.reserve(Tensors.size());
  for (const auto &[Name, Tensor] : Tensors) {
    uint64_t Bytes = heldBytes(*Tensor, Rank);
    std::span<const int64_t> Shape = shapeOf(*Tensor);
    if (Tensor->sharded() && Rank == 0)
      Notes[ShapeNote + Name] = fmt::to_string(fmt::join(Shape, ","));
    if (Tensor->sharded())
      Shape = {&Counts.emplace_back(Bytes / sizeOf(typeOf(*Tensor))), 1};
    if (Bytes != 0)
      Headings.push_back({Name, typeOf(*Tensor), Shape, Bytes});
  }
  sortForFile(Headings);
  uint64_t Version = IsSharded ? PartsVersion : WholeVersion;
  Head Own;
  Own.Bytes = fmt::format("{}{}{}", CheckpointMagic,
                          asText(std::as_bytes(std::span(&Version, 1))),
                          formatSafetensorsHeader(Headings, Notes));
  Own.PartSize = Own.Bytes.size() + sizeof(uint64_t);
  for (const TensorHeading &Next : Headings) {
    Own.Tensors.push_back(Tensors.at(Next.Name));
    Own.PartSize += Next.Bytes;
  }
  return Own;
}

File *CheckpointDraft::file() {
  if (Whole)
    return &Whole->draft();
  return Shared ? &*Shared : nullptr;
}

/// Replica \p Rank and its \p Writer both call it.
void CheckpointDraft::writePart(const Head &Own, unsigned Rank,
                                unsigned Writer) {
  File *Out = file();
  Hasher Hash;
  auto Write = [&](std::span<const std::byte> Bytes) {
    Hash.add(Bytes);
    if (Out)
      Out->write(Bytes);
  };
  if (Out && IsSharded)
    Out->seek(Parts[Rank].Start);
  Write(asBytes(Own.Bytes));
  for (const abi::Tensor *Tensor : Own.Tensors)
    streamTensor(Exec, *Tensor, Rank, Writer, Write);
  uint64_t Sum = Hash.digest();
  Write(std::as_bytes(std::span(&Sum, 1)));
}

void CheckpointDraft::together(const std::function<void()> &Work) {
  std::string Failure;
  try {
    Work();
  } catch (const Error &Fault) {
    Failure = Job.isFirst() ? Fault.what()
                            : fmt::format("on replica {}: {}", Job.place().Rank,
                                          Fault.what());
  }
  for (const std::string &Each : Job.gatherText(Failure))
    if (!Each.empty())
      throw Error("{}", Each);
}

// A path that exists may be another host's own. So the first replica leaves a
// random token where the manifest will be, and the others look for it.
void CheckpointDraft::open(const fs::path &Folder, const fs::path &Path) {
  std::string Token, Name;
  together([&] {
    if (!Job.isFirst())
      return;
    std::random_device Source;
    Token = fmt::format("{:08x}{:08x}", Source(), Source());
    Name = AtomicFile::temporaryPath(Path).lexically_relative(Folder);
    File &Draft = Whole.emplace(Path).draft();
    Draft.seek(ManifestStart);
    Draft.write(asBytes(Token));
    Draft.sync();
  });
  Token = Job.gatherText(Token).front();
  fs::path Draft = Folder / Job.gatherText(Name).front();
  try {
    if (!Job.isFirst() && asText(readFile(Draft).Bytes).ends_with(Token))
      Shared.emplace(Draft, O_WRONLY);
  } catch (const Error &) {
    Shared.reset();
  }
}

CheckpointDraft::CheckpointDraft(Executor &Exec, const fs::path &Folder,
                                 const fs::path &Path, const RunFacts &Facts,
                                 Metadata Notes)
    : Exec(Exec), Job(Exec.job()), IsSharded(isSharded(Exec.program())) {
  encodeFacts(Facts, Notes);
  unsigned Rank = Job.place().Rank;
  Head Own = makeHead(Rank, Job.isFirst() ? std::move(Notes) : Metadata());
  if (!IsSharded) {
    if (Job.isFirst()) {
      Whole.emplace(Path);
      writePart(Own, Rank, Rank);
    }
    return;
  }

  for (uint64_t Size : Job.gather(Own.PartSize)) {
    Parts.push_back({ManifestStart, Size});
    ManifestStart += (Size + PartAlignment - 1) / PartAlignment * PartAlignment;
  }
  open(Folder, Path);
  std::vector<int> Sees = Job.gather<int>(file() ? 1 : 0);
  together([&] {
    if (file())
      writePart(Own, Rank, Rank);
  });
  for (unsigned Other = 0; Other < Sees.size(); ++Other)
    if (Sees[Other] == 0 && (Job.isFirst() || Other == Rank))
      writePart(makeHead(Other, {}), Other, 0);
  if (File *Out = file())
    Flush = std::async(std::launch::async, &File::sync, Out);
}

bool CheckpointDraft::isFlushed() const {
  return !IsSharded ||
         !Job.anyone(Flush.valid() && Flush.wait_for(std::chrono::seconds(0)) !=
                                          std::future_status::ready);
}

void CheckpointDraft::commit() {
  if (IsSharded)
    together([&] {
      if (Flush.valid())
        Flush.get();
      Shared.reset();
    });
  if (!Whole)
    return;
  if (IsSharded) {
    Whole->draft().seek(ManifestStart);
    Whole->write(asBytes(formatManifest(Parts)));
  }
  Whole->commit();
}

} // namespace ingot::runtime
