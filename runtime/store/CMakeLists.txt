# Only libcurl's headers are needed: the library is loaded at run time.
find_path(INGOT_CURL_INCLUDE_DIR curl/curl.h REQUIRED)
find_library(INGOT_EXPAT_ARCHIVE libexpat.a REQUIRED)
target_link_libraries(IngotRuntime PRIVATE ${INGOT_EXPAT_ARCHIVE})

target_sources(IngotRuntime PRIVATE
  AwsChain.cpp
  AwsKeys.cpp
  AwsProfile.cpp
  AwsServices.cpp
  Bucket.cpp
  Cache.cpp
  Http.cpp
  Keychain.cpp
  Local.cpp
  Lookahead.cpp
  Resource.cpp
  S3.cpp
  Settings.cpp
  Shell.cpp
  Store.cpp
  UrlText.cpp
  Web.cpp
  Workers.cpp
  Xml.cpp)
