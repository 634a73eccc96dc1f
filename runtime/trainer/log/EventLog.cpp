/// \file
/// A file is a run of records. Each is a length of 8 bytes, its checksum, an
/// Event of that length and its checksum.

#include "runtime/trainer/log/EventLog.h"

#include "runtime/support/DataType.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"
#include "runtime/trainer/log/event.pb.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>

namespace fs = std::filesystem;

namespace ingot::runtime {

static_assert(std::endian::native == std::endian::little);

static constexpr std::string_view Prefix = "events.out.tfevents.",
                                  Suffix = ".ingot";
static constexpr size_t HeadBytes = 12, TailBytes = 4;

/// CRC-32C, masked as TensorBoard wants it.
static uint32_t checksum(std::string_view Bytes) {
  static constexpr auto Table = [] {
    std::array<uint32_t, 256> Rows{};
    for (uint32_t Byte = 0; uint32_t &Row : Rows) {
      Row = Byte++;
      for (int Bit = 0; Bit < 8; ++Bit)
        Row = (Row >> 1) ^ ((Row & 1) * 0x82f63b78);
    }
    return Rows;
  }();
  uint32_t Sum = ~0U;
  for (unsigned char Byte : Bytes)
    Sum = Table[(Sum ^ Byte) & 0xff] ^ (Sum >> 8);
  return std::rotr(~Sum, 15) + 0xa282ead8;
}

template <typename T>
static T load(std::string_view Bytes, size_t Offset) {
  return loadUnaligned<T>(std::as_bytes(std::span(Bytes)).data() + Offset);
}

template <typename T>
static void append(std::string &Bytes, T Value) {
  Bytes.append(reinterpret_cast<const char *>(&Value), sizeof(T));
}

static uint64_t nowInMicroseconds() {
  return std::chrono::system_clock::now().time_since_epoch() /
         std::chrono::microseconds(1);
}

/// When a file of Ingot's was begun, in microseconds.
static std::optional<uint64_t> stampOf(const fs::path &Path) {
  std::string Name = Path.filename();
  if (!Name.starts_with(Prefix) || !Name.ends_with(Suffix))
    return std::nullopt;
  return parseNumber<uint64_t>(
      Name.substr(Prefix.size(), Name.size() - Prefix.size() - Suffix.size()));
}

std::vector<fs::path> findEventFiles(const fs::path &Folder) {
  std::vector<fs::path> Found;
  for (const fs::directory_entry &Entry : fs::directory_iterator(Folder))
    if (stampOf(Entry.path()))
      Found.push_back(Entry.path());
  std::ranges::sort(Found);
  return Found;
}

/// Where the last whole record of scalars up to \p End ends, or else 0.
static size_t bytesThrough(const SharedBytes &Content, LogPlace End) {
  std::string_view Rest = asText(Content.Bytes);
  board::Event Read;
  PageReleaser Pages(Content, /*Stride=*/1 << 20);
  size_t Kept = 0;
  while (Rest.size() >= HeadBytes + TailBytes) {
    auto Length = load<uint64_t>(Rest, 0);
    if (Length > Rest.size() - HeadBytes - TailBytes ||
        load<uint32_t>(Rest, 8) != checksum(Rest.substr(0, 8)))
      break;
    std::string_view Body = Rest.substr(HeadBytes, Length);
    if (load<uint32_t>(Rest, HeadBytes + Length) != checksum(Body) ||
        !Read.ParseFromArray(Body.data(), static_cast<int>(Body.size())))
      break;
    const auto &Values = Read.summary().value();
    if (End.precedes(Read.step(),
                     !Values.empty() &&
                         Values[0].tag().starts_with("validation/")))
      break;
    Rest.remove_prefix(HeadBytes + Length + TailBytes);
    if (Read.has_summary())
      Kept = Content.Bytes.size() - Rest.size();
    Pages.reach(Kept);
  }
  return Kept;
}

// Newest first, so that a kill leaves no gap.
void cutEvents(const fs::path &Folder, LogPlace End) {
  std::vector<fs::path> Old = findEventFiles(Folder);
  for (size_t Left = Old.size(), Kept = 0; Left > 0 && Kept == 0; --Left) {
    const fs::path &Path = Old[Left - 1];
    Kept = End.Step == 0 ? 0 : bytesThrough(readFile(Path), End);
    // TensorBoard's Python reader stalls if the file that it is on goes away.
    if (Kept == 0 && Left != Old.size()) {
      removeFile(Path);
      continue;
    }
    File Cut(Path, O_WRONLY);
    Cut.truncate(Kept);
    Cut.sync();
  }
}

/// Gives a name that sorts after the old files', whatever the clock has done.
static fs::path makeWay(const fs::path &Folder, LogPlace End) {
  uint64_t Stamp = nowInMicroseconds();
  if (std::vector<fs::path> Old = findEventFiles(Folder); !Old.empty())
    Stamp = std::max(Stamp, stampOf(Old.back()).value_or(0) + 1);
  cutEvents(Folder, End);
  return Folder / fmt::format("{}{:016}{}", Prefix, Stamp, Suffix);
}

EventLog::EventLog(const fs::path &Folder, LogPlace End)
    : Out(makeWay(Folder, End), O_WRONLY | O_CREAT | O_EXCL | O_APPEND),
      Next(std::make_unique<board::Event>()) {
  constexpr int UsualScalars = 128, UsualTagBytes = 128;
  Unwritten.reserve(1 << 16);
  for (int I = 0; I < UsualScalars; ++I)
    Next->mutable_summary()->add_value()->mutable_tag()->reserve(UsualTagBytes);

  start(0);
  Next->set_file_version("brain.Event:2");
  finish();
  start(End.Step + 1);
  Next->mutable_session_log()->set_status(board::SessionLog::START);
  finish();
}

EventLog::~EventLog() = default;

void EventLog::start(uint64_t Step) {
  Next->Clear();
  Next->set_wall_time(static_cast<double>(nowInMicroseconds()) / 1e6);
  Next->set_step(static_cast<int64_t>(Step));
}

void EventLog::add(std::string_view Group, std::string_view Name, float Value) {
  board::Summary::Value &Scalar = *Next->mutable_summary()->add_value();
  Scalar.mutable_tag()->assign(Group).append("/").append(Name);
  Scalar.set_simple_value(Value);
}

void EventLog::finish() {
  size_t Start = Unwritten.size();
  append<uint64_t>(Unwritten, Next->ByteSizeLong());
  append(Unwritten, checksum(std::string_view(Unwritten).substr(Start)));
  Next->AppendToString(&Unwritten);
  append(Unwritten,
         checksum(std::string_view(Unwritten).substr(Start + HeadBytes)));
  Out.append(Unwritten, Size);
}

void EventLog::sync() {
  Out.append(Unwritten, Size);
  Out.sync();
}

} // namespace ingot::runtime
