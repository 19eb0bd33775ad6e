wgtune_library(wgtune_storage PCH protobuf
  SOURCES
    blobs.cc
    connection.cc
    fingerprint.cc
    jobs.cc
    kernels.cc
    pin_history.cc
    pins.cc
    schema.cc
    store.cc
    traces.cc
    uploaders.cc
    uploads.cc
    usage.cc
  LINK wgtune_api_messages wgtune_digest SQLiteCpp)
