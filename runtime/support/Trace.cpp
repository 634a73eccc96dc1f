#include "runtime/support/Trace.h"

#ifdef INGOT_HAS_NVTX
#include <nvtx3/nvToolsExt.h>
#endif

namespace ingot::runtime {

#ifdef INGOT_HAS_NVTX
void TraceRange::begin(const char *Name) { nvtxRangePushA(Name); }
void TraceRange::end() { nvtxRangePop(); }
#else
void TraceRange::begin(const char *) {}
void TraceRange::end() {}
#endif

} // namespace ingot::runtime
