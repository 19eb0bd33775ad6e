wgtune_library(wgtune_launch PCH protobuf LINK wgtune_model SOURCES
  default_local.cc
  expression.cc
  expression_parser.cc
  formats.cc
  geometry.cc
  job_limits.cc
  nearest_name.cc
  resource_names.cc
  size_advice.cc
)

wgtune_library(wgtune_module_geometry PCH protobuf
  SOURCES module_arithmetic.cc module_constants.cc module_geometry.cc module_index.cc
  LINK wgtune_model)
