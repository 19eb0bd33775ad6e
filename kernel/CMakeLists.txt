add_library(wgtune_status INTERFACE)
target_link_libraries(wgtune_status INTERFACE absl::statusor absl::strings absl::flat_hash_map
                      absl::flat_hash_set absl::cleanup absl::time fmt::fmt Threads::Threads)

wgtune_library(wgtune_digest SOURCES digest/sha256.cc LINK OpenSSL::Crypto)
wgtune_library(wgtune_manual SOURCES manual/manual.cc LINK CLI11::CLI11)
# It runs once, while building.
target_compile_options(wgtune_manual PRIVATE -O0)

add_subdirectory(endpoint)
add_subdirectory(launch)
add_subdirectory(pipeline)
