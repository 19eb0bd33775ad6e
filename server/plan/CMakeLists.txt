wgtune_library(wgtune_plan PCH protobuf
  LINK wgtune_launch wgtune_api_messages wgtune_worker_messages absl::inlined_vector Vulkan::Headers
  SOURCES
    argument.cc
    argument_names.cc
    argument_tables.cc
    binder.cc
    buffer_size.cc
    contents.cc
    coverage.cc
    device_memory.cc
    image_size.cc
    launcher.cc
    members.cc
    memory.cc
    number.cc
    parameter_reader.cc
    parameters.cc
    plan.cc
    shapes.cc
    space.cc
)
