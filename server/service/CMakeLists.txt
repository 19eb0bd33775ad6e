wgtune_library(wgtune_service PCH grpc
  SOURCES
    access_policy.cc
    admission.cc
    blob_cache.cc
    call_timer.cc
    caller.cc
    daemon.cc
    device_choice.cc
    dispatch_log.cc
    dispatch_stream.cc
    explain_pin.cc
    health_service.cc
    export_reader.cc
    janitor.cc
    job_history.cc
    job_queue.cc
    job_result.cc
    job_runner.cc
    kernel_catalog.cc
    listener.cc
    logging.cc
    look_up_cache.cc
    metrics.cc
    pin_feed.cc
    pin_finder.cc
    pin_transfer.cc
    privacy.cc
    problem_match.cc
    reception.cc
    resize.cc
    retuner.cc
    rpc_server.cc
    round_journal.cc
    sentry.cc
    status_report.cc
    stream_limit.cc
    supervisor.cc
    systemd_watchdog.cc
    task_queue.cc
    tcp_port.cc
    trace_recorder.cc
    tuner_service.cc
    upload_parts.cc
    worker_pool.cc
    worker_process.cc
    worker_session.cc
  LINK wgtune_api wgtune_worker_api wgtune_endpoint wgtune_launch wgtune_plan wgtune_storage
       wgtune_tuning spdlog::spdlog absl::synchronization gRPC::grpc++_reflection
       wgtune_health_api)
target_link_libraries(wgtune_service PRIVATE wgtune_explain)

target_link_libraries(wgtune_service PRIVATE PkgConfig::systemd prometheus-cpp::pull)

wgtune_program(wgtuned SOURCES config_file.cc flags.cc main.cc
  LINK wgtune_service wgtune_device wgtune_manual tomlplusplus::tomlplusplus)
# ASan brings its own allocator.
if(NOT WGTUNE_SANITIZE)
  target_sources(wgtuned PRIVATE allocator.cc)
  target_link_libraries(wgtuned PRIVATE PkgConfig::jemalloc)
endif()
set_property(SOURCE flags.cc PROPERTY COMPILE_DEFINITIONS WGTUNE_VERSION="${PROJECT_VERSION}")
install(TARGETS wgtuned)
