#include "runtime/core/Checks.h"

#include "runtime/abi/Names.h"

#include <fmt/format.h>

namespace ingot::runtime {

std::string describeFailedCheck(const abi::Program &Program, int32_t Fault,
                                const ReportReader &Report,
                                const RowNamer &NameRow) {
  if (Fault < abi::FirstCheckFault ||
      Fault - abi::FirstCheckFault >= Program.checks_size())
    return fmt::format("the program reports the unknown fault {}", Fault);
  const abi::Check &Check = Program.checks(Fault - abi::FirstCheckFault);
  if (!Check.message().empty())
    return Check.message();

  std::string Text = fmt::format(
      "{} {} is out of range at {}, which takes 0 to {}", Check.what(),
      Report(abi::report::FaultValue), Check.location(), Check.limit() - 1);
  if (!Check.source().empty())
    Text += fmt::format("\n  it comes from input '{}'", Check.source());
  if (NameRow && Check.per_row() > 0)
    Text += "\n  in " +
            NameRow(Check.source(),
                    Report(abi::report::FaultPosition) / Check.per_row());
  return Text;
}

} // namespace ingot::runtime
