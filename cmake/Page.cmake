# Builds the page, its pinned libraries and the example files into the binary.

set(web ${PROJECT_SOURCE_DIR}/server/web)
set(vendor ${PROJECT_BINARY_DIR}/vendor)

# Runs npm only when the lock file has changed. The stamp is written last, so a broken fetch is repeated.
function(fetch_libraries)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${web}/package-lock.json)
    file(SHA256 ${web}/package-lock.json lock_hash)
    if(EXISTS ${vendor}/${lock_hash})
        return()
    endif()
    find_program(NPM npm REQUIRED)
    message(STATUS "Fetching the page's libraries with npm")
    file(REMOVE_RECURSE ${vendor})
    file(COPY ${web}/package.json ${web}/package-lock.json DESTINATION ${vendor})
    execute_process(
        COMMAND ${NPM} ci --omit=dev --ignore-scripts --prefer-offline --no-audit --no-fund --no-update-notifier
        WORKING_DIRECTORY ${vendor} OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
    file(TOUCH ${vendor}/${lock_hash})
endfunction()

# Embeds a library's file, and beside it a compressed copy for the browsers that accept one.
function(embed_library path)
    cmake_path(GET path FILENAME name)
    set(source ${vendor}/node_modules/${path})
    if(NOT EXISTS ${source}.gz)
        execute_process(COMMAND gzip --best --keep --no-name ${source} COMMAND_ERROR_IS_FATAL ANY)
    endif()
    embed_file(assets/vendor/${name} ${source})
    embed_file(assets/vendor/${name}.gz ${source}.gz)
endfunction()

# Gathers the libraries' licences in one file, which is both served and installed.
function(embed_licences)
    foreach(path IN LISTS ARGN)
        file(READ ${vendor}/node_modules/${path} text)
        string(APPEND licences "==== ${path} ====\n\n${text}\n")
    endforeach()
    file(CONFIGURE OUTPUT ${vendor}/licences.txt CONTENT "@licences@" @ONLY)
    embed_file(assets/vendor/licences.txt ${vendor}/licences.txt)
    install(FILES ${vendor}/licences.txt DESTINATION share/doc/bsfcd RENAME bundled-licences.txt)
endfunction()

# embed_matching(PREFIX DIRECTORY PATTERN…): each file goes by PREFIX and its path within DIRECTORY.
function(embed_matching prefix directory)
    list(TRANSFORM ARGN PREPEND ${directory}/)
    file(GLOB names CONFIGURE_DEPENDS RELATIVE ${directory} ${ARGN})
    foreach(name IN LISTS names)
        embed_file(${prefix}${name} ${directory}/${name})
    endforeach()
endfunction()

fetch_libraries()
embed_library(plotly.js-cartesian-dist-min/plotly-cartesian.min.js)
embed_library(swagger-ui-dist/swagger-ui-bundle.js)
embed_library(swagger-ui-dist/swagger-ui.css)
embed_licences(plotly.js-cartesian-dist-min/LICENSE swagger-ui-dist/LICENSE
               swagger-ui-dist/NOTICE swagger-ui-dist/swagger-ui-bundle.js.LICENSE.txt)
embed_file(plotly-licence.txt ${vendor}/node_modules/plotly.js-cartesian-dist-min/LICENSE)
embed_matching("" ${web} *.html)
embed_matching(assets/ ${web} app/*.js app/tabs/*.js draw/*.js style/*)
embed_matching(assets/examples/ ${PROJECT_SOURCE_DIR}/examples *.csv)
