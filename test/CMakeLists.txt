find_package(GTest REQUIRED)

add_subdirectory(runtime)
