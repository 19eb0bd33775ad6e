# Run by CPack on the staged tree: what a package has that a plain install does not.
set(root ${CPACK_TEMPORARY_DIRECTORY})
file(COPY ${CMAKE_CURRENT_LIST_DIR}/../wgtuned.toml DESTINATION ${root}/etc/wgtune
     FILE_PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
execute_process(COMMAND chmod 755 ${root}/etc ${root}/etc/wgtune COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND gzip -9 --no-name --recursive ${root}/usr/share/man
                COMMAND_ERROR_IS_FATAL ANY)
