/// \file
/// Evidence of which samples some weights were trained on.
///
/// It is a Bloom filter of a few hundred of them, in which one of sixteen other
/// samples is found too. So it recognizes a set, and gives no sample away.

#ifndef INGOT_RUNTIME_IO_DATA_SAMPLETRACE_H
#define INGOT_RUNTIME_IO_DATA_SAMPLETRACE_H

#include "runtime/io/data/Identity.h"

#include <map>

namespace ingot::runtime {

/// The least of the keys that it is given, and how often each has come.
class LeastKeys {
public:
  explicit LeastKeys(size_t Count, uint64_t Limit = UINT64_MAX)
      : Limit(Limit), Count(Count) {}

  void add(uint64_t Key) {
    if (Key <= Limit)
      insert(Key);
  }

  std::map<uint64_t, uint64_t> Keys;
  /// It has all keys up to this.
  uint64_t Limit;

private:
  void insert(uint64_t Key);

  size_t Count;
};

struct SampleTrace {
  class Maker {
  public:
    bool wants(const Identity &Sample) const {
      return Sample.Whole <= Whole.Limit || Sample.Widest <= Widest.Limit;
    }
    void add(const Identity &Sample) {
      Whole.add(Sample.Whole);
      Widest.add(Sample.Widest);
    }
    /// With \p MayRecur, a later sample may equal an earlier one by its nature.
    SampleTrace finish(bool MayRecur) const;

  private:
    static constexpr size_t Samples = 512;

    LeastKeys Whole{Samples}, Widest{Samples};
  };

  /// Looks for the traced samples among others.
  class Search {
  public:
    explicit Search(const SampleTrace &Sought)
        : Sought(Sought), Met(MostKeys, Sought.Limit) {}

    void add(const Identity &Sample) {
      Met.add(Sought.IsDistinct ? Sample.Widest : Sample.Whole);
    }
    /// The share of the others that were traced, or 0 if chance explains it.
    double shareFound() const;

  private:
    static constexpr size_t MostKeys = 1 << 16;

    const SampleTrace &Sought;
    LeastKeys Met;
  };

  /// Whether a sample's widest input is enough to know it by, as it then is.
  bool IsDistinct = false;
  /// It has the keys up to this.
  uint64_t Limit = 0;
  /// As hexadecimal digits; none if nothing was traced.
  std::string Bits;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_SAMPLETRACE_H
