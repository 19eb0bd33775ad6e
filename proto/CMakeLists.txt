# wgtune_proto(NAME [GRPC] FILES file... LINK target...) generates and compiles C++ for protos.
function(wgtune_proto target)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "GRPC" "" "FILES;LINK")
  set(kind pb)
  set(flags --cpp_out=${CMAKE_CURRENT_BINARY_DIR})
  if(ARG_GRPC)
    set(kind grpc.pb)
    set(flags --grpc_out=${CMAKE_CURRENT_BINARY_DIR}
              --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>)
  endif()
  add_library(${target} STATIC)
  foreach(file IN LISTS ARG_FILES)
    set(stem ${CMAKE_CURRENT_BINARY_DIR}/${file}.${kind})
    add_custom_command(OUTPUT ${stem}.cc ${stem}.h DEPENDS ${file}.proto VERBATIM
      COMMAND protobuf::protoc -I${CMAKE_CURRENT_SOURCE_DIR} ${flags} ${file}.proto)
    target_sources(${target} PRIVATE ${stem}.cc)
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
  target_compile_options(${target} PRIVATE -w)
  target_include_directories(${target} SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${target} PUBLIC ${ARG_LINK})
endfunction()

wgtune_proto(wgtune_model LINK protobuf::libprotobuf
  FILES wgtune/v1/device wgtune/v1/kernel wgtune/v1/launch wgtune/v1/job_spec wgtune/v1/job
        wgtune/v1/pin wgtune/v1/trace wgtune/v1/explain)
wgtune_proto(wgtune_api_messages FILES wgtune/v1/tuner LINK wgtune_model)
wgtune_proto(wgtune_api GRPC FILES wgtune/v1/tuner LINK wgtune_api_messages gRPC::grpc++)
wgtune_proto(wgtune_worker_messages FILES wgtune/worker/workload wgtune/worker/worker
  LINK wgtune_model)
wgtune_proto(wgtune_worker_api GRPC FILES wgtune/worker/worker
  LINK wgtune_worker_messages gRPC::grpc++)
wgtune_proto(wgtune_health_messages FILES grpc/health/v1/health LINK protobuf::libprotobuf)
wgtune_proto(wgtune_health_api GRPC FILES grpc/health/v1/health
  LINK wgtune_health_messages gRPC::grpc++)
