/// \file
/// Calls into a library that is loaded at run time, with each status checked.

#ifndef INGOT_RUNTIME_CUDA_LIBRARY_H
#define INGOT_RUNTIME_CUDA_LIBRARY_H

#include <string>
#include <string_view>
#include <utility>

namespace ingot::runtime::cuda {

/// A shared library whose functions return 0 for success. It stays loaded until
/// the process ends, since it may have started threads.
class Library {
public:
  Library(const Library &) = delete;
  Library &operator=(const Library &) = delete;
  virtual ~Library() = default;

  /// Throws if the library lacks \p Symbol.
  void *resolve(const char *Symbol) const;

  /// Throws an Error that says that \p Action ended with \p Code.
  [[noreturn]] void fail(std::string_view Action, unsigned Code) const;
  /// Like fail(), for destructors. One failure makes all later calls fail too,
  /// so only a first one is worth a warning.
  void warn(std::string_view Action, unsigned Code) const noexcept;

  virtual std::string describe(unsigned Code) const = 0;

protected:
  /// \p Handle is from open(). \p Title names the library in messages.
  Library(void *Handle, const char *Title) : Handle(Handle), Title(Title) {}

  /// Null on failure, with the loader's reason added to \p Reasons as an
  /// indented line.
  static void *open(const std::string &File, std::string &Reasons);
  /// Like open(), but throws \p Complaint and the loader's reason.
  static void *require(const std::string &File, std::string_view Complaint);

private:
  void *Handle;
  const char *Title;
  mutable bool Failed = false;
};

template <typename Signature>
class Entry;

/// One function of a library.
template <typename Code, typename... Parameters>
class Entry<Code(Parameters...)> {
public:
  Entry(const Library &Owner, const char *Symbol)
      : Owner(Owner), Symbol(Symbol),
        Pointer(reinterpret_cast<decltype(Pointer)>(Owner.resolve(Symbol))) {}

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
#define INGOT_CUDA_ENTRY(Name, Declared, Symbol, Signature)                    \
  Entry<Signature> Name{*this, Symbol};
// NOLINTEND(bugprone-macro-parentheses)

} // namespace ingot::runtime::cuda

#endif // INGOT_RUNTIME_CUDA_LIBRARY_H
