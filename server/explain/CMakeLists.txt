wgtune_library(wgtune_explain PCH protobuf
  SOURCES
    conclusions.cc
    launch_figures.cc
    pm4.cc
  LINK wgtune_launch wgtune_model)
