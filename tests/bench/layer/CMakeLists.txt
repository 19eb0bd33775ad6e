wgtune_shader(transpose.inc transpose.comp -mfmt=num)
wgtune_shader(matmul.inc matmul.comp -mfmt=num)
wgtune_program(layer_bench PCH vulkan SOURCES main.cc matmul.inc transpose.inc LINK wgtune_guest)
target_include_directories(layer_bench PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
