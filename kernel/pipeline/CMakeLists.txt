wgtune_library(wgtune_pipeline PCH protobuf SOURCES pipeline.cc LINK wgtune_model)
