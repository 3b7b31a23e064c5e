find_package(doctest REQUIRED)

file(GLOB_RECURSE unit_sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *_test.cpp)
add_executable(parts_tests main.cpp ${unit_sources})
target_link_libraries(parts_tests PRIVATE parts_lib doctest::doctest)
target_compile_definitions(parts_tests PRIVATE PARTS_TESTDATA="${PROJECT_SOURCE_DIR}/testdata")
# The tests take longer to optimize than to run.
target_compile_options(parts_tests PRIVATE -O0)
compile_by_directory(parts_tests ${unit_sources})
add_test(NAME units COMMAND parts_tests)

# The same program, with system calls that fail on request.
add_executable(parts_faulty ${PROJECT_SOURCE_DIR}/cli/main.cpp faults/failing_calls.cpp)
target_link_libraries(parts_faulty PRIVATE parts_cli)
foreach(call open close write pwrite fsync fdatasync syncfs mkdir link rename renameat2 unlinkat)
    target_link_options(parts_faulty PRIVATE LINKER:--wrap=${call})
endforeach()

add_subdirectory(fuzz)

file(GLOB cli_tests CONFIGURE_DEPENDS cli/test_*.py)
foreach(file IN LISTS cli_tests)
    cmake_path(GET file STEM module)
    string(REPLACE "test_" "cli/" name ${module})
    add_test(NAME ${name} COMMAND python3 -B -m unittest ${module}
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/cli)
    set_tests_properties(${name} PROPERTIES ENVIRONMENT
        "PARTS=$<TARGET_FILE:parts>;PARTS_FAULTY=$<TARGET_FILE:parts_faulty>")
endforeach()
