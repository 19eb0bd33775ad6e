add_library(wgtune_status INTERFACE)
target_link_libraries(wgtune_status INTERFACE absl::statusor absl::strings absl::flat_hash_map
                      absl::flat_hash_set absl::cleanup absl::time fmt::fmt Threads::Threads)

wgtune_library(wgtune_digest SOURCES digest/sha256.cc LINK OpenSSL::Crypto)

add_subdirectory(endpoint)
add_subdirectory(launch)
add_subdirectory(pipeline)
