# Sets a variable to a sentence that names the packages which a build needs and this system lacks, or else to nothing.
function(twinbed_missing_packages variable)
  execute_process(COMMAND bash -c [[source "$0" && missing_packages "${build_needs[@]}" | xargs]]
    ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../tools/setup.sh
    OUTPUT_VARIABLE missing OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(missing)
    set(missing "Some of what twinbed needs seems to be missing. On Debian and Ubuntu: apt-get install ${missing}")
  endif()
  set(${variable} "${missing}" PARENT_SCOPE)
endfunction()
