# Each fuzz_*.c is a libFuzzer program. tests/fuzz/run builds and runs them.
foreach(layer IN LISTS below_server)
    target_compile_options(${layer} PRIVATE -fsanitize=fuzzer-no-link -Wno-pass-failed)
endforeach()

add_custom_target(fuzzers)
file(GLOB fuzzers CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/fuzz_*.c)
foreach(source IN LISTS fuzzers)
    cmake_path(GET source STEM name)
    add_executable(${name} ${source} ${CMAKE_CURRENT_LIST_DIR}/upload.c)
    target_compile_options(${name} PRIVATE -fsanitize=fuzzer)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    target_link_libraries(${name} PRIVATE ${below_server})
    add_dependencies(fuzzers ${name})
endforeach()

pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
add_executable(write_seeds ${CMAKE_CURRENT_LIST_DIR}/write_seeds.c ${CMAKE_CURRENT_LIST_DIR}/upload.c
                           ${PROJECT_SOURCE_DIR}/tests/unit/synthetic.c)
target_link_libraries(write_seeds PRIVATE ${below_server} PkgConfig::CMOCKA)
add_dependencies(fuzzers write_seeds)
