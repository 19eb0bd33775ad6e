wgtune_library(wgtune_launch PCH protobuf LINK wgtune_model SOURCES
  default_local.cc
  expression.cc
  expression_parser.cc
  geometry.cc
  nearest_name.cc
)
