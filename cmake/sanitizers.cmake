# The distribution's libraries are not instrumented. That is sound as long as no absl::FixedArray
# or absl::btree_*, whose layouts differ under ASan, crosses into them, and ADDRESS_SANITIZER,
# which makes Protobuf's headers poison arenas that its library then uses, stays undefined.
if(WGTUNE_SANITIZE)
  # A program that loads libwgtune needs this too.
  set(WGTUNE_SANITIZE_FLAG -fsanitize=address,undefined)
  add_compile_options(${WGTUNE_SANITIZE_FLAG} -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(${WGTUNE_SANITIZE_FLAG})
endif()

# Call it once the product's targets exist.
function(wgtune_instrument)
  if(NOT WGTUNE_SANITIZE)
    return()
  endif()
  # Generated code belongs with Protobuf's library.
  get_property(generated DIRECTORY proto PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS generated)
    target_compile_options(${target} PRIVATE -fno-sanitize=all)
  endforeach()
  # What -fsanitize=fuzzer-no-link stands for, in a form that the precompiled headers allow.
  set(coverage -fsanitize-coverage=inline-8bit-counters,pc-table,trace-cmp,indirect-calls)
  foreach(target IN ITEMS job_file launch module_geometry plan spirv)
    target_compile_options(wgtune_${target} PRIVATE ${coverage})
  endforeach()
  set_property(SOURCE server/service/export_reader.cc DIRECTORY server/service
               PROPERTY COMPILE_OPTIONS ${coverage})
endfunction()
