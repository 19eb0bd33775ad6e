wgtune_program(wgtune-bench-plan PCH protobuf SOURCES main.cc LINK wgtune_plan benchmark::benchmark)
