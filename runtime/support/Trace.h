/// \file
/// Names stretches of time for a profiler.

#ifndef INGOT_RUNTIME_SUPPORT_TRACE_H
#define INGOT_RUNTIME_SUPPORT_TRACE_H

namespace ingot::runtime {

/// An NVTX range for as long as it lives. It does nothing unless a profiler is
/// attached and the runtime was built with the NVTX headers.
class TraceRange {
public:
  explicit TraceRange(const char *Name) { begin(Name); }
  TraceRange(const TraceRange &) = delete;
  TraceRange &operator=(const TraceRange &) = delete;
  ~TraceRange() { end(); }

private:
  static void begin(const char *Name);
  static void end();
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_SUPPORT_TRACE_H
