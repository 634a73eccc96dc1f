#include "runtime/io/formats/Array.h"
#include "runtime/io/formats/Limits.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <set>

namespace ingot::runtime {
namespace {

/// Reads a header, which is a Python literal such as
/// {'descr': '<f4', 'fortran_order': False, 'shape': (3, 2), }.
class HeaderParser {
public:
  HeaderParser(std::string_view Header, std::string_view Path)
      : Rest(Header), Path(Path) {}

  Array parse() {
    std::set<std::string_view> Keys;
    expect(accept("{"));
    list("}", [&] {
      std::string_view Key = quoted();
      expect(Keys.insert(Key).second && accept(":"));
      value(Key);
    });
    expect(Keys.size() == 3);
    return std::move(Result);
  }

private:
  void value(std::string_view Key) {
    if (Key == "descr") {
      if (accept("["))
        throw Error("'{}' holds records; save each field as its own array",
                    Path);
      elementType(quoted());
    } else if (Key == "fortran_order") {
      Result.FortranOrder = accept("True");
      expect(Result.FortranOrder || accept("False"));
    } else {
      expect(Key == "shape" && accept("("));
      list(")", [&] { Result.Shape.push_back(extent()); });
    }
  }

  /// A byte order, a kind and a size in bytes: "<f4".
  void elementType(std::string_view Description) {
    std::string_view Code = Description;
    Result.BigEndian = Code.starts_with('>');
    if (Code.find_first_of("<>|=") == 0)
      Code.remove_prefix(1);
    std::optional<DataType> Type;
    if (Code == "b1")
      Type = DataType::Bool;
    else if (Code.size() == 2)
      Type = dataTypeNamed(fmt::format("{}{}", Code[0], 8 * (Code[1] - '0')));
    if (!Type)
      throw Error("'{}' holds elements of type {:?}, but only booleans, "
                  "integers and floats of up to 64 bits can be read",
                  Path, Description);
    Result.Type = *Type;
  }

  template <typename Parser>
  void list(std::string_view Close, Parser Item) {
    while (!accept(Close)) {
      Item();
      if (!accept(","))
        return expect(accept(Close));
    }
  }

  std::string_view quoted() {
    std::string_view Quote = accept("'") ? "'" : "\"";
    expect(Quote == "'" || accept(Quote));
    std::string_view Text = take(Rest.find(Quote));
    expect(accept(Quote));
    return Text;
  }

  int64_t extent() {
    std::optional<int64_t> Extent =
        parseNumber<int64_t>(take(Rest.find_first_not_of("0123456789")));
    expect(Extent.has_value());
    accept("L"); // Written by Python 2.
    return Extent.value_or(0);
  }

  std::string_view take(size_t Count) {
    std::string_view Text = Rest.substr(0, Count);
    Rest.remove_prefix(Text.size());
    return Text;
  }

  /// Skips blanks, and then \p Token if it is next.
  bool accept(std::string_view Token) {
    take(Rest.find_first_not_of(" \t\r\n"));
    return Rest.starts_with(Token) && !take(Token.size()).empty();
  }

  void expect(bool Holds) const {
    if (!Holds)
      throw Error("'{}' is damaged: its NPY header cannot be read", Path);
  }

  std::string_view Rest;
  std::string_view Path;
  Array Result;
};

} // namespace

// The magic string, two bytes of version, the header's length, the header.
Array parseNpy(const DataFile &File) {
  std::span<const std::byte> Bytes = File.Content.Bytes;
  std::string_view Text = asText(Bytes);
  if (!NpyMagic.starts_with(Text.substr(0, NpyMagic.size())))
    throw Error("'{}' is not an NPY file", File.Path);
  auto Require = [&](size_t Size) {
    if (Bytes.size() < Size)
      throw Error("'{}' is truncated: it ends inside its header", File.Path);
  };

  size_t LengthAt = NpyMagic.size() + 2;
  Require(LengthAt + sizeof(uint32_t));
  int Version = std::to_integer<int>(Bytes[NpyMagic.size()]);
  if (Version < 1 || Version > 3)
    throw Error("'{}' has NPY version {}; versions 1 to 3 can be read",
                File.Path, Version);
  size_t Start = LengthAt + (Version == 1 ? 2 : 4);
  size_t Length = Version == 1 ? loadUnaligned<uint16_t>(&Bytes[LengthAt])
                               : loadUnaligned<uint32_t>(&Bytes[LengthAt]);
  Require(Start + Length);
  if (Length > limits::NpyHeaderBytes)
    throw Error("'{}' is damaged: its NPY header takes {} bytes, and the limit "
                "is {}",
                File.Path, Length, limits::NpyHeaderBytes);

  Array Result = HeaderParser(Text.substr(Start, Length), File.Path).parse();
  Result.attach(File, Start + Length);
  return Result;
}

} // namespace ingot::runtime
