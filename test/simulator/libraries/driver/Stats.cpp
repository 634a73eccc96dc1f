#include "test/simulator/libraries/driver/Stats.h"

#include "test/simulator/libraries/driver/Work.h"

#include <cstdio>
#include <fstream>

namespace ingot::sim {

void Stats::countSubmission(const Work &W, bool InGraph) {
  if (W.Kind.empty())
    return;
  count(W.Kind);
  if (!W.Table.empty())
    ++Tables[W.Table][W.Variant];
  if (!InGraph)
    count("launches_outside_graphs");
}

/// Every key is an identifier, so none needs escaping.
static void printMembers(std::ostream &Out,
                         const std::map<std::string, uint64_t> &Members,
                         const char *Separator) {
  const char *Before = "";
  for (const auto &[Key, Count] : Members) {
    Out << Before << '"' << Key << "\": " << Count;
    Before = Separator;
  }
}

void Stats::save(const std::string &Path) const {
  std::ofstream Out(Path);
  Out << "{\n  ";
  printMembers(Out, Counts, ",\n  ");
  for (const auto &[Name, Members] : Tables) {
    Out << ",\n  \"" << Name << "\": {";
    printMembers(Out, Members, ", ");
    Out << '}';
  }
  if (!(Out << "\n}\n" << std::flush))
    std::fprintf(stderr, "cuda-sim: cannot write %s\n", Path.c_str());
}

} // namespace ingot::sim
