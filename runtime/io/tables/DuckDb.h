/// \file
/// DuckDB, which reads Parquet. It is loaded when a file needs it, and these
/// are the parts of its stable C interface that are used.

#ifndef INGOT_RUNTIME_IO_TABLES_DUCKDB_H
#define INGOT_RUNTIME_IO_TABLES_DUCKDB_H

#include "runtime/support/SharedObject.h"

#include <array>
#include <cstdint>
#include <optional>

namespace ingot::runtime {

/// Says where the compiler found the library; INGOT_PARQUET comes first. Gives
/// the C++ library beside it, if there is one. DuckDB needs that one, and a
/// process keeps the first that it loads.
std::optional<std::string> locateDuckDb(const std::string &Folder);

class DuckDb : SharedObject {
public:
  /// Throws, and blames \p Path, if there is none.
  static const DuckDb &get(const std::string &Path);

  using Handle = void *;
  // NOLINTNEXTLINE(performance-enum-size): the library's own size.
  enum class Type : uint32_t {
    Invalid = 0,
    Boolean = 1,
    TinyInt = 2,
    UInteger = 8,
    UBigInt = 9,
    Float = 10,
    Double = 11,
    Interval = 15,
    HugeInt = 16,
    Blob = 18,
    Decimal = 19,
    List = 24,
    Struct = 25,
    Map = 26,
    Union = 28,
    UHugeInt = 32
  };
  struct Result {
    std::array<uint64_t, 6> Private{};
  };
  struct ListEntry {
    uint64_t Offset, Length;
  };
  struct String {
    std::string_view text() const;

    uint32_t Length;
    /// The text if it fits, or else its start and a pointer to it.
    std::array<char, 12> Bytes;
  };

  /// A handle, and the function that releases it.
  class Owned {
  public:
    explicit Owned(void (*Release)(Handle *), Handle Value = nullptr)
        : Value(Value), Release(Release) {}
    Owned(const Owned &) = delete;
    Owned &operator=(const Owned &) = delete;
    ~Owned() { Release(&Value); }

    Handle Value;

  private:
    void (*Release)(Handle *);
  };

  /// Functions that return an int give 0 for success.
  // NOLINTBEGIN(bugprone-macro-parentheses): Member is a declarator.
#define INGOT_DUCKDB(Member, Symbol, Signature)                                \
  std::add_pointer_t<Signature> Member =                                       \
      resolveAs<std::add_pointer_t<Signature>>("duckdb_" Symbol)
  // NOLINTEND(bugprone-macro-parentheses)
  INGOT_DUCKDB(CreateConfig, "create_config", int(Handle *));
  INGOT_DUCKDB(SetConfig, "set_config",
               int(Handle, const char *, const char *));
  INGOT_DUCKDB(DestroyConfig, "destroy_config", void(Handle *));
  INGOT_DUCKDB(Open, "open_ext", int(const char *, Handle *, Handle, char **));
  INGOT_DUCKDB(Connect, "connect", int(Handle, Handle *));
  INGOT_DUCKDB(Disconnect, "disconnect", void(Handle *));
  INGOT_DUCKDB(Prepare, "prepare", int(Handle, const char *, Handle *));
  INGOT_DUCKDB(PrepareError, "prepare_error", const char *(Handle));
  INGOT_DUCKDB(DestroyPrepared, "destroy_prepare", void(Handle *));
  INGOT_DUCKDB(BindText, "bind_varchar", int(Handle, uint64_t, const char *));
  INGOT_DUCKDB(Execute, "execute_prepared_streaming", int(Handle, Result *));
  INGOT_DUCKDB(ResultError, "result_error", const char *(Result *));
  INGOT_DUCKDB(DestroyResult, "destroy_result", void(Result *));
  INGOT_DUCKDB(ColumnCount, "column_count", uint64_t(Result *));
  INGOT_DUCKDB(ColumnName, "column_name", const char *(Result *, uint64_t));
  INGOT_DUCKDB(ColumnType, "column_logical_type", Handle(Result *, uint64_t));
  INGOT_DUCKDB(TypeId, "get_type_id", Type(Handle));
  INGOT_DUCKDB(DestroyType, "destroy_logical_type", void(Handle *));
  INGOT_DUCKDB(ItemType, "list_type_child_type", Handle(Handle));
  INGOT_DUCKDB(FieldCount, "struct_type_child_count", uint64_t(Handle));
  INGOT_DUCKDB(FieldName, "struct_type_child_name", char *(Handle, uint64_t));
  INGOT_DUCKDB(FieldType, "struct_type_child_type", Handle(Handle, uint64_t));
  INGOT_DUCKDB(Free, "free", void(void *));
  INGOT_DUCKDB(FetchChunk, "fetch_chunk", Handle(Result));
  INGOT_DUCKDB(DestroyChunk, "destroy_data_chunk", void(Handle *));
  INGOT_DUCKDB(ChunkSize, "data_chunk_get_size", uint64_t(Handle));
  INGOT_DUCKDB(ChunkVector, "data_chunk_get_vector", Handle(Handle, uint64_t));
  INGOT_DUCKDB(VectorData, "vector_get_data", const void *(Handle));
  INGOT_DUCKDB(VectorValidity, "vector_get_validity", const uint64_t *(Handle));
  INGOT_DUCKDB(ItemVector, "list_vector_get_child", Handle(Handle));
#undef INGOT_DUCKDB

  /// One that is in memory, and that fetches and installs nothing.
  Handle Database = nullptr;

private:
  explicit DuckDb(void *Library);
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_TABLES_DUCKDB_H
