# Each test_*.c is a program; the other files here are shared between them.
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB tests CONFIGURE_DEPENDS test_*.c)
file(GLOB support CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM support ${tests})
add_library(unit_support STATIC ${support} ${PROJECT_SOURCE_DIR}/server/system/machine.c)
target_link_libraries(unit_support PUBLIC PkgConfig::CMOCKA PkgConfig::FORMATS PkgConfig::MATHS)
target_compile_definitions(unit_support PUBLIC PROJECT_DIR="${PROJECT_SOURCE_DIR}")

foreach(source IN LISTS tests)
    cmake_path(GET source STEM name)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE unit_support ${below_server})
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "OPENBLAS_NUM_THREADS=1;G_SLICE=always-malloc")
endforeach()
