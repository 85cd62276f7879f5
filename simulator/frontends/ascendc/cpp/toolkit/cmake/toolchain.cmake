# C++ sources go through our compiler too, so that all objects share one standard library.
set(CMAKE_CXX_COMPILER "$ENV{ASCEND_HOME_PATH}/bin/bisheng")
set(CMAKE_CXX_COMPILER_ID_RUN TRUE)
set(CMAKE_CXX_COMPILER_FORCED TRUE)
set(CMAKE_CXX_COMPILER_ID Clang)
set(CMAKE_CXX_COMPILER_VERSION 17.0)
set(CMAKE_CXX_COMPILER_FRONTEND_VARIANT GNU)
set(CMAKE_CXX_STANDARD_COMPUTED_DEFAULT 17)
set(CMAKE_CXX_EXTENSIONS_COMPUTED_DEFAULT ON)
set(CMAKE_CXX_COMPILE_FEATURES cxx_std_11 cxx_std_14 cxx_std_17)
set(CMAKE_SIZEOF_VOID_P 8)
list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}")
# A project enables C unless it says otherwise, and that must not need a compiler of the system.
set(CMAKE_C_COMPILER "${CMAKE_CXX_COMPILER}")
set(CMAKE_C_COMPILER_ID_RUN TRUE)
set(CMAKE_C_COMPILER_FORCED TRUE)
# Our libraries are zips of objects.
set(CMAKE_CXX_CREATE_STATIC_LIBRARY "<CMAKE_CXX_COMPILER> -shared <OBJECTS> -o <TARGET>")
