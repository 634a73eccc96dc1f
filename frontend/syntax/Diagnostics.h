/// \file
/// Errors and warnings about a model file.

#ifndef INGOT_FRONTEND_SYNTAX_DIAGNOSTICS_H
#define INGOT_FRONTEND_SYNTAX_DIAGNOSTICS_H

#include "frontend/syntax/Source.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/raw_ostream.h"

#include <exception>
#include <set>

namespace ingot::frontend {

struct Remark {
  /// Has no file if the remark is about no place.
  Span Where;
  std::string Text;
};

/// Thrown at the first fault, so that one error never breeds others. None
/// leaves the front end.
struct ModelError : std::exception {
  ModelError(Span Where, std::string Text) : Fault{Where, std::move(Text)} {}
  const char *what() const noexcept override { return Fault.Text.c_str(); }

  Remark Fault;
  std::vector<Remark> Notes;
  /// Each call that led to the fault with its callee's name, innermost first.
  std::vector<Remark> Calls;
};

/// \p Format is that of llvm::formatv.
template <typename... Ts>
[[noreturn]] void fail(Span Where, const char *Format, Ts &&...Values) {
  throw ModelError(Where, llvm::formatv(Format, std::forward<Ts>(Values)...));
}

[[noreturn]] void failWithNotes(Remark Fault, std::vector<Remark> Notes);

/// Reports a second \p What where only one is allowed.
[[noreturn]] void failRepeated(Span Where, const llvm::Twine &What, Span First);

/// Refuses a part of the language that the compiler cannot honour yet.
[[noreturn]] void failUnavailable(Span Where, const llvm::Twine &What);

/// "; did you mean 'x'?" for the candidate nearest \p Name, if one is near.
std::string suggest(llvm::StringRef Name,
                    llvm::ArrayRef<llvm::StringRef> Candidates);

/// "1 axis", "2 axes".
std::string countNoun(size_t Count, llvm::StringRef One, llvm::StringRef Many);

/// A line of a model with stars over the user and the query of each URL. Its
/// punctuation, escapes and interpolations stay, so it parses as it did.
std::string starCredentials(llvm::StringRef Line);

class Reporter {
public:
  explicit Reporter(llvm::raw_ostream &OS) : OS(OS) {}

  /// Leads with the user's own line, even if the fault is inside the library.
  void report(const ModelError &Failure);
  /// Prints one warning at most for each place.
  void warn(const Remark &Warning);

private:
  void print(llvm::StringRef Severity, const Remark &Message);
  void printCalls(llvm::ArrayRef<Remark> Calls);

  llvm::raw_ostream &OS;
  std::set<std::string> Warned;
};

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_SYNTAX_DIAGNOSTICS_H
