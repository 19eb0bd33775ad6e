# The programs write their own man pages and completions, so that neither can differ from --help.
function(wgtune_manual program section)
  add_custom_command(OUTPUT ${program}.${section} ${program}.bash DEPENDS ${program} VERBATIM
    COMMAND ${program} --print-manual > ${program}.${section}
    COMMAND ${program} --print-completion > ${program}.bash)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${program}.${section}
          DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${program}.bash RENAME ${program}
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endfunction()
wgtune_manual(wgtune 1)
wgtune_manual(wgtuned 8)
add_custom_target(manuals ALL DEPENDS wgtune.1 wgtuned.8)

# A service names the daemon by its path, which `cmake --install --prefix` decides only then.
function(wgtune_units kind destination)
  set(service ${CMAKE_CURRENT_BINARY_DIR}/${kind}/wgtuned.service)
  install(CODE "
    cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_PREFIX NORMALIZE OUTPUT_VARIABLE wgtuned)
    cmake_path(APPEND wgtuned [[${CMAKE_INSTALL_BINDIR}]] wgtuned)
    file(READ [[${CMAKE_CURRENT_SOURCE_DIR}/systemd/${kind}/wgtuned.service.in]] unit)
    string(REPLACE [[@wgtuned@]] \"\${wgtuned}\" unit \"\${unit}\")
    file(WRITE [[${service}]] \"\${unit}\")")
  install(FILES ${service} systemd/${kind}/wgtuned.socket DESTINATION ${destination})
endfunction()
wgtune_units(system lib/systemd/system)
# Unlike lib, this is searched under ~/.local too.
wgtune_units(user ${CMAKE_INSTALL_DATADIR}/systemd/user)
install(FILES systemd/sysusers.conf RENAME wgtune.conf DESTINATION lib/sysusers.d)

# Only the package puts the configuration in /etc: installing again would overwrite an edited one.
install(FILES wgtuned.toml TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ TYPE DOC)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE RENAME copyright TYPE DOC)

include(debian/package.cmake)
