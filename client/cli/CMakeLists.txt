wgtune_library(wgtune_job_file PCH protobuf
  LINK wgtune_digest wgtune_launch wgtune_model
  SOURCES
    job/compile.cc
    job/field_readers.cc
    job/files.cc
    job/job_file.cc
    job/job_flags.cc
    job/job_keys.cc
    job/job_words.cc
    job/load_job.cc
    job/npy.cc
    job/printable.cc
    job/source_mirror.cc
    job/subprocess.cc
    job/toml_value.cc
)
target_link_libraries(wgtune_job_file PRIVATE tomlplusplus::tomlplusplus)

# Finds or starts the daemon, and moves a loaded job's files to it.
wgtune_library(wgtune_connection PCH grpc
  LINK wgtune_api wgtune_endpoint wgtune_job_file
  SOURCES
    daemon/connection.cc
    daemon/find.cc
    daemon/transfer.cc
    daemon/user_daemon.cc
)

wgtune_library(wgtune_terminal PCH protobuf
  LINK wgtune_job_file
  SOURCES
    report/job_formats.cc
    report/paste_lines.cc
    terminal/c_header.cc
    terminal/explanation.cc
    terminal/job_report.cc
    terminal/job_template.cc
    terminal/kernel_report.cc
    terminal/landscape.cc
    terminal/landscape_picture.cc
    terminal/progress_bar.cc
    terminal/table.cc
    terminal/words.cc
)
target_link_libraries(wgtune_terminal PRIVATE nlohmann_json::nlohmann_json)

wgtune_program(wgtune PCH grpc
  LINK wgtune_connection wgtune_exchange wgtune_terminal wgtune_manual
  SOURCES
    command_line.cc
    commands/exec.cc
    commands/explain.cc
    commands/follow.cc
    commands/host.cc
    commands/interrupt.cc
    commands/jobs.cc
    commands/kernels.cc
    commands/pins.cc
    commands/record.cc
    commands/reports.cc
    commands/run.cc
    commands/session.cc
    commands/sharing.cc
    commands/tune.cc
    main.cc
    program/captured_job.cc
    program/layer_run.cc
    program/recording.cc
    program/recording_report.cc
    program/run_program.cc
    program/substitutions.cc
    report/page.cc
)
include(report/embed_page.cmake)
target_include_directories(wgtune PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
set_source_files_properties(command_line.cc PROPERTIES
  COMPILE_DEFINITIONS WGTUNE_VERSION="${PROJECT_VERSION}" SKIP_PRECOMPILE_HEADERS ON)
set_property(SOURCE program/layer_run.cc PROPERTY COMPILE_DEFINITIONS
  WGTUNE_LAYER_FROM_PROGRAMS="$<TARGET_PROPERTY:VkLayer_wgtune,FOLDER_FROM_PROGRAMS>")
add_dependencies(wgtune VkLayer_wgtune)
install(TARGETS wgtune)
