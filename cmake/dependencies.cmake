# ./dev puts OpenSSL here when the system's is too old.
if(NOT OPENSSL_ROOT_DIR AND NOT DEFINED ENV{OPENSSL_ROOT_DIR} AND EXISTS ${PROJECT_SOURCE_DIR}/build/deps/openssl)
  set(OPENSSL_ROOT_DIR ${PROJECT_SOURCE_DIR}/build/deps/openssl)
endif()

find_package(OpenSSL 3.5 REQUIRED)
find_package(Threads REQUIRED)
find_package(nlohmann_json REQUIRED)
# As headers only: Debian's shared library would load a second C++ runtime.
find_path(TOML_INCLUDE_DIR toml++/toml.h REQUIRED)
find_package(CLI11 REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(mnl REQUIRED IMPORTED_TARGET libmnl)
pkg_check_modules(compression REQUIRED IMPORTED_TARGET zlib libzstd liblz4)

# import_static_library(TARGET PREFIX ARCHIVE HEADER): from PREFIX, where ./dev builds it, or else from the system.
function(import_static_library target prefix archive header)
  find_library(${target}_archive ${archive} HINTS ${prefix}/lib NO_CACHE)
  find_path(${target}_include_directory ${header} HINTS ${prefix}/include NO_CACHE)
  if(NOT ${target}_archive OR NOT ${target}_include_directory)
    message(FATAL_ERROR "${archive} or ${header} is in neither ${prefix} nor the system. Run ./dev build.")
  endif()
  add_library(${target} STATIC IMPORTED)
  set_target_properties(${target} PROPERTIES IMPORTED_LOCATION ${${target}_archive}
                                             INTERFACE_INCLUDE_DIRECTORIES ${${target}_include_directory})
endfunction()

set(PQSHAKE_STATIC_LIBRARY_DIR ${PROJECT_SOURCE_DIR}/build/deps CACHE PATH "Contains the prefixes ngtcp2 and quickjs")
import_static_library(ngtcp2 ${PQSHAKE_STATIC_LIBRARY_DIR}/ngtcp2 libngtcp2.a ngtcp2/ngtcp2.h)
import_static_library(ngtcp2_ossl ${PQSHAKE_STATIC_LIBRARY_DIR}/ngtcp2 libngtcp2_crypto_ossl.a
                      ngtcp2/ngtcp2_crypto_ossl.h)
target_compile_definitions(ngtcp2 INTERFACE NGTCP2_STATICLIB)
target_link_libraries(ngtcp2_ossl INTERFACE ngtcp2 OpenSSL::SSL)
import_static_library(quickjs ${PQSHAKE_STATIC_LIBRARY_DIR}/quickjs libqjs.a quickjs.h)
target_link_libraries(quickjs INTERFACE Threads::Threads)
