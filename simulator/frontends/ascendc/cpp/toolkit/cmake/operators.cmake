# The functions of an operator project. They gather a recipe, from which one command builds the package.
set(ASCEND_AUTOGEN_PATH "${CMAKE_BINARY_DIR}/autogen")
file(MAKE_DIRECTORY "${ASCEND_AUTOGEN_PATH}")

function(_dojo_note key)
    set_property(GLOBAL APPEND_STRING PROPERTY dojo_recipe "${key} ${ARGN}\n")
endfunction()

# Sets `architecture`, and `unit` to a pattern for its COMPUTE_UNIT. A project for both chips gets the A2,
# unless CMAKE_ASC_ARCHITECTURES asks for the 950.
macro(_dojo_choose_chip)
    set(architecture dav-2201)
    set(unit "[aA]scend910[bB]")
    set(unit_of_950 "[aA]scend(950|910_95)")
    if("${CMAKE_ASC_ARCHITECTURES}" STREQUAL "dav-3510" OR
            ("${ASCEND_COMPUTE_UNIT}" MATCHES "${unit_of_950}" AND NOT "${ASCEND_COMPUTE_UNIT}" MATCHES "${unit}"))
        set(architecture dav-3510)
        set(unit "${unit_of_950}")
    endif()
endmacro()

function(_dojo_note_paths key)
    foreach(path IN LISTS ARGN)
        get_filename_component(path "${path}" ABSOLUTE)
        _dojo_note(${key} "${path}")
        if(NOT IS_DIRECTORY "${path}")
            get_filename_component(path "${path}" DIRECTORY)
        endif()
        file(GLOB_RECURSE used "${path}/*.cpp" "${path}/*.cc" "${path}/*.asc" "${path}/*.h" "${path}/*.hpp")
        list(FILTER used EXCLUDE REGEX "/(CMakeFiles|op_api)/")
        set_property(GLOBAL APPEND PROPERTY dojo_sources ${used})
    endforeach()
endfunction()

function(_dojo_add_package_targets)
    _dojo_choose_chip()
    _dojo_note(architecture ${architecture})
    get_property(recipe GLOBAL PROPERTY dojo_recipe)
    get_property(sources GLOBAL PROPERTY dojo_sources)
    set(folder "${CMAKE_CURRENT_BINARY_DIR}")
    file(GENERATE OUTPUT "${folder}/operators.txt" CONTENT "${recipe}")
    add_custom_command(OUTPUT "${folder}/op_api/lib/libcust_opapi.so"
        COMMAND "$ENV{NPU_DOJO_PYTHON}" -m simulator.frontends.ascendc.cpp.project_tools
            package "${folder}/operators.txt"
        DEPENDS ${sources} "${folder}/operators.txt" VERBATIM)
    add_custom_target(binary ALL DEPENDS "${folder}/op_api/lib/libcust_opapi.so")
    add_custom_target(package)
    add_dependencies(package binary)
endfunction()

function(npu_op_package name)
    cmake_parse_arguments(given "" "TYPE;INSTALL_PATH" "CONFIG" ${ARGN})
    set(folder "${CMAKE_CURRENT_BINARY_DIR}")
    if(NOT given_INSTALL_PATH)
        set(given_INSTALL_PATH "${folder}")
    endif()
    _dojo_note(name ${name})
    if(given_TYPE STREQUAL "SHARED" OR given_TYPE STREQUAL "STATIC")
        set(prefix "${given_INSTALL_PATH}")
        file(WRITE "${folder}/${name}-config.cmake"
            "add_library(${name}::${name} INTERFACE IMPORTED)\n"
            "set_target_properties(${name}::${name} PROPERTIES\n"
            "    INTERFACE_INCLUDE_DIRECTORIES [[${prefix}/include]]\n"
            "    INTERFACE_LINK_LIBRARIES [[${prefix}/lib/lib${name}.a]])\n")
        install(DIRECTORY "${folder}/op_api/" DESTINATION "${prefix}")
        install(FILES "${folder}/op_api/lib/libcust_opapi.so" DESTINATION "${prefix}/lib" RENAME "lib${name}.a")
        install(FILES "${folder}/${name}-config.cmake" DESTINATION "${prefix}/lib/cmake/${name}")
    else()
        cmake_host_system_information(RESULT processor QUERY OS_PLATFORM)
        _dojo_note(installer "${given_INSTALL_PATH}/custom_opp_linux_${processor}.run")
        install(CODE "")
    endif()
    cmake_language(DEFER CALL _dojo_add_package_targets)
endfunction()

function(npu_op_code_gen)
    cmake_parse_arguments(given "" "PACKAGE;OUT_DIR;JOIN_OP_DEF" "SRC;COMPILE_OPTIONS;OPTIONS" ${ARGN})
    _dojo_note_paths(host ${given_SRC})
    _dojo_note(host-options ${given_COMPILE_OPTIONS})
endfunction()

# The target is never built. It only takes the options that the project gives it.
function(npu_op_library name kind)
    add_library(${name} OBJECT EXCLUDE_FROM_ALL "${ASCEND_AUTOGEN_PATH}/empty.cxx")
    file(TOUCH "${ASCEND_AUTOGEN_PATH}/empty.cxx")
    if(kind STREQUAL "TILING")
        _dojo_note_paths(host ${ARGN})
        _dojo_note(host-folders "$<TARGET_PROPERTY:${name},INCLUDE_DIRECTORIES>")
        _dojo_note(host-definitions "$<TARGET_PROPERTY:${name},COMPILE_DEFINITIONS>")
        _dojo_note(host-options "$<FILTER:$<TARGET_PROPERTY:${name},COMPILE_OPTIONS>,INCLUDE,^-[DI]>")
    endif()
endfunction()

function(npu_op_kernel_sources name)
    cmake_parse_arguments(given "" "OP_TYPE;KERNEL_DIR;KERNEL_FILE" "COMPUTE_UNIT" ${ARGN})
    _dojo_choose_chip()
    if(NOT given_COMPUTE_UNIT OR given_COMPUTE_UNIT MATCHES "${unit}")
        set_property(GLOBAL APPEND PROPERTY dojo_kernels_${name} "${given_KERNEL_DIR}/${given_KERNEL_FILE}")
        _dojo_note_kernels(${name})
    endif()
endfunction()

function(npu_op_kernel_library name)
    cmake_parse_arguments(given "" "SRC_BASE;TILING_LIBRARY" "" ${ARGN})
    get_filename_component(base "${given_SRC_BASE}" ABSOLUTE)
    set_property(GLOBAL PROPERTY dojo_base_${name} "${base}")
    _dojo_note(kernel-folders "${base}")
    _dojo_note_kernels(${name})
endfunction()

# A project may name the kernels' folder before or after the kernels.
function(_dojo_note_kernels name)
    get_property(base GLOBAL PROPERTY dojo_base_${name})
    get_property(kernels GLOBAL PROPERTY dojo_kernels_${name})
    if(base)
        list(TRANSFORM kernels PREPEND "${base}/")
        _dojo_note_paths(kernels ${kernels})
    endif()
endfunction()

function(npu_op_kernel_options name op)
    cmake_parse_arguments(given "" "" "COMPUTE_UNIT;OPTIONS" ${ARGN})
    _dojo_choose_chip()
    if(NOT given_COMPUTE_UNIT OR given_COMPUTE_UNIT MATCHES "${unit}")
        _dojo_note(kernel-options ${given_OPTIONS})
    endif()
endfunction()

# Everything goes into the package already, and tiling always runs on the host.
function(npu_op_package_add)
endfunction()
function(npu_op_device_tiling_library)
endfunction()
