# The toolchain of the sanitize preset: the Clang in $FUSESCOPE_CLANG, on the environment's headers and libraries.

set(CMAKE_C_COMPILER $ENV{FUSESCOPE_CLANG}/bin/clang-22)
set(CMAKE_CXX_COMPILER $ENV{FUSESCOPE_CLANG}/bin/clang++-22)

set(environment $ENV{CONDA_PREFIX})
execute_process(COMMAND ${environment}/bin/c++ -print-libgcc-file-name OUTPUT_VARIABLE libgcc COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${environment}/bin/c++ -print-sysroot OUTPUT_VARIABLE sysroot OUTPUT_STRIP_TRAILING_WHITESPACE)
cmake_path(GET libgcc PARENT_PATH gcc)

set(CMAKE_C_FLAGS_INIT "--gcc-install-dir=${gcc} --sysroot=${sysroot} -idirafter ${environment}/include")
# GCC built Abseil, and mangles the names of templates as Clang did up to version 17.
set(CMAKE_CXX_FLAGS_INIT "${CMAKE_C_FLAGS_INIT} -fclang-abi-compat=17")
# Abseil's tables keep the layout that its library has, and ccache may hand out an earlier build's precompiled header.
string(APPEND CMAKE_CXX_FLAGS_INIT " -DNDEBUG_SANITIZER -Xclang -fno-pch-timestamp")
# Clang's prefix comes second, as it is wanted only for its OpenMP.
set(CMAKE_EXE_LINKER_FLAGS_INIT "-L${environment}/lib -Wl,--disable-new-dtags,-rpath,${environment}/lib")
string(APPEND CMAKE_EXE_LINKER_FLAGS_INIT " -L$ENV{FUSESCOPE_CLANG}/lib -Wl,-rpath,$ENV{FUSESCOPE_CLANG}/lib")
# The programs hide what they take from static libraries, and a hidden malloc would not be the libraries' too.
string(APPEND CMAKE_EXE_LINKER_FLAGS_INIT " -shared-libsan -Wl,-rpath,$ENV{FUSESCOPE_CLANG}/lib/clang/22/lib/linux")
set(CMAKE_MODULE_LINKER_FLAGS_INIT ${CMAKE_EXE_LINKER_FLAGS_INIT})
