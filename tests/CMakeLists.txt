find_package(doctest REQUIRED)
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(parts_tests main.cpp ${unit_sources})
target_link_libraries(parts_tests PRIVATE parts_lib doctest::doctest)
target_compile_definitions(parts_tests PRIVATE PARTS_TESTDATA="${PROJECT_SOURCE_DIR}/testdata")
# The tests take longer to optimize than to run.
target_compile_options(parts_tests PRIVATE -O0)
add_test(NAME units COMMAND parts_tests)

file(GLOB cli_tests CONFIGURE_DEPENDS cli/test_*.py)
foreach(file IN LISTS cli_tests)
    cmake_path(GET file STEM module)
    string(REPLACE "test_" "cli/" name ${module})
    add_test(NAME ${name} COMMAND Python3::Interpreter -B -m unittest ${module}
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/cli)
    set_tests_properties(${name} PROPERTIES ENVIRONMENT PARTS=$<TARGET_FILE:parts>)
endforeach()
