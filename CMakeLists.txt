cmake_minimum_required(VERSION 3.21)
project(bsfcd VERSION 2.0.0 DESCRIPTION "Fuel-consumption maps from engine test-bench measurements" LANGUAGES C)

option(BUILD_TESTING "Build the unit tests" OFF)
option(BSFCD_FUZZ "Build the fuzzers, which needs Clang" OFF)
option(BSFCD_WERROR "Treat warnings as errors" OFF)
set(BSFCD_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE BSFCD_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    $<$<BOOL:${BSFCD_WERROR}>:-Werror> -fstack-protector-strong)
# Invariants are checked in releases too: a crash is better than a wrong number.
add_compile_options(-UNDEBUG)
# What vector loops need, short of -ffast-math, which breaks isnan.
add_compile_options(-fopenmp-simd -fno-math-errno -fno-trapping-math -ffp-contract=fast)
add_link_options(LINKER:-z,relro,-z,now)
if(BSFCD_SANITIZE)
    add_compile_options(-O1 -g1 -fsanitize=${BSFCD_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${BSFCD_SANITIZE})
    # These stand in for BLAS, and share no memory between threads. Slowed down, they would rule every test's time.
    set_source_files_properties(estimators/gp/cholesky.c estimators/network/product.c
                                PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=thread")
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(MATHS REQUIRED IMPORTED_TARGET openblas lapacke nlopt qhull_r)
pkg_check_modules(FORMATS REQUIRED IMPORTED_TARGET glib-2.0 jansson yajl icu-uc icu-i18n libzip expat matio zlib)
pkg_check_modules(SERVING REQUIRED IMPORTED_TARGET libmicrohttpd libpq openssl libdeflate)

# Each layer includes only those before it.
function(add_layer name)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.c)
    list(FILTER sources EXCLUDE REGEX "/server/main\\.c$|/formats/runtime/|/node_modules/")
    add_library(${name} OBJECT ${sources})
    target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()
add_layer(base Threads::Threads m)
add_layer(estimators base PkgConfig::MATHS)
add_layer(engine estimators)
add_layer(schema engine PkgConfig::FORMATS)
add_layer(formats schema csv)
add_layer(server formats PkgConfig::SERVING)
set(below_server formats schema engine estimators base)
include(cmake/Fmu.cmake)

include(cmake/Embed.cmake)
embed_file(openapi.yaml ${PROJECT_SOURCE_DIR}/openapi.yaml)
file(GLOB migrations CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} migrations/*.sql)
foreach(migration IN LISTS migrations)
    embed_file(${migration} ${PROJECT_SOURCE_DIR}/${migration})
endforeach()
include(cmake/Page.cmake)
embed_write_table(${PROJECT_BINARY_DIR}/embedded_files.c)

add_executable(bsfcd server/main.c)
target_link_libraries(bsfcd PRIVATE server embedded ${below_server})

include(GNUInstallDirs)
install(TARGETS bsfcd)
include(cmake/Package.cmake)

if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests/unit)
    add_executable(fit_priors tools/fit_priors.c)
    target_link_libraries(fit_priors PRIVATE engine estimators base)
endif()
if(BSFCD_FUZZ)
    include(tests/fuzz/Fuzz.cmake)
endif()
