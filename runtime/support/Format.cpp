/// \file
/// The part of fmt that is not in its headers. Debian has no archive of it, and
/// as headers alone it would more than double the time to compile each file.

#include <fmt/format-inl.h>

#include <locale>

namespace fmt::detail {

template auto dragonbox::to_decimal(float) noexcept
    -> dragonbox::decimal_fp<float>;
template auto dragonbox::to_decimal(double) noexcept
    -> dragonbox::decimal_fp<double>;
template auto thousands_sep_impl<char>(locale_ref)
    -> thousands_sep_result<char>;
template auto decimal_point_impl<char>(locale_ref) -> char;
template auto locale_ref::get<std::locale>() const -> std::locale;
template void buffer<char>::append(const char *, const char *);
template void vformat_to<char>(buffer<char> &, string_view, format_args,
                               locale_ref);

} // namespace fmt::detail
