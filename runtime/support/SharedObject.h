/// \file
/// Loads a shared library at run time, so that only a run that uses it needs
/// it.

#ifndef INGOT_RUNTIME_SUPPORT_SHAREDOBJECT_H
#define INGOT_RUNTIME_SUPPORT_SHAREDOBJECT_H

#include <cstdint>
#include <string>
#include <string_view>

namespace ingot::runtime {

/// It stays loaded until the process ends, since it may have started threads.
class SharedObject {
public:
  /// Whether libraries that are loaded later see its symbols.
  enum class Scope : uint8_t { Local, Global };

  /// Null on failure, with the loader's reason added to \p Reasons as an
  /// indented line.
  static void *open(const std::string &File, std::string &Reasons,
                    Scope Symbols = Scope::Local);
  /// Like open(), but throws \p Complaint and the loader's reason.
  static void *require(const std::string &File, std::string_view Complaint,
                       Scope Symbols = Scope::Local);

  /// \p Handle is from open(). \p Title names the library in messages.
  SharedObject(void *Handle, const char *Title)
      : Handle(Handle), Title(Title) {}

  /// Throws if the library lacks \p Symbol.
  void *resolve(const char *Symbol) const;
  template <typename Pointer>
  Pointer resolveAs(const char *Symbol) const {
    return reinterpret_cast<Pointer>(resolve(Symbol));
  }

  const char *title() const { return Title; }

private:
  void *Handle;
  const char *Title;
};

/// In a class that derives from SharedObject, declares \p Member as the
/// library's \p Function, with the type that the library's header gives it.
// NOLINTBEGIN(bugprone-macro-parentheses): Member is a declarator.
#define INGOT_IMPORT(Member, Function)                                         \
  decltype(&Function) Member = resolveAs<decltype(&Function)>(#Function)
// NOLINTEND(bugprone-macro-parentheses)

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_SUPPORT_SHAREDOBJECT_H
