/// \file
/// Compares the runtime's declarations with a library's own, at compile time.

#ifndef INGOT_TEST_RUNTIME_CUDAAPICHECK_H
#define INGOT_TEST_RUNTIME_CUDAAPICHECK_H

#include <string_view>
#include <type_traits>

namespace ingot::runtime {

/// The library's spelling of one of our types.
template <typename T>
struct Theirs : std::type_identity<T> {};
template <typename T>
using TheirsOf = Theirs<T>::type;
template <typename T>
struct Theirs<T *> : std::type_identity<TheirsOf<T> *> {};
template <typename T>
struct Theirs<const T> : std::type_identity<const TheirsOf<T>> {};
template <typename Returned, typename... Parameters>
struct Theirs<Returned(Parameters...)>
    : std::type_identity<TheirsOf<Returned>(TheirsOf<Parameters>...)> {};

#define SAME_TYPE(Our, Their)                                                  \
  static_assert(sizeof(Our) == sizeof(Their) &&                                \
                alignof(Our) == alignof(Their));                               \
  template <>                                                                  \
  struct Theirs<Our> : std::type_identity<Their> {}

template <typename Our>
constexpr bool same(Our Value, TheirsOf<Our> Their) {
  return static_cast<unsigned>(Value) == static_cast<unsigned>(Their);
}

// The headers' macros have turned Declared into the versioned name by the time
// it reaches SPELLING.
#define SPELLING(Name) std::string_view(#Name)
#define SAME_FUNCTION(Name, Declared, Symbol, Signature)                       \
  static_assert(SPELLING(Declared) == (Symbol));                               \
  static_assert(std::is_same_v<TheirsOf<Signature>, decltype(Declared)>);

} // namespace ingot::runtime

#endif // INGOT_TEST_RUNTIME_CUDAAPICHECK_H
