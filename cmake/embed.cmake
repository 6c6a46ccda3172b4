include_guard()

# pqshake_embed(TARGET FUNCTION FILE...): defines `std::span<const EmbeddedFile> pqshake::FUNCTION()`, which
# src/base/embedded.h declares, with the text of those files.
function(pqshake_embed target function)
  set(entries "")
  foreach(file IN LISTS ARGN)
    file(READ ${file} text)
    cmake_path(GET file FILENAME name)
    string(APPEND entries "    {\"${name}\", R\"embedded(${text})embedded\"sv},\n")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  file(CONFIGURE OUTPUT ${function}.cpp @ONLY CONTENT [[
#include "base/embedded.h"

std::span<const pqshake::EmbeddedFile> pqshake::@function@() {
  using namespace std::string_view_literals;
  static constexpr EmbeddedFile files[] = {
@entries@  };
  return files;
}
]])
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
