# Not a library: the linker would drop the commands, which nothing names but their own registrations.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(pqshake ${sources})
target_link_libraries(pqshake PRIVATE pqshake_report pqshake_workflow CLI11::CLI11)
