/// \file
/// Calls into a library that is loaded at run time, with each status checked.

#ifndef INGOT_RUNTIME_SUPPORT_LIBRARY_H
#define INGOT_RUNTIME_SUPPORT_LIBRARY_H

#include "runtime/support/SharedObject.h"

#include <string>
#include <string_view>
#include <utility>

namespace ingot::runtime {

/// A shared library whose functions return 0 for success.
class Library : public SharedObject {
public:
  Library(const Library &) = delete;
  Library &operator=(const Library &) = delete;
  virtual ~Library() = default;

  /// Throws an Error that says that \p Action ended with \p Code.
  [[noreturn]] void fail(std::string_view Action, unsigned Code) const;
  /// Like fail(), for destructors. One failure makes all later calls fail too,
  /// so only a first one is worth a warning.
  void warn(std::string_view Action, unsigned Code) const noexcept;

  /// Whether this is the first time that it is asked, so that what would be
  /// said of each call is said once.
  bool isFirstNotice() const { return !std::exchange(Noticed, true); }

  virtual std::string describe(unsigned Code) const = 0;

protected:
  using SharedObject::SharedObject;

private:
  mutable bool Failed = false, Noticed = false;
};

template <typename Signature>
class Entry;

/// One function of a library.
template <typename Code, typename... Parameters>
class Entry<Code(Parameters...)> {
public:
  Entry(const Library &Owner, const char *Symbol)
      : Owner(Owner), Symbol(Symbol),
        Pointer(Owner.resolveAs<decltype(Pointer)>(Symbol)) {}

  /// Throws unless the call succeeds.
  void operator()(Parameters... Arguments) const {
    check(attempt(Arguments...));
  }

  /// For callers that handle some failures, and leave the rest to check().
  [[nodiscard]] Code attempt(Parameters... Arguments) const {
    return Pointer(Arguments...);
  }

  void check(Code Outcome) const {
    if (Outcome != Code::Success)
      Owner.fail(Symbol, static_cast<unsigned>(Outcome));
  }

  /// For destructors: a failure is only a warning.
  void cleanUp(Parameters... Arguments) const noexcept {
    if (Code Outcome = attempt(Arguments...); Outcome != Code::Success)
      Owner.warn(Symbol, static_cast<unsigned>(Outcome));
  }

private:
  const Library &Owner;
  const char *Symbol;
  Code (*Pointer)(Parameters...);
};

/// A handle, and the function that releases it. It starts as null.
template <typename Handle, typename Code>
class Owned {
public:
  explicit Owned(const Entry<Code(Handle)> &Release) : Release(&Release) {}
  Owned(Owned &&Other) noexcept
      : Release(Other.Release), Value(std::exchange(Other.Value, {})) {}
  Owned &operator=(Owned &&Other) noexcept {
    std::swap(Release, Other.Release);
    std::swap(Value, Other.Value);
    return *this;
  }
  ~Owned() {
    if (Value)
      Release->cleanUp(Value);
  }

  Handle get() const { return Value; }
  /// Where the call that creates the handle is to put it.
  Handle *out() { return &Value; }

private:
  const Entry<Code(Handle)> *Release;
  Handle Value{};
};

/// Declares a member of a Library for one line of a table of functions.
// NOLINTBEGIN(bugprone-macro-parentheses): Name is a declarator.
#define INGOT_LIBRARY_ENTRY(Name, Declared, Symbol, Signature)                 \
  Entry<Signature> Name{*this, Symbol};
// NOLINTEND(bugprone-macro-parentheses)

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_SUPPORT_LIBRARY_H
