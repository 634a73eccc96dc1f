set(ZLIB_USE_STATIC_LIBS ON)
find_package(ZLIB REQUIRED)
find_library(INGOT_EXPAT_ARCHIVE libexpat.a REQUIRED)
find_library(INGOT_JPEG_ARCHIVE libjpeg.a REQUIRED)
find_library(INGOT_PNG_ARCHIVE libpng16.a REQUIRED)
find_library(INGOT_UTF8PROC_ARCHIVE libutf8proc.a REQUIRED)
# Only libcurl's headers are needed: the library is loaded at run time.
find_path(INGOT_CURL_INCLUDE_DIR curl/curl.h REQUIRED)

# The store, the file formats and the readers. It knows no device.
ingot_runtime_library(IngotIo
  data/ArraySamples.cpp
  data/ArraySource.cpp
  data/Coding.cpp
  data/Column.cpp
  data/Cursor.cpp
  data/Dataset.cpp
  data/ImageSource.cpp
  data/Order.cpp
  data/Prefetcher.cpp
  data/Readers.cpp
  data/Shards.cpp
  data/Splits.cpp
  data/TableSamples.cpp
  data/TableSource.cpp
  formats/Array.cpp
  formats/Chars.cpp
  formats/Conversion.cpp
  formats/CsvHeader.cpp
  formats/CsvNumber.cpp
  formats/CsvText.cpp
  formats/DataFile.cpp
  formats/Idx.cpp
  formats/Jpeg.cpp
  formats/Npy.cpp
  formats/Picture.cpp
  formats/Png.cpp
  formats/Resample.cpp
  formats/Safetensors.cpp
  formats/Table.cpp
  formats/Tokens.cpp
  formats/Utf8.cpp
  store/AwsChain.cpp
  store/AwsKeys.cpp
  store/AwsProfile.cpp
  store/AwsServices.cpp
  store/Bucket.cpp
  store/Cache.cpp
  store/Http.cpp
  store/Keychain.cpp
  store/Local.cpp
  store/Lookahead.cpp
  store/Resource.cpp
  store/S3.cpp
  store/Settings.cpp
  store/Shell.cpp
  store/Store.cpp
  store/UrlText.cpp
  store/Web.cpp
  store/Workers.cpp
  store/Xml.cpp)
target_link_libraries(IngotIo PRIVATE
  nlohmann_json::nlohmann_json ${INGOT_EXPAT_ARCHIVE} ${INGOT_JPEG_ARCHIVE} ${INGOT_PNG_ARCHIVE}
  ${INGOT_UTF8PROC_ARCHIVE} ZLIB::ZLIB)
