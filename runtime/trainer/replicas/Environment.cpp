#include "runtime/trainer/replicas/Environment.h"

#include "runtime/abi/Credentials.h"
#include "runtime/io/store/Settings.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>

namespace ingot::runtime {

void provideHome() { ::setenv("HOME", homeFolder().c_str(), 0); }

/// They make sense only together, so a replica that has one takes none.
static constexpr std::array Identity = {"AWS_ACCESS_KEY_ID",
                                        "AWS_SECRET_ACCESS_KEY",
                                        "AWS_SESSION_TOKEN", "AWS_PROFILE"};

static bool isShared(std::string_view Name) {
  auto Starts = [&](std::string_view Start) { return Name.starts_with(Start); };
  // These describe one host.
  if (Starts("AWS_CONTAINER_") || Name == "NCCL_HOSTID")
    return false;
  std::string Low = abi::lowered(Name);
  return std::ranges::any_of(std::array{"AWS_", "INGOT_CACHE", "INGOT_SET_",
                                        "INGOT_STORE_", "NCCL_"},
                             Starts) ||
         Name == "CURL_CA_BUNDLE" || Name == "SSL_CERT_FILE" ||
         Low == "http_proxy" || Low == "https_proxy" || Low == "all_proxy" ||
         Low == "no_proxy";
}

static std::string nameOf(std::string_view Entry) {
  return std::string(Entry.substr(0, Entry.find('=')));
}

static std::vector<char *> listEntries() {
  std::vector<char *> Entries;
  for (char **Entry = environ; *Entry; ++Entry)
    Entries.push_back(*Entry);
  return Entries;
}

static bool isWanted(const char *Entry) {
  std::string Name = nameOf(Entry);
  auto IsSet = [](const char *Other) { return std::getenv(Other) != nullptr; };
  if (IsSet(Name.c_str()) || (std::ranges::count(Identity, Name) != 0 &&
                              std::ranges::any_of(Identity, IsSet)))
    return false;
  // Without the first host's file of authorities, this one's own may serve.
  bool NamesAuthorities = Name == "AWS_CA_BUNDLE" || Name == "CURL_CA_BUNDLE" ||
                          Name == "SSL_CERT_FILE";
  return !NamesAuthorities || ::access(Entry + Name.size() + 1, R_OK) == 0;
}

void shareEnvironment(Communicator &Job) {
  std::vector<char *> Entries = listEntries();
  std::string Offered;
  for (std::string_view Entry : Entries)
    if (Job.isFirst() && isShared(nameOf(Entry)))
      Offered.append(Entry).push_back('\0');
  Offered = Job.gatherText(Offered).front();

  // Other threads may be reading the environment, so it is replaced in one
  // step by one that is never freed. setenv() could free it under them.
  size_t Own = Entries.size();
  for (size_t At = 0; At < Offered.size(); At = Offered.find('\0', At) + 1)
    if (isWanted(&Offered[At]))
      Entries.push_back(::strdup(&Offered[At]));
  if (Entries.size() == Own)
    return;
  Entries.push_back(nullptr);
  static std::vector<char *> &Kept = *new std::vector<char *>;
  Kept = std::move(Entries);
  std::atomic_ref(environ).store(Kept.data());
}

} // namespace ingot::runtime
