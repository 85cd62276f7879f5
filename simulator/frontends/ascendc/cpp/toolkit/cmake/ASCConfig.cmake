# Lets a project enable the language ASC.
list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}")
include("${CMAKE_CURRENT_LIST_DIR}/operators.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/ascendc.cmake")
