pqshake_tests(provider_module)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_program(STOCK_OPENSSL openssl PATHS ${OPENSSL_INCLUDE_DIR}/../bin NO_DEFAULT_PATH)
# A program built without a sanitizer cannot load a module built with one.
if(NOT CMAKE_CXX_FLAGS_RELEASE MATCHES -fsanitize)
  add_test(NAME provider_stock_openssl COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/stock_openssl_test.py)
  set_tests_properties(provider_stock_openssl PROPERTIES
                       ENVIRONMENT "STOCK_OPENSSL=${STOCK_OPENSSL};OPENSSL_MODULES=$<TARGET_FILE_DIR:pqshake_provider>")
endif()
