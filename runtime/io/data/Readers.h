/// \file
/// Runs the readers of a `data` block.

#ifndef INGOT_RUNTIME_IO_DATA_READERS_H
#define INGOT_RUNTIME_IO_DATA_READERS_H

#include "runtime/io/data/Codebook.h"
#include "runtime/io/data/Column.h"
#include "runtime/io/data/Listing.h"
#include "runtime/io/data/TableSource.h"

namespace ingot::runtime {

class Readers {
public:
  /// What \p Saved holds is used rather than learned again, unless only tensors
  /// in \p Fresh depend on it. Keys that are not the readers' own are ignored.
  Readers(const abi::Program &Program, const PathOptions &Values,
          const Learned &Saved, std::set<std::string> Fresh = {});

  /// One column for each input of the program, all of the same length. No
  /// sample of the training data may be read before measure() has learned its
  /// means.
  std::vector<Column> readTraining();
  void measure(const Sides &Holdout);
  std::vector<Column> readValidation();

  /// The samples to predict from, in file order, for each input that has a
  /// path: an array of its values, or what its training reader reads. Text and
  /// tokens give windows that do not overlap, and a series one that ends at
  /// each row. Learns nothing, and drops no row.
  std::vector<Column>
  readInputs(const std::map<std::string, std::string> &Paths);

  Learned &learned() { return Book.Known; }
  const Learned &learned() const { return Book.Known; }

private:
  /// A result of a reader, and the input that it fills.
  struct Outlet {
    const abi::Reader *Reader;
    int Result;
    const abi::Tensor *Input;
    std::optional<Series> Window;

    Target target() const { return targetOf(*Input, Window.has_value()); }
  };

  /// \p Plain, marked if the samples of its input vary in length.
  Target mark(Target Plain) const;
  std::vector<Outlet> listOutlets(const ReaderBlock &Block) const;
  /// What all the readers of \p Block that have the path of \p Own say of it.
  abi::Reader::Layout layoutOf(const ReaderBlock &Block,
                               const abi::Reader &Own) const;
  std::vector<Column> readBlock(const ReaderBlock &Block, Purpose For);
  /// \p Outlets are of one reader, or all of tables that have one path.
  std::vector<Column> open(std::span<const Outlet> Outlets,
                           const std::string &Pattern,
                           std::vector<Object> Files,
                           const TableSettings &Settings);
  std::shared_ptr<Source> openText(std::span<const Outlet> Outlets,
                                   std::vector<Object> Files,
                                   const std::vector<Target> &Targets,
                                   Purpose For);
  bool needsTeaching(const abi::Reader &Reader) const;
  std::vector<Column> readNew(std::span<const Outlet> Outlets,
                              const ReaderBlock &Block,
                              const std::string &Path);

  const abi::Program &Program;
  Listing Paths;
  Codebook Book;
  std::vector<std::function<void(const Sides &)>> Unmeasured;
  bool Taught = false;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_READERS_H
