# Clang builds only the fuzzers.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "pqshake needs GCC 16 or later, but ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}. "
                      "Delete ${PROJECT_BINARY_DIR} and run ./dev build, or set CXX to a newer compiler.")
endif()

set(CMAKE_CXX_STANDARD 26)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Each translation unit that uses std::format spends about 5 s instantiating it, so files are compiled in batches.
# Names in anonymous namespaces must therefore be unique within a directory. The debug preset compiles each file alone.
option(CMAKE_UNITY_BUILD "Compile the files of a directory in batches" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 12)

# Designated initializers leave members out on purpose.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  add_compile_options(-Wno-psabi)  # Notes on a calling convention that changed in GCC 10.
endif()
if("$ENV{PQSHAKE_WERROR}")
  set(CMAKE_COMPILE_WARNING_AS_ERROR ON)
endif()

# Users' systems have an older C++ runtime than GCC 16's. The sanitizers need to intercept the shared one.
if(NOT CMAKE_CXX_FLAGS_RELEASE MATCHES -fsanitize)
  add_link_options(-static-libstdc++ -static-libgcc)
endif()
add_compile_options(-ffunction-sections -fdata-sections)
add_link_options(LINKER:--gc-sections)
