foreach(shader fill survey compare spin)
  wgtune_shader(${shader}.inc shaders/${shader}.comp -O -mfmt=c)
endforeach()

wgtune_library(wgtune_device PCH vulkan
  SOURCES
    adapters.cc
    clocks.cc
    compile_pool.cc
    descriptors.cc
    device_worker.cc
    driver_figures.cc
    examiner.cc
    features.cc
    findings.cc
    follow.cc
    gpu.cc
    gpu_lock.cc
    image.cc
    layout.cc
    logical_device.cc
    memory.cc
    output.cc
    program.cc
    queue.cc
    scalar_map.cc
    session.cc
    shared_pipelines.cc
    timeline.cc
    variants.cc
    vulkan_status.cc
    word_kernels.cc
    worker_main.cc
    workspace.cc
    compare.inc
    fill.inc
    spin.inc
    survey.inc
  LINK wgtune_pipeline wgtune_spirv wgtune_worker_api ${CMAKE_DL_LIBS})
target_include_directories(wgtune_device SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
