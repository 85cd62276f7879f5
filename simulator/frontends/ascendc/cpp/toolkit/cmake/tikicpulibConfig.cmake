# The targets of the vendor's CPU debugging, one for each name of the Atlas A2.
foreach(chip 910B1 910B2 910B2C 910B3 910B4 910b 910b1 910b2 910b3 910b4)
    foreach(target tikicpulib::Ascend${chip} tikicpulib::ascend${chip})
        if(NOT TARGET ${target})
            add_library(${target} INTERFACE IMPORTED)
            target_compile_definitions(${target} INTERFACE ASCENDC_CPU_DEBUG=1 __CCE_KT_TEST__=1)
        endif()
    endforeach()
endforeach()
