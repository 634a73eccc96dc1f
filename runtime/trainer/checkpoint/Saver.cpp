#include "runtime/trainer/checkpoint/Saver.h"

#include "runtime/engine/core/Program.h"

namespace ingot::runtime {

void Saver::attempt(const std::function<void()> &Write) {
  try {
    Write();
  } catch (const Error &) {
    Draft.reset();
    if (Owner)
      Owner->abandonSave();
    throw;
  }
}

void Saver::save(const RunFacts &Facts, Metadata Notes) {
  settle();
  Begun = Facts;
  std::filesystem::path Path = Owner ? Owner->beginSave(Facts) : "";
  attempt(
      [&] { Draft.emplace(Exec, Home.path(), Path, Facts, std::move(Notes)); });
  // The first save of a run that replaces another moves its log.
  if (!isSharded(Exec.program()) ||
      Exec.job().anyone(Owner && Owner->isReplacing()))
    settle();
}

void Saver::saveFailure(const RunFacts &Facts, Metadata Notes) {
  settle();
  CheckpointDraft(Exec, Home.path(), Owner ? Owner->beginFailure() : "", Facts,
                  std::move(Notes))
      .commit();
}

void Saver::commit(std::launch Publishes) {
  attempt([&] { Draft.value().commit(); });
  Draft.reset();
  Newest = Begun.Batches;
  Exec.job().setLastWords(describe());
  if (Owner)
    Publishing = std::async(Publishes, &RunOwner::finishSave, Owner, Begun);
}

void Saver::poll() {
  if (Draft && Draft->isFlushed())
    commit(std::launch::async);
  if (Publishing.valid() &&
      Publishing.wait_for(std::chrono::seconds(0)) == std::future_status::ready)
    Publishing.get();
}

void Saver::settle() {
  if (Draft)
    commit(std::launch::deferred);
  if (!Publishing.valid())
    return;
  Publishing.get();
  Exec.job().setLastWords(describe());
}

std::string Saver::describe() const {
  // Another replica may be on a host that does not see the folder.
  return Owner ? describeNewest(Home) : describeStop(Home, Newest);
}

} // namespace ingot::runtime
