find_program(LOWDOWN lowdown)
if(NOT LOWDOWN)
    message(STATUS "lowdown is missing: the man pages will not be built")
    return()
endif()

# NAME.SECTION.md is a man page. The other Markdown files, such as the index, are for reading on a code host.
file(GLOB sources CONFIGURE_DEPENDS *.[1-9].md)
foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    cmake_path(GET source STEM LAST_ONLY page)
    string(REGEX MATCH "[0-9]$" section ${page})
    add_custom_command(
        OUTPUT ${page}
        COMMAND sed -E -f ${CMAKE_CURRENT_SOURCE_DIR}/before_lowdown.sed ${source} > ${page}.md
        COMMAND ${LOWDOWN} -s -Tman --out-no-smarty --parse-no-super --parse-no-autolink -M title=${name}
                -M section=${section} -M "source=parts ${PROJECT_VERSION}" -o ${page}.roff ${page}.md
        COMMAND sed -E -f ${CMAKE_CURRENT_SOURCE_DIR}/after_lowdown.sed ${page}.roff > ${page}
        DEPENDS ${source} before_lowdown.sed after_lowdown.sed
        VERBATIM)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
    list(APPEND pages ${page})
endforeach()
add_custom_target(parts_manual ALL DEPENDS ${pages})
