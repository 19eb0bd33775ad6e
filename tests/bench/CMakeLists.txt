add_subdirectory(replay)
add_subdirectory(library)
add_subdirectory(plan)
add_subdirectory(service)
