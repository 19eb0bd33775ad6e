wgtune_program(wgtune-bench-service PCH grpc
  SOURCES empty_server.cc filled_store.cc main.cc
  LINK wgtune_harness wgtune_storage absl::flags_parse)
add_dependencies(wgtune-bench-service wgtuned wgtune)
