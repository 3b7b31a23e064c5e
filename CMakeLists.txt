cmake_minimum_required(VERSION 3.25)
project(parts VERSION 0.1.0 LANGUAGES CXX DESCRIPTION "Inspect, plan for and merge ClickHouse MergeTree parts")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
# Designated initializers leave members at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
# GCC 12 sees overlapping copies in ordinary string code (its bug 105329).
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
# It also takes the sources that a unity build includes for headers.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
# Clang reports the use that libstdc++ 12 makes of its own deprecated functions.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
# A fused multiply-add rounds differently from ClickHouse's arithmetic.
add_compile_options(-ffp-contract=off)
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    # ClickHouse is built so too, and some of its hashes depend on it.
    add_compile_options(-fsigned-char)
endif()

option(PARTS_STATIC "Link statically: the program starts faster and runs on any Linux" ON)
option(PARTS_WERROR "Make warnings errors, as CI does" OFF)
option(CMAKE_UNITY_BUILD "Compile each directory as one unit, which halves a first build" ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${PARTS_WERROR})

find_program(CCACHE ccache)
if(CCACHE)
    set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_path(RAPIDJSON_INCLUDE_DIR rapidjson/reader.h REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET
    libzstd liblz4 absl_time re2 double-conversion libutf8proc libxxhash expat libarchive libcrypto zlib)

# No row of a merge passes through these directories, and -O1 takes less time to compile.
set(cool_directories "^(cli|lib/(advise|inspect|materialize|merge|plan|query|schema|snapshot|sql|table|table/server|wording|install|repair)|formats/storage)$")
# These take in the small directories below them, each of which would spend most of its time on headers.
set(whole_trees "^(cli|lib/index|lib/plan|lib/rows|formats/column|formats/storage)/.*")

# Under CMAKE_UNITY_BUILD, makes one unit of each directory. The sources are relative paths.
function(compile_by_directory target)
    set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
    foreach(source IN LISTS ARGN)
        cmake_path(GET source PARENT_PATH directory)
        if(NOT directory STREQUAL formats/column/aggregate)
            string(REGEX REPLACE ${whole_trees} "\\1" directory ${directory})
        endif()
        string(REPLACE / _ group ${directory})
        set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
        if(directory MATCHES ${cool_directories} AND NOT target STREQUAL parts_tests)
            set_source_files_properties(
                ${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.dir/Unity/unity_${group}_cxx.cxx
                PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
        endif()
    endforeach()
endfunction()

function(parts_layer name)
    file(GLOB_RECURSE sources RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS ${name}/*.cpp)
    list(FILTER sources EXCLUDE REGEX "/(main|fmt_instances)\\.cpp$")
    add_library(parts_${name} STATIC ${sources})
    target_include_directories(parts_${name} PUBLIC ${PROJECT_SOURCE_DIR})
    target_link_libraries(parts_${name} PUBLIC ${ARGN})
    compile_by_directory(parts_${name} ${sources})
endfunction()

parts_layer(formats Threads::Threads)
target_include_directories(parts_formats SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR})
parts_layer(lib parts_formats)
parts_layer(cli parts_lib)

if(PARTS_STATIC)
    # Debian has no archive of fmt.
    target_sources(parts_formats PRIVATE formats/base/fmt_instances.cpp)
    # With plain -static, the first exception spends milliseconds sorting the unwind tables.
    list(JOIN LIBRARIES_STATIC_LIBRARIES "," archives)
    target_link_libraries(parts_formats PUBLIC -static-pie "$<LINK_GROUP:RESCAN,${archives}>")
else()
    target_link_libraries(parts_formats PUBLIC fmt::fmt PkgConfig::LIBRARIES)
endif()

# The loops that every row of a merge passes through. GCC vectorizes little below -O3.
set_source_files_properties(
    formats/column/column.cpp formats/column/streams/low_cardinality.cpp formats/column/streams/serialization.cpp
    formats/column/streams/sparse.cpp formats/codec/stream_writer.cpp lib/rows/sort/key_digits.cpp lib/rows/sort/key_order.cpp
    lib/rows/sort/long_runs.cpp lib/rows/merge/window.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
# No file of the program may be built with -O0: the linker would take its copies of std::string's members for all.
set_source_files_properties(cli/options/arguments.cpp PROPERTIES
    COMPILE_DEFINITIONS PARTS_VERSION="${PROJECT_VERSION}" COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)

add_executable(parts cli/main.cpp)
target_link_libraries(parts PRIVATE parts_cli)

include(GNUInstallDirs)
install(TARGETS parts)
install(DIRECTORY testdata DESTINATION ${CMAKE_INSTALL_DATADIR}/parts USE_SOURCE_PERMISSIONS)
install(FILES README.md TYPE DOC OPTIONAL)
add_subdirectory(man)

add_custom_target(parts_completions ALL)
function(parts_completion shell directory file)
    add_custom_command(TARGET parts_completions POST_BUILD COMMAND parts completions --shell ${shell} > completion.${shell})
    install(FILES ${PROJECT_BINARY_DIR}/completion.${shell} DESTINATION ${CMAKE_INSTALL_DATADIR}/${directory} RENAME ${file})
endfunction()
parts_completion(bash bash-completion/completions parts)
parts_completion(zsh zsh/vendor-completions _parts)
parts_completion(fish fish/vendor_completions.d parts.fish)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_MAINTAINER "The parts project")
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_DEPENDS tzdata)
include(CPack)

enable_testing()
add_subdirectory(tests)
