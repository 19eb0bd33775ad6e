wgtune_library(wgtune_spirv PCH protobuf
  LINK wgtune_model wgtune_module_geometry wgtune_digest OpenSSL::Crypto SPIRV-Tools-static
  SOURCES
    data_flow.cc
    entry_point.cc
    invocation.cc
    memory_use.cc
    opencl.cc
    opencl_placement.cc
    opencl_types.cc
    reflect.cc
    resize.cc
    resources.cc
    shared_memory.cc
    shared_overrun.cc
    size_dependence.cc
    specialize.cc
    type_layout.cc
    validate.cc
)
