# One relocatable tree. The libraries that it carries stay in lib/pqshake, where no other program finds them.

# An RPATH, unlike a RUNPATH, also serves the libraries that the carried ones need. The build tree has the installed
# layout and RPATH, because CMake pads an RPATH that it will rewrite with ':', which means the current directory.
set_target_properties(pqshake PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/pqshake" BUILD_WITH_INSTALL_RPATH ON)
set_target_properties(pqshake_provider PROPERTIES INSTALL_RPATH "$ORIGIN/../pqshake" BUILD_WITH_INSTALL_RPATH ON)
set_property(TARGET pqshake pqshake_provider APPEND PROPERTY LINK_OPTIONS LINKER:--disable-new-dtags)

string(REGEX MATCH "^[0-9]+" openssl_major_version ${OPENSSL_VERSION})
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib/pqshake)
foreach(library IN ITEMS ${OPENSSL_SSL_LIBRARY} ${OPENSSL_CRYPTO_LIBRARY})
  cmake_path(GET library FILENAME name)
  file(REAL_PATH ${library} target)
  file(CREATE_LINK ${target} ${PROJECT_BINARY_DIR}/lib/pqshake/${name}.${openssl_major_version} SYMBOLIC)
endforeach()

set(generated ${CMAKE_CURRENT_BINARY_DIR}/share)
set(generated_files)
macro(generate file)
  cmake_path(SET path ${generated}/${file})
  cmake_path(GET path PARENT_PATH folder)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(OUTPUT ${path} COMMAND pqshake ${ARGN} > ${path} DEPENDS pqshake)
  list(APPEND generated_files ${path})
endmacro()
generate(man/man1/pqshake.1 manual)
generate(bash-completion/completions/pqshake completions bash)
generate(zsh/vendor-completions/_pqshake completions zsh)
generate(fish/vendor_completions.d/pqshake.fish completions fish)
add_custom_target(manual ALL DEPENDS ${generated_files})

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)
set(licences share/doc/pqshake/licences)
install(TARGETS pqshake RUNTIME DESTINATION bin)
install(TARGETS pqshake_provider LIBRARY DESTINATION lib/ossl-modules)
install(DIRECTORY ${generated}/ DESTINATION share)
install(DIRECTORY ../studies DESTINATION share/pqshake)
install(DIRECTORY ../docs DESTINATION share/doc/pqshake)
install(FILES ../README.md ../CHANGELOG.md ../LICENSE DESTINATION share/doc/pqshake)
install(FILES debian/apparmor-profile DESTINATION share/pqshake)
install(FILES third-party.md ${vega_directory}/vega-licenses.txt DESTINATION ${licences})
install(FILES /usr/share/common-licenses/Apache-2.0 /usr/share/common-licenses/LGPL-2.1 DESTINATION ${licences} OPTIONAL)
foreach(library IN ITEMS ngtcp2 quickjs)
  install(FILES ${PQSHAKE_STATIC_LIBRARY_DIR}/${library}/LICENSE DESTINATION ${licences} RENAME ${library}.txt OPTIONAL)
endforeach()

# carry(COMPONENT LIBRARIES PACKAGE...): installs the libraries that match, and those Debian packages' licences.
function(carry component libraries)
  set(program $<TARGET_FILE:pqshake>)
  configure_file(carry.cmake.in ${component}.cmake.in @ONLY)
  file(GENERATE OUTPUT ${component}.cmake INPUT ${CMAKE_CURRENT_BINARY_DIR}/${component}.cmake.in)
  install(SCRIPT ${CMAKE_CURRENT_BINARY_DIR}/${component}.cmake COMPONENT ${component})
endfunction()

# The first lot differs from one release of Debian or Ubuntu to the next. The .deb leaves the second to apt.
carry(program "ssl|crypto" libtomlplusplus-dev libcli11-dev nlohmann-json3-dev libboost1.*-dev
      libngtcp2-crypto-ossl-dev)
carry(common_libraries "sqlite3|mnl|z|zstd|lz4|brotli[a-z]+" libsqlite3-0 libmnl0
      zlib1g libzstd1 liblz4-1 libbrotli1)

string(REPLACE x86_64 amd64 architecture ${CMAKE_SYSTEM_PROCESSOR})
string(REPLACE aarch64 arm64 architecture ${architecture})
file(STRINGS ${CMAKE_SYSROOT}/usr/include/features.h libc_minor_version REGEX "^#define[ \t]+__GLIBC_MINOR__")
string(REGEX MATCH "[0-9]+" libc_minor_version "${libc_minor_version}")

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_SOURCE_DIR}/per_generator.cmake)
set(CPACK_PACKAGE_CONTACT "The pqshake authors")
set(CPACK_PACKAGE_FILE_NAME pqshake-${PROJECT_VERSION}-linux-${architecture})
set(CPACK_PACKAGE_DESCRIPTION "Runs real OpenSSL over real Linux TCP across an emulated path, without root.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE ${architecture})
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "libc6 (>= 2.${libc_minor_version}), libsqlite3-0, libmnl0, zlib1g, libzstd1, liblz4-1, libbrotli1")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_SOURCE_DIR}/debian/postinst
                                       ${CMAKE_CURRENT_SOURCE_DIR}/debian/prerm)
include(CPack)
