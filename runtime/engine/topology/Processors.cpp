#include "runtime/engine/topology/Processors.h"

#include "runtime/support/Library.h"

#include <hwloc.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <string_view>
#include <system_error>

namespace ingot::runtime {

static_assert(HWLOC_API_VERSION >> 16 == 2, "libhwloc.so.15 is hwloc 2");

static constexpr std::string_view Missing =
    "hwloc cannot be loaded; install it (Debian's libhwloc15)";

namespace {

/// The header's inline helpers would need the library when linking.
class Hwloc final : public Library {
public:
  explicit Hwloc(const std::string &File)
      : Library(require(File, Missing), "hwloc") {}

  std::string describe(unsigned Code) const override {
    return std::generic_category().message(static_cast<int>(Code));
  }

  std::vector<hwloc_obj_t> all(hwloc_topology_t Machine,
                               hwloc_obj_type_t Type) const {
    std::vector<hwloc_obj_t> Found;
    for (hwloc_obj_t Next = Object(Machine, Depth(Machine, Type), 0); Next;
         Next = Next->next_cousin)
      Found.push_back(Next);
    return Found;
  }

  std::vector<int> members(hwloc_const_bitmap_t Set) const {
    std::vector<int> Found;
    for (int Bit = NextBit(Set, -1); Bit != -1; Bit = NextBit(Set, Bit))
      Found.push_back(Bit);
    return Found;
  }

  INGOT_IMPORT(Init, hwloc_topology_init);
  INGOT_IMPORT(Load, hwloc_topology_load);
  INGOT_IMPORT(Destroy, hwloc_topology_destroy);
  INGOT_IMPORT(Depth, hwloc_get_type_depth);
  INGOT_IMPORT(Object, hwloc_get_obj_by_depth);
  INGOT_IMPORT(NextBit, hwloc_bitmap_next);
};

} // namespace

static std::string modelOf(hwloc_obj_t Socket) {
  for (unsigned I = 0; I < Socket->infos_count; ++I)
    if (Socket->infos[I].name == std::string_view("CPUModel")) {
      std::string Model = Socket->infos[I].value;
      return Model.erase(Model.find_last_not_of(' ') + 1);
    }
  return {};
}

Processors readProcessors(const std::string &File) {
  Hwloc Lib(File);
  hwloc_topology_t Machine = nullptr;
  if (Lib.Init(&Machine) != 0)
    Lib.fail("hwloc_topology_init", errno);
  std::unique_ptr<hwloc_topology, decltype(Lib.Destroy)> Owner(Machine,
                                                               Lib.Destroy);
  if (Lib.Load(Machine) != 0)
    Lib.fail("hwloc_topology_load", errno);

  Processors Found;
  std::vector<hwloc_obj_t> Sockets = Lib.all(Machine, HWLOC_OBJ_PACKAGE);
  if (!Sockets.empty())
    Found.Model = modelOf(Sockets.front());
  Found.Sockets = Sockets.size();
  Found.Cores = Lib.all(Machine, HWLOC_OBJ_CORE).size();
  Found.Threads = Lib.all(Machine, HWLOC_OBJ_PU).size();
  for (hwloc_obj_t Node : Lib.all(Machine, HWLOC_OBJ_NUMANODE))
    Found.Nodes.push_back({Node->os_index, Node->attr->numanode.local_memory,
                           Lib.members(Node->cpuset)});
  std::ranges::sort(Found.Nodes, {}, &NumaNode::Number);
  return Found;
}

} // namespace ingot::runtime
