add_subdirectory(layer)
add_subdirectory(lib)
add_subdirectory(cli)
